//! Finds the tight groups of words, such as an article and its noun, which no break parts unless the group is too long
//! for a line. It uses word lists and the model's dependency tree, whose labels are those of Universal Dependencies.

use std::ops::Range;

use super::model::Analysis;
use super::tokens::Token;
use crate::text::language::{Bond, Fact, Language};
use crate::text::words;

/// A noun's complement of up to this many characters is short: "le prix / du pain" is not broken.
const SHORT_COMPLEMENT: usize = 13;
/// How many words may stand between an auxiliary and its verb, and still be one group with them: "n'a jamais été dit".
const VERB_GROUP: usize = 3;

/// Sets `is_tight` on each gap of the sentence that is inside such a group.
pub fn mark(tokens: &mut [Token], sentence: Range<usize>, analyses: &[Analysis], language: &Language) {
    let all_bare: Vec<String> = tokens[sentence.clone()].iter().map(|token| words::bare(&token.text)).collect();
    let mut phrase_end = 0;
    for left in sentence.start..sentence.end - 1 {
        let (text, is_parsed) = (&tokens[left].text, !analyses[left].relation.is_empty());
        let by_lists = match language.bond(text, &tokens[left + 1].text) {
            Some(Bond::Number | Bond::Pronoun) => true,
            // A sentence's first word has a capital, and so looks like a name.
            Some(Bond::Name) => left > sentence.start || !is_parsed || !words::parts(text).2.is_empty(),
            Some(Bond::Determiner) => !is_parsed,
            _ => false,
        };
        let by_syntax = || is_parsed && words::parts(text).2.is_empty() && is_tied(tokens, analyses, left, &sentence);
        let bare = &all_bare[left - sentence.start..];
        if let Some((length, _)) = language.condensing.set_phrases.opening(bare.iter().map(String::as_str)) {
            phrase_end = left + length;
        }
        // A word that is said twice ("très, très") and a rough number ("deux, trois") hold across their comma.
        let is_set_phrase = bare[0] == bare[1]
            || (language.numbers.has(&bare[0]) && language.numbers.has(&bare[1]))
            || (words::parts(text).2.is_empty() && (left + 1 < phrase_end || opens_set_form(bare, language)));
        tokens[left].after.is_tight = by_lists || is_set_phrase || by_syntax();
    }
}

/// Whether the first two `bare` (lower-case, unpunctuated) words belong together in a way that the tree does not show:
/// "vient pas", "est-ce que", "moins de deux", "un mois et demi".
fn opens_set_form(bare: &[String], language: &Language) -> bool {
    const SHORT_FRAME: usize = 3;
    let (left, right, lists) = (language.unelided(&bare[0]), language.first_word(&bare[1]), &language.condensing);
    let (frame, third) = (left.rsplit('-').next().unwrap_or(left), bare.get(2).map_or("", String::as_str));
    let opens_clause = frame.len() <= SHORT_FRAME
        && lists.framing_words.has(frame)
        && lists.repeated_links.has(right)
        && language.conjunctions.has(right);
    let bounds_number = matches!(lists.fact(left), Some(Fact::Negation | Fact::Hedge))
        && language.prepositions.has(right)
        && (language.is_number(third) || lists.fact(third) == Some(Fact::Number));
    let adds_fraction =
        language.units.has(left) && language.conjunctions.has(right) && lists.fact(third) == Some(Fact::Number);
    language.verb_negations.has(right) || opens_clause || bounds_number || adds_fraction
}

/// Whether the dependency tree ties the token `left` to the next one.
fn is_tied(tokens: &[Token], analyses: &[Analysis], left: usize, sentence: &Range<usize>) -> bool {
    let right = left + 1;
    let (before, after) = (&analyses[left], &analyses[right]);
    let leads_on = before.head.is_some_and(|head| head > left)
        && match before.relation.as_str() {
            "det" | "case" | "mark" | "cc" | "nummod" | "amod" | "expl" => true,
            "advmod" => before.head == Some(right) && matches!(after.class.as_str(), "ADJ" | "ADV" | "NUM"),
            // A relative pronoun opens its clause.
            _ if before.class == "PRON" && before.head.is_some_and(|head| analyses[head].relation == "acl:relcl") => {
                true
            }
            "nsubj" | "obj" | "iobj" => before.class == "PRON" && words::width(&tokens[left].text) <= 7,
            _ => false,
        };
    let follows = match (after.relation.as_str(), after.head) {
        ("flat" | "fixed", _) => true,
        ("amod" | "nummod", Some(head)) => head == left,
        // With no article, a noun after a verb is its set object ("avoir besoin"), and one after a noun its name.
        ("obj" | "nmod" | "appos", Some(head)) => {
            head == left && matches!(after.class.as_str(), "NOUN" | "PROPN" | "NUM")
        }
        _ => false,
    };
    // The tree can miss this one, as after the "niveau" of "au niveau national".
    let is_qualified = before.class == "NOUN" && after.class == "ADJ" && after.relation != "xcomp";
    let is_in_verb_group = (right.saturating_sub(VERB_GROUP).max(sentence.start)..right).any(|index| {
        let verb = analyses[index].head.filter(|verb| (right..=index + VERB_GROUP).contains(verb));
        analyses[index].relation == "aux"
            && verb.is_some_and(|verb| width(&tokens[index..=verb]) <= 2 * SHORT_COMPLEMENT + 4)
    });
    leads_on || follows || is_qualified || is_in_verb_group || opens_short_complement(tokens, analyses, right, sentence)
}

/// Whether a token opens a short complement of the noun just before it, which the next few words do not extend.
fn opens_short_complement(tokens: &[Token], analyses: &[Analysis], start: usize, sentence: &Range<usize>) -> bool {
    // In "d'histoire", the preposition and its noun are one token.
    let noun =
        if matches!(analyses[start].relation.as_str(), "case" | "det") { analyses[start].head } else { Some(start) };
    noun.filter(|&noun| noun >= start).is_some_and(|noun| {
        let mut next = (noun + 1..sentence.end).take(3);
        analyses[noun].relation == "nmod"
            && analyses[noun].head == Some(start - 1)
            && width(&tokens[start..=noun]) <= SHORT_COMPLEMENT
            && (!words::parts(&tokens[noun].text).2.is_empty() || !next.any(|index| analyses[index].head == Some(noun)))
    })
}

fn width(tokens: &[Token]) -> usize {
    tokens.iter().map(|token| words::width(words::parts(&token.text).1) + 1).sum::<usize>() - 1
}
