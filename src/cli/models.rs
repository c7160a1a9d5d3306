//! `cartouche models`: fetches, lists and exports the recognition models.

use std::path::PathBuf;

use super::job::progress_bar;
use crate::error::Result;
use crate::formats;
use crate::inference::Arithmetic;
use crate::models::{BUILT_IN_MODELS, Cache, ModelSource, cache_wheel_files};
use crate::settings::{Config, JobOptions, JobSettings};
use crate::speech::Recogniser;
use crate::speech::model::{self, ModelChoice};
use crate::vision::FaceDetector;

/// Fetch, list or export the recognition models
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: ModelAction,
}

#[derive(clap::Subcommand)]
enum ModelAction {
    /// Put the runtime and the models in the cache folder, so that no job has to download anything
    Fetch {
        #[command(flatten)]
        models: Models,
        /// Only what pip fetches: the runtime library, the voice detector and the voice encoder
        #[arg(long, conflicts_with = "names")]
        runtime_only: bool,
    },
    /// Show the built-in models, and which are in the cache
    List,
    /// Write models' ONNX graphs, made of ONNX Runtime's own operators, to a folder each
    Export {
        #[command(flatten)]
        models: Models,
        /// Where to make the folders
        #[arg(short, long, value_name = "FOLDER", default_value = ".")]
        output: PathBuf,
        /// Keep the weights as floats, instead of int8
        #[arg(long)]
        float: bool,
    },
}

#[derive(clap::Args)]
struct Models {
    /// Names, hub ids or folders
    #[arg(value_name = "MODEL")]
    names: Vec<String>,
    /// The model where none is named: cascade, unless the configuration gives another
    #[arg(long, env = "CARTOUCHE_ASR_MODEL")]
    asr_model: Option<String>,
}

impl Models {
    fn names(self, config: &Config) -> Result<Vec<String>> {
        let default = JobSettings::resolve(JobOptions { asr_model: self.asr_model, ..JobOptions::default() }, config)?;
        Ok(if self.names.is_empty() { vec![default.asr_model().into()] } else { self.names })
    }
}

pub fn run(args: Args, config: Config) -> Result<()> {
    let cache = Cache::open(&config)?;
    let folder_line = format!("cache folder: {}\n", cache.path("").display());
    let mut lines = String::new();
    match args.action {
        ModelAction::Fetch { models, runtime_only } => {
            cache_wheel_files(&cache, &progress_bar())?;
            if !runtime_only {
                FaceDetector::load(&cache, &progress_bar())?;
            }
            for name in if runtime_only { Vec::new() } else { models.names(&config)? } {
                lines +=
                    &format!("{} is ready\n", Recogniser::load(&name, &config, &cache, &progress_bar())?.version());
            }
            lines += &folder_line;
        }
        ModelAction::List => {
            let arithmetic = Arithmetic::choose(config.kernels)?;
            for source in BUILT_IN_MODELS.iter().map(ModelSource::built_in) {
                let state =
                    if cache.path(&model::cache_entry(&source, arithmetic)).exists() { "ready" } else { "not fetched" };
                lines += &format!("{:28} {state}\n", source.version());
            }
            lines += &folder_line;
        }
        ModelAction::Export { models, output, float } => {
            let arithmetic = if float { Arithmetic::Float } else { Arithmetic::Portable };
            for name in models.names(&config)? {
                let progress = progress_bar();
                let sources = ModelChoice::resolve(&name, &cache, &progress)?.sources;
                model::announce(sources.iter());
                for source in sources {
                    let folder = output.join(source.version().replace('/', "--"));
                    model::write(&source, arithmetic, &folder, &cache, &progress)?;
                    lines += &format!("{}\n", folder.display());
                }
            }
        }
    }
    formats::print(lines.as_bytes())
}
