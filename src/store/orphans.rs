//! The table of orphan files, which no job owns: uploads under way, and files waiting to be removed. A file that is
//! "condemned" can no longer be given to a job. The sweep removes only what is listed here, so it never has to list a
//! bucket, and cannot remove another installation's files.

use std::time::Duration;

use sqlx::PgConnection;
use uuid::Uuid;

use super::Store;
use crate::error::Result;

/// A file that could not be removed is tried again after this long.
const SWEEP_RETRY: Duration = Duration::from_secs(300);

#[derive(sqlx::FromRow)]
pub(super) struct OrphanFile {
    pub id: Uuid,
    pub multipart_id: Option<String>,
}

/// Takes a file off the list as it becomes a job's. False if it is already condemned.
pub(super) async fn adopt(connection: &mut PgConnection, id: Uuid) -> Result<bool> {
    let query = sqlx::query("DELETE FROM orphan_files WHERE id = $1 AND NOT condemned");
    Ok(query.bind(id).execute(connection).await?.rows_affected() == 1)
}

impl Store {
    /// Lists a file that is being written, and protects it from the sweep for `hold`.
    pub(super) async fn hold_file(&self, file: &OrphanFile, hold: Duration) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO orphan_files VALUES ($1, $2, false, now() + make_interval(secs => $3))
             ON CONFLICT (id) DO UPDATE SET due_at = excluded.due_at",
        );
        query.bind(file.id).bind(&file.multipart_id).bind(hold.as_secs_f64()).execute(&self.pool).await?;
        Ok(())
    }

    /// Marks a file for removal. False if it became a job's after all.
    pub(super) async fn condemn_file(&self, id: Uuid) -> Result<bool> {
        let query = sqlx::query("UPDATE orphan_files SET condemned = true WHERE id = $1");
        Ok(query.bind(id).execute(&self.pool).await?.rows_affected() == 1)
    }

    /// Gives a batch of the files that are due for removal.
    pub(super) async fn condemn_due_files(&self) -> Result<Vec<OrphanFile>> {
        let query = sqlx::query_as(
            "UPDATE orphan_files SET condemned = true, due_at = now() + make_interval(secs => $1)
             WHERE id IN (SELECT id FROM orphan_files WHERE due_at <= now() LIMIT 100 FOR UPDATE SKIP LOCKED)
             RETURNING id, multipart_id",
        );
        Ok(query.bind(SWEEP_RETRY.as_secs_f64()).fetch_all(&self.pool).await?)
    }

    pub(super) async fn forget_file(&self, id: Uuid) -> Result<()> {
        sqlx::query("DELETE FROM orphan_files WHERE id = $1").bind(id).execute(&self.pool).await?;
        Ok(())
    }
}
