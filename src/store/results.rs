//! Stores and reads a job's intermediate results: the fetched programme, checkpoints and the Transcript.

use uuid::Uuid;

use super::{Lease, Store, StoredFile, orphans};
use crate::error::{Error, Result};

impl Store {
    /// Makes a fetched file the job's programme. Checkpoints are dropped, since the file may have changed.
    pub async fn attach_media(&self, lease: Lease, file: StoredFile, is_text: bool) -> Result<()> {
        let mut transaction = self.fenced(lease).await?;
        if !orphans::adopt(&mut transaction, file.id).await? {
            return Err(Error::unavailable("the fetched programme was deleted as unused before it could be used"));
        }
        let query = sqlx::query(
            "WITH outdated AS (DELETE FROM checkpoints WHERE job_id = $1)
             UPDATE jobs SET media_id = $2, media_bytes = $3, is_text = $4 WHERE id = $1",
        );
        query.bind(lease.job).bind(file.id).bind(file.bytes as i64).bind(is_text).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Stores a checkpoint. Only the bytes from its first difference from `previous` are written. `previous` is the
    /// checkpoint last stored, or else empty.
    pub async fn save_checkpoint(&self, lease: Lease, previous: &[u8], json: &[u8]) -> Result<()> {
        let shared = previous.iter().zip(json).take_while(|(old, new)| old == new).count();
        let mut transaction = self.fenced(lease).await?;
        let outdated = sqlx::query("DELETE FROM checkpoints WHERE job_id = $1 AND first_byte >= $2");
        outdated.bind(lease.job).bind(shared as i64).execute(&mut *transaction).await?;
        let tail = sqlx::query("INSERT INTO checkpoints VALUES ($1, $2, $3)");
        tail.bind(lease.job).bind(shared as i64).bind(&json[shared..]).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Stores the Transcript, after which the job needs neither its programme nor a recogniser.
    pub async fn save_transcript(
        &self,
        lease: Lease,
        json: &str,
        duration: Option<f64>,
        asr_model: Option<&str>,
    ) -> Result<()> {
        let mut transaction = self.fenced(lease).await?;
        let query = sqlx::query(
            "WITH saved AS (INSERT INTO transcripts VALUES ($1, $2) ON CONFLICT (job_id) DO UPDATE SET body = $2),
                  done AS (DELETE FROM checkpoints WHERE job_id = $1)
             UPDATE jobs SET transcribed = true, duration = $3, models = jsonb_build_object('asr_model', $4)
             WHERE id = $1",
        );
        query.bind(lease.job).bind(json).bind(duration).bind(asr_model).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn checkpoint(&self, job: Uuid) -> Result<Option<String>> {
        let query = sqlx::query_as("SELECT first_byte, body FROM checkpoints WHERE job_id = $1 ORDER BY first_byte");
        let (tails, mut json): (Vec<(i64, Vec<u8>)>, _) = (query.bind(job).fetch_all(&self.pool).await?, Vec::new());
        for (first_byte, tail) in tails {
            json.truncate(first_byte as usize);
            json.extend(tail);
        }
        Ok(String::from_utf8(json).ok().filter(|json| !json.is_empty()))
    }

    pub async fn transcript(&self, job: Uuid) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT body FROM transcripts WHERE job_id = $1");
        Ok(query.bind(job).fetch_optional(&self.pool).await?)
    }

    pub async fn subtitles(&self, job: Uuid, revision: i32) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT body FROM revisions WHERE job_id = $1 AND number = $2");
        Ok(query.bind(job).bind(revision).fetch_optional(&self.pool).await?)
    }
}
