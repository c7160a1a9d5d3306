//! The SQL that inserts a job, and that cancels or retries one at a client's request.

use sqlx::types::Json;
use uuid::Uuid;

use super::{Deliver, JobStatus, SavedSettings, Store, StoredFile, endings, orphans, settings};
use crate::corpus::Split;
use crate::error::Result;
use crate::settings::JobOptions;

#[derive(Clone, Default)]
pub struct NewJob {
    pub id: Uuid,
    pub priority: i32,
    pub title: Option<String>,
    pub external_id: Option<String>,
    /// The name of the API key that made the job.
    pub submitted_by: Option<String>,
    /// The id of that key.
    pub submitter_id: Option<Uuid>,
    /// The feed that the job belongs to. Unless the job has a parent, it is that feed's job for the item `external_id`.
    pub feed: Option<String>,
    /// The job whose Transcript this one starts from.
    pub parent_id: Option<Uuid>,
    pub idempotency_key: Option<String>,
    /// A hash of the request, which tells a true repeat from another request with the same idempotency key.
    pub fingerprint: Option<Vec<u8>>,
    pub options: JobOptions,
    pub settings: Option<SavedSettings>,
    pub media: Option<StoredFile>,
    /// The programme is a Transcript or a subtitle file.
    pub is_text: bool,
    pub media_url: Option<String>,
    /// `media_url` is a live stream.
    pub is_live: bool,
    pub reference: Option<Vec<u8>>,
    pub reference_url: Option<String>,
    pub subtitles: Option<super::SuppliedSubtitles>,
    pub split: Option<Split>,
    pub callback_url: Option<String>,
    pub deliver: Deliver,
    /// The job fails at once with this problem document.
    pub refusal: Option<serde_json::Value>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Insertion {
    Done,
    /// The idempotency key or the feed's item already has a job.
    Duplicate,
    /// The stored file was swept, or the parent deleted, in the meantime.
    SourceGone,
}

impl Store {
    /// Inserts a job. It is safe to call again with the same job if the answer to a commit was lost.
    pub async fn insert_job(&self, job: &NewJob) -> Result<Insertion> {
        let mut transaction = self.pool.begin().await?;
        if let (Some(feed), None) = (&job.feed, job.parent_id) {
            let unseen = sqlx::query("INSERT INTO feed_items VALUES ($1, $2) ON CONFLICT DO NOTHING");
            if unseen.bind(feed).bind(&job.external_id).execute(&mut *transaction).await?.rows_affected() == 0 {
                return Ok(Insertion::Duplicate);
            }
        }
        let settings_hash = match &job.settings {
            Some(saved) => Some(settings::save(&mut transaction, saved).await?),
            None => None,
        };
        let inserted = sqlx::query(
            "INSERT INTO jobs (id, priority, title, external_id, submitted_by, feed, parent_id, idempotency_key,
                               fingerprint, options, vocabulary, script, terms, media_id, media_bytes, media_url,
                               callback_url, deliver, reference, reference_url, split, submitter_id, settings_hash,
                               is_text, live)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10 - 'vocabulary' - 'script' - 'terms', $10 ->> 'vocabulary',
                     $10 ->> 'script', $10 ->> 'terms', $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22)
             ON CONFLICT DO NOTHING",
        )
        .bind(job.id)
        .bind(job.priority)
        .bind(&job.title)
        .bind(&job.external_id)
        .bind(&job.submitted_by)
        .bind(&job.feed)
        .bind(job.parent_id)
        .bind(&job.idempotency_key)
        .bind(&job.fingerprint)
        .bind(Json(&job.options))
        .bind(job.media.map(|file| file.id))
        .bind(job.media.map(|file| file.bytes as i64))
        .bind(&job.media_url)
        .bind(&job.callback_url)
        .bind(job.deliver)
        .bind(&job.reference)
        .bind(&job.reference_url)
        .bind(job.split.map(Json))
        .bind(job.submitter_id)
        .bind(settings_hash)
        .bind(job.is_text)
        .bind(job.is_live.then_some(super::LiveStatus::OnAir))
        .execute(&mut *transaction)
        .await?;
        if inserted.rows_affected() == 0 {
            let ours = sqlx::query("SELECT FROM jobs WHERE id = $1").bind(job.id);
            let ours = ours.fetch_optional(&mut *transaction).await?.is_some();
            return Ok(if ours { Insertion::Done } else { Insertion::Duplicate });
        }
        if let Some(subtitles) = &job.subtitles {
            super::supplied::insert(&mut transaction, job.id, subtitles).await?;
        }
        if let Some(file) = job.media
            && !orphans::adopt(&mut transaction, file.id).await?
        {
            return Ok(Insertion::SourceGone);
        }
        if let Some(parent) = job.parent_id {
            // Locking the parent orders this against its deletion: the deletion either comes first, or finds this job
            // and passes the programme on to it.
            sqlx::query("SELECT FROM jobs WHERE id = $1 FOR KEY SHARE").bind(parent).execute(&mut *transaction).await?;
            let copy = sqlx::query(
                "WITH copied AS (INSERT INTO transcripts SELECT $1, body FROM transcripts WHERE job_id = $2 RETURNING 1)
                 UPDATE jobs SET transcribed = true, duration = parent.duration,
                                 models = parent.models - 'caption_model' - 'language_model',
                                 root_id = coalesce(parent.root_id, parent.id), split = coalesce(jobs.split, parent.split)
                 FROM jobs parent, copied WHERE jobs.id = $1 AND parent.id = $2",
            );
            if copy.bind(job.id).bind(parent).execute(&mut *transaction).await?.rows_affected() == 0 {
                return Ok(Insertion::SourceGone);
            }
        }
        if let Some(problem) = &job.refusal {
            endings::end_without_subtitles(&mut transaction, job.id, JobStatus::Failed, problem).await?;
        }
        transaction.commit().await?;
        Ok(Insertion::Done)
    }

    /// The job that an API key made under an idempotency key, and the fingerprint of its request.
    pub async fn job_with_key(&self, submitter: Uuid, idempotency_key: &str) -> Result<Option<(Uuid, Vec<u8>)>> {
        let query = sqlx::query_as("SELECT id, fingerprint FROM jobs WHERE submitter_id = $1 AND idempotency_key = $2");
        Ok(query.bind(submitter).bind(idempotency_key).fetch_optional(&self.pool).await?)
    }

    /// All of a job's options, including `vocabulary` and `script`.
    pub async fn job_options(&self, id: Uuid) -> Result<Option<JobOptions>> {
        let query = sqlx::query_scalar(
            "SELECT options || jsonb_build_object('vocabulary', vocabulary, 'script', script, 'terms', terms)
             FROM jobs WHERE id = $1",
        );
        Ok(query.bind(id).fetch_optional(&self.pool).await?.map(|Json(options)| options))
    }

    /// Ends a job that is queued or running. Its worker finds out at the next heartbeat.
    pub async fn cancel_job(&self, id: Uuid, problem: &serde_json::Value) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let open = sqlx::query("SELECT FROM jobs WHERE id = $1 AND status IN ('queued', 'running') FOR UPDATE");
        if open.bind(id).fetch_optional(&mut *transaction).await?.is_some() {
            endings::end_without_subtitles(&mut transaction, id, JobStatus::Cancelled, problem).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Queues a failed or cancelled job again, if anything is left to start from.
    pub async fn retry_job(&self, id: Uuid) -> Result<bool> {
        let query = sqlx::query(
            "UPDATE jobs SET status = 'queued', stage = 'queued', fraction = 0, error = NULL, failures = 0, crashes = 0,
                             run_at = now(), finished_at = NULL
             WHERE id = $1 AND status IN ('failed', 'cancelled')
               AND (transcribed OR media_id IS NOT NULL OR media_url IS NOT NULL)",
        );
        Ok(query.bind(id).execute(&self.pool).await?.rows_affected() == 1)
    }
}
