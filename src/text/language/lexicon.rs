//! What the recogniser knows of a language: what Whisper invents in it, and how its words sound.

use std::sync::OnceLock;

use regex::Regex;
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use super::{Language, WordList};
use crate::text::words;

/// The keys are explained in `config/languages/fr.toml`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lexicon {
    credits: Vec<String>,
    stock_words: WordList,
    /// The most that Whisper's probability for this language reaches on sound that is not speech.
    pub noise_probability: f32,
    pub(super) figures: Vec<(u64, String)>,
    sounds: Vec<(String, String)>,
    #[serde(skip)]
    patterns: OnceLock<Vec<Regex>>,
}

/// A word or a phrase as it sounds, roughly.
pub type Pronunciation = Vec<char>;

impl Lexicon {
    pub fn of(language: &str) -> &'static Self {
        [language, "en"].iter().find_map(|code| Language::of(code).recognition.as_ref()).expect("English has a lexicon")
    }

    /// Whether a sentence holds a closing credit, such as "sous-titrage", which Whisper invents where nobody speaks.
    pub fn is_credit<'a>(&self, sentence: impl Iterator<Item = &'a str>) -> bool {
        let key: String = sentence.map(words::key).collect();
        self.credits.iter().any(|credit| key.contains(&words::key(credit)))
    }

    /// Whether a word is one that Whisper tends to invent, even said over and over, as in "hahaha".
    pub fn is_stock_word(&self, word: &str) -> bool {
        let bare = words::bare(word);
        self.stock_words.has(&bare)
            || bare
                .get(..2)
                .is_some_and(|start| self.stock_words.has(start) && bare.trim_start_matches(start).len() < 2)
    }

    /// A rough phonetic form of `text`, made by spelling rules, in which homophones compare equal.
    pub fn sound(&self, text: &str) -> Pronunciation {
        let text: String = text.to_lowercase().nfc().collect();
        let mut spelt = String::new();
        for run in text.chars().collect::<Vec<_>>().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
            match String::from_iter(run).parse() {
                Ok(number) if run[0].is_ascii_digit() => self.spell(number, &mut spelt),
                _ => spelt.extend(
                    run.iter()
                        .filter(|c| !matches!(c, '\'' | '’'))
                        .map(|&c| if c.is_alphanumeric() || "%€".contains(c) { c } else { ' ' }),
                ),
            }
        }
        let compile =
            |(pattern, _): &(String, String)| Regex::new(pattern).expect("a test compiles each built-in pattern");
        for (pattern, (_, replacement)) in
            self.patterns.get_or_init(|| self.sounds.iter().map(compile).collect()).iter().zip(&self.sounds)
        {
            spelt = pattern.replace_all(&spelt, replacement).into_owned();
        }
        let mut sound: Pronunciation = spelt.chars().filter(|&c| c != ' ').collect();
        sound.dedup();
        sound
    }

    fn spell(&self, number: u64, spelt: &mut String) {
        let Some((value, name)) = self.figures.iter().find(|(value, _)| *value <= number) else { return };
        let (times, rest) = (number.checked_div(*value).unwrap_or(1), number.checked_rem(*value).unwrap_or(0));
        if times > 1 {
            self.spell(times, spelt);
        }
        spelt.extend([" ", name, " "]);
        if rest > 0 {
            self.spell(rest, spelt);
        }
    }
}

/// How alike two sounds are, from 1 for the same sound to 0 for sounds with nothing in common.
pub fn likeness(a: &[char], b: &[char]) -> f32 {
    1.0 - crate::text::align::distance(a, b) as f32 / a.len().max(b.len()).max(1) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn french_homophones_sound_the_same_and_other_words_do_not() {
        let french = Lexicon::of("fr");
        for (a, b) in [
            ("poing", "poing."),
            ("ils chantaient", "il chanté"),
            ("Philippe", "filipe"),
            ("l'eau", "lot"),
            ("92 %", "quatre-vingt-douze pour cent"),
            ("2300", "deux mille trois cents"),
        ] {
            assert_eq!(french.sound(a), french.sound(b), "{a} / {b}");
        }
        for (a, b) in [("le", "les"), ("poison", "poisson"), ("26", "27"), ("bon", "bonne")] {
            assert_ne!(french.sound(a), french.sound(b), "{a} / {b}");
        }
        assert_eq!(Lexicon::of("en").sound("Cathy's 21 knights"), Lexicon::of("en").sound("Kathies twenty-one nights"));
    }

    #[test]
    fn a_credit_is_known_however_it_is_punctuated() {
        let french = Lexicon::of("fr");
        assert!(
            french.is_credit(["Sous-titrage", "ST'", "501"].into_iter())
                && french.is_credit(["Merci", "d’avoir", "regardé\u{a0}!"].into_iter())
        );
        assert!(!french.is_credit(["Merci", "d'avoir", "répondu."].into_iter()));
        assert!(french.is_stock_word("HAHAHA!") && !french.is_stock_word("hameau"));
    }
}
