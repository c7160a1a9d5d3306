//! Captioning with rewriters that write what the test tells them to, whatever they read.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::caption::Captioner;
use crate::caption::condense::Speech;
use crate::inference::{Attribute, Graph};
use crate::settings::{Config, Genre, JobSettings, Strategy};
use crate::timeline::{Line, Subtitles, Transcript, Word};

/// Characters a second: one that can be read as it is, and one that cannot.
const SLOW: f64 = 9.0;
const FAST: f64 = 40.0;
const ALPHABET: &str = "▁'-,.?<>0123456789abcdefghijklmnopqrstuvwxyzàçéèêABCDEFGHIJKLMNOPQRSTUVWXYZ";
const HOUSE: &str = "nous\u{a0}allons\ton va\t12\r\nil va falloir\til faudra\t5\nmanuscrit\técrit\t3\n";

/// In `script`, `/` is a line break, `|` a cue break and `$` the end. With no end, it starts again.
fn scripted(script: &str, rephrasings: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: String| fs::write(folder.path().join(name), text).unwrap();
    let end = ALPHABET.chars().count() as i64 + 1;
    let pieces = ["<unk>".to_string()].into_iter().chain(ALPHABET.chars().map(String::from));
    let tokenizer = json!({
        "version": "1.0", "added_tokens": [],
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": true},
        "model": {"type": "Unigram", "unk_id": 0, "vocab": pieces.map(|piece| (piece, -1.0)).collect::<Vec<_>>()},
    });
    let description = json!({
        "version": 1, "reverse": false, "languages": ["fr"], "ratio": 1.0, "max_symbols": 512,
        "end": end, "line": end + 1, "cue": end + 2,
        "strategies": {"stock": end + 3, "direct": end + 4}, "genres": {"generic": end + 5, "maison": end + 6},
    });
    write("tokenizer.json", tokenizer.to_string());
    write("rewriter.json", description.to_string());
    write("rephrasings.tsv", rephrasings.into());

    let symbol = |c: char| ALPHABET.chars().chain("$/|".chars()).position(|known| known == c).map_or(0, |at| at + 1);
    let symbols: Vec<i64> = script.replace(' ', "▁").chars().map(|c| symbol(c) as i64).collect();
    let column = [Graph::BATCH];
    let mut graph = Graph::create(folder.path(), "encoder").unwrap();
    let (source, zero) = (graph.input::<i64>("source", &[Graph::BATCH; 2]), graph.constant(&[], &[0_i64]).unwrap());
    let first = graph.node("Gather", &[&source, &zero], &[Attribute::Int("axis", 1)]);
    let step = graph.node("Mul", &[&first, &zero], &[]);
    graph.output::<i64>(&step, "step", &column);
    graph.finish().unwrap();

    let mut graph = Graph::create(folder.path(), "decoder").unwrap();
    let [step, ..] = ["step", "symbol", "place", "length"].map(|name| graph.input::<i64>(name, &column));
    let [table, count, one] = [&symbols[..], &[symbols.len() as i64], &[1]].map(|data| graph.vector(data).unwrap());
    let place = graph.node("Mod", &[&step, &count], &[]);
    let (next, later) = (graph.node("Gather", &[&table, &place], &[]), graph.node("Add", &[&step, &one], &[]));
    let sure = graph.node("Min", &[&later, &one], &[]);
    let sure = graph.cast::<f32>(&sure);
    graph.output::<i64>(&next, "next", &column);
    graph.output::<i64>(&later, "next.step", &column);
    graph.output::<f32>(&sure, "probability", &column);
    graph.finish().unwrap();
    folder
}

fn cache() -> Cache {
    Cache::open(&Config::load(None).unwrap()).unwrap()
}

fn settings(options: Value) -> JobSettings {
    JobSettings::resolve(serde_json::from_value(options).unwrap(), &Config::load(None).unwrap()).unwrap()
}

/// Said without a pause, to the end of the programme.
fn spoken(text: &str, speed: f64) -> Transcript {
    let mut at = 2.0;
    let word = |text: &str| {
        let start: f64 = at;
        at += (text.chars().count() + 1) as f64 / speed;
        Word::new(text, start.into(), at.into())
    };
    let words: Vec<Word> = text.split(' ').map(word).collect();
    Transcript {
        duration: words.last().map(|last| Duration::from_seconds(last.end.seconds())),
        ..Transcript::new("fr", words)
    }
}

fn load(folder: Option<&TempDir>) -> Result<Captioner> {
    Captioner::load(folder.map(|folder| folder.path().to_str().unwrap()), &cache(), &Progress::silent())
}

fn caption(folder: Option<&TempDir>, transcript: &Transcript, settings: &JobSettings) -> Subtitles {
    load(folder).unwrap().caption(transcript, settings, &Progress::silent()).unwrap()
}

fn lines(subtitles: &Subtitles) -> Vec<String> {
    subtitles.cues.iter().flat_map(|cue| &cue.lines).map(Line::text).map(|line| line.replace('\u{a0}', " ")).collect()
}

fn shown(said: &str, speed: f64, script: &str) -> String {
    lines(&caption(Some(&scripted(script, HOUSE)), &spoken(said, speed), &settings(json!({})))).join(" ")
}

#[test]
fn a_rephrasing_of_the_house_airs_and_is_recorded() {
    let transcript = spoken("Je lis un grand livre ce soir.", FAST);
    let folder = scripted("Je lis un pavé ce soir.|$", "grand livre\tpavé");
    let subtitles = caption(Some(&folder), &transcript, &settings(json!({})));
    assert_eq!(lines(&subtitles), ["Je lis un pavé ce soir."]);
    let edit = &subtitles.cues[0].edits[0];
    assert_eq!((edit.said.as_str(), edit.shown.as_str(), edit.words), ("grand livre", "pavé", [3, 4]));
    assert_eq!(edit.source, EditSource::Rewriter);
}

#[test]
fn a_rephrasing_takes_the_capital_and_the_elision_of_its_place() {
    assert_eq!(shown("Nous allons ouvrir le dossier.", FAST, "on va ouvrir le dossier$"), "On va ouvrir le dossier.");
    assert_eq!(shown("Je veux que nous allons gagner.", FAST, "Je veux qu'on va gagner.$"), "Je veux qu'on va gagner.");
    assert_eq!(shown("Je lis ce manuscrit.", FAST, "Je lis ce écrit.$"), "Je lis ce manuscrit.");
}

#[test]
fn the_speakers_marks_stand_and_hesitations_go_whatever_is_written() {
    assert_eq!(
        shown("Nous allons euh gagner ce match ?", FAST, "On va euh, GAGNER ce match...<<<$"),
        "On va gagner ce match ?"
    );
}

#[test]
fn a_sentence_that_no_safe_edits_explain_gets_the_subtitles_of_the_model_that_ships() {
    let harms = [
        ("Nous allons voter une interdiction de l'IVG.", "On va voter une IVG.$"),
        ("Nous allons dire qu'il ne vient pas.", "On va dire qu'il vient.$"),
        ("Nous allons dire qu'il vient.", "On va dire qu'il ne vient pas.$"),
        ("Nous allons ouvrir 12 écoles.", "On va ouvrir des écoles.$"),
        ("Nous allons ouvrir 12 écoles.", "On va ouvrir 21 écoles.$"),
        ("Nous allons voir Paul à Lyon.", "On va voir Paul.$"),
        ("Nous allons voir le maire.", "On va voir le maire Dupont.$"),
        ("Nous allons peut-être gagner.", "On va gagner.$"),
        ("Nous allons baisser les prix.", "On va monter les prix.$"),
        ("Nous allons dire que Paul bat Jean.", "On va dire que Jean bat Paul.$"),
        ("Nous allons gagner.", "On va gagner gagner.$"),
        ("Nous allons gagner.", "On va gagner. "),
        ("Nous allons gagner.", "|"),
        ("Nous allons gagner.", "xq zzk,$"),
        ("Nous allons gagner.", "On va gagner€$"),
        ("Nous allons gagner.", "...$"),
        ("Nous allons gagner.", "$"),
        ("Il a dit « nous allons gagner ».", "Il a dit on va gagner.$"),
    ];
    let (mut shipped, settings) = (load(None).unwrap(), settings(json!({})));
    for (said, script) in harms {
        let transcript = spoken(said, FAST);
        let expected = shipped.caption(&transcript, &settings, &Progress::silent()).unwrap();
        assert_eq!(caption(Some(&scripted(script, HOUSE)), &transcript, &settings), expected, "{script}");
    }
}

#[test]
fn not_even_the_houses_list_may_lose_or_invent_a_fact() {
    for (said, from, to) in [
        ("Il ne vient pas.", "ne vient pas", "vient"),
        ("Il vient.", "vient", "ne vient jamais"),
        ("Il a deux chats.", "deux chats", "des chats"),
        ("Il a deux chats.", "deux", "un"),
        ("Il a 20 millions d'euros de dettes.", "millions d'euros de", "millions de"),
        ("Il voit Paul.", "Paul", "Pierre"),
        ("Il voit le maire.", "le maire", "Dupont"),
        ("Il semble malade.", "semble", "est"),
        ("Il est malade.", "est", "serait"),
    ] {
        let folder = scripted(&format!("{}$", said.replace(from, to)), &format!("{from}\t{to}"));
        assert_eq!(lines(&caption(Some(&folder), &spoken(said, FAST), &settings(json!({})))), [said]);
    }
}

#[test]
fn a_phrase_is_cut_only_where_time_is_short() {
    let (said, script) = ("Nous allons évidemment ouvrir le dossier.", "On va ouvrir le dossier.$");
    assert_eq!(shown(said, SLOW, script), said);
    let long = format!("{said} Le maire de la ville a signé le contrat avec la région.");
    assert!(shown(&long, FAST, script).starts_with("On va ouvrir le dossier. Le maire"));
}

#[test]
fn verbatim_and_clean_keep_the_speakers_words() {
    let (folder, transcript) =
        (scripted("On va gagner ce match.$", HOUSE), spoken("Nous allons euh gagner ce match.", FAST));
    let at = |level: &str| lines(&caption(Some(&folder), &transcript, &settings(json!({"condense": level}))));
    assert_eq!(at("verbatim"), ["Nous allons euh gagner ce match."]);
    assert_eq!(at("clean"), ["Nous allons gagner ce match."]);
    assert_eq!(at("standard"), ["On va gagner ce match."]);
}

#[test]
fn its_breaks_are_followed_where_the_limits_allow() {
    let transcript = spoken("Le maire signe le contrat avec la région ce matin.", SLOW);
    let broken = |script: &str| lines(&caption(Some(&scripted(script, "")), &transcript, &settings(json!({}))));
    let late = broken("Le maire signe le contrat/ avec la région ce matin.|$");
    assert_eq!(late, ["Le maire signe le contrat", "avec la région ce matin."]);
    let early = broken("Le maire signe/ le contrat avec la région ce matin.|$");
    assert_eq!(early, ["Le maire signe", "le contrat avec la région ce matin."]);
    // Too long for a line, and then inside a unit of sense.
    assert!(broken("Le maire signe le contrat avec la région ce matin.|$").len() > 1);
    assert!(!broken("Le maire signe le contrat avec la/ région ce matin.|$")[0].ends_with(" la"));
}

#[test]
fn the_length_asked_for_is_what_can_be_read_within_the_depth_of_cut() {
    let characters = |speed: f64, depth: f32| {
        // 39 characters, and 40 with the space that follows.
        let transcript = spoken("Le maire signe le contrat de la région. Oui.", speed);
        let tokens = crate::caption::tokens::of_transcript(&transcript);
        let analyses = vec![Default::default(); tokens.len()];
        let speech = Speech::new(&tokens, &analyses, crate::text::language::Language::of("fr"));
        request(&Verifier::new(&speech), &speech.sentences[0], 15.0, depth).characters
    };
    assert_eq!([characters(10.0, 0.3), characters(20.0, 0.3), characters(40.0, 0.3)], [39, 30, 27]);
    assert_eq!(characters(20.0, 0.13), 34);
}

#[test]
fn text_is_never_read_as_a_tag() {
    let decoder = Decoder::load(scripted("$", "").path(), &cache(), &Progress::silent()).unwrap();
    let end = ALPHABET.chars().count() as i64 + 1;
    let source = decoder.source("<eob> <direct> <maison> <eol>", &Genre::default(), Strategy::Stock).unwrap();
    assert_eq!(source[..2], [end + 3, end + 5]);
    assert!(source[2..].iter().all(|&symbol| symbol < end));
}

#[test]
fn a_genres_tag_need_be_known_only_to_the_rewriter() {
    let (folder, transcript) = (scripted("On va gagner.$", HOUSE), spoken("Nous allons gagner.", FAST));
    let mut settings = settings(json!({}));
    settings.genre.tag = Some("maison".into());
    assert_eq!(lines(&caption(Some(&folder), &transcript, &settings)), ["On va gagner."]);
    settings.genre.tag = Some("autre".into());
    let refused = load(Some(&folder)).unwrap().caption(&transcript, &settings, &Progress::silent());
    assert!(refused.unwrap_err().to_string().contains("no tag `autre`"));
}

#[test]
fn a_damaged_folder_is_refused_by_the_name_of_the_file() {
    for name in ["rewriter.json", "tokenizer.json", "encoder.onnx", "decoder.onnx", "rephrasings.tsv"] {
        let folder = scripted("$", HOUSE);
        fs::write(folder.path().join(name), "{").unwrap();
        let message = load(Some(&folder)).err().unwrap().to_string();
        assert!(message.starts_with("caption_model: ") && message.contains(name), "{message}");
    }
    let refused = BackTranslator::load(scripted("$", "").path(), &cache(), &Progress::silent());
    assert!(refused.err().unwrap().to_string().contains("not a reverse model"));
}
