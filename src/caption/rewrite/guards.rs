//! Decides whether what a rewriter wrote may air.
//!
//! No list of faults could catch all that a generator may write, so the test is the other way round. The text must be
//! the speaker's words, in their order, but for changes that are known to be safe: the cuts and contractions that
//! condensing allows, and the house's own rephrasings. Those changes are then made to the draft, so that no character
//! of the model's own reaches the screen.

use std::collections::BTreeMap;
use std::ops::Range;

use super::rephrasings::{Rephrasing, Rephrasings};
use crate::caption::condense::{self, Draft, Offer};
use crate::text::words;

/// How much of a sentence may go.
#[derive(Clone, Copy)]
pub struct Licence {
    /// The genre's depth of cut, which bounds what a phrase may tell and still go.
    pub depth: f32,
    /// The words that may be cut with nothing in their place.
    pub words: usize,
}

enum Change<'a> {
    Offered(Offer),
    Rephrased(Rephrasing<'a>),
}

impl Change<'_> {
    fn tokens(&self) -> &Range<usize> {
        match self {
            Self::Offered(offer) => &offer.tokens,
            Self::Rephrased(rephrasing) => &rephrasing.tokens,
        }
    }

    fn text(&self) -> &str {
        match self {
            Self::Offered(offer) => offer.text.as_deref().unwrap_or_default(),
            Self::Rephrased(rephrasing) => rephrasing.text,
        }
    }

    fn words_cut(&self, draft: &Draft) -> usize {
        match self {
            Self::Offered(offer) if offer.text.is_none() => draft.kept(offer.tokens.clone()).len(),
            Self::Offered(_) => 0,
            Self::Rephrased(rephrasing) => rephrasing.words_cut(),
        }
    }

    fn make(&self, draft: &mut Draft) {
        match self {
            Self::Offered(offer) => condense::accept(draft, offer),
            Self::Rephrased(rephrasing) => rephrasing.make(draft),
        }
    }
}

/// Changes a sentence of the draft into `written` and gives true, or leaves it as it is and gives false.
pub fn admit(draft: &mut Draft, sentence: Range<usize>, written: &str, known: &Rephrasings, licence: Licence) -> bool {
    let offered = condense::allowed(draft, sentence.clone(), licence.depth).into_iter().map(Change::Offered);
    let rephrased = known.find(draft, sentence.clone()).into_iter().map(Change::Rephrased);
    let changes: Vec<Change> = offered.chain(rephrased).collect();
    let way = explain(draft, sentence, &words::key(written), &changes).filter(|way| way.words_cut <= licence.words);
    way.inspect(|way| way.changes.iter().for_each(|&change| changes[change].make(draft))).is_some()
}

#[derive(Clone, Default)]
struct Way {
    words_cut: usize,
    changes: Vec<usize>,
}

/// The changes that give a sentence the letters and figures of `letters` with the fewest words cut, if any do.
fn explain(draft: &Draft, sentence: Range<usize>, letters: &str, changes: &[Change]) -> Option<Way> {
    // By the next word to account for, and the letters accounted for so far.
    let mut ways = BTreeMap::from([((sentence.start, 0), Way::default())]);
    while let Some(((index, done), way)) = ways.pop_first() {
        if index == sentence.end {
            if done == letters.len() && done > 0 {
                return Some(way);
            }
            continue;
        }
        let mut step = |next: usize, text: &str, way: Way| {
            for spelling in spellings(draft, text).filter(|spelling| letters[done..].starts_with(spelling)) {
                let best = ways.entry((next, done + spelling.len())).or_insert_with(|| way.clone());
                if (way.words_cut, way.changes.len()) < (best.words_cut, best.changes.len()) {
                    *best = way.clone();
                }
            }
        };
        step(index + 1, &draft.tokens[index].text, way.clone());
        if draft.is_dropped(index) {
            step(index + 1, "", way.clone());
        }
        for (number, change) in changes.iter().enumerate().filter(|(_, change)| change.tokens().start == index) {
            let words_cut = way.words_cut + change.words_cut(draft);
            step(
                change.tokens().end,
                change.text(),
                Way { words_cut, changes: [&way.changes[..], &[number]].concat() },
            );
        }
    }
    None
}

/// The letters of a text, and the same less the last where that may elide: a cut turns "que euh il" into "qu'il".
fn spellings(draft: &Draft, text: &str) -> impl Iterator<Item = String> + use<> {
    let (whole, last) = (words::key(text), words::bare(words::split(text).last().unwrap_or_default()));
    let mut stem = draft.language.unelided(&last).to_string();
    let elides = stem.pop().is_some_and(|vowel| "aei".contains(vowel)) && draft.language.elisions.has(&stem);
    let elided = elides.then(|| whole[..whole.len() - 1].to_string());
    std::iter::once(whole).chain(elided)
}
