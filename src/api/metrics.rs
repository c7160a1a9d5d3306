//! `/metrics`, in Prometheus's text format. The figures come from the database, so they cover every machine.

use std::fmt::Write;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use super::Shared;
use crate::jobs::Problem;
use crate::store::{Counter, GenreReviews, Rating};

/// Each total's name, its label's name, and its meaning.
const COUNTERS: [(Counter, &str, &str, &str); 8] = [
    (Counter::JobsEnded, "jobs_ended_total", "status", "Jobs that ended."),
    (Counter::LeasesExpired, "leases_expired_total", "", "Jobs taken from a dead or frozen worker."),
    (Counter::StageSeconds, "stage_seconds_total", "stage", "Time in each stage, over attempts that succeeded."),
    (Counter::StageRuns, "stage_runs_total", "stage", "Runs of each stage, over attempts that succeeded."),
    (Counter::ProgrammeSeconds, "programme_seconds_total", "model", "Length of the programmes recognised."),
    (Counter::RecognitionSeconds, "recognition_seconds_total", "model", "Time taken to recognise them."),
    (Counter::DeliveryFailures, "delivery_failures_total", "", "Tries at a delivery that failed."),
    (Counter::DeliveriesEnded, "deliveries_ended_total", "status", "Deliveries that arrived, or were given up."),
];

/// Get the installation's figures, for Prometheus
#[utoipa::path(
    get, path = "/metrics",
    responses(
        (status = 200, description = "The figures", body = String),
        (status = 503, description = "The database is unavailable"),
    ),
)]
pub async fn metrics(State(service): Shared) -> Result<impl IntoResponse, Problem> {
    let (now, counters) = tokio::try_join!(service.store.gauges(), service.store.counters())?;
    let series = |wanted: Counter| -> Vec<(&str, f64)> {
        counters.iter().filter(|(counter, ..)| *counter == wanted).map(|(_, label, value)| (&**label, *value)).collect()
    };
    let mut text = String::new();
    for (name, value, help) in [
        ("queue_depth", now.queued as f64, "Jobs waiting."),
        ("queue_age_seconds", now.oldest_queued_seconds, "Age of the oldest job waiting."),
        ("jobs_running", now.running as f64, "Jobs that a worker holds."),
        ("workers", now.workers as f64, "Workers alive."),
        ("deliveries_pending", now.pending_deliveries as f64, "Deliveries still to arrive."),
    ] {
        family(&mut text, name, "", help, &[("", value)]);
    }
    let lengths_and_times = series(Counter::ProgrammeSeconds).into_iter().zip(series(Counter::RecognitionSeconds));
    let speeds: Vec<_> = lengths_and_times.map(|((model, length), (_, time))| (model, length / time)).collect();
    family(
        &mut text,
        "realtime_speed",
        "model",
        "Seconds of programme recognised in a second, over all time.",
        &speeds,
    );
    for (counter, name, label, help) in COUNTERS {
        let series = series(counter);
        family(
            &mut text,
            name,
            label,
            help,
            if series.is_empty() && label.is_empty() { &[("", 0.0)] } else { &series },
        );
    }
    reviews(&mut text, &service.store.reviews_by_genre().await?);
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text))
}

/// How much reviewers changed the first drafts, and how they rated them.
fn reviews(text: &mut String, genres: &[GenreReviews]) {
    let mut by_genre = |name: &str, help: &str, value: &dyn Fn(&GenreReviews) -> Option<f64>| {
        let series: Vec<_> = genres.iter().filter_map(|one| Some((one.genre.as_str(), value(one)?))).collect();
        family(text, name, "genre", help, &series);
    };
    let share = |part: i64, whole: i64| (whole > 0).then(|| part as f64 / whole as f64);
    by_genre("reviewed_jobs", "Jobs that were approved.", &|one| Some(one.programmes as f64));
    by_genre("rated_jobs", "Jobs whose first draft was rated.", &|one| Some(one.rated as f64));
    by_genre("changed_words_ratio", "Share of the first drafts' words that reviewers changed.", &|one| {
        share(one.changes.changed_words, one.changes.words)
    });
    by_genre("changed_cues_ratio", "Share of the first drafts' cues that reviewers changed.", &|one| {
        share(one.changes.changed_cues, one.changes.cues)
    });
    for (index, criterion) in Rating::CRITERIA.iter().enumerate() {
        let help = format!("Mean mark of the first drafts for {criterion}, from 1 to 5.");
        by_genre(&format!("rating_{criterion}"), &help, &|one| Some(one.ratings?.marks()[index]));
    }
}

fn family(text: &mut String, name: &str, label: &str, help: &str, series: &[(&str, f64)]) {
    let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
    writeln!(text, "# HELP cartouche_{name} {help}\n# TYPE cartouche_{name} {kind}").ok();
    for (labelled, value) in series {
        let labelled = labelled.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
        let labels = if label.is_empty() { String::new() } else { format!("{{{label}=\"{labelled}\"}}") };
        writeln!(text, "cartouche_{name}{labels} {value}").ok();
    }
}
