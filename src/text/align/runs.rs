//! An alignment that prefers long runs of one operation, by charging for each change of operation. The corpus uses it
//! to align the letters of speech with those of its subtitles, where a subtitler drops whole phrases and not scattered
//! letters. It is the edit transducer of Buet's thesis (2022), figure 5.3, whose state is the last edit.

use std::hash::Hash;

use super::{Operation, Point, Run, UNPINNED_CELLS, number, pieces, pins, places};

/// The operations, in the order that settles a tie.
const MATCH: usize = 0;
const SUBSTITUTE: usize = 1;
const DELETE: usize = 2;
const INSERT: usize = 3;
/// The cost of each operation, for one item.
const COSTS: [u32; 4] = [0, 3, 2, 2];
/// What a change of operation costs next to a separator in both sequences.
const CHANGE_AT_BORDER: u32 = 1;
/// What a change of operation costs anywhere else.
const CHANGE_INSIDE: u32 = 4;
const UNREACHED: u32 = u32::MAX / 2;

/// The most cells in the edit table of one piece. Long sequences are cut into pieces at "pins": points where both have
/// the same rare n-gram of items. Each cell takes a byte.
const MOST_CELLS: usize = 1 << 23;
/// Pins are kept at least this many items apart, which leaves the alignment room to choose its runs.
const PIN_SPACING: usize = 64;
/// The number of candidate pins is limited to this many for each item.
const PAIRINGS: usize = 3;

/// The edits that turn `a` into `b`, in few runs, which start and end at a `separator` where they can. If `a` repeats a
/// phrase that `b` has once, the second occurrence is the one matched.
pub fn align_in_runs<T: Hash + Eq>(a: &[T], b: &[T], separator: &T) -> Vec<Operation> {
    let borders = [a, b].map(|items| {
        let is_separator = |at: usize| items.get(at).is_none_or(|item| item == separator);
        (0..=items.len()).map(|at| is_separator(at.wrapping_sub(1)) || is_separator(at)).collect::<Vec<_>>()
    });
    let (a, b, table) = number(a, b);
    if a == b {
        return (0..a.len()).map(|at| Operation::Match(at, at)).collect();
    }
    let mut pins = if a.len() * b.len() > UNPINNED_CELLS { pins(&a, &b, table.len(), every_way) } else { Vec::new() };
    pins.dedup_by(|next, kept| next.0 < kept.0 + PIN_SPACING);
    let mut edits = Vec::with_capacity(a.len().max(b.len()));
    for (from, to) in pieces(&pins, (a.len(), b.len()), MOST_CELLS) {
        let [a, b] = [(&a, &borders[0], from.0..to.0), (&b, &borders[1], from.1..to.1)]
            .map(|(items, borders, range)| Side { borders: &borders[range.start..=range.end], items: &items[range] });
        trace(&a, &b, from, &mut edits);
    }
    edits
}

/// Candidate pins: each occurrence of a run is paired with each of its occurrences in the other sequence, rarest runs
/// first. Pairing in order would not do, since one sequence may leave much out.
fn every_way(runs: &[Run]) -> Vec<Point> {
    let mut shared: Vec<_> = places(runs).filter(|(in_a, in_b)| in_a.len() * in_b.len() > 0).collect();
    shared.sort_by_key(|(in_a, in_b)| in_a.len() * in_b.len());
    let mut pairs = Vec::new();
    for (in_a, in_b) in shared {
        if pairs.len() + in_a.len() * in_b.len() > PAIRINGS * runs.len() {
            break;
        }
        pairs.extend(in_a.iter().flat_map(|x| in_b.iter().map(|y| (x.2 as usize, y.2 as usize))));
    }
    pairs
}

struct Side<'a> {
    items: &'a [u32],
    /// Whether the position before each item, and the one after the last, is next to a separator.
    borders: &'a [bool],
}

/// Appends the cheapest edits for a piece that starts at `origin`.
fn trace(a: &Side, b: &Side, origin: Point, edits: &mut Vec<Operation>) {
    let width = b.items.len() + 1;
    // Each cell's two low bits hold the cheapest operation to arrive by. Then there is a bit for each operation, set if
    // the cheapest way to leave by that operation is to have arrived by it too.
    let mut choices = vec![0_u8; (a.items.len() + 1) * width];
    // The cost of being at each cell of the last row, ready to leave by each operation.
    let mut ready = vec![[UNREACHED; 4]; width];
    for (row, choices) in choices.chunks_mut(width).enumerate() {
        let (mut diagonal, mut left) = ([UNREACHED; 4], UNREACHED);
        for (column, (above, choice)) in ready.iter_mut().zip(choices).enumerate() {
            let is_equal = row > 0 && column > 0 && a.items[row - 1] == b.items[column - 1];
            let arrived = [
                // The table's first cell costs nothing to reach.
                if is_equal { diagonal[MATCH] } else { UNREACHED * u32::from(row + column > 0) },
                if is_equal { UNREACHED } else { diagonal[SUBSTITUTE] + COSTS[SUBSTITUTE] },
                above[DELETE] + COSTS[DELETE],
                left + COSTS[INSERT],
            ];
            let ranked = |operation: usize| u64::from(arrived[operation]) << 2 | operation as u64;
            let best = ranked(MATCH).min(ranked(SUBSTITUTE)).min(ranked(DELETE)).min(ranked(INSERT));
            let change = if a.borders[row] && b.borders[column] { CHANGE_AT_BORDER } else { CHANGE_INSIDE };
            let changed = (best >> 2) as u32 + change;
            let stays = |operation: usize| u8::from(arrived[operation] <= changed) << (2 + operation);
            *choice = (best & 3) as u8 | stays(MATCH) | stays(SUBSTITUTE) | stays(DELETE) | stays(INSERT);
            diagonal = std::mem::replace(above, arrived.map(|cost| cost.min(changed)));
            left = above[INSERT];
        }
    }

    let (first, mut row, mut column, mut next) = (edits.len(), a.items.len(), b.items.len(), None);
    while row > 0 || column > 0 {
        let choice = usize::from(choices[row * width + column]);
        let operation = next.filter(|next| choice >> (2 + next) & 1 == 1).unwrap_or(choice & 3);
        row -= usize::from(operation != INSERT);
        column -= usize::from(operation != DELETE);
        let (i, j) = (origin.0 + row, origin.1 + column);
        edits.push(
            [Operation::Match(i, j), Operation::Substitute(i, j), Operation::Delete(i), Operation::Insert(j)]
                [operation],
        );
        next = Some(operation);
    }
    edits[first..].reverse();
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::super::tests::{cost, text};
    use super::*;

    /// The first text, with a dot for each letter that is not matched.
    fn matched(a: &str, b: &str) -> String {
        let shown = |edit| match edit {
            Operation::Match(at, _) => Some(&a[at..=at]),
            Operation::Substitute(at, _) | Operation::Delete(at) => Some(if &a[at..=at] == " " { " " } else { "." }),
            Operation::Insert(_) => None,
        };
        align_in_runs(a.as_bytes(), b.as_bytes(), &b' ').into_iter().filter_map(shown).collect()
    }

    #[test]
    fn whole_words_go_where_the_fewest_edits_would_scatter_their_letters() {
        assert_eq!(matched("le livre la table ", "la table "), ".. ..... la table ");
        assert_eq!(matched("donc le voila elle dort ", "le dort "), ".... le ..... .... dort ");
        assert_eq!(matched("nous nous allons ", "nous allont "), ".... nous allon. ");
    }

    #[test]
    fn any_two_sequences_are_covered_in_order() {
        let mut rng = StdRng::seed_from_u64(5);
        for longest in [2, 40, 400].repeat(30) {
            let [a, b] =
                [(); 2].map(|()| (0..rng.random_range(0..longest)).map(|_| rng.random_range(0..4)).collect::<Vec<_>>());
            assert!(cost(&a, &b, &align_in_runs(&a, &b, &0)) >= a.len().abs_diff(b.len()));
        }
    }

    #[test]
    fn a_repeated_text_is_followed_though_each_repeat_is_cut_differently() {
        let mut rng = StdRng::seed_from_u64(6);
        let a = text(&mut rng, 600).repeat(12);
        let b: Vec<u32> = a.chunks(8).filter(|_| rng.random_bool(0.75)).flatten().copied().collect();
        let edits = cost(&a, &b, &align_in_runs(&a, &b, &0));
        assert!(edits <= a.len() - b.len() + 30, "{edits} edits for {} items left out", a.len() - b.len());
    }
}
