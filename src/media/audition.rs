//! Decodes excerpts of a programme's tracks and has a [`Listener`] judge their speech and language. `tracks` uses this
//! to choose the main sound where neither the job's options nor the file's tags say which it is.

use std::path::Path;

use super::downmix::{Mix, dot};
use super::ffmpeg::Plan;
use super::plain;
use super::probe::Probe;
use crate::error::Result;
use crate::progress::Progress;
use crate::timeline::Duration;

const EXCERPTS: i64 = 4;
const EXCERPT_LENGTH: Duration = Duration::from_millis(20_000);
/// Two channels that correlate this well, in or out of phase, are one mix.
const SAME_SOUND: f32 = 0.9;
/// Two channels may carry two language versions if both have a voice at once, for this share of the time that the one
/// with less speech speaks. An interview with a person on each channel has far less overlap.
const SIMULTANEOUS_SHARE: f32 = 0.5;

/// Judges excerpts of sound.
pub trait Listener {
    /// For how many seconds a voice is heard.
    fn voice_seconds(&mut self, samples: &[f32]) -> Result<f32>;
    /// The language that is spoken first, if it can be told.
    fn language(&mut self, samples: &[f32]) -> Result<Option<&'static str>>;
}

pub struct Audition<'a> {
    pub path: &'a Path,
    pub probe: &'a Probe,
    pub listener: &'a mut dyn Listener,
    pub progress: &'a Progress,
}

impl Audition<'_> {
    /// For each mix of a track, a few excerpts spread through the programme, joined end to end.
    pub fn excerpts<const N: usize>(&self, track: usize, mixes: [Mix; N]) -> Result<[Vec<f32>; N]> {
        let whole = EXCERPT_LENGTH * EXCERPTS;
        let stretches = match self.probe.duration.filter(|&duration| duration > whole) {
            Some(duration) => (1..=EXCERPTS)
                .map(|index| ((duration - EXCERPT_LENGTH) * index / (EXCERPTS + 1), EXCERPT_LENGTH))
                .collect(),
            None => vec![(Duration::ZERO, whole)],
        };
        let mut excerpts = std::array::from_fn(|_| Vec::new());
        for (start, length) in stretches {
            let pieces = match self.probe.is_plain {
                true => plain::excerpts(self.path, &mixes, start, length)?,
                false => Plan::excerpts(self.path, self.probe, track, &mixes, start..start + length, self.progress)?,
            };
            excerpts.iter_mut().zip(pieces).for_each(|(excerpt, piece)| excerpt.extend(piece));
        }
        Ok(excerpts)
    }

    /// If a track of two channels has a different language on each, the channel with `language`, or else the first.
    pub fn dual_mono_channel(&mut self, track: usize, language: Option<&str>) -> Result<Option<usize>> {
        let [left, right] = self.excerpts(track, [0, 1].map(|channel| Mix::Channels(vec![channel])))?;
        if dot(&left, &right).abs() >= SAME_SOUND * dot(&left, &left).sqrt() * dot(&right, &right).sqrt() {
            return Ok(None);
        }
        let both: Vec<f32> = left.iter().zip(&right).map(|(left, right)| left + right).collect();
        let [on_left, on_right, on_either] = [&left, &right, &both].map(|samples| self.listener.voice_seconds(samples));
        let (on_left, on_right) = (on_left?, on_right?);
        if on_left.min(on_right) == 0.0 || on_left + on_right - on_either? < SIMULTANEOUS_SHARE * on_left.min(on_right)
        {
            return Ok(None);
        }
        let spoken = [self.listener.language(&left)?, self.listener.language(&right)?];
        let differ = matches!(spoken, [Some(left), Some(right)] if left != right);
        Ok(spoken.iter().position(|&spoken| differ && (language.is_none() || spoken == language)))
    }
}
