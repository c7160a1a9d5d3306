//! Quality estimation for a translation, from what can be checked without understanding it.

use super::{glossary, numbers};
use crate::settings::{GlossaryEntry, spoken_language};
use crate::text::language::{Fact, Language};
use crate::text::words;
use crate::timeline::{Translation, TranslationFault};

/// A translation's width over its source's: the usual range, and the range outside which it is no translation.
const USUAL_LENGTH: [f64; 2] = [0.45, 1.7];
const POSSIBLE_LENGTH: [f64; 2] = [0.2, 3.0];
/// Columns that either side may have on top of that, since short sentences vary more.
const SLACK: f64 = 12.0;
/// This many words in a row that are copied from the source were left untranslated.
const COPIED_RUN: usize = 4;
/// A name is there if a word opens with this many of its letters: "Londres" for "London".
const NAME_LETTERS: usize = 3;
/// French often has these with no negative sense.
const WEAK_NEGATIONS: [&str; 4] = ["ne", "non", "plus", "personne"];

/// A sentence to translate, and the codes of the two languages.
pub struct Original {
    pub text: String,
    pub from: String,
    pub to: String,
    pub terms: Vec<GlossaryEntry>,
}

pub struct Verdict {
    pub text: String,
    pub translation: Translation,
}

/// `None` if the answer is not a translation at all, and so must not be shown.
pub fn judge(source: &Original, answer: &str) -> Option<Verdict> {
    let (from, to) = (Language::of(&source.from), Language::of(&source.to));
    let is_markup = |c: char| "<>{}[]\\`*#_|\u{fffd}".contains(c) && !source.text.contains(c);
    let (said, shown) = (bare_words(&source.text), bare_words(answer));
    let copied = copied(source, &said, &shown, to);
    let is_other_language = whatlang::detect(answer).filter(whatlang::Info::is_reliable).is_some_and(|found| {
        spoken_language(found.lang().code())
            .is_some_and(|code| code != source.to && (code == source.from || code == "en"))
    });
    let is_unusable = shown.is_empty()
        || answer.contains(is_markup)
        || (answer.contains("://") && !source.text.contains("://"))
        || !has_length(source, answer, POSSIBLE_LENGTH)
        || (copied >= COPIED_RUN && copied * 2 > shown.len())
        || (is_other_language && !shown.iter().any(|word| is_small_word(word, to) && !is_small_word(word, from)));
    if is_unusable {
        return None;
    }
    let checks = [
        (TranslationFault::Number, has_numbers(source, answer, from, to)),
        (TranslationFault::Name, has_names(source, &shown, from)),
        (TranslationFault::Term, source.terms.iter().all(|term| glossary::is_used(term, answer))),
        (TranslationFault::Negation, has_negation(&said, &shown, from, to)),
        (TranslationFault::Length, has_length(source, answer, USUAL_LENGTH)),
        (TranslationFault::Untranslated, copied < COPIED_RUN && !is_other_language),
    ];
    let faults = checks.into_iter().filter_map(|(fault, holds)| (!holds).then_some(fault)).collect();
    Some(Verdict { text: answer.into(), translation: Translation { from: source.from.clone(), faults } })
}

fn bare_words(text: &str) -> Vec<String> {
    text.split_whitespace().map(words::bare).filter(|word| !word.is_empty()).collect()
}

fn is_small_word(bare: &str, language: &Language) -> bool {
    let lists = [&language.determiners, &language.prepositions, &language.conjunctions, &language.pronouns];
    language.unelided(bare) != bare || lists.iter().any(|list| list.has(bare))
}

fn has_length(source: &Original, answer: &str, [least, most]: [f64; 2]) -> bool {
    let (said, shown) = (words::width(&source.text) as f64, words::width(answer) as f64);
    (said * least - SLACK / 2.0..=said * most + SLACK).contains(&shown)
}

/// The most words in a row that both sides have, names and numbers aside. A run with the small words of the subtitles'
/// language does not count: the speaker said it in that language.
fn copied(source: &Original, said: &[String], shown: &[String], to: &Language) -> usize {
    let is_common = |word: &&String| word.contains(char::is_alphabetic) && source.text.contains(word.as_str());
    let runs = shown.split(|word| !said.contains(word));
    let foreign = runs.filter(|run| run.iter().filter(|word| is_small_word(word, to)).count() * 5 < run.len());
    foreign.map(|run| run.iter().filter(is_common).count()).max().unwrap_or(0)
}

/// Where a language's number words are not known, only its figures are looked for on the other side.
fn has_numbers(source: &Original, answer: &str, from: &Language, to: &Language) -> bool {
    let is_known = |language: &Language| language.numbers.iter().next().is_some();
    let values = |text: &str, language| {
        numbers::values(text, if is_known(from) && is_known(to) { language } else { Language::of("") })
    };
    let (said, shown) = (values(&source.text, from), values(answer, to));
    said.iter().all(|value| shown.contains(value)) && (!is_known(from) || !is_known(to) || said.len() == shown.len())
}

fn has_names(source: &Original, shown: &[String], from: &Language) -> bool {
    let opening = |word: &str| words::key(word).chars().take(NAME_LETTERS).collect::<String>();
    let shown: Vec<String> = shown.iter().flat_map(|word| word.split(['\'', '-'])).map(opening).collect();
    let is_name = |word: &&str| {
        let bare = words::bare(word);
        words::is_capitalised(word)
            && words::key(word).len() >= NAME_LETTERS
            && !(from.titles.has(&bare) || from.common_capitals.has(bare.split('\'').next().unwrap_or(&bare)))
            && !source.terms.iter().any(|term| term.source.to_lowercase().contains(&bare))
    };
    // German gives every noun a capital, and another script spells every name anew.
    let can_tell =
        source.from != "de" && [source.text.as_str(), &shown.concat()].iter().all(|text| words::key(text).is_ascii());
    !can_tell || source.text.split_whitespace().skip(1).filter(is_name).all(|name| shown.contains(&opening(name)))
}

/// A clear negation on one side needs at least a weak one on the other.
fn has_negation(said: &[String], shown: &[String], from: &Language, to: &Language) -> bool {
    let strength = |words: &[String], language: &Language| {
        let of_word = |bare: &String| match language.unelided(bare) {
            _ if bare.ends_with("n't") || bare == "cannot" => 2,
            stem if language.condensing.fact(stem) == Some(Fact::Negation) => {
                2 - u8::from(WEAK_NEGATIONS.contains(&stem))
            }
            stem => u8::from(stem != bare && bare.starts_with("n'")),
        };
        let is_known = language.verb_negations.iter().next().is_some();
        is_known.then(|| words.iter().map(of_word).max().unwrap_or(0))
    };
    strength(said, from).zip(strength(shown, to)).is_none_or(|(said, shown)| said.abs_diff(shown) < 2)
}

#[cfg(test)]
mod tests {
    use super::*;
    use TranslationFault::{Length, Name, Negation, Number, Term, Untranslated};

    fn faults(said: &str, answer: &str) -> Option<Vec<TranslationFault>> {
        let terms =
            vec![crate::settings::GlossaryEntry { source: "shutdown".into(), target: "paralysie budgétaire".into() }];
        let terms = glossary::Glossary::new(terms).find(said);
        let source = Original { text: said.into(), from: "en".into(), to: "fr".into(), terms };
        judge(&source, answer).map(|verdict| verdict.translation.faults)
    }

    #[test]
    fn each_check_finds_its_fault_and_passes_a_sound_translation() {
        const SAID: &str = "On Monday, Baker didn't expect twelve shutdowns in London.";
        for (answer, expected) in [
            ("Lundi, Baker n'attendait pas 12 paralysies budgétaires à Londres.", vec![]),
            ("Lundi, Baker n'attendait pas treize paralysies budgétaires à Londres.", vec![Number]),
            ("Lundi, Martin n'attendait pas 12 paralysies budgétaires à Londres.", vec![Name]),
            ("Lundi, Baker n'attendait pas 12 fermetures à Londres.", vec![Term]),
            ("Lundi, Baker attendait 12 paralysies budgétaires à Londres.", vec![Negation]),
            ("Baker, Londres : pas 12.", vec![Term]),
        ] {
            assert_eq!(faults(SAID, answer), Some(expected), "{answer}");
        }
        let said = "We think that the people who live here should really get some help from the state.";
        assert_eq!(faults(said, "Il faut de l'aide."), Some(vec![Length]));
        let half = "Nous pensons que les gens qui vivent ici should really get some de l'aide de l'État.";
        assert_eq!(faults(said, half), Some(vec![Untranslated]));
    }

    #[test]
    fn what_is_no_translation_is_never_shown() {
        const SAID: &str = "We think that the people here should get some help.";
        let rambling = "Nous le pensons. ".repeat(12);
        for answer in ["", "...", SAID, "<b>Aidons ces gens.</b>", "Voir https://exemple.fr", &rambling] {
            assert_eq!(faults(SAID, answer), None, "{answer}");
        }
        assert_eq!(faults("Barack Obama.", "Barack Obama."), Some(vec![]));
    }
}
