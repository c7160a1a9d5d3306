//! Shortens speech to the reading speed without changing what it says.
//!
//! Fillers and restarts always go. Then a first plan, with every word, shows which passages are too fast even with the
//! silence around them. Only there are contractions and optional phrases offered to the planner, which takes the
//! cheapest that it needs.

mod clean;
mod contractions;
mod draft;
mod figures;
mod idle;
mod optional;
mod repair;
mod restarts;

use std::collections::HashSet;
use std::ops::Range;

pub use self::draft::{Draft, Fate};
use super::Job;
use super::model::Reading;
use super::planner::{Cut, Planned};
use super::tokens::Token;
use crate::error::Result;
use crate::settings::Condense;
use crate::text::language::Language;
use crate::text::words;

/// A run of more words with no full stop is condensed a part at a time.
const LONGEST_SENTENCE: usize = 200;
/// The genre's depth of cut holds over each run of sentences with at least this many words.
pub const PASSAGE_WORDS: usize = 80;
/// Times the square of its depth of cut, the dearest phrase that a genre gives up: news keeps all but its connectives.
const DEAREST: f32 = 75.0;

/// Words of the draft that may go, or be written as `text`.
pub struct Offer {
    pub tokens: Range<usize>,
    pub text: Option<String>,
    pub cost: f32,
}

/// Where words may go for the reading speed, `rewrite` has the first say on the clean draft.
pub fn condense(
    tokens: Vec<Token>,
    readings: &[Reading],
    job: &Job,
    rewrite: impl FnOnce(&mut Draft) -> Result<()>,
) -> Result<Vec<Token>> {
    let level = job.settings.options.condense.unwrap_or_default();
    if level == Condense::Verbatim {
        return Ok(tokens);
    }
    let mut draft = Draft::new(&tokens, readings, Language::of(&job.transcript.language));
    clean::clean(&mut draft);
    if level == Condense::Standard {
        rewrite(&mut draft)?;
    }
    let (shown, origins) = repair::apply(&draft);
    if level == Condense::Clean {
        return Ok(shown);
    }
    let crowded = crowded(&shown, &origins, tokens.len(), job)?;
    if !crowded.contains(&true) {
        return Ok(shown);
    }
    idle::drop(&mut draft, &crowded);
    write_figures(&mut draft, &crowded);
    cut(&mut draft, &crowded, job)?;
    Ok(repair::apply(&draft).0)
}

/// Makes the cuts and contractions that the planner finds worth their cost.
fn cut(draft: &mut Draft, crowded: &[bool], job: &Job) -> Result<()> {
    let (shown, origins) = repair::apply(draft);
    let offers = offers(draft, crowded, job.settings.genre.depth_of_cut);
    let place = |index: usize| origins.partition_point(|&origin| origin < index);
    let cut = |offer: &Offer| Cut {
        tokens: place(offer.tokens.start)..place(offer.tokens.end),
        width: offer
            .text
            .as_ref()
            .map_or(0, |text| words::width(text) + words::width(draft.marks_after(offer.tokens.end - 1))),
        cost: offer.cost,
    };
    // A word that an elision has joined to the one before can no longer go alone.
    let is_whole = |offer: &Offer| origins.get(place(offer.tokens.start)) == Some(&offer.tokens.start);
    let (cuts, offers): (Vec<Cut>, Vec<Offer>) =
        offers.into_iter().filter(is_whole).map(|offer| (cut(&offer), offer)).unzip();
    let plan = job.plan(&shown, &job.clock(&shown), &cuts)?;
    for offer in plan.iter().flat_map(|cue| &cue.cuts).map(|&taken| &offers[taken]) {
        accept(draft, offer);
    }
    Ok(())
}

/// Which of the draft's words are in a run of back-to-back cues of which one is too fast.
fn crowded(shown: &[Token], origins: &[usize], words: usize, job: &Job) -> Result<Vec<bool>> {
    let clock = job.clock(shown);
    let plan = job.plan(shown, &clock, &[])?;
    let mut crowded = vec![false; words];
    let pushes = |cue: &Planned, next: &Planned| cue.earliest + cue.frames + clock.gap >= next.earliest;
    for run in plan.chunk_by(pushes).filter(|run| run.iter().any(|cue| cue.frames < clock.reading_time(cue.characters)))
    {
        let end = origins.get(run[run.len() - 1].tokens.end).copied().unwrap_or(words);
        crowded[origins[run[0].tokens.start]..end].fill(true);
    }
    Ok(crowded)
}

/// A sentence has all its numbers in figures or none, so the planner has no say.
fn write_figures(draft: &mut Draft, crowded: &[bool]) {
    let mut offers = Vec::new();
    for sentence in draft.sentences.iter().filter(|sentence| crowded[(*sentence).clone()].contains(&true)) {
        figures::offer(draft, &draft.kept(sentence.clone()), &mut offers);
    }
    offers.iter().for_each(|offer| accept(draft, offer));
}

/// What may be done in the crowded passages, in order of first word, no deeper than the genre allows.
fn offers(draft: &Draft, crowded: &[bool], depth: f32) -> Vec<Offer> {
    let mut all = Vec::new();
    let mut sentences = draft.sentences.iter().peekable();
    while sentences.peek().is_some() {
        let (mut drops, mut said, mut gone) = (Vec::new(), 0, 0);
        while let Some(sentence) = sentences.next_if(|_| said < PASSAGE_WORDS) {
            let kept = draft.kept(sentence.clone());
            (said, gone) = (said + sentence.len(), gone + sentence.len() - kept.len());
            for part in kept.chunks(LONGEST_SENTENCE).filter(|part| part.iter().any(|&index| crowded[index])) {
                contractions::offer(draft, part, &mut all);
                optional::offer(draft, part, &mut drops);
            }
        }
        drops.retain(|offer| crowded[offer.tokens.start] && offer.cost <= DEAREST * depth * depth);
        drops.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        let mut offered = HashSet::new();
        for offer in drops {
            let more: Vec<usize> =
                draft.kept(offer.tokens.clone()).into_iter().filter(|word| !offered.contains(word)).collect();
            if (gone + offered.len() + more.len()) as f32 <= depth * said as f32 {
                offered.extend(more);
                all.push(offer);
            }
        }
    }
    all.retain(|offer| crowded[offer.tokens.start] && draft.is_as_said(offer.tokens.clone()));
    all.sort_by_key(|offer| offer.tokens.start);
    all
}

/// All that the guards allow in one sentence, for a genre with this depth of cut, whatever the reading speed.
pub fn allowed(draft: &Draft, sentence: Range<usize>, depth: f32) -> Vec<Offer> {
    let (kept, mut all) = (draft.kept(sentence), Vec::new());
    for part in kept.chunks(LONGEST_SENTENCE) {
        optional::offer(draft, part, &mut all);
    }
    all.retain(|offer| offer.cost <= DEAREST * depth * depth);
    figures::offer(draft, &kept, &mut all);
    kept.chunks(LONGEST_SENTENCE).for_each(|part| contractions::offer(draft, part, &mut all));
    all
}

/// Where two offers overlap, the first stands, unless the second drops all of it.
pub fn accept(draft: &mut Draft, offer: &Offer) {
    let is_split = |index: usize| draft.fates.get(index) == Some(&Fate::Absorbed);
    if is_split(offer.tokens.start) || is_split(offer.tokens.end) {
        return;
    }
    let fates = &mut draft.fates[offer.tokens.clone()];
    match &offer.text {
        None => fates.fill(Fate::Dropped),
        Some(text) if fates.iter().all(|fate| *fate == Fate::Kept) => {
            fates.fill(Fate::Absorbed);
            fates[0] = Fate::Shortened(text.clone());
        }
        Some(_) => {}
    }
}
