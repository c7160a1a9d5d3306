//! Translates speech through the operator's language model, before captioning. See `docs/language-model.md`.
//!
//! ```text
//! Transcript ─ sentences ─ ask ─ check ─ ask again ─► translated Transcript ─ caption ─ link back ─► Subtitles
//! ```

mod checks;
mod glossary;
mod numbers;
mod translated;

use std::ops::Range;

use serde_json::json;

use self::checks::{Original, Verdict};
use self::glossary::Glossary;
pub use self::translated::Translated;
use crate::caption::tokens::{self, Token};
use crate::error::{Context, Error, Result};
use crate::language_model::{self, Assignment, Consultation, Question};
use crate::progress::Progress;
use crate::settings::{JobSettings, listed_terms, spoken_language};
use crate::text::language;
use crate::text::words;
use crate::timeline::{Transcript, Translation};

const INSTRUCTIONS: &str = include_str!("instructions.txt");
const FAILED: &str = "the translation failed";
/// The model is never asked to fit a translation in less than this share of its source's length.
const LEAST_ROOM: f64 = 0.8;

/// A sentence's tokens, and its translation.
struct TranslatedSentence {
    tokens: Range<usize>,
    text: String,
    translation: Translation,
}

/// Translates all that is not in the subtitles' language. `None` if nothing needs it.
pub fn translate(
    transcript: &Transcript,
    settings: &JobSettings,
    consultation: &Consultation,
    progress: &Progress,
) -> Result<Option<Translated>> {
    let target = settings.options.subtitle_language.as_deref().unwrap_or(&transcript.language);
    let terms = settings.options.terms.as_deref().map(|terms| listed_terms(terms, &code(target)));
    let glossary = Glossary::new(terms.transpose().context("terms")?.unwrap_or_default());
    let tokens = tokens::of_transcript(transcript);
    let all: Vec<Range<usize>> = tokens::sentences(&tokens).into_iter().flat_map(language_model::pieces).collect();
    let (mut places, mut sources, mut questions) = (Vec::new(), Vec::new(), Vec::new());
    for (number, place) in all.iter().enumerate() {
        let own = &tokens[place.clone()];
        let from = code(transcript.words[own[0].source.start].language.as_ref().unwrap_or(&transcript.language));
        let text = text_of(own);
        if from != code(target) && text.contains(char::is_alphabetic) {
            let source = Original { terms: glossary.find(&text), text, from, to: code(target) };
            let before = number.checked_sub(1).map(|before| text_of(&tokens[all[before].clone()]));
            questions.push(question(&source, own, before.unwrap_or_default(), settings));
            places.push(place.clone());
            sources.push(source);
        }
    }
    if questions.is_empty() {
        return Ok(None);
    }

    let verdicts = best_of_two(&sources, &questions, &code(target), consultation, progress).context(FAILED)?;
    let mut sentences = Vec::with_capacity(sources.len());
    for (place, verdict) in places.into_iter().zip(verdicts) {
        let Some(Verdict { text, translation }) = verdict else {
            let at = tokens[place.start].start;
            let message = format!("the language model gave nothing usable for the speech at {at}");
            return Err(Error::unsupported(message)).context(FAILED);
        };
        sentences.push(TranslatedSentence { tokens: place, text, translation });
    }
    let count = sentences.len();
    consultation.note(|record| (record.asked, record.answered) = (record.asked + count, record.answered + count));
    Ok(Some(Translated::new(transcript, &tokens, sentences, target, settings)))
}

/// Asks for each translation, and once more for those that fail a check. `None` where neither answer can be shown.
fn best_of_two(
    sources: &[Original],
    questions: &[Question],
    target: &str,
    consultation: &Consultation,
    progress: &Progress,
) -> Result<Vec<Option<Verdict>>> {
    let instructions = &INSTRUCTIONS.replace("LANGUAGE", target);
    let ask = |questions: &[Question], stores: &dyn Fn(usize, &str) -> bool| {
        consultation.ask(&Assignment { instructions, is_optional: false, stores }, questions, progress)
    };
    let (first, failure) = ask(questions, &|_, _| true)?;
    failure.map_or(Ok(()), Err)?;
    let judge = |index: usize, answer: Option<&str>| checks::judge(&sources[index], answer?);
    let mut verdicts: Vec<_> = first.iter().enumerate().map(|(index, text)| judge(index, text.as_deref())).collect();

    let doubt = |verdict: &Option<Verdict>| verdict.as_ref().map_or(f64::INFINITY, |known| known.translation.doubt());
    let has_failed = |index: &usize| verdicts[*index].as_ref().is_none_or(|known| !known.translation.faults.is_empty());
    let failed: Vec<usize> = (0..verdicts.len()).filter(has_failed).collect();
    let again = |&index: &usize| {
        let mut question = questions[index].clone();
        match &verdicts[index] {
            Some(Verdict { text, translation }) => {
                question.details["rejected"] = json!(text);
                question.details["faults"] = translation.faults.iter().map(|fault| fault.message()).collect();
            }
            None => question.details["faults"] = json!(["the answer was missing, or was not a translation"]),
        }
        question
    };
    // An answer that fails the job is not stored, so that a retry has something to ask.
    let stores = |at: usize, text: &str| verdicts[failed[at]].is_some() || judge(failed[at], Some(text)).is_some();
    let (second, failure) = ask(&failed.iter().map(again).collect::<Vec<_>>(), &stores)?;
    for (index, answer) in failed.into_iter().zip(second) {
        let verdict = judge(index, answer.as_deref());
        if doubt(&verdict) < doubt(&verdicts[index]) {
            verdicts[index] = verdict;
        }
    }
    failure.filter(|_| verdicts.iter().any(Option::is_none)).map_or(Ok(verdicts), Err)
}

fn question(source: &Original, tokens: &[Token], before: String, settings: &JobSettings) -> Question {
    let mut details = json!({"from": source.from});
    for term in &source.terms {
        details["terms"][&term.source] = json!(term.target);
    }
    let readable = (tokens[tokens.len() - 1].end - tokens[0].start).seconds() * settings.reading_speed();
    let room = readable.max(LEAST_ROOM * words::width(&source.text) as f64);
    Question { text: source.text.clone(), before, details, length: ("room", room as usize) }
}

fn text_of(tokens: &[Token]) -> String {
    let separators = tokens.windows(2).map(|pair| pair[0].separator(&pair[1])).chain([""]);
    let text: String = tokens.iter().zip(separators).flat_map(|(token, separator)| [&token.text, separator]).collect();
    text.replace(words::NO_BREAK_SPACE, " ")
}

/// One code for all the tags of a language: `fr` for `fr-CA` and `fra`.
fn code(tag: &str) -> String {
    spoken_language(tag).map_or_else(|| language::primary(tag), Into::into)
}
