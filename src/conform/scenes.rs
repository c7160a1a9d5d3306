//! Estimates one speed for a whole subtitle file, and an offset for each scene (a run of cues that move together). It
//! works from the cues' anchors, which are the places where their words were heard.
//!
//! A subtitler starts a cue a little before or after its speech on purpose. Moving a whole scene by one offset keeps
//! that work. Only where the lag "wanders" and no offset fits, as in live subtitles, does a cue go to its own speech.

use std::ops::Range;

use super::anchors::LARGEST_STEP;
use super::median;

/// The frame rates of film and television. A change of speed usually comes from playing one of these at another.
const RATES: [f64; 5] = [24_000.0 / 1001.0, 24.0, 25.0, 30_000.0 / 1001.0, 30.0];
/// Offsets are tried in steps of this many seconds.
const OFFSET_STEP: f64 = 0.1;
/// A cue costs its distance in seconds from its scene's offset, up to this.
const WORST_MISFIT: f64 = 2.5;
/// The cost of starting a new scene, in the same unit.
const SCENE_COST: f64 = 4.5;
/// A speed other than 1 is chosen only if it lowers the cost of the fit by this much.
const SPEED_COST: f64 = 2.0;
/// A scene whose offset is under this many seconds is left where it is, since word times are no more exact than that.
const NEGLIGIBLE_OFFSET: f64 = 0.2;
/// A scene's lag wanders if over a quarter of its cues are this many seconds from its offset.
const WANDERING_MISFIT: f64 = 0.9;
/// It also wanders if half of its cues are this many seconds from its offset.
const WANDERING_SPREAD: f64 = 0.44;
/// Where a step in offset leads into a scene or out of it, it wanders if the median of `SWAY_CUES` cues in a row is
/// usually this many seconds from its offset.
const WANDERING_SWAY: f64 = 0.15;
const SWAY_CUES: usize = 7;
/// A scene's lag also wanders if it has fewer anchors than this, and both its neighbours' offsets are within
/// `SLIGHT_STEP` seconds of its own.
const SHORT_SCENE: usize = 40;
const SLIGHT_STEP: f64 = 3.0;
/// Even under a lag that changes smoothly, cues are about this many seconds from the trend of their neighbours.
const USUAL_MISFIT: f64 = 0.14;
/// A cue moves at most this share of the way from its own speech to that trend.
const MOST_TREND_WEIGHT: f64 = 0.7;
/// The trend at a cue is fitted to this many cues on each side.
const TREND_REACH: usize = 4;
/// A cue further than this many seconds from the trend is taken to be really that early or late.
const LARGEST_CORRECTION: f64 = 3.0;

/// A run of cues that move together: a cue's time in the programme is `speed * time + offset`.
#[derive(Clone, Debug)]
pub struct Scene {
    pub cues: Range<usize>,
    pub offset: f64,
    /// Whether no single offset fits the cues, so that each is moved to its own speech.
    pub wanders: bool,
}

/// A cue's start in the file and the start of its speech, in seconds.
#[derive(Clone, Copy)]
pub struct TimePair {
    pub cue: usize,
    pub shown: f64,
    pub heard: f64,
}

impl TimePair {
    fn offset(&self, speed: f64) -> f64 {
        self.heard - speed * self.shown
    }
}

/// The speeds that one frame rate played at another gives, with 1 first.
pub fn usual_speeds() -> Vec<f64> {
    let mut speeds = vec![1.0];
    for speed in RATES.iter().flat_map(|from| RATES.map(|to| from / to)) {
        if speeds.iter().all(|known: &f64| (known - speed).abs() > 1e-6) {
            speeds.push(speed);
        }
    }
    speeds
}

/// The speed and the scenes that fit `points` best. The points are in the order of the cues, and there is at least one.
pub fn fit(points: &[TimePair]) -> (f64, Vec<Scene>) {
    // Slopes over about a minute are long enough to be steady, and few of them cross a cut.
    let reach = (points.len() / 4).clamp(1, 20);
    let slopes = points.iter().zip(&points[reach.min(points.len())..]).filter(|(a, b)| b.shown > a.shown);
    let rough = median(slopes.map(|(a, b)| (b.heard - a.heard) / (b.shown - a.shown)));
    let rough = if (0.4..2.5).contains(&rough) { rough } else { 1.0 };
    let measured = (0..2).fold(rough, |speed, _| refined(speed, &split(points, speed).0));
    let usual = usual_speeds().into_iter().filter(|&speed| speed == 1.0 || (speed - measured).abs() < 0.01);
    let priced = usual.map(|speed| (speed, SPEED_COST * f64::from(speed != 1.0))).chain([(measured, 2.0 * SPEED_COST)]);
    let fits = priced.map(|(speed, price)| {
        let (parts, cost) = split(points, speed);
        (speed, parts, cost + price)
    });
    let (speed, parts, _) = fits.min_by(|a, b| a.2.total_cmp(&b.2)).expect("1 is always among the speeds");

    let offsets: Vec<f64> = parts.iter().map(|part| offset_of(part, speed)).collect();
    let step = |index: usize, other: usize| offsets.get(other).map(|offset| (offset - offsets[index]).abs());
    let is_wandering = |index: usize| {
        let part = parts[index];
        let misfits = part.iter().filter(|point| (point.offset(speed) - offsets[index]).abs() > WANDERING_MISFIT);
        let steps = [step(index, index.wrapping_sub(1)), step(index, index + 1)];
        let limit = if part.len() < SHORT_SCENE / 4 { LARGEST_STEP } else { SLIGHT_STEP };
        let is_passing = part.len() < SHORT_SCENE && steps.iter().all(|step| step.is_some_and(|step| step < limit));
        let spread = median(part.iter().map(|point| (point.offset(speed) - offsets[index]).abs()));
        // A subtitler's own leads and lags cancel out over a few cues, and a lag that wanders does not.
        let sway = median(part.windows(SWAY_CUES).map(|few| (offset_of(few, speed) - offsets[index]).abs()));
        let is_stepped = steps.iter().flatten().any(|&step| step < LARGEST_STEP);
        let is_scattered = 4 * misfits.count() > part.len() || spread > WANDERING_SPREAD;
        is_scattered || is_passing || (is_stepped && sway > WANDERING_SWAY)
    };
    let wandering: Vec<bool> = (0..parts.len()).map(is_wandering).collect();
    // If much of the file wanders, its steadier parts are only where the lag turns round, so they count as wandering
    // too.
    let wandering_points: usize =
        parts.iter().zip(&wandering).filter(|(_, wandering)| **wandering).map(|(part, _)| part.len()).sum();
    let mostly_wandering = 3 * wandering_points > points.len();
    let scenes = parts.iter().enumerate().map(|(index, part)| {
        let is_still = speed == 1.0 && offsets[index].abs() < NEGLIGIBLE_OFFSET;
        Scene {
            cues: part[0].cue..part[part.len() - 1].cue + 1,
            offset: if is_still { 0.0 } else { offsets[index] },
            wanders: wandering[index] || (mostly_wandering && !is_still),
        }
    });
    let mut scenes: Vec<Scene> = scenes.collect();
    scenes.dedup_by(|next, kept| {
        let goes_on = kept.wanders && next.wanders && (next.offset - kept.offset).abs() < LARGEST_STEP;
        if goes_on {
            (kept.cues.end, kept.offset) = (next.cues.end, next.offset);
        }
        goes_on
    });
    (speed, scenes)
}

/// When each cue of a wandering scene should start. A reworded cue's first word is hard to find, so the start of its
/// speech is averaged with the trend of its neighbours. The more smoothly the lag changes, the more the trend counts.
pub fn starts(points: &[TimePair]) -> Vec<f64> {
    // The trend is a Theil-Sen line, which a few wrong points do not move. The cue itself has no part in it.
    let trend = |index: usize| {
        let near = index.saturating_sub(TREND_REACH)..points.len().min(index + TREND_REACH + 1);
        let near: Vec<TimePair> = near.filter(|&other| other != index).map(|other| points[other]).collect();
        let pairs = near.iter().flat_map(|a| near.iter().filter(|b| b.shown > a.shown).map(move |b| (a, b)));
        let speed = median(pairs.map(|(a, b)| (b.heard - a.heard) / (b.shown - a.shown)));
        speed * points[index].shown + offset_of(&near, speed)
    };
    let trends: Vec<f64> = (0..points.len()).map(trend).collect();
    let misfits = || points.iter().zip(&trends).map(|(point, trend)| trend - point.heard);
    let weight = (USUAL_MISFIT / median(misfits().map(f64::abs))).powi(2).min(MOST_TREND_WEIGHT);
    let has_trend = points.len() > 2 * TREND_REACH;
    let correction = |misfit: f64| if has_trend && misfit.abs() < LARGEST_CORRECTION { weight * misfit } else { 0.0 };
    points.iter().zip(misfits()).map(|(point, misfit)| point.heard + correction(misfit)).collect()
}

fn offset_of(part: &[TimePair], speed: f64) -> f64 {
    median(part.iter().map(|point| point.offset(speed)))
}

/// `speed`, corrected by the least-squares slope that is left within the parts.
fn refined(speed: f64, parts: &[&[TimePair]]) -> f64 {
    let (mut covariance, mut variance) = (0.0, 0.0);
    for part in parts {
        let (offset, centre) = (offset_of(part, speed), median(part.iter().map(|point| point.shown)));
        for point in *part {
            covariance += (point.shown - centre) * (point.offset(speed) - offset).clamp(-1.0, 1.0);
            variance += (point.shown - centre).powi(2);
        }
    }
    if variance > 0.0 { (speed + covariance / variance).clamp(0.4, 2.5) } else { speed }
}

/// Splits the points into parts that each have one offset, and returns the parts and the cost of that fit.
fn split(points: &[TimePair], speed: f64) -> (Vec<&[TimePair]>, f64) {
    let (mut parts, mut cost) = (Vec::new(), 0.0);
    for run in points.chunk_by(|a, b| (a.offset(speed) - b.offset(speed)).abs() <= LARGEST_STEP) {
        // A Viterbi search, whose states are offsets. Each has its cost so far, and the point at which it was entered.
        // Only those within `WORST_MISFIT` of a recent point can be better than a fresh start, so few are kept.
        let mut states: Vec<(i64, f64, usize)> = Vec::new();
        let (mut best, mut entries) = (0.0, Vec::with_capacity(run.len()));
        for (index, point) in run.iter().enumerate() {
            let (offset, fresh) = (point.offset(speed), best + SCENE_COST);
            states.retain(|state| state.1 < fresh);
            let nearest = (offset / OFFSET_STEP).round() as i64;
            for level in nearest - 10..=nearest + 10 {
                if let Err(at) = states.binary_search_by_key(&level, |state| state.0) {
                    states.insert(at, (level, fresh, index));
                }
            }
            for state in &mut states {
                state.1 += (offset - state.0 as f64 * OFFSET_STEP).abs().min(WORST_MISFIT);
            }
            let leader = states.iter().min_by(|a, b| a.1.total_cmp(&b.1)).expect("states were just added");
            best = leader.1;
            entries.push(leader.2);
        }
        let (first, mut end) = (parts.len(), run.len());
        while end > 0 {
            parts.push(&run[entries[end - 1]..end]);
            end = entries[end - 1];
        }
        parts[first..].reverse();
        cost += best;
    }
    (parts, cost)
}
