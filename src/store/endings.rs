//! Records how an attempt at a job ends. If the job ends too, its delivery is queued in the same transaction.

use std::time::Duration;

use serde_json::Value;
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

use super::outbox::{self, Body};
use super::{
    Counter, Deliver, JobStatus, Lease, NewPairs, ProgressUpdate, SavedSettings, Store, counters, pairs, settings,
};
use crate::corpus::Origin;
use crate::error::Result;
use crate::settings::JobOptions;

const CRASHES_THAT_FAIL_A_JOB: i32 = 3;
/// After the database restarts, workers have this long to renew the leases that ran out while it was away.
const RESTART_GRACE: Duration = Duration::from_secs(3);

/// What a successful attempt produced, for `Store::succeed` to store.
pub struct Success {
    /// Subtitles JSON.
    pub subtitles: String,
    pub ttml: String,
    /// The job's options, with the worker's defaults filled in.
    pub options: JobOptions,
    pub settings: SavedSettings,
    pub caption_model: Option<String>,
    pub language_model: Option<String>,
    /// The training pairs (speech with its subtitles) made from the professional subtitles that came with the job. A
    /// job that came from a feed, a broadcaster's polled list of programmes, delivers these instead of the TTML.
    pub pairs: Option<NewPairs>,
}

/// Why a job goes back to the queue.
pub enum Requeue {
    /// The job is ready for its next step, or gives way to an urgent job, or its worker is stopping or cut off from the
    /// database. This does not count as an attempt.
    HandedBack,
    Failure {
        problem: Value,
        wait: Duration,
    },
}

/// A job taken from a dead worker.
#[derive(sqlx::FromRow)]
pub struct Rescued {
    pub id: Uuid,
    pub failed: bool,
}

impl Store {
    /// Stores the subtitles as revision 1, and queues the preview and the delivery. `counts` are added to the counters
    /// in the same transaction.
    pub async fn succeed(&self, lease: Lease, success: &Success, counts: &[(Counter, String, f64)]) -> Result<()> {
        let mut transaction = self.fenced(lease).await?;
        let settings_hash = settings::save(&mut transaction, &success.settings).await?;
        let deliver: Deliver = sqlx::query_scalar(
            "WITH saved AS (INSERT INTO revisions (job_id, number, body) VALUES ($1, 1, $2)),
                  owed AS (INSERT INTO previews (job_id) SELECT id FROM jobs
                           WHERE (SELECT coalesce(root_id, id) FROM jobs WHERE id = $1) IN (id, root_id)
                             AND media_id IS NOT NULL AND models ->> 'asr_model' IS NOT NULL
                             AND NOT EXISTS (SELECT FROM previews WHERE job_id = jobs.id)
                           ON CONFLICT DO NOTHING)
             UPDATE jobs SET status = 'succeeded', revision = 1, stage = 'done', fraction = 1, seconds_left = NULL,
                             lease_until = NULL, finished_at = now(), settings_hash = $5,
                             options = $3 - 'vocabulary' - 'script' - 'terms',
                             models = models || jsonb_build_object('caption_model', $4, 'language_model', $6)
             WHERE id = $1 RETURNING deliver",
        )
        .bind(lease.job)
        .bind(&success.subtitles)
        .bind(Json(&success.options))
        .bind(&success.caption_model)
        .bind(settings_hash)
        .bind(&success.language_model)
        .fetch_one(&mut *transaction)
        .await?;
        let mut records = None;
        if let Some(new) = &success.pairs {
            records = pairs::save(&mut transaction, lease.job, new).await?.filter(|_| new.origin == Origin::Feed);
        }
        let subtitles = (deliver == Deliver::OnSuccess).then_some(Body::Subtitles { revision: 1, ttml: &success.ttml });
        match records.as_deref().map(Body::Pairs).or(subtitles) {
            Some(body) => outbox::enqueue(&mut transaction, lease.job, body).await?,
            // Nothing is delivered yet, but a pending notice of an earlier failure is now out of date.
            None => outbox::withdraw(&mut transaction, lease.job).await?,
        }
        let ended = (Counter::JobsEnded, JobStatus::Succeeded.to_string(), 1.0);
        counters::add(&mut transaction, &[counts, &[ended]].concat()).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn fail(&self, lease: Lease, progress: &ProgressUpdate, problem: &Value) -> Result<()> {
        let mut transaction = self.fenced(lease).await?;
        let query = sqlx::query("UPDATE jobs SET stage = $2, fraction = $3 WHERE id = $1");
        query.bind(lease.job).bind(&progress.stage).bind(progress.fraction).execute(&mut *transaction).await?;
        end_without_subtitles(&mut transaction, lease.job, JobStatus::Failed, problem).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn requeue(&self, lease: Lease, reason: &Requeue) -> Result<()> {
        let (problem, wait) = match reason {
            Requeue::HandedBack => (None, Duration::ZERO),
            Requeue::Failure { problem, wait } => (Some(problem), *wait),
        };
        let mut transaction = self.fenced(lease).await?;
        let query = sqlx::query(
            "UPDATE jobs SET status = 'queued', stage = 'queued', fraction = 0, seconds_left = NULL, lease_until = NULL,
                             error = $2, run_at = now() + make_interval(secs => $3),
                             attempts = attempts - ($2 IS NULL)::int, failures = failures + ($2 IS NOT NULL)::int
             WHERE id = $1",
        );
        query.bind(lease.job).bind(problem).bind(wait.as_secs_f64()).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Queues one job whose lease ran out or, at its third crash, fails it with `problem`.
    pub async fn rescue(&self, problem: &Value) -> Result<Option<Rescued>> {
        let mut transaction = self.pool.begin().await?;
        let query = sqlx::query_as::<_, Rescued>(
            "UPDATE jobs SET status = 'queued', stage = 'queued', fraction = 0, seconds_left = NULL, lease_until = NULL,
                             crashes = crashes + 1
             WHERE id = (SELECT id FROM jobs WHERE status = 'running' AND lease_until < now()
                           AND pg_postmaster_start_time() < now() - make_interval(secs => $2)
                         LIMIT 1 FOR UPDATE SKIP LOCKED)
             RETURNING id, crashes >= $1 AS failed",
        );
        let query = query.bind(CRASHES_THAT_FAIL_A_JOB).bind(RESTART_GRACE.as_secs_f64());
        let Some(job) = query.fetch_optional(&mut *transaction).await? else { return Ok(None) };
        if job.failed {
            end_without_subtitles(&mut transaction, job.id, JobStatus::Failed, problem).await?;
        }
        counters::add(&mut transaction, &[(Counter::LeasesExpired, String::new(), 1.0)]).await?;
        transaction.commit().await?;
        Ok(Some(job))
    }
}

/// Fails or cancels a job, and queues the notice of it. The caller has locked the job's row.
pub(super) async fn end_without_subtitles(
    connection: &mut PgConnection,
    id: Uuid,
    status: JobStatus,
    problem: &Value,
) -> Result<()> {
    let query = sqlx::query(
        "UPDATE jobs SET status = $2, error = $3 || jsonb_build_object('instance', '/v1/jobs/' || id),
                         seconds_left = NULL, lease_until = NULL, finished_at = now()
         WHERE id = $1",
    );
    query.bind(id).bind(status).bind(problem).execute(&mut *connection).await?;
    outbox::enqueue(connection, id, Body::Problem).await?;
    counters::add(connection, &[(Counter::JobsEnded, status.to_string(), 1.0)]).await
}
