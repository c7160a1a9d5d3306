//! Heuristics that tell when a recognition engine has invented words, or left some out. Their callers drop those words,
//! decode the sound again, or flag it for review.

use std::ops::Range;

use super::engine::WindowWord;
use super::timing::MILLISECOND;
use super::voice::{FRAME_SAMPLES, Frame, frames_in};
use super::window;
use crate::text::language::lexicon::Lexicon;

/// A word's grounding is the share of the decoder's attention that was on its part of the sound. A word with less than
/// this share of its window's usual grounding has nothing in the sound behind it.
const UNGROUNDED: f32 = 0.3;
/// Nobody says several words in a row this fast.
const LEAST_SAMPLES_A_LETTER: usize = 12 * MILLISECOND;
/// This much voice with no word on it is more than a hesitation, and counts as a "hole".
const HOLE_FRAMES: usize = frames_in(0.9);
/// This much is enough for a hole if it lies between two pauses, as a one-word answer does.
const LONE_HOLE_FRAMES: usize = frames_in(0.3);
/// Words are guesses if their mean confidence is under this, and their language is implausible.
const GUESSING: f32 = 0.5;
/// On a first try, a language is implausible if Whisper gave it a probability under this.
const IMPLAUSIBLE_LANGUAGE: f32 = 0.05;
/// A window holds two languages if Whisper gives another language more than this probability. In a window with one
/// language, any other gets under 0.005.
pub const SECOND_LANGUAGE: f32 = 0.012;
/// A sentence may be a translation if its words' confidence × relative grounding averages under this.
const WEAK_SUPPORT: f32 = 0.75;

/// The runs of words that have little grounding, or that are too close together to have been said.
pub fn invented(heard: &[WindowWord]) -> Vec<Range<usize>> {
    let usual = usual_grounding(heard);
    let is_ungrounded = |word: &WindowWord| word.grounding < UNGROUNDED * usual;
    let is_crowded = |word: &WindowWord| word.samples.len() < LEAST_SAMPLES_A_LETTER * word.text.chars().count();
    let mut runs = runs(heard, |word| is_ungrounded(word) || is_crowded(word));
    runs.retain(|run| run.len() >= 3 || heard[run.clone()].iter().filter(|word| is_ungrounded(word)).count() >= 2);
    runs
}

/// Each word's place in the sound, in samples.
pub fn spans(heard: &[WindowWord]) -> Vec<Range<usize>> {
    heard.iter().map(|word| word.samples.clone()).collect()
}

/// The holes: the stretches of voice, in frames, that none of the words' `spans` covers.
pub fn holes(spans: &[Range<usize>], frames: &[Frame]) -> Vec<Range<usize>> {
    let ends = [0].into_iter().chain(spans.iter().map(|span| span.end.div_ceil(FRAME_SAMPLES)));
    let starts = spans.iter().map(|span| span.start / FRAME_SAMPLES).chain([frames.len()]);
    let is_hole = |gap: &Range<usize>| {
        let Some(gap) = frames.get(gap.clone()) else { return false };
        let voiced = gap.iter().filter(|frame| frame.is_voiced).count();
        let pauses = window::pauses(gap);
        let is_lone =
            matches!(&pauses[..], [first, .., last] if first.frames.start == 0 && last.frames.end == gap.len());
        voiced >= if is_lone { LONE_HOLE_FRAMES } else { HOLE_FRAMES }
    };
    ends.zip(starts).map(|(end, start)| end..start).filter(is_hole).collect()
}

/// The words of each sentence.
pub fn sentences(heard: &[WindowWord]) -> impl Iterator<Item = &[WindowWord]> {
    heard.split_inclusive(WindowWord::ends_sentence)
}

/// Whether the decoder was unsure of a sentence, or gave it without following the sound closely.
pub fn is_weak(sentence: &[WindowWord], heard: &[WindowWord]) -> bool {
    let usual = usual_grounding(heard);
    let support: f32 = sentence.iter().map(|word| word.confidence * (word.grounding / usual).min(1.0)).sum();
    support < WEAK_SUPPORT * sentence.len() as f32
}

/// Whether a sentence reads like a subtitling credit ("Sous-titrage…"), which Whisper tends to invent.
pub fn is_credit(sentence: &[WindowWord], lexicon: &Lexicon) -> bool {
    lexicon.is_credit(sentence.iter().map(|word| word.text.as_str()))
}

/// Whether the words are what Whisper writes for music, laughter or a crowd. `probability` is the one that it gave the
/// language. The test is stricter on a retry, since the first try found nothing there.
pub fn is_noise(heard: &[WindowWord], lexicon: &Lexicon, probability: f32, is_retry: bool) -> bool {
    let is_stock = |sentence: &[WindowWord]| {
        is_credit(sentence, lexicon) || sentence.iter().all(|word| lexicon.is_stock_word(&word.text))
    };
    let least = if is_retry { lexicon.noise_probability } else { IMPLAUSIBLE_LANGUAGE };
    (probability < lexicon.noise_probability && sentences(heard).all(is_stock))
        || (probability < least && confidence(heard) < GUESSING)
}

pub fn confidence(heard: &[WindowWord]) -> f32 {
    heard.iter().map(|word| word.confidence).sum::<f32>() / heard.len().max(1) as f32
}

/// How much speech the words are likely to have got right, in samples. Two hypotheses for the same sound are
/// compared by this.
pub fn merit(heard: &[WindowWord]) -> f32 {
    heard.iter().map(|word| word.confidence * word.samples.len() as f32).sum()
}

fn usual_grounding(heard: &[WindowWord]) -> f32 {
    let mut groundings: Vec<f32> = heard.iter().map(|word| word.grounding).collect();
    groundings.sort_by(f32::total_cmp);
    // Not the median, which a long loop would pull down.
    groundings.get(groundings.len() * 3 / 4).map_or(1.0, |usual| usual.max(f32::MIN_POSITIVE))
}

/// The ranges of consecutive items that pass `test`.
pub fn runs<T>(items: &[T], test: impl Fn(&T) -> bool) -> Vec<Range<usize>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    for run in items.chunk_by(|a, b| test(a) == test(b)) {
        if test(&run[0]) {
            runs.push(start..start + run.len());
        }
        start += run.len();
    }
    runs
}
