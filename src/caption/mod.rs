//! A Transcript to Subtitles: the caption model scores, and the planner decides.

mod typeset;

pub use typeset::typeset;

use crate::error::{Error, Result};
use crate::models::Cache;
use crate::progress::Progress;
use crate::settings::JobSettings;
use crate::timeline::{Subtitles, Transcript};

pub struct Captioner;

impl Captioner {
    /// `name` is `rules`, a model's folder, or `None` for the model that ships in the binary.
    pub fn load(_name: Option<&str>, _cache: &Cache, _progress: &Progress) -> Result<Self> {
        Ok(Self)
    }

    /// Names the model and its weights, for a job's record.
    pub fn version(&self) -> String {
        String::new()
    }

    pub fn caption(
        &mut self,
        _transcript: &Transcript,
        _settings: &JobSettings,
        _progress: &Progress,
    ) -> Result<Subtitles> {
        Err(Error::unsupported("captioning is not built yet"))
    }
}
