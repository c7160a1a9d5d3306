//! The file from which `corpus add` resumes speech recognition after an interruption. Each checkpoint appends only the
//! words that are new or changed, so that a long programme's words are not all written again every few minutes.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{Context, Result};
use crate::formats;
use crate::pipeline::Checkpoint;

/// The file is a series of these, in JSON. An entry's words follow the first `words_kept` of the entries before it.
#[derive(Serialize, Deserialize)]
struct CheckpointEntry {
    #[serde(default)]
    words_kept: usize,
    #[serde(flatten)]
    checkpoint: Checkpoint,
}

pub struct CheckpointFile {
    path: PathBuf,
    /// The words that this run knows the file to hold. While there are none, the next checkpoint replaces the file.
    stored: Vec<Value>,
}

impl CheckpointFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, stored: Vec::new() }
    }

    /// The last checkpoint that was written whole. An entry that a crash cut short is ignored.
    pub fn read(&self) -> Option<Checkpoint> {
        let bytes = fs::read(&self.path).ok()?;
        let entries =
            serde_json::Deserializer::from_slice(&bytes).into_iter::<CheckpointEntry>().map_while(|entry| entry.ok());
        entries.fold(None, |earlier: Option<Checkpoint>, CheckpointEntry { words_kept, checkpoint }| {
            let mut words = earlier.map(|earlier| earlier.words).unwrap_or_default();
            words.truncate(words_kept);
            words.extend(checkpoint.words);
            Some(Checkpoint { words, ..checkpoint })
        })
    }

    pub fn save(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let words: Vec<Value> = checkpoint.words.iter().map(|word| json!(word)).collect();
        // If this write fails, `stored` stays empty, so nothing is ever appended to a broken entry.
        let words_kept =
            std::mem::take(&mut self.stored).iter().zip(&words).take_while(|(old, new)| old == new).count();
        let mut entry = CheckpointEntry { words_kept, checkpoint: checkpoint.clone() };
        entry.checkpoint.words.drain(..words_kept);
        let bytes = formats::json::write(&entry);
        if words_kept == 0 {
            formats::save(&self.path, &bytes)?;
        } else {
            let appended = File::options().append(true).open(&self.path).and_then(|mut file| file.write_all(&bytes));
            appended.context(self.path.display())?;
        }
        self.stored = words;
        Ok(())
    }

    pub fn remove(self) {
        fs::remove_file(self.path).ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::timeline::{Time, Word};

    fn checkpoint(text: &str) -> Checkpoint {
        let words = text.split(' ').map(|text| Word::new(text, Time::ZERO, Time::ZERO).into());
        Checkpoint { words: words.collect(), until: Time::from_seconds(text.len() as f64), ..Checkpoint::new("fr") }
    }

    #[test]
    fn each_word_is_written_once_and_a_cut_entry_gives_the_checkpoint_before_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.checkpoint");
        let mut file = CheckpointFile::new(path.clone());
        for text in ["Bonsoir à tout", "Bonsoir à tous. Voici", "Bonsoir à tous. Voici le journal."] {
            file.save(&checkpoint(text)).unwrap();
            assert_eq!(json!(file.read()), json!(checkpoint(text)));
        }
        let written = fs::read_to_string(&path).unwrap();
        assert_eq!(written.matches("Bonsoir").count(), 1);

        fs::write(&path, &written[..written.len() - 10]).unwrap();
        let mut resumed = CheckpointFile::new(path);
        assert_eq!(json!(resumed.read()), json!(checkpoint("Bonsoir à tous. Voici")));
        resumed.save(&checkpoint("Bonsoir à tous. Voici les titres.")).unwrap();
        assert_eq!(json!(resumed.read()), json!(checkpoint("Bonsoir à tous. Voici les titres.")));
    }

    #[test]
    fn a_file_that_holds_one_whole_checkpoint_is_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, formats::json::write(&checkpoint("Bonsoir à tous."))).unwrap();
        assert_eq!(json!(CheckpointFile::new(file.path().into()).read()), json!(checkpoint("Bonsoir à tous.")));
    }
}
