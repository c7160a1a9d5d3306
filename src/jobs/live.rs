//! The operations on a live job, which subtitles a stream as it is broadcast: admitting it, reading its subtitle
//! playlist, adding names to its vocabulary, and stopping it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Caller, Envelope, Job, Problem, ProblemCode, Service, stored};
use crate::error::{Error, Result};
use crate::live::playlist::{self, Published};
use crate::live::{LiveCue, live_language};
use crate::settings::{JobOptions, JobSettings, listed_names};
use crate::store::{JobStatus, LiveStatus, Scope};

/// Names to spell right.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Names {
    pub names: Vec<String>,
}

/// Refuses what a live job cannot have.
pub(super) fn check(request: &Envelope, settings: &JobSettings) -> Result<()> {
    if request.media_url.is_none() {
        return Err(Error::invalid("live: a live job needs a media_url"));
    }
    let has_text = [&request.reference, &request.reference_url, &request.subtitles].into_iter().any(Option::is_some);
    if has_text || request.reference_file.is_some() || request.subtitles_file.is_some() {
        return Err(Error::invalid("live: a live job takes neither a reference nor subtitles"));
    }
    live_language(settings).map(drop)
}

fn has_finished(status: JobStatus) -> bool {
    !matches!(status, JobStatus::Queued | JobStatus::Running)
}

impl Service {
    /// Refuses a live job unless a channel (a worker's capacity for one live stream) is free, since a live job cannot
    /// wait in the queue.
    pub async fn check_channels(&self) -> Result<(), Problem> {
        let (channels, taken) = self.store.live_channels().await?;
        if taken >= channels {
            return Err(ProblemCode::Unavailable.because(format_args!(
                "no worker can take a live job now: the workers can follow {channels}, and have {taken}. Start another"
            )));
        }
        Ok(())
    }

    /// A live job's status, for a caller who may read it.
    pub async fn live_status(&self, caller: &Caller, id: Uuid) -> Result<JobStatus, Problem> {
        caller.require(Scope::Read)?;
        let row = self.row(id).await?;
        row.live.map(|_| row.status).ok_or_else(not_live)
    }

    pub async fn live_playlist(&self, caller: &Caller, id: Uuid) -> Result<String, Problem> {
        let has_ended = has_finished(self.live_status(caller, id).await?);
        let kept = self.store.live_segments(id, None).await?;
        let mut segments = kept.iter().map(|json| stored(json)).collect::<Result<Vec<Published>>>()?;
        if let Some(last) = segments.last().map(|last| last.segment.clone()) {
            segments.retain(|one| last.sequence - one.segment.sequence < last.listed as u64);
        }
        Ok(playlist::m3u8(&segments, has_ended))
    }

    /// `name` is a segment's file, such as `12.vtt`.
    pub async fn live_segment(&self, caller: &Caller, id: Uuid, name: &str) -> Result<String, Problem> {
        self.live_status(caller, id).await?;
        let missing = || ProblemCode::NotFound.because("there is no such file");
        let sequence = name.strip_suffix(".vtt").and_then(|number| number.parse().ok()).ok_or_else(missing)?;
        let segment: Published =
            stored(&self.store.live_segments(id, Some(sequence)).await?.pop().ok_or_else(missing)?)?;
        let cues = self.store.live_cues(id, segment.start.seconds(), segment.end().seconds()).await?;
        let cues = cues.iter().map(|json| stored::<LiveCue>(json).map(|live| live.cue));
        Ok(segment.vtt(cues.collect::<Result<_>>()?)?)
    }

    /// Stops a live job. Stopping it twice is no error.
    pub async fn stop(&self, caller: &Caller, id: Uuid) -> Result<Job, Problem> {
        self.job_to_steer(caller, id).await?.live.ok_or_else(not_live)?;
        self.store.stop_live(id).await?;
        let job = self.document(id).await?;
        if job.live == Some(LiveStatus::OnAir) {
            return Err(ProblemCode::Conflict.because(format_args!("the job has already {}", job.status)));
        }
        tracing::info!(job_id = %id, "live job stopped");
        Ok(job)
    }

    /// Adds names to a live job's vocabulary, and returns the whole of it.
    pub async fn add_names(&self, caller: &Caller, id: Uuid, Names { names }: Names) -> Result<Names, Problem> {
        caller.require(Scope::Read)?;
        caller.require(Scope::Review).or_else(|_| caller.require(Scope::Submit))?;
        let row = self.row(id).await?;
        if row.live != Some(LiveStatus::OnAir) || has_finished(row.status) {
            return Err(ProblemCode::Conflict.because("names can be added only to a live job that is on the air"));
        }
        if names.iter().any(|name| name.contains('\0')) {
            return Err(Error::invalid("names: holds a NUL character").into());
        }
        let old = self.store.job_options(id).await?.and_then(|options| options.vocabulary);
        let (listed, mut new) = (listed_names(old.as_deref().unwrap_or_default()), listed_names(&names.join("\n")));
        let mut known: std::collections::HashSet<String> = listed.iter().cloned().collect();
        new.retain(|name| known.insert(name.clone()));
        let all = [&listed[..], &new[..]].concat();
        JobSettings::resolve(JobOptions { vocabulary: Some(all.join("\n")), ..JobOptions::default() }, &self.config)?;
        if !new.is_empty() {
            self.store.add_names(id, old.as_deref(), &listed.join("\n"), &new.join("\n")).await?;
        }
        Ok(Names { names: all })
    }
}

fn not_live() -> Problem {
    ProblemCode::Conflict.because("the job is not live")
}
