//! `cartouche conform`, and `check` against the speech, on a made-up programme whose true cue times are known.

#[path = "../common/mod.rs"]
mod common;

use std::process::Output;

use cartouche::timeline::{Colour, Cue, Flag, Line, Position, Subtitles, Time, Transcript, Word};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

const CUES: usize = 160;

/// Sentences of made-up words with the frequencies of a language, and a cue for each that drops and rewords some.
fn programme(seed: u64) -> (Transcript, Vec<Cue>) {
    let mut rng = StdRng::seed_from_u64(seed);
    let word = |rng: &mut StdRng| {
        let rank = 2000_f64.powf(rng.random()) as usize;
        let syllables = ["la", "mi", "to", "ru", "be", "do", "zi", "va", "fu", "go", "pe", "ka", "jo"];
        [rank / 169, rank / 13 % 13, rank % 13].iter().skip_while(|&&at| at == 0).map(|&at| syllables[at]).collect()
    };
    let (mut words, mut cues, mut now) = (Vec::<Word>::new(), Vec::new(), 2.0);
    for index in 0..CUES {
        let (start, mut shown) = (now, Vec::<String>::new());
        for _ in 0..rng.random_range(6..11) {
            let text: String = word(&mut rng);
            match rng.random_range(0..10) {
                0 | 1 => {}
                2 => shown.push(word(&mut rng)),
                _ => shown.push(text.clone()),
            }
            words.push(Word::new(text, now.into(), (now + 0.3).into()));
            now += 0.3;
        }
        words.last_mut().unwrap().text.push('.');
        let lines = shown.chunks(5).map(|line| Line::plain(line.join(" "))).collect();
        cues.push(Cue {
            start: start.into(),
            end: now.into(),
            speaker: Some(index.to_string()),
            lines,
            ..Cue::default()
        });
        now += rng.random_range(0.3..1.2);
    }
    (Transcript { duration: Some((now + 2.0).into()), ..Transcript::new("fr", words) }, cues)
}

fn moved(cues: &[Cue], mut place: impl FnMut(f64) -> f64) -> Vec<Cue> {
    let shifted = |cue: &Cue| {
        let start = Time::from_seconds(place(cue.start.seconds()));
        Cue { start, end: start + cue.duration(), ..cue.clone() }
    };
    cues.iter().map(shifted).collect()
}

/// The cues of `scenes`, each a range of cues, played one after another.
fn cut(cues: &[Cue], scenes: &[std::ops::Range<usize>]) -> Vec<Cue> {
    let mut all = Vec::<Cue>::new();
    for scene in scenes {
        let shift = all.last().map_or(2.0, |last| last.end.seconds() + 0.5) - cues[scene.start].start.seconds();
        all.extend(moved(&cues[scene.clone()], |time| time + shift));
    }
    all
}

fn run(arguments: &str, cues: &[Cue], language: &str, transcript: &Transcript) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, json: serde_json::Result<String>| std::fs::write(folder.path().join(name), json.unwrap());
    save("in.json", serde_json::to_string(&Subtitles::new(language, cues.to_vec()))).unwrap();
    save("speech.json", serde_json::to_string(transcript)).unwrap();
    let mut output = common::cartouche().current_dir(&folder).args(arguments.split(' ')).output().unwrap();
    output.stdout = std::fs::read(folder.path().join("out.json")).unwrap_or(output.stdout);
    output
}

const CONFORM: &str = "conform in.json speech.json --caption-model rules -o out.json";

/// The conformed cues, and what the command said.
fn conform(cues: &[Cue], language: &str, transcript: &Transcript) -> (Vec<Cue>, String) {
    let output = run(CONFORM, cues, language, transcript);
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{said}");
    (serde_json::from_slice::<Subtitles>(&output.stdout).unwrap().cues, said)
}

/// The exit status, the report's `speech`, and the findings that are not about layout or reading speed.
fn check(cues: &[Cue], transcript: &Transcript) -> (i32, Value, Vec<String>) {
    let output = run("check in.json --transcript speech.json --json", cues, "fr", transcript);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let lists = report["cues"].as_array().unwrap().iter().chain([&report]).map(|part| &part["findings"]);
    let findings = lists.flat_map(|list| list.as_array().unwrap());
    let rules = ["wrong_programme", "sync", "missing_speech", "negation", "number", "name"];
    let of_speech = findings.filter(|finding| rules.iter().any(|rule| finding["rule"] == *rule));
    let messages = of_speech.map(|finding| finding["message"].as_str().unwrap().to_owned()).collect();
    (output.status.code().unwrap(), report["speech"].clone(), messages)
}

/// The percentage of the `true_cues` that are among `found`, with their text, within half a second of their start.
fn percent_in_place(found: &[Cue], true_cues: &[Cue]) -> usize {
    let is_in_place = |cue: &&Cue| {
        let mut same = found.iter().filter(|other| (&other.speaker, &other.lines) == (&cue.speaker, &cue.lines));
        same.any(|other| (other.start - cue.start).seconds().abs() <= 0.5)
    };
    100 * true_cues.iter().filter(is_in_place).count() / true_cues.len()
}

#[test]
fn each_kind_of_fault_in_sync_is_named_by_check_and_mended_by_conform() {
    let (transcript, cues) = programme(1);
    let mut rng = StdRng::seed_from_u64(2);
    let mut lag = 6.0_f64;
    let wandering = |time| {
        lag = (lag + rng.random_range(-1.5..1.5)).clamp(3.0, 12.0);
        time + lag
    };
    for (spoilt, kind, message) in [
        (moved(&cues, |time| time + 6.0), "constant", "6.0 s late"),
        (moved(&cues, |time| time + 36_000.0), "constant", "36000.0 s late"),
        (moved(&cues, |time| time * 25.0 / 24.0), "drifts", "+4.17%"),
        (moved(&cues, |time| if time > 200.0 { time + 4.0 } else { time }), "jumps", "4.0 s late"),
        (cut(&cues, &[0..40, 100..130, 40..100, 130..CUES]), "jumps", "jumps 3 times"),
        (moved(&cues, wandering), "wanders", "wanders between"),
    ] {
        let (status, speech, findings) = check(&spoilt, &transcript);
        assert!(status == 1 && speech["sync"] == kind && findings[0].contains(message), "{speech} {findings:?}");
        let (conformed, said) = conform(&spoilt, "fr", &transcript);
        assert!(conformed.len() == CUES && percent_in_place(&conformed, &cues) >= 97, "{said}");
        let (status, _, findings) = check(&conformed, &transcript);
        assert_eq!((status, findings), (0, vec![]), "{kind}");
    }
}

#[test]
fn a_reworded_file_that_is_in_sync_passes_and_stays_where_it_is() {
    let (transcript, cues) = programme(3);
    let (status, speech, findings) = check(&cues, &transcript);
    assert_eq!((status, &speech["sync"], findings), (0, &"in_sync".into(), vec![]));
    let conformed = conform(&cues, "fr", &transcript).0;
    assert!(conformed.iter().zip(&cues).all(|(a, b)| (a.start - b.start).seconds().abs() <= 0.02));
}

#[test]
fn a_subtitlers_own_leads_and_lags_are_kept_across_small_cuts() {
    let (transcript, cues) = programme(11);
    let mut leads = [0.3, -0.3, 0.0, 0.25, -0.25].into_iter().cycle();
    let timed = moved(&cues, |time| time + leads.next().unwrap());
    let spoilt = moved(&timed, |time| time + if time > 250.0 { 9.0 } else { 5.0 });
    let conformed = conform(&spoilt, "fr", &transcript).0;
    let is_kept = |(a, b): &(&Cue, &Cue)| (a.start - b.start).seconds().abs() < 0.15;
    assert!(100 * conformed.iter().zip(&timed).filter(is_kept).count() >= 95 * CUES);
}

#[test]
fn under_a_smooth_lag_a_cue_that_leaves_out_its_first_words_still_starts_with_them() {
    let (mut transcript, mut cues) = programme(12);
    // With no pause and no full stop before it, nothing in the speech shows where the cue starts.
    let first = transcript.words.iter().position(|word| word.start == cues[80].start).unwrap();
    transcript.words[first - 1].text.pop();
    transcript.words[first - 1].end = cues[80].start;
    let shown: Vec<&str> = transcript.words[first + 3..first + 6].iter().map(|word| word.text.as_str()).collect();
    cues[80].lines = vec![Line::plain(shown.join(" "))];
    let conformed = conform(&moved(&cues, |time| time + 7.5 + 4.5 * (time / 40.0).sin()), "fr", &transcript).0;
    assert_eq!(percent_in_place(&conformed, &cues[80..81]), 100);
}

#[test]
fn the_cues_of_a_removed_scene_are_listed_and_new_speech_gets_flagged_cues() {
    let (transcript, mut cues) = programme(4);
    let mut other = programme(5).1;
    other.iter_mut().for_each(|cue| cue.speaker = Some("removed".into()));
    cues.extend(moved(&other, |time| time + 1000.0));
    let (conformed, said) = conform(&cut(&cues, &[0..40, 200..215, 40..90, 110..CUES]), "fr", &transcript);
    assert_eq!(said.matches("left out").count(), 15, "{said}");
    assert_eq!(percent_in_place(&conformed, &[&cues[..90], &cues[110..CUES]].concat()), 100);
    let new: Vec<&Cue> = conformed.iter().filter(|cue| cue.flags.contains(&Flag::New)).collect();
    let [first, last] = [new[0].words.unwrap()[0], new[new.len() - 1].words.unwrap()[1]];
    assert_eq!((transcript.words[first].start, transcript.words[last].end), (cues[90].start, cues[109].end));
}

#[test]
fn missing_speech_fails_the_check_with_its_place() {
    let (transcript, cues) = programme(6);
    let (status, speech, findings) = check(&[&cues[..50], &cues[70..]].concat(), &transcript);
    assert_eq!((status, &speech["sync"], findings.len()), (1, &"in_sync".into(), 1));
    assert!(findings[0].contains(&format!("from {} to {}", cues[50].start, cues[69].end)), "{findings:?}");
}

#[test]
fn another_programmes_file_fails_the_check_and_is_not_conformed() {
    let (transcript, cues) = (programme(7).0, programme(8).1);
    let (status, speech, findings) = check(&cues, &transcript);
    assert!(status == 1 && speech["matches"] == false && findings[0].contains("another programme's"), "{findings:?}");
    for language in ["fr", "en"] {
        let output = run(CONFORM, &cues, language, &transcript);
        assert!(output.status.code() == Some(2) && output.stdout.is_empty(), "{language}");
    }
}

#[test]
fn a_translation_is_aligned_by_voice_activity() {
    let (transcript, mut cues) = programme(9);
    cues.iter_mut().for_each(|cue| cue.lines = vec![Line::plain("Something else was said.")]);
    let spoilt = moved(&cut(&cues, &[80..CUES, 0..80]), |time| time * 24.0 / 25.0 + 20.0);
    let (conformed, said) = conform(&spoilt, "en", &transcript);
    assert!(percent_in_place(&conformed, &cues) >= 97, "{said}");
}

#[test]
fn colours_places_and_sound_cues_are_kept_and_cues_keep_to_shots() {
    let (mut transcript, mut cues) = programme(10);
    cues[20].lines = vec![Line::plain("Une porte claque")];
    (cues[20].lines[0].spans[0].colour, cues[30].lines[0].spans[0].colour) = (Colour::Red, Colour::Yellow);
    cues[30].position = Position::Top;
    transcript.words.retain(|word| !(cues[20].start..cues[20].end).contains(&word.start));
    let shot = Time::from_millis((cues[40].start.millis() + 200) / 40 * 40);
    transcript.shots = vec![shot];
    let conformed = conform(&moved(&cues, |time| time + 9.0), "fr", &transcript).0;
    assert_eq!(percent_in_place(&conformed, &cues), 100);
    assert_eq!((conformed[30].position, conformed[40].start), (Position::Top, shot));
}

#[test]
fn a_negation_a_number_or_a_name_that_differs_is_advice() {
    let pairs = [
        ("Le ministre ne viendra pas demain soir.", "Le ministre viendra demain soir."),
        ("Le pont a coûté quinze millions cette année.", "Le pont a coûté 50 millions."),
        ("Le maire rencontre Dubois devant la gare.", "Le maire voit Lambert devant la gare."),
        ("Je sais pas si Filipe aura vingt élèves.", "Je ne sais pas si Philippe\naura 20 élèves."),
    ];
    let (mut words, mut cues) = (Vec::new(), Vec::new());
    for ((said, shown), start) in pairs.iter().zip([1.0, 6.0, 11.0, 16.0]) {
        let at = |index: usize| Time::from_seconds(start + 0.4 * index as f64);
        words.extend(said.split(' ').enumerate().map(|(index, word)| Word::new(word, at(index), at(index + 1))));
        let lines = shown.replace(" devant", "\ndevant").lines().map(Line::plain).collect();
        cues.push(Cue { start: at(0), end: at(10), lines, ..Cue::default() });
    }
    let (status, _, findings) = check(&cues, &Transcript::new("fr", words));
    assert!(status == 0 && findings.len() == 3, "{findings:?}");
    assert!(findings[0].starts_with("\"pas\" was heard"), "{findings:?}");
    assert_eq!(
        findings[1..],
        ["the cue has 50 where 15 was heard", "the cue has \"Lambert\" where \"Dubois\" was heard"]
    );
}
