//! Word lists, one file per language.
