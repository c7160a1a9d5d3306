//! The routes of a live job, which subtitles a stream as it is broadcast. Clients read its cues as server-sent events
//! or as an HLS subtitle playlist, add names to its vocabulary, and stop it.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use serde::Deserialize;
use serde_json::json;
use uuid::Uuid;

use super::Shared;
use super::body::json_bytes;
use super::extract::JobId;
use crate::error::Result;
use crate::jobs::{Caller, Job, LONGEST_TEXT_BYTES, Names, Problem, ProblemCode, Service};
use crate::live::LiveCue;
use crate::store::JobStatus;

/// How often each client's stream looks for new events. Polling also works through PgBouncer, where LISTEN does not.
const POLL: Duration = Duration::from_millis(150);
/// The name and the id of the last event.
const END: &str = "end";

#[derive(Deserialize, utoipa::IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Start {
    /// Without `Last-Event-ID`, start with this many of the latest events. By default, start with the first.
    #[param(value_type = Option<u16>, minimum = 1, maximum = 65_535)]
    last: Option<std::num::NonZeroU16>,
}

/// Follow a live job's cues
///
/// Server-sent events, each with JSON as its data: `cue`, `interrupted` and `gap`, which are numbered, then `end`.
/// `status` tells when the job has a worker or waits for one. docs/live.md describes them. Needs the scope `read`.
#[utoipa::path(
    get, path = "/v1/jobs/{id}/live",
    params(JobId, Start, ("Last-Event-ID" = Option<String>, Header, nullable = false, pattern = "^([0-9]{1,9}|end)$",
        description = "Start after this event")),
    responses(
        (status = 200, description = "The events. The schema is that of a cue's data", content_type = "text/event-stream", body = LiveCue),
        (status = 204, description = "The client has had the last event"),
        (status = 409, description = "The job is not live"),
        (status = 422, description = "`last` or `Last-Event-ID` is refused"),
    ),
)]
pub async fn events(
    State(service): Shared,
    caller: Caller,
    JobId { id }: JobId,
    headers: HeaderMap,
    start: Result<Query<Start>, QueryRejection>,
) -> Result<Response, Problem> {
    service.live_status(&caller, id).await?;
    let start = start.map_err(|rejection| ProblemCode::Invalid.because(rejection.body_text()))?;
    let after = match headers.get("last-event-id").map(|id| id.to_str().unwrap_or("?")) {
        None | Some("") => start.last.map_or(0, |last| -i64::from(last.get())),
        // This tells a browser not to connect again (HTML Standard, 9.2.3).
        Some(END) => return Ok(StatusCode::NO_CONTENT.into_response()),
        Some(id) => {
            id.parse::<u32>().map_err(|_| ProblemCode::Invalid.because("Last-Event-ID: no event has this id"))?.into()
        }
    };
    let reader = CueFollower { service, id, after, status: None, has_ended: false };
    let events = stream::unfold(reader, async |mut reader| Some((stream::iter(reader.next().await?), reader)));
    let events = Sse::new(events.flatten().map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default());
    // nginx would otherwise hold events back.
    Ok(([("x-accel-buffering", "no")], events).into_response())
}

struct CueFollower {
    service: Arc<Service>,
    id: Uuid,
    /// The number of the last event sent. Before the first poll it may be negative, to count back from the latest.
    after: i64,
    /// The status that the client has been told.
    status: Option<JobStatus>,
    has_ended: bool,
}

impl CueFollower {
    /// Waits for some events, through any outage of the database.
    async fn next(&mut self) -> Option<Vec<Event>> {
        while !self.has_ended {
            match self.poll().await {
                Ok(events) if !events.is_empty() => return Some(events),
                _ => tokio::time::sleep(POLL).await,
            }
        }
        None
    }

    async fn poll(&mut self) -> Result<Vec<Event>> {
        // The status is read first, so that a job that has ended has no event left unread.
        let status = self.service.store.live_job_status(self.id).await?.unwrap_or(JobStatus::Cancelled);
        let rows = self.service.store.live_events(self.id, self.after).await?;
        self.after = rows.last().map_or(self.after.max(0), |last| last.number);
        let mut events: Vec<Event> = rows
            .iter()
            .map(|row| Event::default().id(row.number.to_string()).event(&row.name).data(&row.body))
            .collect();
        let told = Event::default().data(json!({ "status": status }).to_string());
        match status {
            JobStatus::Queued | JobStatus::Running if self.status.replace(status) != Some(status) => {
                events.insert(0, told.event("status"));
            }
            JobStatus::Succeeded | JobStatus::Failed | JobStatus::Cancelled if rows.is_empty() => {
                self.has_ended = true;
                events.push(told.id(END).event(END));
            }
            _ => {}
        }
        Ok(events)
    }
}

/// Get a live job's subtitle playlist
///
/// An HLS playlist of WebVTT segments, on the source's clock. Needs the scope `read`.
#[utoipa::path(
    get, path = "/v1/jobs/{id}/live.m3u8", params(JobId),
    responses(
        (status = 200, description = "The playlist", content_type = "application/vnd.apple.mpegurl"),
        (status = 409, description = "The job is not live"),
    ),
)]
pub async fn playlist(State(service): Shared, caller: Caller, JobId { id }: JobId) -> Result<Response, Problem> {
    Ok(([(CONTENT_TYPE, "application/vnd.apple.mpegurl")], service.live_playlist(&caller, id).await?).into_response())
}

/// Get a segment of that playlist
///
/// Needs the scope `read`.
#[utoipa::path(
    get, path = "/v1/jobs/{id}/live/{segment}",
    params(JobId, ("segment" = String, Path, description = "As the playlist names it, such as 12.vtt")),
    responses(
        (status = 200, description = "WebVTT", content_type = "text/vtt"),
        (status = 409, description = "The job is not live"),
    ),
)]
pub async fn segment(
    State(service): Shared,
    caller: Caller,
    JobId { id }: JobId,
    path: Result<Path<(Uuid, String)>, PathRejection>,
) -> Result<Response, Problem> {
    let name = path.map(|Path((_, name))| name).unwrap_or_default();
    Ok(([(CONTENT_TYPE, "text/vtt; charset=utf-8")], service.live_segment(&caller, id, &name).await?).into_response())
}

/// Stop a live job
///
/// The words that have been heard get their cues. The job is then captioned in sync with its speech, and ends like
/// any other. Needs the scope `submit`, and `read` for another key's job.
#[utoipa::path(
    post, path = "/v1/jobs/{id}/stop", params(JobId),
    responses(
        (status = 202, description = "The job", body = Job),
        (status = 409, description = "It is not live, or it has failed or been cancelled"),
    ),
)]
pub async fn stop(
    State(service): Shared,
    caller: Caller,
    JobId { id }: JobId,
) -> Result<(StatusCode, Json<Job>), Problem> {
    Ok((StatusCode::ACCEPTED, Json(service.stop(&caller, id).await?)))
}

/// Add names to a live job's vocabulary
///
/// They apply within a second, to the cues that are not yet out. Needs the scope `review`, or `submit` and `read`.
#[utoipa::path(
    post, path = "/v1/jobs/{id}/vocabulary", params(JobId), request_body = Names,
    responses(
        (status = 200, description = "The whole vocabulary", body = Names),
        (status = 400, description = "The JSON cannot be read"),
        (status = 408, description = "The request stalled"),
        (status = 409, description = "The job is not on the air"),
        (status = 413, description = "The body is too large"),
        (status = 415, description = "The body is not JSON"),
        (status = 422, description = "A name is too long, or there are too many"),
    ),
)]
pub async fn vocabulary(
    State(service): Shared,
    caller: Caller,
    JobId { id }: JobId,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Names>, Problem> {
    let bytes = json_bytes(&headers, body, service.config.limits.idle_seconds.0, LONGEST_TEXT_BYTES).await?;
    let names = serde_json::from_slice(&bytes).map_err(|error| ProblemCode::Malformed.because(error))?;
    service.add_names(&caller, id, names).await.map(Json)
}
