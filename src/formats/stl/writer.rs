//! Writes EBU STL (Tech 3264) for teletext, as boxed, double-height rows. The output cannot hold italics, black text,
//! or a change of colour inside a word.

use oem_cp::code_table::ENCODING_TABLE_CP850;
use unicode_normalization::UnicodeNormalization;

use super::*;
use crate::error::{Context, Error, Result};
use crate::formats::lines::one_line;
use crate::text::language;
use crate::text::teletext::{self, Alphabet};
use crate::timeline::{Align, Colour, Cue, FrameRate, Line, Metadata, Position, Subtitles, Time, Timecode};

const COLUMNS: usize = 40;
/// Double-height lines on rows 2 to 22 make at most this many.
const MAX_LINES: usize = 11;
/// A cue's number takes two bytes.
const MAX_CUES: usize = 0xffff;
/// The most blocks that one cue may take, since extension block numbers stop at hex EF.
const MAX_EXTENSIONS: usize = 0xf0;
/// The header counts the file's blocks in five digits.
const MAX_BLOCKS: usize = 99_999;

/// Converts times in the programme to timecodes.
struct TimecodeCounter {
    rate: FrameRate,
    start: i64,
    drop_frame: bool,
}

pub fn write(cues: &[Cue], subtitles: &Subtitles) -> Result<Vec<u8>> {
    let clock = TimecodeCounter::new(subtitles.frame_rate.unwrap_or_default(), subtitles.start_timecode)?;
    let alphabet =
        Alphabet::of(cues.iter().flat_map(|cue| &cue.lines).flat_map(|line| &line.spans).map(|span| &*span.text));
    let mut out = vec![b' '; HEADER_BYTES];
    let mut too_wide = Vec::new();
    for (cue, number) in cues.iter().zip(1..) {
        let subject = format_args!("cue {number} at {}", cue.start);
        let (text, columns) = text_field(&cue.lines, alphabet).context(subject)?;
        too_wide.extend((columns > COLUMNS).then_some((cue.start, columns)));
        push_blocks(&mut out, cue, number, &text, &clock).context(subject)?;
    }
    if let Some((first, _)) = too_wide.first() {
        let count = too_wide.len();
        tracing::warn!(
            "{count} cues, the first at {first}, pass teletext's 40 columns: `cartouche subtitle --profile csa` keeps within them"
        );
    }
    let blocks = (out.len() - HEADER_BYTES) / BLOCK_BYTES;
    if cues.len() > MAX_CUES || blocks > MAX_BLOCKS {
        return Err(Error::over_limit(format_args!("EBU STL holds at most {MAX_CUES} cues in {MAX_BLOCKS} blocks")));
    }

    let primary = language::primary(&subtitles.language);
    let language = languages().find(|(_, language)| *language == primary).map_or(0, |(code, _)| code);
    let disk_format = if clock.rate.fraction() == (24000, 1001) { 23 } else { clock.rate.nominal() };
    let columns = too_wide.iter().map(|&(_, columns)| columns.min(99)).max().unwrap_or(COLUMNS);
    let today = chrono::Utc::now().format("%y%m%d");
    let digits = |time| clock.timecode(time).map(|fields| fields.map(|field| format!("{field:02}")).concat());
    let mut set = |at: usize, value: &str| out[at..at + value.len()].copy_from_slice(value.as_bytes());
    set(0, &format!("850STL{disk_format}.01"));
    set(DISPLAY_STANDARD, "2");
    set(CHARACTER_TABLE.start, &format!("{:02}", alphabet.number()));
    set(LANGUAGE.start, &format!("{language:02X}"));
    // Bytes 224 to 255 hold the dates of creation and revision and the revision number; the counts of blocks, cues and
    // groups; the columns and rows; and a 1 that says the timecodes are for use.
    set(224, &format!("{today}{today}00{blocks:05}{:05}001{columns}{TELETEXT_ROWS}1", cues.len()));
    // Next come the timecodes of the programme's start and of its first cue, "disk 1 of 1", and the country of origin.
    let first = digits(cues.first().map_or(Time::ZERO, |cue| cue.start))?;
    set(
        PROGRAMME_START.start,
        &format!("{}{first}11{}", digits(Time::ZERO)?, if primary == "fr" { "FRA" } else { "" }),
    );
    if clock.rate.nominal() == 30 && !clock.drop_frame {
        set(USER_AREA.start, &format!("{NON_DROP_NOTE}{}", clock.rate));
    }
    let Metadata { title, episode, publisher } = &subtitles.metadata;
    for (range, text) in [(TITLE, title), (EPISODE, episode), (PUBLISHER, publisher)] {
        let bytes = text.as_deref().and_then(one_line).map(|text| in_code_page(&text)).unwrap_or_default();
        if bytes.len() > range.len() {
            tracing::warn!("STL's header keeps only the first {} characters of a title or a publisher", range.len());
        }
        out[range].iter_mut().zip(bytes).for_each(|(field, byte)| *field = byte);
    }
    Ok(out)
}

/// Encodes the header's text in code page 850. A character that it lacks is spelt in plain letters, or else written as
/// `?`.
fn in_code_page(text: &str) -> Vec<u8> {
    let byte = |c: char| oem_cp::encode_char_checked(c, &ENCODING_TABLE_CP850);
    let spelling = |c: char| match c {
        _ if byte(c).is_some() => c.to_string(),
        'œ' => "oe".into(),
        'Œ' => "OE".into(),
        '€' => "EUR".into(),
        '‘' | '’' => "'".into(),
        '“' | '”' => "\"".into(),
        '–' | '—' => "-".into(),
        _ => Some(c.nfkd().filter(char::is_ascii).collect::<String>())
            .filter(|plain| !plain.is_empty())
            .unwrap_or("?".into()),
    };
    text.nfc().map(spelling).collect::<String>().chars().filter_map(byte).collect()
}

impl TimecodeCounter {
    fn new(programme: FrameRate, start: Option<Timecode>) -> Result<Self> {
        // Above 30 frames a second, timecode counts pairs of frames. A rate that is not television's is timed at 25.
        let (numerator, denominator) = programme.fraction();
        let rate = match (programme.nominal(), denominator) {
            (24 | 25 | 30, 1) | (24 | 30, 1001) => programme,
            (48 | 50 | 60, 1) | (48 | 60, 1001) => FrameRate::new(numerator / 2, denominator)?,
            _ => FrameRate::default(),
        };
        let drop_frame = rate.can_drop_frames() && start.is_none_or(|start| start.drop_frame);
        let start = start.unwrap_or_default();
        if u32::from(start.frames) >= programme.nominal() {
            let rate = programme.nominal();
            return Err(Error::invalid(format_args!(
                "start_timecode: {start} is not a timecode at {rate} frames a second"
            )));
        }
        let frames = (u32::from(start.frames) * rate.nominal() / programme.nominal()) as u8;
        Ok(Self { rate, start: Timecode { frames, drop_frame, ..start }.frame_number(rate), drop_frame })
    }

    fn timecode(&self, time: Time) -> Result<[u8; 4]> {
        let frame = self.rate.nearest_frame(time);
        if frame >= (Timecode { hours: 24, drop_frame: self.drop_frame, ..Timecode::default() }).frame_number(self.rate)
        {
            return Err(Error::over_limit("EBU STL holds at most 24 hours"));
        }
        let timecode = Timecode::of_frame(self.start + frame, self.rate, self.drop_frame);
        Ok([timecode.hours, timecode.minutes, timecode.seconds, timecode.frames])
    }
}

/// Encodes a cue's lines as teletext, and returns the bytes and the number of columns in the widest row.
fn text_field(lines: &[Line], alphabet: Alphabet) -> Result<(Vec<u8>, usize)> {
    if lines.len() > MAX_LINES {
        return Err(Error::over_limit(format_args!("teletext holds at most {MAX_LINES} lines")));
    }
    let (mut text, mut widest) = (Vec::with_capacity(TEXT.len()), 0);
    for line in lines {
        if !text.is_empty() {
            text.extend([NEW_ROW; 2]);
        }
        let row_start = text.len();
        text.push(DOUBLE_HEIGHT);
        let mut current = Colour::White;
        for (index, (word, colour)) in coloured_words(line).into_iter().enumerate() {
            // A colour code shows as a space, so it takes the place of one.
            let code = (std::mem::replace(&mut current, colour) != colour).then_some(colour as u8);
            match index {
                0 => text.extend(code.into_iter().chain([START_BOX; 2])),
                _ => text.push(code.unwrap_or(b' ')),
            }
            alphabet.encode(&word, &mut text).map_err(|c| {
                Error::unsupported(format_args!(
                    "EBU STL has no character {c:?} (U+{:04X}): change the text, or write TTML",
                    u32::from(c)
                ))
            })?;
        }
        let is_accent = |byte: &&u8| alphabet.number() == 0 && teletext::is_accent(**byte);
        let columns = text.len() - row_start - text[row_start..].iter().filter(is_accent).count();
        text.extend(std::iter::repeat_n(END_BOX, COLUMNS.saturating_sub(columns).min(2)));
        widest = widest.max(columns);
    }
    Ok((text, widest))
}

/// Splits a line into words, each with the colour of its first letter.
fn coloured_words(line: &Line) -> Vec<(String, Colour)> {
    let mut words = vec![(String::new(), Colour::White)];
    let mut has_letter = false;
    for span in &line.spans {
        for (index, piece) in span.text.split(' ').enumerate() {
            if index > 0 {
                words.push((String::new(), Colour::White));
                has_letter = false;
            }
            let (word, colour) = words.last_mut().expect("there is a word");
            if !has_letter && !piece.is_empty() {
                *colour = if span.colour == Colour::Black { Colour::White } else { span.colour };
                has_letter = piece.contains(char::is_alphanumeric);
            }
            word.push_str(piece);
        }
    }
    words
}

fn push_blocks(out: &mut Vec<u8>, cue: &Cue, number: usize, text: &[u8], clock: &TimecodeCounter) -> Result<()> {
    let lowest = TELETEXT_ROWS + 1 - 2 * cue.lines.len() as u8;
    let row = match cue.position {
        Position::Top => (TOP_ROW + cue.row).min(lowest),
        Position::Bottom => lowest.saturating_sub(cue.row).max(1),
    };
    let justification = match cue.align {
        Align::Left => LEFT,
        Align::Centre => CENTRED,
        Align::Right => RIGHT,
    };
    let (mut rest, mut extension) = (text, 0);
    loop {
        // The last block ends with an unused byte, and an accent stays in the block of its letter.
        let is_last = rest.len() < TEXT.len();
        let size =
            if is_last { rest.len() } else { TEXT.len() - usize::from(teletext::is_accent(rest[TEXT.len() - 1])) };
        if extension == MAX_EXTENSIONS {
            return Err(Error::over_limit("the text is too long for EBU STL"));
        }
        out.push(0);
        out.extend((number as u16).to_le_bytes());
        out.extend([if is_last { LAST_EXTENSION } else { extension as u8 }, 0]);
        out.extend(clock.timecode(cue.start)?);
        out.extend(clock.timecode(cue.end)?);
        out.extend([row, justification, 0]);
        out.extend(&rest[..size]);
        out.extend(std::iter::repeat_n(UNUSED, TEXT.len() - size));
        if is_last {
            return Ok(());
        }
        (rest, extension) = (&rest[size..], extension + 1);
    }
}
