//! Connectives, asides and intensifiers: the words of the language's lists, where they are no more than that.

use super::{Found, Sentence};

const CONNECTIVE: f32 = 1.0;
const ASIDE: f32 = 2.0;
const INTENSIFIER: f32 = 2.5;
/// "Et toi ?" and "Et si on partait ?" need their first word: a sentence with no more words than this keeps it.
const SHORT_SENTENCE: usize = 3;
/// The relations of a word that only comments on another.
const COMMENTS: [&str; 8] =
    ["advmod", "discourse", "obl:mod", "obl", "cc", "parataxis:parenth", "parataxis:insert", "dislocated"];

impl Sentence<'_> {
    /// The connectives that open the sentence, one after another.
    pub fn openers(&self) -> Vec<Found> {
        let (draft, lists) = (self.draft, &self.draft.language.condensing);
        let (mut found, mut place) = (Vec::new(), 0);
        while self.kept.len() - place > SHORT_SENTENCE {
            let rest = &self.kept[place..];
            let connective = draft.phrase(&lists.connectives, rest).map(|found| (found.0, CONNECTIVE));
            let for_turn = || draft.phrase(&lists.turn_openers, rest).filter(|found| self.only_takes_turn(found.0));
            let Some((words, cost)) = connective.or_else(|| for_turn().map(|found| (found.0, ASIDE))) else { break };
            let end = place + words.len();
            let leads_on = self.kept.get(end).is_some_and(|&next| {
                !draft.is_qualifier(next) || !(self.asks() || lists.conditions.has(draft.first_piece(next)))
            });
            let stands_alone = if draft.is_read(words[0]) {
                // "Alors que" and "de plus en plus" are other words.
                self.heads_nothing(place..end) && !matches!(draft.class(words[0]), "NOUN" | "PROPN")
            } else {
                self.is_break(end) || draft.language.conjunctions.has(self.bare(place))
            };
            // The "et" of "et bien" cannot go alone.
            let opens_filler = draft.phrase(&lists.fillers, rest).is_some_and(|filler| filler.0.len() > words.len());
            if !leads_on || !stands_alone || opens_filler || (words.len() == 1 && self.opens_clause(end)) {
                break;
            }
            found.push((place..end, cost));
            place = end;
        }
        found
    }

    /// Whether a "oui" or a "mais" does no more than open a turn: it answers no question, and is not "mais si".
    fn only_takes_turn(&self, words: &[usize]) -> bool {
        let (draft, last) = (self.draft, words[words.len() - 1]);
        let before = (0..self.kept[0]).rfind(|&index| !draft.is_dropped(index));
        let is_turn = before.is_some_and(|index| draft.tokens[index].speaker != draft.tokens[last].speaker);
        let answers = before.is_some_and(|index| draft.marks_after(index).contains('?'));
        let next = self.kept.iter().find(|&&index| index > last);
        let goes_on = next.is_some_and(|&next| draft.is_subject(next) || matches!(draft.class(next), "DET" | "CCONJ"));
        is_turn && !answers && goes_on && (draft.class(last) == "CCONJ" || draft.marks_after(last) == ",")
    }

    pub fn aside(&self, place: usize) -> Option<Found> {
        self.parenthesis(place).or_else(|| self.comment(place))
    }

    /// A listed phrase with a mark on each side, whatever the tree makes of it.
    fn parenthesis(&self, place: usize) -> Option<Found> {
        let (draft, lists, rest) = (self.draft, &self.draft.language.condensing, &self.kept[place..]);
        let is_tag = |found: &(&[usize], &str)| found.0.len() == rest.len() && place > SHORT_SENTENCE;
        let (words, _) =
            draft.phrase(&lists.parentheses, rest).or_else(|| draft.phrase(&lists.tags, rest).filter(is_tag))?;
        let places = place..place + words.len();
        // The comma before it may have gone with a hesitation or a conjunction.
        let opens = self.is_break(place) || matches!(draft.class(self.kept[place - 1]), "CCONJ" | "SCONJ");
        let is_set_off = opens && self.is_break(places.end) && !draft.marks_after(words[words.len() - 1]).contains(':');
        let is_clause = self.kept.len() - words.len() > SHORT_SENTENCE;
        (is_set_off && is_clause && !draft.may_correct(self.kept, places.clone()) && self.heads_nothing(places.clone()))
            .then_some((places, ASIDE))
    }

    /// A listed phrase that the tree hangs on the sentence as a comment.
    fn comment(&self, place: usize) -> Option<Found> {
        let (draft, lists, rest) = (self.draft, &self.draft.language.condensing, &self.kept[place..]);
        let aside = draft.phrase(&lists.asides, rest).map(|found| (found.0, ASIDE));
        // In the answer "Très heureuse.", the intensifier is all that is new.
        let intensifier = || draft.phrase(&lists.intensifiers, rest).filter(|_| place > 0);
        let (words, cost) = aside.or_else(|| intensifier().map(|found| (found.0, INTENSIFIER)))?;
        let places = place..place + words.len();
        let top = *words.iter().find(|&&index| draft.head(index).is_some_and(|head| !words.contains(&head)))?;
        // "Bien sûr que non", "il est bien entendu que".
        let governs = self.opens_clause(places.end);
        let in_scope = self.is_qualified(place) || (cost == INTENSIFIER && self.is_in_scope(top));
        let doubt = 1.0 - draft.mean(words, |reading| reading.optional + reading.filler);
        (COMMENTS.contains(&draft.relation(top)) && !governs && !in_scope && self.heads_nothing(places.clone()))
            .then_some((places, cost + doubt))
    }
}
