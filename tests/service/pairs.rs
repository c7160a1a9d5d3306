//! Training pairs from references and approved revisions, and their way into the corpus.

use std::fs;

use reqwest::Method;
use reqwest::blocking::multipart::{Form, Part};
use serde_json::{Value, json};

use crate::common::{self, records};
use crate::harness::*;

pub const REFERENCE: &str = "1\n10:00:11,000 --> 10:00:13,000\n-A. Roy : Bonsoir à tous.\n\n\
                             2\n10:00:14,000 --> 10:00:16,000\nVoici\nle journal.\n";
pub const SECOND_TARGET: &str = "Voici <eol> le journal. <eob>";
pub const OTHER_REFERENCE: &str = "1\n00:00:01,000 --> 00:00:03,000\nIl neige sur les Alpes depuis mardi.\n";

fn pairs(api: &Api, id: &str) -> Vec<Value> {
    let answer = api.part(id, "pairs").expect(200);
    assert_eq!(answer.headers["content-type"], "application/x-ndjson");
    records(&answer.text())
}

fn targets(pairs: &[Value]) -> Vec<&str> {
    pairs.iter().map(|pair| pair["target"].as_str().unwrap()).collect()
}

#[test]
fn a_reference_gives_pairs_as_a_file_as_text_or_from_a_url() {
    let files = Mock::new(|request, reply| match request.path.as_str() {
        "/jt.srt" => reply.send(200, REFERENCE),
        "/jt.json" => reply.send(200, TRANSCRIPT),
        "/page" => reply.send(200, "<html>Sign in</html>"),
        _ => reply.send(404, ""),
    });
    let (site, receiver) = (Site::new(), Mock::accepting());
    let (_server, api) = site.serve(1);
    let (srt, stl) = (site.path().join("jt.srt"), site.path().join("jt.stl"));
    fs::write(&srt, REFERENCE).unwrap();
    common::run(common::cartouche().arg("convert").arg(&srt).arg("-o").arg(&stl));
    let with_file = |bytes: Vec<u8>| {
        let form = Form::new().part("reference", Part::bytes(bytes).file_name("jt"));
        let form = form.text("callback_url", receiver.url("/")).text("media", TRANSCRIPT);
        Answer::of(api.request(Method::POST, "/v1/jobs").header("Idempotency-Key", "jt").multipart(form)).unwrap()
    };
    let from_url =
        |field: &str, value: &str| api.post("/v1/jobs", &json!({"media_url": files.url("/jt.json"), field: value}));

    let first = with_file(fs::read(stl).unwrap()).id();
    for id in
        [first.clone(), from_url("reference", REFERENCE).id(), from_url("reference_url", &files.url("/jt.srt")).id()]
    {
        let pairing = json!({"origin": "reference", "pairs": 2, "filtered": 0, "split": "train", "error": null});
        assert_eq!(api.ends(&id, "succeeded")["pairing"], pairing);
        let pairs = pairs(&api, &id);
        assert_eq!(targets(&pairs), ["Bonsoir à tous. <eob>", SECOND_TARGET]);
        assert_eq!([&pairs[1]["start"], &pairs[1]["end"]], [4.0, 5.2]);
    }
    assert_eq!(receiver.request(0).headers["content-type"], "application/ttml+xml");
    api.act(&first, "approve").expect(200);
    assert_eq!(pairs(&api, &first)[0]["origin"], "reference");

    with_file(OTHER_REFERENCE.into()).refused(422, "Idempotency-Key");
    with_file(Vec::new()).refused(422, "reference: the file is empty");
    from_url("reference", "Bonsoir.").refused(422, "reference: this is not TTML");
    api.upload(TRANSCRIPT, &[("reference", REFERENCE), ("reference_url", &files.url("/jt.srt"))])
        .refused(422, "either");
    for (path, cause) in [("/gone", "404"), ("/page", "not TTML")] {
        let job = api.ends(&from_url("reference_url", &files.url(path)).id(), "failed");
        let detail = job["error"]["detail"].as_str().unwrap();
        assert!(detail.starts_with("reference_url: ") && detail.contains(cause), "{detail}");
    }

    let wrong = from_url("reference", OTHER_REFERENCE).id();
    assert_eq!(api.ends(&wrong, "succeeded")["pairing"]["pairs"], 0);
    api.part(&wrong, "pairs").refused(409, "another programme's");
    let corrected = api.post(&format!("/v1/jobs/{wrong}/recaption"), &json!({"reference": REFERENCE})).id();
    api.ends(&corrected, "succeeded");
    assert_eq!(pairs(&api, &corrected)[0]["programme"], wrong);
    assert_eq!(records(&common::run(&mut site.command(&["corpus", "export"]))).len(), 2, "four jobs are one programme");
}

#[test]
fn a_reference_url_goes_through_the_guard() {
    let (site, files) = (Site::new().with("OUTBOUND_ALLOW", ""), Mock::accepting());
    let (_server, api) = site.serve(0);
    api.upload(TRANSCRIPT, &[("reference_url", &files.url("/jt.srt"))]).refused(422, "outbound.allow");
    assert!(files.seen().is_empty());
}

#[test]
fn approved_revisions_and_the_folder_make_one_corpus_with_the_service_running_or_not() {
    let site = Site::new();
    let archive = site.path().join("archive");
    fs::create_dir(&archive).unwrap();
    fs::write(archive.join("neige.srt"), OTHER_REFERENCE).unwrap();
    let corpus = |arguments: &[&str]| common::run(site.command(&["corpus"]).args(arguments));
    corpus(&["add", archive.to_str().unwrap()]);

    let (server, api) = site.serve(1);
    let id = api.upload(TRANSCRIPT, &[("genre", "journal"), ("split", "test")]).id();
    assert_eq!(api.ends(&id, "succeeded")["pairing"], Value::Null);
    api.part(&id, "pairs").refused(409, "no revision is approved");
    api.act(&id, "approve").expect(200);
    put(&api, &id, Some("\"1\""), &saying("Bonsoir. Voici le journal.")).expect(200);
    assert!(targets(&pairs(&api, &id))[0].contains("à tous"), "a revision counts only once it is approved");
    api.act(&id, "approve").expect(200);
    let approved = pairs(&api, &id);
    assert_eq!(targets(&approved), ["Bonsoir. Voici le journal. <eob>"]);
    let kept: Vec<_> = approved[0]["words"].as_array().unwrap().iter().map(|word| &word["kept"]).collect();
    assert_eq!(kept, [true, false, false, true, true, true]);
    assert_eq!(["origin", "split", "strategy"].map(|key| &approved[0][key]), ["revision", "test", "direct"]);

    let exported = records(&corpus(&["export"]));
    assert_eq!((exported.len(), &exported[0]["programme"], &exported[1]), (2, &json!("neige"), &approved[0]));
    let other = api.upload(TRANSCRIPT.replace("journal", "sport"), &[]).id();
    api.ends(&other, "succeeded");
    api.act(&other, "approve").expect(200);
    api.delete(&other).expect(204);
    server.stop();
    let stats: Value = serde_json::from_str(&corpus(&["stats", "--json"])).unwrap();
    assert_eq!((&stats["all"]["programmes"], &stats["genres"]["journal"]["kept"]), (&json!(2), &json!(66.67)));
    assert_eq!(records(&corpus(&["export", "--split", "test"])), approved);

    fs::write(archive.join("jt.json"), TRANSCRIPT).unwrap();
    fs::write(archive.join("jt.tagged"), "Bonsoir. <eob> Voici le journal. <eob>").unwrap();
    fs::write(archive.join("gel.tagged"), "Il gèle à Lyon. <eob>").unwrap();
    corpus(&["add", archive.to_str().unwrap(), "--genre", "journal"]);
    let held_out = records(&corpus(&["export", "--split", "test"]));
    let programmes: Vec<_> = held_out.iter().map(|pair| &pair["programme"]).collect();
    assert_eq!(programmes, ["gel", "jt"], "the folder's copy stands for the job's, in the job's split");
}
