//! Stores the existing subtitles that a client sent with a job, either to be checked as they are or to be conformed
//! (retimed to match the speech).

use sqlx::PgConnection;
use uuid::Uuid;

use super::{Lease, Store};
use crate::error::Result;

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct SuppliedSubtitles {
    /// Subtitles JSON.
    pub body: String,
    pub conform: bool,
}

pub(super) async fn insert(connection: &mut PgConnection, job: Uuid, supplied: &SuppliedSubtitles) -> Result<()> {
    let query = sqlx::query("INSERT INTO supplied_subtitles (job_id, body, conform) VALUES ($1, $2, $3)");
    query.bind(job).bind(&supplied.body).bind(supplied.conform).execute(connection).await?;
    Ok(())
}

impl Store {
    pub async fn supplied_subtitles(&self, job: Uuid) -> Result<Option<SuppliedSubtitles>> {
        let query = sqlx::query_as("SELECT body, conform FROM supplied_subtitles WHERE job_id = $1");
        Ok(query.bind(job).fetch_optional(&self.pool).await?)
    }

    /// The cues that conforming left out, as a JSON array. `None` if the job came with no subtitles.
    pub async fn removed_cues(&self, job: Uuid) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT removed FROM supplied_subtitles WHERE job_id = $1");
        Ok(query.bind(job).fetch_optional(&self.pool).await?)
    }

    pub async fn save_removed_cues(&self, lease: Lease, json: &str) -> Result<()> {
        let query = sqlx::query(
            "UPDATE supplied_subtitles SET removed = $3 FROM jobs WHERE job_id = $1 AND jobs.id = $1 AND fence = $2",
        );
        query.bind(lease.job).bind(lease.fence).bind(json).execute(&self.pool).await?;
        Ok(())
    }
}
