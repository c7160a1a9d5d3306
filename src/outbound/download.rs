//! A GET that carries on from where it broke (RFC 9110, section 14), and never joins two versions of a file.

use std::time::{Duration, Instant};

use bytes::Bytes;
use reqwest::header::{CONTENT_RANGE, ETAG, HeaderValue, IF_RANGE, LAST_MODIFIED, RANGE};
use reqwest::{Response, StatusCode};
use url::Url;

use super::{Outbound, describe};
use crate::error::{Error, Result};
use crate::settings::Secret;

/// The waits before each try to resume. Any byte received starts the sequence again.
const RESUME_WAITS_MS: [u64; 5] = [0, 500, 2_000, 5_000, 15_000];

pub struct Download {
    outbound: Outbound,
    url: Url,
    token: Option<Secret>,
    response: Response,
    size: Option<u64>,
    version: Option<HeaderValue>,
    received: u64,
}

impl Outbound {
    pub async fn download(&self, url: &Url, token: Option<Secret>) -> Result<Download> {
        let response = self.get(url, token.as_ref())?.send().await.map_err(describe)?;
        if response.status() != StatusCode::OK {
            return Err(refusal(response.status()));
        }
        let (size, version) = (response.content_length(), version(&response));
        Ok(Download { outbound: self.clone(), url: url.clone(), token, response, size, version, received: 0 })
    }
}

impl Download {
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// The next bytes, or `None` after the last.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>> {
        let asked = Instant::now();
        let Some(chunk) = self.chunk_or_resume().await? else { return Ok(None) };
        self.outbound.rate_floor.record(chunk.len(), asked.elapsed()).map_err(|cause| self.broken(cause))?;
        Ok(Some(chunk))
    }

    async fn chunk_or_resume(&mut self) -> Result<Option<Bytes>> {
        let mut waits = RESUME_WAITS_MS.into_iter();
        loop {
            let mut cause = match self.response.chunk().await {
                Ok(Some(chunk)) => {
                    self.received += chunk.len() as u64;
                    return Ok(Some(chunk));
                }
                Ok(None) if self.size.is_none_or(|size| size == self.received) => return Ok(None),
                Ok(None) => Error::unavailable("the answer ended early"),
                Err(error) => describe(error),
            };
            loop {
                let Some(wait) = waits.next() else { return Err(self.broken(cause)) };
                tokio::time::sleep(Duration::from_millis(wait)).await;
                match self.ask_for_the_rest().await {
                    Ok(response) if self.continues(&response) => break self.response = response,
                    Ok(_) => return Err(self.broken("the file has changed, or the server cannot resume")),
                    Err(error) if error.retry_can_help() => cause = error,
                    Err(error) => return Err(error),
                }
            }
            tracing::info!(bytes = self.received, "resumed a broken transfer");
        }
    }

    /// Reads the rest of the download, or returns `None` if that is over `limit` bytes.
    pub async fn bytes(mut self, limit: usize) -> Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > limit {
                return Ok(None);
            }
        }
        Ok(Some(bytes))
    }

    async fn ask_for_the_rest(&self) -> Result<Response> {
        let mut request = self.outbound.get(&self.url, self.token.as_ref())?;
        if let Some(version) = &self.version {
            request = request.header(IF_RANGE, version);
        }
        let response = request.header(RANGE, format!("bytes={}-", self.received)).send().await.map_err(describe)?;
        if response.status().is_success() { Ok(response) } else { Err(refusal(response.status())) }
    }

    /// Whether a response holds the rest of the same file. Not every server honours `If-Range`.
    fn continues(&self, response: &Response) -> bool {
        let range = response.headers().get(CONTENT_RANGE).and_then(|range| range.to_str().ok()).unwrap_or_default();
        let same_size = self.size.map(|size| range.ends_with(&format!("/{size}")));
        response.status() == StatusCode::PARTIAL_CONTENT
            && range.starts_with(&format!("bytes {}-", self.received))
            && same_size.unwrap_or(self.version.is_some())
            && version(response).is_none_or(|version| Some(&version) == self.version.as_ref())
    }

    fn broken(&self, cause: impl std::fmt::Display) -> Error {
        Error::unavailable(format_args!("the transfer broke after {} bytes: {cause}", self.received))
    }
}

/// What identifies this version of the file in `If-Range`, where a weak entity tag is not allowed.
fn version(response: &Response) -> Option<HeaderValue> {
    let strong_tag = response.headers().get(ETAG).filter(|tag| !tag.as_bytes().starts_with(b"W/"));
    strong_tag.or(response.headers().get(LAST_MODIFIED)).cloned()
}

pub(super) fn refusal(status: StatusCode) -> Error {
    let message = format!("the server answered {status}");
    let passing = status.is_server_error() || matches!(status.as_u16(), 408 | 425 | 429);
    if passing { Error::unavailable(message) } else { Error::invalid(message) }
}
