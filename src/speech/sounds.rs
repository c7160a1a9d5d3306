//! Finds the sounds that may need a cue: loud ones, which stand out from what is around them, where there is neither
//! speech nor music. It cannot tell what they are.

use std::ops::Range;

use crate::media::{SAMPLE_RATE, duration_of};
use crate::timeline::{Duration, Event, EventKind, Time, Word};

/// The level is measured in slices of this many samples, which is 50 ms.
const SLICE_SAMPLES: usize = 800;
const SLICES_A_SECOND: usize = SAMPLE_RATE / SLICE_SAMPLES;
/// A sound is loud if its peak comes within this many decibels of the level of speech.
const LOUD_DB: f32 = 6.0;
/// A sound lasts while it stays within this many decibels of the level of speech.
const AUDIBLE_DB: f32 = 14.0;
/// A sound is distinct if it rises this many decibels over the background of the two seconds before it.
const DISTINCT_DB: f32 = 12.0;
/// Words' times are this uncertain, and a breath or an echo lies this close to them.
const AROUND_SPEECH: Duration = Duration::from_millis(300);
/// Knocks or bursts of laughter this close together are one sound.
const JOINED_SLICES: usize = SLICES_A_SECOND;
/// A sound with fewer slices than this is a click, and is ignored.
const SHORTEST_SLICES: usize = 4;

/// The programme's level, slice by slice, in decibels.
#[derive(Default)]
pub struct Levels {
    decibels: Vec<f32>,
    energy: f32,
    samples: usize,
}

impl Levels {
    pub fn push(&mut self, samples: &[f32]) {
        for sample in samples {
            (self.energy, self.samples) = (self.energy + sample * sample, self.samples + 1);
            if self.samples == SLICE_SAMPLES {
                self.decibels.push(10.0 * (self.energy / SLICE_SAMPLES as f32 + 1e-10).log10());
                (self.energy, self.samples) = (0.0, 0);
            }
        }
    }

    /// `words` set the level of speech, and no sound is looked for in them or in what is otherwise `explained`.
    pub fn sounds(&self, words: &[Word], explained: &[Range<Time>]) -> Vec<Event> {
        let levels = &self.decibels;
        let slice = |time: Time| ((time.seconds() * SLICES_A_SECOND as f64) as usize).min(levels.len());
        let slices = |start: Time, end: Time| slice(start)..slice(end.max(start));
        let spoken = words.iter().flat_map(|word| &levels[slices(word.start, word.end)]);
        let Some(speech) = quantile(spoken.copied().collect(), 0.5) else { return Vec::new() };
        let mut is_free = vec![true; levels.len()];
        for taken in words.iter().map(|word| word.start..word.end).chain(explained.iter().cloned()) {
            is_free[slices(taken.start - AROUND_SPEECH, taken.end + AROUND_SPEECH)].fill(false);
        }
        let audible: Vec<usize> =
            (0..levels.len()).filter(|&at| is_free[at] && levels[at] >= speech - AUDIBLE_DB).collect();
        let time = |slice: usize| Time::ZERO + duration_of(slice * SLICE_SAMPLES, SAMPLE_RATE);
        let event = |sound: &[usize]| {
            let (first, last) = (sound[0], sound[sound.len() - 1]);
            let peak = quantile(sound.iter().map(|&at| levels[at]).collect(), 0.9)?;
            let background = quantile(levels[first.saturating_sub(2 * SLICES_A_SECOND)..first].to_vec(), 0.1)?;
            let is_sound =
                sound.len() >= SHORTEST_SLICES && peak >= speech - LOUD_DB && peak >= background + DISTINCT_DB;
            is_sound.then(|| Event { kind: EventKind::Sound, start: time(first), end: time(last + 1) })
        };
        audible.chunk_by(|&a, &b| b - a <= JOINED_SLICES && !is_free[a..b].contains(&false)).filter_map(event).collect()
    }
}

fn quantile(mut levels: Vec<f32>, share: f32) -> Option<f32> {
    let index = (share * levels.len().checked_sub(1)? as f32) as usize;
    Some(*levels.select_nth_unstable_by(index, f32::total_cmp).1)
}
