//! Builds the HLS playlist of WebVTT segments through which a player shows live subtitles (RFC 8216, 3.5).
//!
//! Its segments mirror those of an HLS source, in number, length, date and discontinuities, since a player lines up
//! two playlists by those. Any other source is cut into segments of a fixed length.

use std::collections::VecDeque;
use std::fmt::Write;

use chrono::SecondsFormat;
use serde::{Deserialize, Serialize};

use super::State;
use crate::error::{Error, Result};
use crate::formats::{self, Format};
use crate::media::stream::HlsSegment;
use crate::settings::TtmlDialect;
use crate::timeline::{Cue, Duration, Subtitles, Time};

/// The length of a segment when the source is not HLS.
const OWN_SEGMENT: Duration = Duration::from_millis(2000);
/// How many segments the playlist holds when the source is not HLS.
const OWN_LISTED: usize = 10;
/// The playlist holds at most this many segments, the latest ones, however many the source's holds.
pub const MOST_LISTED: usize = 1000;
/// The decoder holds back the last of a segment's sound until the next comes, so a segment closes this much early.
const HELD_BACK: Duration = Duration::from_millis(700);

/// A segment of the subtitle playlist.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Published {
    pub start: Time,
    #[serde(flatten)]
    pub segment: HlsSegment,
    /// One instant, on our clock and on the source's.
    anchor: (Time, Time),
}

impl Published {
    pub fn end(&self) -> Time {
        self.start + self.segment.duration
    }

    /// The segment's file, given the cues that show during it.
    pub fn vtt(&self, cues: Vec<Cue>) -> Result<String> {
        let text = formats::write(&Subtitles::new("", cues), Format::Vtt, TtmlDialect::default())?;
        // MPEG-TS timestamps count at 90 kHz, and wrap at 33 bits.
        let ticks = (self.anchor.1.micros() * 9 / 100).rem_euclid(1 << 33);
        let header = format!("WEBVTT\nX-TIMESTAMP-MAP=MPEGTS:{ticks},LOCAL:{}", self.anchor.0);
        Ok(String::from_utf8(text).map_err(Error::internal)?.replacen("WEBVTT", &header, 1))
    }
}

/// The source's segments whose sound is still to be heard.
#[derive(Default)]
pub(super) struct Unheard(pub VecDeque<(Time, HlsSegment)>);

impl Unheard {
    /// Returns the subtitle segments that can now be published, because all their sound has been recognised. With
    /// `is_last`, no more sound will follow, so a segment that was only partly heard is returned too.
    pub fn close(&mut self, state: &mut State, is_last: bool) -> Vec<Published> {
        let Some(opening) = state.opening.clone() else { return Vec::new() };
        let (mut closed, heard) = (Vec::new(), state.heard);
        let is_heard = |start: Time, length| start + length <= heard + HELD_BACK || (is_last && start < heard);
        loop {
            let (start, segment) = if opening.is_segmented {
                let Some(next) = self.0.pop_front_if(|(start, next)| is_heard(*start, next.duration)) else { break };
                state.source_segment = Some(next.1.clone());
                next
            } else {
                let start = state.published.as_ref().map_or(Time::ZERO, Published::end).max(opening.at);
                if !is_heard(start, OWN_SEGMENT) {
                    break;
                }
                (
                    start,
                    HlsSegment { sequence: 0, discontinuity: 0, duration: OWN_SEGMENT, date: None, listed: OWN_LISTED },
                )
            };
            let segment = HlsSegment { listed: segment.listed.min(MOST_LISTED), ..segment };
            let next = Published { start, segment, anchor: (opening.at, opening.timestamp) };
            closed.extend(after(state.published.as_ref(), next));
            state.published = closed.last().cloned();
        }
        closed
    }
}

/// `next`, numbered to follow `last`, after the empty segments that fill any gap between them.
fn after(last: Option<&Published>, mut next: Published) -> Vec<Published> {
    let Some(last) = last else { return vec![next] };
    let (gap, length) = (next.start - last.end(), last.segment.duration.max(HELD_BACK));
    let missed = (gap.seconds() / length.seconds()).round().max(0.0) as i64;
    let filler = |place: i64| {
        let (duration, sequence) = (gap / missed, last.segment.sequence.saturating_add(1 + place as u64));
        let segment = HlsSegment { sequence, duration, date: None, ..last.segment };
        Published { start: last.end() + duration * place, segment, anchor: last.anchor }
    };
    let mut all: Vec<Published> = ((missed - next.segment.listed as i64).max(0)..missed).map(filler).collect();
    next.segment.sequence = last.segment.sequence.saturating_add(1 + missed as u64);
    next.segment.discontinuity = next.segment.discontinuity.max(last.segment.discontinuity);
    all.push(next);
    all
}

/// The playlist of some consecutive segments. Their files are in the folder `live`, beside it.
pub fn m3u8(segments: &[Published], has_ended: bool) -> String {
    let longest = segments.iter().map(|one| one.segment.duration).max().unwrap_or(OWN_SEGMENT);
    let first = segments.first().map(|first| &first.segment);
    let (sequence, mut discontinuity) = first.map_or((0, 0), |first| (first.sequence, first.discontinuity));
    let mut text = format!(
        "#EXTM3U\n#EXT-X-VERSION:3\n#EXT-X-TARGETDURATION:{}\n#EXT-X-MEDIA-SEQUENCE:{sequence}\n\
         #EXT-X-DISCONTINUITY-SEQUENCE:{discontinuity}\n",
        longest.seconds().round().max(1.0)
    );
    for Published { segment, .. } in segments {
        if std::mem::replace(&mut discontinuity, segment.discontinuity) != segment.discontinuity {
            text.push_str("#EXT-X-DISCONTINUITY\n");
        }
        if let Some(date) = segment.date {
            let _ = writeln!(text, "#EXT-X-PROGRAM-DATE-TIME:{}", date.to_rfc3339_opts(SecondsFormat::Millis, true));
        }
        let _ = writeln!(text, "#EXTINF:{:.6},\nlive/{}.vtt", segment.duration.seconds(), segment.sequence);
    }
    text + if has_ended { "#EXT-X-ENDLIST\n" } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn published(start: f64, sequence: u64, discontinuity: u64) -> Published {
        let segment = HlsSegment { sequence, discontinuity, duration: 4.0.into(), date: None, listed: 5 };
        Published { start: start.into(), segment, anchor: (10.0.into(), 95_444.717_689.into()) }
    }

    #[test]
    fn a_gap_is_filled_and_the_numbers_go_on_when_the_source_starts_its_own_again() {
        let last = published(0.0, 70, 2);
        let all = [vec![last.clone()], after(Some(&last), published(8.0, 0, 3))].concat();
        let expected = "#EXTM3U\n#EXT-X-VERSION:3\n#EXT-X-TARGETDURATION:4\n#EXT-X-MEDIA-SEQUENCE:70\n\
                        #EXT-X-DISCONTINUITY-SEQUENCE:2\n#EXTINF:4.000000,\nlive/70.vtt\n#EXTINF:4.000000,\nlive/71.vtt\n\
                        #EXT-X-DISCONTINUITY\n#EXTINF:4.000000,\nlive/72.vtt\n#EXT-X-ENDLIST\n";
        assert_eq!(m3u8(&all, true), expected);
    }

    #[test]
    fn a_segments_timestamp_wraps_at_33_bits() {
        let text = published(0.0, 0, 0).vtt(Vec::new()).unwrap();
        assert_eq!(text, "WEBVTT\nX-TIMESTAMP-MAP=MPEGTS:90000,LOCAL:00:00:10.000\n\n");
    }
}
