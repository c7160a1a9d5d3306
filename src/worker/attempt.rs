//! One attempt at a job. It resumes from the stored checkpoint or Transcript, if any, and ends with subtitles.

use std::time::Duration;

use tokio::runtime::Handle;

use super::engine::Engine;
use super::lease::{LeasedJob, Outcome};
use super::tracker::{FETCHING, STARTING};
use crate::corpus::Origin;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::formats::{self, Format};
use crate::jobs::{Problem, ProblemCode, pair, public_name, read_reference, stored};
use crate::pipeline::Checkpoint;
use crate::progress::Stage;
use crate::settings::JobSettings;
use crate::store::{Counter, LiveStatus, LocalFile, SavedSettings, Success, SuppliedSubtitles, persist};
use crate::timeline::Transcript;

/// Recognition waits no longer than this for a checkpoint to be stored.
const CHECKPOINT_PATIENCE: Duration = Duration::from_secs(5);

pub struct Attempt<'a> {
    pub job: &'a LeasedJob<'a>,
    pub engine: &'a Engine,
}

impl Attempt<'_> {
    pub async fn run(&self) -> Result<Outcome, Problem> {
        tracing::info!("job started");
        let LeasedJob { service, claim, tracker, .. } = self.job;
        let mut settings = self.settings().await?;
        settings.options.title.clone_from(&claim.title);
        if claim.live == Some(LiveStatus::OnAir) {
            return self.follow(settings).await;
        }
        let mut counts = Vec::new();
        let transcript = match persist(|| service.store.transcript(claim.lease.job)).await? {
            Some(json) => self.engine.run(move |_| stored(&json)).await?,
            None if claim.live.is_some() => self.join_passages(&settings).await?,
            None => self.transcribe(&settings, &mut counts).await?,
        };
        let success = self.caption(transcript, claim.reference.clone(), settings).await?;
        counts.extend(tracker.times().into_iter().flat_map(|(stage, seconds)| Counter::stage(stage, seconds)));
        Ok(Outcome::Succeeded(Box::new(success), counts))
    }

    /// The job's options, with this worker's defaults for those left unset, and the profile and the genre that were
    /// saved when it was submitted. Those two are read from files only if a default of this worker changes their names.
    async fn settings(&self) -> Result<JobSettings> {
        let LeasedJob { service, claim, .. } = self.job;
        let options = claim.options.0.clone().or(&service.config.defaults);
        let same_names = (&options.genre, &options.profile) == (&claim.options.genre, &claim.options.profile);
        match persist(|| service.store.saved_settings(claim.lease.job)).await? {
            Some(saved) if same_names => saved.restore(options),
            _ => JobSettings::resolve(options, &service.config),
        }
    }

    async fn programme(&self) -> Result<LocalFile, Problem> {
        let LeasedJob { service, claim, tracker, .. } = self.job;
        let id =
            claim.media_id.ok_or_else(|| ProblemCode::Invalid.because("the programme has expired: submit it again"))?;
        Ok(service.files.local(id, |fraction| tracker.report(FETCHING, fraction)).await?)
    }

    async fn transcribe(
        &self,
        settings: &JobSettings,
        counts: &mut Vec<(Counter, String, f64)>,
    ) -> Result<Transcript, Problem> {
        let (store, lease) = (&self.job.service.store, self.job.claim.lease);
        let programme = self.programme().await?;
        self.job.tracker.report(STARTING, 0.0);
        let checkpoint = persist(|| store.checkpoint(lease.job)).await?;
        let resumed = checkpoint.is_some();
        let (progress, mut save, job_settings) = (self.job.progress.clone(), self.checkpoint_saver(), settings.clone());
        let work = self.engine.run(move |pipeline| {
            // A checkpoint that another version of Cartouche wrote may not be readable. The job then starts over.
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
        let spent = self.job.tracker.times().get(&Stage::Recognising.to_string()).copied();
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

    /// Gives the callback that stores a checkpoint and then, if a job of higher priority waits, stops this one.
    /// It runs on the pipeline's thread. A checkpoint that cannot be stored costs only a longer resume.
    fn checkpoint_saver(&self) -> impl FnMut(&Checkpoint) + Send + use<> {
        let (runtime, store, lease, progress) =
            (Handle::current(), self.job.service.store.clone(), self.job.claim.lease, self.job.progress.clone());
        let mut stored = Vec::new();
        move |checkpoint| {
            let Ok(json) = serde_json::to_vec(checkpoint) else { return };
            // Only the difference from `previous` is stored. After a failure the database's copy is unknown, so
            // `stored` is left empty and the next checkpoint is stored whole.
            let previous = std::mem::take(&mut stored);
            let save = async {
                store.save_checkpoint(lease, &previous, &json).await?;
                store.is_outranked(lease.job).await
            };
            let saved = runtime.block_on(async { tokio::time::timeout(CHECKPOINT_PATIENCE, save).await });
            match saved.unwrap_or_else(|_| Err(Error::unavailable("the database is slow"))) {
                Ok(false) => stored = json,
                Ok(true) => {
                    tracing::info!(job_id = %lease.job, "giving way to a job of higher priority");
                    progress.cancel();
                }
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
        let progress = self.job.progress.clone();
        let origin = if self.job.claim.feed.is_some() { Origin::Feed } else { Origin::Reference };
        let (store, lease) = (&self.job.service.store, self.job.claim.lease);
        let supplied = persist(|| store.supplied_subtitles(lease.job)).await?;
        let answers = super::answers::of(self.job.service, lease.job).await?;
        let work = self.engine.run(move |pipeline| {
            pipeline.set_cached_answers(answers);
            let dialogue = reference.map(|bytes| read_reference(&bytes, &settings.options, Some(&transcript.language)));
            let pairs = dialogue.map(|dialogue| pair(dialogue, &transcript, &settings, origin));
            // A feed's registry asked for pairs, so their failure fails the job. Other jobs still get their subtitles.
            if let (Some(Err(error)), Origin::Feed) = (pairs.as_ref().map(|pairs| &pairs.paired), origin) {
                return Err(error.clone()).context("reference");
            }
            let (subtitles, removed) = match supplied {
                None => (pipeline.caption(&transcript, &settings, &progress)?, Vec::new()),
                Some(SuppliedSubtitles { body, conform: false }) => {
                    (pipeline.adopt(stored(&body)?, &transcript, &settings), Vec::new())
                }
                Some(SuppliedSubtitles { body, conform: true }) => {
                    let conformed = pipeline.conform(&stored(&body)?, &transcript, &settings, &progress)?;
                    (conformed.subtitles, conformed.removed)
                }
            };
            let ttml = formats::write(&subtitles, Format::Ttml, settings.ttml_dialect())?;
            let success = Success {
                subtitles: serde_json::to_string(&subtitles).map_err(Error::internal)?,
                ttml: String::from_utf8(ttml).map_err(Error::internal)?,
                settings: SavedSettings::of(&settings),
                options: settings.options,
                caption_model: pipeline.versions().caption_model,
                language_model: pipeline.versions().language_model,
                pairs,
            };
            Ok((success, removed))
        });
        let (success, removed) = work.await?;
        if !removed.is_empty() {
            let json = serde_json::to_string(&removed).map_err(Error::internal)?;
            persist(|| store.save_removed_cues(lease, &json)).await?;
        }
        Ok(success)
    }
}
