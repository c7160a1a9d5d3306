//! Recognising real speech.
