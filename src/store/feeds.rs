//! Tracks when each feed is due to be polled, and which of its items already have a job. A feed is a broadcaster's list
//! of programmes (its "registry"), which workers poll for new jobs. The state is in the database so that they share it.

use std::collections::HashSet;

use url::Url;

use super::Store;
use crate::error::Result;
use crate::settings::{Feed, Secret};

impl Store {
    /// Claims the feed's next poll. It returns true to only one caller in each interval, however many ask.
    pub async fn take_poll(&self, feed: &Feed) -> Result<bool> {
        let query = sqlx::query(
            "INSERT INTO feeds (name, token, origins) VALUES ($1, $2, $3)
             ON CONFLICT (name) DO UPDATE SET token = $2, origins = $3, polled_at = now()
             WHERE feeds.polled_at <= now() - make_interval(secs => $4) OR feeds.token IS DISTINCT FROM $2",
        );
        let origins = [&feed.registry_url, &feed.result_url].map(|url| url.origin().ascii_serialization());
        let query = query.bind(feed.name()).bind(feed.token.as_ref().map(Secret::expose)).bind(origins);
        Ok(query.bind(feed.interval.0.as_secs_f64()).execute(&self.pool).await?.rows_affected() == 1)
    }

    /// The feed's token, if `url` is on one of the feed's own origins.
    pub async fn feed_token(&self, feed: Option<&str>, url: &Url) -> Result<Option<Secret>> {
        let Some(feed) = feed else { return Ok(None) };
        let query = sqlx::query_scalar::<_, String>(
            "SELECT token FROM feeds WHERE name = $1 AND $2 = ANY(origins) AND token IS NOT NULL",
        );
        Ok(query
            .bind(feed)
            .bind(url.origin().ascii_serialization())
            .fetch_optional(&self.pool)
            .await?
            .map(Secret::from))
    }

    /// Those of `ids` that already had a job.
    pub async fn seen_items(&self, feed: &str, ids: &[&str]) -> Result<HashSet<String>> {
        let query = sqlx::query_scalar("SELECT item_id FROM feed_items WHERE feed = $1 AND item_id = ANY($2)");
        Ok(query.bind(feed).bind(ids).fetch_all(&self.pool).await?.into_iter().collect())
    }
}
