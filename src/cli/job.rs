//! What the commands that run a job share: its input and options, and the progress bar.

use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::error::{Context, Error, Result};
use crate::formats::document;
use crate::pipeline::{self, Pipeline};
use crate::progress::Progress;
use crate::settings::{Config, JobOptions, JobSettings};
use crate::text::encoding;
use crate::timeline::Transcript;

#[derive(clap::Args)]
#[group(id = "job")]
pub struct JobArguments {
    /// Audio or video, a Transcript, or a subtitle file
    pub input: PathBuf,

    #[command(flatten)]
    options: JobOptions,

    /// Names to spell right, one a line
    #[arg(long, env = "CARTOUCHE_VOCABULARY", value_name = "FILE")]
    vocabulary: Option<PathBuf>,

    /// The programme's script (text, Word, OpenDocument, RTF or HTML), or an earlier subtitle file
    #[arg(long, env = "CARTOUCHE_SCRIPT", value_name = "FILE")]
    script: Option<PathBuf>,

    /// Terms and the translations that they must have, in two columns, as CSV
    #[arg(long, env = "CARTOUCHE_TERMS", value_name = "FILE")]
    terms: Option<PathBuf>,
}

impl JobArguments {
    pub fn settings(&self, config: &Config) -> Result<JobSettings> {
        let read_script = |path: &Path| pipeline::script_text(&encoding::read_bytes(path)?).context(path.display());
        let read_names = |path: &Path| document::text(&encoding::read_bytes(path)?).context(path.display());
        let vocabulary = self.vocabulary.as_deref().map(read_names).transpose()?;
        let script = self.script.as_deref().map(read_script).transpose()?;
        if [&vocabulary, &script].into_iter().flatten().any(|text| text.trim().is_empty()) {
            return Err(Error::invalid("the file that --vocabulary or --script names is empty"));
        }
        let terms = self.terms.as_deref().map(encoding::read).transpose()?;
        super::job_settings(JobOptions { vocabulary, script, terms, ..self.options.clone() }, config)
    }

    /// Fails now, not after an hour's work, if `output` could not be written or would replace the input.
    pub fn check_output(&self, output: &Path) -> Result<()> {
        if output.is_dir()
            || output.canonicalize().is_ok_and(|output| self.input.canonicalize().is_ok_and(|input| input == output))
        {
            return Err(Error::invalid(format_args!("{}: the output is the input, or a folder", output.display())));
        }
        let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        tempfile::tempfile_in(folder).map(drop).context(format_args!("{} cannot be written", output.display()))
    }

    pub fn transcribe(
        &self,
        pipeline: &mut Pipeline,
        settings: &JobSettings,
        progress: &Progress,
    ) -> Result<Transcript> {
        pipeline.transcribe(&self.input, settings, None, &mut |_| {}, progress).context(self.input.display())
    }
}

/// A progress bar, which shows on standard error if that is a terminal, and is cleared when it is dropped.
pub fn progress_bar() -> Progress {
    const STEPS: f32 = 1000.0;
    let style = ProgressStyle::with_template("{spinner} {msg:12} {wide_bar} {percent:>3}% {elapsed}")
        .expect("the template is valid");
    let bar = ProgressBar::new(STEPS as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    Progress::new(move |stage, fraction| {
        bar.set_message(stage.to_string());
        bar.set_position((fraction * STEPS) as u64);
    })
}
