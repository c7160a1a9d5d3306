//! Asks the operator's language model how to shorten the sentences that are too fast to read. It answers with each
//! sentence copied out and its edits marked in braces. That answer is never shown as it stands: an edit is made only if
//! the verifier admits it and the planner needs it.

mod marks;

use std::ops::Range;
use std::sync::Arc;

use serde_json::json;

use super::advisers::Adviser;
use super::condense::{Edit, Speech, Verifier};
use super::model::Phrasebook;
use super::tokens::Token;
use super::{Captioner, Captioning};
use crate::error::Result;
use crate::language_model::{self, Assignment, Consultation, Question};
use crate::progress::Progress;
use crate::settings::JobSettings;
use crate::text::words;
use crate::timeline::{Subtitles, Transcript};

const INSTRUCTIONS: &str = include_str!("instructions.txt");
/// A shorter sentence has nothing to rephrase.
const FEWEST_WORDS: usize = 4;

impl Captioner {
    /// As [`Captioner::caption`], with edits from the language model too.
    pub fn caption_with(
        &mut self,
        consultation: &Arc<Consultation>,
        transcript: &Transcript,
        settings: &JobSettings,
        progress: &Progress,
    ) -> Result<Subtitles> {
        self.advisers.push(Box::new(Rephraser(consultation.clone())));
        let subtitles = self.caption(transcript, settings, progress);
        self.advisers.pop();
        subtitles
    }
}

struct Rephraser(Arc<Consultation>);

impl Adviser for Rephraser {
    fn version(&self) -> &str {
        "language model"
    }

    fn propose(
        &mut self,
        verifier: &Verifier,
        _: &Phrasebook,
        too_fast: &[bool],
        job: &Captioning,
    ) -> Result<Vec<Edit>> {
        let speech = verifier.speech();
        // Without a language's lists, the verifier cannot tell a rewording from an invention.
        if speech.language.rewording.is_empty() {
            return Ok(Vec::new());
        }
        let all: Vec<Range<usize>> = speech.sentences.iter().cloned().flat_map(language_model::pieces).collect();
        let (mut sentences, mut questions) = (Vec::new(), Vec::new());
        for (number, sentence) in all.iter().enumerate() {
            let is_needed = sentence.clone().any(|index| too_fast[index] && speech.may_condense(index));
            if is_needed && sentence.len() >= FEWEST_WORDS {
                sentences.push(sentence.clone());
                questions.push(Question {
                    text: text(speech, sentence),
                    before: number.checked_sub(1).map(|before| text(speech, &all[before])).unwrap_or_default(),
                    details: if speech.opens_turn[sentence.start] { json!({"new_speaker": true}) } else { json!({}) },
                    length: ("save", excess(verifier, sentence, job.settings.reading_speed())),
                });
            }
        }
        let task = Assignment { instructions: INSTRUCTIONS, is_optional: true, stores: &|_, _| true };
        let (answers, failure) = self.0.ask(&task, &questions, job.progress)?;

        let read = |(sentence, answer): (Range<usize>, Option<String>)| marks::edits(speech, sentence, &answer?);
        let marked: Vec<Vec<Edit>> = sentences.into_iter().zip(answers).filter_map(read).collect();
        let (asked, answered) = (questions.len(), marked.len());
        let mut edits: Vec<Edit> = marked.into_iter().flatten().collect();
        let proposed = edits.len();
        edits.retain(|edit| {
            let said = || text(speech, &edit.tokens);
            let log = |refusal: &_| tracing::debug!(?refusal, said = said(), shown = edit.text, "edit refused");
            verifier.check(edit).inspect_err(log).is_ok()
        });
        let failure = failure.map(|error| error.to_string()).or_else(|| {
            let is_nonsense = answered * 2 < asked || edits.len() * 4 + 4 < proposed;
            is_nonsense.then(|| "most of its answers were unusable".into())
        });
        if let Some(cause) = &failure {
            tracing::warn!("condensing went on without the language model: {cause}");
        }
        self.0.note(|record| {
            (record.asked, record.answered) = (record.asked + asked, record.answered + answered);
            (record.edits_proposed, record.edits_verified, record.failure) = (proposed, edits.len(), failure);
        });
        Ok(edits)
    }

    fn score_breaks(&mut self, _: &mut [Token], _: &str, _: &JobSettings, _: &Progress) -> Result<()> {
        Ok(())
    }
}

/// The words as they were said, so that the question is the same whatever the genre. Braces would read as marks.
fn text(speech: &Speech, tokens: &Range<usize>) -> String {
    let texts: Vec<&str> = speech.tokens[tokens.clone()].iter().map(|token| token.text.as_str()).collect();
    texts.join(" ").replace(words::NO_BREAK_SPACE, " ").replace('{', "(").replace('}', ")")
}

/// The characters of a sentence that cannot be read in the time that it takes to say.
fn excess(verifier: &Verifier, sentence: &Range<usize>, reading_speed: f64) -> usize {
    let tokens = &verifier.speech().tokens[sentence.clone()];
    let characters: usize = tokens.iter().map(|token| words::width(&token.text) + 1).sum();
    characters.saturating_sub(((tokens[tokens.len() - 1].end - tokens[0].start).seconds() * reading_speed) as usize)
}
