//! The data types that the pipeline's stages pass to one another: the [`Transcript`] (the words that were said) and the
//! [`Subtitles`] (the cues that are shown), with the integer times, exact frame rates and timecodes that they use.
//! There is no I/O here.

mod frames;
mod language_model;
mod place;
mod sightings;
mod subtitles;
mod time;
mod transcript;

pub use frames::*;
pub use language_model::*;
pub use place::*;
pub use sightings::*;
pub use subtitles::*;
pub use time::*;
pub use transcript::*;

/// The version of the JSON forms of both a Transcript and Subtitles.
pub const FORMAT_VERSION: u32 = 1;

pub const DEFAULT_LANGUAGE: &str = "fr";

fn format_version() -> u32 {
    FORMAT_VERSION
}

fn default_language() -> String {
    DEFAULT_LANGUAGE.into()
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
