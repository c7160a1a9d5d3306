//! A cue as the planner chose it, before its text is written.

use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Planned {
    pub tokens: Range<usize>,
    /// The token that opens the second line.
    pub second_line: Option<usize>,
    pub characters: usize,
    /// The shortening edits that the cue makes, as indices into the `Shortening`s that the planner was given.
    pub cuts: Vec<usize>,
    /// The frame at which the cue starts.
    pub start: i64,
    /// The most frames for which the cue can show.
    pub frames: i64,
}
