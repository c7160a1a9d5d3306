//! Chooses cues, lines, cuts and reading times together, by dynamic programming.
//!
//! A path that reaches the place before a token has a cost, and a frame from which the screen is free. A dearer path
//! may free the screen sooner, so each place keeps every path that is best for some frame.

use std::ops::Range;

use super::clock::Clock;
use super::layout::{Cell, Layout};
use crate::error::Result;
use crate::progress::Progress;

/// For a cue over the reading speed: once, and for each second that it lacks. A second counts for more the
/// faster the cue is, so that no cue is made unreadable to spare the others.
const FAST: (f32, f32) = (22.0, 1.7);
/// The same again, for a cue that is over it by more than the charter's tolerance.
const TOO_FAST: (f32, f32) = (20.0, 2.6);
/// The length of cue that those are for.
const USUAL_CHARACTERS: f32 = 45.0;
/// For each second that a cue starts behind its speech, and for each second past the profile's bound.
const BEHIND: f32 = 0.4;
const OUT_OF_SYNC: f32 = 100.0;
/// What a unit of a cut's cost weighs against these.
const CUT: f32 = 0.3;
/// Paths are told apart by when they free the screen, in this many steps.
const STEPS: usize = 50;
/// More tokens than a cue can hold, unless they have no width.
const MOST_TOKENS: usize = 100;

/// Tokens that may be dropped or shortened, at a cost.
#[derive(Clone, Debug)]
pub struct Cut {
    pub tokens: Range<usize>,
    /// The width of what takes their place.
    pub width: usize,
    pub cost: f32,
}

#[derive(Clone, Debug)]
pub struct Planned {
    pub tokens: Range<usize>,
    /// The token that opens the second line.
    pub second_line: Option<usize>,
    pub characters: usize,
    /// The cuts that it makes, by their index.
    pub cuts: Vec<usize>,
    /// The earliest frame at which it can start, and the frames that it is sure to get.
    pub earliest: i64,
    pub frames: i64,
}

/// The last cue of a path.
#[derive(Clone, Copy, Default)]
struct Step {
    cost: f64,
    free: i64,
    frames: i64,
    first: usize,
    /// Among the paths that reach `first`.
    path: u8,
    first_line: Option<u8>,
    characters: u16,
    /// A bit for each cut, from the first that starts at or after `first`.
    cuts: u32,
}

/// `cuts` is in order of first token. With no clock, only the layout counts.
pub fn plan(layout: &Layout, clock: Option<&Clock>, cuts: &[Cut], progress: &Progress) -> Result<Vec<Planned>> {
    let cells = &layout.cells;
    let mut least_room: Vec<usize> = cells.iter().map(|cell| cell.space + cell.room).collect();
    cuts.iter().for_each(|cut| least_room[cut.tokens.clone()].fill(0));
    let mut paths: Vec<Vec<Step>> = vec![vec![Step::default()]];
    let mut search = Search { layout, clock, cuts, cut_cells: Vec::new(), choices: Vec::new() };
    for next in 1..=cells.len() {
        progress.check()?;
        let mut arrivals = Arrivals::new(clock, next, cells.len());
        let mut room = 0;
        for first in (next.saturating_sub(MOST_TOKENS)..next).rev() {
            room += least_room[first];
            let lasts = |clock: &Clock| clock.speech(first..next).end - clock.speech(first..next).start;
            if first + 1 < next
                && (room > layout.cue_room()
                    || cells[first + 1].opens_cue
                    || clock.is_some_and(|c| lasts(c) > c.longest))
            {
                break;
            }
            search.try_cue(first..next, &paths[first], &mut arrivals);
        }
        paths.push(arrivals.best());
    }
    Ok(trace(&paths, clock, cuts))
}

struct Search<'a> {
    layout: &'a Layout<'a>,
    clock: Option<&'a Clock<'a>>,
    cuts: &'a [Cut],
    cut_cells: Vec<Cell>,
    choices: Vec<u32>,
}

impl Search<'_> {
    fn try_cue(&mut self, tokens: Range<usize>, paths: &[Step], arrivals: &mut Arrivals) {
        let whole = &self.layout.cells[tokens.clone()];
        let cuts = &self.cuts[first_cut(self.cuts, tokens.start)..];
        choose_cuts(cuts, &tokens, &self.layout.cells, &mut self.choices);
        let uncut: usize = whole.iter().map(|cell| cell.space + cell.width).sum();
        for &choice in &self.choices {
            self.cut_cells.clear();
            self.cut_cells.extend_from_slice(whole);
            let cut_cost: f32 = bits(choice).map(|bit| apply(&cuts[bit], tokens.start, &mut self.cut_cells)).sum();
            let Some(shape) = self.layout.shape(&self.cut_cells).filter(|shape| choice == 0 || shape.characters > 1)
            else {
                continue;
            };
            for (index, path) in paths.iter().enumerate() {
                let step = Step {
                    cost: path.cost + f64::from(shape.cost + CUT * cut_cost),
                    first: tokens.start,
                    path: index as u8,
                    first_line: shape.first_line.map(|cells| cells as u8),
                    characters: shape.characters.try_into().unwrap_or(u16::MAX),
                    cuts: choice,
                    ..Step::default()
                };
                let Some(clock) = self.clock else {
                    arrivals.offer(step);
                    continue;
                };
                let start = path.free.max(clock.starts(tokens.start).start);
                // A cut is for time: it is never made for the sake of a nicer line.
                if choice == 0 || start + clock.reading_time(uncut) + clock.gap > arrivals.soonest {
                    time_cue(step, start, &tokens, clock, arrivals);
                }
            }
        }
    }
}

/// Offers a cue with all its reading time, with just the tolerated time or less, and with what leaves the next on time.
fn time_cue(step: Step, start: i64, tokens: &Range<usize>, clock: &Clock, arrivals: &mut Arrivals) {
    let needed = clock.reading_time(step.characters.into());
    let tolerated = clock.tolerated_time(step.characters.into());
    let behind = BEHIND * clock.seconds((start - clock.speech(tokens.clone()).start).max(0));
    let (left, late) = (arrivals.deadline - start, (start - clock.starts(tokens.start).end).max(0));
    // Were all cues charged alike, fast speech would be crammed into as few as possible, wherever they break.
    let size = 0.7 + 0.3 * f32::from(step.characters) / USUAL_CHARACTERS;
    let mut tried = i64::MAX;
    for wished in [needed, tolerated, tolerated * 9 / 10, tolerated * 74 / 100, arrivals.on_time - start] {
        let frames = wished.min(left).clamp(clock.shortest, clock.longest);
        if frames >= tried {
            continue;
        }
        tried = frames;
        let price = |wanted: i64, (once, each): (f32, f32)| {
            if frames < wanted {
                once * size + each * clock.seconds(wanted - frames) * (wanted as f32 / frames as f32).powi(3)
            } else {
                0.0
            }
        };
        let out_of_sync = OUT_OF_SYNC * clock.seconds(late.max(frames - left));
        let cost = price(needed, FAST) + price(tolerated, TOO_FAST) + behind + out_of_sync;
        arrivals.offer(Step { cost: step.cost + f64::from(cost), free: start + frames + clock.gap, frames, ..step });
    }
}

/// The sets of cuts worth trying in a cue: none, each alone, and the cheapest two, three and so on for what they save.
fn choose_cuts(cuts: &[Cut], tokens: &Range<usize>, cells: &[Cell], choices: &mut Vec<u32>) {
    choices.clear();
    choices.push(0);
    let near = cuts.iter().take(u32::BITS as usize).take_while(|cut| cut.tokens.start < tokens.end);
    choices.extend(near.enumerate().filter(|(_, cut)| cut.tokens.end <= tokens.end).map(|(bit, _)| 1 << bit));
    let price = |choice: &u32| {
        let cut = &cuts[choice.trailing_zeros() as usize];
        let width: usize = cells[cut.tokens.clone()].iter().map(|cell| cell.space + cell.width).sum();
        cut.cost / width.saturating_sub(cut.width).max(1) as f32
    };
    choices[1..].sort_by(|a, b| price(a).total_cmp(&price(b)));
    let mut together = choices.get(1).copied().unwrap_or(0);
    for index in 2..choices.len() {
        together |= choices[index];
        choices.push(together);
    }
}

/// Empties the cells of a cut, and gives its cost. `cells` starts at token `offset`.
fn apply(cut: &Cut, offset: usize, cells: &mut [Cell]) -> f32 {
    let cells = &mut cells[cut.tokens.start - offset..cut.tokens.end - offset];
    let (last, was_cut) = (cells.len() - 1, cells[0].width == 0);
    for (index, cell) in cells.iter_mut().enumerate() {
        let width = if index == 0 && !was_cut { cut.width } else { 0 };
        (cell.room, cell.width, cell.space) = (width, width, cell.space.min(width));
        if index < last {
            cell.line_cost = f32::INFINITY;
        }
    }
    cut.cost
}

fn first_cut(cuts: &[Cut], token: usize) -> usize {
    cuts.partition_point(|cut| cut.tokens.start < token)
}

fn bits(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        bit
    })
}

/// The paths that reach one place: the cheapest for each step of time.
struct Arrivals {
    steps: [Option<Step>; STEPS],
    /// Freeing the screen before this frame gains nothing.
    soonest: i64,
    /// When a cue must end here for the next to start with its speech, and when at the latest.
    on_time: i64,
    deadline: i64,
    frames_a_step: i64,
}

impl Arrivals {
    fn new(clock: Option<&Clock>, next: usize, tokens: usize) -> Self {
        let deadline = clock.map_or(0, |clock| clock.deadline(next));
        let (starts, on_time) = match clock {
            Some(clock) if next < tokens => (clock.starts(next), clock.speech(next..next + 1).start - clock.gap),
            _ => (deadline..deadline, deadline),
        };
        let frames_a_step = (starts.end - starts.start) / (STEPS as i64 - 1) + 1;
        Self { steps: [None; STEPS], soonest: starts.start, on_time, deadline, frames_a_step }
    }

    fn offer(&mut self, step: Step) {
        let late = (step.free - self.soonest + self.frames_a_step - 1).max(0) / self.frames_a_step;
        let kept = &mut self.steps[(late as usize).min(STEPS - 1)];
        if kept.is_none_or(|kept| (step.cost, step.free) < (kept.cost, kept.free)) {
            *kept = Some(step);
        }
    }

    /// Those that are cheaper than every sooner one. The last is the cheapest.
    fn best(self) -> Vec<Step> {
        let mut best: Vec<Step> = Vec::new();
        for step in self.steps.into_iter().flatten() {
            if best.last().is_none_or(|sooner| step.cost < sooner.cost) {
                best.push(step);
            }
        }
        best
    }
}

fn trace(paths: &[Vec<Step>], clock: Option<&Clock>, cuts: &[Cut]) -> Vec<Planned> {
    let mut cues = Vec::new();
    let mut next = paths.len() - 1;
    let mut path = paths[next].len() - 1;
    while next > 0 {
        let step = paths[next][path];
        cues.push(Planned {
            tokens: step.first..next,
            second_line: step.first_line.map(|cells| step.first + usize::from(cells)),
            characters: step.characters.into(),
            cuts: bits(step.cuts).map(|bit| first_cut(cuts, step.first) + bit).collect(),
            earliest: step.free - step.frames - clock.map_or(0, |clock| clock.gap),
            frames: step.frames,
        });
        (next, path) = (step.first, step.path.into());
    }
    cues.reverse();
    cues
}
