//! The two routes that make a job.

use axum::Json;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::LOCATION;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};

use super::body::{json_fields, media_type};
use super::extract::JobId;
use super::openapi::{Recaption, UploadSubmission, UrlSubmission};
use super::{Shared, form};
use crate::jobs::{Accepted, Admission, Job, Problem, ProblemCode};

/// Submit a programme
///
/// Upload it as the field `media` of a form, or give a `media_url` in JSON. It may be media, a Transcript or a
/// subtitle file. Put the other fields first, so that a bad one is refused before the upload. By the 202 the job and
/// the upload are safely stored. Needs the scope `submit`.
#[utoipa::path(
    post, path = "/v1/jobs",
    params(("Idempotency-Key" = Option<String>, Header, nullable = false, max_length = 255,
        description = "The same request, with this and the same API key, gives the same job. A different one is refused.")),
    request_body(content((UploadSubmission = "multipart/form-data"), (UrlSubmission = "application/json"))),
    responses(
        (status = 202, description = "The job", body = Job, headers(
            ("Location" = String, description = "The job's path"),
            ("Idempotent-Replayed" = bool, description = "Whether an earlier request made the job"))),
        (status = 400, description = "The form or the JSON cannot be read"),
        (status = 408, description = "The upload stalled"),
        (status = 409, description = "The job was deleted meanwhile"),
        (status = 413, description = "The programme or a field is too large"),
        (status = 415, description = "The body is neither a form nor JSON"),
        (status = 422, description = "A field is refused, the file is empty, or the key belongs to another request"),
        (status = 429, description = "The queue is full"),
        (status = 507, description = "The disk is full"),
    ),
)]
pub async fn submit(State(service): Shared, admission: Admission, request: Request) -> Result<Accepted, Problem> {
    match media_type(request.headers()).as_str() {
        "multipart/form-data" => {
            let form = form::read(&service, request, admission.is_idempotent()).await?;
            let (media, _kept_until_committed) = form.media.unzip();
            service.submit(admission, &form.fields, media).await
        }
        "application/json" => {
            let (head, body) = request.into_parts();
            let fields = json_fields(&head.headers, body, service.config.limits.idle_seconds.0).await?;
            service.submit(admission, &fields, None).await
        }
        _ => Err(ProblemCode::WrongMediaType
            .because("send multipart/form-data with media, or application/json with media_url")),
    }
}

/// Caption a job again, with other options
///
/// Makes a child job from the stored Transcript, with no new recognition. It inherits the options, `title`,
/// `external_id`, `priority`, `callback_url` and `deliver`; null unsets one. Needs the scopes `submit` and `read`.
#[utoipa::path(
    post, path = "/v1/jobs/{id}/recaption",
    params(JobId, ("Idempotency-Key" = Option<String>, Header, nullable = false, max_length = 255,
        description = "As for a submission")),
    request_body = Option<Recaption>,
    responses(
        (status = 202, description = "The child job", body = Job, headers(
            ("Location" = String, description = "The child's path"),
            ("Idempotent-Replayed" = bool, description = "Whether an earlier request made the job"))),
        (status = 400, description = "The JSON cannot be read"),
        (status = 408, description = "The request stalled"),
        (status = 409, description = "The job has no Transcript"),
        (status = 413, description = "The body is too large"),
        (status = 415, description = "The body is not JSON"),
        (status = 422, description = "A field is refused"),
        (status = 429, description = "The queue is full"),
    ),
)]
pub async fn recaption(
    State(service): Shared,
    admission: Admission,
    JobId { id }: JobId,
    headers: HeaderMap,
    body: Body,
) -> Result<Accepted, Problem> {
    let fields = json_fields(&headers, body, service.config.limits.idle_seconds.0).await?;
    service.recaption(admission, id, &fields).await
}

impl IntoResponse for Accepted {
    fn into_response(self) -> Response {
        let location = [(LOCATION, format!("/v1/jobs/{}", self.job.id))];
        (StatusCode::ACCEPTED, location, [("idempotent-replayed", self.replayed.to_string())], Json(self.job))
            .into_response()
    }
}
