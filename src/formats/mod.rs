//! One reader and one writer per subtitle format, all through [`Subtitles`].
//! `docs/formats.md` says what each format holds.

pub mod ass;
mod collector;
mod colour;
pub mod document;
pub mod json;
mod language;
mod lines;
mod markup;
mod output;
mod retime;
pub mod shown;
mod srt;
mod stl;
pub mod tagged;
mod ttml;
mod vtt;

use std::borrow::Cow;
use std::path::Path;

pub use output::{print, save, save_with};
pub use retime::{Offset, Retime};
use strum::{EnumIter, IntoEnumIterator};

use self::collector::{CueCollector, check_limits};
use crate::error::{Error, Result};
use crate::settings::TtmlDialect;
use crate::text::encoding;
use crate::text::language::Language;
use crate::timeline::{Duration, FrameRate, Subtitles, Time, Timecode, Transcript};

/// The most cues that a file may have. Twelve hours at one word a cue make about 150,000.
const MAX_CUES: usize = 500_000;
/// The most lines that one cue may have.
const MAX_LINES: usize = 100;
/// Times must be under 1,000 hours.
const MAX_TIME: Time = Time::from_millis(1000 * 3_600_000);
/// How much of a file [`Format::sniff`] looks at.
pub const SNIFF_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter)]
pub enum Format {
    Ttml,
    Stl,
    Vtt,
    Srt,
    Json,
    /// Untimed text with `<eol>` after each line and `<eob>` after each cue.
    Tagged,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Ttml => "ttml",
            Self::Stl => "stl",
            Self::Vtt => "vtt",
            Self::Srt => "srt",
            Self::Json => "json",
            Self::Tagged => "tagged",
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Ttml => "application/ttml+xml",
            Self::Stl => "application/octet-stream",
            Self::Vtt => "text/vtt; charset=utf-8",
            Self::Srt => "application/x-subrip; charset=utf-8",
            Self::Json => "application/json",
            Self::Tagged => "text/plain; charset=utf-8",
        }
    }

    pub fn from_extension(extension: &str) -> Option<Self> {
        match extension.to_ascii_lowercase().as_str() {
            "xml" | "dfxp" => Some(Self::Ttml),
            extension => Self::iter().find(|format| format.extension() == extension),
        }
    }

    pub fn from_path(path: &Path) -> Result<Self> {
        path.extension().and_then(|extension| Self::from_extension(extension.to_str()?)).ok_or_else(|| {
            let known: Vec<_> = Self::iter().map(Self::extension).collect();
            Error::invalid(format_args!("{}: the extension must be one of .{}", path.display(), known.join(" .")))
        })
    }

    /// The format of a file that starts with these bytes. `None` for anything else, such as media.
    pub fn sniff(bytes: &[u8]) -> Option<Self> {
        if stl::is_stl(bytes) {
            return Some(Self::Stl);
        }
        let head = head(bytes);
        let head = head.trim_start();
        let signs = [
            (Self::Vtt, head.starts_with("WEBVTT")),
            (Self::Json, head.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with(['"', '}']))),
            (Self::Ttml, head.starts_with('<') && (head.contains("<tt") || head.contains(":tt "))),
            (Self::Srt, srt::starts_soon(head)),
            (Self::Tagged, tagged::has_tags(head)),
        ];
        signs.into_iter().find(|sign| sign.1 && !head.contains('\0')).map(|sign| sign.0)
    }
}

/// The start of a file, decoded loosely, which is enough to tell its format.
fn head(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(SNIFF_BYTES)]).0
}

/// What the caller knows about a file, where the file may be silent or wrong.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// The format to try where the content shows none.
    pub format: Option<Format>,
    /// The programme's frame rate, which overrides the file's own.
    pub frame_rate: Option<FrameRate>,
    /// The timecode of the first picture, which overrides the file's own.
    pub start_timecode: Option<Timecode>,
    /// Added to each cue's times.
    pub offset: Option<Offset>,
    /// Splits a WebVTT cue at each timestamp inside it, into cues that each hold the text shown so far.
    pub word_by_word: bool,
}

/// The content of a file. Only JSON can hold a Transcript.
#[derive(Clone, Debug, PartialEq)]
pub enum Document {
    Subtitles(Subtitles),
    Transcript(Transcript),
}

impl Document {
    pub fn into_subtitles(self) -> Result<Subtitles> {
        match self {
            Self::Subtitles(subtitles) => Ok(subtitles),
            Self::Transcript(_) => {
                Err(Error::invalid("this is a Transcript, with no cues: `cartouche subtitle` makes subtitles of it"))
            }
        }
    }

    pub fn into_transcript(self) -> Result<Transcript> {
        match self {
            Self::Transcript(transcript) => Ok(transcript),
            Self::Subtitles(_) => Err(Error::invalid("these are subtitles, not a Transcript")),
        }
    }
}

/// The format that [`read`] will take these bytes for.
pub fn identify(bytes: &[u8], options: &ReadOptions) -> Result<Format> {
    if bytes.trim_ascii().is_empty() {
        return Err(Error::invalid("the file is empty"));
    }
    let unknown = || Error::invalid("this is not TTML, EBU STL, WebVTT, SRT, JSON or text with <eol> and <eob>");
    match options.format {
        // Tagged text is free text, which may happen to start as another format does, so its extension wins.
        Some(Format::Tagged) if tagged::has_tags(&head(bytes)) => Ok(Format::Tagged),
        // A `.vtt` file with a misspelt `WEBVTT` line would pass for SRT with a title. It is read as WebVTT, which
        // reports the fault.
        Some(Format::Vtt)
            if Format::sniff(bytes) == Some(Format::Srt)
                && head(bytes).trim_start().starts_with(char::is_alphabetic) =>
        {
            Ok(Format::Vtt)
        }
        hint => Format::sniff(bytes).or(hint).ok_or_else(unknown),
    }
}

pub fn read(bytes: &[u8], options: &ReadOptions) -> Result<Document> {
    encoding::check_size(bytes)?;
    let format = identify(bytes, options)?;
    let mut subtitles = match format {
        Format::Ttml => ttml::read(bytes, options)?,
        Format::Stl => stl::read(bytes, options)?,
        Format::Vtt => vtt::read(&encoding::decode(bytes)?, options.word_by_word)?,
        Format::Srt => srt::read(&encoding::decode(bytes)?)?,
        Format::Tagged => tagged::read(&encoding::decode(bytes)?)?,
        Format::Json => match json::read(bytes)? {
            Document::Subtitles(subtitles) => subtitles,
            transcript => return Ok(transcript),
        },
    };
    subtitles.frame_rate = options.frame_rate.or(subtitles.frame_rate);
    let has_start = subtitles.start_timecode.is_some_and(|start| (start.hours, start.minutes) != (0, 0));
    match options.offset {
        Some(offset) => offset.apply(&mut subtitles)?,
        None if !has_start && format != Format::Json => {
            retime::count_from_start(&mut subtitles, options.start_timecode)?
        }
        None => {}
    }
    subtitles.start_timecode = options.start_timecode.or(subtitles.start_timecode);
    Ok(Document::Subtitles(subtitles))
}

/// Reads subtitles for conforming, which retimes them to the programme's speech. A wrong start of programme does no
/// harm there, so none is guessed, and a file that fails with its own start timecode is read again from zero.
pub fn read_to_conform(bytes: &[u8], format: Option<Format>, frame_rate: Option<FrameRate>) -> Result<Subtitles> {
    let options =
        ReadOptions { format, frame_rate, offset: Some(Offset::Time(Duration::ZERO)), ..ReadOptions::default() };
    if identify(bytes, &options)? == Format::Tagged {
        return Err(Error::invalid("tagged text has no times to conform: give it to `cartouche subtitle` as --script"));
    }
    let from_zero = ReadOptions { start_timecode: Some(Timecode::default()), ..options };
    read(bytes, &options).or_else(|error| read(bytes, &from_zero).map_err(|_| error))?.into_subtitles()
}

pub fn write(subtitles: &Subtitles, format: Format, dialect: TtmlDialect) -> Result<Vec<u8>> {
    let cues = || lines::cues_to_write(subtitles);
    Ok(match format {
        Format::Ttml => ttml::write(&cues()?, subtitles, dialect).into_bytes(),
        Format::Stl => stl::write(&cues()?, subtitles)?,
        Format::Vtt => vtt::write(&cues()?).into_bytes(),
        Format::Srt => srt::write(&cues()?).into_bytes(),
        Format::Tagged => tagged::write(&cues()?, Language::of(&subtitles.language)).into_bytes(),
        Format::Json => json::write(subtitles),
    })
}
