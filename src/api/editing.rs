//! The routes that help a reviewer in the dashboard's editor: breaking and timing a corrected passage again, rating a
//! first draft, and listing the names and speakers that reviewers settled in earlier programmes of a series.

use axum::Json;
use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};

use super::Shared;
use super::body::json_bytes;
use super::extract::JobId;
use crate::jobs::{Caller, Problem, ProblemCode, Reviews, Room};
use crate::store::{Rating, SeriesMemory};
use crate::timeline::Subtitles;

const LARGEST_BODY_BYTES: usize = 1 << 20;

/// Break and time a corrected passage again
///
/// Gives new cues for the same words, within the job's profile, and saves nothing. A passage has up to 100 cues.
/// Needs the scope `review`.
#[utoipa::path(
    post, path = "/v1/jobs/{id}/replan", params(JobId, Room), request_body = Subtitles,
    responses(
        (status = 200, description = "The passage's new cues, without `words`", body = Subtitles),
        (status = 400, description = "The body was cut short"),
        (status = 408, description = "The request stalled"),
        (status = 409, description = "The job has not succeeded"),
        (status = 413, description = "The body is too large"),
        (status = 415, description = "The body is not JSON"),
        (status = 422, description = "These are not subtitles, or the passage is empty, too long or has no room"),
    ),
)]
pub async fn replan(
    State(service): Shared,
    caller: Caller,
    JobId { id }: JobId,
    room: Result<Query<Room>, QueryRejection>,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Subtitles>, Problem> {
    let Query(room) = room.map_err(|rejection| ProblemCode::Invalid.because(rejection.body_text()))?;
    let passage = json_bytes(&headers, body, service.config.limits.idle_seconds.0, LARGEST_BODY_BYTES).await?;
    service.replan(&caller, id, passage, room).await.map(Json)
}

/// Rate the first draft of an approved job
///
/// A later rating replaces this one. Needs the scope `review`.
#[utoipa::path(
    put, path = "/v1/jobs/{id}/rating", params(JobId), request_body = Rating,
    responses(
        (status = 204, description = "The rating is saved"),
        (status = 400, description = "The body was cut short"),
        (status = 408, description = "The request stalled"),
        (status = 409, description = "No revision is approved"),
        (status = 413, description = "The body is too large"),
        (status = 415, description = "The body is not JSON"),
        (status = 422, description = "A mark is missing, or is not from 1 to 5"),
    ),
)]
pub async fn rate(
    State(service): Shared,
    caller: Caller,
    JobId { id }: JobId,
    headers: HeaderMap,
    body: Body,
) -> Result<StatusCode, Problem> {
    let json = json_bytes(&headers, body, service.config.limits.idle_seconds.0, LARGEST_BODY_BYTES).await?;
    let rating =
        serde_json::from_slice(&json).map_err(|error| ProblemCode::Invalid.because(format_args!("JSON: {error}")))?;
    service.rate(&caller, id, rating).await.map(|()| StatusCode::NO_CONTENT)
}

/// Get how much reviewers changed the first drafts, and their ratings, by genre
///
/// Needs the scope `read`.
#[utoipa::path(get, path = "/v1/reviews", responses((status = 200, description = "The figures", body = Reviews)))]
pub async fn reviews(State(service): Shared, caller: Caller) -> Result<Json<Reviews>, Problem> {
    service.reviews(&caller).await.map(Json)
}

#[derive(serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Series {
    /// The jobs' `series`, whatever its case and accents.
    name: String,
}

/// Get the names that reviewers corrected in a series, and its speakers' colours
///
/// They come from the series' 200 latest approved jobs, newest first. Needs the scope `read`.
#[utoipa::path(
    get, path = "/v1/series", params(Series),
    responses(
        (status = 200, description = "What the series remembers", body = SeriesMemory),
        (status = 422, description = "The name is missing"),
    ),
)]
pub async fn series(
    State(service): Shared,
    caller: Caller,
    series: Result<Query<Series>, QueryRejection>,
) -> Result<Json<SeriesMemory>, Problem> {
    let series = series.map_err(|rejection| ProblemCode::Invalid.because(rejection.body_text()))?;
    service.series(&caller, &series.name).await.map(Json)
}
