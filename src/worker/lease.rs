//! Holds a claimed job's lease while one step of it runs, and records how the step ended.

use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;
use tracing::Span;

use super::tracker::{FETCHING, Tracker};
use crate::error::{ErrorKind, Result};
use crate::jobs::{Problem, ProblemCode, Service};
use crate::progress::Progress;
use crate::settings::Config;
use crate::store::{Claim, Counter, Lease, LiveStatus, Requeue, Success, persist};

/// How often the lease is renewed. A cancellation is noticed at the next heartbeat.
const HEARTBEAT: Duration = Duration::from_millis(500);

/// How long a lease lasts. Viewers are waiting for a live job, so it is taken over sooner.
pub fn length(config: &Config, is_live: bool) -> Duration {
    let usual = config.worker.lease_seconds.0;
    if is_live { usual.min(config.live.lease_seconds.0) } else { usual }
}

pub enum Outcome {
    /// The job's downloads are stored, and it goes back to the queue for its next step.
    Fetched,
    Succeeded(Box<Success>, Vec<(Counter, String, f64)>),
    Failed(Problem),
    /// The job goes back to the queue, because an urgent job takes over, or the process is stopping or cannot reach the
    /// database.
    HandBack,
    LeaseLost,
}

/// A job that this process has claimed.
pub struct LeasedJob<'a> {
    pub service: &'a Service,
    pub claim: Claim,
    pub tracker: Tracker,
    /// Cancelling this stops the pipeline, and hands the job back.
    pub progress: Progress,
}

impl<'a> LeasedJob<'a> {
    pub fn new(service: &'a Service, claim: Claim) -> Self {
        let tracker = Tracker::new();
        Self { service, claim, progress: tracker.progress(), tracker }
    }

    pub fn span(&self) -> Span {
        tracing::info_span!("job", job_id = %self.claim.lease.job, attempt = self.claim.attempts)
    }

    /// Runs `step` until it ends, the lease is lost or the process stops.
    pub async fn run(&self, step: impl Future<Output = Result<Outcome, Problem>>, stop: &CancellationToken) {
        let outcome = tokio::select! {
            biased;
            () = stop.cancelled() => Outcome::HandBack,
            outcome = self.keep_lease() => outcome,
            result = step => match result {
                Ok(outcome) => outcome,
                Err(problem) if problem.code == ProblemCode::Cancelled || self.progress.check().is_err() => {
                    Outcome::HandBack
                }
                Err(problem) => Outcome::Failed(problem),
            },
        };
        self.progress.cancel();
        let still_beating = async {
            self.keep_lease().await;
            std::future::pending().await
        };
        tokio::select! {
            biased;
            () = self.record(outcome) => {}
            () = still_beating => {}
        }
    }

    /// Sends heartbeats. It returns only when the lease is lost, or has not been renewed for its whole length.
    async fn keep_lease(&self) -> Outcome {
        let length = length(&self.service.config, self.claim.live == Some(LiveStatus::OnAir));
        let mut renewed = Instant::now();
        loop {
            tokio::time::sleep(HEARTBEAT.min(length / 4)).await;
            let update = self.tracker.update();
            match tokio::time::timeout(length, self.service.store.heartbeat(self.claim.lease, length, &update)).await {
                Ok(Ok(true)) => renewed = Instant::now(),
                Ok(Ok(false)) => return Outcome::LeaseLost,
                _ if renewed.elapsed() > length => return Outcome::HandBack,
                _ => {}
            }
        }
    }

    /// Stores the step's outcome. It waits out a database outage, so that finished work is not thrown away.
    async fn record(&self, outcome: Outcome) {
        let (store, lease) = (&self.service.store, self.claim.lease);
        let seconds: f64 = self.tracker.times().values().sum();
        let hand_back = || persist(|| store.requeue(lease, &Requeue::HandedBack));
        let recorded = match outcome {
            Outcome::Fetched => {
                store.add_counts(&Counter::stage(FETCHING.into(), seconds)).await.ok();
                hand_back().await.map(|()| tracing::info!(seconds, "job fetched"))
            }
            Outcome::Succeeded(success, counts) => match persist(|| store.succeed(lease, &success, &counts)).await {
                Ok(()) => return tracing::info!(seconds, "job succeeded"),
                Err(error) => self.record_failure(error.into()).await,
            },
            Outcome::Failed(problem) => self.record_failure(problem).await,
            Outcome::HandBack => hand_back().await.map(|()| tracing::info!("job handed back")),
            Outcome::LeaseLost => Err(Lease::lost()),
        };
        match recorded {
            Ok(()) => {}
            Err(error) if error.kind() == ErrorKind::Cancelled => tracing::info!(cause = %error, "job stopped"),
            Err(error) => tracing::warn!(%error, "the end of the attempt was not recorded"),
        }
    }

    async fn record_failure(&self, error: Problem) -> Result<()> {
        let (store, lease, problem) = (&self.service.store, self.claim.lease, error.to_json());
        let waits = &self.service.config.worker.retry_seconds;
        if let Some(wait) = waits.get(self.claim.failures as usize).filter(|_| error.retry_can_help()) {
            let reason = Requeue::Failure { problem, wait: wait.0 };
            persist(|| store.requeue(lease, &reason)).await?;
            tracing::warn!(%error, wait_seconds = wait.0.as_secs_f64(), "job will be tried again");
        } else {
            let update = self.tracker.update();
            persist(|| store.fail(lease, &update, &problem)).await?;
            tracing::warn!(%error, "job failed");
        }
        Ok(())
    }
}
