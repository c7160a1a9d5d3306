//! The words and lines of a subtitle file, in the form in which they are paired with speech.

use crate::timeline::Time;

/// One word of the subtitles.
#[derive(Clone, Debug)]
pub(super) struct Shown {
    pub text: String,
    /// The index of its line, and of its cue, among all those of the programme.
    pub line: usize,
    pub cue: usize,
    /// When the word's cue shows.
    pub start: Time,
    pub end: Time,
    /// Set where the word may be a speaker's name or a sound, and not speech.
    pub doubt: Option<Doubt>,
}

/// A line of the subtitles, without the dash or the asterisk that opens it.
pub(super) struct WrittenLine {
    pub words: Vec<Shown>,
    pub dashed: bool,
}

/// Marks a run of words that may not have been said. They share one value, and are kept or removed together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Doubt {
    /// Where the run starts: a line, and a word of it.
    pub place: (usize, usize),
    /// The guess to use where there is no audio to settle it.
    pub likely_spoken: bool,
}
