//! Whisper's log-mel spectrogram (Radford et al., 2022, section 2.2).

use super::settings::{FRAMES, WINDOW_SAMPLES};
use crate::speech::mel::{Mel, SLICE_SAMPLES};

const FLOOR: f32 = 1e-10;
/// Levels are clamped to this many powers of ten below the window's peak.
const DYNAMIC_RANGE: f32 = 8.0;

/// A row of levels for each 10 ms of a window. Silence follows `samples` to the window's end.
pub fn spectrogram(mel: &Mel, samples: &[f32]) -> Vec<f32> {
    const MARGIN: usize = SLICE_SAMPLES / 2;
    let mut padded = vec![0.0; WINDOW_SAMPLES + 2 * MARGIN];
    padded[MARGIN..][..samples.len()].copy_from_slice(samples);
    for i in 1..=MARGIN {
        padded[MARGIN - i] = padded[MARGIN + i];
        padded[MARGIN + WINDOW_SAMPLES - 1 + i] = padded[MARGIN + WINDOW_SAMPLES - 1 - i];
    }

    let mut levels = mel.powers(&padded[..padded.len().min(samples.len() + MARGIN + SLICE_SAMPLES)]);
    levels.iter_mut().for_each(|level| *level = level.max(FLOOR).log10());
    levels.resize(2 * FRAMES * mel.bands(), FLOOR.log10());
    let lowest = levels.iter().copied().fold(f32::MIN, f32::max) - DYNAMIC_RANGE;
    levels.iter_mut().for_each(|level| *level = (level.max(lowest) + 4.0) / 4.0);
    levels
}
