//! Matches cues to speech by voice activity alone, for subtitles in another language.
//!
//! Cues tend to start where a phrase starts, to end where one ends, and to show while someone speaks. A Viterbi search
//! over offsets finds the scenes, which are runs of cues that do so at one offset. Scores are log-likelihood ratios
//! against a random match.

use std::ops::Range;

use super::anchors::CueTerms;
use super::scenes::{Scene, usual_speeds};
use super::terms::HeardTerms;

/// Time is counted in ticks of a tenth of a second.
const TICKS_A_SECOND: f64 = 10.0;
/// A scene may have moved this many seconds, beyond the difference in length between the file and the programme.
const LARGEST_MOVE: f64 = 1200.0;
/// That difference in length counts for at most this many seconds.
const LARGEST_LENGTH_DIFFERENCE: f64 = 3.0 * 3600.0;
/// How far a cue's start and end usually are from those of its phrase, in seconds.
const START_SPREAD: f64 = 0.2;
const END_SPREAD: f64 = 0.45;
/// The share of cues whose start or end is not at the edge of a phrase.
const MID_PHRASE: f32 = 0.35;
/// A cue's end is often the same pause as the next one's start, so it counts for less.
const END_WEIGHT: f32 = 0.5;
/// The cost of a cue that shows wholly in silence. A pause shorter than `BREATH` seconds is not silence.
const SILENCE_COST: f32 = 3.0;
const BREATH: f64 = 1.0;
/// The cost of starting a new scene, at another offset.
const SCENE_COST: f32 = 16.0;
/// The speed is chosen on this many cues from the middle of the file. Any speed but 1 must score `SPEED_COST` more.
const SPEED_SAMPLE: usize = 150;
const SPEED_COST: f32 = 3.0;
/// Those few cues cannot tell apart speeds that differ by less than this, so each of those is tried on the whole file.
const CLOSE_SPEEDS: f64 = 0.002;
/// A match is accepted if it scores this much more than twice the score of a random match.
const LEAST_SCORE: f32 = 4.0;
/// Two scenes whose offsets are this close, in seconds, are one.
const SAME_OFFSET: f64 = 0.35;

/// For each tick of the programme, the score of a cue that starts there and of one that ends there,
/// and the ticks of silence before it.
struct Activity {
    starts: Vec<f32>,
    ends: Vec<f32>,
    silence: Vec<f32>,
}

/// The speed and the scenes, or `None` if the cues follow the speech no better than a random match.
pub fn fit(cues: &[CueTerms], heard: &HeardTerms) -> Option<(f64, Vec<Scene>)> {
    let spoken: Vec<(usize, &CueTerms)> = cues.iter().enumerate().filter(|(_, cue)| cue.is_speech).collect();
    let activity = Activity::new(heard)?;
    let (first, last) = (spoken.first()?.1.start, spoken.last()?.1.end);
    let search = |sample: &[(usize, &CueTerms)], speed: f64| {
        let at_start = heard.said[0].start - speed * first;
        let at_end = heard.said[heard.said.len() - 1].end - speed * last;
        let at_end = at_end.clamp(at_start - LARGEST_LENGTH_DIFFERENCE, at_start + LARGEST_LENGTH_DIFFERENCE);
        let offsets = tick(at_start.min(at_end) - LARGEST_MOVE)..tick(at_start.max(at_end) + LARGEST_MOVE);
        let (score, scenes) = activity.search(sample, speed, offsets);
        (score - SPEED_COST * f32::from(speed != 1.0), speed, scenes)
    };
    let by_score = |a: &(f32, f64, Vec<Scene>), b: &(f32, f64, Vec<Scene>)| a.0.total_cmp(&b.0);
    let sample = &spoken[spoken.len().saturating_sub(SPEED_SAMPLE) / 2..][..spoken.len().min(SPEED_SAMPLE)];
    let (_, rough, _) = usual_speeds().into_iter().map(|speed| search(sample, speed)).max_by(by_score)?;
    let close = usual_speeds().into_iter().filter(|speed| (speed - rough).abs() < CLOSE_SPEEDS);
    let (score, speed, scenes) = close.map(|speed| search(&spoken, speed)).max_by(by_score)?;
    // The same cues played backwards have the same rhythm and match nothing, so their score is that of a random match.
    let mirror = |cue: &CueTerms| CueTerms {
        start: first + last - cue.end,
        end: first + last - cue.start,
        terms: Vec::new(),
        is_speech: true,
    };
    let mirrored: Vec<CueTerms> = spoken.iter().rev().map(|(_, cue)| mirror(cue)).collect();
    let (random_score, ..) = search(&mirrored.iter().enumerate().collect::<Vec<_>>(), speed);
    let scenes = activity.without_overlaps(scenes, cues, speed);
    let placed: usize = scenes.iter().map(|scene| scene.cues.len()).sum();
    (score >= LEAST_SCORE + 2.0 * random_score.max(0.0) && 2 * placed >= spoken.len()).then_some((speed, scenes))
}

fn tick(seconds: f64) -> i64 {
    (seconds * TICKS_A_SECOND).round() as i64
}

impl Activity {
    fn new(heard: &HeardTerms) -> Option<Self> {
        /// The programme is cut at two days, so that a corrupt word time cannot make the arrays huge.
        const MOST_TICKS: i64 = 48 * 36_000;
        let length = tick(heard.said.last()?.end + 10.0).clamp(1, MOST_TICKS) as usize;
        let index = |seconds: f64| tick(seconds).clamp(0, length as i64) as usize;
        let (mut starts, mut ends, mut is_voiced) = (vec![0.0; length], vec![0.0; length], vec![false; length]);
        let spread = |density: &mut [f32], at: f64, width: f64, height: f64| {
            let ticks = index(at - 3.0 * width)..index(at + 3.0 * width);
            for (value, tick) in density[ticks.clone()].iter_mut().zip(ticks) {
                let distance = (tick as f64 / TICKS_A_SECOND - at) / width;
                *value = value.max((height * (-distance * distance / 2.0).exp()) as f32);
            }
        };
        for (at, said) in heard.said.iter().enumerate() {
            is_voiced[index(said.start - BREATH / 2.0)..index(said.end + BREATH)].fill(true);
            let next_boundary = heard.said.get(at + 1).map_or(4.0, |next| next.boundary);
            spread(&mut starts, said.start, START_SPREAD, said.boundary.powi(2));
            // A cue stays a little after its speech.
            spread(&mut ends, said.end + END_SPREAD / 2.0, END_SPREAD, next_boundary.powi(2));
        }
        let voiced = is_voiced.iter().filter(|&&voiced| voiced).count().max(1) as f32;
        for (density, weight) in [(&mut starts, 1.0), (&mut ends, END_WEIGHT)] {
            let mean = (density.iter().sum::<f32>() / voiced).max(f32::MIN_POSITIVE);
            density
                .iter_mut()
                .for_each(|value| *value = weight * (MID_PHRASE + (1.0 - MID_PHRASE) * *value / mean).ln());
        }
        let silence = is_voiced.iter().scan(0.0, |count, &voiced| {
            *count += f32::from(!voiced);
            Some(*count)
        });
        Some(Self { starts, ends, silence: silence.collect() })
    }

    /// Removes overlaps between scenes. A scene that lies mostly on a longer one is a false match, and is dropped. Two
    /// whose ends overlap are cut apart where the fewest good cues are lost.
    fn without_overlaps(&self, mut scenes: Vec<Scene>, cues: &[CueTerms], speed: f64) -> Vec<Scene> {
        let start = |scene: &Scene, index: usize| speed * cues[index].start + scene.offset;
        let span = |scene: &Scene| start(scene, scene.cues.start)..start(scene, scene.cues.end - 1);
        scenes.sort_by_key(|scene| std::cmp::Reverse(scene.cues.len()));
        let mut kept: Vec<Scene> = Vec::new();
        for scene in scenes {
            let own = span(&scene);
            let shared =
                kept.iter().map(span).map(|other| (own.end.min(other.end) - own.start.max(other.start)).max(0.0));
            if 2.0 * shared.sum::<f64>() < own.end - own.start {
                kept.push(scene);
            }
        }
        kept.sort_by(|a, b| span(a).start.total_cmp(&span(b).start));
        for at in 1..kept.len() {
            let (left, right) = (kept[at - 1].clone(), kept[at].clone());
            let score =
                |scene: &Scene, index| self.starts.get(tick(start(scene, index)) as usize).copied().unwrap_or(0.0);
            // The right scene resumes with its first cue that follows the left scene's last.
            let resumes = |end: usize| {
                let after = speed * (cues[end - 1].start + cues[end - 1].end) / 2.0 + left.offset;
                right.cues.clone().find(|&index| start(&right, index) > after).unwrap_or(right.cues.end - 1)
            };
            let lost = |end: usize| {
                let from_right = (right.cues.start..resumes(end)).map(|index| score(&right, index));
                (end..left.cues.end).map(|index| score(&left, index)).chain(from_right).sum::<f32>()
            };
            let ends = (left.cues.start + 1..=left.cues.end)
                .filter(|&end| end == left.cues.end || start(&left, end) > span(&right).start - 1.0);
            let end = ends.min_by(|&a, &b| lost(a).total_cmp(&lost(b))).unwrap_or(left.cues.end);
            (kept[at - 1].cues.end, kept[at].cues.start) = (end, resumes(end));
        }
        kept.sort_by_key(|scene| scene.cues.start);
        kept.dedup_by(|next, last| {
            let goes_on = (next.offset - last.offset).abs() < SAME_OFFSET;
            last.cues.end = if goes_on { next.cues.end } else { last.cues.end };
            goes_on
        });
        kept
    }

    /// The best scenes at one speed, and their score. `offsets` are in ticks.
    fn search(&self, cues: &[(usize, &CueTerms)], speed: f64, offsets: Range<i64>) -> (f32, Vec<Scene>) {
        let count = (offsets.end - offsets.start) as usize;
        // For each offset: the score of the best path that has reached it, and the cue at which that path came to it.
        let (mut totals, mut entered) = (vec![f32::MIN; count], vec![0_u32; count]);
        // For each cue: the last scene of the best path, if that ends with this cue.
        let (mut best, mut last_scenes) = (0.0, Vec::with_capacity(cues.len()));
        for (index, (_, cue)) in cues.iter().enumerate() {
            let (start, end) = (tick(speed * cue.start) + offsets.start, tick(speed * cue.end) + offsets.start);
            let end = end.max(start + 1);
            let from = (-start).clamp(0, count as i64);
            let inside = from as usize..(self.starts.len() as i64 - end).clamp(from, count as i64) as usize;
            totals[..inside.start].fill(f32::MIN);
            totals[inside.end..].fill(f32::MIN);
            if inside.is_empty() {
                last_scenes.push(None);
                continue;
            }
            let [at_start, at_end] =
                [start, end].map(|tick| (tick + from) as usize..(tick + from) as usize + inside.len());
            let (fresh, silence_cost) = (best - SCENE_COST, SILENCE_COST / (end - start) as f32);
            let edges = self.starts[at_start.clone()].iter().zip(&self.ends[at_end.clone()]);
            let silences = self.silence[at_start].iter().zip(&self.silence[at_end]);
            let states = totals[inside.clone()].iter_mut().zip(&mut entered[inside.clone()]);
            let mut improves = false;
            for ((total, entered), ((start, end), (before, after))) in states.zip(edges.zip(silences)) {
                let is_fresh = *total < fresh;
                *entered = if is_fresh { index as u32 } else { *entered };
                *total = if is_fresh { fresh } else { *total } + start + end - silence_cost * (after - before);
                improves |= *total > best;
            }
            let mut leader = None;
            for (at, &total) in totals.iter().enumerate().filter(|_| improves) {
                if total > best {
                    (best, leader) = (total, Some(at));
                }
            }
            last_scenes.push(leader.map(|at| (entered[at] as usize, offsets.start + at as i64)));
        }
        let (mut scenes, mut end) = (Vec::new(), cues.len());
        while let Some((last, (first, offset))) = (0..end).rev().find_map(|at| Some((at, last_scenes[at]?))) {
            let offset = offset as f64 / TICKS_A_SECOND;
            scenes.push(Scene { cues: cues[first].0..cues[last].0 + 1, offset, wanders: false });
            end = first;
        }
        scenes.reverse();
        (best, scenes)
    }
}
