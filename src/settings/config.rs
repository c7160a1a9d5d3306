//! The operator's configuration: `config/cartouche.toml`, under a file of their own, under `CARTOUCHE_*` variables.

use std::path::{Path, PathBuf};

use config::{File, FileFormat};
use serde::{Deserialize, Deserializer};

use super::JobOptions;
use crate::error::{Error, Result};

const DEFAULTS: &str = include_str!("../../config/cartouche.toml");

/// Each key is described in `config/cartouche.toml`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(deserialize_with = "unless_empty")]
    pub cache_dir: Option<PathBuf>,
    #[serde(deserialize_with = "unless_empty")]
    pub profiles_dir: Option<PathBuf>,
    #[serde(deserialize_with = "unless_empty")]
    pub genres_dir: Option<PathBuf>,
    pub threads: usize,
    pub kernels: Kernels,
    pub limits: Limits,
    #[serde(default)]
    pub defaults: JobOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kernels {
    Auto,
    Portable,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    pub programme_hours: f64,
}

impl Config {
    pub fn load(file: Option<&Path>) -> Result<Self> {
        let invalid = |error| Error::invalid(format_args!("configuration: {error}"));
        let mut builder = config::Config::builder().add_source(File::from_str(DEFAULTS, FileFormat::Toml));
        if let Some(file) = file {
            builder = builder.add_source(File::from(file).format(FileFormat::Toml));
        }
        let defaults = DEFAULTS.parse().expect("the built-in configuration is TOML");
        for (key, value) in variables("", &defaults) {
            builder = builder.set_override(key, value).map_err(invalid)?;
        }
        builder.build().and_then(config::Config::try_deserialize).map_err(invalid)
    }
}

/// The keys of `table` that a variable sets. Going from key to name tells the `_` of `cache_dir` from that of `limits_…`.
fn variables(prefix: &str, table: &toml::Table) -> Vec<(String, config::Value)> {
    let mut found = Vec::new();
    for (name, default) in table {
        let key = format!("{prefix}{name}");
        let variable = std::env::var(format!("CARTOUCHE_{}", key.replace('.', "_").to_uppercase()));
        match (default, variable) {
            (toml::Value::Table(section), _) => found.extend(variables(&format!("{key}."), section)),
            (toml::Value::Array(_), Ok(list)) => {
                let items: Vec<&str> = list.split(',').map(str::trim).filter(|item| !item.is_empty()).collect();
                found.push((key, items.into()));
            }
            (_, Ok(value)) => found.push((key, value.into())),
            (_, Err(_)) => {}
        }
    }
    found
}

fn unless_empty<'de, D: Deserializer<'de>, T: From<String>>(deserializer: D) -> Result<Option<T>, D::Error> {
    Ok(Some(String::deserialize(deserializer)?).filter(|text| !text.is_empty()).map(T::from))
}
