//! Sound to words: voice detection, Whisper, and the checks that keep it from inventing or losing any.

mod decode;
mod hear;
mod recogniser;
mod stitch;
mod timing;
mod voice;
pub mod whisper;
mod window;

pub use recogniser::Recogniser;
pub use stitch::Checkpoint;
