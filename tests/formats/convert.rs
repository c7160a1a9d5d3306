//! `cartouche convert`.

use crate::common::{refusal, run};
use crate::{Folder, outline, read};

const SRT: &str = "1\n00:00:01,000 --> 00:00:03,000\n<font color=\"#00FF00\">Bonsoir</font>\nà tous.\n\n";

#[test]
fn a_start_timecode_puts_stl_at_ten_hours_and_leaves_ttml_at_zero() {
    let folder = Folder::with(&[("IN.SRT", SRT)]);
    run(&mut folder.cartouche("convert IN.SRT --start-timecode 10:00:00:00 -o out.STL -o out.ttml"));
    let stl = folder.bytes("out.STL");
    assert_eq!((&stl[256..272], &stl[1029..1033]), (&b"1000000010000100"[..], &[10, 0, 1, 0][..]));
    let ttml = run(&mut folder.cartouche("convert out.STL"));
    assert!(ttml.contains(r#"begin="00:00:01.000" end="00:00:03.000""#), "{ttml}");
    assert_eq!(ttml.as_bytes(), folder.bytes("out.ttml"));
}

#[test]
fn a_file_comes_back_unchanged_through_every_timed_format() {
    let folder = Folder::with(&[("0.srt", SRT)]);
    for [from, to] in ["0.srt", "1.ttml", "2.stl", "3.vtt", "4.json", "5.srt"].array_windows() {
        run(&mut folder.cartouche(&format!("convert {from} -o {to} --ttml-dialect francetv")));
    }
    assert_eq!(folder.bytes("5.srt"), SRT.as_bytes());
    assert!(String::from_utf8(folder.bytes("1.ttml")).unwrap().contains(r#"begin="00:00:01:00""#));
}

#[test]
fn tagged_text_has_one_sentence_a_line() {
    let tagged = "Bonsoir, M. <eob> Roy <eol> et bienvenue. <eob>\n« Merci ! » <eob>\nEuh <eob>\n";
    let folder = Folder::with(&[("in.tagged", tagged)]);
    run(&mut folder.cartouche("convert in.tagged -o out.tagged -o out.vtt"));
    assert_eq!(folder.bytes("out.tagged"), tagged.as_bytes());
    assert_eq!(outline(&read(folder.bytes("out.vtt")).unwrap())[1], "1.2-2.48 Roy|et bienvenue.");
}

#[test]
fn a_refusal_names_the_cause_and_touches_no_file() {
    let reversed = SRT.replace("03,000", "00,500");
    let folder = Folder::with(&[("a.srt", &SRT.replace("tous", "語")), ("b.srt", &reversed), ("out.vtt", "kept")]);
    for (arguments, cause) in [
        ("a.srt -o out.vtt -o out.stl", "no character '語'"),
        ("a.srt -o out.vtt -o out.doc", "out.doc: the extension must be one of .ttml .stl"),
        ("b.srt -o out.vtt", "cue 1 (00:00:01.000 to 00:00:00.500) ends before it starts"),
        ("missing.srt -o out.vtt", "missing.srt: No such file"),
        ("a.srt -o nowhere/out.vtt", "nowhere/out.vtt: cannot write in its folder"),
    ] {
        let message = refusal(&mut folder.cartouche(&format!("convert {arguments}")));
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!((folder.bytes("out.vtt"), folder.0.path().read_dir().unwrap().count()), (b"kept".into(), 3));
}

#[test]
fn writing_over_a_link_keeps_the_link_and_the_files_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::with(&[("in.srt", SRT), ("real.srt", "old")]);
    let path = |name| folder.0.path().join(name);
    std::fs::set_permissions(path("real.srt"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("real.srt", path("link.srt")).unwrap();
    run(&mut folder.cartouche("convert in.srt -o link.srt"));
    assert_eq!(folder.bytes("real.srt"), SRT.as_bytes());
    assert_eq!(path("real.srt").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn an_offset_and_a_change_of_speed_move_every_cue() {
    let folder = Folder::with(&[("ten.srt", "10:00:48,000 --> 10:00:50,400\nBonsoir.")]);
    for (arguments, times) in [
        ("--offset=-10:00:00:00", "48-50.4"),
        ("--offset -10:00:00:10", "47.6-50"),
        ("--offset=-36001.5", "46.5-48.9"),
        ("--offset=-10:00:00:00 --retime 25:24", "50-52.5"),
        ("--offset=-36000 --retime 24:23.976", "48.048-50.45"),
        ("--start-timecode 10:00:00:00", "48-50.4"),
        ("--start-timecode 10:00:00:00 --offset=-10:00:00:00", "48-50.4"),
    ] {
        let ttml = run(&mut folder.cartouche(&format!("convert ten.srt {arguments}")));
        assert_eq!(outline(&read(ttml).unwrap()), [format!("{times} Bonsoir.")], "{arguments}");
    }
    let warning = String::from_utf8(folder.cartouche("convert ten.srt").output().unwrap().stderr).unwrap();
    assert!(warning.contains("--offset=-10:00:00:00"), "{warning}");
    assert!(refusal(&mut folder.cartouche("convert ten.srt --offset=-11:00:00:00")).contains("every cue"));
}

#[test]
fn the_title_the_episode_and_the_publisher_travel_in_stl_and_ttml() {
    let folder = Folder::with(&[("in.srt", SRT)]);
    run(&mut folder.cartouche("convert in.srt --title Cœur&<été> --episode 12 --publisher Télé -o 1.stl"));
    let stl = folder.bytes("1.stl");
    assert_eq!([&stl[16..28], &stl[48..51], &stl[277..282]], [&b"Coeur&<\x82t\x82> "[..], b"12 ", b"T\x82l\x82 "]);
    for dialect in ["ebu-tt-d", "imsc", "francetv"] {
        let ttml = run(&mut folder.cartouche(&format!("convert 1.stl --ttml-dialect {dialect}")));
        assert!(ttml.contains("<ttm:title>Coeur&amp;&lt;été&gt;</ttm:title>"), "{ttml}");
        assert_eq!(read(ttml).unwrap().metadata, read(&stl).unwrap().metadata);
    }
}

#[test]
fn imsc_states_its_frame_rate_and_is_the_netflix_default() {
    let folder = Folder::with(&[("in.srt", SRT)]);
    let ttml =
        run(&mut folder.cartouche("subtitle in.srt --profile netflix-fr --frame-rate 23.976 --caption-model rules"));
    assert!(ttml.contains(r#"imsc1.1/text" ttp:frameRate="24" ttp:frameRateMultiplier="1000 1001""#), "{ttml}");
    assert_eq!(read(ttml).unwrap().frame_rate, "23.976".parse().ok());
}

#[test]
fn a_viewing_copy_has_the_subtitles_burnt_in() {
    let folder =
        Folder::with(&[("in.srt", "00:00:01,000 --> 00:00:02,000\n<font color=red>Une porte claque violemment")]);
    let sources = "-f lavfi -i color=blue:640x360:25:d=3 -f lavfi -i sine=d=3 in.mp4";
    run(std::process::Command::new("ffmpeg").current_dir(folder.0.path()).args(sources.split(' ')));
    run(&mut folder.cartouche("convert in.srt --programme in.mp4 -o viewing.mp4"));
    let shown = [0.9, 1.0, 1.9, 2.1].map(|at| crate::common::shows_red(&folder.0.path().join("viewing.mp4"), at));
    assert_eq!(shown, [false, true, true, false]);
    assert!(refusal(&mut folder.cartouche("convert in.srt --programme in.mp4 -o in.mp4")).contains("is the programme"));
    assert!(refusal(&mut folder.cartouche("subtitle in.srt -o viewing.mp4")).contains("needs the programme"));
}
