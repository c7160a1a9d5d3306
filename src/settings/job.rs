//! The settings that a job runs with: its options, validated and filled in from the defaults, and the profile and genre
//! that they name.

use super::{Config, Genre, JobOptions, Profile, Speakers, Strategy, TtmlDialect, spoken_language};
use crate::error::{Error, Result};
use crate::timeline::{DEFAULT_LANGUAGE, Metadata};

const AUTO: &str = "auto";
const DEFAULT_PROFILE: &str = "csa";
const DEFAULT_ASR_MODEL: &str = "cascade";

#[derive(Clone, Debug)]
pub struct JobSettings {
    /// The job's own options, with the operator's defaults for those that it leaves unset.
    pub options: JobOptions,
    pub profile: Profile,
    pub genre: Genre,
}

impl JobSettings {
    /// Checks the options and loads the profile and the genre. A bad option is refused by name, before any work is
    /// done.
    pub fn resolve(options: JobOptions, config: &Config) -> Result<Self> {
        let options = options.or(&config.defaults);
        if let Some(speed) = options.reading_speed.filter(|speed| !(1.0..=100.0).contains(speed)) {
            return Err(Error::invalid(format_args!(
                "reading_speed: {speed} is not between 1 and 100 characters a second"
            )));
        }
        if let Some(language) = options.language.as_deref().filter(|&tag| tag != AUTO && spoken_language(tag).is_none())
        {
            return Err(Error::invalid(format_args!(
                "language: `{language}` is neither auto nor the code of one of Whisper's languages, such as fr or en"
            )));
        }
        super::aids::check_aids(&options)?;
        super::terms::check_translation(&options, config)?;
        options.speakers.as_ref().map_or(Ok(()), Speakers::check)?;
        let profile = Profile::load(options.profile.as_deref().unwrap_or(DEFAULT_PROFILE), config)?;
        let genre = Genre::load(options.genre.as_deref(), config)?;
        Ok(Self { options, profile, genre })
    }

    /// The language spoken, or `None` if it is to be detected (`auto`).
    pub fn language(&self) -> Option<&'static str> {
        spoken_language(self.options.language.as_deref().unwrap_or(DEFAULT_LANGUAGE))
    }

    pub fn asr_model(&self) -> &str {
        self.options.asr_model.as_deref().unwrap_or(DEFAULT_ASR_MODEL)
    }

    /// The caption model's folder, or `None` for the model that ships in the binary.
    pub fn caption_model(&self) -> Option<&str> {
        self.options.caption_model.as_deref().or(self.genre.caption_model.as_deref())
    }

    pub fn strategy(&self) -> Strategy {
        self.options.strategy.unwrap_or(self.genre.strategy)
    }

    /// Whether to look for shot changes. By default only subtitles that are prepared ahead (stock) do.
    pub fn shots(&self) -> bool {
        self.options.shots.unwrap_or(self.strategy() == Strategy::Stock)
    }

    /// Whether to look for text and faces. `shots=false` alone leaves the picture undecoded.
    pub fn picture(&self) -> bool {
        self.options.picture.unwrap_or(self.options.shots != Some(false))
    }

    pub fn ttml_dialect(&self) -> TtmlDialect {
        self.options.ttml_dialect.unwrap_or(self.profile.ttml_dialect)
    }

    pub fn metadata(&self) -> Metadata {
        let JobOptions { title, episode, publisher, .. } = &self.options;
        Metadata { title: title.clone(), episode: episode.clone(), publisher: publisher.clone() }
    }

    /// The highest reading speed allowed, in characters a second.
    pub fn reading_speed(&self) -> f64 {
        self.options.reading_speed.or(self.genre.reading_speed).unwrap_or(self.profile.reading_speed)
    }
}
