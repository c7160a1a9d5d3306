//! Our Parakeet against the `transformers` library's, whose results `parakeet.py` wrote, on a small checkpoint with
//! pseudo-random weights. That checkpoint also stands for a first engine that has everything wrong.

use std::path::PathBuf;

use cartouche::inference::{Arithmetic, Runtime};
use cartouche::models::{Cache, ModelSource};
use cartouche::progress::Progress;
use cartouche::settings::{Config, KernelChoice};
use cartouche::speech::engine::{self, Scorer};
use cartouche::speech::model;
use cartouche::speech::parakeet::{Parakeet, Transducer};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::json;

use crate::common::sound::{GREETING, Studio, text, transcribe};
use crate::common::{cartouche, refusal};
use crate::reference::{samples, stop};

const WIDTH: usize = 64;

#[derive(serde::Deserialize)]
struct Reference {
    config: serde_json::Value,
    /// Each one's name and shape, and the centre and spread of its values.
    tensors: Vec<(String, Vec<usize>, f32, f32)>,
    /// Frames and channels of the encoder's output.
    values: Vec<(usize, usize, f32)>,
    /// Each with the frame at which it starts.
    tokens: Vec<(u32, usize)>,
}

fn reference() -> Reference {
    serde_json::from_str(include_str!("parakeet.json")).unwrap()
}

fn noise(seed: usize, index: usize) -> f32 {
    let mixed = ((index + seed * 1_000_003) as u32).wrapping_mul(0x9E37_79B9);
    let mixed = (mixed ^ (mixed >> 15)).wrapping_mul(0x85EB_CA6B);
    ((mixed ^ (mixed >> 13)) >> 8) as f32 / (1 << 23) as f32 - 1.0
}

/// Writes the checkpoint. Token 0 is the start of a word, and each of the others is a letter.
fn checkpoint(studio: &Studio) -> PathBuf {
    let Reference { config, tensors, .. } = reference();
    let values: Vec<Vec<f32>> = (tensors.iter().enumerate())
        .map(|(seed, (_, shape, centre, spread))| {
            (0..shape.iter().product()).map(|i| centre + spread * noise(seed, i)).collect()
        })
        .collect();
    let views = tensors.iter().zip(&values).map(|((name, shape, ..), values)| {
        (name, TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values)).unwrap())
    });
    let vocabulary: serde_json::Map<_, _> = ['▁']
        .into_iter()
        .chain('a'..='z')
        .chain('A'..='N')
        .zip(0..)
        .map(|(piece, token)| (piece.into(), json!(token)))
        .collect();
    let metaspace = json!({"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": true});
    let tokenizer = json!({
        "version": "1.0", "added_tokens": [], "pre_tokenizer": metaspace, "decoder": metaspace,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": []}
    });
    std::fs::create_dir(studio.path("random")).unwrap();
    studio.write("random/model.safetensors", safetensors::serialize(views, None).unwrap());
    for (name, json) in [("config", config), ("generation_config", json!({})), ("tokenizer", tokenizer)] {
        studio.write(&format!("random/{name}.json"), json.to_string());
    }
    studio.path("random")
}

fn load(studio: &Studio, kernels: KernelChoice) -> Parakeet {
    let (cache, progress) = (Cache::open(&Config::load(None).unwrap()).unwrap(), Progress::silent());
    let source = ModelSource::resolve(checkpoint(studio).to_str().unwrap(), &cache, &progress).unwrap();
    let (arithmetic, graphs) = (Arithmetic::choose(kernels).unwrap(), studio.path("graphs"));
    model::write(&source, arithmetic, &graphs, &cache, &progress).unwrap();
    Parakeet::load(&graphs, arithmetic, &Runtime::load(&cache, &progress).unwrap(), 1, &stop()).unwrap().remove(0)
}

#[test]
fn the_encoder_gives_the_references_output_in_floats_and_stays_close_in_int8() {
    let avx2 = cfg!(target_arch = "x86_64").then_some((KernelChoice::Avx2, 0.25));
    for (kernels, tolerance) in
        [(KernelChoice::Float, 2e-3), (KernelChoice::Auto, 0.2), (KernelChoice::Portable, 0.2)].into_iter().chain(avx2)
    {
        let frames = load(&Studio::new(), kernels).encode(&samples()).unwrap();
        for (frame, channel, expected) in reference().values {
            let found = frames[frame * WIDTH + channel];
            assert!(
                (found - expected).abs() < tolerance,
                "{kernels:?}, frame {frame}, channel {channel}: {found} for {expected}"
            );
        }
    }
}

#[test]
fn the_float_decoder_gives_the_references_tokens_at_its_frames() {
    let (parakeet, samples) = (load(&Studio::new(), KernelChoice::Float), samples());
    let transducer = engine::finish(&parakeet, Box::pin(Transducer::new(&parakeet, 0, &samples))).unwrap();
    let found: Vec<_> = transducer.emitted.iter().map(|emitted| (emitted.token, emitted.frames.start)).collect();
    assert_eq!(found, reference().tokens);
}

#[test]
fn other_text_scores_lower_than_what_was_decoded_and_past_the_limit_is_given_up() {
    let (parakeet, samples) = (load(&Studio::new(), KernelChoice::Float), samples());
    let mut transducer = engine::finish(&parakeet, Box::pin(Transducer::new(&parakeet, 0, &samples))).unwrap();
    let mut loss = |limit| engine::finish(&parakeet, transducer.loss(2..4, Some(6), "quatre", limit)).unwrap();
    let whole = loss(1000.0);
    assert!((5.0..1000.0).contains(&whole), "{whole}");
    assert_eq!([loss(whole + 0.1), loss(1.0)], [whole, f32::INFINITY]);
}

#[test]
fn whisper_mends_an_unsure_first_pass_and_alone_takes_a_language_that_parakeet_lacks() {
    let studio = Studio::new();
    let (folder, greeting) = (checkpoint(&studio), studio.say("fr", GREETING, "greeting.wav"));
    let cascade = format!("{}+tiny", folder.display());
    let words = transcribe(&greeting, &["--asr-model", &cascade]).words;
    assert!(text(&words).contains("tout le monde") && words[0].alternative.is_some(), "{words:?}");

    let spoken = studio.say("en-us", "The weather will be fine tomorrow. A man walks into the room.", "other.wav");
    let words = transcribe(&spoken, &["--asr-model", &cascade, "--language", "ca"]).words;
    assert!(!words.is_empty() && words.iter().all(|word| word.alternative.is_none()), "{words:?}");
    let alone =
        refusal(cartouche().arg("transcribe").arg(&greeting).args(["--language", "ca", "--asr-model"]).arg(&folder));
    assert!(alone.contains("does not know `ca`"), "{alone}");
}
