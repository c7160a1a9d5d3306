//! A recognised word, timed from the start of the programme, with what the later steps of recognition need to know of
//! it: the voice that said it, and whether a script or a second engine bears it out.

use std::ops::{Deref, DerefMut, Range};

use serde::{Deserialize, Serialize};

use super::engine::Aided;
use super::vector::direction;
use crate::timeline::{Time, Word};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recognised {
    #[serde(flatten)]
    pub word: Word,
    /// Set on the first word of each phrase.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub voice: Option<PhraseVoice>,
    /// Whether the job's script or list of names confirmed the word, or nearly replaced it.
    #[serde(skip)]
    pub aided: Aided,
    /// The voice detector heard no voice here, and no second engine has confirmed the word.
    #[serde(skip)]
    pub is_unconfirmed: bool,
}

/// What a phrase sounds like. It is kept until the programme's end, when the phrases are grouped by speaker.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PhraseVoice {
    /// The speaker embedding, in hexadecimal with a signed byte for each value.
    embedding: String,
    pub seconds: f32,
    /// The segmentation model's probability that someone else said the phrase before.
    pub change: f32,
}

impl PhraseVoice {
    /// `embedding` is a unit vector. With hundreds of values, none reaches 0.5, so each fits a signed byte when
    /// multiplied by 256.
    pub fn new(embedding: &[f32], seconds: f32, change: f32) -> Self {
        let bytes: Vec<u8> = embedding.iter().map(|value| ((value * 256.0).round() as i8).cast_unsigned()).collect();
        Self { embedding: hex::encode(bytes), seconds, change }
    }

    pub fn embedding(&self) -> Vec<f32> {
        let bytes = hex::decode(&self.embedding).into_iter().flatten();
        direction(&bytes.map(|byte| f32::from(byte.cast_signed())).collect::<Vec<_>>())
    }
}

impl From<Word> for Recognised {
    fn from(word: Word) -> Self {
        Self { word, voice: None, aided: Aided::No, is_unconfirmed: false }
    }
}

impl Deref for Recognised {
    type Target = Word;

    fn deref(&self) -> &Word {
        &self.word
    }
}

impl DerefMut for Recognised {
    fn deref_mut(&mut self) -> &mut Word {
        &mut self.word
    }
}

impl Recognised {
    pub fn middle(&self) -> Time {
        self.start + (self.end - self.start) / 2
    }

    pub fn probability(&self) -> f32 {
        self.confidence.unwrap_or(1.0)
    }
}

/// From the start of the first word to the end of the last. There must be at least one.
pub fn span(words: &[Recognised]) -> Range<Time> {
    words[0].start..words[words.len() - 1].end
}

pub fn text_of(words: &[Recognised]) -> String {
    words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

pub fn mean_confidence(words: &[Recognised]) -> f32 {
    words.iter().map(Recognised::probability).sum::<f32>() / words.len().max(1) as f32
}

/// Test words, 0.3 s apart from `start` on. A word's confidence follows a slash, and is otherwise 0.95. `_` leaves a
/// gap of one word.
#[cfg(test)]
pub fn said(start: f64, text: &str) -> Vec<Recognised> {
    let time = |index: usize| Time::from_seconds(start + 0.3 * index as f64);
    let word = |(index, text): (usize, &str)| {
        let (text, confidence) = text.split_once('/').unwrap_or((text, "0.95"));
        Word { confidence: confidence.parse().ok(), ..Word::new(text, time(index), time(index + 1)) }.into()
    };
    text.split(' ').enumerate().filter(|(_, text)| *text != "_").map(word).collect()
}
