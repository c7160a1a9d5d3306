//! Sound to words: voice detection, Whisper, and the checks that keep it from inventing or losing any.

mod aid;
mod decode;
mod doubt;
mod hear;
mod lanes;
mod mel;
mod music;
mod news;
mod reading;
mod recogniser;
mod speakers;
mod stitch;
mod timing;
mod voice;
pub mod whisper;
mod window;

pub use recogniser::Recogniser;
pub use stitch::Checkpoint;
