//! The middleware around every request: CORS, the language of messages, logging, timeouts and draining a refused body.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use axum::extract::{MatchedPath, Request, State};
use axum::http::header::{ACCEPT_LANGUAGE, CACHE_CONTROL, EXPECT, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, HeaderValue, Method};
use axum::middleware::Next;
use axum::response::Response;
use futures::{Stream, StreamExt};
use tower_http::cors::{AllowHeaders, Any, CorsLayer};
use tracing::Instrument;
use url::Url;
use uuid::Uuid;

use super::body::unless_idle;
use crate::error::Error;
use crate::jobs::Problem;
use crate::messages::{LOCALE, Locale};

const REQUEST_ID: &str = "x-request-id";
/// How long a browser may cache the answer to a CORS preflight request.
const PREFLIGHT_LIFE: Duration = Duration::from_secs(600);
/// The longest that `linger` goes on discarding the body of a refused request.
const LINGER: Duration = Duration::from_secs(10);

/// Lets pages of these origins call the API with a key. They are never allowed to send the dashboard's cookie.
pub fn cors(origins: &[String]) -> Result<CorsLayer, Error> {
    let read = |text: &String| {
        let url = Url::parse(text).ok().filter(|url| url.origin().is_tuple() && url.path() == "/");
        url.and_then(|url| HeaderValue::try_from(url.origin().ascii_serialization()).ok()).ok_or_else(|| {
            Error::invalid(format_args!("cors.origins: `{text}` is not an origin, such as https://mam.example"))
        })
    };
    Ok(CorsLayer::new()
        .allow_origin(origins.iter().map(read).collect::<Result<Vec<_>, _>>()?)
        .allow_methods([Method::GET, Method::POST, Method::PUT, Method::DELETE])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers(Any)
        .max_age(PREFLIGHT_LIFE))
}

pub fn accepted_locale(headers: &HeaderMap) -> Option<Locale> {
    Locale::preferred(headers.get(ACCEPT_LANGUAGE)?.to_str().ok()?)
}

/// Sets the language of this request's problems and findings: the one that the client prefers, or else English.
pub async fn localise(request: Request, next: Next) -> Response {
    LOCALE.scope(accepted_locale(request.headers()).unwrap_or(Locale::English), next.run(request)).await
}

/// Logs the request under a new id, or under the one that a proxy gave it. The route's pattern is logged, and not the
/// URL, which is text from the client.
pub async fn log(request: Request, next: Next) -> Response {
    let plain = |id: &&str| (1..=128).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_graphic());
    let given = request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok()).filter(plain);
    let request_id = given.map_or_else(|| Uuid::new_v4().to_string(), Into::into);
    let route = request.extensions().get::<MatchedPath>().map(|route| route.as_str().to_owned());
    let (method, started) = (request.method().clone(), Instant::now());
    let span = tracing::info_span!("request", request_id, job_id = tracing::field::Empty);

    let mut response = next.run(request).instrument(span.clone()).await;

    let (status, milliseconds) = (response.status().as_u16(), started.elapsed().as_millis() as u64);
    // Health probes and pages are logged only when they fail.
    if status >= 400 || route.as_ref().is_some_and(|route| route.starts_with("/v1")) {
        span.in_scope(|| tracing::info!(%method, route, status, milliseconds, "request"));
    }
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    // A cookie, unlike an Authorization header, does not by itself keep an answer out of shared caches.
    response.headers_mut().entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    if let Ok(id) = HeaderValue::try_from(request_id) {
        response.headers_mut().insert(REQUEST_ID, id);
    }
    response
}

/// Limits the whole time of a request. It is for the dashboard's pages, whose sign-in form anyone can leave half sent.
pub async fn time_out(State(limit): State<Duration>, request: Request, next: Next) -> Result<Response, Problem> {
    unless_idle(limit, next.run(request)).await
}

/// After an early refusal, reads and discards for a moment what the client still sends. Closing a socket with unread
/// bytes resets the connection, and the client would see that in place of the reason (RFC 9112, section 9.6).
pub async fn linger(request: Request, next: Next) -> Response {
    if request.body().is_end_stream() {
        return next.run(request).await;
    }
    // With `Expect: 100-continue`, nothing is sent until the body is first asked for.
    let flowing = !request.headers().contains_key(EXPECT);
    next.run(request.map(|body| Body::from_stream(Lingering { body: Some(body.into_data_stream()), flowing }))).await
}

/// A request body that, if it is dropped while the client is still sending (`flowing`), is drained in the background.
struct Lingering {
    body: Option<BodyDataStream>,
    flowing: bool,
}

impl Stream for Lingering {
    type Item = Result<Bytes, axum::Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let polled = self.body.as_mut().map_or(Poll::Ready(None), |body| body.poll_next_unpin(context));
        self.flowing = !matches!(polled, Poll::Ready(None | Some(Err(_))));
        polled
    }
}

impl Drop for Lingering {
    fn drop(&mut self) {
        if let Some(mut body) = self.body.take().filter(|_| self.flowing) {
            tokio::spawn(tokio::time::timeout(LINGER, async move { while let Some(Ok(_)) = body.next().await {} }));
        }
    }
}
