//! Finds a job's terms in a sentence, whatever their case, accents or plural.

use std::collections::HashMap;

use crate::settings::GlossaryEntry;
use crate::text::words;

pub struct Glossary {
    /// By the stem of their first word, with the stems of all their words, the longest first.
    terms: HashMap<String, Vec<(Vec<String>, GlossaryEntry)>>,
}

impl Glossary {
    pub fn new(all: Vec<GlossaryEntry>) -> Self {
        let mut terms: HashMap<String, Vec<_>> = HashMap::new();
        for term in all {
            let stems = stems(&term.source);
            terms.entry(stems.first().cloned().unwrap_or_default()).or_default().push((stems, term));
        }
        terms.values_mut().for_each(|terms| terms.sort_by_key(|(stems, _)| std::cmp::Reverse(stems.len())));
        Self { terms }
    }

    /// A term inside a longer one does not count. An acronym counts only in capitals, so "WHO" is not "who".
    pub fn find(&self, sentence: &str) -> Vec<GlossaryEntry> {
        let (stems, mut found, mut at) = (stems(sentence), Vec::new(), 0);
        while at < stems.len() {
            let is_here = |(own, term): &&(Vec<String>, GlossaryEntry)| {
                let is_acronym = !term.source.contains(char::is_lowercase);
                stems[at..].starts_with(own) && (!is_acronym || sentence.contains(&term.source))
            };
            let longest = self.terms.get(&stems[at]).and_then(|terms| terms.iter().find(is_here));
            at += longest.map_or(1, |(own, _)| own.len());
            found.extend(longest.map(|(_, term)| term.clone()).filter(|term| !found.contains(term)));
        }
        found
    }
}

pub fn is_used(term: &GlossaryEntry, translation: &str) -> bool {
    format!(" {} ", stems(translation).join(" ")).contains(&format!(" {} ", stems(&term.target).join(" ")))
}

/// In a script with no spaces, each character is a word.
fn stems(text: &str) -> Vec<String> {
    let spaced: String =
        text.chars().flat_map(|c| if words::is_unspaced(c) { vec![' ', c, ' '] } else { vec![c] }).collect();
    let keys = spaced.split(|c: char| c.is_whitespace() || "'’-/".contains(c)).map(words::key);
    let singular = |key: String| key.strip_suffix(['s', 'x']).filter(|stem| stem.len() > 2).unwrap_or(&key).to_owned();
    keys.filter(|key| !key.is_empty()).map(singular).collect()
}
