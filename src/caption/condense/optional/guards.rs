//! What forbids a cut, of whatever kind: the words that bear on it, and those that could not meet without it.

use std::ops::Range;

use super::Sentence;
use crate::text::language::starts_with_vowel;
use crate::text::words;

impl Sentence<'_> {
    pub fn asks(&self) -> bool {
        self.draft.marks_after(self.kept[self.kept.len() - 1]).contains('?')
    }

    /// Whether `que` follows at a place with no mark, and may make a conjunction of the word before it.
    pub fn opens_clause(&self, place: usize) -> bool {
        !self.is_break(place) && (self.bare(place) == "que" || self.bare(place).starts_with("qu'"))
    }

    /// Whether the word before a place bears on it: "pas vraiment", "presque complètement".
    pub fn is_qualified(&self, place: usize) -> bool {
        let previous = self.kept[..place].last().filter(|&&previous| self.draft.marks_after(previous).is_empty());
        previous.is_some_and(|&previous| {
            self.draft.class(previous) == "ADV"
                && (self.draft.is_negation(previous) || self.draft.is_qualifier(previous))
        })
    }

    /// Whether a question, a negation or a condition may bear on a word. "Il ne conduit pas la nuit" does not say that he does not drive.
    pub fn is_in_scope(&self, top: usize) -> bool {
        let draft = self.draft;
        let above: Vec<usize> = draft.ancestry(top).skip(1).collect();
        let closes =
            |&index: &usize| matches!(draft.relation(index), "parataxis" | "parataxis:parenth" | "advcl" | "root");
        let clause = &above[..above.iter().position(closes).map_or(above.len(), |place| place + 1)];
        let bears =
            |&index: &usize| clause.contains(&index) || draft.head(index).is_some_and(|head| clause.contains(&head));
        let is_condition = |index: usize| {
            draft.language.condensing.conditions.has(draft.first_piece(index)) && draft.class(index) != "VERB"
        };
        let scopes = |index: &usize| (draft.is_negation(*index) || is_condition(*index)) && bears(index);
        draft.relation(top) != "vocative" && (self.asks() || self.kept.iter().any(scopes))
    }

    /// Whether the words on either side of a cut can stand together, given that repair can only elide.
    pub fn closes_up(&self, places: Range<usize>) -> bool {
        let (place, words) = (places.start, &self.kept[places]);
        let (draft, lists) = (self.draft, &self.draft.language.condensing);
        let bare = |index: usize| draft.bare[index].as_str();
        // The "qu'" of "qu'hier" and the "l'" of "l'immense" belong to what stays.
        let (first, last) = (words[0], words[words.len() - 1]);
        let elided = draft.language.unelided(bare(first)).len() < bare(first).len();
        let own_elision = bare(first).starts_with("d'") && draft.class(first) != "ADJ"
            || words.len() > 1 && !bare(first).starts_with("qu'");
        let is_plain = |index: &usize| {
            let (before, _, after) = words::parts(&draft.tokens[*index].text);
            before.is_empty() && ((*index == last && !after.contains('?')) || matches!(after, "" | ","))
        };
        if (elided && !own_elision) || !words.iter().all(is_plain) {
            return false;
        }
        let (Some(&previous), Some(&next)) = (self.kept[..place].last(), self.kept.get(place + words.len())) else {
            return true;
        };
        let left = draft.language.unelided(bare(previous));
        let changes_sound = starts_with_vowel(bare(first)) != starts_with_vowel(bare(next));
        // An h may or may not allow elision, and "de bons amis" without its adjective is "des amis".
        let is_unsure = bare(next).starts_with(['h', 'y']) && bare(next) != "y" && self.follows_particle(place);
        let fuses = lists.fusing.has(left)
            && (lists.fused.has(bare(next)) || words.iter().any(|&index| draft.class(index) == "ADJ"));
        !(is_unsure || fuses || (lists.sensitive.has(left) && changes_sound) || bare(previous) == bare(next))
    }

    /// Whether the word before a place changes with what follows it.
    pub fn follows_particle(&self, place: usize) -> bool {
        let (language, lists) = (self.draft.language, &self.draft.language.condensing);
        self.kept[..place].last().is_some_and(|&previous| {
            let bare = language.unelided(&self.draft.bare[previous]);
            lists.sensitive.has(bare) || lists.fusing.has(bare) || language.elision(bare, "a").is_some()
        })
    }
}
