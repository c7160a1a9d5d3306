//! Stores a live job's output (its events, playlist segments and passages of recognised words), and the state from
//! which another worker can resume its stream. Clients read only what is committed here, so a cue that a dying worker
//! did not store was never sent.

use std::time::Duration;

use serde::Serialize;
use uuid::Uuid;

use super::{JobStatus, Lease, Store};
use crate::error::{Error, Result};
use crate::live::playlist::Published;
use crate::live::{LiveEvent, Update};

/// A client that is far behind gets the events this many at a time.
const EVENTS_A_PAGE: i64 = 500;

/// Whether a live job still follows its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, sqlx::Type, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum LiveStatus {
    OnAir,
    Ended,
}

#[derive(sqlx::FromRow)]
/// A live job's `live::State` as last saved, from which a worker resumes the stream.
pub struct SavedState {
    /// How many updates have been stored.
    pub updates: i64,
    /// The state, as JSON.
    pub body: String,
    /// The seconds since it was saved.
    pub age: f64,
}

#[derive(sqlx::FromRow)]
pub struct EventRow {
    pub number: i64,
    pub name: String,
    pub body: String,
}

fn json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}

impl Store {
    /// Stores the update of that number, from 1. Safe to repeat when the answer to a commit was lost.
    pub async fn save_live_update(&self, lease: Lease, number: i64, update: &Update) -> Result<()> {
        let mut transaction = self.fenced(lease).await?;
        let state = sqlx::query(
            "INSERT INTO live_states VALUES ($1, $2, $3) ON CONFLICT (job_id)
             DO UPDATE SET updates = $2, body = $3, saved_at = now() WHERE live_states.updates < $2",
        );
        let state = state.bind(lease.job).bind(number).bind(json(&update.state)?);
        if state.execute(&mut *transaction).await?.rows_affected() == 0 {
            return Ok(());
        }
        if !update.passage.is_empty() {
            // Progress resets the job's count of crashes: over hours of streaming, workers may die for reasons of their
            // own.
            let passage = sqlx::query(
                "WITH forgiven AS (UPDATE jobs SET crashes = 0, failures = 0 WHERE id = $1 AND crashes + failures > 0)
                 INSERT INTO live_passages VALUES ($1, $2, $3)",
            );
            passage.bind(lease.job).bind(number).bind(json(&update.passage)?).execute(&mut *transaction).await?;
        }
        for event in &update.events {
            let cue = if let LiveEvent::Cue(live) = event { Some(&live.cue) } else { None };
            let query = sqlx::query(
                "INSERT INTO live_events
                 SELECT $1, coalesce(max(number), 0) + 1, $2, $3, $4, $5 FROM live_events WHERE job_id = $1",
            );
            let query = query.bind(lease.job).bind(<&str>::from(event)).bind(json(event)?);
            let query = query.bind(cue.map(|cue| cue.start.seconds())).bind(cue.map(|cue| cue.end.seconds()));
            query.execute(&mut *transaction).await?;
        }
        for published @ Published { segment, .. } in &update.segments {
            // A segment stays available for a playlist's length after it has left the playlist (RFC 8216, 6.2.2).
            let query = sqlx::query(
                "WITH expired AS (DELETE FROM live_segments WHERE job_id = $1 AND sequence < $2 - 2 * $4)
                 INSERT INTO live_segments VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
            );
            let query = query.bind(lease.job).bind(segment.sequence as i64).bind(json(published)?);
            query.bind(segment.listed as i64).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn live_state(&self, job: Uuid) -> Result<Option<SavedState>> {
        let query = sqlx::query_as(
            "SELECT updates, body, extract(epoch FROM now() - saved_at)::float8 AS age FROM live_states WHERE job_id = $1",
        );
        Ok(query.bind(job).fetch_optional(&self.pool).await?)
    }

    pub async fn live_passages(&self, job: Uuid) -> Result<Vec<String>> {
        let query = sqlx::query_scalar("SELECT body FROM live_passages WHERE job_id = $1 ORDER BY number");
        Ok(query.bind(job).fetch_all(&self.pool).await?)
    }

    /// Deletes a live job's passages. Call this once they have been joined and stored as its Transcript.
    pub async fn forget_live_passages(&self, job: Uuid) -> Result<()> {
        sqlx::query("DELETE FROM live_passages WHERE job_id = $1").bind(job).execute(&self.pool).await?;
        Ok(())
    }

    /// The status of a live job. `None` if there is no such job, or it is not live.
    pub async fn live_job_status(&self, job: Uuid) -> Result<Option<JobStatus>> {
        let query = sqlx::query_scalar("SELECT status FROM jobs WHERE id = $1 AND live IS NOT NULL");
        Ok(query.bind(job).fetch_optional(&self.pool).await?)
    }

    /// The first events after the one of that number. A negative number counts back from the latest.
    pub async fn live_events(&self, job: Uuid, after: i64) -> Result<Vec<EventRow>> {
        let query = sqlx::query_as(
            "SELECT number, name, body FROM live_events WHERE job_id = $1
               AND number > $2 + (SELECT coalesce(max(number), 0) FROM live_events WHERE job_id = $1 AND $2 < 0)
             ORDER BY number LIMIT $3",
        );
        Ok(query.bind(job).bind(after).bind(EVENTS_A_PAGE).fetch_all(&self.pool).await?)
    }

    /// The JSON of each cue that is on screen at any time between `start` and `end`, which are in seconds.
    pub async fn live_cues(&self, job: Uuid, start: f64, end: f64) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "SELECT body FROM live_events WHERE job_id = $1 AND cue_end > $2 AND cue_start < $3 ORDER BY cue_end",
        );
        Ok(query.bind(job).bind(start).bind(end).fetch_all(&self.pool).await?)
    }

    /// The segments that are kept, in order, or only the one of that sequence number.
    pub async fn live_segments(&self, job: Uuid, only: Option<i64>) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "SELECT body FROM live_segments WHERE job_id = $1 AND sequence = coalesce($2, sequence) ORDER BY sequence",
        );
        Ok(query.bind(job).bind(only).fetch_all(&self.pool).await?)
    }

    /// Takes a job off the air, for a client. Its worker finds out within a second.
    pub async fn stop_live(&self, job: Uuid) -> Result<()> {
        let query = sqlx::query(
            "UPDATE jobs SET live = 'ended', run_at = now() WHERE id = $1 AND live = 'on_air' AND finished_at IS NULL",
        );
        query.bind(job).execute(&self.pool).await?;
        Ok(())
    }

    /// Takes a job off the air, for the worker whose stream has ended.
    pub async fn end_live(&self, lease: Lease) -> Result<()> {
        let mut transaction = self.fenced(lease).await?;
        sqlx::query("UPDATE jobs SET live = 'ended' WHERE id = $1").bind(lease.job).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Whether a job has been taken off the air, and its vocabulary unless that is still `known_bytes` long.
    pub async fn live_controls(&self, job: Uuid, known_bytes: usize) -> Result<(bool, Option<String>)> {
        let query = sqlx::query_as(
            "SELECT live = 'ended', CASE WHEN octet_length(vocabulary) <> $2 THEN vocabulary END FROM jobs WHERE id = $1",
        );
        Ok(query.bind(job).bind(known_bytes as i64).fetch_optional(&self.pool).await?.unwrap_or_default())
    }

    /// Appends `names`, one a line, to a job's vocabulary. If the vocabulary still equals `old`, it is first replaced
    /// by `listed`, which is the same vocabulary written with one name a line.
    pub async fn add_names(&self, job: Uuid, old: Option<&str>, listed: &str, names: &str) -> Result<()> {
        let query = sqlx::query(
            "UPDATE jobs SET vocabulary = concat_ws(E'\\n', CASE WHEN vocabulary = $2 THEN $3 ELSE vocabulary END, $4)
             WHERE id = $1",
        );
        query.bind(job).bind(old).bind(listed).bind(names).execute(&self.pool).await?;
        Ok(())
    }

    /// How many live streams the living workers can follow, and how many jobs are on the air or waiting to be.
    pub async fn live_channels(&self) -> Result<(i64, i64)> {
        let query = sqlx::query_as(
            "SELECT (SELECT coalesce(sum(channels), 0) FROM workers WHERE alive_until > now()),
                    (SELECT count(*) FROM jobs WHERE step = 'live' AND status IN ('queued', 'running'))",
        );
        Ok(query.fetch_one(&self.pool).await?)
    }

    /// Whether a running job should give its worker to a live job. For each `turn` that a live job has waited, one more
    /// running job should, starting with the one that ranks lowest.
    pub async fn must_yield_to_live(&self, job: Uuid, turn: Duration) -> Result<bool> {
        let query = sqlx::query_scalar(
            "SELECT EXISTS (
                 SELECT FROM jobs WHERE status = 'queued' AND step = 'live' AND run_at < now() - make_interval(secs => $2)
                   * (SELECT count(*) FROM jobs WHERE status = 'running' AND claimed_for = 'recognise'
                        AND (-priority, id) >= (-ours.priority, ours.id)))
             FROM jobs ours WHERE id = $1 AND claimed_for = 'recognise'",
        );
        Ok(query.bind(job).bind(turn.as_secs_f64()).fetch_optional(&self.pool).await? == Some(true))
    }
}
