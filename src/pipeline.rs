//! Runs the stages that turn a programme into subtitles. The command line and the worker both come through here, so
//! they give the same results. A Transcript holds the timed words and what was seen in the picture, and the `caption`
//! stage condenses those words and breaks them into cues.
//!
//! ```text
//! programme ─ media ─► sound ─── speech ──┐
//!                └───► picture ─ vision ──┴─► Transcript ─ caption ─► Subtitles
//! ```

mod consulting;
mod written;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

pub use self::written::{expect_language_of, is_written, script_text};
use crate::caption::{self, Captioner};
use crate::conform::{self, Conformed};
use crate::error::{Error, Result};
use crate::language_model::{Answers, Consultation, LanguageModel};
use crate::media::Programme;
use crate::models::Cache;
use crate::progress::{Progress, Stage};
use crate::settings::{Config, JobSettings};
pub use crate::speech::Checkpoint;
use crate::speech::Recogniser;
use crate::timeline::{Duration, Subtitles, Transcript};
use crate::vision::{self, FaceDetector};

/// The versions of the models that a run used.
#[derive(Clone, Debug, Default, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ModelVersions {
    pub asr_model: Option<String>,
    pub caption_model: Option<String>,
    /// The operator's language model, as its server names it, if it answered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub language_model: Option<String>,
}

/// Runs the stages. It keeps the last job's models loaded for the next job, each beside the name that it was loaded by.
pub struct Pipeline {
    config: Config,
    cache: Cache,
    recogniser: Option<(String, Recogniser)>,
    captioner: Option<(Option<String>, Captioner)>,
    versions: ModelVersions,
    language_model: Option<LanguageModel>,
    answers: Answers,
}

impl Pipeline {
    pub fn new(config: &Config) -> Result<Self> {
        let (config, cache) = (config.clone(), Cache::open(config)?);
        let (language_model, answers) = (LanguageModel::configured(&config)?, Answers::default());
        Ok(Self {
            config,
            cache,
            language_model,
            answers,
            recogniser: None,
            captioner: None,
            versions: ModelVersions::default(),
        })
    }

    /// Loads the models that `settings` names, fetching them on first use.
    pub fn warm_up(&mut self, settings: &JobSettings, progress: &Progress) -> Result<()> {
        self.recogniser(settings, progress)?;
        self.captioner(settings, progress).map(drop)
    }

    /// Recognises the speech in a media file, or reads the words of a Transcript or a subtitle file. The kind of input
    /// is told from its content. `save` gets a checkpoint every few minutes of the programme, and `resume` carries on
    /// from one.
    pub fn transcribe(
        &mut self,
        input: &Path,
        settings: &JobSettings,
        resume: Option<Checkpoint>,
        save: &mut dyn FnMut(&Checkpoint),
        progress: &Progress,
    ) -> Result<Transcript> {
        self.versions = ModelVersions::default();
        if let Some(transcript) = written::transcript(input, settings)? {
            return Ok(transcript);
        }
        let max_duration = Duration::from_seconds(self.config.limits.programme_hours * 3600.0);
        let probed = Programme::probe(input, max_duration, progress)?;
        let cache = self.cache.clone();
        let recogniser = self.recogniser(settings, progress)?;
        let mut settings = settings.clone();
        settings.options.script = settings.options.script.map(|script| script_text(script.as_bytes())).transpose()?;
        let programme = probed.choose_sound(&settings, recogniser, progress)?;
        let picture = programme.picture.clone().filter(|_| settings.shots() || settings.picture());
        let looks = picture.is_some() && settings.picture();
        let mut faces = looks.then(|| FaceDetector::load(&cache, progress)).transpose()?;

        let abandoned = AtomicBool::new(false);
        let mut transcript = std::thread::scope(|scope| -> Result<Transcript> {
            let seen = scope.spawn(|| match picture {
                Some(picture) => vision::watch(&picture, faces.as_mut(), &abandoned, progress),
                None => Ok(Default::default()),
            });
            let transcript = recogniser.recognise(programme, &settings, resume, save, progress);
            let transcript = transcript.inspect_err(|_| abandoned.store(true, Ordering::Relaxed))?;
            let (shots, picture) = seen.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            Ok(Transcript { shots: if settings.shots() { shots } else { Vec::new() }, picture, ..transcript })
        })?;
        transcript.words = caption::typeset(&transcript.words, &transcript.language);
        self.versions.asr_model = Some(recogniser.version().into());
        Ok(transcript)
    }

    /// Supplies the language model's stored answers for a programme, so that the next call of `caption` does not ask
    /// the same questions again.
    pub fn set_cached_answers(&mut self, answers: Answers) {
        self.answers = answers;
    }

    pub fn caption(
        &mut self,
        transcript: &Transcript,
        settings: &JobSettings,
        progress: &Progress,
    ) -> Result<Subtitles> {
        let answers = std::mem::take(&mut self.answers);
        let consultation = self.language_model.clone().map(|model| Consultation::new(model, answers));
        let captioner = self.captioner(settings, progress)?;
        progress.report(Stage::Captioning, 0.0);
        let subtitles = match consultation {
            Some(consultation) => consulting::caption(captioner, consultation, transcript, settings, progress)?,
            None if settings.options.translates() => {
                return Err(Error::unavailable("translate: this worker has no language model"));
            }
            None => captioner.caption(transcript, settings, progress)?,
        };
        self.versions.caption_model = Some(captioner.version());
        self.versions.language_model = subtitles.language_model.as_ref().and_then(|record| record.model.clone());
        Ok(Subtitles { metadata: settings.metadata(), ..subtitles })
    }

    /// Takes existing subtitles with their cues unchanged, and fills in the frame rate, start timecode and metadata
    /// from the programme and the job.
    pub fn adopt(&mut self, subtitles: Subtitles, transcript: &Transcript, settings: &JobSettings) -> Subtitles {
        (self.versions.caption_model, self.versions.language_model) = (None, None);
        Subtitles {
            frame_rate: subtitles.frame_rate.or(transcript.frame_rate),
            start_timecode: subtitles.start_timecode.or(transcript.start_timecode),
            metadata: settings.metadata().or(subtitles.metadata),
            ..subtitles
        }
    }

    /// Moves existing subtitles onto the speech, and captions the speech that they lack.
    pub fn conform(
        &mut self,
        subtitles: &Subtitles,
        transcript: &Transcript,
        settings: &JobSettings,
        progress: &Progress,
    ) -> Result<Conformed> {
        (self.versions.caption_model, self.versions.language_model) = (None, None);
        conform::conform(subtitles, transcript, settings, |lacking| self.caption(lacking, settings, progress))
    }

    /// The models that the last `transcribe` and the last `caption` used.
    pub fn versions(&self) -> ModelVersions {
        self.versions.clone()
    }

    /// Loads the recogniser and the captioner and lends both at once, since a live stream uses them in turn.
    pub fn stages(&mut self, settings: &JobSettings, progress: &Progress) -> Result<(&mut Recogniser, &mut Captioner)> {
        self.warm_up(settings, progress)?;
        let loaded = self.recogniser.as_mut().zip(self.captioner.as_mut());
        Ok(loaded.map(|(recogniser, captioner)| (&mut recogniser.1, &mut captioner.1)).expect("both were just loaded"))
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

/// Returns the model called `name`, loading it into `slot` if it is not there. Any other model in the slot is dropped
/// first, so that two are never in memory at once.
fn keep<N: PartialEq, M>(slot: &mut Option<(N, M)>, name: N, load: impl FnOnce() -> Result<M>) -> Result<&mut M> {
    let loaded = match slot.take().filter(|(kept, _)| *kept == name) {
        Some(loaded) => loaded,
        None => (name, load()?),
    };
    Ok(&mut slot.insert(loaded).1)
}
