//! Voice detection with Silero VAD: cuts sound into 32 ms frames, tells which hold a voice, and drops long pauses, so
//! that the recognition engines spend no time on them.
//!
//! A long pause that is loud, such as music, is kept but marked as "rejected", so that a cheap engine can look for
//! words in it.

use std::collections::VecDeque;

use ort::session::Session;
use ort::value::Tensor;

use crate::error::Result;
use crate::inference::Runtime;
use crate::media::{SAMPLE_RATE, duration_of};
use crate::models::{Cache, VOICE_DETECTOR};
use crate::progress::Progress;
use crate::timeline::Time;

/// 32 ms, Silero's own frame.
pub const FRAME_SAMPLES: usize = 512;
/// Silero reads this much of the frame before.
const CONTEXT_SAMPLES: usize = 64;
const STATE_SHAPE: [usize; 3] = [1, 1, 128];
/// Silero is run on a block of this many frames at a time.
const BLOCK_FRAMES: usize = frames_in(4.0);

/// Sound that peaks under this is raised to it: neither model hears a very low level well.
const LOUD_ENOUGH: f32 = 0.25;
/// The greatest gain, 80 dB, takes the last bit of 16-bit sound to that level.
const MAX_GAIN: f32 = 1e4;
/// The peak level, which sets the gain, decays by this factor in each block. So a pause is not amplified, but a quiet
/// programme after line-up tone is.
const LEVEL_DECAY: f32 = 0.5;

/// A stretch is kept if Silero's probability of a voice reaches this somewhere in it.
const LIKELY_VOICE: f32 = 0.3;
/// Such a stretch extends each way for as long as the probability is at least this.
const FAINT_VOICE: f32 = 0.1;
/// A frame with at least this probability is voiced, however quiet it is.
const SURE_VOICE: f32 = 0.85;
/// A less sure frame is taken for a breath if it has under this share of the recent speech's energy (-20 dB).
const BREATH_ENERGY: f32 = 0.01;
/// The weight of each frame of sure voice in the moving average of the speech's energy, which spans about a second.
const ENERGY_RENEWAL: f32 = 0.03;
/// A pause up to this long is kept whole if it is loud: loud music hides words from Silero, but not from Whisper.
const LOUD_PAUSE_FRAMES: usize = frames_in(3.0);
/// Such a pause is loud if it has over this share of the recent speech's energy (-10 dB).
const LOUD_PAUSE_ENERGY: f32 = 0.1;
/// This much of a pause is kept on each side of a voice.
pub const MARGIN_FRAMES: usize = frames_in(0.26);
/// A rejected frame is loud if it is audible and has over this share of the recent speech's energy (-15 dB).
const LOUD_REJECTED_ENERGY: f32 = 0.03;
/// A frame is audible if its energy is over this, which is -55 dBFS.
pub const AUDIBLE_ENERGY: f32 = 3e-6 * FRAME_SAMPLES as f32;
/// A pause's frames are held back for this long, in case a voice follows and they turn out to be its faint start.
const MAX_FAINT_FRAMES: usize = frames_in(10.0);

pub const fn frames_in(seconds: f32) -> usize {
    (seconds * SAMPLE_RATE as f32) as usize / FRAME_SAMPLES
}

#[derive(Clone)]
pub struct Frame {
    /// Counted from the start of the programme.
    pub index: usize,
    pub is_voiced: bool,
    /// The detector heard no voice near this frame, and kept it only because it is loud.
    pub is_rejected: bool,
    pub samples: [f32; FRAME_SAMPLES],
}

impl Frame {
    pub fn silent(index: usize) -> Self {
        Self { index, is_voiced: false, is_rejected: false, samples: [0.0; FRAME_SAMPLES] }
    }

    pub fn start(&self) -> Time {
        Time::ZERO + duration_of(self.index * FRAME_SAMPLES, SAMPLE_RATE)
    }

    pub fn energy(&self) -> f32 {
        self.samples.iter().map(|sample| sample * sample).sum()
    }
}

pub fn peak<'a>(samples: impl IntoIterator<Item = &'a f32>) -> f32 {
    samples.into_iter().fold(0.0, |peak, sample| peak.max(sample.abs()))
}

/// The gain that brings sound with this peak to a level that the models hear well.
pub fn gain_for(peak: f32) -> f32 {
    if peak > 1.0 { peak.recip() } else { (LOUD_ENOUGH / peak).clamp(1.0, MAX_GAIN) }
}

/// Silero VAD.
pub struct VoiceModel(Session);

impl VoiceModel {
    pub fn load(runtime: &Runtime, cache: &Cache, progress: &Progress) -> Result<Self> {
        Ok(Self(runtime.session(&std::fs::read(VOICE_DETECTOR.fetch(cache, progress)?)?)?))
    }

    /// Starts on a stream of sound, whose first frame is `first_frame` in the programme.
    pub fn detector(&mut self, first_frame: usize) -> Detector<'_> {
        Detector {
            session: &mut self.0,
            state: [(); 2].map(|()| vec![0.0; STATE_SHAPE[2]]),
            waiting: vec![0.0; CONTEXT_SAMPLES],
            next_frame: first_frame,
            level: 0.0,
            gate: Gate::default(),
        }
    }
}

pub struct Detector<'a> {
    session: &'a mut Session,
    state: [Vec<f32>; 2],
    /// The context of the next frame, then the samples that have not been judged.
    waiting: Vec<f32>,
    next_frame: usize,
    level: f32,
    gate: Gate,
}

impl Detector<'_> {
    /// Gives the frames worth recognising among those that `samples` completes.
    pub fn push(&mut self, samples: &[f32]) -> Result<Vec<Frame>> {
        let mut kept = Vec::new();
        for piece in samples.chunks(BLOCK_FRAMES * FRAME_SAMPLES) {
            self.waiting.extend(piece);
            if self.waiting.len() >= CONTEXT_SAMPLES + BLOCK_FRAMES * FRAME_SAMPLES {
                self.judge(BLOCK_FRAMES, &mut kept)?;
            }
        }
        Ok(kept)
    }

    /// Gives every frame that `samples` completes, at once, for a live stream. Do not mix it with [`Self::push`].
    pub fn push_ungated(&mut self, samples: &[f32]) -> Result<Vec<Frame>> {
        self.waiting.extend(samples);
        let mut all = Vec::new();
        while let frames @ 1.. = ((self.waiting.len() - CONTEXT_SAMPLES) / FRAME_SAMPLES).min(MARGIN_FRAMES) {
            // The gate drops nothing of a pause that is no longer than its margin.
            self.judge(frames, &mut all)?;
            all.extend(self.gate.held.drain(..).map(|(frame, _)| frame));
        }
        Ok(all)
    }

    pub fn finish(mut self) -> Result<Vec<Frame>> {
        let (frames, mut kept) = ((self.waiting.len() - CONTEXT_SAMPLES).div_ceil(FRAME_SAMPLES), Vec::new());
        if frames > 0 {
            self.waiting.resize(CONTEXT_SAMPLES + frames * FRAME_SAMPLES, 0.0);
            self.judge(frames, &mut kept)?;
        }
        self.gate.reject(self.gate.held.len(), &mut kept);
        Ok(kept)
    }

    fn judge(&mut self, frames: usize, kept: &mut Vec<Frame>) -> Result<()> {
        const ROW: usize = CONTEXT_SAMPLES + FRAME_SAMPLES;
        let block = &self.waiting[..CONTEXT_SAMPLES + frames * FRAME_SAMPLES];
        self.level = peak(block).max(self.level * LEVEL_DECAY.powf(frames as f32 / BLOCK_FRAMES as f32));
        let gain = gain_for(self.level);
        let input: Vec<f32> = block.windows(ROW).step_by(FRAME_SAMPLES).flatten().map(|sample| sample * gain).collect();
        let [hidden, cell] = std::mem::take(&mut self.state);
        let outputs = self.session.run(ort::inputs![
            "input" => Tensor::from_array(([frames, ROW], input))?,
            "h" => Tensor::from_array((STATE_SHAPE, hidden))?,
            "c" => Tensor::from_array((STATE_SHAPE, cell))?,
        ])?;
        let output = |name: &str| outputs[name].try_extract_tensor::<f32>().map(|(_, values)| values);
        self.state = [output("hn")?.into(), output("cn")?.into()];
        for (&samples, &voice) in block[CONTEXT_SAMPLES..].as_chunks().0.iter().zip(output("speech_probs")?) {
            self.gate.push(Frame { samples, ..Frame::silent(self.next_frame) }, voice, kept);
            self.next_frame += 1;
        }
        self.waiting.drain(..frames * FRAME_SAMPLES);
        Ok(())
    }
}

/// Lets through the stretches of voice with a margin, and the loud parts of long pauses, which it marks as rejected.
#[derive(Default)]
struct Gate {
    /// The frames since the last one let through, or the latest of them, each with its probability of a voice.
    held: VecDeque<(Frame, f32)>,
    margin_left: usize,
    speech_energy: Option<f32>,
    /// The latest rejected frames, which are the margin if a loud one follows.
    rejected: VecDeque<Frame>,
    rejected_margin_left: usize,
}

impl Gate {
    fn push(&mut self, mut frame: Frame, voice: f32, kept: &mut Vec<Frame>) {
        let energy = frame.energy();
        let usual = self.speech_energy.unwrap_or(energy);
        frame.is_voiced = voice >= SURE_VOICE || (voice >= LIKELY_VOICE && energy > BREATH_ENERGY * usual);
        if voice >= LIKELY_VOICE {
            let rise = self.held.iter().rev().take_while(|(_, voice)| *voice >= FAINT_VOICE).count();
            let is_loud_pause = self.speech_energy.is_some()
                && self.held.len() <= LOUD_PAUSE_FRAMES
                && self.held.iter().map(|(frame, _)| frame.energy()).sum::<f32>()
                    > LOUD_PAUSE_ENERGY * usual * self.held.len() as f32;
            let dropped = if is_loud_pause { 0 } else { self.held.len().saturating_sub(rise + MARGIN_FRAMES) };
            self.reject(dropped, kept);
            self.rejected.clear();
            kept.extend(self.held.drain(..).map(|(frame, _)| frame));
        } else if self.margin_left == 0 {
            self.held.push_back((frame, voice));
            return self.reject(self.held.len().saturating_sub(MAX_FAINT_FRAMES), kept);
        }
        if voice >= SURE_VOICE {
            self.speech_energy = Some(usual + ENERGY_RENEWAL * (energy - usual));
        }
        self.margin_left = if voice >= FAINT_VOICE { MARGIN_FRAMES } else { self.margin_left - 1 };
        kept.push(frame);
    }

    /// Drops the `count` oldest held frames, but for the loud ones and their margins.
    fn reject(&mut self, count: usize, kept: &mut Vec<Frame>) {
        let loud = AUDIBLE_ENERGY.max(LOUD_REJECTED_ENERGY * self.speech_energy.unwrap_or(0.0));
        for (frame, _) in self.held.drain(..count) {
            let margin_left = self.rejected_margin_left.saturating_sub(1);
            self.rejected_margin_left = if frame.energy() > loud { MARGIN_FRAMES } else { margin_left };
            self.rejected.push_back(Frame { is_rejected: true, ..frame });
            if self.rejected_margin_left > 0 {
                kept.extend(self.rejected.drain(..));
            } else if self.rejected.len() > MARGIN_FRAMES {
                self.rejected.pop_front();
            }
        }
    }
}
