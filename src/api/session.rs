//! The dashboard's cookie, which stands in for a key on requests from the dashboard's own pages.

use axum::http::HeaderMap;
use axum::http::header::{COOKIE, HOST, ORIGIN};

use crate::jobs::{Problem, ProblemCode};

pub const COOKIE_NAME: &str = "cartouche_session";

pub fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let mut pairs =
        headers.get_all(COOKIE).iter().filter_map(|line| line.to_str().ok()).flat_map(|line| line.split(';'));
    pairs.find_map(|pair| pair.trim().strip_prefix(name)?.strip_prefix('='))
}

pub fn token(headers: &HeaderMap) -> Option<&str> {
    cookie(headers, COOKIE_NAME)
}

/// Refuses a write that another site's page may have caused. SameSite alone lets in sibling hosts and other ports.
pub fn check_origin(headers: &HeaderMap) -> Result<(), Problem> {
    let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    // Over HTTPS, browsers send Sec-Fetch-Site, which still holds when a proxy has rewritten Host.
    let is_ours = match text("sec-fetch-site") {
        Some(site) => site == "same-origin",
        None => text(ORIGIN.as_str())
            .and_then(|origin| origin.split_once("://"))
            .is_some_and(|(_, host)| Some(host) == text(HOST.as_str())),
    };
    if !is_ours {
        return Err(ProblemCode::Forbidden.because("the request's origin is not this dashboard: send a key instead"));
    }
    Ok(())
}
