//! A job as clients see it. It holds no secret and no path of the server.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Problem, ProblemCode, Service, public_name, without_secrets};
use crate::error::Result;
use crate::messages::Locale;
use crate::outbound::redact;
use crate::pipeline::ModelVersions;
use crate::settings::JobOptions;
use crate::store::{Deliver, DeliveryStatus, JobRow, JobStatus, LiveStatus, Pairing, Step, Throughput};

#[derive(Serialize, ToSchema)]
pub struct Job {
    pub id: Uuid,
    pub status: JobStatus,
    pub progress: JobProgress,
    /// Null unless the job's programme is a live stream.
    pub live: Option<LiveStatus>,
    /// Why the job failed, or that it was cancelled.
    pub error: Option<Problem>,
    /// The job's place in the queue, from 1, while it is queued.
    pub queue_position: Option<i64>,
    /// An estimate of the time until the job ends; null until there is something to base it on.
    pub seconds_left: Option<f64>,
    /// Set while the job waits after an error that a retry may help.
    pub retry: Option<Retry>,
    /// How many times a worker took the job, not counting those when it handed the job back.
    pub attempts: i32,
    pub title: Option<String>,
    pub external_id: Option<String>,
    pub priority: i32,
    /// The job's options, with the operator's defaults filled in, and without `vocabulary`, `script` and `terms`.
    pub options: JobOptions,
    pub media: Media,
    /// Only the URL's origin is shown, since the rest may hold a token.
    pub callback_url: Option<String>,
    pub deliver: Deliver,
    /// The state of the latest delivery of the job's present result: its subtitles, or why it has none.
    pub delivery: Option<DeliveryStatus>,
    /// The revision that the receiver holds. Null if it holds none of this job's.
    pub delivered_revision: Option<i32>,
    /// The job whose subtitles of the same programme the receiver has taken since.
    pub replaced_by: Option<Uuid>,
    /// The latest revision of the subtitles.
    pub revision: Option<i32>,
    /// The latest revision that was approved.
    pub approved_revision: Option<i32>,
    /// Null until the job's reference, or an approved revision, has been paired with its speech.
    pub pairing: Option<Pairing>,
    pub models: ModelVersions,
    /// The job that this one was recaptioned from.
    pub parent_id: Option<Uuid>,
    pub feed: Option<String>,
    /// The name of the key that made the job.
    pub submitted_by: Option<String>,
    pub created_at: DateTime<Utc>,
    /// When the latest attempt began.
    pub started_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
}

#[derive(Serialize, ToSchema)]
pub struct JobProgress {
    /// `queued`, `starting`, `fetching` (the programme), `downloading` or `converting` (a model, on first use),
    /// `recognising`, `live`, `captioning` or `done`. A job that failed shows where.
    pub stage: String,
    /// How much of the stage is done, from 0 to 1.
    pub fraction: f32,
}

#[derive(Serialize, ToSchema)]
pub struct Retry {
    /// When the job will be tried again. Null once the wait is over.
    pub at: Option<DateTime<Utc>>,
    pub cause: Problem,
}

#[derive(Serialize, ToSchema)]
pub struct Media {
    /// Only the URL's origin is shown, since the rest may hold a token.
    pub url: Option<String>,
    pub bytes: Option<i64>,
    /// The programme's length in seconds, once it has been recognised.
    pub duration: Option<f64>,
    /// Whether the programme is stored: false before it is fetched and after it expires.
    pub stored: bool,
}

pub(super) fn no_such_job() -> Problem {
    ProblemCode::NotFound.because("there is no such job")
}

impl Service {
    pub(super) async fn row(&self, id: Uuid) -> Result<JobRow, Problem> {
        self.store.job(id).await?.ok_or_else(no_such_job)
    }

    pub(super) async fn document(&self, id: Uuid) -> Result<Job, Problem> {
        self.documents(vec![self.row(id).await?]).await?.pop().ok_or_else(no_such_job)
    }

    pub(super) async fn documents(&self, rows: Vec<JobRow>) -> Result<Vec<Job>> {
        let queued = rows.iter().filter(|row| row.status == JobStatus::Queued);
        let queued: Vec<_> = queued.map(|row| (row.priority, row.id)).collect();
        let positions = self.store.queue_positions(&queued).await?;
        let unpaced = rows.iter().any(|row| row.finished_at.is_none() && row.seconds_left.is_none());
        let pace = if unpaced { self.store.pace().await? } else { Throughput::default() };
        Ok(rows.into_iter().map(|row| Job::new(positions.get(&row.id).copied(), row, &pace)).collect())
    }
}

impl Job {
    fn new(queue_position: Option<i64>, row: JobRow, pace: &Throughput) -> Self {
        let problem = row.error.and_then(|problem| serde_json::from_value::<Problem>(problem).ok());
        let problem = problem.map(|problem| problem.worded(Locale::current()));
        let (error, retry) = match row.status {
            JobStatus::Queued => (None, problem.map(|cause| Retry { at: row.retry_at, cause })),
            _ => (problem, None),
        };
        let seconds_left = match (row.seconds_left, row.status) {
            (Some(seconds), _) => Some(seconds.into()),
            // The pace of recent recognitions cannot estimate a job that needs no recognition, nor one that waits for a
            // retry.
            _ if matches!(row.step, Step::Caption | Step::Live) || row.retry_at.is_some() => None,
            (_, JobStatus::Running) => pace.job_seconds,
            _ => queue_position.and_then(|position| wait(position, pace)),
        };
        let (mut options, mut models) = (row.options.0, row.models.0);
        for model in [&mut options.asr_model, &mut options.caption_model].into_iter().flatten() {
            *model = public_name(model).into();
        }
        for version in [&mut models.asr_model, &mut models.caption_model].into_iter().flatten() {
            *version = without_secrets(version);
        }
        Self {
            id: row.id,
            status: row.status,
            progress: JobProgress { stage: row.stage, fraction: row.fraction },
            live: row.live,
            error,
            queue_position,
            seconds_left: seconds_left.map(f64::ceil),
            retry,
            attempts: row.attempts,
            title: row.title,
            external_id: row.external_id,
            priority: row.priority,
            options,
            media: Media {
                url: row.media_url.as_deref().map(redact),
                bytes: row.media_bytes,
                duration: row.duration,
                stored: row.media_id.is_some(),
            },
            callback_url: row.callback_url.as_deref().map(redact),
            deliver: row.deliver,
            approved_revision: row.approved_revision,
            delivery: row.delivery,
            delivered_revision: row.delivered_revision,
            replaced_by: row.replaced_by,
            revision: row.revision,
            pairing: row.pairing.map(|pairing| pairing.0),
            models,
            parent_id: row.parent_id,
            feed: row.feed,
            submitted_by: row.submitted_by,
            created_at: row.created_at,
            started_at: row.started_at,
            finished_at: row.finished_at,
        }
    }
}

/// Estimates the seconds until a queued job ends. The workers first share the running jobs and those ahead in the
/// queue, and then this one runs.
fn wait(position: i64, pace: &Throughput) -> Option<f64> {
    let job_seconds = pace.job_seconds.filter(|_| pace.slots > 0)?;
    Some((pace.running_seconds + (pace.starting + position - 1) as f64 * job_seconds) / pace.slots as f64 + job_seconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_is_the_work_ahead_shared_among_the_workers_and_then_the_job() {
        let pace = Throughput { slots: 2, running_seconds: 100.0, starting: 1, job_seconds: Some(300.0) };
        assert_eq!(wait(3, &pace), Some((100.0 + 3.0 * 300.0) / 2.0 + 300.0));
        assert_eq!(wait(3, &Throughput { slots: 0, ..pace }), None);
    }
}
