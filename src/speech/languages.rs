//! Tells which language a text is in, by its commonest words, which `languages.toml` lists. This is needed for
//! Parakeet, a recognition engine that can neither be told a language nor say which it wrote.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use super::word::Recognised;
use crate::text::language::Language;
use crate::text::words;

/// A text is in a language only if it has at least this many of that language's listed words.
const LEAST_WORDS: usize = 2;
/// The text must also have this many times as many of them as of any other language's.
const LEAD: usize = 3;

/// Each listed word's language.
static LANGUAGES: LazyLock<HashMap<String, &'static str>> = LazyLock::new(|| {
    let lists: BTreeMap<String, String> =
        toml::from_str(include_str!("languages.toml")).expect("a test reads the lists");
    let code = |code: &str| crate::settings::spoken_language(code).expect("a test reads the lists");
    lists.iter().flat_map(|(name, list)| list.split_whitespace().map(|word| (word.into(), code(name)))).collect()
});

fn language_of(word: &str) -> Option<&'static str> {
    LANGUAGES.get(&words::bare(word)).copied()
}

/// The language of a text, if its words leave no doubt.
pub fn identify<'a>(text: impl Iterator<Item = &'a str>) -> Option<&'static str> {
    let mut counts = BTreeMap::new();
    text.filter_map(language_of).for_each(|language| *counts.entry(language).or_insert(0) += 1);
    let (&best, &count) = counts.iter().max_by_key(|(_, count)| **count)?;
    (count >= LEAST_WORDS && counts.iter().all(|(&other, &rival)| other == best || LEAD * rival <= count))
        .then_some(best)
}

/// Whether a word shows that the engine has left `language`. The lists keep clear of French words, but other
/// languages share some, such as German's "was" and "in": that costs only a needless second opinion.
pub fn is_foreign(word: &str, language: &str) -> bool {
    language_of(word).is_some_and(|found| found != language) || has_other_alphabet(word, language)
}

/// Whether a word is in Greek or Cyrillic, as Parakeet may write one, where the language is known to use Latin letters.
fn has_other_alphabet(word: &str, language: &str) -> bool {
    !Language::of(language).letters.is_empty() && word.contains(|c| ('\u{370}'..='\u{4ff}').contains(&c))
}

/// Sets `language` on each sentence that is wholly in another language than the programme's.
pub fn tag_sentences(words: &mut [Recognised], language: &'static str) {
    // The words of a language with no list cannot outvote those that it shares with a neighbour.
    let is_comparable = |found: &&str| *found == "en" || LANGUAGES.values().any(|&listed| listed == language);
    for sentence in words.split_inclusive_mut(|word| Language::of(language).ends_sentence(&word.text)) {
        let found = identify(sentence.iter().map(|word| word.text.as_str()));
        if let Some(found) = found.filter(|&found| found != language).filter(is_comparable) {
            sentence.iter_mut().for_each(|word| word.language = Some(found.into()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_in_another_alphabet_is_foreign() {
        assert!(is_foreign("Завод", "fr"));
        assert!(!is_foreign("Завод", "ru") && !is_foreign("cœur", "fr"));
    }

    #[test]
    fn a_sentence_is_known_by_its_common_words_and_a_mixed_or_short_one_is_not() {
        for (text, language) in [
            ("Le train est parti dans la nuit.", Some("fr")),
            ("The train left in the night.", Some("en")),
            ("El tren salió por la noche.", Some("es")),
            ("Der Zug ist nicht gekommen.", Some("de")),
            ("But the train est parti dans la nuit.", None),
            ("The Voice", None),
        ] {
            assert_eq!(identify(text.split(' ')), language, "{text}");
        }
    }
}
