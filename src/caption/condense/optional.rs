//! Finds the phrases that a sentence can do without, and prices each by what it tells.

use super::Offer;
use super::draft::{Draft, span};
use crate::text::language::{Phrases, starts_with_vowel};
use crate::text::words;

const CONNECTIVE: f32 = 1.0;
const ASIDE: f32 = 2.0;
const INTENSIFIER: f32 = 2.5;
/// For a phrase that the model picks: once, for each noun, verb or adjective in it, and for the model's doubt.
const PHRASE: f32 = 2.5;
const CONTENT_WORD: f32 = 1.5;
const DOUBT: f32 = 6.0;
const LONGEST_PHRASE: usize = 8;
/// The chance of leaving a word without its head above which a cut is not made.
const ORPHANS: f32 = 0.15;
/// The relations of a phrase that the grammar does without, and how likely the model must find it that the meaning
/// does too. An adjective or a complement often tells one thing from another.
const ADJUNCTS: [(&str, f32); 11] = [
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
/// The same for one adverb, or one pronoun that is said again: "moi, je".
const LIGHT_WORD: f32 = 0.15;

/// `kept` is what is left of one sentence.
pub fn offer(draft: &Draft, kept: &[usize], offers: &mut Vec<Offer>) {
    let sentence = Sentence { draft, kept };
    let mut found = sentence.openers();
    found.extend(sentence.repeats());
    found.extend((0..kept.len()).filter_map(|place| sentence.listed(place)));
    found.extend((0..kept.len()).filter_map(|place| sentence.phrase_under(place)));
    let quoted = sentence.quoted();
    let mut cuts: Vec<(usize, &[usize], f32)> = Vec::new();
    for (place, words, cost) in found {
        let is_new = !cuts.iter().any(|cut| cut.1 == words);
        // Two cuts side by side, after a word that cares what follows it, could each be safe and not both.
        let touches = |cut: &(usize, &[usize], f32)| {
            (cut.0 + cut.1.len() == place && sentence.follows_particle(cut.0))
                || (place + words.len() == cut.0 && sentence.follows_particle(place))
        };
        if is_new
            && !sentence.splits_idiom(place, words.len())
            && !quoted[place..place + words.len()].contains(&true)
            && sentence.closes_up(place, words)
            && !cuts.iter().any(touches)
        {
            cuts.push((place, words, cost));
        }
    }
    // Whatever is cut, something must be left to say.
    if kept.iter().any(|index| !cuts.iter().any(|cut| cut.1.contains(index))) {
        offers.extend(cuts.into_iter().map(|(_, words, cost)| Offer { tokens: span(words), text: None, cost }));
    }
}

struct Sentence<'a> {
    draft: &'a Draft<'a>,
    kept: &'a [usize],
}

/// A place in the sentence, the words from there that may go, and the cost.
type Found<'a> = (usize, &'a [usize], f32);

impl<'a> Sentence<'a> {
    /// The connectives that open the sentence, one after another.
    fn openers(&self) -> Vec<Found<'a>> {
        let (draft, lists) = (self.draft, &self.draft.language.condensing);
        let (mut found, mut place) = (Vec::new(), 0);
        // "Et toi ?" and "Et si on partait ?" need theirs.
        while self.kept.len() - place > 3 {
            let rest = &self.kept[place..];
            let Some((words, _)) = draft.phrase(&lists.connectives, rest) else { break };
            let next = rest.get(words.len());
            let leads_on =
                next.is_some_and(|&next| !draft.is_qualifier(next) || !self.asks() && draft.class(next) != "SCONJ");
            let stands_alone = if draft.is_read(words[0]) {
                // "Alors que" and "de plus en plus" are other words.
                draft.orphans(words, self.kept) < ORPHANS && !matches!(draft.class(words[0]), "NOUN" | "PROPN")
            } else {
                draft.marks_after(words[words.len() - 1]) == ","
                    || draft.language.conjunctions.has(&draft.bare[words[0]])
            };
            if !leads_on
                || !stands_alone
                || self.opens_clause(place + words.len()) && words.len() == 1 && draft.marks_after(words[0]).is_empty()
            {
                break;
            }
            found.push((place, words, CONNECTIVE));
            place += words.len();
        }
        found
    }

    /// All but the first of a word said over for emphasis: "très, très", "oui, oui, oui".
    fn repeats(&self) -> Vec<Found<'a>> {
        let (draft, mut place) = (self.draft, 0);
        let mut found = Vec::new();
        for run in self.kept.chunk_by(|&a, &b| draft.bare[a] == draft.bare[b]) {
            let is_emphasis =
                |&index: &usize| matches!(draft.class(index), "ADV" | "INTJ") && !draft.is_negation(index);
            if run.len() > 1 && run.iter().all(is_emphasis) {
                found.push((place + 1, &run[1..], CONNECTIVE));
            }
            place += run.len();
        }
        found
    }

    fn asks(&self) -> bool {
        self.draft.marks_after(self.kept[self.kept.len() - 1]).contains('?')
    }

    /// Whether `que` stands at a place, which may make a conjunction of the word before it.
    fn opens_clause(&self, place: usize) -> bool {
        self.kept
            .get(place)
            .is_some_and(|&index| self.draft.bare[index] == "que" || self.draft.bare[index].starts_with("qu'"))
    }

    fn listed(&self, place: usize) -> Option<Found<'a>> {
        let (draft, lists, rest) = (self.draft, &self.draft.language.condensing, &self.kept[place..]);
        let aside = draft.phrase(&lists.asides, rest).map(|found| (found.0, ASIDE));
        let (words, cost) =
            aside.or_else(|| draft.phrase(&lists.intensifiers, rest).map(|found| (found.0, INTENSIFIER)))?;
        let top = *words.iter().find(|&&index| draft.head(index).is_some_and(|head| !words.contains(&head)))?;
        let is_adjunct = ADJUNCTS.iter().any(|adjunct| adjunct.0 == draft.relation(top)) || draft.relation(top) == "cc";
        // "Bien sûr que non", "il est bien entendu que".
        let governs = self.opens_clause(place + words.len()) && draft.marks_after(words[words.len() - 1]).is_empty();
        let in_scope =
            if cost == ASIDE { self.is_qualified(place) } else { self.is_qualified(place) || self.is_in_scope(top) };
        let doubt = 1.0 - draft.mean(words, |reading| reading.optional + reading.filler);
        (is_adjunct && !governs && !in_scope && draft.orphans(words, self.kept) < ORPHANS).then_some((
            place,
            words,
            cost + doubt,
        ))
    }

    /// The whole phrase that the word at a place heads, if the model finds it optional.
    fn phrase_under(&self, place: usize) -> Option<Found<'a>> {
        let (draft, top) = (self.draft, self.kept[place]);
        let &(relation, least) =
            draft.head(top).and(ADJUNCTS.iter().find(|adjunct| adjunct.0 == draft.relation(top)))?;
        let is_under = |index: &&usize| draft.ancestry(**index).any(|above| above == top);
        let first = place - self.kept[..place].iter().rev().take_while(is_under).count();
        let words = &self.kept[first..place + self.kept[place..].iter().take_while(is_under).count()];
        let optional = draft.mean(words, |reading| reading.optional + reading.filler);
        let is_safe = words.len() <= LONGEST_PHRASE
            && !words.iter().any(|&index| draft.is_protected(index))
            && draft.orphans(words, self.kept) < ORPHANS
            && (first == 0
                || !words.iter().any(|&index| draft.language.condensing.corrections.has(&draft.bare[index])))
            && !self.is_qualified(first)
            && !self.leans_on_pronoun(first, words)
            && !self.is_in_scope(top);
        let is_light = words.len() == 1
            && matches!((relation, draft.class(top)), ("advmod", "ADV") | ("dislocated", "PRON"))
            && !draft.language.condensing.ambiguous_adverbs.has(&draft.bare[top]);
        let content = words.iter().filter(|&&index| draft.is_content(index)).count() as f32;
        (optional > if is_light { LIGHT_WORD } else { least } && is_safe).then_some((
            first,
            words,
            PHRASE + CONTENT_WORD * content + DOUBT * (1.0 - optional),
        ))
    }

    /// The "il" of "il me dit" is its subject, whatever the tree says, and "lui aussi" is one unit.
    fn leans_on_pronoun(&self, place: usize, words: &[usize]) -> bool {
        let draft = self.draft;
        let qualifies = |&previous: &usize| {
            draft.class(previous) == "PRON" && draft.class(words[0]) == "ADV" && draft.marks_after(previous).is_empty()
        };
        draft.language.pronouns.has(&draft.bare[words[words.len() - 1]])
            || self.kept[..place].last().is_some_and(qualifies)
    }

    /// Whether the word before a place bears on it: "pas vraiment", "presque complètement".
    fn is_qualified(&self, place: usize) -> bool {
        let previous = self.kept[..place].last().filter(|&&previous| self.draft.marks_after(previous).is_empty());
        previous.is_some_and(|&previous| {
            self.draft.class(previous) == "ADV"
                && (self.draft.is_negation(previous) || self.draft.is_qualifier(previous))
        })
    }

    /// Whether a question, a negation or a condition may bear on a word. "Il ne conduit pas la nuit" does not say that he does not drive.
    fn is_in_scope(&self, top: usize) -> bool {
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

    fn splits_idiom(&self, place: usize, length: usize) -> bool {
        let idioms = &self.draft.language.condensing.idioms;
        (place.saturating_sub(Phrases::MOST_WORDS)..place + length).any(|start| {
            let end = self.draft.phrase(idioms, &self.kept[start..]).map_or(start, |found| start + found.0.len());
            end > place && end > start && (start < place || end > place + length)
        })
    }

    /// Whether the words on either side of a cut can stand together, given that repair can only elide.
    fn closes_up(&self, place: usize, words: &[usize]) -> bool {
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
    fn follows_particle(&self, place: usize) -> bool {
        let (language, lists) = (self.draft.language, &self.draft.language.condensing);
        self.kept[..place].last().is_some_and(|&previous| {
            let bare = language.unelided(&self.draft.bare[previous]);
            lists.sensitive.has(bare) || lists.fusing.has(bare) || language.elision(bare, "a").is_some()
        })
    }

    /// Which words are inside quotation marks. Someone else's words are not ours to trim.
    fn quoted(&self) -> Vec<bool> {
        let mut inside = false;
        let is_quoted = |&index: &usize| {
            let (before, _, after) = words::parts(&self.draft.tokens[index].text);
            let quoted = inside || before.contains(['«', '“', '"']);
            inside = quoted && !after.contains(['»', '”', '"']);
            quoted
        };
        self.kept.iter().map(is_quoted).collect()
    }
}
