//! The word lists that decide which words a language model may write in place of those that were said.

use serde::Deserialize;

use super::WordList;
use crate::text::words;

/// Two words of one family share at least this many letters.
const SHORTEST_STEM: usize = 3;

/// The fields are explained in `config/languages/fr-rewording.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rewording {
    /// Words that tell nothing by themselves, which a rewording may add or lose.
    pub grammar: WordList,
    /// Verbs that only carry another word, as "procéder" does in "procéder à une évaluation".
    pub light: WordList,
    /// The pronouns and determiners of each grammatical person.
    pub persons: Vec<WordList>,
    pub third_person: WordList,
    /// Pronouns that may stand for a noun that has just been said.
    pub anaphors: WordList,
    /// The words that open the agent of a passive.
    pub agent: WordList,
    /// Two words that differ only by these endings, or by a final s, are of one family.
    endings: WordList,
    /// The forms of each verb whose stem changes.
    irregular: Vec<WordList>,
    future: Spelling,
    past: Spelling,
    /// Pairs of lists: plain words, then the said words that they may stand for.
    plainer: Vec<(WordList, WordList)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tense {
    Future,
    Past,
}

/// How a tense shows in a word.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Spelling {
    words: WordList,
    endings: WordList,
    except: WordList,
}

impl Rewording {
    pub fn is_empty(&self) -> bool {
        self.plainer.is_empty()
    }

    /// Whether two words, in lower case and without punctuation, are of one family: "évaluation" and "évaluer", or
    /// "doit" and "devra".
    pub fn are_akin(&self, a: &str, b: &str) -> bool {
        if self.irregular.iter().any(|forms| forms.has(a) && forms.has(b)) {
            return true;
        }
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

    /// Whether a bare verb is in a tense, as far as its spelling tells.
    pub fn is_in(&self, tense: Tense, bare: &str) -> bool {
        let Spelling { words, endings, except } = if tense == Tense::Future { &self.future } else { &self.past };
        words.has(bare) || (!except.has(bare) && endings.iter().any(|ending| bare.ends_with(ending)))
    }
}
