//! Scores of subtitles against a reference.
