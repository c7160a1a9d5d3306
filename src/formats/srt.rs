//! Reads and writes SubRip (SRT). It has no specification, so the reader accepts what editors and people write.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;

use super::markup::{self, MarkupBuilder};
use super::{CueCollector, ass, colour};
use crate::error::Result;
use crate::timeline::{Align, Colour, Cue, Flag, Place, Position, Subtitles};

const EXAMPLE: &str = "00:00:01,000 --> 00:00:03,500";
/// A title or a note before the first cue may have this many lines.
const MAX_HEADING_LINES: usize = 10;

/// The tags that players know from HTML and WebVTT, and the codes of SubStation Alpha.
/// Anything else in brackets is text.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    let bare = r"</?(?i-u:i|b|u|s|em|strong|italic|bold|underline|sub|sup|small|big|center) ?/?>";
    let with_attributes = r"</?(?i-u:font|span|div|p|br|c|v|lang)([ ./][^<>]*)?>";
    Regex::new(&[bare, with_attributes, r"\{\\[^{}]*\}", r"\\[Nnh]"].join("|")).expect("a valid pattern")
});

/// Whether the text looks like SRT: a timing line comes among its first few lines.
pub fn starts_soon(text: &str) -> bool {
    markup::lines(text).filter(|line| !line.trim().is_empty()).take(MAX_HEADING_LINES + 2).any(markup::is_timing)
}

pub fn read(text: &str) -> Result<Subtitles> {
    let mut found = CueCollector::default();
    let mut current: Option<(Cue, Vec<&str>)> = None;
    let may_have_heading = starts_soon(text);
    let mut lines = markup::lines(text).map(|line| line.trim_start_matches('\u{feff}').trim()).zip(1..);
    let mut next_filled = || lines.find(|(line, _)| !line.is_empty());
    let (mut next, mut previous) = (next_filled(), 0);
    while let Some((line, number)) = next {
        next = next_filled();
        let opens_block = number > previous + 1 || previous == 0;
        previous = number;
        if let Some((start, end, _)) = markup::timing(line) {
            let done = current.replace((Cue { start, end, ..Cue::default() }, Vec::new()));
            done.map_or(Ok(()), |(cue, text)| found.push_on_row(with_text(cue, &text), 0.0))?;
            continue;
        }
        let is_number = line.bytes().all(|byte| byte.is_ascii_digit());
        if is_number && next.is_some_and(|(next, at)| markup::is_timing(next) && (opens_block || at == number + 1)) {
            continue;
        }
        // After a blank line, text goes on with the cue, unless it looks like the start of another.
        let is_stray = opens_block && current.as_ref().is_none_or(|(_, text)| !text.is_empty());
        let (line, number) = if is_stray && is_number { next.unwrap_or(("", number + 1)) } else { (line, number) };
        let is_broken =
            (is_stray && is_number) || (markup::resembles_timing(line) && (is_stray || line.contains("-->")));
        match &mut current {
            Some((_, text)) if !is_broken => text.push(line),
            None if !is_broken && may_have_heading && !line.contains("->") => {}
            _ => return Err(markup::expected_timing(number, line, EXAMPLE)),
        }
    }
    current.map_or(Ok(()), |(cue, text)| found.push_on_row(with_text(cue, &text), 0.0))?;
    Ok(found.into_subtitles(None))
}

fn with_text(mut cue: Cue, lines: &[&str]) -> Cue {
    let (mut text, mut key) = (MarkupBuilder::default(), None);
    for line in lines {
        let mut from = 0;
        for tag in line.contains(['<', '{', '\\']).then(|| TAG.find_iter(line)).into_iter().flatten() {
            text.push(&line[from..tag.start()]);
            from = tag.end();
            match tag.as_str() {
                r"\N" | r"\n" => text.new_line(),
                r"\h" => text.push("\u{a0}"),
                tag => apply(&tag[1..tag.len() - 1].to_ascii_lowercase(), &mut text, &mut key),
            }
        }
        text.push(&line[from..]);
        text.new_line();
    }
    cue.lines = text.finish();
    if let Some(key) = key {
        let align = [Align::Left, Align::Centre, Align::Right][(key - 1) % 3];
        let height = [1.0, 0.5, 0.0][(key - 1) / 3];
        cue.set_place(Place::nearest(height, height, cue.lines.len(), align));
    }
    cue
}

/// The place that `an1` to `an9` name, as on a numeric keypad. The older `a` codes number the same places otherwise.
fn keypad_number(name: &str) -> Option<usize> {
    const OLDER: [&str; 9] = ["a1", "a2", "a3", "a9", "a10", "a11", "a5", "a6", "a7"];
    let older = || OLDER.iter().position(|&code| code == name).map(|index| index + 1);
    name.strip_prefix("an").map_or_else(older, |number| number.parse().ok()).filter(|key| (1..=9).contains(key))
}

fn apply(tag: &str, text: &mut MarkupBuilder, key: &mut Option<usize>) {
    for command in tag.split('\\').map(str::trim) {
        let name = command.split([' ', '.', '&']).next().unwrap_or(command);
        match name {
            "i" | "em" | "italic" | "i1" => text.open("i", None),
            "/i" | "/em" | "/italic" | "i0" => text.close("i"),
            "br" | "br/" | "/br" | "/p" | "/div" => text.new_line(),
            "/font" | "/span" | "/c" => text.close(&name[1..]),
            "font" | "span" => text.open(name, colour_attribute(command).and_then(colour::parse)),
            "c" | "1c" | "r" => text.open("c", Some(class_or_override(command).unwrap_or_default())),
            _ => *key = keypad_number(name).or(*key),
        }
    }
}

/// The value of `color="…"`, or of `color: …` in a style.
fn colour_attribute(tag: &str) -> Option<&str> {
    let (at, _) = tag.match_indices("color").find(|&(at, _)| !tag[..at].ends_with('-'))?;
    let value = tag[at + "color".len()..].trim_start().strip_prefix(['=', ':'])?.trim_start_matches([' ', '"', '\'']);
    let value = value.split(['"', '\'', ';']).next()?;
    if value.contains('(') { Some(value) } else { value.split(' ').next() }
}

/// The colour of WebVTT's `c.yellow`, or of SubStation Alpha's `c&hBBGGRR&`.
fn class_or_override(command: &str) -> Option<Colour> {
    let Some((_, digits)) = command.split_once("&h") else { return command.split('.').find_map(colour::named) };
    let [_, blue, green, red] = u32::from_str_radix(digits.trim_end_matches('&'), 16).ok()?.to_be_bytes();
    colour::parse(&format!("rgb({red},{green},{blue})"))
}

pub fn write(cues: &[Cue]) -> String {
    let mut out = String::new();
    for (cue, number) in cues.iter().zip(1..) {
        let times = format!("{} --> {}", cue.start, cue.end).replace('.', ",");
        let _ = writeln!(out, "{number}\n{times}");
        // SubRip has no rows, so a cue that was raised to clear text in the picture can only go to the top.
        let is_raised = cue.row > 0 && cue.flags.contains(&Flag::Moved);
        let position = if is_raised { Position::Top } else { cue.position };
        if (position, cue.align) != Default::default() {
            let _ = write!(out, r"{{\an{}}}", ass::keypad_number(position, cue.align));
        }
        let colour_tags = |colour| ["<font color=\"", colour::hex(colour), "\">", "</font>"];
        markup::write_lines(&mut out, &cue.lines, colour_tags, escape);
    }
    out
}

/// Many players show `&amp;` as it is written, so only what could be taken for markup is escaped.
fn escape(out: &mut String, text: &str) {
    for (at, c) in text.char_indices() {
        let rest = &text[at + c.len_utf8()..];
        let after_name = || rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
        match c {
            '<' if rest.starts_with(|c: char| c.is_ascii_alphabetic() || "/!?".contains(c)) => out.push_str("&lt;"),
            '>' if out.ends_with("--") => out.push_str("&gt;"),
            '\\' if rest.starts_with(['N', 'n', 'h']) => out.push_str("&#92;"),
            '{' if rest.starts_with('\\') => out.push_str("&#123;"),
            '&' if rest.starts_with(|c: char| c == '#' || c.is_ascii_lowercase()) || after_name().starts_with(';') => {
                out.push_str("&amp;");
            }
            _ => out.push(c),
        }
    }
}
