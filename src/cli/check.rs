//! `cartouche check`: reports where a subtitle file breaks a profile's limits, or departs from the speech.

use std::path::PathBuf;
use std::process::ExitCode;

use super::job::progress_bar;
use crate::error::{Context, Result};
use crate::formats::{self, Format, ReadOptions, json};
use crate::pipeline::{self, Pipeline};
use crate::settings::{Config, JobOptions, Strategy};
use crate::text::encoding;
use crate::timeline::{FrameRate, Timecode};
use crate::{check, conform};

/// Check subtitles against a profile, and against the speech. Exits with 0 if they pass, 1 if not, 2 if unreadable
#[derive(clap::Args)]
pub struct Args {
    /// TTML, EBU STL, WebVTT, SRT, JSON or <eol>/<eob> text; - is standard input
    file: PathBuf,

    /// Print the whole report as JSON
    #[arg(long)]
    json: bool,

    /// csa (default), arte, netflix-fr, ted, one of the operator's own, or a TOML file
    #[arg(long, env = "CARTOUCHE_PROFILE")]
    profile: Option<String>,

    /// The programme's Transcript, to compare them with its speech, its shot changes and its length
    #[arg(long, value_name = "FILE")]
    transcript: Option<PathBuf>,

    /// The programme itself, to be recognised in place of a Transcript
    #[arg(long, value_name = "MEDIA", conflicts_with = "transcript")]
    programme: Option<PathBuf>,

    /// The speech model for --programme
    #[arg(long, env = "CARTOUCHE_ASR_MODEL")]
    asr_model: Option<String>,

    /// The audio track of --programme, zero-based; chosen from the file unless given
    #[arg(long, env = "CARTOUCHE_AUDIO_TRACK")]
    audio_track: Option<u16>,

    /// A genre, for its reading speed and its strategy
    #[arg(long, env = "CARTOUCHE_GENRE")]
    genre: Option<String>,

    /// Live subtitles (direct) may have more lines
    #[arg(long, env = "CARTOUCHE_STRATEGY")]
    strategy: Option<Strategy>,

    /// Characters a second; overrides the genre and the profile
    #[arg(long, env = "CARTOUCHE_READING_SPEED")]
    reading_speed: Option<f64>,

    /// The language of the text; from the file or its text unless given
    #[arg(long, env = "CARTOUCHE_LANGUAGE")]
    language: Option<String>,

    /// Such as 25 or 30000/1001; from the file unless given, or else 25
    #[arg(long, env = "CARTOUCHE_FRAME_RATE")]
    frame_rate: Option<FrameRate>,

    /// The timecode of the first picture, such as 10:00:00:00; from the file unless given
    #[arg(long, env = "CARTOUCHE_START_TIMECODE")]
    start_timecode: Option<Timecode>,
}

pub fn run(args: Args, config: Config) -> Result<ExitCode> {
    let Args {
        file, profile, genre, strategy, reading_speed, frame_rate, start_timecode, asr_model, audio_track, ..
    } = args;
    let options = JobOptions {
        profile,
        genre,
        strategy,
        reading_speed,
        frame_rate,
        start_timecode,
        asr_model,
        audio_track,
        ..JobOptions::default()
    };
    let mut settings = super::job_settings(options, &config)?;
    let JobOptions { frame_rate, start_timecode, .. } = settings.options;
    let options =
        ReadOptions { format: Format::from_path(&file).ok(), frame_rate, start_timecode, ..ReadOptions::default() };

    let bytes = encoding::read_bytes(&file)?;
    let mut subtitles =
        formats::read(&bytes, &options).and_then(|read| read.into_subtitles()).context(file.display())?;
    subtitles.language = args.language.filter(|language| language != "auto").unwrap_or(subtitles.language);
    let read_transcript = |path: PathBuf| json::read_transcript(&encoding::read_bytes(&path)?).context(path.display());
    let mut transcript = args.transcript.map(read_transcript).transpose()?;
    if let Some(path) = args.programme {
        pipeline::expect_language_of(&subtitles, &mut settings.options);
        let recognised = Pipeline::new(&config)?.transcribe(&path, &settings, None, &mut |_| {}, &progress_bar());
        transcript = Some(recognised.context(path.display())?);
    }

    let report = match (formats::identify(&bytes, &options)?, &transcript) {
        (Format::Tagged, _) => check::report_on_text(&subtitles, &settings),
        (_, Some(transcript)) => conform::check(&subtitles, transcript, &settings),
        (_, None) => check::report(&subtitles, None, &settings),
    };
    formats::print(&if args.json { json::write(&report) } else { report.to_string().into_bytes() })?;
    Ok(if report.passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
