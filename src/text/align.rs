//! The one sequence aligner.
