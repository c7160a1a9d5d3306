//! Chooses cues, lines, edits and times together, by dynamic programming.
//!
//! A path is one way to make cues of all the tokens before some place. It has a cost, and the frame at which the next
//! cue starts. A dearer path may let that cue start sooner, so each place keeps every path that is the cheapest for
//! some frame (a Pareto front of cost against time).

use std::ops::Range;

use super::clock::CueClock;
use super::layout::{Cell, CueShape, Layout};
use super::planned::Planned;
use crate::error::Result;
use crate::progress::Progress;

/// More tokens than a cue can hold, unless they have no width.
const MOST_TOKENS: usize = 100;

/// Tokens that an edit would drop or shorten.
#[derive(Clone, Debug)]
pub struct Shortening {
    pub tokens: Range<usize>,
    /// The width of what takes their place.
    pub width: usize,
    /// The cost for each character that it saves.
    pub price: f32,
}

/// One way to set some tokens as a cue.
#[derive(Clone, Copy, Default)]
struct Candidate {
    first: usize,
    shape: CueShape,
    /// A bit for each cut that it makes, from the first cut that starts at or after `first`.
    cuts: u32,
}

/// A path, known by its last cue.
#[derive(Clone, Copy, Default)]
struct Path {
    cost: f64,
    next_start: i64,
    cue: Candidate,
    /// The path that the cue extends, among those that end at its first token.
    previous: usize,
}

/// Finds the cheapest sequence of cues. `cuts` are the edits that it may make, in order of first token. With no clock,
/// only the layout counts.
pub fn plan(
    layout: &Layout,
    clock: Option<&CueClock>,
    cuts: &[Shortening],
    progress: &Progress,
) -> Result<Vec<Planned>> {
    let cells = &layout.cells;
    if cells.is_empty() {
        return Ok(Vec::new());
    }
    let mut least_room: Vec<usize> = cells.iter().map(|cell| cell.space + cell.room).collect();
    cuts.iter().for_each(|cut| least_room[cut.tokens.clone()].fill(0));
    let opening = |clock: &CueClock| {
        let path = |next_start| Path { cost: f64::from(clock.sync_cost(0, next_start)), next_start, ..Path::default() };
        cheapest_by_frame(clock.possible_starts(0).into_iter().map(path))
    };
    let mut paths = vec![clock.map_or(vec![Path::default()], opening)];
    let mut candidates = Vec::new();
    for next in 1..=cells.len() {
        progress.check()?;
        let mut room = 0;
        for first in (next.saturating_sub(MOST_TOKENS)..next).rev() {
            room += least_room[first];
            let lasts_too_long =
                |clock: &CueClock| clock.speech(first..next).end - clock.speech(first..next).start > clock.longest;
            if first + 1 < next
                && (room > layout.cue_room() || cells[first + 1].opens_cue || clock.is_some_and(lasts_too_long))
            {
                break;
            }
            add_candidates(layout, cuts, first..next, &mut candidates);
        }
        // The cheapest go first, so that most of the others need not be timed.
        let least_cost =
            |cue: &Candidate| paths[cue.first][paths[cue.first].len() - 1].cost + f64::from(cue.shape.cost);
        candidates.sort_by(|a, b| least_cost(a).total_cmp(&least_cost(b)));
        paths.push(match clock {
            Some(clock) => extend(&paths, &candidates, next, clock),
            None => vec![Path { cost: least_cost(&candidates[0]), cue: candidates[0], ..Path::default() }],
        });
        candidates.clear();
    }
    Ok(trace(&paths, clock, cuts))
}

/// Lays out some tokens as one cue: with no cut, with each cut alone, and with the cheapest two, three and so on.
fn add_candidates(layout: &Layout, cuts: &[Shortening], tokens: Range<usize>, candidates: &mut Vec<Candidate>) {
    let (first, whole) = (tokens.start, &layout.cells[tokens.clone()]);
    candidates.extend(layout.shape(whole).map(|shape| Candidate { first, shape, cuts: 0 }));
    let cuts = &cuts[first_cut(cuts, first)..];
    let near = cuts.iter().take(u32::BITS as usize).take_while(|cut| cut.tokens.start < tokens.end);
    let mut inside: Vec<usize> =
        near.enumerate().filter(|(_, cut)| cut.tokens.end <= tokens.end).map(|(bit, _)| bit).collect();
    inside.sort_by(|&a, &b| cuts[a].price.total_cmp(&cuts[b].price));
    let together = (2..=inside.len()).map(|count| &inside[..count]);
    for made in inside.chunks(1).chain(together) {
        let mut cells = whole.to_vec();
        let price: f32 = made.iter().map(|&bit| apply(&cuts[bit], first, &mut cells)).sum();
        if let Some(shape) = layout.shape(&cells).filter(|shape| shape.characters > 1) {
            let cuts = made.iter().fold(0, |bits, bit| bits | 1 << bit);
            candidates.push(Candidate { first, shape: CueShape { cost: shape.cost + price, ..shape }, cuts });
        }
    }
}

/// Empties the cells of a cut, and gives its cost. `cells` starts at token `offset`.
fn apply(cut: &Shortening, offset: usize, cells: &mut [Cell]) -> f32 {
    let cells = &mut cells[cut.tokens.start - offset..cut.tokens.end - offset];
    let taken = |cells: &[Cell]| cells.iter().map(|cell| cell.space + cell.width).sum::<usize>();
    let (before, last) = (taken(cells), cells.len() - 1);
    for (index, cell) in cells.iter_mut().enumerate() {
        let width = if index == 0 && before > 0 { cut.width } else { 0 };
        (cell.room, cell.width, cell.space) = (width, width, cell.space.min(width));
        if index < last {
            cell.line_cost = f32::INFINITY;
        }
    }
    cut.price * before.saturating_sub(taken(cells)).max(1) as f32
}

/// The paths that end before token `next`: for each frame at which the next cue may start, the best of the candidates.
fn extend(paths: &[Vec<Path>], candidates: &[Candidate], next: usize, clock: &CueClock) -> Vec<Path> {
    let starts = clock.possible_starts(next);
    let sync: Vec<f64> = starts.iter().map(|&start| f64::from(clock.sync_cost(next, start))).collect();
    let unreached = |&next_start: &i64| Path { cost: f64::INFINITY, next_start, ..Path::default() };
    // The last place is for the path that runs so late that it can reach none of those frames.
    let mut best: Vec<Path> = starts.iter().chain(&[i64::MAX]).map(unreached).collect();
    let deadline = clock.deadline(next);
    for &cue in candidates {
        for (previous, path) in paths[cue.first].iter().enumerate() {
            let (start, so_far) = (path.next_start, path.cost + f64::from(cue.shape.cost));
            let soonest = start + clock.shortest + clock.gap;
            let cost =
                |next_start: i64| so_far + f64::from(clock.cost(cue.shape.characters, start, next_start, deadline));
            let reachable = starts.partition_point(|&next_start| next_start < soonest);
            for slot in reachable..starts.len() {
                if so_far + sync[slot] < best[slot].cost {
                    let cost = cost(starts[slot]) + sync[slot];
                    if cost < best[slot].cost {
                        best[slot] = Path { cost, next_start: starts[slot], cue, previous };
                    }
                }
            }
            if reachable == starts.len() {
                let cost = cost(soonest) + f64::from(clock.sync_cost(next, soonest));
                if cost < best[reachable].cost {
                    best[reachable] = Path { cost, next_start: soonest, cue, previous };
                }
            }
        }
    }
    cheapest_by_frame(best.into_iter().filter(|path| path.cost.is_finite()))
}

/// Of paths in order of frame, those that are cheaper than every sooner one. The last is the cheapest.
fn cheapest_by_frame(paths: impl Iterator<Item = Path>) -> Vec<Path> {
    let mut kept: Vec<Path> = Vec::new();
    for path in paths {
        if kept.last().is_none_or(|sooner| path.cost < sooner.cost) {
            kept.push(path);
        }
    }
    kept
}

fn first_cut(cuts: &[Shortening], token: usize) -> usize {
    cuts.partition_point(|cut| cut.tokens.start < token)
}

fn trace(paths: &[Vec<Path>], clock: Option<&CueClock>, cuts: &[Shortening]) -> Vec<Planned> {
    let mut cues = Vec::new();
    let mut next = paths.len() - 1;
    let mut path = paths[next][paths[next].len() - 1];
    while next > 0 {
        let (cue, before) = (path.cue, paths[path.cue.first][path.previous]);
        let made = (0..u32::BITS as usize).filter(|bit| cue.cuts >> bit & 1 == 1);
        cues.push(Planned {
            tokens: cue.first..next,
            second_line: cue.shape.first_line.map(|cells| cue.first + cells),
            characters: cue.shape.characters,
            cuts: made.map(|bit| first_cut(cuts, cue.first) + bit).collect(),
            start: before.next_start,
            frames: clock.map_or(0, |clock| clock.frames(before.next_start, path.next_start, clock.deadline(next))),
        });
        (next, path) = (cue.first, before);
    }
    cues.reverse();
    cues
}
