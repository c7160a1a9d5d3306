//! `cartouche conform`: moves an existing subtitle file onto a programme's speech.

use std::path::PathBuf;

use super::job::{JobArguments, progress_bar};
use super::outputs::Outputs;
use crate::error::{Context, Result};
use crate::formats::{self, Format};
use crate::pipeline::{self, Pipeline};
use crate::settings::Config;
use crate::text::encoding;
use crate::timeline::{Flag, Line};

/// Move existing subtitles onto a programme's speech: after an offset, a change of speed, a re-cut or a live broadcast
#[derive(clap::Args)]
#[command(mut_arg("input", |input| input.value_name("PROGRAMME").help("Audio or video, or its Transcript")))]
pub struct Args {
    /// TTML, EBU STL, WebVTT, SRT or JSON; - is standard input
    subtitles: PathBuf,

    #[command(flatten)]
    outputs: Outputs,

    #[command(flatten)]
    job: JobArguments,
}

pub fn run(Args { subtitles: path, outputs, job }: Args, config: Config) -> Result<()> {
    let mut settings = job.settings(&config)?;
    outputs.check(&job)?;
    let (bytes, format) = (encoding::read_bytes(&path)?, Format::from_path(&path).ok());
    let subtitles = formats::read_to_conform(&bytes, format, settings.options.frame_rate).context(path.display())?;
    pipeline::expect_language_of(&subtitles, &mut settings.options);

    let (mut pipeline, progress) = (Pipeline::new(&config)?, progress_bar());
    let transcript = job.transcribe(&mut pipeline, &settings, &progress)?;
    let conformed = pipeline.conform(&subtitles, &transcript, &settings, &progress).context(path.display())?;
    drop(progress);

    eprintln!("{} was {}", path.display(), conformed.was.as_deref().unwrap_or("in sync"));
    let removed = conformed.removed.iter().map(|cue| ("left out, not in the programme", cue));
    let flagged = conformed.subtitles.cues.iter().filter_map(|cue| {
        cue.flags.iter().find_map(|flag| match flag {
            Flag::New => Some(("new, to review", cue)),
            Flag::Unheard => Some(("kept, but not heard", cue)),
            _ => None,
        })
    });
    for (what, cue) in removed.chain(flagged) {
        eprintln!("{what}: {} {}", cue.start, cue.lines.iter().map(Line::text).collect::<Vec<_>>().join(" / "));
    }
    outputs.deliver(&conformed.subtitles, &transcript, &job, &settings)
}
