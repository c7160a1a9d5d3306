//! Aligns two sequences of words or letters, and measures their edit distance. Everything in Cartouche that aligns
//! whole texts uses this.
//!
//! Long sequences are first cut at "pins": points where both have the same rare run of items. Each piece between pins
//! is then aligned exactly: for the fewest edits, 64 rows at a time (Myers, 1999), or else by [`align_in_runs`].

mod runs;

use std::cmp::Reverse;
use std::hash::Hash;

use foldhash::HashMap;

pub use self::runs::align_in_runs;

/// A step from the first sequence to the second, with the indices of its items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Match(usize, usize),
    Substitute(usize, usize),
    /// An item of the first sequence that the second lacks.
    Delete(usize),
    /// An item of the second sequence that the first lacks.
    Insert(usize),
}

/// [`align`] uses no pins if the product of the two lengths, which is the number of cells in the edit table, is at most
/// this.
const UNPINNED_CELLS: usize = 1 << 16;
/// The most cells in a piece whose edits are traced back. At two bits a cell, that is 16 MB.
const TRACED_CELLS: usize = 1 << 26;
/// The most cells in a piece whose edits are only counted.
const COUNTED_CELLS: usize = 1 << 30;
/// [`distance`] keeps only pins that are at least this many items apart.
const COUNTED_SPACING: usize = 2000;
/// A run of items that occurs more often than this is not used as a pin.
const MAX_REPEATS: usize = 64;

/// The edits that turn `a` into `b`, in order. For up to 256 items on each side, they are the fewest possible. Beyond
/// that, passages that the two share are kept matched even where substitutions would take fewer edits.
pub fn align<T: Hash + Eq>(a: &[T], b: &[T]) -> Vec<Operation> {
    let (a, b, mut table) = number(a, b);
    let pins = if a.len() * b.len() > UNPINNED_CELLS { pins(&a, &b, table.len(), in_order) } else { Vec::new() };
    let mut edits = Vec::with_capacity(a.len().max(b.len()));
    for (from, to) in pieces(&pins, (a.len(), b.len()), TRACED_CELLS) {
        trace(&a[from.0..to.0], &b[from.1..to.1], from, &mut table, &mut edits);
    }
    edits
}

/// The Levenshtein distance: exact up to 32,768 items each, and a close upper bound beyond.
pub fn distance<T: Hash + Eq>(a: &[T], b: &[T]) -> usize {
    let (a, b, mut table) = number(a, b);
    let mut pins = if a.len() * b.len() > COUNTED_CELLS { pins(&a, &b, table.len(), in_order) } else { Vec::new() };
    pins.dedup_by(|next, kept| next.0 < kept.0 + COUNTED_SPACING);
    let pieces = pieces(&pins, (a.len(), b.len()), COUNTED_CELLS);
    pieces.map(|(from, to)| sweep(&a[from.0..to.0], &b[from.1..to.1], &mut table, |_| {})).sum()
}

/// A position in each of the two sequences.
type Point = (usize, usize);

/// Numbers the items, so that equal items get equal numbers. Also returns a zeroed table with an entry for each number,
/// for `sweep`.
fn number<'a, T: Hash + Eq>(a: &'a [T], b: &'a [T]) -> (Vec<u32>, Vec<u32>, Vec<u64>) {
    let mut numbers = HashMap::default();
    let [a, b] = [a, b].map(|items| {
        let number = |item| {
            let next = numbers.len() as u32;
            *numbers.entry(item).or_insert(next)
        };
        items.iter().map(number).collect()
    });
    (a, b, vec![0; numbers.len()])
}

/// The pieces between pins. One of over `max_cells` has no pin to guide it, and is cut evenly along its diagonal.
fn pieces(pins: &[Point], end: Point, max_cells: usize) -> impl Iterator<Item = (Point, Point)> {
    let starts = std::iter::once((0, 0)).chain(pins.iter().copied());
    starts.zip(pins.iter().copied().chain([end])).flat_map(move |(from, to)| {
        let (rows, columns) = (to.0 - from.0, to.1 - from.1);
        // Parts of a sixteenth of the limit keep the total work linear in the length.
        let parts = if rows * columns > max_cells { (rows * columns / (max_cells / 16)).isqrt() } else { 1 };
        let at = move |part| (from.0 + rows * part / parts, from.1 + columns * part / parts);
        (0..parts).map(move |part| (at(part), at(part + 1)))
    })
}

/// A run of items: its hash, the sequence that it is in (0 or 1), and where.
type Run = (u64, u8, u32);

/// For each run, its places in the first sequence and in the second.
fn places(runs: &[Run]) -> impl Iterator<Item = (&[Run], &[Run])> {
    runs.chunk_by(|x, y| x.0 == y.0).map(|same| same.split_at(same.partition_point(|run| run.1 == 0)))
}

/// Candidate pins. The occurrences of a run that comes equally often in both sequences are paired in order, so that a
/// repeated passage gets pins too.
fn in_order(runs: &[Run]) -> Vec<Point> {
    let landmarks = places(runs).filter(|(in_a, in_b)| in_a.len() == in_b.len() && in_a.len() <= MAX_REPEATS);
    landmarks.flat_map(|(in_a, in_b)| in_a.iter().zip(in_b)).map(|(x, y)| (x.2 as usize, y.2 as usize)).collect()
}

/// Chooses the pins: the longest chain of the candidates from `pair` that rises in both sequences, less the isolated
/// ones.
fn pins(a: &[u32], b: &[u32], symbols: usize, pair: fn(&[Run]) -> Vec<Point>) -> Vec<Point> {
    let length = landmark_length(a, b, symbols);
    let hash = |run: &[u32]| {
        run.iter()
            .fold(0, |hash: u64, &item| (hash ^ u64::from(item)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(31))
    };
    let mut runs: Vec<Run> = Vec::with_capacity(a.len() + b.len());
    for (side, items) in [(0, a), (1, b)] {
        runs.extend(items.windows(length).zip(0..).map(|(run, at)| (hash(run), side, at)));
    }
    runs.sort_unstable();
    let mut pairs = pair(&runs);
    pairs.sort_unstable_by_key(|pair| (pair.0, Reverse(pair.1)));
    let chain = longest_rising(&pairs);
    // An accidental match is isolated. A true one has another match nearby, outside its own run, at about the same
    // distance in both sequences.
    let agree = |x: Point, y: Point| {
        let (along_a, along_b) = (x.0.abs_diff(y.0), x.1.abs_diff(y.1));
        along_a >= length && along_a <= 100 * length && along_a.abs_diff(along_b) <= length + along_a / 16
    };
    let is_true = |&at: &usize| {
        chain[at.saturating_sub(length)..].iter().take(2 * length + 1).any(|&other| agree(chain[at], other))
    };
    (0..chain.len()).filter(is_true).map(|at| (chain[at].0 + length / 2, chain[at].1 + length / 2)).collect()
}

/// How long a run must be for both sequences to seldom share it by accident: about 3 words, or 6 letters.
fn landmark_length(a: &[u32], b: &[u32], symbols: usize) -> usize {
    let mut counts = vec![0.0; symbols];
    a.iter().for_each(|&item| counts[item as usize] += 1.0);
    let match_probability = b.iter().map(|&item| counts[item as usize]).sum::<f64>() / (a.len() * b.len()) as f64;
    (((10 * a.len().max(b.len())) as f64).ln() / match_probability.recip().ln()).ceil().clamp(2.0, 32.0) as usize
}

/// The longest chain of points whose second coordinate rises. The points are sorted by their first.
fn longest_rising(points: &[Point]) -> Vec<Point> {
    let (mut ends, mut before) = (Vec::<usize>::new(), Vec::with_capacity(points.len()));
    for (index, point) in points.iter().enumerate() {
        let length = ends.partition_point(|&end| points[end].1 < point.1);
        before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let mut chain: Vec<_> =
        std::iter::successors(ends.last().copied(), |&at| before[at]).map(|at| points[at]).collect();
    chain.reverse();
    chain
}

/// For 64 cells of a column: whether each costs one more than the cell above it, and than the cell to its left.
struct Steps {
    down: u64,
    across: u64,
}

/// Computes the edit distance by Myers's bit-parallel algorithm. `keep` gets the steps of each band of 64 rows, column
/// by column. `table` is left as zeros.
fn sweep(a: &[u32], b: &[u32], table: &mut [u64], mut keep: impl FnMut(Steps)) -> usize {
    // For each column, whether the cost rises by one or falls by one from the column before, along the bottom row of
    // the band above.
    let mut carries = vec![(1_u8, 0_u8); b.len()];
    for band in a.chunks(64) {
        band.iter().enumerate().for_each(|(row, &item)| table[item as usize] |= 1 << row);
        let (mut plus, mut minus, foot) = (u64::MAX, 0, band.len() - 1);
        for (&item, carry) in b.iter().zip(&mut carries) {
            let (carry_plus, carry_minus) = (u64::from(carry.0), u64::from(carry.1));
            let equal = table[item as usize];
            let (vertical, equal) = (equal | minus, equal | carry_minus);
            let horizontal = ((equal & plus).wrapping_add(plus) ^ plus) | equal;
            let (across, back) = (minus | !(horizontal | plus), plus & horizontal);
            *carry = ((across >> foot & 1) as u8, (back >> foot & 1) as u8);
            let (across_above, back_above) = (across << 1 | carry_plus, back << 1 | carry_minus);
            (plus, minus) = (back_above | !(vertical | across_above), across_above & vertical);
            keep(Steps { down: plus, across });
        }
        band.iter().for_each(|&item| table[item as usize] = 0);
    }
    carries.iter().fold(a.len(), |cost, &(plus, minus)| cost + usize::from(plus) - usize::from(minus))
}

/// Appends the fewest edits for a piece that starts at `origin`. Among equally good alignments, it prefers one that
/// keeps insertions or deletions together.
fn trace(a: &[u32], b: &[u32], origin: Point, table: &mut [u64], edits: &mut Vec<Operation>) {
    let same = a.iter().zip(b).take_while(|(x, y)| x == y).count();
    edits.extend((0..same).map(|at| Operation::Match(origin.0 + at, origin.1 + at)));
    let (a, b, origin) = (&a[same..], &b[same..], (origin.0 + same, origin.1 + same));
    let mut steps = Vec::with_capacity(a.len().div_ceil(64) * b.len());
    sweep(a, b, table, |column| steps.push(column));

    let (first, mut row, mut column) = (edits.len(), a.len(), b.len());
    while row > 0 || column > 0 {
        let (can_delete, can_insert, is_equal) = match (row.checked_sub(1), column.checked_sub(1)) {
            (Some(i), Some(j)) => {
                let Steps { down, across } = steps[i / 64 * b.len() + j];
                (down >> (i % 64) & 1 == 1, across >> (i % 64) & 1 == 1, a[i] == b[j])
            }
            _ => (row > 0, column > 0, false),
        };
        let (i, j) = ((origin.0 + row).wrapping_sub(1), (origin.1 + column).wrapping_sub(1));
        let edit = match edits[first..].last() {
            Some(Operation::Delete(_)) if can_delete => Operation::Delete(i),
            Some(Operation::Insert(_)) if can_insert => Operation::Insert(j),
            _ if is_equal => Operation::Match(i, j),
            _ if can_delete => Operation::Delete(i),
            _ if can_insert => Operation::Insert(j),
            _ => Operation::Substitute(i, j),
        };
        row -= usize::from(!matches!(edit, Operation::Insert(_)));
        column -= usize::from(!matches!(edit, Operation::Delete(_)));
        edits.push(edit);
    }
    edits[first..].reverse();
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// The Levenshtein distance, by the textbook algorithm.
    fn levenshtein(a: &[u32], b: &[u32]) -> usize {
        let mut row: Vec<usize> = (0..=b.len()).collect();
        for (i, x) in a.iter().enumerate() {
            let mut diagonal = std::mem::replace(&mut row[0], i + 1);
            for (j, y) in b.iter().enumerate() {
                let cost = (diagonal + usize::from(x != y)).min(row[j] + 1).min(row[j + 1] + 1);
                diagonal = std::mem::replace(&mut row[j + 1], cost);
            }
        }
        row[b.len()]
    }

    /// The number of edits, after checking that they cover both sequences in order.
    pub(super) fn cost(a: &[u32], b: &[u32], edits: &[Operation]) -> usize {
        let (mut i, mut j) = (0, 0);
        for &edit in edits {
            match edit {
                Operation::Match(x, y) | Operation::Substitute(x, y) => {
                    assert_eq!((x, y, a[x] == b[y]), (i, j, matches!(edit, Operation::Match(..))));
                    (i, j) = (i + 1, j + 1);
                }
                Operation::Delete(x) => assert_eq!(x, std::mem::replace(&mut i, x + 1)),
                Operation::Insert(y) => assert_eq!(y, std::mem::replace(&mut j, y + 1)),
            }
        }
        assert_eq!((i, j), (a.len(), b.len()));
        edits.iter().filter(|edit| !matches!(edit, Operation::Match(..))).count()
    }

    /// Random words with Zipf's distribution, as in a real language.
    pub(super) fn text(rng: &mut StdRng, length: usize) -> Vec<u32> {
        (0..length).map(|_| 10_000_f64.powf(rng.random()) as u32).collect()
    }

    fn misheard(rng: &mut StdRng, words: &[u32], rate: f64) -> Vec<u32> {
        let hear = |&word: &u32| match rng.random_bool(rate).then(|| rng.random_range(0..3)) {
            None => vec![word],
            Some(count) => [text(rng, count.min(1)), vec![word; count / 2]].concat(),
        };
        words.iter().flat_map(hear).collect()
    }

    #[test]
    fn short_sequences_get_the_fewest_edits() {
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..300 {
            let symbols = rng.random_range(1..12);
            let [a, b] = [(); 2]
                .map(|()| (0..rng.random_range(0..150)).map(|_| rng.random_range(0..symbols)).collect::<Vec<_>>());
            let fewest = levenshtein(&a, &b);
            assert_eq!((cost(&a, &b, &align(&a, &b)), distance(&a, &b)), (fewest, fewest));
        }
    }

    #[test]
    fn long_texts_that_differ_by_half_get_close_to_the_fewest_edits() {
        let mut rng = StdRng::seed_from_u64(2);
        let a = text(&mut rng, 12_000);
        for b in [misheard(&mut rng, &a, 0.5), text(&mut rng, 10_000), vec![1; 9000]] {
            let (found, fewest) = (cost(&a, &b, &align(&a, &b)), distance(&a, &b));
            assert!(found <= fewest + fewest / 100, "{found} edits for {fewest}");
        }
    }

    #[test]
    fn a_shared_passage_is_found_between_long_skipped_ones() {
        let mut rng = StdRng::seed_from_u64(3);
        let shared = text(&mut rng, 1000);
        let a = [text(&mut rng, 5000), shared.clone()].concat();
        let b = [misheard(&mut rng, &shared, 0.2), text(&mut rng, 5000)].concat();
        let found = align(&a, &b).into_iter().filter(|edit| matches!(edit, Operation::Match(5000.., ..1100))).count();
        assert!(found > 820, "{found}");
    }

    #[test]
    fn a_repeated_text_is_counted_as_its_parts_are() {
        let mut rng = StdRng::seed_from_u64(4);
        let a = text(&mut rng, 4000);
        let b = misheard(&mut rng, &a, 0.3);
        let (whole, parts) = (distance(&a.repeat(10), &b.repeat(10)), 10 * distance(&a, &b));
        assert!(whole.abs_diff(parts) <= parts / 500, "{whole} for {parts}");
    }
}
