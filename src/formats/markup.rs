//! What SRT and WebVTT share: the timing line, and text with HTML-like tags.

use super::MAX_TIME;
use super::lines::{LineBuilder, Look};
use crate::error::Error;
use crate::timeline::{Colour, Line, Time};

/// Tags left open beyond this many are forgotten.
const MAX_OPEN_TAGS: usize = 32;

/// Splits text into lines, which may end in LF, CRLF or CR.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split('\n').flat_map(|line| line.trim_end_matches('\r').split('\r'))
}

pub fn is_timing(line: &str) -> bool {
    timing(line).is_some()
}

/// Parses `start --> end`, and returns the two times and the rest of the line.
pub fn timing(line: &str) -> Option<(Time, Time, &str)> {
    let (start, rest) = line.split_once("-->")?;
    let (end, settings) = rest.trim_start().split_once(char::is_whitespace).unwrap_or((rest, ""));
    Some((time(start.trim())?, time(end.trim())?, settings))
}

/// Parses `[hh:]mm:ss[,mmm]`, with a comma or a dot.
pub fn time(text: &str) -> Option<Time> {
    let number = |digits: &str| digits.parse::<u32>().ok().filter(|_| !digits.starts_with('+')).map(i64::from);
    let (clock, fraction) = text.split_once([',', '.']).unwrap_or((text, "0"));
    let mut fields = clock.rsplitn(3, ':');
    let mut sixtieth = || number(fields.next().filter(|field| field.len() <= 2)?).filter(|&field| field < 60);
    let seconds = sixtieth()? + 60 * sixtieth()? + 3600 * fields.next().map_or(Some(0), number)?;
    let micros = number(fraction)? * 1_000_000 / 10_i64.checked_pow(fraction.len() as u32)?;
    Some(Time::from_micros(seconds.checked_mul(1_000_000)?.checked_add(micros)?)).filter(|&time| time < MAX_TIME)
}

/// Whether a line starts like a timing line, so that a malformed one is reported and not read as text.
pub fn resembles_timing(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '\t', '-']);
    line.starts_with(|c: char| c.is_ascii_digit()) && line.split(' ').next().is_some_and(|first| first.contains(':'))
}

/// The error for a `line` that should have been a timing line. `number` is its line number.
pub fn expected_timing(number: usize, line: &str, example: &str) -> Error {
    let found: String = line.trim().chars().take(60).collect();
    Error::invalid(format_args!("line {number}: expected times such as `{example}`, found {found:?}"))
}

/// Builds a cue's lines from its text and its opening and closing tags, given in order.
#[derive(Default)]
pub struct MarkupBuilder {
    builder: LineBuilder,
    open: Vec<Tag>,
}

struct Tag {
    name: String,
    colour: Option<Colour>,
}

impl MarkupBuilder {
    pub fn open(&mut self, name: &str, colour: Option<Colour>) {
        if self.open.len() == MAX_OPEN_TAGS {
            self.open.remove(0);
        }
        self.open.push(Tag { name: name.into(), colour });
    }

    /// Closes the last open tag of that name, even if the tags are not properly nested.
    pub fn close(&mut self, name: &str) {
        if let Some(at) = self.open.iter().rposition(|tag| tag.name == name) {
            self.open.remove(at);
        }
    }

    pub fn push(&mut self, text: &str) {
        let colour = self.open.iter().rev().find_map(|tag| tag.colour).unwrap_or_default();
        let italic = self.open.iter().any(|tag| tag.name == "i");
        self.builder.push(&html_escape::decode_html_entities(text), Look { colour, italic });
    }

    pub fn new_line(&mut self) {
        self.builder.new_line();
    }

    /// The lines so far.
    pub fn lines(&self) -> Vec<Line> {
        self.builder.clone().finish()
    }

    pub fn finish(self) -> Vec<Line> {
        self.builder.finish()
    }
}

/// Writes lines with `<i>` for italics, and the tags that `colour_tags` gives for any colour but white.
pub fn write_lines(
    out: &mut String,
    lines: &[Line],
    colour_tags: impl Fn(Colour) -> [&'static str; 4],
    escape: impl Fn(&mut String, &str),
) {
    for line in lines {
        for span in &line.spans {
            let [open @ .., close] = if span.colour == Colour::White { [""; 4] } else { colour_tags(span.colour) };
            let (slant, upright) = if span.italic { ("<i>", "</i>") } else { ("", "") };
            out.extend(open);
            out.push_str(slant);
            escape(out, &span.text);
            out.extend([upright, close]);
        }
        out.push('\n');
    }
    out.push('\n');
}
