//! What a word is, how wide it shows, and the form in which two spellings compare.

use unicode_width::UnicodeWidthStr;

/// The columns that `text` takes on screen.
pub fn width(text: &str) -> usize {
    text.width()
}

/// Splits at breaking spaces: a no-break space keeps its two sides in one word.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() && !matches!(c, '\u{a0}' | '\u{202f}' | '\u{2007}'))
        .filter(|word| !word.is_empty())
}
