//! `cartouche corpus stats` and `export`, over the folder's programmes and the service's.

use std::path::PathBuf;

use crate::corpus::{About, Folder, Split, Stats, Summary, write_genres};
use crate::error::{Error, Result};
use crate::formats::{self, json};
use crate::settings::{Config, JobOptions, Strategy};

#[derive(clap::Args)]
struct Choice {
    /// Only the programmes of this genre
    #[arg(long)]
    genre: Option<String>,

    /// Only those of this strategy
    #[arg(long)]
    strategy: Option<Strategy>,

    /// Only those of this split
    #[arg(long)]
    split: Option<Split>,
}

/// Measure the corpus by genre and strategy
#[derive(clap::Args)]
pub struct StatsArgs {
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,

    /// Write each genre's strategy, depth of cut, cue length and reading speed to NAME.toml, for the genres_dir setting
    #[arg(long, value_name = "FOLDER")]
    write_genres: Option<PathBuf>,

    /// The profile in whose lines a cue's length is given; csa by default
    #[arg(long, env = "CARTOUCHE_PROFILE")]
    profile: Option<String>,

    #[command(flatten)]
    choice: Choice,
}

/// Write the pairs as JSON Lines, the service's included
#[derive(clap::Args)]
pub struct ExportArgs {
    /// Without it, the pairs go to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    choice: Choice,
}

impl Choice {
    fn has(&self, about: &About) -> bool {
        self.genre.as_ref().is_none_or(|genre| *genre == about.genre)
            && self.strategy.is_none_or(|strategy| strategy == about.strategy)
            && self.split.is_none_or(|split| split == about.split)
    }
}

fn chosen(choice: &Choice, folder: &Folder) -> Result<Vec<Summary>> {
    let all: Vec<_> = folder.programmes()?.into_iter().map(|p| p.summary).filter(|p| choice.has(&p.about)).collect();
    if all.is_empty() {
        return Err(Error::invalid("the corpus has no such programmes"));
    }
    Ok(all)
}

pub fn stats(args: StatsArgs, config: &Config) -> Result<()> {
    let profile =
        crate::cli::job_settings(JobOptions { profile: args.profile, ..JobOptions::default() }, config)?.profile;
    let programmes = chosen(&args.choice, &Folder::in_data_dir(&config.data_dir()?))?;
    let stats = Stats::of(&programmes.iter().collect::<Vec<_>>());
    if let Some(folder) = &args.write_genres {
        write_genres(&stats, &profile, folder)?.iter().for_each(|path| eprintln!("wrote {}", path.display()));
    }
    formats::print(&if args.json { json::write(&stats) } else { stats.to_string().into_bytes() })
}

pub fn export(args: ExportArgs, config: &Config) -> Result<()> {
    let folder = Folder::in_data_dir(&config.data_dir()?);
    let mut all = String::new();
    for programme in chosen(&args.choice, &folder)? {
        all += &programme.about.records(&folder.pairs(&programme)?);
    }
    match args.output {
        Some(path) => formats::save(&path, all.as_bytes()),
        None => formats::print(all.as_bytes()),
    }
}
