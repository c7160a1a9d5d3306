//! Turns what a rewriter (a Transformer that writes each sentence again) wrote into edits of the words that were said.
//!
//! No list of faults could catch all that a generator may write, so its text is never shown. The text must be the
//! speaker's words, in their order, changed only by edits that are already known. The rewriter thus only chooses among
//! those edits.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::caption::condense::{Edit, Verifier};
use crate::text::language::Language;
use crate::text::words;

/// The fewest of the `known` edits that give a sentence the letters and figures of `written`, if any do.
pub fn edits<'e>(
    verifier: &Verifier,
    sentence: Range<usize>,
    written: &str,
    known: &'e [Edit],
) -> Option<Vec<&'e Edit>> {
    let (speech, letters) = (verifier.speech(), words::key(written));
    // Each state is the next token to account for and the number of letters of `written` accounted for so far. It maps
    // to the fewest edits that reach it.
    let mut ways = BTreeMap::from([((sentence.start, 0), Vec::new())]);
    while let Some(((index, done), way)) = ways.pop_first() {
        if index == sentence.end {
            if done == letters.len() && done > 0 {
                return Some(way);
            }
            continue;
        }
        let mut step = |next: usize, text: &str, way: &[&'e Edit]| {
            for spelling in spellings(text, speech.language).filter(|spelling| letters[done..].starts_with(spelling)) {
                let best = ways.entry((next, done + spelling.len())).or_insert_with(|| way.to_vec());
                if way.len() < best.len() {
                    *best = way.to_vec();
                }
            }
        };
        step(index + 1, &speech.tokens[index].text, &way);
        if verifier.is_dropped(index) {
            step(index + 1, "", &way);
        }
        for edit in known.iter().filter(|edit| edit.tokens.start == index) {
            step(edit.tokens.end, &edit.text, &[&way[..], &[edit]].concat());
        }
    }
    None
}

/// The letters of a text, and the same less the last where that may elide: a cut turns "que euh il" into "qu'il".
fn spellings(text: &str, language: &Language) -> impl Iterator<Item = String> + use<> {
    let (whole, last) = (words::key(text), words::bare(words::split(text).last().unwrap_or_default()));
    let mut stem = language.unelided(&last).to_string();
    let elides = stem.pop().is_some_and(|vowel| "aei".contains(vowel)) && language.elisions.has(&stem);
    let elided = elides.then(|| whole[..whole.len() - 1].to_string());
    std::iter::once(whole).chain(elided)
}
