//! The operator's configuration. `config/cartouche.toml` gives the defaults, the operator's file overrides them, and
//! `CARTOUCHE_*` variables override both.

use std::fmt;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use config::{File, FileFormat};
use serde::{Deserialize, Deserializer};
use sha2::{Digest, Sha256};
use url::Url;

use super::JobOptions;
use crate::error::{Error, Result};

const DEFAULTS: &str = include_str!("../../config/cartouche.toml");

/// The whole configuration. Each key is described in `config/cartouche.toml`.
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
    pub kernels: KernelChoice,
    pub listen: String,
    #[serde(deserialize_with = "unless_empty")]
    pub data_dir: Option<PathBuf>,
    #[serde(deserialize_with = "unless_empty")]
    pub database_url: Option<Secret>,
    #[serde(deserialize_with = "unless_empty")]
    pub postgres_bin: Option<PathBuf>,
    #[serde(deserialize_with = "unless_empty")]
    pub api_key: Option<Secret>,
    pub log_format: LogFormat,
    pub limits: Limits,
    pub models: ModelsConfig,
    pub language_model: LanguageModelConfig,
    pub storage: StorageConfig,
    pub worker: WorkerConfig,
    pub live: LiveConfig,
    pub deliveries: DeliveriesConfig,
    pub outbound: OutboundConfig,
    pub cors: CorsConfig,
    #[serde(default)]
    pub defaults: JobOptions,
    #[serde(default)]
    pub feeds: Vec<Feed>,
}

/// Which operators run the models: Cartouche's own (`Auto`, `Avx2`) or only ONNX Runtime's (`Portable`, `Float`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum KernelChoice {
    Auto,
    Avx2,
    Portable,
    Float,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    pub programme_hours: f64,
    pub upload_gb: f64,
    pub idle_seconds: Period,
    pub slowest_download_kb: u32,
    pub queue_length: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LogFormat {
    Auto,
    Json,
    Text,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelsConfig {
    pub asr: Vec<String>,
    pub caption: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LanguageModelConfig {
    #[serde(deserialize_with = "unless_empty")]
    pub url: Option<Secret>,
    pub model: String,
    #[serde(deserialize_with = "unless_empty")]
    pub key: Option<Secret>,
    pub parallel: NonZeroUsize,
    pub max_tokens: NonZeroU32,
    pub timeout_seconds: Period,
    pub rephrasing_seconds: Period,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StorageConfig {
    #[serde(deserialize_with = "unless_empty")]
    pub url: Option<String>,
    pub media_days: f64,
    pub media_ceiling_days: f64,
    pub reserve_mb: u64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WorkerConfig {
    pub lease_seconds: Period,
    pub retry_seconds: Vec<Period>,
    pub poll_seconds: Period,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LiveConfig {
    pub channels: usize,
    pub lease_seconds: Period,
    pub outage_seconds: Period,
    pub step_seconds: f64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeliveriesConfig {
    #[serde(deserialize_with = "unless_empty")]
    pub secret: Option<Secret>,
    pub timeout_seconds: Period,
    pub retry_seconds: Vec<Period>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OutboundConfig {
    pub allow: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CorsConfig {
    pub origins: Vec<String>,
}

/// A broadcaster's registry of programmes, which workers poll for new jobs.
#[derive(Clone, Debug, Deserialize)]
pub struct Feed {
    name: Option<String>,
    pub registry_url: Url,
    pub result_url: Url,
    #[serde(default, deserialize_with = "unless_empty")]
    pub token: Option<Secret>,
    #[serde(default = "Feed::default_interval")]
    pub interval: Period,
    #[serde(flatten, deserialize_with = "only_job_options")]
    pub options: JobOptions,
}

impl Feed {
    /// A feed with no name is known by its registry's host and path. The path may hold a token, so it is hashed.
    pub fn name(&self) -> String {
        self.name.clone().unwrap_or_else(|| {
            let path = Sha256::digest(self.registry_url.path());
            format!("{}-{}", self.registry_url.host_str().unwrap_or_default(), hex::encode(&path[..4]))
        })
    }

    fn default_interval() -> Period {
        Period(Duration::from_secs(60))
    }
}

/// A length of time above zero, given in seconds.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub struct Period(pub Duration);

impl TryFrom<f64> for Period {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Self, String> {
        if !(0.001..=1e8).contains(&seconds) {
            return Err(format!("{seconds} is not between 0.001 and 100000000 seconds"));
        }
        Ok(Self(Duration::from_secs_f64(seconds)))
    }
}

/// Text that must not reach a log.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("…")
    }
}

impl Config {
    pub fn load(file: Option<&Path>) -> Result<Self> {
        let subject = file.map_or("configuration".into(), |file| format!("configuration, with {}", file.display()));
        let invalid = |error| Error::invalid(format_args!("{subject}: {error}"));
        let mut builder = config::Config::builder().add_source(File::from_str(DEFAULTS, FileFormat::Toml));
        if let Some(file) = file {
            builder = builder.add_source(File::from(file).format(FileFormat::Toml));
        }
        let database_url = std::env::var("DATABASE_URL").ok().filter(|url| !url.is_empty());
        builder = builder.set_override_option("database_url", database_url).map_err(invalid)?;
        let defaults = DEFAULTS.parse().expect("the built-in configuration is TOML");
        for (key, value) in variables("", &defaults) {
            builder = builder.set_override(key, value).map_err(invalid)?;
        }
        builder.build().and_then(config::Config::try_deserialize).map_err(invalid)
    }

    /// The folder of the private database and stored programmes.
    pub fn data_dir(&self) -> Result<PathBuf> {
        let folder = self.data_dir.clone().or_else(|| Some(dirs::data_dir()?.join("cartouche")));
        Ok(std::path::absolute(folder.ok_or_else(|| Error::invalid("this user has no home folder: give --data-dir"))?)?)
    }
}

/// The keys of `table` that an environment variable sets, with their values. Each variable's name is derived from its
/// key, because the reverse is ambiguous: `_` may be part of a key (`cache_dir`) or follow a section (`limits_…`).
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

/// Reads a feed's remaining keys as job options, and refuses unknown ones. `flatten` alone would ignore a misspelt key.
fn only_job_options<'de, D: Deserializer<'de>>(deserializer: D) -> Result<JobOptions, D::Error> {
    serde_json::from_value(serde_json::Value::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}
