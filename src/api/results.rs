//! The routes that download a job's results: subtitles, viewing copy, Transcript, report and training pairs.

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE, ETAG};
use axum::response::{IntoResponse, Response};

use super::Shared;
use super::extract::JobId;
use super::openapi::Binary;
use crate::check::Report;
use crate::corpus::{About, PAIRS_MEDIA_TYPE, Pair};
use crate::formats::Format;
use crate::jobs::{Caller, Problem, ProblemCode, WhichRevision};
use crate::timeline::{Subtitles, Transcript};

#[derive(serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Which {
    /// A number, or `approved` for the latest one that was approved. The latest of all by default.
    #[serde(default)]
    #[param(value_type = String, required = false, pattern = "^(approved|[0-9]{1,9})$")]
    revision: WhichRevision,
}

/// One route for each format, since each has its own media type in `openapi.yaml`.
macro_rules! subtitles {
    ($name:ident, $format:ident, $path:literal, $media_type:literal, $body:ident, $summary:literal) => {
        #[utoipa::path(
                    get, path = $path, params(JobId, Which), summary = $summary, description = "Needs the scope `read`.",
                    responses(
                        (status = 200, description = "The subtitles", body = $body, content_type = $media_type,
                            headers(("ETag" = String, description = "The revision's number, in quotes"))),
                        (status = 409, description = "The job has not succeeded, or no revision is approved"),
                        (status = 422, description = "The format cannot hold these subtitles"),
                    ),
                )]
        pub async fn $name(
            State(service): Shared,
            caller: Caller,
            JobId { id }: JobId,
            which: Result<Query<Which>, QueryRejection>,
        ) -> Result<Response, Problem> {
            let which = which.map_err(|rejection| ProblemCode::Invalid.because(rejection.body_text()))?;
            let format = Format::$format;
            let file = service.subtitles(&caller, id, which.revision, format).await?;
            let headers = [
                (CONTENT_TYPE, format.media_type().to_owned()),
                (ETAG, format!("\"{}\"", file.revision)),
                (CONTENT_DISPOSITION, format!("attachment; filename=\"{id}.{}\"", format.extension())),
            ];
            Ok((headers, file.bytes).into_response())
        }
    };
}

subtitles!(ttml, Ttml, "/v1/jobs/{id}/subtitles.ttml", "application/ttml+xml", String, "Get the subtitles as TTML");
subtitles!(stl, Stl, "/v1/jobs/{id}/subtitles.stl", "application/octet-stream", Binary, "Get the subtitles as EBU STL");
subtitles!(vtt, Vtt, "/v1/jobs/{id}/subtitles.vtt", "text/vtt", String, "Get the subtitles as WebVTT");
subtitles!(srt, Srt, "/v1/jobs/{id}/subtitles.srt", "application/x-subrip", String, "Get the subtitles as SRT");
subtitles!(json, Json, "/v1/jobs/{id}/subtitles.json", "application/json", Subtitles, "Get the subtitles as JSON");

/// Get a viewing copy
///
/// The preview with the subtitles burnt in. It is made while it downloads. Needs the scope `read`.
#[utoipa::path(
    get, path = "/v1/jobs/{id}/viewing.mp4", params(JobId, Which),
    responses(
        (status = 200, description = "H.264 and AAC", body = Binary, content_type = "video/mp4"),
        (status = 409, description = "No preview is ready"),
        (status = 422, description = "The revision is neither a number nor `approved`"),
    ),
)]
pub async fn viewing_copy(
    State(service): Shared,
    caller: Caller,
    JobId { id }: JobId,
    which: Result<Query<Which>, QueryRejection>,
) -> Result<Response, Problem> {
    let which = which.map_err(|rejection| ProblemCode::Invalid.because(rejection.body_text()))?;
    let copy = service.viewing_copy(&caller, id, which.revision).await?;
    let headers =
        [(CONTENT_TYPE, "video/mp4".into()), (CONTENT_DISPOSITION, format!("attachment; filename=\"{id}.mp4\""))];
    Ok((headers, axum::body::Body::from_stream(copy)).into_response())
}

/// Get what was said, and when
///
/// It is there from the end of recognition. Needs the scope `read`.
#[utoipa::path(
    get, path = "/v1/jobs/{id}/transcript", params(JobId),
    responses(
        (status = 200, description = "The Transcript", body = Transcript),
        (status = 409, description = "Recognition has not ended"),
    ),
)]
pub async fn transcript(State(service): Shared, caller: Caller, JobId { id }: JobId) -> Result<Response, Problem> {
    Ok(([(CONTENT_TYPE, "application/json")], service.transcript(&caller, id).await?).into_response())
}

/// Check the subtitles against the job's profile
///
/// The same report as `cartouche check --json --transcript`, on the latest revision, with each cue's `doubt`.
/// Needs the scope `read`.
#[utoipa::path(
    get, path = "/v1/jobs/{id}/report", params(JobId),
    responses(
        (status = 200, description = "The report", body = Report),
        (status = 409, description = "The job has not succeeded"),
        (status = 422, description = "The job has no saved settings, and its profile or genre is missing"),
    ),
)]
pub async fn report(State(service): Shared, caller: Caller, JobId { id }: JobId) -> Result<Json<Report>, Problem> {
    service.report(&caller, id).await.map(Json)
}

/// One line of the pairs.
#[derive(serde::Serialize, utoipa::ToSchema)]
struct PairRecord {
    #[serde(flatten)]
    about: About,
    #[serde(flatten)]
    pair: Pair,
}

/// Get the training pairs
///
/// JSON Lines: stretches of the Transcript, each with its subtitles from the job's reference or, if it has none, from
/// the revision last approved. Needs the scope `read`.
#[utoipa::path(
    get, path = "/v1/jobs/{id}/pairs", params(JobId),
    responses(
        (status = 200, description = "One pair a line", body = PairRecord, content_type = "application/x-ndjson"),
        (status = 409, description = "The job has no reference that matches its speech, and no approved revision"),
    ),
)]
pub async fn pairs(State(service): Shared, caller: Caller, JobId { id }: JobId) -> Result<Response, Problem> {
    Ok(([(CONTENT_TYPE, PAIRS_MEDIA_TYPE)], service.pairs(&caller, id).await?).into_response())
}
