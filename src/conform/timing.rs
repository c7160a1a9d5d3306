//! Fits cues that have been moved onto their speech to the profile's rules: whole frames, shot changes, gaps and
//! durations. Times held as integers are in frames.

use std::ops::Range;

use crate::check::Rules;
use crate::timeline::{Cue, Duration, Time};

/// A cue at its new place, with the times that it had in the file. They are `None` for a cue that conforming added.
pub type Placed = (Cue, Option<Range<Time>>);

/// Fits the cues to the profile, and returns them in order of time.
pub fn fit(mut placed: Vec<Placed>, shots: &[Time], duration: Option<Duration>, rules: &Rules) -> Vec<Cue> {
    placed.sort_by_key(|(cue, _)| cue.start);
    let mut shots = shots.to_vec();
    shots.sort_unstable();
    // A cue that the file showed at the same time as another, elsewhere on the screen, is fitted in a separate row, so
    // that the two may still overlap.
    let (mut main, mut beside) = (Vec::<Placed>::new(), Vec::new());
    for (cue, source) in placed {
        let is_beside = main.last().is_some_and(|(last, last_source)| {
            let sources = source.as_ref().zip(last_source.as_ref());
            last.position != cue.position && sources.is_some_and(|(a, b)| a.start < b.end && b.start < a.end)
        });
        if is_beside { &mut beside } else { &mut main }.push((cue, source));
    }
    let mut all = Vec::new();
    for row in [main, beside] {
        let mut cues: Vec<Cue> = row.into_iter().map(|(cue, _)| cue).collect();
        fit_in_turn(&mut cues, &shots, duration, rules);
        all.append(&mut cues);
    }
    all.sort_by_key(|cue| cue.start);
    all
}

/// Fits cues that show one after another.
fn fit_in_turn(cues: &mut [Cue], shots: &[Time], duration: Option<Duration>, rules: &Rules) {
    let (rate, profile) = (rules.rate, &rules.profile);
    let (gap, least) = (rules.frames_at_least(profile.min_gap), rules.frames_at_least(profile.min_duration).max(1));
    let most = rules.frames_at_most(profile.max_duration).max(least);
    let first = rules.frames_at_least(profile.start_margin);
    let last = duration.map_or(i64::MAX / 2, |length| rate.frames_within(length));

    let on_shot = |cue: &Cue| rules.start_at_shot(cue.start, shots).filter(|&shot| shot < cue.end);
    let wanted: Vec<i64> = cues.iter().map(|cue| rate.nearest_frame(on_shot(cue).unwrap_or(cue.start))).collect();
    let starts = spread(&wanted, least + gap, first, last - least);
    for (index, cue) in cues.iter_mut().enumerate() {
        let (start, limit) = (starts[index], starts.get(index + 1).map_or(last, |next| next - gap));
        let end = rate.nearest_frame(cue.end).min(limit).clamp(start + least, start + most);
        let at_shot = rules.end_at_shot(rate.time_of(end), shots).map(|time| rate.nearest_frame(time));
        let end = at_shot.filter(|end| (start + least..=limit.min(start + most)).contains(end)).unwrap_or(end);
        (cue.start, cue.end) = (rate.time_of(start), rate.time_of(end));
    }
}

/// The starts nearest to those `wanted` that are at least `pitch` apart, from `first` on and if possible up to `last`.
/// Crowded cues move both ways from their middle (isotonic regression, by pooling adjacent violators).
fn spread(wanted: &[i64], pitch: i64, first: i64, last: i64) -> Vec<i64> {
    // Each pool holds the sum and the count of its starts, after `index * pitch` is subtracted from each.
    let mut pools: Vec<(i64, i64)> = Vec::new();
    for (start, index) in wanted.iter().zip(0..) {
        let mut pool = (start - index * pitch, 1);
        while let Some(before) = pools.pop_if(|before| before.0.div_euclid(before.1) > pool.0.div_euclid(pool.1)) {
            pool = (pool.0 + before.0, pool.1 + before.1);
        }
        pools.push(pool);
    }
    let highest = last - pitch * (wanted.len() as i64 - 1);
    let levels = pools.into_iter().flat_map(|(sum, count)| std::iter::repeat_n(sum.div_euclid(count), count as usize));
    levels.zip(0..).map(|(level, index)| level.min(highest).max(first) + index * pitch).collect()
}
