//! Turns the `asr_model` setting into loaded recognition engines: finds the checkpoints that it names, converts each to
//! ONNX graphs once, and caches the graphs.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ort::session::RunOptions;

use super::engine::{Capabilities, Engine};
use super::parakeet::{self, Parakeet};
use super::whisper::{self, Whisper};
use crate::error::{Error, Result};
use crate::inference::{Arithmetic, Runtime, Tensors, read_json};
use crate::models::{Cache, ModelSource, SETTINGS_FILES, announce_download};
use crate::progress::Progress;

/// Raised whenever the graphs or the kernels' layouts change, so that a cached conversion is not misread.
const GRAPH_VERSION: u32 = 5;
/// The two models that `cascade` and `ensemble` stand for.
const DEFAULT_PAIR: &str = "parakeet+large-v3-turbo";

/// The checkpoints that an `asr_model` names.
pub struct ModelChoice {
    /// The first hears everything. A second, if there is one, gives a second opinion.
    pub sources: Vec<ModelSource>,
    /// Whether the second also hears everything, and not only the doubtful parts.
    pub is_ensemble: bool,
}

impl ModelChoice {
    /// `name` is `cascade`, `ensemble`, one model, or two joined by `+`.
    pub fn resolve(name: &str, cache: &Cache, progress: &Progress) -> Result<Self> {
        let models = if matches!(name, "cascade" | "ensemble") { DEFAULT_PAIR } else { name };
        let names = match models.rsplit_once('+').filter(|_| !Path::new(models).is_dir()) {
            Some((first, second)) => vec![first, second],
            None => vec![models],
        };
        let sources =
            names.into_iter().map(|name| ModelSource::resolve(name, cache, progress)).collect::<Result<_>>()?;
        Ok(Self { sources, is_ensemble: name == "ensemble" })
    }

    /// Such as `parakeet@541d1f99c6b0+small@973afd24965f`.
    pub fn version(&self) -> String {
        let models = self.sources.iter().map(ModelSource::version).collect::<Vec<_>>().join("+");
        if self.is_ensemble { format!("ensemble:{models}") } else { models }
    }
}

/// The cache entry of a checkpoint that is converted for this arithmetic.
pub fn cache_entry(source: &ModelSource, arithmetic: Arithmetic) -> String {
    format!("graphs/{}-{}-{GRAPH_VERSION}", source.version().replace('/', "--"), arithmetic.name())
}

/// The folder of each converted checkpoint. Those that the cache lacks are downloaded and converted.
pub fn convert(
    sources: &[ModelSource],
    arithmetic: Arithmetic,
    cache: &Cache,
    progress: &Progress,
) -> Result<Vec<PathBuf>> {
    announce(sources.iter().filter(|source| !cache.path(&cache_entry(source, arithmetic)).exists()));
    let convert = |source| {
        cache.entry(&cache_entry(source, arithmetic), progress, |graphs| {
            write(source, arithmetic, graphs, cache, progress)
        })
    };
    sources.iter().map(convert).collect()
}

/// Tells the user the total size of these built-in models, before the first is downloaded.
pub fn announce<'a>(sources: impl Iterator<Item = &'a ModelSource>) {
    let (names, sizes): (Vec<_>, Vec<_>) =
        sources.filter_map(|source| Some((source.version(), source.megabytes()?))).unzip();
    if !names.is_empty() {
        announce_download(&names.join(" and "), sizes.iter().sum());
    }
}

/// Writes a checkpoint's graphs to the folder `graphs`, with its settings and its tokenizer.
pub fn write(
    source: &ModelSource,
    arithmetic: Arithmetic,
    graphs: &Path,
    cache: &Cache,
    progress: &Progress,
) -> Result<()> {
    source.with_checkpoint(cache, progress, |folder, weights| {
        fs::create_dir_all(graphs)?;
        for file in SETTINGS_FILES {
            fs::write(graphs.join(file), fs::read(folder.join(file))?)?;
        }
        let write = match Architecture::of(folder)? {
            Architecture::Whisper => whisper::write,
            Architecture::Parakeet => parakeet::write,
        };
        write(&Tensors::open(weights)?, arithmetic, graphs, progress)
    })
}

enum Architecture {
    Whisper,
    Parakeet,
}

impl Architecture {
    fn of(folder: &Path) -> Result<Self> {
        match read_json::<serde_json::Value>(folder, "config.json")?["model_type"].as_str() {
            Some("whisper") => Ok(Self::Whisper),
            Some("parakeet_tdt") => Ok(Self::Parakeet),
            _ => Err(Error::unsupported("config.json describes neither a Whisper nor a Parakeet TDT")),
        }
    }
}

/// A loaded model, with an engine for each thread.
pub(super) struct LoadedModel {
    pub capabilities: Capabilities,
    engines: Vec<Mutex<Box<dyn Engine>>>,
}

impl LoadedModel {
    pub fn load(
        folder: &Path,
        arithmetic: Arithmetic,
        runtime: &Runtime,
        threads: usize,
        stop: &Arc<RunOptions>,
    ) -> Result<Self> {
        fn boxed(engines: Vec<impl Engine + 'static>) -> Vec<Box<dyn Engine>> {
            engines.into_iter().map(|engine| Box::new(engine) as _).collect()
        }
        let engines = match Architecture::of(folder)? {
            Architecture::Whisper => boxed(Whisper::load(folder, arithmetic, runtime, threads, stop)?),
            Architecture::Parakeet => boxed(Parakeet::load(folder, arithmetic, runtime, threads, stop)?),
        };
        Ok(Self { capabilities: engines[0].capabilities(), engines: engines.into_iter().map(Mutex::new).collect() })
    }

    pub fn engine(&self, thread: usize) -> MutexGuard<'_, Box<dyn Engine>> {
        lock(&self.engines[thread])
    }

    pub fn knows(&self, language: &str) -> bool {
        self.capabilities.languages.contains(&language)
    }
}

/// A thread's models hold nothing from one window that the next relies on, so a panic leaves them usable.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
