//! Reads a live source that is an HLS playlist (RFC 8216): polls it, starting from its live edge, and sends each new
//! segment to the decoder. Every URL in it is checked by `guard`, which blocks private addresses.

use std::time::Duration;

use m3u8_rs::{AlternativeMediaType, ByteRange, KeyMethod, MasterPlaylist, MediaPlaylist, Playlist};
use url::Url;

use super::Outbound;
use super::live_source::{PieceSender, Source, next_chunk};
use crate::error::{Error, Result};
use crate::media::stream::{HlsSegment, Piece};
use crate::settings::spoken_language;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
const LARGEST_PLAYLIST_BYTES: usize = 16 << 20;
const LARGEST_SEGMENT_BYTES: usize = 128 << 20;
const LONGEST_SEGMENT_SECONDS: f32 = 60.0;
/// A playlist or a segment that takes longer than this to come is of no use live.
const SLOWEST_FETCH: Duration = Duration::from_secs(30);
/// Following starts with the last segments that make up this many seconds.
const EDGE_SECONDS: f32 = 3.0;
/// A playlist has stalled after this many target durations with no new segment. A backlog of over twice that time is
/// skipped, and a playlist whose numbering falls back by more than this many segments is taken to have restarted.
const STALLED_SEGMENTS: u32 = 3;
/// A shorter target duration is raised to this when judging whether a playlist has stalled.
const SHORTEST_TARGET_SECONDS: u64 = 2;
/// Marks an audio description (RFC 8216, 4.3.4.1).
const DESCRIPTION: &str = "public.accessibility.describes-video";

/// A URL, with the first byte and the length of a part of it.
type Resource = (Url, Option<(u64, u64)>);

struct Listed {
    segment: HlsSegment,
    resource: Resource,
    /// The header that a fragmented MP4 segment needs.
    header: Option<Resource>,
}

pub fn is_playlist(bytes: &[u8]) -> bool {
    bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes).starts_with(b"#EXTM3U")
}

pub(super) async fn follow(outbound: &Outbound, source: &Source, sender: &mut PieceSender) -> Result<()> {
    let last = source.last_segment.clone();
    let mut follower =
        PlaylistFollower { outbound, source, url: source.url.clone(), last, failed: None, has_sent: false, target: 0 };
    loop {
        let cause = match follower.poll(sender).await {
            Ok(true) => return Ok(()),
            Ok(false) => Error::unavailable("the playlist has no new segment"),
            Err(error) => {
                // A master playlist may name another address by now.
                follower.url = source.url.clone();
                error
            }
        };
        sender.retry(cause, follower.stall()).await?;
    }
}

struct PlaylistFollower<'a> {
    outbound: &'a Outbound,
    source: &'a Source,
    url: Url,
    /// The last segment that was sent or skipped.
    last: Option<HlsSegment>,
    /// The number of the last segment that could not be fetched.
    failed: Option<u64>,
    has_sent: bool,
    /// The playlist's target duration, in seconds.
    target: u64,
}

impl PlaylistFollower<'_> {
    fn stall(&self) -> Duration {
        Duration::from_secs(self.target.clamp(SHORTEST_TARGET_SECONDS, LONGEST_SEGMENT_SECONDS as u64))
            * STALLED_SEGMENTS
    }

    /// Sends the segments that are new. Returns whether the playlist has ended.
    async fn poll(&mut self, sender: &mut PieceSender) -> Result<bool> {
        let (playlist, base) = self.playlist().await?;
        self.target = playlist.target_duration;
        let listed = list(&playlist, &base)?;
        let first = self.first_to_send(&listed, playlist.end_list);
        for (index, Listed { segment, resource, header }) in listed.iter().enumerate().skip(first) {
            let follows = self.last.as_ref().is_some_and(|last| last.sequence.wrapping_add(1) == segment.sequence);
            let is_new_header = index > 0 && listed[index - 1].header != *header;
            let is_break = playlist.segments[index].discontinuity || is_new_header;
            // Not every packager counts the discontinuities that have left its playlist.
            let counted = self.last.as_ref().map_or(0, |last| last.discontinuity.saturating_add(is_break.into()));
            let segment = HlsSegment { discontinuity: segment.discontinuity.max(counted), ..segment.clone() };
            if playlist.segments[index].unknown_tags.iter().any(|tag| tag.tag == "X-GAP") {
                self.last = Some(segment);
                sender.interrupt(&Error::unavailable("the playlist marks a gap")).await?;
                continue;
            }
            let bytes = match self.fetch(resource, LARGEST_SEGMENT_BYTES).await {
                Ok((bytes, _)) => bytes,
                Err(error) => {
                    // A segment that fails twice is skipped, unless it is the newest and may still come.
                    let has_failed_before = self.failed.replace(segment.sequence) == Some(segment.sequence);
                    let can_skip = index + 1 < listed.len() || (playlist.end_list && sender.has_begun);
                    if can_skip && has_failed_before {
                        self.last = Some(segment);
                        sender.interrupt(&error).await?;
                    }
                    return Err(if can_skip { Error::unavailable(error) } else { error });
                }
            };
            let header = match header {
                Some(header) if is_break || !follows || !self.has_sent || sender.is_interrupted() => {
                    self.fetch(header, LARGEST_SEGMENT_BYTES).await?.0
                }
                _ => Vec::new(),
            };
            if self.has_sent && !follows {
                sender.interrupt(&Error::unavailable("segments of the playlist were missed")).await?;
            } else if is_break {
                sender.send(Piece::Discontinuity).await?;
            }
            sender.send(Piece::Segment(segment.clone())).await?;
            sender.send(Piece::Bytes([header, bytes].concat().into())).await?;
            (self.last, self.has_sent) = (Some(segment), true);
        }
        Ok(playlist.end_list)
    }

    /// The index in `listed` to send from: usually the segment after the last one sent, but the live edge at the start,
    /// after a restart of the playlist, or when far behind.
    fn first_to_send(&self, listed: &[Listed], has_ended: bool) -> usize {
        let seconds_from = |first: usize| listed[first..].iter().map(|one| one.segment.duration.seconds()).sum::<f64>();
        let edge = (0..listed.len()).rfind(|&first| seconds_from(first) >= EDGE_SECONDS.into()).unwrap_or(0);
        let Some(last) = &self.last else { return if has_ended { 0 } else { edge } };
        let next = listed.partition_point(|one| one.segment.sequence <= last.sequence);
        // A cache may serve a playlist that is a little stale. One that is far behind has been started again.
        let newest = listed.last().map_or(last.sequence, |one| one.segment.sequence);
        let has_restarted = newest.saturating_add(STALLED_SEGMENTS.into()) < last.sequence;
        let is_behind = !self.has_sent || seconds_from(next) > 2.0 * self.stall().as_secs_f64();
        match (has_restarted, is_behind && !has_ended) {
            (true, _) => edge,
            (false, true) => edge.max(next),
            (false, false) => next,
        }
    }

    /// The media playlist, and the URL that its own are relative to.
    async fn playlist(&mut self) -> Result<(MediaPlaylist, Url)> {
        for _ in 0..2 {
            let (bytes, base) = self.fetch(&(self.url.clone(), None), LARGEST_PLAYLIST_BYTES).await?;
            match m3u8_rs::parse_playlist_res(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes)) {
                Ok(Playlist::MediaPlaylist(playlist)) => return Ok((playlist, base)),
                Ok(Playlist::MasterPlaylist(master)) => {
                    self.url = join(&base, with_the_sound(&master, self.source.language).ok_or_else(unreadable)?)?;
                }
                Err(_) => break,
            }
        }
        Err(unreadable())
    }

    /// The bytes of a resource, and its URL after any redirect.
    async fn fetch(&self, (url, range): &Resource, limit: usize) -> Result<(Vec<u8>, Url)> {
        let whole = async {
            let (mut response, mut bytes) = (self.outbound.open(url, *range).await?, Vec::new());
            while let Some(chunk) = next_chunk(&mut response).await? {
                bytes.extend(chunk);
                if bytes.len() > limit {
                    return Err(Error::over_limit(format_args!("over {limit} bytes")));
                }
            }
            Ok((bytes, response.url().clone()))
        };
        tokio::time::timeout(SLOWEST_FETCH, whole).await.map_err(|_| Error::unavailable("no answer in time"))?
    }
}

/// The URI of the lowest-bandwidth playlist that has the main sound (not audio description), in `language` if there is
/// a choice.
fn with_the_sound<'a>(master: &'a MasterPlaylist, language: &str) -> Option<&'a str> {
    let is_silent = |codecs: &str| !["mp4a", "ac-3", "ec-3", "opus", "flac"].iter().any(|name| codecs.contains(name));
    let variants = master.variants.iter().filter(|variant| !variant.is_i_frame);
    let variant = variants.min_by_key(|variant| {
        (variant.codecs.as_ref().is_some_and(|codecs| is_silent(&codecs.to_lowercase())), variant.bandwidth)
    })?;
    let sounds = master.alternatives.iter().filter(|media| {
        media.media_type == AlternativeMediaType::Audio && Some(&media.group_id) == variant.audio.as_ref()
    });
    let sound = sounds.min_by_key(|media| {
        let tag = media.language.as_deref().unwrap_or_default();
        let describes = tag == "qad" || media.characteristics.as_ref().is_some_and(|all| all.contains(DESCRIPTION));
        (describes, spoken_language(tag) != Some(language), !media.default)
    });
    Some(sound.and_then(|media| media.uri.as_deref()).unwrap_or(&variant.uri))
}

/// The segments, with what each takes from the tags before it.
fn list(playlist: &MediaPlaylist, base: &Url) -> Result<Vec<Listed>> {
    let (mut listed, mut header) = (Vec::<Listed>::new(), None);
    let (mut discontinuity, mut date) = (playlist.discontinuity_sequence, None);
    for (media, place) in playlist.segments.iter().zip(0..) {
        if media.key.as_ref().is_some_and(|key| key.method != KeyMethod::None) {
            return Err(Error::unsupported("the playlist is encrypted: give the address of a stream in the clear"));
        }
        if !(0.0..=LONGEST_SEGMENT_SECONDS).contains(&media.duration) {
            return Err(unreadable());
        }
        let range_end = listed.last().and_then(|last| last.resource.1).map(|(at, length)| at.saturating_add(length));
        let part = |range: &ByteRange, after: Option<u64>| (range.offset.or(after).unwrap_or(0), range.length);
        if let Some(map) = &media.map {
            header = Some((join(base, &map.uri)?, map.byte_range.as_ref().map(|range| part(range, None))));
        }
        discontinuity = discontinuity.saturating_add(media.discontinuity.into());
        date = media.program_date_time.or(date);
        let segment = HlsSegment {
            sequence: playlist.media_sequence.saturating_add(place),
            discontinuity,
            duration: f64::from(media.duration).into(),
            date,
            listed: playlist.segments.len(),
        };
        date = date.map(|date| date + Duration::from_secs_f32(media.duration));
        let resource = (join(base, &media.uri)?, media.byte_range.as_ref().map(|range| part(range, range_end)));
        listed.push(Listed { segment, resource, header: header.clone() });
    }
    Ok(listed)
}

fn join(base: &Url, reference: &str) -> Result<Url> {
    base.join(reference).map_err(|_| unreadable())
}

fn unreadable() -> Error {
    Error::invalid("the playlist is not HLS that can be read")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sound_is_the_languages_main_rendition_or_else_the_lightest_variant_that_has_some() {
        let renditions = r#"#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="VO",LANGUAGE="en",DEFAULT=YES,URI="en.m3u8"
#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="AD",LANGUAGE="fr",CHARACTERISTICS="public.accessibility.describes-video",URI="ad.m3u8"
#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="VF",LANGUAGE="fra",URI="fr.m3u8"
"#;
        let variants = r#"#EXT-X-STREAM-INF:BANDWIDTH=900,CODECS="avc1.64001f,mp4a.40.2",AUDIO="a"
high.m3u8
#EXT-X-STREAM-INF:BANDWIDTH=100,CODECS="avc1.64001f"
silent.m3u8
#EXT-X-STREAM-INF:BANDWIDTH=300,CODECS="avc1.64001f,mp4a.40.2",AUDIO="a"
low.m3u8
"#;
        for (text, chosen) in [(renditions, "fr.m3u8"), ("", "low.m3u8")] {
            let master = m3u8_rs::parse_master_playlist_res(format!("#EXTM3U\n{text}{variants}").as_bytes()).unwrap();
            assert_eq!(with_the_sound(&master, "fr"), Some(chosen));
        }
    }
}
