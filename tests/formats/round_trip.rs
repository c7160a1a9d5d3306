//! Seeded properties: what is written is read back, and damage to a file never causes a panic.

use cartouche::formats::{self, Format};
use cartouche::settings::TtmlDialect;
use cartouche::timeline::{Colour, Cue, Line, Position, Span, Subtitles, Time};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::{read, write};

/// Text that is markup in some format.
#[rustfmt::skip]
const PIECES: [&str; 36] = [
    "a", "é", "Œ", "1", "12", " ", " ", " ", "\u{a0}", "<", ">", "&", "-", "--", "-->", ";", "{", "}", "\\", "\"",
    "<i>", "</font>", "&amp;", "lt;", "{\\an8}", "]]>", "<eob>", "&lt;eol>", "NOTE", "WEBVTT", "\n", "\n\n", "\0",
    "\u{1b}", "00:00:01,000", "00:00:01.000 --> 00:00:02.000",
];

fn subtitles() -> impl Strategy<Value = Subtitles> {
    let colours = select(vec![Colour::White, Colour::White, Colour::Yellow, Colour::Green, Colour::Black]);
    let span = (vec(select(&PIECES[..]), 1..6), colours, any::<bool>());
    let span = span.prop_map(|(pieces, colour, italic)| Span { text: pieces.concat(), colour, italic });
    let lines = vec(vec(span, 1..4).prop_map(|spans| Line { spans }), 1..4);
    vec((0..100_000_i64, 1..200_i64, select(vec![Position::Top, Position::Bottom]), lines), 1..5).prop_map(|cues| {
        let mut frame = 0;
        let cues = cues.into_iter().map(|(gap, length, position, mut lines)| {
            frame += gap + length;
            lines[0].spans[0].text.push('x');
            let [start, end] = [frame - length, frame].map(|frame| Time::from_millis(40 * frame));
            Cue { start, end, position, lines, ..Cue::default() }
        });
        Subtitles::new("fr", cues.collect())
    })
}

/// Each line's words. Spaces and line ends are single spaces, and other control characters go.
fn text(cue: &Cue) -> Vec<String> {
    let words = |line: &Line| {
        let text = line.text().replace(['\0', '\u{1b}'], "");
        text.split([' ', '\n']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").trim().to_owned()
    };
    cue.lines.iter().map(words).filter(|line| !line.is_empty()).collect()
}

fn looks(cue: &Cue) -> Vec<(Colour, bool)> {
    let spans = cue.lines.iter().flat_map(|line| &line.spans);
    let printed = |c: &char| !c.is_whitespace() && !c.is_control();
    spans.flat_map(|span| span.text.chars().filter(printed).map(|_| (span.colour, span.italic))).collect()
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_format_gives_back_what_it_can_hold(subtitles in subtitles()) {
        let france_tv = (Format::Ttml, formats::write(&subtitles, Format::Ttml, TtmlDialect::Francetv).unwrap());
        let all = [Format::Ttml, Format::Stl, Format::Vtt, Format::Srt, Format::Json, Format::Tagged];
        for (format, bytes) in all.map(|format| (format, write(&subtitles, format))).into_iter().chain([france_tv]) {
            let file = String::from_utf8_lossy(&bytes).into_owned();
            let options = formats::ReadOptions { format: Some(format), ..Default::default() };
            let back = formats::read(&bytes, &options).and_then(|read| read.into_subtitles());
            let back = back.map_err(|error| TestCaseError::fail(format!("{error}\n{file}")))?;
            prop_assert_eq!(back.cues.len(), subtitles.cues.len(), "{}", file);
            for (back, cue) in back.cues.iter().zip(&subtitles.cues) {
                prop_assert_eq!(text(back), text(cue), "{}", file);
                if format != Format::Tagged {
                    prop_assert_eq!((back.start, back.end, back.position), (cue.start, cue.end, cue.position));
                }
                if !matches!(format, Format::Tagged | Format::Stl) {
                    prop_assert_eq!(looks(back), looks(cue), "{}", file);
                }
            }
        }
    }

    #[test]
    fn a_damaged_file_is_refused_or_gives_text_with_no_control_character(
        subtitles in subtitles(),
        damage in vec((any::<prop::sample::Index>(), 0..20_usize, select(&PIECES[..])), 1..4),
    ) {
        for format in [Format::Ttml, Format::Stl, Format::Vtt, Format::Srt, Format::Json] {
            let mut bytes = write(&subtitles, format);
            for (at, length, piece) in &damage {
                let at = at.index(bytes.len());
                let length = if format == Format::Stl { piece.len() } else { *length };
                bytes.splice(at..bytes.len().min(at + length), piece.bytes());
            }
            for line in read(bytes).iter().flat_map(|read| &read.cues).flat_map(|cue| &cue.lines) {
                prop_assert!(!line.text().contains(char::is_control));
            }
        }
    }
}
