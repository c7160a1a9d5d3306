//! Reads EBU STL (Tech 3264), whether it was made for teletext or for open (in-vision) subtitles.

use encoding_rs::Encoding;
use oem_cp::code_table::DECODING_TABLE_CP_MAP;

use super::*;
use crate::error::{Context, Error, Result};
use crate::formats::lines::{LineBuilder, Look, one_line};
use crate::formats::{CueCollector, ReadOptions, colour};
use crate::text::teletext::{self, OTHER_TABLES};
use crate::timeline::{Align, Cue, FrameRate, Line, Metadata, Place, Position, Subtitles, Time, Timecode};

const ITALICS_ON: u8 = 0x80;
const ITALICS_OFF: u8 = 0x81;
/// The most cues in a cumulative set: a run of cues that each add rows to those already on screen. A screen has at most
/// 99 rows.
const MAX_CUMULATIVE: usize = 99;

struct Header {
    rate: FrameRate,
    start: Timecode,
    is_teletext: bool,
    rows: u8,
    table: Option<&'static Encoding>,
    language: Option<&'static str>,
}

pub fn read(bytes: &[u8], options: &ReadOptions) -> Result<Subtitles> {
    let (header, body) = (bytes.split_first_chunk::<HEADER_BYTES>().filter(|_| is_stl(bytes)))
        .ok_or_else(|| Error::invalid("this is not EBU STL, which starts with a header of 1,024 bytes"))?;
    let metadata = metadata(header);
    let header = Header::parse(header, options)?;
    let (blocks, rest) = body.as_chunks::<BLOCK_BYTES>();
    if rest.iter().any(|byte| !b"\0\x1a\r\n".contains(byte)) {
        return Err(Error::invalid(format_args!("block {}: the file is cut short", blocks.len() + 1)));
    }
    let (mut found, mut set, mut text) = (CueCollector::default(), Vec::new(), Vec::new());
    let mut set_row = 0;
    for (block, number) in blocks.iter().zip(1..) {
        let [_group, _, _, extension, cumulative, .., row, justification, comment] = block[..TEXT.start] else {
            unreachable!("a block's fields take 16 bytes")
        };
        // Extensions F0 to FE are reserved, or hold the user's data.
        if comment == 1 || (0xf0..LAST_EXTENSION).contains(&extension) {
            continue;
        }
        text.extend(block[TEXT].iter().take_while(|&&byte| byte != UNUSED));
        if extension != LAST_EXTENSION {
            continue;
        }
        let time = |field, has_begun| header.time(field, has_begun).context(format_args!("block {number}"));
        let start = time(&block[5..9], set.last().is_some_and(|last: &Cue| last.start >= Time::ZERO))?;
        let end = time(&block[9..13], start >= Time::ZERO)?;
        let mut cue = Cue { start, end, lines: header.lines(&text), ..Cue::default() };
        cue.set_place(header.place(row, justification, &text, &cue));
        text.clear();
        // Cumulative status 2 (intermediate) or 3 (last) continues the current set. Any other starts a new one.
        if !matches!(cumulative, 2 | 3) || set.len() == MAX_CUMULATIVE {
            push_set(&mut set, set_row, &mut found)?;
        }
        set.push(cue);
        set_row = row;
    }
    push_set(&mut set, set_row, &mut found)?;
    if !text.is_empty() {
        return Err(Error::invalid(format_args!("block {}: the file ends before its cue does", blocks.len())));
    }
    found.drop_title_card()?;
    let subtitles = found.into_subtitles(header.language);
    Ok(Subtitles { frame_rate: Some(header.rate), start_timecode: Some(header.start), metadata, ..subtitles })
}

/// Adds a set's cues to `found`. A set of one stays as it is. A cumulative set gives one cue for each state of the
/// screen.
fn push_set(set: &mut Vec<Cue>, row: u8, found: &mut CueCollector) -> Result<()> {
    if set.len() == 1 {
        return found.push_on_row(set.remove(0), row.into());
    }
    let mut times: Vec<Time> = set.iter().flat_map(|cue| [cue.start, cue.end]).collect();
    times.sort();
    times.dedup();
    for &[start, end] in times.array_windows() {
        let shown = set.iter().filter(|cue| cue.start <= start && end <= cue.end);
        let lines = shown.clone().flat_map(|cue| cue.lines.clone()).collect();
        let row = shown.map(|cue| cue.row).min().unwrap_or(0);
        found.push(Cue { start, end, position: set[0].position, row, align: set[0].align, lines, ..Cue::default() })?;
    }
    set.clear();
    Ok(())
}

impl Header {
    fn parse(header: &[u8; HEADER_BYTES], options: &ReadOptions) -> Result<Self> {
        let field = |range: Range<usize>| String::from_utf8_lossy(&header[range]).trim_matches([' ', '\0']).to_owned();
        let noted = field(USER_AREA).strip_prefix(NON_DROP_NOTE).and_then(|rate| rate.parse().ok());
        let declared: FrameRate = match &field(DISK_FORMAT)[3..5] {
            "23" => "23.976",
            "29" | "30" => "29.97",
            "59" | "60" => "59.94",
            whole => whole,
        }
        .parse()
        .context("the header's disk format code")?;
        // The programme's rate can tell 30 from 29.97, but cannot change how many frames the timecodes count.
        let counts_alike = |rate: &FrameRate| rate.nominal() == declared.nominal();
        let rate = options.frame_rate.filter(counts_alike).or(noted.filter(counts_alike)).unwrap_or(declared);
        let start = match options.start_timecode {
            Some(start) => start,
            None => Timecode { drop_frame: noted.is_none(), ..programme_start(&field(PROGRAMME_START))? },
        };
        let table = match field(CHARACTER_TABLE).as_str() {
            "" | "0" | "00" => None,
            code => {
                Some(*code.parse().ok().and_then(|code: usize| OTHER_TABLES.get(code.checked_sub(1)?)).ok_or_else(
                    || Error::unsupported(format_args!("the header's character table {code:?} is not one of 00 to 04")),
                )?)
            }
        };
        let is_teletext = matches!(header[DISPLAY_STANDARD], b'1' | b'2');
        let language = u8::from_str_radix(&field(LANGUAGE), 16).ok();
        Ok(Self {
            rate,
            start: Timecode { drop_frame: start.drop_frame && rate.can_drop_frames(), ..start },
            is_teletext,
            rows: field(MAX_ROWS).parse().ok().filter(|&rows| !is_teletext && rows > 3).unwrap_or(TELETEXT_ROWS),
            table,
            language: languages().find(|(code, _)| Some(*code) == language).map(|(_, language)| language),
        })
    }

    /// Converts a timecode field to the time since the start of the programme, which may run past midnight. `has_begun`
    /// says that an earlier timecode was inside the programme.
    fn time(&self, field: &[u8], has_begun: bool) -> Result<Time> {
        let timecode =
            Timecode { hours: field[0], minutes: field[1], seconds: field[2], frames: field[3], ..self.start };
        // In many files, rounding leaves a frame number equal to the rate. It is accepted, as the start of the next
        // second.
        if timecode.hours > 23
            || timecode.minutes.max(timecode.seconds) > 59
            || u32::from(field[3]) > self.rate.nominal()
        {
            let rate = self.rate.nominal();
            return Err(Error::invalid(format_args!("{timecode} is not a timecode at {rate} frames a second")));
        }
        let is_next_day = timecode.hours + 12 <= self.start.hours && (has_begun || self.start.hours == 23);
        let timecode = Timecode { hours: timecode.hours + 24 * u8::from(is_next_day), ..timecode };
        Ok(self.rate.time_of(timecode.frame_number(self.rate) - self.start.frame_number(self.rate)))
    }

    /// Converts a block's vertical position and justification code to a place. `first` is the row of the cue's first
    /// line.
    fn place(&self, first: u8, justification: u8, text: &[u8], cue: &Cue) -> Place {
        let rows = || text.split(|&byte| byte == NEW_ROW).filter(|row| row.iter().any(|&byte| byte > b' '));
        let align = match justification {
            LEFT => Align::Left,
            RIGHT => Align::Right,
            // Many files have code 0 with no spaces at all, and mean the centre.
            0 if self.is_teletext
                && rows().any(|row| row.iter().take_while(|&&byte| byte <= b' ').any(|&byte| byte == b' ')) =>
            {
                let indent = rows().map(|row| row.iter().take_while(|&&byte| byte <= b' ').count()).min().unwrap_or(0);
                Align::nearest((indent as f32 + cue.width() as f32 / 2.0) / 40.0, 0.5, 0)
            }
            _ => Align::Centre,
        };
        // An open subtitle's rows may be of any number, and its lines are as high as teletext's double ones.
        let scaled = (usize::from(first) * usize::from(TELETEXT_ROWS) / usize::from(self.rows)).min(99) as u8;
        let height = 2 * cue.lines.len().min(99) as u8;
        match first < self.rows / 2 {
            true => Place { position: Position::Top, row: scaled.saturating_sub(TOP_ROW), align },
            false => {
                let row = (TELETEXT_ROWS + 1).saturating_sub(scaled).saturating_sub(height);
                Place { position: Position::Bottom, row, align }
            }
        }
    }

    fn lines(&self, text: &[u8]) -> Vec<Line> {
        let (mut builder, mut look) = (LineBuilder::default(), Look::default());
        let is_code = |byte: &u8| matches!(byte, ..0x20 | 0x80..0xa0);
        for piece in text.split_inclusive(is_code) {
            let code = piece.last().copied().filter(is_code);
            let printed = &piece[..piece.len() - usize::from(code.is_some())];
            match self.table {
                Some(table) => builder.push(&table.decode_without_bom_handling(printed).0, look),
                None => builder.push(&teletext::decode(printed), look),
            }
            match code {
                Some(NEW_ROW) => {
                    builder.new_line();
                    look = if self.is_teletext { Look::default() } else { look };
                }
                Some(code @ (ITALICS_ON | ITALICS_OFF)) => look.italic = code == ITALICS_ON,
                // A teletext code takes a column, which shows as a space.
                Some(code @ ..0x20) => {
                    builder.push(" ", look);
                    look.colour = colour::ALL.get(usize::from(code)).copied().unwrap_or(look.colour);
                }
                _ => {}
            }
        }
        builder.finish()
    }
}

fn metadata(header: &[u8; HEADER_BYTES]) -> Metadata {
    let code_page = String::from_utf8_lossy(&header[CODE_PAGE]).parse().ok();
    let table = code_page.and_then(|page| DECODING_TABLE_CP_MAP.get(&page)).or(DECODING_TABLE_CP_MAP.get(&850));
    let field = |range: Range<usize>| one_line(&table?.decode_string_lossy(&header[range]));
    Metadata { title: field(TITLE), episode: field(EPISODE), publisher: field(PUBLISHER) }
}

fn programme_start(field: &str) -> Result<Timecode> {
    if field.is_empty() {
        return Ok(Timecode::default());
    }
    let pairs: Vec<_> = field.as_bytes().chunks(2).map(String::from_utf8_lossy).collect();
    pairs.join(":").parse().context("the header's start of programme")
}
