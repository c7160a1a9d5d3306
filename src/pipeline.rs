//! Joins the stages. The command line and the worker both come through here.
//!
//! ```text
//! programme ─ media ─► sound ─ speech ─► Transcript ─ caption ─► Subtitles
//! ```

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::caption::{self, Captioner};
use crate::error::{Error, Result};
use crate::formats::{self, Document, Format, ReadOptions};
use crate::media::Programme;
use crate::models::Cache;
use crate::progress::{Progress, Stage};
use crate::settings::{Config, JobSettings};
pub use crate::speech::Checkpoint;
use crate::speech::Recogniser;
use crate::timeline::{Duration, Subtitles, Transcript};

/// The versions of the models that a run used.
#[derive(Clone, Debug, Default, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ModelVersions {
    pub asr_model: Option<String>,
    pub caption_model: Option<String>,
}

/// Keeps the models of the last job loaded for the next, each with the name that it was asked for by.
pub struct Pipeline {
    config: Config,
    cache: Cache,
    recogniser: Option<(String, Recogniser)>,
    captioner: Option<(Option<String>, Captioner)>,
    versions: ModelVersions,
}

impl Pipeline {
    pub fn new(config: &Config) -> Result<Self> {
        let (config, cache) = (config.clone(), Cache::open(config)?);
        Ok(Self { config, cache, recogniser: None, captioner: None, versions: ModelVersions::default() })
    }

    /// Loads the models that `settings` names, fetching them on first use.
    pub fn warm_up(&mut self, settings: &JobSettings, progress: &Progress) -> Result<()> {
        self.recogniser(settings, progress)?;
        self.captioner(settings, progress).map(drop)
    }

    /// Reads media, a Transcript or a subtitle file, told apart by content.
    /// `save` gets a checkpoint for about each minute of programme.
    pub fn transcribe(
        &mut self,
        input: &Path,
        settings: &JobSettings,
        resume: Option<Checkpoint>,
        save: &mut dyn FnMut(&Checkpoint),
        progress: &Progress,
    ) -> Result<Transcript> {
        self.versions = ModelVersions::default();
        if let Some(transcript) = read_text(input, settings)? {
            return Ok(transcript);
        }
        let max_duration = Duration::from_seconds(self.config.limits.programme_hours * 3600.0);
        let probed = Programme::probe(input, max_duration, progress)?;
        let recogniser = self.recogniser(settings, progress)?;
        let programme = probed.choose_sound(settings, recogniser, progress)?;
        let mut transcript = recogniser.recognise(programme, settings, resume, save, progress)?;
        transcript.words = caption::typeset(&transcript.words, &transcript.language);
        self.versions.asr_model = Some(recogniser.version().into());
        Ok(transcript)
    }

    pub fn caption(
        &mut self,
        transcript: &Transcript,
        settings: &JobSettings,
        progress: &Progress,
    ) -> Result<Subtitles> {
        let captioner = self.captioner(settings, progress)?;
        progress.report(Stage::Captioning, 0.0);
        let subtitles = captioner.caption(&with_clock(transcript.clone(), settings), settings, progress)?;
        self.versions.caption_model = Some(captioner.version());
        Ok(subtitles)
    }

    /// The models that the last `transcribe` and the last `caption` used.
    pub fn versions(&self) -> ModelVersions {
        self.versions.clone()
    }

    fn recogniser(&mut self, settings: &JobSettings, progress: &Progress) -> Result<&mut Recogniser> {
        let name = settings.asr_model();
        keep(&mut self.recogniser, name.to_owned(), || Recogniser::load(name, &self.config, &self.cache, progress))
    }

    fn captioner(&mut self, settings: &JobSettings, progress: &Progress) -> Result<&mut Captioner> {
        let name = settings.caption_model();
        keep(&mut self.captioner, name.map(String::from), || Captioner::load(name, &self.cache, progress))
    }
}

/// The model called `name`. Another one in the slot is dropped before this one is loaded.
fn keep<N: PartialEq, M>(slot: &mut Option<(N, M)>, name: N, load: impl FnOnce() -> Result<M>) -> Result<&mut M> {
    let loaded = match slot.take().filter(|(kept, _)| *kept == name) {
        Some(loaded) => loaded,
        None => (name, load()?),
    };
    Ok(&mut slot.insert(loaded).1)
}

/// The words of a Transcript or of a subtitle file. `None` for anything else, which is taken for media.
fn read_text(input: &Path, settings: &JobSettings) -> Result<Option<Transcript>> {
    let (mut file, mut bytes) = (File::open(input)?, Vec::new());
    if (&mut file).take(formats::SNIFF_BYTES as u64).read_to_end(&mut bytes)? == 0 {
        return Err(Error::invalid("the file is empty"));
    }
    let Some(format) = Format::sniff(&bytes).or(Format::from_path(input).ok()) else { return Ok(None) };
    file.take(crate::text::encoding::MAX_FILE_BYTES as u64).read_to_end(&mut bytes)?;
    let options = &settings.options;
    let reading =
        ReadOptions { format: Some(format), frame_rate: options.frame_rate, start_timecode: options.start_timecode };
    let mut transcript = match formats::read(&bytes, &reading)? {
        Document::Transcript(transcript) => transcript,
        Document::Subtitles(subtitles) => Transcript::new(&subtitles.language, Vec::new()),
    };
    if let Some(language) = options.language.as_ref().and(settings.language()) {
        transcript.language = language.into();
    }
    Ok(Some(with_clock(transcript, settings)))
}

/// The job's frame rate and start timecode win over those that a Transcript was made with.
fn with_clock(mut transcript: Transcript, settings: &JobSettings) -> Transcript {
    transcript.frame_rate = settings.options.frame_rate.or(transcript.frame_rate);
    transcript.start_timecode = settings.options.start_timecode.or(transcript.start_timecode);
    transcript
}
