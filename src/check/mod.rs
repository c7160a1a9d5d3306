//! The rules of a profile, written once: the planner, the editor and `cartouche check` all ask here.

mod rules;

pub use rules::*;
