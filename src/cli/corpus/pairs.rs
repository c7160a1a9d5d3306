//! `cartouche corpus stats` and `cartouche corpus export`: the commands that read the training pairs (what was said,
//! with the subtitle text written for it). Both combine two sources: the corpus folder that `corpus add` fills, and the
//! jobs in the service's database.

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;

use uuid::Uuid;

use crate::cli::database::with_store_if_any;
use crate::cli::job_settings;
use crate::corpus::{About, Folder, NearDuplicateIndex, Split, Stats, Stored, Summary, write_genres};
use crate::error::{Context, Error, Result};
use crate::formats::{self, json};
use crate::settings::{Config, JobOptions, Strategy};
use crate::store::Store;

#[derive(clap::Args)]
struct ProgrammeFilter {
    /// Only the programmes of this genre
    #[arg(long)]
    genre: Option<String>,

    /// Only the programmes subtitled this way: prepared ahead (stock) or live (direct)
    #[arg(long)]
    strategy: Option<Strategy>,

    /// Only the programmes kept for training, or only those held out for testing
    #[arg(long)]
    split: Option<Split>,
}

/// Measure the corpus by genre and strategy
#[derive(clap::Args)]
pub struct StatsArgs {
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,

    /// Write each genre's strategy, share of words cut, cue length and reading speed to NAME.toml, for genres_dir
    #[arg(long, value_name = "FOLDER")]
    write_genres: Option<PathBuf>,

    /// The profile whose line width is the unit of a cue's length; csa by default
    #[arg(long, env = "CARTOUCHE_PROFILE")]
    profile: Option<String>,

    #[command(flatten)]
    choice: ProgrammeFilter,
}

/// Write the training pairs as JSON Lines, including those from the service's jobs
#[derive(clap::Args)]
pub struct ExportArgs {
    /// Without it, the pairs go to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    choice: ProgrammeFilter,
}

impl ProgrammeFilter {
    fn has(&self, about: &About) -> bool {
        self.genre.as_ref().is_none_or(|genre| *genre == about.genre)
            && self.strategy.is_none_or(|strategy| strategy == about.strategy)
            && self.split.is_none_or(|split| split == about.split)
    }
}

/// A programme's summary, and the id of its job if its pairs are in the service's database and not in the corpus
/// folder.
type Listed = (Summary, Option<Uuid>);

/// Runs `work` on the chosen programmes, with the service's database if there is one.
fn with_programmes<T>(
    choice: &ProgrammeFilter,
    config: &Config,
    work: impl AsyncFnOnce(Vec<Listed>, Option<&Store>) -> Result<T>,
) -> Result<T> {
    let data_dir = config.data_dir()?;
    let stored = Folder::in_data_dir(&data_dir).programmes()?;
    with_store_if_any(config, async |store| {
        let mut listed = each_once(stored, paired_jobs(store).await?);
        if listed.is_empty() {
            let data_dir = data_dir.display();
            return Err(Error::invalid(format_args!("there are no pairs in {data_dir}: see `cartouche corpus add`")));
        }
        listed.retain(|(summary, _)| choice.has(&summary.about));
        if listed.is_empty() {
            return Err(Error::invalid(
                "no programme has that genre, strategy and split: see `cartouche corpus stats`",
            ));
        }
        work(listed, store).await
    })
}

/// The service's jobs that have training pairs. There are none if there is no database.
pub async fn paired_jobs(store: Option<&Store>) -> Result<Vec<(Uuid, Summary)>> {
    if let Some(store) = store { store.paired_jobs().await } else { Ok(Vec::new()) }
}

/// Lists the folder's programmes, then the service's jobs. A job is left out if it has much the same words as a
/// programme already listed, and that programme is either in the other split, or of the same genre and kind of source.
fn each_once(stored: Vec<Stored>, jobs: Vec<(Uuid, Summary)>) -> Vec<Listed> {
    let (mut listed, mut near_duplicates, mut names) =
        (Vec::<Listed>::new(), NearDuplicateIndex::default(), HashSet::new());
    let stored = stored.into_iter().map(|stored| (stored.summary, None));
    for (summary, job) in stored.chain(jobs.into_iter().map(|(job, summary)| (summary, Some(job)))) {
        let repeats = |number: usize| {
            let (other, about) = (&listed[number].0.about, &summary.about);
            other.split != about.split || (other.genre == about.genre && other.source_kind == about.source_kind)
        };
        let is_new = names.insert(summary.about.programme.clone());
        if job.is_none() || (is_new && !near_duplicates.alike(&summary.sketch).into_iter().any(repeats)) {
            near_duplicates.add(&summary.sketch, listed.len());
            listed.push((summary, job));
        }
    }
    listed
}

pub fn stats(args: StatsArgs, config: &Config) -> Result<()> {
    let profile = job_settings(JobOptions { profile: args.profile, ..JobOptions::default() }, config)?.profile;
    let listed = with_programmes(&args.choice, config, async |listed, _| Ok(listed))?;
    let stats = Stats::of(&listed.iter().map(|(summary, _)| summary).collect::<Vec<_>>());
    if let Some(folder) = &args.write_genres {
        write_genres(&stats, &profile, folder)?.iter().for_each(|path| eprintln!("wrote {}", path.display()));
    }
    formats::print(&if args.json { json::write(&stats) } else { stats.to_string().into_bytes() })
}

pub fn export(args: ExportArgs, config: &Config) -> Result<()> {
    let folder = Folder::in_data_dir(&config.data_dir()?);
    let write_each = |write: &mut dyn FnMut(&[u8]) -> Result<()>| {
        with_programmes(&args.choice, config, async |listed, store| {
            for (summary, job) in listed {
                let records = match store.zip(job) {
                    // The job may have been deleted since it was listed.
                    Some((store, job)) => store.records(job).await?.unwrap_or_default(),
                    None => summary.about.records(&folder.pairs(&summary)?),
                };
                write(records.as_bytes())?;
            }
            Ok(())
        })
    };
    let Some(path) = &args.output else { return write_each(&mut formats::print) };
    formats::save_with(path, |file| write_each(&mut |bytes| Ok(file.write_all(bytes)?)))
        .context(format_args!("{} was not written", path.display()))
}
