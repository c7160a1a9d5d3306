//! What the recogniser's threads report, and how it is put in order.

use std::collections::BTreeMap;

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::hear::Passage;
use super::music::MusicDetector;
use super::speakers::Phrase;
use super::stitch::Checkpoint;
use crate::error::{Error, Result};
use crate::media::Decoded;
use crate::progress::Progress;
use crate::text::language::Language;
use crate::timeline::{Duration, Time};

const CANCEL_POLL: std::time::Duration = std::time::Duration::from_millis(100);
/// Roughly how much of a window's work is done once it is encoded.
const ENCODING_PERCENT: i64 = 75;
const CHECKPOINT_INTERVAL: Duration = Duration::from_millis(60_000);

pub enum News {
    /// Where the window that has been encoded ends.
    Encoded(Time),
    Heard {
        number: usize,
        passage: Passage,
        phrases: Vec<Phrase>,
        until: Time,
    },
    /// The programme has been read to its end.
    Read(Box<(Decoded, MusicDetector)>),
    Failed(Error),
}

/// Stitches windows onto `heard` as they come, until every other thread has ended.
pub fn collect(
    heard: &mut Checkpoint,
    news: Receiver<News>,
    report: &dyn Fn(Time),
    save: &mut dyn FnMut(&Checkpoint),
    progress: &Progress,
) -> Result<(Decoded, MusicDetector)> {
    let (mut early, mut next_number, mut read) = (BTreeMap::new(), 0, None);
    let (mut encoded, mut saved) = (heard.until, heard.until);
    loop {
        progress.check()?;
        match news.recv_timeout(CANCEL_POLL) {
            Ok(News::Encoded(until)) => encoded = encoded.max(until),
            Ok(News::Heard { number, passage, phrases, until }) => {
                drop(early.insert(number, (passage, phrases, until)))
            }
            Ok(News::Read(whole)) => read = Some(*whole),
            Ok(News::Failed(error)) => return progress.check().and(Err(error)),
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => return read.filter(|_| early.is_empty()).ok_or_else(abandoned),
        }
        while let Some((passage, phrases, until)) = early.remove(&next_number) {
            heard.append(passage, until);
            heard.speakers.assign(&mut heard.words, phrases, Language::of(&heard.language));
            next_number += 1;
        }
        report(heard.until + (encoded.max(heard.until) - heard.until) * ENCODING_PERCENT / 100);
        if heard.until >= saved + CHECKPOINT_INTERVAL {
            save(heard);
            saved = heard.until;
        }
    }
}

pub fn abandoned() -> Error {
    Error::internal("a thread of the recogniser stopped early")
}
