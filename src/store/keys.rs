//! API keys and dashboard sessions, of which only hashes are kept, and the installation's own secrets.

use std::time::Duration;

use chrono::{DateTime, Utc};
use uuid::Uuid;

use super::Store;
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type, strum::Display, clap::ValueEnum)]
#[strum(serialize_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Scope {
    /// Make, cancel, retry, recaption and redeliver jobs
    Submit,
    /// See jobs and download their results
    Read,
    /// Correct and approve subtitles; it can also read
    Review,
    /// Everything, deleting jobs included
    Admin,
}

#[derive(sqlx::FromRow)]
pub struct ApiKey {
    pub id: Uuid,
    pub name: String,
    pub scopes: Vec<Scope>,
    pub created_at: DateTime<Utc>,
    pub revoked_at: Option<DateTime<Utc>>,
}

impl Store {
    /// Stores a new key. Returns false if a key in use has that name.
    pub async fn insert_key(&self, name: &str, hash: &[u8], scopes: &[Scope]) -> Result<bool> {
        let query = sqlx::query("INSERT INTO api_keys (name, hash, scopes) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
        Ok(query.bind(name).bind(hash).bind(scopes).execute(&self.pool).await?.rows_affected() == 1)
    }

    /// The key with this hash, unless it is revoked.
    pub async fn key(&self, hash: &[u8]) -> Result<Option<ApiKey>> {
        let query = sqlx::query_as(
            "SELECT id, name, scopes, created_at, revoked_at FROM api_keys WHERE hash = $1 AND revoked_at IS NULL",
        );
        Ok(query.bind(hash).fetch_optional(&self.pool).await?)
    }

    pub async fn keys(&self) -> Result<Vec<ApiKey>> {
        let query = sqlx::query_as("SELECT id, name, scopes, created_at, revoked_at FROM api_keys ORDER BY created_at");
        Ok(query.fetch_all(&self.pool).await?)
    }

    pub async fn revoke_key(&self, id_or_name: &str) -> Result<bool> {
        let query =
            sqlx::query("UPDATE api_keys SET revoked_at = now() WHERE $1 IN (id::text, name) AND revoked_at IS NULL");
        Ok(query.bind(id_or_name).execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Stores a new session, and deletes those that have expired.
    pub async fn insert_session(&self, hash: &[u8], key_hash: &[u8], length: Duration) -> Result<()> {
        let query = sqlx::query(
            "WITH expired AS (DELETE FROM sessions WHERE expires_at < now())
             INSERT INTO sessions VALUES ($1, $2, now() + make_interval(secs => $3))",
        );
        query.bind(hash).bind(key_hash).bind(length.as_secs_f64()).execute(&self.pool).await?;
        Ok(())
    }

    /// The hash of the key that opened a session, unless the session has ended.
    pub async fn session_key(&self, hash: &[u8]) -> Result<Option<Vec<u8>>> {
        let query = sqlx::query_scalar("SELECT key_hash FROM sessions WHERE hash = $1 AND expires_at > now()");
        Ok(query.bind(hash).fetch_optional(&self.pool).await?)
    }

    pub async fn delete_session(&self, hash: &[u8]) -> Result<()> {
        sqlx::query("DELETE FROM sessions WHERE hash = $1").bind(hash).execute(&self.pool).await?;
        Ok(())
    }

    /// Returns the secret of that name. If there is none yet, `candidate` is stored and returned.
    pub async fn secret(&self, name: &str, candidate: &str) -> Result<String> {
        let query = sqlx::query_scalar(
            "INSERT INTO secrets VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = secrets.value RETURNING value",
        );
        Ok(query.bind(name).bind(candidate).fetch_one(&self.pool).await?)
    }
}
