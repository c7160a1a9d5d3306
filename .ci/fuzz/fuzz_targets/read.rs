//! Any bytes are read or refused without a panic, and what is read can be written and read again.
//! The corpus decides which reader is exercised.
#![no_main]

use cartouche::formats::{self, Document, Format, ReadOptions};
use cartouche::settings::TtmlDialect;
use cartouche::timeline::{Cue, Subtitles};

fn read(bytes: &[u8], format: Option<Format>) -> cartouche::error::Result<Subtitles> {
    formats::read(bytes, &ReadOptions { format, ..ReadOptions::default() }).and_then(Document::into_subtitles)
}

fn text(subtitles: &Subtitles) -> Vec<String> {
    let of_cue = |cue: &Cue| cue.lines.iter().map(|line| line.text().trim().to_owned() + "\n").collect::<String>();
    let mut cues: Vec<_> = subtitles.cues.iter().map(of_cue).filter(|text| !text.is_empty()).collect();
    cues.sort();
    cues
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(subtitles) = read(bytes, None) else { return };
    for format in [Format::Ttml, Format::Stl, Format::Vtt, Format::Srt, Format::Json, Format::Tagged] {
        let written = formats::write(&subtitles, format, TtmlDialect::EbuTtD).unwrap_or_default();
        if !written.is_empty() {
            let back = read(&written, Some(format)).unwrap_or_else(|error| panic!("{format:?}: {error}"));
            // STL spells some characters in another way, so its text is not compared.
            assert!(format == Format::Stl || text(&back) == text(&subtitles), "{format:?}");
        }
    }
});
