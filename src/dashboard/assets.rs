//! Serves the dashboard's scripts, styles and icon, which are embedded in the binary.

use axum::extract::Path;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use crate::jobs::{Problem, ProblemCode};

macro_rules! embed {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("assets/", $name)))),*] };
}

const ASSETS: &[(&str, &str)] = embed![
    "base.css",
    "checking.js",
    "clock.js",
    "commands.js",
    "cues.js",
    "draft.js",
    "editor.js",
    "edits.js",
    "find.js",
    "focus.js",
    "history.js",
    "icon.svg",
    "job.js",
    "jobs.js",
    "drafts.js",
    "live.js",
    "merge.js",
    "moving.js",
    "page.js",
    "place.js",
    "player.js",
    "restoring.js",
    "review.css",
    "review.js",
    "revisions.js",
    "said.js",
    "saving.js",
    "savings.js",
    "series.js",
    "sounds.js",
    "speakers.js",
    "status.js",
    "suggestions.js",
    "text.js",
    "timeline.js",
    "upload.js",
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
