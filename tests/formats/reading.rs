//! What each reader makes of files written by hand.

use cartouche::error::ErrorKind;
use cartouche::formats::Format;

use crate::{outline, read};

const SRT: &str =
    "1\n00:00:01,000 --> 00:00:03,500\nL'été 1984\n1984\n\n2\n00:00:04,000 --> 00:00:06,000\n<i>Œuvre</i>\n";

fn cues(file: &str) -> Vec<String> {
    outline(&read(file).unwrap())
}

fn refusal(file: &str) -> String {
    read(file).unwrap_err().to_string()
}

fn ttml(attributes: &str, head: &str, body: &str) -> String {
    let ns = "http://www.w3.org/ns/ttml";
    format!(
        "<tt xmlns='{ns}' xmlns:ttp='{ns}#parameter' xmlns:tts='{ns}#styling' {attributes}>\n\
         <head>{head}</head>\n<body><div>{body}</div></body></tt>"
    )
}

#[test]
fn srt_as_people_save_it_gives_the_same_cues() {
    let utf16: Vec<u8> = format!("\u{feff}{SRT}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = encoding_rs::WINDOWS_1252.encode(SRT).0.into_owned();
    let edited = [
        format!("\u{feff}{SRT}"),
        format!("\n\n{}\n\n", SRT.replace("\n\n", "\n \n\n")),
        SRT.replace('\n', "\r\n"),
        SRT.replace('\n', "\r"),
        SRT.replace('\n', "\r\r\n"),
        SRT.replace('\n', " \n"),
        SRT.replace("\n\n", "\n"),
        SRT.replace(',', "."),
        SRT.replace(" --> ", "-->"),
        SRT.replace("00:00:0", "0:00:0"),
        SRT.replace("1\n00", "00").replace("2\n00", "00"),
        SRT.replace(",500", ",500  X1:40 X2:600"),
        SRT.replace("i>", "I>"),
    ];
    for bytes in edited.map(String::into_bytes).into_iter().chain([utf16, windows]) {
        let text = String::from_utf8_lossy(&bytes).into_owned();
        assert_eq!(outline(&read(bytes).unwrap()), ["1-3.5 L'été 1984|1984", "4-6 *Œuvre*"], "{text:?}");
    }
}

#[test]
fn srt_markup_is_applied_and_other_brackets_are_text() {
    let text = "{\\an8}<font color=yellow>a <i>b\nc</font></i> <inaudible> 1 < 2 &eacute;&nbsp;R&D";
    let expected = "1-2 ^[Yellow a ][Yellow *b*]|[Yellow *c*] <inaudible> 1 < 2 é\u{a0}R&D";
    assert_eq!(cues(&format!("00:00:01,000 --> 00:00:02,000\n{text}")), [expected]);
}

#[test]
fn broken_times_are_refused_with_their_line() {
    for broken in ["00:00:04,000 -> 00:00:06,000", "00:00:64,000 --> 00:00:66,000", "00:00:04,000 -->", "soon"] {
        let srt = SRT.replace("00:00:04,000 --> 00:00:06,000", broken);
        assert!(refusal(&srt).starts_with("line 7: expected times"), "{}", refusal(&srt));
        let vtt = format!("WEBVTT\n\n00:01.000 --> 00:02.000\na\n\n{broken}\nb");
        assert!(refusal(&vtt).starts_with("line 6: expected times"), "{}", refusal(&vtt));
    }
}

#[test]
fn webvtt_classes_voices_and_lines_are_applied() {
    let file = "WEBVTT - titre\nLanguage: en\n\nSTYLE\n::cue(.off) { background-color: red; color: #ff0 }\n\n\
                NOTE a remark\nover two lines\n\nfirst\n00:01.000 --> 00:02.000 line:10% align:start\n\
                <v Anne><c.off>Oui</c> &lt;3 <00:01.500><i.lime>non</i>\n\n01:00:03.000 --> 01:00:04.000 line:-1\n \nbas";
    let subtitles = read(file).unwrap();
    assert_eq!(outline(&subtitles), ["1-2 ^[Yellow Oui] <3 [Green *non*]", "3603-3604 bas"]);
    assert_eq!((&*subtitles.language, subtitles.cues[0].speaker.as_deref()), ("en", Some("Anne")));
}

#[test]
fn every_ttml_time_expression_is_read() {
    let clock = "ttp:frameRate='30' ttp:frameRateMultiplier='1000 1001' ttp:subFrameRate='2' ttp:tickRate='10'";
    for (time, seconds) in [
        ("00:00:01.25", 1.25),
        ("00:00:01:15", 1.501),
        ("00:00:01:14.1", 1.484),
        ("0.01h", 36.0),
        ("0.5m", 30.0),
        ("2s", 2.0),
        ("20ms", 0.02),
        ("30f", 1.001),
        ("15t", 1.5),
    ] {
        assert_eq!(cues(&ttml(clock, "", &format!("<p end='{time}'>a</p>"))), [format!("0-{seconds} a")]);
    }
}

#[test]
fn frames_with_no_stated_rate_are_25_a_second_only_in_french() {
    let end = |language, frames| {
        let body = format!("<p begin='00:00:00:00' end='00:00:01:{frames}'>a</p>");
        cues(&ttml(&format!("xml:lang='{language}'"), "", &body)).remove(0)
    };
    assert_eq!([end("fr", 15), end("en", 15), end("fr", 27)], ["0-1.6 a", "0-1.5 a", "0-1.9 a"]);
}

#[test]
fn smpte_times_count_drop_frame_from_the_start_of_the_programme() {
    let clock = "ttp:timeBase='smpte' ttp:dropMode='dropNTSC' ttp:frameRate='30' ttp:frameRateMultiplier='1000 1001'";
    let head = "<metadata><m:documentStartOfProgramme xmlns:m='urn:ebu:tt:metadata'>10:00:00:00</m:documentStartOfProgramme></metadata>";
    // Frames 1,800 and 17,982.
    assert_eq!(cues(&ttml(clock, head, "<p begin='10:01:00:02' end='10:10:00:00'>a</p>")), ["60.06-599.999 a"]);
}

#[test]
fn ttml_styles_regions_and_times_are_inherited() {
    let head = "<styling><style xml:id='a' tts:color='Cyan'/><style xml:id='b' style='a' tts:fontStyle='italic'/></styling>\
                <layout><region xml:id='up' tts:origin='0% 5%' tts:extent='100% 20%' tts:color='yellow'/></layout>";
    let body = "<div region='up' begin='10s' timeContainer='seq'><p dur='2s'>un <span style='b'>deux</span></p>\
                <p dur='3s'>trois<br/><span begin='1s' tts:color='red'>quatre &amp; <![CDATA[<5>]]></span></p></div>";
    let expected =
        ["10-12 ^[Yellow un ][Cyan *deux*]", "12-13 ^[Yellow trois]", "13-15 ^[Yellow trois]|[Red quatre & <5>]"];
    assert_eq!(cues(&ttml("", head, body)), expected);
}

#[test]
fn a_paragraph_that_ends_before_it_begins_is_kept_for_check_to_report() {
    assert_eq!(cues(&ttml("", "", "<p begin='5s' end='4s'><span>a</span></p>")), ["5-4 a"]);
}

#[test]
fn ttml_in_the_encoding_that_it_declares_is_read() {
    let file = format!("<?xml version='1.0' encoding='ISO-8859-15'?>{}", ttml("", "", "<p end='1s'>œ €</p>"));
    assert_eq!(outline(&read(encoding_rs::ISO_8859_15.encode(&file).0).unwrap()), ["0-1 œ €"]);
}

#[test]
fn what_is_not_supported_or_past_a_limit_is_named() {
    use ErrorKind::{Invalid, OverLimit, Unsupported};
    let body = |body: &str| ttml("", "", body);
    let looped = "<styling><style xml:id='a' style='b'/><style xml:id='b' style='a'/></styling>";
    let timed: String =
        (0..3000).map(|at| format!("<span begin='{at}s'>{}</span>", "x".repeat(10_000 / (at + 1)))).collect();
    for (file, kind, named) in [
        (body("<div xmlns:s='urn:smpte' s:backgroundImage='a.png'/>"), Unsupported, "line 3: images"),
        (body("<p><span tts:ruby='container'>a</span></p>"), Unsupported, "line 3: ruby"),
        ("WEBVTT\n\n00:01.000 --> 00:02.000\n<ruby>a<rt>b".into(), Unsupported, "line 4: ruby"),
        (format!("<!DOCTYPE tt [<!ENTITY a 'aaaa'>]>{}", body("<p>&a;</p>")), Unsupported, "entity"),
        (body(&"<span>".repeat(100_000)), OverLimit, "100 deep"),
        (ttml("", looped, "<p style='a'>a</p>"), OverLimit, "loop"),
        (body(&format!("<p>{timed}</p>")), OverLimit, "timed spans"),
        (body("<p begin='soon'>a</p>"), Invalid, "line 3: \"soon\" is not a time"),
        (body("<p>a <i>b</i></p>"), Invalid, "line 3: text must stand in a `p`"),
        (format!("00:01 --> 00:02\n{}", "a\n".repeat(101)), OverLimit, "100 lines"),
        (body("<p>a & b</p>"), Invalid, "line 3: malformed XML"),
        (body("<p>a</p>").replace("</body></tt>", ""), Invalid, "ends before"),
        (r#"{"version": 2, "cues": 7}"#.into(), Unsupported, "version 2"),
        ("{\"cues\": [\n{\"start\": 1}]}".into(), Invalid, "line 2"),
        (r#"{"words": []}"#.into(), Invalid, "Transcript"),
        (" \n".into(), Invalid, "empty"),
        ("x".repeat((64 << 20) + 1), OverLimit, "64 MiB"),
    ] {
        let error = read(file).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(named), "{named}: {error:?}");
    }
}

#[test]
fn media_and_prose_are_no_subtitle_format() {
    let muxed = [b"\0\0\0\x18ftypmp42\n", SRT.as_bytes()].concat();
    assert_eq!([&muxed[..], b"Bonsoir.", b"<html></html>", b""].map(Format::sniff), [None; 4]);
}
