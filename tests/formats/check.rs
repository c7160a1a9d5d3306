//! `cartouche check`.

use serde_json::{Value, json};

use crate::Folder;
use crate::common::{refusal, run};

const CLEAN: &str = "00:00:01,000 --> 00:00:04,000\nBonsoir à tous,\net bienvenue.\n";

const FAULTY: &str = "\
00:00:00,200 --> 00:00:05,000\nCette ligne a trente-sept caractères.\n
00:00:05,120 --> 00:00:05,680\nOui.\n
00:00:06,000 --> 00:00:20,000\nUn,\ndeux,\ntrois.\n
00:00:07,000 --> 00:00:08,000\nNous parlons de la\nmaison.\n
00:00:09,000 --> 00:00:08,500\nNon.\n";

/// The exit status, and the report.
fn check(folder: &Folder, arguments: &str) -> (i32, Value) {
    let output = folder.cartouche(&format!("check --json {arguments}")).output().unwrap();
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
}

fn rules(report: &Value) -> Vec<String> {
    let of_cue = |cue: &Value| {
        cue["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|found| found["rule"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    report["cues"].as_array().unwrap().iter().map(of_cue).collect()
}

#[test]
fn each_fault_is_found_on_its_cue() {
    let folder = Folder::with(&[("in.srt", FAULTY)]);
    let (status, report) = check(&folder, "in.srt");
    let expected = [
        "line_length margin",
        "min_duration gap",
        "line_count max_duration",
        "unit_of_sense reading_speed reading_table overlap",
        "time_order overlap",
    ];
    assert_eq!((status, rules(&report)), (1, expected.map(String::from).to_vec()));
    let totals = &report["totals"];
    assert_eq!(json!([totals["errors"], totals["cpl_over_36"], totals["cps_over_15"]]), json!([7, 12.5, 40.0]));

    let table = String::from_utf8(folder.cartouche("check in.srt").output().unwrap().stdout).unwrap();
    assert!(
        table.contains("c1      00:00:00.200  ERROR    line_length      line 1 has 37 characters, over 36"),
        "{table}"
    );
    assert!(table.ends_with("csa: FAILED, with 7 errors and 5 warnings\n"), "{table}");
}

#[test]
fn advice_alone_passes_and_an_unreadable_file_exits_with_2() {
    let folder = Folder::with(&[("in.srt", CLEAN), ("bad.srt", "Bonsoir")]);
    assert!(run(&mut folder.cartouche("check in.srt")).ends_with("csa: passed, with 0 errors and 0 warnings\n"));
    let (status, report) = check(&folder, "in.srt --reading-speed 5");
    assert_eq!((status, rules(&report)), (0, vec!["reading_speed".into()]));
    assert!(refusal(&mut folder.cartouche("check bad.srt")).contains("bad.srt: line 1"));
    assert!(refusal(&mut folder.cartouche("check in.srt --profile bbc")).contains("csa, arte, netflix-fr, ted"));
}

#[test]
fn the_profile_decides_what_is_too_long() {
    let line = "Cette ligne a trente-sept caractères.";
    let cue = |text: &str| format!("00:00:01,000 --> 00:00:06,000\n{text}");
    let files = [("white.srt", &cue(line)), ("red.srt", &cue(&format!("<font color=red>{line}")))];
    let folder = Folder::with(&[
        (files[0].0, files[0].1),
        (files[1].0, files[1].1),
        ("own.toml", "\u{feff}line_width = 40\r\n"),
    ]);
    for (profile, statuses) in
        [("csa", [1, 1]), ("arte", [0, 1]), ("netflix-fr", [0, 0]), ("ted", [0, 0]), ("own.toml", [0, 0])]
    {
        assert_eq!(
            files.map(|(name, _)| check(&folder, &format!("{name} --profile {profile}")).0),
            statuses,
            "{profile}"
        );
    }
}

#[test]
fn live_subtitles_may_have_three_lines() {
    let folder = Folder::with(&[("in.srt", &format!("{CLEAN}Merci."))]);
    assert_eq!([check(&folder, "in.srt").0, check(&folder, "in.srt --strategy direct").0], [1, 0]);
}

#[test]
fn a_transcript_adds_its_shots_its_length_and_its_flags() {
    let transcript = json!({"words": [], "duration": 4.5, "shots": [0.8],
        "audio": {"tracks": [1], "channels": [0], "reason": "French"},
        "events": [{"kind": "music", "start": 0, "end": 1}, {"kind": "unrecognised", "start": 4.0, "end": 4.5}]});
    let folder = Folder::with(&[("in.srt", CLEAN), ("t.json", &transcript.to_string())]);
    let (_, report) = check(&folder, "in.srt --transcript t.json");
    assert_eq!(rules(&report), ["margin shot_change"]);
    assert_eq!((&report["flags"], &report["audio"]), (&json!([transcript["events"][1]]), &transcript["audio"]));
}

#[test]
fn text_with_no_times_is_checked_for_its_lines_alone() {
    let folder = Folder::with(&[("in.tagged", "Voici la <eob> maison. <eob>")]);
    let (status, report) = check(&folder, "in.tagged");
    assert_eq!(
        (status, rules(&report).concat(), &report["totals"]["cps_over_15"]),
        (0, "unit_of_sense".into(), &Value::Null)
    );
}

#[test]
fn what_cannot_air_is_an_error() {
    let cue = |text: &str| format!("00:00:01,000 --> 00:00:04,000\n{text}");
    let folder = Folder::with(&[
        ("none.json", r#"{"cues": [{"start": 1, "end": 3, "lines": []}]}"#),
        ("sign.srt", &cue("Un taux de 3 ‰.")),
        ("spelt.srt", &cue("Ça vaut 3 €…")),
        ("cyrillic.srt", &cue("Добрый вечер.")),
        ("short.json", r#"{"words": [], "duration": 3.9}"#),
    ]);
    let (status, report) = check(&folder, "none.json");
    assert_eq!((status, &report["findings"][0]["rule"]), (1, &json!("no_cues")));
    for (arguments, status, rule) in [
        ("sign.srt", 1, "character"),
        ("sign.srt --profile ted", 0, ""),
        ("spelt.srt", 0, ""),
        ("cyrillic.srt", 0, ""),
        ("spelt.srt --profile ted --transcript short.json", 1, "past_end"),
    ] {
        let (found, report) = check(&folder, arguments);
        assert_eq!((found, rules(&report).concat()), (status, rule.into()), "{arguments}");
    }
}

#[test]
fn letters_that_the_language_lacks_fail_unless_they_are_in_a_name() {
    for (text, status) in [
        ("Voici l'ŽtŽ.", 1),
        ("Le cÅ“ur bat.", 1),
        ("Câ€™est lui.", 1),
        ("Voici Žižek, le señor de São Paulo.", 0),
        ("L'ÂGE d'Åsa, à l'Île-Rousse.", 0),
    ] {
        let folder = Folder::with(&[("in.srt", &format!("00:00:01,000 --> 00:00:05,000\n{text}"))]);
        let (found, report) = check(&folder, "in.srt");
        assert_eq!((found, rules(&report)[0].contains("letters")), (status, status == 1), "{text}");
    }
}
