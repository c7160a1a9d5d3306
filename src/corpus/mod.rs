//! Builds the corpus from which models learn a broadcaster's style. It is made of pairs: a stretch of what was said,
//! with the subtitles that were shown for it (Buet's thesis, 5.2.1). `docs/training.md` is the reference.
//!
//! ```text
//! Subtitles ─ dialogue ─┐
//!                       ├─ links ─ segments ─ labels ─► pairs, and counts for the stats
//! Transcript ─ tokens ──┘
//! ```

pub mod archive;
mod counts;
mod dialogue;
mod folder;
mod genres;
mod labels;
mod links;
mod near_duplicates;
mod pairing;
mod record;
mod segments;
mod shown;
mod stats;
mod unspoken;
mod verdicts;

pub use counts::Counts;
pub use dialogue::Dialogue;
pub use folder::{Folder, Inputs, Stored};
pub use genres::write_genres;
pub use near_duplicates::{NearDuplicateIndex, Sketch};
pub use pairing::Paired;
pub use record::*;
pub use stats::Stats;
pub use verdicts::JudgedEdit;
