//! Text handling that knows nothing of time: words, widths, encodings, typography, language data and sequence
//! alignment.

pub mod align;
pub mod encoding;
pub mod language;
pub mod teletext;
pub mod typography;
pub mod words;
