//! Recognises one window.

use super::decode::Reader;
use super::timing;
use super::voice::Frame;
use super::whisper::{FRAMES, Seat};
use super::window;
use crate::error::Result;
use crate::timeline::{Event, Word};

#[derive(Default)]
pub struct Passage {
    pub words: Vec<Word>,
    pub events: Vec<Event>,
}

pub async fn hear(seat: Seat<'_>, frames: &[Frame], language: &'static str) -> Result<Passage> {
    seat.listen(&window::sound(frames))?;
    let chosen = Reader::new(seat, language, 0..FRAMES)?.greedy().await;
    let heard = timing::words(&chosen, &seat.whisper().tokens, frames);
    let words = heard.into_iter().map(|word| {
        let times = window::times(frames, &word.samples);
        Word { confidence: Some(word.confidence), ..Word::new(word.text, times.start, times.end) }
    });
    Ok(Passage { words: words.collect(), events: Vec::new() })
}
