//! Splits text into words, measures their width on screen, and normalises them for comparison.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_width::UnicodeWidthStr;

pub const NO_BREAK_SPACE: char = '\u{a0}';

/// The columns that `text` takes on screen.
pub fn width(text: &str) -> usize {
    text.width()
}

/// Splits at breaking spaces: a no-break space keeps its two sides in one word.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() && !matches!(c, NO_BREAK_SPACE | '\u{202f}' | '\u{2007}'))
        .filter(|word| !word.is_empty())
}

/// A key for comparing words, which ignores case, accents and punctuation: `L’Œuvre,` gives `loeuvre`.
pub fn key(word: &str) -> String {
    let mut key = String::with_capacity(word.len());
    for c in word.nfkd().filter(|&c| c.is_alphanumeric() && !is_combining_mark(c)).flat_map(char::to_lowercase) {
        match c {
            'œ' => key.push_str("oe"),
            'æ' => key.push_str("ae"),
            'ß' => key.push_str("ss"),
            _ => key.push(c),
        }
    }
    key
}

/// The form in which word lists are written: lower case, with no punctuation around it. `« L’Été,` gives `l'été`.
pub fn bare(word: &str) -> String {
    parts(word).1.to_lowercase().replace('’', "'")
}

/// The punctuation before a word, the word, and the punctuation after it.
pub fn parts(word: &str) -> (&str, &str, &str) {
    let is_mark = |c: char| !c.is_alphanumeric() && !is_combining_mark(c);
    let head = word.trim_end_matches(is_mark);
    let core = head.trim_start_matches(is_mark);
    (&head[..head.len() - core.len()], core, &word[head.len()..])
}

pub fn is_capitalised(word: &str) -> bool {
    parts(word).1.starts_with(char::is_uppercase)
}

/// `word` with a capital, after whatever marks open it.
pub fn capitalised(word: &str) -> String {
    let (before, rest) = word.split_at(parts(word).0.len());
    let mut letters = rest.chars();
    before.chars().chain(letters.next().into_iter().flat_map(char::to_uppercase)).chain(letters).collect()
}

/// Whether `c` is of a script that is written without spaces: Chinese, Japanese, Thai, Lao, Khmer, Burmese, Tibetan.
pub fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{312f}' | '\u{31f0}'..='\u{9fff}'
        | '\u{f900}'..='\u{faff}' | '\u{ff00}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}')
}

/// What stands between two words on a line: a space, except in scripts that are written without spaces.
pub fn separator(left: &str, right: &str) -> &'static str {
    if left.ends_with(is_unspaced) && right.starts_with(is_unspaced) { "" } else { " " }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_word_share_a_key() {
        assert_eq!(key("«\u{a0}L’Œuvre,"), "loeuvre");
        assert_eq!(key("E\u{301}TÉ\u{a0}?"), key("été"));
    }

    #[test]
    fn a_bare_word_keeps_its_accents_and_inner_marks() {
        assert_eq!(bare("«\u{a0}Peut-Être,"), "peut-être");
        assert_eq!(parts("(13,60\u{a0}€)."), ("(", "13,60", "\u{a0}€)."));
        assert_eq!(parts("?!"), ("", "", "?!"));
    }
}
