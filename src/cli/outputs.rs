//! Checks and writes the `--output` files of `subtitle`, `conform`, `convert` and `live`. An output is a subtitle file
//! or a viewing copy, which is an MP4 of the programme with the subtitles burnt in.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::job::JobArguments;
use crate::check;
use crate::error::{Context, Error, Result};
use crate::formats::{self, Format};
use crate::media::viewing;
use crate::pipeline;
use crate::progress::Progress;
use crate::settings::JobSettings;
use crate::timeline::{AudioChoice, Subtitles, Transcript};

#[derive(clap::Args)]
pub struct Outputs {
    /// A .ttml, .stl, .vtt, .srt, .json or .tagged file, or an .mp4 viewing copy; repeat for several. Without it, TTML goes to standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Vec<PathBuf>,
}

impl Outputs {
    /// Refuses an output that could not be written, before any work is done.
    pub fn check(&self, job: &JobArguments) -> Result<()> {
        for path in &self.output {
            job.check_output(path)?;
            if !is_viewing_copy(path) {
                Format::from_path(path)?;
            } else if pipeline::is_written(&job.input).context(job.input.display())? {
                return Err(needs_programme(path));
            }
        }
        Ok(())
    }

    /// Writes each output, after a warning if the subtitles break a hard limit.
    pub fn deliver(
        &self,
        subtitles: &Subtitles,
        transcript: &Transcript,
        job: &JobArguments,
        settings: &JobSettings,
    ) -> Result<()> {
        let broken = check::report(subtitles, Some(transcript), settings).totals.errors;
        if broken > 0 {
            tracing::warn!("the profile's hard limits are broken {broken} times: `cartouche check` says where");
        }
        let write = |format| formats::write(subtitles, format, settings.ttml_dialect());
        if self.output.is_empty() {
            return formats::print(&write(Format::Ttml)?);
        }
        // If one format cannot hold these subtitles, the other files are still written.
        let (copies, files): (Vec<_>, Vec<_>) = self.output.iter().partition(|path| is_viewing_copy(path));
        let files = files.into_iter().map(|path| formats::save(path, &write(Format::from_path(path)?)?));
        let copies =
            copies.into_iter().map(|path| save_viewing_copy(path, &job.input, transcript.audio.as_ref(), subtitles));
        files.chain(copies).collect::<Vec<_>>().into_iter().collect()
    }
}

pub fn is_viewing_copy(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("mp4"))
}

/// The error for a viewing copy that is asked for when there is no media file to make it from.
pub fn needs_programme(path: &Path) -> Error {
    let advice = "a viewing copy needs the programme's media: use `cartouche convert SUBTITLES --programme MEDIA`";
    Error::invalid(format_args!("{}: {advice}", path.display()))
}

pub fn save_viewing_copy(
    path: &Path,
    programme: &Path,
    audio: Option<&AudioChoice>,
    subtitles: &Subtitles,
) -> Result<()> {
    if path.canonicalize().is_ok_and(|path| programme.canonicalize().is_ok_and(|programme| programme == path)) {
        return Err(Error::invalid(format_args!("{}: the output is the programme", path.display())));
    }
    let ass = formats::ass::write(subtitles)?;
    let saved = formats::save_with(path, |file| {
        viewing::make(programme, audio, &ass, &mut |bytes| Ok(file.write_all(&bytes)?), &Progress::silent())
    });
    saved.context(format_args!("{} of {}", path.display(), programme.display()))
}
