//! The three files of a caption model. `onnx/README.md` describes them.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;

use crate::error::{Context, Error, Result};

pub const FILES: [&str; 3] = ["model.json", "tokenizer.json", "model.onnx"];
/// Version 1 scores single words, one sentence at a time. Version 2 scores spans too, and reads several sentences.
const VERSIONS: [u32; 2] = [1, 2];

/// The rewordings that a model may propose: what to show, keyed by the words said, in lower case without punctuation.
pub type Phrasebook = HashMap<String, String>;

/// What `model.json` holds.
#[derive(Deserialize)]
pub struct Description {
    version: u32,
    pub languages: Languages,
    /// The strategies, then the genres.
    pub tags: Vec<String>,
    /// The most sub-word tokens in one input, tags included.
    pub max_pieces: usize,
    /// The most sub-word tokens that are kept of one word.
    pub max_word_pieces: usize,
    /// The token id that stands before a new speaker's first word.
    pub turn_piece: Option<i64>,
    #[serde(default)]
    pub longest_span: usize,
    #[serde(default)]
    pub phrases: Phrasebook,
    // These lists label the columns of each of the model's outputs.
    pub breaks: Vec<String>,
    pub roles: Vec<String>,
    pub relations: Vec<String>,
    pub classes: Vec<String>,
    #[serde(default)]
    pub actions: Vec<String>,
}

#[derive(Deserialize)]
pub struct Languages {
    pub breaks: Vec<String>,
    pub syntax: Vec<String>,
}

impl Description {
    pub fn parse(json: &[u8]) -> Result<Self> {
        let description: Self = serde_json::from_slice(json).map_err(Error::invalid)?;
        if !VERSIONS.contains(&description.version) {
            return Err(Error::unsupported(format_args!("version {} is unknown", description.version)));
        }
        Ok(description)
    }
}

pub fn read(folder: &Path) -> Result<[Vec<u8>; 3]> {
    let read = |name: &str| std::fs::read(folder.join(name)).map_err(Error::invalid).context(name);
    Ok([read(FILES[0])?, read(FILES[1])?, read(FILES[2])?])
}
