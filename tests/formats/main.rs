//! Subtitle formats, `convert`, `check` and `score`.

mod check;
#[path = "../common/mod.rs"]
mod common;
mod convert;
mod misread;
mod places;
mod reading;
mod round_trip;
mod score;
mod stl;

use std::process::Command;

use cartouche::error::Result;
use cartouche::formats::{self, Format, ReadOptions};
use cartouche::settings::TtmlDialect;
use cartouche::timeline::{Colour, Position, Subtitles};

fn read(bytes: impl AsRef<[u8]>) -> Result<Subtitles> {
    formats::read(bytes.as_ref(), &ReadOptions::default())?.into_subtitles()
}

fn write(subtitles: &Subtitles, format: Format) -> Vec<u8> {
    formats::write(subtitles, format, TtmlDialect::default()).unwrap()
}

/// Each cue as `start-end text`, with `|` between lines, `^` at the top, `*italics*` and `[Colour text]`.
fn outline(subtitles: &Subtitles) -> Vec<String> {
    let cues = subtitles.cues.iter().map(|cue| {
        let lines = cue.lines.iter().map(|line| {
            let spans = line.spans.iter().map(|span| {
                let text = if span.italic { format!("*{}*", span.text) } else { span.text.clone() };
                if span.colour == Colour::White { text } else { format!("[{:?} {text}]", span.colour) }
            });
            spans.collect::<String>()
        });
        let top = if cue.position == Position::Top { "^" } else { "" };
        let [start, end] = [cue.start, cue.end].map(|time| time.millis() as f64 / 1000.0);
        format!("{start}-{end} {top}{}", lines.collect::<Vec<_>>().join("|"))
    });
    cues.collect()
}

/// A folder of files to run commands in.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, content)| std::fs::write(folder.path().join(name), content).unwrap());
        Self(folder)
    }

    fn cartouche(&self, arguments: &str) -> Command {
        let mut command = common::cartouche();
        command.current_dir(self.0.path()).args(arguments.split(' '));
        command
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }
}
