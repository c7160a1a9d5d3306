//! Everything that can be configured: a job's options, profiles (a broadcaster's rules for subtitles), genres (how a
//! kind of programme is subtitled) and the operator's configuration. The command line and the service share these.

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
