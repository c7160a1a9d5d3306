//! Scores how close subtitles come to a reference, with the measures used in research on subtitling. `docs/scoring.md`
//! defines each one.
//!
//! In this module, `found` is the hypothesis (the text that is scored) and `wanted` is the reference. A break is the
//! end of a line or of a cue.

mod boundaries;
mod ngrams;
mod pairing;
mod suber;
mod ter;
mod text;
mod vocabulary;

use std::fmt;

use serde::Serialize;
pub use text::Text;

use self::ngrams::Bleu;
use self::vocabulary::{Normalisation, Sentence, Vocabulary, WordId};
use crate::error::{Error, Result};
use crate::text::align;

/// The scores of a text. Those up to `suber` are percentages, and the rest go from 0 to 1. A score is `None` if the
/// inputs cannot give it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Scores {
    /// Word error rate, ignoring case and punctuation.
    pub wer: Option<f64>,
    pub wer_strict: Option<f64>,
    /// BLEU with no breaks.
    pub bleu_nb: Option<f64>,
    /// BLEU with each break as a token.
    pub bleu_br: Option<f64>,
    /// Translation edit rate with every word masked, so that only the breaks' places count.
    pub ter_br: Option<f64>,
    pub sigma: Option<f64>,
    pub sari: Option<f64>,
    pub suber: Option<f64>,
    pub precision: Option<f64>,
    pub recall: Option<f64>,
    pub f1: Option<f64>,
    pub pk: Option<f64>,
    pub window_diff: Option<f64>,
    pub seg_sim: Option<f64>,
    pub bound_sim: Option<f64>,
}

/// Scores `hypothesis` against `reference`. `source` is what was said before any condensing, and is needed for SARI.
pub fn score(hypothesis: &Text, reference: &Text, source: Option<&Text>) -> Result<Scores> {
    let mut vocabulary = Vocabulary::default();
    let (own, wanted) = (vocabulary.number(hypothesis), vocabulary.number(reference));
    let source = source.map(|source| vocabulary.number(source));
    if wanted.iter().flatten().all(|token| token.is_break()) {
        return Err(Error::invalid("the reference has no words"));
    }
    let realigned = pairing::realign(&own, &wanted, &vocabulary);
    let found = realigned.as_ref().unwrap_or(&own);
    let spell = |sentences: &[Sentence], form| vocabulary.spell(sentences, form);

    // If the hypothesis was cut into sentences here, WER is taken over the whole text, so that those cuts add no
    // errors.
    let wer = |form| match (spell(found, form), spell(&wanted, form)) {
        (found, wanted) if realigned.is_some() => error_rate(&[found.concat()], &[wanted.concat()], align::distance),
        (found, wanted) => error_rate(&found, &wanted, align::distance),
    };
    let bleu = |form| Bleu::new(&spell(found, form), &spell(&wanted, form));
    let no_breaks = bleu(Normalisation::Tokenised);
    let mut scores = Scores {
        wer: wer(Normalisation::Lax),
        wer_strict: wer(Normalisation::Strict),
        bleu_nb: Some(no_breaks.score()),
        sari: source.map(|source| {
            let source = pairing::realign(&source, &wanted, &vocabulary).unwrap_or(source);
            ngrams::sari([&source, found, &wanted].map(|text| spell(text, Normalisation::LowerTokenised)))
        }),
        suber: hypothesis.cues().zip(reference.cues()).map(|(found, wanted)| suber::score(found, wanted)),
        ..Scores::default()
    };
    if hypothesis.has_breaks() && reference.has_breaks() {
        let with_breaks = bleu(Normalisation::TokenisedWithBreaks);
        let (breaks, words): (Vec<&WordId>, Vec<_>) = found.iter().flatten().partition(|token| token.is_break());
        scores.bleu_br = Some(with_breaks.score());
        scores.sigma = ngrams::sigma(&no_breaks, &with_breaks, breaks.len() as f64 / words.len() as f64);
        scores.ter_br =
            error_rate(&spell(found, Normalisation::Masked), &spell(&wanted, Normalisation::Masked), ter::plain_edits);
        let placed = pairing::project(found, &wanted, &vocabulary);
        boundaries::compare(&placed, &pairing::project(&wanted, &wanted, &vocabulary), &mut scores);
    }
    Ok(scores)
}

/// Edits as a percentage of the reference's length.
fn error_rate(found: &[Sentence], wanted: &[Sentence], edits: fn(&[WordId], &[WordId]) -> usize) -> Option<f64> {
    let errors: usize = found.iter().zip(wanted).map(|(found, wanted)| edits(found, wanted)).sum();
    let length: usize = wanted.iter().map(Vec::len).sum();
    (length > 0).then(|| 100.0 * errors as f64 / length as f64)
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = [
            ("WER", self.wer, 2, "word errors, case and punctuation aside; lower is better"),
            ("WER, strict", self.wer_strict, 2, "word errors; lower is better"),
            ("BLEU_nb", self.bleu_nb, 2, "the text"),
            ("BLEU_br", self.bleu_br, 2, "the text and its breaks"),
            ("TER_br", self.ter_br, 2, "edits to the breaks; lower is better"),
            ("Sigma", self.sigma, 2, "the breaks, whatever the text"),
            ("SARI", self.sari, 2, "what was kept, dropped and added"),
            ("SubER", self.suber, 2, "edits to text, breaks and times; lower is better"),
            ("precision", self.precision, 3, "breaks that the reference has too"),
            ("recall", self.recall, 3, "the reference's breaks that were found"),
            ("F1", self.f1, 3, "both"),
            ("Pk", self.pk, 3, "windows that disagree on having a break; lower is better"),
            ("WindowDiff", self.window_diff, 3, "windows that disagree on how many; lower is better"),
            ("SegSim", self.seg_sim, 3, "segmentation similarity"),
            ("BoundSim", self.bound_sim, 3, "boundary similarity"),
        ];
        for (name, value, decimals, meaning) in rows {
            value.map_or(Ok(()), |value| writeln!(f, "{name:<12}{value:>7.decimals$}  {meaning}"))?;
        }
        Ok(())
    }
}
