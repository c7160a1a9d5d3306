//! Extracts the plain text of a programme's script or of a list of names, from the formats in which people send them:
//! Word, OpenDocument, RTF, HTML or plain text.

use std::io::{Cursor, Read};
use std::sync::LazyLock;

use encoding_rs::WINDOWS_1252;
use quick_xml::events::Event;
use regex::Regex;

use crate::error::{Error, Result};
use crate::text::encoding;

/// The signatures of formats that cannot be read, so that the error can name the format.
const REFUSED: [(&[u8], &str); 2] = [(b"%PDF-", "PDF"), (b"\xd0\xcf\x11\xe0", "Word or Excel 97 (.doc, .xls)")];
/// Beside letters, figures and spaces, these are all that a script can put in a subtitle.
const PUNCTUATION: &str = ".,;:!?…'’‘\"“”«»()-–—/%€$£°&+@";

/// The document's text, with a line for each paragraph.
pub fn text(bytes: &[u8]) -> Result<String> {
    if let Some((_, name)) = REFUSED.iter().find(|(signature, _)| bytes.starts_with(signature)) {
        return Err(refusal(name));
    }
    if bytes.starts_with(b"PK\x03\x04") {
        return office_text(bytes);
    }
    let text = encoding::decode(bytes)?;
    Ok(if text.trim_start().starts_with(r"{\rtf") { rtf_text(&text) } else { without_html(&text) })
}

/// Only the words and punctuation of `text`. A word that a hyphen splits at the end of a line is made whole.
pub fn words_only(text: &str) -> String {
    static SPLIT_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\p{L})[-‐\u{ad}][ \t]*[\r\n]\s*(\p{Ll})"));
    let is_kept = |c: char| {
        c.is_alphanumeric() || c.is_whitespace() || PUNCTUATION.contains(c) || ('\u{300}'..='\u{36f}').contains(&c)
    };
    let kept = |c: char| match c {
        '‐' | '‑' => Some('-'),
        'ʼ' | '´' | '`' => Some('\''),
        // These are dropped: Markdown's emphasis marks, soft hyphens and zero-width characters.
        '*' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => None,
        _ => Some(if is_kept(c) { c } else { ' ' }),
    };
    SPLIT_WORD.replace_all(text, "$1$2").chars().filter_map(kept).collect()
}

fn refusal(format: &str) -> Error {
    Error::unsupported(format_args!("{format} cannot be read: save it as Word (.docx), OpenDocument, RTF or text"))
}

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

fn without_html(text: &str) -> String {
    static HIDDEN: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?is)<!--.*?-->|<head\b.*?</head>|<script\b.*?</script>|<style\b.*?</style>"));
    static BREAK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)</?(p|br|div|li|tr|td|th|h[1-6])\b[^<>]*>"));
    static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"<[/!?]?[A-Za-z][^<>]*>"));
    let text = HIDDEN.replace_all(text, "");
    html_escape::decode_html_entities(&TAG.replace_all(&BREAK.replace_all(&text, "\n"), "")).into_owned()
}

/// Word (ECMA-376) and OpenDocument files are ZIP archives, with the text in one XML file.
fn office_text(bytes: &[u8]) -> Result<String> {
    /// Deleted text, field codes, comments, footnotes and the second copy of a text box.
    const HIDDEN: [&str; 8] =
        ["del", "moveFrom", "instrText", "Fallback", "posOffset", "annotation", "note", "tracked-changes"];
    let damaged = |error: &dyn std::fmt::Display| Error::invalid(format_args!("the document is damaged: {error}"));
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(|error| damaged(&error))?;
    let has = |name: &&str| archive.index_for_name(name).is_some();
    let Some(part) = ["word/document.xml", "content.xml"].into_iter().find(has) else {
        let known = [("xl/workbook.xml", "Excel (.xlsx)"), ("Index/Document.iwa", "Pages")];
        return Err(refusal(known.iter().find(|(name, _)| has(name)).map_or("a ZIP archive", |known| known.1)));
    };
    let mut xml = Vec::new();
    let mut file = archive.by_name(part).map_err(|error| damaged(&error))?.take(encoding::MAX_FILE_BYTES as u64 + 1);
    file.read_to_end(&mut xml).map_err(|error| damaged(&error))?;
    encoding::check_size(&xml)?;
    let xml = encoding::decode(&xml)?;

    let (mut reader, mut text, mut hidden) = (quick_xml::Reader::from_str(&xml), String::new(), 0_usize);
    reader.config_mut().expand_empty_elements = true;
    loop {
        match reader.read_event().map_err(|error| damaged(&error))? {
            Event::Start(start) if hidden > 0 || HIDDEN.contains(&start.local_name().into_inner()) => hidden += 1,
            Event::End(_) if hidden > 0 => hidden -= 1,
            Event::Eof => return Ok(text),
            _ if hidden > 0 => {}
            Event::End(end) => match end.local_name().into_inner() {
                "p" | "h" | "br" | "cr" | "line-break" => text.push('\n'),
                "tab" | "s" => text.push(' '),
                "noBreakHyphen" => text.push('-'),
                _ => {}
            },
            // White space with a line end, between elements, is the XML's indentation and not text.
            Event::Text(piece) if !(piece.contains('\n') && piece.trim().is_empty()) => text.push_str(&piece),
            Event::GeneralRef(name) => text.push_str(&html_escape::decode_html_entities(&format!("&{};", &*name))),
            _ => {}
        }
    }
}

/// RTF 1.9: groups in braces, control words after a backslash, and text.
fn rtf_text(source: &str) -> String {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?s)\\'([0-9a-fA-F]{2})|\\([a-zA-Z]+)(-?[0-9]+)? ?|\\(.)|[{}]|[^\\{}\r\n]+"));
    const HIDDEN: [&str; 10] =
        ["fonttbl", "colortbl", "stylesheet", "info", "pict", "header", "footer", "footnote", "fldinst", "deleted"];
    // For each open group, this tracks whether it is hidden, and how many fallback characters follow each `\u` escape
    // (RTF's `\uc`).
    let (mut outer, mut is_hidden, mut stand_ins) = (Vec::new(), false, 1);
    let (mut text, mut to_skip) = (String::new(), 0);
    for token in TOKEN.captures_iter(source) {
        let part = |index| token.get(index).map(|part| part.as_str());
        let number = part(3).and_then(|number| number.parse::<i32>().ok()).unwrap_or(0);
        let shown: String = match (part(1), part(2).or(part(4)), &token[0]) {
            (Some(hex), ..) => WINDOWS_1252.decode(&[u8::from_str_radix(hex, 16).unwrap_or(b' ')]).0.into(),
            (_, Some("u"), _) => {
                text.extend(char::from_u32(u32::from(number as u16)).filter(|_| !is_hidden));
                to_skip = stand_ins;
                continue;
            }
            (_, Some(word), _) => {
                stand_ins = if word == "uc" { number.max(0) as usize } else { stand_ins };
                is_hidden |= word == "*" || HIDDEN.contains(&word);
                rtf_sign(word).into()
            }
            (.., "{") => {
                outer.push((is_hidden, stand_ins));
                continue;
            }
            (.., "}") => {
                ((is_hidden, stand_ins), to_skip) = (outer.pop().unwrap_or((false, 1)), 0);
                continue;
            }
            (.., plain) => plain.into(),
        };
        text.extend(shown.chars().skip(to_skip).filter(|_| !is_hidden));
        to_skip = to_skip.saturating_sub(shown.chars().count());
    }
    text
}

/// The text that a control word stands for, if any.
fn rtf_sign(word: &str) -> &'static str {
    match word {
        "par" | "line" | "cell" | "row" | "page" | "sect" | "\n" | "\r" => "\n",
        "tab" => " ",
        "~" => "\u{a0}",
        "_" => "-",
        "endash" => "–",
        "emdash" => "—",
        "lquote" => "‘",
        "rquote" => "’",
        "ldblquote" => "“",
        "rdblquote" => "”",
        _ => "",
    }
}
