//! `Subtitles`: the cues that are shown, and when. Every subtitle format is read into this type and written from it.
//!
//! Condensing is the shortening of speech so that it can be read in time. Conforming is the fitting of existing
//! subtitles to a programme's speech.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Align, Area, Duration, FrameRate, LanguageModelUse, Place, Position, Time, Timecode, Translation};
use crate::text::words;

/// The cues that are shown, and when.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Subtitles {
    #[serde(default = "super::format_version")]
    pub version: u32,
    #[serde(default = "super::default_language")]
    pub language: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frame_rate: Option<FrameRate>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_timecode: Option<Timecode>,
    #[serde(default, skip_serializing_if = "Metadata::is_empty")]
    pub metadata: Metadata,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub language_model: Option<LanguageModelUse>,
    pub cues: Vec<Cue>,
}

/// What a delivered file says about its programme, in STL's header and TTML's metadata.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Metadata {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub episode: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub publisher: Option<String>,
}

impl Metadata {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// These fields, with each unset one taken from `defaults`.
    pub fn or(self, defaults: Self) -> Self {
        Self {
            title: self.title.or(defaults.title),
            episode: self.episode.or(defaults.episode),
            publisher: self.publisher.or(defaults.publisher),
        }
    }
}

impl Subtitles {
    pub fn new(language: &str, cues: Vec<Cue>) -> Self {
        Self {
            version: super::FORMAT_VERSION,
            language: language.into(),
            frame_rate: None,
            start_timecode: None,
            metadata: Metadata::default(),
            language_model: None,
            cues,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Cue {
    #[serde(default)]
    pub id: String,
    pub start: Time,
    pub end: Time,
    #[serde(default)]
    pub kind: CueKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
    /// The first and last Transcript word that the cue stands for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub words: Option<[usize; 2]>,
    /// The Transcript words in that range that condensing left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<usize>,
    /// What condensing changed, in the order of the text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<CueEdit>,
    /// In a cue that is too fast: safe edits that the model was not sure enough of to make, the likeliest first.
    /// `said` is text that the cue shows at `at`, and `shown` the shorter text to write instead.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offers: Vec<CueEdit>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub translation: Option<Translation>,
    #[serde(default)]
    pub flags: Vec<Flag>,
    #[serde(default)]
    pub position: Position,
    /// How many teletext rows further from that edge than usual the cue stands. A line is two rows high.
    #[serde(default, skip_serializing_if = "super::is_default")]
    #[schema(maximum = 255)]
    pub row: u8,
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub align: Align,
    pub lines: Vec<Line>,
}

impl Cue {
    pub fn duration(&self) -> Duration {
        self.end - self.start
    }

    /// The number of characters to read, which counts spaces but not line breaks.
    pub fn characters(&self) -> usize {
        self.lines.iter().map(Line::width).sum()
    }

    /// The width of the longest line.
    pub fn width(&self) -> usize {
        self.lines.iter().map(Line::width).max().unwrap_or(0)
    }

    pub fn place(&self) -> Place {
        Place { position: self.position, row: self.row, align: self.align }
    }

    pub fn set_place(&mut self, place: Place) {
        Place { position: self.position, row: self.row, align: self.align } = place;
    }

    /// The part of the picture that the cue covers.
    pub fn area(&self) -> Area {
        self.place().area(self.lines.len(), self.width())
    }
}

/// A change that condensing made to a cue. Writing `said` in place of `shown` undoes it exactly. Both take in the
/// neighbouring word whose capital, comma or elision was mended, so `shown` is never empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CueEdit {
    /// Where `shown` starts, in characters of the cue's lines joined by a space.
    pub at: usize,
    pub said: String,
    pub shown: String,
    /// The first and last Transcript word of `said`.
    pub words: [usize; 2],
    pub source: EditSource,
    /// What the viewer loses: 1 for nothing, 2 for some style, 3 for a secondary detail.
    pub level: u8,
    /// How sure its source is that a subtitler would make it, from 0 to 1.
    pub probability: f32,
}

/// What proposed an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EditSource {
    Hesitation,
    Filler,
    /// A false start, which the speaker then begins again.
    Restart,
    /// A number in figures, or its unit as a symbol.
    Figures,
    /// A title before a name, abbreviated.
    Title,
    /// The caption model.
    Model,
    /// The operator's rewriter.
    Rewriter,
    /// The operator's language model.
    LanguageModel,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CueKind {
    #[default]
    Speech,
    Music,
    Sound,
    Silence,
}

/// Something about a cue that a reviewer should know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Flag {
    /// Over the reading speed: nothing more could be dropped safely.
    Fast,
    /// Words were dropped or shortened.
    Condensed,
    /// Further from its speech than the profile's sync bound, so that a hard limit holds.
    OutOfSync,
    /// The recogniser doubts these words.
    Doubtful,
    /// Conforming made this cue, for speech that had none.
    New,
    /// Conforming kept this cue among its neighbours, though its words were not heard.
    Unheard,
    /// It has new wording, from the operator's language model.
    Reworded,
    /// The operator's language model translated it.
    Translated,
    /// Moved from the bottom, to clear text in the picture.
    Moved,
    /// Left white because a face is in the picture, though its speaker is probably off screen.
    MaybeOffScreen,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Line {
    pub spans: Vec<Span>,
}

impl Line {
    /// A line of upright white text.
    pub fn plain(text: impl Into<String>) -> Self {
        Self { spans: vec![Span { text: text.into(), ..Span::default() }] }
    }

    pub fn text(&self) -> String {
        self.spans.iter().map(|span| span.text.as_str()).collect()
    }

    pub fn width(&self) -> usize {
        self.spans.iter().map(|span| words::width(&span.text)).sum()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Span {
    pub text: String,
    #[serde(default)]
    pub colour: Colour,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub italic: bool,
}

/// The eight teletext colours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Colour {
    Black,
    Red,
    Green,
    Yellow,
    Blue,
    Magenta,
    Cyan,
    #[default]
    White,
}
