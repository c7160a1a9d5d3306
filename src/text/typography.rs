//! Spacing and punctuation as each language prints them.
