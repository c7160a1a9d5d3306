//! Sound to words.
//!
//! ```text
//! sound ─ voice ─► frames ─ window ─► first engine ─ cascade ─► second engine, on the doubtful parts ─ speakers
//! ```
//!
//! [`whisper`] and [`parakeet`] stand behind the one interface in [`engine`]. All else here is written once, above it.

mod aid;
mod cascade;
mod checkpoint;
mod doubt;
pub mod engine;
mod events;
mod hear;
mod languages;
pub mod live;
mod masked;
mod mel;
pub mod model;
mod music;
pub mod parakeet;
mod questions;
mod recogniser;
mod sounds;
mod speakers;
mod stitch;
mod timing;
mod vector;
mod voice;
pub mod whisper;
mod window;
mod word;

pub use checkpoint::Checkpoint;
pub use recogniser::Recogniser;
