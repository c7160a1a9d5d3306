//! Finds the negations, numbers and names in which a cue differs from what was heard.
//! Either side may be the wrong one, so these are only advice.

use super::matching::Matching;
use crate::settings::Rule;
use crate::text::align::{Operation, align};
use crate::text::language::lexicon::{Lexicon, likeness};
use crate::text::language::{Fact, Language};
use crate::text::words;
use crate::timeline::{Cue, Line, Transcript};

/// A cue's words are also looked for among this many heard words before and after the speech that it matches.
const CONTEXT_WORDS: usize = 4;
/// These count as a negation that agrees with the other side's, but are never reported as a difference themselves.
/// Spoken French leaves out "ne", and written French puts it back. "plus" and "non" are often no negation at all.
const WEAK_NEGATIONS: [&str; 3] = ["ne", "non", "plus"];
/// Two names whose sounds are this alike, from 0 to 1, are one name spelt two ways.
const SAME_NAME: f32 = 0.6;

/// Each difference: the index of its cue, its rule and its message.
pub fn differences(cues: &[Cue], matching: &Matching, transcript: &Transcript) -> Vec<(usize, Rule, String)> {
    let language = Language::of(&transcript.language);
    let mut found = Vec::new();
    for (index, (cue, anchor)) in cues.iter().zip(&matching.anchors).enumerate() {
        let Some(anchor) = anchor else { continue };
        let [first, last] = matching.heard.words_of(&anchor.speech);
        let heard = |from: usize, to: usize| -> Vec<&str> {
            let words = &transcript.words[from..transcript.words.len().min(to + 1)];
            words.iter().map(|word| word.text.as_str()).collect()
        };
        let (own, around) = (heard(first, last), heard(first.saturating_sub(CONTEXT_WORDS), last + CONTEXT_WORDS));
        let text = cue.lines.iter().map(Line::text).collect::<Vec<_>>().join(" ");
        let shown: Vec<&str> = words::split(&text).collect();
        let differences = [
            (Rule::Negation, negation(&shown, &own, &around, language)),
            (Rule::Number, number(&shown, &own, &around, language)),
            (Rule::Name, name(&shown, &around, &transcript.language)),
        ];
        found.extend(differences.into_iter().filter_map(|(rule, message)| Some((index, rule, message?))));
    }
    found
}

fn negation(shown: &[&str], heard: &[&str], around: &[&str], language: &Language) -> Option<String> {
    let is_negation = |word: &str, weak_counts: bool| {
        let bare = words::bare(word).replace("n'", if weak_counts { "ne " } else { "" });
        let bare = language.unelided(bare.split(' ').next().unwrap_or_default());
        let is_listed = language.condensing.fact(bare) == Some(Fact::Negation);
        (is_listed && (weak_counts || !WEAK_NEGATIONS.contains(&bare))) || word.replace('’', "'").contains("n't")
    };
    let find = |words: &[&str], weak_counts| {
        words.iter().find(|word| is_negation(word, weak_counts)).map(|word| words::parts(word).1.to_owned())
    };
    if let (Some(word), None) = (find(shown, false), find(around, true)) {
        return Some(format!("the cue has \"{word}\", and no negation was heard: \"{}\"", heard.join(" ")));
    }
    let word = find(heard, false).filter(|_| find(shown, true).is_none())?;
    Some(format!("\"{word}\" was heard, and the cue has no negation: \"{}\"", heard.join(" ")))
}

/// Reports a number that the cue shows where a different number was heard. A cue that merely leaves a number out is not
/// reported.
fn number(shown: &[&str], heard: &[&str], around: &[&str], language: &Language) -> Option<String> {
    let (shown, around) = (numbers(shown, language), numbers(around, language));
    let unheard = shown.iter().find(|number| !around.contains(number))?;
    let instead = numbers(heard, language).into_iter().find(|number| !shown.contains(number))?;
    Some(format!("the cue has {unheard} where {instead} was heard"))
}

/// The numbers among `words`, in figures with no spaces, whether they are spelt out or not.
fn numbers(words: &[&str], language: &Language) -> Vec<String> {
    let bare: Vec<String> = words.iter().map(|word| words::bare(word)).collect();
    let bare: Vec<&str> = bare.iter().map(|word| language.unelided(word)).collect();
    let (mut found, mut at) = (Vec::<String>::new(), 0);
    while at < bare.len() {
        let (length, text) = language.figures.read(&bare[at..]).unwrap_or((1, String::new()));
        let figures: String = text.chars().filter(|c| !c.is_whitespace()).collect();
        let groups = figures.split(|c: char| !c.is_ascii_digit() && !matches!(c, ',' | '.'));
        // A group of three figures after a number continues it: 1 500.
        let continues =
            at > 0 && bare[at - 1].parse::<u16>().is_ok() && bare[at].len() == 3 && bare[at].parse::<u16>().is_ok();
        for group in groups.filter(|group| !group.is_empty()) {
            match found.last_mut().filter(|_| continues) {
                Some(last) => last.push_str(group),
                // "un" and "une" are more often articles.
                None if group == "1" && !bare[at].starts_with('1') => {}
                None => found.push(group.replace('.', ",")),
            }
        }
        at += length.max(1);
    }
    found
}

/// Reports a name that the cue shows where a different name was heard. Spellings that sound alike count as the same
/// name.
fn name(shown: &[&str], around: &[&str], code: &str) -> Option<String> {
    let language = Language::of(code);
    let core = |word: &str| words::parts(word).1.rsplit(['\'', '’']).next().unwrap_or_default().to_owned();
    let is_name = |words: &[&str], at: usize| {
        let name = core(words[at]);
        name.chars().count() > 2 && words::is_capitalised(&name) && at > 0 && !language.ends_sentence(words[at - 1])
    };
    let keys = |words: &[&str]| words.iter().map(|word| words::key(&core(word))).collect::<Vec<_>>();
    let (shown_keys, heard_keys) = (keys(shown), keys(around));
    if !(0..shown.len()).any(|at| is_name(shown, at) && !heard_keys.contains(&shown_keys[at])) {
        return None;
    }
    let edits = align(&shown_keys, &heard_keys);
    // Each run of differences is one rewording.
    edits.split(|edit| matches!(edit, Operation::Match(..))).find_map(|run| {
        let written = run.iter().find_map(|edit| match *edit {
            Operation::Substitute(at, _) | Operation::Delete(at) => Some(at).filter(|&at| is_name(shown, at)),
            _ => None,
        })?;
        let heard = run.iter().filter_map(|edit| match *edit {
            Operation::Substitute(_, at) | Operation::Insert(at) => Some(at),
            _ => None,
        });
        let heard: Vec<String> = (heard.filter(|&at| is_name(around, at) && !shown_keys.contains(&heard_keys[at])))
            .map(|at| core(around[at]))
            .collect();
        let (lexicon, name) = (Lexicon::of(code), core(shown[written]));
        let sounds_alike = |other: &String| likeness(&lexicon.sound(&name), &lexicon.sound(other)) >= SAME_NAME;
        let differs =
            !heard.is_empty() && !heard_keys.contains(&shown_keys[written]) && !heard.iter().any(sounds_alike);
        differs.then(|| format!("the cue has \"{name}\" where \"{}\" was heard", heard.join(" ")))
    })
}
