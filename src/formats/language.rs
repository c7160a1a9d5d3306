//! Detects the language of subtitles from their text, for a file that does not state it. SRT, for one, never does.

use crate::text::language::Language;
use crate::text::words;
use crate::timeline::{Cue, DEFAULT_LANGUAGE, Line};

/// This many lines are read, from the middle of the file.
const SAMPLE_LINES: usize = 100;
/// With fewer words than this, detection by letter trigrams is not reliable.
const LEAST_WORDS: usize = 20;
/// Maps the three-letter codes that `whatlang` returns to two-letter ones.
const CODES: &str = "afr:af ara:ar bul:bg cat:ca ces:cs cmn:zh dan:da deu:de ell:el eng:en est:et fin:fi fra:fr \
                     heb:he hin:hi hrv:hr hun:hu ind:id ita:it jpn:ja kor:ko lav:lv lit:lt nld:nl nob:no pes:fa pol:pl \
                     por:pt ron:ro rus:ru slk:sk slv:sl spa:es srp:sr swe:sv tha:th tur:tr ukr:uk vie:vi";
/// The commonest English words that French neither has nor borrows, beyond the function words of `en.toml`.
const ENGLISH_WORDS: &str = "about all any been did do does everyone got her here him his how it just know let's no \
                             not now please really some something thank thanks that that's them then there there's \
                             these think this those us want what what's where who why yes you evening hello sorry";

/// The language of the cues: French, unless the text is plainly in another.
pub fn of(cues: &[Cue]) -> &'static str {
    let middle = &cues[cues.len().saturating_sub(SAMPLE_LINES) / 2..];
    let lines: Vec<String> = middle.iter().flat_map(|cue| &cue.lines).take(SAMPLE_LINES).map(Line::text).collect();
    let text = lines.join(" ");
    let bare: Vec<String> = words::split(&text).map(words::bare).collect();
    let is_enough = bare.len() >= LEAST_WORDS || text.contains(words::is_unspaced);
    let found = is_enough.then(|| whatlang::detect(&text)).flatten().filter(whatlang::Info::is_reliable);
    let code = |found: whatlang::Info| {
        CODES.split(' ').find_map(|pair| pair.strip_prefix(found.lang().code())?.strip_prefix(':'))
    };
    // A file too short for `whatlang` is judged by counting its French and its English function words.
    let small_words = |code: &str| {
        let Language { determiners, prepositions, conjunctions, pronouns, auxiliaries, .. } = Language::of(code);
        let lists = [determiners, prepositions, conjunctions, pronouns, auxiliaries];
        bare.iter().filter(|word| lists.iter().any(|list| list.has(word))).count()
    };
    let by_lists = || {
        let common = bare.iter().filter(|word| ENGLISH_WORDS.split(' ').any(|english| english == *word)).count();
        if small_words("en") + common > 2 * small_words(DEFAULT_LANGUAGE) + 1 { "en" } else { DEFAULT_LANGUAGE }
    };
    found.and_then(code).unwrap_or_else(by_lists)
}
