//! Whisper's fixed sizes, and the settings that the `transformers` library saves beside its weights.

use std::path::Path;

use cartouche_kernels::HEAD_SIZE;
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::inference::read_json;

/// The encoder's frames in a window, 20 ms each.
pub const FRAMES: usize = 1500;
pub const WINDOW_SAMPLES: usize = 30 * crate::media::SAMPLE_RATE;
pub const MAX_TOKENS: usize = 448;

/// The sizes in `config.json`.
#[derive(Deserialize)]
pub struct Dimensions {
    model_type: String,
    #[serde(rename = "d_model")]
    pub width: usize,
    #[serde(rename = "num_mel_bins")]
    pub mel_bands: usize,
    pub encoder_layers: usize,
    pub decoder_layers: usize,
    encoder_attention_heads: usize,
    decoder_attention_heads: usize,
    max_source_positions: usize,
    max_target_positions: usize,
}

impl Dimensions {
    pub fn heads(&self) -> usize {
        self.width / HEAD_SIZE
    }
}

/// What decoding needs of `generation_config.json`.
#[derive(Deserialize)]
pub struct Generation {
    /// The layer and head of each cross-attention that follows the speech through time.
    #[serde(default)]
    pub alignment_heads: Vec<(usize, usize)>,
    /// Symbols that start an annotation such as "(rires)" rather than a word.
    #[serde(default)]
    pub suppress_tokens: Option<Vec<u32>>,
    pub is_multilingual: Option<bool>,
}

pub struct WhisperSettings {
    pub dimensions: Dimensions,
    pub generation: Generation,
}

impl WhisperSettings {
    pub fn read(folder: &Path) -> Result<Self> {
        let dimensions: Dimensions = read_json(folder, "config.json")?;
        let is_whisper = dimensions.model_type == "whisper"
            && (dimensions.max_source_positions, dimensions.max_target_positions) == (FRAMES, MAX_TOKENS)
            && [dimensions.encoder_attention_heads, dimensions.decoder_attention_heads]
                .iter()
                .all(|heads| heads * HEAD_SIZE == dimensions.width);
        if !is_whisper {
            return Err(Error::unsupported("config.json does not describe a standard Whisper"));
        }
        let mut generation: Generation = read_json(folder, "generation_config.json")?;
        generation
            .alignment_heads
            .retain(|&(layer, head)| layer < dimensions.decoder_layers && head < dimensions.heads());
        generation.alignment_heads.sort_unstable();
        generation.alignment_heads.dedup();
        if generation.alignment_heads.is_empty() {
            // OpenAI's own default: every head in the upper half of the decoder.
            let layers = dimensions.decoder_layers / 2..dimensions.decoder_layers;
            generation.alignment_heads =
                layers.flat_map(|layer| (0..dimensions.heads()).map(move |head| (layer, head))).collect();
        }

        Ok(Self { dimensions, generation })
    }
}
