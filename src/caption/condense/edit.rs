//! `Edit`: a proposal to drop or reword a run of words, to shorten speech. It changes nothing until it has passed the
//! verifier and been chosen.

use std::ops::Range;

use crate::timeline::EditSource;

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    /// The tokens that it covers, all in one sentence.
    pub tokens: Range<usize>,
    /// The words to show in their place, with no punctuation around them and capitals only on names. Empty for a drop.
    pub text: String,
    pub source: EditSource,
    /// What the viewer loses, from 1 (nothing) through 2 (some style) to 3 (a secondary detail).
    pub level: f32,
    /// How sure its source is that a subtitler would make it.
    pub probability: f32,
}

impl Edit {
    /// An edit that is sure, and loses nothing.
    pub fn new(source: EditSource, tokens: Range<usize>, text: impl Into<String>) -> Self {
        Self { tokens, text: text.into(), source, level: 1.0, probability: 1.0 }
    }

    /// Whether it takes out what nobody meant to say, and so is made whatever the reading speed.
    pub fn is_cleaning(&self) -> bool {
        matches!(self.source, EditSource::Hesitation | EditSource::Filler | EditSource::Restart)
    }

    /// Orders edits by how much a reviewer should look at them. A language model's wording comes above all others.
    pub fn risk(&self) -> f32 {
        self.level - self.probability + if self.is_free_wording() { 3.0 } else { 0.0 }
    }

    /// Whether a language model wrote its text. The other sources take theirs from lists.
    pub fn is_free_wording(&self) -> bool {
        self.source == EditSource::LanguageModel && !self.text.is_empty()
    }

    /// Whether the two edits cannot both be made. Edits that share a token conflict, unless one lies inside the other
    /// and either is a drop, or the inner one is cleaning.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        let absorbs = |outer: &Self, inner: &Self| {
            let contains = outer.tokens.start <= inner.tokens.start && inner.tokens.end <= outer.tokens.end;
            contains
                && outer.tokens != inner.tokens
                && (outer.text.is_empty() || inner.text.is_empty() || inner.is_cleaning())
        };
        let overlap = self.tokens.start < other.tokens.end && other.tokens.start < self.tokens.end;
        overlap && !absorbs(self, other) && !absorbs(other, self)
    }
}
