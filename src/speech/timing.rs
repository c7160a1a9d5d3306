//! From tokens to timed words: where the decoder was attending, corrected by where the voice starts and stops.

use std::ops::Range;

use super::decode::{self, Chosen};
use super::voice::{FRAME_SAMPLES, Frame, frames_in};
use super::whisper::{FRAMES, Token, Tokens, WINDOW_SAMPLES};
use super::window::{self, Pause};
use crate::text::language::{Bond, Language};
use crate::text::words;
use crate::timeline::Duration;

const ENCODER_FRAME_SAMPLES: usize = WINDOW_SAMPLES / FRAMES;
pub const MILLISECOND: usize = crate::media::SAMPLE_RATE / 1000;
/// How far a word may reach on each side of the frames that its tokens attend to most.
const REACH: usize = 500 * MILLISECOND;
/// A shorter silence may be the closure of a consonant.
const PAUSE_FRAMES: usize = frames_in(0.1);
/// How much voice may lie between a pause and the word boundary that is moved onto it.
const SNAP: usize = 350 * MILLISECOND;
/// A boundary with punctuation at it counts as this much nearer to a pause.
const PUNCTUATION_PULL: usize = 150 * MILLISECOND;
/// The first word of a sentence that is this far from the second has been left behind.
const STRANDED: usize = 700 * MILLISECOND;
const LONG_PAUSE: Duration = Duration::from_millis(500);
const SHORT_WORD: usize = 200 * MILLISECOND;

/// A word as the decoder gave it.
#[derive(Clone, Debug)]
pub struct Heard {
    pub text: String,
    /// The one that it was read in.
    pub language: &'static str,
    /// Among the window's text tokens.
    pub tokens: Range<usize>,
    /// In the window's sound.
    pub samples: Range<usize>,
    pub confidence: f32,
    /// The share of the decoder's attention that was on this part of the sound. An invented word has little.
    pub grounding: f32,
    pub retries: u8,
}

impl Heard {
    pub fn ends_sentence(&self) -> bool {
        Language::of(self.language).ends_sentence(&self.text)
    }
}

pub fn text_of(heard: &[Heard]) -> String {
    heard.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

/// Places each word by attention alone. `chosen` ends with the token that ends the text.
pub fn place(chosen: &[Chosen], tokens: &Tokens, frames: &[Frame], language: &'static str) -> Vec<Heard> {
    let starts = warp(chosen, (frames.len() * FRAME_SAMPLES / ENCODER_FRAME_SAMPLES).max(1));
    let focus = |token: usize| focus_within(&chosen[token], starts[token]..starts[token + 1].max(starts[token] + 1));
    // Punctuation is not spoken: it takes the pause that follows its word.
    let is_spoken = |&token: &usize| {
        tokens.decode(&[chosen[token].token]).contains(|c: char| c.is_alphanumeric() || "%€$£\u{fffd}".contains(c))
    };
    let word = |(text, range): (String, Range<usize>)| {
        let spoken: Vec<usize> = range.clone().filter(is_spoken).collect();
        let (first, last) = (*spoken.first().unwrap_or(&range.start), *spoken.last().unwrap_or(&range.start));
        let start = (starts[first] * ENCODER_FRAME_SAMPLES).max(focus(first).saturating_sub(REACH));
        let end = (starts[last + 1] * ENCODER_FRAME_SAMPLES).min(focus(last) + REACH);
        let near =
            start.saturating_sub(REACH) / ENCODER_FRAME_SAMPLES..FRAMES.min((end + REACH) / ENCODER_FRAME_SAMPLES);
        let grounding =
            spoken.iter().map(|&token| chosen[token].attention[near.clone()].iter().sum()).fold(0.0, f32::max);
        let log_probability: f32 = spoken.iter().map(|&token| chosen[token].log_probability).sum();
        Heard {
            text,
            language,
            tokens: range,
            samples: start..end,
            confidence: log_probability.exp(),
            grounding,
            retries: 0,
        }
    };
    split(&decode::text_of(&chosen[..chosen.len() - 1]), tokens).into_iter().map(word).collect()
}

/// Makes placed words agree with the voice.
pub fn settle(heard: &mut [Heard], frames: &[Frame], language: &Language) {
    // When the decoder skips some speech, it chooses the next sentence's first word while still attending to that speech.
    for index in 0..heard.len().saturating_sub(1) {
        let opens_sentence =
            (index == 0 || heard[index - 1].ends_sentence()) && words::parts(&heard[index].text).2.is_empty();
        let next = heard[index + 1].samples.start;
        if opens_sentence && heard[index].samples.end + STRANDED < next {
            heard[index].samples = next - SHORT_WORD..next;
        }
    }
    // The longest first: they are the surest boundaries, and settle the words around them.
    let mut pauses = window::pauses(frames);
    pauses.sort_by_key(|pause| std::cmp::Reverse(pause.length));
    pauses.iter().take_while(|pause| pause.length >= PAUSE_FRAMES).for_each(|pause| snap(heard, pause));

    // The same goes for a skipped word between two pauses. Nobody opens a sentence with "Le" and then waits.
    for index in (0..heard.len().saturating_sub(1))
        .filter(|&index| index == 0 || heard[index - 1].ends_sentence())
        .collect::<Vec<_>>()
    {
        let [word, next] = heard.get_disjoint_mut([index, index + 1]).expect("both are in range");
        let gap = window::times(frames, &next.samples).start - window::times(frames, &word.samples).end;
        if gap >= LONG_PAUSE && matches!(language.bond(&word.text, &next.text), Some(Bond::Determiner | Bond::Pronoun))
        {
            word.samples = next.samples.start..next.samples.start + SHORT_WORD.min(next.samples.len() / 3);
            next.samples.start = word.samples.end;
        }
    }
}

/// The sample that a token attends to most.
pub fn focus(chosen: &Chosen) -> usize {
    focus_within(chosen, 0..FRAMES)
}

fn focus_within(chosen: &Chosen, frames: Range<usize>) -> usize {
    frames.max_by(|&a, &b| chosen.attention[a].total_cmp(&chosen.attention[b])).unwrap_or(0) * ENCODER_FRAME_SAMPLES
}

/// Each word's text and tokens. A word starts at a space or, in a script without spaces, at any whole character.
fn split(text: &[Token], tokens: &Tokens) -> Vec<(String, Range<usize>)> {
    const MAX_CHARACTER_BYTES: usize = 4;
    let is_word = |text: &str| text.contains(char::is_alphanumeric);
    let (mut split, mut start): (Vec<(String, Range<usize>)>, usize) = (Vec::new(), 0);
    for end in 1..=text.len() {
        let piece = tokens.decode(&text[start..end]);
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

/// Dynamic time warping: the encoder frame at which each token starts.
fn warp(chosen: &[Chosen], frames: usize) -> Vec<usize> {
    // A frame that every token attends to tells nothing, so each frame's attention is scaled to the same length.
    let mut scale = vec![1e-12; frames];
    for token in chosen {
        scale.iter_mut().zip(&token.attention).for_each(|(sum, weight)| *sum += weight * weight);
    }
    scale.iter_mut().for_each(|sum| *sum = sum.sqrt().recip());

    // `entered[token][frame]`: on the best path to here, whether this is the token's first frame.
    let mut entered = vec![vec![true; frames]; chosen.len()];
    let mut best = vec![f32::MIN; frames];
    for (index, (token, entered)) in chosen.iter().zip(&mut entered).enumerate() {
        let (mut staying, mut diagonal) = (f32::MIN, if index == 0 { 0.0 } else { f32::MIN });
        for frame in 0..frames {
            let gain = token.attention[frame] * scale[frame];
            // A token that shares its frame with the one before gains nothing from it.
            let entering = (diagonal + gain).max(best[frame]);
            entered[frame] = entering >= staying + gain;
            staying = entering.max(staying + gain);
            diagonal = std::mem::replace(&mut best[frame], staying);
        }
    }
    let (mut starts, mut frame) = (vec![0; chosen.len()], frames - 1);
    for (start, entered) in starts.iter_mut().zip(&entered).rev() {
        *start = entered[..=frame].iter().rposition(|&entered| entered).unwrap_or(0);
        frame = start.saturating_sub(1);
    }
    starts
}

/// Moves the word boundary nearest to a pause onto it: attention alone spreads words over silence.
fn snap(heard: &mut [Heard], pause: &Pause) {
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
