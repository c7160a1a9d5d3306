//! The figures behind `/metrics`: the state of the queue, and counters, which are updated in the same transaction as
//! what they count.

use sqlx::PgConnection;

use super::Store;
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Counter {
    /// By status.
    JobsEnded,
    LeasesExpired,
    /// By stage.
    StageSeconds,
    /// By stage.
    StageRuns,
    /// Seconds of programme recognised, by model.
    ProgrammeSeconds,
    /// The time that recognising them took, by model.
    RecognitionSeconds,
    DeliveryFailures,
    /// By status.
    DeliveriesEnded,
}

impl Counter {
    /// The counts for one run of a stage.
    pub fn stage(name: String, seconds: f64) -> [(Self, String, f64); 2] {
        [(Self::StageSeconds, name.clone(), seconds), (Self::StageRuns, name, 1.0)]
    }
}

/// The queue and the workers, now.
#[derive(sqlx::FromRow, serde::Serialize, utoipa::ToSchema)]
pub struct Gauges {
    pub queued: i64,
    pub oldest_queued_seconds: f64,
    pub running: i64,
    pub workers: i64,
    pub pending_deliveries: i64,
}

pub(super) async fn add(connection: &mut PgConnection, counts: &[(Counter, String, f64)]) -> Result<()> {
    let names: Vec<Counter> = counts.iter().map(|count| count.0).collect();
    let labels: Vec<&str> = counts.iter().map(|count| count.1.as_str()).collect();
    let values: Vec<f64> = counts.iter().map(|count| count.2).collect();
    // Sorted, so that two workers lock rows in the same order.
    let query = sqlx::query(
        "INSERT INTO counters SELECT * FROM unnest($1::text[], $2::text[], $3::float8[]) ORDER BY 1, 2
         ON CONFLICT (name, label) DO UPDATE SET value = counters.value + excluded.value",
    );
    query.bind(names).bind(labels).bind(values).execute(connection).await?;
    Ok(())
}

impl Store {
    pub async fn add_counts(&self, counts: &[(Counter, String, f64)]) -> Result<()> {
        add(&mut *self.pool.acquire().await?, counts).await
    }

    /// Each total with its label.
    pub async fn counters(&self) -> Result<Vec<(Counter, String, f64)>> {
        Ok(sqlx::query_as("SELECT name, label, value FROM counters ORDER BY 1, 2").fetch_all(&self.pool).await?)
    }

    pub async fn gauges(&self) -> Result<Gauges> {
        let query = sqlx::query_as(
            "SELECT count(*) AS queued,
                    coalesce(extract(epoch FROM now() - min(created_at)), 0)::float8 AS oldest_queued_seconds,
                    (SELECT count(*) FROM jobs WHERE status = 'running') AS running,
                    (SELECT coalesce(sum(slots), 0) FROM workers WHERE alive_until > now()) AS workers,
                    (SELECT count(*) FROM deliveries WHERE status = 'pending') AS pending_deliveries
             FROM jobs WHERE status = 'queued'",
        );
        Ok(query.fetch_one(&self.pool).await?)
    }
}
