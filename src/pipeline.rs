//! Joins the stages. The command line and the worker both come through here.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::caption::Captioner;
use crate::error::{Error, Result};
use crate::models::Cache;
use crate::progress::Progress;
use crate::settings::{Config, JobSettings};
use crate::timeline::{Subtitles, Time, Transcript};

/// Recognition so far. The worker stores it as JSON, and hands it back to resume.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    pub until: Time,
}

/// The versions of the models that a run used.
#[derive(Clone, Debug, Default, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ModelVersions {
    pub asr_model: Option<String>,
    pub caption_model: Option<String>,
}

/// Keeps the models of the last job loaded for the next.
pub struct Pipeline {
    cache: Cache,
}

impl Pipeline {
    pub fn new(config: &Config) -> Result<Self> {
        Ok(Self { cache: Cache::open(config)? })
    }

    /// Loads the models that `settings` names, fetching them on first use.
    pub fn warm_up(&mut self, _settings: &JobSettings, _progress: &Progress) -> Result<()> {
        Ok(())
    }

    /// Reads media, a Transcript or a subtitle file, told apart by content.
    /// `save` gets a checkpoint at least every two minutes of programme.
    pub fn transcribe(
        &mut self,
        _input: &Path,
        _settings: &JobSettings,
        _resume: Option<Checkpoint>,
        _save: &mut dyn FnMut(&Checkpoint),
        _progress: &Progress,
    ) -> Result<Transcript> {
        Err(Error::unsupported("recognition is not built yet"))
    }

    pub fn caption(
        &mut self,
        transcript: &Transcript,
        settings: &JobSettings,
        progress: &Progress,
    ) -> Result<Subtitles> {
        Captioner::load(settings.caption_model(), &self.cache, progress)?.caption(transcript, settings, progress)
    }

    /// The models that the last `transcribe` and the last `caption` used.
    pub fn versions(&self) -> ModelVersions {
        ModelVersions::default()
    }
}
