//! The outbox: what is to be posted to whom, and how each try went.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Counter, Store, counters};
use crate::corpus::PAIRS_MEDIA_TYPE;
use crate::error::Result;
use crate::formats::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, sqlx::Type, strum::Display, ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum DeliveryStatus {
    Pending,
    Delivered,
    /// Every try failed.
    Failed,
    /// The job ended again, or a later revision was approved, before this could be delivered.
    Superseded,
}

/// One try at a delivery.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DeliveryAttempt {
    pub at: DateTime<Utc>,
    pub seconds: f64,
    /// The receiver's HTTP status, if it answered.
    pub status: Option<u16>,
    /// Null if it was delivered.
    pub error: Option<String>,
}

/// A result to be posted to a job's `callback_url`.
#[derive(Serialize, sqlx::FromRow, ToSchema)]
pub struct Delivery {
    /// The `webhook-id` of every try.
    pub id: Uuid,
    /// `job.succeeded`, `job.failed` or `job.cancelled`.
    pub event: String,
    pub revision: Option<i32>,
    /// Cut to its origin, since the rest may hold a token.
    pub url: String,
    pub status: DeliveryStatus,
    #[sqlx(json, rename = "history")]
    pub attempts: Vec<DeliveryAttempt>,
    pub created_at: DateTime<Utc>,
    #[sqlx(rename = "due_at")]
    pub next_attempt_at: Option<DateTime<Utc>>,
}

/// A delivery that this process is to try now.
#[derive(sqlx::FromRow)]
pub struct DueDelivery {
    pub id: Uuid,
    fence: i32,
    pub failures: i32,
    pub job_id: Uuid,
    pub external_id: Option<String>,
    pub feed: Option<String>,
    pub event: String,
    /// `None` unless the body is subtitles.
    pub revision: Option<i32>,
    pub url: String,
    pub origin: String,
    pub endpoint: String,
    pub media_type: String,
    pub body: String,
}

pub(super) enum Body<'a> {
    Ttml(&'a str),
    /// JSON Lines. They wait for no approval.
    Pairs(&'a str),
    /// The job's own.
    Problem,
}

/// Adds the delivery for a job that has just ended or been approved, if one is owed.
pub(super) async fn enqueue(connection: &mut PgConnection, job: Uuid, body: Body<'_>) -> Result<()> {
    let (media_type, text) = match body {
        Body::Ttml(ttml) => (Format::Ttml.media_type(), Some(ttml)),
        Body::Pairs(records) => (PAIRS_MEDIA_TYPE, Some(records)),
        Body::Problem => ("application/problem+json", None),
    };
    let query = sqlx::query(
        "WITH outdated AS (UPDATE deliveries SET status = 'superseded', due_at = NULL
                           WHERE job_id = $1 AND status = 'pending')
         INSERT INTO deliveries (job_id, event, revision, url, media_type, body)
         SELECT id, 'job.' || status, CASE WHEN $4 THEN revision END, callback_url, $2, coalesce($3, error::text)
         FROM jobs WHERE id = $1 AND callback_url IS NOT NULL
           AND (NOT $4 OR deliver = 'on_success' OR approved_revision = revision)",
    );
    query.bind(job).bind(media_type).bind(text).bind(matches!(body, Body::Ttml(_))).execute(connection).await?;
    Ok(())
}

impl Store {
    /// Takes a due delivery whose origin and endpoint are not `busy`. If this process dies, it is due again after `hold`.
    pub async fn claim_delivery(&self, busy: &[String], hold: Duration) -> Result<Option<DueDelivery>> {
        let query = sqlx::query_as(
            "UPDATE deliveries d SET fence = d.fence + 1, due_at = now() + make_interval(secs => $2) FROM jobs
             WHERE jobs.id = d.job_id AND d.id = (
                 SELECT id FROM deliveries
                 WHERE status = 'pending' AND due_at <= now() AND origin <> ALL($1) AND endpoint <> ALL($1)
                 ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
             RETURNING d.id, d.fence, d.failures, job_id, external_id, feed, event, d.revision, url, origin, endpoint,
                       media_type, body",
        );
        Ok(query.bind(busy).bind(hold.as_secs_f64()).fetch_optional(&self.pool).await?)
    }

    /// Records a try. One that failed is made again after `wait`; with no `wait`, the delivery has failed.
    pub async fn record_attempt(
        &self,
        due: &DueDelivery,
        attempt: &DeliveryAttempt,
        wait: Option<Duration>,
    ) -> Result<()> {
        let (status, wait) = match (&attempt.error, wait) {
            (None, _) => (DeliveryStatus::Delivered, None),
            (Some(_), Some(wait)) => (DeliveryStatus::Pending, Some(wait.as_secs_f64())),
            (Some(_), None) => (DeliveryStatus::Failed, None),
        };
        let mut transaction = self.pool.begin().await?;
        let history = sqlx::query("UPDATE deliveries SET history = history || $2 WHERE id = $1");
        history.bind(due.id).bind(Json([attempt])).execute(&mut *transaction).await?;
        let query = sqlx::query(
            "UPDATE deliveries SET status = $3, due_at = now() + make_interval(secs => $4),
                                   failures = failures + ($3 <> 'delivered')::int
             WHERE id = $1 AND fence = $2 AND status = 'pending'",
        );
        query.bind(due.id).bind(due.fence).bind(status).bind(wait).execute(&mut *transaction).await?;
        let mut counts = vec![(Counter::DeliveryFailures, String::new(), f64::from(attempt.error.is_some()))];
        if status != DeliveryStatus::Pending {
            counts.push((Counter::DeliveriesEnded, status.to_string(), 1.0));
        }
        counters::add(&mut transaction, &counts).await?;
        Ok(transaction.commit().await?)
    }

    /// Makes the job's latest delivery due now, with all its waits ahead of it again.
    pub async fn redeliver(&self, job: Uuid) -> Result<bool> {
        let query = sqlx::query(
            "UPDATE deliveries SET status = 'pending', due_at = now(), failures = 0, fence = fence + 1
             WHERE status <> 'superseded'
               AND id = (SELECT id FROM deliveries WHERE job_id = $1 ORDER BY created_at DESC LIMIT 1)",
        );
        Ok(query.bind(job).execute(&self.pool).await?.rows_affected() == 1)
    }

    /// Oldest first, with their URLs whole.
    pub async fn deliveries(&self, job: Uuid) -> Result<Vec<Delivery>> {
        let query = sqlx::query_as(
            "SELECT id, event, revision, url, status, history, created_at, due_at FROM deliveries
             WHERE job_id = $1 ORDER BY created_at",
        );
        Ok(query.bind(job).fetch_all(&self.pool).await?)
    }
}
