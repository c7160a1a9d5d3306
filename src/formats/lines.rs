//! Normalises a cue's text, both when it is read and when it is written: single spaces, no empty line, no control
//! character, and no two spans in a row of the same colour and slant.

use super::{MAX_LINES, MAX_TIME};
use crate::error::{Error, Result};
use crate::text::words;
use crate::timeline::{Colour, Cue, Line, Span, Subtitles, Time};

/// How a piece of text looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Look {
    pub colour: Colour,
    pub italic: bool,
}

impl Look {
    pub fn of(span: &Span) -> Self {
        Self { colour: span.colour, italic: span.italic }
    }
}

/// Builds a cue's normalised lines from pieces of styled text and line breaks, given in order.
#[derive(Clone, Default)]
pub struct LineBuilder {
    lines: Vec<Line>,
    spans: Vec<Span>,
    /// A pending space and its style. It is written only once a word follows, since a line must not end with a space.
    space: Option<Look>,
}

impl LineBuilder {
    pub fn push(&mut self, text: &str, look: Look) {
        let mut from = 0;
        for (at, separator) in text.match_indices(|c| !matches!(c, '!'..='~') && (is_space(c) || is_unprintable(c))) {
            // Fast path: a single space between two words needs no change, so the text is not split there.
            if separator == " " && at > from && text.as_bytes().get(at + 1).is_some_and(u8::is_ascii_graphic) {
                continue;
            }
            self.push_word(&text[from..at], look);
            from = at + separator.len();
            if separator.starts_with(is_space) && !self.spans.is_empty() {
                self.space.get_or_insert(look);
            }
        }
        self.push_word(&text[from..], look);
    }

    fn push_word(&mut self, word: &str, look: Look) {
        if word.is_empty() {
            return;
        }
        // A space never makes a span of its own. It joins the word before it, unless it has the style of the word
        // after.
        let space = self.space.take();
        match self.spans.last_mut() {
            Some(last) if Look::of(last) == look => last.text.extend([space.map_or("", |_| " "), word]),
            last => {
                let mut text = String::with_capacity(word.len());
                match (space, last) {
                    (Some(space), _) if space == look => text.push(' '),
                    (Some(_), Some(last)) => last.text.push(' '),
                    _ => {}
                }
                text.push_str(word);
                self.spans.reserve_exact(usize::from(self.spans.is_empty()));
                self.spans.push(Span { text, colour: look.colour, italic: look.italic });
            }
        }
    }

    pub fn new_line(&mut self) {
        let spans = std::mem::take(&mut self.spans);
        self.space = None;
        // Lines stop being stored at one over the limit, which bounds memory and is enough for the cue to be refused.
        if self.lines.len() <= MAX_LINES && spans.iter().any(|span| !span.text.trim().is_empty()) {
            self.lines.push(Line { spans });
        }
    }

    pub fn finish(mut self) -> Vec<Line> {
        self.new_line();
        self.lines
    }
}

fn is_space(c: char) -> bool {
    c == ' ' || (c.is_whitespace() && words::split(c.encode_utf8(&mut [0; 4])).next().is_none())
}

fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

pub fn tidy(lines: &[Line]) -> Vec<Line> {
    let mut builder = LineBuilder::default();
    for line in lines {
        line.spans.iter().for_each(|span| builder.push(&span.text, Look::of(span)));
        builder.new_line();
    }
    builder.finish()
}

/// `text` as one tidy line, such as a title. `None` if it is blank.
pub fn one_line(text: &str) -> Option<String> {
    tidy(&[Line::plain(text)]).first().map(Line::text)
}

/// The cues that show something, tidy and in order of time. Refuses times that no format can hold.
pub fn cues_to_write(subtitles: &Subtitles) -> Result<Vec<Cue>> {
    let mut cues = Vec::with_capacity(subtitles.cues.len());
    for (cue @ &Cue { start, end, ref lines, .. }, number) in subtitles.cues.iter().zip(1..) {
        let fault = match () {
            () if start < Time::ZERO => "starts before the programme",
            () if end < start => "ends before it starts",
            () if end >= MAX_TIME => "ends after 1,000 hours",
            () if lines.len() > MAX_LINES => "has over 100 lines",
            () => {
                let mut tidied = Cue { start, end, flags: cue.flags.clone(), lines: tidy(lines), ..Cue::default() };
                tidied.set_place(cue.place().holding(tidied.lines.len()));
                cues.push(tidied);
                continue;
            }
        };
        return Err(Error::invalid(format_args!("cue {number} ({start} to {end}) {fault}")));
    }
    cues.retain(|cue| !cue.lines.is_empty());
    cues.sort_by_key(|cue| cue.start);
    Ok(cues)
}
