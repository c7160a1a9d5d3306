//! The transactional outbox. A delivery (a webhook that posts a job's result to its callback URL) is queued in the same
//! transaction as the change that it reports, so that none is lost in a crash.
//!
//! The deliveries of one programme to one URL form a stream, and each has a higher sequence number than the one before.
//! Locks are taken in this order: the job, the stream, its deliveries.

use sqlx::PgConnection;
use uuid::Uuid;

use super::Store;
use crate::corpus::PAIRS_MEDIA_TYPE;
use crate::error::Result;
use crate::formats::Format;

pub(super) enum Body<'a> {
    Subtitles {
        revision: i32,
        ttml: &'a str,
    },
    /// Training pairs, as JSON Lines. Newer subtitles do not supersede them.
    Pairs(&'a str),
    /// The job's problem document, if it failed or was cancelled.
    Problem,
}

/// What came of asking for a job's latest delivery again.
pub enum Redelivery {
    Queued,
    /// The job has not ended, or awaits its first approval.
    NothingToSend,
    /// That job's subtitles of the same programme are newer.
    ReplacedBy(Uuid),
    /// This revision was approved and never queued, so it is the one to send.
    Unsent(i32),
}

/// Locks the job's stream, and makes it if need be. `None` if the job has no callback.
async fn lock_stream(connection: &mut PgConnection, job: Uuid) -> Result<Option<Vec<u8>>> {
    let query = sqlx::query_scalar(
        "INSERT INTO delivery_streams (id)
         SELECT delivery_stream(external_id, root_id, id, callback_url) FROM jobs
         WHERE id = $1 AND callback_url IS NOT NULL
         ON CONFLICT (id) DO UPDATE SET sequence = delivery_streams.sequence RETURNING id",
    );
    Ok(query.bind(job).fetch_optional(connection).await?)
}

/// Takes the stream's next sequence number, for a job's subtitles if `subtitles_job` is given.
/// Numbers follow the clock, in microseconds, so that they keep rising after a backup is restored.
async fn next_sequence(connection: &mut PgConnection, stream: &[u8], subtitles_job: Option<Uuid>) -> Result<i64> {
    let query = sqlx::query_scalar(
        "WITH next AS (SELECT greatest(sequence + 1, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint) AS number
                       FROM delivery_streams WHERE id = $1)
         UPDATE delivery_streams SET sequence = number, subtitles_job = coalesce($2, subtitles_job),
                subtitles_sequence = CASE WHEN $2 IS NULL THEN subtitles_sequence ELSE number END
         FROM next WHERE id = $1 RETURNING sequence",
    );
    Ok(query.bind(stream).bind(subtitles_job).fetch_one(connection).await?)
}

/// Queues a delivery in place of the job's pending ones. The caller has locked the job's row. A revision that is
/// already the stream's newest, and has not failed, is not queued twice.
pub(super) async fn enqueue(connection: &mut PgConnection, job: Uuid, body: Body<'_>) -> Result<()> {
    let Some(stream) = lock_stream(connection, job).await? else { return Ok(()) };
    let (media_type, text, revision) = match body {
        Body::Subtitles { revision, ttml } => (Format::Ttml.media_type(), Some(ttml), Some(revision)),
        Body::Pairs(records) => (PAIRS_MEDIA_TYPE, Some(records), None),
        Body::Problem => ("application/problem+json", None, None),
    };
    let same = sqlx::query(
        "SELECT FROM deliveries d JOIN delivery_streams s ON s.id = d.stream AND s.subtitles_sequence = d.sequence
         WHERE job_id = $1 AND revision = $2 AND status IN ('pending', 'delivered')",
    );
    if same.bind(job).bind(revision).fetch_optional(&mut *connection).await?.is_some() {
        return Ok(());
    }
    withdraw(connection, job).await?;
    let sequence = next_sequence(connection, &stream, revision.map(|_| job)).await?;
    let query = sqlx::query(
        "INSERT INTO deliveries (job_id, event, url, stream, sequence, revision, media_type, body)
         SELECT id, 'job.' || status, callback_url, $2, $3, $4, $5, coalesce($6, error::text) FROM jobs WHERE id = $1",
    );
    let query = query.bind(job).bind(&stream).bind(sequence).bind(revision).bind(media_type).bind(text);
    query.execute(&mut *connection).await?;
    supersede_outdated(connection, &stream).await
}

/// Supersedes the job's pending subtitles and notices.
pub(super) async fn withdraw(connection: &mut PgConnection, job: Uuid) -> Result<()> {
    let query = sqlx::query(
        "UPDATE deliveries SET status = 'superseded', due_at = NULL
         WHERE job_id = $1 AND status = 'pending' AND media_type <> $2",
    );
    query.bind(job).bind(PAIRS_MEDIA_TYPE).execute(connection).await?;
    Ok(())
}

/// Gives up the pending deliveries that have failed at least once and are older than the stream's newest subtitles, so
/// that they do not hold those back. One not yet tried stays, so every job's result gets one try.
pub(super) async fn supersede_outdated(connection: &mut PgConnection, stream: &[u8]) -> Result<()> {
    let query = sqlx::query(
        "UPDATE deliveries d SET status = 'superseded', due_at = NULL FROM delivery_streams s
         WHERE s.id = $1 AND d.stream = $1 AND status = 'pending' AND failures > 0
           AND d.sequence < s.subtitles_sequence AND media_type <> $2",
    );
    query.bind(stream).bind(PAIRS_MEDIA_TYPE).execute(connection).await?;
    Ok(())
}

/// Removes a job's deliveries, and their stream unless another job has some in it.
pub(super) async fn remove(connection: &mut PgConnection, job: Uuid) -> Result<()> {
    let Some(stream) = lock_stream(connection, job).await? else { return Ok(()) };
    sqlx::query("DELETE FROM deliveries WHERE job_id = $1").bind(job).execute(&mut *connection).await?;
    let query = sqlx::query(
        "DELETE FROM delivery_streams WHERE id = $1 AND NOT EXISTS (SELECT FROM deliveries WHERE stream = $1)",
    );
    query.bind(stream).execute(connection).await?;
    Ok(())
}

#[derive(sqlx::FromRow)]
struct LatestDelivery {
    id: Uuid,
    revision: Option<i32>,
    sequence: i64,
    is_last_in_stream: bool,
    replaced_by: Option<Uuid>,
}

impl Store {
    /// Makes the job's latest delivery due now, with all its retries ahead of it again.
    pub async fn redeliver(&self, job: Uuid) -> Result<Redelivery> {
        let mut transaction = self.pool.begin().await?;
        let approved = sqlx::query_scalar("SELECT approved_revision FROM jobs WHERE id = $1 FOR UPDATE");
        let approved: Option<i32> = approved.bind(job).fetch_optional(&mut *transaction).await?.flatten();
        let Some(stream) = lock_stream(&mut transaction, job).await? else { return Ok(Redelivery::NothingToSend) };
        let query = sqlx::query_as::<_, LatestDelivery>(
            "SELECT d.id, d.revision, d.sequence, d.sequence = s.sequence AS is_last_in_stream,
                    CASE WHEN d.sequence < subtitles_sequence AND media_type <> $2 THEN subtitles_job END AS replaced_by
             FROM deliveries d JOIN jobs ON jobs.id = job_id JOIN delivery_streams s ON s.id = stream
             WHERE job_id = $1 AND event = 'job.' || jobs.status ORDER BY d.created_at DESC LIMIT 1",
        );
        let latest = query.bind(job).bind(PAIRS_MEDIA_TYPE).fetch_optional(&mut *transaction).await?;
        let Some(latest) = latest else { return Ok(Redelivery::NothingToSend) };
        if let Some(newer) = latest.replaced_by {
            return Ok(Redelivery::ReplacedBy(newer));
        }
        if let Some(approved) = approved.filter(|_| approved > latest.revision) {
            return Ok(Redelivery::Unsent(approved));
        }
        let sequence = if latest.is_last_in_stream {
            latest.sequence
        } else {
            next_sequence(&mut transaction, &stream, latest.revision.map(|_| job)).await?
        };
        // If a request for this delivery is still open, it becomes due only when that request ends.
        let query = sqlx::query(
            "WITH stream AS (UPDATE delivery_streams SET paused_until = NULL WHERE id = $1
                             RETURNING CASE WHEN sending = $2 THEN sending_until END AS open_until)
             UPDATE deliveries SET status = 'pending', due_at = greatest(now(), open_until), sequence = $3,
                                   failures = 0, fence = fence + 1
             FROM stream WHERE id = $2",
        );
        query.bind(stream).bind(latest.id).bind(sequence).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(Redelivery::Queued)
    }

    /// Queues a revision, if it is still the job's approved one.
    pub async fn deliver_approved(&self, job: Uuid, revision: i32, ttml: &str) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let query = sqlx::query("SELECT FROM jobs WHERE id = $1 AND approved_revision = $2 FOR UPDATE");
        if query.bind(job).bind(revision).fetch_optional(&mut *transaction).await?.is_some() {
            enqueue(&mut transaction, job, Body::Subtitles { revision, ttml }).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// The jobs whose pending delivery is older than their approved revision.
    pub async fn jobs_sending_outdated_subtitles(&self) -> Result<Vec<Uuid>> {
        let query = sqlx::query_scalar(
            "SELECT job_id FROM deliveries d JOIN jobs ON jobs.id = job_id
             WHERE d.status = 'pending' AND d.revision < approved_revision",
        );
        Ok(query.fetch_all(&self.pool).await?)
    }
}
