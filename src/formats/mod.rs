//! One reader and one writer per subtitle format.

pub mod stl;

pub use stl::charset::teletext_width;
