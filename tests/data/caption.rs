//! Captioning real transcripts, and breaking text as subtitlers did. `benches/caption_quality.py` gives the figures.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use cartouche::timeline::{Flag, Subtitles, Transcript};
use serde_json::Value;

use crate::common::{cartouche, run};
use crate::data;

fn sigma(reference: &Path, options: &[&str]) -> f64 {
    let ours = tempfile::Builder::new().suffix(".tagged").tempfile().unwrap();
    run(cartouche().arg("segment").arg(reference).arg("-o").arg(ours.path()).args(options));
    let scores = run(cartouche().arg("score").arg(ours.path()).arg("--reference").arg(reference).arg("--json"));
    serde_json::from_str::<Value>(&scores).unwrap()["sigma"].as_f64().unwrap()
}

#[test]
fn breaks_are_near_the_subtitlers_and_far_ahead_of_the_baseline() {
    let folder = tempfile::tempdir().unwrap();
    let briefing = folder.path().join("briefing.tagged");
    run(cartouche()
        .arg("convert")
        .arg(data("subtitles/evaluation-only/matignon/B62_uSapEhI.vtt"))
        .arg("-o")
        .arg(&briefing));
    let (model, rules) = (sigma(&briefing, &[]), sigma(&briefing, &["--caption-model", "rules"]));
    assert!(model > 79.0 && rules < 62.0, "{model} and {rules}");
    let talks = sigma(&data("metrics/english.tagged"), &["--profile", "ted", "--language", "en"]);
    assert!(talks > 82.0, "{talks}");
}

#[test]
fn broadcasts_come_out_legal_in_sync_slower_and_with_their_negations() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.json");
    let (mut cues, mut fast) = (0, 0);
    for path in fs::read_dir(data("transcripts")).unwrap().map(|entry| entry.unwrap().path()) {
        run(cartouche().arg("subtitle").arg(&path).arg("-o").arg(&out));
        run(cartouche().arg("check").arg(&out));
        let transcript: Transcript = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let subtitles: Subtitles = serde_json::from_slice(&fs::read(&out).unwrap()).unwrap();
        for cue in &subtitles.cues {
            assert!(!cue.flags.contains(&Flag::OutOfSync), "{cue:?}");
            let characters = cue.characters() as f64;
            (cues, fast) = (cues + 1, fast + usize::from(characters > 25.0 * cue.duration().seconds()));
            // A negation may go only from a restart, so it must still show in the same edit or straight after it.
            for edit in &cue.edits {
                let after = &transcript.words[edit.words[1] + 1..];
                let next: Vec<&str> = after.iter().take(8).map(|word| word.text.as_str()).collect();
                let shown = negations(&format!("{} {}", edit.shown, next.join(" ")));
                assert!(negations(&edit.said).is_subset(&shown), "{edit:?}");
            }
        }
    }
    assert!(cues > 500 && fast * 100 < cues * 5, "{fast} of {cues}");
}

fn negations(text: &str) -> HashSet<String> {
    const NEGATIONS: [&str; 8] = ["ne", "pas", "jamais", "non", "rien", "aucun", "ni", "sans"];
    let text = text.to_lowercase().replace("n'est-ce pas", "");
    let words = text.split(|c: char| !c.is_alphabetic() && c != '~').map(|word| if word == "n" { "ne" } else { word });
    words.filter(|word| NEGATIONS.contains(word)).map(String::from).collect()
}
