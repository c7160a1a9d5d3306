//! The best that the decoder can make of the sound that a seat has listened to, in one language.

use super::decode::{self, Chosen, Reader};
use super::doubt;
use super::timing::{self, Heard, MILLISECOND};
use super::voice::{FRAME_SAMPLES, Frame};
use super::whisper::Seat;
use crate::error::Result;
use crate::text::language::Language;

/// A detour ends at the first word that is this near to the end of its hole.
const REJOIN: usize = 100 * MILLISECOND;
/// A detour must get this share of its hole right.
const DETOUR_GAIN: f32 = 0.25;

pub struct Reading<'a> {
    pub language: &'static str,
    pub reader: Reader<'a>,
    pub chosen: Vec<Chosen>,
    pub heard: Vec<Heard>,
}

impl<'a> Reading<'a> {
    /// Decodes greedily, less what is invented.
    pub async fn new(seat: Seat<'a>, frames: &[Frame], language: &'static str) -> Result<Self> {
        let mut reader = Reader::new(seat, language)?;
        let (chosen, heard) =
            sift(reader.greedy(&[], &[seat.whisper().tokens.end], |_| false).await, seat, frames, language);
        Ok(Self { language, reader, chosen, heard })
    }

    /// Where the decoder skipped some speech, makes it take its second choice there, which is often that speech.
    /// That costs a few tokens, which is far less than listening again.
    pub async fn fill_holes(&mut self, seat: Seat<'a>, frames: &[Frame], own: usize) {
        let tokens = &seat.whisper().tokens;
        // From the end, so that the decoder's cache still holds all that comes before each.
        for hole in doubt::holes(&self.heard, frames).into_iter().rev().filter(|hole| hole.start < own) {
            let samples = hole.start * FRAME_SAMPLES..hole.end * FRAME_SAMPLES;
            let before = self.heard.iter().take_while(|word| word.samples.start < samples.start).last();
            let (head, tail) = self.chosen.split_at(before.map_or(0, |word| word.tokens.end));
            let is_past = |next: &Chosen| {
                next.token == tokens.end
                    || (timing::focus(next) + REJOIN > samples.end && tokens.decode(&[next.token]).starts_with(' '))
            };
            let detour = self.reader.greedy(&decode::text_of(head), &[tail[0].token, tokens.end], is_past).await;
            if self.chosen.len() + detour.len() > self.reader.room() {
                continue;
            }
            let (chosen, heard) = sift([head, &detour, tail].concat(), seat, frames, self.language);
            let gain = (doubt::merit(&heard) - doubt::merit(&self.heard)) / samples.len() as f32;
            tracing::debug!(at = %frames[hole.start].start(), text = tokens.decode(&decode::text_of(&detour)), gain, "detour");
            if gain > DETOUR_GAIN {
                (self.chosen, self.heard) = (chosen, heard);
            }
        }
    }
}

/// Takes out loops and invented words, and times the rest.
fn sift(mut chosen: Vec<Chosen>, seat: Seat, frames: &[Frame], language: &'static str) -> (Vec<Chosen>, Vec<Heard>) {
    let (tokens, end) = (&seat.whisper().tokens, chosen.len() - 1);
    if let Some(second_time) = decode::loop_in(&decode::text_of(&chosen[..end])) {
        chosen.drain(second_time..end);
    }
    let mut heard = timing::place(&chosen, tokens, frames, language);
    let invented = doubt::invented(&heard);
    for run in invented.iter().rev() {
        tracing::debug!(words = ?heard[run.clone()].iter().map(|word| &word.text).collect::<Vec<_>>(), "invented");
        chosen.drain(heard[run.start].tokens.start..heard[run.end - 1].tokens.end);
    }
    if !invented.is_empty() {
        heard = timing::place(&chosen, tokens, frames, language);
    }
    timing::settle(&mut heard, frames, Language::of(language));
    (chosen, heard)
}
