//! Job options. This one definition gives the flags, the form fields and the JSON keys.

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Speakers;
use crate::timeline::{FrameRate, Timecode};

/// What a job asks for. An option left unset takes the operator's default, then the genre's or the profile's.
#[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Job options", about = None, long_about = None)]
pub struct JobOptions {
    /// journal, politique, magazine, documentaire, fiction, jeu, dessin-anime, vulgarisation, sport, or one of the
    /// operator's own
    #[arg(long, env = "CARTOUCHE_GENRE")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub genre: Option<String>,

    /// Prepared ahead (stock) or as for a live programme (direct); the genre gives the default
    #[arg(long, env = "CARTOUCHE_STRATEGY")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strategy: Option<Strategy>,

    /// csa (default), arte, netflix-fr, ted, or one of the operator's own
    #[arg(long, env = "CARTOUCHE_PROFILE")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,

    /// What may be left out; standard by default
    #[arg(long, env = "CARTOUCHE_CONDENSE")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub condense: Option<Condense>,

    /// Characters a second; overrides the genre and the profile
    #[arg(long, env = "CARTOUCHE_READING_SPEED")]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 1, maximum = 100)]
    pub reading_speed: Option<f64>,

    /// The language spoken: fr (default), any Whisper language code, or auto
    #[arg(long, env = "CARTOUCHE_LANGUAGE")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,

    /// cascade (default), ensemble, parakeet, large-v3-turbo, small, base, tiny, a checkpoint's hub id or folder, or two models joined by +; over HTTP, only what the operator has configured
    #[arg(long, env = "CARTOUCHE_ASR_MODEL")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asr_model: Option<String>,

    /// A caption model's folder, or rules for the thesis's baseline; over HTTP, only what the operator has configured
    #[arg(long, env = "CARTOUCHE_CAPTION_MODEL")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caption_model: Option<String>,

    /// Zero-based, among the audio tracks; chosen from the file unless given
    #[arg(long, env = "CARTOUCHE_AUDIO_TRACK")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audio_track: Option<u16>,

    /// Zero-based channels to mix, such as 0,1; chosen from the file unless given
    #[arg(long, env = "CARTOUCHE_AUDIO_CHANNELS", value_delimiter = ',')]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audio_channels: Option<Vec<u16>>,

    /// The timecode of the first picture, such as 10:00:00:00; from the file unless given
    #[arg(long, env = "CARTOUCHE_START_TIMECODE")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_timecode: Option<Timecode>,

    /// Such as 25 or 30000/1001; from the file unless given
    #[arg(long, env = "CARTOUCHE_FRAME_RATE")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame_rate: Option<FrameRate>,

    /// Whether to look for shot changes; true by default for stock video
    #[arg(long, env = "CARTOUCHE_SHOTS", num_args = 0..=1, default_missing_value = "true", value_parser = clap::builder::BoolishValueParser::new())]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shots: Option<bool>,

    /// Whether to clear the text in the picture and colour voices that are off screen; true unless shots is false
    #[arg(long, env = "CARTOUCHE_PICTURE", num_args = 0..=1, default_missing_value = "true", value_parser = clap::builder::BoolishValueParser::new())]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub picture: Option<bool>,

    /// A name and a colour for each speaker, as JSON: {"S1": {"name": "A. Martin", "colour": "cyan"}}
    #[arg(long, env = "CARTOUCHE_SPEAKERS", value_name = "JSON")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speakers: Option<Speakers>,

    /// The series that the programme is part of; the dashboard offers the names corrected in its earlier programmes
    #[arg(long, env = "CARTOUCHE_SERIES")]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(max_length = 200)]
    pub series: Option<String>,

    /// Translate the speech that is not in the subtitles' language, through the operator's language model
    #[arg(long, env = "CARTOUCHE_TRANSLATE", num_args = 0..=1, default_missing_value = "true", value_parser = clap::builder::BoolishValueParser::new())]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub translate: Option<bool>,

    /// The language to translate into, such as fr or en; the programme's by default
    #[arg(long, env = "CARTOUCHE_SUBTITLE_LANGUAGE")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subtitle_language: Option<String>,

    /// Terms and the translations that they must have, in two columns, as CSV
    #[arg(skip)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terms: Option<String>,

    /// Names to spell right, one a line
    #[arg(skip)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vocabulary: Option<String>,

    /// The programme's script, or an earlier subtitle file
    #[arg(skip)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,

    /// The programme's title, for STL's header and TTML's metadata
    // Over HTTP this is the job's own `title`.
    #[arg(long)]
    #[serde(skip)]
    pub title: Option<String>,

    /// The episode's title or number, for STL's header and TTML's metadata
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub episode: Option<String>,

    /// The publisher of the subtitles, for STL's header and TTML's metadata
    #[arg(long, env = "CARTOUCHE_PUBLISHER")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub publisher: Option<String>,

    /// The kind of TTML to write; the profile gives the default
    #[arg(long, env = "CARTOUCHE_TTML_DIALECT")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ttml_dialect: Option<TtmlDialect>,
}

impl JobOptions {
    /// A `subtitle_language` asks for translation, unless `translate` is false.
    pub fn translates(&self) -> bool {
        self.translate.unwrap_or(self.subtitle_language.is_some())
    }

    /// These options, with each unset one taken from `defaults`.
    pub fn or(self, defaults: &JobOptions) -> JobOptions {
        let defaults = defaults.clone();
        JobOptions {
            genre: self.genre.or(defaults.genre),
            strategy: self.strategy.or(defaults.strategy),
            profile: self.profile.or(defaults.profile),
            condense: self.condense.or(defaults.condense),
            reading_speed: self.reading_speed.or(defaults.reading_speed),
            language: self.language.or(defaults.language),
            asr_model: self.asr_model.or(defaults.asr_model),
            caption_model: self.caption_model.or(defaults.caption_model),
            audio_track: self.audio_track.or(defaults.audio_track),
            audio_channels: self.audio_channels.or(defaults.audio_channels),
            start_timecode: self.start_timecode.or(defaults.start_timecode),
            frame_rate: self.frame_rate.or(defaults.frame_rate),
            shots: self.shots.or(defaults.shots),
            picture: self.picture.or(defaults.picture),
            speakers: self.speakers.or(defaults.speakers),
            series: self.series.or(defaults.series),
            translate: self.translate.or(defaults.translate),
            subtitle_language: self.subtitle_language.or(defaults.subtitle_language),
            terms: self.terms.or(defaults.terms),
            vocabulary: self.vocabulary.or(defaults.vocabulary),
            script: self.script.or(defaults.script),
            title: self.title.or(defaults.title),
            episode: self.episode.or(defaults.episode),
            publisher: self.publisher.or(defaults.publisher),
            ttml_dialect: self.ttml_dialect.or(defaults.ttml_dialect),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Strategy {
    #[default]
    Stock,
    Direct,
}

impl Strategy {
    pub fn name(self) -> &'static str {
        match self {
            Self::Stock => "stock",
            Self::Direct => "direct",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Condense {
    /// Every word stays
    Verbatim,
    /// Fillers and restarts go
    Clean,
    /// Optional phrases go too, where reading speed needs it
    #[default]
    Standard,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum TtmlDialect {
    #[default]
    EbuTtD,
    Francetv,
    Imsc,
}
