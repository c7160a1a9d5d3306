//! What holds for every Transcript, however odd.

use cartouche::check::Rules;
use cartouche::settings::{Condense, JobSettings};
use cartouche::text::words;
use cartouche::timeline::{Colour, Event, EventKind, Flag, Line, Style, Subtitles, Transcript, Word};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::{caption, lines, settings};

fn text() -> impl Strategy<Value = String> {
    let french = "le de que il est vraiment très maison Paris, Jean Dupont euh, bon, enfin Alors, et pas. non vingt \
        cent pour l' aujourd'hui ? « » - -Oui. 1 500 13,60 € … anticonstitutionnellement";
    prop_oneof![
        30 => select(french.split(' ').collect::<Vec<_>>()).prop_map(String::from),
        1 => "[a-zé€…/-]{30,90}",
        1 => "[日本語のです、。]{1,50}",
        1 => "[กขคนี้ไม่]{1,60}",
        2 => "(?s).{0,12}",
    ]
}

/// The time from the last word's start to this one's, and its length.
fn times() -> impl Strategy<Value = (f64, f64)> {
    let odd = || prop_oneof![Just(0.0), -3.0..30.0, -2000.0..2000.0, select(vec![1e300, -1e300, f64::NAN])];
    (prop_oneof![8 => 0.0..0.5, 1 => odd()], prop_oneof![6 => 0.0..0.5, 1 => odd()])
}

/// Speech with cuts, music, unrecognised voices and words in another language.
fn transcript() -> impl Strategy<Value = Transcript> {
    let shots = prop::collection::vec(-1.0..30.0, 0..30);
    let event = (select(vec![EventKind::Music, EventKind::Music, EventKind::Unrecognised]), -5.0..60.0, -2.0..30.0);
    (speech(), shots, prop::collection::vec(event, 0..4), 0..60usize).prop_map(|(mut speech, shots, events, from)| {
        speech.words.iter_mut().skip(from).take(4).for_each(|word| word.language = Some("de".into()));
        let event =
            |(kind, start, length): (_, f64, f64)| Event { kind, start: start.into(), end: (start + length).into() };
        let (shots, events) = (shots.into_iter().map(Into::into).collect(), events.into_iter().map(event).collect());
        Transcript { shots, events, ..speech }
    })
}

fn speech() -> impl Strategy<Value = Transcript> {
    let word = (text(), times(), prop::option::weighted(0.1, 0..3u8), prop::bool::weighted(0.05));
    let pace = select(vec![0.0, 0.1, 1.0, 1.0, 3.0]);
    let duration = prop::option::of(0.0..60.0);
    (prop::collection::vec(word, 0..60), pace, duration, select(vec!["fr", "fr", "en", "ja"])).prop_map(
        |(words, pace, duration, language)| {
            let mut at = 0.0;
            let word = |(text, (step, length), speaker, coloured): (String, (f64, f64), Option<u8>, bool)| {
                let start = at + step * pace;
                at = if step.abs() < 100.0 { start } else { at };
                Word {
                    speaker: speaker.map(|number| format!("S{number}")),
                    style: coloured.then(|| Style { colour: Colour::Yellow, ..Style::default() }),
                    ..Word::new(text, start.into(), (start + length).into())
                }
            };
            Transcript {
                duration: duration.map(Into::into),
                ..Transcript::new(language, words.into_iter().map(word).collect())
            }
        },
    )
}

fn job(condense: &'static str) -> impl Strategy<Value = JobSettings> {
    let profile = select(vec!["csa", "arte", "netflix-fr", "ted"]);
    let rate = select(vec!["25", "23.976", "29.97", "50", "5"]);
    let model = prop::option::weighted(0.2, Just("rules"));
    let shape = prop::option::weighted(0.3, (10..50usize, 1..4usize));
    (profile, rate, model, shape).prop_map(move |(profile, rate, model, shape)| {
        let mut settings =
            settings(json!({"profile": profile, "frame_rate": rate, "caption_model": model, "condense": condense}));
        if let Some(shape) = shape {
            (settings.profile.line_width, settings.profile.max_lines) = shape;
        }
        settings
    })
}

fn assert_legal(subtitles: &Subtitles, settings: &JobSettings) {
    let rules = Rules::new(settings, subtitles.frame_rate.unwrap());
    let profile = &rules.profile;
    for cue in &subtitles.cues {
        assert!((1..=profile.max_lines).contains(&cue.lines.len()), "{cue:?}");
        for line in &cue.lines {
            assert!(!line.text().is_empty() && rules.line_length(line) <= profile.line_width, "{cue:?}");
            assert!(rules.room_for(&line.text()) <= profile.line_width, "{cue:?}");
        }
        assert!(cue.start.micros() >= 0 && cue.start < cue.end, "{cue:?}");
        assert!(!rules.is_under(cue.duration(), profile.min_duration), "{cue:?}");
        assert!(!rules.is_over(cue.duration(), profile.max_duration), "{cue:?}");
        assert!([cue.start, cue.end].iter().all(|&time| rules.rate.time_of(rules.rate.nearest_frame(time)) == time));
        assert_eq!(cue.flags.contains(&Flag::Fast), rules.is_too_fast(cue.characters(), cue.duration()));
    }
    for pair in subtitles.cues.windows(2) {
        assert!(
            pair[0].end <= pair[1].start && !rules.is_under(pair[1].start - pair[0].end, profile.min_gap),
            "{pair:?}"
        );
    }
    assert!(subtitles.cues.iter().filter_map(|cue| cue.words).is_sorted_by_key(|[_, last]| last));
}

/// Each word with a letter in it falls in the range of some cue.
fn assert_accounted_for(transcript: &Transcript, subtitles: &Subtitles) {
    for (index, word) in transcript.words.iter().enumerate().filter(|(_, word)| !words::key(&word.text).is_empty()) {
        let mut ranges = subtitles.cues.iter().filter_map(|cue| cue.words);
        assert!(ranges.any(|[first, last]| (first..=last).contains(&index)), "{word:?}");
    }
}

/// The cues' letters and marks with every edit undone. Spaces and dashes are the layout's, and are left out.
fn undone(subtitles: &Subtitles) -> String {
    let mut all = String::new();
    for cue in subtitles.cues.iter().filter(|cue| cue.words.is_some()) {
        let mut text: Vec<char> = cue.lines.iter().map(Line::text).collect::<Vec<_>>().join(" ").chars().collect();
        for edit in cue.edits.iter().rev() {
            let shown: String = text.splice(edit.at..edit.at + edit.shown.chars().count(), edit.said.chars()).collect();
            assert_eq!(shown, edit.shown);
        }
        all.extend(text.into_iter().filter(|&c| !c.is_whitespace() && c != '-'));
    }
    all
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2022), failure_persistence: None, cases: 128, ..Default::default() })]

    #[test]
    fn verbatim_cues_are_legal_and_hold_every_word_in_order(transcript in transcript(), settings in job("verbatim")) {
        let mut subtitles = caption(&transcript, &settings);
        assert_legal(&subtitles, &settings);
        assert_accounted_for(&transcript, &subtitles);
        subtitles.cues.retain(|cue| cue.words.is_some());
        let said: String = transcript.words.iter().map(|word| words::key(&word.text)).collect();
        prop_assert_eq!(words::key(&lines(&subtitles).concat()), said);
    }

    #[test]
    fn cues_with_names_and_colours_are_legal(transcript in transcript(), mut settings in job("standard"), name in "[a-zé€… <&]{0,32}") {
        let speakers = json!({"S0": {"name": name, "colour": "cyan"}, "S1": {"name": "A. Martin"}});
        settings.options.speakers = serde_json::from_value(speakers).unwrap();
        settings.options.strategy = Some(cartouche::settings::Strategy::Direct);
        let subtitles = caption(&transcript, &settings);
        assert_legal(&subtitles, &settings);
        assert_accounted_for(&transcript, &subtitles);
    }

    #[test]
    fn condensed_cues_are_legal_and_their_edits_can_be_undone_exactly(transcript in transcript(), mut settings in job("standard")) {
        let subtitles = caption(&transcript, &settings);
        assert_legal(&subtitles, &settings);
        assert_accounted_for(&transcript, &subtitles);
        settings.options.condense = Some(Condense::Verbatim);
        prop_assert_eq!(undone(&subtitles), undone(&caption(&transcript, &settings)));
    }
}
