//! A programme in, TTML back.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::common;
use crate::harness::*;

#[test]
fn a_programme_comes_back_as_ttml_and_bad_ones_name_their_cause() {
    let (site, receiver) = (Site::new(), Mock::accepting());
    let (server, api) = site.serve(1);
    let callback = receiver.url("/subtitles");

    api.upload("", &[]).refused(422, "empty");
    api.upload(TRANSCRIPT, &[("genre", "opera")]).refused(422, "opera");
    api.post("/v1/jobs", &json!({})).refused(422, "media_url");
    let silent = site.path().join("silent.mp4");
    common::run(
        Command::new("ffmpeg")
            .args(["-v", "error", "-f", "lavfi", "-i", "smptebars=d=1", "-c:v", "mpeg4"])
            .arg(&silent),
    );
    let bad =
        [(b"Ceci n'est pas un film.".to_vec(), "not audio or video"), (std::fs::read(silent).unwrap(), "no audio")];
    for (number, (media, cause)) in bad.into_iter().enumerate() {
        let job = api.ends(&api.upload(media, &[("callback_url", &callback)]).id(), "failed");
        let detail = job["error"]["detail"].as_str().unwrap();
        assert!(detail.contains(cause) && !detail.contains("/tmp") && job["attempts"] == 1, "{job}");
        let told = receiver.request(number);
        assert_eq!(told.headers["content-type"], "application/problem+json");
        assert_eq!(told.headers["cartouche-event"], "job.failed");
        assert_eq!(serde_json::from_str::<serde_json::Value>(&told.body).unwrap(), job["error"]);
        api.part(job["id"].as_str().unwrap(), "subtitles.ttml").refused(409, "failed");
    }

    let sample = site.path().join("sample.mp4");
    common::sample_programme(&sample);
    let fields = [("callback_url", &*callback), ("external_id", "JT 20h été"), ("genre", "journal")];
    let accepted = api.upload(std::fs::read(sample).unwrap(), &fields);
    let location = accepted.headers["location"].clone();
    let id = accepted.id();
    assert_eq!(location, format!("/v1/jobs/{id}"));
    let job = api.ends(&id, "succeeded");
    assert_eq!(job["progress"], json!({"stage": "done", "fraction": 1.0}));
    assert!(
        job["models"]["asr_model"].as_str().unwrap().contains("tiny") && job["models"]["caption_model"].is_string()
    );

    let ttml = api.part(&id, "subtitles.ttml").expect(200).text();
    assert!(ttml.contains("<tt") && ttml.contains("France"), "{ttml}");
    let delivered = receiver.request(2);
    assert_eq!(delivered.body, ttml);
    for (header, value) in [
        ("content-type", "application/ttml+xml"),
        ("cartouche-job-id", &id),
        ("cartouche-external-id", "JT 20h %C3%A9t%C3%A9"),
        ("cartouche-revision", "1"),
        ("cartouche-event", "job.succeeded"),
    ] {
        assert_eq!(delivered.headers[header], value);
    }
    for (part, sign) in [("subtitles.vtt", "WEBVTT"), ("subtitles.srt", " --> "), ("subtitles.stl", "STL25.01")] {
        assert!(api.part(&id, part).expect(200).text().contains(sign), "{part}");
    }
    assert_eq!(api.part(&id, "subtitles.json").json(200)["start_timecode"], "10:00:00:00");
    assert!(api.part(&id, "transcript").json(200)["words"].as_array().unwrap().len() > 20);
    assert_eq!(api.part(&id, "report").json(200)["profile"], "csa");

    assert_eq!(api.metric(r#"jobs_ended_total{status="failed"}"#), 2.0);
    assert!(api.metric(r#"stage_seconds_total{stage="recognising"}"#) > 0.0);
    assert!(api.metric(r#"realtime_speed{model="tiny"}"#) > 0.0);
    server.stop();
    assert!(site.postgres_pid().is_none(), "the private database stops with the service");
}

#[test]
fn the_demo_prints_ttml() {
    let mut demo = Command::new("bash");
    demo.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/demo.sh")).arg(env!("CARGO_BIN_EXE_cartouche"));
    let ttml = common::run(demo.env("CARTOUCHE_ASR_MODEL", "tiny").env("CARTOUCHE_STORAGE_RESERVE_MB", "10"));
    assert!(ttml.starts_with("<?xml") && ttml.contains("France") && ttml.trim_end().ends_with("tt>"), "{ttml}");
}

#[test]
fn openapi_yaml_is_what_the_service_serves() {
    let site = Site::new();
    let (_server, api) = site.serve(0);
    let served = api.get("/openapi.yaml").expect(200).text();
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("openapi.yaml");
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(&file, &served).unwrap();
    }
    assert!(
        std::fs::read_to_string(file).unwrap() == served,
        "stale: run UPDATE_OPENAPI=1 cargo test --test service openapi"
    );
}
