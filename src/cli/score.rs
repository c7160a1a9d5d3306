//! `cartouche score`: measures subtitles or a Transcript against a reference.

use std::path::{Path, PathBuf};

use crate::error::{Context, Result};
use crate::formats::{self, Format, json};
use crate::metrics::{self, Text};
use crate::settings::Config;
use crate::text::encoding;

/// Measure subtitles against a reference: WER, BLEU, TER, Sigma, SARI, SubER and the breaks
#[derive(clap::Args)]
pub struct Args {
    /// Subtitles in any format, a Transcript, or text with one sentence a line; - is standard input
    file: PathBuf,

    /// The reference to measure against, in any of those forms
    #[arg(long, value_name = "FILE")]
    reference: PathBuf,

    /// What was said, for SARI
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,

    /// Print one flat JSON object, with null for what these files cannot give
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, _config: Config) -> Result<()> {
    let read =
        |path: &Path| Text::read(&encoding::read_bytes(path)?, Format::from_path(path).ok()).context(path.display());
    let (hypothesis, reference) = (read(&args.file)?, read(&args.reference)?);
    let source = args.source.as_deref().map(read).transpose()?;
    let scores = metrics::score(&hypothesis, &reference, source.as_ref())?;
    formats::print(&if args.json { json::write(&scores) } else { scores.to_string().into_bytes() })
}
