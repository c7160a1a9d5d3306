//! Runs the real binary on a real Postgres, and stands in for the systems around it. All of it is on 127.0.0.1.
#![allow(dead_code, unused_imports, reason = "each program uses a part")]

mod api;
mod mock;
mod site;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

pub use api::*;
pub use mock::*;
pub use site::*;

use crate::common;

/// Long enough for a loaded machine that has yet to fetch the smallest model.
const PATIENCE: Duration = Duration::from_secs(180);

/// A programme that needs no recognition.
pub const TRANSCRIPT: &str = r#"{"duration": 9.0, "words": [
    {"text": "Bonsoir", "start": 1.0, "end": 1.5}, {"text": "à", "start": 1.5, "end": 1.6},
    {"text": "tous.", "start": 1.6, "end": 2.1}, {"text": "Voici", "start": 4.0, "end": 4.4},
    {"text": "le", "start": 4.4, "end": 4.5}, {"text": "journal.", "start": 4.5, "end": 5.2}]}"#;

#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(what, || holds().then_some(()));
}

/// The sample programme's sound, repeated or cut to `seconds`, in Matroska so that ffmpeg is what reads it.
pub fn speech(folder: &Path, seconds: u32) -> Vec<u8> {
    let (sample, clip) = (folder.join("sample.mp4"), folder.join("speech.mka"));
    common::sample_programme(&sample);
    let ffmpeg = |input: &[&str], from: &Path, output: &[&str], to: &Path| {
        common::run(
            Command::new("ffmpeg").args(["-v", "error", "-y"]).args(input).arg("-i").arg(from).args(output).arg(to),
        );
    };
    let once = folder.join("once.mka");
    ffmpeg(&[], &sample, &["-vn", "-ar", "16000", "-c:a", "flac"], &once);
    ffmpeg(&["-stream_loop", "-1"], &once, &["-t", &seconds.to_string(), "-c", "copy"], &clip);
    std::fs::read(clip).unwrap()
}

/// Checks that a Transcript of `speech` has words all the way through, in order.
#[track_caller]
pub fn assert_no_gap(transcript: &serde_json::Value, seconds: f64) {
    let starts: Vec<f64> =
        transcript["words"].as_array().unwrap().iter().map(|word| word["start"].as_f64().unwrap()).collect();
    let edges = [&[0.0], &starts[..], &[seconds]].concat();
    assert!(edges.windows(2).all(|pair| (0.0..20.0).contains(&(pair[1] - pair[0]))), "a gap or a repeat in {starts:?}");
}
