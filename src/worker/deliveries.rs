//! Sends deliveries: signed webhooks that post a job's result to its callback URL, and are retried if they fail. Many
//! are sent at once, with a cap for each receiver so that a slow one cannot hold up the others.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::Utc;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Response, StatusCode};
use tokio::task::{Id, JoinSet};
use tracing::Instrument;

use super::Pacer;
use crate::error::{Error, Result};
use crate::jobs::Service;
use crate::outbound::{Signer, describe, parse_url, redact};
use crate::retry_after;
use crate::store::{Backoff, DeliveryAttempt, DueDelivery, persist};

/// The most requests that this process has open at once.
const OPEN_REQUESTS: usize = 200;
/// The most that are open to one origin (scheme, host and port).
const OPEN_PER_ORIGIN: usize = 16;
/// The most that are open to one endpoint (a URL without its query).
const OPEN_PER_ENDPOINT: usize = 4;
/// A delivery's lease lasts this much longer than the receiver's timeout. If its sender dies, it is due again then.
const LEASE_MARGIN: Duration = Duration::from_secs(5);
/// A longer `Retry-After` is cut to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(12 * 3600);

pub async fn send(service: Arc<Service>, signer: Signer, mut pacer: Pacer) {
    let lease = service.config.deliveries.timeout_seconds.0 + LEASE_MARGIN;
    let mut requests = JoinSet::new();
    let mut receivers: HashMap<Id, (String, String)> = HashMap::new();
    while !pacer.stop.is_cancelled() {
        while requests.len() < OPEN_REQUESTS
            && let Some(due) = claim(&service, &busy(receivers.values()), lease).await
        {
            let receiver = (due.origin.clone(), due.endpoint.clone());
            let span = tracing::info_span!("delivery", job_id = %due.job_id, delivery_id = %due.id);
            let request = requests.spawn(deliver(service.clone(), signer.clone(), due).instrument(span));
            receivers.insert(request.id(), receiver);
        }
        tokio::select! {
            Some(ended) = requests.join_next_with_id() => drop(receivers.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id))),
            _ = pacer.wait() => {}
        }
    }
    while requests.join_next().await.is_some() {}
}

async fn claim(service: &Service, busy: &[String], lease: Duration) -> Option<DueDelivery> {
    let claimed = service.store.claim_delivery(busy, lease).await;
    claimed.inspect_err(|error| tracing::warn!(%error, "cannot look for deliveries")).ok()?
}

/// The origins and endpoints that already have as many open requests as they may.
fn busy<'a>(open: impl Iterator<Item = &'a (String, String)>) -> Vec<String> {
    let mut room: HashMap<&String, usize> = HashMap::new();
    for (origin, endpoint) in open {
        *room.entry(origin).or_insert(OPEN_PER_ORIGIN) -= 1;
        *room.entry(endpoint).or_insert(OPEN_PER_ENDPOINT) -= 1;
    }
    room.into_iter().filter(|(_, room)| *room == 0).map(|(receiver, _)| receiver.clone()).collect()
}

async fn deliver(service: Arc<Service>, signer: Signer, due: DueDelivery) {
    let (at, started) = (Utc::now(), Instant::now());
    // The whole try, not only its request, must end within the lease: after that a newer delivery may be sent.
    let response = tokio::time::timeout(service.config.deliveries.timeout_seconds.0, post(&service, &signer, &due));
    let (answer, pause) = match response.await {
        Ok(Ok(response)) => {
            let asked = retry_after::wait(response.headers()).filter(|_| !response.status().is_success());
            (Ok(response.status()), asked.map(|pause| pause.min(LONGEST_PAUSE)))
        }
        Ok(Err(error)) => (Err(error), None),
        // The receiver may still be storing the delivery, so the next one to it waits for a moment.
        Err(_) => (Err(Error::unavailable("no answer in time")), Some(LEASE_MARGIN)),
    };
    let error = match &answer {
        Ok(status) if status.is_success() => None,
        Ok(status) if status.is_redirection() => {
            Some(format!("the receiver answered {status}, and redirects are not followed"))
        }
        Ok(status) => Some(format!("the receiver answered {status}")),
        Err(error) => Some(error.to_string()),
    };
    // Standard Webhooks: 410 asks the sender to stop.
    let wait =
        service.config.deliveries.retry_seconds.get(due.failures as usize).filter(|_| answer != Ok(StatusCode::GONE));
    // Jitter keeps deliveries that failed together from being retried together.
    let wait = wait.map(|wait| wait.0.mul_f64(rand::random_range(1.0..1.1)).max(pause.unwrap_or_default()));
    let receiver = redact(&due.url);
    match &error {
        None => tracing::info!(receiver, event = due.event, "delivered"),
        Some(error) => {
            tracing::warn!(receiver, error, wait_seconds = wait.map(|wait| wait.as_secs_f64()), "delivery failed")
        }
    }
    let status = answer.ok().map(|status| status.as_u16());
    let attempt = DeliveryAttempt { at, seconds: started.elapsed().as_millis() as f64 / 1e3, status, error };
    if let Err(error) = persist(|| service.store.record_attempt(&due, &attempt, Backoff { wait, pause })).await {
        tracing::warn!(%error, "the try was not recorded, and will be made again");
    }
}

async fn post(service: &Service, signer: &Signer, due: &DueDelivery) -> Result<Response> {
    let url = parse_url(&due.url)?;
    let token = service.store.feed_token(due.feed.as_deref(), &url).await?;
    let (id, timestamp) = (due.id.to_string(), Utc::now().timestamp());
    let mut request = service
        .outbound
        .post(&url, token.as_ref())?
        .header("webhook-signature", signer.sign(&id, timestamp, due.body.as_bytes()))
        .header("webhook-id", id)
        .header("webhook-timestamp", timestamp)
        .header("Cartouche-Job-Id", due.job_id.to_string())
        .header("Cartouche-Event", &due.event)
        .header("Cartouche-Sequence", due.sequence)
        .header(CONTENT_TYPE, &due.media_type);
    if let Some(revision) = due.revision {
        request = request.header("Cartouche-Revision", revision);
    }
    if let Some(external_id) = &due.external_id {
        request = request.header("Cartouche-External-Id", header_text(external_id));
    }
    request.body(due.body.clone()).send().await.map_err(describe)
}

/// Encodes text for a header, which holds only ASCII: other bytes, and `%` itself, are percent-encoded.
fn header_text(text: &str) -> String {
    let plain = |byte: u8| (b' '..=b'~').contains(&byte) && byte != b'%';
    text.bytes().map(|byte| if plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") }).collect()
}
