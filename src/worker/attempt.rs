//! One attempt at a job: from wherever the last one left off, to subtitles.

use std::time::Duration;

use tokio::runtime::Handle;

use super::engine::Engine;
use super::fetch::{fetch, reference};
use super::tracker::{FETCHING, STARTING, Tracker};
use crate::corpus::Origin;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::formats::{self, Format};
use crate::jobs::{Problem, ProblemCode, Service, pair, public_name, read_reference, stored};
use crate::pipeline::Checkpoint;
use crate::progress::{Progress, Stage};
use crate::settings::JobSettings;
use crate::store::{Claim, Counter, LocalFile, Success, persist};
use crate::timeline::Transcript;

/// Recognition waits no longer than this for a checkpoint to be stored.
const CHECKPOINT_PATIENCE: Duration = Duration::from_secs(5);

pub struct Attempt<'a> {
    pub service: &'a Service,
    pub engine: &'a Engine,
    pub tracker: &'a Tracker,
    pub progress: &'a Progress,
    pub claim: &'a Claim,
}

pub struct Finished {
    pub success: Success,
    pub counts: Vec<(Counter, String, f64)>,
}

impl Attempt<'_> {
    pub async fn run(&self) -> Result<Finished, Problem> {
        let settings = JobSettings::resolve(self.claim.options.0.clone(), &self.service.config)?;
        let reference = reference(self.service, self.claim).await.context("reference_url")?;
        let mut counts = Vec::new();
        let transcript = match persist(|| self.service.store.transcript(self.claim.lease.job)).await? {
            Some(json) => self.engine.run(move |_| stored(&json)).await?,
            None => self.transcribe(&settings, &mut counts).await?,
        };
        let success = self.caption(transcript, reference, settings).await?;
        for (stage, seconds) in self.tracker.times() {
            counts.extend([(Counter::StageSeconds, stage.clone(), seconds), (Counter::StageRuns, stage, 1.0)]);
        }
        Ok(Finished { success, counts })
    }

    async fn programme(&self) -> Result<LocalFile, Problem> {
        match (self.claim.media_id, &self.claim.media_url) {
            (Some(id), _) => {
                Ok(self.service.files.local(id, |fraction| self.tracker.report(FETCHING, fraction)).await?)
            }
            (None, Some(url)) => fetch(self.service, self.claim, url, self.tracker).await,
            (None, None) => Err(ProblemCode::Invalid.because("the programme has expired: submit it again")),
        }
    }

    async fn transcribe(
        &self,
        settings: &JobSettings,
        counts: &mut Vec<(Counter, String, f64)>,
    ) -> Result<Transcript, Problem> {
        let (store, lease) = (&self.service.store, self.claim.lease);
        let programme = self.programme().await?;
        self.tracker.report(STARTING, 0.0);
        let checkpoint = persist(|| store.checkpoint(lease.job)).await?;
        let resumed = checkpoint.is_some();
        let (progress, mut save, job_settings) = (self.progress.clone(), self.checkpoint_saver(), settings.clone());
        let work = self.engine.run(move |pipeline| {
            // One that another version of Cartouche wrote may not be readable: then the job starts over.
            let resume = checkpoint.and_then(|json| stored::<Checkpoint>(&json).ok());
            if resume.is_some() {
                tracing::info!("resuming from a checkpoint");
            }
            let transcript = pipeline.transcribe(programme.path(), &job_settings, resume, &mut save, &progress)?;
            Ok((
                serde_json::to_string(&transcript).map_err(Error::internal)?,
                transcript,
                pipeline.versions().asr_model,
            ))
        });
        let (json, transcript, version) = work.await?;
        let duration = transcript.duration.map(|duration| duration.seconds());
        let spent = self.tracker.times().get(&Stage::Recognising.to_string()).copied();
        if let (Some(duration), Some(spent), false) = (duration, spent, resumed) {
            let model = public_name(settings.asr_model()).to_owned();
            counts.extend([
                (Counter::ProgrammeSeconds, model.clone(), duration),
                (Counter::RecognitionSeconds, model, spent),
            ]);
        }
        persist(|| store.save_transcript(lease, &json, duration, version.as_deref())).await?;
        Ok(transcript)
    }

    /// Runs on the pipeline's thread. A checkpoint that cannot be stored costs only a longer resume.
    fn checkpoint_saver(&self) -> impl FnMut(&Checkpoint) + Send + use<> {
        let (runtime, store, lease, progress) =
            (Handle::current(), self.service.store.clone(), self.claim.lease, self.progress.clone());
        let mut stored = Vec::new();
        move |checkpoint| {
            let Ok(json) = serde_json::to_vec(checkpoint) else { return };
            // After a failure, what is stored is not known, and the next one is stored whole.
            let previous = std::mem::take(&mut stored);
            let save = async {
                tokio::time::timeout(CHECKPOINT_PATIENCE, store.save_checkpoint(lease, &previous, &json)).await
            };
            match runtime.block_on(save).unwrap_or_else(|_| Err(Error::unavailable("the database is slow"))) {
                Ok(()) => stored = json,
                Err(error) if error.kind() == ErrorKind::Cancelled => progress.cancel(),
                Err(error) => tracing::warn!(%error, "a checkpoint was not stored"),
            }
        }
    }

    async fn caption(
        &self,
        transcript: Transcript,
        reference: Option<Vec<u8>>,
        settings: JobSettings,
    ) -> Result<Success> {
        let progress = self.progress.clone();
        let origin = if self.claim.feed.is_some() { Origin::Feed } else { Origin::Reference };
        let work = self.engine.run(move |pipeline| {
            let dialogue = reference.map(|bytes| read_reference(&bytes, &settings.options, Some(&transcript.language)));
            let pairs = dialogue.map(|dialogue| pair(dialogue, &transcript, &settings, origin));
            // A registry is owed the pairs. Anyone else still gets subtitles, and the job says why it has no pairs.
            if let (Some(Err(error)), Origin::Feed) = (pairs.as_ref().map(|pairs| &pairs.paired), origin) {
                return Err(error.clone()).context("reference");
            }
            let subtitles = pipeline.caption(&transcript, &settings, &progress)?;
            let ttml = formats::write(&subtitles, Format::Ttml, settings.options.ttml_dialect.unwrap_or_default())?;
            Ok(Success {
                subtitles: serde_json::to_string(&subtitles).map_err(Error::internal)?,
                ttml: String::from_utf8(ttml).map_err(Error::internal)?,
                options: settings.options,
                caption_model: pipeline.versions().caption_model,
                pairs,
            })
        });
        work.await
    }
}
