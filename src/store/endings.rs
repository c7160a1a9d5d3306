//! The ways that an attempt ends. When the job ends too, its delivery commits with it.

use std::time::Duration;

use serde_json::Value;
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

use super::deliveries::{self, Body};
use super::{Counter, JobStatus, Lease, NewPairs, Standing, Store, counters, pairs};
use crate::corpus::Origin;
use crate::error::Result;
use crate::settings::JobOptions;

const CRASHES_THAT_FAIL_A_JOB: i32 = 3;
/// After the database restarts, workers have this long to renew the leases that ran out while it was away.
const RESTART_GRACE: Duration = Duration::from_secs(3);

pub struct Success {
    /// Subtitles JSON.
    pub subtitles: String,
    pub ttml: String,
    /// With the worker's defaults filled in.
    pub options: JobOptions,
    pub caption_model: Option<String>,
    /// From the job's reference. A feed gets these instead of the TTML.
    pub pairs: Option<NewPairs>,
}

/// Why a job goes back to the queue.
pub enum Setback {
    /// Its worker is stopping, or was cut off from the database. This costs no attempt.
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
    /// `counts` are added to the totals with the result.
    pub async fn succeed(&self, lease: Lease, success: &Success, counts: &[(Counter, String, f64)]) -> Result<()> {
        let mut transaction = self.fenced(lease).await?;
        sqlx::query(
            "WITH saved AS (INSERT INTO revisions (job_id, number, body) VALUES ($1, 1, $2)),
                  owed AS (INSERT INTO previews (job_id) SELECT id FROM jobs
                           WHERE id = $1 AND media_id IS NOT NULL AND models ->> 'asr_model' IS NOT NULL)
             UPDATE jobs SET status = 'succeeded', revision = 1, stage = 'done', fraction = 1, seconds_left = NULL,
                             lease_until = NULL, finished_at = now(), options = $3 - 'vocabulary' - 'script',
                             models = models || jsonb_build_object('caption_model', $4)
             WHERE id = $1",
        )
        .bind(lease.job)
        .bind(&success.subtitles)
        .bind(Json(&success.options))
        .bind(&success.caption_model)
        .execute(&mut *transaction)
        .await?;
        let mut records = None;
        if let Some(new) = &success.pairs {
            records = pairs::save(&mut transaction, lease.job, new).await?.filter(|_| new.origin == Origin::Feed);
        }
        let body = records.as_deref().map_or(Body::Ttml(&success.ttml), Body::Pairs);
        deliveries::enqueue(&mut transaction, lease.job, body).await?;
        let ended = (Counter::JobsEnded, JobStatus::Succeeded.to_string(), 1.0);
        counters::add(&mut transaction, &[counts, &[ended]].concat()).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn fail(&self, lease: Lease, standing: &Standing, problem: &Value) -> Result<()> {
        let mut transaction = self.fenced(lease).await?;
        let query = sqlx::query("UPDATE jobs SET stage = $2, fraction = $3 WHERE id = $1");
        query.bind(lease.job).bind(&standing.stage).bind(standing.fraction).execute(&mut *transaction).await?;
        end_without_subtitles(&mut transaction, lease.job, JobStatus::Failed, problem).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn requeue(&self, lease: Lease, setback: &Setback) -> Result<()> {
        let (problem, wait) = match setback {
            Setback::HandedBack => (None, Duration::ZERO),
            Setback::Failure { problem, wait } => (Some(problem), *wait),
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

/// The caller holds the job's row.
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
    deliveries::enqueue(connection, id, Body::Problem).await?;
    counters::add(connection, &[(Counter::JobsEnded, status.to_string(), 1.0)]).await
}
