//! Finds speech that loud music or noise masks from the voice detector.
//!
//! Silero stops hearing a voice once the music is a few decibels louder. The speaker segmentation model still hears it,
//! but needs 10 seconds at a time, so it is asked only where sound with no detected voice is as loud as the speech.
//! What it finds counts as voice: it is recognised, or else flagged.

use super::doubt;
use super::voice::{Frame, MARGIN_FRAMES, frames_in};
use crate::error::Result;

/// Sound can mask a voice if its mean energy is at least this share of that of the detected speech nearby (-6 dB).
const MASKING_ENERGY: f32 = 0.25;
/// The segmentation model's probability of speech must stay over this for `SHORTEST_FRAMES`.
const LIKELY_SPEECH: f32 = 0.5;
/// The probability must also pass this somewhere in the stretch. On music alone it stays under 0.7.
const SURE_SPEECH: f32 = 0.8;
const SHORTEST_FRAMES: usize = frames_in(0.3);

/// Marks masked speech as voice. `speech` gives each frame's probability of speech, and is called only if needed.
pub fn mark(frames: &mut [Frame], speech: impl FnOnce(&[Frame]) -> Result<Vec<f32>>) -> Result<()> {
    let least_energy = MASKING_ENERGY * mean_energy(frames.iter().filter(|frame| frame.is_voiced));
    let is_loud = |frames: &[Frame]| frames.len() >= SHORTEST_FRAMES && mean_energy(frames.iter()) > least_energy;
    let mut pauses = doubt::runs(frames, |frame| !frame.is_voiced);
    pauses.retain(|pause| is_loud(&frames[pause.clone()]));
    if pauses.is_empty() {
        return Ok(());
    }
    let speech = speech(frames)?;
    for pause in pauses {
        for run in doubt::runs(&speech[pause.clone()], |&probability| probability > LIKELY_SPEECH) {
            let run = pause.start + run.start..pause.start + run.end;
            if run.len() >= SHORTEST_FRAMES && speech[run.clone()].iter().any(|&probability| probability > SURE_SPEECH)
            {
                let with_margins = run.start.saturating_sub(MARGIN_FRAMES)..frames.len().min(run.end + MARGIN_FRAMES);
                frames[with_margins].iter_mut().for_each(|frame| frame.is_rejected = false);
                frames[run].iter_mut().for_each(|frame| frame.is_voiced = true);
            }
        }
    }
    Ok(())
}

fn mean_energy<'a>(frames: impl Iterator<Item = &'a Frame>) -> f32 {
    let (sum, count) = frames.fold((0.0, 0), |(sum, count), frame| (sum + frame.energy(), count + 1));
    sum / count.max(1) as f32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::speech::voice::FRAME_SAMPLES;

    /// 50 frames of voice, then 100 rejected ones at this level.
    fn frames(level: f32) -> Vec<Frame> {
        let frame = |index| {
            let is_voiced = index < 50;
            let samples = [if is_voiced { 0.1 } else { level }; FRAME_SAMPLES];
            Frame { index, is_voiced, is_rejected: !is_voiced, samples }
        };
        (0..150).map(frame).collect()
    }

    #[test]
    fn only_a_sure_and_long_enough_voice_in_loud_sound_is_marked() {
        let mut loud = frames(0.1);
        let probability = |index| match index {
            60..80 => 0.6,
            90..93 | 110..130 => 0.9,
            _ => 0.1,
        };
        mark(&mut loud, |frames| Ok((0..frames.len()).map(probability).collect())).unwrap();
        assert_eq!(doubt::runs(&loud, |frame| frame.is_voiced), [0..50, 110..130]);
        assert_eq!(doubt::runs(&loud, |frame| frame.is_rejected), [50..102, 138..150]);
    }

    #[test]
    fn a_quiet_pause_costs_no_run_of_the_model() {
        mark(&mut frames(0.01), |_| panic!("the model was run")).unwrap();
    }
}
