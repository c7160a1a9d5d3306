//! `cartouche corpus`: gathers, measures and exports the data that caption models are trained on. Each training pair is
//! a stretch of what was said, with the subtitle text that a professional wrote for it.

mod add;
mod checkpoints;
mod index;
mod pairs;
mod speech;

use std::path::PathBuf;

use crate::error::Result;
use crate::settings::Config;

/// Gather training data: pairs of what was said and the professional subtitles written for it
#[derive(clap::Args)]
pub struct Args {
    /// The data folder, which holds the corpus
    #[arg(long, global = true, value_name = "DIR")]
    data_dir: Option<PathBuf>,

    #[command(subcommand)]
    action: CorpusAction,
}

#[derive(clap::Subcommand)]
enum CorpusAction {
    Add(add::Args),
    Stats(pairs::StatsArgs),
    Export(pairs::ExportArgs),
}

pub fn run(args: Args, mut config: Config) -> Result<()> {
    config.data_dir = args.data_dir.or(config.data_dir);
    match args.action {
        CorpusAction::Add(args) => add::run(args, &config),
        CorpusAction::Stats(args) => pairs::stats(args, &config),
        CorpusAction::Export(args) => pairs::export(args, &config),
    }
}
