//! What new words may stand for what was said, and which words are forms of one another.

use serde::Deserialize;

use super::WordList;
use crate::text::words;

/// Two words of one family share at least this many letters.
const SHORTEST_STEM: usize = 3;

/// The fields are explained in `config/languages/fr-rewording.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rewording {
    pub grammar: WordList,
    pub light: WordList,
    pub persons: Vec<WordList>,
    pub third_person: WordList,
    pub anaphors: WordList,
    pub agent: WordList,
    endings: WordList,
    future: Tense,
    past: Tense,
    plainer: Vec<(WordList, WordList)>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Tense {
    words: WordList,
    endings: WordList,
    except: WordList,
}

impl Tense {
    fn has(&self, bare: &str) -> bool {
        self.words.has(bare) || (!self.except.has(bare) && self.endings.iter().any(|ending| bare.ends_with(ending)))
    }
}

impl Rewording {
    pub fn is_empty(&self) -> bool {
        self.plainer.is_empty()
    }

    /// Whether two bare words differ only by their endings: "évaluation" and "évaluer".
    pub fn are_akin(&self, a: &str, b: &str) -> bool {
        let (a, b) = (words::key(a), words::key(b));
        let shared = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b && a.is_ascii()).count();
        let is_ending = |rest: &str| {
            let singular = rest.strip_suffix('s').unwrap_or(rest);
            singular.is_empty() || self.endings.has(singular) || self.endings.has(rest)
        };
        (SHORTEST_STEM..=shared).any(|stem| is_ending(&a[stem..]) && is_ending(&b[stem..]))
    }

    /// Whether `shown` is listed as a plainer word for `said`. Only a long word is also known by its other forms.
    pub fn is_plainer(&self, shown: &str, said: &str) -> bool {
        const LONG_WORD_BYTES: usize = 5;
        let has = |list: &WordList, bare: &str| {
            list.has(bare) || list.iter().any(|word| word.len() >= LONG_WORD_BYTES && self.are_akin(word, bare))
        };
        self.plainer.iter().any(|(plain, heavy)| has(plain, shown) && has(heavy, said))
    }

    /// Whether a verb is in the future, and whether it is in the past, as far as its spelling tells.
    pub fn tenses(&self, bare: &str) -> [bool; 2] {
        [self.future.has(bare), self.past.has(bare)]
    }
}
