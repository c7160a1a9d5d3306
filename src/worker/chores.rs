//! Housekeeping that every worker process does, and that is safe for all of them to do at once.

use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::Pacer;
use crate::error::Result;
use crate::jobs::{Problem, ProblemCode, Service};

/// Takes back the jobs of dead workers.
pub async fn rescue(service: Arc<Service>, pacer: Pacer) {
    let problem = ProblemCode::Crashed
        .because("three workers died or stalled while running this job: look for a lack of memory in their logs, then retry it")
        .to_json();
    repeat("rescuing jobs", pacer, || async {
        while let Some(job) = service.store.rescue(&problem).await? {
            tracing::warn!(job_id = %job.id, failed = job.failed, "the job's worker is gone");
        }
        Ok(())
    })
    .await;
}

/// Removes expired programmes and orphaned files.
pub async fn sweep(service: Arc<Service>, pacer: Pacer) {
    repeat("sweeping", pacer, || async {
        service.store.expire_media(&service.config.storage).await?;
        service.files.sweep().await
    })
    .await;
}

/// Keeps telling the database that this process's workers are alive, for scheduling, estimates and metrics.
pub async fn announce(service: Arc<Service>, id: Uuid, slots: u16, channels: usize, stop: CancellationToken) {
    let lease = service.config.worker.lease_seconds.0;
    while !stop.is_cancelled() {
        service.store.announce_workers(id, slots, channels, lease).await.ok();
        stop.run_until_cancelled(tokio::time::sleep(lease / 3)).await;
    }
    service.store.announce_workers(id, slots, channels, Duration::ZERO).await.ok();
}

async fn repeat<F: Future<Output = Result<()>>>(chore: &str, mut pacer: Pacer, pass: impl Fn() -> F) {
    loop {
        if let Some(Err(error)) = pacer.stop.run_until_cancelled(pass()).await {
            tracing::warn!(error = %Problem::from(error), "{chore} failed");
        }
        if !pacer.wait().await {
            return;
        }
    }
}
