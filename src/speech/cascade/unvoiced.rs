//! Decides what becomes of the words that the first recognition engine found where the voice detector heard no voice.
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
/// An unconfirmed phrase with fewer words than this is dropped without being flagged for review.
const PHRASE_WORDS: usize = 3;
/// A longer one is kept if its mean confidence reaches this, and is otherwise dropped and flagged.
const CONFIDENT: f32 = 0.8;

/// Sets `is_unconfirmed` on each word that has no detected voice near it.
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

/// Removes the phrases that nothing confirms.
pub fn drop_unconfirmed(words: &mut Vec<Recognised>) {
    let is_kept = |phrase: &&[Recognised]| {
        let is_confident = phrase.len() >= PHRASE_WORDS && word::mean_confidence(phrase) >= CONFIDENT;
        is_confident || phrase.iter().any(|word| !word.is_unconfirmed)
    };
    *words = words.chunk_by(is_one_phrase).filter(is_kept).flatten().cloned().collect();
}

/// An event for each phrase that the first engine heard and that nothing stands for in the end. Its words were too
/// doubtful to show, but someone may have spoken there, and neither the voice detector nor the second engine could tell.
pub fn flag_discarded(first: &[Recognised], kept: &[Recognised]) -> Vec<Event> {
    let is_discarded = |word: &&Recognised| {
        let next = kept.get(kept.partition_point(|other| other.end < word.start));
        next.is_none_or(|next| next.start > word.end)
    };
    let discarded: Vec<Recognised> = first.iter().filter(is_discarded).cloned().collect();
    let phrases = discarded.chunk_by(is_one_phrase).filter(|phrase| phrase.len() >= PHRASE_WORDS);
    phrases.map(|phrase| events::event(EventKind::Unrecognised, word::span(phrase))).collect()
}

fn is_one_phrase(word: &Recognised, next: &Recognised) -> bool {
    next.start - word.end < SAME_PHRASE
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::speech::word::said;

    #[test]
    fn a_discarded_phrase_is_flagged_but_not_a_replaced_one_or_a_lone_word() {
        let first = [said(0.0, "Le train part."), said(3.0, "Oh my god, it is."), said(8.0, "Euh.")].concat();
        let flags = flag_discarded(&first, &said(0.0, "Le tram passe."));
        let times: Vec<_> = flags.iter().map(|event| (event.start.seconds(), event.end.seconds())).collect();
        assert_eq!(times, [(3.0, 4.5)]);
    }
}
