//! `corpus stats`, and the genre files that it writes.

use std::fs;

use serde_json::json;

use crate::{Desk, common};

/// A tenth of an hour with 10 words said in 4 s and 8 shown, and subtitles of 2 words with no audio.
fn corpus() -> Desk {
    let desk = Desk::new();
    let said = "Nous partons donc demain matin. Vous restez ici très tard.".split(' ').zip(0..).map(|(text, n)| {
        let start = 0.4 * f64::from(n) + if n < 5 { 0.0 } else { 10.0 };
        json!({"text": text, "start": start, "end": start + 0.4})
    });
    desk.put("jeu/a.json", json!({"duration": 360, "words": said.collect::<Vec<_>>()}).to_string());
    let cues = "00:00:00,000 --> 00:00:02,000\nNous partons\ndemain matin.\n\n00:00:12,000 --> 00:00:14,000\nVous restez ici tard.";
    desk.put("jeu/a.srt", cues);
    desk.put("b.srt", "00:05:59,000 --> 00:06:00,000\nQuel but.");
    desk.run("corpus add archive/jeu");
    desk.run("corpus add archive/b.srt --genre sport --strategy direct");
    desk
}

#[test]
fn the_measures_follow_their_definitions() {
    let desk = corpus();
    let stats = desk.stats();
    let expected = json!({
        "programmes": 1, "held_out": 0, "without_audio": 0, "strategy": "stock", "hours": 0.1, "cues": 2,
        "segments": 2, "pairs": 2, "filtered": 0, "source_words": 10, "target_words": 8, "share": 80.0,
        "verbosity": 100.0, "speech_rate": 9000.0, "source_sentence_rate": 20.0, "target_sentence_rate": 20.0,
        "source_sentence_length": 5.0, "target_sentence_length": 4.0, "source_word_length": 4.9,
        "target_word_length": 5.13, "compression": 80.0, "kept": 80.0, "edit_distance": 17.54,
        "cue_characters": 23.0, "reading_speed": 13,
    });
    assert_eq!([&stats["genres"]["jeu"], &stats["strategies"]["stock"]], [&expected; 2]);
    let all = ["target_words", "verbosity", "compression", "kept"].map(|key| stats["all"][key].as_f64().unwrap());
    assert_eq!(all, [10.0, 100.0, 80.0, 80.0], "subtitles with no audio leave the measures of speech alone");
    let table = desk.run("corpus stats");
    let row = table.lines().find(|line| line.starts_with("sport")).unwrap();
    assert!(row.split_whitespace().eq("sport 1 1 1 0.10 1 1 0 1 0 2 20.0".split(' ')), "{table}");
}

#[test]
fn genre_files_take_what_was_measured_keep_the_rest_and_can_be_subtitled_with() {
    let desk = corpus();
    desk.run("corpus stats --write-genres genres");
    let keys = |name: &str| fs::read_to_string(desk.path(name)).unwrap().parse::<toml::Table>().unwrap();
    let jeu = "based_on = 'jeu'\nstrategy = 'stock'\ndepth_of_cut = 0.2\ncue_length = 0.64\nreading_speed = 13";
    assert_eq!(keys("genres/jeu.toml"), jeu.parse().unwrap());

    fs::write(desk.path("genres/sport.toml"), "# Ours.\ndepth_of_cut = 0.1\nreading_speed=20\ncaption_model = 'rules'")
        .unwrap();
    for _ in 0..2 {
        desk.run("corpus stats --write-genres genres");
    }
    let sport = "depth_of_cut = 0.1\ncaption_model = 'rules'\nstrategy = 'direct'\ncue_length = 0.5\nreading_speed = 9";
    assert_eq!(keys("genres/sport.toml"), sport.parse().unwrap());
    assert_eq!(fs::read_to_string(desk.path("genres/sport.toml")).unwrap().matches('#').count(), 2);
    let mut subtitle = desk.command("subtitle archive/jeu/a.json --genre sport");
    assert!(common::run(subtitle.env("CARTOUCHE_GENRES_DIR", "genres")).contains("demain"));
}
