//! Corrected revisions of a job's subtitles, and their approval.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::outbox::{self, Body};
use super::{NewPairs, Store, pairs};
use crate::error::Result;

#[derive(Serialize, sqlx::FromRow, ToSchema)]
pub struct Revision {
    /// The revision's number, from 1, which is the first draft.
    #[sqlx(rename = "number")]
    pub revision: i32,
    /// The name of the key that saved it. Null for the first.
    pub author: Option<String>,
    pub created_at: DateTime<Utc>,
    /// The name of the key that approved it.
    pub approved_by: Option<String>,
    pub approved_at: Option<DateTime<Utc>>,
}

impl Store {
    /// Adds the revision that follows `base`. False if `base` is no longer the latest.
    pub async fn add_revision(&self, job: Uuid, base: i32, json: &str, author: &str) -> Result<bool> {
        let query = sqlx::query(
            "WITH raised AS (UPDATE jobs SET revision = revision + 1 WHERE id = $1 AND revision = $2 RETURNING revision)
             INSERT INTO revisions (job_id, number, body, author) SELECT $1, revision, $3, $4 FROM raised",
        );
        Ok(query.bind(job).bind(base).bind(json).bind(author).execute(&self.pool).await?.rows_affected() == 1)
    }

    /// Marks a revision as approved, saves its pairs, and queues its delivery unless the receiver has it or is getting it.
    /// False if it is no longer the latest.
    pub async fn approve(
        &self,
        job: Uuid,
        revision: i32,
        approver: &str,
        ttml: &str,
        new: Option<&NewPairs>,
    ) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let latest = sqlx::query("UPDATE jobs SET approved_revision = revision WHERE id = $1 AND revision = $2");
        if latest.bind(job).bind(revision).execute(&mut *transaction).await?.rows_affected() == 0 {
            return Ok(false);
        }
        // A recaption that has not yet succeeded is switched to delivery on approval, so that it cannot replace the
        // approved text before someone has read it.
        let unfinished = sqlx::query(
            "UPDATE jobs SET deliver = 'on_approval' FROM jobs approved
             WHERE approved.id = $1 AND coalesce(approved.root_id, approved.id) IN (jobs.id, jobs.root_id)
               AND jobs.status <> 'succeeded' AND jobs.callback_url = approved.callback_url
               AND jobs.external_id IS NOT DISTINCT FROM approved.external_id",
        );
        unfinished.bind(job).execute(&mut *transaction).await?;
        let mark = sqlx::query(
            "UPDATE revisions SET approved_by = $3, approved_at = now()
             WHERE job_id = $1 AND number = $2 AND approved_at IS NULL",
        );
        let marked =
            mark.bind(job).bind(revision).bind(approver).execute(&mut *transaction).await?.rows_affected() == 1;
        if let Some(new) = new.filter(|_| marked) {
            pairs::save(&mut transaction, job, new).await?;
        }
        outbox::enqueue(&mut transaction, job, Body::Subtitles { revision, ttml }).await?;
        transaction.commit().await?;
        Ok(true)
    }

    /// Whether anyone has corrected or approved this job, the job that it was recaptioned from, or another recaption.
    pub async fn is_reviewed(&self, job: Uuid) -> Result<bool> {
        let query = sqlx::query_scalar(
            "SELECT EXISTS (SELECT FROM jobs WHERE (SELECT coalesce(root_id, id) FROM jobs WHERE id = $1) IN (id, root_id)
                              AND (revision > 1 OR approved_revision IS NOT NULL))",
        );
        Ok(query.bind(job).fetch_one(&self.pool).await?)
    }

    /// A job's revisions, oldest first.
    pub async fn revisions(&self, job: Uuid) -> Result<Vec<Revision>> {
        let query = sqlx::query_as(
            "SELECT number, author, created_at, approved_by, approved_at FROM revisions WHERE job_id = $1 ORDER BY number",
        );
        Ok(query.bind(job).fetch_all(&self.pool).await?)
    }
}
