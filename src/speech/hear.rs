//! Recognises one window: reads it, listens again to each doubtful stretch alone, and flags what stays doubtful.

use std::ops::Range;

use super::aid::Aids;
use super::reading::Reading;
use super::timing::{self, Heard};
use super::voice::{FRAME_SAMPLES, Frame, frames_in};
use super::whisper::Seat;
use super::window::{self, Window};
use super::{decode, doubt};
use crate::error::Result;
use crate::text::language::lexicon::Lexicon;
use crate::text::words;
use crate::timeline::{Event, EventKind, Time, Word};

/// How many times over a stretch may be cut out and listened to again.
const MAX_DEPTH: usize = 4;
/// Whisper gives a window in one language less than 0.005 for any other. More means that it holds two.
const SECOND_LANGUAGE: f32 = 0.012;
/// The chance at which a whole window, and then a doubtful stretch of it, is also read in another language.
const OTHER_LANGUAGE: [f32; 2] = [0.8, 0.5];
/// What its chance times its words' confidence must then reach: laughter and crowds also pass for English.
const SURELY_FOREIGN: f32 = 0.55;
/// Doubtful stretches with less than this between them are one.
const JOINED_FRAMES: usize = frames_in(1.5);
const SHORTEST_HALVED_FRAMES: usize = frames_in(2.5);
/// How far a stretch grows on each side, through frames that no word has.
const MARGIN_FRAMES: usize = frames_in(0.3);

/// What a job tells the recogniser.
pub struct Brief {
    pub language: &'static str,
    pub aids: Aids,
}

#[derive(Default)]
pub struct Passage {
    pub words: Vec<Word>,
    pub events: Vec<Event>,
}

/// `seat` has listened to the window.
pub async fn hear(seat: Seat<'_>, Window { frames, next, .. }: &Window, brief: &Brief) -> Result<Passage> {
    let own = frames.iter().position(|frame| frame.index >= *next).unwrap_or(usize::MAX);
    let mut heard = read(seat, frames, own, brief, 0).await?;
    let event = |kind, samples: Range<usize>| {
        let Range::<Time> { start, end } = window::times(frames, &samples);
        Event { kind, start, end }
    };
    let holes = doubt::holes(&heard, frames);
    let mut events: Vec<Event> =
        holes.iter().map(|hole| event(EventKind::Unrecognised, samples_of(&voiced_part(hole, frames)))).collect();
    let doubtful = doubt::unsure(&heard, Lexicon::of(brief.language));
    events.extend(doubtful.into_iter().map(|run| event(EventKind::Doubtful, span(&heard[run]))));

    draw_out(&mut heard, frames, &holes);
    let words = heard.into_iter().map(|word| {
        let times = window::word_times(frames, &word.samples);
        let language = (word.language != brief.language).then(|| word.language.into());
        Word {
            confidence: Some((word.confidence * 1000.0).round() / 1000.0),
            retries: (word.retries > 0).then_some(word.retries),
            language,
            ..Word::new(word.text, times.start, times.end)
        }
    });
    Ok(Passage { words: words.collect(), events })
}

/// Doubts that start after the first `own` frames are left to the next window.
async fn read(seat: Seat<'_>, frames: &[Frame], own: usize, brief: &Brief, depth: usize) -> Result<Vec<Heard>> {
    let chances = decode::languages(seat).await;
    let (likeliest, chance) = chances[0];
    let mut reading = Reading::new(seat, frames, brief.language).await?;
    if likeliest != brief.language && chance > OTHER_LANGUAGE[depth.min(1)] {
        let other = Reading::new(seat, frames, likeliest).await?;
        if chance * doubt::confidence(&other.heard) > SURELY_FOREIGN
            && doubt::merit(&other.heard) > doubt::merit(&reading.heard)
        {
            reading = other;
        }
        reading.reader.forget();
    }
    let (language, lexicon) = (reading.language, Lexicon::of(reading.language));
    tracing::debug!(at = %frames[0].start(), frames = frames.len(), depth, likeliest, chance, text = timing::text_of(&reading.heard), "read");
    let own_chance = chances.iter().find(|(other, _)| *other == language).map_or(1.0, |(_, chance)| *chance);
    if doubt::is_noise(&reading.heard, lexicon, own_chance, depth > 0) {
        return Ok(Vec::new());
    }
    let is_mixed = chances.iter().any(|&(other, chance)| other != language && chance > SECOND_LANGUAGE);
    if !is_mixed {
        reading.fill_holes(seat, frames, own).await;
    }
    let mut heard = brief.aids.revise(reading, &seat.whisper().tokens).await?;

    let stretches = doubtful_stretches(&heard, frames, lexicon, is_mixed && depth == 0);
    for stretch in stretches
        .into_iter()
        .filter(|stretch| stretch.start + MARGIN_FRAMES < own)
        .flat_map(|stretch| pieces(stretch, frames, depth))
    {
        seat.listen(&window::sound(&frames[stretch.clone()]))?;
        let mut again = Box::pin(read(seat, &frames[stretch.clone()], usize::MAX, brief, depth + 1)).await?;
        let offset = stretch.start * FRAME_SAMPLES;
        for word in &mut again {
            word.samples = word.samples.start + offset..word.samples.end + offset;
            word.retries += 1;
        }
        replace(&mut heard, &samples_of(&stretch), again, lexicon);
    }
    Ok(heard)
}

/// The frames worth listening to again: holes, credits and, where two languages are heard, weak sentences.
fn doubtful_stretches(heard: &[Heard], frames: &[Frame], lexicon: &Lexicon, is_mixed: bool) -> Vec<Range<usize>> {
    let is_doubtful =
        |sentence: &&[Heard]| doubt::is_credit(sentence, lexicon) || (is_mixed && doubt::is_weak(sentence, heard));
    let sentences = doubt::sentences(heard).filter(is_doubtful).map(span);
    let mut doubtful = doubt::holes(heard, frames);
    doubtful.extend(
        sentences.map(|samples| samples.start / FRAME_SAMPLES..frames.len().min(samples.end.div_ceil(FRAME_SAMPLES))),
    );
    doubtful.sort_by_key(|stretch| stretch.start);

    let mut stretches: Vec<Range<usize>> = Vec::new();
    for Range { start, end } in doubtful {
        let is_silent = |frame: &&Frame| !frame.is_voiced;
        let start = start - frames[..start.min(end)].iter().rev().take(MARGIN_FRAMES).take_while(is_silent).count();
        let end = end + frames[end..].iter().take(MARGIN_FRAMES).take_while(is_silent).count();
        match stretches.last_mut() {
            Some(last) if start < last.end + JOINED_FRAMES => last.end = last.end.max(end),
            _ => stretches.push(start..end),
        }
    }
    stretches
}

/// What to listen to of a doubtful stretch. Much the same sound would give much the same words, so then it is halved.
fn pieces(stretch: Range<usize>, frames: &[Frame], depth: usize) -> Vec<Range<usize>> {
    let is_much_the_same =
        stretch.len() + MARGIN_FRAMES > frames.len() || (depth > 0 && 2 * stretch.len() > frames.len());
    match (is_much_the_same, stretch.len() >= SHORTEST_HALVED_FRAMES) {
        _ if depth == MAX_DEPTH || stretch.is_empty() => Vec::new(),
        (true, true) => {
            let cut =
                window::best_cut(frames, stretch.start + stretch.len() / 4..stretch.start + stretch.len() * 2 / 3);
            vec![stretch.start..cut, cut..stretch.end]
        }
        _ if stretch.len() + MARGIN_FRAMES > frames.len() => Vec::new(),
        _ => vec![stretch],
    }
}

/// Puts `again` in place of the words in `samples`, if it is the better reading, or if they are credits.
fn replace(heard: &mut Vec<Heard>, samples: &Range<usize>, mut again: Vec<Heard>, lexicon: &Lexicon) {
    let before = |limit: usize| heard.partition_point(|word| word.samples.start.midpoint(word.samples.end) < limit);
    let old = before(samples.start)..before(samples.end).max(before(samples.start));
    let old_words = &heard[old.clone()];
    if !doubt::is_credit(old_words, lexicon) && doubt::merit(&again) <= doubt::merit(old_words) {
        return;
    }
    // Heard alone, part of a sentence is given as a whole one.
    if let Some((last, next)) = again.last_mut().zip(heard.get(old.end))
        && !words::is_capitalised(&next.text)
    {
        last.text.truncate(last.text.trim_end_matches(['.', '…']).len());
    }
    heard.splice(old, again);
}

/// Gives each word the voice that follows it, up to the next word or pause: a drawn-out syllable, or a hesitation.
fn draw_out(heard: &mut [Heard], frames: &[Frame], holes: &[Range<usize>]) {
    let mut limit = frames.len() * FRAME_SAMPLES;
    for word in heard.iter_mut().rev() {
        let next = word.samples.end.div_ceil(FRAME_SAMPLES).min(frames.len());
        let voiced = frames[next..].iter().take_while(|frame| frame.is_voiced).count();
        if voiced > 0 && !holes.iter().any(|hole| hole.contains(&next)) {
            word.samples.end = (next + voiced) * FRAME_SAMPLES;
        }
        word.samples = word.samples.start.min(limit)..word.samples.end.min(limit);
        limit = word.samples.start;
    }
}

fn span(heard: &[Heard]) -> Range<usize> {
    heard[0].samples.start..heard[heard.len() - 1].samples.end
}

fn samples_of(frames: &Range<usize>) -> Range<usize> {
    frames.start * FRAME_SAMPLES..frames.end * FRAME_SAMPLES
}

fn voiced_part(stretch: &Range<usize>, frames: &[Frame]) -> Range<usize> {
    let mut voiced = stretch.clone().filter(|&frame| frames[frame].is_voiced);
    let first = voiced.next().unwrap_or(stretch.start);
    first..voiced.next_back().unwrap_or(first) + 1
}
