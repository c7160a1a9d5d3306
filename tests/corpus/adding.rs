//! What `corpus add` makes of a folder, the first time and again.

use std::collections::BTreeMap;
use std::fs;
use std::process::Stdio;

use cartouche::formats::Format;

use crate::common::sound::{GREETING, Studio};
use crate::made_up::Programme;
use crate::{Desk, common, words};

/// Each programme's value for a key.
fn each(desk: &Desk, key: &str) -> BTreeMap<String, String> {
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    desk.pairs().iter().map(|pair| (text(&pair["programme"]), text(&pair[key]))).collect()
}

fn verbs(outcome: &str) -> Vec<&str> {
    outcome.lines().map(|line| line.split(' ').next().unwrap()).collect()
}

#[test]
fn folders_and_options_give_the_genre_the_strategy_and_the_split() {
    let desk = Desk::new();
    for (name, seed) in ["Dessin animé/2019/a", "journal/b", "journal/stock/test/c", "divers/d"].into_iter().zip(1..) {
        Programme::verbatim(seed).put(&desk, name);
    }
    desk.add();
    assert!(each(&desk, "genre").values().eq(["dessin-anime", "generic", "journal", "journal"]));
    assert!(each(&desk, "strategy").values().eq(["stock", "stock", "direct", "stock"]));
    assert_eq!(each(&desk, "split")["journal/stock/test/c"], "test");

    desk.run("corpus add archive/divers/d.srt --genre sport --strategy direct --split train");
    assert_eq!(verbs(&desk.add()), ["unchanged"; 4]);
    let chosen = common::records(&desk.run("corpus export --genre sport --strategy direct --split train"));
    assert_eq!((chosen.len(), chosen[0]["programme"].as_str()), (6, Some("divers/d")));
    assert!(common::refusal(&mut desk.command("corpus add archive --genre ../x")).contains("not a name"));
    assert!(common::refusal(&mut desk.command("corpus export --genre jeu")).contains("no programme"));
}

#[test]
fn a_programme_is_known_again_when_copied_moved_converted_or_corrected() {
    let (desk, mut programme) = (Desk::new(), Programme::verbatim(1));
    programme.put(&desk, "a");
    desk.add();
    let pairs = desk.pairs();
    programme.put(&desk, "copy");
    assert_eq!(verbs(&desk.add()), ["unchanged", "duplicate"]);
    fs::remove_dir_all(desk.path("archive")).unwrap();
    desk.put("moved/b.fr.stl", programme.subtitles(Format::Stl, 36_000.0));
    desk.add();
    assert_eq!(desk.pairs(), pairs, "its speech is kept when its Transcript goes");

    desk.put("moved/B.json", programme.transcript());
    programme.0[3].text = "Corrigé".into();
    desk.put("moved/b.fr.stl", programme.subtitles(Format::Stl, 0.0));
    assert_eq!(verbs(&desk.add()), ["updated"]);
    assert!(desk.pairs().len() == pairs.len() && desk.pairs()[0]["target"].as_str().unwrap().contains("Corrigé"));

    fs::remove_dir_all(desk.path("archive")).unwrap();
    for seed in [2, 3] {
        Programme::verbatim(seed).put(&desk, "a");
        desk.add();
    }
    assert!(
        each(&desk, "split").keys().eq(["a", "a (2)", "a (3)"]),
        "another programme under an old name replaces nothing"
    );
}

#[test]
fn splits_stay_as_the_corpus_grows_and_a_programme_subtitled_twice_is_in_one() {
    let desk = Desk::new();
    (5..7).for_each(|seed| Programme::verbatim(seed).put(&desk, &format!("m{seed}")));
    desk.add();
    assert!(each(&desk, "split").values().eq(["train", "test"]));

    (10..20).for_each(|seed| Programme::verbatim(seed).put(&desk, &format!("a{seed}")));
    let mut again = Programme::verbatim(6);
    again.0[1].after = Some("line");
    desk.put("z.srt", again.subtitles(Format::Srt, 0.0));
    desk.add();
    assert!(
        each(&desk, "split").iter().filter(|(_, split)| *split == "test").map(|(name, _)| name).eq(["a19", "m6", "z"])
    );
}

#[test]
fn bad_files_are_named_and_the_rest_are_added() {
    let desk = Desk::new();
    for (name, seed) in ["a", "broken", "cut", "noise", "z"].into_iter().zip(1..) {
        Programme::verbatim(seed).put(&desk, name);
    }
    desk.put("broken.srt", "");
    desk.put("cut.json", &Programme::verbatim(3).transcript()[..200]);
    fs::rename(desk.path("archive/noise.json"), desk.path("archive/noise.mp4")).unwrap();
    desk.put("noise.mp4", [7; 3000]);
    for sidecar in ["a.xml", "a.jpg", "._a.srt", "notes.txt", "alone.wav", "z.en.srt"] {
        desk.put(sidecar, "<catalogue/>");
    }
    let message = common::refusal(&mut desk.command("corpus add archive"));
    for part in [
        "broken.srt: the file is empty",
        "cut.json: JSON",
        "noise.mp4: ",
        "alone.wav: no subtitles",
        "--language en",
        "3 of 5",
    ] {
        assert!(message.contains(part), "{message}");
    }
    assert!(each(&desk, "split").keys().eq(["a", "z"]));

    let mut files = fs::read_dir(desk.path("data/corpus")).unwrap().map(|entry| entry.unwrap().path());
    let file = files.find(|path| path.extension().is_some_and(|extension| extension == "jsonl")).unwrap();
    fs::write(&file, "{\"version\": 2}\n").unwrap();
    assert!(common::refusal(&mut desk.command("corpus stats")).contains(".jsonl: these pairs are version 2"));
}

#[test]
fn subtitles_with_no_audio_teach_breaks_only_until_their_audio_comes() {
    let (desk, programme) = (Desk::new(), Programme::new(1, 6, 0.2, |_| false));
    desk.put("a.vtt", programme.subtitles(Format::Vtt, 36_000.0));
    assert!(desk.add().contains("no audio: breaks only"));
    let pairs = desk.pairs();
    let labelled = pairs.iter().flat_map(words).map(|word| (word["text"].as_str().unwrap(), word["break"].as_str()));
    assert!(
        labelled.eq(programme.0.iter().map(|said| (said.text.as_str(), said.after)).filter(|said| said.1.is_some()))
    );
    assert!(pairs.iter().all(|pair| pair["source_kind"] == "subtitles" && pair["end"].as_f64() < Some(60.0)));
    assert!(pairs.iter().flat_map(words).all(|word| word["kept"].is_null()));
    assert!(desk.stats()["all"]["kept"].is_null());
    assert!(common::refusal(&mut desk.command("corpus add archive --reverse-model archive")).contains("rewriter.json"));

    desk.put("a.json", programme.transcript());
    desk.add();
    assert!(each(&desk, "source_kind").values().eq(["speech"]));
}

#[test]
fn media_is_recognised_once_and_a_killed_run_goes_on_from_where_it_was() {
    const REPEATS: usize = 50;
    let (desk, studio) = (Desk::new(), Studio::new());
    let parts = [studio.say("fr", GREETING, "greeting.wav"), studio.silence(12.0)];
    let once = studio.join(&[&parts[0], &parts[1]], "once.wav");
    desk.put("a.wav", fs::read(studio.join(&[once.as_path(); REPEATS], "all.wav")).unwrap());
    desk.put("a.tagged", "Bonjour tout le monde, <eol> je suis content. <eob>\n".repeat(REPEATS));
    let has_stored = |extension: &str| {
        let mut files = fs::read_dir(desk.path("data/corpus/transcripts")).into_iter().flatten().flatten();
        files.any(|file| file.path().extension().is_some_and(|found| found == extension))
    };
    let mut first =
        desk.command("corpus add archive").env("CARTOUCHE_THREADS", "1").stdout(Stdio::null()).spawn().unwrap();
    while !has_stored("checkpoint") {
        assert_eq!(first.try_wait().unwrap(), None, "the run ended with no checkpoint");
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    first.kill().unwrap();
    first.wait().unwrap();

    let second = desk.command("corpus add archive").output().unwrap();
    assert!(String::from_utf8_lossy(&second.stderr).contains("going on from"), "{second:?}");
    // The smallest Whisper mishears some of the repeats.
    assert!(desk.stats()["all"]["source_words"].as_u64() > Some(5 * REPEATS as u64), "{}", desk.stats());
    assert!(desk.pairs().iter().flat_map(words).any(|word| word["text"] == "très" && word["kept"] == false));

    desk.put("a.tagged", "Bonjour tout le monde, <eol> je suis content. <eob>\n".repeat(REPEATS - 1));
    let corrected = common::run(desk.command("corpus add archive").env("CARTOUCHE_CACHE_DIR", desk.path("empty")));
    assert_eq!((verbs(&corrected), desk.path("empty/graphs").exists()), (vec!["updated"], false));
}
