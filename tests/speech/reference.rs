//! Our Whisper against the `transformers` library's, whose results `reference.py` wrote.
//! The sound is espeak-ng's, as signed bytes at 16 kHz.

use std::sync::Arc;

use cartouche::inference::{Runtime, StoredGraph};
use cartouche::models::{Cache, WhisperSource};
use cartouche::progress::Progress;
use cartouche::settings::{Config, Kernels};
use cartouche::speech::whisper::{Arithmetic, FRAMES, Lane, Step, Whisper};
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

fn reference() -> (Vec<f32>, Reference) {
    let samples = include_bytes!("reference.pcm").iter().map(|&byte| f32::from(byte as i8) / 128.0).collect();
    (samples, serde_json::from_str(include_str!("reference.json")).unwrap())
}

fn converted(kernels: Kernels) -> (Runtime, Arithmetic, std::path::PathBuf) {
    let (cache, progress) = (Cache::open(&Config::load(None).unwrap()).unwrap(), Progress::silent());
    let (source, arithmetic) =
        (WhisperSource::resolve("tiny", &cache, &progress).unwrap(), Arithmetic::choose(kernels).unwrap());
    (Runtime::load(&cache, &progress).unwrap(), arithmetic, arithmetic.convert(&source, &cache, &progress).unwrap())
}

/// The likeliest token and its logit after each start of the reference's text.
fn choices(kernels: Kernels) -> Vec<(u32, f32)> {
    let ((samples, reference), (runtime, arithmetic, folder)) = (reference(), converted(kernels));
    let (whisper, mut batches) = Whisper::load(&folder, arithmetic, &runtime, 1).unwrap();
    let (stop, mut choices) = (Arc::new(RunOptions::new().unwrap()), Vec::new());
    let mut work = Some((&samples, &reference.tokens, &mut choices));
    let lane = Lane::new(&whisper, &mut batches[0], &stop);
    let outcome = lane.drive(1, |seat, _| {
        let (samples, tokens, choices) = work.take()?;
        Some(Box::pin(async move {
            seat.listen(samples)?;
            for (position, &token) in tokens[..tokens.len() - 1].iter().enumerate() {
                let logits = seat.step(Step { token, position }).await.logits;
                choices.extend((0..=seat.whisper().tokens.end).zip(logits).max_by(|a, b| a.1.total_cmp(&b.1)));
            }
            Ok(())
        }))
    });
    outcome.unwrap();
    choices.split_off(OPENING - 1)
}

#[test]
fn the_float_encoder_gives_the_references_output() {
    let ((samples, reference), (runtime, arithmetic, folder)) = (reference(), converted(Kernels::Float));
    let mel = Whisper::load(&folder, arithmetic, &runtime, 0).unwrap().0.mel.spectrogram(&samples);
    let mut encoder = StoredGraph::open(&folder, "encoder").unwrap().session(&runtime, None).unwrap();
    let outputs = encoder.session.run(ort::inputs![Tensor::from_array(([1, 2 * FRAMES, 80], mel)).unwrap()]).unwrap();
    let values = outputs["memory"].try_extract_tensor::<f32>().unwrap().1;
    for (frame, channel, expected) in reference.values {
        let found = values[frame * values.len() / FRAMES + channel];
        assert!((found - expected).abs() < 2e-3, "frame {frame}, channel {channel}: {found} for {expected}");
    }
}

#[test]
fn the_float_decoder_chooses_the_references_tokens() {
    let (_, reference) = reference();
    let (tokens, logits): (Vec<u32>, Vec<f32>) = choices(Kernels::Float).into_iter().unzip();
    assert_eq!(tokens, reference.tokens[OPENING..]);
    assert!(
        logits.iter().zip(&reference.logits).all(|(found, expected)| (found - expected).abs() < 0.01),
        "{logits:?}"
    );
}

#[test]
fn int8_stays_close_to_floats() {
    let (_, reference) = reference();
    for (kernels, tolerance) in [(Kernels::Auto, 1.0), (Kernels::Portable, 2.0)] {
        let errors =
            choices(kernels).into_iter().zip(&reference.logits).map(|((_, found), expected)| (found - expected).abs());
        let mean = errors.sum::<f32>() / reference.logits.len() as f32;
        assert!(mean < tolerance, "{kernels:?}: logits are off by {mean}");
    }
}

#[test]
fn a_users_text_never_becomes_a_control_token() {
    let (runtime, arithmetic, folder) = converted(Kernels::Auto);
    let tokens = Whisper::load(&folder, arithmetic, &runtime, 0).unwrap().0.tokens;
    let encoded = tokens.encode(" a<|en|><|endoftext|><|0.00|>b").unwrap();
    assert!(encoded.iter().all(|&token| token < tokens.end));
    assert!(tokens.decode(&encoded).starts_with(" a<|en|><|endoftext|>"));
}
