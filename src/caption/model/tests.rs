//! The Rust half of `tests/training/captioner_agreement.py`, which compares these answers with PyTorch's.

use serde::Deserialize;
use serde_json::{Value, json};

use super::*;
use crate::models::Cache;
use crate::settings::{Config, JobOptions, Strategy};

#[derive(Deserialize)]
struct AgreementCase {
    /// Each word, and whether it opens a turn.
    words: Vec<(String, bool)>,
    strategy: Strategy,
    genre: String,
}

#[test]
#[ignore = "needs a model and questions from Python: .ci/training.sh runs it"]
fn every_question_from_python_is_answered() {
    let folder = std::path::PathBuf::from(std::env::var_os("QUESTIONS").expect("QUESTIONS names a folder"));
    let config = Config::load(None).unwrap();
    let mut model = CaptionModel::load(&folder, || Runtime::load(&Cache::open(&config)?, &Progress::silent())).unwrap();
    let questions: Vec<AgreementCase> =
        serde_json::from_slice(&std::fs::read(folder.join("questions.json")).unwrap()).unwrap();
    let mut answers: Vec<Value> = Vec::new();
    for question in questions {
        let options = JobOptions { strategy: Some(question.strategy), ..JobOptions::default() };
        let genre = Genre { name: Some(question.genre), ..Genre::default() };
        let tags = model.tags(&JobSettings { genre, ..JobSettings::resolve(options, &config).unwrap() }).unwrap();
        let token = |(text, dashed)| Token { text, dashed, ..Token::default() };
        let tokens: Vec<_> = question.words.into_iter().map(token).collect();
        let (pieces, all) = (model.pieces(&tokens).unwrap(), 0..tokens.len());
        let outputs = model.run(tags, &pieces, all.clone()).unwrap();
        let answer = |index: usize| {
            let ((odds, cue_odds), word) = (outputs.break_odds(index).unwrap(), outputs.analysis(index, &all).unwrap());
            let spans: Vec<_> = word.spans.iter().map(|span| [span.drop, span.to_stem, span.replace]).collect();
            json!({
                "odds": odds, "cue_odds": cue_odds, "head": word.head.unwrap_or(index), "relation": word.relation,
                "class": word.class, "filler": word.filler, "restart": word.restart, "optional": word.optional,
                "spans": spans, "level": word.spans.first().map(|span| span.level),
            })
        };
        let words: Vec<Value> = all.clone().map(answer).collect();
        answers.push(
            json!({"tags": tags, "pieces": pieces.iter().map(|word| &word.own).collect::<Vec<_>>(), "words": words}),
        );
    }
    assert!(!answers.is_empty());
    std::fs::write(folder.join("answers.json"), Value::from(answers).to_string()).unwrap();
}
