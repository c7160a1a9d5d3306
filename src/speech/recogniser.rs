//! A programme to a Transcript. One thread decodes the sound and packs it into windows, the lanes recognise them,
//! and the caller's thread puts the results in order.

use std::sync::Arc;

use crossbeam_channel::Sender;
use ort::session::RunOptions;

use super::aid::Aids;
use super::hear::Brief;
use super::lanes::Lanes;
use super::music::MusicDetector;
use super::news::{self, News};
use super::stitch::Checkpoint;
use super::voice::{FRAME_SAMPLES, Frame, VoiceModel};
use super::window::{Packer, Window};
use crate::error::Result;
use crate::inference::Runtime;
use crate::media::{Listener, Programme, SAMPLE_RATE};
use crate::models::{Cache, WhisperSource};
use crate::progress::{Progress, Stage};
use crate::settings::{Config, JobSettings, spoken_language};
use crate::timeline::{DEFAULT_LANGUAGE, Time, Transcript};

pub struct Recogniser {
    version: String,
    voice: VoiceModel,
    lanes: Lanes,
}

impl Recogniser {
    /// Loads a Whisper by name, hub id or folder, fetching and converting it on first use.
    pub fn load(name: &str, config: &Config, cache: &Cache, progress: &Progress) -> Result<Self> {
        let source = WhisperSource::resolve(name, cache, progress)?;
        let runtime = Runtime::load(cache, progress)?;
        let voice = VoiceModel::load(&runtime, cache, progress)?;
        Ok(Self { version: source.version(), voice, lanes: Lanes::load(&source, &runtime, config, cache, progress)? })
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    /// Recognises what lies after `resume`, and gives `save` a checkpoint for about each minute of programme.
    pub fn recognise(
        &mut self,
        programme: Programme,
        settings: &JobSettings,
        resume: Option<Checkpoint>,
        save: &mut dyn FnMut(&Checkpoint),
        progress: &Progress,
    ) -> Result<Transcript> {
        let Programme { duration, frame_rate, start_timecode, .. } = programme;
        let (audio, lanes, voice) = (Some(programme.audio.clone()), &self.lanes, &mut self.voice);
        let start = resume.as_ref().map_or(Time::ZERO, |checkpoint| checkpoint.until);
        let fraction = |until: Time| duration.map_or(0.0, |all| until.seconds() / all.seconds().max(1.0));
        let report = |until: Time| progress.report(Stage::Recognising, fraction(until) as f32);
        report(start);

        let stop = &Arc::new(RunOptions::new()?);
        std::thread::scope(|scope| {
            let (to_lanes, windows) = crossbeam_channel::bounded(lanes.count());
            let (from_lanes, news) = crossbeam_channel::unbounded();
            let from_reader = from_lanes.clone();
            scope.spawn(move || {
                from_reader.send(read(programme, voice, start, to_lanes, progress).unwrap_or_else(News::Failed)).is_ok()
            });

            let known =
                resume.as_ref().and_then(|checkpoint| spoken_language(&checkpoint.language)).or(settings.language());
            let first = if known.is_none() { windows.recv().ok() } else { None };
            let detected = first.as_ref().map(|window| lanes.language(&window.frames)).transpose()?;
            let language = known.or(detected).unwrap_or(DEFAULT_LANGUAGE);
            lanes.whisper.tokens.opening(language)?;
            let brief = Brief { language, aids: Aids::new(&settings.options, language) };
            let needed = lanes.needed_for(duration.map(|all| Time::ZERO + all - start));
            scope.spawn(move || lanes.run(needed, first, windows, &brief, stop, from_lanes));

            let mut heard = resume.unwrap_or_else(|| Checkpoint::new(language));
            let (decoded, music) =
                news::collect(&mut heard, news, &report, save, progress).inspect_err(|_| drop(stop.terminate()))?;
            let mut events = [heard.events, decoded.damage].concat();
            let taken = heard
                .words
                .iter()
                .map(|word| word.start..word.end)
                .chain(events.iter().map(|event| event.start..event.end));
            events.extend(music.finish(taken.collect()));
            events.sort_by_key(|event| event.start);
            let duration = Some(decoded.duration);
            Ok(Transcript {
                duration,
                frame_rate,
                start_timecode,
                audio,
                events,
                ..Transcript::new(language, heard.words)
            })
        })
    }

    fn speech_in(&mut self, samples: &[f32]) -> Result<Vec<Frame>> {
        let mut detector = self.voice.detector(0);
        Ok([detector.push(samples)?, detector.finish()?].concat())
    }
}

impl Listener for Recogniser {
    fn voice_seconds(&mut self, samples: &[f32]) -> Result<f32> {
        let voiced = self.speech_in(samples)?.iter().filter(|frame| frame.is_voiced).count();
        Ok((voiced * FRAME_SAMPLES) as f32 / SAMPLE_RATE as f32)
    }

    fn speaks(&mut self, samples: &[f32], language: &str) -> Result<bool> {
        let mut packer = Packer::default();
        let first =
            self.speech_in(samples)?.into_iter().find_map(|frame| packer.push(frame)).or_else(|| packer.finish());
        Ok(first.map(|window| self.lanes.language(&window.frames)).transpose()? == Some(language))
    }
}

/// Decodes the programme, and sends its windows from `start` on.
fn read(
    programme: Programme,
    voice: &mut VoiceModel,
    start: Time,
    windows: Sender<Window>,
    progress: &Progress,
) -> Result<News> {
    let first_frame = (start.seconds() * SAMPLE_RATE as f64 / FRAME_SAMPLES as f64).round() as usize;
    let (mut detector, mut packer, mut music) = (voice.detector(first_frame), Packer::default(), MusicDetector::new());
    let send = |window| windows.send(window).map_err(|_| news::abandoned());
    let mut pack = |frames: Vec<Frame>| frames.into_iter().filter_map(|frame| packer.push(frame)).try_for_each(send);
    let mut to_skip = first_frame * FRAME_SAMPLES;
    let mut sink = |samples: &[f32]| {
        music.push(samples);
        let skipped = to_skip.min(samples.len());
        to_skip -= skipped;
        pack(detector.push(&samples[skipped..])?)
    };
    let decoded = programme.decode(&mut sink, progress)?;
    pack(detector.finish()?)?;
    packer.finish().map(send).transpose()?;
    Ok(News::Read(Box::new((decoded, music))))
}
