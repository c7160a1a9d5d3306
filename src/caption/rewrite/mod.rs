//! The thesis's rewriting Transformer (6.2.2). It proposes each sentence's words and breaks. What the guards admit goes
//! on to the planner like any other draft; the rest is left to the model that ships. See `docs/rewriting.md`.

mod decoder;
mod guards;
mod rephrasings;
mod reverse;
#[cfg(test)]
mod tests;

pub use decoder::{Break, Decoder, Request, Written};
pub use reverse::BackTranslator;

use std::ops::Range;
use std::path::Path;

use self::guards::Licence;
use self::rephrasings::Rephrasings;
use super::Job;
use super::condense::{Draft, PASSAGE_WORDS};
use super::tokens::Token;
use crate::error::{Context, Error, Result};
use crate::models::Cache;
use crate::progress::Progress;
use crate::text::align::{self, Edit};
use crate::text::{encoding, words};
use crate::timeline::Duration;

/// A longer run with no full stop is left to the model that ships: a corpus has no pair like it.
const MOST_WORDS: usize = 80;
/// The silence after a sentence that counts towards its reading time.
const LONGEST_PAUSE: Duration = Duration::from_millis(1000);
/// What a rewriter that is sure adds to the odds of a break that it wrote, and of its kind, and takes from the others.
/// It is not enough to part an article from its noun.
const BREAK_ODDS: f32 = 6.0;

pub(super) struct Rewriter {
    decoder: Decoder,
    rephrasings: Rephrasings,
}

/// A sentence that passed the guards: the Transcript words that it stands for, and what was written for them.
pub(super) struct Admitted {
    source: Range<usize>,
    written: Written,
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
        Ok(Some(Self { decoder, rephrasings }))
    }

    pub fn version(&self) -> &str {
        &self.decoder.version
    }

    /// Rewrites the sentences of a draft, where the guards let it.
    pub fn revise(&mut self, draft: &mut Draft, job: &Job) -> Result<Vec<Admitted>> {
        let (settings, language) = (job.settings, &job.transcript.language);
        if !self.decoder.knows(language) {
            tracing::warn!("the rewriter {} was not trained on `{language}`, and is not used", self.version());
            return Ok(Vec::new());
        }
        let depth = settings.genre.depth_of_cut;
        let aims = aims(draft, settings.reading_speed(), depth);
        let requests: Vec<Request> = aims.iter().map(|aim| aim.request(draft)).collect();
        let written = self.decoder.decode(&requests, &settings.genre, settings.strategy(), job.progress)?;
        let admitted = admit(draft, &aims, written, &self.rephrasings, depth);
        let (name, passed, all) = (self.version(), admitted.len(), aims.len());
        if passed * 2 < all {
            tracing::warn!("the guards admitted only {passed} of the {all} sentences of the rewriter {name}");
        } else {
            tracing::info!("the guards admitted {passed} of the {all} sentences of the rewriter {name}");
        }
        Ok(admitted)
    }
}

/// A sentence, and the length to give it (6.2.3.2, 6.2.4.2).
struct Aim {
    sentence: Range<usize>,
    characters: usize,
    is_too_fast: bool,
}

impl Aim {
    fn request(&self, draft: &Draft) -> Request {
        let texts: Vec<&str> = draft.tokens[self.sentence.clone()].iter().map(|token| token.text.as_str()).collect();
        Request { text: texts.join(" "), characters: self.characters }
    }
}

/// What can be read in each sentence's time: no more than its clean text, and no less than the depth of cut leaves.
fn aims(draft: &Draft, reading_speed: f64, depth: f32) -> Vec<Aim> {
    let aim = |sentence: &Range<usize>| {
        let widths = draft.kept(sentence.clone()).into_iter().map(|index| words::width(&draft.tokens[index].text) + 1);
        let clean = widths.sum::<usize>().checked_sub(1).filter(|_| sentence.len() <= MOST_WORDS)?;
        let latest = draft.tokens[sentence.end - 1].end + LONGEST_PAUSE;
        let end = draft.tokens.get(sentence.end).map_or(latest, |next| next.start.min(latest));
        let readable = ((end - draft.tokens[sentence.start].start).seconds() * reading_speed) as usize;
        let least = ((1.0 - depth) * clean as f32).round() as usize;
        let characters = readable.max(least).min(clean);
        Some(Aim { sentence: sentence.clone(), characters, is_too_fast: readable < clean })
    };
    draft.sentences.iter().filter_map(aim).collect()
}

/// Puts each sentence to the guards. Words are cut only for time, and no deeper in a passage than the genre allows.
fn admit(
    draft: &mut Draft,
    aims: &[Aim],
    written: Vec<Option<Written>>,
    known: &Rephrasings,
    depth: f32,
) -> Vec<Admitted> {
    let (mut admitted, mut written, mut rest) = (Vec::new(), written.into_iter(), aims);
    while !rest.is_empty() {
        let last = rest.iter().position(|aim| aim.sentence.end - rest[0].sentence.start >= PASSAGE_WORDS);
        let passage;
        (passage, rest) = rest.split_at(last.map_or(rest.len(), |last| last + 1));
        let said: usize = passage.iter().map(|aim| aim.sentence.len()).sum();
        for (aim, written) in passage.iter().zip(&mut written) {
            let kept: usize = passage.iter().map(|aim| draft.kept(aim.sentence.clone()).len()).sum();
            let spare = ((depth * said as f32) as usize).saturating_sub(said - kept);
            let licence = Licence { depth, words: if aim.is_too_fast { spare } else { 0 } };
            let passes =
                |written: &Written| guards::admit(draft, aim.sentence.clone(), &written.text(), known, licence);
            if let Some(written) = written.filter(passes) {
                let (first, last) = (&draft.tokens[aim.sentence.start], &draft.tokens[aim.sentence.end - 1]);
                admitted.push(Admitted { source: first.source.start..last.source.end, written });
            }
        }
    }
    admitted
}

/// Weighs the breaks that a rewriter wrote into the scores of the tokens that are shown for its sentences.
pub(super) fn score_breaks(tokens: &mut [Token], admitted: &[Admitted]) {
    for Admitted { source, written } in admitted {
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
                Edit::Match(token, word) | Edit::Substitute(token, word) => {
                    (found[token], last) = (breaks[word], token)
                }
                Edit::Insert(word) if last < found.len() => found[last] = breaks[word].or(found[last]),
                Edit::Insert(_) | Edit::Delete(_) => {}
            }
        }
        let weight = BREAK_ODDS * written.sureness;
        for (token, after) in shown.iter_mut().zip(found).filter(|(token, _)| !token.ends_sentence) {
            token.after.odds += if after.is_some() { weight } else { -weight };
            token.after.cue_odds += after.map_or(0.0, |kind| if kind == Break::Cue { weight } else { -weight });
        }
    }
}
