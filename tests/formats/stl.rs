//! EBU STL, byte by byte against Tech 3264.

use cartouche::formats::{self, Format};
use cartouche::settings::TtmlDialect;
use cartouche::timeline::Subtitles;

use crate::{outline, read, write};

fn one_cue(text: &str) -> Subtitles {
    read(format!("00:00:01,000 --> 00:00:03,480\n{text}")).unwrap()
}

#[test]
fn the_header_and_a_block_are_as_the_specification_lays_them_out() {
    let stl = write(&one_cue("Été\n<font color=cyan>oui</font> non"), Format::Stl);
    assert_eq!(&stl[..16], b"850STL25.012000F");
    assert_eq!(&stl[238..277], b"000010000100140231000000000000010011FRA");
    assert_eq!(stl[1024..1040], [0, 1, 0, 0xff, 0, 0, 0, 1, 0, 0, 0, 3, 12, 20, 2, 0]);
    let text = b"\x0d\x0b\x0b\xc2Et\xc2e\x0a\x0a\x8a\x8a\x0d\x06\x0b\x0boui\x07non\x0a\x0a";
    assert_eq!(stl[1040..], [&text[..], &[0x8f; 112][text.len()..]].concat());
}

#[test]
fn two_full_accented_coloured_lines_come_back_whole_from_extension_blocks() {
    let line = "Hélène a été réélue à côté, déjà été";
    let subtitles = one_cue(&format!("<font color=yellow>{line}\n{}", line.replace(['a', 'l', 't'], "è")));
    let stl = write(&subtitles, Format::Stl);
    assert_eq!((line.chars().count(), stl.len(), stl[1027], stl[1155]), (36, 1024 + 256, 0, 0xff));
    assert_eq!(outline(&read(stl).unwrap()), outline(&subtitles));
}

#[test]
fn signs_that_teletext_lacks_are_spelt_out_and_other_alphabets_have_their_table() {
    for (text, back) in [
        ("Œuvre à 5 €", "Œuvre à 5 EUR"),
        ("5 $, 7 $CA", "5 USD, 7 CAD"),
        ("Euh… 3–4", "Euh... 3-4"),
        ("«Привет…»", "\"Привет...\""),
    ] {
        assert_eq!(outline(&read(write(&one_cue(text), Format::Stl)).unwrap()), [format!("1-3.48 {back}")]);
    }
    let error = formats::write(&one_cue("東京"), Format::Stl, TtmlDialect::default()).unwrap_err().to_string();
    assert!(error.starts_with("cue 1 at 00:00:01.000: EBU STL has no character '東'"), "{error}");
}

#[test]
fn timecodes_count_at_the_programmes_rate_from_its_start() {
    for (rate, start, disk_format, timecode) in [
        ("25", "10:00:00:00", "STL25.01", [11, 0, 0, 0]),
        ("50", "23:30:00:00", "STL25.01", [0, 30, 0, 0]),
        ("23.976", "01:00:00:00", "STL23.01", [1, 59, 56, 10]),
        ("29.97", "01:00:00;00", "STL30.01", [2, 0, 0, 0]),
        ("29.97", "01:00:00:00", "STL30.01", [1, 59, 56, 12]),
        ("59.94", "00:00:00;00", "STL30.01", [1, 0, 0, 0]),
        ("60", "00:00:00:00", "STL30.01", [1, 0, 0, 0]),
    ] {
        let subtitles = read("01:00:00,000 --> 01:00:02,000\nune heure").unwrap();
        let subtitles = Subtitles { frame_rate: rate.parse().ok(), start_timecode: start.parse().ok(), ..subtitles };
        let stl = write(&subtitles, Format::Stl);
        assert_eq!((&stl[3..11], &stl[1029..1033]), (disk_format.as_bytes(), &timecode[..]), "{rate} {start}");
        let back = read(stl).unwrap();
        assert_eq!(back.start_timecode, subtitles.start_timecode);
        assert!((back.cues[0].start.seconds() - 3600.0).abs() < 0.021, "{rate} {start}");
    }
}

#[test]
fn a_damaged_file_is_refused_and_a_title_card_is_left_out() {
    let stl = write(
        &read("00:00:01,000 --> 00:00:02,000\ntitre\n\n00:01:01,000 --> 00:01:02,000\ntexte").unwrap(),
        Format::Stl,
    );
    let with = |at: usize, bytes: &[u8]| read([&stl[..at], bytes, &stl[at + bytes.len()..]].concat());
    assert_eq!(outline(&with(256, b"00010000").unwrap()), ["1-2 texte"]);
    assert!(with(256, b"10000000").unwrap_err().to_string().contains("2 of 2 cues come before"));
    assert!(with(1024 + 128 + 6, &[77]).unwrap_err().to_string().starts_with("block 2: 00:77:01:00 is not a timecode"));
    assert_eq!(read(&stl[..1200]).unwrap_err().to_string(), "block 2: the file is cut short");
}
