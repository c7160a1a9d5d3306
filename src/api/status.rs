//! The routes that show the state of jobs, of the queue and of deliveries.

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};

use super::Shared;
use super::extract::JobId;
use crate::jobs::{Caller, Deliveries, Job, JobPage, Problem, ProblemCode};
use crate::store::{Gauges, JobFilter};

/// List jobs
///
/// Newest first. Pages neither skip nor repeat a job while others are added. Needs the scope `read`.
#[utoipa::path(
    get, path = "/v1/jobs", params(JobFilter),
    responses((status = 200, description = "A page", body = JobPage), (status = 422, description = "A filter is refused")),
)]
pub async fn list(
    State(service): Shared,
    caller: Caller,
    filter: Result<Query<JobFilter>, QueryRejection>,
) -> Result<Json<JobPage>, Problem> {
    let filter = filter.map_err(|rejection| ProblemCode::Invalid.because(rejection.body_text()))?;
    service.jobs(&caller, &filter).await.map(Json)
}

/// Get the depth of the queue, and the number of workers
///
/// Needs the scope `read`.
#[utoipa::path(get, path = "/v1/queue", responses((status = 200, description = "The figures", body = Gauges)))]
pub async fn queue(State(service): Shared, caller: Caller) -> Result<Json<Gauges>, Problem> {
    service.queue(&caller).await.map(Json)
}

/// Get a job
///
/// Needs the scope `read`.
#[utoipa::path(get, path = "/v1/jobs/{id}", params(JobId), responses((status = 200, description = "The job", body = Job)))]
pub async fn status(State(service): Shared, caller: Caller, JobId { id }: JobId) -> Result<Json<Job>, Problem> {
    service.job(&caller, id).await.map(Json)
}

/// Get a job's deliveries, with every try
///
/// Needs the scope `read`.
#[utoipa::path(
    get, path = "/v1/jobs/{id}/deliveries", params(JobId),
    responses((status = 200, description = "The deliveries", body = Deliveries)),
)]
pub async fn deliveries(
    State(service): Shared,
    caller: Caller,
    JobId { id }: JobId,
) -> Result<Json<Deliveries>, Problem> {
    service.deliveries(&caller, id).await.map(Json)
}
