//! What the test programs share: the binary, and the sample programme.
#![allow(dead_code, reason = "each test program uses a part")]

pub mod sound;

use std::path::Path;
use std::process::Command;

/// The `cartouche` binary, with the smallest Whisper as its default.
pub fn cartouche() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cartouche"));
    command.env("CARTOUCHE_ASR_MODEL", "tiny").env_remove("DATABASE_URL");
    command
}

/// Runs a command that must succeed, and gives its standard output.
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Runs a command that must fail cleanly, and gives its standard error.
pub fn refusal(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(2), "{command:?}: {message}");
    message
}

/// Writes the demo's sample programme, a short French bulletin that opens with "Bonsoir", as an MP4.
pub fn sample_programme(path: &Path) {
    run(Command::new("bash").arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/sample-programme.sh")).arg(path));
}

/// The objects of a JSON Lines text.
pub fn records(lines: &str) -> Vec<serde_json::Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Whether the picture of a video at a time, in seconds, has bright red in it.
pub fn shows_red(video: &Path, at: f64) -> bool {
    let mut command = Command::new("ffmpeg");
    command.arg("-i").arg(video).args(format!("-ss {at} -frames:v 1 -pix_fmt rgb24 -f rawvideo -").split(' '));
    let pixels = command.output().unwrap().stdout;
    assert!(!pixels.is_empty(), "no picture at {at}");
    pixels.chunks(3).filter(|pixel| pixel[0] > 150 && pixel[1].max(pixel[2]) < 70).count() > 100
}
