//! Chooses which parts of the first recognition engine's transcript the slower second engine (by default Whisper)
//! checks, and packs their sound into full windows, the pieces that it decodes.
//!
//! It always hears what may be lost or foreign. It hears the least confident phrases as far as a budget allows. A
//! window costs the same however empty it is, so any room that is left goes to the next least confident phrases.

use std::ops::Range;

use crate::speech::engine::Aided;
use crate::speech::voice::{Frame, frames_in};
use crate::speech::window::{self, Packer, Window, WindowSize};
use crate::speech::word::{self, Recognised};
use crate::speech::{doubt, events, languages};
use crate::text::language::Language;
use crate::text::words;
use crate::timeline::{Duration, Time};

/// A phrase ends with a sentence, or at a pause or a comma once it has lasted this long.
const SHORTEST_PHRASE: Duration = Duration::from_millis(2000);
const PAUSE: Duration = Duration::from_millis(200);
/// A phrase with this many expected wrong words a second is a reason to use a window.
const DOUBTFUL: f32 = 0.25;
/// A phrase with this many expected wrong words a second is worth the room that is left in a window.
const WORTHWHILE: f32 = 0.05;
/// The share of a section's speech that low confidence alone may send to the second engine.
const BUDGET: f32 = 0.2;
/// A name is taken to be wrong with at least this probability. Parakeet is often sure of a homophone, such as "Troyes"
/// for "trois", and Whisper knows more names.
const NAME_DOUBT: f32 = 0.4;
/// The same floor for a number in letters, which Whisper writes in figures.
const NUMBER_DOUBT: f32 = 0.15;
/// How much of the same sentence is heard on each side of a phrase.
const CONTEXT: Duration = Duration::from_millis(800);
/// The silence that is kept on each side of an excerpt, and that is put between two excerpts.
const MARGIN_FRAMES: usize = frames_in(0.2);
/// Excerpts with less than this between them are one.
const JOINED_FRAMES: usize = frames_in(0.7);

/// How much the second engine hears.
#[derive(Clone, Copy, PartialEq)]
pub enum SecondOpinion {
    OnDoubt,
    OnEverything,
}

/// Excerpts that go through the second engine together.
pub struct Selection {
    pub excerpts: Vec<Excerpt>,
    pub windows: Vec<Window>,
    /// Whether the first engine wrote these in another language. Whisper gives a window one language, so they go apart.
    pub is_foreign: bool,
}

pub struct Excerpt {
    pub times: Range<Time>,
    /// The part that is in doubt. The rest is only context.
    pub core: Range<Time>,
}

struct DoubtfulStretch {
    core: Range<Time>,
    /// The core with its context.
    frames: Range<usize>,
    /// The wrong words that are expected in each second of those frames. Infinite if they must be heard again.
    doubt: f32,
    is_foreign: bool,
}

pub fn select(
    words: &[Recognised],
    frames: &[Frame],
    language: &str,
    size: &WindowSize,
    second_opinion: SecondOpinion,
) -> Vec<Selection> {
    let (foreign, mut own): (Vec<_>, Vec<_>) = candidates(words, frames, language)
        .into_iter()
        .filter(|one| !one.frames.is_empty())
        .partition(|one| one.is_foreign);
    own.sort_by(|a, b| b.doubt.total_cmp(&a.doubt));
    let pack_first = |count: usize| pack(&own[..count], frames, size, false);
    let chosen = if second_opinion == SecondOpinion::OnEverything {
        own.len()
    } else {
        let [required, doubtful, worthwhile] =
            [f32::INFINITY, DOUBTFUL, WORTHWHILE].map(|least| own.partition_point(|one| one.doubt >= least));
        let budget = (BUDGET * frames.len() as f32 / size.longest as f32).round().max(1.0) as usize;
        let windows = pack_first(doubtful).windows.len().min(budget).max(pack_first(required).windows.len());
        let counts: Vec<usize> = (required + 1..=worthwhile).collect();
        required + counts.partition_point(|&count| pack_first(count).windows.len() <= windows)
    };
    let selections = [pack_first(chosen), pack(&foreign, frames, size, true)];
    tracing::debug!(chosen, of = own.len(), required = own.partition_point(|one| one.doubt.is_infinite()), windows = ?selections.each_ref().map(|one| one.windows.len()), "selected");
    selections.into_iter().filter(|selection| !selection.windows.is_empty()).collect()
}

/// Each phrase, and each stretch of voice that has no words.
fn candidates(words: &[Recognised], frames: &[Frame], language: &str) -> Vec<DoubtfulStretch> {
    let rules = Language::of(language);
    let with_context = |core: &Range<Time>| with_context(core, words, frames, rules);
    let hole = |hole| {
        let core = window::frame_times(frames, &hole);
        DoubtfulStretch { frames: with_context(&core), core, doubt: f32::INFINITY, is_foreign: false }
    };
    let mut found: Vec<DoubtfulStretch> = events::holes(words, frames).into_iter().map(hole).collect();

    let mut rest = words;
    while let Some(first) = rest.first() {
        let ends_phrase = |pair: &[Recognised]| {
            let is_break = pair[1].start - pair[0].end >= PAUSE || !words::parts(&pair[0].text).2.is_empty();
            rules.ends_sentence(&pair[0].text) || (is_break && pair[0].end - first.start >= SHORTEST_PHRASE)
        };
        let phrase = rest.split_off(..rest.windows(2).position(ends_phrase).map_or(rest.len(), |last| last + 1));
        let phrase = phrase.expect("the range is within the words");
        let (core, is_foreign) = (word::span(phrase), first.language.is_some());
        let frames = if is_foreign { with_margins(core.clone(), words, frames) } else { with_context(&core) };
        let is_required = phrase.iter().any(|word| {
            let has_strayed = word.aided != Aided::Confirmed && languages::is_foreign(&word.text, language);
            word.is_unconfirmed || word.aided == Aided::Unsettled || has_strayed
        });
        let doubt = |(index, word): (usize, &Recognised)| match word.aided {
            Aided::Confirmed => 0.0,
            _ if index > 0 && words::is_capitalised(&word.text) => NAME_DOUBT.max(1.0 - word.probability()),
            _ if is_number_in_letters(&word.text, rules) => NUMBER_DOUBT.max(1.0 - word.probability()),
            _ => 1.0 - word.probability(),
        };
        let errors: f32 = phrase.iter().enumerate().map(doubt).sum();
        let doubt =
            if is_required { f32::INFINITY } else { errors * frames_in(1.0) as f32 / frames.len().max(1) as f32 };
        found.push(DoubtfulStretch { core, frames, doubt, is_foreign });
    }
    found
}

fn is_number_in_letters(word: &str, language: &Language) -> bool {
    !word.contains(char::is_numeric) && language.is_number(&words::bare(word))
}

/// The frames of `core`, and of the words just before and after it that belong to the same sentence.
fn with_context(core: &Range<Time>, words: &[Recognised], frames: &[Frame], language: &Language) -> Range<usize> {
    let (before, after) = words.split_at(words.partition_point(|word| word.middle() < core.start));
    let (own, after) = after.split_at(after.partition_point(|word| word.middle() < core.end));
    let is_open = |word: &Recognised| !language.ends_sentence(&word.text);
    let earlier = before.iter().rev().take_while(|word| is_open(word) && word.end + CONTEXT > core.start);
    let start = earlier.last().map_or(core.start, |word| word.start);
    let (mut end, mut goes_on) = (core.end, own.last().is_none_or(is_open));
    for word in after.iter().take_while(|word| word.start < core.end + CONTEXT) {
        if goes_on {
            (end, goes_on) = (word.end, is_open(word));
        }
    }
    with_margins(start..end, words, frames)
}

/// The frames of a stretch, with what there is of a pause on each side.
fn with_margins(times: Range<Time>, words: &[Recognised], frames: &[Frame]) -> Range<usize> {
    let [first, next] = [times.start, times.end].map(|time| words.partition_point(|word| word.middle() < time));
    let frame_at = |time: Time| window::frames_within(frames, time..time).start;
    let earliest = words[..first].last().map_or(0, |before| frame_at(before.end));
    let latest = words.get(next).map_or(frames.len(), |after| frame_at(after.start));
    let own = window::frames_within(frames, times);
    own.start.saturating_sub(MARGIN_FRAMES).max(earliest).min(own.start)
        ..(own.end + MARGIN_FRAMES).min(latest).max(own.end)
}

fn pack(candidates: &[DoubtfulStretch], frames: &[Frame], size: &WindowSize, is_foreign: bool) -> Selection {
    let mut is_chosen = vec![false; frames.len()];
    candidates.iter().for_each(|candidate| is_chosen[candidate.frames.clone()].fill(true));
    for gap in doubt::runs(&is_chosen, |&is_chosen| !is_chosen) {
        if gap.len() < JOINED_FRAMES && gap.start > 0 && gap.end < frames.len() {
            is_chosen[gap].fill(true);
        }
    }
    let (mut excerpts, mut sound) = (Vec::new(), Vec::new());
    for run in doubt::runs(&is_chosen, |&is_chosen| is_chosen) {
        let cores = candidates.iter().filter(|one| run.contains(&one.frames.start)).map(|one| one.core.clone());
        let core = cores.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).expect("each run holds a candidate");
        excerpts.push(Excerpt { times: window::frame_times(frames, &run), core });
        let after = frames[run.end - 1].index + 1;
        sound.extend(frames[run].iter().cloned().chain((after..after + MARGIN_FRAMES).map(Frame::silent)));
    }
    Selection { excerpts, windows: Packer::new(size.clone()).windows(sound).collect(), is_foreign }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::speech::word::said;

    /// Five minutes of ten-word sentences, of which `odd` may replace any. Gives each selection's excerpts and windows.
    fn selected(odd: impl Fn(usize) -> Option<&'static str>) -> Vec<(Vec<(f64, f64)>, usize)> {
        let sentence = |index| {
            said(
                3.0 * index as f64,
                odd(index).unwrap_or("Le train/1 part/1 de/1 la/1 gare/1 dans/1 la/1 nuit/1 noire./1"),
            )
        };
        let mut words: Vec<Recognised> = (0..100).flat_map(sentence).collect();
        languages::tag_sentences(&mut words, "fr");
        let frames: Vec<Frame> =
            (0..frames_in(300.0)).map(|index| Frame { is_voiced: true, ..Frame::silent(index) }).collect();
        let size = WindowSize { longest: frames_in(30.0), earliest_cut: frames_in(20.0), overlap: 40..90 };
        let seconds = |one: &Excerpt| (one.core.start.seconds().round(), one.core.end.seconds().round());
        let selections = select(&words, &frames, "fr", &size, SecondOpinion::OnDoubt).into_iter();
        selections
            .map(|selection| (selection.excerpts.iter().map(seconds).collect(), selection.windows.len()))
            .collect()
    }

    #[test]
    fn confident_speech_is_not_heard_again() {
        assert_eq!(selected(|_| None), []);
    }

    #[test]
    fn holes_stray_english_and_guesses_share_a_window_and_a_foreign_sentence_has_its_own() {
        let found = selected(|index| match index {
            10 => Some("_ _ _ _ _ _ _ _ _ _"),
            30 => Some("Le train part de the gare dans la nuit noire."),
            50 => Some("Le tram/0.2 pur/0.3 de la gare dans la nuit noire."),
            70 => Some("The train is leaving the station in the dark night."),
            _ => None,
        });
        assert_eq!(found, [(vec![(30.0, 33.0), (90.0, 93.0), (150.0, 153.0)], 1), (vec![(210.0, 213.0)], 1)]);
    }

    #[test]
    fn low_confidence_has_a_budget_but_what_may_be_lost_has_none() {
        let windows = |text| selected(|index| (index % 5 > 0).then_some(text))[0].1;
        assert_eq!(windows("Le tram/0.2 pur/0.3 de la gare dans la nuit noire."), 2);
        assert!(windows("_ _ _ _ _ _ _ _ _ _") >= 8);
    }
}
