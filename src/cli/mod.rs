//! The command line: one file per command.

mod check;
mod conform;
mod convert;
mod corpus;
mod database;
mod job;
mod keys;
mod live;
mod logging;
mod manual;
mod models;
mod outputs;
mod score;
mod segment;
mod serve;
mod subtitle;
mod transcribe;
mod worker;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::error::Result;
use crate::settings::{Config, JobOptions, JobSettings, Profile};

/// The exit status of any error. It is 2 because `check` uses 1 for subtitles that break a limit.
const EXIT_ERROR: u8 = 2;

/// Turns television programmes into subtitles for deaf and hard-of-hearing viewers.
#[derive(Parser)]
#[command(name = "cartouche", version)]
struct Cli {
    /// A TOML file of settings; flags and CARTOUCHE_* variables override it
    #[arg(long, global = true, env = "CARTOUCHE_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,

    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Subtitle(subtitle::Args),
    Transcribe(transcribe::Args),
    Live(live::Args),
    Segment(segment::Args),
    Convert(convert::Args),
    Conform(conform::Args),
    Check(check::Args),
    Score(score::Args),
    Corpus(corpus::Args),
    Serve(serve::Args),
    Worker(worker::Args),
    Keys(keys::Args),
    Models(models::Args),
    Manual(manual::Args),
}

pub fn main() -> ExitCode {
    run(Cli::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(EXIT_ERROR)
    })
}

fn run(cli: Cli) -> Result<ExitCode> {
    let config = Config::load(cli.config.as_deref())?;
    logging::start(&config, matches!(cli.command, Command::Serve(_) | Command::Worker(_)));
    match cli.command {
        Command::Subtitle(args) => subtitle::run(args, config),
        Command::Transcribe(args) => transcribe::run(args, config),
        Command::Live(args) => live::run(args, config),
        Command::Segment(args) => segment::run(args, config),
        Command::Convert(args) => convert::run(args, config),
        Command::Conform(args) => conform::run(args, config),
        Command::Check(args) => return check::run(args, config),
        Command::Score(args) => score::run(args, config),
        Command::Corpus(args) => corpus::run(args, config),
        Command::Serve(args) => serve::run(args, config),
        Command::Worker(args) => worker::run(args, config),
        Command::Keys(args) => keys::run(args, config),
        Command::Models(args) => models::run(args, config),
        Command::Manual(args) => manual::run(args),
    }?;
    Ok(ExitCode::SUCCESS)
}

/// Resolves job options as the command line gives them, where a profile may also be a file.
fn job_settings(mut options: JobOptions, config: &Config) -> Result<JobSettings> {
    let file = options.profile.take_if(|profile| Profile::is_path(profile));
    let mut settings = JobSettings::resolve(options, config)?;
    if let Some(file) = file {
        settings.profile = Profile::read(file.as_ref())?;
    }
    Ok(settings)
}
