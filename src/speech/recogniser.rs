//! The entry point of speech recognition: turns a programme's sound into a [`Transcript`].
//!
//! One thread decodes the sound and detects the voice. The caller's thread gives the resulting frames to the cascade,
//! which runs the recognition engines, in "sections" of a few minutes. An interrupted job resumes after the last
//! section that was saved.

use std::sync::atomic::{AtomicI64, Ordering};

use crossbeam_channel::{RecvTimeoutError, Sender};

use super::aid::Aids;
use super::cascade::{Cascade, SecondOpinion};
use super::checkpoint::Checkpoint;
use super::hear::RecognitionContext;
use super::model::ModelChoice;
use super::music::MusicDetector;
use super::sounds::Levels;
use super::speakers::{self, CHUNK_FRAMES};
use super::voice::{FRAME_SAMPLES, Frame, VoiceModel, frames_in};
use crate::error::{Error, Result};
use crate::inference::Runtime;
use crate::media::{Decoded, Listener, Programme, SAMPLE_RATE};
use crate::models::Cache;
use crate::progress::{Progress, Stage};
use crate::settings::{Config, JobSettings, spoken_language};
use crate::timeline::{AudioChoice, DEFAULT_LANGUAGE, Duration, EventKind, Time, Transcript};

/// A section has at most this much of the programme per core, counting up to `MOST_CORES`. A longer one fills the
/// batches better, but takes more memory, and more is done again if the job is interrupted.
const SECTION_A_CORE: Duration = Duration::from_millis(150_000);
const MOST_CORES: usize = 16;
/// No checkpoint is saved for less of the programme than this.
const CHECKPOINT_INTERVAL: Duration = Duration::from_millis(60_000);
/// How far the decoding of the sound may run ahead, in blocks of 10 seconds.
const BLOCKS_AHEAD: usize = 30;
/// With `language=auto`, the language is detected from this much speech at the start.
const LANGUAGE_FRAMES: usize = frames_in(30.0);
/// Roughly how much of a section's work is done once the first engine has taken all its windows.
const FIRST_PASS_PERCENT: i64 = 70;
const CANCEL_POLL: std::time::Duration = std::time::Duration::from_millis(100);

pub struct Recogniser {
    version: String,
    pub(super) voice: VoiceModel,
    pub(super) cascade: Cascade,
    second_opinion: SecondOpinion,
}

impl Recogniser {
    /// Loads the models that an `asr_model` names, fetching and converting them on first use.
    pub fn load(name: &str, config: &Config, cache: &Cache, progress: &Progress) -> Result<Self> {
        let choice = ModelChoice::resolve(name, cache, progress)?;
        let runtime = Runtime::load(cache, progress)?;
        Ok(Self {
            version: choice.version(),
            voice: VoiceModel::load(&runtime, cache, progress)?,
            cascade: Cascade::load(&choice, &runtime, config, cache, progress)?,
            second_opinion: if choice.is_ensemble { SecondOpinion::OnEverything } else { SecondOpinion::OnDoubt },
        })
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    /// Recognises what lies after `resume`, and gives `save` a checkpoint every few minutes of the programme.
    pub fn recognise(
        &mut self,
        programme: Programme,
        settings: &JobSettings,
        resume: Option<Checkpoint>,
        save: &mut dyn FnMut(&Checkpoint),
        progress: &Progress,
    ) -> Result<Transcript> {
        let Programme { duration, frame_rate, start_timecode, .. } = programme;
        let (audio, cascade, voice) = (programme.audio.clone(), &self.cascade, &mut self.voice);
        let start = resume.as_ref().map_or(Time::ZERO, |checkpoint| checkpoint.until);
        let recognition = Recognition { cascade, second_opinion: self.second_opinion, settings, duration, progress };

        let outcome = std::thread::scope(|scope| {
            let (_is_running, has_ended) = crossbeam_channel::bounded::<()>(0);
            scope.spawn(move || {
                while has_ended.recv_timeout(CANCEL_POLL) == Err(RecvTimeoutError::Timeout) {
                    let _ = progress.check().map_err(|_| cascade.stop.terminate());
                }
            });
            let (to_cascade, blocks) = crossbeam_channel::bounded(BLOCKS_AHEAD);
            let reader = scope.spawn(move || read(programme, voice, cascade, start, to_cascade, progress));
            let heard = recognition.hear(blocks.into_iter(), resume, save);
            let read = reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            progress.check().and(heard).and_then(|heard| Ok((heard, read?)))
        });
        cascade.stop.unterminate()?;
        let (heard, (decoded, music, levels)) = outcome?;

        let is_flagged = heard.events.iter().any(|event| event.kind == EventKind::Unrecognised);
        if heard.words.is_empty() && !is_flagged && !music.has_heard_any() {
            return Err(no_speech(&audio, decoded.duration));
        }
        let words = speakers::identify(heard.words, &heard.language);
        let mut events = [heard.events, decoded.damage].concat();
        let taken =
            words.iter().map(|word| word.start..word.end).chain(events.iter().map(|event| event.start..event.end));
        let tuneful = music.blocks();
        events.extend(music.finish(taken.collect()));
        let explained: Vec<_> = events.iter().map(|event| event.start..event.end).chain(tuneful).collect();
        events.extend(levels.sounds(&words, &explained));
        events.sort_by_key(|event| event.start);
        let (duration, audio) = (Some(decoded.duration), Some(audio));
        Ok(Transcript {
            duration,
            frame_rate,
            start_timecode,
            audio,
            events,
            ..Transcript::new(&heard.language, words)
        })
    }

    fn speech_in(&mut self, samples: &[f32]) -> Result<Vec<Frame>> {
        let mut detector = self.voice.detector(0);
        let frames = detector.push(samples)?.into_iter().chain(detector.finish()?);
        Ok(frames.filter(|frame| !frame.is_rejected).collect())
    }
}

impl Listener for Recogniser {
    fn voice_seconds(&mut self, samples: &[f32]) -> Result<f32> {
        let voiced = self.speech_in(samples)?.iter().filter(|frame| frame.is_voiced).count();
        Ok((voiced * FRAME_SAMPLES) as f32 / SAMPLE_RATE as f32)
    }

    fn language(&mut self, samples: &[f32]) -> Result<Option<&'static str>> {
        let frames = self.speech_in(samples)?;
        self.cascade.language(&frames, true)
    }
}

fn no_speech(audio: &AudioChoice, duration: Duration) -> Error {
    let list = |numbers: &[usize]| numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(" and ");
    Error::invalid(format_args!(
        "no speech was found in {} of sound, on audio track {}, channel {} ({}). \
         If the speech is elsewhere, name it with audio_track or audio_channels. Dolby E must be decoded first",
        Time::ZERO + duration,
        list(&audio.tracks),
        list(&audio.channels),
        audio.reason
    ))
}

/// The recognition of one programme, section by section.
struct Recognition<'a> {
    cascade: &'a Cascade,
    second_opinion: SecondOpinion,
    settings: &'a JobSettings,
    duration: Option<Duration>,
    progress: &'a Progress,
}

impl Recognition<'_> {
    fn hear(
        &self,
        blocks: impl Iterator<Item = Vec<Frame>> + Send,
        resume: Option<Checkpoint>,
        save: &mut dyn FnMut(&Checkpoint),
    ) -> Result<Checkpoint> {
        let (mut frames, mut opening) = (blocks.flatten(), Vec::new());
        let known =
            resume.as_ref().and_then(|checkpoint| spoken_language(&checkpoint.language)).or(self.settings.language());
        if known.is_none() {
            opening.extend(frames.by_ref().filter(|frame| !frame.is_rejected).take(LANGUAGE_FRAMES));
        }
        let language = known.or(self.cascade.language(&opening, false)?).unwrap_or(DEFAULT_LANGUAGE);
        let context = RecognitionContext { language, aids: Aids::new(&self.settings.options, language) };
        let mut windows = self.cascade.windows(opening.into_iter().chain(frames), language)?;

        let mut heard = resume.unwrap_or_else(|| Checkpoint::new(language));
        let (mut saved, reported) = (heard.until, AtomicI64::new(0));
        let report = |time: Time| {
            let furthest = reported.fetch_max(time.micros(), Ordering::Relaxed).max(time.micros());
            let fraction =
                self.duration.map_or(0.0, |all| Time::from_micros(furthest).seconds() / all.seconds().max(1.0));
            self.progress.report(Stage::Recognising, fraction as f32);
        };
        loop {
            let (start, mut is_full) = (heard.until, false);
            report(start);
            let end = self.section_end(start);
            let section = std::iter::from_fn(|| {
                let window = (!is_full).then(|| windows.next())??;
                is_full = window.until() >= end;
                Some(window)
            });
            let reached = |time: Time| report(start + (time - start) * FIRST_PASS_PERCENT / 100);
            let Some(section) = self.cascade.hear(section, &context, Some(self.second_opinion), &reached)? else {
                return Ok(heard);
            };
            // A cancelled job's sound stops short, and so does its last window.
            self.progress.check()?;
            heard.append(section);
            if heard.until >= saved + CHECKPOINT_INTERVAL {
                save(&heard);
                saved = heard.until;
            }
        }
    }

    /// What is left of the programme is cut into equal sections, so that the last is not a small one.
    fn section_end(&self, start: Time) -> Time {
        let longest = SECTION_A_CORE * self.cascade.threads().min(MOST_CORES) as i64;
        match self.duration.map(|all| Time::ZERO + all - start).filter(|&left| left > longest) {
            Some(left) => start + left / (left.micros() / longest.micros() + 1),
            None => start + longest,
        }
    }
}

/// Decodes the programme, and sends the voice detector's frames from `start` on.
fn read(
    programme: Programme,
    voice: &mut VoiceModel,
    cascade: &Cascade,
    start: Time,
    blocks: Sender<Vec<Frame>>,
    progress: &Progress,
) -> Result<(Decoded, MusicDetector, Levels)> {
    let first_frame = (start.seconds() * SAMPLE_RATE as f64 / FRAME_SAMPLES as f64).round() as usize;
    let (mut detector, mut music) = (voice.detector(first_frame), MusicDetector::new());
    let mut levels = Levels::default();
    let send = |mut frames: Vec<Frame>| {
        cascade.find_masked_speech(&mut frames)?;
        blocks.send(frames).map_err(|_| Error::internal("recognition stopped early"))
    };
    let (mut to_skip, mut waiting) = (first_frame * FRAME_SAMPLES, Vec::new());
    let mut sink = |samples: &[f32]| {
        music.push(samples);
        levels.push(samples);
        let skipped = to_skip.min(samples.len());
        to_skip -= skipped;
        waiting.extend(detector.push(&samples[skipped..])?);
        while waiting.len() >= CHUNK_FRAMES {
            send(waiting.drain(..CHUNK_FRAMES).collect())?;
        }
        Ok(())
    };
    let decoded = programme.decode(&mut sink, progress)?;
    waiting.extend(detector.finish()?);
    waiting.chunks(CHUNK_FRAMES).try_for_each(|frames| send(frames.into()))?;
    Ok((decoded, music, levels))
}
