//! Encodes and decodes text in the character tables of EBU STL subtitle files (Tech 3264, appendix 2). A character that
//! the tables lack is spelt out where it can be, as `EUR` for `€`. The Latin table is ISO 6937.

use std::collections::BTreeMap;

use encoding_rs::Encoding;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{compose, is_combining_mark};

use super::words;

/// Tables 01 to 04: Cyrillic, Arabic, Greek and Hebrew.
pub const OTHER_TABLES: [&Encoding; 4] =
    [encoding_rs::ISO_8859_5, encoding_rs::ISO_8859_6, encoding_rs::ISO_8859_7, encoding_rs::ISO_8859_8];

/// Dollar signs that name their country, and their currency codes. Any other `$` is taken for the US dollar.
const DOLLARS: [(&str, &str); 6] =
    [("US$", "USD"), ("$US", "USD"), ("$\u{a0}US", "USD"), ("CA$", "CAD"), ("$CA", "CAD"), ("$\u{a0}CA", "CAD")];

/// The one character table that a file is written in: an index in [`OTHER_TABLES`], or `None` for Latin.
#[derive(Clone, Copy)]
pub struct Alphabet(Option<usize>);

impl Alphabet {
    /// The table that lacks the fewest of the letters in `texts`, so that one stray Cyrillic word does not make every
    /// French accent an error. Every table has the letters a to z.
    pub fn of<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let mut counts = BTreeMap::new();
        for letter in texts.flat_map(str::chars).filter(|c| !c.is_ascii() && c.is_alphabetic()) {
            *counts.entry(letter).or_insert(0usize) += 1;
        }
        let lacking = |table: &Self| -> usize {
            let is_lacking = |letter: char| table.encode(&letter.to_string(), &mut Vec::new()).is_err();
            counts.iter().filter(|(letter, _)| is_lacking(**letter)).map(|(_, count)| count).sum()
        };
        let tables = [None].into_iter().chain((0..OTHER_TABLES.len()).map(Some));
        tables.map(Self).min_by_key(lacking).unwrap_or(Self(None))
    }

    /// The table's number in the header.
    pub fn number(self) -> usize {
        self.0.map_or(0, |index| index + 1)
    }

    /// Appends `text`. Fails with the first character that can be neither written nor spelt out.
    pub fn encode(self, text: &str, out: &mut Vec<u8>) -> Result<(), char> {
        if text.is_ascii() && !text.contains('$') {
            out.extend(text.bytes());
            return Ok(());
        }
        let text = DOLLARS.iter().fold(text.to_owned(), |text, (sign, code)| text.replace(sign, code));
        let mut encode = |c: char| match self.0 {
            None => encode(c, out),
            Some(table) => encode_in(OTHER_TABLES[table], c, out),
        };
        // A combining accent that is left over after composition (NFC) cannot be written, and is dropped.
        let mut letters = text.nfc().filter(|&c| !('\u{300}'..='\u{36f}').contains(&c));
        letters.find(|&c| !encode(c)).map_or(Ok(()), Err)
    }
}

/// Bytes A0 to FF, with NUL where there is no character. C1 to CF are accents, which come before their letter.
const UPPER_HALF: [char; 96] = [
    '\u{a0}', '¡', '¢', '£', '$', '¥', '#', '§', '¤', '‘', '“', '«', '←', '↑', '→', '↓', //
    '°', '±', '²', '³', '×', 'µ', '¶', '·', '÷', '’', '”', '»', '¼', '½', '¾', '¿', //
    '\0', '\u{300}', '\u{301}', '\u{302}', '\u{303}', '\u{304}', '\u{306}', '\u{307}', //
    '\u{308}', '\0', '\u{30a}', '\u{327}', '\u{332}', '\u{30b}', '\u{328}', '\u{30c}', //
    '—', '¹', '®', '©', '™', '♪', '¬', '¦', '\0', '\0', '\0', '\0', '⅛', '⅜', '⅝', '⅞', //
    '\u{2126}', 'Æ', 'Đ', 'ª', 'Ħ', '\0', 'Ĳ', 'Ŀ', 'Ł', 'Ø', 'Œ', 'º', 'Þ', 'Ŧ', 'Ŋ', 'ŉ', //
    'ĸ', 'æ', 'đ', 'ð', 'ħ', 'ı', 'ĳ', 'ŀ', 'ł', 'ø', 'œ', 'ß', 'þ', 'ŧ', 'ŋ', '\u{ad}',
];

fn upper_byte(c: char) -> Option<u8> {
    UPPER_HALF.iter().position(|&other| other == c && c != '\0').map(|index| 0xa0 + index as u8)
}

/// Appends `c`, or its usual spelling where the set lacks it. False if there is neither.
fn encode(c: char, out: &mut Vec<u8>) -> bool {
    let spelling = match c {
        '€' => "EUR",
        // Editions of ISO 6937 put the dollar at 24 or at A4, and readers show the other byte as ¤.
        '$' => "USD",
        '\u{2010}'..='\u{2013}' | '−' => "-",
        '\u{202f}' | '\u{2007}' => "\u{a0}",
        '―' => "—",
        '♫' | '♬' | '♩' => "♪",
        '‚' | '′' | 'ʼ' | '´' => "'",
        '„' | '″' => "\"",
        '‹' => "<",
        '›' => ">",
        '⁄' => "/",
        '•' => "·",
        'μ' => "µ",
        'Ω' => "\u{2126}",
        'Ð' => "Đ",
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{fe0f}' | '\u{feff}' => "",
        _ => return encode_as_it_is(c, out),
    };
    spelling.chars().all(|c| encode(c, out))
}

fn encode_as_it_is(c: char, out: &mut Vec<u8>) -> bool {
    if (' '..='~').contains(&c) {
        out.push(c as u8);
        return true;
    }
    if let Some(byte) = upper_byte(c).filter(|_| !is_combining_mark(c)) {
        out.push(byte);
        return true;
    }
    match *std::iter::once(c).nfkd().collect::<Vec<_>>() {
        [same] if same == c => false,
        // Teletext gives a letter one accent at most. The letter stays readable without a second, or without one that
        // the set lacks.
        [letter, accent, ..] if letter.is_ascii_alphabetic() && is_combining_mark(accent) => {
            out.extend(upper_byte(accent));
            encode(letter, out)
        }
        ref parts => parts.iter().all(|&part| encode(part, out)),
    }
}

/// Like [`encode`], but in one of the ISO 8859 tables.
fn encode_in(table: &'static Encoding, c: char, out: &mut Vec<u8>) -> bool {
    let text = c.to_string();
    if let (bytes, _, false) = table.encode(&text) {
        out.extend(bytes.iter());
        return true;
    }
    let plain = match c {
        '«' | '»' | '“' | '”' => '"',
        '‘' | '’' => '\'',
        '—' => '-',
        '\u{202f}' => ' ',
        '♪' => '#',
        _ => c,
    };
    let from = out.len();
    encode(plain, out) && out[from..].is_ascii()
}

pub fn is_accent(byte: u8) -> bool {
    (0xc1..=0xcf).contains(&byte)
}

/// Decodes printable bytes of the Latin table.
pub fn decode(bytes: &[u8]) -> String {
    let mut text = String::new();
    let mut accent = None;
    for &byte in bytes {
        let c = if byte < 0xa0 { char::from(byte) } else { UPPER_HALF[usize::from(byte - 0xa0)] };
        match (c, accent.take()) {
            ('\0', _) => text.push(char::REPLACEMENT_CHARACTER),
            _ if is_combining_mark(c) => accent = Some(c),
            (_, None) => text.push(c),
            (_, Some(accent)) => match compose(c, accent) {
                Some(letter) => text.push(letter),
                None => text.extend([c, accent]),
            },
        }
    }
    text
}

/// The columns that `text` takes as teletext, which spells out `…`, `€` and `$`; never less than on screen.
pub fn width(text: &str) -> usize {
    let mut bytes = Vec::new();
    let added = text.chars().filter(|&c| c > 'ÿ' || c == '$').map(|c| {
        bytes.clear();
        encode(c, &mut bytes);
        bytes.iter().filter(|&&byte| !is_accent(byte)).count().saturating_sub(1)
    });
    words::width(text) + added.sum::<usize>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accents_come_first_and_missing_signs_are_spelt_out() {
        let mut bytes = Vec::new();
        assert!("Œuvre à 5\u{202f}€… ç–$".chars().all(|c| encode(c, &mut bytes)));
        assert_eq!(bytes, b"\xeauvre \xc1a 5\xa0EUR... \xcbc-USD");
        assert_eq!(decode(&bytes), "Œuvre à 5\u{a0}EUR... ç-USD");
        assert_eq!(width("Œuvre à 5 €…"), 16);
        assert!(!encode('語', &mut bytes));
    }

    #[test]
    fn a_stray_word_does_not_choose_the_table() {
        let table = |texts: [&str; 2]| Alphabet::of(texts.into_iter()).number();
        assert_eq!(table(["За", "L'été a été très sec."]), 0);
        assert_eq!(table(["Café", "Добрый вечер."]), 1);
        assert_eq!(table(["No accent", "at all."]), 0);
    }
}
