//! Parses a language model's answer, such as `{1:Alors,} {2:nous allons>on va} partir.`, into edits of the words that
//! were said. Each mark in braces is `{level:said}` for a drop, or `{level:said>shown}` for a rewording. The level is
//! how much the viewer loses, from 1 (nothing) to 3 (a secondary detail).

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::caption::condense::{Edit, Speech};
use crate::text::align::{Operation, align};
use crate::text::{typography, words};
use crate::timeline::EditSource;

/// A chat model gives no probability. This one puts its edits after the caption model's surest, and before the rest.
const PROBABILITY: f32 = 0.9;
/// An answer must repeat this share of its sentence's words to be about that sentence.
const LEAST_COPIED: f32 = 0.7;

struct Mark<'a> {
    /// The bytes that it covers in the line without its marks.
    place: Range<usize>,
    shown: &'a str,
    level: f32,
}

/// `None` if the line is not this sentence. A mark on words that were not copied exactly is left out.
pub fn edits(speech: &Speech, sentence: Range<usize>, line: &str) -> Option<Vec<Edit>> {
    let line: String = line.nfc().collect();
    let (copy, marks) = unmarked(&line);
    let places = word_places(&copy);
    // A token such as "1 500" is two words in the answer.
    let said: Vec<(usize, String)> = sentence
        .clone()
        .flat_map(|index| speech.tokens[index].text.split_whitespace().map(move |word| (index, words::key(word))))
        .filter(|(_, key)| !key.is_empty())
        .collect();
    let copied: Vec<String> = places.iter().map(|place| words::key(&copy[place.clone()])).collect();
    let mut partners = vec![None; places.len()];
    for step in align(&copied, &said.iter().map(|word| word.1.clone()).collect::<Vec<_>>()) {
        if let Operation::Match(word, partner) = step {
            partners[word] = Some(partner);
        }
    }
    if (partners.iter().flatten().count() as f32) < LEAST_COPIED * said.len().max(places.len()) as f32 {
        return None;
    }

    let edit = |(covered, marks): (Range<usize>, Vec<Mark>)| {
        let (first, last) = (partners[covered.start]?, partners[covered.end - 1]?);
        let is_copied = covered.clone().zip(first..).all(|(word, partner)| partners[word] == Some(partner));
        let tokens = said[first].0..said[last].0 + 1;
        let is_whole = said.iter().filter(|word| tokens.contains(&word.0)).count() == covered.len();
        // The rest of a word that is marked in part stays: the "il" of "{2:sachez qu'}il".
        let (mut shown, mut done) = (String::new(), places[covered.start].start);
        for mark in &marks {
            shown.extend([copy.get(done..mark.place.start).unwrap_or_default(), " ", mark.shown, " "]);
            done = mark.place.end;
        }
        shown.push_str(copy.get(done..places[covered.end - 1].end).unwrap_or_default());
        let level = marks.iter().map(|mark| mark.level).fold(1.0, f32::max);
        let (tokens, text) = trimmed(speech, tokens, &shown).filter(|_| is_copied && is_whole)?;
        Some(Edit { level, probability: PROBABILITY, ..Edit::new(EditSource::LanguageModel, tokens, text) })
    };
    Some(grouped(marks, &places).into_iter().filter_map(edit).collect())
}

fn unmarked(line: &str) -> (String, Vec<Mark<'_>>) {
    static MARK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{([123]) ?: ?([^{}>]+)>?([^{}>]*)\}").expect("the pattern is valid"));
    let (mut copy, mut marks, mut done) = (String::new(), Vec::new(), 0);
    for found in MARK.captures_iter(line) {
        let (whole, [level, said, shown]) = (found.get_match(), found.extract().1);
        copy.push_str(&line[done..whole.start()]);
        marks.push(Mark { place: copy.len()..copy.len() + said.len(), shown, level: level.parse().unwrap_or(3.0) });
        copy.push_str(said);
        done = whole.end();
    }
    (copy + &line[done..], marks)
}

/// The bytes of each word, without the punctuation around it.
fn word_places(text: &str) -> Vec<Range<usize>> {
    let (mut places, mut start) = (Vec::new(), 0);
    for word in text.split_inclusive(char::is_whitespace) {
        let (before, core, _) = words::parts(word);
        places
            .extend((!words::key(core).is_empty()).then_some(start + before.len()..start + before.len() + core.len()));
        start += word.len();
    }
    places
}

/// The words that each mark touches. Marks that share a word make one edit.
fn grouped<'a>(marks: Vec<Mark<'a>>, places: &[Range<usize>]) -> Vec<(Range<usize>, Vec<Mark<'a>>)> {
    let mut groups: Vec<(Range<usize>, Vec<Mark>)> = Vec::new();
    for mark in marks {
        let covered = places.partition_point(|word| word.end <= mark.place.start)
            ..places.partition_point(|word| word.start < mark.place.end);
        match groups.last_mut() {
            _ if covered.is_empty() => {}
            Some((last, marks)) if covered.start < last.end => {
                last.end = covered.end;
                marks.push(mark);
            }
            _ => groups.push((covered, vec![mark])),
        }
    }
    groups
}

/// The tokens that must change for them to read as `shown`, and their new text in an edit's form.
fn trimmed(speech: &Speech, mut tokens: Range<usize>, shown: &str) -> Option<(Range<usize>, String)> {
    let language = speech.language;
    let mut texts: Vec<String> = typography::typeset([shown], language).into_iter().map(|word| word.text).collect();
    texts.retain(|text| !words::key(text).is_empty());
    // An elision that is left with no word after it is written in full. Mending elides it again if it must.
    if let Some(last) = texts.last_mut().filter(|last| last.ends_with(['\'', '’'])) {
        *last = language.in_full(&words::bare(last))?.into();
    }
    // A rewording keeps the words that it repeats, since it may need them: "moi aussi" for "je veux partir aussi".
    let is_said = |(text, index): &(&String, usize)| words::bare(text) == speech.bare[*index];
    let after = texts.iter().rev().zip(tokens.clone().rev()).take_while(is_said).count();
    let rest = &texts[..texts.len() - after];
    if rest.len() + after <= tokens.len() && rest.iter().zip(tokens.clone()).all(|pair| is_said(&pair)) {
        tokens = tokens.start + rest.len()..tokens.end - after;
        texts.clear();
    }
    if let Some(last) = texts.last_mut() {
        last.truncate(last.trim_end_matches([',', '.', ';', ':', '?', '!', '…', words::NO_BREAK_SPACE]).len());
    }
    // Only a name keeps its capital. Mending gives one to a word that opens its sentence.
    if let Some(first) = texts.first_mut() {
        let is_name = |index: usize| {
            let is_inside = index > speech.sentence_of(index).start;
            words::parts(&speech.tokens[index].text).1.ends_with(words::parts(first).1)
                && (is_inside || speech.analyses[index].class == "PROPN")
        };
        if !tokens.clone().any(is_name) {
            let mut letters = first.chars();
            *first = letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect();
        }
    }
    (!tokens.is_empty()).then(|| (tokens, texts.join(" ")))
}
