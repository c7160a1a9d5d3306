//! The rewriter: an operator's sequence-to-sequence Transformer (Buet's thesis, 6.2.2), which advises the caption
//! model. It writes each sentence again, with breaks. If its text can be reproduced by known edits that the verifier
//! accepts, those edits are proposed, and its breaks are added to the scores. See `docs/training.md`.

mod decoder;
mod explain;
mod rephrasings;
mod reverse;
#[cfg(test)]
mod tests;

pub use decoder::{BreakKind, Decoder, RewriteRequest, Rewritten};
pub use reverse::BackTranslator;

use std::ops::Range;
use std::path::Path;

use self::rephrasings::Rephrasings;
use super::Captioning;
use super::advisers::Adviser;
use super::condense::{Edit, Verifier, propose};
use super::model::Phrasebook;
use super::tokens::Token;
use crate::error::{Context, Error, Result};
use crate::models::Cache;
use crate::progress::Progress;
use crate::settings::JobSettings;
use crate::text::align::{self, Operation};
use crate::text::{encoding, words};
use crate::timeline::{Duration, EditSource};

/// A sentence with more words than this is not rewritten, since a training corpus has no example so long.
const MOST_WORDS: usize = 80;
/// Up to this much of the silence after a sentence counts towards its reading time.
const LONGEST_PAUSE: Duration = Duration::from_millis(1000);
/// A fully confident rewriter adds this to the log-odds of each break that it wrote, and of its kind, and subtracts it
/// elsewhere. It is not enough to part an article from its noun.
const BREAK_ODDS: f32 = 6.0;

pub(super) struct Rewriter {
    decoder: Decoder,
    rephrasings: Rephrasings,
    /// The sentences of the last proposal, kept for their breaks.
    explained: Vec<Explained>,
}

/// A sentence that safe edits explain: the Transcript words that it stands for, and what was written for them.
struct Explained {
    source: Range<usize>,
    written: Rewritten,
}

impl Rewriter {
    /// `None` for a folder that holds no rewriter.
    pub fn load(folder: &Path, cache: &Cache, progress: &Progress) -> Result<Option<Self>> {
        if !folder.join(decoder::DESCRIPTION).exists() {
            return Ok(None);
        }
        let decoder = Decoder::load(folder, cache, progress)?;
        if decoder.is_reverse() {
            return Err(Error::invalid("this is a reverse model, which only `corpus add --reverse-model` takes"));
        }
        let table = "rephrasings.tsv";
        let rephrasings = Rephrasings::parse(&encoding::read(&folder.join(table))?).context(table)?;
        Ok(Some(Self { decoder, rephrasings, explained: Vec::new() }))
    }
}

impl Adviser for Rewriter {
    fn version(&self) -> &str {
        &self.decoder.version
    }

    fn propose(
        &mut self,
        verifier: &Verifier,
        phrases: &Phrasebook,
        _: &[bool],
        job: &Captioning,
    ) -> Result<Vec<Edit>> {
        let (speech, settings, language) = (verifier.speech(), job.settings, &job.transcript.language);
        self.explained.clear();
        if !self.decoder.knows(language) {
            tracing::warn!("the rewriter {} was not trained on `{language}`, and is not used", self.version());
            return Ok(Vec::new());
        }
        let is_readable =
            |sentence: &&Range<usize>| sentence.len() <= MOST_WORDS && speech.may_condense(sentence.start);
        let sentences: Vec<Range<usize>> = speech.sentences.iter().filter(is_readable).cloned().collect();
        let request = |sentence: &Range<usize>| {
            request(verifier, sentence, settings.reading_speed(), settings.genre.depth_of_cut)
        };
        let requests: Vec<RewriteRequest> = sentences.iter().map(request).collect();
        let written = self.decoder.decode(&requests, &settings.genre, settings.strategy(), job.progress)?;
        let mut edits = Vec::new();
        for (sentence, written) in sentences.into_iter().zip(written) {
            let Some(written) = written else { continue };
            let mut known = self.rephrasings.find(speech, sentence.clone());
            known.extend(propose::plausible(speech, phrases, sentence.clone()));
            known.retain(|edit| verifier.check(edit).is_ok());
            if let Some(made) = explain::edits(verifier, sentence.clone(), &written.text(), &known) {
                let own = |edit: &Edit| Edit {
                    source: EditSource::Rewriter,
                    probability: edit.probability.max(written.sureness),
                    ..edit.clone()
                };
                edits.extend(made.into_iter().map(own));
                let (first, last) = (&speech.tokens[sentence.start], &speech.tokens[sentence.end - 1]);
                self.explained.push(Explained { source: first.source.start..last.source.end, written });
            }
        }
        let (name, passed, all) = (self.version(), self.explained.len(), requests.len());
        if passed * 2 < all {
            tracing::warn!("safe edits explain only {passed} of the {all} sentences of the rewriter {name}");
        } else {
            tracing::info!("safe edits explain {passed} of the {all} sentences of the rewriter {name}");
        }
        Ok(edits)
    }

    fn score_breaks(&mut self, tokens: &mut [Token], _: &str, _: &JobSettings, _: &Progress) -> Result<()> {
        weigh_breaks(tokens, &std::mem::take(&mut self.explained));
        Ok(())
    }
}

/// The request for a sentence. It asks for the length that can be read in the sentence's time: no more than its text
/// without fillers, and no less than is left when `depth`, the largest share that the genre may drop, is taken off.
fn request(verifier: &Verifier, sentence: &Range<usize>, reading_speed: f64, depth: f32) -> RewriteRequest {
    let tokens = verifier.speech().tokens;
    let kept = sentence.clone().filter(|&index| !verifier.is_dropped(index));
    let clean = kept.map(|index| words::width(&tokens[index].text) + 1).sum::<usize>().saturating_sub(1);
    let latest = tokens[sentence.end - 1].end + LONGEST_PAUSE;
    let end = tokens.get(sentence.end).map_or(latest, |next| next.start.min(latest));
    let readable = ((end - tokens[sentence.start].start).seconds() * reading_speed) as usize;
    let least = ((1.0 - depth) * clean as f32).round() as usize;
    let texts: Vec<&str> = tokens[sentence.clone()].iter().map(|token| token.text.as_str()).collect();
    RewriteRequest { text: texts.join(" "), characters: readable.max(least).min(clean) }
}

/// Adds the breaks that a rewriter wrote to the scores of the tokens that are shown for its sentences.
fn weigh_breaks(tokens: &mut [Token], explained: &[Explained]) {
    for Explained { source, written } in explained {
        let first = tokens.partition_point(|token| token.source.end <= source.start);
        let count = tokens[first..].partition_point(|token| token.source.start < source.end);
        let shown = &mut tokens[first..first + count];
        let (mut keys, mut breaks) = (Vec::new(), Vec::new());
        for (line, after) in &written.lines {
            keys.extend(words::split(line).map(words::key).filter(|key| !key.is_empty()));
            breaks.resize(keys.len(), None);
            breaks.last_mut().into_iter().for_each(|last| *last = *after);
        }
        let shown_keys: Vec<String> = shown.iter().map(|token| words::key(&token.text)).collect();
        let (mut found, mut last) = (vec![None; shown.len()], 0);
        for edit in align::align(&shown_keys, &keys) {
            match edit {
                Operation::Match(token, word) | Operation::Substitute(token, word) => {
                    (found[token], last) = (breaks[word], token)
                }
                Operation::Insert(word) if last < found.len() => found[last] = breaks[word].or(found[last]),
                Operation::Insert(_) | Operation::Delete(_) => {}
            }
        }
        let weight = BREAK_ODDS * written.sureness;
        for (token, after) in shown.iter_mut().zip(found).filter(|(token, _)| !token.ends_sentence) {
            token.after.odds += if after.is_some() { weight } else { -weight };
            token.after.cue_odds += after.map_or(0.0, |kind| if kind == BreakKind::Cue { weight } else { -weight });
        }
    }
}
