//! The verifier's guards on grammar, which refuse an edit that removes a word that the remaining words need.
//!
//! They read the caption model's dependency tree, whose labels are those of Universal Dependencies. A "link" is a word
//! that joins clauses, and a "frame" is wording that only introduces one ("il faut savoir que"). In the examples, the
//! words that would be dropped are in square brackets.

use std::ops::Range;

use super::{REPEAT_REACH, Verifier};
use crate::caption::condense::facts::{Part, fact_of};
use crate::text::language::Fact;

/// A word in one of these relations does not need its head.
const NEEDS_NO_HEAD: [&str; 7] =
    ["discourse", "reparandum", "vocative", "dislocated", "parataxis", "parataxis:parenth", "parataxis:insert"];

impl Verifier<'_> {
    /// Whether a link such as "que" comes again after "et" or a comma, with no other before it to go back to.
    pub(super) fn is_repeated_later(&self, link: &Part, tokens: &Range<usize>) -> bool {
        let speech = self.speech;
        let mut copies = self.around(tokens).1.filter(|&index| self.parts[index][0].text == link.text);
        let is_repeat = |copy: usize| {
            let is_listed = speech.marks_after(copy - 1) == "," && speech.language.conjunctions.has(&link.text);
            !tokens.contains(&(copy - 1)) && (is_listed || speech.analyses[copy - 1].class == "CCONJ")
        };
        // The "parce que" that answers a question governs all of the answer, however many sentences that has.
        let opens_answer = tokens.start > 0
            && speech.marks_after(tokens.start - 1).contains('?')
            && speech.analyses[tokens.start].relation == "mark";
        speech.language.condensing.repeated_links.has(&link.text)
            && speech.mean(tokens, |word| word.restart + word.filler) < 0.5
            && (opens_answer || copies.next().is_some_and(is_repeat))
    }

    /// Whether a word was said twice, and the other one has gone already.
    pub(super) fn is_last_copy(&self, tokens: &Range<usize>, gone: &[usize]) -> bool {
        let speech = self.speech;
        let near = tokens.start.saturating_sub(REPEAT_REACH)..(tokens.end + REPEAT_REACH).min(speech.tokens.len());
        gone.iter().filter(|&&index| speech.is_content(index) && speech.analyses[index].filler < 0.5).any(|&index| {
            let mut copies =
                near.clone().filter(|other| !tokens.contains(other) && speech.stem(*other) == speech.stem(index));
            copies.clone().next().is_some() && copies.all(|other| self.is_edited[other])
        })
    }

    /// Whether a word that stays probably has its head among the words that are `gone`.
    pub(super) fn leaves_orphan(&self, tokens: &Range<usize>, gone: &[usize]) -> bool {
        let speech = self.speech;
        // A word with an object is no filler, whatever it looks like: "Écoute la radio".
        let has_object = |index: usize| {
            self.dependants[index].iter().any(|&(other, sure)| sure > 0.5 && speech.analyses[other].relation == "obj")
        };
        let is_head = |index: &&usize| {
            !speech.language.condensing.framing_words.has(speech.stem(**index))
                && (speech.analyses[**index].filler < 0.5 || has_object(**index))
        };
        let stays = |index: usize| {
            !gone.contains(&index) && !speech.is_noise(index) && (tokens.contains(&index) || !self.is_edited[index])
        };
        let dependants = gone.iter().filter(is_head).flat_map(|&head| &self.dependants[head]);
        let orphans = dependants
            .filter(|(index, _)| stays(*index) && !NEEDS_NO_HEAD.contains(&speech.analyses[*index].relation.as_str()));
        orphans.map(|orphan| orphan.1).sum::<f32>() > 0.5
    }

    /// Whether a word is part of a set phrase, an article, a preposition, a subject, an object or an adjective
    /// that its head needs.
    pub(super) fn is_needed(&self, index: usize, tokens: &Range<usize>) -> bool {
        let (speech, analysis) = (self.speech, &self.speech.analyses[index]);
        if self.opens_exclamation(index, tokens)
            || (index + 1 == tokens.end && self.has_other_topic(index))
            || self.is_only_subject(index, tokens)
            || self.is_taken_up(index)
            || self.names_another_kind(index, tokens)
            || self.is_predicate(index)
            || self.opens_pseudo_cleft(index, tokens)
            || self.is_addressee(index)
            || self.is_part_of_restart(index, tokens)
        {
            return true;
        }
        let Some(head) = analysis.head.filter(|head| !tokens.contains(head) && !self.is_edited[*head]) else {
            return false;
        };
        let (before, after) = self.around(tokens);
        let is_echoed = || {
            before
                .take(REPEAT_REACH)
                .chain(after.take(REPEAT_REACH))
                .any(|other| speech.bare[other] == speech.bare[index])
        };
        let is_framed = || tokens.clone().any(|other| speech.language.condensing.framing_words.has(speech.stem(other)));
        let is_object_pronoun =
            |other: usize| speech.language.condensing.object_pronouns.has(&self.parts[other][0].text);
        let previous = self.around(tokens).0.next();
        let follows_coordinator = previous.is_some_and(|previous| speech.analyses[previous].class == "CCONJ");
        let runs_on = !follows_coordinator && previous.is_some_and(|previous| speech.marks_after(previous).is_empty());
        match analysis.relation.as_str() {
            _ if analysis.filler > 0.5 && analysis.relation != "fixed" => false,
            "fixed" | "flat" => speech.analyses[head].relation != "cc",
            "case" | "det" => analysis.restart < 0.5 && !is_echoed() && !is_framed(),
            // "Qui est" may go before an adjective, and "c'est" from a frame. Any other clause needs its verb.
            "cop" | "aux" => {
                let lists = &speech.language.condensing;
                let is_frame = self.parts[index].len() > 1
                    && lists.framing_words.has(&self.parts[index][0].text)
                    && !self.is_followed_by_predicate(tokens);
                let is_relative = tokens.clone().any(|other| lists.relative_pronouns.has(&speech.bare[other]));
                analysis.restart < 0.5 && !is_frame && !is_relative
            }
            // With no comma to take its place, a link is all that parts two clauses.
            "mark" | "cc" => {
                analysis.restart < 0.5 && index == tokens.start && runs_on && !self.is_followed_by_link(tokens)
            }
            // An adjective after its noun tells which kind is meant: "énergies fossiles".
            "amod" => head < index && analysis.restart < 0.5,
            "advmod" => self.tells_manner(index) || (tokens.len() == 1 && self.is_the_point(index, head)),
            "nsubj" if index + 1 < head && is_object_pronoun(index + 1) => analysis.restart < 0.5,
            // A pronoun after a preposition tells who is meant: "en accord avec eux", "83 d'entre eux".
            "nmod" | "obl" | "obl:arg" | "obl:mod" if analysis.class == "PRON" && index > tokens.start => {
                speech.analyses[index - 1].class == "ADP" && analysis.restart < 0.5
            }
            "nmod" | "obl" | "obl:arg" | "obl:mod" if self.is_bare_complement(index, tokens) => true,
            // Few verbs take a clause without its noun: "saluer [le fait] que".
            "obj" if analysis.class == "NOUN" && self.is_followed_by_link(tokens) => true,
            "nsubj" | "obj" | "obl:agent" | "xcomp" => speech.is_content(index) && !is_framed(),
            _ => false,
        }
    }

    /// Whether the place before a token is inside a set phrase, such as "petit ami".
    pub(super) fn splits_set_phrase(&self, place: usize) -> bool {
        const LONGEST: usize = 4;
        let phrases = &self.speech.language.condensing.set_phrases;
        (place.saturating_sub(LONGEST - 1)..place)
            .any(|start| self.speech.phrase(phrases, start).is_some_and(|(phrase, _)| place < phrase.end))
    }

    /// Whether an edit takes a conjunction from the word that calls for it: "le fait [que]", "d'abord [parce que]".
    /// `first` is the first word that it loses.
    pub(super) fn unlinks_clause(&self, (index, first): (usize, &Part), tokens: &Range<usize>) -> bool {
        let (speech, lists) = (self.speech, &self.speech.language.condensing);
        let previous = self.around(tokens).0.next().filter(|&previous| speech.marks_after(previous).is_empty());
        let is_bare_link = lists.repeated_links.has(&first.text) && !lists.relative_pronouns.has(&first.text);
        let is_called_for =
            |previous: usize| matches!(speech.analyses[previous].class.as_str(), "ADV" | "AUX" | "CCONJ");
        let is_mark = speech.analyses[index].relation == "mark";
        // In "c'est juste, puisque, selon lui, il pleut", it alone tells which clause the aside belongs to.
        let opens_aside = is_mark && speech.marks_after(index) == "," && self.around(tokens).0.next().is_some();
        index == tokens.start
            && speech.language.conjunctions.has(&first.text)
            && speech.analyses[index].restart < 0.5
            && (opens_aside || previous.is_some_and(|previous| is_bare_link || (is_mark && is_called_for(previous))))
    }

    /// Whether a lost clause would leave what follows it attached to the clause before. "[Je m'excuse,] mais c'est faux"
    /// would oppose the last sentence, and in "je travaille, [ça veut dire qu']à la maison…" the work would be at home.
    pub(super) fn joins_wrong_clauses(&self, tokens: &Range<usize>, lost: &[(usize, &Part)]) -> bool {
        let speech = self.speech;
        let is_verb = |index: usize| speech.analyses[index].class == "VERB" && speech.analyses[index].filler < 0.5;
        let (mut before, mut after) = self.around(tokens);
        let (Some(&(last, link)), Some(next)) = (lost.last(), after.next()) else { return false };
        // The edit keeps the end of its last token if that holds an elided link: "qu'à".
        let next = if link.text == speech.stem(last) { next } else { last };
        let is_torn = match before.next() {
            None => fact_of(&self.parts[next]) == Some(Fact::Contrast) && speech.analyses[next].class == "CCONJ",
            // With no punctuation before "[puisque vous savez que]", the two clauses would run together.
            Some(previous) if speech.marks_after(previous).is_empty() => {
                speech.analyses[tokens.start].class == "SCONJ"
                    && speech.analyses[previous].class != "CCONJ"
                    && speech.language.conjunctions.has(&link.text)
            }
            Some(previous) => {
                speech.marks_after(previous) == ","
                    && speech.language.conjunctions.has(&link.text)
                    && speech.language.prepositions.has(speech.stem(next))
            }
        };
        is_torn && tokens.clone().any(is_verb) && speech.mean(tokens, |word| word.restart) < 0.5
    }

    /// Whether some tokens lead straight to an adjective, a participle or an adverb: "[c'est] souvent très lié".
    fn is_followed_by_predicate(&self, tokens: &Range<usize>) -> bool {
        let (speech, next) = (self.speech, self.around(tokens).1.next());
        !self.parts[tokens.clone()].iter().flatten().any(|part| speech.language.conjunctions.has(&part.text))
            && next.is_some_and(|next| matches!(speech.analyses[next].class.as_str(), "ADJ" | "ADV" | "VERB"))
    }

    /// Whether another link comes straight after some tokens, as "donc" does in "et donc".
    fn is_followed_by_link(&self, tokens: &Range<usize>) -> bool {
        let next = self.around(tokens).1.next();
        next.is_some_and(|next| matches!(self.speech.analyses[next].relation.as_str(), "mark" | "cc"))
    }

    /// Whether a drop takes only one half of "c'est lui qui part" or "il y a un homme qui dort".
    pub(super) fn breaks_cleft_sentence(&self, tokens: &Range<usize>) -> bool {
        const LONGEST_FOCUS: usize = 5;
        let (speech, lists, last) = (self.speech, &self.speech.language.condensing, tokens.end - 1);
        let is_relative = |index: usize| lists.relative_pronouns.has(&speech.bare[index]);
        let (mut before, after) = self.around(tokens);
        let previous = before.next();
        if is_relative(last) {
            return previous.is_some_and(|previous| speech.analyses[previous].class != "CCONJ");
        }
        if let Some(previous) = previous.filter(|_| is_relative(tokens.start)) {
            // The rest of a relative clause can do without "qui est", but not without another verb, nor if two noun
            // phrases would run together: "un plan [qui s'appelle] le Beauvau".
            let class = |index: usize| speech.analyses[index].class.as_str();
            // A pronoun shows that the auxiliary is part of such a verb: "qui s'est passée".
            let is_verb =
                |index: usize| class(index) == "VERB" || speech.language.pronouns.has(&self.parts[index][0].text);
            let loses_verb = tokens.clone().any(|index| is_verb(index) && speech.analyses[index].restart < 0.5);
            let runs_together = |next: usize| {
                speech.marks_after(previous).is_empty() && matches!(class(next), "DET" | "NOUN" | "PROPN" | "PRON")
            };
            // After a comma, a lone adjective would belong to nothing: "faute de place, [qui sont] étrangers."
            let is_stranded = |next: usize| speech.marks_after(previous) == "," && !speech.marks_after(next).is_empty();
            let mut next = after.take(1).filter(|_| speech.marks_after(last).is_empty());
            return next.any(|next| loses_verb || runs_together(next) || is_stranded(next));
        }
        let mut focus = after.take(LONGEST_FOCUS + 1).take_while(|&index| speech.marks_after(index - 1).is_empty());
        let is_frame = lists.framing_words.has(speech.stem(last)) && speech.language.auxiliaries.has(speech.stem(last));
        is_frame && !tokens.clone().any(is_relative) && focus.any(is_relative)
    }

    /// Whether a pronoun follows a noun phrase and a comma, and cannot stand for that phrase.
    fn has_other_topic(&self, pronoun: usize) -> bool {
        let (speech, start) = (self.speech, self.speech.sentence_of(pronoun).start);
        let Some(own) = speech.language.condensing.antecedents.get(&speech.bare[pronoun]) else { return false };
        let opening = (start + 1..pronoun).rfind(|&index| !speech.marks_after(index - 1).is_empty()).unwrap_or(start);
        let determiner = speech.bare[opening..pronoun].iter().find(|word| speech.language.determiners.has(word));
        let is_after_comma = pronoun > start && speech.marks_after(pronoun - 1) == ",";
        is_after_comma && speech.analyses[pronoun].restart < 0.5 && determiner.is_some_and(|word| !own.has(word))
    }

    /// Whether a subject goes while the rest of its false start stays: "[il] a même pas, il a même pas souri".
    fn is_part_of_restart(&self, index: usize, tokens: &Range<usize>) -> bool {
        let (speech, next) = (self.speech, self.around(tokens).1.next().filter(|_| index + 1 == tokens.end));
        let is_repeated = |next: usize| {
            let later = &speech.bare[next + 1..speech.sentence_of(index).end.min(next + REPEAT_REACH)];
            later.windows(2).any(|pair| pair[0] == speech.bare[index] && pair[1] == speech.bare[next])
        };
        speech.language.pronouns.has(&speech.bare[index])
            && next.is_some_and(|next| speech.analyses[next].restart > 0.5 && is_repeated(next))
    }

    /// Whether a word is the first half of "oh non" or "ah oui".
    fn opens_exclamation(&self, index: usize, tokens: &Range<usize>) -> bool {
        let speech = self.speech;
        speech.analyses[index].class == "INTJ"
            && index + 1 == tokens.end
            && speech.unbroken(index).len() == 2
            && matches!(speech.language.condensing.fact(&speech.bare[index + 1]), Some(Fact::Negation | Fact::Reply))
    }

    /// Whether a pronoun alone tells who is meant: "moi, c'est Paul" is not "c'est Paul".
    fn is_only_subject(&self, index: usize, tokens: &Range<usize>) -> bool {
        let (speech, frames) = (self.speech, &self.speech.language.condensing.framing_words);
        let next = self.around(tokens).1.next().filter(|_| index + 1 == tokens.end);
        speech.analyses[index].class == "PRON"
            && speech.analyses[index].relation == "dislocated"
            && !frames.has(speech.stem(index))
            && next.is_some_and(|next| self.parts[next].len() > 1 && frames.has(&self.parts[next][0].text))
    }
}
