//! One reader and one writer per subtitle format, all through [`Subtitles`].
//! `docs/formats.md` says what each format holds.

mod colour;
pub mod json;
mod lines;
mod markup;
mod output;
mod srt;
mod stl;
pub mod tagged;
mod ttml;
mod vtt;

use std::borrow::Cow;
use std::path::Path;

pub use output::{print, save, save_with};
pub use stl::TeletextAlphabet;
pub use stl::charset::teletext_width;
use strum::{EnumIter, IntoEnumIterator};

use crate::error::{Error, Result};
use crate::settings::TtmlDialect;
use crate::text::encoding;
use crate::text::language::Language;
use crate::timeline::{Cue, DEFAULT_LANGUAGE, FrameRate, Subtitles, Time, Timecode, Transcript};

/// Twelve hours at one word a cue make about 150,000.
const MAX_CUES: usize = 500_000;
const MAX_LINES: usize = 100;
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
            (Self::Srt, markup::lines(head).filter(|line| !line.trim().is_empty()).take(2).any(markup::is_timing)),
            (Self::Tagged, tagged::has_tags(head)),
        ];
        signs.into_iter().find(|sign| sign.1 && !head.contains('\0')).map(|sign| sign.0)
    }
}

/// The start of a file, as text good enough to look for signs in.
fn head(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(SNIFF_BYTES)]).0
}

/// What a file may not say about itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// The format to try where the content shows none.
    pub format: Option<Format>,
    /// The programme's, over the file's own.
    pub frame_rate: Option<FrameRate>,
    /// The timecode of the first picture, over the file's own.
    pub start_timecode: Option<Timecode>,
}

/// What a file held: JSON has two forms.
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
        // Free text can start as any other format does.
        Some(Format::Tagged) if tagged::has_tags(&head(bytes)) => Ok(Format::Tagged),
        hint => Format::sniff(bytes).or(hint).ok_or_else(unknown),
    }
}

pub fn read(bytes: &[u8], options: &ReadOptions) -> Result<Document> {
    encoding::check_size(bytes)?;
    let mut subtitles = match identify(bytes, options)? {
        Format::Ttml => ttml::read(bytes, options)?,
        Format::Stl => stl::read(bytes, options)?,
        Format::Vtt => vtt::read(&encoding::decode(bytes)?)?,
        Format::Srt => srt::read(&encoding::decode(bytes)?)?,
        Format::Tagged => tagged::read(&encoding::decode(bytes)?)?,
        Format::Json => match json::read(bytes)? {
            Document::Subtitles(subtitles) => subtitles,
            transcript => return Ok(transcript),
        },
    };
    if let (Some(start), None, Some(first)) = (options.start_timecode, subtitles.start_timecode, subtitles.cues.first())
        && start.hours > 0
        && first.start >= Time::from_millis(i64::from(start.hours) * 3_600_000)
    {
        tracing::warn!("the first cue is at {}: the start timecode {start} will be added to that", first.start);
    }
    subtitles.frame_rate = options.frame_rate.or(subtitles.frame_rate);
    subtitles.start_timecode = options.start_timecode.or(subtitles.start_timecode);
    Ok(Document::Subtitles(subtitles))
}

pub fn write(subtitles: &Subtitles, format: Format, dialect: TtmlDialect) -> Result<Vec<u8>> {
    let cues = || lines::cues_to_write(subtitles);
    Ok(match format {
        Format::Ttml => ttml::write(&cues()?, &subtitles.language, dialect).into_bytes(),
        Format::Stl => stl::write(&cues()?, subtitles)?,
        Format::Vtt => vtt::write(&cues()?).into_bytes(),
        Format::Srt => srt::write(&cues()?).into_bytes(),
        Format::Tagged => tagged::write(&cues()?, Language::of(&subtitles.language)).into_bytes(),
        Format::Json => json::write(subtitles),
    })
}

/// The cues that a reader has found so far.
#[derive(Default)]
struct Found(Vec<Cue>);

impl Found {
    /// Keeps a cue, unless it shows nothing.
    fn push(&mut self, cue: Cue) -> Result<()> {
        if !cue.lines.is_empty() {
            check_limits(&cue, self.0.len() + 1)?;
            self.0.push(cue);
        }
        Ok(())
    }

    /// For formats timed by timecode. One cue before the programme is usual: it holds the title and is not aired.
    /// More than one means that the start is wrong.
    fn drop_title_card(&mut self) -> Result<()> {
        let before = self.0.len();
        self.0.retain(|cue| cue.start >= Time::ZERO || cue.end > Time::ZERO);
        self.0.iter_mut().for_each(|cue| cue.start = cue.start.max(Time::ZERO));
        match before - self.0.len() {
            0 => {}
            1 if before > 1 => tracing::warn!("left out a cue that comes before the programme's start timecode"),
            early => {
                return Err(Error::invalid(format_args!(
                    "{early} of {before} cues come before the programme's start timecode: give the right start_timecode"
                )));
            }
        }
        Ok(())
    }

    /// The cues in order of time, numbered. A file that names no language is taken for French.
    fn into_subtitles(mut self, language: Option<&str>) -> Subtitles {
        self.0.sort_by_key(|cue| cue.start);
        for (cue, number) in self.0.iter_mut().zip(1..) {
            cue.id = format!("c{number}");
        }
        Subtitles::new(language.filter(|language| !language.is_empty()).unwrap_or(DEFAULT_LANGUAGE), self.0)
    }
}

/// `number` counts the cue among the file's.
fn check_limits(cue: &Cue, number: usize) -> Result<()> {
    if cue.lines.len() > MAX_LINES {
        return Err(Error::over_limit(format_args!("the cue at {} is over the limit of {MAX_LINES} lines", cue.start)));
    }
    if number > MAX_CUES {
        return Err(Error::over_limit(format_args!("the file is over the limit of {MAX_CUES} cues")));
    }
    Ok(())
}
