//! Detects text that was saved in one encoding and read in another (mojibake), by the letters that its language does
//! not have.

use crate::text::language::Language;
use crate::text::words;

/// A few names and borrowed words have foreign letters. A file counts as garbled if more than this many words do, and
/// also more than `MOST_FOREIGN_SHARE` of all its words.
const MOST_FOREIGN_WORDS: usize = 4;
const MOST_FOREIGN_SHARE: f64 = 0.1;

/// For each cue, given as its lines, the first garbled word. All are `None` unless the file as a whole is garbled.
pub fn garbled_words(cues: &[Vec<String>], language: &Language) -> Vec<Option<String>> {
    let all = || cues.iter().flatten().flat_map(|line| words::split(line));
    let is_foreign = |word: &&str| has_stray_lead(word) || word.chars().any(|c| is_foreign_letter(c, language));
    let foreign: Vec<&str> = all().filter(|word| !word.is_ascii()).filter(is_foreign).collect();
    let are_many = !language.letters.is_empty()
        && foreign.len() > MOST_FOREIGN_WORDS
        && foreign.len() as f64 > MOST_FOREIGN_SHARE * all().count() as f64;
    let is_garbled = are_many || foreign.iter().any(|word| is_misshapen(word, language));
    // For a language with no list of letters, only words that no language could have are reported.
    let shows = |word: &&str| is_foreign(word) && (!language.letters.is_empty() || is_misshapen(word, language));
    let first = |lines: &Vec<String>| lines.iter().flat_map(|line| words::split(line)).find(shows).map(String::from);
    cues.iter().map(|lines| is_garbled.then(|| first(lines)).flatten()).collect()
}

/// Whether the language lacks this letter. Only the letters of Windows-1252 count, since a file that is not Unicode is
/// read as that.
fn is_foreign_letter(c: char, language: &Language) -> bool {
    let is_letter = matches!(c, 'À'..='ÿ' | 'Œ' | 'œ' | 'Š' | 'š' | 'Ž' | 'ž' | 'Ÿ' | 'ƒ' | 'ˆ') && c.is_alphabetic();
    c == char::REPLACEMENT_CHARACTER || (is_letter && !c.to_lowercase().all(|c| language.letters.contains(c)))
}

/// Whether a word has UTF-8 read as Windows-1252, as in `Â«`, `Ã©` and `â€™`: a letter, then a sign that never follows
/// it.
fn has_stray_lead(word: &str) -> bool {
    let is_sign = |c: char| matches!(c, '\u{a0}'..='¿' | '€' | '‰' | '‡' | '“' | 'ˆ');
    let mut pairs = word.chars().zip(word.chars().skip(1));
    word.contains("â€") || pairs.any(|(letter, next)| matches!(letter, 'Â' | 'Ã' | 'Å') && is_sign(next))
}

/// Whether no language could have this word: it has a foreign capital among small letters, or a sign in place of a
/// letter.
fn is_misshapen(word: &str, language: &Language) -> bool {
    let mut pairs = word.chars().zip(word.chars().skip(1));
    has_stray_lead(word)
        || word.contains([char::REPLACEMENT_CHARACTER, 'ˆ', 'ƒ'])
        || pairs.any(|(before, c)| before.is_lowercase() && c.is_uppercase() && is_foreign_letter(c, language))
}
