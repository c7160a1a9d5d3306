//! The log-mel spectrogram that Whisper was trained on (Radford et al., 2022, section 2.2).

use std::f32::consts::PI;
use std::sync::Arc;

use realfft::{RealFftPlanner, RealToComplex};

use super::{FRAMES, WINDOW_SAMPLES};
use crate::media::SAMPLE_RATE;

const FFT_SAMPLES: usize = 400;
const HOP_SAMPLES: usize = 160;
const FLOOR: f32 = 1e-10;
/// In powers of ten below the window's peak.
const DYNAMIC_RANGE: f32 = 8.0;

pub struct Mel {
    fft: Arc<dyn RealToComplex<f32>>,
    hann: Vec<f32>,
    /// Each band's first bin, and its weights from there on.
    bands: Vec<(usize, Vec<f32>)>,
}

impl Mel {
    pub fn new(bands: usize) -> Self {
        let top = to_mel(SAMPLE_RATE as f32 / 2.0);
        let edge = |index: usize| to_hertz(top * index as f32 / (bands + 1) as f32);
        let band = |index: usize| {
            let [low, centre, high] = [index, index + 1, index + 2].map(edge);
            let weights = (0..=FFT_SAMPLES / 2).map(|bin| {
                let hertz = (bin * SAMPLE_RATE) as f32 / FFT_SAMPLES as f32;
                ((hertz - low) / (centre - low)).min((high - hertz) / (high - centre)) * 2.0 / (high - low)
            });
            let first = weights.clone().position(|weight| weight > 0.0).unwrap_or(0);
            (first, weights.skip(first).take_while(|&weight| weight > 0.0).collect())
        };
        Self {
            fft: RealFftPlanner::new().plan_fft_forward(FFT_SAMPLES),
            hann: (0..FFT_SAMPLES).map(|i| (PI * i as f32 / FFT_SAMPLES as f32).sin().powi(2)).collect(),
            bands: (0..bands).map(band).collect(),
        }
    }

    /// A row of bands for each 10 ms of a window. Silence follows `samples` to the window's end.
    pub fn spectrogram(&self, samples: &[f32]) -> Vec<f32> {
        const MARGIN: usize = FFT_SAMPLES / 2;
        let mut padded = vec![0.0; WINDOW_SAMPLES + 2 * MARGIN];
        padded[MARGIN..][..samples.len()].copy_from_slice(samples);
        for i in 1..=MARGIN {
            padded[MARGIN - i] = padded[MARGIN + i];
            padded[MARGIN + WINDOW_SAMPLES - 1 + i] = padded[MARGIN + WINDOW_SAMPLES - 1 - i];
        }

        let mut levels = vec![FLOOR.log10(); 2 * FRAMES * self.bands.len()];
        let (mut input, mut spectrum, mut scratch) =
            (self.fft.make_input_vec(), self.fft.make_output_vec(), self.fft.make_scratch_vec());
        let sounding = (samples.len() + MARGIN).div_ceil(HOP_SAMPLES);
        for (frame, levels) in levels.chunks_mut(self.bands.len()).enumerate().take(sounding) {
            for ((input, sample), hann) in input.iter_mut().zip(&padded[frame * HOP_SAMPLES..]).zip(&self.hann) {
                *input = sample * hann;
            }
            self.fft
                .process_with_scratch(&mut input, &mut spectrum, &mut scratch)
                .expect("the buffers are the plan's own");
            for (level, (first, weights)) in levels.iter_mut().zip(&self.bands) {
                let power: f32 =
                    spectrum[*first..].iter().zip(weights).map(|(bin, weight)| bin.norm_sqr() * weight).sum();
                *level = power.max(FLOOR).log10();
            }
        }
        let lowest = levels.iter().copied().fold(f32::MIN, f32::max) - DYNAMIC_RANGE;
        levels.iter_mut().for_each(|level| *level = (level.max(lowest) + 4.0) / 4.0);
        levels
    }
}

/// Slaney's scale: linear up to 1 kHz, which is 15 mels, then 27 mels for each factor of 6.4.
fn to_mel(hertz: f32) -> f32 {
    if hertz < 1000.0 { hertz * 0.015 } else { 15.0 + 27.0 * (hertz / 1000.0).log(6.4) }
}

fn to_hertz(mel: f32) -> f32 {
    if mel < 15.0 { mel / 0.015 } else { 1000.0 * 6.4f32.powf((mel - 15.0) / 27.0) }
}
