//! The routes that correct and approve subtitles.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::{ETAG, IF_MATCH};
use axum::response::{IntoResponse, Response};

use super::Shared;
use super::body::json_bytes;
use super::extract::JobId;
use crate::check::Report;
use crate::jobs::{Caller, Expected, Job, Problem, ProblemCode, Revisions};
use crate::store::Scope;
use crate::timeline::Subtitles;

/// The most that a revision may hold. Twelve hours of cues, indented as they are downloaded, take about a third of
/// this.
const LARGEST_SUBTITLES_BYTES: usize = 32_000_000;

/// Save corrected subtitles as a new revision
///
/// A revision may break limits; it cannot be approved until it keeps the hard ones. Needs the scope `review`.
#[utoipa::path(
    put, path = "/v1/jobs/{id}/subtitles.json",
    params(JobId, ("If-Match" = String, Header, description = "The ETag of the revision that was corrected")),
    request_body = Subtitles,
    responses(
        (status = 200, description = "The job", body = Job,
            headers(("ETag" = String, description = "The new revision's number, in quotes"))),
        (status = 400, description = "The body was cut short"),
        (status = 408, description = "The request stalled"),
        (status = 409, description = "The job has not succeeded"),
        (status = 412, description = "There is a later revision"),
        (status = 413, description = "The body is too large"),
        (status = 415, description = "The body is not JSON"),
        (status = 422, description = "These are not subtitles that can be written, or a key is unknown"),
        (status = 428, description = "If-Match is missing"),
    ),
)]
pub async fn save(
    State(service): Shared,
    caller: Caller,
    JobId { id }: JobId,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Problem> {
    // The scope is checked first, so that a large body is not read for a caller who may not save.
    caller.require(Scope::Review)?;
    let expected = expected(&headers).ok_or_else(|| {
        ProblemCode::Unconditional.because("send If-Match with the ETag of the revision that you corrected")
    })?;
    let draft = json_bytes(&headers, body, service.config.limits.idle_seconds.0, LARGEST_SUBTITLES_BYTES).await?;
    let (job, revision) = service.save_revision(&caller, id, &expected, draft).await?;
    Ok(([(ETAG, format!("\"{revision}\""))], Json(job)).into_response())
}

/// Check subtitles without saving them
///
/// Gives the report that they would get as the job's next revision. Needs the scope `read`.
#[utoipa::path(
    post, path = "/v1/jobs/{id}/check", params(JobId), request_body = Subtitles,
    responses(
        (status = 200, description = "The report", body = Report),
        (status = 400, description = "The body was cut short"),
        (status = 408, description = "The request stalled"),
        (status = 409, description = "The job has not succeeded"),
        (status = 413, description = "The body is too large"),
        (status = 415, description = "The body is not JSON"),
        (status = 422, description = "These are not subtitles"),
    ),
)]
pub async fn check(
    State(service): Shared,
    caller: Caller,
    JobId { id }: JobId,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Report>, Problem> {
    caller.require(Scope::Read)?;
    let draft = json_bytes(&headers, body, service.config.limits.idle_seconds.0, LARGEST_SUBTITLES_BYTES).await?;
    service.check_draft(&caller, id, draft).await.map(Json)
}

/// Approve the latest revision
///
/// This posts it to the callback, unless the receiver has it already. A later revision needs its own approval.
/// Needs the scope `review`.
#[utoipa::path(
    post, path = "/v1/jobs/{id}/approve",
    params(JobId, ("If-Match" = Option<String>, Header, nullable = false,
        description = "The ETag of the revision that was reviewed")),
    responses(
        (status = 200, description = "The job", body = Job),
        (status = 409, description = "The job has not succeeded, or the revision breaks a hard limit"),
        (status = 412, description = "There is a later revision"),
        (status = 422, description = "The job has no saved settings, and its profile or genre is missing"),
    ),
)]
pub async fn approve(
    State(service): Shared,
    caller: Caller,
    JobId { id }: JobId,
    headers: HeaderMap,
) -> Result<Json<Job>, Problem> {
    service.approve(&caller, id, &expected(&headers).unwrap_or(Expected::Any)).await.map(Json)
}

/// List a job's revisions, with who saved and who approved each
///
/// Needs the scope `read`.
#[utoipa::path(
    get, path = "/v1/jobs/{id}/revisions", params(JobId),
    responses((status = 200, description = "The revisions", body = Revisions)),
)]
pub async fn revisions(
    State(service): Shared,
    caller: Caller,
    JobId { id }: JobId,
) -> Result<Json<Revisions>, Problem> {
    service.revisions(&caller, id).await.map(Json)
}

/// Reads If-Match. Proxies that compress change our tag `"1"`: nginx to `W/"1"`, and Apache to `"1-gzip"`.
fn expected(headers: &HeaderMap) -> Option<Expected> {
    let tags = headers.get(IF_MATCH)?.to_str().unwrap_or_default().trim();
    let number = |tag: &str| tag.trim().trim_start_matches("W/").trim_matches('"').split('-').next()?.parse().ok();
    Some(if tags == "*" { Expected::Any } else { Expected::OneOf(tags.split(',').filter_map(number).collect()) })
}
