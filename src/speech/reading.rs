//! The best that the decoder can make of the sound that a seat has listened to, in one language.

use super::decode::{self, Chosen, Reader};
use super::doubt;
use super::timing::{self, Heard};
use super::voice::{FRAME_SAMPLES, Frame};
use super::whisper::Seat;
use crate::error::Result;

/// Each costs a part of a decoding, which is far less than listening again.
const MAX_DETOURS: usize = 3;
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
        let (chosen, heard) = sift(reader.greedy(Vec::new(), &[seat.whisper().tokens.end]).await, seat, frames);
        Ok(Self { language, reader, chosen, heard })
    }

    /// Where the decoder skipped some speech, makes it take its second choice there, which is often that speech.
    pub async fn fill_holes(&mut self, seat: Seat<'a>, frames: &[Frame]) {
        let mut tried_until = 0;
        for _ in 0..MAX_DETOURS {
            let Some(hole) = doubt::holes(&self.heard, frames).into_iter().find(|hole| hole.start >= tried_until)
            else {
                return;
            };
            tried_until = hole.end;
            let before = self.heard.iter().take_while(|word| word.samples.start < hole.start * FRAME_SAMPLES).last();
            let fork = before.map_or(0, |word| word.tokens.end);
            let avoided = [self.chosen[fork].token, seat.whisper().tokens.end];
            let (chosen, heard) = sift(self.reader.greedy(self.chosen[..fork].into(), &avoided).await, seat, frames);
            let gain = doubt::merit(&heard) - doubt::merit(&self.heard);
            tracing::debug!(at = %frames[hole.start].start(), frames = hole.len(), gain = gain / (hole.len() * FRAME_SAMPLES) as f32, "detour");
            if gain > DETOUR_GAIN * (hole.len() * FRAME_SAMPLES) as f32 {
                (self.chosen, self.heard, tried_until) = (chosen, heard, hole.start + 1);
            }
        }
    }
}

/// Takes out loops and invented words, and times the rest.
fn sift(mut chosen: Vec<Chosen>, seat: Seat, frames: &[Frame]) -> (Vec<Chosen>, Vec<Heard>) {
    let (tokens, end) = (&seat.whisper().tokens, chosen.len() - 1);
    if let Some(second_time) = decode::loop_in(&decode::text_of(&chosen[..end])) {
        chosen.drain(second_time..end);
    }
    let mut heard = timing::place(&chosen, tokens, frames);
    let invented = doubt::invented(&heard);
    for run in invented.iter().rev() {
        tracing::debug!(words = ?heard[run.clone()].iter().map(|word| &word.text).collect::<Vec<_>>(), "invented");
        chosen.drain(heard[run.start].tokens.start..heard[run.end - 1].tokens.end);
    }
    if !invented.is_empty() {
        heard = timing::place(&chosen, tokens, frames);
    }
    timing::settle(&mut heard, frames);
    (chosen, heard)
}
