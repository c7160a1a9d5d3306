//! pyannote's segmentation model (Plaquet and Bredin, 2023): which of up to three speakers talk at each instant of a
//! 10-second chunk. It shows changes of speaker and overlapping speech, but its labels mean nothing outside their chunk.

use std::ops::Range;

use ort::session::{RunOptions, Session};
use ort::value::Tensor;

use crate::error::Result;
use crate::speech::voice::{FRAME_SAMPLES, Frame, frames_in};
use crate::speech::window;

pub const CHUNK_FRAMES: usize = frames_in(10.0);
/// Chunks overlap, so that each instant has 1.5 s on both sides in one of them.
const HOP_FRAMES: usize = frames_in(7.0);
/// The model's outputs are this many samples apart.
const STEP_SAMPLES: usize = 270;
/// The model's first output is centred on this sample.
const FIRST_CENTRE: usize = 495;

/// The probabilities of the model's classes in one frame: nobody, each speaker alone, then each pair.
type Classes = [f32; 7];

pub struct Chunk {
    first: usize,
    classes: Vec<Classes>,
}

impl Chunk {
    /// Each frame's probability that someone speaks.
    pub fn speech(&self) -> Vec<f32> {
        self.classes.iter().map(|classes| 1.0 - classes[0]).collect()
    }
}

/// The overlapping chunks that cover a section of this many frames.
pub fn chunks(frames: usize) -> Vec<Range<usize>> {
    let last = frames.saturating_sub(CHUNK_FRAMES);
    (0..last).step_by(HOP_FRAMES).chain([last]).map(|first| first..frames.min(first + CHUNK_FRAMES)).collect()
}

pub fn segment(session: &mut Session, frames: &[Frame], chunk: Range<usize>, stop: &RunOptions) -> Result<Chunk> {
    let mut sound = window::sound(&frames[chunk.clone()]);
    sound.resize(CHUNK_FRAMES * FRAME_SAMPLES, 0.0);
    let outputs = session.run_with_options(ort::inputs![Tensor::from_array(([1, 1, sound.len()], sound))?], stop)?;
    let steps: &[Classes] = outputs["logits"].try_extract_tensor()?.1.as_chunks().0;
    let at = |frame: usize| (frame * FRAME_SAMPLES + FRAME_SAMPLES / 2).saturating_sub(FIRST_CENTRE) / STEP_SAMPLES;
    // The outputs are log probabilities.
    let classes = (0..chunk.len()).map(|frame| steps[at(frame).min(steps.len() - 1)].map(f32::exp)).collect();
    Ok(Chunk { first: chunk.start, classes })
}

/// The model's output over a section.
pub struct Segmentation(pub Vec<Chunk>);

impl Segmentation {
    /// The probability that two people speak in a frame.
    pub fn overlap(&self, frame: usize) -> f32 {
        let chunk = self.around(frame);
        chunk.classes[frame - chunk.first][4..].iter().sum()
    }

    /// The probability that two neighbouring stretches have different speakers.
    pub fn change(&self, before: Range<usize>, after: Range<usize>) -> f32 {
        let chunk = self.around(before.end.midpoint(after.start));
        let shares = |frames: Range<usize>| {
            let classes = frames.filter_map(|frame| chunk.classes.get(frame.checked_sub(chunk.first)?));
            // A stretch in which the model hears nobody gets equal shares.
            let sums =
                classes.fold([0.05; 3], |sums: [f32; 3], classes| [0, 1, 2].map(|who| sums[who] + classes[1 + who]));
            sums.map(|sum| sum / sums.iter().sum::<f32>())
        };
        1.0 - shares(before).iter().zip(shares(after)).map(|(before, after)| before * after).sum::<f32>()
    }

    /// The chunk whose middle is nearest to a frame.
    fn around(&self, frame: usize) -> &Chunk {
        let near = self.0[(frame / HOP_FRAMES).saturating_sub(1).min(self.0.len() - 1)..].iter().take(3);
        near.min_by_key(|chunk| (chunk.first + chunk.classes.len() / 2).abs_diff(frame)).expect("there is a chunk")
    }
}
