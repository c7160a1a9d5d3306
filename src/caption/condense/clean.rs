//! Drops what nobody meant to say: hesitations, fillers and restarts.

use std::ops::Range;

use super::draft::{Draft, Fate};
use super::restarts;
use crate::text::words;

/// The model's probability above which a listed filler is one.
const FILLER: f32 = 0.5;

pub fn clean(draft: &mut Draft) {
    for sentence in draft.sentences.clone() {
        // A long run with no full stop is taken a part at a time, so that the work stays linear.
        for start in sentence.clone().step_by(super::LONGEST_SENTENCE) {
            let part = start..sentence.end.min(start + super::LONGEST_SENTENCE);
            drop_hesitations(draft, part.clone());
            drop_fillers(draft, part.clone());
            restarts::drop(draft, part.clone());
            // An "enfin" has nothing left to take back once its restart has gone.
            drop_fillers(draft, part);
        }
    }
}

fn drop_hesitations(draft: &mut Draft, sentence: Range<usize>) {
    for index in sentence.clone() {
        let (bare, marks) = (&draft.bare[index], draft.marks_after(index));
        let next = (index + 1 < sentence.end).then_some(index + 1);
        // "Ben Ali", "Hum Hum".
        let named = words::is_capitalised(&draft.tokens[index].text)
            && marks.is_empty()
            && (index > sentence.start || next.is_some_and(|next| draft.is_name(next)));
        let measured = index > sentence.start && draft.is_number(index - 1) && draft.language.symbols.has(bare);
        if draft.language.condensing.hesitations.has(bare)
            && !named
            && !measured
            && (sentence.len() > 1 || !marks.contains('?'))
        {
            draft.fates[index] = Fate::Dropped;
        } else if draft.is_broken(index) {
            draft.fates[index] = Fate::Restarted;
        }
    }
}

fn drop_fillers(draft: &mut Draft, sentence: Range<usize>) {
    let lists = &draft.language.condensing;
    let kept = draft.kept(sentence);
    let (mut fillers, mut says_more, mut at) = (Vec::new(), false, 0);
    while at < kept.len() {
        let Some((phrase, _)) = draft.phrase(&lists.fillers, &kept[at..]) else {
            (says_more, at) = (true, at + 1);
            continue;
        };
        let (previous, last) = (at.checked_sub(1).map(|at| kept[at]), phrase[phrase.len() - 1]);
        at += phrase.len();
        // "Il était bon en maths".
        let is_predicate = previous
            .is_some_and(|previous| draft.class(previous) == "AUX" && draft.marks_after(previous).is_empty())
            && phrase.len() == 1;
        let is_filler = if draft.is_read(last) {
            draft.mean(phrase, |reading| reading.filler) > FILLER && !is_predicate && draft.orphans(phrase, &kept) < 0.5
        } else {
            draft.marks_after(last) == "," && previous.is_none_or(|previous| draft.marks_after(previous) == ",")
        };
        let corrects = draft.may_correct(&kept, at - phrase.len()..at);
        if is_filler && !corrects && !draft.marks_after(last).contains('?') {
            fillers.extend_from_slice(phrase);
        }
    }
    // "Ah bon ?" and "Voilà." are all that was said.
    for index in fillers.into_iter().filter(|_| says_more) {
        draft.fates[index] = Fate::Dropped;
    }
}
