//! Deliveries as clients see them. `outbox` queues them, and `sending` hands them to workers.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::Store;
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, sqlx::Type, strum::Display, ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum DeliveryStatus {
    Pending,
    Delivered,
    /// Every try failed.
    Failed,
    /// The job ended again, or newer subtitles of the programme were queued, before this could be delivered.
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
    /// The `Cartouche-Sequence` header.
    pub sequence: i64,
    /// Only the URL's origin is shown, since the rest may hold a token.
    pub url: String,
    pub status: DeliveryStatus,
    #[sqlx(json, rename = "history")]
    pub attempts: Vec<DeliveryAttempt>,
    pub created_at: DateTime<Utc>,
    #[sqlx(rename = "due_at")]
    pub next_attempt_at: Option<DateTime<Utc>>,
}

impl Store {
    /// A job's deliveries, oldest first. Their URLs are not redacted.
    pub async fn deliveries(&self, job: Uuid) -> Result<Vec<Delivery>> {
        let query = sqlx::query_as(
            "SELECT id, event, revision, sequence, url, status, history, created_at, due_at FROM deliveries
             WHERE job_id = $1 ORDER BY created_at",
        );
        Ok(query.bind(job).fetch_all(&self.pool).await?)
    }
}
