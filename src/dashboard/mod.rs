//! The dashboard: the web pages on which people submit jobs, follow them and review subtitles. The pages hold no job's
//! data: their scripts ask the API, with the session's cookie in place of a key.

mod assets;
mod pages;
mod problems;
mod sign_in;
mod words;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::header::{CONTENT_SECURITY_POLICY, REFERRER_POLICY};
use axum::middleware::{from_fn, map_response};
use axum::response::Response;
use axum::routing::{get, post};

use crate::api;
use crate::error::Result;
use crate::jobs::Service;

/// The Content Security Policy. Pages may load only this server's files, and Trusted Types with no policy stop scripts
/// from turning text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; \
                      connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; \
                      require-trusted-types-for 'script'; trusted-types 'none'";
const LARGEST_FORM_BYTES: usize = 16 << 10;

/// The dashboard's router, with the API that it calls.
pub fn router(service: Arc<Service>) -> Result<Router> {
    Ok(api::router(service, routes())?.layer(from_fn(problems::as_pages)))
}

fn routes() -> Router<Arc<Service>> {
    Router::new()
        .route("/", get(pages::jobs))
        .route("/jobs/{id}", get(pages::job))
        .route("/jobs/{id}/review", get(pages::review))
        .route("/savings", get(pages::savings))
        .route("/sign-in", get(sign_in::form).post(sign_in::sign_in))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/assets/{name}", get(assets::asset))
        .layer(DefaultBodyLimit::max(LARGEST_FORM_BYTES))
        .layer(map_response(async |response: Response| {
            ([(CONTENT_SECURITY_POLICY, POLICY), (REFERRER_POLICY, "same-origin")], response)
        }))
}
