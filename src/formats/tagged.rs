//! Reads and writes tagged text, the format of the MuST-Cinema corpus: one sentence a line, with `<eol>` after each
//! subtitle line and `<eob>` (end of block) after each cue. It records where the breaks fall, and has no times.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::CueCollector;
use super::lines::{LineBuilder, Look};
use crate::error::Result;
use crate::text::language::Language;
use crate::timeline::{Cue, Duration, Line, Subtitles, Time};

pub const END_OF_LINE: &str = "<eol>";
pub const END_OF_CUE: &str = "<eob>";

/// Tagged text has no times, so the reader makes them up. A cue lasts this long for each of its characters.
const CHARACTER_TIME: Duration = Duration::from_millis(80);
/// The shortest made-up duration of a cue.
const LEAST_TIME: Duration = Duration::from_millis(1000);
/// The made-up gap between two cues.
const GAP: Duration = Duration::from_millis(200);

/// Matches a tag that was escaped once or more, such as `&lt;eol>` or `&amp;lt;eol>`.
static ESCAPED: LazyLock<Regex> = LazyLock::new(|| Regex::new("&((?:amp;)*lt;eo[lb]>)").expect("a valid pattern"));

#[derive(Clone, Debug, PartialEq)]
pub enum TaggedPiece<'a> {
    Text(Cow<'a, str>),
    EndOfLine,
    EndOfCue,
}

pub(super) fn has_tags(text: &str) -> bool {
    text.contains(END_OF_CUE) || text.contains(END_OF_LINE)
}

/// The pieces of each line of the file. An empty line is a sentence with none.
pub fn sentences(text: &str) -> impl Iterator<Item = Vec<TaggedPiece<'_>>> {
    super::markup::lines(text.trim_end()).map(|sentence| {
        let mut pieces = Vec::new();
        for (cue, text) in sentence.split(END_OF_CUE).enumerate() {
            pieces.extend((cue > 0).then_some(TaggedPiece::EndOfCue));
            for (line, text) in text.split(END_OF_LINE).map(str::trim).enumerate() {
                pieces.extend((line > 0).then_some(TaggedPiece::EndOfLine));
                pieces.extend((!text.is_empty()).then(|| TaggedPiece::Text(unescape(text))));
            }
        }
        pieces
    })
}

/// Reads the cues, and gives them stand-in times, one after another at an easy reading speed.
pub(super) fn read(text: &str) -> Result<Subtitles> {
    let (mut found, mut builder, mut start) = (CueCollector::default(), LineBuilder::default(), Time::ZERO);
    let closed = sentences(text).flat_map(|mut pieces| {
        pieces.extend(matches!(pieces.last(), Some(TaggedPiece::Text(_))).then_some(TaggedPiece::EndOfCue));
        pieces
    });
    for piece in closed.chain([TaggedPiece::EndOfCue]) {
        match piece {
            TaggedPiece::Text(text) => builder.push(&text, Look::default()),
            TaggedPiece::EndOfLine => builder.new_line(),
            TaggedPiece::EndOfCue => {
                let cue = Cue { start, lines: std::mem::take(&mut builder).finish(), ..Cue::default() };
                let end = start + LEAST_TIME.max(CHARACTER_TIME * cue.characters() as i64);
                start = if cue.lines.is_empty() { start } else { end + GAP };
                found.push(Cue { end, ..cue })?;
            }
        }
    }
    Ok(found.into_subtitles(None))
}

pub(super) fn write(cues: &[Cue], language: &Language) -> String {
    let mut out = String::new();
    for (cue, number) in cues.iter().zip(1..) {
        for (line, count) in cue.lines.iter().zip(1..) {
            let (text, tag) = (line.text(), if count < cue.lines.len() { END_OF_LINE } else { END_OF_CUE });
            let is_last = tag == END_OF_CUE && (number == cues.len() || ends_sentence(cue, language));
            out.extend([&*escape(&text), " ", tag, if is_last { "\n" } else { " " }]);
        }
    }
    out
}

/// Whether a sentence ends with this cue. Punctuation that stands apart, as in `fini. »`, counts with its word.
pub fn ends_sentence(cue: &Cue, language: &Language) -> bool {
    let text = cue.lines.last().map(Line::text).unwrap_or_default();
    let last_letter = text.rfind(char::is_alphanumeric).unwrap_or(0);
    language.ends_sentence(&text[text[..last_letter].rfind(' ').map_or(0, |space| space + 1)..])
}

/// Keeps a tag that is part of the text from being read as a break.
pub fn escape(text: &str) -> Cow<'_, str> {
    if !text.contains('>') {
        return text.into();
    }
    ESCAPED.replace_all(text, "&amp;$1").replace(END_OF_LINE, "&lt;eol>").replace(END_OF_CUE, "&lt;eob>").into()
}

fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('>') {
        return text.into();
    }
    ESCAPED.replace_all(text, |found: &regex::Captures| match found[1].strip_prefix("amp;") {
        Some(rest) => format!("&{rest}"),
        None => found[1].replace("lt;", "<"),
    })
}
