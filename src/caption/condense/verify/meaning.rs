//! The verifier's guards on words that the grammar could do without, but the meaning could not: the manner of a deed, a
//! feeling, what a negation bears on. In the examples, the words that would be dropped are in square brackets.

use std::ops::Range;

use super::{REPEAT_REACH, Verifier};
use crate::caption::condense::facts::fact_of;
use crate::text::language::Fact;

/// A negation or a condition bears on up to this many words after it.
const SCOPE: usize = 8;
/// The two sides of a contrast or a correction lie within this many words of the word that signals it.
const SIDE: usize = 4;

impl Verifier<'_> {
    /// Whether a word narrows a negation or a condition ("pas vraiment"), or is one side of a contrast or correction.
    pub(super) fn is_in_scope(&self, index: usize, gone: &[usize]) -> bool {
        let (speech, analysis) = (self.speech, &self.speech.analyses[index]);
        if analysis.filler > 0.5 || !(speech.is_content(index) || analysis.class == "ADV") {
            return false;
        }
        let has = |other: usize, facts: &[Fact]| fact_of(&self.parts[other]).is_some_and(|fact| facts.contains(&fact));
        let word = index..index + 1;
        let (before, after) = self.around(&word);
        let before: Vec<usize> = before.filter(|other| !gone.contains(other)).take(SCOPE).collect();
        let mut clause = before.iter().take_while(|&&other| speech.marks_after(other).is_empty());
        let is_adverb = analysis.class == "ADV";
        let is_bound = clause
            .clone()
            .take(if is_adverb { 1 } else { SCOPE })
            .any(|&other| has(other, &[Fact::Negation]) && speech.bare[other].len() > 2)
            || (!is_adverb
                && clause.any(|&other| self.parts[other].iter().any(|part| part.fact == Some(Fact::Condition))));
        let mut sides = before.iter().copied().take(SIDE).chain(after.take(SIDE));
        let is_frame = speech.language.condensing.framing_words.has(speech.stem(index));
        !is_frame && (is_bound || (!is_adverb && sides.any(|other| has(other, &[Fact::Contrast, Fact::Correction]))))
    }

    /// Whether an adjective is what its clause says, as it often is of a feeling: "[je suis désolée,] je fais vite". A
    /// viewer who cannot hear the tone has nothing else to go by.
    pub(super) fn is_predicate(&self, index: usize) -> bool {
        let (speech, analysis) = (self.speech, &self.speech.analyses[index]);
        let follows_verb = |before: usize| speech.marks_after(before).is_empty() && speech.is_verb_or_auxiliary(before);
        analysis.class == "ADJ"
            && analysis.relation != "amod"
            && analysis.filler + analysis.restart < 0.5
            && !speech.language.condensing.framing_words.has(speech.stem(index))
            && index.checked_sub(1).is_some_and(follows_verb)
    }

    /// Whether a verb says something of its own in the first half of "[ce qui me choque, c'est que] rien ne change".
    pub(super) fn opens_pseudo_cleft(&self, verb: usize, tokens: &Range<usize>) -> bool {
        let (speech, lists) = (self.speech, &self.speech.language.condensing);
        speech.analyses[verb].relation == "acl:relcl"
            && speech.is_content(verb)
            && !lists.framing_words.has(speech.stem(verb))
            && (verb + 1..tokens.end).any(|index| lists.resuming_words.has(&speech.bare[index]))
    }

    /// Whether a pronoun tells who was told: "ce qu'on [nous] dit" is no mere rumour.
    pub(super) fn is_addressee(&self, index: usize) -> bool {
        let analysis = &self.speech.analyses[index];
        analysis.class == "PRON"
            && matches!(analysis.relation.as_str(), "iobj" | "obj")
            && analysis.head.is_some_and(|verb| fact_of(&self.parts[verb]) == Some(Fact::Attribution))
    }

    /// Whether an adjective makes a new thing of a noun that was just said: "la police de proximité, [la police
    /// judiciaire]". That looks like a repeat, but is the next item of a list.
    pub(super) fn names_another_kind(&self, index: usize, tokens: &Range<usize>) -> bool {
        let (speech, class) = (self.speech, |index: usize| self.speech.analyses[index].class.as_str());
        let was_said =
            |word: usize| self.around(tokens).0.take(REPEAT_REACH).any(|other| speech.stem(other) == speech.stem(word));
        index > tokens.start
            && (class(index - 1), class(index)) == ("NOUN", "ADJ")
            && was_said(index - 1)
            && !was_said(index)
    }

    /// Whether the next speaker takes up an adjective or an adverb: "Une petite tache. -Petite comment ?"
    pub(super) fn is_taken_up(&self, index: usize) -> bool {
        const NEAR: usize = 30;
        let speech = self.speech;
        let turn = (index + 1..speech.tokens.len()).take(NEAR).find(|&other| speech.opens_turn[other]);
        let mut reply = turn.into_iter().flat_map(|turn| speech.sentence_of(turn).take(SIDE));
        matches!(speech.analyses[index].class.as_str(), "ADJ" | "ADV")
            && speech.analyses[index].filler < 0.5
            && reply.any(|other| speech.stem(other) == speech.stem(index))
    }

    /// Whether an adverb tells how a thing is done or how far it holds: "reconnaît [ouvertement]", "[vaguement] posé".
    pub(super) fn tells_manner(&self, adverb: usize) -> bool {
        let (stem, lists) = (self.speech.stem(adverb), &self.speech.language.condensing);
        self.keeps_manner
            && lists.manner_endings.iter().any(|ending| stem.ends_with(ending))
            && !lists.light_words.has(stem)
    }

    /// Whether a noun follows its preposition with no article. Such a phrase tells how, or of what kind: "adopté [de
    /// justesse]", "[de façon sarcastique]", "pères [de famille]".
    pub(super) fn is_bare_complement(&self, noun: usize, tokens: &Range<usize>) -> bool {
        let (speech, lists, stem) = (self.speech, &self.speech.language.condensing, self.speech.stem(noun));
        let analysis = &speech.analyses[noun];
        // A light word is no article: "à tout prix".
        let before = (tokens.start..noun).rfind(|&other| !lists.light_words.has(&speech.bare[other]));
        self.keeps_manner
            && before.is_some_and(|before| speech.analyses[before].class == "ADP")
            && analysis.class == "NOUN"
            && analysis.restart < 0.5
            && stem == speech.bare[noun]
            && !lists.tells_nothing(stem)
    }

    /// Whether an adverb carries the news of its clause. It does when it comes last, straight after its verb
    /// ("parlez-lui franchement") or adding to what came before ("sa sœur aussi"). It also does when it opens an
    /// adjective after a comma ("grave, très grave", "le ministre, alors âgé de 40 ans").
    pub(super) fn is_the_point(&self, adverb: usize, head: usize) -> bool {
        let (speech, class) = (self.speech, |index: usize| self.speech.analyses[index].class.as_str());
        let Some(before) = adverb.checked_sub(1) else { return false };
        let closes_verb = head == before && class(head) == "VERB" && speech.marks_after(before).is_empty();
        let adds = speech.language.condensing.adding_adverbs.has(&speech.bare[adverb])
            && speech.marks_after(before).is_empty();
        let is_apposed = matches!(class(before), "NOUN" | "PROPN") && matches!(class(head), "ADJ" | "ADV" | "VERB");
        ((closes_verb || adds) && !speech.marks_after(adverb).is_empty())
            || (head == adverb + 1 && speech.marks_after(before) == "," && (is_apposed || class(before) == class(head)))
    }
}
