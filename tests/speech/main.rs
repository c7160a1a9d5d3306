//! Recognition through the binary, with the real runtime and the smallest Whisper.

#[path = "../common/mod.rs"]
mod common;

mod commands;
mod masters;
mod parakeet;
mod reference;
