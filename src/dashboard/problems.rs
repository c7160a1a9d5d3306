//! Middleware that turns an error response (a `Problem`) into an HTML page when a browser has navigated to the address.
//! Scripts and other clients still get JSON.

use askama::Template;
use axum::extract::Request;
use axum::http::header::{CONTENT_SECURITY_POLICY, UPGRADE_INSECURE_REQUESTS};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::POLICY;
use super::pages::{PageFrame, render};
use super::words::Words;
use crate::jobs::Problem;

#[derive(Template)]
#[template(path = "problem.html")]
struct ProblemPage {
    frame: PageFrame,
    problem: Problem,
}

pub async fn as_pages(request: Request, next: Next) -> Response {
    // Browsers send this header only when they navigate. `Accept: text/html` also comes from some HTTP libraries.
    let words =
        request.headers().contains_key(UPGRADE_INSECURE_REQUESTS).then(|| Words::for_request(request.headers()));
    let mut response = next.run(request).await;
    let Some((words, problem)) = words.zip(response.extensions_mut().remove::<Problem>()) else { return response };
    let page = ProblemPage { problem: problem.worded(words.locale), frame: PageFrame { words, holder: None } };
    (response.status(), [(CONTENT_SECURITY_POLICY, POLICY)], render(&page)).into_response()
}
