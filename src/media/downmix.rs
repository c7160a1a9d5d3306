//! Mixes several channels down to one that carries the speech.

use super::Sink;
use crate::error::Result;

/// The sound is mixed, and its channels are compared, in blocks of a tenth of a second.
const BLOCKS_A_SECOND: usize = 10;
/// The centre channel counts as empty if its energy is 50 dB under that of the front pair.
const EMPTY_CENTRE: f32 = 1e-5;
/// A centre channel that stays empty for this many blocks is unused. A shorter gap is a pause in the speech.
const UNUSED_CENTRE_BLOCKS: usize = 5 * BLOCKS_A_SECOND;
/// The centre counts as unused after only this many blocks if the surround channels are empty too, as when a stereo
/// programme is sent in 5.1.
const STEREO_BLOCKS: usize = BLOCKS_A_SECOND;
/// The decay, from one block to the next, of the running sums that compare the channels' phases.
const PHASE_MEMORY: f32 = 0.8;
/// A channel whose correlation with the first is under this is out of phase. It is inverted, since adding it would
/// cancel the sound.
const INVERTED: f32 = -0.5;

#[derive(Clone, Debug, PartialEq)]
pub enum Mix {
    /// The centre (third) channel, or the mean of the front pair wherever the centre is unused.
    Centre,
    /// The mean of these channels.
    Channels(Vec<usize>),
}

pub struct Downmix {
    channels: usize,
    block_len: usize,
    summed: Vec<Summed>,
    has_centre: bool,
    waiting: Vec<f32>,
    /// For how many blocks the centre has been empty. A block of plain stereo counts for several.
    empty_blocks: usize,
    /// The front pair's mix over those blocks, held back until it is known whether the centre is unused or only
    /// pausing.
    held: Vec<f32>,
}

/// One of the summed channels, with its recent energy and its recent covariance with the first.
#[derive(Default)]
struct Summed {
    channel: usize,
    energy: f32,
    covariance: f32,
    inverted: bool,
}

impl Downmix {
    pub fn new(mix: Mix, channels: usize, rate: usize) -> Self {
        let (has_centre, summed) = match mix {
            Mix::Centre => (true, vec![0, 1]),
            Mix::Channels(channels) => (false, channels),
        };
        let summed = summed.into_iter().map(|channel| Summed { channel, ..Summed::default() }).collect();
        let block_len = rate / BLOCKS_A_SECOND * channels;
        Self { channels, block_len, summed, has_centre, waiting: Vec::new(), empty_blocks: 0, held: Vec::new() }
    }

    /// Takes interleaved samples, cut anywhere.
    pub fn push(&mut self, samples: &[f32], sink: Sink) -> Result<()> {
        let mut waiting = std::mem::take(&mut self.waiting);
        // A file of floats may hold NaN or huge values.
        waiting.extend(samples.iter().map(|sample| if sample.is_nan() { 0.0 } else { sample.clamp(-1e6, 1e6) }));
        let whole = waiting.len() - waiting.len() % self.block_len;
        waiting[..whole].chunks(self.block_len).try_for_each(|block| self.block(block, sink))?;
        waiting.drain(..whole);
        self.waiting = waiting;
        Ok(())
    }

    pub fn finish(mut self, sink: Sink) -> Result<()> {
        let rest = std::mem::take(&mut self.waiting);
        self.block(&rest, sink)?;
        sink(&self.held)
    }

    fn block(&mut self, block: &[f32], sink: Sink) -> Result<()> {
        let sum = self.sum(block);
        if !self.has_centre {
            return sink(&sum);
        }
        let centre = self.channel(block, 2);
        let is_empty = |samples: &[f32]| dot(samples, samples) <= EMPTY_CENTRE * dot(&sum, &sum);
        if !is_empty(&centre) {
            self.empty_blocks = 0;
            self.held.fill(0.0);
            self.held.extend(centre);
        } else {
            let is_stereo = (3..self.channels).all(|channel| is_empty(&self.channel(block, channel)));
            self.empty_blocks += if is_stereo { UNUSED_CENTRE_BLOCKS / STEREO_BLOCKS } else { 1 };
            self.held.extend(sum);
            if self.empty_blocks < UNUSED_CENTRE_BLOCKS {
                return Ok(());
            }
        }
        sink(&std::mem::take(&mut self.held))
    }

    /// The mean of the summed channels. Each is inverted if it is out of phase with the first.
    fn sum(&mut self, block: &[f32]) -> Vec<f32> {
        let channels: Vec<Vec<f32>> = self.summed.iter().map(|summed| self.channel(block, summed.channel)).collect();
        let mut sum = vec![0.0; channels[0].len()];
        for (index, samples) in channels.iter().enumerate() {
            let summed = &mut self.summed[index];
            summed.energy = PHASE_MEMORY * summed.energy + dot(samples, samples);
            summed.covariance = PHASE_MEMORY * summed.covariance + dot(samples, &channels[0]);
            let scale = self.summed[0].energy.sqrt() * self.summed[index].energy.sqrt();
            let summed = &mut self.summed[index];
            summed.inverted = summed.covariance < if summed.inverted { 0.0 } else { INVERTED * scale };
            let gain = if summed.inverted { -1.0 } else { 1.0 } / channels.len() as f32;
            sum.iter_mut().zip(samples).for_each(|(sum, sample)| *sum += gain * sample);
        }
        sum
    }

    fn channel(&self, block: &[f32], channel: usize) -> Vec<f32> {
        block.chunks_exact(self.channels).map(|frame| frame[channel]).collect()
    }
}

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    const RATE: usize = 1000;

    fn tone(i: usize) -> f32 {
        (i as f32 * 0.7).sin()
    }

    fn mixed<const CHANNELS: usize>(mix: Mix, seconds: usize, frame: impl Fn(usize) -> [f32; CHANNELS]) -> Vec<f32> {
        let (mut downmix, mut output) = (Downmix::new(mix, CHANNELS, RATE), Vec::new());
        let mut sink = |samples: &[f32]| {
            output.extend(samples);
            Ok(())
        };
        let input: Vec<f32> = (0..seconds * RATE + 7).flat_map(frame).collect();
        input.chunks(333).for_each(|piece| downmix.push(piece, &mut sink).unwrap());
        downmix.finish(&mut sink).unwrap();
        assert_eq!(output.len(), seconds * RATE + 7);
        output
    }

    #[test]
    fn a_pair_out_of_phase_does_not_cancel() {
        let output = mixed(Mix::Channels(vec![0, 1]), 2, |i| [tone(i), -tone(i)]);
        assert!(output.iter().enumerate().all(|(i, &sample)| sample == tone(i)));
    }

    #[test]
    fn a_pause_in_the_centre_stays_silent_but_an_unused_centre_gives_way_to_the_front() {
        let centre = |i: usize| if matches!(i / RATE, 0 | 3) { tone(i) } else { 0.0 };
        let output = mixed(Mix::Centre, 10, |i| [0.25, 0.25, centre(i), 0.25]);
        assert!(output.iter().enumerate().all(|(i, &sample)| sample == if i < 4 * RATE { centre(i) } else { 0.25 }));
    }
}
