//! The queue and the state of previews, the small copies of programmes that reviewers watch. Previews are queued apart
//! from jobs, so that no job waits for one. A process's lease on the preview that it is making is called its hold.

use std::time::Duration;

use serde::Serialize;
use uuid::Uuid;

use super::{Store, StoredFile, orphans};
use crate::error::Result;

const FAILURES_THAT_END_A_PREVIEW: i32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, sqlx::Type, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum PreviewStatus {
    Pending,
    Ready,
    Failed,
    /// The programme has expired, or was not sound or video.
    Absent,
}

#[derive(sqlx::FromRow)]
pub struct PreviewRow {
    pub job_id: Uuid,
    pub status: PreviewStatus,
    pub fraction: f32,
    pub error: Option<String>,
    pub file_id: Option<Uuid>,
    pub bytes: Option<i64>,
}

/// A preview that this process is to make now.
#[derive(sqlx::FromRow)]
pub struct DuePreview {
    pub job_id: Uuid,
    pub media_id: Uuid,
    /// A reviewer is waiting for it.
    pub is_wanted: bool,
    /// A fencing token. It rises at each claim, so writes under an earlier claim have no effect.
    fence: i32,
}

impl Store {
    /// The job's preview, which it shares with every job captioned from the same Transcript.
    pub async fn preview(&self, job: Uuid) -> Result<Option<PreviewRow>> {
        let query = sqlx::query_as(
            "SELECT job_id, previews.status, previews.fraction, previews.error, file_id, bytes
             FROM previews JOIN jobs ON id = job_id
             WHERE (SELECT coalesce(root_id, id) FROM jobs WHERE id = $1) IN (id, root_id)",
        );
        Ok(query.bind(job).fetch_optional(&self.pool).await?)
    }

    pub async fn waveform(&self, job: Uuid) -> Result<Option<Vec<u8>>> {
        let query = sqlx::query_scalar("SELECT waveform FROM previews WHERE job_id = $1 AND status = 'ready'");
        Ok(query.bind(job).fetch_optional(&self.pool).await?)
    }

    /// Records that a reviewer waits for this preview, which puts it ahead of the others.
    pub async fn want_preview(&self, job: Uuid) -> Result<()> {
        let query = sqlx::query("UPDATE previews SET wanted_at = now() WHERE job_id = $1 AND wanted_at IS NULL");
        query.bind(job).execute(&self.pool).await?;
        Ok(())
    }

    /// Takes a pending preview. While every worker is recognising, it takes only one that a reviewer waits for.
    /// If this process dies, the preview is due again after `hold`.
    pub async fn claim_preview(&self, hold: Duration) -> Result<Option<DuePreview>> {
        let query = sqlx::query_as(
            "UPDATE previews p SET fence = p.fence + 1, fraction = 0, due_at = now() + make_interval(secs => $1)
             FROM jobs WHERE jobs.id = p.job_id AND p.job_id = (
                 SELECT job_id FROM previews WHERE status = 'pending' AND due_at <= now()
                   AND (wanted_at IS NOT NULL OR (SELECT idle_workers()) > 0)
                 ORDER BY wanted_at, job_id LIMIT 1 FOR UPDATE SKIP LOCKED)
             RETURNING p.job_id, media_id, wanted_at IS NOT NULL AS is_wanted, p.fence",
        );
        Ok(query.bind(hold.as_secs_f64()).fetch_optional(&self.pool).await?)
    }

    /// Renews the hold and records progress. False once the preview is deleted or claimed by another process, or
    /// should give way to recognition or to one that a reviewer waits for.
    pub async fn hold_preview(&self, due: &DuePreview, hold: Duration, fraction: f32) -> Result<bool> {
        let query = sqlx::query_scalar(
            "UPDATE previews SET due_at = now() + make_interval(secs => $3), fraction = $4
             WHERE job_id = $1 AND fence = $2
             RETURNING wanted_at IS NOT NULL OR idle_workers() > 0 AND NOT EXISTS (
                 SELECT FROM previews WHERE status = 'pending' AND wanted_at IS NOT NULL AND due_at <= now())",
        );
        let query = query.bind(due.job_id).bind(due.fence).bind(hold.as_secs_f64()).bind(fraction);
        Ok(query.fetch_optional(&self.pool).await? == Some(true))
    }

    /// Marks the preview ready. If another process has claimed it meanwhile, the file is left to the sweep.
    pub async fn save_preview(&self, due: &DuePreview, file: StoredFile, waveform: &[u8]) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let query = sqlx::query(
            "UPDATE previews SET status = 'ready', fraction = 1, error = NULL, file_id = $3, bytes = $4, waveform = $5
             WHERE job_id = $1 AND fence = $2",
        );
        let query = query.bind(due.job_id).bind(due.fence).bind(file.id).bind(file.bytes as i64).bind(waveform);
        if query.execute(&mut *transaction).await?.rows_affected() == 1
            && orphans::adopt(&mut transaction, file.id).await?
        {
            transaction.commit().await?;
        }
        Ok(())
    }

    /// Records a failure. If a retry can help, the preview is due again when its hold ends.
    pub async fn fail_preview(&self, due: &DuePreview, error: &str, retry_can_help: bool) -> Result<()> {
        let query = sqlx::query(
            "UPDATE previews SET error = $3, failures = failures + 1,
                                 status = CASE WHEN $4 AND failures + 1 < $5 THEN 'pending' ELSE 'failed' END
             WHERE job_id = $1 AND fence = $2 AND status = 'pending'",
        );
        let query = query.bind(due.job_id).bind(due.fence).bind(error).bind(retry_can_help);
        query.bind(FAILURES_THAT_END_A_PREVIEW).execute(&self.pool).await?;
        Ok(())
    }
}
