//! Files as suppliers and other tools really write them.

use std::io::{Cursor, Write};

use cartouche::caption::transcript_of;
use cartouche::formats::{self, Format, ReadOptions, shown};
use cartouche::pipeline::script_text;
use cartouche::timeline::{CueKind, Subtitles};

use crate::{outline, read, write};

fn cues(file: &str) -> Vec<String> {
    outline(&read(file).unwrap())
}

fn srt(cues: &[(f64, f64, &str)]) -> Subtitles {
    let cue = |(start, end, text): &(f64, f64, &str)| format!("00:00:{start:06.3} --> 00:00:{end:06.3}\n{text}\n\n");
    read(cues.iter().map(cue).collect::<String>()).unwrap()
}

/// Each word as `text@start`.
fn timed_words(subtitles: &Subtitles) -> String {
    let words = transcript_of(subtitles).words;
    words.iter().map(|word| format!("{}@{:.1}", word.text, word.start.seconds())).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_word_that_stays_on_screen_counts_once_from_when_it_first_shows() {
    let growing =
        srt(&[(1.0, 1.9, "Il"), (2.0, 2.9, "Il pleut"), (3.0, 3.9, "Il pleut\nfort"), (4.0, 5.0, "fort\nici.")]);
    assert_eq!(timed_words(&growing), "Il@1.0 pleut@2.0 fort@3.0 ici.@4.0");
    let blocks = Subtitles::new("fr", shown::unrolled(&growing.cues));
    assert_eq!(outline(&blocks), ["1-2.9 Il pleut", "3-3.9 fort", "4-5 ici."]);

    let rolling = "WEBVTT\n\n00:01.000 --> 00:03.000\nla<00:02.000><c> mer</c>\n\n00:03.000 --> 00:03.010\nla mer\n\n\
                   00:03.010 --> 00:06.000\nla mer\nest<00:05.000><c> calme</c>";
    let options = ReadOptions { word_by_word: true, ..ReadOptions::default() };
    let rolling = formats::read(rolling.as_bytes(), &options).unwrap().into_subtitles().unwrap();
    assert_eq!(timed_words(&rolling), "la@1.0 mer@2.0 est@3.0 calme@5.0");

    let mut cumulative = write(&srt(&[(1.0, 5.0, "Qui ?"), (3.0, 5.0, "Moi.")]), Format::Stl);
    (cumulative[1028], cumulative[1156]) = (1, 3);
    assert_eq!(timed_words(&read(cumulative).unwrap()), "Qui\u{a0}?@1.0 Moi.@3.0");
}

#[test]
fn words_that_are_said_twice_are_kept_twice() {
    let chant = srt(&[(1.0, 1.8, "Non."), (2.0, 2.8, "Non."), (5.0, 5.8, "Si."), (6.0, 6.8, "Si. Viens.")]);
    assert_eq!(transcript_of(&chant).words.len(), 5);
}

#[test]
fn sounds_and_music_are_known_by_their_colour_or_marks_in_any_format() {
    let file = srt(&[
        (1.0, 2.0, "<font color=red>On frappe</font>"),
        (3.0, 4.0, "[rires]"),
        (5.0, 6.0, "<font color=magenta>Valse</font>"),
        (7.0, 8.0, "[Paul] Entrez [sic]"),
    ]);
    for subtitles in [read(write(&file, Format::Stl)).unwrap(), file] {
        let kinds: Vec<_> = subtitles.cues.iter().map(shown::kind_of).collect();
        assert_eq!(kinds, [CueKind::Sound, CueKind::Sound, CueKind::Music, CueKind::Speech]);
    }
}

#[test]
fn cues_that_show_at_once_each_keep_time_to_be_read() {
    let long = "Anticonstitutionnellement-parlant";
    assert_eq!(timed_words(&srt(&[(1.0, 9.0, long), (1.2, 3.0, "{\\an8}Lyon")])), format!("Lyon@1.2 {long}@3.0"));
    assert_eq!(timed_words(&srt(&[(1.0, 9.0, long), (6.0, 8.0, "{\\an8}Lyon")])), format!("{long}@1.0 Lyon@6.0"));
}

#[test]
fn timecodes_run_past_midnight_and_keep_their_counting() {
    let smpte = |clock: &str, start: &str, body: &str| {
        let ns = "http://www.w3.org/ns/ttml";
        format!(
            "<tt xmlns='{ns}' xmlns:ttp='{ns}#parameter' ttp:timeBase='smpte' {clock}><head><metadata>{start}\
             </metadata></head><body><div>{body}</div></body></tt>"
        )
    };
    let start = "<m:documentStartOfProgramme xmlns:m='urn:ebu:tt:metadata'>23:59:00:00</m:documentStartOfProgramme>";
    let body = "<p begin='23:59:58:00' end='00:00:01:00'>a</p><p begin='00:00:03:00' dur='00:00:02:00'>b</p>";
    assert_eq!(cues(&smpte("ttp:frameRate='25'", start, body)), ["58-61 a", "63-65 b"]);

    let clock = "ttp:frameRate='30' ttp:frameRateMultiplier='1000 1001'";
    let non_drop = read(smpte(clock, "", "<p begin='00:20:00:00' end='00:20:02:00'>a</p>")).unwrap();
    assert_eq!(write(&non_drop, Format::Stl)[1029..1033], [0, 20, 0, 0]);
}

#[test]
fn webvtt_that_was_joined_squeezed_or_split_by_line_gives_clean_cues() {
    let segment = |ticks, cues| format!("WEBVTT\nX-TIMESTAMP-MAP=LOCAL:00:00:00.000,MPEGTS:{ticks}\n\n{cues}\n");
    let joined = [
        segment(90_000, "00:01.000 --> 00:07.000\na"),
        segment(90_000, "00:01.000 --> 00:07.000\na\n"),
        segment(990_000, "00:01.000 --> 00:02.000\nb"),
    ];
    assert_eq!(cues(&joined.concat()), ["1-7 a", "11-12 b"]);
    assert_eq!(cues("WEBVTT\n\n1\n00:01.000 --> 00:02.000\na\n2\n00:03.000 --> 00:04.000\n7\n"), ["1-2 a", "3-4 7"]);
    let by_line = "WEBVTT\n\n00:01.000 --> 00:02.000 line:-1\nbas\n\n00:01.000 --> 00:02.000 line:-2\nhaut";
    assert_eq!(cues(by_line), ["1-2 haut|bas"]);
}

#[test]
fn srt_with_a_heading_or_the_markup_of_other_formats_shows_none_of_it() {
    let file = "Le port\népisode 2\n\n1\n00:00:01,000 --> 00:00:02,000\n\
                <span style=\"background-color: red; color: cyan\">un</span>\\Ndeux\\hkm {\\c&H00FFFF&}trois";
    assert_eq!(Format::sniff(file.as_bytes()), Some(Format::Srt));
    assert_eq!(cues(file), ["1-2 [Cyan un]|deux\u{a0}km [Yellow trois]"]);
}

#[test]
fn a_file_that_states_no_language_is_told_by_its_text() {
    let german = "Guten Abend und willkommen zu den Nachrichten. Die Regierung hat heute beschlossen, dass die Renten \
                  im nächsten Jahr steigen werden. Das Wetter bleibt schlecht.";
    let language = |text| srt(&[(1.0, 2.0, text)]).language;
    assert_eq!(["Here is the news at ten.", german, "Voici The Voice.", "OK"].map(language), ["en", "de", "fr", "fr"]);
    assert_eq!(["What is this? It costs 5 $ now!", "Hello, how are you?"].map(language), ["en"; 2]);
    assert_eq!(["Hello, ça va ?", "Il chante Let It Be à la radio."].map(language), ["fr"; 2]);
}

fn zipped(name: &str, content: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(content.as_bytes()).unwrap();
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_script_in_any_format_gives_only_its_words_and_punctuation() {
    let word = "<w:document xmlns:w='w'><w:p><w:r><w:t>L’été re</w:t></w:r><w:r><w:t>vient.</w:t></w:r>\
                <w:del><w:r><w:delText>Non</w:delText></w:r></w:del></w:p><w:p><w:t>Enfin&#32;!</w:t></w:p></w:document>";
    for script in [
        zipped("word/document.xml", word),
        zipped("content.xml", "<o xmlns:t='t'><t:h>L’été<t:s/>revient.</t:h><t:p>Enfin !</t:p></o>"),
        br"{\rtf1{\fonttbl\f0 Arial;}{\*\generator x}\b L\rquote \'e9t\u233? revient.\b0\par Enfin !}".to_vec(),
        "<html><head><title>x</title></head><p>L’&eacute;t<b>é</b> revient.</p><p>Enfin !</p></html>".into(),
        "# L’été re-\r\nvient.\r\n• **Enfin** !".into(),
        write(&srt(&[(1.0, 2.0, "L’été revient."), (3.0, 4.0, "[vent]"), (5.0, 6.0, "Enfin !")]), Format::Stl),
    ] {
        let text = script_text(&script).unwrap();
        assert_eq!(text.split_whitespace().collect::<Vec<_>>().join(" "), "L’été revient. Enfin !");
    }
    for (bytes, named) in [(b"%PDF-1.7".to_vec(), "PDF"), (zipped("xl/workbook.xml", ""), "Excel")] {
        assert!(script_text(&bytes).unwrap_err().to_string().contains(named));
    }
}
