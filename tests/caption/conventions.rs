//! Shot changes, music, silence, colours and names.

use cartouche::check::Rules;
use cartouche::settings::{JobSettings, Rule};
use cartouche::timeline::{Colour, Cue, CueKind, Duration, Event, EventKind, Subtitles, Time, Transcript};
use serde_json::json;

use crate::{CONFIG, caption, lines, settings, spoken};

const DEBATE: &str = "S1> Bonsoir à tous et merci d'être avec nous. S2> Les règles de ce débat sont simples. \
    Chacun aura le même temps de parole. S1> Nous commençons par le travail.";

fn event(kind: EventKind, start: f64, end: f64) -> Event {
    Event { kind, start: start.into(), end: end.into() }
}

/// The debate, in English from "Nous", then music from 20 to 40 s and nothing until 70 s.
fn programme() -> Transcript {
    let mut transcript = spoken(DEBATE, 13.0);
    transcript.words.iter_mut().rev().take(5).for_each(|word| word.language = Some("en".into()));
    let events = vec![event(EventKind::Music, 20.0, 40.0)];
    Transcript { events, duration: Some(Duration::from_seconds(70.0)), ..transcript }
}

fn colour(cue: &Cue) -> Colour {
    cue.lines[0].spans[0].colour
}

fn broken(subtitles: &Subtitles, transcript: &Transcript) -> Vec<Rule> {
    let rules = Rules::new(&settings(json!({})), subtitles.frame_rate.unwrap());
    let findings = rules.conventions(&subtitles.cues.iter().collect::<Vec<_>>(), Some(transcript));
    let mut broken: Vec<_> = findings.into_iter().flatten().map(|finding| finding.0).collect();
    broken.sort();
    broken.dedup();
    broken
}

#[test]
fn a_cue_starts_on_a_near_cut_and_the_one_before_ends_just_short_of_it() {
    let (mut transcript, csa) = (spoken(DEBATE, 12.0), settings(json!({})));
    let free = caption(&transcript, &csa);
    let (early, late) = (Duration::from_millis(240), Duration::from_millis(200));
    transcript.shots = vec![free.cues[2].start + late, free.cues[1].start - early];
    let cues = caption(&transcript, &csa).cues;
    assert_eq!([cues[2].start, cues[1].start], transcript.shots[..]);
    assert_eq!(cues[1].start - cues[0].end, Duration::from_millis(160));
    assert_eq!(caption(&transcript, &settings(json!({"shots": false}))), free);
}

#[test]
fn music_silence_and_another_language_are_shown_and_checked() {
    let transcript = programme();
    let subtitles = caption(&transcript, &settings(json!({})));
    let [.., english, music, silence] = &subtitles.cues[..] else { panic!("{subtitles:?}") };
    assert_eq!([&subtitles.cues[0], english].map(colour), [Colour::White, Colour::Green]);
    assert_eq!((music.kind, colour(music), music.start), (CueKind::Music, Colour::Magenta, Time::from(20.0)));
    assert_eq!((silence.kind, silence.start), (CueKind::Silence, Time::from(40.0)));
    assert_eq!(silence.lines[0].text(), "...");
    assert_eq!(broken(&subtitles, &transcript), []);
}

#[test]
fn ted_has_none_of_it() {
    let speakers = json!({"S1": {"name": "Anne", "colour": "cyan"}});
    let ted = settings(json!({"profile": "ted", "strategy": "direct", "speakers": speakers}));
    let subtitles = caption(&programme(), &ted);
    assert_eq!(lines(&subtitles).join(" "), DEBATE.replace("S1> ", "").replace("S2> ", ""));
    assert!(subtitles.cues.iter().all(|cue| colour(cue) == Colour::White));
    let shots = vec![subtitles.cues[1].start + Duration::from_millis(200)];
    assert_eq!(caption(&Transcript { shots, ..programme() }, &ted), subtitles);
    assert_eq!(broken(&subtitles, &programme()), [Rule::SpeakerChange, Rule::Colour, Rule::Music, Rule::Silence]);
}

#[test]
fn neither_an_unrecognised_voice_nor_a_programme_without_words_is_a_silence() {
    let (mut transcript, csa) = (programme(), settings(json!({})));
    transcript.events = vec![event(EventKind::Unrecognised, 25.0, 55.0)];
    assert!(caption(&transcript, &csa).cues.iter().all(|cue| cue.kind == CueKind::Speech));
    transcript.words.clear();
    assert_eq!(caption(&transcript, &csa).cues, []);
}

#[test]
fn a_speaker_has_a_colour_and_the_name_opens_the_first_turn_or_live_each() {
    let speakers = json!({"S1": {"name": "A. Martin"}, "S2": {"colour": "yellow"}});
    for (strategy, names) in [("direct", 2), ("stock", 1)] {
        let subtitles = caption(&spoken(DEBATE, 12.0), &settings(json!({"strategy": strategy, "speakers": speakers})));
        let lines = lines(&subtitles);
        assert_eq!(lines.iter().filter(|line| line.starts_with("-A. Martin : ")).count(), names, "{lines:?}");
        let spans = subtitles.cues.iter().flat_map(|cue| &cue.lines).flat_map(|line| &line.spans);
        let yellow: Vec<_> = spans.filter(|span| span.colour == Colour::Yellow).map(|span| &*span.text).collect();
        assert_eq!(yellow.join(" "), "-Les règles de ce débat sont simples. Chacun aura le même temps de parole.");
    }
}

#[test]
fn a_name_is_one_short_line_and_a_colour_is_not_black() {
    for speaker in [json!({"name": "a".repeat(33)}), json!({"name": "a\n\nb"}), json!({"colour": "black"})] {
        let options = serde_json::from_value(json!({"speakers": {"S1": speaker}})).unwrap();
        let message = JobSettings::resolve(options, &CONFIG).unwrap_err().to_string();
        assert!(message.starts_with("speakers: ") && message.contains("S1"), "{message}");
    }
}
