//! Finds where each cue's words were heard in the speech. That place is the cue's anchor, from which its timing is
//! checked or corrected. Words are compared as terms, which are numbered word stems.
//!
//! Pairs of words suggest candidate places for each cue, and a local alignment (Smith-Waterman) scores each place. A
//! Viterbi search then picks one place for each cue, preferring those whose offset is close to their neighbours'. It
//! may jump anywhere at a cost, so scenes can be added, removed or moved. Scores are log-likelihood ratios against a
//! random match.

use std::ops::Range;

use super::terms::{HeardTerms, Term, UNHEARD};

/// The cost of a cue's word that was not heard.
const UNMATCHED: f32 = 0.7;
/// The cost of a heard word that the cue leaves out.
const SKIPPED: f32 = 0.6;
/// The second word of a pair stands at most this many words after the first. The reach in a cue is shorter than in the
/// speech, which has words that the cue leaves out.
const PAIR_REACH_HEARD: usize = 3;
const PAIR_REACH_CUE: usize = 2;
/// A cue is looked up by this many of its rarest pairs of words.
const PAIRS_USED: usize = 12;
/// A cue gets at most this many candidate places.
const MOST_PLACES: usize = 48;
/// The least score of a place found by searching the whole programme.
const LEAST_SCORE: f32 = 5.0;
/// The least score of a place found between the cue's neighbours.
const LEAST_SCORE_NEARBY: f32 = 2.0;
/// The Viterbi search considers the places of this many previous cues as predecessors.
const LOOK_BACK: usize = 6;
/// From one cue to the next, the lag of live subtitles changes by less than this many seconds. More is a jump.
pub const LARGEST_STEP: f64 = 12.0;
const JUMP_COST: f32 = 24.0;
/// A run of cues between two jumps is kept only if it scores this much, or is the best run.
const LEAST_RUN_SCORE: f32 = 30.0;
/// A cue with no place is looked for among at most this many terms between its neighbours.
const MOST_NEARBY_TERMS: usize = 80;

/// Where a cue's words were heard.
#[derive(Clone, Debug)]
pub struct Anchor {
    /// The heard terms from the first that matches to the last.
    pub matched: Range<usize>,
    /// `matched`, widened to take in the speech that the cue rewords or leaves out at its two ends.
    pub speech: Range<usize>,
    /// How many of the cue's terms come before its first match, and after its last.
    head: usize,
    tail: usize,
    pub score: f32,
    /// What to add to the cue's start, in seconds, to bring it to its speech.
    pub offset: f64,
}

/// A cue as the search sees it: its times in the file, in seconds, and its terms.
pub struct CueTerms {
    pub start: f64,
    pub end: f64,
    pub terms: Vec<Term>,
    pub is_speech: bool,
}

/// The anchor of each cue that has one.
pub fn find(cues: &[CueTerms], heard: &HeardTerms) -> Vec<Option<Anchor>> {
    let mut pairs: Vec<(u64, u32)> =
        pairs_of(&heard.terms, PAIR_REACH_HEARD).map(|(pair, at)| (pair, at as u32)).collect();
    pairs.sort_unstable();
    let places: Vec<Vec<Anchor>> = cues.iter().map(|cue| places(cue, &pairs, heard)).collect();
    let mut anchors = vec![None; cues.len()];
    for (index, anchor) in without_conflicts(best_path(places, cues), cues, heard) {
        anchors[index] = Some(anchor);
    }
    find_between_neighbours(&mut anchors, cues, heard);
    widen(&mut anchors, cues, heard);
    anchors
}

/// The best alignment of a cue with some of the heard terms in `window`.
pub fn align(cue: &CueTerms, window: Range<usize>, heard: &HeardTerms) -> Option<Anchor> {
    /// The score of the best alignment that ends at a cell, and the indices (in the cue, in the speech) of its first
    /// match.
    #[derive(Clone, Copy, Default)]
    struct AlignmentCell {
        score: f32,
        first: (u32, u32),
    }
    let terms = &heard.terms[window.clone()];
    let mut row = vec![AlignmentCell::default(); terms.len()];
    let (mut best, mut last) = (AlignmentCell::default(), (0, 0));
    for (index, &term) in cue.terms.iter().enumerate().filter(|&(_, &term)| term != UNHEARD) {
        // Every term of the cue is charged as unmatched at the end, so a match earns that back.
        let gain = heard.weight(term) + UNMATCHED;
        let (mut diagonal, mut left) = (AlignmentCell::default(), AlignmentCell::default());
        for (at, (above, &other)) in row.iter_mut().zip(terms).enumerate() {
            left.score -= SKIPPED;
            let mut cell = if left.score > above.score { left } else { *above };
            if other == term && diagonal.score + gain > cell.score {
                let first = if diagonal.score > 0.0 { diagonal.first } else { (index as u32, at as u32) };
                cell = AlignmentCell { score: diagonal.score + gain, first };
                if cell.score > best.score {
                    (best, last) = (cell, (index, at));
                }
            }
            (diagonal, left) = (std::mem::replace(above, cell), cell);
        }
    }
    let matched = window.start + best.first.1 as usize..window.start + last.1 + 1;
    (best.score > 0.0).then(|| Anchor {
        head: best.first.0 as usize,
        tail: cue.terms.len() - 1 - last.0,
        score: best.score - UNMATCHED * cue.terms.len() as f32,
        offset: heard.said[matched.start].start - cue.start,
        speech: matched.clone(),
        matched,
    })
}

/// Each pair of terms that stand within `reach` of each other, with the index of the first.
fn pairs_of(terms: &[Term], reach: usize) -> impl Iterator<Item = (u64, usize)> {
    terms.iter().enumerate().flat_map(move |(at, &first)| {
        terms[at + 1..].iter().take(reach).map(move |&second| (u64::from(first) << 32 | u64::from(second), at))
    })
}

/// The likeliest places of a cue, anywhere in the programme. `pairs` are those of the speech, sorted.
fn places(cue: &CueTerms, pairs: &[(u64, u32)], heard: &HeardTerms) -> Vec<Anchor> {
    let own_place = heard.between(cue.start, cue.start).start;
    let look_up = |(pair, index): (u64, usize)| {
        let from = &pairs[pairs.partition_point(|other| other.0 < pair)..];
        Some((&from[..from.partition_point(|other| other.0 == pair)], index)).filter(|(found, _)| !found.is_empty())
    };
    let mut found: Vec<_> = pairs_of(&cue.terms, PAIR_REACH_CUE).filter_map(look_up).collect();
    found.sort_by_key(|(found, _)| found.len());
    // Each hit votes for the term at which the cue would start. For a pair that is said very often, only the hits
    // nearest to the cue's own time vote.
    let mut votes: Vec<usize> = Vec::new();
    for &(found, index) in found.iter().take(PAIRS_USED) {
        let nearest = found.partition_point(|hit| (hit.1 as usize) < own_place);
        let from = nearest.saturating_sub(MOST_PLACES / 2).min(found.len().saturating_sub(MOST_PLACES));
        votes.extend(found[from..].iter().take(MOST_PLACES).map(|hit| (hit.1 as usize).saturating_sub(index)));
    }
    votes.sort_unstable();
    let slack = cue.terms.len() / 2 + 4;
    let (mut clusters, mut rest) = (Vec::new(), &votes[..]);
    while let Some(&first) = rest.first() {
        let (cluster, later) = rest.split_at(rest.partition_point(|&vote| vote <= first + slack));
        clusters.push(cluster);
        rest = later;
    }
    clusters.sort_by_key(|cluster| (std::cmp::Reverse(cluster.len()), cluster[0].abs_diff(own_place)));
    let most_votes = clusters.first().map_or(0, |cluster| cluster.len());
    let likely = clusters.iter().take(MOST_PLACES).take_while(|cluster| 3 * cluster.len() >= most_votes);
    let window = |cluster: &[usize]| {
        cluster[0].saturating_sub(slack)..heard.terms.len().min(cluster[cluster.len() - 1] + cue.terms.len() + slack)
    };
    likely.filter_map(|cluster| align(cue, window(cluster), heard)).filter(|place| place.score >= LEAST_SCORE).collect()
}

/// Whether a later cue's anchor follows on from an earlier one's with no jump. `elapsed` is the time between the cues.
fn keeps_step(earlier: &Anchor, later: &Anchor, elapsed: f64) -> bool {
    // A change of speed adds to the offset as time passes.
    let allowed = LARGEST_STEP + 0.05 * elapsed;
    (later.offset - earlier.offset).abs() <= allowed
        && later.matched.start > earlier.matched.start
        && later.matched.end > earlier.matched.end
}

/// The cues on the best path through their places, each with its place.
fn best_path(places: Vec<Vec<Anchor>>, cues: &[CueTerms]) -> Vec<(usize, Anchor)> {
    struct PathStep {
        cue: usize,
        place: Anchor,
        total: f32,
        previous: Option<usize>,
        /// The index of the step with the highest total, among this one and those before it. A jump starts from there.
        leader: usize,
    }
    let (mut steps, mut first_steps) = (Vec::<PathStep>::new(), Vec::new());
    for (cue, places) in places.into_iter().enumerate().filter(|(_, places)| !places.is_empty()) {
        let recent = first_steps.get(first_steps.len().saturating_sub(LOOK_BACK)).copied().unwrap_or(0)..steps.len();
        first_steps.push(steps.len());
        let leader = steps.len().checked_sub(1).map(|last| steps[last].leader);
        for place in places {
            // Offsets and jumps cost a little, so that where a passage is said twice, the smaller offset and the
            // shorter jump win.
            let mut best = (-0.1 * place.offset.abs().ln_1p() as f32, None);
            for from in recent.clone().chain(leader) {
                let earlier = &steps[from];
                let in_step = keeps_step(&earlier.place, &place, cues[cue].start - cues[earlier.cue].start);
                let floor = if in_step { 0.0 } else { JUMP_COST };
                if earlier.total - floor <= best.0 {
                    continue;
                }
                let change = (place.offset - earlier.place.offset).abs().ln_1p() as f32;
                let shared = earlier.place.matched.end.saturating_sub(place.matched.start) as f32;
                let total = earlier.total - if in_step { 2.0 * change + 2.0 * shared } else { JUMP_COST + change };
                if total > best.0 {
                    best = (total, Some(from));
                }
            }
            let total = best.0 + place.score;
            let leader = steps.last().map(|last| last.leader).filter(|&leader| steps[leader].total >= total);
            steps.push(PathStep { cue, place, total, previous: best.1, leader: leader.unwrap_or(steps.len()) });
        }
    }
    let path = std::iter::successors(steps.last().map(|last| last.leader), |&at| steps[at].previous);
    let mut path: Vec<_> = path.map(|at| (steps[at].cue, steps[at].place.clone())).collect();
    path.reverse();
    path
}

/// Where two runs of cues match the same speech, the better run keeps it. The other has only matched a phrase that
/// recurs.
fn without_conflicts(path: Vec<(usize, Anchor)>, cues: &[CueTerms], heard: &HeardTerms) -> Vec<(usize, Anchor)> {
    let score = |run: &[(usize, Anchor)]| run.iter().map(|(_, anchor)| anchor.score).sum::<f32>();
    let mut runs: Vec<_> = path.chunk_by(|a, b| keeps_step(&a.1, &b.1, cues[b.0].start - cues[a.0].start)).collect();
    runs.iter_mut().for_each(|run| *run = without_weak_ends(run));
    runs.sort_by(|a, b| score(b).total_cmp(&score(a)));
    let (mut is_claimed, mut kept) = (vec![false; heard.terms.len()], Vec::new());
    for run in runs {
        let is_free = |(_, anchor): &&(usize, Anchor)| {
            2 * is_claimed[anchor.matched.clone()].iter().filter(|&&claimed| claimed).count() < anchor.matched.len()
        };
        let free: Vec<_> = run.iter().filter(is_free).cloned().collect();
        if kept.is_empty() || score(&free) >= LEAST_RUN_SCORE {
            for pair in free.windows(2).filter(|pair| pair[1].0 <= pair[0].0 + LOOK_BACK) {
                is_claimed[pair[0].1.matched.start..pair[1].1.matched.start].fill(true);
            }
            free.iter().for_each(|(_, anchor)| is_claimed[anchor.matched.clone()].fill(true));
            kept.extend(free);
        }
    }
    kept
}

/// Trims the weak, scattered anchors at the two ends of a run. Past the end of a scene, a cue may share a phrase with
/// the speech by accident.
fn without_weak_ends(run: &[(usize, Anchor)]) -> &[(usize, Anchor)] {
    /// An anchor at the end of a run must score this much, and `GAP_COST` more for each cue without an anchor between
    /// it and its neighbour.
    const LEAST_END_SCORE: f32 = 8.0;
    const GAP_COST: f32 = 4.0;
    let worth = |outer: &(usize, Anchor), inner: &(usize, Anchor)| {
        let drift = (outer.1.offset - inner.1.offset).abs() as f32;
        outer.1.score - LEAST_END_SCORE - GAP_COST * (outer.0.abs_diff(inner.0) - 1).min(LOOK_BACK) as f32 - drift
    };
    // The number of anchors to drop from the outer end: as many as give the most negative sum of worth, or none.
    let to_drop = |worths: &mut dyn Iterator<Item = f32>| {
        let totals = worths.scan(0.0, |total, worth| {
            *total += worth;
            Some(*total)
        });
        let worst = totals.zip(1..).take(2 * LOOK_BACK).min_by(|a, b| a.0.total_cmp(&b.0));
        worst.filter(|worst| worst.0 < 0.0).map_or(0, |worst| worst.1)
    };
    let run = &run[to_drop(&mut run.windows(2).map(|pair| worth(&pair[0], &pair[1])))..];
    &run[..run.len() - to_drop(&mut run.windows(2).rev().map(|pair| worth(&pair[1], &pair[0])))]
}

/// Anchors short and much reworded cues. Their words are too weak to be found in the whole programme, but are enough in
/// the gap between two anchored neighbours.
fn find_between_neighbours(anchors: &mut [Option<Anchor>], cues: &[CueTerms], heard: &HeardTerms) {
    let anchored: Vec<usize> = (0..cues.len()).filter(|&index| anchors[index].is_some()).collect();
    for &[before, after] in anchored.array_windows() {
        let (Some(earlier), Some(later)) = (anchors[before].clone(), anchors[after].clone()) else { continue };
        let mut gap = earlier.matched.end..later.matched.start;
        if !keeps_step(&earlier, &later, cues[after].start - cues[before].start) || gap.len() > MOST_NEARBY_TERMS {
            continue;
        }
        for index in (before + 1..after).filter(|&index| cues[index].is_speech) {
            let found = (!gap.is_empty()).then(|| align(&cues[index], gap.clone(), heard)).flatten();
            anchors[index] = found.filter(|anchor| anchor.score >= LEAST_SCORE_NEARBY);
            gap.start = anchors[index].as_ref().map_or(gap.start, |anchor| anchor.matched.end);
        }
    }
}

/// Moves each anchor's start back to the likeliest boundary in the speech, and its end on to the next cue's start.
fn widen(anchors: &mut [Option<Anchor>], cues: &[CueTerms], heard: &HeardTerms) {
    /// A cue may leave out this many words at either end.
    const LEFT_OUT: usize = 4;
    let mut order: Vec<usize> = (0..anchors.len()).filter(|&index| anchors[index].is_some()).collect();
    order.sort_by_key(|&index| anchors[index].as_ref().map(|anchor| anchor.matched.start));
    let mut previous: Option<usize> = None;
    for index in order {
        let before = previous.and_then(|previous| anchors[previous].as_ref());
        let (free_from, tail) = before.map_or((0, 0), |before| (before.matched.end, before.tail));
        let Some(anchor) = &mut anchors[index] else { continue };
        let first = anchor.matched.start;
        let fitness = |start: usize| {
            let (added, left) = (first - start, start.saturating_sub(free_from));
            let too_few = anchor.head.saturating_sub(added) + tail.saturating_sub(left);
            // Words that neither cue accounts for are shared evenly, unless a boundary says otherwise.
            let extra = [added.saturating_sub(anchor.head), left.saturating_sub(tail).min(LEFT_OUT / 2)];
            let duration = heard.said[first].start - heard.said[start].start;
            heard.said[start].boundary
                - 1.2 * too_few as f64
                - 0.25 * (extra[0] * extra[0] + extra[1] * extra[1]) as f64
                - (duration - 0.6 * added as f64).max(0.0)
        };
        let starts = first.saturating_sub(anchor.head + LEFT_OUT).max(free_from).min(first)..=first;
        let start = starts.max_by(|&a, &b| fitness(a).total_cmp(&fitness(b))).unwrap_or(first);
        anchor.speech = start..heard.terms.len().min(anchor.matched.end + anchor.tail.min(LEFT_OUT));
        anchor.offset = heard.said[start].start - cues[index].start;
        if let Some(before) = previous.replace(index).and_then(|previous| anchors[previous].as_mut()) {
            // The earlier cue ends at the likeliest boundary near its own last words, so that speech that neither cue
            // stands for is left to neither.
            let limit = start.min(free_from + tail + LEFT_OUT).max(free_from.min(start));
            let fitness = |end: usize| heard.said[end].boundary - 0.4 * end.abs_diff(free_from + tail) as f64;
            let end = (free_from..=limit).max_by(|&a, &b| fitness(a).total_cmp(&fitness(b)));
            before.speech.end = end.unwrap_or(free_from);
        }
    }
}
