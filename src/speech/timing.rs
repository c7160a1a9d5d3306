//! Turns a recognition engine's tokens into timed words, for Whisper and Parakeet alike: groups the tokens into words,
//! and moves word boundaries onto the pauses that the voice detector found.

use std::ops::Range;

use super::engine::WindowWord;
use super::voice::{FRAME_SAMPLES, frames_in};
use super::window::Pause;
use crate::text::words;

/// The number of samples in a millisecond.
pub const MILLISECOND: usize = crate::media::SAMPLE_RATE / 1000;
/// A pause lasts at least this long. A shorter silence may be the closure of a consonant.
const PAUSE_FRAMES: usize = frames_in(0.1);
/// How much voice may lie between a pause and the word boundary that is moved onto it.
const SNAP: usize = 350 * MILLISECOND;
/// A boundary with punctuation at it counts as this much nearer to a pause.
const PUNCTUATION_PULL: usize = 150 * MILLISECOND;

/// Moves word boundaries onto the pauses, the longest first: those are the surest, and settle the words around them.
pub fn snap_to_pauses(heard: &mut [WindowWord], mut pauses: Vec<Pause>) {
    pauses.sort_by_key(|pause| std::cmp::Reverse(pause.length));
    pauses.iter().take_while(|pause| pause.length >= PAUSE_FRAMES).for_each(|pause| snap(heard, pause));
}

/// Whether a token's text is said aloud. Punctuation is not, so its time and its probability are not the word's.
pub fn is_spoken(piece: &str) -> bool {
    piece.contains(|c: char| c.is_alphanumeric() || "%€$£\u{fffd}".contains(c))
}

/// Each word's text and tokens. A word starts at a space or, in a script without spaces, at any whole character.
pub fn split(text: &[u32], decode: impl Fn(&[u32]) -> String) -> Vec<(String, Range<usize>)> {
    const MAX_CHARACTER_BYTES: usize = 4;
    let is_word = |text: &str| text.contains(char::is_alphanumeric);
    let (mut split, mut start): (Vec<(String, Range<usize>)>, usize) = (Vec::new(), 0);
    for end in 1..=text.len() {
        let piece = decode(&text[start..end]);
        if piece.ends_with(char::REPLACEMENT_CHARACTER) && end < text.len() && end - start < MAX_CHARACTER_BYTES {
            continue;
        }
        let piece = piece.replace(char::REPLACEMENT_CHARACTER, "");
        let opens = piece.starts_with(' ') || (is_word(&piece) && piece.starts_with(words::is_unspaced));
        let closes = !is_word(&piece) && piece.trim_start().starts_with(['?', '!', ':', ';', '»', '%', '€', '.', ',']);
        match split.last_mut() {
            // A mark after a space, as in "quoi ?", stays with the word that it closes or opens.
            Some((word, range)) if !opens || closes || !is_word(word) => {
                word.push_str(&piece);
                range.end = end;
            }
            _ => split.push((piece.trim_start().into(), start..end)),
        }
        start = end;
    }
    split.retain(|(word, _)| is_word(word));
    split
}

/// Moves the word boundary nearest to a pause onto it: the engines spread words over silence.
fn snap(heard: &mut [WindowWord], pause: &Pause) {
    let silent = pause.frames.start * FRAME_SAMPLES..pause.frames.end * FRAME_SAMPLES;
    let end_before = |boundary: usize| boundary.checked_sub(1).map_or(0, |word| heard[word].samples.end);
    let start_after = |boundary: usize| heard.get(boundary).map_or(usize::MAX, |word| word.samples.start);
    let distance = |boundary: usize| {
        end_before(boundary).saturating_sub(silent.end).max(silent.start.saturating_sub(start_after(boundary)))
    };
    let is_punctuated = |boundary: usize| boundary == 0 || !words::parts(&heard[boundary - 1].text).2.is_empty();
    let cost = |&boundary: &usize| distance(boundary) + if is_punctuated(boundary) { 0 } else { PUNCTUATION_PULL };
    let Some(boundary) = (0..=heard.len()).min_by_key(cost) else { return };
    // Where frames were dropped, a word left across the pause would last as long as they did.
    if distance(boundary) > SNAP && pause.length == pause.frames.len() {
        return;
    }
    let (before, after) = heard.split_at_mut(boundary);
    let mut limit = silent.start;
    for (nth, word) in before.iter_mut().rev().enumerate() {
        if word.samples.end > limit || (nth == 0 && word.samples.end + SNAP > limit) {
            word.samples = word.samples.start.min(limit.saturating_sub(FRAME_SAMPLES))..limit;
        }
        limit = word.samples.start;
    }
    limit = silent.end;
    for (nth, word) in after.iter_mut().enumerate() {
        if word.samples.start < limit || (nth == 0 && word.samples.start < limit + SNAP) {
            word.samples = limit..word.samples.end.max(limit + FRAME_SAMPLES);
        }
        limit = word.samples.end;
    }
}
