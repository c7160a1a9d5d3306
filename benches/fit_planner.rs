//! Fits the planner's weights, and rewrites their values in `src/caption/weights.toml`.
//!
//! ```text
//! cargo bench --bench fit_planner -- DATA [TRANSCRIPT]...
//! ```
//!
//! The table `layout` is fitted for Sigma, on six of the Matignon briefings and on the English TED talks. The table
//! `timing` is then fitted on the Transcripts of `DATA` that the model was trained on, and on any others that are named.

use std::fs;
use std::path::{Path, PathBuf};

use cartouche::caption::{Captioner, Draft, Weights};
use cartouche::formats::tagged::{END_OF_CUE, END_OF_LINE};
use cartouche::formats::{self, Document, ReadOptions};
use cartouche::metrics::{self, Text};
use cartouche::models::Cache;
use cartouche::progress::Progress;
use cartouche::settings::{Config, JobSettings};
use cartouche::text::language::Language;
use cartouche::timeline::{Line, Subtitles, Transcript};
use serde_json::{Value, json};
use toml::Table;

const WEIGHTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/caption/weights.toml");
/// Each pass tries every weight multiplied and divided by one of these.
const STEPS: [f64; 5] = [1.5, 1.5, 1.25, 1.25, 1.1];
/// A smaller gain is noise, and leaves the weight as it is.
const LEAST_GAIN: f64 = 0.01;
/// What the short English text counts for beside the French.
const ENGLISH_SHARE: f64 = 0.15;
/// A cue that is this many characters a second over the reading speed is as bad as one that starts this many seconds
/// from its speech, and as this many points of Sigma lost to the breaks that the text would have with no hurry.
const BAD_SPEED: f64 = 6.0;
const BAD_OFFSET: f64 = 0.6;
const BAD_SIGMA: f64 = 60.0;

fn main() {
    let mut paths = std::env::args().skip(1).filter(|argument| argument != "--bench").map(PathBuf::from);
    let Some(data) = paths.next() else { return eprintln!("name the folder of public data: nothing is fitted") };
    let config = Config::load(None).unwrap();
    let settings = |options: Value| JobSettings::resolve(serde_json::from_value(options).unwrap(), &config).unwrap();
    let (csa, ted, progress) = (settings(json!({})), settings(json!({"profile": "ted"})), Progress::silent());
    let mut captioner = Captioner::load(csa.caption_model(), &Cache::open(&config).unwrap(), &progress).unwrap();
    let mut table: Table = fs::read_to_string(WEIGHTS).unwrap().parse().unwrap();

    // Every third briefing by name is held out.
    let briefings = files(&data.join("subtitles/evaluation-only/matignon")).into_iter().enumerate();
    let french: String =
        briefings.filter(|(number, _)| number % 3 != 2).map(|(_, path)| tagged(&subtitles(&path))).collect();
    let english = fs::read_to_string(data.join("metrics/english.tagged")).unwrap();
    let texts = [(french, "fr", &csa, 1.0 - ENGLISH_SHARE), (english, "en", &ted, ENGLISH_SHARE)].map(
        |(theirs, language, settings, share)| {
            let plain = theirs.replace(END_OF_LINE, " ").replace(END_OF_CUE, " ");
            let scored = captioner.score_text(&plain.lines().collect::<Vec<_>>(), language, settings).unwrap();
            move |weights: &Weights| share * sigma(&scored.tagged(settings, Some(weights)).unwrap(), &theirs)
        },
    );
    fit(&mut table, "layout", |weights| texts.iter().map(|sigma| sigma(weights)).sum());

    let trained_on = |path: &PathBuf| path.file_name().unwrap().to_string_lossy().starts_with("train-");
    let transcripts = files(&data.join("transcripts")).into_iter().filter(trained_on).chain(paths);
    let transcripts: Vec<Transcript> =
        transcripts.map(|path| serde_json::from_slice(&fs::read(path).unwrap()).unwrap()).collect();
    let drafts: Vec<Draft> = transcripts.iter().map(|said| captioner.draft(said, &csa, &progress).unwrap()).collect();
    let plan =
        |weights: &Weights| drafts.iter().map(|draft| draft.subtitles(Some(weights)).unwrap()).collect::<Vec<_>>();
    let mut unhurried = table.clone();
    unhurried["timing"]["reading"] = 0.0.into();
    let best_breaks: String = plan(&unhurried.try_into().unwrap()).iter().map(tagged).collect();
    fit(&mut table, "timing", |weights| {
        let planned = plan(weights);
        let cues =
            planned.iter().zip(&transcripts).flat_map(|(shown, said)| shown.cues.iter().map(move |cue| (cue, said)));
        let harms = cues.filter_map(|(cue, said)| {
            let excess = (cue.characters() as f64 / cue.duration().seconds() - csa.reading_speed()).max(0.0);
            let offset = (cue.start - said.words[cue.words?[0]].start).seconds().abs();
            Some((excess / BAD_SPEED).powi(4) + (offset / BAD_OFFSET).powi(4))
        });
        let harms: Vec<f64> = harms.collect();
        let lost = 100.0 - sigma(&planned.iter().map(tagged).collect::<String>(), &best_breaks);
        -100.0 * (harms.iter().sum::<f64>() / harms.len() as f64 + lost / BAD_SIGMA)
    });
}

/// Raises `score` one weight of a section at a time, and then writes the section's values over those in the file.
fn fit(table: &mut Table, section: &str, score: impl Fn(&Weights) -> f64) {
    let mut best = score(&table.clone().try_into().unwrap());
    let names: Vec<String> = table[section].as_table().unwrap().keys().cloned().collect();
    for step in STEPS {
        for (name, factor) in names.iter().flat_map(|name| [(name, step), (name, 1.0 / step)]) {
            let mut tried = table.clone();
            tried[section][name] = ((table[section][name].as_float().unwrap() * factor * 100.0).round() / 100.0).into();
            let scored = score(&tried.clone().try_into().unwrap());
            if scored > best + LEAST_GAIN {
                (*table, best) = (tried, scored);
            }
        }
        println!("{section}: {best:.2}");
    }
    let line = |line: &str| match line.split_once(" = ").filter(|(name, _)| names.iter().any(|known| known == name)) {
        Some((name, _)) => format!("{name} = {}\n", table[section][name]),
        None => format!("{line}\n"),
    };
    fs::write(WEIGHTS, fs::read_to_string(WEIGHTS).unwrap().lines().map(line).collect::<String>()).unwrap();
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn subtitles(path: &Path) -> Subtitles {
    match formats::read(&fs::read(path).unwrap(), &ReadOptions::default()).unwrap() {
        Document::Subtitles(subtitles) => subtitles,
        Document::Transcript(_) => panic!("{} holds no subtitles", path.display()),
    }
}

/// The cues' words and breaks, a sentence a line.
fn tagged(subtitles: &Subtitles) -> String {
    let cue = |lines: &[Line]| {
        let text = lines.iter().map(Line::text).collect::<Vec<_>>().join(&format!(" {END_OF_LINE} "));
        let ends_sentence = Language::of("fr").ends_sentence(text.rsplit(' ').next().unwrap_or_default());
        format!("{text} {END_OF_CUE}{}", if ends_sentence { "\n" } else { " " })
    };
    subtitles.cues.iter().map(|one| cue(&one.lines)).collect::<String>().trim_end().to_string() + "\n"
}

fn sigma(ours: &str, theirs: &str) -> f64 {
    metrics::score(&Text::of_sentences(ours), &Text::of_sentences(theirs), None).unwrap().sigma.unwrap()
}
