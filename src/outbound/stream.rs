//! Reads a live source from its URL and sends its media to the decoder, reconnecting when it fails. The source is
//! either one endless HTTP response (an "answer" below), or an HLS playlist, which is handed to `hls`.

use std::time::Duration;

use bytes::Bytes;
use reqwest::header::TRANSFER_ENCODING;
use tokio::sync::mpsc::Sender;

use super::live_source::{PieceSender, SHORT_PATIENCE, Source, next_chunk};
use super::{Outbound, hls};
use crate::error::{Error, ErrorKind, Result};
use crate::media::stream::Piece;

/// This many bytes are read before any is sent, to tell a playlist from sound.
const FIRST_BYTES: usize = 2048;
/// After reconnecting, this many opening bytes are compared with those of the last response, to detect a replay. That
/// is well past a header that every client gets, such as Ogg's.
const OPENING_BYTES: usize = 64 << 10;

impl Outbound {
    /// Sends the source's pieces until it ends or nothing takes them. It is an error only if the source gives nothing.
    pub async fn follow(&self, source: Source, pieces: Sender<Result<Piece>>) {
        let mut sender = PieceSender::new(&source, pieces);
        match self.follow_answers(&source, &mut sender).await {
            Err(error) if !sender.has_begun => drop(sender.pieces.send(Err(error)).await),
            Err(error) if error.kind() != ErrorKind::Cancelled => tracing::warn!(%error, "the source is given up"),
            _ => {}
        }
    }

    async fn follow_answers(&self, source: &Source, sender: &mut PieceSender) -> Result<()> {
        // These describe the last response: `known` is its opening bytes, `sent` is how many of its bytes were passed
        // on, and `was_closed` is whether it ended only by the connection closing.
        let (mut known, mut sent, mut was_closed) = (Vec::new(), 0, false);
        loop {
            let attempt = async {
                let mut response = self.open(&source.url, None).await?;
                let has_length = response.content_length().is_some();
                let states_its_end = has_length || response.headers().contains_key(TRANSFER_ENCODING);
                // Bytes are held back only for as long as they repeat the last answer.
                let mut opening = Vec::new();
                while (opening.len() < FIRST_BYTES || (opening.len() < OPENING_BYTES && known.starts_with(&opening)))
                    && let Some(chunk) = next_chunk(&mut response).await?
                {
                    opening.extend(chunk);
                }
                if hls::is_playlist(&opening) {
                    return Ok(SourceReply::Playlist);
                }
                if was_closed && opening[..opening.len().min(OPENING_BYTES)] == known {
                    // The server plays a recording from its start to each client.
                    return Ok(SourceReply::Ended);
                }
                // A static file resumes after the bytes already sent, and anything else starts afresh. An endless source
                // may state a length too, so a static file must also open with the same bytes as before.
                if !(has_length && opening.starts_with(&known)) {
                    (known, sent) = (Vec::new(), 0);
                }
                (sender.patience, was_closed) = (source.patience, false);
                let (mut next, mut to_skip) = (Some(Bytes::from(opening)), sent);
                while let Some(chunk) = next {
                    let new = chunk.slice(to_skip.min(chunk.len())..);
                    to_skip -= chunk.len() - new.len();
                    if !new.is_empty() {
                        sent += new.len();
                        known.extend(new.iter().take(OPENING_BYTES - known.len()));
                        sender.send(Piece::Bytes(new)).await?;
                    }
                    next = next_chunk(&mut response).await?;
                }
                Ok(if states_its_end { SourceReply::Ended } else { SourceReply::Closed })
            };
            let cause = match attempt.await {
                Ok(SourceReply::Playlist) => return hls::follow(self, source, sender).await,
                Ok(SourceReply::Ended) => return Ok(()),
                Ok(SourceReply::Closed) => {
                    (was_closed, sender.patience) = (true, SHORT_PATIENCE.min(source.patience));
                    Error::unavailable("the server closed the connection")
                }
                Err(error) => error,
            };
            sender.retry(cause, Duration::ZERO).await?;
        }
    }
}

enum SourceReply {
    Playlist,
    Ended,
    /// The connection closed, so the stream may have ended or been dropped.
    Closed,
}
