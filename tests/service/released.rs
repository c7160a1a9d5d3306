//! Data that a released version stored must open whole in this one. `released/make.sh` had that version write it.

use std::fs;
use std::path::Path;
use std::process::Command;

use cartouche::store::PrivateDatabase;
use serde_json::Value;
use sqlx::{AssertSqlSafe, ConnectOptions};

use crate::common::{self, records};
use crate::harness::*;

/// Fills the site's data folder, with `receiver` in place of the receiver of that time.
fn restore(release: &Path, site: &Site, receiver: &Mock) {
    let read = |name| fs::read_to_string(release.join(name)).unwrap();
    let dump = read("database.sql").replace(read("receiver").trim(), &receiver.url(""));
    // The lease has run out and the retries are due, whatever the date is.
    let due = "UPDATE public.jobs SET lease_until = now(), run_at = now() WHERE status = 'running';
               UPDATE public.deliveries SET due_at = now() WHERE status = 'pending'";
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let database = PrivateDatabase::start(&site.data_dir(), None).await.unwrap();
        for sql in [dump.as_str(), due] {
            let mut connection = database.options().disable_statement_logging().connect().await.unwrap();
            sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await.unwrap();
        }
        database.stop().await;
    });
    common::run(Command::new("cp").arg("-r").arg(release.join("media")).arg(site.data_dir()));
}

/// Whether `now` has all that `then` had. Keys may have been added, and so may items at the end of a list.
fn has_all(now: &Value, then: &Value) -> bool {
    match then {
        Value::Object(keys) => keys.iter().all(|(key, then)| now.get(key).is_some_and(|now| has_all(now, then))),
        Value::Array(items) => items.iter().enumerate().all(|(at, then)| has_all(&now[at], then)),
        _ => now == then,
    }
}

#[test]
fn a_data_folder_of_release_cc531b0_opens_whole() {
    let release = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/service/released/cc531b0");
    let read = |name: &str| fs::read_to_string(release.join(name)).unwrap();
    let (site, receiver) = (Site::new().with("STORAGE_MEDIA_DAYS", 36_500), Mock::accepting());
    restore(&release, &site, &receiver);
    // The operator's profile is there at the first start, and gone by the second.
    let mut first_start = site.command(&["serve", "--workers", "0"]);
    site.spawn(first_start.env("CARTOUCHE_PROFILES_DIR", release.join("profiles"))).listening().0.stop();
    let (_server, api) = site.serve(0);

    let (ingest, desk) = (api.with_key(&read("ingest.key")), api.with_key(&read("desk.key")));
    api.with_key(&read("revoked.key")).get("/v1/jobs").refused(401, "revoked");
    assert_eq!(common::run(&mut site.command(&["keys", "secret"])), read("webhook.secret"));
    let id = |title: &str| desk.list(&format!("search={title}"))[0]["id"].as_str().unwrap().to_owned();
    let [plain, referenced, pending, corrected, outdated, interrupted] =
        ["plain", "referenced", "pending", "corrected", "outdated", "interrupted"].map(id);

    let answers = records(&read("answers/jobs.jsonl").replace(read("receiver").trim(), &receiver.url("")));
    assert_eq!(answers.len(), 32);
    for mut answer in answers {
        // The times of retries were moved, and one delivery of uncorrected text has been superseded.
        for delivery in answer["body"].get_mut("deliveries").and_then(Value::as_array_mut).into_iter().flatten() {
            delivery.as_object_mut().unwrap().retain(|key, _| key != "next_attempt_at" && key != "status");
        }
        let now = desk.get(answer["path"].as_str().unwrap()).json(200);
        assert!(has_all(&now, &answer["body"]), "{answer} is now {now}");
    }
    for id in [&referenced, &corrected, &outdated] {
        let pairs = [desk.part(id, "pairs").text(), read(&format!("answers/{id}.jsonl"))].map(|lines| records(&lines));
        let [now, then] = pairs.map(Value::from);
        assert!(has_all(&now, &then), "{then} is now {now}");
    }
    let repeat = ingest.form(read("transcript.json"), &[("title", "plain")]).header("Idempotency-Key", "plain");
    assert_eq!(Answer::of(repeat).unwrap().id(), plain);
    assert_eq!(desk.part(&corrected, "report").json(200)["limits"]["line_width"], 30);
    let delivery_id = desk.part(&pending, "deliveries").json(200)["deliveries"][0]["id"].clone();

    let mut worker = site.worker();
    api.job_when(&pending, |job| job["delivered_revision"] == 1);
    assert!(receiver.seen().iter().any(|request| delivery_id == request.headers["webhook-id"]));
    // That release never sent corrections. One whose job was still being delivered goes now, and others when asked for.
    api.job_when(&outdated, |job| job["delivered_revision"] == 2);
    assert_eq!(api.job(&corrected)["delivered_revision"], 1);
    desk.act(&corrected, "redeliver").expect(202);
    assert!(receiver.request(2).body.contains("votre journal"));

    worker.logged("resuming from a checkpoint");
    api.ends(&interrupted, "succeeded");
    assert_no_gap(&api.part(&interrupted, "transcript").json(200), 240.0);
    assert_eq!(receiver.seen().len(), 3);
}
