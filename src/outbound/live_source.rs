//! The parts shared by the two ways of reading a live source, as one endless HTTP response (`stream`) or as an HLS
//! playlist (`hls`): requests that time out when the server stalls, and the rules for retrying.

use std::time::{Duration, Instant};

use bytes::Bytes;
use reqwest::Response;
use reqwest::header::RANGE;
use tokio::sync::mpsc::Sender;
use tokio::time::timeout;
use url::Url;

use super::download::refusal;
use super::{Outbound, describe};
use crate::error::{Error, ErrorKind, Result};
use crate::media::stream::{HlsSegment, Piece};

/// A server that sends nothing for this long has stalled.
const STALL: Duration = Duration::from_secs(8);
const RETRY_PAUSE: Duration = Duration::from_millis(500);
/// A source is tried for this long if it has never answered, or if it may have ended by closing its connection.
pub(super) const SHORT_PATIENCE: Duration = Duration::from_secs(10);

/// A source to follow.
pub struct Source {
    pub url: Url,
    /// The language of the sound to take, where a playlist offers several.
    pub language: &'static str,
    /// A source that has sent no media for this long is taken to have ended.
    pub patience: Duration,
    /// Whether an earlier worker had already received sound from this source.
    pub is_resumed: bool,
    /// The last HLS segment that an earlier worker heard.
    pub last_segment: Option<HlsSegment>,
}

/// Sends a source's pieces (media bytes, and markers between them) to the decoder, and times how long the source has
/// sent no media.
pub(super) struct PieceSender {
    pub pieces: Sender<Result<Piece>>,
    pub patience: Duration,
    pub has_begun: bool,
    /// When media bytes were last sent or, before any were, when this sender was made.
    fed: Instant,
    is_interrupted: bool,
}

impl PieceSender {
    pub fn new(source: &Source, pieces: Sender<Result<Piece>>) -> Self {
        let (patience, has_begun) = (source.patience, source.is_resumed);
        Self { pieces, patience, has_begun, fed: Instant::now(), is_interrupted: false }
    }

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

    /// Tells the decoder that part of the stream is lost, once for each outage.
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

pub(super) async fn next_chunk(response: &mut Response) -> Result<Option<Bytes>> {
    timeout(STALL, response.chunk()).await.map_err(|_| stalled())?.map_err(describe)
}

fn stalled() -> Error {
    Error::unavailable("no answer in time")
}
