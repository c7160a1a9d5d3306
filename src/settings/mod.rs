//! Job options, profiles, genres and configuration, each defined once.

mod aids;
mod config;
mod genre;
mod job;
mod options;
mod profile;
mod speakers;
mod spoken;
mod terms;

pub use aids::listed_names;
pub use config::*;
pub use genre::*;
pub use job::*;
pub use options::*;
pub use profile::*;
pub use speakers::*;
pub use spoken::*;
pub use terms::*;
