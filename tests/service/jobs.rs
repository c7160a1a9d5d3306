//! What a client can do to jobs.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

fn titles(jobs: &[Value]) -> String {
    jobs.iter().map(|job| job["title"].as_str().unwrap()).collect()
}

#[test]
fn jobs_run_by_priority_then_age_and_show_their_place() {
    // Polling is too slow to matter here, so only a notification can wake the worker for the last job.
    let site = Site::new().with("WORKER_POLL_SECONDS", 3600).with("LIMITS_QUEUE_LENGTH", 4);
    let (_server, api) = site.serve(0);
    let submit = |title, priority| api.upload(TRANSCRIPT, &[("title", title), ("priority", priority)]);
    let ids = [("c", "0"), ("e", "-1"), ("a", "5"), ("d", "0")].map(|(title, priority)| submit(title, priority).id());
    assert_eq!(ids.each_ref().map(|id| api.job(id)["queue_position"].clone()), [2, 4, 1, 3]);
    assert_eq!(api.list("").iter().map(|job| job["queue_position"].clone()).collect::<Vec<_>>(), [3, 1, 4, 2]);
    submit("x", "9").refused(429, "limits.queue_length");
    assert!(api.metric("queue_depth") == 4.0 && api.metric("queue_age_seconds") > 0.0);

    let worker = site.worker();
    api.ends(&ids[1], "succeeded");
    api.ends(&submit("f", "0").id(), "succeeded");
    assert_eq!(site.sql("SELECT title FROM jobs ORDER BY started_at").concat(), "acdef");

    let stalls = Mock::new(|_, reply| reply.stall());
    api.post("/v1/jobs", &json!({"media_url": stalls.url("/")})).id();
    stalls.request(0);
    // The worker still counts as alive, and takes nothing more.
    worker.signal(rustix::process::Signal::STOP);
    site.sql("UPDATE jobs SET started_at = finished_at - interval '100 s', is_text = false WHERE status = 'succeeded'");
    let waits = [(); 2].map(|()| api.upload("media", &[]).json(202)["seconds_left"].clone());
    assert_eq!(waits, [200.0, 300.0]);
}

#[test]
fn lists_filter_and_page_without_gaps() {
    let site = Site::new();
    let (_server, api) = site.serve(0);
    let submit =
        |title: &str, genre| api.upload(TRANSCRIPT, &[("title", title), ("external_id", title), ("genre", genre)]).id();
    let ids = [("a", "jeu"), ("b", "journal"), ("c", "jeu"), ("d", "jeu"), ("e", "fiction")]
        .map(|(title, genre)| submit(title, genre));
    api.act(&ids[2], "cancel").expect(200);
    let middle = api.job(&ids[2])["created_at"].as_str().unwrap().to_owned();
    for (query, expected) in [
        ("genre=jeu", "dca"),
        ("genre=jeu&status=queued", "da"),
        ("external_id=b", "b"),
        ("status=failed", ""),
        (&format!("created_after={middle}"), "ed"),
        (&format!("created_before={middle}"), "ba"),
    ] {
        assert_eq!(titles(&api.list(query)), expected, "{query}");
    }

    site.sql("UPDATE jobs SET created_at = now() - interval '1 hour'");
    let (mut pages, mut query) = (Vec::new(), Some(String::new()));
    while let Some(cursor) = query {
        let page = api.get(&format!("/v1/jobs?limit=2{cursor}")).json(200);
        pages.push(titles(page["jobs"].as_array().unwrap()));
        query = page["next"].as_str().map(|next| format!("&cursor={next}"));
        submit("new", "jeu");
    }
    assert_eq!(pages, ["ed", "cb", "a"]);
    for (query, cause) in [
        ("limit=0", "limit"),
        ("cursor=zz", "cursor"),
        ("status=done", "status"),
        ("colour=red", "colour"),
        ("created_after=-9999-01-01T00:00:00Z", "range"),
    ] {
        api.get(&format!("/v1/jobs?{query}")).refused(422, cause);
    }
    api.get("/v1/jobs/not-an-id").refused(404, "no such job");
}

#[test]
fn an_idempotency_key_gives_one_job_and_refuses_another_request() {
    let site = Site::new();
    let (_server, api) = site.serve(0);
    let send = |media: &str, genre| {
        Answer::of(api.form(media, &[("genre", genre)]).header("Idempotency-Key", "jt-20h")).unwrap()
    };
    let barrier = std::sync::Barrier::new(6);
    let answers = std::thread::scope(|scope| {
        let racer = || {
            barrier.wait();
            send(TRANSCRIPT, "journal")
        };
        [(); 6].map(|()| scope.spawn(racer)).map(|thread| thread.join().unwrap())
    });
    assert_eq!(answers.iter().filter(|answer| answer.headers["idempotent-replayed"] == "false").count(), 1);
    let ids = answers.map(Answer::id);
    assert!(ids.iter().all(|id| *id == ids[0]) && api.list("").len() == 1);

    send(TRANSCRIPT, "jeu").refused(422, &ids[0]);
    send(&TRANSCRIPT.replace("Bonsoir", "Bonjour"), "journal").refused(422, "different request");
    until("the spare uploads to go", || site.stored_files() == 1);
}

#[test]
fn cancel_retry_recaption_and_delete() {
    let (site, receiver) = (Site::new(), Mock::accepting());
    let (hung_up, hang_ups) = std::sync::mpsc::channel();
    let media = Mock::new(move |request, reply| match request.number {
        1 => reply.send(200, TRANSCRIPT),
        _ => {
            reply.stall();
            hung_up.send(()).unwrap();
        }
    });
    let (_server, api) = site.serve(1);
    let submission =
        json!({"media_url": media.url("/"), "callback_url": receiver.url("/"), "genre": "jeu", "title": "Finale"});
    let id = api.post("/v1/jobs", &submission).id();
    media.request(0);
    api.act(&id, "retry").refused(409, "running");
    api.act(&id, "recaption").refused(409, "no Transcript");
    assert_eq!(api.act(&id, "cancel").json(200)["status"], "cancelled");
    hang_ups.recv().unwrap();
    assert_eq!(receiver.request(0).headers["cartouche-event"], "job.cancelled");

    api.act(&id, "retry").expect(202);
    assert!(api.ends(&id, "succeeded")["error"].is_null());
    assert_eq!(receiver.request(1).headers["cartouche-event"], "job.succeeded");
    api.act(&id, "cancel").refused(409, "succeeded");

    // A recaption neither fetches again nor waits for this other job.
    let blocker = api.post("/v1/jobs", &json!({"media_url": media.url("/")})).id();
    media.request(2);
    let recaption = format!("/v1/jobs/{id}/recaption");
    api.post(&recaption, &json!({"language": "en"})).refused(422, "language");
    let changes = json!({"profile": "arte", "start_timecode": "01:00:00:00", "callback_url": null});
    let child = api.post(&recaption, &changes).id();
    let job = api.ends(&child, "succeeded");
    assert_eq!([&job["parent_id"], &job["title"], &job["options"]["genre"]], [&id, "Finale", "jeu"]);
    assert!(job["callback_url"].is_null() && api.list(&format!("parent_id={id}")).len() == 1);
    assert_eq!(api.part(&child, "report").json(200)["profile"], "arte");
    assert_eq!(api.part(&child, "subtitles.json").json(200)["start_timecode"], "01:00:00:00");

    api.delete(&blocker).expect(204);
    hang_ups.recv().unwrap();
    api.delete(&id).expect(204);
    api.part(&id, "subtitles.ttml").refused(404, "no such job");
    assert!(api.part(&child, "subtitles.srt").expect(200).text().contains("Bonsoir à tous."));
    assert_eq!(api.job(&child)["media"]["stored"], true);
    api.delete(&child).expect(204);
    until("the programme to go", || site.stored_files() == 0);
    assert!(site.sql("SELECT '' FROM delivery_streams").is_empty());
    Answer::of(api.request(Method::PUT, "/v1/jobs")).unwrap().refused(405, "Allow");
}

#[test]
fn only_errors_that_a_retry_can_help_are_retried() {
    let site = Site::new().with("WORKER_RETRY_SECONDS", "0.05,3600");
    let media = Mock::new(|request, reply| reply.send(request.path[1..].parse().unwrap(), ""));
    let (_server, api) = site.serve(1);
    let submit = |path| api.post("/v1/jobs", &json!({"media_url": media.url(path)})).id();
    let missing = api.ends(&submit("/404"), "failed");
    assert!(missing["attempts"] == 1 && missing["error"]["detail"].as_str().unwrap().contains("404"), "{missing}");
    assert_eq!(missing["progress"]["stage"], "fetching");

    let id = submit("/503");
    let waiting = api.job_when(&id, |job| job["attempts"] == 2 && job["status"] == "queued");
    assert!(waiting["retry"]["at"].is_string() && waiting["retry"]["cause"]["code"] == "unavailable", "{waiting}");
    site.sql("UPDATE jobs SET run_at = now()");
    assert_eq!(api.ends(&id, "failed")["attempts"], 3);
    assert_eq!(media.seen().len(), 4);
}
