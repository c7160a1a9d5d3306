//! The routes that change a job.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;

use super::Shared;
use super::extract::JobId;
use crate::jobs::{Caller, Job, Problem};

/// Cancel a job
///
/// Its worker stops within two seconds, and its callback is told. Needs the scope `submit`, and `read` for another key's job.
#[utoipa::path(
    post, path = "/v1/jobs/{id}/cancel", params(JobId),
    responses((status = 200, description = "The job", body = Job), (status = 409, description = "It has already ended")),
)]
pub async fn cancel(State(service): Shared, caller: Caller, JobId { id }: JobId) -> Result<Json<Job>, Problem> {
    service.cancel(&caller, id).await.map(Json)
}

/// Queue a failed or cancelled job again
///
/// It keeps its id, and starts from its last checkpoint. Needs the scope `submit`, and `read` for another key's job.
#[utoipa::path(
    post, path = "/v1/jobs/{id}/retry", params(JobId),
    responses(
        (status = 202, description = "The job", body = Job),
        (status = 409, description = "It is neither failed nor cancelled, or its programme has expired"),
        (status = 429, description = "The queue is full"),
    ),
)]
pub async fn retry(
    State(service): Shared,
    caller: Caller,
    JobId { id }: JobId,
) -> Result<(StatusCode, Json<Job>), Problem> {
    Ok((StatusCode::ACCEPTED, Json(service.retry(&caller, id).await?)))
}

/// Send a job's latest delivery again
///
/// It keeps its `webhook-id`, and is tried for another day if need be. Needs the scopes `submit` and `read`.
#[utoipa::path(
    post, path = "/v1/jobs/{id}/redeliver", params(JobId),
    responses(
        (status = 202, description = "The job", body = Job),
        (status = 409, description = "It has no callback, has not ended, awaits its first approval, or has been replaced"),
    ),
)]
pub async fn redeliver(
    State(service): Shared,
    caller: Caller,
    JobId { id }: JobId,
) -> Result<(StatusCode, Json<Job>), Problem> {
    Ok((StatusCode::ACCEPTED, Json(service.redeliver(&caller, id).await?)))
}

/// Delete a job, with its programme and its results
///
/// A running job is stopped, and nothing more is delivered. Its recaptions stay, and keep the programme.
/// Needs the scope `admin`.
#[utoipa::path(delete, path = "/v1/jobs/{id}", params(JobId), responses((status = 204, description = "It is gone")))]
pub async fn delete(State(service): Shared, caller: Caller, JobId { id }: JobId) -> Result<StatusCode, Problem> {
    service.delete(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}
