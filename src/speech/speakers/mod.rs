//! Speaker diarisation: works out who says each word.
//!
//! As each section of the programme is recognised, its words are cut into phrases that have one speaker, and each
//! phrase gets a speaker embedding. At the programme's end, [`identify`] clusters all the phrases by voice.

mod cluster;
mod online;
mod resemblyzer;
mod segmenter;
mod timbre;

use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use ort::session::{RunOptions, Session};
use rayon::prelude::*;

pub use self::cluster::identify;
pub use self::online::Voices;
use self::resemblyzer::Resemblyzer;
pub use self::segmenter::CHUNK_FRAMES;
use self::segmenter::Segmentation;
use self::timbre::TimbreModel;
use super::model::lock;
use super::vector::direction;
use super::voice::{FRAME_SAMPLES, Frame, frames_in};
use super::word::{self, PhraseVoice, Recognised};
use super::{doubt, events, window};
use crate::error::Result;
use crate::inference::Runtime;
use crate::media::SAMPLE_RATE;
use crate::models::{Cache, speaker_segmenter};
use crate::progress::Progress;
use crate::text::language::{Bond, Language};
use crate::text::words;
use crate::timeline::{Duration, Event, EventKind};

/// A speaker may change at punctuation, or at a pause this long.
const PAUSE: Duration = Duration::from_millis(200);
/// Between two parts of a name, the speaker may change only at a pause this long.
const PAUSE_IN_NAME: Duration = Duration::from_millis(800);
/// A sentence is cut into phrases only where each side lasts this long, or the segmentation model hears a change.
const SHORTEST_CLAUSE: Duration = Duration::from_millis(1200);
/// To tell whether the speaker changes at a boundary, this much sound on each side of it is compared.
const COMPARED_FRAMES: usize = frames_in(1.2);
/// Two voices at once for less than this are a murmur of assent, or a turn that starts a little early.
const SHORTEST_OVERLAP_FRAMES: usize = frames_in(0.7);
/// The phrases that go through the voice encoder together.
const BATCH_PHRASES: usize = 8;
/// A phrase's embedding is two models' vectors concatenated: Resemblyzer's, scaled by this, and the timbre model's.
const RESEMBLYZER_WEIGHT: f32 = 1.5;

/// The models for each thread of a pool.
pub struct SpeakerModels(Vec<Mutex<ThreadModels>>);

struct ThreadModels {
    segmenter: Session,
    resemblyzer: Resemblyzer,
    timbre: TimbreModel,
}

impl ThreadModels {
    /// A speaker embedding of length 1 for each of the sounds.
    fn embed(&mut self, sounds: &[Vec<f32>], stop: &RunOptions) -> Result<Vec<Vec<f32>>> {
        let joined = |(first, sound): (Vec<f32>, &Vec<f32>)| {
            let first = first.into_iter().map(|value| value * RESEMBLYZER_WEIGHT);
            Ok(direction(&first.chain(self.timbre.encode(sound, stop)?).collect::<Vec<_>>()))
        };
        self.resemblyzer.encode(sounds, stop)?.into_iter().zip(sounds).map(joined).collect()
    }
}

impl SpeakerModels {
    pub fn load(threads: usize, runtime: &Runtime, cache: &Cache, progress: &Progress) -> Result<Self> {
        let segmenter = std::fs::read(speaker_segmenter(cache, progress)?)?;
        let models = |resemblyzer| {
            let (segmenter, timbre) = (runtime.session(&segmenter)?, TimbreModel::load(runtime)?);
            Ok(Mutex::new(ThreadModels { segmenter, resemblyzer, timbre }))
        };
        Ok(Self(Resemblyzer::load(threads, runtime, cache, progress)?.into_iter().map(models).collect::<Result<_>>()?))
    }

    /// Stores each phrase's speaker embedding on its first word, and gives an event wherever two people speak at once.
    /// Call it in the thread pool for which the models were loaded.
    pub fn describe(
        &self,
        words: &mut [Recognised],
        frames: &[Frame],
        language: &str,
        stop: &RunOptions,
    ) -> Result<Vec<Event>> {
        if words.is_empty() || frames.is_empty() {
            return Ok(Vec::new());
        }
        let segment = |chunk| segmenter::segment(&mut self.own().segmenter, frames, chunk, stop);
        let segmentation =
            Segmentation(segmenter::chunks(frames.len()).into_par_iter().map(segment).collect::<Result<_>>()?);

        let sound = |phrase: Phrase| {
            let own = &frames[window::frames_within(frames, word::span(&words[phrase.words.clone()]))];
            let sound: Vec<f32> = own.iter().filter(|frame| frame.is_voiced).flat_map(|frame| frame.samples).collect();
            (sound.len() > FRAME_SAMPLES).then_some((phrase, sound))
        };
        let (phrases, sounds): (Vec<_>, Vec<_>) =
            phrases(words, frames, &segmentation, Language::of(language)).into_iter().filter_map(sound).unzip();
        let embeddings = sounds.par_chunks(BATCH_PHRASES).map(|sounds| self.own().embed(sounds, stop));
        let embeddings = embeddings.collect::<Result<Vec<_>>>()?.into_iter().flatten();
        for ((phrase, sound), embedding) in phrases.iter().zip(&sounds).zip(embeddings) {
            let seconds = sound.len() as f32 / SAMPLE_RATE as f32;
            words[phrase.words.start].voice = Some(PhraseVoice::new(&embedding, seconds, phrase.change));
        }

        let is_overlap: Vec<bool> = (0..frames.len()).map(|frame| segmentation.overlap(frame) > 0.5).collect();
        let overlaps =
            doubt::runs(&is_overlap, |&is| is).into_iter().filter(|run| run.len() >= SHORTEST_OVERLAP_FRAMES);
        Ok(overlaps.map(|run| events::event(EventKind::Overlap, window::frame_times(frames, &run))).collect())
    }

    /// Each frame's probability of speech, by the segmentation model. There may be up to [`CHUNK_FRAMES`] frames.
    pub fn speech(&self, frames: &[Frame], stop: &RunOptions) -> Result<Vec<f32>> {
        Ok(segmenter::segment(&mut self.own().segmenter, frames, 0..frames.len(), stop)?.speech())
    }

    /// The calling thread's models. A thread outside the pool borrows the first thread's.
    fn own(&self) -> MutexGuard<'_, ThreadModels> {
        lock(&self.0[rayon::current_thread_index().unwrap_or(0)])
    }
}

/// Words that one person surely said.
struct Phrase {
    words: Range<usize>,
    /// The probability that someone else said the words before.
    change: f32,
}

fn phrases(words: &[Recognised], frames: &[Frame], segmentation: &Segmentation, language: &Language) -> Vec<Phrase> {
    let is_unbroken = |a: &Recognised, b: &Recognised| {
        let is_one_name = language.bond(&a.text, &b.text) == Some(Bond::Name) && b.start - a.end < PAUSE_IN_NAME;
        is_one_name || (b.start - a.end < PAUSE && words::parts(&a.text).2.is_empty())
    };
    let (mut phrases, mut before): (Vec<Phrase>, _) = (Vec::new(), None::<Range<usize>>);
    for clause in words.chunk_by(is_unbroken) {
        let (first, own) =
            (phrases.last().map_or(0, |last| last.words.end), window::frames_within(frames, word::span(clause)));
        let change = before.replace(own.clone()).map_or(0.5, |before| {
            let before = before.start.max(before.end.saturating_sub(COMPARED_FRAMES))..before.end;
            segmentation.change(before, own.start..own.end.min(own.start + COMPARED_FRAMES))
        });
        let is_apart = |last: &Phrase| {
            let (said, rest) = (word::span(&words[last.words.clone()]), &words[first..]);
            let sentence_end = rest.iter().find(|word| language.ends_sentence(&word.text)).or(rest.last());
            let is_long = sentence_end.is_some_and(|end| end.end - clause[0].start >= SHORTEST_CLAUSE);
            language.ends_sentence(&words[first - 1].text)
                || change > 0.5
                || (is_long && said.end - said.start >= SHORTEST_CLAUSE)
        };
        match phrases.last_mut().filter(|last| !is_apart(last)) {
            Some(last) => last.words.end += clause.len(),
            None => phrases.push(Phrase { words: first..first + clause.len(), change }),
        }
    }
    phrases
}
