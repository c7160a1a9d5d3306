//! Finds the stretches of music where nobody speaks, so that a subtitle can mark them.
//!
//! Music holds its notes, then moves on to others: the peaks of its spectrum last an eighth of a second, but not two
//! seconds. Applause, wind and traffic have no lasting peaks; hum and line-up tone never change theirs.

use std::collections::VecDeque;
use std::ops::Range;

use super::mel::Spectrum;
use crate::media::{SAMPLE_RATE, duration_of};
use crate::timeline::{Duration, Event, EventKind, Time};

/// 128 ms: long enough to part neighbouring notes.
const SLICE_SAMPLES: usize = 2048;
/// From 80 Hz to 3 kHz, where melody and harmony are.
const BINS: Range<usize> = 10..384;
/// A bin's level is measured against the mean of this many on each side.
const NEIGHBOURS: usize = 8;
/// Power under this share of the loudest bin's (-50 dB) is only leakage and rounding.
const FLOOR: f32 = 1e-5;
/// A slice whose mean power is under this (-60 dBFS) is taken to have no peaks.
const INAUDIBLE: f32 = 1e-6;
/// To see whether the notes change, a slice is compared with the one this many slices (two seconds) before it.
const LATER_SLICES: usize = 16;
/// About two seconds are judged together.
const BLOCK_SLICES: usize = 16;
/// In a block of music, the mean correlation of peaks from one slice to the next is at least this.
const HELD: f32 = 0.3;
/// In a block of music, the correlation across `LATER_SLICES` is lower than that by at least this.
const CHANGED: f32 = 0.08;
/// A shorter stretch is a sting, which no subtitle marks.
const SHORTEST: Duration = Duration::from_millis(5000);

pub struct MusicDetector {
    spectrum: Spectrum,
    waiting: Vec<f32>,
    recent: VecDeque<Vec<f32>>,
    /// For each slice of the block: its correlation with the one before, and with a much earlier one.
    correlations: Vec<(f32, f32)>,
    is_music: Vec<bool>,
}

impl MusicDetector {
    pub fn new() -> Self {
        Self {
            spectrum: Spectrum::new(SLICE_SAMPLES),
            waiting: Vec::new(),
            recent: VecDeque::new(),
            correlations: Vec::new(),
            is_music: Vec::new(),
        }
    }

    pub fn push(&mut self, samples: &[f32]) {
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.extend(samples);
        waiting.chunks_exact(SLICE_SAMPLES).for_each(|slice| self.slice(slice));
        waiting.drain(..waiting.len() - waiting.len() % SLICE_SAMPLES);
        self.waiting = waiting;
    }

    fn slice(&mut self, samples: &[f32]) {
        let is_audible = samples.iter().map(|sample| sample * sample).sum::<f32>() > INAUDIBLE * samples.len() as f32;
        let peaks = if is_audible { peaks(self.spectrum.powers(samples)) } else { Vec::new() };
        let correlation =
            |other: Option<&Vec<f32>>| other.map_or(0.0, |other| other.iter().zip(&peaks).map(|(a, b)| a * b).sum());
        self.correlations.push((correlation(self.recent.back()), correlation(self.recent.front())));
        self.recent.push_back(peaks);
        self.recent.drain(..self.recent.len().saturating_sub(LATER_SLICES));

        if self.correlations.len() == BLOCK_SLICES {
            let (next, later) =
                self.correlations.drain(..).fold((0.0, 0.0), |sums, slice| (sums.0 + slice.0, sums.1 + slice.1));
            let (next, later) = (next / BLOCK_SLICES as f32, later / BLOCK_SLICES as f32);
            self.is_music.push(next >= HELD && next - later >= CHANGED);
        }
    }

    /// Whether any block sounded like music, even a sting that is too short to be marked.
    pub fn has_heard_any(&self) -> bool {
        self.is_music.contains(&true)
    }

    /// Where two blocks or more in a row sounded like music. One alone may be a bell or a telephone.
    pub fn blocks(&self) -> Vec<Range<Time>> {
        let runs = super::doubt::runs(&self.is_music, |&is_music| is_music).into_iter();
        runs.filter(|run| run.len() > 1).map(|run| time(run.start)..time(run.end)).collect()
    }

    /// The stretches of music that lie between those that are `taken` by a voice.
    pub fn finish(self, mut taken: Vec<Range<Time>>) -> Vec<Event> {
        taken.sort_by_key(|stretch| stretch.start);
        // Each block is smoothed by a majority vote of the five blocks centred on it.
        let around = |block: usize| &self.is_music[block.saturating_sub(2)..self.is_music.len().min(block + 3)];
        let smoothed: Vec<bool> = (0..self.is_music.len())
            .map(|block| 2 * around(block).iter().filter(|&&is| is).count() > around(block).len())
            .collect();
        let (mut events, mut voice) = (Vec::new(), taken.into_iter().peekable());
        let mut free = Time::ZERO;
        for run in super::doubt::runs(&smoothed, |&is_music| is_music) {
            let end = time(run.end);
            free = free.max(time(run.start));
            while free < end {
                let next = voice.next_if(|next| next.start < end).unwrap_or(end..end);
                if next.start - free >= SHORTEST {
                    events.push(Event { kind: EventKind::Music, start: free, end: next.start });
                }
                free = free.max(next.end);
            }
        }
        events
    }
}

/// When a block starts.
fn time(block: usize) -> Time {
    Time::ZERO + duration_of(block * BLOCK_SLICES * SLICE_SAMPLES, SAMPLE_RATE)
}

/// How far each bin stands above its neighbours, as a vector of length 1.
fn peaks(powers: &[f32]) -> Vec<f32> {
    let powers = &powers[BINS.start - NEIGHBOURS..BINS.end + NEIGHBOURS];
    let floor = FLOOR * powers.iter().copied().fold(f32::MIN_POSITIVE / FLOOR, f32::max);
    let levels: Vec<f32> = powers.iter().map(|power| (power + floor).ln()).collect();
    let heights = levels
        .windows(2 * NEIGHBOURS + 1)
        .map(|around| around[NEIGHBOURS] - around.iter().sum::<f32>() / around.len() as f32);
    super::vector::direction(&heights.collect::<Vec<_>>())
}
