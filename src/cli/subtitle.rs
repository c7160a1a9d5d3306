//! `cartouche subtitle`: takes a programme to subtitle files, with no server.

use super::job::{JobArguments, progress_bar};
use super::outputs::Outputs;
use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::settings::Config;

/// Make subtitles of a programme, with no server
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    outputs: Outputs,

    #[command(flatten)]
    job: JobArguments,
}

pub fn run(Args { outputs, job }: Args, config: Config) -> Result<()> {
    let settings = job.settings(&config)?;
    outputs.check(&job)?;
    let (mut pipeline, progress) = (Pipeline::new(&config)?, progress_bar());
    let transcript = job.transcribe(&mut pipeline, &settings, &progress)?;
    let subtitles = pipeline.caption(&transcript, &settings, &progress)?;
    drop(progress);
    outputs.deliver(&subtitles, &transcript, &job, &settings)
}
