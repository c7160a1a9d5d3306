//! The routes that the dashboard's player needs: a job's preview (a small MP4 copy of its programme), whether that is
//! ready yet, and its waveform.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{ACCEPT_RANGES, CACHE_CONTROL, CONTENT_LENGTH, CONTENT_RANGE, CONTENT_TYPE, ETAG, RANGE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use http_range_header::parse_range_header;

use super::Shared;
use super::extract::JobId;
use super::openapi::Binary;
use crate::jobs::{Caller, Preview, Problem, ProblemCode};

/// Get the state of a job's preview
///
/// The preview is made after the job has succeeded, and expires with the programme. Asking moves a pending one to the
/// front of the queue. Needs the scope `read`.
#[utoipa::path(
    get, path = "/v1/jobs/{id}/preview", params(JobId),
    responses(
        (status = 200, description = "Where it stands", body = Preview),
        (status = 409, description = "The job has not succeeded"),
    ),
)]
pub async fn preview(State(service): Shared, caller: Caller, JobId { id }: JobId) -> Result<Json<Preview>, Problem> {
    service.preview(&caller, id).await.map(Json)
}

/// Get the preview
///
/// H.264 and AAC, on the subtitles' clock, with the sound that was recognised. Needs the scope `read`.
#[utoipa::path(
    get, path = "/v1/jobs/{id}/preview.mp4", params(JobId),
    responses(
        (status = 200, description = "The file", body = Binary, content_type = "video/mp4"),
        (status = 206, description = "The part that the Range header names", body = Binary, content_type = "video/mp4"),
        (status = 409, description = "No preview is ready"),
        (status = 416, description = "The range is not in the file"),
    ),
)]
pub async fn proxy(
    State(service): Shared,
    caller: Caller,
    JobId { id }: JobId,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let file = service.preview_file(&caller, id).await?;
    let size = file.bytes;
    let asked = headers.get(RANGE).and_then(|range| parse_range_header(range.to_str().ok()?).ok());
    let (status, range) = match asked.map(|ranges| ranges.validate(size)) {
        Some(Ok(ranges)) if ranges.len() == 1 => (StatusCode::PARTIAL_CONTENT, *ranges[0].start()..ranges[0].end() + 1),
        Some(Err(_)) => {
            let problem = ProblemCode::BadRange.because(format_args!("Range: the file has {size} bytes"));
            return Ok(([(CONTENT_RANGE, format!("bytes */{size}"))], problem).into_response());
        }
        _ => (StatusCode::OK, 0..size),
    };
    let part = (status != StatusCode::OK)
        .then(|| [(CONTENT_RANGE, format!("bytes {}-{}/{size}", range.start, range.end - 1))]);
    let fixed = [(CONTENT_TYPE, "video/mp4"), (ACCEPT_RANGES, "bytes"), (CACHE_CONTROL, "private, no-cache")];
    let own = [(CONTENT_LENGTH, (range.end - range.start).to_string()), (ETAG, format!("\"{}\"", file.id))];
    Ok((status, fixed, own, part, Body::from_stream(service.files.read(file.id, range).await?)).into_response())
}

/// Get the preview's waveform
///
/// One byte for each peak, from 0 to 255, as the square root of the amplitude. Needs the scope `read`.
#[utoipa::path(
    get, path = "/v1/jobs/{id}/waveform", params(JobId),
    responses(
        (status = 200, description = "The peaks", body = Binary, content_type = "application/octet-stream"),
        (status = 409, description = "No preview is ready"),
    ),
)]
pub async fn waveform(State(service): Shared, caller: Caller, JobId { id }: JobId) -> Result<Vec<u8>, Problem> {
    service.waveform(&caller, id).await
}
