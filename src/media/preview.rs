//! A small copy of a programme that any browser plays.
