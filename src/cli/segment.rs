//! `cartouche segment`.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::caption::Captioner;
use crate::error::{Error, Result};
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
    let language = settings.options.language.as_deref().unwrap_or("fr");
    if language == "auto" {
        return Err(Error::invalid("language: `auto` needs speech: name the language of the text"));
    }
    let text = encoding::read(&args.text)?.replace("<eol>", " ").replace("<eob>", " ");
    let mut captioner = Captioner::load(settings.caption_model(), &Cache::open(&config)?, &Progress::silent())?;
    let mut tagged = String::new();
    for sentence in text.lines() {
        tagged.extend([captioner.segment(sentence, language, &settings)?.as_str(), "\n"]);
    }
    match args.output {
        Some(path) => Ok(std::fs::write(&path, tagged)?),
        None => Ok(io::stdout().write_all(tagged.as_bytes())?),
    }
}
