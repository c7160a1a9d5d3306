//! Captioning real transcripts.
