//! How a run of tokens sits on the screen, and what each way of setting it costs.

use std::ops::Range;

use super::tokens::{self, Token};
use crate::check::Rules;
use crate::text::words;

/// Costs are in the unit of a break's odds, which is their natural logarithm.
#[derive(Clone, Copy, Debug)]
pub struct Weights {
    pub line: f32,
    pub cue: f32,
    pub cue_odds: f32,
    pub short_line: f32,
    pub imbalance: f32,
    pub length: f32,
    pub short: f32,
    pub top_heavy: f32,
    pub long: f32,
}

pub const WEIGHTS: Weights = Weights {
    line: 0.0,
    cue: 0.0,
    cue_odds: 0.5,
    short_line: 6.0,
    imbalance: 3.0,
    length: 1.0,
    short: 0.45,
    top_heavy: 0.0,
    long: 0.0,
};
/// A cue in which one sentence ends and another is left open.
const STRADDLE: f32 = 5.0;
/// Lines more uneven than the profile allows.
const UNBALANCED: f32 = 4.0;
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
    weights: Weights,
}

impl<'a> Layout<'a> {
    /// `cue_length` is the preferred length of a cue, in lines.
    pub fn new(tokens: &[Token], rules: &'a Rules, cue_length: f32) -> Self {
        Self::weighted(tokens, rules, cue_length, WEIGHTS)
    }

    pub fn weighted(tokens: &[Token], rules: &'a Rules, cue_length: f32, weights: Weights) -> Self {
        let dash = rules.room_for(&rules.profile.speaker_dash);
        let turns = tokens::turns(tokens);
        let cell = |(index, token): (usize, &Token)| {
            let last = index.checked_sub(1).map(|index| &tokens[index]);
            let pause = tokens.get(index + 1).map_or(0.0, |next| (next.start - token.end).seconds() as f32);
            let odds = token.after.odds + BREATH * pause.min(BREATH_SECONDS);
            let for_cue = weights.cue_odds * token.after.cue_odds;
            Cell {
                room: rules.room_for(&token.text),
                width: words::width(&token.text),
                space: last.map_or(0, |last| last.separator(token).len()),
                dash: if turns[index] { dash } else { 0 },
                line_room: rules.line_room(token.style.colour),
                opens_line: turns[index] || last.is_some_and(|last| last.style.colour != token.style.colour),
                opens_cue: last.is_some_and(|last| {
                    (last.style.kind, last.style.position) != (token.style.kind, token.style.position)
                        || (!token.is_speech() && token.start > last.end)
                }),
                ends_sentence: token.ends_sentence,
                line_cost: weights.line - odds + for_cue,
                cue_cost: weights.cue - odds - for_cue - SILENCE * (pause - BREATH_SECONDS).clamp(0.0, 10.0),
            }
        };
        let cells = tokens.iter().enumerate().map(cell).collect();
        Self { cells, rules, preferred: cue_length * rules.profile.line_width as f32, weights }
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
        let length = self.weights.length * self.share(room as f32 - self.preferred).powi(2);
        best.map(|shape| Shape { cost: shape.cost + last.cue_cost + length + f32::from(straddles) * STRADDLE, ..shape })
    }

    fn pair_cost(&self, top: usize, bottom: usize, two_sentences: bool) -> f32 {
        let unbalanced = f32::from(self.rules.is_unbalanced(top, bottom)) * UNBALANCED;
        if two_sentences {
            return unbalanced + self.line_cost(top) + self.line_cost(bottom);
        }
        let difference = self.share(top as f32 - bottom as f32);
        unbalanced
            + self.line_cost(top)
            + self.line_cost(bottom)
            + self.weights.imbalance * difference.powi(2)
            + self.weights.top_heavy * difference
    }

    fn line_cost(&self, room: usize) -> f32 {
        self.weights.short_line * (1.0 - self.share(room as f32) / self.weights.short).max(0.0).powi(2)
            + self.weights.long * (self.share(room as f32) - 0.7).max(0.0).powi(2)
    }

    fn share(&self, room: f32) -> f32 {
        room / self.rules.profile.line_width as f32
    }
}
