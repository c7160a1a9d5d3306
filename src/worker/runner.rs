//! A loop that claims the jobs waiting for recognition, or those waiting for captioning alone, and runs one at a time.

use std::sync::Arc;

use tracing::Instrument;

use super::Pacer;
use super::attempt::Attempt;
use super::channels::Channels;
use super::engine::Engine;
use super::lease::{self, LeasedJob, Outcome};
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
    channels: Arc<Channels>,
}

impl Runner {
    pub fn new(service: Arc<Service>, step: Step, pacer: Pacer, channels: Arc<Channels>) -> Result<Self> {
        Ok(Self { engine: Engine::start(&service.config)?, service, step, pacer, channels })
    }

    pub async fn run(mut self) {
        let warm_up = Progress::silent();
        if self.step == Step::Recognise {
            self.warm_up(warm_up.clone());
        }
        while !self.pacer.stop.is_cancelled() {
            match self.run_next(&warm_up).await {
                Ok(true) => continue,
                Ok(false) => {}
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

    /// Runs the next job, if one waits. A live job comes before any file.
    async fn run_next(&self, warm_up: &Progress) -> Result<bool> {
        let claim = |step| self.service.store.claim(step, lease::length(&self.service.config, step == Step::Live));
        if self.step == Step::Recognise {
            if let Some(_reserved) = self.channels.reserve()
                && let Some(claim) = claim(Step::Live).await?
            {
                self.channels.follow(self.run_job(claim, warm_up)).await;
                return Ok(true);
            }
            if !self.channels.leave_a_core() {
                return Ok(false);
            }
        }
        let Some(claim) = claim(self.step).await? else { return Ok(false) };
        self.run_job(claim, warm_up).await;
        Ok(true)
    }

    async fn run_job(&self, claim: Claim, warm_up: &Progress) {
        // The warm-up is stopped, since the job may need other models, or none. If it needs these, their
        // download resumes.
        warm_up.cancel();
        let gives_way = self.step == Step::Recognise && claim.live.is_none();
        let job = LeasedJob::new(&self.service, claim);
        let attempt = Attempt { job: &job, engine: &self.engine };
        let step = async {
            tokio::select! {
                outcome = attempt.run() => outcome,
                () = self.channels.wait_until_preempted(&job), if gives_way => Ok(Outcome::HandBack),
            }
        };
        job.run(step, &self.pacer.stop).instrument(job.span()).await;
        // Wait for the model and ffmpeg to stop before another job is claimed.
        self.engine.run(|_| Ok(())).await.ok();
    }
}
