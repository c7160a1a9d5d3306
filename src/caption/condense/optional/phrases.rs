//! Whole phrases of the model's tree, where the sentence stays true without them and still has something to say.

use std::ops::Range;

use super::{Found, Sentence};

/// For a phrase: once, for each noun, verb or adjective that the viewer has not just read, and for the model's doubt.
const PHRASE: f32 = 2.5;
const NEW_WORD: f32 = 0.7;
const DOUBT: f32 = 2.0;
const LONGEST_PHRASE: usize = 9;
/// How many words back a word is still in the viewer's mind.
const RECENT: usize = 50;
/// How likely the model must find a phrase optional, for its word alone to be enough. It has seen few examples, and an
/// adjective or a complement often tells one thing from another.
const SURE: [(&str, f32); 11] = [
    ("advmod", 0.6),
    ("dislocated", 0.6),
    ("discourse", 0.5),
    ("vocative", 0.5),
    ("parataxis:parenth", 0.5),
    ("obl:mod", 0.65),
    ("obl", 0.65),
    ("amod", 0.85),
    ("nmod", 0.8),
    ("appos", 0.8),
    ("acl:relcl", 0.8),
];
/// The same for one of the language's light adverbs.
const LIGHT: f32 = 0.15;

impl Sentence<'_> {
    /// The phrase that the word at a place heads, if it may go.
    pub fn phrase(&self, place: usize) -> Option<Found> {
        let (draft, top) = (self.draft, self.kept[place]);
        let (head, relation) = (draft.head(top)?, draft.relation(top));
        let least = SURE.iter().find(|sure| sure.0 == relation).map(|sure| sure.1);
        let places = (least.is_some() || relation == "conj").then(|| self.subtree(place))?;
        let words = &self.kept[places.clone()];
        let optional = draft.mean(words, |reading| reading.optional + reading.filler);
        let is_spare = || match relation {
            "advmod" | "discourse" => {
                words.len() == 1 && optional > LIGHT && draft.language.condensing.light_adverbs.has(&draft.bare[top])
            }
            "amod" => self.is_ornament(top, head, places.clone()),
            "obl:mod" | "obl" => self.is_setting(top, head, places.clone()),
            "conj" | "appos" => self.is_near_repeat(head, places.clone()),
            "nmod" => self.is_topic(top, head, places.clone()),
            "acl:relcl" => self.is_side_remark(head, places.clone()),
            _ => false,
        };
        // In "c'est une belle maison", the adjective is the point.
        let is_the_point = relation == "amod" && self.has(head, &["cop"]);
        let may_go = words.len() <= LONGEST_PHRASE
            && !is_the_point
            && (least.is_some_and(|least| optional > least) || is_spare())
            && self.is_safe(top, places.clone());
        let is_new = |index: &&usize| draft.is_content(**index) && !self.was_just_read(**index, words[0]);
        may_go.then(|| {
            (places, PHRASE + NEW_WORD * words.iter().filter(is_new).count() as f32 + DOUBT * (1.0 - optional))
        })
    }

    fn is_safe(&self, top: usize, places: Range<usize>) -> bool {
        let (draft, lists, words) = (self.draft, &self.draft.language.condensing, &self.kept[places.clone()]);
        // "Aussi" answers the "mais" or the "seulement" before it.
        let narrows = |&index: &usize| lists.narrowing.has(draft.stem(index));
        let corrects =
            |&index: &usize| [&lists.corrections, &lists.rewordings].iter().any(|list| list.has(&draft.bare[index]));
        // The model can take "du feu" for a filler, as it would "du coup".
        let is_comment = matches!(draft.relation(top), "discourse" | "parataxis:parenth") && draft.is_content(top);
        let is_set_off = self.is_break(places.start) && self.is_break(places.end);
        // The "que" or "où" that opens a clause goes with it.
        let opens_clause = draft.class(top) == "VERB" && !draft.is_hedge(words[0]) && !draft.counts(words[0]);
        let tells = words[usize::from(opens_clause)..].iter().any(|&index| draft.is_protected(index))
            || (places.start > 0 && words.iter().any(corrects))
            || (is_comment && !is_set_off)
            || (narrows(&top) && self.kept.iter().filter(|index| narrows(index)).count() > 1)
            || self.tells_how(top);
        let is_bound =
            self.is_qualified(places.start) || self.leans_on_pronoun(places.clone()) || self.is_in_scope(top);
        !tells && !is_bound && self.heads_nothing(places)
    }

    /// "Bien" says how in "il joue bien", and only insists in "il sait bien que".
    fn tells_how(&self, adverb: usize) -> bool {
        let draft = self.draft;
        let is_bare_verb = |head: usize| draft.class(head) == "VERB" && !self.has(head, &["ccomp", "xcomp"]);
        draft.language.condensing.manner_adverbs.has(&draft.bare[adverb])
            && draft.head(adverb).is_some_and(is_bare_verb)
    }

    /// The "il" of "il me dit" is its subject, whatever the tree says, and "lui aussi" is one unit.
    fn leans_on_pronoun(&self, places: Range<usize>) -> bool {
        let draft = self.draft;
        let qualifies = !self.is_break(places.start)
            && draft.class(self.kept[places.start - 1]) == "PRON"
            && draft.class(self.kept[places.start]) == "ADV";
        qualifies || draft.language.pronouns.has(self.bare(places.end - 1))
    }

    fn was_just_read(&self, word: usize, before: usize) -> bool {
        self.draft.is_echoed(word, &self.draft.kept(before.saturating_sub(RECENT)..before))
    }

    /// An adjective of praise or size, on a noun that tells enough without it. "La mauvaise direction" has neither.
    fn is_ornament(&self, top: usize, noun: usize, places: Range<usize>) -> bool {
        let (draft, lists) = (self.draft, &self.draft.language.condensing);
        let says_more = |(place, index): (usize, usize)| {
            !places.contains(&place)
                && index > noun
                && matches!(draft.relation(index), "nmod" | "amod" | "acl" | "acl:relcl" | "appos")
        };
        lists.ornaments.has(&draft.bare[top])
            && self.kept[places.clone()].iter().all(|&index| index == top || draft.class(index) == "ADV")
            && matches!(draft.class(noun), "NOUN" | "PROPN")
            && !lists.vague_nouns.has(draft.stem(noun))
            && self.dependents(noun).any(says_more)
    }

    /// Where or when, in a clause that has something else to say: "il a planté son pied dans le gazon". What was done
    /// there was still done. A rule or a figure may hold only there, so in other tenses the place must be known already.
    fn is_setting(&self, top: usize, verb: usize, places: Range<usize>) -> bool {
        let (draft, lists, words) = (self.draft, &self.draft.language.condensing, &self.kept[places.clone()]);
        let completes = |(_, index): (usize, usize)| match draft.relation(index) {
            "obj" => matches!(draft.class(index), "NOUN" | "PROPN") && !lists.vague_nouns.has(draft.stem(index)),
            relation => matches!(relation, "ccomp" | "xcomp"),
        };
        let is_complete = self.dependents(verb).any(completes) && !lists.placing_verbs.has(draft.stem(verb));
        let is_asserted =
            draft.ancestry(verb).all(|index| matches!(draft.relation(index), "root" | "conj" | "parataxis" | "ccomp"));
        let is_known = lists.demonstratives.has(self.bare(places.start + 1)) || self.was_just_read(top, words[0]);
        let narrows = |&index: &usize| {
            draft.is_number(index)
                || (lists.narrowing.has(draft.stem(index)) && draft.ancestry(index).any(|above| above == verb))
        };
        lists.settings.has(self.bare(places.start))
            && draft.class(top) == "NOUN"
            && (self.has(top, &["det"])
                || draft.bare[top].starts_with("l'")
                || lists.prepositional.has(self.bare(places.start)))
            && is_complete
            && verb < top
            && ((is_asserted && self.has(verb, &["aux"])) || is_known)
            && !self.kept.iter().any(narrows)
    }

    /// The same thing named again: "le quartier vert, ce fameux quartier vert".
    fn is_near_repeat(&self, first: usize, places: Range<usize>) -> bool {
        let (draft, words) = (self.draft, &self.kept[places.clone()]);
        let before = &self.kept[places.start.saturating_sub(words.len() + 2)..places.start];
        let adds_nothing = |&index: &usize| {
            draft.class(index) == "DET"
                || draft.is_echoed(index, before)
                || draft.language.condensing.ornaments.has(&draft.bare[index])
        };
        self.is_break(places.start)
            && self.is_break(places.end)
            && draft.class(first) == "NOUN"
            && draft.is_echoed(first, words)
            && words.iter().all(adds_nothing)
    }

    /// A complement that only names what the talk is about, on a noun that is told apart without it:
    /// "cet aspect institutionnel de la littérature".
    fn is_topic(&self, top: usize, noun: usize, places: Range<usize>) -> bool {
        let (draft, words) = (self.draft, &self.kept[places.clone()]);
        let recent = draft.kept(words[0].saturating_sub(2 * RECENT)..words[0]);
        let mentions = recent.iter().filter(|&&index| draft.stem(index) == draft.stem(top)).count();
        let is_defined = |index: &usize| *index == top || matches!(draft.class(*index), "ADP" | "DET");
        let is_told_apart = self.has(noun, &["amod"]) || draft.relation(noun) == "nmod";
        mentions >= 2
            && words.iter().all(is_defined)
            && (self.has(top, &["det"]) || draft.bare[top].starts_with("l'") || self.bare(places.start) == "du")
            && draft.class(noun) == "NOUN"
            && is_told_apart
            && self.kept.iter().filter(|&&index| draft.stem(index) == draft.stem(noun)).count() == 1
    }

    /// A relative clause between commas, on a name: it does not say who is meant, and the sentence goes on after it.
    fn is_side_remark(&self, name: usize, places: Range<usize>) -> bool {
        let draft = self.draft;
        let goes_on = draft.head(name).is_some_and(|verb| verb > self.kept[places.end - 1]);
        draft.class(name) == "PROPN" && goes_on && self.is_break(places.start) && self.is_break(places.end)
    }
}
