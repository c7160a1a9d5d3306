//! Drops the sentences that tell nothing: those given up, those said twice, and a listener's noises.

use std::ops::Range;

use super::draft::{Draft, Fate};
use crate::caption::tokens::Token;
use crate::timeline::Duration;

/// A speaker who is silent no longer than this has not stopped for an answer.
const NO_PAUSE: Duration = Duration::from_millis(700);
/// In words.
const LONGEST_FALSE_START: usize = 7;

/// Only where `crowded` says.
pub fn drop(draft: &mut Draft, crowded: &[bool]) {
    let mut said: Vec<(Range<usize>, Vec<usize>)> =
        draft.sentences.iter().map(|sentence| (sentence.clone(), draft.kept(sentence.clone()))).collect();
    said.retain(|sentence| !sentence.1.is_empty());
    let mut last_said: Option<&[usize]> = None;
    for (number, (sentence, words)) in said.iter().enumerate() {
        let after = said.get(number + 1).map_or(&[][..], |next| &next.1);
        let is_idle = |before: &[usize]| {
            let asks = |words: &[usize]| draft.marks_after(words[words.len() - 1]).contains('?');
            // A question waits for an answer, however short.
            let answers = asks(before) && (after.is_empty() || !is_same_voice(draft, words, after));
            draft.is_as_said(sentence.clone())
                && (is_echo(draft, words, before)
                    || (!asks(words) && !answers && is_given_up(draft, words, sentence.end - 1, after))
                    || (!asks(words) && !asks(before) && is_assent(draft, words, before, after)))
        };
        if crowded[sentence.start] && last_said.is_some_and(is_idle) {
            draft.fates[sentence.clone()].fill(Fate::Dropped);
        } else {
            last_said = Some(words);
        }
    }
}

/// Whether one speaker goes straight on from `first` to `second`.
fn is_same_voice(draft: &Draft, first: &[usize], second: &[usize]) -> bool {
    let (last, next) = (&draft.tokens[first[first.len() - 1]], &draft.tokens[second[0]]);
    last.speaker == next.speaker && !next.dashed
}

/// "C'est, euh…", "Il peut avoir des… L'art peut avoir": it trails off with nothing said that is not said next.
/// `end` is its last word, dropped or not.
fn is_given_up(draft: &Draft, words: &[usize], end: usize, after: &[usize]) -> bool {
    let trails_off = draft.marks_after(end).contains(['…', '~']) || draft.marks_after(end) == "...";
    let goes_on = !after.is_empty() && is_same_voice(draft, words, after);
    let is_empty = |&index: &usize| {
        let is_verb_to_be = draft.language.auxiliaries.has(draft.stem(index));
        let tells = (draft.is_content(index) && !is_verb_to_be) || draft.is_hedge(index);
        draft.is_read(index) && !draft.counts(index) && (!tells || (goes_on && draft.is_echoed(index, after)))
    };
    trails_off && words.len() <= LONGEST_FALSE_START && words.iter().all(is_empty)
}

/// The sentence before, said over by the same voice.
fn is_echo(draft: &Draft, words: &[usize], before: &[usize]) -> bool {
    // "Il part ? Il part." is a question and its answer.
    let bare = |&index: &usize| (&draft.bare[index], draft.marks_after(index).contains('?'));
    is_same_voice(draft, before, words)
        && words.iter().map(bare).eq(before.iter().map(bare))
        && !words.iter().any(|&index| draft.counts(index))
}

/// A "oui" or a "d'accord" that the same voice runs on into or out of, or that is said over someone who goes on talking.
fn is_assent(draft: &Draft, words: &[usize], before: &[usize], after: &[usize]) -> bool {
    let assents = |mut words: &[usize]| {
        while let Some((phrase, _)) = draft.phrase(&draft.language.condensing.assents, words) {
            words = &words[phrase.len()..];
        }
        words.is_empty()
    };
    let (own, previous) = (&draft.tokens[words[0]], &draft.tokens[before[before.len() - 1]]);
    if is_same_voice(draft, before, words) {
        // With no speakers known, it may be another's answer.
        return assents(words) && (assents(before) || own.speaker.is_some()) && own.start - previous.end <= NO_PAUSE;
    }
    let goes_on = |next: &Token| next.speaker == previous.speaker && next.start - previous.end <= NO_PAUSE * 2;
    assents(words) && own.speaker.is_some() && after.first().is_some_and(|&next| goes_on(&draft.tokens[next]))
}
