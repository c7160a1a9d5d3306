//! Stores the answers that the operator's language model gave for each job, so that a retry, or another job on the same
//! Transcript, does not ask the same questions again.

use uuid::Uuid;

use super::Store;
use crate::error::Result;
use crate::language_model::Answer;

impl Store {
    /// The answers of the job, and of the other jobs that were captioned from the same Transcript.
    pub async fn answers(&self, job: Uuid) -> Result<Vec<Answer>> {
        let query = sqlx::query_as(
            "SELECT question, model, answer FROM language_model_answers JOIN jobs ON id = job_id
             WHERE (SELECT coalesce(root_id, id) FROM jobs WHERE id = $1) IN (id, root_id) ORDER BY id DESC",
        );
        let rows: Vec<(Vec<u8>, String, String)> = query.bind(job).fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|(key, model, text)| Answer { key, model, text }).collect())
    }

    /// Stores new answers. The lease is not checked, since an answer is valid even from a worker that has lost the job.
    pub async fn save_answers(&self, job: Uuid, answers: &[Answer]) -> Result<()> {
        let keys: Vec<&[u8]> = answers.iter().map(|answer| answer.key.as_slice()).collect();
        let (models, texts): (Vec<&str>, Vec<&str>) =
            answers.iter().map(|answer| (answer.model.as_str(), answer.text.as_str())).unzip();
        let query = sqlx::query(
            "INSERT INTO language_model_answers SELECT $1, * FROM unnest($2::bytea[], $3::text[], $4::text[])
             ON CONFLICT DO NOTHING",
        );
        query.bind(job).bind(keys).bind(models).bind(texts).execute(&self.pool).await?;
        Ok(())
    }
}
