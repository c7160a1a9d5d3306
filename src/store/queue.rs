//! The job queue in Postgres. A worker claims a job for one step and holds it under a lease, which it renews by
//! heartbeat, so that the job of a worker that dies can be given to another.

use std::time::Duration;

use sqlx::types::Json;
use sqlx::{Postgres, Transaction};
use uuid::Uuid;

use super::Store;
use crate::error::{Error, ErrorKind, Result};
use crate::settings::JobOptions;

/// What a job needs next. Each step has workers of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Step {
    /// The job's `media_url` or its `reference_url` is still to be downloaded.
    Fetch,
    /// Recognition, and then captioning by the same worker.
    Recognise,
    /// Captioning alone: the job has a Transcript, or its programme is text.
    Caption,
    /// The job's live stream is to be subtitled. The workers for `Recognise` take these jobs before any file.
    Live,
}

/// A worker's right to write to a job. `fence` is a fencing token: it rises each time the job is claimed, so an old
/// lease stops working. So does the lease of a job that is cancelled or deleted.
#[derive(Clone, Copy, Debug, sqlx::FromRow)]
pub struct Lease {
    #[sqlx(rename = "id")]
    pub job: Uuid,
    pub(super) fence: i32,
}

impl Lease {
    pub fn lost() -> Error {
        Error::new(ErrorKind::Cancelled, "the job was cancelled, deleted or given to another worker")
    }
}

#[derive(sqlx::FromRow)]
/// A job that a worker has just claimed: its lease, and what the worker needs to run it.
pub struct Claim {
    #[sqlx(flatten)]
    pub lease: Lease,
    pub attempts: i32,
    /// Attempts that ended in an error which a retry could help.
    pub failures: i32,
    pub options: Json<JobOptions>,
    pub transcribed: bool,
    pub media_id: Option<Uuid>,
    pub media_url: Option<String>,
    pub reference: Option<Vec<u8>>,
    pub reference_url: Option<String>,
    pub feed: Option<String>,
    pub title: Option<String>,
    pub live: Option<super::LiveStatus>,
}

/// How far a running job has got.
#[derive(Clone, Debug)]
pub struct ProgressUpdate {
    pub stage: String,
    pub fraction: f32,
    pub seconds_left: Option<f32>,
}

impl Store {
    /// Takes the job of the highest priority among those that wait for `step`, and the oldest among equals.
    ///
    /// Media is fetched only for the next few jobs to be recognised: two for each worker, and two more. So a long queue
    /// neither fills the storage nor splits the bandwidth. A fetch that has already failed does not count among them.
    pub async fn claim(&self, step: Step, lease: Duration) -> Result<Option<Claim>> {
        let query = sqlx::query_as(
            "WITH next AS (
                 SELECT id FROM jobs WHERE NOT (transcribed OR is_text)
                   AND (status = 'queued' AND run_at <= now() OR status = 'running' AND step = 'fetch' AND failures = 0)
                 ORDER BY -priority, id
                 LIMIT (SELECT 2 + 2 * coalesce(sum(slots), 1) FROM workers WHERE alive_until > now()))
             UPDATE jobs SET status = 'running', stage = 'starting', fraction = 0, error = NULL, fence = fence + 1,
                             attempts = attempts + 1, started_at = now(), claimed_for = $1,
                             lease_until = now() + make_interval(secs => $2)
             WHERE id = (SELECT id FROM jobs WHERE status = 'queued' AND step = $1 AND run_at <= now()
                           AND ($1 <> 'fetch' OR transcribed OR is_text OR id IN (SELECT id FROM next))
                         ORDER BY -priority, id LIMIT 1 FOR UPDATE SKIP LOCKED)
             RETURNING id, fence, attempts, failures, transcribed, media_id, media_url, reference, reference_url, feed,
                       title, live,
                       options || jsonb_build_object('vocabulary', vocabulary, 'script', script, 'terms', terms) AS options",
        );
        Ok(query.bind(step).bind(lease.as_secs_f64()).fetch_optional(&self.pool).await?)
    }

    /// Whether a running job should give way to one of higher priority. Idle workers take those first, and then the
    /// running jobs that rank lowest give way, so that one urgent job stops only one other.
    pub async fn is_outranked(&self, job: Uuid) -> Result<bool> {
        let query = sqlx::query_scalar(
            "SELECT (SELECT count(*) FROM jobs WHERE status = 'queued' AND step = 'recognise'
                       AND -priority < -ours.priority AND run_at <= now())
                  > (SELECT count(*) FROM jobs WHERE status = 'running' AND step = 'recognise'
                       AND (-priority, id) > (-ours.priority, ours.id)) + idle_workers()
             FROM jobs ours WHERE id = $1",
        );
        Ok(query.bind(job).fetch_optional(&self.pool).await? == Some(true))
    }

    /// Renews the lease and records progress. False if the lease is lost.
    pub async fn heartbeat(&self, lease: Lease, length: Duration, progress: &ProgressUpdate) -> Result<bool> {
        let query = sqlx::query(
            "UPDATE jobs SET lease_until = now() + make_interval(secs => $3), stage = $4, fraction = $5, seconds_left = $6
             WHERE id = $1 AND fence = $2 AND status = 'running'",
        );
        let query = query.bind(lease.job).bind(lease.fence).bind(length.as_secs_f64());
        let query = query.bind(&progress.stage).bind(progress.fraction).bind(progress.seconds_left);
        Ok(query.execute(&self.pool).await?.rows_affected() == 1)
    }

    /// Begins a transaction that has locked the job's row, or fails if the lease is lost. A worker's writes go through
    /// this, so that one that has been replaced cannot overwrite its successor's.
    pub(super) async fn fenced(&self, lease: Lease) -> Result<Transaction<'static, Postgres>> {
        let mut transaction = self.pool.begin().await?;
        let held = sqlx::query("SELECT FROM jobs WHERE id = $1 AND fence = $2 AND status = 'running' FOR UPDATE");
        match held.bind(lease.job).bind(lease.fence).fetch_optional(&mut *transaction).await? {
            Some(_) => Ok(transaction),
            None => Err(Lease::lost()),
        }
    }

    /// Records that a process is alive, with `slots` workers of which `channels` may follow a live stream. It also
    /// deletes the records that have expired.
    pub async fn announce_workers(&self, id: Uuid, slots: u16, channels: usize, alive_for: Duration) -> Result<()> {
        let query = sqlx::query(
            "WITH forgotten AS (DELETE FROM workers WHERE id IN (
                 SELECT id FROM workers WHERE alive_until < now() AND id <> $1 FOR UPDATE SKIP LOCKED))
             INSERT INTO workers VALUES ($1, $2, now() + make_interval(secs => $3), $4)
             ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until",
        );
        let query = query.bind(id).bind(i32::from(slots)).bind(alive_for.as_secs_f64());
        query.bind(channels as i32).execute(&self.pool).await?;
        Ok(())
    }
}
