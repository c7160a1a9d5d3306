//! Deletes jobs, and expires their programmes and previews. A job and its recaptions (jobs made from its Transcript)
//! share one programme and one preview, which one of these jobs owns. Files are not removed here: they are listed as
//! orphans, and `Files::sweep` removes them later.

use uuid::Uuid;

use super::{Store, outbox};
use crate::error::Result;
use crate::settings::StorageConfig;

impl Store {
    /// Removes a job with all that belongs to it. Its programme and preview pass to one of its recaptions, if it has
    /// any, and otherwise become orphan files.
    pub async fn delete_job(&self, id: Uuid) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let query = sqlx::query_as::<_, (Uuid, Option<Uuid>, Option<i64>)>(
            "SELECT coalesce(root_id, id), media_id, media_bytes FROM jobs WHERE id = $1 FOR UPDATE",
        );
        let Some((root, media, bytes)) = query.bind(id).fetch_optional(&mut *transaction).await? else {
            return Ok(false);
        };
        if let Some(media) = media {
            let query = sqlx::query(
                "WITH heir AS (UPDATE jobs SET media_id = $3, media_bytes = $4 WHERE id = (
                                   SELECT id FROM jobs WHERE root_id = $2 AND id <> $1 ORDER BY id LIMIT 1 FOR UPDATE)
                               RETURNING id),
                      moved AS (UPDATE previews SET job_id = heir.id FROM heir WHERE job_id = $1)
                 INSERT INTO orphan_files (id) SELECT $3 WHERE NOT EXISTS (SELECT FROM heir)",
            );
            query.bind(id).bind(root).bind(media).bind(bytes).execute(&mut *transaction).await?;
        }
        outbox::remove(&mut transaction, id).await?;
        sqlx::query("DELETE FROM jobs WHERE id = $1").bind(id).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(true)
    }

    /// Hands expired programmes to the sweep. A programme expires once all its jobs ended over `media_days` ago and
    /// none awaits approval. It expires whatever its other jobs' state once its owner ended over `media_ceiling_days`
    /// ago too.
    ///
    /// A job awaits approval if its latest revision is not approved, and it has been corrected or delivers on approval.
    pub async fn expire_media(&self, storage: &StorageConfig) -> Result<()> {
        let query = sqlx::query(
            "WITH old AS (
                 SELECT id, media_id FROM jobs owner
                 WHERE media_id IS NOT NULL AND finished_at < now() - $1 * interval '1 day'
                   AND (finished_at < now() - $2 * interval '1 day' OR NOT EXISTS (
                       SELECT FROM jobs WHERE coalesce(owner.root_id, owner.id) IN (id, root_id)
                         AND (finished_at IS NULL OR finished_at >= now() - $1 * interval '1 day'
                              OR coalesce(approved_revision, 0) < revision AND (revision > 1 OR deliver = 'on_approval'))))
                 ORDER BY finished_at LIMIT 100 FOR UPDATE SKIP LOCKED),
             expired AS (UPDATE jobs SET media_id = NULL FROM old WHERE jobs.id = old.id),
             checkpointed AS (DELETE FROM checkpoints USING old WHERE job_id = old.id),
             previewed AS (DELETE FROM previews USING old WHERE job_id = old.id)
             INSERT INTO orphan_files (id) SELECT media_id FROM old",
        );
        // The periods are capped at a century, which keeps the dates within Postgres's calendar.
        let [days, ceiling] = [storage.media_days, storage.media_ceiling_days].map(|days| days.min(36_500.0));
        query.bind(days).bind(ceiling).execute(&self.pool).await?;
        Ok(())
    }
}
