//! Sound to words: voice detection, Whisper, and the checks that keep it from inventing or losing any.

mod aid;
mod decode;
mod doubt;
mod hear;
mod lexicon;
mod reading;
mod recogniser;
mod stitch;
mod timing;
mod voice;
pub mod whisper;
mod window;

pub use recogniser::Recogniser;
pub use stitch::Checkpoint;
