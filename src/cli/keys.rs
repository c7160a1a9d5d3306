//! `cartouche keys`.

use crate::error::{Error, Result};
use crate::settings::Config;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _config: Config) -> Result<()> {
    Err(Error::unsupported("this command is not built yet"))
}
