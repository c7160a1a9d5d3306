//! Reading jobs: one, a page, and where they stand in the queue.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use serde::Deserialize;
use sqlx::types::Json;
use sqlx::{Postgres, QueryBuilder};
use uuid::Uuid;

use super::{Deliver, DeliveryStatus, JobStatus, Pairing, Step, Store};
use crate::error::Result;
use crate::pipeline::ModelVersions;
use crate::settings::JobOptions;

/// Positions further back than this are not counted, which bounds the cost of a status request.
const DEEPEST_POSITION: i64 = 20_000;
/// A search shorter than this is not matched against jobs' ids: `2024` or `face` would match some by accident.
const SHORTEST_ID_SEARCH: usize = 8;

/// The query behind every `JobRow`. A job's `delivery` is the latest one that reports its present status, so the notice
/// of an earlier cancellation does not count.
const SELECT_JOBS: &str = "
    SELECT id, status, priority, title, external_id, submitted_by, submitter_id, feed, parent_id, options, media_url,
           callback_url, media_id, media_bytes, transcribed, step, revision, duration, models, error, attempts, stage,
           fraction, seconds_left, deliver, approved_revision, pairing, created_at, started_at, finished_at,
           CASE WHEN status = 'queued' AND run_at > now() THEN run_at END AS retry_at,
           delivery, delivered_revision, replaced_by, live
    FROM jobs LEFT JOIN LATERAL (
        SELECT d.status AS delivery, CASE WHEN held_job = job_id THEN held_revision END AS delivered_revision,
               CASE WHEN held_job <> job_id AND held_sequence > d.sequence THEN held_job END AS replaced_by
        FROM deliveries d JOIN delivery_streams s ON s.id = stream
        WHERE job_id = jobs.id AND event = 'job.' || jobs.status ORDER BY d.created_at DESC LIMIT 1
    ) latest ON true WHERE true";

#[derive(sqlx::FromRow)]
pub struct JobRow {
    pub id: Uuid,
    pub status: JobStatus,
    pub priority: i32,
    pub title: Option<String>,
    pub external_id: Option<String>,
    pub submitted_by: Option<String>,
    pub submitter_id: Option<Uuid>,
    pub feed: Option<String>,
    pub parent_id: Option<Uuid>,
    /// Without `vocabulary`, `script` and `terms`.
    pub options: Json<JobOptions>,
    pub media_url: Option<String>,
    pub callback_url: Option<String>,
    pub deliver: Deliver,
    pub media_id: Option<Uuid>,
    pub media_bytes: Option<i64>,
    pub transcribed: bool,
    pub step: Step,
    pub live: Option<super::LiveStatus>,
    pub revision: Option<i32>,
    pub approved_revision: Option<i32>,
    pub pairing: Option<Json<Pairing>>,
    pub duration: Option<f64>,
    pub models: Json<ModelVersions>,
    pub error: Option<serde_json::Value>,
    pub attempts: i32,
    pub stage: String,
    pub fraction: f32,
    pub seconds_left: Option<f32>,
    pub created_at: DateTime<Utc>,
    pub started_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
    pub retry_at: Option<DateTime<Utc>>,
    pub delivery: Option<DeliveryStatus>,
    pub delivered_revision: Option<i32>,
    pub replaced_by: Option<Uuid>,
}

/// A state of a job's latest delivery.
#[derive(Clone, Copy, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryFilter {
    Pending,
    Delivered,
    Failed,
    Superseded,
    /// Failed, or pending after a try that failed.
    Failing,
}

impl DeliveryFilter {
    fn condition(self) -> &'static str {
        match self {
            Self::Pending => "d.status = 'pending'",
            Self::Delivered => "d.status = 'delivered'",
            Self::Failed => "d.status = 'failed'",
            Self::Superseded => "d.status = 'superseded'",
            Self::Failing => "d.status IN ('pending', 'failed') AND d.failures > 0",
        }
    }
}

fn instant<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<DateTime<Utc>>, D::Error> {
    let expected = |_| serde::de::Error::custom("expected a time such as 2027-01-04T20:00:00Z, with %2B for a +");
    Option::deserialize(deserializer).map_err(expected)
}

#[derive(Default, Deserialize, utoipa::IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct JobFilter {
    #[param(inline)]
    pub status: Option<JobStatus>,
    /// Part of the title or of `external_id`, whatever its case, accents and ligatures; or 8 or more characters of `id`.
    pub search: Option<String>,
    /// Among jobs that succeeded: whether the latest revision is approved.
    pub approved: Option<bool>,
    /// The job's `delivery`; `failing` is `failed`, or `pending` after a try that failed.
    #[param(inline)]
    pub delivery: Option<DeliveryFilter>,
    pub external_id: Option<String>,
    pub genre: Option<String>,
    /// The feed's name.
    pub feed: Option<String>,
    /// The job that these were recaptioned from.
    pub parent_id: Option<Uuid>,
    #[serde(default, deserialize_with = "instant")]
    pub created_after: Option<DateTime<Utc>>,
    #[serde(default, deserialize_with = "instant")]
    pub created_before: Option<DateTime<Utc>>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// Jobs a page; 50 by default.
    #[param(minimum = 1, maximum = 500)]
    pub limit: Option<u16>,
}

/// What is needed to say how long a queued job has to wait.
#[derive(Default, sqlx::FromRow)]
pub struct Throughput {
    /// Jobs that living workers can run at once.
    pub slots: i64,
    /// The total seconds left for the running jobs that have an estimate.
    pub running_seconds: f64,
    /// The number of running jobs that have no estimate yet.
    pub starting: i64,
    /// The mean time of the last jobs that ran recognition.
    pub job_seconds: Option<f64>,
}

impl Store {
    pub async fn job(&self, id: Uuid) -> Result<Option<JobRow>> {
        let mut query = QueryBuilder::<Postgres>::new(SELECT_JOBS);
        Ok(query.push(" AND id = ").push_bind(id).build_query_as().fetch_optional(&self.pool).await?)
    }

    /// A page of jobs, newest first. `after` is the last job of the page before.
    pub async fn jobs(
        &self,
        filter: &JobFilter,
        after: Option<(DateTime<Utc>, Uuid)>,
        limit: i64,
    ) -> Result<Vec<JobRow>> {
        let mut query = QueryBuilder::<Postgres>::new(SELECT_JOBS);
        if let Some(status) = filter.status {
            query.push(" AND status = ").push_bind(status);
        }
        let texts =
            [("external_id", &filter.external_id), ("options ->> 'genre'", &filter.genre), ("feed", &filter.feed)];
        for (column, text) in texts {
            if let Some(text) = text {
                query.push(format_args!(" AND {column} = ")).push_bind(text);
            }
        }
        if let Some(search) = &filter.search {
            let search = search.trim();
            query.push(" AND (strpos(searched, folded(").push_bind(search).push(")) > 0");
            if search.len() >= SHORTEST_ID_SEARCH && search.chars().all(|c| c.is_ascii_hexdigit() || c == '-') {
                query.push(" OR strpos(id::text, lower(").push_bind(search).push(")) > 0");
            }
            query.push(")");
        }
        if let Some(approved) = filter.approved {
            query.push(" AND (coalesce(approved_revision, 0) = revision) = ").push_bind(approved);
        }
        if let Some(delivery) = filter.delivery {
            // This is written as a join, so that Postgres's planner can start from the few deliveries that have not
            // arrived.
            query.push(format_args!(
                " AND EXISTS (SELECT FROM deliveries d WHERE job_id = jobs.id AND event = 'job.' || jobs.status AND {}
                    AND NOT EXISTS (SELECT FROM deliveries WHERE job_id = d.job_id AND created_at > d.created_at))",
                delivery.condition()
            ));
        }
        if let Some(parent) = filter.parent_id {
            query.push(" AND parent_id = ").push_bind(parent);
        }
        for (comparison, time) in [(">", filter.created_after), ("<", filter.created_before)] {
            if let Some(time) = time {
                query.push(format_args!(" AND created_at {comparison} ")).push_bind(time);
            }
        }
        if let Some((time, id)) = after {
            query.push(" AND (created_at, id) < (").push_bind(time).push(", ").push_bind(id).push(")");
        }
        query.push(" ORDER BY created_at DESC, id DESC LIMIT ").push_bind(limit);
        // Planned afresh each time: the best index depends on how rare the values are.
        Ok(query.build_query_as().persistent(false).fetch_all(&self.pool).await?)
    }

    /// The place of each of these jobs in the queue, from 1. Each is given as its priority and its id.
    pub async fn queue_positions(&self, queued: &[(i32, Uuid)]) -> Result<HashMap<Uuid, i64>> {
        let Some((last_rank, last_id)) = queued.iter().map(|&(priority, id)| (-priority, id)).max() else {
            return Ok(HashMap::new());
        };
        let query = sqlx::query_as(
            "SELECT id, position FROM (
                 SELECT id, row_number() OVER (ORDER BY -priority, id ROWS UNBOUNDED PRECEDING) AS position FROM jobs
                 WHERE status = 'queued' AND (-priority, id) <= ($1, $2) ORDER BY -priority, id LIMIT $3
             ) queue WHERE id = ANY($4)",
        );
        let ids: Vec<Uuid> = queued.iter().map(|&(_, id)| id).collect();
        let query = query.bind(last_rank).bind(last_id).bind(DEEPEST_POSITION).bind(ids).persistent(false);
        Ok(query.fetch_all(&self.pool).await?.into_iter().collect())
    }

    pub async fn pace(&self) -> Result<Throughput> {
        let query = sqlx::query_as(
            "SELECT (SELECT coalesce(sum(slots), 0) FROM workers WHERE alive_until > now()) AS slots,
                    coalesce(sum(seconds_left), 0)::float8 AS running_seconds,
                    count(*) - count(seconds_left) AS starting,
                    (SELECT extract(epoch FROM avg(finished_at - started_at) FILTER (WHERE recognised))::float8
                     FROM (SELECT started_at, finished_at, parent_id IS NULL AND NOT is_text AND live IS NULL AS recognised
                           FROM jobs WHERE status = 'succeeded'
                           ORDER BY created_at DESC LIMIT 50) recent) AS job_seconds
             FROM jobs WHERE status = 'running'",
        );
        Ok(query.fetch_one(&self.pool).await?)
    }

    pub async fn queue_length(&self) -> Result<i64> {
        Ok(sqlx::query_scalar("SELECT count(*) FROM jobs WHERE status = 'queued'").fetch_one(&self.pool).await?)
    }
}
