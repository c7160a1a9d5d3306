//! How good a place the gap after a word is for a break.

/// The scores of the gap after a word, as log-odds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Gap {
    /// The log-odds of a break of either kind, against none. They come from the model, or from the word lists where no
    /// model has read the text.
    pub odds: f32,
    /// The log-odds of a cue break, against a line break.
    pub cue_odds: f32,
    /// The log-odds of a break of either kind, from punctuation and word lists alone.
    pub by_lists: f32,
    /// Whether the gap is inside a group of words that should stay on one line.
    pub is_tight: bool,
}

impl Gap {
    pub const TIGHT: Self = Self { odds: 0.0, cue_odds: 0.0, by_lists: 0.0, is_tight: true };
    pub const SENTENCE_END: Self = Self { odds: 14.0, cue_odds: 8.0, by_lists: 14.0, is_tight: false };
}
