//! Compares where the hypothesis (`found`) and the reference (`wanted`) put their line and cue breaks in the same
//! words. The segmentation measures are computed as the SegEval package does.

use super::Scores;
use super::vocabulary::WordId;

/// The break after each word, if any.
type Breaks = [Option<WordId>];

/// Fills in the scores that compare breaks: `precision`, and the fields after it.
pub fn compare(found: &Breaks, wanted: &Breaks, scores: &mut Scores) {
    let share = |part: usize, whole: usize| Some(part as f64 / whole.max(1) as f64);
    let count = |breaks: &Breaks| breaks.iter().flatten().count();
    let right = found.iter().zip(wanted).filter(|(found, wanted)| found.and(**wanted).is_some()).count();
    scores.precision = share(right, count(found));
    scores.recall = share(right, count(wanted));
    scores.f1 = share(2 * right, count(found) + count(wanted));

    // The other measures ignore the break after the last word.
    let [found, wanted] = [found, wanted].map(|breaks| &breaks[..breaks.len() - 1]);
    let mean_line = (wanted.len() + 1) as f64 / (count(wanted) + 1) as f64;
    let window = ((mean_line / 2.0).round_ties_even() as usize).max(2);
    let windows = || window_counts(found, window).zip(window_counts(wanted, window));
    scores.pk = share(windows().filter(|&(found, wanted)| (found == 0) != (wanted == 0)).count(), windows().count());
    scores.window_diff = share(windows().filter(|(found, wanted)| found != wanted).count(), windows().count());

    let (edits, cost) = boundary_edits(found, wanted);
    let matches = found.iter().zip(wanted).filter(|(found, wanted)| found.is_some() && found == wanted).count();
    let kinds = [WordId::END_OF_LINE, WordId::END_OF_CUE].map(Some);
    let kinds = kinds.iter().filter(|kind| found.contains(kind) || wanted.contains(kind)).count();
    // The divisor counts each place once for each pair of kinds of break. SegEval does that, and published figures come
    // from it.
    scores.seg_sim = Some(1.0 - cost / (wanted.len() * kinds * kinds).max(1) as f64);
    scores.bound_sim = Some(1.0 - cost / (edits + matches).max(1) as f64);
}

/// The breaks in each run of `window` places.
fn window_counts(breaks: &Breaks, window: usize) -> impl Iterator<Item = usize> {
    let mut inside = breaks.iter().take(window - 1).flatten().count();
    breaks.windows(window).map(move |places| {
        let count = inside + usize::from(places[window - 1].is_some());
        inside = count - usize::from(places[0].is_some());
        count
    })
}

/// Fournier's boundary edit distance (2013): how many edits, and their cost. To add or remove a break costs 1;
/// to change its kind, or to move it by one word, a half.
fn boundary_edits(found: &Breaks, wanted: &Breaks) -> (usize, f64) {
    let mut left: Vec<_> = found.iter().zip(wanted).map(|(&a, &b)| if a == b { [None; 2] } else { [a, b] }).collect();
    let is_change = |place: [Option<WordId>; 2]| place[0].and(place[1]).is_some();
    let (mut halves, mut wholes) = (0, 0);
    for at in 0..left.len() {
        for side in [0, 1] {
            let moves = |next: &[Option<WordId>; 2]| left[at][side].is_some() && left[at][side] == next[1 - side];
            if left.get(at + 1).is_some_and(|next| moves(next) && !(is_change(left[at]) && is_change(*next))) {
                (left[at][side], left[at + 1][1 - side]) = (None, None);
                halves += 1;
            }
        }
        match left[at] {
            [Some(_), Some(_)] => halves += 1,
            [None, None] => {}
            _ => wholes += 1,
        }
    }
    (halves + wholes, halves as f64 / 2.0 + wholes as f64)
}
