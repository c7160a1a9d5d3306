//! Posting results back.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use serde_json::{Value, json};

use crate::harness::*;

fn deliveries(api: &Api, id: &str) -> Value {
    api.part(id, "deliveries").json(200)["deliveries"].clone()
}

#[test]
fn a_delivery_keeps_its_id_through_retries_and_redelivery() {
    let site = Site::new().with("DELIVERIES_RETRY_SECONDS", "0.05,0.05");
    let receiver = Mock::new(|request, mut reply| match request.number {
        0 => reply.send(500, ""),
        1 => _ = reply.head(302, 0, "Location: /elsewhere\r\n"),
        2 => drop(reply),
        _ => reply.send(204, ""),
    });
    let (_server, api) = site.serve(1);
    let id = api.upload(TRANSCRIPT, &[("callback_url", &receiver.url("/hook"))]).id();
    assert_eq!(api.job_when(&id, |job| job["delivery"] == "failed")["status"], "succeeded");
    assert_eq!(api.metric("delivery_failures_total"), 3.0);

    api.act(&id, "redeliver").expect(202);
    api.job_when(&id, |job| job["delivery"] == "delivered");
    let history = deliveries(&api, &id);
    let statuses: Vec<_> =
        history[0]["attempts"].as_array().unwrap().iter().map(|attempt| attempt["status"].clone()).collect();
    assert_eq!(json!(statuses), json!([500, 302, null, 204]));
    let ttml = api.part(&id, "subtitles.ttml").text();
    for request in receiver.seen() {
        assert!(request.path == "/hook" && history[0]["id"] == request.headers["webhook-id"] && request.body == ttml);
    }
    api.act(&api.upload(TRANSCRIPT, &[]).id(), "redeliver").refused(409, "callback_url");
}

#[test]
fn a_receiver_that_hangs_holds_up_neither_jobs_nor_other_receivers() {
    let site = Site::new().with("DELIVERIES_TIMEOUT_SECONDS", 3600);
    let receiver =
        Mock::new(|request, reply| if request.path == "/well" { reply.send(200, "") } else { reply.stall() });
    let (server, api) = site.serve(1);
    let submit = |path| api.upload(TRANSCRIPT, &[("callback_url", &receiver.url(path))]).id();
    let stuck: Vec<String> = (0..20).map(|_| submit("/hangs")).collect();
    api.job_when(&submit("/well"), |job| job["delivery"] == "delivered");
    assert_eq!(api.ends(&stuck[19], "succeeded")["delivery"], "pending");
    receiver.request(4);
    assert_eq!(receiver.seen().len(), 5, "four at once to the one that hangs, and one to the other");

    // A sender that dies in the middle of a request leaves the delivery to the next.
    drop(server);
    site.sql("UPDATE deliveries SET due_at = now() WHERE status = 'pending'; DELETE FROM deliveries WHERE fence = 0");
    let _server = site.serve(1);
    let again = receiver.request(5);
    assert!(receiver.seen()[..5].iter().any(|first| first.headers["webhook-id"] == again.headers["webhook-id"]));
}

#[test]
fn an_old_failure_is_not_delivered_after_a_later_success() {
    let site = Site::new().with("DELIVERIES_RETRY_SECONDS", 3600);
    let answer = Arc::new(AtomicU16::new(503));
    let shared = answer.clone();
    let receiver = Mock::new(move |_, reply| reply.send(shared.load(Ordering::SeqCst), ""));
    let media = Mock::new(|request, reply| reply.send(if request.number == 0 { 404 } else { 200 }, TRANSCRIPT));
    let (_server, api) = site.serve(1);
    let id = api.post("/v1/jobs", &json!({"media_url": media.url("/"), "callback_url": receiver.url("/")})).id();
    until("the failure to be tried", || api.metric("delivery_failures_total") == 1.0);
    answer.store(200, Ordering::SeqCst);
    api.act(&id, "retry").expect(202);
    api.job_when(&id, |job| job["delivery"] == "delivered");
    let history = deliveries(&api, &id);
    assert_eq!([&history[0]["status"], &history[1]["event"]], ["superseded", "job.succeeded"]);
}

/// The job and the revision of each request, in order of arrival.
fn arrivals(receiver: &Mock) -> Vec<(String, String)> {
    let header = |seen: &Seen, name| seen.headers[name].clone();
    receiver.seen().iter().map(|seen| (header(seen, "cartouche-job-id"), header(seen, "cartouche-revision"))).collect()
}

#[test]
fn an_approved_correction_is_delivered_and_never_overtaken_by_an_older_one() {
    let site = Site::new();
    let (hand_over, slow_reply) = std::sync::mpsc::channel();
    let receiver = Mock::new(move |request, reply| match request.number {
        1 => hand_over.send(reply).unwrap(),
        _ => reply.send(200, ""),
    });
    let (_server, api) = site.serve(1);
    let _second_sender = site.worker();
    let id = api.upload(TRANSCRIPT, &[("callback_url", &receiver.url("/"))]).id();
    api.job_when(&id, |job| job["delivered_revision"] == 1);
    assert_eq!(api.act(&id, "approve").json(200)["delivery"], "delivered", "the receiver has this revision");

    api.correct_and_approve(&id, "Deux.");
    let slow_reply = slow_reply.recv().unwrap();
    api.correct_and_approve(&id, "Trois.");
    let job = api.correct_and_approve(&id, "Quatre.");
    assert!(job["delivery"] == "pending" && job["delivered_revision"] == 1, "{job}");
    // Another programme's delivery, queued later, goes out meanwhile.
    let other = Mock::accepting();
    api.upload(TRANSCRIPT, &[("callback_url", &other.url("/"))]).id();
    other.request(0);
    assert_eq!(receiver.seen().len(), 2);
    slow_reply.send(200, "");
    api.job_when(&id, |job| job["delivered_revision"] == 4);

    put(&api, &id, Some("*"), &saying("Brouillon.")).expect(200);
    api.act(&id, "redeliver").expect(202);
    assert!(receiver.request(3).body.contains("Quatre."));
    assert_eq!(arrivals(&receiver), ["1", "2", "4", "4"].map(|revision| (id.clone(), revision.into())));
    let order: Vec<i64> =
        receiver.seen().iter().map(|seen| seen.headers["cartouche-sequence"].parse().unwrap()).collect();
    assert!(order[0] < order[1] && order[1] < order[2] && order[2] == order[3], "{order:?}");
    let statuses = [0, 1, 2].map(|number| deliveries(&api, &id)[number]["status"].clone());
    assert_eq!(statuses, ["delivered", "delivered", "superseded"]);
}

#[test]
fn a_recaption_replaces_its_parent_until_the_parent_is_approved() {
    let site = Site::new().with("DELIVERIES_RETRY_SECONDS", 3600);
    let receiver = Mock::new(|request, reply| reply.send(if request.number == 0 { 500 } else { 200 }, ""));
    let (_server, api) = site.serve(0);
    let worker = site.worker();
    let parent = api.upload(TRANSCRIPT, &[("callback_url", &receiver.url("/"))]).id();
    until("a failing delivery", || api.list("delivery=failing").len() == 1);
    let child = api.act(&parent, "recaption").id();
    api.job_when(&child, |job| job["delivered_revision"] == 1);
    let job = api.job(&parent);
    assert!(job["delivery"] == "superseded" && job["replaced_by"] == child, "{job}");
    assert!(api.list("delivery=failing").is_empty() && api.list("delivery=delivered")[0]["id"] == child);
    api.act(&parent, "redeliver").refused(409, &child);

    // This recaption is asked for before the approval and ends after it. The next is asked for after it.
    worker.stop();
    let early = api.act(&parent, "recaption").id();
    api.act(&parent, "approve").expect(200);
    let late = api.act(&child, "recaption").id();
    let _worker = site.worker();
    for id in [early, late] {
        let job = api.ends(&id, "succeeded");
        assert!(job["deliver"] == "on_approval" && job["delivery"].is_null(), "{job}");
    }
    api.job_when(&parent, |job| job["delivered_revision"] == 1);
    assert_eq!(arrivals(&receiver), [&parent, &child, &parent].map(|id| (id.clone(), "1".into())));
    assert!(api.job(&child)["delivered_revision"].is_null());
}

#[test]
fn a_cancellation_notice_does_not_make_a_retried_job_delivered() {
    let (site, receiver) = (Site::new(), Mock::accepting());
    let (_server, api) = site.serve(0);
    let id = api.upload(TRANSCRIPT, &[("callback_url", &receiver.url("/")), ("deliver", "on_approval")]).id();
    api.act(&id, "cancel").expect(200);
    let _worker = site.worker();
    api.job_when(&id, |job| job["delivery"] == "delivered");
    assert!(api.act(&id, "retry").json(202)["delivery"].is_null());
    assert!(api.ends(&id, "succeeded")["delivery"].is_null() && api.list("delivery=delivered").is_empty());
}

#[test]
fn retry_after_holds_back_the_programmes_deliveries_until_someone_redelivers() {
    let site = Site::new().with("DELIVERIES_RETRY_SECONDS", 0.05);
    let receiver = Mock::new(|request, mut reply| match request.number {
        0 => _ = reply.head(429, 0, "Retry-After: 3600\r\n"),
        _ => reply.send(200, ""),
    });
    let (_server, api) = site.serve(1);
    let submit = || api.upload(TRANSCRIPT, &[("callback_url", &receiver.url("/"))]).id();
    let id = submit();
    until("a failing delivery", || api.list("delivery=failing").len() == 1);
    assert_eq!(site.sql("SELECT round(extract(epoch FROM due_at - now()) / 600)::text FROM deliveries"), ["6"]);
    api.correct_and_approve(&id, "Deux.");
    api.job_when(&submit(), |job| job["delivery"] == "delivered");
    assert_eq!(receiver.seen().len(), 2);
    api.act(&id, "redeliver").expect(202);
    api.job_when(&id, |job| job["delivered_revision"] == 2);
}
