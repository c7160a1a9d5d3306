//! What Cartouche knows of a language: the word lists of `config/languages/`, and the questions that they answer about
//! elisions, sentence ends and line breaks. The lists hold "bare" words: in lower case, with no punctuation around.

mod condensing;
mod figures;
pub mod lexicon;
mod lists;
mod rewording;

use std::sync::LazyLock;

use serde::Deserialize;

pub use self::condensing::{Condensing, Fact};
pub use self::figures::Figures;
use self::lexicon::Lexicon;
pub use self::lists::{Phrases, WordList};
pub use self::rewording::{Rewording, Tense};
use super::words;

/// A language's word lists and typography. The fields are explained in `config/languages/fr.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Language {
    pub letters: String,
    pub spaced_marks: String,
    pub spaced_thousands: bool,
    pub elisions: WordList,
    /// What can stand after an apostrophe, such as the "ll" of "we'll". French has none.
    pub apostrophe_endings: WordList,
    pub symbols: WordList,
    pub units: WordList,
    pub numbers: WordList,
    pub titles: WordList,
    /// Words that have a capital but are not names. French has none.
    pub common_capitals: WordList,
    pub abbreviations: WordList,
    abbreviations_before_figures: WordList,
    pub determiners: WordList,
    pub prepositions: WordList,
    pub conjunctions: WordList,
    pub pronouns: WordList,
    pub clause_openers: WordList,
    pub auxiliaries: WordList,
    pub modifiers: WordList,
    pub verb_negations: WordList,
    pub condensing: Condensing,
    pub rewording: Rewording,
    pub figures: Figures,
    recognition: Option<Lexicon>,
}

/// Why two words belong on one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Bond {
    #[strum(to_string = "an article and its noun")]
    Determiner,
    #[strum(to_string = "a preposition and what it governs")]
    Preposition,
    #[strum(to_string = "a conjunction and what it opens")]
    Conjunction,
    #[strum(to_string = "a pronoun and its verb")]
    Pronoun,
    #[strum(to_string = "an auxiliary and its verb")]
    Auxiliary,
    #[strum(to_string = "a negation and its verb")]
    Negation,
    #[strum(to_string = "a word and what it qualifies")]
    Modifier,
    #[strum(to_string = "the parts of a name")]
    Name,
    #[strum(to_string = "a number and its unit")]
    Number,
}

impl Language {
    /// The language with this code, such as `fr` or `en-GB`. A language with no file has empty lists.
    pub fn of(code: &str) -> &'static Self {
        fn read(file: &str) -> Language {
            toml::from_str(file).expect("a test reads each built-in language")
        }
        static FRENCH: LazyLock<Language> = LazyLock::new(|| {
            read(concat!(
                include_str!("../../config/languages/fr.toml"),
                include_str!("../../config/languages/fr-rewording.toml")
            ))
        });
        static ENGLISH: LazyLock<Language> = LazyLock::new(|| read(include_str!("../../config/languages/en.toml")));
        static OTHER: LazyLock<Language> = LazyLock::new(Language::default);
        match primary(code).as_str() {
            "fr" => &FRENCH,
            "en" => &ENGLISH,
            _ => &OTHER,
        }
    }

    /// A bare word without the elided words that open it: `qu'il` gives `il`, and `aujourd'hui` stays whole.
    pub fn unelided<'a>(&self, mut bare: &'a str) -> &'a str {
        while let Some((_, rest)) = bare.split_once('\'').filter(|(first, _)| self.elisions.has(first)) {
            bare = rest;
        }
        bare
    }

    /// The first word of a bare token, in full where that is known: `que` for `qu'il`.
    pub fn first_word<'a>(&'a self, bare: &'a str) -> &'a str {
        let elided = bare.split_once('\'').map(|(first, _)| first).filter(|first| self.elisions.has(first));
        elided.map_or(bare, |elided| self.in_full(elided).unwrap_or(elided))
    }

    /// The form that a bare word takes before another, if it elides there: `qu'` for `que` before `il`.
    pub fn elision(&self, bare: &str, next: &str) -> Option<String> {
        let lists = &self.condensing;
        if !(starts_with_vowel(next) || next == "y") || lists.never_elided_before.has(next) {
            return None;
        }
        let mut entries = lists.elided.iter().map(|entry| entry.split('|'));
        let mut only_before = entries.find_map(|mut entry| (entry.next() == Some(bare)).then_some(entry))?.peekable();
        (only_before.peek().is_none() || only_before.any(|word| word == next))
            .then(|| format!("{}'", &bare[..bare.len() - 1]))
    }

    /// The full form of an elided word, given without its apostrophe: `que` for `qu`. `None` if there are several.
    pub fn in_full(&self, elided: &str) -> Option<&str> {
        let words = self.condensing.elided.iter().filter_map(|entry| entry.split('|').next());
        let mut forms = words.filter(|word| word.len() == elided.len() + 1 && word.starts_with(elided));
        forms.next().filter(|_| forms.next().is_none())
    }

    /// Whether a bare word is a number, in figures or in letters.
    pub fn is_number(&self, bare: &str) -> bool {
        bare.contains(|c: char| c.is_numeric()) || self.unelided(bare).split('-').all(|part| self.numbers.has(part))
    }

    /// The value of a bare word that names a number, or several of it: "vingt", "millions".
    pub fn number_named(&self, bare: &str) -> Option<u64> {
        let names = &self.recognition.as_ref()?.figures;
        names.iter().find(|(_, name)| name == bare || bare.strip_suffix('s') == Some(name)).map(|(value, _)| *value)
    }

    /// Whether `word` closes a sentence. The full stop of `M.` or of an initial does not.
    pub fn ends_sentence(&self, word: &str) -> bool {
        words::parts(word).2.contains(['.', '?', '!', '…', '。', '？', '！', '؟', '।']) && !self.is_abbreviation(word)
    }

    /// Whether `word` is an abbreviation that introduces the figure `next`, as in `l'art. 49`.
    pub fn introduces_figure(&self, word: &str, next: &str) -> bool {
        words::parts(word).2 == "."
            && next.starts_with(|c: char| c.is_ascii_digit())
            && self.abbreviations_before_figures.has(self.unelided(&words::bare(word)))
    }

    fn is_abbreviation(&self, word: &str) -> bool {
        let (_, core, after) = words::parts(word);
        let last = core.rsplit(['-', '.']).next().unwrap_or(core);
        let initial = last.chars().count() == 1 && last.starts_with(char::is_uppercase);
        after == "." && (initial || self.abbreviations.has(&words::bare(word)))
    }

    /// The unit of sense that a break between two words would part, as far as word lists can tell.
    pub fn bond(&self, left: &str, right: &str) -> Option<Bond> {
        if self.is_abbreviation(left) || self.introduces_figure(left, right) {
            return Some(Bond::Name);
        }
        if !words::parts(left).2.is_empty() {
            return None;
        }
        let (whole, next) = (words::bare(left), words::bare(right));
        let last = self.unelided(&whole);
        let lists = [
            (&self.determiners, Bond::Determiner),
            (&self.prepositions, Bond::Preposition),
            (&self.conjunctions, Bond::Conjunction),
            (&self.pronouns, Bond::Pronoun),
            (&self.auxiliaries, Bond::Auxiliary),
            (&self.modifiers, Bond::Modifier),
        ];
        if let Some(&(_, bond)) = lists.iter().find(|(list, _)| list.has(last)) {
            Some(bond)
        } else if self.verb_negations.has(&next) {
            Some(Bond::Negation)
        } else if self.is_number(last) && (self.units.has(self.unelided(&next)) || self.is_number(&next)) {
            Some(Bond::Number)
        } else if words::is_capitalised(right) && (self.titles.has(last) || words::is_capitalised(left)) {
            Some(Bond::Name)
        } else {
            None
        }
    }
}

pub fn starts_with_vowel(bare: &str) -> bool {
    bare.starts_with(|c| "aàâæeéèêëiîïoôœuùû".contains(c))
}

/// The language in a code such as `fr-CA`.
pub fn primary(code: &str) -> String {
    code.split(['-', '_']).next().unwrap_or(code).to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_charters_units_of_sense_are_bonds() {
        let french = Language::of("fr-FR");
        for (left, right, bond) in [
            ("d'un", "jour", Some(Bond::Determiner)),
            ("qu’il", "vienne", Some(Bond::Pronoun)),
            ("mange", "pas", Some(Bond::Negation)),
            ("M.", "Dupont", Some(Bond::Name)),
            ("Jean", "Dupont", Some(Bond::Name)),
            ("vingt-deux", "euros", Some(Bond::Number)),
            ("moi,", "revenez", None),
            ("maison", "qui", None),
        ] {
            assert_eq!(french.bond(left, right), bond, "{left} / {right}");
        }
        assert_eq!(Language::of("en").bond("the", "house"), Some(Bond::Determiner));
        assert_eq!(Language::of("de").bond("das", "Haus"), None);
    }

    #[test]
    fn an_initial_does_not_end_a_sentence() {
        let french = Language::of("fr");
        assert!(french.ends_sentence("fini.\u{a0}»") && french.ends_sentence("quoi\u{a0}?"));
        assert!(!french.ends_sentence("J.-P.") && !french.ends_sentence("M.") && !french.ends_sentence("13.5"));
    }
}
