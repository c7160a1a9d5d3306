//! Follows a live source by its URL: an endless answer, or an HLS playlist. A source that fails is tried again.

use std::time::{Duration, Instant};

use bytes::Bytes;
use reqwest::Response;
use reqwest::header::{RANGE, TRANSFER_ENCODING};
use tokio::sync::mpsc::Sender;
use tokio::time::timeout;
use url::Url;

use super::download::refusal;
use super::{Outbound, describe, hls};
use crate::error::{Error, ErrorKind, Result};
use crate::media::stream::{Piece, Segment};

/// A server that sends nothing for this long has stalled.
const STALL: Duration = Duration::from_secs(8);
const RETRY_PAUSE: Duration = Duration::from_millis(500);
/// A source is tried for this long if it has never answered, or if it may have ended by closing its connection.
const SHORT_PATIENCE: Duration = Duration::from_secs(10);
/// An answer is known by this many of its first bytes.
const OPENING_BYTES: usize = 2048;

/// A source to follow.
pub struct Source {
    pub url: Url,
    /// The language of the sound to take, where a playlist offers several.
    pub language: &'static str,
    /// A source that has been away for this long has ended.
    pub patience: Duration,
    /// Whether an earlier worker had sound from the source, and the last segment that it heard.
    pub is_resumed: bool,
    pub last_segment: Option<Segment>,
}

/// Sends a source's pieces, and knows how long it has given none.
pub(super) struct Feed {
    pieces: Sender<Result<Piece>>,
    patience: Duration,
    has_begun: bool,
    fed: Instant,
    is_interrupted: bool,
}

impl Feed {
    pub async fn send(&mut self, piece: Piece) -> Result<()> {
        let is_sound = matches!(piece, Piece::Bytes(_));
        let sent = self.pieces.send(Ok(piece)).await;
        if is_sound {
            (self.has_begun, self.fed, self.is_interrupted) = (true, Instant::now(), false);
        }
        sent.map_err(|_| Error::new(ErrorKind::Cancelled, "the stream is no longer followed"))
    }

    pub fn is_interrupted(&self) -> bool {
        self.is_interrupted
    }

    /// Says that some of the stream is lost, unless that is known.
    pub async fn interrupt(&mut self, cause: &Error) -> Result<()> {
        if self.has_begun && !std::mem::replace(&mut self.is_interrupted, true) {
            self.send(Piece::Interruption(cause.to_string())).await?;
        }
        Ok(())
    }

    /// Waits before the next try, or fails with `cause` if there is to be none. The stream counts as interrupted once
    /// it has given nothing for `grace`.
    pub async fn retry(&mut self, cause: Error, grace: Duration) -> Result<()> {
        let patience = if self.has_begun { self.patience } else { SHORT_PATIENCE.max(grace) };
        let is_refused = !self.has_begun && !cause.retry_can_help();
        if is_refused || cause.kind() == ErrorKind::Cancelled || self.fed.elapsed() > patience {
            return Err(cause);
        }
        if self.fed.elapsed() >= grace {
            self.interrupt(&cause).await?;
        }
        tokio::time::sleep(RETRY_PAUSE).await;
        Ok(())
    }
}

impl Outbound {
    /// Sends the source's pieces until it ends or nothing takes them. It is an error only if the source gives nothing.
    pub async fn follow(&self, source: Source, pieces: Sender<Result<Piece>>) {
        let (patience, has_begun) = (source.patience, source.is_resumed);
        let mut feed = Feed { pieces, patience, has_begun, fed: Instant::now(), is_interrupted: false };
        match self.follow_answers(&source, &mut feed).await {
            Err(error) if !feed.has_begun => drop(feed.pieces.send(Err(error)).await),
            Err(error) if error.kind() != ErrorKind::Cancelled => tracing::warn!(%error, "the source is given up"),
            _ => {}
        }
    }

    async fn follow_answers(&self, source: &Source, feed: &mut Feed) -> Result<()> {
        // The opening of the last answer, if it ended by closing its connection, and the bytes sent of a file.
        let (mut closed, mut sent) = (None, 0);
        loop {
            let attempt = async {
                let mut response = self.open(&source.url, None).await?;
                let is_file = response.content_length().is_some();
                let states_its_end = is_file || response.headers().contains_key(TRANSFER_ENCODING);
                let mut opening = Vec::new();
                while opening.len() < OPENING_BYTES
                    && let Some(chunk) = next_chunk(&mut response).await?
                {
                    opening.extend(chunk);
                }
                if hls::is_playlist(&opening) {
                    return Ok(Answer::Playlist);
                }
                let known_by = opening[..opening.len().min(OPENING_BYTES)].to_vec();
                if closed.as_ref() == Some(&known_by) {
                    // The server plays a recording from its start to each client.
                    return Ok(Answer::Ended);
                }
                feed.patience = source.patience;
                let (mut next, mut to_skip) = (Some(Bytes::from(opening)), if is_file { sent } else { 0 });
                while let Some(chunk) = next {
                    let new = chunk.slice(to_skip.min(chunk.len())..);
                    to_skip -= chunk.len() - new.len();
                    if !new.is_empty() {
                        sent += new.len();
                        feed.send(Piece::Bytes(new)).await?;
                    }
                    next = next_chunk(&mut response).await?;
                }
                Ok(if states_its_end { Answer::Ended } else { Answer::Closed(known_by) })
            };
            let cause = match attempt.await {
                Ok(Answer::Playlist) => return hls::follow(self, source, feed).await,
                Ok(Answer::Ended) => return Ok(()),
                Ok(Answer::Closed(opening)) => {
                    (closed, feed.patience) = (Some(opening), SHORT_PATIENCE.min(source.patience));
                    Error::unavailable("the server closed the connection")
                }
                Err(error) => error,
            };
            feed.retry(cause, Duration::ZERO).await?;
        }
    }

    /// `range` is the first byte and the length of the part to get.
    pub(super) async fn open(&self, url: &Url, range: Option<(u64, u64)>) -> Result<Response> {
        let mut request = self.get(url, None)?;
        if let Some((first, length)) = range {
            request = request.header(RANGE, format!("bytes={first}-{}", first.saturating_add(length.max(1) - 1)));
        }
        let response = timeout(STALL, request.send()).await.map_err(|_| stalled())?.map_err(describe)?;
        match response.status().as_u16() {
            200 if range.is_none() => Ok(response),
            206 if range.is_some() => Ok(response),
            _ => Err(refusal(response.status())),
        }
    }
}

enum Answer {
    Playlist,
    Ended,
    /// The connection closed, so the stream may have ended or been dropped. These were its first bytes.
    Closed(Vec<u8>),
}

pub(super) async fn next_chunk(response: &mut Response) -> Result<Option<Bytes>> {
    timeout(STALL, response.chunk()).await.map_err(|_| stalled())?.map_err(describe)
}

fn stalled() -> Error {
    Error::unavailable("no answer in time")
}
