//! Getting programmes in, and getting rid of them.

use reqwest::Method;
use reqwest::blocking::Body;
use reqwest::blocking::multipart::{Form, Part};
use serde_json::json;

use crate::harness::*;

#[test]
fn an_upload_past_a_limit_is_refused_and_leaves_nothing() {
    let site = Site::new().with("LIMITS_UPLOAD_GB", 0.001);
    let (impatient, api) =
        site.spawn(site.command(&["serve", "--workers", "0"]).env("CARTOUCHE_LIMITS_IDLE_SECONDS", "3")).listening();
    assert_eq!(status_of(api.begin_upload(900_000, b"and then nothing")), 408);
    until("the stalled upload to go", || site.stored_files() == 0);
    impatient.stop();

    let (_server, api) = site.serve(0);
    assert_eq!(status_of(api.begin_upload(5_000_000_000, b"")), 413, "refused on its declared size alone");
    drop(api.begin_upload(900_000, b"and then a hang-up"));
    api.upload(vec![1; 1_000_001], &[]).refused(413, "limits.upload_gb");
    let undeclared = Form::new().part("media", Part::reader(std::io::Cursor::new(vec![1; 3_000_000])));
    Answer::of(api.request(Method::POST, "/v1/jobs").multipart(undeclared)).unwrap().refused(413, "limits.upload_gb");
    let late_field = Form::new().part("media", Part::bytes(vec![1; 1000])).text("genre", "opera");
    Answer::of(api.request(Method::POST, "/v1/jobs").multipart(late_field)).unwrap().refused(422, "opera");

    let raw = |media_type, body: Body| {
        Answer::of(api.request(Method::POST, "/v1/jobs").header("Content-Type", media_type).body(body)).unwrap()
    };
    raw("video/mp4", "…".into()).refused(415, "multipart/form-data");
    raw("application/json", "{".into()).refused(400, "not JSON");
    raw("multipart/form-data; boundary=cut", Body::new(std::io::Cursor::new(vec![1; 20_000_000]))).refused(400, "form");
    api.upload(TRANSCRIPT, &[("title", &"é".repeat(501))]).refused(422, "title");
    api.upload(TRANSCRIPT, &[("external_id", "a\r\nX-Forged: 1")]).refused(422, "external_id");
    api.upload(TRANSCRIPT, &[("deliver", "never")]).refused(422, "deliver");
    api.post("/v1/jobs", &json!({"script": "a".repeat(4_000_001)})).refused(422, "script");

    assert_eq!(api.upload(vec![1; 1_000_000], &[]).json(202)["media"]["bytes"], 1_000_000);
    until("the refused uploads to go", || site.stored_files() == 1);
}

#[test]
fn with_too_little_free_space_uploads_are_refused_and_earlier_jobs_carry_on() {
    let site = Site::new();
    let (server, api) = site.serve(0);
    let earlier = api.upload(TRANSCRIPT, &[]).id();
    drop(server);
    let site = site.with("STORAGE_RESERVE_MB", 1_000_000_000_000_u64);
    let (_server, api) = site.serve(1);
    api.upload(vec![1; 5_000_000], &[]).refused(507, "free space");
    api.ends(&earlier, "succeeded");
}

#[test]
fn orphans_and_expired_programmes_are_swept_and_results_stay() {
    let site = Site::new();
    let (server, api) = site.serve(0);
    let [old, recent, failed] = [TRANSCRIPT, TRANSCRIPT, "{}"].map(|media| api.upload(media, &[]).id());
    let _interrupted = api.begin_upload(1_000_000, b"the API dies here");
    until("the upload to start", || site.stored_files() == 4);
    drop(server);

    let (_server, api) = site.serve(1);
    api.ends(&failed, "failed");
    assert_eq!(site.stored_files(), 4, "an upload that may still be under way is left alone");
    site.sql(&format!(
        "UPDATE orphan_files SET due_at = now();
         UPDATE jobs SET finished_at = now() - interval '7 days' + CASE id WHEN '{recent}' THEN interval '1 h' ELSE '-1 s' END"
    ));
    until("the sweep", || site.stored_files() == 1);
    assert_eq!([&old, &recent].map(|id| api.job(id)["media"]["stored"].clone()), [false, true]);
    api.part(&old, "subtitles.ttml").expect(200);
    api.ends(&api.act(&old, "recaption").id(), "succeeded");
    api.act(&failed, "retry").refused(409, "expired");
}

#[test]
fn a_broken_transfer_resumes_unless_the_file_has_changed() {
    let site = Site::new().with("WORKER_RETRY_SECONDS", 0.05);
    let (_server, api) = site.serve(1);
    let fetched = |media: &Mock| {
        let id = api.post("/v1/jobs", &json!({"media_url": media.url("/")})).id();
        (api.ends(&id, "succeeded")["attempts"].clone(), api.part(&id, "subtitles.srt").text())
    };
    fn rest(request: &Seen, reply: &mut Reply, file: &str, version: &str, most: usize) {
        let from = request.headers.get("range").map_or(0, |range| range[6..range.len() - 1].parse().unwrap());
        let range = format!("ETag: \"{version}\"\r\nContent-Range: bytes {from}-{}/{}\r\n", file.len() - 1, file.len());
        let bytes = &file.as_bytes()[from..];
        reply.head(if from == 0 { 200 } else { 206 }, bytes.len(), &range).write(&bytes[..most.min(bytes.len())]);
    }

    let breaks = Mock::new(|request, mut reply| rest(request, &mut reply, TRANSCRIPT, "1", 100));
    let (attempts, srt) = fetched(&breaks);
    assert!(attempts == 1 && srt.contains("Bonsoir à tous."), "{srt}");
    assert_eq!([&breaks.request(2).headers["range"], &breaks.request(2).headers["if-range"]], ["bytes=200-", "\"1\""]);

    // This server ignores If-Range, and would let two versions be joined.
    let changes = Mock::new(|request, mut reply| match request.number {
        0 => rest(request, &mut reply, TRANSCRIPT, "1", 100),
        _ => rest(request, &mut reply, &TRANSCRIPT.replace("Bonsoir", "Bonjour"), "2", usize::MAX),
    });
    let (attempts, srt) = fetched(&changes);
    assert!(attempts == 2 && srt.contains("Bonjour à tous."), "{srt}");
}

#[test]
fn a_programme_is_kept_while_it_awaits_approval_up_to_the_ceiling() {
    let site = Site::new();
    let (_server, api) = site.serve(1);
    let submit = |deliver| api.upload(TRANSCRIPT, &[("deliver", deliver)]).id();
    let ids = ["on_approval", "on_success", "on_success", "on_success"].map(submit);
    ids.iter().for_each(|id| _ = api.ends(id, "succeeded"));
    let [awaiting, corrected, recaptioned, done] = &ids;
    put(&api, corrected, Some("*"), &saying("Bonsoir.")).expect(200);
    api.ends(
        &api.post(&format!("/v1/jobs/{recaptioned}/recaption"), &json!({"deliver": "on_approval"})).id(),
        "succeeded",
    );
    let stored = || ids.each_ref().map(|id| api.job(id)["media"]["stored"].clone());

    site.sql("UPDATE jobs SET finished_at = now() - interval '89 days'");
    api.job_when(done, |job| job["media"]["stored"] == false);
    assert_eq!(stored(), [true, true, true, false]);
    api.act(awaiting, "approve").expect(200);
    until("the approved programme to go", || stored() == [false, true, true, false]);
    site.sql("UPDATE jobs SET finished_at = now() - interval '91 days'");
    until("the ceiling", || site.stored_files() == 0);
}

#[test]
fn an_upload_outlasts_a_bucket_that_asks_it_to_slow_down() {
    // Eleven refusals are one more than object_store allows by default.
    let bucket = Mock::new(|request, mut reply| match request.path.split_once('?').map(|(_, query)| query) {
        Some(query) if query.contains("list-type") => reply.send(200, "<ListBucketResult/>"),
        Some("uploads" | "uploads=") => reply.send(200, "<Result><UploadId>1</UploadId></Result>"),
        Some(query) if query.contains("partNumber") => match request.number {
            ..13 => reply.send(503, "<Error><Code>SlowDown</Code></Error>"),
            _ => _ = reply.head(200, 0, "ETag: \"1\"\r\n"),
        },
        _ => reply.send(200, "<Result><ETag>1</ETag></Result>"),
    });
    let site = Site::new().with("STORAGE_URL", "s3://programmes").with_variable("AWS_ENDPOINT", bucket.url(""));
    let site = site.with_variable("AWS_ACCESS_KEY_ID", "test").with_variable("AWS_SECRET_ACCESS_KEY", "test");
    let site = site.with_variable("NO_PROXY", "127.0.0.1");
    let (_server, api) = site.serve(0);
    api.upload(TRANSCRIPT, &[]).expect(202);
    assert_eq!(bucket.seen().iter().filter(|request| request.body == TRANSCRIPT).count(), 12);
}
