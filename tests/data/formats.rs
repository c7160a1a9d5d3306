//! Formats and metrics against outside tools.
