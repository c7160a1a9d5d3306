//! Faults that users of other subtitle tools report, and what the charter asks of speakers and sounds.

use cartouche::caption::transcript_of;
use cartouche::timeline::{Colour, CueKind, Duration, Event, EventKind, Flag, Subtitles, Transcript, Word};
use serde_json::json;

use crate::{caption, lines, settings, spoken};

fn verbatim(transcript: &Transcript) -> Subtitles {
    caption(transcript, &settings(json!({"condense": "verbatim"})))
}

fn timed(words: &[(&str, f64, f64)]) -> Transcript {
    Transcript::new("fr", words.iter().map(|&(text, start, end)| Word::new(text, start.into(), end.into())).collect())
}

#[test]
fn a_word_after_a_long_silence_shows_when_it_is_said() {
    let cues = verbatim(&timed(&[("Oui.", 0.5, 0.8), ("Bonsoir.", 13.0, 13.5)])).cues;
    assert!(cues[0].end.seconds() < 2.0 && cues[1].start.seconds() == 13.0, "{cues:?}");
}

#[test]
fn no_line_width_parts_a_word_or_strands_a_question_mark() {
    let pieces = "Comment puis -je vous aider aujourd 'hui ?";
    for width in 13..=45 {
        let mut settings = settings(json!({"condense": "verbatim"}));
        settings.profile.line_width = width;
        let lines = lines(&caption(&spoken(pieces, 12.0), &settings));
        assert_eq!(lines.join(" "), "Comment puis-je vous aider aujourd'hui ?");
        assert!(lines.iter().all(|line| !line.starts_with('?') && line.chars().count() <= width), "{lines:?}");
    }
}

#[test]
fn numbers_stay_whole_and_timed() {
    for width in 10..=36 {
        let mut settings = settings(json!({}));
        settings.profile.line_width = width;
        let subtitles = caption(&spoken("2024 : 13,60 € et 1 500 personnes", 10.0), &settings);
        for number in ["2024 :", "13,60 €", "1 500"] {
            assert!(lines(&subtitles).iter().any(|line| line.contains(number)), "{subtitles:?}");
        }
        assert_eq!(subtitles.cues[0].start.seconds(), 2.0);
    }
}

#[test]
fn two_hundred_words_with_no_punctuation_give_legal_lines_that_end_well() {
    let text = "nous avons vu le maire de la ville qui parlait avec les habitants du quartier sur la place du marché ";
    let lines = lines(&verbatim(&spoken(&text.repeat(10), 14.0)));
    assert_eq!(lines.join(" "), text.repeat(10).trim());
    for line in &lines {
        let last = line.rsplit(' ').next().unwrap();
        assert!(
            line.chars().count() <= 36 && !["le", "la", "les", "de", "du", "avec", "sur"].contains(&last),
            "{lines:?}"
        );
    }
}

#[test]
fn wild_times_give_no_empty_reversed_or_half_hour_cue() {
    let words =
        [("Il", 1.0, 1.0), ("pleut", 1.2, 0.1), ("sur", 1800.0, 1800.2), ("la", 1.5, 2.5), ("ville.", 1.7, 1800.0)];
    let subtitles = verbatim(&timed(&words));
    let cue = &subtitles.cues[0];
    assert_eq!(lines(&subtitles), ["Il pleut sur la ville."]);
    assert!(cue.start.seconds() == 1.0 && (1.5..5.0).contains(&cue.duration().seconds()), "{cue:?}");
}

#[test]
fn the_break_is_at_the_comma() {
    let subtitles = verbatim(&spoken("Je n'ai pas d'argent sur moi, revenez demain.", 14.0));
    assert_eq!(lines(&subtitles), ["Je n'ai pas d'argent sur moi,", "revenez demain."]);
}

#[test]
fn a_language_without_spaces_gets_none_and_is_cut_at_its_marks() {
    let text = "今日は東京で大きな会議が開かれました、各国の代表が気候変動について話し合いました。";
    let whole = Transcript { language: "ja".into(), ..timed(&[(text, 1.0, 8.0)]) };
    let pieces =
        text.chars().enumerate().map(|(i, c)| Word::new(c, (i as f64 / 5.0).into(), (i as f64 / 5.0 + 0.2).into()));
    for transcript in [whole, Transcript::new("ja", pieces.collect())] {
        let lines = lines(&verbatim(&transcript));
        assert_eq!(lines.concat(), text);
        assert!(lines.iter().all(|line| line.chars().count() <= 18 && !line.starts_with(['、', '。'])), "{lines:?}");
    }
}

#[test]
fn each_voice_opens_a_line_with_the_profiles_dash() {
    let dialogue = spoken("A> Tu viens ? B> Non. A> Pourquoi ?", 13.0);
    assert_eq!(lines(&verbatim(&dialogue)), ["-Tu viens ?", "-Non.", "-Pourquoi ?"]);
    assert_eq!(lines(&caption(&dialogue, &settings(json!({"profile": "netflix-fr"}))))[1], "- Non.");
    assert_eq!(lines(&verbatim(&spoken("- Tu viens ? - Non.", 13.0))), ["-Tu viens ?", "-Non."]);
}

#[test]
fn words_that_the_recogniser_doubts_flag_their_cue() {
    let mut transcript = timed(&[("Bonsoir.", 1.0, 1.5), ("Merci.", 10.0, 10.5)]);
    transcript.events.push(Event { kind: EventKind::Doubtful, start: 9.0.into(), end: 12.0.into() });
    let flags: Vec<_> = verbatim(&transcript).cues.into_iter().map(|cue| cue.flags).collect();
    assert_eq!(flags, [vec![], vec![Flag::Doubtful]]);
}

#[test]
fn the_last_cue_leaves_the_end_of_the_programme_clear() {
    let transcript = Transcript { duration: Some(Duration::from(10.0)), ..timed(&[("Bonsoir.", 8.2, 8.8)]) };
    assert_eq!(verbatim(&transcript).cues[0].end.seconds(), 9.0);
}

#[test]
fn the_baseline_breaks_as_the_thesis_does() {
    let text =
        "Oui, euh, le ministre est arrivé, mais il ne parlera pas avant la fin de la réunion de ce soir. Bonsoir.";
    let subtitles = caption(&spoken(text, 18.0), &settings(json!({"caption_model": "rules"})));
    let expected =
        ["Oui, euh, le ministre est", "arrivé, mais il ne parlera pas", "avant la fin de la réunion de ce", "soir."];
    assert_eq!(lines(&subtitles)[..4], expected);
    assert_eq!(subtitles.cues.iter().map(|cue| cue.lines.len()).collect::<Vec<_>>(), [2, 2, 1]);
}

#[test]
fn subtitles_captioned_again_keep_their_sounds_colours_and_dashes() {
    let cue = |start: f64, kind: &str, colour: &str, texts: &[&str]| {
        let lines: Vec<_> = texts.iter().map(|text| json!({"spans": [{"text": text, "colour": colour}]})).collect();
        json!({"start": start, "end": start + 2.5, "kind": kind, "lines": lines})
    };
    let cues = [
        cue(1.0, "speech", "yellow", &["-Qui est là", "-C'est moi."]),
        cue(4.0, "sound", "red", &["On frappe"]),
        cue(7.0, "silence", "white", &["..."]),
        cue(10.0, "music", "magenta", &["Musique douce"]),
    ];
    let before: Subtitles = serde_json::from_value(json!({"cues": cues})).unwrap();
    let after = caption(&transcript_of(&before), &settings(json!({})));
    assert_eq!(lines(&after), lines(&before));
    let styles: Vec<_> = after.cues.iter().map(|cue| (cue.kind, cue.lines[0].spans[0].colour)).collect();
    let last = [(CueKind::Sound, Colour::Red), (CueKind::Silence, Colour::White), (CueKind::Music, Colour::Magenta)];
    assert!(styles[0] == (CueKind::Speech, Colour::Yellow) && styles.ends_with(&last), "{styles:?}");
}
