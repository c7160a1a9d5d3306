//! How a run of tokens sits on the screen, and what each way of setting it costs.

use std::ops::Range;

use super::tokens::{self, Token};
use super::voices;
use crate::check::Rules;
use crate::text::words;

// Costs are in the unit of a break's odds. Those down to `CUE_LENGTH` were set on professional subtitles.

/// For each break, whatever its place.
const LINE_BREAK: f32 = 1.8;
const CUE_BREAK: f32 = 3.7;
/// A cue break is the worse one to get wrong.
const CUE_STAKES: f32 = 1.2;
/// How much the odds of one kind of break against the other count.
const KIND: f32 = 0.25;
/// A line is best between these shares of its room. Outside, it costs so much for the square of how far it is.
const SHORT_LINE: (f32, f32) = (0.58, 38.0);
const LONG_LINE: (f32, f32) = (0.7, 28.0);
/// For the square of the difference between two lines, and between a cue and its preferred length, in lines.
const IMBALANCE: f32 = 4.7;
const CUE_LENGTH: f32 = 4.0;
/// The preferred length, in lines, for which those were set.
const USUAL_LENGTH: f32 = 1.4;
/// A cue in which one sentence ends and another is left open.
const STRADDLE: f32 = 28.0;
/// Lines more uneven than the profile allows.
const UNBALANCED: f32 = 3.0;
/// What a pause adds to a break's odds, for each second up to `BREATH_SECONDS`.
const BREATH: f32 = 2.0;
const BREATH_SECONDS: f32 = 0.7;
/// For each further second, what it costs to show the words after the pause before it.
const SILENCE: f32 = 4.0;

/// A token as the planner sees it.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    /// What it takes of a line, and what it gives to read. Neither counts the space before it or its dash.
    pub room: usize,
    pub width: usize,
    pub space: usize,
    dash: usize,
    line_room: usize,
    opens_line: bool,
    pub opens_cue: bool,
    ends_sentence: bool,
    /// Of a break after it.
    pub line_cost: f32,
    cue_cost: f32,
}

/// The best way to set some cells as one cue.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub cost: f32,
    pub characters: usize,
    /// The cells on the first line, if there is a second.
    pub first_line: Option<usize>,
}

pub struct Layout<'a> {
    pub cells: Vec<Cell>,
    rules: &'a Rules,
    /// The characters that the genre likes a cue to have.
    preferred: f32,
    /// What it costs to stray from that.
    insistence: f32,
}

impl<'a> Layout<'a> {
    /// `cue_length` is the preferred length of a cue, in lines.
    pub fn new(tokens: &[Token], rules: &'a Rules, cue_length: f32) -> Self {
        let turns = tokens::turns(tokens);
        let cell = |(index, token): (usize, &Token)| {
            let last = index.checked_sub(1).map(|index| &tokens[index]);
            let pause = tokens.get(index + 1).map_or(0.0, |next| (next.start - token.end).seconds() as f32);
            let odds = token.after.odds + BREATH * pause.min(BREATH_SECONDS);
            let for_cue = KIND * token.after.cue_odds;
            Cell {
                room: rules.room_for(&token.text),
                width: words::width(&token.text),
                space: last.map_or(0, |last| last.separator(token).len()),
                dash: if turns[index] { rules.room_for(voices::dash(token, &rules.profile)) } else { 0 },
                line_room: rules.line_room(token.style.colour),
                opens_line: turns[index] || last.is_some_and(|last| last.style.colour != token.style.colour),
                opens_cue: last.is_some_and(|last| {
                    (last.style.kind, last.style.position) != (token.style.kind, token.style.position)
                        || (!token.is_speech() && token.start > last.end)
                }),
                ends_sentence: token.ends_sentence,
                line_cost: LINE_BREAK - odds + for_cue,
                cue_cost: CUE_BREAK - CUE_STAKES * odds - for_cue - SILENCE * (pause - BREATH_SECONDS).clamp(0.0, 10.0),
            }
        };
        let cells = tokens.iter().enumerate().map(cell).collect();
        // The reading speed favours long cues, which have fewer gaps, so a genre must insist on short ones.
        let insistence = CUE_LENGTH * (USUAL_LENGTH / cue_length).max(1.0).powi(3);
        Self { cells, rules, insistence, preferred: cue_length * rules.profile.line_width as f32 }
    }

    /// The most room that a cue has.
    pub fn cue_room(&self) -> usize {
        (self.rules.profile.line_width + 1) * self.rules.profile.max_lines.min(2)
    }

    /// `None` where the cells cannot make a legal cue. One cell alone always can.
    pub fn shape(&self, cells: &[Cell]) -> Option<Shape> {
        let (first, last) = (&cells[0], &cells[cells.len() - 1]);
        let taken = |cell: &Cell| cell.space + cell.dash + cell.room;
        let room = cells.iter().map(taken).sum::<usize>().saturating_sub(first.space);
        let characters = room + cells.iter().map(|cell| cell.width).sum::<usize>()
            - cells.iter().map(|cell| cell.room).sum::<usize>().min(room);
        let mut forced = (1..cells.len()).filter(|&index| cells[index].opens_line);
        let splits: Range<usize> = match (forced.next(), forced.next()) {
            (None, _) => 0..cells.len(),
            (Some(index), None) => index..index + 1,
            _ => return None,
        };
        let mut best: Option<Shape> = None;
        let mut above = cells[..splits.start.saturating_sub(1)].iter().map(taken).sum::<usize>();
        for split in splits {
            let shape = if split == 0 {
                let fits = room <= first.line_room || cells.len() == 1;
                fits.then(|| Shape { cost: self.line_cost(room), characters, first_line: None })
            } else {
                above += taken(&cells[split - 1]);
                let (top, second) = (above.saturating_sub(first.space), &cells[split]);
                if top > first.line_room || self.rules.profile.max_lines < 2 {
                    break;
                }
                let bottom = room.saturating_sub(top + second.space);
                (bottom <= second.line_room && top > 0 && bottom > 0).then(|| Shape {
                    cost: cells[split - 1].line_cost + self.pair_cost(top, bottom, cells[split - 1].ends_sentence),
                    characters: characters - second.space,
                    first_line: Some(split),
                })
            };
            best = shape.filter(|shape| best.is_none_or(|best| shape.cost < best.cost)).or(best);
        }
        let straddles = !last.ends_sentence && cells.iter().any(|cell| cell.ends_sentence);
        let length = self.insistence * self.share(room as f32 - self.preferred).powi(2);
        best.map(|shape| Shape { cost: shape.cost + last.cue_cost + length + f32::from(straddles) * STRADDLE, ..shape })
    }

    fn pair_cost(&self, top: usize, bottom: usize, two_sentences: bool) -> f32 {
        let unbalanced = f32::from(self.rules.is_unbalanced(top, bottom)) * UNBALANCED;
        let imbalance = f32::from(!two_sentences) * IMBALANCE * self.share(top.abs_diff(bottom) as f32).powi(2);
        unbalanced + imbalance + self.line_cost(top) + self.line_cost(bottom)
    }

    fn line_cost(&self, room: usize) -> f32 {
        let (share, square) = (self.share(room as f32), |excess: f32| excess.max(0.0).powi(2));
        SHORT_LINE.1 * square(SHORT_LINE.0 - share) + LONG_LINE.1 * square(share - LONG_LINE.0)
    }

    fn share(&self, room: f32) -> f32 {
        room / self.rules.profile.line_width as f32
    }
}
