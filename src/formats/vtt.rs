//! Reads and writes WebVTT (W3C). Where a browser would silently skip a malformed cue, the reader fails and names the
//! line.

mod place;

use std::collections::HashMap;
use std::fmt::Write;

use self::place::RegionAnchor;
use super::markup::{self, MarkupBuilder};
use super::{CueCollector, colour};
use crate::error::{Context, Error, Result};
use crate::timeline::{Colour, Cue, Duration, Subtitles, Time};

const EXAMPLE: &str = "00:00:01.000 --> 00:00:03.500";
/// The timestamps inside a cue beyond this many are ignored.
const MAX_TIMESTAMPS: usize = 100;
/// In the header of each segment of an HLS stream, this ties the segment's times to the stream's clock (RFC 8216, 3.5).
const TIMESTAMP_MAP: &str = "X-TIMESTAMP-MAP=";

/// The kind of block that the reader is in.
#[derive(PartialEq)]
enum Block {
    Between,
    Header,
    Comment,
    Style,
    Region,
    Cue,
}

/// What the blocks before the first cue define.
#[derive(Default)]
struct Preamble {
    css: String,
    /// Each region's settings.
    regions: Vec<String>,
    language: Option<String>,
}

/// The colour of each CSS class and the position of each region, parsed from [`Preamble`].
struct Definitions {
    colours: HashMap<String, Colour>,
    regions: HashMap<String, RegionAnchor>,
}

pub fn read(text: &str, word_by_word: bool) -> Result<Subtitles> {
    let mut lines = markup::lines(text).zip(1..).skip_while(|(line, _)| line.trim().is_empty()).peekable();
    if lines.next().and_then(|(line, _)| line.split_whitespace().next()) != Some("WEBVTT") {
        return Err(Error::invalid("line 1: a WebVTT file starts with WEBVTT"));
    }
    let (mut head, mut definitions, mut found) = (Preamble::default(), None, CueCollector::default());
    let mut current: Option<Pending> = None;
    let (mut block, mut after_blank) = (Block::Header, false);
    // In joined HLS segments, `first_origin` is the stream's time at the first segment's zero, and `shift` is how much
    // later the current segment's zero is.
    let (mut first_origin, mut shift) = (None, Duration::ZERO);
    while let Some((line, number)) = lines.next() {
        let opens_block = std::mem::replace(&mut after_blank, line.trim().is_empty());
        if after_blank {
            // A line of spaces does not end a block, though a cue's identifier may follow it.
            block = if line.is_empty() { Block::Between } else { block };
            continue;
        }
        let next = lines.peek().map_or("", |(next, _)| next);
        // Files that were joined end to end each keep their header.
        if line.trim_start_matches('\u{feff}').starts_with("WEBVTT") && (opens_block || next.starts_with(TIMESTAMP_MAP))
        {
            block = Block::Header;
            continue;
        }
        if let Some(origin) = line.strip_prefix(TIMESTAMP_MAP).filter(|_| block == Block::Header).and_then(origin) {
            shift = origin - *first_origin.get_or_insert(origin);
        }
        if let Some((start, end, settings)) = markup::timing(line) {
            let definitions = definitions.get_or_insert_with(|| head.definitions());
            let cue = Cue { start: start + shift, end: end + shift, ..Cue::default() };
            let anchor = RegionAnchor::of_cue(settings, &definitions.regions);
            let done = current.replace(Pending { cue, anchor, shift: word_by_word.then_some(shift), text: Vec::new() });
            done.map_or(Ok(()), |done| done.finish(definitions, &mut found))?;
            block = Block::Cue;
            continue;
        }
        if line.contains("-->")
            && block != Block::Comment
            && (opens_block || markup::resembles_timing(line))
            && !line.starts_with("NOTE")
        {
            return Err(markup::expected_timing(number, line, EXAMPLE));
        }
        // Skip a cue's identifier. With no blank line before it, a line counts as one only if it is a number after
        // another cue's text.
        let follows_text = current.as_ref().is_some_and(|cue| !cue.text.is_empty());
        if next.contains("-->") && (opens_block || (follows_text && line.trim().parse::<u32>().is_ok())) {
            continue;
        }
        if block == Block::Between {
            block = match line.split_whitespace().next() {
                Some("NOTE") => Block::Comment,
                Some("STYLE") => Block::Style,
                Some("REGION") => Block::Region,
                _ if current.as_ref().is_some_and(|cue| cue.text.is_empty()) => Block::Cue,
                _ if current.is_none() && !markup::resembles_timing(line) => Block::Header,
                _ => return Err(markup::expected_timing(number, line, EXAMPLE)),
            };
            head.regions.extend((block == Block::Region).then(String::new));
        }
        match (&block, &mut current, head.regions.last_mut()) {
            (Block::Cue, Some(cue), _) => cue.text.push((line, number)),
            (Block::Region, _, Some(region)) => region.extend([line, " "]),
            (Block::Style, ..) => head.css.extend([line, " "]),
            (Block::Header, ..) if markup::resembles_timing(line) => {
                return Err(markup::expected_timing(number, line, EXAMPLE));
            }
            (Block::Header, ..) if line.starts_with("Language:") => head.language = Some(line[9..].trim().into()),
            _ => {}
        }
    }
    if let Some((last, definitions)) = current.zip(definitions) {
        last.finish(&definitions, &mut found)?;
    }
    // A cue that spans two segments of a stream is written in both, and is kept once.
    found.cues.sort_by_key(|cue| cue.start);
    found.cues.dedup();
    Ok(found.into_subtitles(head.language.as_deref()))
}

impl Preamble {
    fn definitions(&self) -> Definitions {
        let class_colour = |rule: &str| {
            let (selector, declarations) = rule.split_once('{')?;
            let class = selector.split_once("::cue(")?.1.split_once('.')?.1.split(')').next()?;
            let mut declarations = declarations.split(';').filter_map(|declaration| declaration.split_once(':'));
            Some((class.trim().into(), colour::parse(declarations.rfind(|(name, _)| name.trim() == "color")?.1)?))
        };
        let region = |settings: &String| Some((setting(settings, "id")?.into(), RegionAnchor::of_region(settings)?));
        Definitions {
            colours: self.css.split('}').filter_map(class_colour).collect(),
            regions: self.regions.iter().filter_map(region).collect(),
        }
    }
}

/// The stream's time at a segment's zero, from `MPEGTS:900000,LOCAL:00:00:00.000`.
fn origin(map: &str) -> Option<Time> {
    const TICKS_A_SECOND: f64 = 90_000.0;
    let field = |name| map.split(',').find_map(|field| field.trim().strip_prefix(name));
    let ticks: u64 = field("MPEGTS:")?.parse().ok()?;
    Some(Time::from_seconds(ticks as f64 / TICKS_A_SECOND) - (markup::time(field("LOCAL:")?)? - Time::ZERO))
}

fn setting<'a>(settings: &'a str, name: &str) -> Option<&'a str> {
    settings.split_whitespace().rev().find_map(|setting| setting.strip_prefix(name)?.strip_prefix(':'))
}

/// A cue, with its numbered lines of text still to be parsed.
struct Pending<'a> {
    cue: Cue,
    anchor: RegionAnchor,
    /// What to add to the timestamps inside the cue. `None` if they are ignored.
    shift: Option<Duration>,
    text: Vec<(&'a str, usize)>,
}

impl Pending<'_> {
    fn finish(mut self, definitions: &Definitions, found: &mut CueCollector) -> Result<()> {
        let (mut text, mut timestamps) = (MarkupBuilder::default(), 0);
        for (line, number) in self.text {
            let mut pieces = line.split('<');
            text.push(pieces.next().unwrap_or_default());
            for piece in pieces {
                // A `<` that opens no tag was meant as text.
                let is_tag = piece.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '/');
                match piece.split_once('>').filter(|_| is_tag) {
                    Some((tag, after)) => {
                        let timestamp = self.shift.and_then(|shift| Some(markup::time(tag)? + shift));
                        let is_inside = |at: &Time| self.cue.start < *at && *at < self.cue.end;
                        if let Some(at) = timestamp.filter(is_inside).filter(|_| timestamps < MAX_TIMESTAMPS) {
                            found.push(self.anchor.placed(Cue { end: at, lines: text.lines(), ..self.cue.clone() }))?;
                            (self.cue.start, timestamps) = (at, timestamps + 1);
                        }
                        apply(tag, &mut text, &mut self.cue, definitions).context(format_args!("line {number}"))?;
                        text.push(after);
                    }
                    None => ["<", piece].into_iter().for_each(|piece| text.push(piece)),
                }
            }
            text.new_line();
        }
        found.push_on_row(self.anchor.placed(Cue { lines: text.finish(), ..self.cue }), self.anchor.y.into())
    }
}

fn apply(tag: &str, text: &mut MarkupBuilder, cue: &mut Cue, definitions: &Definitions) -> Result<()> {
    let (tag, annotation) = tag.split_once([' ', '\t']).unwrap_or((tag, ""));
    let mut parts = tag.split('.');
    let name = parts.next().unwrap_or_default().to_ascii_lowercase();
    let class_colour = |class: &str| {
        // YouTube names its classes colorRRGGBB.
        let implied = || class.strip_prefix("color").map_or_else(|| colour::named(class), colour::parse);
        definitions.colours.get(class).copied().or_else(implied)
    };
    match name.as_str() {
        "ruby" | "rt" => return Err(Error::unsupported("ruby annotations are not supported")),
        "c" | "i" | "b" | "u" | "v" | "lang" => text.open(&name, parts.rev().find_map(class_colour)),
        _ => text.close(name.strip_prefix('/').unwrap_or_default()),
    }
    if name == "v" && !annotation.trim().is_empty() {
        cue.speaker.get_or_insert_with(|| annotation.trim().into());
    }
    Ok(())
}

pub fn write(cues: &[Cue]) -> String {
    let mut out = String::from("WEBVTT\n\n");
    // The specification gives these classes their colours, but not every browser does.
    let spans = || cues.iter().flat_map(|cue| &cue.lines).flat_map(|line| &line.spans);
    let used =
        colour::ALL.into_iter().filter(|&colour| colour != Colour::White && spans().any(|span| span.colour == colour));
    let rules = used.map(|colour| {
        let background = if colour == Colour::Black { " background-color: white;" } else { "" };
        format!("::cue(.{}) {{ color: {};{background} }}\n", colour::name(colour), colour::hex(colour))
    });
    let rules: String = rules.collect();
    if !rules.is_empty() {
        out.extend(["STYLE\n", &rules, "\n"]);
    }
    for cue in cues {
        let _ = writeln!(out, "{} --> {}{}", cue.start, cue.end, place::settings(cue));
        let escape = |out: &mut String, text: &str| out.push_str(&quick_xml::escape::partial_escape(text));
        markup::write_lines(&mut out, &cue.lines, |colour| ["<c.", colour::name(colour), ">", "</c>"], escape);
    }
    out
}
