//! Words, widths, typography, language data and the one sequence aligner.

pub mod align;
pub mod encoding;
pub mod language;
pub mod teletext;
pub mod typography;
pub mod words;
