//! Translation edit rate (Snover et al., 2006): the insertions, deletions, substitutions and shifts of a phrase that
//! turn the hypothesis (`found`) into the reference (`wanted`).
//!
//! The search for shifts is greedy, so its limits and its order of preference are part of the measure. They are those
//! of sacreBLEU.

use std::cmp::Reverse;
use std::ops::Range;

use super::vocabulary::WordId;

const MAX_SHIFT_LENGTH: usize = 10;
const MAX_SHIFT_DISTANCE: usize = 50;
const MAX_SHIFTS_TRIED: usize = 1000;
/// The `beam` of [`edits`] for ordinary TER, in words.
const PLAIN_BEAM: usize = 25;
/// The cost of an edit that is not allowed. Several can be added without overflow.
pub const FORBIDDEN: u32 = u32::MAX / 8;

pub fn plain_edits(found: &[WordId], wanted: &[WordId]) -> usize {
    edits(found, wanted, PLAIN_BEAM, |a, b| u32::from(a != b))
}

/// Counts the edits, shifts included. `cost` is that of substituting one item for another: 0, 1 or [`FORBIDDEN`].
/// `beam` is how far from the diagonal an alignment may stray.
pub fn edits<T: Copy>(found: &[T], wanted: &[T], beam: usize, cost: impl Fn(T, T) -> u32) -> usize {
    if found.is_empty() || wanted.is_empty() {
        return found.len() + wanted.len();
    }
    let grid = Grid::new(found.len(), wanted, beam, cost);
    let (mut items, mut shifts, mut tried) = (found.to_vec(), 0, 0);
    loop {
        let from_start = grid.costs_from_start(&items);
        let distance = grid.at(&from_start, items.len(), wanted.len());
        let candidates = grid.shifts(&items, &from_start, MAX_SHIFTS_TRIED - tried);
        tried += candidates.len();
        if candidates.is_empty() || tried >= MAX_SHIFTS_TRIED {
            return shifts + distance as usize;
        }
        // A shift changes only some rows, so the costs on either side of them are worked out once.
        let to_end = grid.costs_to_end(&items);
        let outcomes =
            candidates.into_iter().map(|shift| (grid.distance_after(shift, &items, &from_start, &to_end), shift));
        match outcomes.min().filter(|&(after, _)| after < distance) {
            Some((_, shift)) => {
                let (range, turn) = shift.rotation(items.len());
                items[range].rotate_left(turn);
                shifts += 1;
            }
            None => return shifts + distance as usize,
        }
    }
}

/// A move of a phrase. The derived order puts the preferred shift first: the longest, then the earliest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Shift {
    length: Reverse<usize>,
    start: usize,
    target: usize,
}

impl Shift {
    /// The shift as a rotation: the range of items that move, and the amount to pass to `rotate_left`.
    fn rotation(self, count: usize) -> (Range<usize>, usize) {
        let Self { length: Reverse(length), start, target } = self;
        match target {
            _ if target < start => (target..start + length, start - target),
            _ if target > start + length => (start..target, length),
            _ => (start..count.min(target + length), length),
        }
    }
}

/// The cells of the edit table that lie within the beam, row after row in one array.
struct Grid<'a, T, F> {
    wanted: &'a [T],
    cost: F,
    /// Each row's columns, and where it starts in the array.
    rows: Vec<(Range<usize>, usize)>,
    cells: usize,
}

impl<'a, T: Copy, F: Fn(T, T) -> u32> Grid<'a, T, F> {
    fn new(count: usize, wanted: &'a [T], beam: usize, cost: F) -> Self {
        let (slope, width) = (wanted.len() as f64 / count as f64, wanted.len() + 1);
        let beam = if (beam as f64) < slope / 2.0 { (slope / 2.0).ceil() as usize + beam } else { beam };
        let mut cells = 0;
        let row = |row: usize| {
            let diagonal = (row as f64 * slope) as usize;
            let end = if row == 0 || row == count { width } else { width.min(diagonal + beam) };
            let columns = diagonal.saturating_sub(beam)..end;
            cells += columns.len();
            (columns.clone(), cells - columns.len())
        };
        let rows = (0..=count).map(row).collect();
        Self { wanted, cost, rows, cells }
    }

    fn row<'c>(&self, costs: &'c [u32], row: usize) -> &'c [u32] {
        let (columns, start) = &self.rows[row];
        &costs[*start..start + columns.len()]
    }

    fn at(&self, costs: &[u32], row: usize, column: usize) -> u32 {
        self.cell(self.row(costs, row), row, column)
    }

    fn cell(&self, costs_of_row: &[u32], row: usize, column: usize) -> u32 {
        costs_of_row.get(column.wrapping_sub(self.rows[row].0.start)).copied().unwrap_or(FORBIDDEN)
    }

    /// Fills `out` with the row after `row`, which takes in `item`.
    fn step(&self, above: &[u32], row: usize, item: T, out: &mut Vec<u32>) {
        let mut left = FORBIDDEN;
        out.clear();
        out.extend(self.rows[row + 1].0.clone().map(|column| {
            let swap = |before| self.cell(above, row, before) + (self.cost)(item, self.wanted[before]);
            left = column.checked_sub(1).map_or(FORBIDDEN, swap).min(self.cell(above, row, column) + 1).min(left + 1);
            left
        }));
    }

    fn costs_from_start(&self, items: &[T]) -> Vec<u32> {
        let (mut costs, mut next) = (Vec::with_capacity(self.cells), Vec::new());
        costs.extend(0..=self.wanted.len() as u32);
        for (row, &item) in items.iter().enumerate() {
            self.step(self.row(&costs, row), row, item, &mut next);
            costs.extend(&next);
        }
        costs
    }

    fn costs_to_end(&self, items: &[T]) -> Vec<u32> {
        let mut costs = vec![0; self.cells];
        for (row, (columns, start)) in self.rows.iter().enumerate().rev() {
            let mut right = FORBIDDEN;
            for column in columns.clone().rev() {
                right = match (items.get(row), self.wanted.get(column)) {
                    (None, _) => (self.wanted.len() - column) as u32,
                    (Some(&item), other) => {
                        let swap = other.map_or(FORBIDDEN, |&other| {
                            self.at(&costs, row + 1, column + 1) + (self.cost)(item, other)
                        });
                        swap.min(self.at(&costs, row + 1, column) + 1).min(right + 1)
                    }
                };
                costs[start + column - columns.start] = right;
            }
        }
        costs
    }

    fn distance_after(&self, shift: Shift, items: &[T], from_start: &[u32], to_end: &[u32]) -> u32 {
        let (range, turn) = shift.rotation(items.len());
        let (front, back) = items[range.clone()].split_at(turn);
        let (mut above, mut next) = (self.row(from_start, range.start).to_vec(), Vec::new());
        for (row, &item) in range.clone().zip(back.iter().chain(front)) {
            self.step(&above, row, item, &mut next);
            std::mem::swap(&mut above, &mut next);
        }
        above.iter().zip(self.row(to_end, range.end)).map(|(before, after)| before + after).min().unwrap_or(FORBIDDEN)
    }

    /// Traces the best alignment. Returns which items are wrong, which wanted items are missed, and for each wanted
    /// item how many items are aligned up to and including it.
    fn alignment(&self, items: &[T], costs: &[u32]) -> (Vec<bool>, Vec<bool>, Vec<usize>) {
        let (mut row, mut column) = (items.len(), self.wanted.len());
        let (mut wrong, mut missed, mut reached) = (vec![true; row], vec![true; column], vec![0; column]);
        while row > 0 && column > 0 {
            let (here, swap) = (self.at(costs, row, column), (self.cost)(items[row - 1], self.wanted[column - 1]));
            reached[column - 1] = row;
            if self.at(costs, row - 1, column - 1) + swap == here {
                (row, column) = (row - 1, column - 1);
                (wrong[row], missed[column]) = (swap > 0, swap > 0);
            } else if self.at(costs, row - 1, column) + 1 == here {
                row -= 1;
                reached[column - 1] = row;
            } else {
                column -= 1;
            }
        }
        (wrong, missed, reached)
    }

    /// The candidate shifts: each moves a phrase that is wrong where it is to a place where the same phrase is missed.
    /// Stops once there are `enough`.
    fn shifts(&self, items: &[T], costs: &[u32], enough: usize) -> Vec<Shift> {
        let (wrong, missed, reached) = self.alignment(items, costs);
        let mut shifts = Vec::new();
        for start in (0..items.len()).filter(|&start| wrong[start..].iter().take(MAX_SHIFT_LENGTH).any(|&wrong| wrong))
        {
            for place in start.saturating_sub(MAX_SHIFT_DISTANCE)..self.wanted.len().min(start + MAX_SHIFT_DISTANCE + 1)
            {
                let pairs = items[start..].iter().zip(&self.wanted[place..]).take(MAX_SHIFT_LENGTH);
                for length in 1..=pairs.take_while(|&(&a, &b)| (self.cost)(a, b) == 0).count() {
                    let is_useful =
                        wrong[start..start + length].contains(&true) && missed[place..place + length].contains(&true);
                    if !is_useful || (start + 1..=start + length).contains(&reached[place]) {
                        continue;
                    }
                    let mut targets: Vec<_> =
                        (place..=place + length).map(|at| at.checked_sub(1).map_or(0, |at| reached[at])).collect();
                    targets.dedup();
                    shifts.extend(targets.into_iter().map(|target| Shift { length: Reverse(length), start, target }));
                    if shifts.len() >= enough {
                        return shifts;
                    }
                }
            }
        }
        shifts
    }
}
