//! Places and colours, from Transcripts written here.

use cartouche::caption::Captioner;
use cartouche::check;
use cartouche::models::Cache;
use cartouche::progress::Progress;
use cartouche::settings::{Config, JobSettings, Rule};
use cartouche::timeline::{
    Area, Colour, Cue, Event, EventKind, Flag, Position, Sighting, Sightings, Subtitles, Transcript, Word,
};
use serde_json::{Value, json};

const STRAP: [f32; 4] = [0.08, 0.78, 0.5, 0.88];
const CLOSE_UP: [f32; 4] = [0.4, 0.2, 0.6, 0.5];
const DISTANT: [f32; 4] = [0.4, 0.2, 0.44, 0.27];

fn seen(start: f64, end: f64, [left, top, right, bottom]: [f32; 4]) -> Sighting {
    Sighting { start: start.into(), end: end.into(), area: Area { left, top, right, bottom } }
}

/// One sentence for each letter of `voices`, which names its speaker. Sentence `n` is said from 2n + 1 s for 1.5 s.
fn programme(voices: &str, text: &[Sighting], faces: &[Sighting]) -> Transcript {
    let words = voices.chars().zip(0..).flat_map(|(voice, sentence)| {
        ["Le", "train", "part."].into_iter().zip(0..).map(move |(text, word)| {
            let start = f64::from(2 * sentence + 1) + 0.5 * f64::from(word);
            Word { speaker: Some(voice.into()), ..Word::new(text, start.into(), (start + 0.5).into()) }
        })
    });
    let picture = Sightings { until: 1000.0.into(), text: text.into(), faces: faces.into() };
    Transcript { picture: Some(picture), ..Transcript::new("fr", words.collect()) }
}

fn settings(mut options: Value) -> JobSettings {
    options["caption_model"] = "rules".into();
    JobSettings::resolve(serde_json::from_value(options).unwrap(), &Config::load(None).unwrap()).unwrap()
}

fn caption(transcript: &Transcript, options: Value) -> Subtitles {
    let (cache, progress) = (Cache::open(&Config::load(None).unwrap()).unwrap(), Progress::silent());
    let mut captioner = Captioner::load(Some("rules"), &cache, &progress).unwrap();
    captioner.caption(transcript, &settings(options), &progress).unwrap()
}

/// Each cue's row, or `T` at the top. Two voices take turns, so that each sentence is a cue.
fn rows(count: usize, text: &[Sighting]) -> String {
    let cues = caption(&programme(&"AB".repeat(count)[..count], text, &[]), json!({})).cues;
    cues.iter().map(|cue| if cue.position == Position::Top { "T".into() } else { cue.row.to_string() }).collect()
}

/// The initial of each sentence's colour.
fn colours(voices: &str, faces: &[Sighting], options: Value) -> String {
    let cues = caption(&programme(voices, &[], faces), options).cues;
    let spans = cues.iter().flat_map(|cue| &cue.lines).flat_map(|line| &line.spans);
    spans.map(|span| format!("{:?}", span.colour)[..1].repeat(span.text.matches("train").count())).collect()
}

#[test]
fn a_cue_rises_just_above_a_strap_while_it_shows() {
    // Four rows up, a cue ends at 76.7% of the height. Three would leave it at 80%.
    assert_eq!(rows(5, &[seen(3.0, 6.5, STRAP)]), "04400");
}

#[test]
fn a_cue_goes_to_the_top_only_if_it_must_and_stays_if_nowhere_is_clear() {
    assert_eq!(rows(2, &[seen(0.0, 2.7, [0.1, 0.55, 0.9, 0.9])]), "T0");
    assert_eq!(rows(2, &[seen(0.0, 9.0, [0.1, 0.1, 0.9, 0.9])]), "00");
}

#[test]
fn logos_and_text_that_is_out_of_the_way_move_nothing() {
    for area in [[0.78, 0.8, 0.88, 0.88], [0.1, 0.05, 0.9, 0.15], [0.0, 0.89, 1.0, 0.97], [0.1, 0.5, 0.6, 0.6]] {
        assert_eq!(rows(2, &[seen(0.0, 9.0, area)]), "00", "{area:?}");
    }
}

#[test]
fn cues_do_not_hop_between_straps_that_follow_closely() {
    assert_eq!(rows(7, &[seen(0.0, 2.5, STRAP), seen(5.0, 6.5, STRAP), seen(13.0, 15.0, STRAP)]), "4440004");
    let higher = seen(2.9, 6.6, [0.08, 0.78, 0.5, 0.83]);
    assert_eq!(rows(4, &[seen(0.0, 2.5, STRAP), higher, seen(7.0, 8.5, STRAP)]), "4444");
    let ticker = seen(0.0, 99.0, [0.0, 0.84, 1.0, 0.92]);
    assert_eq!(rows(6, &[ticker, seen(0.0, 2.5, STRAP), seen(7.0, 8.5, STRAP)]), "444422");
}

#[test]
fn check_warns_of_a_cue_that_hides_text() {
    let transcript = programme("ABA", &[seen(3.0, 4.5, STRAP)], &[]);
    let hiding = |options| {
        let report = check::report(&caption(&transcript, options), Some(&transcript), &settings(json!({})));
        let hides =
            |cue: &check::CueReport| cue.findings.iter().any(|found| found.rule == Rule::HidesText && !found.hard);
        report.cues.iter().map(hides).collect::<Vec<_>>()
    };
    assert_eq!(hiding(json!({"picture": false})), [false, true, false]);
    assert_eq!(hiding(json!({})), [false; 3]);
}

#[test]
fn a_turn_with_no_one_in_the_picture_is_yellow() {
    let faces = [seen(0.0, 4.8, CLOSE_UP), seen(8.8, 13.0, DISTANT)];
    assert_eq!(colours("AABBCC", &faces, json!({})), "WWYYWW");
}

#[test]
fn a_speaker_stays_white_through_a_cutaway_but_not_through_a_long_passage_of_pictures() {
    assert_eq!(colours("AAAAAA", &[seen(0.0, 4.8, CLOSE_UP), seen(8.8, 13.0, CLOSE_UP)], json!({})), "WWWWWW");
    assert_eq!(colours("AAAAAAAAA", &[seen(0.0, 10.8, CLOSE_UP)], json!({"genre": "journal"})), "WWWWWYYYY");
}

#[test]
fn a_voice_that_is_never_seen_is_cyan_in_a_report_even_as_faces_pass() {
    let faces = [seen(3.0, 4.5, DISTANT), seen(8.8, 12.8, CLOSE_UP)];
    assert_eq!(colours("AAAABBAAA", &faces, json!({"genre": "documentaire"})), "CCCCWWCCC");
    assert_eq!(colours("AAAABBAAA", &faces, json!({"genre": "fiction"})), "YWYYWWYYY");
}

#[test]
fn only_a_white_passage_inside_a_voice_over_is_marked_for_review() {
    let transcript = programme("AAAABB", &[], &[seen(3.0, 4.5, DISTANT), seen(8.8, 12.8, CLOSE_UP)]);
    let cues = caption(&transcript, json!({})).cues;
    let marked: Vec<&Cue> = cues.iter().filter(|cue| cue.flags.contains(&Flag::MaybeOffScreen)).collect();
    assert!(matches!(marked[..], [Cue { words: Some([0..=3, 3..=11]), .. }]), "{marked:?}");
}

#[test]
fn speech_stays_white_where_the_picture_cannot_tell_or_the_job_says_so() {
    for options in [json!({"genre": "dessin-anime"}), json!({"picture": false}), json!({"profile": "ted"})] {
        assert_eq!(colours("AB", &[], options.clone()), "WW", "{options}");
    }
    assert_eq!(colours("ABC", &[], json!({"speakers": {"A": {"colour": "white"}, "B": {"colour": "cyan"}}})), "WCY");
    assert_eq!(colours(&"ABC".repeat(30), &[], json!({})), "W".repeat(90));

    let mut cut_short = programme("AB", &[], &[]);
    cut_short.picture = Some(Sightings { until: 2.6.into(), ..Sightings::default() });
    let cues = caption(&cut_short, json!({})).cues;
    assert_eq!(
        cues.iter().map(|cue| cue.lines[0].spans[0].colour).collect::<Vec<_>>(),
        [Colour::Yellow, Colour::White]
    );
}

#[test]
fn a_sound_is_a_stop_in_review_until_it_has_a_red_cue() {
    let sound = Event { kind: EventKind::Sound, start: 5.0.into(), end: 6.0.into() };
    let transcript = Transcript { events: vec![sound.clone()], ..programme("A", &[], &[]) };
    let mut subtitles = caption(&transcript, json!({}));
    assert_eq!(check::report(&subtitles, Some(&transcript), &settings(json!({}))).flags, [sound]);
    let cue = json!({"start": 5, "end": 7, "lines": [{"spans": [{"text": "Rires", "colour": "red"}]}]});
    subtitles.cues.push(serde_json::from_value(cue).unwrap());
    assert_eq!(check::report(&subtitles, Some(&transcript), &settings(json!({}))).flags, []);
}
