//! Words that the first engine found where the voice detector heard no voice.
//!
//! They are speech under loud music, or a very short reply, or else the engine's own invention. They are kept if a
//! second engine hears them too, if they run on from other words, or if they make a confident phrase.

use crate::speech::voice::{Frame, frames_in};
use crate::speech::word::{self, Recognised};
use crate::speech::{events, window};
use crate::timeline::{Duration, Event, EventKind};

/// A word with no voice this near to it is unconfirmed.
const NEAR_FRAMES: usize = frames_in(0.2);
/// Words with a shorter gap between them are one phrase.
const SAME_PHRASE: Duration = Duration::from_millis(500);
/// An unconfirmed phrase of this many words is kept if it has this mean confidence, and is otherwise flagged.
const PHRASE_WORDS: usize = 3;
const CONFIDENT: f32 = 0.8;

pub fn mark(words: &mut [Recognised], frames: &[Frame]) {
    for word in words {
        let own = window::frames_within(frames, word.start..word.end);
        let near = &frames[own.start.saturating_sub(NEAR_FRAMES)..frames.len().min(own.end + NEAR_FRAMES)];
        word.is_unconfirmed = !near.iter().any(|frame| frame.is_voiced);
    }
}

/// The frames that hold speech, by the voice detector or by the words, with their margins.
pub fn with_words_as_voice(frames: &[Frame], words: &[Recognised]) -> Vec<Frame> {
    let mut frames = frames.to_vec();
    for word in words {
        let own = window::frames_within(&frames, word.start..word.end);
        let near = own.start.saturating_sub(NEAR_FRAMES)..frames.len().min(own.end + NEAR_FRAMES);
        frames[near].iter_mut().for_each(|frame| frame.is_rejected = false);
        if !frames[own.clone()].iter().any(|frame| frame.is_voiced) {
            frames[own].iter_mut().for_each(|frame| frame.is_voiced = true);
        }
    }
    frames.retain(|frame| !frame.is_rejected);
    frames
}

/// Removes the phrases that nothing confirms, and gives an event for each that was long enough to be speech.
pub fn drop_unconfirmed(words: &mut Vec<Recognised>) -> Vec<Event> {
    let (mut kept, mut flags) = (Vec::new(), Vec::new());
    for phrase in words.chunk_by(|a, b| b.start - a.end < SAME_PHRASE) {
        let is_long = phrase.len() >= PHRASE_WORDS;
        if phrase.iter().any(|word| !word.is_unconfirmed) || (is_long && word::mean_confidence(phrase) >= CONFIDENT) {
            kept.extend_from_slice(phrase);
        } else {
            tracing::debug!(at = %phrase[0].start, text = word::text_of(phrase), "unconfirmed");
            flags.extend(is_long.then(|| events::event(EventKind::Unrecognised, word::span(phrase))));
        }
    }
    *words = kept;
    flags
}
