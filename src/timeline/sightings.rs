//! Where and when text and faces appear in a programme's picture. `vision` finds them and the Transcript keeps them, so
//! that captioning can move cues clear of the text and colour off-screen voices without decoding the video again.
//!
//! A strap is a lower third: a name or a headline, usually on a coloured band.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Area, Time};

/// The text and the faces in a programme's picture.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Sightings {
    /// The picture was looked at up to here. Nothing is known of what comes later.
    pub until: Time,
    /// Straps, scores, logos and burnt-in subtitles, each with the band that it is written on.
    #[serde(default)]
    pub text: Vec<Sighting>,
    #[serde(default)]
    pub faces: Vec<Sighting>,
}

/// Something that stays in one part of the picture for a time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Sighting {
    pub start: Time,
    pub end: Time,
    pub area: Area,
}
