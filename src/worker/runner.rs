//! One worker: claims a job, keeps its lease while it runs, and records how it ended.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::Instrument;

use super::Pacer;
use super::attempt::{Attempt, Finished};
use super::engine::Engine;
use super::tracker::Tracker;
use crate::error::{ErrorKind, Result};
use crate::jobs::{Problem, ProblemCode, Service};
use crate::progress::Progress;
use crate::settings::{JobOptions, JobSettings};
use crate::store::{Claim, Lease, Setback, persist};

/// A cancel is noticed at the next heartbeat.
const HEARTBEAT: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    AnyJob,
    /// Takes only jobs that have a Transcript, so that a second of captioning never waits for an hour of recognition.
    CaptionsOnly,
}

enum Outcome {
    Finished(Box<Finished>),
    Failed(Problem),
    /// The process is stopping, or cannot reach the database.
    HandBack,
    LeaseLost,
}

pub struct Runner {
    service: Arc<Service>,
    lane: Lane,
    pacer: Pacer,
    engine: Engine,
}

impl Runner {
    pub fn new(service: Arc<Service>, lane: Lane, pacer: Pacer) -> Result<Self> {
        Ok(Self { engine: Engine::start(&service.config)?, service, lane, pacer })
    }

    pub async fn run(mut self) {
        let warm_up = Progress::silent();
        if self.lane == Lane::AnyJob {
            self.warm_up(warm_up.clone());
        }
        let lease = self.service.config.worker.lease_seconds.0;
        while !self.pacer.stop.is_cancelled() {
            match self.service.store.claim(self.lane == Lane::CaptionsOnly, lease).await {
                Ok(Some(claim)) => {
                    // The job may need other models, or none. If it needs these, their download resumes.
                    warm_up.cancel();
                    let span = tracing::info_span!("job", job_id = %claim.lease.job, attempt = claim.attempts);
                    self.run_job(claim).instrument(span).await;
                    continue;
                }
                Ok(None) => {}
                Err(error) => tracing::warn!(%error, "cannot look for jobs"),
            }
            self.pacer.wait().await;
        }
        warm_up.cancel();
        self.engine.stop().await;
    }

    /// Starts loading the default models, which on first use means fetching them.
    fn warm_up(&self, progress: Progress) {
        let Ok(settings) = JobSettings::resolve(JobOptions::default(), &self.service.config) else { return };
        drop(self.engine.run(move |pipeline| {
            let asr_model = settings.asr_model();
            tracing::info!(asr_model, "loading the models, and fetching them if this is their first use");
            match pipeline.warm_up(&settings, &progress) {
                Ok(()) => tracing::info!(asr_model, "the models are ready"),
                Err(error) if error.kind() == ErrorKind::Cancelled => {}
                Err(error) => {
                    tracing::warn!(error = %Problem::from(error), "the models are not ready; each job will try again")
                }
            }
            Ok(())
        }));
    }

    async fn run_job(&self, claim: Claim) {
        tracing::info!("job started");
        let tracker = Tracker::new();
        let progress = tracker.progress();
        let attempt = Attempt {
            service: &self.service,
            engine: &self.engine,
            tracker: &tracker,
            progress: &progress,
            claim: &claim,
        };
        let outcome = tokio::select! {
            biased;
            () = self.pacer.stop.cancelled() => Outcome::HandBack,
            outcome = self.keep_lease(claim.lease, &tracker) => outcome,
            result = attempt.run() => match result {
                Ok(finished) => Outcome::Finished(Box::new(finished)),
                Err(problem) if problem.code == ProblemCode::Cancelled => Outcome::LeaseLost,
                Err(problem) => Outcome::Failed(problem),
            },
        };
        progress.cancel();
        let still_beating = async {
            self.keep_lease(claim.lease, &tracker).await;
            std::future::pending().await
        };
        tokio::select! {
            biased;
            () = self.record(&claim, &tracker, outcome) => {}
            () = still_beating => {}
        }
        // The model and ffmpeg have stopped before another job is claimed.
        self.engine.run(|_| Ok(())).await.ok();
    }

    /// Returns only when the lease is gone, or must be taken for gone.
    async fn keep_lease(&self, lease: Lease, tracker: &Tracker) -> Outcome {
        let length = self.service.config.worker.lease_seconds.0;
        let mut renewed = Instant::now();
        loop {
            tokio::time::sleep(HEARTBEAT.min(length / 4)).await;
            let standing = tracker.standing();
            match tokio::time::timeout(length, self.service.store.heartbeat(lease, length, &standing)).await {
                Ok(Ok(true)) => renewed = Instant::now(),
                Ok(Ok(false)) => return Outcome::LeaseLost,
                _ if renewed.elapsed() > length => return Outcome::HandBack,
                _ => {}
            }
        }
    }

    /// Outlasts a database outage, so that finished work is not thrown away.
    async fn record(&self, claim: &Claim, tracker: &Tracker, outcome: Outcome) {
        let (store, lease) = (&self.service.store, claim.lease);
        let recorded = match outcome {
            Outcome::Finished(finished) => {
                match persist(|| store.succeed(lease, &finished.success, &finished.counts)).await {
                    Ok(()) => return tracing::info!(seconds = tracker.times().values().sum::<f64>(), "job succeeded"),
                    Err(error) => self.record_failure(claim, tracker, error.into()).await,
                }
            }
            Outcome::Failed(problem) => self.record_failure(claim, tracker, problem).await,
            Outcome::HandBack => {
                persist(|| store.requeue(lease, &Setback::HandedBack)).await.map(|()| tracing::info!("job handed back"))
            }
            Outcome::LeaseLost => Err(Lease::lost()),
        };
        match recorded {
            Ok(()) => {}
            Err(error) if error.kind() == ErrorKind::Cancelled => tracing::info!(cause = %error, "job stopped"),
            Err(error) => tracing::warn!(%error, "the end of the attempt was not recorded"),
        }
    }

    async fn record_failure(&self, claim: &Claim, tracker: &Tracker, error: Problem) -> Result<()> {
        let (store, lease, problem) = (&self.service.store, claim.lease, error.to_json());
        let wait =
            self.service.config.worker.retry_seconds.get(claim.failures as usize).filter(|_| error.retry_can_help());
        if let Some(wait) = wait {
            let setback = Setback::Failure { problem, wait: wait.0 };
            persist(|| store.requeue(lease, &setback)).await?;
            tracing::warn!(%error, wait_seconds = wait.0.as_secs_f64(), "job will be tried again");
        } else {
            let stage = tracker.standing();
            persist(|| store.fail(lease, &stage, &problem)).await?;
            tracing::warn!(%error, "job failed");
        }
        Ok(())
    }
}
