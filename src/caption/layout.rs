//! Finds how a run of tokens fits on one or two lines, and what each way of laying it out costs.

use std::ops::Range;

use super::tokens::{self, Token};
use super::voices;
use super::weights::Weights;
use crate::check::Rules;
use crate::text::words;

/// The preferred length of a cue, in lines, for which the weights are fitted.
const USUAL_LENGTH: f32 = 1.4;
/// No pause counts for more than this many seconds.
const LONGEST_PAUSE: f32 = 10.0;

/// A token as the planner sees it.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    /// `room` is the columns that the token takes on a line, and `width` the characters that it gives to read. They
    /// differ where teletext spells a sign out. Neither counts the space or the dash before it.
    pub room: usize,
    pub width: usize,
    pub space: usize,
    /// The columns of the speaker's dash before the token, or 0 if it opens no turn.
    dash: usize,
    /// The columns that a line in the token's colour can hold.
    line_room: usize,
    opens_line: bool,
    pub opens_cue: bool,
    opens_sentence: bool,
    ends_sentence: bool,
    /// The log-odds of a break after the token.
    odds: f32,
    /// Whether the token ends in punctuation.
    is_marked: bool,
    /// The cost of a line break after the token.
    pub line_cost: f32,
    /// The cost of a cue break after the token.
    cue_cost: f32,
}

/// The best way to set some cells as one cue.
#[derive(Clone, Copy, Debug, Default)]
pub struct CueShape {
    pub cost: f32,
    pub characters: usize,
    /// The number of cells on the first line, if there is a second line.
    pub first_line: Option<usize>,
}

pub struct Layout<'a> {
    pub cells: Vec<Cell>,
    rules: &'a Rules,
    weights: &'a Weights,
    /// The genre's preferred length of a cue, in characters.
    preferred: f32,
    /// The weight of the cost of departing from that length.
    insistence: f32,
}

impl<'a> Layout<'a> {
    /// `cue_length` is the preferred length of a cue, in lines.
    pub fn new(tokens: &[Token], rules: &'a Rules, weights: &'a Weights, cue_length: f32) -> Self {
        let (turns, Weights { layout, limits, .. }) = (tokens::turns(tokens), weights);
        let cell = |(index, token): (usize, &Token)| {
            let last = index.checked_sub(1).map(|index| &tokens[index]);
            let pause = tokens.get(index + 1).map_or(0.0, |next| (next.start - token.end).seconds() as f32);
            let gap = token.after;
            let odds = layout.model * gap.odds
                + layout.lists * gap.by_lists
                + limits.breath * pause.min(limits.longest_breath);
            let (for_cue, tight) = (layout.kind * gap.cue_odds, f32::from(gap.is_tight) * limits.tight_group);
            let silence = limits.silence * (pause - limits.longest_breath).clamp(0.0, LONGEST_PAUSE);
            Cell {
                room: rules.room_for(&token.text),
                width: words::width(&token.text),
                space: last.map_or(0, |last| last.separator(token).len()),
                dash: if turns[index] { rules.room_for(voices::dash(token, &rules.profile)) } else { 0 },
                line_room: rules.line_room(token.style.colour),
                opens_line: turns[index] || last.is_some_and(|last| last.style.colour != token.style.colour),
                opens_cue: last.is_some_and(|last| {
                    (last.style.kind, last.style.place()) != (token.style.kind, token.style.place())
                        || (last.ends_sentence && last.foreign != token.foreign)
                        || (!token.is_speech() && token.start > last.end)
                }),
                opens_sentence: last.is_none_or(|last| last.ends_sentence),
                ends_sentence: token.ends_sentence,
                odds,
                is_marked: words::parts(&token.text).2.contains([',', ';', ':', '.', '…', '?', '!']),
                line_cost: layout.line_break - odds + for_cue + tight,
                cue_cost: layout.cue_break - layout.cue_stakes * (odds - tight) - for_cue - silence,
            }
        };
        let cells = tokens.iter().enumerate().map(cell).collect();
        // The reading speed favours long cues, which lose less time in gaps, so the weight is raised for a genre that
        // prefers short ones.
        let insistence = layout.cue_length * (USUAL_LENGTH / cue_length).max(1.0).powi(3);
        Self { cells, rules, weights, insistence, preferred: cue_length * rules.profile.line_width as f32 }
    }

    /// The most columns that a cue can hold, over all its lines.
    pub fn cue_room(&self) -> usize {
        (self.rules.profile.line_width + 1) * self.rules.profile.max_lines.min(2)
    }

    /// The cheapest layout of the cells as one cue, or `None` if they cannot make a legal one. One cell alone always
    /// can.
    pub fn shape(&self, cells: &[Cell]) -> Option<CueShape> {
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
        let mut best: Option<CueShape> = None;
        let mut above = cells[..splits.start.saturating_sub(1)].iter().map(taken).sum::<usize>();
        for split in splits {
            let shape = if split == 0 {
                let fits = room <= first.line_room || cells.len() == 1;
                fits.then(|| CueShape { cost: self.line_cost(room), characters, first_line: None })
            } else {
                above += taken(&cells[split - 1]);
                let (top, second) = (above.saturating_sub(first.space), &cells[split]);
                if top > first.line_room || self.rules.profile.max_lines < 2 {
                    break;
                }
                let bottom = room.saturating_sub(top + second.space);
                (bottom <= second.line_room && top > 0 && bottom > 0).then(|| CueShape {
                    cost: cells[split - 1].line_cost + self.pair_cost(top, bottom, cells[split - 1].ends_sentence),
                    characters: characters - second.space,
                    first_line: Some(split),
                })
            };
            best = shape.filter(|shape| best.is_none_or(|best| shape.cost < best.cost)).or(best);
        }
        let holds_full_stop = cells[..cells.len() - 1].iter().any(|cell| cell.ends_sentence);
        let limits = &self.weights.limits;
        let straddle =
            f32::from(!last.ends_sentence) * limits.straddle + f32::from(!first.opens_sentence) * limits.leftover;
        let length = self.insistence * self.share(room as f32 - self.preferred).powi(2);
        let marks = cells.iter().filter(|cell| cell.is_marked && cell.width > 0 && !last.is_marked);
        let runs_on = self.weights.limits.run_on * marks.map(|cell| cell.odds - last.odds).fold(0.0, f32::max);
        let ending = last.cue_cost + runs_on + f32::from(holds_full_stop) * straddle;
        best.map(|shape| CueShape { cost: shape.cost + length + ending, ..shape })
    }

    fn pair_cost(&self, top: usize, bottom: usize, two_sentences: bool) -> f32 {
        let unbalanced = f32::from(self.rules.is_unbalanced(top, bottom)) * self.weights.limits.unbalanced;
        let imbalance =
            f32::from(!two_sentences) * self.weights.layout.imbalance * self.share(top.abs_diff(bottom) as f32).powi(2);
        unbalanced + imbalance + self.line_cost(top) + self.line_cost(bottom)
    }

    fn line_cost(&self, room: usize) -> f32 {
        let (share, square) = (self.share(room as f32), |excess: f32| excess.max(0.0).powi(2));
        let weights = &self.weights.layout;
        weights.short_line * square(weights.shortest_line - share)
            + weights.long_line * square(share - weights.longest_line)
    }

    fn share(&self, room: f32) -> f32 {
        room / self.rules.profile.line_width as f32
    }
}
