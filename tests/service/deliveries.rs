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
