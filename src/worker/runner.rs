//! A loop that claims the jobs waiting for recognition, or those waiting for captioning alone, and runs one at a time.

use std::sync::Arc;

use tracing::Instrument;

use super::Pacer;
use super::attempt::Attempt;
use super::engine::Engine;
use super::lease::LeasedJob;
use crate::error::{ErrorKind, Result};
use crate::jobs::{Problem, Service};
use crate::progress::Progress;
use crate::settings::{JobOptions, JobSettings};
use crate::store::{Claim, Step};

pub struct Runner {
    service: Arc<Service>,
    step: Step,
    pacer: Pacer,
    engine: Engine,
}

impl Runner {
    pub fn new(service: Arc<Service>, step: Step, pacer: Pacer) -> Result<Self> {
        Ok(Self { engine: Engine::start(&service.config)?, service, step, pacer })
    }

    pub async fn run(mut self) {
        let warm_up = Progress::silent();
        if self.step == Step::Recognise {
            self.warm_up(warm_up.clone());
        }
        let lease = self.service.config.worker.lease_seconds.0;
        while !self.pacer.stop.is_cancelled() {
            match self.service.store.claim(self.step, lease).await {
                Ok(Some(claim)) => {
                    // The warm-up is stopped, since the job may need other models, or none. If it needs these, their
                    // download resumes.
                    warm_up.cancel();
                    self.run_job(claim).await;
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
        let job = LeasedJob::new(&self.service, claim);
        let attempt = Attempt { job: &job, engine: &self.engine };
        job.run(attempt.run(), &self.pacer.stop).instrument(job.span()).await;
        // Wait for the model and ffmpeg to stop before another job is claimed.
        self.engine.run(|_| Ok(())).await.ok();
    }
}
