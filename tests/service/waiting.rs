//! No job and no request is held up by unrelated work.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use serde_json::json;

use crate::harness::*;

#[test]
fn an_urgent_clip_takes_over_at_a_checkpoint_and_text_does_not_wait_at_all() {
    let site = Site::new().with("THREADS", 1);
    let (mut server, api) = site.serve(1);
    let (programme, clip) = (speech(site.path(), 7200), speech(site.path(), 4));
    let long = api.upload(programme, &[]).id();
    api.job_when(&long, |job| job["progress"]["stage"] == "recognising");
    let equal = api.upload(clip.clone(), &[]).id();
    let text = Mock::new(|_, reply| reply.send(200, TRANSCRIPT));
    api.ends(&api.upload(TRANSCRIPT, &[("priority", "-1")]).id(), "succeeded");
    api.ends(&api.post("/v1/jobs", &json!({"media_url": text.url("/")})).id(), "succeeded");
    until("a checkpoint", || !site.sql("SELECT '' FROM checkpoints").is_empty());
    assert!(!site.logs().contains("giving way"));

    api.ends(&api.upload(clip, &[("priority", "1")]).id(), "succeeded");
    server.logged("resuming from a checkpoint");
    let job = api.job(&long);
    assert!(job["status"] == "running" && job["attempts"] == 1, "{job}");
    assert_eq!(api.job(&equal)["status"], "queued");
}

#[test]
fn a_download_that_drips_holds_up_no_other_job_and_fails() {
    let site = Site::new().with("LIMITS_IDLE_SECONDS", 2).with("WORKER_RETRY_SECONDS", 3600);
    let (hand_over, replies) = std::sync::mpsc::channel();
    let media = Mock::new(move |_, reply| hand_over.send(reply).unwrap());
    let (_server, api) = site.serve(0);
    let id = api.post("/v1/jobs", &json!({"media_url": media.url("/")})).id();
    let _worker = site.worker();
    let mut reply = replies.recv().unwrap();
    reply.head(200, 1 << 30, "");
    // The download keeps a fair rate until another job has been through the worker that recognises.
    let other = api.upload("not a programme", &[]).id();
    until("the other job", || {
        reply.write([1; 100_000]);
        api.job(&other)["status"] == "failed"
    });
    assert_eq!(api.job(&id)["progress"]["stage"], "fetching");
    let cause = eventually("the download to fail", || {
        reply.write([1]);
        api.job(&id)["retry"]["cause"]["detail"].as_str().map(String::from)
    });
    assert!(cause.contains("limits.slowest_download_kb"), "{cause}");
}

#[test]
fn only_the_next_few_programmes_are_fetched_ahead() {
    let site = Site::new();
    let media = Mock::new(|request, reply| match request.path.as_str() {
        "/words.json" => reply.send(200, TRANSCRIPT),
        _ => reply.stall(),
    });
    let (_server, api) = site.serve(1);
    let submit =
        |path, priority| api.post("/v1/jobs", &json!({"media_url": media.url(path), "priority": priority})).id();
    let masters = [(); 6].map(|()| submit("/master.mxf", 0));
    media.request(3);
    api.ends(&submit("/words.json", 0), "succeeded");
    api.job_when(&submit("/urgent.mxf", 1), |job| job["status"] == "running");
    let statuses = masters.map(|id| api.job(&id)["status"].clone());
    assert_eq!(statuses, ["running", "running", "running", "running", "queued", "queued"]);
}

/// Opens a connection and sends the start of a request.
fn half_sent(api: &Api, start: &str) -> TcpStream {
    let mut stream = TcpStream::connect(api.url.trim_start_matches("http://")).unwrap();
    stream.write_all(start.as_bytes()).unwrap();
    stream
}

const HALF_REQUESTS: [&str; 4] = [
    "",
    "GET /healthz HTTP/1.1\r\nHo",
    "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n",
    "POST /sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/x-www-form-urlencoded\r\n\
     Content-Length: 99\r\n\r\nkey=",
];

#[test]
fn idle_and_half_sent_requests_are_closed() {
    let site = Site::new().with("LIMITS_IDLE_SECONDS", 0.3);
    let (_server, api) = site.serve(0);
    for mut stream in HALF_REQUESTS.map(|start| half_sent(&api, start)) {
        stream.set_read_timeout(Some(Duration::from_secs(50))).unwrap();
        stream.read_to_end(&mut Vec::new()).unwrap();
    }
}

#[test]
fn more_connections_than_open_files_stop_neither_probes_nor_jobs_nor_deliveries() {
    let (site, receiver) = (Site::new().with("LIMITS_IDLE_SECONDS", 3600), Mock::accepting());
    // The database is started by another process, so that the limit is not on it.
    let _keeper = site.serve(0);
    let serve = site.command(&[]);
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -n 192 && exec "$0" serve"#]).arg(serve.get_program());
    limited.envs(serve.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let (_server, api) = site.spawn(limited.env("DATABASE_URL", site.database_url())).listening();

    let _idle: Vec<_> = HALF_REQUESTS.iter().cycle().take(250).map(|start| half_sent(&api, start)).collect();
    api.get("/healthz").expect(200);
    let id = api.upload(TRANSCRIPT, &[("callback_url", &receiver.url("/"))]).id();
    assert_eq!(api.job_when(&id, |job| job["delivery"] == "delivered")["attempts"], 1);

    let _uploads: Vec<_> = (0..100).map(|_| api.begin_upload(1000, b"half")).collect();
    until("the API to be full", || Api::new(&api.url).get("/v1/queue").status == 503);
    Api::new(&api.url).get("/healthz").expect(200);
    assert!(!site.logs().contains("Too many open files"));
}
