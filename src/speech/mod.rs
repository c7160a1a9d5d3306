//! Sound to words.
