//! The service's figures in docs/performance.md: `cargo bench --bench service [-- table|upload|recovery|cancel]`.
//! It runs the real binary on 127.0.0.1, on Linux, and needs 12 GB free in /tmp.

#[path = "../tests/common/mod.rs"]
mod common;
#[path = "../tests/service/harness/mod.rs"]
mod harness;

use std::io::{self, Read};
use std::time::{Duration, Instant};

use harness::*;
use reqwest::Method;
use reqwest::blocking::multipart::{Form, Part};

const REQUESTS: usize = 1000;
const UPLOAD_BYTES: u64 = 10_000_000_000;

/// A million jobs over two years, each with its delivery. The newest 5,000 wait, and one in 200 failed.
const A_MILLION_JOBS: &str = "
    INSERT INTO jobs (id, status, title, external_id, options, callback_url, revision, error, created_at, run_at,
                      started_at, finished_at)
    SELECT (lpad(to_hex(n), 12, '0') || substr(md5(n::text), 13))::uuid, status, 'Programme ' || n, 'ext-' || n,
           jsonb_build_object('genre', (ARRAY['journal', 'magazine', 'jeu', 'fiction'])[n % 4 + 1]), 'http://127.0.0.1/',
           CASE WHEN status = 'succeeded' THEN 1 END, CASE WHEN status = 'failed' THEN '{}'::jsonb END,
           at, now() + interval '1 day', at, CASE WHEN status <> 'queued' THEN at + interval '10 min' END
    FROM generate_series(1, 1000000) n, LATERAL (SELECT now() - (1000000 - n) * interval '1 min' AS at,
        CASE WHEN n > 995000 THEN 'queued' WHEN n % 200 = 0 THEN 'failed' ELSE 'succeeded' END AS status) job;
    INSERT INTO delivery_streams (id) SELECT uuid_send(id) FROM jobs;
    INSERT INTO deliveries (job_id, event, url, body, status, due_at, stream, sequence)
    SELECT id, 'job.' || status, callback_url, '', 'delivered', NULL, uuid_send(id), 0 FROM jobs WHERE status <> 'queued'";

fn main() {
    let asked: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, bench) in [("table", table as fn()), ("upload", upload), ("recovery", recovery), ("cancel", cancel)] {
        if asked.is_empty() || asked.iter().any(|asked| asked == name) {
            bench();
        }
    }
}

/// A site with the product's own timings.
fn site() -> Site {
    Site::new().with("WORKER_POLL_SECONDS", 2)
}

fn latency(api: &Api, name: &str, paths: &[String]) {
    let time = |path: &String| {
        let started = Instant::now();
        api.get(path).expect(200);
        started.elapsed()
    };
    let mut times: Vec<Duration> = paths.iter().cycle().take(REQUESTS).map(time).collect();
    times.sort();
    let [median, p99, most] =
        [REQUESTS / 2, REQUESTS * 99 / 100, REQUESTS - 1].map(|rank| times[rank].as_secs_f64() * 1e3);
    println!("{name:44} median {median:5.1} ms   p99 {p99:5.1} ms   most {most:5.1} ms");
}

fn table() {
    let site = site();
    let (_server, api) = site.serve(1);
    site.sql(A_MILLION_JOBS);
    site.sql("VACUUM ANALYZE");
    site.sql("CHECKPOINT");
    let some = |status: &str, path: &str| {
        site.sql(&format!("SELECT {path} FROM jobs WHERE status = '{status}' ORDER BY random() LIMIT {REQUESTS}"))
    };
    let [ended, queued] = ["succeeded", "queued"].map(|status| some(status, "'/v1/jobs/' || id"));
    let old_pages = some("succeeded", r#"'/v1/jobs?created_before=' || to_char(created_at, 'YYYY-MM-DD"T00:00:00Z"')"#);
    latency(&api, "status of an ended job", &ended);
    latency(&api, "status of a queued job, of 5,000", &queued);
    latency(&api, "list, first page (all queued)", &["/v1/jobs".into()]);
    latency(&api, "list, any old page", &old_pages);
    latency(&api, "list by status and genre", &["/v1/jobs?status=failed&genre=journal".into()]);
    latency(&api, "list by status and genre, none matching", &["/v1/jobs?status=failed&genre=jeu".into()]);
    latency(&api, "list by external id", &some("succeeded", "'/v1/jobs?external_id=' || external_id"));
    latency(&api, "list failing deliveries", &["/v1/jobs?delivery=failing".into()]);
    latency(&api, "/metrics", &["/metrics".into()]);

    let id = api.upload(speech(site.path(), 3600), &[("asr_model", "base")]).id();
    api.job_when(&id, |job| job["progress"]["stage"] == "recognising");
    latency(&api, "status of a running job, all cores busy", &[format!("/v1/jobs/{id}")]);
    latency(&api, "status of a queued job, all cores busy", &queued);
    assert_eq!(api.job(&id)["status"], "running", "the worker was not busy throughout");
}

fn upload() {
    let site = site();
    let (server, api) = site.serve(0);
    let megabytes = |field: &str| {
        let status = std::fs::read_to_string(format!("/proc/{}/status", server.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
        line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() / 1e3
    };
    let (before, started) = (megabytes("VmRSS:"), Instant::now());
    let form = Form::new().part("media", Part::reader_with_length(io::repeat(1).take(UPLOAD_BYTES), UPLOAD_BYTES));
    let job = Answer::of(api.request(Method::POST, "/v1/jobs").multipart(form)).unwrap().json(202);
    assert_eq!(job["media"]["bytes"], UPLOAD_BYTES);
    println!(
        "a 10 GB upload: {:.1?}, and {:.0} MB more memory at the peak",
        started.elapsed(),
        megabytes("VmHWM:") - before
    );
}

fn recovery() {
    let site = site();
    let (_server, api) = site.serve(0);
    api.upload(speech(site.path(), 3600), &[]).id();
    let first = site.worker();
    until("a checkpoint", || !site.sql("SELECT '' FROM checkpoints").is_empty());
    let mut second = site.worker();
    drop(first);
    let killed = Instant::now();
    second.logged("resuming from a checkpoint");
    println!("from a worker's death to another resuming its job: {:.1?}", killed.elapsed());
}

fn cancel() {
    let site = site();
    let (_server, api) = site.serve(1);
    let programme = speech(site.path(), 600);
    let times = [500, 2_100, 4_700, 9_300].map(|milliseconds_in| {
        let id = api.upload(programme.clone(), &[("asr_model", "large-v3-turbo")]).id();
        api.job_when(&id, |job| job["progress"]["stage"] == "recognising");
        // The worker takes the next job only once the model and ffmpeg have stopped.
        let next = api.upload("not a programme", &[]).id();
        std::thread::sleep(Duration::from_millis(milliseconds_in));
        let cancelled = Instant::now();
        api.act(&id, "cancel").expect(200);
        api.job_when(&next, |job| job["status"] != "queued");
        cancelled.elapsed()
    });
    println!("from a cancel to the worker being free, with large-v3-turbo: {times:.2?}");
}
