//! The pairs and their labels, where subtitles stray from the speech.

use cartouche::corpus::{Dialogue, Paired};
use cartouche::formats::{self, Format, ReadOptions};
use cartouche::timeline::{Time, Transcript, Word};
use serde_json::{Value, json};

use crate::made_up::{Programme, WORD_SECONDS};
use crate::{Desk, common, words};

fn paired(programme: &Programme, format: Format, seconds_late: f64) -> Vec<Value> {
    let desk = Desk::new();
    desk.put("a.transcript.json", programme.transcript());
    desk.put(&format!("a.{}", format.extension()), programme.subtitles(format, seconds_late));
    desk.add();
    desk.pairs()
}

/// The share of the subtitles' words that are in a pair, and the share of the pairs' words whose labels are right.
fn judged(programme: &Programme, pairs: &[Value]) -> (f64, f64) {
    let words: Vec<&Value> = pairs.iter().flat_map(words).collect();
    let truth = |word: &Value| &programme.0[(word["start"].as_f64().unwrap() / WORD_SECONDS).round() as usize];
    let is_right =
        |word: &&&Value| word["kept"] == truth(word).after.is_some() && word["break"] == json!(truth(word).after);
    let shown = programme.0.iter().filter(|said| said.after.is_some()).count();
    let found = words.iter().filter(|word| truth(word).after.is_some()).count();
    (found as f64 / shown as f64, words.iter().filter(is_right).count() as f64 / words.len() as f64)
}

#[test]
fn subtitles_that_run_late_or_start_at_ten_hours_give_the_same_pairs_in_any_format() {
    let programme = Programme::new(1, 30, 0.1, |_| false);
    let on_time = paired(&programme, Format::Srt, 0.0);
    assert!(judged(&programme, &on_time).0 > 0.95);
    let cases = [(Format::Vtt, 10.0), (Format::Json, 10.0), (Format::Tagged, 0.0)];
    for (format, late) in
        cases.into_iter().chain([Format::Stl, Format::Ttml, Format::Srt].map(|format| (format, 36_000.0)))
    {
        assert_eq!(paired(&programme, format, late), on_time, "{format:?}, {late} s late");
    }
}

#[test]
fn passages_that_were_not_subtitled_are_in_no_pair() {
    let programme = Programme::new(2, 200, 0.0, |sentence| matches!(sentence, ..20 | 50..130 | 140 | 150..153 | 190..));
    let pairs = paired(&programme, Format::Srt, 10.0);
    assert_eq!((pairs.len(), judged(&programme, &pairs)), (86, (1.0, 1.0)));
}

#[test]
fn subtitles_a_quarter_shorter_than_the_speech_are_paired_and_their_dropped_words_found() {
    let programme = Programme::new(3, 200, 0.27, |_| false);
    let (found, right) = judged(&programme, &paired(&programme, Format::Srt, 0.0));
    assert!(found > 0.85 && right > 0.97, "{found} of the subtitles were paired, and {right} of the labels are right");
}

#[test]
fn two_hours_with_every_fault_at_once_are_paired() {
    let programme = Programme::new(4, 1200, 0.27, |sentence| sentence % 300 > 260);
    assert!(programme.0.len() as f64 * WORD_SECONDS > 7200.0);
    let (found, right) = judged(&programme, &paired(&programme, Format::Stl, 36_010.0));
    assert!(found > 0.85 && right > 0.97, "{found} of the subtitles were paired, and {right} of the labels are right");
}

#[test]
fn another_programmes_subtitles_are_refused() {
    let desk = Desk::new();
    desk.put("a.json", Programme::new(5, 40, 0.0, |_| false).transcript());
    desk.put("a.srt", Programme::new(6, 40, 0.0, |_| false).subtitles(Format::Srt, 0.0));
    let message = common::refusal(&mut desk.command("corpus add archive"));
    assert!(message.contains("a.srt") && message.contains("another programme's"), "{message}");
    assert!(common::refusal(&mut desk.command("corpus export")).contains("no pairs"));
}

/// Each pair's source, with `[dropped]` and `rewritten?` words and its breaks, and then its target.
fn shown(speech: &str, cues: &[&str]) -> (String, Vec<String>) {
    let desk = Desk::new();
    let said = speech
        .split(' ')
        .zip(0..)
        .map(|(text, n)| Word::new(text, Time::from_millis(n * 300), Time::from_millis(n * 300 + 300)));
    desk.put("a.json", formats::json::write(&Transcript::new("fr", said.collect())));
    let cue = |(text, n): (&&str, u32)| format!("00:00:{n:02},000 --> 00:00:{n:02},900\n{text}\n\n");
    desk.put("a.srt", cues.iter().zip(1..).map(cue).collect::<String>());
    let word = |word: &Value| {
        let text = word["text"].as_str().unwrap();
        let text = word["kept"]
            .as_bool()
            .map_or(format!("{text}?"), |kept| if kept { text.into() } else { format!("[{text}]") });
        text + word["break"].as_str().map_or("", |after| {
            if after == "line" {
                " /"
            } else if after == "cue" {
                " //"
            } else {
                ""
            }
        })
    };
    let outcome = desk.add();
    let sides = |pair: &Value| {
        [words(pair).iter().map(word).collect::<Vec<_>>().join(" "), pair["target"].as_str().unwrap().into()]
    };
    (outcome, desk.pairs().iter().flat_map(sides).map(|side| side.replace('\u{a0}', " ")).collect())
}

#[test]
fn labels_tell_dropped_words_from_rewritten_ones_whatever_the_case_and_punctuation() {
    let (outcome, pairs) = shown(
        "Alors euh nous nous organisons peut être deux trains pour les régions. Je ne ai pas d'autre réponse. \
         C'est une chose absolument inouïe et sans précédent. Attention il gèle à Lyon.",
        &[
            "-G. Attal : NOUS organisons\npeut-être 2 trains",
            "pour les regions !",
            "<font color=\"red\">Une porte claque.</font>\nJ'ai pas d'autre réponse.",
            "<font color=\"magenta\">Musique douce</font>",
            "-Marie : Du jamais-vu.",
            "Rires",
            "Attention : il gèle à Lyon.",
        ],
    );
    let expected = [
        "[Alors] [euh] [nous] nous organisons / peut être deux? trains // pour les régions. //",
        "NOUS organisons <eol> peut-être 2 trains <eob> pour les regions ! <eob>",
        "Je [ne] ai pas d'autre réponse. //",
        "J'ai pas d'autre réponse. <eob>",
        "Attention il gèle à Lyon. //",
        "Attention : il gèle à Lyon. <eob>",
    ];
    assert_eq!(pairs, expected);
    assert!(outcome.contains("3 pairs, 1 filtered"), "{outcome}");
}

#[test]
fn a_reverse_models_text_is_labelled_and_filtered_as_speech_is_but_not_counted_as_speech() {
    let subtitles =
        "Il pleut <eol> sur Brest. <eob> Il neige. <eob> Le vent se lève à Nice. <eob> Tom & Léa dorment. <eob>";
    let dialogue = Dialogue::read(subtitles.as_bytes(), &ReadOptions::default(), None).unwrap();
    let written = [Some("Alors il pleut sur Brest."), None, Some("Tout autre chose."), Some("Tom & Léa dorment.")];
    let paired = Paired::back_translated(&dialogue, |targets| {
        assert_eq!((targets.len(), targets[0]), (4, "Il pleut <eol> sur Brest. <eob>"));
        Ok(written.map(|text| text.map(String::from)).into())
    });
    let Paired { pairs, counts, .. } = paired.unwrap();
    assert_eq!((counts.pairs, counts.filtered, counts.said.words), (2, 2, 0), "{pairs}");
    let first = &common::records(&pairs)[0];
    assert!(words(first).iter().map(|word| &word["kept"]).eq(&[false, true, true, true, true].map(Value::from)));
}
