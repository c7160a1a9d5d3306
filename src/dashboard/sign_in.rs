//! Signing in, which exchanges a key for a session cookie, and signing out.

use askama::Template;
use axum::Form;
use axum::extract::{Query, State};
use axum::http::header::{ORIGIN, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::pages::{PageFrame, render};
use super::words::Words;
use crate::api::{Shared, session};
use crate::jobs::{Problem, ProblemCode, SESSION_LENGTH};

#[derive(Template)]
#[template(path = "sign-in.html")]
struct SignInPage {
    frame: PageFrame,
    next: String,
    refused: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SignInForm {
    key: String,
    /// The page that was asked for.
    next: String,
}

pub async fn form(headers: HeaderMap, Query(fields): Query<SignInForm>) -> Result<Html<String>, Problem> {
    page(&headers, fields.next, false)
}

pub async fn sign_in(
    State(service): Shared,
    headers: HeaderMap,
    Form(fields): Form<SignInForm>,
) -> Result<Response, Problem> {
    session::check_origin(&headers)?;
    match service.sign_in(fields.key.trim()).await {
        Ok(token) => {
            let plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '/' | '-');
            // An address that opens with two slashes is another site's.
            let is_own_page = fields.next.starts_with('/') && !fields.next.starts_with("//");
            let next = if is_own_page && fields.next.chars().all(plain) { &fields.next } else { "/" };
            Ok(with_cookie(&headers, &token, SESSION_LENGTH.as_secs(), next))
        }
        Err(problem) if problem.code == ProblemCode::Unauthorised => {
            Ok((StatusCode::FORBIDDEN, page(&headers, fields.next, true)?).into_response())
        }
        Err(problem) => Err(problem),
    }
}

pub async fn sign_out(State(service): Shared, headers: HeaderMap) -> Result<Response, Problem> {
    session::check_origin(&headers)?;
    if let Some(token) = session::token(&headers) {
        service.sign_out(token).await?;
    }
    Ok(with_cookie(&headers, "", 0, "/sign-in"))
}

fn page(headers: &HeaderMap, next: String, refused: bool) -> Result<Html<String>, Problem> {
    render(&SignInPage { frame: PageFrame { words: Words::for_request(headers), holder: None }, next, refused })
}

/// The cookie is SameSite=Lax, so that a link to a job from another tool opens it. This is safe: no GET changes a job.
fn with_cookie(headers: &HeaderMap, token: &str, seconds: u64, next: &str) -> Response {
    let is_secure = headers.get(ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    let secure = if is_secure { "; Secure" } else { "" };
    let cookie = format!("{}={token}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", session::COOKIE_NAME);
    ([(SET_COOKIE, cookie)], Redirect::to(next)).into_response()
}
