//! The word lists for condensing (shortening speech so that it can be read): the words of a language that are never
//! needed, those that must never be lost, and those that the checks on grammar look for.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Phrases, WordList};

/// The `[condensing]` table of a language's file. The examples are from `config/languages/fr.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Condensing {
    /// Sounds that are always dropped: "euh".
    pub hesitations: WordList,
    /// Phrases that are dropped wherever the caption model agrees that they mean nothing: "du coup".
    pub fillers: Phrases,
    /// Phrases in which a protected word does not have its meaning: the "si" of "si vous voulez" is no condition.
    pub empty_phrases: Phrases,
    /// Words that only frame a sentence ("il faut savoir que"), and so may go while the words that depend on them stay.
    pub framing_words: WordList,
    /// Words that only stress or point, so that no detail is lost with them: "vraiment", the "exemple" of "par exemple".
    pub light_words: WordList,
    /// The endings of adverbs of manner, which stay unless they are light words: "ment" for "ouvertement".
    pub manner_endings: WordList,
    /// Words that may go only if the question mark is near enough to show in the same cue: "est-ce".
    pub question_openers: WordList,
    /// Pronouns that may go only with their verb: the "qui" of "un plan qui est prêt".
    pub relative_pronouns: WordList,
    /// For each subject pronoun, the determiners of the nouns that it can repeat: "il" for "le", but not for "la".
    pub antecedents: BTreeMap<String, WordList>,
    /// Phrases that go whole or not at all, and that no break parts: "petit ami".
    pub set_phrases: Phrases,
    /// Phrases that, before a noun phrase, take back what was just said: "la montre, je veux dire, la bague".
    pub correcting_phrases: Phrases,
    /// Words that each side of a coordination repeats, so the first stays if the second does: "de voir et de dormir".
    pub repeated_links: WordList,
    /// Pronouns before which a subject pronoun must stay, as it shows who does what: "Le ministre, il l'a vu".
    pub object_pronouns: WordList,
    /// Adverbs that are the point of a clause when they end it: "sa sœur aussi".
    pub adding_adverbs: WordList,
    /// Words that take up the phrase before them, which keeps its comma: "ce qui m'inquiète, c'est".
    pub resuming_words: WordList,
    /// Words that elide before a vowel, written in full. `si|il|ils` means that "si" elides only before "il" and "ils".
    pub elided: WordList,
    /// Words before which nothing elides, even if they start with a vowel: "oui", "onze".
    pub never_elided_before: WordList,
    /// Words whose form depends on the sound after them ("ce", "cet"), so that no edit may change that sound.
    pub varies_before_vowel: WordList,
    /// Prepositions that no edit may put before a word of `fused`, since the two would contract: "de le" is "du".
    pub fusing: WordList,
    /// The words that cannot follow one of `fusing`: "le", "les", "lequel".
    pub fused: WordList,
    /// The words that no edit may lose or add, by the kind of fact that they carry.
    protected: BTreeMap<Fact, WordList>,
    /// Endings that protect a word in the same way: "ième" for an ordinal, "rait" for a conditional.
    protected_endings: BTreeMap<Fact, WordList>,
    /// Titles, each with the abbreviation to use before a name: "M." for "monsieur".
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
    /// A word that qualifies a claim: "peut-être", "environ".
    Hedge,
    Condition,
    /// A word that says whose claim it is: "selon", "affirme".
    Attribution,
    Contrast,
    /// A word that takes back what was just said: "mardi, enfin, mercredi".
    Correction,
    /// A word that answers, at the start of a turn or after a question: "oui".
    Reply,
}

impl Condensing {
    /// Whether a word only frames, stresses or points, so that the viewer loses no detail with it.
    pub fn tells_nothing(&self, bare: &str) -> bool {
        self.framing_words.has(bare) || self.light_words.has(bare)
    }

    /// The fact that the lists give to a `bare` (lower-case, unpunctuated) word, whatever its context.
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
