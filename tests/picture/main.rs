//! The picture: what is found in it, and how cues are moved and coloured for it. Also the sounds that need a cue.

#[path = "../common/mod.rs"]
mod common;
mod cues;
mod finding;
