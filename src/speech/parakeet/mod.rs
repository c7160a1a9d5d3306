//! NVIDIA's Parakeet as an engine: a FastConformer encoder, and a transducer that gives each token with its time.
//!
//! It needs a fifth of the arithmetic of Whisper large-v3-turbo. It takes no language tag, and on long windows it skips
//! more sentences, so its windows are short.

mod encoder;
mod model;
mod network;
mod settings;
mod spelling;
mod tokens;
mod transducer;

pub use self::model::Parakeet;
pub(super) use self::network::write;
use self::settings::ENCODER_FRAME_SAMPLES;
pub use self::transducer::Transducer;
use super::engine::{self, Capabilities, Engine, Hypothesis, Request, Task, WindowWord};
use super::languages;
use super::timing::{self, MILLISECOND};
use super::voice::{FRAME_SAMPLES, Frame, frames_in};
use super::window::{self, Pause, WindowSize};
use crate::error::Result;
use crate::text::words;

/// Those of `parakeet-tdt-0.6b-v3`.
const LANGUAGES: &str = "bg cs da de el en es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk";
/// The silence that is put around each window.
const SILENCE_BEFORE: usize = 400 * MILLISECOND;
const SILENCE_AFTER: usize = 480 * MILLISECOND;
/// A token is emitted about this long after its sound starts.
const LAG: usize = 40 * MILLISECOND;
/// A word whose middle is this far inside a pause was spoken there, although the voice detector missed it.
const DEEP_IN_PAUSE: usize = 300 * MILLISECOND;
/// A word is rare if it has this many tokens, and they average under three letters.
const RARE_WORD_TOKENS: usize = 4;

impl Engine for Parakeet {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            windows: WindowSize {
                longest: frames_in(9.0),
                earliest_cut: frames_in(4.5),
                overlap: frames_in(0.9)..frames_in(1.6),
            },
            languages: LANGUAGES.split(' ').collect(),
            takes_language: false,
            hears_rejected_sound: true,
            has_large_decoder: false,
        }
    }

    fn recognise<'a>(&'a self, slot: usize, request: Request<'a>) -> Task<'a, Option<Hypothesis<'a>>> {
        let Request { frames, language, is_retry, .. } = request;
        Box::pin(async move {
            let transducer = Transducer::new(self, slot, &padded(frames)).await?;
            let mut words = self.words(&transducer, frames.len() * FRAME_SAMPLES, language);
            spelling::repair(&mut words, language);
            let mut pauses = window::pauses(frames);
            pauses.retain(|pause| !hides_speech(pause, &words));
            timing::snap_to_pauses(&mut words, pauses);
            tracing::debug!(at = %frames[0].start(), frames = frames.len(), is_retry, text = engine::text_of(&words), "parakeet");
            Ok(Some(Hypothesis { words, language, other_language: 0.0, scorer: Box::new(transducer) }))
        })
    }

    fn language<'a>(&'a self, slot: usize, frames: &'a [Frame]) -> Task<'a, Option<&'static str>> {
        Box::pin(async move {
            let transducer = Transducer::new(self, slot, &padded(frames)).await?;
            Ok(languages::identify(self.tokens.decode(&transducer.text()).split(' ')))
        })
    }

    fn step(&self) -> Result<()> {
        self.decode()
    }
}

impl Parakeet {
    fn words(&self, transducer: &Transducer, samples: usize, language: &'static str) -> Vec<WindowWord> {
        let sample = |frame: usize| (frame * ENCODER_FRAME_SAMPLES).saturating_sub(SILENCE_BEFORE + LAG).min(samples);
        let word = |(text, tokens): (String, std::ops::Range<usize>)| {
            let own = &transducer.emitted[tokens.clone()];
            let spoken = || own.iter().filter(|emitted| timing::is_spoken(&self.tokens.decode(&[emitted.token])));
            let (first, last) = (spoken().next().unwrap_or(&own[0]), spoken().next_back().unwrap_or(&own[0]));
            let span = sample(first.frames.start)..sample(last.frames.end.max(first.frames.start + 1));
            let confidence = spoken().map(|emitted| emitted.log_probability).sum::<f32>().exp();
            let is_rare = spoken().count() >= RARE_WORD_TOKENS && words::key(&text).len() < 3 * spoken().count();
            WindowWord { is_rare, ..WindowWord::new(text, language, tokens, span, confidence) }
        };
        timing::split(&transducer.text(), |text| self.tokens.decode(text)).into_iter().map(word).collect()
    }
}

/// Whether words were spoken inside a pause. A word that only opens the phrase after the pause was emitted early.
fn hides_speech(pause: &Pause, words: &[WindowWord]) -> bool {
    let inside = pause.frames.start * FRAME_SAMPLES + DEEP_IN_PAUSE
        ..(pause.frames.end * FRAME_SAMPLES).saturating_sub(DEEP_IN_PAUSE);
    let is_inside = |word: &WindowWord| inside.contains(&word.samples.start.midpoint(word.samples.end));
    let opens_phrase = |index: usize| {
        let follows_closely =
            |next: &WindowWord| !is_inside(next) && next.samples.start < words[index].samples.end + DEEP_IN_PAUSE;
        words::parts(&words[index].text).2.is_empty() && words.get(index + 1).is_some_and(follows_closely)
    };
    (0..words.len()).any(|index| is_inside(&words[index]) && !opens_phrase(index))
}

/// The frames' sound between two silences. Parakeet was trained on whole utterances: given sound that starts or stops
/// in mid-speech, it makes three times the errors, mostly by translating into English.
fn padded(frames: &[Frame]) -> Vec<f32> {
    [vec![0.0; SILENCE_BEFORE], window::sound(frames), vec![0.0; SILENCE_AFTER]].concat()
}
