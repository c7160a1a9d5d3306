//! Reads TTML1, IMSC text and EBU-TT, and writes EBU-TT-D, IMSC 1.1 and France TV's dialect of TTML.
//!
//! Reading has three steps: `xml` parses the file, `content` resolves each element's times and styles (with `time` and
//! `style`), and `cues` turns the result into cues.

mod content;
mod cues;
mod style;
mod time;
mod writer;
mod xml;

pub use writer::write;

use super::ReadOptions;
use crate::error::Result;
use crate::timeline::{Metadata, Subtitles};

pub fn read(bytes: &[u8], options: &ReadOptions) -> Result<Subtitles> {
    let text = xml::decode(bytes)?;
    let root = xml::parse(&text)?;
    let clock = time::TimeBase::new(&root, options).map_err(|error| root.locate(error, &text))?;
    let document = content::TtmlDocument::new(&root, &clock, &text)?;
    let subtitles = cues::find(&document, clock.origin())?.into_subtitles(root.attribute("lang"));
    let title = xml::TITLES.into_iter().find_map(|name| root.metadata(name));
    let metadata = Metadata { title, episode: root.metadata(xml::EPISODE), publisher: root.metadata(xml::PUBLISHER) };
    Ok(Subtitles { metadata, frame_rate: clock.known_rate(), start_timecode: clock.start, ..subtitles })
}
