//! `cartouche transcribe`: recognises a programme's speech and writes its Transcript.

use std::path::PathBuf;

use super::job::{JobArguments, progress_bar};
use crate::error::{Error, Result};
use crate::formats::{self, Format};
use crate::pipeline::Pipeline;
use crate::settings::Config;

/// Write what is said in a programme, and when, as a Transcript
#[derive(clap::Args)]
pub struct Args {
    /// A .json file. Without it, the Transcript goes to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    job: JobArguments,
}

pub fn run(Args { output, job }: Args, config: Config) -> Result<()> {
    let settings = job.settings(&config)?;
    if let Some(path) = &output {
        if Format::from_path(path) != Ok(Format::Json) {
            let path = path.display();
            return Err(Error::invalid(format_args!(
                "{path}: a Transcript is a .json file; `cartouche subtitle` writes subtitles"
            )));
        }
        job.check_output(path)?;
    }
    let json = formats::json::write(&job.transcribe(&mut Pipeline::new(&config)?, &settings, &progress_bar())?);
    match output {
        Some(path) => formats::save(&path, &json),
        None => formats::print(&json),
    }
}
