//! Stores the training corpus on disk, in a JSON Lines file for each programme. The first line is the programme's
//! summary, and each other line is a pair: a stretch of speech with its subtitles.

use std::fs::{DirBuilder, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Summary, read_summary};
use crate::error::{Context, Error, Result};
use crate::formats;

const EXTENSION: &str = "jsonl";
/// A programme's file is named with this many characters from the end of the programme's name, so that a person can
/// find it.
const NAME_CHARACTERS: usize = 50;

/// What a programme's pairs were made from. While this stays the same, they need not be made again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    /// The subtitle file's absolute path.
    pub path: String,
    /// A fingerprint of the subtitles.
    pub dialogue: String,
    /// A fingerprint of the media or the Transcript.
    pub sound: Option<String>,
    /// A fingerprint of the reverse model, which makes up the speech for subtitles that have no audio.
    pub reverse: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stored {
    #[serde(flatten)]
    pub summary: Summary,
    pub inputs: Inputs,
}

pub struct Folder(pub PathBuf);

impl Folder {
    pub fn in_data_dir(data_dir: &Path) -> Self {
        Self(data_dir.join("corpus"))
    }

    /// Makes the folder, and keeps other writers out for as long as the result lives.
    pub fn lock(&self) -> Result<File> {
        // Only the corpus folder is made private, since the user that Postgres runs as may have to pass through the
        // data folder.
        let made = std::fs::create_dir_all(self.0.parent().unwrap_or(&self.0))
            .and_then(|()| DirBuilder::new().recursive(true).mode(0o700).create(self.transcripts()));
        let lock = made.and_then(|()| File::create(self.0.join("lock"))).context(self.0.display())?;
        if lock.try_lock().is_err() {
            tracing::warn!("waiting for another `cartouche corpus add` to end");
            lock.lock().context(self.0.display())?;
        }
        Ok(lock)
    }

    /// The folder that caches Transcripts, so that no media is recognised twice.
    pub fn transcripts(&self) -> PathBuf {
        self.0.join("transcripts")
    }

    /// All the stored programmes, in order of name.
    pub fn programmes(&self) -> Result<Vec<Stored>> {
        if !self.0.try_exists().context(self.0.display())? {
            return Ok(Vec::new());
        }
        let mut programmes: Vec<Stored> = Vec::new();
        for entry in self.0.read_dir().context(self.0.display())? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == EXTENSION) {
                let mut line = String::new();
                let read = File::open(&path).and_then(|file| BufReader::new(file).read_line(&mut line));
                programmes.push(read.map_err(Error::from).and_then(|_| read_summary(&line)).context(path.display())?);
            }
        }
        programmes.sort_by(|a, b| a.summary.about.programme.cmp(&b.summary.about.programme));
        Ok(programmes)
    }

    /// A programme's pairs, one a line.
    pub fn pairs(&self, programme: &Summary) -> Result<String> {
        let path = self.path(programme);
        let text = std::fs::read_to_string(&path).context(path.display())?;
        let pairs = text.split_once('\n').map_or("", |(_, pairs)| pairs);
        if pairs.matches('\n').count() != programme.counts.pairs {
            let path = path.display();
            return Err(Error::invalid(format_args!(
                "{path}: pairs are missing: delete it, and add the programme again"
            )));
        }
        Ok(pairs.into())
    }

    /// Saves a programme atomically, replacing any of the same name.
    pub fn save(&self, programme: &Stored, pairs: &str) -> Result<()> {
        let summary = serde_json::to_string(programme).map_err(Error::internal)?;
        formats::save(&self.path(&programme.summary), [&summary, "\n", pairs].concat().as_bytes())
    }

    fn path(&self, programme: &Summary) -> PathBuf {
        let name = &programme.about.programme;
        let end = name.chars().skip(name.chars().count().saturating_sub(NAME_CHARACTERS));
        let plain: String = end.map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
        self.0.join(format!("{plain}-{}.{EXTENSION}", hex::encode(&Sha256::digest(name)[..6])))
    }
}
