//! The service against outside tools: an S3 server, a disk that fills, nginx, PgBouncer, schemathesis and the Standard
//! Webhooks library. `.ci/service.sh` provides them and runs this.

#[path = "../common/mod.rs"]
mod common;
mod harness;
mod proxies;
mod storm;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::Command;

use harness::*;
use reqwest::Method;
use reqwest::blocking::multipart::{Form, Part};
use serde_json::json;

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run .ci/service.sh"))
}

/// A site whose programmes go to a prefix of its own in the bucket.
fn site_on_s3() -> (Site, String) {
    // Without these the S3 client would look for a real cloud.
    assert!(variable("AWS_ENDPOINT").starts_with("http://127.0.0.1:") && !variable("AWS_SECRET_ACCESS_KEY").is_empty());
    let prefix = uuid::Uuid::new_v4().to_string();
    (Site::new().with("STORAGE_URL", format!("s3://cartouche/{prefix}")), prefix)
}

/// How many objects, and how many unfinished uploads, the S3 server has under a prefix.
fn in_bucket(prefix: &str) -> [usize; 2] {
    ["list-type=2", "uploads="].map(|query| {
        let mut curl = Command::new("curl");
        curl.args(["--silent", "--fail", "--noproxy", "*", "--aws-sigv4", "aws:amz:us-east-1:s3", "--user"]);
        curl.arg(format!("{}:{}", variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY")));
        common::run(curl.arg(format!("{}/cartouche?{query}", variable("AWS_ENDPOINT"))))
            .matches(&format!("<Key>{prefix}/"))
            .count()
    })
}

#[test]
fn machines_that_share_only_postgres_and_a_bucket_lose_nothing_whatever_dies() {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    storm::run(site_on_s3().0, storm::Plan { jobs: number("STORM_JOBS", 24), seed: number("STORM_SEED", 2) as u64 });
}

#[test]
fn a_programme_of_several_parts_crosses_the_bucket_and_nothing_is_left_in_it() {
    let (site, prefix) = site_on_s3();
    let (server, api) = site.serve(0);
    // The words are spread over 30 MB, so a part that is lost or out of order breaks the JSON.
    let id = api.upload(TRANSCRIPT.replace('}', &format!("}}{}", " ".repeat(4_300_000))), &[]).id();
    let mut interrupted = api.begin_upload(100_000_000, b"");
    interrupted.write_all(&vec![1; 20_000_000]).unwrap();
    until("the second upload to start", || in_bucket(&prefix) == [1, 1]);
    drop(server);

    let (_server, api) = site.serve(0);
    let elsewhere = site.path().join("elsewhere");
    let _worker =
        site.spawn(site.command(&["worker", "--data-dir"]).arg(&elsewhere).env("DATABASE_URL", site.database_url()));
    api.ends(&id, "succeeded");
    assert!(api.part(&id, "subtitles.srt").text().contains("Voici le journal."));
    assert_eq!(fs::read_dir(elsewhere.join("scratch")).unwrap().count(), 0);

    site.sql("UPDATE orphan_files SET due_at = now()");
    api.delete(&id).expect(204);
    until("an empty bucket", || in_bucket(&prefix) == [0, 0] && site.sql("SELECT '' FROM orphan_files").is_empty());
    let refusal = common::refusal(
        site.command(&["worker"]).env("CARTOUCHE_STORAGE_URL", "s3://cartouche").env("AWS_SECRET_ACCESS_KEY", "wrong"),
    );
    assert!(refusal.contains("storage"), "{refusal}");
}

#[test]
fn a_full_disk_gives_a_clear_refusal_and_harms_no_earlier_job() {
    let disk = PathBuf::from(variable("SMALL_DISK"));
    let site = Site::new().with("DATA_DIR", disk.join("data").display()).with("STORAGE_RESERVE_MB", 40);
    let receiver = Mock::accepting();
    let (_server, api) = site.serve(0);
    let earlier = [(); 3].map(|()| api.upload(TRANSCRIPT, &[("callback_url", &receiver.url("/"))]).id());

    assert_eq!(status_of(api.begin_upload(300_000_000, b"")), 507);
    let undeclared = Form::new().part("media", Part::reader(io::repeat(1).take(200_000_000)));
    Answer::of(api.request(Method::POST, "/v1/jobs").multipart(undeclared)).unwrap().refused(507, "free space");
    until("the space to come back", || site.stored_files() == 3);

    // Something else fills the disk, the reserve too, while a worker is trying to write to it.
    let filled = io::copy(&mut io::repeat(0).take(300_000_000), &mut File::create(disk.join("filler")).unwrap());
    assert_eq!(filled.unwrap_err().kind(), io::ErrorKind::StorageFull);
    api.upload(TRANSCRIPT, &[]).refused(507, "free space");
    let worker = site.spawn(&mut site.command(&["worker"]));
    std::thread::sleep(std::time::Duration::from_secs(3));
    fs::remove_file(disk.join("filler")).unwrap();

    let _workers = [worker, site.worker()];
    for id in earlier {
        assert_eq!(api.job_when(&id, |job| job["delivery"] == "delivered")["status"], "succeeded");
    }
    api.ends(&api.upload(TRANSCRIPT, &[]).id(), "succeeded");
}

#[test]
fn the_standards_own_library_accepts_a_signature_and_refuses_a_changed_body() {
    let (site, receiver) = (Site::new(), Mock::accepting());
    let (_server, api) = site.serve(1);
    api.upload(TRANSCRIPT, &[("callback_url", &receiver.url("/"))]).id();
    let delivery = receiver.request(0);
    let secret = common::run(&mut site.command(&["keys", "secret"]));
    let verifies = |body: &str| {
        let script = "import json, sys, standardwebhooks\n\
                      secret, body, headers = json.loads(sys.argv[1])\n\
                      try: standardwebhooks.Webhook(secret).verify(body, headers, json_parse=False); print('yes')\n\
                      except standardwebhooks.WebhookVerificationError: print('no')";
        common::run(
            Command::new("python3")
                .args(["-c", script])
                .arg(json!([secret.trim(), body, delivery.headers]).to_string()),
        )
    };
    assert_eq!([verifies(&delivery.body), verifies(&delivery.body.replace("Bonsoir", "Bonjour"))], ["yes\n", "no\n"]);
}

#[test]
fn schemathesis_finds_no_server_error_and_no_mismatch_with_openapi_yaml() {
    let (site, mock) = (Site::new(), Mock::accepting());
    let (_server, api) = site.serve(0);
    let worker = site.worker();
    let fields = [("callback_url", &*mock.url("/")), ("reference", "Voici le journal. <eob>")];
    let [succeeded, failed] = [TRANSCRIPT, "{}"].map(|media| api.upload(media, &fields).id());
    api.job_when(&failed, |job| job["delivery"] == "delivered");
    // With no worker, nothing that is submitted from here on is fetched or posted.
    worker.stop();

    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    let settings = fs::read_to_string(folder.join("tests/service/schemathesis/schemathesis.toml")).unwrap();
    let examples = std::env::var("SCHEMATHESIS_EXAMPLES").unwrap_or("25".into());
    let run = |more_settings: &str, arguments: &[&str]| {
        fs::write(site.path().join("schemathesis.toml"), format!("{settings}\n{more_settings}")).unwrap();
        let mut command = Command::new("schemathesis");
        command.arg("run").arg(folder.join("openapi.yaml")).args(["--url", &api.url, "--checks", "all", "--seed", "1"]);
        command.args(["--max-examples", &examples, "--suppress-health-check", "all"]).args(arguments);
        command.args(["--header", &format!("Authorization: Bearer {KEY}")]).current_dir(site.path());
        command
            .env("SCHEMATHESIS_HOOKS", folder.join("tests/service/schemathesis/hooks.py"))
            .env("MOCK_URL", mock.url("/"));
        let output = command.env("PYTHONDONTWRITEBYTECODE", "1").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{report}");
        println!("{report}");
    };
    // Generated ids name no job, so the routes of a finished one get a run of their own.
    run(
        &format!("[parameters]\nid = '{succeeded}'"),
        &["--include-path-regex", "id", "--exclude-method", "DELETE", "--phases", "fuzzing"],
    );
    run("", &["--phases", "examples,coverage,fuzzing"]);
    // A chain copies a job's null into a form as the text "null", and then takes that valid request for an invalid one.
    run("", &["--phases", "stateful", "--exclude-checks", "negative_data_rejection"]);
    let elsewhere = format!(
        "SELECT url FROM jobs, unnest(ARRAY[media_url, reference_url, callback_url]) url WHERE url <> '{}'",
        mock.url("/")
    );
    assert_eq!(site.sql(&elsewhere), [""; 0]);
}
