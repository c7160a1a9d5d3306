//! Whisper's transcription of one window of sound, in one language: decodes it greedily, removes loops and invented
//! words, and recovers skipped speech. It also scores other wordings against the same sound.

use std::ops::Range;

use super::alignment;
use super::decode::{self, Chosen, Decoding};
use super::model::Slot;
use crate::error::Result;
use crate::speech::doubt;
use crate::speech::engine::{Scorer, Task, WindowWord};
use crate::speech::timing::MILLISECOND;
use crate::speech::voice::{FRAME_SAMPLES, Frame};
use crate::text::language::Language;

/// A hole is voice with no words. A detour is the text decoded there when the decoder is denied its likeliest token.
/// It ends at the first word that is this near to the end of its hole.
const REJOIN: usize = 100 * MILLISECOND;
/// A detour is kept if its words, weighted by confidence, cover this share of the hole.
const DETOUR_GAIN: f32 = 0.25;

pub struct Transcription<'a> {
    pub language: &'static str,
    pub decoding: Decoding<'a>,
    pub chosen: Vec<Chosen>,
    pub heard: Vec<WindowWord>,
}

impl<'a> Transcription<'a> {
    /// Decodes greedily, then removes loops and invented words.
    pub async fn new(slot: Slot<'a>, frames: &[Frame], language: &'static str) -> Result<Self> {
        let mut decoding = Decoding::new(slot, language)?;
        let (chosen, heard) = sift(decoding.greedy(&[], &[slot.tokens().end], |_| false).await, slot, frames, language);
        Ok(Self { language, decoding, chosen, heard })
    }

    /// Where the decoder skipped some speech, makes it take its second choice there, which is often that speech.
    /// That costs a few tokens, which is far less than listening again.
    pub async fn fill_holes(&mut self, slot: Slot<'a>, frames: &[Frame], own: usize) {
        let tokens = slot.tokens();
        // From the end, so that the decoder's cache still holds all that comes before each.
        for hole in doubt::holes(&doubt::spans(&self.heard), frames).into_iter().rev().filter(|hole| hole.start < own) {
            let samples = hole.start * FRAME_SAMPLES..hole.end * FRAME_SAMPLES;
            let before = self.heard.iter().take_while(|word| word.samples.start < samples.start).last();
            let (head, tail) = self.chosen.split_at(before.map_or(0, |word| word.tokens.end));
            let is_past = |next: &Chosen| {
                next.token == tokens.end
                    || (alignment::focus(next) + REJOIN > samples.end && tokens.decode(&[next.token]).starts_with(' '))
            };
            let detour = self.decoding.greedy(&decode::text_of(head), &[tail[0].token, tokens.end], is_past).await;
            if self.chosen.len() + detour.len() > self.decoding.room() {
                continue;
            }
            let (chosen, heard) = sift([head, &detour, tail].concat(), slot, frames, self.language);
            let gain = (doubt::merit(&heard) - doubt::merit(&self.heard)) / samples.len() as f32;
            tracing::debug!(at = %frames[hole.start].start(), text = tokens.decode(&decode::text_of(&detour)), gain, "detour");
            if gain > DETOUR_GAIN {
                (self.chosen, self.heard) = (chosen, heard);
            }
        }
    }
}

impl Scorer for Transcription<'_> {
    fn loss<'a>(&'a mut self, replaced: Range<usize>, end: Option<usize>, text: &'a str, limit: f32) -> Task<'a, f32> {
        Box::pin(async move {
            let (chosen, end) = (&self.chosen, end.unwrap_or(self.chosen.len()));
            let new =
                [self.decoding.encode(&format!(" {text}"))?, decode::text_of(&chosen[replaced.end..end])].concat();
            let before: f32 = chosen[replaced.start..end].iter().map(|chosen| chosen.log_probability).sum();
            // If the decoded text has probability p, no other has more than 1 - p, so the loss is at least
            // ln(p / (1 - p)).
            if before - (-before.exp()).ln_1p() > limit || replaced.start + new.len() > self.decoding.room() {
                return Ok(f32::INFINITY);
            }
            Ok(before - self.decoding.likelihood(&decode::text_of(&chosen[..replaced.start]), &new).await)
        })
    }
}

/// Takes out loops and invented words, and times the rest.
fn sift(
    mut chosen: Vec<Chosen>,
    slot: Slot,
    frames: &[Frame],
    language: &'static str,
) -> (Vec<Chosen>, Vec<WindowWord>) {
    let (tokens, end) = (slot.tokens(), chosen.len() - 1);
    if let Some(second_time) = decode::loop_in(&decode::text_of(&chosen[..end])) {
        chosen.drain(second_time..end);
    }
    let mut heard = alignment::place(&chosen, tokens, frames, language);
    let invented = doubt::invented(&heard);
    for run in invented.iter().rev() {
        tracing::debug!(words = ?heard[run.clone()].iter().map(|word| &word.text).collect::<Vec<_>>(), "invented");
        chosen.drain(heard[run.start].tokens.start..heard[run.end - 1].tokens.end);
    }
    if !invented.is_empty() {
        heard = alignment::place(&chosen, tokens, frames, language);
    }
    alignment::settle(&mut heard, frames, Language::of(language));
    (chosen, heard)
}
