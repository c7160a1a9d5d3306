//! The sizes in a Parakeet checkpoint's `config.json`, as the `transformers` library saves it.

use std::path::Path;

use cartouche_kernels::CHANNEL_MULTIPLE;
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::inference::read_json;
use crate::speech::mel::HOP_SAMPLES;

/// The encoder halves the spectrogram's rows three times, so each of its frames is 80 ms.
pub const SUBSAMPLING: usize = 8;
pub const ENCODER_FRAME_SAMPLES: usize = SUBSAMPLING * HOP_SAMPLES;
/// The most frames that the encoder's graph takes: 16 seconds.
pub const MAX_FRAMES: usize = 200;
/// The inputs of every linear layer must be a multiple of this, for the rotation that precedes int8.
const WIDTH_MULTIPLE: usize = 64;

#[derive(Clone, Deserialize)]
pub struct ParakeetSettings {
    #[serde(rename = "encoder_config")]
    pub encoder: EncoderSettings,
    #[serde(rename = "decoder_hidden_size")]
    pub decoder_width: usize,
    #[serde(rename = "num_decoder_layers")]
    pub decoder_layers: usize,
    /// The number of tokens, with the blank.
    #[serde(rename = "vocab_size")]
    pub vocabulary: usize,
    #[serde(rename = "blank_token_id")]
    pub blank: u32,
    /// The numbers of frames by which a step can advance. Their logits follow the tokens'.
    pub durations: Vec<usize>,
    pub max_symbols_per_step: usize,
    hidden_act: String,
}

#[derive(Clone, Deserialize)]
pub struct EncoderSettings {
    #[serde(rename = "hidden_size")]
    pub width: usize,
    #[serde(rename = "num_hidden_layers")]
    pub layers: usize,
    #[serde(rename = "num_attention_heads")]
    pub heads: usize,
    #[serde(rename = "num_mel_bins")]
    pub mel_bands: usize,
    #[serde(rename = "subsampling_conv_channels")]
    pub channels: usize,
    pub scale_input: bool,
    intermediate_size: usize,
    num_key_value_heads: usize,
    hidden_act: String,
    subsampling_conv_kernel_size: usize,
    subsampling_conv_stride: usize,
    subsampling_factor: usize,
}

impl ParakeetSettings {
    pub fn read(folder: &Path) -> Result<Self> {
        let settings: Self = read_json(folder, "config.json")?;
        let encoder = &settings.encoder;
        let widths = [encoder.width, encoder.intermediate_size, encoder.channels, settings.decoder_width];
        let subsampling =
            (encoder.subsampling_conv_kernel_size, encoder.subsampling_conv_stride, encoder.subsampling_factor);
        let is_standard = widths.iter().all(|&width| width > 0 && width.is_multiple_of(WIDTH_MULTIPLE))
            && encoder.width.is_multiple_of(encoder.heads * CHANNEL_MULTIPLE)
            && encoder.heads == encoder.num_key_value_heads
            && encoder.mel_bands.is_multiple_of(SUBSAMPLING)
            && subsampling == (3, 2, SUBSAMPLING)
            && (&*encoder.hidden_act, &*settings.hidden_act) == ("silu", "relu")
            && (settings.blank as usize) < settings.vocabulary
            && !settings.durations.is_empty();
        is_standard
            .then_some(settings)
            .ok_or_else(|| Error::unsupported("config.json does not describe a standard Parakeet"))
    }

    /// The floats of the prediction network's state: a hidden and a cell vector for each LSTM layer.
    pub fn state_len(&self) -> usize {
        2 * self.decoder_layers * self.decoder_width
    }
}
