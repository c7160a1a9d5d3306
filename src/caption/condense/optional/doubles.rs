//! Words that speech says twice and writing once. They tell nothing, so they may go even from a question or a denial.

use std::ops::Range;

use super::{Found, Sentence};

const DOUBLE: f32 = 1.2;
/// Dropping "qui est" changes the build of a sentence.
const RELATIVE: f32 = 2.0;
/// In words.
const LONGEST_SECOND_TRY: usize = 7;

impl Sentence<'_> {
    pub fn double(&self, place: usize) -> Option<Found> {
        let is_spare = self.is_stressed_pronoun(place) || self.is_resumptive(place) || self.is_shared(place);
        let doubled = is_spare.then(|| place..place + 1).or_else(|| self.said_again(place));
        let found = doubled.map(|places| (places, DOUBLE)).or_else(|| Some((self.relative_opening(place)?, RELATIVE)));
        found.filter(|found| self.heads_nothing(found.0.clone()))
    }

    /// "Moi, je", "ça, c'est", "je trouve, moi".
    fn is_stressed_pronoun(&self, place: usize) -> bool {
        let (draft, word) = (self.draft, self.kept[place]);
        let Some(subjects) = draft.language.condensing.stressed.get(self.bare(place)) else { return false };
        let is_subject = |&index: &usize| subjects.has(draft.first_piece(index));
        let is_last = place + 1 == self.kept.len() && self.is_break(place);
        let is_doubled = if is_last {
            self.kept[..place].iter().any(is_subject)
        } else {
            // "Nous nous levons" is no double.
            self.kept.get(place + 1).is_some_and(is_subject)
                && (self.is_break(place + 1) || self.bare(place) != self.bare(place + 1))
        };
        draft.relation(word) == "dislocated" && is_doubled
    }

    /// The pronoun of "le ministre, il a dit". In "le ministre, il l'a vu" it is someone else.
    fn is_resumptive(&self, place: usize) -> bool {
        let (draft, lists, word) = (self.draft, &self.draft.language.condensing, self.kept[place]);
        let (Some(articles), Some(verb)) = (lists.resumptive.get(self.bare(place)), draft.head(word)) else {
            return false;
        };
        let is_topic = |&(at, index): &(usize, usize)| {
            let topic = self.subtree(at);
            draft.relation(index) == "dislocated"
                && draft.class(index) == "NOUN"
                && topic.end == place
                && articles.has(self.bare(topic.start))
                && !(topic.start + 1..place).any(|place| self.is_break(place))
        };
        let other_pronoun = |&index: &usize| draft.class(index) == "PRON" || draft.bare[index].starts_with("l'");
        let between = self.kept[place + 1..].iter().take_while(|&&index| index <= verb);
        draft.relation(word) == "nsubj"
            && self.dependents(verb).any(|topic| is_topic(&topic))
            && self.has(verb, &["obj", "cop", "ccomp", "xcomp", "obl:arg"])
            && !between.into_iter().any(other_pronoun)
    }

    /// A subject or a preposition that "et" could carry over: "il entre et il sort", "pour toi et pour moi".
    fn is_shared(&self, place: usize) -> bool {
        let (draft, word) = (self.draft, self.kept[place]);
        let Some(second) = draft.head(word).filter(|&head| head > word && draft.relation(head) == "conj") else {
            return false;
        };
        let Some(first) = draft.head(second) else { return false };
        let is_twin = |(_, index): (usize, usize)| {
            draft.bare[index] == draft.bare[word] && draft.relation(index) == draft.relation(word)
        };
        let between = || self.kept[..place].iter().filter(|&&index| index > first);
        // Another clause or phrase in between could be taken to share it.
        let misleads = |&index: &usize| matches!(draft.class(index), "SCONJ" | "CCONJ" | "PRON");
        place > 0
            && draft.language.condensing.shared.has(self.bare(place))
            && draft.language.condensing.sharing.has(self.bare(place - 1))
            // "Ou dans le privé, ou dans le public" needs both.
            && (draft.relation(word) == "nsubj" || !self.is_break(place - 1))
            && matches!(draft.relation(word), "nsubj" | "case" | "mark")
            && self.dependents(first).any(is_twin)
            && !draft.language.condensing.governed.has(self.bare(place + 1))
            && !between().rev().skip(1).any(misleads)
            && !self.kept.iter().any(|&index| draft.is_negation(index))
    }

    /// Words up to a comma that are all said again after it, from the same first word: "le point, le point de vue",
    /// "il y a, il y avait", "très, très".
    fn said_again(&self, place: usize) -> Option<Range<usize>> {
        let draft = self.draft;
        let end = (place + 1..self.kept.len()).take(LONGEST_SECOND_TRY).find(|&end| self.is_break(end))?;
        let (first, again) = (&self.kept[place..end], &self.kept[end..self.kept.len().min(2 * end - place + 2)]);
        let is_same_start = draft.bare[first[0]] == draft.bare[again[0]]
            || (draft.is_subject(first[0]) && draft.first_piece(first[0]) == draft.first_piece(again[0]));
        // "Il l'a, il le garde" is two clauses, where "il a, il avait" is one begun twice.
        let is_repeated = |&index: &usize| {
            draft.is_echoed(index, again)
                || draft.language.auxiliaries.has(&draft.bare[index])
                || draft.class(index) == "AUX"
        };
        let counts = first.iter().any(|&index| draft.counts(index));
        if draft.marks_after(first[first.len() - 1]) != ","
            || !is_same_start
            || counts
            || !first.iter().all(is_repeated)
        {
            return None;
        }
        // Where the rest hangs on the first time, an exact second time can go.
        let second = end..2 * end - place;
        let is_exact = (place..end).zip(second.clone()).all(|(one, other)| self.bare(one) == self.bare(other));
        Some(if is_exact && (first.len() == 1 || self.is_break(second.end)) && !self.heads_nothing(place..end) {
            second
        } else {
            place..end
        })
    }

    /// "Un projet qui est ambitieux" is "un projet ambitieux". "C'est le moteur qui est cassé" is not such a clause.
    fn relative_opening(&self, place: usize) -> Option<Range<usize>> {
        let (draft, lists) = (self.draft, &self.draft.language.condensing);
        let end = place + draft.phrase(&lists.relative_openings, &self.kept[place..])?.0.len();
        let predicate = draft.head(self.kept[place]).filter(|&head| draft.relation(head) == "acl:relcl")?;
        let noun = draft
            .head(predicate)
            .filter(|&noun| draft.class(noun) == "NOUN" && (draft.head(noun).is_some() || self.has(noun, &["cop"])))?;
        let previous = *self.kept[..place].last()?;
        let is_beside = previous == noun || (draft.head(previous) == Some(noun) && draft.class(previous) == "ADJ");
        let is_indefinite = self.dependents(noun).any(|(_, index)| lists.indefinites.has(&draft.bare[index]));
        let may_be_cleft = self.has(noun, &["cop"]) || (draft.relation(noun) == "obj" && !is_indefinite);
        let mut opening = self.kept[end..].iter().take_while(|&&index| index < predicate);
        let is_plain = opening.all(|&index| draft.class(index) == "ADV" && !draft.is_negation(index));
        // "… et qui plaît" would have no "qui" to follow.
        let goes_on = self.kept[end..].iter().any(|&index| {
            draft.bare[index] == self.bare(place)
                || (draft.relation(index) == "conj" && self.has(index, &["nsubj", "aux", "cop"]))
                || (draft.head(index) == Some(predicate)
                    && draft.relation(index) == "conj"
                    && draft.class(index) == "VERB")
        });
        let negated = self.dependents(predicate).any(|(_, index)| draft.is_negation(index));
        (matches!(draft.class(predicate), "ADJ" | "VERB")
            && !lists.never_modifiers.has(&draft.bare[predicate])
            && is_beside
            && (!may_be_cleft || is_indefinite)
            && is_plain
            && !self.is_break(end)
            && !goes_on
            && !negated)
            .then_some(place..end)
    }
}
