//! Packs the 32 ms frames that the voice detector kept into "windows": pieces of sound short enough for a recognition
//! engine, cut at pauses. Long pauses have been dropped, so it also converts between places in a window and times in
//! the programme.
//!
//! The "cut" is where the next window starts. A window runs a little past it, so that the engine hears how its last
//! sentence goes on.

use std::ops::Range;

use super::voice::{self, FRAME_SAMPLES, Frame, frames_in};
use crate::media::{SAMPLE_RATE, duration_of};
use crate::timeline::Time;

/// A window that is cut at a pause this long needs no overlap with the next.
const FULL_STOP_FRAMES: usize = frames_in(2.5);
/// In choosing a cut, a pause twice as long is preferred even if it comes this much earlier.
const FRAMES_FOR_A_DOUBLING: f32 = frames_in(0.8) as f32;
const SHORTEST_PAUSE_FRAMES: usize = 2;

/// The windows that suit an engine, in frames.
#[derive(Clone, Debug)]
pub struct WindowSize {
    pub longest: usize,
    pub earliest_cut: usize,
    /// How far a window runs on after its cut: a few words.
    pub overlap: Range<usize>,
}

#[derive(Clone)]
pub struct Window {
    pub frames: Vec<Frame>,
    /// The frame of the programme at which the next window starts.
    pub next: usize,
}

impl Window {
    /// When the next window starts.
    pub fn until(&self) -> Time {
        Time::ZERO + duration_of(self.next * FRAME_SAMPLES, SAMPLE_RATE)
    }

    /// How many of its frames come before the next window's first.
    pub fn own(&self) -> usize {
        self.frames.partition_point(|frame| frame.index < self.next)
    }
}

/// A stretch with no voice.
#[derive(Clone, Debug)]
pub struct Pause {
    /// Its place among the frames that were kept.
    pub frames: Range<usize>,
    /// Its length in frames of the programme, counting those that were dropped.
    pub length: usize,
    /// The best frame to start after the pause from: the first after those dropped, or its middle.
    pub cut: usize,
}

pub fn pauses(frames: &[Frame]) -> Vec<Pause> {
    let (mut pauses, mut start) = (Vec::new(), 0);
    for run in frames.chunk_by(|a, b| a.is_voiced == b.is_voiced) {
        let (range, length) = (start..start + run.len(), run[run.len() - 1].index - run[0].index + 1);
        if !run[0].is_voiced && length >= SHORTEST_PAUSE_FRAMES {
            let seam = run.windows(2).position(|pair| pair[1].index != pair[0].index + 1);
            pauses.push(Pause {
                cut: start + seam.map_or(run.len() / 2, |seam| seam + 1),
                frames: range.clone(),
                length,
            });
        }
        start = range.end;
    }
    pauses
}

/// The frames' sound end to end, at a level that the engines hear well.
pub fn sound(frames: &[Frame]) -> Vec<f32> {
    let samples = || frames.iter().flat_map(|frame| &frame.samples);
    let gain = voice::gain_for(voice::peak(samples()));
    samples().map(|sample| sample * gain).collect()
}

/// The programme times of a range of samples in the frames' [`sound`].
pub fn times(frames: &[Frame], samples: &Range<usize>) -> Range<Time> {
    let time = |sample: usize, frame: usize| {
        let frame = frame.min(frames.len() - 1);
        frames[frame].start()
            + duration_of(sample.saturating_sub(frame * FRAME_SAMPLES).min(FRAME_SAMPLES), SAMPLE_RATE)
    };
    let last = samples.end.saturating_sub(1).max(samples.start);
    time(samples.start, samples.start / FRAME_SAMPLES)..time(samples.end, last / FRAME_SAMPLES)
}

/// The sample of the frames' [`sound`] at a programme time. A time in a dropped pause gives the sample after the pause.
pub fn sample_at(frames: &[Frame], time: Time) -> usize {
    let sample = (time.seconds().max(0.0) * SAMPLE_RATE as f64).round() as usize;
    match frames.binary_search_by_key(&(sample / FRAME_SAMPLES), |frame| frame.index) {
        Ok(frame) => frame * FRAME_SAMPLES + sample % FRAME_SAMPLES,
        Err(frame) => frame * FRAME_SAMPLES,
    }
}

/// The frames that hold some of a stretch of the programme.
pub fn frames_within(frames: &[Frame], times: Range<Time>) -> Range<usize> {
    let start = sample_at(frames, times.start) / FRAME_SAMPLES;
    start..sample_at(frames, times.end).div_ceil(FRAME_SAMPLES).max(start)
}

/// Where in the programme some frames are.
pub fn frame_times(frames: &[Frame], range: &Range<usize>) -> Range<Time> {
    times(frames, &(range.start * FRAME_SAMPLES..range.end * FRAME_SAMPLES))
}

/// As [`times`], for a word. A word that spans dropped frames is trimmed to its longest unbroken part.
pub fn word_times(frames: &[Frame], samples: &Range<usize>) -> Range<Time> {
    let own = frames
        .get(samples.start / FRAME_SAMPLES..samples.end.div_ceil(FRAME_SAMPLES).min(frames.len()))
        .unwrap_or_default();
    let whole = times(frames, samples);
    match own.chunk_by(|a, b| a.index + 1 == b.index).max_by_key(|side| side.len()) {
        Some(side @ [first, ..]) => {
            whole.start.max(first.start())
                ..whole.end.min(first.start() + duration_of(side.len() * FRAME_SAMPLES, SAMPLE_RATE))
        }
        _ => whole,
    }
}

/// The place in `range` where a cut does least harm: in a pause, the longer and the later the better.
pub fn best_cut(frames: &[Frame], range: Range<usize>) -> usize {
    let worth =
        |pause: &Pause| (pause.length.min(FULL_STOP_FRAMES) as f32).log2() + pause.cut as f32 / FRAMES_FOR_A_DOUBLING;
    let pause = pauses(frames)
        .into_iter()
        .filter(|pause| range.contains(&pause.cut))
        .max_by(|a, b| worth(a).total_cmp(&worth(b)));
    pause.map_or_else(|| quietest(frames, range), |pause| pause.cut)
}

/// The quietest frame in the last second of `range`.
fn quietest(frames: &[Frame], range: Range<usize>) -> usize {
    let last_second = range.start.max(range.end.saturating_sub(frames_in(1.0)))..range.end;
    last_second.min_by(|&a, &b| frames[a].energy().total_cmp(&frames[b].energy())).unwrap_or(range.start)
}

pub struct Packer {
    size: WindowSize,
    frames: Vec<Frame>,
}

impl Packer {
    pub fn new(size: WindowSize) -> Self {
        Self { size, frames: Vec::new() }
    }

    /// Gives a window whenever one is full.
    pub fn push(&mut self, frame: Frame) -> Option<Window> {
        self.frames.push(frame);
        let (frames, WindowSize { longest, earliest_cut, overlap }) = (&self.frames, &self.size);
        if frames.len() <= *longest {
            return None;
        }
        let cut = best_cut(frames, *earliest_cut..longest - overlap.start);
        let is_full_stop = frames[cut].index - frames[cut - 1].index >= FULL_STOP_FRAMES;
        let end = if is_full_stop {
            cut
        } else {
            best_cut(frames, cut + overlap.start..(longest + 1).min(cut + overlap.end))
        };
        let window = Window { frames: frames[..end].into(), next: frames[cut].index };
        self.frames.drain(..cut);
        Some(window)
    }

    /// Gives the frames that are left as a last window.
    pub fn finish(&mut self) -> Option<Window> {
        Some(Window { next: self.frames.last()?.index + 1, frames: std::mem::take(&mut self.frames) })
    }

    /// All of `frames` as windows, each made only when it is asked for.
    pub fn windows(mut self, frames: impl IntoIterator<Item = Frame>) -> impl Iterator<Item = Window> {
        let mut frames = frames.into_iter().fuse();
        std::iter::from_fn(move || frames.find_map(|frame| self.push(frame)).or_else(|| self.finish()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        /// Each stretch is some frames of voice, some of pause, and some dropped.
        #[test]
        fn windows_fit_their_size_and_leave_out_no_frame(
            stretches in prop::collection::vec((1..1200usize, 0..20usize, 0..200usize), 1..12), longest in 200..1000usize,
        ) {
            let (mut frames, mut index) = (Vec::new(), 0);
            for (voiced, silent, dropped) in stretches {
                frames.extend((0..voiced + silent).map(|frame| Frame { is_voiced: frame < voiced, ..Frame::silent(index + frame) }));
                index += voiced + silent + dropped;
            }
            let all: Vec<usize> = frames.iter().map(|frame| frame.index).collect();
            let size = WindowSize { longest, earliest_cut: longest / 2, overlap: 30..90 };
            let windows: Vec<Window> = Packer::new(size).windows(frames).collect();
            prop_assert!(windows.iter().all(|window| window.frames.len() <= longest));
            let own = windows.iter().flat_map(|window| window.frames.iter().map(|frame| frame.index).filter(|&index| index < window.next));
            prop_assert_eq!(own.collect::<Vec<_>>(), all);
        }
    }
}
