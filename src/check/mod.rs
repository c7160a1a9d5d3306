//! The rules of a profile, written once. The planner, the editor and `cartouche check` all use this module.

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
