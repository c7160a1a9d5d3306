//! The JSON forms of a Transcript and of Subtitles.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::Document;
use crate::error::{Error, Result};
use crate::text::encoding;
use crate::timeline::{FORMAT_VERSION, Subtitles, Transcript};

/// The keys that tell a file's version and kind. They are read first, since a later version may give the other fields
/// another shape.
#[derive(Deserialize)]
struct Outline {
    version: Option<u32>,
    cues: Option<IgnoredAny>,
    words: Option<IgnoredAny>,
}

pub(super) fn read(bytes: &[u8]) -> Result<Document> {
    let text = encoding::decode(bytes)?;
    match parse(&text)? {
        Outline { version: Some(version), .. } if version > FORMAT_VERSION => Err(Error::unsupported(format_args!(
            "version: this file is version {version}, and this Cartouche reads up to version {FORMAT_VERSION}"
        ))),
        Outline { cues: Some(_), .. } => {
            let mut subtitles: Subtitles = parse(&text)?;
            for (cue, number) in subtitles.cues.iter_mut().zip(1..) {
                super::check_limits(cue, number)?;
                if cue.id.is_empty() {
                    cue.id = format!("c{number}");
                }
                // The lines are normalised as a writer would do it, so that what is checked is what is delivered.
                cue.lines = super::lines::tidy(&cue.lines);
            }
            Ok(Document::Subtitles(subtitles))
        }
        Outline { words: Some(_), .. } => parse(&text).map(Document::Transcript),
        _ => Err(Error::invalid("this JSON has neither a Transcript's `words` nor the `cues` of subtitles")),
    }
}

pub fn read_subtitles(bytes: &[u8]) -> Result<Subtitles> {
    read(bytes)?.into_subtitles()
}

pub fn read_transcript(bytes: &[u8]) -> Result<Transcript> {
    read(bytes)?.into_transcript()
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| Error::invalid(format_args!("JSON: {error}")))
}

pub fn write(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = serde_json::to_vec_pretty(value).expect("our values have only text for keys");
    bytes.push(b'\n');
    bytes
}
