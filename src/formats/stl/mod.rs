//! EBU STL (Tech 3264): a header of 1,024 bytes, then blocks of 128 with a cue's times and text.

mod reader;
mod writer;

use std::ops::Range;

pub use reader::read;
pub use writer::write;

const HEADER_BYTES: usize = 1024;
const BLOCK_BYTES: usize = 128;

// These are the byte ranges of the header's (GSI block's) fields that are both read and written.
const CODE_PAGE: Range<usize> = 0..3;
const DISK_FORMAT: Range<usize> = 3..11;
const DISPLAY_STANDARD: usize = 11;
const CHARACTER_TABLE: Range<usize> = 12..14;
const LANGUAGE: Range<usize> = 14..16;
const TITLE: Range<usize> = 16..48;
const EPISODE: Range<usize> = 48..80;
const MAX_ROWS: Range<usize> = 253..255;
const PROGRAMME_START: Range<usize> = 256..264;
const PUBLISHER: Range<usize> = 277..309;
const USER_AREA: Range<usize> = 448..1024;

/// The header cannot say how a 30-frame timecode counts, and readers assume 29.97 with drop-frame. For any other
/// counting, the writer puts this note and the frame rate in the header's user-defined area.
const NON_DROP_NOTE: &str = "Timecode: non-drop, ";

// These are fields of a text block (TTI).
const TEXT: Range<usize> = 16..128;
const LAST_EXTENSION: u8 = 0xff;

// These are control codes in the text field. Codes 0 to 7 select the colours.
const END_BOX: u8 = 0x0a;
const START_BOX: u8 = 0x0b;
const DOUBLE_HEIGHT: u8 = 0x0d;
const NEW_ROW: u8 = 0x8a;
const UNUSED: u8 = 0x8f;

const TELETEXT_ROWS: u8 = 23;
/// The teletext row of a cue at the top.
const TOP_ROW: u8 = 2;

// Justification codes. 0 leaves the text where its spaces put it.
const LEFT: u8 = 1;
const CENTRED: u8 = 2;
const RIGHT: u8 = 3;

/// The languages in the order of their codes, from 01 upwards (Tech 3264, appendix 3).
const LANGUAGES_UP: &str = "sq br ca hr cy cs da de en es eo et eu fo fr fy ga gd gl is it se la lv lb lt hu mt nl no \
                            oc pl pt ro rm sr sk sl fi sv tr nl wa";
/// The other languages, from code 7F downwards.
const LANGUAGES_DOWN: &str = "am ar hy as az bm be bn bg my zh cv prs ff ka el gu gn ha he hi id ja kn kk km ko lo mk \
                              mg ms mo mr nd ne or pap fa pa ps qu ru rue sh sn si so srn sw tg ta tt te th uk ur uz vi zu";

fn languages() -> impl Iterator<Item = (u8, &'static str)> {
    (1..0x40).zip(LANGUAGES_UP.split(' ')).chain((0x40..=0x7f).rev().zip(LANGUAGES_DOWN.split(' ')))
}

pub fn is_stl(bytes: &[u8]) -> bool {
    matches!(bytes.get(DISK_FORMAT), Some([b'S', b'T', b'L', b'0'..=b'9', b'0'..=b'9', b'.', ..]))
}
