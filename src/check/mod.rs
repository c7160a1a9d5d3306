//! The rules of a profile, written once.
