//! Captioning, from Transcripts written here.

mod commands;
#[path = "../common/mod.rs"]
mod common;
mod condensing;
mod conventions;
mod cuts;
mod faults;
mod pace;
mod properties;
mod rewording;
mod verifier;

use std::sync::{LazyLock, Mutex, PoisonError};

use cartouche::caption::Captioner;
use cartouche::models::Cache;
use cartouche::progress::Progress;
use cartouche::settings::{Config, JobSettings};
use cartouche::timeline::{Line, Subtitles, Transcript, Word};
use serde_json::{Value, json};

static CONFIG: LazyLock<Config> = LazyLock::new(|| Config::load(None).unwrap());

fn settings(options: Value) -> JobSettings {
    JobSettings::resolve(serde_json::from_value(options).unwrap(), &CONFIG).unwrap()
}

fn caption(transcript: &Transcript, settings: &JobSettings) -> Subtitles {
    fn load(name: Option<&str>) -> Captioner {
        Captioner::load(name, &Cache::open(&CONFIG).unwrap(), &Progress::silent()).unwrap()
    }
    static SHIPPED: LazyLock<Mutex<Captioner>> = LazyLock::new(|| Mutex::new(load(None)));
    let run = |captioner: &mut Captioner| captioner.caption(transcript, settings, &Progress::silent()).unwrap();
    match settings.caption_model() {
        None => run(&mut SHIPPED.lock().unwrap_or_else(PoisonError::into_inner)),
        name => run(&mut load(name)),
    }
}

/// French said without a pause from 2 s on, at so many characters a second. `S1>` hands over to a speaker.
fn spoken(text: &str, speed: f64) -> Transcript {
    let (mut at, mut speaker, mut words) = (2.0, None, Vec::new());
    for piece in text.split_whitespace() {
        if let Some(name) = piece.strip_suffix('>') {
            speaker = Some(name.to_string());
            continue;
        }
        let start: f64 = at;
        at += (piece.chars().count() + 1) as f64 / speed;
        words.push(Word { speaker: speaker.clone(), ..Word::new(piece, start.into(), at.into()) });
    }
    Transcript::new("fr", words)
}

/// No cut is enough at this speed, so every cut that is allowed is made.
const BREATHLESS: f64 = 45.0;

fn shown(text: &str, speed: f64, condense: &str) -> String {
    lines(&caption(&spoken(text, speed), &settings(json!({"condense": condense})))).join(" ")
}

/// The text as it shows in the middle of a long run of speech that is far too fast.
fn squeezed(text: &str) -> String {
    const AROUND: &str = "Le train arrive à Paris. Il repart pour Lyon. Le train arrive à Nice. Il repart pour Brest.";
    let shown = shown(&format!("{AROUND} {text} {AROUND}"), BREATHLESS, "standard");
    shown.strip_prefix(AROUND).and_then(|rest| rest.strip_suffix(AROUND)).expect(&shown).trim().into()
}

/// Every line in order, with plain spaces.
fn lines(subtitles: &Subtitles) -> Vec<String> {
    subtitles.cues.iter().flat_map(|cue| &cue.lines).map(Line::text).map(|line| line.replace('\u{a0}', " ")).collect()
}

/// Checks that each text that is said shows as it should, and lists all that do not.
fn assert_each(cases: &[(&str, &str)], show: impl Fn(&str) -> String) {
    let wrong: Vec<_> =
        cases.iter().map(|&(said, wanted)| (show(said), wanted)).filter(|case| case.0 != case.1).collect();
    assert!(wrong.is_empty(), "what showed, and what should have: {wrong:#?}");
}
