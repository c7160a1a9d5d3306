//! Checks subtitles against a profile: a broadcaster's limits on line length, reading speed, timing and so on. The
//! rules are written once, here, so that cue planning, the review editor and `cartouche check` all apply the same ones.

mod checker;
pub mod cover;
mod doubt;
mod flesch;
mod letters;
mod report;
mod rules;
mod table;

pub use checker::{report, report_on_text};
pub use report::*;
pub use rules::{Rules, merged};
