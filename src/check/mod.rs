//! The rules of a profile, written once: the planner, the editor and `cartouche check` all ask here.

mod doubt;
mod flesch;
mod report;
mod rules;
mod table;

pub use report::*;
pub use rules::Rules;
