//! `Transcript`: the words that were said and when, with the programme's shot changes, sound events and what its
//! picture shows. Recognition produces it and captioning reads it, so subtitles can be made again without the media.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Align, Colour, CueKind, Duration, FrameRate, Place, Position, Sightings, Time, Timecode};

/// The words that were said, and when. Only `words` is required.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Transcript {
    #[serde(default = "super::format_version")]
    pub version: u32,
    #[serde(default = "super::default_language")]
    pub language: String,
    /// The length of the programme.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<f64>)]
    pub duration: Option<Duration>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frame_rate: Option<FrameRate>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_timecode: Option<Timecode>,
    /// The tracks and channels that were recognised.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub audio: Option<AudioChoice>,
    /// The time of each shot change.
    #[serde(default)]
    pub shots: Vec<Time>,
    /// Absent if there is no picture, or it was not looked at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub picture: Option<Sightings>,
    #[serde(default)]
    pub events: Vec<Event>,
    pub words: Vec<Word>,
}

impl Transcript {
    pub fn new(language: &str, words: Vec<Word>) -> Self {
        Self {
            version: super::FORMAT_VERSION,
            language: language.into(),
            duration: None,
            frame_rate: None,
            start_timecode: None,
            audio: None,
            shots: Vec::new(),
            picture: None,
            events: Vec::new(),
            words,
        }
    }
}

/// A word with its punctuation: the text between two breaking spaces.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Word {
    pub text: String,
    pub start: Time,
    pub end: Time,
    /// The recogniser's probability for the word, from 0 to 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f32>,
    /// How many times the recogniser had to decode this passage again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retries: Option<u8>,
    /// What the other recogniser heard here, where the two disagree. Neighbouring words that have this field make
    /// one disagreement: its other reading is their non-empty values joined by spaces, and may be no word at all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alternative: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
    /// Set where the word is not in the Transcript's language.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// How the word is to be shown, where it comes from a subtitle file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub style: Option<Style>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Style {
    pub kind: CueKind,
    pub colour: Colour,
    pub italic: bool,
    pub position: Position,
    #[serde(skip_serializing_if = "super::is_default")]
    #[schema(maximum = 255)]
    pub row: u8,
    #[serde(skip_serializing_if = "super::is_default")]
    pub align: Align,
}

impl Style {
    pub fn place(self) -> Place {
        Place { position: self.position, row: self.row, align: self.align }
    }
}

impl Word {
    pub fn new(text: impl Into<String>, start: Time, end: Time) -> Self {
        Self {
            text: text.into(),
            start,
            end,
            confidence: None,
            retries: None,
            alternative: None,
            speaker: None,
            language: None,
            style: None,
        }
    }
}

/// A stretch of the programme that its words do not describe.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Event {
    pub kind: EventKind,
    pub start: Time,
    pub end: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    Music,
    /// A loud, distinct sound that is neither speech nor music. Someone must say whether it needs a cue.
    Sound,
    Silence,
    /// A voice was heard, but no words could be made out. Someone must listen.
    Unrecognised,
    /// The words here stayed doubtful after a second try. Someone must check them.
    Doubtful,
    /// The sound of a transmission was damaged near here, and words may be missing.
    Damaged,
    /// Two people speak at once, so their words may be mixed up or missing. Someone must check them.
    Overlap,
    /// A kind that this version does not know.
    #[serde(other)]
    Other,
}

impl EventKind {
    /// Whether someone must listen to a stretch of this kind before the subtitles go on air.
    pub fn needs_review(self) -> bool {
        matches!(self, Self::Unrecognised | Self::Doubtful | Self::Damaged | Self::Overlap | Self::Sound)
    }
}

/// Which of a programme's tracks and channels were recognised, and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AudioChoice {
    /// Zero-based, among the audio tracks. Several where mono tracks make up one mix.
    pub tracks: Vec<usize>,
    /// Zero-based, counted across those tracks.
    pub channels: Vec<usize>,
    pub reason: String,
}
