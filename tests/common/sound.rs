//! Making programmes with ffmpeg, and reading what is recognised in them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use cartouche::text::align::distance;
use cartouche::timeline::{Transcript, Word};
use tempfile::TempDir;

use super::{cartouche, run};

/// One of the few sentences that the smallest Whisper makes out in espeak-ng's voice.
pub const GREETING: &str = "Bonjour tout le monde, je suis très content.";

/// A folder that is removed with the test.
pub struct Studio(TempDir);

impl Studio {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs ffmpeg in the folder on `inputs` and then `arguments`, split at spaces, to make `name`.
    pub fn ffmpeg(&self, inputs: &[&Path], arguments: &str, name: &str) -> PathBuf {
        let inputs = inputs.iter().flat_map(|input| [OsStr::new("-i"), input.as_os_str()]);
        run(Command::new("ffmpeg")
            .current_dir(&self.0)
            .args(["-v", "error", "-y"])
            .args(inputs)
            .args(arguments.split_whitespace())
            .arg(name));
        self.path(name)
    }

    /// `text` in espeak-ng's voice for `language`, at 48 kHz.
    pub fn say(&self, language: &str, text: &str, name: &str) -> PathBuf {
        run(Command::new("espeak-ng").args(["-v", language, "-s", "145", "-w"]).arg(self.path("said.wav")).arg(text));
        self.ffmpeg(&[&self.path("said.wav")], "-ar 48000", name)
    }

    /// The parts end to end.
    pub fn join(&self, parts: &[&Path], name: &str) -> PathBuf {
        let mono: String = (0..parts.len()).map(|part| format!("[{part}]aformat=r=16000:cl=mono[{part}m];")).collect();
        let labels: String = (0..parts.len()).map(|part| format!("[{part}m]")).collect();
        self.ffmpeg(parts, &format!("-filter_complex {mono}{labels}concat=n={}:v=0:a=1", parts.len()), name)
    }

    pub fn silence(&self, seconds: f64) -> PathBuf {
        self.ffmpeg(
            &[],
            &format!("-f lavfi -i anullsrc=r=16000:cl=mono -t {seconds}"),
            &format!("silence-{seconds}.wav"),
        )
    }

    /// A copy of `file` with its bytes changed.
    pub fn altered(&self, file: &Path, name: &str, change: impl FnOnce(&mut Vec<u8>)) -> PathBuf {
        let mut bytes = std::fs::read(file).unwrap();
        change(&mut bytes);
        self.write(name, bytes)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }
}

pub fn transcribe(file: &Path, arguments: &[&str]) -> Transcript {
    serde_json::from_str(&run(cartouche().arg("transcribe").arg(file).args(arguments))).unwrap()
}

pub fn text(words: &[Word]) -> String {
    words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

/// The word error rate in per cent, ignoring case and punctuation.
pub fn error_rate(said: &str, words: &[Word]) -> f64 {
    let said = plain_words(said);
    100.0 * distance(&said, &plain_words(&text(words))) as f64 / said.len() as f64
}

/// The words of a text in lower case, without punctuation.
pub fn plain_words(text: &str) -> Vec<String> {
    text.to_lowercase().split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(Into::into).collect()
}

/// When the first word that holds `part` starts, in seconds.
pub fn start_of(part: &str, transcript: &Transcript) -> f64 {
    let word = transcript.words.iter().find(|word| word.text.to_lowercase().contains(part));
    word.unwrap_or_else(|| panic!("no `{part}` in: {}", text(&transcript.words))).start.seconds()
}
