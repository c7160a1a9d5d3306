//! Finds faces in a picture, with Google's full-range BlazeFace from MediaPipe (Apache-2.0).

use std::fs;

use ort::session::RunOptions;
use ort::value::Tensor;

use super::tflite;
use crate::error::Result;
use crate::inference::{Graph, Runtime, StoredGraph, StoredSession};
use crate::media::PictureSample;
use crate::models::{Cache, FACE_DETECTOR};
use crate::progress::Progress;
use crate::timeline::Area;

/// The input's width and height must be multiples of this, since the network halves them five times.
const SIZE_STEP: usize = 32;
/// The network scores one box for each square of this many pixels a side.
const CELL: usize = 4;
/// A box whose logit is above this may be a face.
const FACE_LOGIT: f32 = 0.0;
/// A box whose logit reaches this is a face with high confidence (`is_sure`).
const SURE_LOGIT: f32 = 0.5;
/// Only the largest faces of a crowd are kept.
const MOST_FACES: usize = 4;

#[derive(Clone, Copy)]
pub struct Face {
    pub area: Area,
    pub is_sure: bool,
}

pub struct FaceDetector(StoredSession);

impl FaceDetector {
    /// Fetches and converts the model on first use.
    pub fn load(cache: &Cache, progress: &Progress) -> Result<Self> {
        // Opening a stored graph already calls ONNX Runtime.
        let runtime = Runtime::load(cache, progress)?;
        let folder = cache.entry("graphs/blazeface-1", progress, |folder| {
            let model = fs::read(FACE_DETECTOR.fetch(cache, progress)?)?;
            fs::create_dir_all(folder)?;
            let mut graph = Graph::create(folder, "faces")?;
            let input = graph.input::<f32>("picture", &[1, 3, Graph::ANY, Graph::ANY]);
            let outputs = tflite::write(&model, input, &mut graph)?;
            graph.output::<f32>(&outputs[0], "boxes", &[1, 16, Graph::ANY, Graph::ANY]);
            graph.output::<f32>(&outputs[1], "logits", &[1, 1, Graph::ANY, Graph::ANY]);
            graph.finish()
        })?;
        StoredGraph::open(&folder, "faces")?.session(&runtime, None).map(Self)
    }

    /// The faces in a sample, the largest first.
    pub fn find(&mut self, sample: &PictureSample) -> Result<Vec<Face>> {
        let faces = self.find_at(sample, 1)?;
        // A face that fills the picture is too large for the network until the picture is shrunk.
        if faces.is_empty() { self.find_at(sample, 2) } else { Ok(faces) }
    }

    /// The network is given every `step`th pixel of the colour planes.
    fn find_at(&mut self, sample: &PictureSample, step: usize) -> Result<Vec<Face>> {
        let (width, height) = (sample.width / 2 / step, sample.height / 2 / step);
        let (across, down) = (width.next_multiple_of(SIZE_STEP), height.next_multiple_of(SIZE_STEP));
        let mut input = vec![-1.0_f32; 3 * across * down];
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            for (channel, level) in sample.colour(step * x, step * y).into_iter().enumerate() {
                input[(channel * down + y) * across + x] = 2.0 * level - 1.0;
            }
        }
        let options = RunOptions::new()?;
        let outputs = self.0.run(&[Tensor::from_array(([1, 3, down, across], input))?.into()], &options)?;
        let (boxes, logits) = (outputs[0].try_extract_tensor::<f32>()?.1, outputs[1].try_extract_tensor::<f32>()?.1);

        let mut cells: Vec<usize> = (0..logits.len()).filter(|&cell| logits[cell] > FACE_LOGIT).collect();
        cells.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
        let mut faces: Vec<Face> = Vec::new();
        for cell in cells {
            let [right, below, wide, high] = [0, 1, 2, 3].map(|channel| boxes[channel * logits.len() + cell]);
            let [x, y] = [cell % (across / CELL), cell / (across / CELL)].map(|index| (index * CELL + CELL / 2) as f32);
            let area = Area {
                left: (x + right - wide / 2.0) / width as f32,
                top: (y + below - high / 2.0) / height as f32,
                right: (x + right + wide / 2.0) / width as f32,
                bottom: (y + below + high / 2.0) / height as f32,
            };
            if !faces.iter().any(|found| found.area.overlaps(area)) {
                faces.push(Face { area, is_sure: logits[cell] >= SURE_LOGIT });
            }
        }
        faces.sort_by(|a, b| b.area.height().total_cmp(&a.area.height()));
        faces.truncate(MOST_FACES);
        Ok(faces)
    }
}
