//! `cartouche subtitle`.

use std::path::PathBuf;

use super::job::{Job, progress_bar};
use crate::check;
use crate::error::Result;
use crate::formats::{self, Format};
use crate::pipeline::Pipeline;
use crate::settings::Config;

/// Make subtitles of a programme, with no server
#[derive(clap::Args)]
pub struct Args {
    /// A .ttml, .stl, .vtt, .srt, .json or .tagged file; repeat for several. Without it, TTML goes to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,

    #[command(flatten)]
    job: Job,
}

pub fn run(Args { output, job }: Args, config: Config) -> Result<()> {
    let settings = job.settings(&config)?;
    let formats =
        output.iter().map(|path| job.check_output(path).and(Format::from_path(path))).collect::<Result<Vec<_>>>()?;

    let (mut pipeline, progress) = (Pipeline::new(&config)?, progress_bar());
    let transcript = job.transcribe(&mut pipeline, &settings, &progress)?;
    let subtitles = pipeline.caption(&transcript, &settings, &progress)?;
    drop(progress);
    let broken = check::report(&subtitles, Some(&transcript), &settings).totals.errors;
    if broken > 0 {
        tracing::warn!("the profile's hard limits are broken {broken} times: `cartouche check` says where");
    }

    let write = |format| formats::write(&subtitles, format, settings.options.ttml_dialect.unwrap_or_default());
    if output.is_empty() {
        return formats::print(&write(Format::Ttml)?);
    }
    // One format that cannot hold these subtitles does not cost the others.
    let outcomes: Vec<Result<()>> =
        output.iter().zip(formats).map(|(path, format)| formats::save(path, &write(format)?)).collect();
    outcomes.into_iter().collect()
}
