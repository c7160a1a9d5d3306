//! What was seen in the picture, and when.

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
