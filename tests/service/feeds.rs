//! The registry loop.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::json;

use crate::common;
use crate::harness::*;
use crate::pairs::{OTHER_REFERENCE, REFERENCE, SECOND_TARGET};

fn with_feed(site: Site, origin: &str, more: &str) -> Site {
    let file = site.path().join("cartouche.toml");
    let feed = format!(
        "registry_url = '{origin}/registry'\nresult_url = '{origin}/results'\ntoken = 'T0KEN'\ninterval = 0.05"
    );
    fs::write(&file, format!("[[feeds]]\n{feed}\n{more}")).unwrap();
    site.with("CONFIG", file.display())
}

#[test]
fn each_item_of_the_example_registry_becomes_one_job_however_many_poll() {
    let site = Site::new();
    let (programmes, results) = (site.path().join("programmes"), site.path().join("results"));
    fs::create_dir(&programmes).unwrap();
    let mut command = Command::new("python3");
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/registry.py")).args([&programmes, &results]);
    let (output, input) = std::io::pipe().unwrap();
    let _registry = site.spawn(command.args(["--token", "T0KEN", "--port", "0"]).stdout(Stdio::from(input)));
    let origin = BufReader::new(output).lines().next().unwrap().unwrap();
    let site = with_feed(site, &origin, "name = 'access'\ngenre = 'magazine'");
    let publish = |name: &str, content: &str| {
        fs::write(programmes.join(".draft"), content).unwrap();
        fs::rename(programmes.join(".draft"), programmes.join(name)).unwrap();
    };
    let result = |name: &str| eventually(name, || fs::read_to_string(results.join(name)).ok());

    let (_server, api) = site.serve(1);
    let _workers = [site.worker(), site.worker()];
    let names: Vec<String> = (1..=8).map(|number| format!("épisode {number}.json")).collect();
    names.iter().for_each(|name| publish(name, TRANSCRIPT));
    publish("vide.mp4", "");
    for name in &names {
        assert!(result(&format!("{name}.ttml")).contains("Bonsoir"));
    }
    assert!(result("vide.mp4.problem.json").contains("empty"));
    let jobs = api.list("feed=access&genre=magazine");
    assert_eq!(jobs.len(), 9);

    api.delete(jobs[0]["id"].as_str().unwrap()).expect(204);
    publish("z.json", TRANSCRIPT);
    result("z.json.ttml");
    assert_eq!(api.list("").len(), 9, "a deleted job's item is still seen");

    fs::create_dir(programmes.join("subtitles")).unwrap();
    fs::write(programmes.join("subtitles/jt.srt"), REFERENCE).unwrap();
    fs::write(programmes.join("subtitles/autre.srt"), OTHER_REFERENCE).unwrap();
    ["jt.json", "autre.json"].iter().for_each(|name| publish(name, TRANSCRIPT));
    let pairs = common::records(&result("jt.json.pairs.jsonl"));
    assert_eq!([&pairs[1]["target"], &pairs[1]["origin"], &pairs[1]["genre"]], [SECOND_TARGET, "feed", "magazine"]);
    assert!(result("autre.json.problem.json").contains("another programme's"));
    assert!(!results.join("jt.json.ttml").exists());
    assert!(!site.logs().contains("T0KEN"));
}

#[test]
fn a_registry_is_paged_its_bad_items_are_reported_and_its_token_goes_nowhere_else() {
    let elsewhere = Mock::new(|_, reply| reply.send(200, TRANSCRIPT));
    let media_url = elsewhere.url("/a.json");
    let registry = Mock::new(move |request, reply| {
        let page = match request.path.as_str() {
            "/registry" if request.number == 0 => return reply.send(200, "<html>down for works</html>"),
            "/registry" => json!({"next": "?page=2", "items": [
                {"title": "no id"},
                {"id": "model", "media_url": media_url, "options": {"asr_model": "/tmp"}},
                {"id": "bare"},
            ]}),
            "/registry?page=2" => json!({"next": "/registry", "items": [
                {"id": 7, "media_url": media_url, "options": {"genre": "jeu"}, "channel": "France 2"},
            ]}),
            _ => json!(null),
        };
        reply.send(200, page.to_string());
    });
    let site = with_feed(Site::new(), &registry.url(""), "genre = 'magazine'");
    let (_server, api) = site.serve(1);
    let result = |id: &str| {
        let is_its = |seen: &Seen| seen.headers.get("cartouche-external-id").is_some_and(|header| header == id);
        eventually(id, || registry.seen().into_iter().find(is_its)).body
    };
    assert!(
        result("7").contains("Bonsoir")
            && result("model").contains("asr_model")
            && result("bare").contains("media_url")
    );
    assert_eq!((api.list("").len(), api.list("genre=jeu").len()), (3, 1));
    assert!(registry.seen().iter().all(|request| request.headers["authorization"] == "Bearer T0KEN"));
    assert!(!elsewhere.request(0).headers.contains_key("authorization"));

    let refusal = common::refusal(site.command(&["worker"]).env("CARTOUCHE_OUTBOUND_ALLOW", ""));
    assert!(refusal.contains("registry_url") && refusal.contains("outbound.allow"), "{refusal}");
    let site = with_feed(site, &registry.url(""), "gnere = 'jeu'");
    assert!(common::refusal(&mut site.command(&["worker"])).contains("gnere"));
}

#[test]
fn a_live_item_that_no_worker_can_take_is_reported_at_once() {
    let source = Mock::new(|_, reply| reply.stall());
    let item = |id| json!({"id": id, "media_url": source.url("/channel"), "options": {"live": true}});
    let page = json!({"items": [item("first"), item("second")]}).to_string();
    let registry = Mock::new(move |_, reply| reply.send(200, &page));
    let site = with_feed(Site::new(), &registry.url(""), "");
    let _server = site.serve(1);
    let result = eventually("a result", || registry.seen().into_iter().find(|seen| seen.path == "/results"));
    assert_eq!(result.headers["cartouche-external-id"], "second");
    assert!(result.body.contains("can follow 1, and have 1"), "{}", result.body);
}
