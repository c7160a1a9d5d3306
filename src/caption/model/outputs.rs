//! Reads the caption model's output tensors, which are probabilities with a row for each word, into break scores and an
//! `Analysis` of each word.

use std::ops::Range;

use ort::session::SessionOutputs;

use super::folder::Description;
use crate::error::{Error, Result};

/// Candidate heads that are less likely than this are not kept.
const LEAST_LIKELY_HEAD: f32 = 0.02;
/// The levels of what a viewer loses by an edit: 1 (nothing), 2 (some style) and 3 (a secondary detail).
const LEVELS: usize = 3;

/// What the model makes of one word. The default is a word that it has not read.
#[derive(Clone, Debug, Default)]
pub struct Analysis {
    /// The word's head in the dependency tree, as a token's index. A sentence's root has none.
    pub head: Option<usize>,
    /// Each token that may be its head, with the probability that it is.
    pub likely_heads: Vec<(usize, f32)>,
    /// A relation and a word class of Universal Dependencies.
    pub relation: String,
    pub class: String,
    /// The probability that it is a filler, part of a restart, or otherwise optional.
    pub filler: f32,
    pub restart: f32,
    pub optional: f32,
    /// The scores of the spans that start with this word: of one word, of two, and so on.
    pub spans: Vec<SpanScore>,
}

/// The probability of each way in which a subtitler might shorten a run of words.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpanScore {
    pub drop: f32,
    /// The probability of keeping only what follows the last word's apostrophe: "sachez qu'il" leaves "il".
    pub to_stem: f32,
    /// The probability of keeping only what precedes the first word's apostrophe: "qu'en fait" leaves "que".
    pub to_elision: f32,
    /// The probability of rewording exactly these words. The model's `Phrasebook` gives the only wording to use.
    pub replace: f32,
    /// The expected level of loss, from 1 to 3.
    pub level: f32,
}

/// The outputs for one window of words.
pub struct WindowOutputs<'a, 's> {
    pub values: SessionOutputs<'s>,
    pub description: &'a Description,
    /// The tokens that it was given.
    pub window: Range<usize>,
}

impl WindowOutputs<'_, '_> {
    /// The log-odds of a break after a token, and those of its being a cue break rather than a line break.
    pub fn break_odds(&self, token: usize) -> Result<(f32, f32)> {
        // Probabilities are floored at this, so that no place is taken to be certain either way.
        const DOUBT: f32 = 1e-4;
        let labels = &self.description.breaks;
        let found = named(self.row("breaks", labels.len(), token)?, labels, ["none", "line", "cue"]);
        let [none, line, cue] = found.map(|probability| probability.max(DOUBT));
        // The floor is lower for the kind of break, since some broadcasters never use a second line.
        Ok((((line + cue) / none).ln(), found[2].max(DOUBT * DOUBT).ln() - found[1].max(DOUBT * DOUBT).ln()))
    }

    /// `sentence` is the part of the window that the token's head and spans must lie in.
    pub fn analysis(&self, token: usize, sentence: &Range<usize>) -> Result<Analysis> {
        let Description { roles, relations, classes, .. } = self.description;
        let mut likely_heads: Vec<_> =
            self.window.clone().zip(self.row("heads", self.window.len(), token)?.to_vec()).collect();
        likely_heads.retain(|head| head.1 >= LEAST_LIKELY_HEAD && sentence.contains(&head.0));
        // A root is its own head.
        let head =
            likely_heads.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|head| head.0).filter(|&head| head != token);
        let [filler, restart, optional] =
            named(self.row("roles", roles.len(), token)?, roles, ["filler", "restart", "optional"]);
        let (relation, class) =
            (self.likeliest("relations", relations, token)?, self.likeliest("classes", classes, token)?);
        let spans = self.spans(token, sentence.end - token)?;
        Ok(Analysis { head, likely_heads, relation, class, filler, restart, optional, spans })
    }

    fn spans(&self, token: usize, most: usize) -> Result<Vec<SpanScore>> {
        let Description { actions, longest_span, .. } = self.description;
        if actions.is_empty() {
            return Ok(Vec::new());
        }
        let by_action = self.row("spans", longest_span * actions.len(), token)?.chunks(actions.len());
        let by_level = self.row("levels", longest_span * LEVELS, token)?.chunks(LEVELS);
        let score = |(probabilities, levels): (&[f32], &[f32])| {
            let [drop, to_stem, to_elision, listed, other] =
                named(probabilities, actions, ["drop", "to_stem", "to_elision", "replace", "reword"]);
            let replace = listed + other;
            SpanScore { drop, to_stem, to_elision, replace, level: (1.0 + levels[1] + 2.0 * levels[2]).clamp(1.0, 3.0) }
        };
        Ok(by_action.zip(by_level).take(most).map(score).collect())
    }

    fn likeliest(&self, output: &str, labels: &[String], token: usize) -> Result<String> {
        let scored = self.row(output, labels.len(), token)?.iter().zip(labels);
        Ok(scored.max_by(|a, b| a.0.total_cmp(b.0)).map(|(_, label)| label.clone()).unwrap_or_default())
    }

    fn row(&self, output: &str, columns: usize, token: usize) -> Result<&[f32]> {
        let mismatch =
            || Error::invalid(format_args!("caption_model: the output `{output}` does not match model.json"));
        let (_, values) = self.values.get(output).ok_or_else(mismatch)?.try_extract_tensor::<f32>()?;
        let fits = columns > 0 && values.len() == self.window.len() * columns;
        fits.then(|| &values[(token - self.window.start) * columns..][..columns]).ok_or_else(mismatch)
    }
}

/// The probabilities of the `wanted` labels, in a row whose columns have these `labels`.
fn named<const N: usize>(row: &[f32], labels: &[String], wanted: [&str; N]) -> [f32; N] {
    wanted.map(|wanted| labels.iter().position(|label| label == wanted).map_or(0.0, |column| row[column]))
}
