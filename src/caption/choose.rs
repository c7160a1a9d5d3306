//! Chooses which edits (drops and rewordings) to make, so that speech is shortened only where it is too fast to read.
//!
//! Hesitations, fillers and restarts always go. A first plan then shows which passages are still too fast. Only there
//! are the other edits offered to the planner, which takes the cheapest that it needs.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::Captioning;
use super::advisers::Adviser;
use super::condense::{Edit, Speech, Verifier, mend, preview, propose};
use super::model::CaptionModel;
use super::planner::Shortening;
use super::tokens::Token;
use crate::error::Result;
use crate::settings::Condense;
use crate::text::words;
use crate::timeline::EditSource;

/// The genre's depth of cut, which is the largest share of the words that may be dropped, applies to each run of
/// sentences with at least this many words.
const PASSAGE_WORDS: usize = 80;
/// A genre whose depth of cut is below this drops no secondary details.
const DEPTH_FOR_DETAILS: f32 = 0.25;

/// Returns the tokens to show. The plausible edits that were not made are attached to them as offers to a reviewer.
pub(super) fn condense(
    speech: &Speech,
    model: &CaptionModel,
    advisers: &mut [Box<dyn Adviser>],
    job: &Captioning,
) -> Result<Vec<Token>> {
    let (mut verifier, phrases) = (Verifier::new(speech), model.phrases());
    verifier.keeps_manner = !model.is_adapted;
    for edit in propose::cleaning(speech) {
        verifier.admit(edit).ok();
    }
    if job.settings.options.condense == Some(Condense::Clean) {
        return Ok(mend(&verifier));
    }
    for edit in propose::long_numbers(speech) {
        verifier.admit(edit).ok();
    }
    let clean = mend(&verifier);
    let too_fast = too_fast(&clean, speech.tokens.len(), job)?;
    let plausible: Vec<Edit> =
        speech.sentences_with(&too_fast).flat_map(|sentence| propose::plausible(speech, phrases, sentence)).collect();
    let mut edits: Vec<Edit> = plausible.iter().filter(|edit| job.weights.is_sure_of(edit)).cloned().collect();
    for adviser in advisers {
        edits.extend(adviser.propose(&verifier, phrases, &too_fast, job)?);
    }
    edits.retain(|edit| verifier.check(edit).is_ok() && too_fast[edit.tokens.start]);
    let mut chosen = needed(within_depth(compatible(edits), &verifier, job), &clean, job)?;

    // A sentence has all its numbers in figures or none.
    let sentence = |edit: &Edit| speech.sentence_of(edit.tokens.start).start;
    let shortened: HashSet<usize> = chosen.iter().map(sentence).collect();
    let is_figures = |edit: &Edit| edit.source == EditSource::Figures;
    chosen.retain(|edit| !is_figures(edit));
    chosen.extend(plausible.iter().filter(|edit| is_figures(edit) && shortened.contains(&sentence(edit))).cloned());
    chosen.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    for edit in chosen {
        if is_plausible_with_neighbours(&edit, &verifier) {
            verifier.admit(edit).ok();
        }
    }

    let mut shown = mend(&verifier);
    for (anchor, offer) in plausible.iter().filter_map(|edit| preview(&verifier, edit)) {
        let place = shown.partition_point(|token| token.anchor < anchor);
        shown[place].offers.push(offer);
    }
    Ok(shown)
}

/// Which of the said tokens are in a cue that is too fast, or next to one and able to give it time.
fn too_fast(clean: &[Token], said: usize, job: &Captioning) -> Result<Vec<bool>> {
    let clock = job.clock(clean);
    let plan = job.plan(clean, &clock, &[])?;
    let mut too_fast = vec![false; said];
    for (number, _) in plan.iter().enumerate().filter(|(_, cue)| clock.is_too_fast(cue.characters, cue.frames)) {
        let (first, last) = (&plan[number.saturating_sub(1)], &plan[(number + 1).min(plan.len() - 1)]);
        too_fast[clean[first.tokens.start].said.start..clean[last.tokens.end - 1].said.end].fill(true);
    }
    Ok(too_fast)
}

/// Where two edits conflict, keeps the likelier.
fn compatible(mut edits: Vec<Edit>) -> Vec<Edit> {
    edits.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    let mut covering: HashMap<usize, Vec<usize>> = HashMap::new();
    let mut kept: Vec<Edit> = Vec::new();
    for edit in edits {
        let mut others = edit.tokens.clone().filter_map(|index| covering.get(&index)).flatten();
        if !others.any(|&other| kept[other].conflicts_with(&edit)) {
            edit.tokens.clone().for_each(|index| covering.entry(index).or_default().push(kept.len()));
            kept.push(edit);
        }
    }
    kept
}

/// The cheapest edits of each passage, until they would drop more of its words than the genre allows.
fn within_depth(mut edits: Vec<Edit>, verifier: &Verifier, job: &Captioning) -> Vec<Edit> {
    let (speech, depth) = (verifier.speech(), job.settings.genre.depth_of_cut);
    let mut passages: Vec<Range<usize>> = Vec::new();
    for sentence in &speech.sentences {
        match passages.last_mut().filter(|last| last.len() < PASSAGE_WORDS) {
            Some(last) => last.end = sentence.end,
            None => passages.push(sentence.clone()),
        }
    }
    let mut is_gone: Vec<bool> = (0..speech.tokens.len()).map(|index| verifier.is_edited(index)).collect();
    let allowed = |passage: &Range<usize>| {
        let gone = is_gone[passage.clone()].iter().filter(|gone| **gone).count();
        ((depth * passage.len().max(PASSAGE_WORDS / 2) as f32) as usize).saturating_sub(gone)
    };
    let mut spare: Vec<usize> = passages.iter().map(allowed).collect();
    edits.sort_by(|a, b| job.weights.edit_price(a).total_cmp(&job.weights.edit_price(b)));
    edits.retain(|edit| {
        let spare = &mut spare[passages.partition_point(|passage| passage.end <= edit.tokens.start)];
        let left = is_gone[edit.tokens.clone()].iter().filter(|gone| !**gone).count();
        let dropped =
            if edit.source == EditSource::Figures { 0 } else { left.saturating_sub(words::split(&edit.text).count()) };
        let fits = dropped <= *spare && (edit.level < propose::DETAIL || depth >= DEPTH_FOR_DETAILS);
        if fits {
            *spare -= dropped;
            is_gone[edit.tokens.clone()].fill(true);
        }
        fits
    });
    edits
}

/// The edits that the planner finds worth their price. It plans the `clean` tokens, whose fillers have already gone.
fn needed(mut edits: Vec<Edit>, clean: &[Token], job: &Captioning) -> Result<Vec<Edit>> {
    let place = |index: usize| clean.partition_point(|token| token.anchor < index);
    edits.retain(|edit| place(edit.tokens.start) < place(edit.tokens.end));
    if edits.is_empty() {
        return Ok(edits);
    }
    edits.sort_by_key(|edit| edit.tokens.start);
    let cut = |edit: &Edit| {
        let tokens = place(edit.tokens.start)..place(edit.tokens.end);
        let marks = words::parts(&clean[tokens.end - 1].text).2;
        let width = if edit.text.is_empty() { 0 } else { words::width(&edit.text) + words::width(marks) };
        Shortening { tokens, width, price: job.weights.edit_price(edit) }
    };
    let plan = job.plan(clean, &job.clock(clean), &edits.iter().map(cut).collect::<Vec<_>>())?;
    Ok(plan.iter().flat_map(|cue| &cue.cuts).map(|&taken| edits[taken].clone()).collect())
}

/// Two drops that are each fine alone can take too much side by side, so the model judges them as one.
fn is_plausible_with_neighbours(edit: &Edit, verifier: &Verifier) -> bool {
    let (speech, sentence) = (verifier.speech(), verifier.speech().sentence_of(edit.tokens.start));
    let is_dropped = |index: &usize| verifier.is_dropped(*index);
    let start = (sentence.start..edit.tokens.start).rev().take_while(is_dropped).last().unwrap_or(edit.tokens.start);
    let end = (edit.tokens.end..sentence.end).take_while(is_dropped).last().map_or(edit.tokens.end, |last| last + 1);
    let is_alone = (start..end).all(|index| edit.tokens.contains(&index) || speech.is_noise(index));
    !edit.text.is_empty() || is_alone || speech.span(&(start..end)).is_some_and(|span| span.drop > propose::PLAUSIBLE)
}
