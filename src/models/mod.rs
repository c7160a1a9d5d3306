//! Downloads, verifies and caches models and the runtime library.

use crate::error::Result;
use crate::settings::Config;

#[derive(Clone, Debug)]
pub struct Cache;

impl Cache {
    pub fn open(_config: &Config) -> Result<Self> {
        Ok(Self)
    }
}
