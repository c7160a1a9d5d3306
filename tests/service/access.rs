//! Keys, secrets and the outbound guard.

use std::os::unix::fs::PermissionsExt;

use reqwest::Method;
use serde_json::{Value, json};

use crate::common;
use crate::harness::*;

#[test]
fn a_key_does_only_what_its_scopes_allow_until_it_is_revoked() {
    let site = Site::new().with("API_KEY", "");
    let (server, api) = site.serve(0);
    let key_file = site.data_dir().join("admin.key");
    assert_eq!(key_file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let first_key = std::fs::read_to_string(key_file).unwrap();
    let admin = api.with_key(&first_key);
    api.get("/v1/jobs").refused(401, "unknown");
    api.with_key("").get("/v1/jobs").refused(401, "Bearer");
    api.upload(vec![0; 20_000_000], &[]).refused(401, "unknown");
    assert_eq!(site.stored_files(), 0);

    let keys = |arguments: &[&str]| common::run(site.command(&["keys"]).args(arguments));
    let (submit_key, read_key) =
        (keys(&["create", "ingest", "--scope", "submit"]), keys(&["create", "desk", "--scope", "read"]));
    let (submitter, reader) = (api.with_key(&submit_key), api.with_key(&read_key));
    let id = submitter.upload(TRANSCRIPT, &[]).id();
    assert_eq!(reader.job(&id)["submitted_by"], "ingest");
    submitter.get("/v1/jobs").refused(403, "read");
    submitter.part(&id, "transcript").refused(403, "read");
    submitter.delete(&id).refused(403, "admin");
    reader.upload(TRANSCRIPT, &[]).refused(403, "submit");
    for action in ["cancel", "retry", "recaption", "redeliver"] {
        reader.act(&id, action).refused(403, "submit");
    }
    keys(&["revoke", "desk"]);
    reader.get("/v1/jobs").refused(401, "revoked");
    admin.delete(&id).expect(204);

    let kept = site.sql("SELECT api_keys::text FROM api_keys").concat() + &site.logs();
    server.stop();
    let listed = keys(&["list"]);
    assert!(listed.lines().any(|line| line.contains("revoked") && line.ends_with("desk")), "{listed}");
    for key in [first_key, submit_key, read_key] {
        assert!(!kept.contains(key.trim()) && !listed.contains(key.trim()));
    }
}

#[test]
fn loopback_is_refused_by_address_by_name_and_after_a_redirect() {
    let target = Mock::accepting();
    let by_name = format!("http://localhost:{}/", target.port);
    let site = Site::new().with("OUTBOUND_ALLOW", "");
    let (server, api) = site.serve(0);
    for url in [&target.url("/"), &by_name] {
        api.post("/v1/jobs", &json!({"media_url": url})).refused(422, "outbound.allow");
        api.upload(TRANSCRIPT, &[("callback_url", url)]).refused(422, "outbound.allow");
    }
    api.post("/v1/jobs", &json!({"media_url": "file:///programme.mp4"})).refused(422, "http");
    drop(server);

    // Only the host's name is allowed, so the same server, named by its address, stands in for a forbidden one.
    let site = site.with("OUTBOUND_ALLOW", "localhost");
    let forbidden = target.url("/");
    let redirector = Mock::new(move |_, mut reply| _ = reply.head(302, 0, &format!("Location: {forbidden}\r\n")));
    let (_server, api) = site.serve(0);
    let refused_by = |allow: &str, url: &str| {
        let id = api.post("/v1/jobs", &json!({"media_url": url})).id();
        let _worker = site.spawn(site.command(&["worker"]).env("CARTOUCHE_OUTBOUND_ALLOW", allow));
        let job = api.ends(&id, "failed");
        assert!(job["error"]["detail"].as_str().unwrap().contains("outbound.allow"), "{job}");
    };
    refused_by("localhost", &format!("http://localhost:{}/", redirector.port));
    // The name was allowed at submission, but it is checked again when it is used.
    refused_by("", &by_name);
    assert_eq!((redirector.seen().len(), target.seen().len()), (1, 0));
}

#[test]
fn no_token_reaches_a_log_or_a_document_and_logs_carry_ids() {
    let site = Site::new().with("WORKER_RETRY_SECONDS", "0.1");
    let hangs_up = Mock::new(|_, _| {});
    let url = format!("http://me:T0KEN@127.0.0.1:{}/T0KEN/a.mp4?signature=T0KEN", hangs_up.port);
    let (_server, api) = site.serve(1);
    let request = api.request(Method::POST, "/v1/jobs").header("X-Request-Id", "from-the-proxy");
    let id = Answer::of(request.json(&json!({"media_url": url, "callback_url": url}))).unwrap().id();
    let job = api.ends(&id, "failed");
    until("a try at the delivery", || api.metric("delivery_failures_total") > 0.0);
    assert_eq!(hangs_up.request(0).path, "/T0KEN/a.mp4?signature=T0KEN");

    let shown = format!("{job}{}{}", api.part(&id, "deliveries").text(), site.logs());
    assert!(!shown.contains("T0KEN") && !shown.contains(KEY), "{shown}");
    let lines: Vec<Value> = site.logs().lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    assert!(lines.iter().any(|line| line["job_id"] == id && line["span"]["request_id"] == "from-the-proxy"));
    assert!(lines.iter().any(|line| line["message"] == "job failed" && line["span"]["job_id"] == id));
}

#[test]
fn a_client_can_name_no_path_and_no_model_but_the_operators() {
    let site = Site::new().with("MODELS_ASR", "base,/srv/models/whisper-fr");
    let (_server, api) = site.serve(0);
    let profile = concat!(env!("CARGO_MANIFEST_DIR"), "/config/profiles/arte.toml");
    for (field, value) in [
        ("asr_model", "small"),
        ("asr_model", "openai/whisper-tiny"),
        ("caption_model", "/tmp"),
        ("profile", profile),
        ("genre", "../profiles/arte"),
    ] {
        api.upload(TRANSCRIPT, &[(field, value)]).refused(422, field);
    }
    api.upload(TRANSCRIPT, &[("asr_model", "tiny"), ("caption_model", "rules")]).id();
    assert_eq!(api.upload(TRANSCRIPT, &[("asr_model", "whisper-fr")]).json(202)["options"]["asr_model"], "whisper-fr");
}

#[test]
fn a_newcomers_mistakes_are_refused_with_what_to_do() {
    let site = Site::new();
    let mut keys = common::cartouche();
    keys.args(["keys", "create"]).env_remove("DATABASE_URL").env("HOME", site.path()).env_remove("XDG_DATA_HOME");
    assert!(common::refusal(&mut keys).contains("--data-dir"));

    let (_server, api) = site.serve(0);
    let name_for_file = reqwest::blocking::multipart::Form::new().text("media", "journal.mp4");
    Answer::of(api.request(reqwest::Method::POST, "/v1/jobs").multipart(name_for_file)).unwrap().refused(422, "@FILE");
    assert!(api.get("/v1/jobs?created_after=2027-01-01").text().contains("such as"));
    assert!(api.list("created_after=2027-01-01T00:00:00Z").is_empty());
}

#[test]
fn a_key_that_cannot_read_learns_nothing_of_another_keys_job() {
    let (site, receiver) = (Site::new(), Mock::accepting());
    let (_server, api) = site.serve(1);
    let submitter = site.client(&api, "ingest", "submit");
    let send = |api: &Api, title| {
        let form = api.form(TRANSCRIPT, &[("title", title), ("callback_url", &receiver.url("/"))]);
        Answer::of(form.header("Idempotency-Key", "jt")).unwrap().id()
    };
    let theirs = send(&api, "Embargo");
    api.ends(&theirs, "succeeded");
    let own = send(&submitter, "Météo");
    assert!(own != theirs && send(&submitter, "Météo") == own && send(&api, "Embargo") == theirs);
    for action in ["recaption", "redeliver", "cancel", "retry"] {
        submitter.act(&theirs, action).refused(403, "read");
    }
    let failed = submitter.upload("{}", &[]).id();
    api.ends(&failed, "failed");
    submitter.act(&failed, "retry").expect(202);
}
