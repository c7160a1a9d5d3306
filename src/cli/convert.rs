//! `cartouche convert`: writes a subtitle file's cues in other formats, with an optional offset or change of speed.

use std::path::PathBuf;

use super::outputs::{Outputs, is_viewing_copy, needs_programme, save_viewing_copy};
use crate::error::{Context, Result};
use crate::formats::{self, Format, Offset, ReadOptions, Retime};
use crate::settings::{Config, TtmlDialect};
use crate::text::encoding;
use crate::timeline::{FrameRate, Metadata, Timecode};

/// Write the same cues in another format
#[derive(clap::Args)]
pub struct Args {
    /// TTML, EBU STL, WebVTT, SRT, JSON or <eol>/<eob> text; - is standard input
    file: PathBuf,

    #[command(flatten)]
    outputs: Outputs,

    /// The audio or video that an .mp4 viewing copy is made of
    #[arg(long, value_name = "MEDIA")]
    programme: Option<PathBuf>,

    /// Added to each cue's times: seconds, such as -2.5, or a timecode, such as -10:00:00:00
    #[arg(long, allow_hyphen_values = true)]
    offset: Option<Offset>,

    /// Follow a change of speed, after the offset: at 25:24, a cue at 48 s moves to 50 s
    #[arg(long, value_name = "FROM:TO")]
    retime: Option<Retime>,

    /// The timecode of the first picture, such as 10:00:00:00; from the file unless given
    #[arg(long, env = "CARTOUCHE_START_TIMECODE")]
    start_timecode: Option<Timecode>,

    /// Such as 25 or 30000/1001; from the file unless given
    #[arg(long, env = "CARTOUCHE_FRAME_RATE")]
    frame_rate: Option<FrameRate>,

    /// The language of the text; from the file or its text unless given
    #[arg(long, env = "CARTOUCHE_LANGUAGE")]
    language: Option<String>,

    /// The programme's title, for STL's header and TTML's metadata; from the file unless given
    #[arg(long)]
    title: Option<String>,

    /// The episode's title or number; from the file unless given
    #[arg(long)]
    episode: Option<String>,

    /// The publisher of the subtitles; from the file unless given
    #[arg(long, env = "CARTOUCHE_PUBLISHER")]
    publisher: Option<String>,

    /// The kind of TTML to write; ebu-tt-d by default
    #[arg(long, env = "CARTOUCHE_TTML_DIALECT")]
    ttml_dialect: Option<TtmlDialect>,
}

pub fn run(args: Args, config: Config) -> Result<()> {
    let (copies, files): (Vec<_>, Vec<_>) = args.outputs.output.iter().partition(|path| is_viewing_copy(path));
    if let (Some(path), None) = (copies.first(), &args.programme) {
        return Err(needs_programme(path));
    }
    let targets = files.iter().map(|path| Format::from_path(path)).collect::<Result<Vec<_>>>()?;
    let options = ReadOptions {
        format: Format::from_path(&args.file).ok(),
        frame_rate: args.frame_rate.or(args.retime.map(|retime| retime.from)).or(config.defaults.frame_rate),
        start_timecode: args.start_timecode.or(config.defaults.start_timecode),
        offset: args.offset,
        ..ReadOptions::default()
    };
    let bytes = encoding::read_bytes(&args.file)?;
    let mut subtitles =
        formats::read(&bytes, &options).and_then(|read| read.into_subtitles()).context(args.file.display())?;
    if formats::identify(&bytes, &options)? == Format::Tagged && targets != [Format::Tagged] {
        tracing::warn!("{} has no times: the cues are given stand-in times, one after another", args.file.display());
    }
    subtitles.language = args.language.filter(|language| language != "auto").unwrap_or(subtitles.language);
    let Args { title, episode, publisher, .. } = args;
    subtitles.metadata =
        Metadata { title, episode, publisher: publisher.or(config.defaults.publisher) }.or(subtitles.metadata);
    if let Some(retime) = args.retime {
        retime.apply(&mut subtitles);
    }

    let dialect = args.ttml_dialect.or(config.defaults.ttml_dialect).unwrap_or_default();
    let write = |format| formats::write(&subtitles, format, dialect).context(args.file.display());
    if args.outputs.output.is_empty() {
        return formats::print(&write(Format::Ttml)?);
    }
    // Every format is rendered before any is saved, so that no file is touched if one format refuses the text.
    let contents = targets.into_iter().map(write).collect::<Result<Vec<_>>>()?;
    files.iter().zip(contents).try_for_each(|(path, content)| formats::save(path, &content))?;
    let mut copies = copies.iter().zip(args.programme.iter().cycle());
    copies.try_for_each(|(path, programme)| save_viewing_copy(path, programme, None, &subtitles))
}
