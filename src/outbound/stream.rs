//! Follows a live source by its URL: an endless answer, or an HLS playlist. A source that fails is tried again.

use std::time::Duration;

use bytes::Bytes;
use reqwest::header::TRANSFER_ENCODING;
use tokio::sync::mpsc::Sender;

use super::feed::{Feed, SHORT_PATIENCE, Source, next_chunk};
use super::{Outbound, hls};
use crate::error::{Error, ErrorKind, Result};
use crate::media::stream::Piece;

/// An answer is known by this many of its first bytes.
const OPENING_BYTES: usize = 2048;

impl Outbound {
    /// Sends the source's pieces until it ends or nothing takes them. It is an error only if the source gives nothing.
    pub async fn follow(&self, source: Source, pieces: Sender<Result<Piece>>) {
        let mut feed = Feed::new(&source, pieces);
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
}

enum Answer {
    Playlist,
    Ended,
    /// The connection closed, so the stream may have ended or been dropped. These were its first bytes.
    Closed(Vec<u8>),
}
