//! A cue's row and alignment, through every format.

use cartouche::formats::{self, Format};
use cartouche::settings::TtmlDialect;
use cartouche::timeline::Align::{Centre, Left, Right};
use cartouche::timeline::Position::{Bottom, Top};
use cartouche::timeline::{Align, Cue, Flag, Line, Position, Subtitles};

use crate::{read, write};

fn places(file: impl AsRef<[u8]>) -> Vec<(Position, u8, Align)> {
    read(file).unwrap().cues.iter().map(|cue| (cue.position, cue.row, cue.align)).collect()
}

fn subtitles(places: &[(Position, u8, Align)], lines: usize) -> Subtitles {
    let cues = places.iter().zip(0..).map(|(&(position, row, align), index)| {
        let [start, end] = [1, 2].map(|at| f64::from(2 * index + at).into());
        Cue { start, end, position, row, align, lines: vec![Line::plain("Bonsoir à tous."); lines], ..Cue::default() }
    });
    Subtitles::new("fr", cues.collect())
}

#[test]
fn every_format_but_subrip_gives_back_each_row_and_alignment() {
    let rows = [Top, Bottom].into_iter().flat_map(|position| (0..=7).map(move |row| (position, row)));
    let all: Vec<_> =
        rows.flat_map(|(position, row)| [Left, Centre, Right].map(|align| (position, row, align))).collect();
    for subtitles in [1, 2, 3].map(|lines| subtitles(&all, lines)) {
        for format in [Format::Stl, Format::Vtt, Format::Json] {
            assert_eq!(places(write(&subtitles, format)), all, "{format:?}");
        }
        for dialect in [TtmlDialect::EbuTtD, TtmlDialect::Imsc, TtmlDialect::Francetv] {
            assert_eq!(places(formats::write(&subtitles, Format::Ttml, dialect).unwrap()), all, "{dialect:?}");
        }
        let without_rows: Vec<_> = all.iter().map(|&(position, _, align)| (position, 0, align)).collect();
        assert_eq!(places(write(&subtitles, Format::Srt)), without_rows);
    }
}

#[test]
fn a_raised_cue_is_written_in_each_formats_own_terms() {
    let mut raised = subtitles(&[(Bottom, 6, Left)], 2);
    // Two lines stand on teletext row 20, or between 77% and 90% of the height. Six rows are a fifth of the height.
    assert_eq!(write(&raised, Format::Stl)[1024 + 13..][..2], [14, 1]);
    let text = |subtitles: &Subtitles, format| String::from_utf8(write(subtitles, format)).unwrap();
    assert!(text(&raised, Format::Vtt).contains(" line:57% position:10% align:left\n"));
    assert!(
        text(&raised, Format::Ttml).contains(r#"origin="10% 50.0%" tts:extent="80% 20.0%" tts:displayAlign="after""#)
    );
    assert!(text(&raised, Format::Srt).contains(r"{\an1}Bonsoir"));
    raised.cues[0].flags.push(Flag::Moved);
    assert!(text(&raised, Format::Srt).contains(r"{\an7}Bonsoir"));
}

#[test]
fn a_row_past_the_other_edge_stays_on_the_screen() {
    let wild = subtitles(&[(Bottom, 255, Centre), (Top, 255, Centre)], 2);
    for format in [Format::Stl, Format::Vtt, Format::Ttml] {
        assert_eq!(places(write(&wild, format)), [(Top, 0, Centre), (Bottom, 0, Centre)], "{format:?}");
    }
}

#[test]
fn other_tools_ways_of_placing_a_cue_are_read() {
    let vtt = |settings| places(format!("WEBVTT\n\n00:01.000 --> 00:02.000 {settings}\nBonsoir.\n"))[0];
    assert_eq!(vtt("line:70%,end align:end"), (Bottom, 6, Right));
    assert_eq!(vtt("line:-1 position:20%"), (Bottom, 0, Left));
    assert_eq!(vtt("line:20% position:44% align:start"), (Top, 3, Centre));
    assert_eq!(vtt("position:10%,line-left size:80%"), (Bottom, 0, Centre));

    let srt = |code| places(format!("1\n00:00:01,000 --> 00:00:02,000\n{{\\{code}}}Bonsoir.\n"))[0];
    assert_eq!([srt("an3"), srt("a5"), srt("an0")], [(Bottom, 0, Right), (Top, 0, Left), (Bottom, 0, Centre)]);
    assert_eq!(srt("an5").1, 11);

    let ttml = |region, paragraph| {
        places(format!(
            r#"<tt xmlns="http://www.w3.org/ns/ttml" xmlns:tts="http://www.w3.org/ns/ttml#styling" tts:extent="1000px 600px">
            <head><layout><region xml:id="r" {region}/></layout></head>
            <body><div><p region="r" begin="1s" end="2s" {paragraph}>Bonsoir.</p></div></body></tt>"#
        ))[0]
    };
    assert_eq!(
        ttml(r#"tts:origin="100px 400px" tts:extent="800px 100px""#, r#"tts:textAlign="end""#),
        (Bottom, 5, Right)
    );
    assert_eq!(ttml(r#"tts:origin="5% 20%" tts:extent="40% 20%" tts:textAlign="center""#, ""), (Top, 3, Left));
    assert_eq!(ttml("", ""), (Bottom, 0, Centre));

    // Justification code 0, with the text pushed to the right by spaces.
    let mut stl = write(&subtitles(&[(Bottom, 0, Centre)], 1), Format::Stl);
    stl[1024 + 14] = 0;
    assert_eq!(places(&stl)[0].2, Centre);
    stl.splice(1024 + 16..1024 + 16, [b' '; 20]);
    assert_eq!(places(&stl[..1024 + 128])[0].2, Right);
}
