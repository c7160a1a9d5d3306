//! Hands due deliveries (webhooks that post a job's result) to workers, and records how each try went. The deliveries
//! of one programme to one URL form a stream, which is sent one at a time so that they arrive in order.

use std::time::Duration;

use chrono::{DateTime, Utc};
use sqlx::types::Json;
use uuid::Uuid;

use super::{Counter, DeliveryAttempt, DeliveryStatus, Store, counters, outbox};
use crate::error::Result;

/// A delivery that this process is to try now.
#[derive(sqlx::FromRow)]
pub struct DueDelivery {
    pub id: Uuid,
    /// A fencing token. It rises at each claim or redelivery, so that an earlier try cannot set the status.
    fence: i32,
    stream: Vec<u8>,
    lease_until: DateTime<Utc>,
    pub sequence: i64,
    pub failures: i32,
    pub job_id: Uuid,
    pub external_id: Option<String>,
    pub feed: Option<String>,
    pub event: String,
    /// `None` unless the body is subtitles.
    pub revision: Option<i32>,
    pub url: String,
    /// The URL's scheme, host and port.
    pub origin: String,
    /// The URL without its query.
    pub endpoint: String,
    pub media_type: String,
    pub body: String,
}

/// What follows a try that failed.
#[derive(Clone, Copy)]
pub struct Backoff {
    /// The wait before the next try. With none, the delivery has failed.
    pub wait: Option<Duration>,
    /// How long the whole stream is held back, as by the receiver's `Retry-After`.
    pub pause: Option<Duration>,
}

impl Store {
    /// Claims a due delivery that is first in its stream, and whose origin and endpoint are not `busy`. If this process
    /// dies, the stream is free again after `lease`.
    pub async fn claim_delivery(&self, busy: &[String], lease: Duration) -> Result<Option<DueDelivery>> {
        let query = sqlx::query_as(
            "WITH due AS (
                 SELECT d.id, stream, now() + make_interval(secs => $2) AS lease_until
                 FROM deliveries d JOIN delivery_streams s ON s.id = stream
                 WHERE status = 'pending' AND due_at <= now() AND origin <> ALL($1) AND endpoint <> ALL($1)
                   AND (sending IS NULL OR sending = d.id OR sending_until <= now())
                   AND (paused_until IS NULL OR paused_until <= now())
                   AND NOT EXISTS (SELECT FROM deliveries older WHERE older.stream = d.stream
                                     AND older.sequence < d.sequence AND older.status = 'pending')
                 ORDER BY due_at LIMIT 1 FOR UPDATE OF s, d SKIP LOCKED),
             leased AS (UPDATE delivery_streams s SET sending = due.id, sending_until = lease_until
                        FROM due WHERE s.id = due.stream)
             UPDATE deliveries d SET fence = d.fence + 1, due_at = due.lease_until FROM due, jobs
             WHERE d.id = due.id AND jobs.id = d.job_id
             RETURNING d.id, d.fence, d.stream, due.lease_until, sequence, d.failures, job_id, external_id, feed, event,
                       d.revision, url, origin, endpoint, media_type, body",
        );
        Ok(query.bind(busy).bind(lease.as_secs_f64()).fetch_optional(&self.pool).await?)
    }

    /// Records a try, and frees the stream for the next.
    pub async fn record_attempt(&self, due: &DueDelivery, attempt: &DeliveryAttempt, backoff: Backoff) -> Result<()> {
        let (status, wait) = match (&attempt.error, backoff.wait) {
            (None, _) => (DeliveryStatus::Delivered, None),
            (Some(_), Some(wait)) => (DeliveryStatus::Pending, Some(wait.as_secs_f64())),
            (Some(_), None) => (DeliveryStatus::Failed, None),
        };
        let mut transaction = self.pool.begin().await?;
        let query = sqlx::query(
            "UPDATE delivery_streams SET sending = CASE WHEN sending_until <> $2 THEN sending END,
                                         paused_until = greatest(paused_until, now() + make_interval(secs => $3))
             WHERE id = $1",
        );
        let pause = backoff.pause.map(|pause| pause.as_secs_f64());
        query.bind(&due.stream).bind(due.lease_until).bind(pause).execute(&mut *transaction).await?;
        if status == DeliveryStatus::Delivered && due.revision.is_some() {
            let query = sqlx::query(
                "UPDATE delivery_streams SET held_job = $2, held_revision = $3, held_sequence = $4
                 WHERE id = $1 AND coalesce(held_sequence, 0) <= $4",
            );
            let query = query.bind(&due.stream).bind(due.job_id).bind(due.revision).bind(due.sequence);
            query.execute(&mut *transaction).await?;
        }
        // If a redelivery was asked for during this try, it was waiting for the lease to end, and is due now.
        let query = sqlx::query(
            "UPDATE deliveries SET history = history || $2, due_at = CASE WHEN due_at = $3 THEN now() ELSE due_at END
             WHERE id = $1",
        );
        query.bind(due.id).bind(Json([attempt])).bind(due.lease_until).execute(&mut *transaction).await?;
        // A delivery that was superseded while its request was open is still marked as delivered if it arrived.
        let query = sqlx::query(
            "UPDATE deliveries SET status = $3, due_at = now() + make_interval(secs => $4),
                                   failures = failures + ($3 <> 'delivered')::int
             WHERE id = $1 AND fence = $2 AND (status = 'pending' OR $3 = 'delivered')",
        );
        query.bind(due.id).bind(due.fence).bind(status).bind(wait).execute(&mut *transaction).await?;
        outbox::supersede_outdated(&mut transaction, &due.stream).await?;
        let mut counts = vec![(Counter::DeliveryFailures, String::new(), f64::from(attempt.error.is_some()))];
        if status != DeliveryStatus::Pending {
            counts.push((Counter::DeliveriesEnded, status.to_string(), 1.0));
        }
        counters::add(&mut transaction, &counts).await?;
        Ok(transaction.commit().await?)
    }
}
