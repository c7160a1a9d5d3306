//! Claiming jobs, and the leases that hold them.

use std::time::Duration;

use sqlx::types::Json;
use sqlx::{Postgres, Transaction};
use uuid::Uuid;

use super::Store;
use crate::error::{Error, ErrorKind, Result};
use crate::settings::JobOptions;

/// The right to write to a job. It ends when the job is claimed again, cancelled or deleted.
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
}

/// How far a running job has got.
#[derive(Clone, Debug)]
pub struct Standing {
    pub stage: String,
    pub fraction: f32,
    pub seconds_left: Option<f32>,
}

impl Store {
    /// Takes the queued job of the highest priority, the oldest among equals.
    pub async fn claim(&self, only_transcribed: bool, lease: Duration) -> Result<Option<Claim>> {
        let query = sqlx::query_as(
            "UPDATE jobs SET status = 'running', stage = 'starting', fraction = 0, error = NULL, fence = fence + 1,
                             attempts = attempts + 1, started_at = now(), lease_until = now() + make_interval(secs => $2)
             WHERE id = (SELECT id FROM jobs WHERE status = 'queued' AND run_at <= now() AND (transcribed OR NOT $1)
                         ORDER BY -priority, id LIMIT 1 FOR UPDATE SKIP LOCKED)
             RETURNING id, fence, attempts, failures, transcribed, media_id, media_url, reference, reference_url, feed,
                       options || jsonb_build_object('vocabulary', vocabulary, 'script', script) AS options",
        );
        Ok(query.bind(only_transcribed).bind(lease.as_secs_f64()).fetch_optional(&self.pool).await?)
    }

    /// Renews the lease and records progress. False if the lease is lost.
    pub async fn heartbeat(&self, lease: Lease, length: Duration, standing: &Standing) -> Result<bool> {
        let query = sqlx::query(
            "UPDATE jobs SET lease_until = now() + make_interval(secs => $3), stage = $4, fraction = $5, seconds_left = $6
             WHERE id = $1 AND fence = $2 AND status = 'running'",
        );
        let query = query.bind(lease.job).bind(lease.fence).bind(length.as_secs_f64());
        let query = query.bind(&standing.stage).bind(standing.fraction).bind(standing.seconds_left);
        Ok(query.execute(&self.pool).await?.rows_affected() == 1)
    }

    /// A transaction that holds the job's row, if the lease still stands. Every other write of a worker starts here.
    pub(super) async fn fenced(&self, lease: Lease) -> Result<Transaction<'static, Postgres>> {
        let mut transaction = self.pool.begin().await?;
        let held = sqlx::query("SELECT FROM jobs WHERE id = $1 AND fence = $2 AND status = 'running' FOR UPDATE");
        match held.bind(lease.job).bind(lease.fence).fetch_optional(&mut *transaction).await? {
            Some(_) => Ok(transaction),
            None => Err(Lease::lost()),
        }
    }

    /// Says that a process with `slots` workers is alive, and forgets those that are not.
    pub async fn announce_workers(&self, id: Uuid, slots: u16, alive_for: Duration) -> Result<()> {
        let query = sqlx::query(
            "WITH forgotten AS (DELETE FROM workers WHERE id IN (
                 SELECT id FROM workers WHERE alive_until < now() AND id <> $1 FOR UPDATE SKIP LOCKED))
             INSERT INTO workers VALUES ($1, $2, now() + make_interval(secs => $3))
             ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until",
        );
        query.bind(id).bind(i32::from(slots)).bind(alive_for.as_secs_f64()).execute(&self.pool).await?;
        Ok(())
    }
}
