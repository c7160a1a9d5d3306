//! The training corpus's records as they are stored and exported: the pair, which is a stretch of speech with its
//! subtitles, and what is known of the programme that it comes from.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Counts, JudgedEdit, Sketch};
use crate::error::{Error, Result};
use crate::settings::Strategy;
use crate::timeline::Time;

/// The version of a record, and of all that a corpus stores.
pub const CORPUS_VERSION: u32 = 1;
pub const PAIRS_MEDIA_TYPE: &str = "application/x-ndjson";
/// Training programmes for each one that is held out.
const TRAINED_PER_HELD_OUT: usize = 9;

/// Whether a programme is trained on, or held out to judge the training.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, ToSchema, ValueEnum)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Split {
    Train,
    Test,
}

impl Split {
    /// The split for a new programme, given each other programme's split and whether it is a peer (of the same genre,
    /// say). The second among peers is held out, and then one in ten. The second programme of all is held out too, so
    /// that any corpus of two has a test set.
    pub fn next(others: impl Iterator<Item = (Self, bool)>) -> Self {
        let (mut all, mut peers) = ([0; 2], [0; 2]);
        for (split, is_peer) in others {
            all[split as usize] += 1;
            peers[split as usize] += usize::from(is_peer);
        }
        let (train, test) = (Self::Train as usize, Self::Test as usize);
        let is_due = peers[train] > peers[test] * TRAINED_PER_HELD_OUT || (all[train] > 0 && all[test] == 0);
        if is_due { Self::Test } else { Self::Train }
    }
}

/// How the subtitles reached the corpus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Archive,
    Reference,
    Feed,
    Revision,
}

/// What a pair's source is: a transcript or, with no audio, a reverse model's text or the subtitles' own words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SourceKind {
    Speech,
    BackTranslated,
    Subtitles,
}

/// What all the pairs of a programme share.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct About {
    pub version: u32,
    pub programme: String,
    pub split: Split,
    pub origin: Origin,
    pub source_kind: SourceKind,
    pub language: String,
    /// `generic` where there is none.
    pub genre: String,
    pub strategy: Strategy,
}

/// A stretch of speech and its subtitles.
#[derive(Debug, Serialize, ToSchema)]
pub struct Pair {
    pub start: Time,
    pub end: Time,
    pub source: String,
    /// With `<eol>` after a line and `<eob>` after a cue.
    pub target: String,
    /// The source, as the caption model is given it.
    pub words: Vec<LabelledWord>,
    /// In a pair from a revision: the edits of the operator's language model that the reviewer kept or undid.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<JudgedEdit>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct LabelledWord {
    pub text: String,
    pub start: Time,
    pub end: Time,
    /// Whether the subtitler kept the word. Null where it was rewritten or misheard, or where the source is the
    /// subtitles' own words.
    pub kept: Option<bool>,
    /// The break after the word. Null where the subtitles do not tell.
    #[serde(rename = "break")]
    pub after: Option<Break>,
    /// Whether the caption model's sentence ends with this word.
    pub ends_sentence: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Break {
    None,
    Line,
    Cue,
}

/// A programme without its pairs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    #[serde(flatten)]
    pub about: About,
    pub counts: Counts,
    pub sketch: Sketch,
}

impl About {
    /// Builds a programme's exported records by joining this object's JSON to each stored pair's, as text. So a change
    /// of split or genre leaves the stored pairs alone, and an export does not parse them.
    pub fn records(&self, pairs: &str) -> String {
        let about = serde_json::to_string(self).expect("our values have only text for keys");
        let opening = about.trim_end_matches('}');
        pairs.lines().flat_map(|pair| [opening, ",", pair.trim_start_matches('{'), "\n"]).collect()
    }
}

/// Reads a `Summary`, or a type that holds one. The version is checked first, since a later one may give the rest
/// another shape.
pub fn read_summary<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    #[derive(Deserialize)]
    struct VersionOnly {
        version: u32,
    }
    let damaged = |error| Error::invalid(format_args!("this is not a programme of the corpus: {error}"));
    match serde_json::from_str::<VersionOnly>(json).map_err(damaged)?.version {
        CORPUS_VERSION => serde_json::from_str(json).map_err(damaged),
        version => Err(Error::unsupported(format_args!(
            "these pairs are version {version}, and this Cartouche reads version {CORPUS_VERSION}"
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The indices of the programmes that are held out. Each letter of `genres` is one programme's genre.
    fn held_out(genres: &str) -> Vec<usize> {
        let mut added: Vec<(Split, char)> = Vec::new();
        for genre in genres.chars() {
            added.push((Split::next(added.iter().map(|&(split, other)| (split, other == genre))), genre));
        }
        (1..).zip(added).filter(|(_, added)| added.0 == Split::Test).map(|(number, _)| number).collect()
    }

    #[test]
    fn the_second_programme_is_held_out_and_then_one_in_ten() {
        assert_eq!(held_out(&"a".repeat(30)), [2, 12, 22]);
        assert_eq!(held_out("aaabbb"), [2, 5]);
        assert_eq!(held_out("abc"), [2]);
    }
}
