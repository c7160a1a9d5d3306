//! Flags the stretches that a reviewer must listen to, as events of the transcript: a voice with no words, and words
//! that are little more than guesses.

use super::doubt;
use super::voice::Frame;
use super::window;
use super::word::{self, Recognised};
use crate::text::language::Language;
use crate::text::language::lexicon::Lexicon;
use crate::timeline::{Event, EventKind, Time};

/// A run of `UNSURE_RUN` words is flagged if their mean confidence is under `UNSURE`.
const UNSURE_RUN: usize = 4;
const UNSURE: f32 = 0.35;

pub fn event(kind: EventKind, times: std::ops::Range<Time>) -> Event {
    Event { kind, start: times.start, end: times.end }
}

/// The stretches of voice, in frames, that no word covers.
pub fn holes(words: &[Recognised], frames: &[Frame]) -> Vec<std::ops::Range<usize>> {
    let span = |word: &Recognised| window::sample_at(frames, word.start)..window::sample_at(frames, word.end);
    let voiced_part = |hole: std::ops::Range<usize>| {
        let mut voiced = hole.filter(|&frame| frames[frame].is_voiced);
        let first = voiced.next()?;
        Some(first..voiced.next_back().unwrap_or(first) + 1)
    };
    doubt::holes(&words.iter().map(span).collect::<Vec<_>>(), frames).into_iter().filter_map(voiced_part).collect()
}

/// An `Unrecognised` event for each stretch of voice with no words, and a `Doubtful` one for each run of words that
/// have low confidence or that read like a subtitling credit, which Whisper tends to invent.
pub fn find(words: &[Recognised], frames: &[Frame], language: &str) -> Vec<Event> {
    let mut is_unsure = Vec::new();
    for sentence in words.split_inclusive(|word| Language::of(language).ends_sentence(&word.text)) {
        let is_credit = Lexicon::of(language).is_credit(sentence.iter().map(|word| word.text.as_str()));
        is_unsure.resize(is_unsure.len() + sentence.len(), is_credit);
    }
    for (start, run) in words.windows(UNSURE_RUN).enumerate() {
        if word::mean_confidence(run) < UNSURE {
            is_unsure[start..][..UNSURE_RUN].fill(true);
        }
    }
    let unsure = doubt::runs(&is_unsure, |&is_unsure| is_unsure).into_iter();
    let holes =
        holes(words, frames).into_iter().map(|hole| event(EventKind::Unrecognised, window::frame_times(frames, &hole)));
    holes.chain(unsure.map(|run| event(EventKind::Doubtful, word::span(&words[run])))).collect()
}
