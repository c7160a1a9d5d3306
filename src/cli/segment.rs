//! `cartouche segment`: breaks untimed text into lines and cues.

use std::path::PathBuf;

use crate::caption::Captioner;
use crate::error::{Error, Result};
use crate::formats::{self, tagged};
use crate::models::Cache;
use crate::progress::Progress;
use crate::settings::{Config, JobOptions};
use crate::text::encoding;

/// Break text into lines and cues: one sentence a line in, the same words with <eol> and <eob> out
#[derive(clap::Args)]
pub struct Args {
    /// A text file, or - for standard input. Breaks that it already has are chosen again
    text: PathBuf,

    /// Where to write, instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    options: JobOptions,
}

pub fn run(args: Args, config: Config) -> Result<()> {
    let settings = super::job_settings(args.options, &config)?;
    let language = settings.options.language.as_deref().unwrap_or(crate::timeline::DEFAULT_LANGUAGE);
    if language == "auto" {
        return Err(Error::invalid("language: `auto` needs speech: name the language of the text"));
    }
    let text = encoding::read(&args.text)?.replace(tagged::END_OF_LINE, " ").replace(tagged::END_OF_CUE, " ");
    let mut captioner = Captioner::load(settings.caption_model(), &Cache::open(&config)?, &Progress::silent())?;
    let text = text.replace("\r\n", "\n");
    let sentences: Vec<&str> = text.split_terminator(['\n', '\r']).collect();
    let broken = captioner.score_text(&sentences, language, &settings)?.tagged(&settings, None)?;
    match args.output {
        Some(path) => formats::save(&path, broken.as_bytes()),
        None => formats::print(broken.as_bytes()),
    }
}
