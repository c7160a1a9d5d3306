//! The liveness and readiness probes, for a load balancer or an orchestrator.

use axum::extract::State;

use super::Shared;
use crate::jobs::Problem;

/// Whether the process is alive
#[utoipa::path(get, path = "/healthz", responses((status = 200, description = "It is", body = String)))]
pub async fn healthz() -> &'static str {
    "ok\n"
}

/// Whether jobs can be accepted
///
/// The database and the storage must both answer.
#[utoipa::path(
    get, path = "/readyz",
    responses((status = 200, description = "They can", body = String), (status = 503, description = "They cannot")),
)]
pub async fn readyz(State(service): Shared) -> Result<&'static str, Problem> {
    tokio::try_join!(service.store.ping(), service.files.probe())?;
    Ok("ok\n")
}
