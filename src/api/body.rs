//! Reads request bodies with a limit on their size and an idle timeout.

use std::time::Duration;

use axum::body::Body;
use axum::http::HeaderMap;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use futures::StreamExt;

use crate::jobs::{Fields, LONGEST_TEXT_BYTES, Problem, ProblemCode};
use crate::text::encoding;

/// The most bytes that a request's fields may take in all. It leaves room for three long text fields (such as `script`
/// and `vocabulary`), and for JSON's escapes in them.
pub const LARGEST_FIELDS_BYTES: usize = 4 * LONGEST_TEXT_BYTES;

/// The body's media type, in lower case and without its parameters.
pub fn media_type(headers: &HeaderMap) -> String {
    let value = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    value.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

pub fn declared_length(headers: &HeaderMap) -> Option<u64> {
    headers.get(CONTENT_LENGTH)?.to_str().ok()?.parse().ok()
}

pub async fn unless_idle<T>(idle: Duration, read: impl Future<Output = T>) -> Result<T, Problem> {
    tokio::time::timeout(idle, read).await.map_err(|_| {
        ProblemCode::Idle
            .because(format_args!("nothing arrived for {} seconds (limits.idle_seconds)", idle.as_secs_f64()))
    })
}

/// Reads a body of up to `limit` bytes. Unless it is empty, its content type must be JSON.
pub async fn json_bytes(headers: &HeaderMap, body: Body, idle: Duration, limit: usize) -> Result<Vec<u8>, Problem> {
    let too_large = || ProblemCode::TooLarge.because(format_args!("a JSON body may hold {limit} bytes"));
    if declared_length(headers).is_some_and(|length| length > limit as u64) {
        return Err(too_large());
    }
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    while let Some(chunk) = unless_idle(idle, chunks.next()).await? {
        bytes.extend_from_slice(&chunk.map_err(|error| ProblemCode::Malformed.because(error))?);
        if bytes.len() > limit {
            return Err(too_large());
        }
    }
    if !bytes.is_empty() && media_type(headers) != "application/json" {
        return Err(ProblemCode::WrongMediaType.because("send the body as application/json"));
    }
    Ok(bytes)
}

/// Reads a request's fields from a JSON body. An empty body has no fields.
pub async fn json_fields(headers: &HeaderMap, body: Body, idle: Duration) -> Result<Fields, Problem> {
    let bytes = json_bytes(headers, body, idle, LARGEST_FIELDS_BYTES).await?;
    if bytes.is_empty() {
        return Ok(Fields::default());
    }
    let unreadable =
        |error: &dyn std::fmt::Display| ProblemCode::Malformed.because(format_args!("the body is not JSON: {error}"));
    let text = encoding::decode(&bytes).map_err(|error| unreadable(&error))?;
    Ok(Fields::from_json(serde_json::from_str(&text).map_err(|error| unreadable(&error))?)?)
}
