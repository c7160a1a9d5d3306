//! Turns a recogniser's or a user's pieces of text into words as they are shown. Punctuation marks, elisions and the
//! parts of a number are joined to their word, so that no line break can part them.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use super::language::Language;
use super::words::{self, NO_BREAK_SPACE};

const OPENING_MARKS: &str = "«‹([{“‘„¿¡「『（【《";
const CLOSING_MARKS: &str = ",.…?!:;»›)]}”’%、。，？！：；」』）】》،؟।";
const APOSTROPHES: [char; 2] = ['\'', '’'];
pub const DASHES: [char; 3] = ['-', '–', '—'];

/// A word as it is shown, and the pieces that it was made from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Typeset {
    pub text: String,
    /// The indices of the pieces. A piece with spaces in it gives several words, whose ranges then overlap.
    pub pieces: Range<usize>,
}

/// Joins marks, elisions and the parts of a number to their word, and sets the language's no-break spaces.
/// No letter or figure is lost or moved, and a second pass changes nothing.
pub fn typeset<'a>(pieces: impl IntoIterator<Item = &'a str>, language: &Language) -> Vec<Typeset> {
    let mut set: Vec<Typeset> = Vec::new();
    let mut in_quotes = false;
    // This is set while the last word is an opening mark, such as `«`, that must join the word after it.
    let mut opening: Option<Join> = None;
    for (index, piece) in pieces.into_iter().enumerate() {
        let piece = printable(piece);
        for token in words::split(&piece).map(|token| token.trim_matches(NO_BREAK_SPACE)).filter(|t| !t.is_empty()) {
            let previous = set.last().map(|word| word.text.as_str());
            let opens = opens(token, previous, in_quotes, language);
            let join = opening.or_else(|| previous.filter(|_| opens.is_none()).and_then(|p| join(p, token, language)));
            match (set.last_mut(), join) {
                (Some(word), Some(join)) if word.text.len() < LONGEST_JOIN_BYTES => {
                    word.text.extend((join == Join::Spaced).then_some(NO_BREAK_SPACE));
                    word.text.push_str(token);
                    word.pieces.end = index + 1;
                }
                _ => set.push(Typeset { text: token.into(), pieces: index..index + 1 }),
            }
            opening = opens;
            if token.contains('"') {
                in_quotes = opens.is_some() || quote_opens(token);
            }
        }
    }
    if !language.spaced_marks.is_empty() {
        set.iter_mut().for_each(|word| word.text = space_marks(&word.text, &language.spaced_marks));
    }
    set
}

/// A word stops taking in marks or figures at this length, which is wider than any line.
const LONGEST_JOIN_BYTES: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Join {
    Tight,
    Spaced,
}

/// Normalises a piece: accents composed (NFC), one kind of no-break space, and none of the characters that subtitle
/// files cannot hold.
fn printable(piece: &str) -> String {
    let shown = piece.chars().filter_map(|c| match c {
        '\u{202f}' | '\u{2007}' => Some(NO_BREAK_SPACE),
        '\u{ad}' | '\u{200b}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => None,
        _ if c.is_control() => c.is_whitespace().then_some(' '),
        _ => Some(c),
    });
    shown.nfc().collect()
}

/// Whether `token` is only a mark that opens something, such as `«`.
pub fn is_opening(token: &str) -> bool {
    token.trim().chars().all(|c| OPENING_MARKS.contains(c))
}

fn quote_opens(token: &str) -> bool {
    let (before, _, after) = words::parts(token);
    before.contains('"') && !after.contains('"')
}

/// If `token` is only an opening mark, how it joins the next word: tightly, or with a no-break space.
fn opens(token: &str, previous: Option<&str>, in_quotes: bool, language: &Language) -> Option<Join> {
    if is_opening(token) || (token == "\"" && !in_quotes) {
        Some(Join::Tight)
    } else if token.chars().all(|c| DASHES.contains(&c)) && previous.is_none_or(|word| language.ends_sentence(word)) {
        Some(Join::Spaced)
    } else {
        None
    }
}

/// How `token` joins the word before it, or `None` if it is a word of its own.
fn join(previous: &str, token: &str, language: &Language) -> Option<Join> {
    let (before, core, _) = words::parts(token);
    let after_figure = previous.ends_with(|c: char| c.is_ascii_digit());
    if core.is_empty() {
        return if token.starts_with(|c| CLOSING_MARKS.contains(c) || c == '"') {
            Some(Join::Tight)
        } else {
            (after_figure || token.starts_with(DASHES)).then_some(Join::Spaced)
        };
    }
    let after_letter = previous.ends_with(char::is_alphanumeric);
    let elides = |word: &str| {
        let bare = words::bare(word);
        language.elisions.has(language.unelided(&bare))
    };
    let starts_with_figure = core.starts_with(|c: char| c.is_ascii_digit());
    let tight = match before {
        "'" | "’" if language.apostrophe_endings.has(&words::bare(token)) => after_letter,
        "'" | "’" => after_letter && !language.spaced_marks.is_empty() && !token.ends_with(APOSTROPHES),
        "-" => after_letter && (after_figure || !starts_with_figure),
        "," | "." => after_figure && starts_with_figure,
        _ => previous.strip_suffix(APOSTROPHES).is_some_and(|word| word.ends_with(char::is_alphabetic) && elides(word)),
    };
    if tight {
        return Some(Join::Tight);
    }
    let figures = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let group = words::parts(previous).1.rsplit([NO_BREAK_SPACE, '\'', '’']).next().unwrap_or_default();
    let thousands =
        language.spaced_thousands && figures(token) == 3 && figures(group) == group.len() && group.len() <= 3;
    let symbol = !core.starts_with(char::is_uppercase) || before == "°";
    let symbol = symbol && matches!(before, "" | "°") && language.symbols.has(&words::bare(token));
    let elided = token.ends_with(APOSTROPHES);
    (after_figure && !elided && (thousands || symbol)).then_some(Join::Spaced)
}

/// Puts a no-break space between a word and each of the `marks` around it. Marks inside a word, as in `17:30` or an
/// address, stay as they are.
fn space_marks(word: &str, marks: &str) -> String {
    let end_of_core = word.len() - words::parts(word).2.len();
    let mut spaced = String::with_capacity(word.len() + 4);
    let mut last = None;
    for (at, c) in word.char_indices() {
        if let Some(last) = last.filter(|&last| last != NO_BREAK_SPACE && c != NO_BREAK_SPACE) {
            let run = matches!((last, c), ('?' | '!' | '(' | '[', '?' | '!'));
            let closes = marks.contains(c) && c != '«' && !run && (c == '»' || (at >= end_of_core && end_of_core > 0));
            spaced.extend((closes || (last == '«' && marks.contains(last))).then_some(NO_BREAK_SPACE));
        }
        spaced.push(c);
        last = Some(c);
    }
    spaced
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Pieces and words are parted by `|`, and `_` is a no-break space.
    fn set(pieces: &str, language: &str) -> String {
        let once = typeset(pieces.split('|'), Language::of(language));
        let texts: Vec<_> = once.iter().map(|word| word.text.as_str()).collect();
        let twice = typeset(texts.iter().copied(), Language::of(language));
        assert_eq!(twice.iter().map(|word| &word.text).collect::<Vec<_>>(), texts, "a second pass changed it");
        texts.join("|").replace(NO_BREAK_SPACE, "_")
    }

    #[test]
    fn french_marks_hold_to_their_word_by_a_no_break_space() {
        assert_eq!(set("Il|dit|:|«|Quoi?!|»|,|puis|«non».", "fr"), "Il|dit_:|«_Quoi_?!_»,|puis|«_non_».");
        assert_eq!(set("aujourd'hui ?|à|17:30|sur|https://a.fr/?b", "fr"), "aujourd'hui_?|à|17:30|sur|https://a.fr/?b");
    }

    #[test]
    fn numbers_stay_whole() {
        assert_eq!(set("2024|:|13|,60|€|et|1|500|personnes", "fr"), "2024_:|13,60_€|et|1_500|personnes");
        assert_eq!(set("100%|de|2|000|000|en|2024|300|km,|-5|°C", "fr"), "100_%|de|2_000_000|en|2024|300_km,|-5_°C");
    }

    #[test]
    fn apostrophes_and_hyphens_do_not_part_a_word() {
        assert_eq!(set("puis|-je|l'|aider|aujourd|'hui", "fr"), "puis-je|l'aider|aujourd'hui");
        assert_eq!(set("don|'t|say|'no'|?|50|%", "en"), "don't|say|'no'?|50%");
    }

    #[test]
    fn a_lone_quote_or_dash_goes_with_the_right_side() {
        assert_eq!(set("-|Un|\"|oui|\"|-|net.|-|Non.", "fr"), "-_Un|\"oui\"_-|net.|-_Non.");
    }

    #[test]
    fn each_word_names_its_pieces() {
        let set = typeset(["a b", "\u{0}", "c", "?"], Language::of("de"));
        let found: Vec<_> = set.iter().map(|word| (word.text.as_str(), word.pieces.clone())).collect();
        assert_eq!(found, [("a", 0..1), ("b", 0..1), ("c?", 2..4)]);
    }
}
