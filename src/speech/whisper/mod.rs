//! Whisper on ONNX Runtime: its graphs, written from a checkpoint once and cached, and the way to run them.

mod batch;
mod checkpoint;
mod layers;
mod network;
mod seat;
mod tokens;

use std::fs;
use std::path::{Path, PathBuf};

use cartouche_kernels::Kernels;

pub use batch::{Batch, Prediction, Step};
pub use seat::{Lane, Seat};
pub use tokens::{Token, Tokens};

use self::checkpoint::{Checkpoint, Dimensions, read_json};
use super::mel::Mel;
use crate::error::{Context, Error, Result};
use crate::inference::{Runtime, StoredGraph};
use crate::media::SAMPLE_RATE;
use crate::models::{Cache, SETTINGS_FILES, WhisperSource};
use crate::progress::Progress;
use crate::settings;

pub const WINDOW_SAMPLES: usize = 30 * SAMPLE_RATE;
/// The encoder's frames in a window, 20 ms each.
pub const FRAMES: usize = 1500;
pub const MAX_TOKENS: usize = 448;

/// Raised whenever the graphs or the kernels' layouts change, so that a cached conversion is not misread.
const GRAPH_VERSION: u32 = 5;

/// Which operators a graph is written with.
#[derive(Clone, Copy, Debug)]
pub enum Arithmetic {
    /// Ours, in int8.
    Kernels(Kernels),
    /// The runtime's, with int8 matrix products.
    Portable,
    /// The runtime's, on the checkpoint's own weights.
    Float,
}

impl Arithmetic {
    pub fn choose(setting: settings::Kernels) -> Result<Self> {
        match setting {
            settings::Kernels::Auto => {
                Ok(Kernels::avx512().or_else(Kernels::avx2).map_or(Self::Portable, Self::Kernels))
            }
            settings::Kernels::Avx2 => Kernels::avx2()
                .map(Self::Kernels)
                .ok_or_else(|| Error::unsupported("kernels: this processor has no AVX2")),
            settings::Kernels::Portable => Ok(Self::Portable),
            settings::Kernels::Float => Ok(Self::Float),
        }
    }

    /// The cache entry of a checkpoint converted for this arithmetic.
    pub fn entry(self, source: &WhisperSource) -> String {
        let name = match self {
            Self::Kernels(_) => "kernels",
            Self::Portable => "portable",
            Self::Float => "float",
        };
        format!("graphs/{}-{name}-{GRAPH_VERSION}", source.version().replace('/', "--"))
    }

    /// The folder of the converted checkpoint, which is downloaded and converted on first use.
    pub fn convert(self, source: &WhisperSource, cache: &Cache, progress: &Progress) -> Result<PathBuf> {
        cache.entry(&self.entry(source), progress, |graphs| self.write(source, cache, graphs, progress))
    }

    /// Writes the graphs to the folder `graphs`, with the checkpoint's settings and tokenizer.
    pub fn write(self, source: &WhisperSource, cache: &Cache, graphs: &Path, progress: &Progress) -> Result<()> {
        let (folder, weights) = source.fetch(cache, progress)?;
        let convert = || {
            fs::create_dir_all(graphs)?;
            for file in SETTINGS_FILES {
                fs::write(graphs.join(file), fs::read(folder.join(file))?)?;
            }
            network::write(&Checkpoint::open(&folder, &weights)?, self, graphs, progress)
        };
        convert().context(format_args!("converting {}", source.version()))
    }
}

/// What every thread shares of a loaded model.
pub struct Whisper {
    pub tokens: Tokens,
    pub mel: Mel,
}

impl Whisper {
    /// Loads a converted checkpoint, with a batch for each of `lanes` threads.
    pub fn load(folder: &Path, arithmetic: Arithmetic, runtime: &Runtime, lanes: usize) -> Result<(Self, Vec<Batch>)> {
        let kernels = if let Arithmetic::Kernels(kernels) = arithmetic { Some(kernels) } else { None };
        let (tokens, batches) = rayon::join(
            || Tokens::read(&folder.join("tokenizer.json"), &read_json(folder, "generation_config.json")?),
            || {
                let (encoder, decoder) = (StoredGraph::open(folder, "encoder")?, StoredGraph::open(folder, "decoder")?);
                let batch = |_| Batch::new(encoder.session(runtime, kernels)?, decoder.session(runtime, kernels)?);
                (0..lanes).map(batch).collect::<Result<_>>()
            },
        );
        let mel = Mel::new(read_json::<Dimensions>(folder, "config.json")?.mel_bands);
        Ok((Self { tokens: tokens?, mel }, batches?))
    }
}
