//! How a kind of programme is subtitled.

use super::{Config, Strategy};
use crate::error::Result;

#[derive(Clone, Debug, Default)]
pub struct Genre {
    /// `None` is the generic genre.
    pub name: Option<String>,
    pub strategy: Strategy,
    pub reading_speed: Option<f64>,
    pub caption_model: Option<String>,
}

impl Genre {
    pub fn load(name: Option<&str>, _config: &Config) -> Result<Self> {
        Ok(Self { name: name.map(Into::into), ..Self::default() })
    }
}
