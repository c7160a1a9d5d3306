//! Downloads and stores the files that jobs name by URL, several at once, while other jobs are recognised. Later steps
//! and later attempts then depend on no outside server, and on no link that expires.

use std::sync::Arc;

use tokio::task::JoinSet;
use tracing::Instrument;

use super::Pacer;
use super::lease::{LeasedJob, Outcome};
use super::tracker::FETCHING;
use crate::error::{Context, Error, Result};
use crate::jobs::{LARGEST_REFERENCE_BYTES, Problem, Service, check_reference};
use crate::outbound::{Download, parse_url};
use crate::store::{Step, persist};

const DOWNLOADS_AT_ONCE: usize = 8;

pub async fn run(service: Arc<Service>, mut pacer: Pacer) {
    let lease = service.config.worker.lease_seconds.0;
    let mut downloads = JoinSet::new();
    while !pacer.stop.is_cancelled() {
        while downloads.len() < DOWNLOADS_AT_ONCE
            && let Ok(Some(claim)) = service.store.claim(Step::Fetch, lease).await
        {
            let (service, stop) = (service.clone(), pacer.stop.clone());
            downloads.spawn(async move {
                let job = LeasedJob::new(&service, claim);
                job.run(fetch(&job), &stop).instrument(job.span()).await;
            });
        }
        tokio::select! {
            Some(_) = downloads.join_next() => {}
            _ = pacer.wait() => {}
        }
    }
    while downloads.join_next().await.is_some() {}
}

async fn fetch(job: &LeasedJob<'_>) -> Result<Outcome, Problem> {
    let claim = &job.claim;
    job.tracker.report(FETCHING, 0.0);
    if let (None, Some(url)) = (&claim.reference, &claim.reference_url) {
        fetch_reference(job, url).await.context("reference_url")?;
    }
    if let (false, None, Some(url)) = (claim.transcribed, claim.media_id, &claim.media_url) {
        fetch_programme(job, url).await?;
    }
    Ok(Outcome::Fetched)
}

async fn open(job: &LeasedJob<'_>, url: &str) -> Result<Download> {
    let url = parse_url(url)?;
    let token = persist(|| job.service.store.feed_token(job.claim.feed.as_deref(), &url)).await?;
    job.service.outbound.download(&url, token).await
}

async fn fetch_programme(job: &LeasedJob<'_>, url: &str) -> Result<(), Problem> {
    let Service { files, store, .. } = job.service;
    let mut download = open(job, url).await.context("media_url")?;
    let size = download.size();
    files.check_room(size.unwrap_or(0))?;
    let mut upload = files.upload(size).await?;
    while let Some(chunk) = download.chunk().await.context("media_url")? {
        upload.write(&chunk).await?;
        job.tracker.report(FETCHING, size.map_or(0.0, |size| upload.bytes() as f32 / size as f32));
    }
    if upload.bytes() == 0 {
        return Err(Error::invalid("media_url: the file is empty").into());
    }
    let uploaded = upload.finish().await?;
    Ok(persist(|| store.attach_media(job.claim.lease, uploaded.file, uploaded.is_text)).await?)
}

/// Downloads and checks the job's reference: the programme's professional subtitles.
async fn fetch_reference(job: &LeasedJob<'_>, url: &str) -> Result<()> {
    let bytes = open(job, url).await?.bytes(LARGEST_REFERENCE_BYTES).await?;
    let bytes = bytes.ok_or_else(|| Error::over_limit(format_args!("over {LARGEST_REFERENCE_BYTES} bytes")))?;
    let bytes = check_reference(bytes, &job.claim.options).await?;
    persist(|| job.service.store.attach_reference(job.claim.lease, &bytes)).await
}
