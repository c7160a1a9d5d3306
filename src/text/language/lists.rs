//! The two kinds of list in the files of `config/languages/`: a set of words, and a table of phrases.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

/// Words in their bare form, in lower case with no punctuation around them (see [`crate::text::words::bare`]). The file
/// gives them as one string.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "String")]
pub struct WordList(HashSet<String>);

impl From<String> for WordList {
    fn from(list: String) -> Self {
        Self(list.split_whitespace().map(Into::into).collect())
    }
}

impl WordList {
    pub fn has(&self, bare: &str) -> bool {
        self.0.contains(bare)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}

/// Runs of bare words, each with what may stand for it: a table in the file, or one string with commas.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "PhrasesFile")]
pub struct Phrases {
    replacements: HashMap<String, String>,
    first_words: HashSet<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum PhrasesFile {
    List(String),
    Table(HashMap<String, String>),
}

impl From<PhrasesFile> for Phrases {
    fn from(file: PhrasesFile) -> Self {
        let spaced = |phrase: &str| phrase.split_whitespace().collect::<Vec<_>>().join(" ");
        let replacements = match file {
            PhrasesFile::List(list) => list.split(',').map(|phrase| (spaced(phrase), String::new())).collect(),
            PhrasesFile::Table(table) => table,
        };
        let first_words = replacements.keys().filter_map(|phrase| phrase.split(' ').next()).map(Into::into).collect();
        Self { replacements, first_words }
    }
}

impl Phrases {
    const MOST_WORDS: usize = 8;

    /// The longest phrase that opens `bare`: how many words it has, and what may stand for it.
    pub fn opening<'a>(&self, bare: impl IntoIterator<Item = &'a str>) -> Option<(usize, &str)> {
        let mut bare = bare.into_iter().take(Self::MOST_WORDS).peekable();
        bare.peek().filter(|first| self.first_words.contains(**first))?;
        let (mut phrase, mut longest) = (String::new(), None);
        for (index, word) in bare.enumerate() {
            phrase.extend([if index == 0 { "" } else { " " }, word]);
            longest = self.replacements.get(&phrase).map(|shorter| (index + 1, shorter.as_str())).or(longest);
        }
        longest
    }
}
