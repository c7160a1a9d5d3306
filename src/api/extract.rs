//! The extractors that read the caller, the idempotency key and the job's id from a request's head. Every refusal is a
//! problem document.

use std::sync::Arc;

use axum::extract::{FromRequestParts, Path};
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use serde::Deserialize;
use utoipa::IntoParams;
use uuid::Uuid;

use super::session;
use crate::jobs::{Admission, Caller, Problem, ProblemCode, Service};

impl FromRequestParts<Arc<Service>> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Result<Self, Problem> {
        if let Some(token) = session::token(&parts.headers).filter(|_| !parts.headers.contains_key(AUTHORIZATION)) {
            if !parts.method.is_safe() {
                session::check_origin(&parts.headers)?;
            }
            return service.resume(token).await;
        }
        match parts.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' ')) {
            Some((scheme, key)) if scheme.eq_ignore_ascii_case("bearer") => service.authenticate(key.trim()).await,
            _ => Err(ProblemCode::Unauthorised.because("send the header `Authorization: Bearer KEY`")),
        }
    }
}

impl FromRequestParts<Arc<Service>> for Admission {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Result<Self, Problem> {
        let caller = Caller::from_request_parts(parts, service).await?;
        let key = parts.headers.get("idempotency-key").map(|key| key.to_str()).transpose();
        let key = key.map_err(|_| ProblemCode::Invalid.because("Idempotency-Key: only ASCII may be used"))?;
        service.admit(caller, key).await
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct JobId {
    /// The job's id.
    pub id: Uuid,
}

impl<S: Send + Sync> FromRequestParts<S> for JobId {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let path = Path::<Self>::from_request_parts(parts, state).await;
        let Path(job) = path.map_err(|_| ProblemCode::NotFound.because("there is no such job: an id is a UUID"))?;
        tracing::Span::current().record("job_id", tracing::field::display(job.id));
        Ok(job)
    }
}
