//! Polls feeds. A feed is a broadcaster's registry: a paged JSON list of programmes, which spares it from submitting
//! each one. Each item not yet seen becomes one job, whose result is posted back. `docs/integrating.md` gives the wire
//! format.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use url::Url;
use uuid::Uuid;

use crate::error::{Context, Error, Result};
use crate::jobs::{Envelope, Fields, Problem, Service, identifier};
use crate::settings::{Feed, JobSettings};
use crate::store::{Insertion, NewJob};

const LARGEST_PAGE_BYTES: usize = 64_000_000;
const MOST_PAGES: usize = 10_000;
const PAGE_TIMEOUT: Duration = Duration::from_secs(300);
/// Each worker asks this many times an interval whether a poll is due, so that polls stay close to the interval.
const ASKS_PER_INTERVAL: u32 = 4;

#[derive(Deserialize)]
struct Page {
    /// The items are parsed one by one, so that a bad item does not hold up the rest.
    items: Vec<Value>,
    next: Option<String>,
}

/// Refuses to start with a feed that could never work.
pub async fn check(service: &Service) -> Result<()> {
    let mut names = HashSet::new();
    for feed in &service.config.feeds {
        let subject = format!("feed {}", feed.name());
        if !names.insert(feed.name()) {
            return Err(Error::invalid(format_args!("{subject}: two feeds have this name; give each its own")));
        }
        service.outbound.vet(&feed.registry_url).await.context("registry_url").context(&subject)?;
        service.outbound.vet(&feed.result_url).await.context("result_url").context(&subject)?;
        JobSettings::resolve(feed.options.clone(), &service.config).context(&subject)?;
    }
    Ok(())
}

pub async fn poll(service: Arc<Service>, feed: Feed, stop: CancellationToken) {
    let forever = async {
        loop {
            if let Err(error) = poll_if_due(&service, &feed).await {
                tracing::warn!(%error, "polling the registry failed");
            }
            tokio::time::sleep(feed.interval.0 / ASKS_PER_INTERVAL).await;
        }
    };
    stop.run_until_cancelled(forever.instrument(tracing::info_span!("feed", feed = feed.name()))).await;
}

async fn poll_if_due(service: &Service, feed: &Feed) -> Result<(), Problem> {
    if !service.store.take_poll(feed).await? {
        return Ok(());
    }
    let mut visited = HashSet::new();
    let mut next = Some(feed.registry_url.clone());
    while let Some(url) = next.filter(|url| visited.len() < MOST_PAGES && visited.insert(url.clone())) {
        let page = tokio::time::timeout(PAGE_TIMEOUT, read_page(service, feed, &url)).await;
        let page = page.map_err(|_| Error::unavailable("the registry is too slow"))??;
        take_items(service, feed, &url, &page.items).await?;
        next = page.next.map(|next| url.join(&next).map_err(Error::invalid)).transpose().context("next")?;
    }
    Ok(())
}

async fn read_page(service: &Service, feed: &Feed, url: &Url) -> Result<Page> {
    let token = service.store.feed_token(Some(&feed.name()), url).await?;
    let too_large =
        || Error::over_limit(format_args!("a page is over {LARGEST_PAGE_BYTES} bytes: split it with `next`"));
    let body = service.outbound.download(url, token).await?.bytes(LARGEST_PAGE_BYTES).await?.ok_or_else(too_large)?;
    let text = crate::text::encoding::decode(&body)?;
    serde_json::from_str(&text).map_err(|error| Error::invalid(format_args!("the registry's page: {error}")))
}

/// Makes a job of each new item. It stops at a full queue, and the next poll takes the rest.
async fn take_items(service: &Service, feed: &Feed, page_url: &Url, items: &[Value]) -> Result<(), Problem> {
    let name = feed.name();
    let identified: Vec<(String, &Value)> = items.iter().filter_map(|item| Some((item_id(item)?, item))).collect();
    if identified.len() < items.len() {
        tracing::warn!(items = items.len() - identified.len(), "items with no usable id were left out");
    }
    let ids: Vec<&str> = identified.iter().map(|(id, _)| id.as_str()).collect();
    let seen = service.store.seen_items(&name, &ids).await?;
    for (id, item) in identified.iter().filter(|(id, _)| !seen.contains(id)) {
        service.check_queue().await?;
        // An item that cannot be used becomes a failed job, so that the reason is posted back to the registry.
        let mut job = build_job(service, feed, page_url, item).await.unwrap_or_else(|error| NewJob {
            id: Uuid::now_v7(),
            refusal: Some(Problem::from(error).to_json()),
            ..NewJob::default()
        });
        if job.is_live {
            job.refusal = service.check_channels().await.err().map(|problem| problem.to_json());
        }
        let callback_url = Some(feed.result_url.to_string());
        let job = NewJob { feed: Some(name.clone()), external_id: Some(id.clone()), callback_url, ..job };
        if service.store.insert_job(&job).await? == Insertion::Done {
            tracing::info!(job_id = %job.id, "a new item became a job");
        }
    }
    Ok(())
}

fn item_id(item: &Value) -> Option<String> {
    match &item["id"] {
        Value::String(id) => identifier(id).ok(),
        Value::Number(id) => Some(id.to_string()),
        _ => None,
    }
}

/// The job for an item, checked like any client's request. Keys that are the registry's own are ignored.
async fn build_job(service: &Service, feed: &Feed, page_url: &Url, item: &Value) -> Result<NewJob> {
    let options =
        item.get("options").filter(|options| !options.is_null()).cloned().unwrap_or_else(|| Map::new().into());
    let mut fields = Fields::from_json(options).context("options")?;
    for name in ["media_url", "reference_url", "title", "priority"] {
        match &item[name] {
            Value::Null => {}
            Value::String(url) if name.ends_with("_url") && url.is_empty() => {}
            Value::String(url) if name.ends_with("_url") => {
                fields.set(name, page_url.join(url).map_err(Error::invalid).context(name)?.as_str().into())?;
            }
            value => fields.set(name, value.clone())?,
        }
    }
    if let Some(name) = ["callback_url", "external_id"].iter().find(|name| fields.has(name)) {
        return Err(Error::invalid(format_args!("options: {name} is set by the feed")));
    }
    let (envelope, options) = fields.over(&Envelope::default(), &feed.options)?;
    if envelope.media_url.is_none() {
        return Err(Error::invalid("media_url: missing"));
    }
    service.build_job(envelope, options, &feed.options).await
}
