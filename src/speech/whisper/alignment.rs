//! Times Whisper's words from the decoder's cross-attention, then corrects the times by where the voice starts and
//! stops. The durations in this file that are plain numbers are in samples.

use std::ops::Range;

use super::decode::{self, Chosen};
use super::settings::{FRAMES, WINDOW_SAMPLES};
use super::tokens::Tokens;
use crate::speech::engine::WindowWord;
use crate::speech::timing::{self, MILLISECOND};
use crate::speech::voice::{FRAME_SAMPLES, Frame};
use crate::speech::window;
use crate::text::language::{Bond, Language};
use crate::text::words;
use crate::timeline::Duration;

const ENCODER_FRAME_SAMPLES: usize = WINDOW_SAMPLES / FRAMES;
/// A word that takes this many tokens is rare: the decoder hardly knows it.
const RARE_WORD_TOKENS: usize = 3;
/// How far a word may reach on each side of the frames that its tokens attend to most.
const REACH: usize = 500 * MILLISECOND;
/// If a sentence's first word is this far from its second, the first was placed too early.
const STRANDED: usize = 700 * MILLISECOND;
/// No two tokens of one word are spoken this far apart.
const SKIP: usize = 1500 * MILLISECOND;
/// A determiner or pronoun that opens a sentence this long before the next word was placed too early.
const LONG_PAUSE: Duration = Duration::from_millis(500);
/// A word that was placed too early is moved up to the next word, and given at most this length.
const SHORT_WORD: usize = 200 * MILLISECOND;

/// Places each word by attention alone. `chosen` ends with the token that ends the text.
pub fn place(chosen: &[Chosen], tokens: &Tokens, frames: &[Frame], language: &'static str) -> Vec<WindowWord> {
    let starts = warp(chosen, (frames.len() * FRAME_SAMPLES / ENCODER_FRAME_SAMPLES).max(1));
    let focus = |token: usize| focus_within(&chosen[token], starts[token]..starts[token + 1].max(starts[token] + 1));
    let is_spoken = |&token: &usize| timing::is_spoken(&tokens.decode(&[chosen[token].token]));
    let word = |(text, range): (String, Range<usize>)| {
        let spoken: Vec<usize> = range.clone().filter(is_spoken).collect();
        let (first, last) = (*spoken.first().unwrap_or(&range.start), *spoken.last().unwrap_or(&range.start));
        // When the decoder skips some speech, it may start a word while still attending to that speech.
        let after_skip = spoken.windows(2).rfind(|pair| focus(pair[0]) + SKIP < focus(pair[1]));
        let first = after_skip.map_or(first, |pair| pair[1]);
        let start = (starts[first] * ENCODER_FRAME_SAMPLES).max(focus(first).saturating_sub(REACH));
        let end = (starts[last + 1] * ENCODER_FRAME_SAMPLES).min(focus(last) + REACH);
        let near =
            start.saturating_sub(REACH) / ENCODER_FRAME_SAMPLES..FRAMES.min((end + REACH) / ENCODER_FRAME_SAMPLES);
        let grounding =
            spoken.iter().map(|&token| chosen[token].attention[near.clone()].iter().sum()).fold(0.0, f32::max);
        let log_probability: f32 = spoken.iter().map(|&token| chosen[token].log_probability).sum();
        let is_rare = range.len() >= RARE_WORD_TOKENS + words::parts(&text).2.len().min(1);
        WindowWord { grounding, is_rare, ..WindowWord::new(text, language, range, start..end, log_probability.exp()) }
    };
    timing::split(&decode::text_of(&chosen[..chosen.len() - 1]), |text| tokens.decode(text))
        .into_iter()
        .map(word)
        .collect()
}

/// Corrects the words' times by where the voice detector heard speech and pauses.
pub fn settle(heard: &mut [WindowWord], frames: &[Frame], language: &Language) {
    // When the decoder skips some speech, it chooses the next sentence's first word while still attending to that speech.
    for index in 0..heard.len().saturating_sub(1) {
        let opens_sentence =
            (index == 0 || heard[index - 1].ends_sentence()) && words::parts(&heard[index].text).2.is_empty();
        let next = heard[index + 1].samples.start;
        if opens_sentence && heard[index].samples.end + STRANDED < next {
            heard[index].samples = next - SHORT_WORD..next;
        }
    }
    timing::snap_to_pauses(heard, window::pauses(frames));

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
