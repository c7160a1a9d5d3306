//! Reads a Whisper checkpoint as the `transformers` library saves it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use cartouche_kernels::HEAD_SIZE;
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use memmap2::Mmap;
use safetensors::tensor::TensorInfo;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{FRAMES, MAX_TOKENS};
use crate::error::{Context, Error, Result};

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

pub struct Checkpoint {
    pub dimensions: Dimensions,
    pub generation: Generation,
    files: Vec<File>,
    /// Each tensor's file, and its place counted from the start of that file.
    tensors: HashMap<String, (usize, TensorInfo)>,
}

impl Checkpoint {
    pub fn open(folder: &Path, weights: &[PathBuf]) -> Result<Self> {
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

        let (mut files, mut tensors) = (Vec::new(), HashMap::new());
        for path in weights {
            let file = File::open(path)?;
            // SAFETY: the mapping lasts only while the header is parsed, and nothing of ours writes the file.
            let header = SafeTensors::read_metadata(&unsafe { Mmap::map(&file)? });
            let (header_len, metadata) = header.map_err(Error::invalid).context("the weights")?;
            for (name, info) in metadata.tensors() {
                let [start, end] =
                    <[usize; 2]>::from(info.data_offsets).map(|offset| size_of::<u64>() + header_len + offset);
                let name = name.strip_prefix("model.").unwrap_or(&name);
                tensors.insert(name.into(), (files.len(), TensorInfo { data_offsets: (start, end), ..info.clone() }));
            }
            files.push(file);
        }
        Ok(Self { dimensions, generation, files, tensors })
    }

    pub fn has(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    /// Read rather than mapped, so that conversion holds one tensor in memory at a time.
    pub fn tensor(&self, name: &str) -> Result<Vec<f32>> {
        let (file, info) =
            self.tensors.get(name).ok_or_else(|| Error::invalid(format_args!("the weights lack {name}")))?;
        let read = |bytes: &mut [u8]| self.files[*file].read_exact_at(bytes, info.data_offsets.0 as u64);
        let mut values = vec![0.0; info.shape.iter().product()];
        match info.dtype {
            Dtype::F32 => read(bytemuck::cast_slice_mut(&mut values))?,
            Dtype::F16 | Dtype::BF16 => {
                let mut halves = vec![0u16; values.len()];
                read(bytemuck::cast_slice_mut(&mut halves))?;
                match info.dtype {
                    Dtype::F16 => bytemuck::cast_slice::<_, f16>(&halves).convert_to_f32_slice(&mut values),
                    _ => bytemuck::cast_slice::<_, bf16>(&halves).convert_to_f32_slice(&mut values),
                }
            }
            other => return Err(Error::unsupported(format_args!("{name} is stored as {other:?}, not as floats"))),
        }
        Ok(values)
    }
}

pub fn read_json<T: DeserializeOwned>(folder: &Path, name: &str) -> Result<T> {
    serde_json::from_slice(&fs::read(folder.join(name)).context(name)?).map_err(Error::invalid).context(name)
}
