//! Fetches and stores what a job names by URL, so that later attempts neither fetch it again nor depend on a link that
//! expires.

use super::tracker::{FETCHING, Tracker};
use crate::error::{Context, Error, Result};
use crate::jobs::{LARGEST_REFERENCE_BYTES, Problem, Service, check_reference};
use crate::outbound::parse_url;
use crate::store::{Claim, LocalFile, persist};

pub async fn fetch(service: &Service, claim: &Claim, url: &str, tracker: &Tracker) -> Result<LocalFile, Problem> {
    tracker.report(FETCHING, 0.0);
    let url = parse_url(url)?;
    let token = persist(|| service.store.feed_token(claim.feed.as_deref(), &url)).await?;
    let mut download = service.outbound.download(&url, token).await.context("media_url")?;
    let size = download.size();
    service.files.check_room(size.unwrap_or(0))?;
    let mut upload = service.files.upload(size, true).await?;
    while let Some(chunk) = download.chunk().await.context("media_url")? {
        upload.write(&chunk).await?;
        tracker.report(FETCHING, size.map_or(0.0, |size| upload.bytes() as f32 / size as f32));
    }
    if upload.bytes() == 0 {
        return Err(Error::invalid("media_url: the file is empty").into());
    }
    let uploaded = upload.finish().await?;
    persist(|| service.store.attach_media(claim.lease, uploaded.file)).await?;
    Ok(uploaded.local.ok_or_else(|| Error::internal("the fetched programme has no local copy"))?)
}

/// The job's professional subtitles, if it has any.
pub async fn reference(service: &Service, claim: &Claim) -> Result<Option<Vec<u8>>> {
    let (None, Some(url)) = (&claim.reference, &claim.reference_url) else { return Ok(claim.reference.clone()) };
    let url = parse_url(url)?;
    let token = persist(|| service.store.feed_token(claim.feed.as_deref(), &url)).await?;
    let bytes = service.outbound.download(&url, token).await?.bytes(LARGEST_REFERENCE_BYTES).await?;
    let bytes = bytes.ok_or_else(|| Error::over_limit(format_args!("over {LARGEST_REFERENCE_BYTES} bytes")))?;
    let bytes = check_reference(bytes, &claim.options).await?;
    persist(|| service.store.attach_reference(claim.lease, &bytes)).await?;
    Ok(Some(bytes))
}
