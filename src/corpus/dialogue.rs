//! Extracts the dialogue from subtitles: the words that stand for speech, each with its line and its cue. This is the
//! side of the training corpus that is aligned with what was said.

use sha2::{Digest, Sha256};

use super::shown::{Shown, WrittenLine};
use super::verdicts::{self, JudgedEdit};
use super::{Break, Sketch, unspoken};
use crate::error::{Error, Result};
use crate::formats::{self, Format, ReadOptions};
use crate::text::language::Language;
use crate::text::typography::{self, DASHES};
use crate::text::words::{self, NO_BREAK_SPACE};
use crate::timeline::{Colour, Cue, CueKind, Line, Subtitles, Time, Timecode};

/// The colours that French subtitles use for sounds (red) and for music (magenta).
const UNSPOKEN_COLOURS: [Colour; 2] = [Colour::Red, Colour::Magenta];
/// The mark that opens a line spoken through a telephone or a radio.
const DEVICE_MARK: char = '*';
const HOUR_MILLIS: i64 = 3_600_000;

pub struct Dialogue {
    pub(super) words: Vec<Shown>,
    pub language: String,
    /// False for text with `<eol>` and `<eob>`, whose times are stand-ins.
    pub(super) timed: bool,
    pub(super) edits: Vec<JudgedEdit>,
}

impl Dialogue {
    /// Reads the dialogue of a subtitle file. With no `language`, the file's own is taken.
    pub fn read(bytes: &[u8], options: &ReadOptions, language: Option<&str>) -> Result<Self> {
        // Words are paired whatever their times, so a wrong start timecode is no reason to refuse them.
        let from_zero = ReadOptions { start_timecode: Some(Timecode::default()), ..*options };
        let subtitles =
            formats::read(bytes, options).or_else(|_| formats::read(bytes, &from_zero))?.into_subtitles()?;
        let dialogue = Self::of(&subtitles, language.unwrap_or(&subtitles.language))?;
        Ok(Self { timed: formats::identify(bytes, options)? != Format::Tagged, ..dialogue })
    }

    /// The dialogue of an approved revision, with whether its reviewer kept or undid each edit that the language model
    /// made in the first `draft`.
    pub fn reviewed(draft: &Subtitles, approved: &Subtitles, language: &str) -> Result<Self> {
        Ok(Self { edits: verdicts::judged(draft, approved), ..Self::of(approved, language)? })
    }

    pub fn of(subtitles: &Subtitles, language: &str) -> Result<Self> {
        let mut cues: Vec<&Cue> = subtitles.cues.iter().filter(|cue| cue.kind == CueKind::Speech).collect();
        cues.sort_by_key(|cue| cue.start);
        // A programme's clock usually starts on an hour, such as 10:00:00:00.
        let hours = cues.first().map_or(0, |cue| cue.start.millis() / HOUR_MILLIS);
        let offset = Time::from_millis(hours * HOUR_MILLIS) - Time::ZERO;
        let (mut lines, lists) = (Vec::new(), Language::of(language));
        // Some files give each line of a cue as a cue of its own.
        for (cue, parts) in cues.chunk_by(|a, b| (a.start, a.end) == (b.start, b.end)).enumerate() {
            let (start, end) = (parts[0].start - offset, parts[0].end - offset);
            for line in parts.iter().flat_map(|part| &part.lines) {
                let place = Shown { text: String::new(), line: lines.len(), cue, start, end, doubt: None };
                lines.push(written(line, &place, lists));
            }
        }
        let words = unspoken::remove(lines, lists);
        if words.is_empty() {
            return Err(Error::invalid("these subtitles hold no speech"));
        }
        Ok(Self { words, language: language.into(), timed: true, edits: Vec::new() })
    }

    pub fn sketch(&self) -> Sketch {
        Sketch::of(self.words.iter().map(|word| word.text.as_str()))
    }

    /// A hash that is equal for the same words with the same breaks, whatever the file's format and times.
    pub fn fingerprint(&self) -> String {
        hex::encode(&Sha256::digest(tagged(&self.words))[..16])
    }
}

fn written(line: &Line, place: &Shown, language: &Language) -> WrittenLine {
    let spans = line.spans.iter().map(|span| if UNSPOKEN_COLOURS.contains(&span.colour) { " " } else { &span.text });
    let text: String = spans.collect();
    let text = text.trim_start_matches([' ', DEVICE_MARK]);
    let rest = text.strip_prefix(DASHES);
    let text = rest.unwrap_or(text).trim_start_matches([' ', NO_BREAK_SPACE, DEVICE_MARK]);
    let set = typography::typeset(words::split(text), language);
    WrittenLine {
        words: set.into_iter().map(|word| Shown { text: word.text, ..place.clone() }).collect(),
        dashed: rest.is_some(),
    }
}

/// The break after a word.
pub(super) fn break_after(words: &[Shown], index: usize) -> Break {
    match words.get(index + 1) {
        Some(next) if next.line == words[index].line => Break::None,
        Some(next) if next.cue == words[index].cue => Break::Line,
        _ => Break::Cue,
    }
}

/// The words with `<eol>` and `<eob>` among them.
pub(super) fn tagged(words: &[Shown]) -> String {
    let mut pieces = Vec::with_capacity(words.len());
    for (index, word) in words.iter().enumerate() {
        pieces.push(formats::tagged::escape(&word.text));
        match break_after(words, index) {
            Break::None => {}
            Break::Line => pieces.push(formats::tagged::END_OF_LINE.into()),
            Break::Cue => pieces.push(formats::tagged::END_OF_CUE.into()),
        }
    }
    pieces.join(" ")
}
