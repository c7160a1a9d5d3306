//! The words of a language that are never needed, and those that condensing must never lose.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Phrases, WordList};

/// The fields are explained in `config/languages/fr.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Condensing {
    pub hesitations: WordList,
    pub fillers: Phrases,
    pub empty_phrases: Phrases,
    pub empty_heads: WordList,
    pub question_openers: WordList,
    pub relative_pronouns: WordList,
    pub antecedents: BTreeMap<String, WordList>,
    pub set_phrases: Phrases,
    pub correcting_phrases: Phrases,
    pub repeated_links: WordList,
    pub object_pronouns: WordList,
    pub adding_adverbs: WordList,
    pub resuming_words: WordList,
    pub elided: WordList,
    pub never_elided_before: WordList,
    pub sensitive: WordList,
    pub fusing: WordList,
    pub fused: WordList,
    protected: BTreeMap<Fact, WordList>,
    protected_endings: BTreeMap<Fact, WordList>,
    pub titles: Phrases,
}

/// A kind of information that no edit may lose or add.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    Negation,
    /// A number, or its unit.
    Number,
    Date,
    Name,
    Hedge,
    Condition,
    Attribution,
    Contrast,
    Correction,
    Reply,
}

impl Condensing {
    /// The fact that the lists give to a bare word, whatever its context.
    pub fn fact(&self, bare: &str) -> Option<Fact> {
        let listed = self.protected.iter().find(|(_, words)| words.has(bare));
        let by_ending = || self.protected_endings.iter().find(|(_, ends)| ends.iter().any(|end| bare.ends_with(end)));
        // A verb of saying may carry its subject: "affirme-t-elle".
        let verb = bare.split_once('-').map(|(verb, _)| verb);
        let by_verb = || {
            self.protected.get_key_value(&Fact::Attribution).filter(|list| verb.is_some_and(|verb| list.1.has(verb)))
        };
        listed.or_else(by_ending).or_else(by_verb).map(|(&fact, _)| fact)
    }
}
