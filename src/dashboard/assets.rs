//! The scripts, styles and icon, which are inside the binary.

use axum::extract::Path;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use crate::jobs::{Problem, ProblemCode};

macro_rules! embed {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("assets/", $name)))),*] };
}

const ASSETS: &[(&str, &str)] = embed![
    "icon.svg",
    "base.css",
    "review.css",
    "page.js",
    "status.js",
    "jobs.js",
    "upload.js",
    "job.js",
    "review.js",
    "draft.js",
    "clock.js",
    "text.js",
    "edits.js",
    "cues.js",
    "editor.js",
    "player.js",
    "timeline.js",
    "saving.js",
];

pub async fn asset(Path(name): Path<String>) -> Result<impl IntoResponse, Problem> {
    let found = ASSETS.iter().find(|asset| asset.0 == name);
    let (_, text) = found.ok_or_else(|| ProblemCode::NotFound.because("there is no such file"))?;
    let media_type = match name.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        _ => "image/svg+xml",
    };
    Ok(([(CONTENT_TYPE, media_type)], *text))
}
