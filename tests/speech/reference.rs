//! Our Whisper against the `transformers` library's, whose results `reference.py` wrote.
//! The sound is espeak-ng's, as signed bytes at 16 kHz.

use std::sync::Arc;

use cartouche::inference::{Arithmetic, Runtime, StoredGraph};
use cartouche::models::{Cache, ModelSource};
use cartouche::progress::Progress;
use cartouche::settings::{Config, KernelChoice};
use cartouche::speech::whisper::{DecoderInput, FRAMES, Whisper};
use cartouche::speech::{engine, model};
use ort::session::RunOptions;
use ort::value::Tensor;

#[derive(serde::Deserialize)]
struct Reference {
    /// Frames and channels of the encoder's output.
    values: Vec<(usize, usize, f32)>,
    tokens: Vec<u32>,
    /// Of each token after the four that open the text.
    logits: Vec<f32>,
}

const OPENING: usize = 4;

pub fn samples() -> Vec<f32> {
    include_bytes!("reference.pcm").iter().map(|&byte| f32::from(byte as i8) / 128.0).collect()
}

fn reference() -> (Vec<f32>, Reference) {
    (samples(), serde_json::from_str(include_str!("reference.json")).unwrap())
}

pub fn stop() -> Arc<RunOptions> {
    Arc::new(RunOptions::new().unwrap())
}

fn tiny(kernels: KernelChoice) -> (Whisper, Runtime, std::path::PathBuf) {
    let (cache, progress) = (Cache::open(&Config::load(None).unwrap()).unwrap(), Progress::silent());
    let (source, arithmetic) =
        (ModelSource::resolve("tiny", &cache, &progress).unwrap(), Arithmetic::choose(kernels).unwrap());
    let folder = model::convert(&[source], arithmetic, &cache, &progress).unwrap().remove(0);
    let runtime = Runtime::load(&cache, &progress).unwrap();
    (Whisper::load(&folder, arithmetic, &runtime, 1, &stop()).unwrap().remove(0), runtime, folder)
}

/// The likeliest token and its logit after each start of the reference's text.
fn choices(kernels: KernelChoice) -> Vec<(u32, f32)> {
    let ((samples, reference), (whisper, ..)) = (reference(), tiny(kernels));
    let task = async {
        let (slot, mut choices) = (whisper.encode(0, &samples)?, Vec::new());
        for (position, &token) in reference.tokens[..reference.tokens.len() - 1].iter().enumerate() {
            let logits = slot.step(DecoderInput { token, position }).await.logits;
            choices.extend((0..=whisper.tokens.end).zip(logits).max_by(|a, b| a.1.total_cmp(&b.1)));
        }
        Ok(choices.split_off(OPENING - 1))
    };
    engine::finish(&whisper, Box::pin(task)).unwrap()
}

#[test]
fn the_float_encoder_gives_the_references_output() {
    let ((samples, reference), (whisper, runtime, folder)) = (reference(), tiny(KernelChoice::Float));
    let (mut encoder, stop) = (StoredGraph::open(&folder, "encoder").unwrap().session(&runtime, None).unwrap(), stop());
    let inputs = ort::inputs![Tensor::from_array(([1, 2 * FRAMES, 80], whisper.features(&samples))).unwrap()];
    let outputs = encoder.run(&inputs, &stop).unwrap();
    let values = outputs["memory"].try_extract_tensor::<f32>().unwrap().1;
    for (frame, channel, expected) in reference.values {
        let found = values[frame * values.len() / FRAMES + channel];
        assert!((found - expected).abs() < 2e-3, "frame {frame}, channel {channel}: {found} for {expected}");
    }
}

#[test]
fn the_float_decoder_chooses_the_references_tokens() {
    let (_, reference) = reference();
    let (tokens, logits): (Vec<u32>, Vec<f32>) = choices(KernelChoice::Float).into_iter().unzip();
    assert_eq!(tokens, reference.tokens[OPENING..]);
    assert!(
        logits.iter().zip(&reference.logits).all(|(found, expected)| (found - expected).abs() < 0.01),
        "{logits:?}"
    );
}

#[test]
fn int8_stays_close_to_floats() {
    let (_, reference) = reference();
    for (kernels, tolerance) in [(KernelChoice::Auto, 1.0), (KernelChoice::Portable, 2.0)] {
        let errors =
            choices(kernels).into_iter().zip(&reference.logits).map(|((_, found), expected)| (found - expected).abs());
        let mean = errors.sum::<f32>() / reference.logits.len() as f32;
        assert!(mean < tolerance, "{kernels:?}: logits are off by {mean}");
    }
}

#[test]
fn a_users_text_never_becomes_a_control_token() {
    let tokens = tiny(KernelChoice::Auto).0.tokens;
    let encoded = tokens.encode(" a<|en|><|endoftext|><|0.00|>b").unwrap();
    assert!(encoded.iter().all(|&token| token < tokens.end));
    assert!(tokens.decode(&encoded).starts_with(" a<|en|><|endoftext|>"));
}
