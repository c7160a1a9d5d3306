//! Spectra, and the mel filter bank from which the recognisers and the voice encoder make their features.

use std::f32::consts::PI;
use std::sync::Arc;

use realfft::num_complex::Complex;
use realfft::{RealFftPlanner, RealToComplex};

use crate::media::SAMPLE_RATE;

/// 25 ms.
pub const SLICE_SAMPLES: usize = 400;
/// 10 ms.
pub const HOP_SAMPLES: usize = 160;

/// The power in each bin of a Hann-windowed slice.
#[derive(Clone)]
pub struct Spectrum {
    fft: Arc<dyn RealToComplex<f32>>,
    hann: Vec<f32>,
    input: Vec<f32>,
    bins: Vec<Complex<f32>>,
    scratch: Vec<Complex<f32>>,
    powers: Vec<f32>,
}

impl Spectrum {
    pub fn new(samples: usize) -> Self {
        Self::padded(samples, samples, samples)
    }

    /// For slices of `samples`, padded with zeros to `fft_samples`, under a Hann window with this `period`.
    pub fn padded(samples: usize, fft_samples: usize, period: usize) -> Self {
        let fft = RealFftPlanner::new().plan_fft_forward(fft_samples);
        let hann = (0..samples).map(|i| (PI * i as f32 / period as f32).sin().powi(2)).collect();
        Self {
            hann,
            input: fft.make_input_vec(),
            bins: fft.make_output_vec(),
            scratch: fft.make_scratch_vec(),
            powers: Vec::new(),
            fft,
        }
    }

    pub fn powers(&mut self, slice: &[f32]) -> &[f32] {
        self.input[self.hann.len()..].fill(0.0);
        self.input.iter_mut().zip(slice).zip(&self.hann).for_each(|((input, sample), hann)| *input = sample * hann);
        self.fft
            .process_with_scratch(&mut self.input, &mut self.bins, &mut self.scratch)
            .expect("the buffers are the plan's own");
        self.powers.clear();
        self.powers.extend(self.bins.iter().map(Complex::norm_sqr));
        &self.powers
    }
}

pub struct Mel {
    spectrum: Spectrum,
    /// Each band's first bin, and its weights from there on.
    bands: Vec<(usize, Vec<f32>)>,
}

impl Mel {
    pub fn new(bands: usize, spectrum: Spectrum) -> Self {
        let fft_samples = spectrum.input.len();
        let top = to_mel(SAMPLE_RATE as f32 / 2.0);
        let edge = |index: usize| to_hertz(top * index as f32 / (bands + 1) as f32);
        let band = |index: usize| {
            let [low, centre, high] = [index, index + 1, index + 2].map(edge);
            let weights = (0..=fft_samples / 2).map(|bin| {
                let hertz = (bin * SAMPLE_RATE) as f32 / fft_samples as f32;
                ((hertz - low) / (centre - low)).min((high - hertz) / (high - centre)) * 2.0 / (high - low)
            });
            let first = weights.clone().position(|weight| weight > 0.0).unwrap_or(0);
            (first, weights.skip(first).take_while(|&weight| weight > 0.0).collect())
        };
        Self { spectrum, bands: (0..bands).map(band).collect() }
    }

    pub fn bands(&self) -> usize {
        self.bands.len()
    }

    /// A row of the bands' powers for each slice of 25 ms, 10 ms apart.
    pub fn powers(&self, samples: &[f32]) -> Vec<f32> {
        let (mut spectrum, mut rows) = (self.spectrum.clone(), Vec::new());
        for slice in samples.windows(SLICE_SAMPLES).step_by(HOP_SAMPLES) {
            let powers = spectrum.powers(slice);
            rows.extend(self.bands.iter().map(|(first, weights)| {
                powers[*first..].iter().zip(weights).map(|(power, weight)| power * weight).sum::<f32>()
            }));
        }
        rows
    }
}

/// Slaney's scale: linear up to 1 kHz, which is 15 mels, then 27 mels for each factor of 6.4.
fn to_mel(hertz: f32) -> f32 {
    if hertz < 1000.0 { hertz * 0.015 } else { 15.0 + 27.0 * (hertz / 1000.0).log(6.4) }
}

fn to_hertz(mel: f32) -> f32 {
    if mel < 15.0 { mel / 0.015 } else { 1000.0 * 6.4f32.powf((mel - 15.0) / 27.0) }
}
