//! OpenAI's Whisper as an engine: an encoder of 30-second windows, and a decoder that writes text token by token.

mod alignment;
mod attention;
mod batch;
mod decode;
mod features;
mod model;
mod network;
mod settings;
mod tokens;
mod transcription;

pub use self::batch::DecoderInput;
pub use self::model::Whisper;
pub(super) use self::network::write;
pub use self::settings::FRAMES;
use self::settings::WINDOW_SAMPLES;
use self::transcription::Transcription;
use super::doubt;
use super::engine::{self, Capabilities, Engine, Hypothesis, Request, Task};
use super::voice::{FRAME_SAMPLES, Frame, frames_in};
use super::window::{self, WindowSize};
use crate::error::Result;
use crate::text::language::lexicon::Lexicon;

/// Sound is also decoded in another language if that language's probability is over this. The first value is for a
/// whole window, and the second for a stretch of it that is being retried.
const OTHER_LANGUAGE: [f32; 2] = [0.8, 0.5];
/// A passage counts as foreign if P(language) × mean word confidence reaches this. Laughter and crowds also pass for
/// English, but with unsure words.
const SURELY_FOREIGN: f32 = 0.55;

impl Engine for Whisper {
    fn capabilities(&self) -> Capabilities {
        let languages: Vec<_> = self.tokens.languages.iter().map(|&(code, _)| code).collect();
        Capabilities {
            windows: WindowSize {
                longest: WINDOW_SAMPLES / FRAME_SAMPLES,
                earliest_cut: frames_in(20.0),
                overlap: frames_in(1.3)..frames_in(3.0),
            },
            languages: if languages.is_empty() { vec!["en"] } else { languages },
            takes_language: true,
            hears_rejected_sound: false,
            has_large_decoder: true,
        }
    }

    fn recognise<'a>(&'a self, slot: usize, request: Request<'a>) -> Task<'a, Option<Hypothesis<'a>>> {
        let Request { frames, language, own, is_retry } = request;
        Box::pin(async move {
            let slot = self.encode(slot, &window::sound(frames))?;
            let languages = decode::languages(slot).await;
            let (likeliest, probability) = languages[0];
            let mut best = Transcription::new(slot, frames, language).await?;
            if likeliest != language && probability > OTHER_LANGUAGE[usize::from(is_retry)] {
                let other = Transcription::new(slot, frames, likeliest).await?;
                if probability * doubt::confidence(&other.heard) > SURELY_FOREIGN
                    && doubt::merit(&other.heard) > doubt::merit(&best.heard)
                {
                    best = other;
                }
                best.decoding.forget();
            }
            let language = best.language;
            let text = || engine::text_of(&best.heard);
            tracing::debug!(at = %frames[0].start(), frames = frames.len(), is_retry, likeliest, probability, text = text(), "whisper");

            let probability_of = |is_own: bool| languages.iter().find(|(code, _)| (*code == language) == is_own);
            let own_probability = probability_of(true).map_or(1.0, |found| found.1);
            if doubt::is_noise(&best.heard, Lexicon::of(language), own_probability, is_retry) {
                return Ok(None);
            }
            let other_language = probability_of(false).map_or(0.0, |found| found.1);
            if other_language <= doubt::SECOND_LANGUAGE {
                best.fill_holes(slot, frames, own).await;
            }
            let words = std::mem::take(&mut best.heard);
            Ok(Some(Hypothesis { words, language, other_language, scorer: Box::new(best) }))
        })
    }

    fn language<'a>(&'a self, slot: usize, frames: &'a [Frame]) -> Task<'a, Option<&'static str>> {
        Box::pin(async move { Ok(Some(decode::languages(self.encode(slot, &window::sound(frames))?).await[0].0)) })
    }

    fn step(&self) -> Result<()> {
        self.decode()
    }
}
