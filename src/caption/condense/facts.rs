//! Finds the words that carry a `Fact` (a negation, a number, a name and so on), which the verifier lets no edit lose
//! or add. They are found by the language's lists, by their capitals, and by their place in the sentence.

use std::collections::HashSet;

use super::speech::Speech;
use crate::text::language::{Fact, Language};
use crate::text::words;

/// A word, or a word that is elided before it: `n'est` has the parts `ne` and `est`.
#[derive(Clone, Debug)]
pub struct Part {
    /// In lower case, and in full where that is known.
    pub text: String,
    pub fact: Option<Fact>,
}

/// The parts of one token of text, with the facts that show without its context. The last part is its stem.
pub fn parts_of(token: &str, language: &Language) -> Vec<Part> {
    let bare = words::bare(token);
    let stem = language.unelided(&bare);
    let elided = bare[..bare.len() - stem.len()].split_terminator('\'').map(|elided| {
        // An elided word with several full forms is taken for the one that elides only here: "s'il" is "si il".
        let only_here = |entry: &'_ str| entry.starts_with(elided) && entry.split('|').skip(1).any(|next| next == stem);
        let entry = language.condensing.elided.iter().find(|entry| only_here(entry));
        language.in_full(elided).or(entry.and_then(|entry| entry.split('|').next())).unwrap_or(elided)
    });
    let part = |text: &str| {
        let is_number = text.split('-').any(|piece| language.is_number(piece));
        Part { text: text.into(), fact: language.condensing.fact(text).or(is_number.then_some(Fact::Number)) }
    };
    let mut parts: Vec<Part> = elided.chain([stem]).map(part).collect();
    if words::parts(token).1.contains(char::is_uppercase) {
        parts.last_mut().into_iter().for_each(|stem| stem.fact = Some(Fact::Name));
    }
    parts
}

/// The parts of each token, with the facts that they have in their context.
pub fn find(speech: &Speech) -> Vec<Vec<Part>> {
    let language = speech.language;
    let mut all: Vec<Vec<Part>> = Vec::with_capacity(speech.tokens.len());
    let inner = speech.sentences.iter().flat_map(|sentence| sentence.start + 1..sentence.end);
    let names: HashSet<&str> = inner
        .filter(|&index| words::is_capitalised(&speech.tokens[index].text) && speech.is_noise(index))
        .filter(|&index| matches!(speech.marks_after(index - 1), "" | ","))
        .map(|index| speech.bare[index].as_str())
        .collect();
    for sentence in &speech.sentences {
        let mut empty_until = 0;
        for index in sentence.clone() {
            let (text, is_first) = (&speech.tokens[index].text, index == sentence.start);
            // The capital that opens a sentence tells nothing, unless the word has it elsewhere too.
            let is_name = names.contains(speech.bare[index].as_str());
            let mut letters = words::parts(text).1.chars();
            let uncapitalised: String =
                letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect();
            let mut parts = parts_of(if is_first && !is_name { &uncapitalised } else { text }, language);
            if let Some((phrase, _)) = speech.phrase(&language.condensing.empty_phrases, index) {
                empty_until = phrase.end;
            }
            if index < empty_until {
                parts.iter_mut().for_each(|part| part.fact = part.fact.filter(|&fact| fact == Fact::Name));
            }
            let before = (!is_first && speech.marks_after(index - 1).is_empty()).then(|| fact_of(&all[index - 1]));
            if let Some(stem) = parts.last_mut() {
                let listed = stem.fact.filter(|&fact| applies(fact, speech, index));
                stem.fact = listed.or_else(|| by_place(speech, index, before.flatten()));
            }
            all.push(parts);
        }
    }
    all
}

/// The fact of a token's stem.
pub fn fact_of(parts: &[Part]) -> Option<Fact> {
    parts.last()?.fact
}

/// Whether a listed word has its meaning at this place.
fn applies(fact: Fact, speech: &Speech, index: usize) -> bool {
    let sentence = speech.sentence_of(index);
    let is_filler = |&other: &usize| speech.is_noise(other) || speech.analyses[other].filler > 0.5;
    let opens = || (sentence.start..index).all(|other| is_filler(&other));
    match fact {
        // A turn's first word has nothing of the speaker's to contrast with.
        Fact::Contrast => !(speech.opens_turn[index] && speech.language.conjunctions.has(&speech.bare[index])),
        // A correction has a word to take back, and something to put in its place.
        Fact::Correction => {
            let follows_own_sentence = index == sentence.start && !speech.opens_turn[index];
            (takes_back(speech, index) || follows_own_sentence) && index + 1 < sentence.end
                || speech.analyses[index].relation == "advmod" && speech.analyses[index].filler < 0.5
        }
        Fact::Reply => {
            let is_asked = sentence.start > 0 && speech.marks_after(sentence.start - 1).contains('?');
            let is_set_off = !speech.marks_after(index).is_empty() || speech.analyses[index].class != "ADV";
            let is_near_start = index < sentence.start + 3 && is_set_off;
            is_near_start && (speech.opens_turn[sentence.start] || is_asked || (opens() && index == sentence.start))
        }
        _ => true,
    }
}

/// Whether the words before a token are whole enough to be taken back. After "le, enfin," the speaker only hesitates.
fn takes_back(speech: &Speech, index: usize) -> bool {
    let is_word = |&other: &usize| !speech.is_noise(other) && speech.analyses[other].filler < 0.5;
    let is_unfinished =
        |said: usize| speech.analyses[said].restart > 0.5 && speech.language.bond(&speech.bare[said], "").is_some();
    (speech.sentence_of(index).start..index).rfind(is_word).is_some_and(|said| !is_unfinished(said))
}

/// The fact of a word that no list has. `before` is that of the word before it, if no punctuation parts them.
fn by_place(speech: &Speech, index: usize, before: Option<Fact>) -> Option<Fact> {
    let (analysis, stem, language) = (&speech.analyses[index], speech.stem(index), speech.language);
    let name_follows = matches!(speech.marks_after(index), "" | ".")
        && index + 1 < speech.sentence_of(index).end
        && words::is_capitalised(&speech.tokens[index + 1].text);
    // "Ben Ali" and "MM. Dupont" open with a hesitation's letters, and "Union européenne" ends in lower case.
    let opens_name = name_follows && (language.titles.has(stem) || language.abbreviations.has(stem));
    let is_in_name = before == Some(Fact::Name)
        && (analysis.relation == "flat" || (analysis.relation == "amod" && analysis.head == Some(index - 1)));
    let is_particle = name_follows
        && speech.is_noise(index)
        && (before == Some(Fact::Name) || words::is_capitalised(&speech.tokens[index].text));
    let is_bare_verb = |other: usize| speech.is_verb_or_auxiliary(other) && speech.stem(other) == speech.bare[other];
    // "Ben est parti", "Bah, le gardien, a plongé": a hesitation is no verb's subject.
    let is_subject = (speech.is_noise(index) || analysis.filler > 0.5 && analysis.class == "INTJ")
        && words::is_capitalised(&speech.tokens[index].text)
        && match speech.unbroken(index).len() {
            1 => after_apposition(speech, index).is_some_and(is_bare_verb),
            _ => speech.is_noise(index) && (analysis.relation == "nsubj" || is_bare_verb(index + 1)),
        };
    let is_unit = before == Some(Fact::Number) && (language.units.has(stem) || language.symbols.has(stem));
    if (analysis.class == "PROPN" && !speech.is_noise(index)) || opens_name || is_in_name || is_particle || is_subject {
        Some(Fact::Name)
    } else if let Some((phrase, _)) = speech.phrase(&language.condensing.correcting_phrases, index) {
        let next = speech.analyses.get(phrase.end).map_or("", |next| next.class.as_str());
        (takes_back(speech, index) && matches!(next, "DET" | "NUM" | "NOUN" | "PROPN" | "ADP"))
            .then_some(Fact::Correction)
    } else if corrects_figure(speech, index) {
        Some(Fact::Correction)
    } else {
        (is_unit || analysis.class == "NUM").then_some(Fact::Number)
    }
}

/// The token that follows ", le gardien," where such a phrase, with no verb or pronoun, comes after `index`.
fn after_apposition(speech: &Speech, index: usize) -> Option<usize> {
    let end = speech.sentence_of(index).end;
    let last = (index + 1..end - 1).find(|&other| !speech.marks_after(other).is_empty())?;
    let is_in_clause = |other: usize| matches!(speech.analyses[other].class.as_str(), "VERB" | "AUX" | "PRON");
    let is_set_off = speech.marks_after(index) == "," && speech.marks_after(last) == ",";
    (is_set_off && (index + 1..=last).any(|other| speech.is_content(other)) && !(index + 1..=last).any(is_in_clause))
        .then_some(last + 1)
}

/// Whether a hesitation is all that shows a number or a date to be taken back: "quinze, euh, cinquante".
fn corrects_figure(speech: &Speech, index: usize) -> bool {
    let (sentence, language) = (speech.sentence_of(index), speech.language);
    let figure = |other: usize| {
        fact_of(&parts_of(&speech.bare[other], language)).filter(|fact| matches!(fact, Fact::Number | Fact::Date))
    };
    language.condensing.hesitations.has(&speech.bare[index])
        && index > sentence.start
        && index + 1 < sentence.end
        && speech.marks_after(index - 1) == ","
        && speech.bare[index - 1] != speech.bare[index + 1]
        && figure(index - 1).is_some_and(|fact| figure(index + 1) == Some(fact))
}

/// Whether each token is inside quotation marks or brackets. One that is never closed ends with the turn.
pub fn quoted(speech: &Speech) -> Vec<bool> {
    const LONGEST_QUOTATION: usize = 150;
    let mut opened = None;
    let is_quoted = |(index, token): (usize, &crate::caption::tokens::Token)| {
        let (before, _, after) = words::parts(&token.text);
        opened = opened.filter(|&start: &usize| !speech.opens_turn[index] && index < start + LONGEST_QUOTATION);
        if before.contains(['«', '“', '"', '(', '[']) || token.text.contains(['«', '“']) || token.text.contains("'\"")
        {
            opened = Some(index);
        }
        let (is_inside, closes) = (opened.is_some(), after.contains(['»', '”', '"', ')', ']']));
        opened = opened.filter(|_| !closes);
        is_inside || closes || !before.is_empty()
    };
    speech.tokens.iter().enumerate().map(is_quoted).collect()
}
