//! The HTTP API. Handlers only translate between HTTP and `jobs`, where the rules are. Their doc comments become
//! `openapi.yaml`.

mod actions;
mod body;
mod connections;
mod editing;
mod extract;
mod form;
mod health;
mod layers;
mod live;
mod metrics;
mod openapi;
mod preview;
mod results;
mod review;
pub mod session;
mod status;
mod submit;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use tower_http::catch_panic::CatchPanicLayer;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use self::connections::serve;
pub use self::layers::accepted_locale;
use crate::error::Result;
use crate::jobs::{Problem, ProblemCode, Service};
use crate::messages::Locale;

pub type Shared = axum::extract::State<Arc<Service>>;

fn routes() -> OpenApiRouter<Arc<Service>> {
    OpenApiRouter::new()
        .routes(routes!(submit::submit, status::list))
        .routes(routes!(status::status, actions::delete))
        .routes(routes!(actions::cancel))
        .routes(routes!(actions::retry))
        .routes(routes!(submit::recaption))
        .routes(routes!(actions::redeliver))
        .routes(routes!(live::events))
        .routes(routes!(live::playlist))
        .routes(routes!(live::segment))
        .routes(routes!(live::vocabulary))
        .routes(routes!(live::stop))
        .routes(routes!(results::ttml))
        .routes(routes!(results::stl))
        .routes(routes!(results::vtt))
        .routes(routes!(results::srt))
        .routes(routes!(results::json, review::save))
        .routes(routes!(review::check))
        .routes(routes!(review::approve))
        .routes(routes!(review::revisions))
        .routes(routes!(editing::replan))
        .routes(routes!(editing::rate))
        .routes(routes!(editing::reviews))
        .routes(routes!(editing::series))
        .routes(routes!(preview::preview))
        .routes(routes!(preview::proxy))
        .routes(routes!(preview::waveform))
        .routes(routes!(status::queue))
        .routes(routes!(results::transcript))
        .routes(routes!(results::viewing_copy))
        .routes(routes!(results::report))
        .routes(routes!(results::pairs))
        .routes(routes!(status::deliveries))
        .routes(routes!(health::healthz))
        .routes(routes!(health::readyz))
        .routes(routes!(metrics::metrics))
        .routes(routes!(openapi::openapi))
}

/// The API's router, merged with the dashboard's `pages`.
pub fn router(service: Arc<Service>, pages: Router<Arc<Service>>) -> Result<Router> {
    let origins = &service.config.cors.origins;
    let mut router = Router::from(routes())
        .merge(pages.layer(from_fn_with_state(service.config.limits.idle_seconds.0, layers::time_out)))
        .fallback(async || ProblemCode::NotFound.because("there is no such route: /openapi.yaml lists them"))
        .method_not_allowed_fallback(async || {
            ProblemCode::MethodNotAllowed.because("the Allow header lists the methods")
        })
        // Each body has its own limit, applied where it is read.
        .layer(DefaultBodyLimit::disable())
        .layer(CatchPanicLayer::custom(|_| {
            ProblemCode::Internal.because("the server's log has the cause").into_response()
        }));
    if !origins.is_empty() {
        router = router.layer(layers::cors(origins)?);
    }
    let router = router.layer(from_fn(layers::localise));
    Ok(router.layer(from_fn(layers::linger)).layer(from_fn(layers::log)).with_state(service))
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        if status.is_server_error() {
            tracing::error!(error = %self, "request failed");
        }
        let advice = match self.code {
            ProblemCode::Unauthorised => Some((WWW_AUTHENTICATE, "Bearer")),
            ProblemCode::QueueFull => Some((RETRY_AFTER, "60")),
            ProblemCode::Unavailable => Some((RETRY_AFTER, "5")),
            _ => None,
        };
        let mut response =
            (status, [(CONTENT_TYPE, "application/problem+json")], Json(self.clone().worded(Locale::current())))
                .into_response();
        // The problem rides along, so that the dashboard can turn it into an error page when a browser navigated to the
        // address.
        response.extensions_mut().insert(self);
        response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}
