//! A cue as the planner chose it, before its text is written.

use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Planned {
    pub tokens: Range<usize>,
    /// The token that opens the second line.
    pub second_line: Option<usize>,
    pub characters: usize,
    /// The cuts that it makes, by their index.
    pub cuts: Vec<usize>,
    /// The frame at which it starts, and the frames that it can have.
    pub start: i64,
    pub frames: i64,
}
