//! Fast speech: an even pace, cues that come with their speech, and no break inside a tight group to gain time.

use serde_json::json;

use crate::{caption, lines, settings, spoken};

const TALK: &str = "Les chercheurs de l'institut Pasteur ont publié un rapport envisageant 30 000 morts avant l'hiver. \
    Je ne me l'étais jamais formulé, dit le ministre, mais on peut aimer sa voiture et en avoir besoin pour travailler. \
    Le gouvernement a donc choisi d'utiliser l'art. 49.3 pour faire adopter le texte par l'Assemblée nationale. \
    Il a plu pendant un mois et demi, et le président de la République a reçu moins de deux cents maires.";

#[test]
fn no_hurry_parts_a_tight_group() {
    for speed in [14.0, 18.0, 21.0, 24.0, 28.0] {
        let lines = lines(&caption(&spoken(TALK, speed), &settings(json!({"condense": "verbatim"}))));
        for group in [
            "l'institut Pasteur",
            "30 000 morts",
            "jamais formulé",
            "avoir besoin",
            "l'art. 49.3",
            "l'Assemblée nationale",
            "un mois et demi",
            "président de la République",
            "moins de deux cents",
        ] {
            assert!(lines.iter().any(|line| line.contains(group)), "{group} at {speed}: {lines:#?}");
        }
    }
}

#[test]
fn evenly_fast_speech_gives_evenly_fast_cues_that_start_with_it() {
    let said = spoken(&[TALK; 3].join(" "), 19.0);
    let cues = caption(&said, &settings(json!({"condense": "verbatim"}))).cues;
    // The first cues and the last can borrow from the silence around the speech.
    for cue in &cues[3..cues.len() - 3] {
        let speed = cue.characters() as f64 / cue.duration().seconds();
        let offset = (cue.start - said.words[cue.words.unwrap()[0]].start).seconds();
        assert!((16.0..22.0).contains(&speed) && offset.abs() < 0.7, "{speed} and {offset}: {cue:?}");
    }
}
