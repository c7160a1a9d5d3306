//! The operator's own models, which work beside the caption model. Each proposes edits, and may change the scores of
//! breaks.

use std::ops::Range;

use super::Captioning;
use super::condense::{Edit, Verifier, propose};
use super::model::{CaptionModel, Phrasebook, Purpose};
use super::tokens::{self, Token};
use crate::error::Result;
use crate::progress::Progress;
use crate::settings::JobSettings;
use crate::timeline::EditSource;

pub(super) trait Adviser: Send {
    /// Names the model and its weights.
    fn version(&self) -> &str;

    /// Proposes edits. `verifier` holds the speech, with the edits that remove its fillers and restarts already made.
    /// `too_fast` says, for each token, whether the passage there needs shortening.
    fn propose(
        &mut self,
        verifier: &Verifier,
        phrases: &Phrasebook,
        too_fast: &[bool],
        job: &Captioning,
    ) -> Result<Vec<Edit>>;

    /// Adjusts or replaces the caption model's scores of the breaks between the tokens that will show.
    fn score_breaks(
        &mut self,
        tokens: &mut [Token],
        language: &str,
        settings: &JobSettings,
        progress: &Progress,
    ) -> Result<()>;
}

/// A caption model that scores single words, as a folder of version 1 does, can serve as an adviser. Its break scores
/// are used, and each run of words that it finds optional is proposed if the built-in model, which scores whole spans,
/// finds that plausible.
impl Adviser for CaptionModel {
    fn version(&self) -> &str {
        &self.version
    }

    fn propose(
        &mut self,
        verifier: &Verifier,
        _: &Phrasebook,
        too_fast: &[bool],
        job: &Captioning,
    ) -> Result<Vec<Edit>> {
        /// A broadcaster may drop what few subtitlers do, so this is low: the span model only has to agree that the
        /// words make a phrase.
        const LEAST_PLAUSIBLE: f32 = propose::PLAUSIBLE / 10.0;
        let speech = verifier.speech();
        let sentences: Vec<Range<usize>> = speech.sentences_with(too_fast).collect();
        let text = (job.transcript.language.as_str(), job.settings);
        let words = self.read(&mut speech.tokens.to_vec(), &sentences, Purpose::BreaksAndEdits, text, job.progress)?;
        let mut edits = Vec::new();
        for start in sentences.into_iter().flatten() {
            let optional = words[start..].iter().map(|word| word.optional).take_while(|&optional| optional > 0.5);
            let mut probability = 1.0f32;
            for ((span, optional), end) in speech.analyses[start].spans.iter().zip(optional).zip(start + 1..) {
                probability = probability.min(optional);
                if span.drop > LEAST_PLAUSIBLE {
                    edits.push(Edit {
                        level: span.level.min(2.0),
                        probability,
                        ..Edit::new(EditSource::Model, start..end, "")
                    });
                }
            }
        }
        Ok(edits)
    }

    fn score_breaks(
        &mut self,
        tokens: &mut [Token],
        language: &str,
        settings: &JobSettings,
        progress: &Progress,
    ) -> Result<()> {
        self.read(tokens, &tokens::sentences(tokens), Purpose::Breaks, (language, settings), progress).map(drop)
    }
}
