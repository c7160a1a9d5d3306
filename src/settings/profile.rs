//! A broadcaster's rules for subtitles.

use super::Config;
use crate::error::Result;

#[derive(Clone, Debug)]
pub struct Profile {
    pub name: String,
    pub reading_speed: f64,
}

impl Profile {
    pub fn load(name: &str, _config: &Config) -> Result<Self> {
        Ok(Self { name: name.into(), reading_speed: 15.0 })
    }
}
