//! Workers that stop, die and freeze.

use rustix::process::Signal;
use serde_json::json;

use crate::harness::*;

const EXPIRE_LEASES: &str = "UPDATE jobs SET lease_until = now() WHERE status = 'running'";

#[test]
fn a_stop_costs_no_attempt_and_three_crashes_fail_the_job() {
    let (site, receiver) = (Site::new(), Mock::accepting());
    let media = Mock::new(|_, reply| reply.stall());
    let (_server, api) = site.serve(0);
    let id = api.post("/v1/jobs", &json!({"media_url": media.url("/"), "callback_url": receiver.url("/")})).id();

    let worker = site.worker();
    media.request(0);
    worker.stop();
    let job = api.job(&id);
    assert!(job["status"] == "queued" && job["attempts"] == 0 && api.metric("workers") == 0.0, "{job}");

    for crash in 1..=3 {
        let worker = site.worker();
        media.request(crash);
        drop(worker);
        site.sql(EXPIRE_LEASES);
    }
    let _worker = site.worker();
    let job = api.ends(&id, "failed");
    assert!(job["error"]["code"] == "crashed" && job["attempts"] == 3, "{job}");
    assert_eq!(receiver.request(0).headers["cartouche-event"], "job.failed");
    assert_eq!(api.metric("leases_expired_total"), 3.0);
}

#[test]
fn a_frozen_worker_cannot_write_over_the_one_that_took_its_job() {
    let (site, receiver) = (Site::new(), Mock::accepting());
    let (hand_over, first_reply) = std::sync::mpsc::channel();
    let media = Mock::new(move |request, reply| match request.number {
        0 => hand_over.send(reply).unwrap(),
        _ => reply.send(200, TRANSCRIPT),
    });
    let (_server, api) = site.serve(0);
    let id = api.post("/v1/jobs", &json!({"media_url": media.url("/"), "callback_url": receiver.url("/")})).id();
    let mut frozen = site.worker();
    let reply = first_reply.recv().unwrap();
    frozen.signal(Signal::STOP);
    reply.send(200, TRANSCRIPT.replace("Bonsoir", "Périmé"));

    let _worker = site.worker();
    until("the job to be taken over", || {
        site.sql(&format!("{EXPIRE_LEASES} AND attempts = 1")).is_empty() && api.job(&id)["attempts"] == 2
    });
    api.ends(&id, "succeeded");
    frozen.signal(Signal::CONT);
    frozen.logged("job stopped");
    assert!(receiver.request(0).body.contains("Bonsoir") && api.part(&id, "transcript").text().contains("Bonsoir"));
    assert_eq!(api.part(&id, "deliveries").json(200)["deliveries"].as_array().unwrap().len(), 1);
    until("the frozen worker's file to go", || site.stored_files() == 1);
}

#[test]
fn a_dead_workers_job_resumes_from_its_checkpoint_and_loses_no_words() {
    // The time between checkpoints grows with the number of threads.
    let site = Site::new().with("THREADS", 1);
    let (_server, api) = site.serve(0);
    let id = api.upload(speech(site.path(), 420), &[]).id();
    // Two checkpoints can be stored and the Transcript cannot, so the worker is caught mid-job on any machine.
    site.sql(
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                  IF TG_OP = 'INSERT' OR (SELECT count(*) FROM checkpoints) > 1 THEN RAISE disk_full; END IF;
                  RETURN NULL;
              END $$;
              CREATE TRIGGER gate BEFORE INSERT ON transcripts EXECUTE FUNCTION refuse();
              CREATE TRIGGER gate BEFORE DELETE ON checkpoints EXECUTE FUNCTION refuse()",
    );
    let worker = site.worker();
    until("a checkpoint in two parts", || site.sql("SELECT '' FROM checkpoints").len() == 2);
    drop(worker);
    site.sql(&format!("DROP FUNCTION refuse CASCADE; {EXPIRE_LEASES}"));

    let mut worker = site.worker();
    worker.logged("resuming from a checkpoint");
    api.ends(&id, "succeeded");
    assert_no_gap(&api.part(&id, "transcript").json(200), 420.0);
    assert!(site.sql("SELECT '' FROM checkpoints").is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn a_cancel_stops_the_model_and_ffmpeg_and_a_programme_past_the_limit_is_not_started() {
    let site = Site::new().with("LIMITS_PROGRAMME_HOURS", 1);
    let (server, api) = site.serve(1);
    let has_ffmpeg = || {
        let processes = std::fs::read_dir("/proc").unwrap().flatten();
        let mut statuses = processes.filter_map(|process| std::fs::read_to_string(process.path().join("status")).ok());
        statuses.any(|status| {
            status.starts_with("Name:\tffmpeg\n") && status.contains(&format!("PPid:\t{}\n", server.id()))
        })
    };
    let too_long = api.ends(&api.upload(speech(site.path(), 3700), &[]).id(), "failed");
    assert_eq!(too_long["error"]["code"], "over_limit");

    let id = api.upload(speech(site.path(), 3500), &[]).id();
    let next = api.upload("not a programme", &[]).id();
    api.job_when(&id, |job| job["progress"]["stage"] == "recognising");
    until("ffmpeg", has_ffmpeg);
    api.act(&id, "cancel").expect(200);
    api.ends(&next, "failed");
    api.part(&id, "transcript").refused(409, "cancelled");
    assert!(!has_ffmpeg());
}
