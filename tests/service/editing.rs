//! The routes behind the editor's aids, and the search.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn a_search_ignores_ligatures_accents_and_kinds_of_space_and_finds_an_id() {
    let site = Site::new();
    let (_server, api) = site.serve(0);
    let heart = api.upload(TRANSCRIPT, &[("title", "L’Œil du cœur")]).id();
    let summer = api.upload(TRANSCRIPT, &[("title", "E\u{301}te\u{301} à 20\u{a0}h")]).id();
    let searches = [
        ("l'oeil", &heart),
        ("COEUR", &heart),
        ("cœur", &heart),
        ("été a 20 h", &summer),
        ("a\u{300} 20\u{202f}h", &summer),
        (&summer.to_uppercase(), &summer),
    ];
    for (search, id) in searches {
        let found =
            api.list(&url::form_urlencoded::Serializer::new(String::new()).append_pair("search", search).finish());
        assert_eq!(found.iter().map(|job| &job["id"]).collect::<Vec<_>>(), [id], "{search}");
    }
}

#[test]
fn a_passage_is_planned_again_within_its_room_and_a_bad_one_is_refused() {
    let site = Site::new();
    let (server, api) = site.serve(1);
    let id = api.upload(TRANSCRIPT, &[]).id();
    api.ends(&id, "succeeded");
    let text = "Le ministre de la Culture arrivera demain matin à Brest pour inaugurer le nouveau musée de la Marine.";
    let passage = |text: &str| json!({"cues": [{"start": 1, "end": 3, "lines": [{"spans": [{"text": text}]}]}]});
    let replan = |room: &str, passage: &Value| api.post(&format!("/v1/jobs/{id}/replan?{room}"), passage);

    let planned = replan("from=0.96&to=3.2", &passage(text)).json(200);
    let cues = planned["cues"].as_array().unwrap();
    let lines = cues.iter().flat_map(|cue| cue["lines"].as_array().unwrap());
    let lines: Vec<&str> = lines.map(|line| line["spans"][0]["text"].as_str().unwrap()).collect();
    assert_eq!(lines.join(" "), text);
    assert!(lines.iter().all(|line| line.chars().count() <= 36), "{lines:?}");
    assert!(cues[0]["start"].as_f64() >= Some(0.96) && cues[cues.len() - 1]["end"].as_f64() <= Some(3.2), "{planned}");

    for room in ["from=3&to=2", "from=1&to=1.5"] {
        replan(room, &passage(text)).refused(422, "too little time");
    }
    replan("", &passage(" ")).refused(422, "no words");
    replan("", &passage(&text.repeat(200))).refused(422, "a passage may hold");
    site.client(&api, "lecture", "read").post(&format!("/v1/jobs/{id}/replan"), &passage(text)).refused(403, "review");
    server.stop();
}

#[test]
fn only_an_approved_job_is_rated_and_the_metrics_give_the_means_by_genre() {
    let site = Site::new();
    let (_server, api) = site.serve(1);
    let rate = |id: &str, mark: u8| {
        let rating = json!({"spelling": mark, "punctuation": 5, "meaning": 5, "completeness": 5, "readability": 5, "segmentation": 5});
        Answer::of(api.request(Method::PUT, &format!("/v1/jobs/{id}/rating")).json(&rating)).unwrap()
    };
    for mark in [2, 5] {
        let id = api.upload(TRANSCRIPT, &[("genre", "jeu")]).id();
        api.ends(&id, "succeeded");
        rate(&id, mark).refused(409, "no revision is approved");
        api.act(&id, "approve").expect(200);
        rate(&id, 6).refused(422, "spelling");
        rate(&id, mark).expect(204);
    }
    assert_eq!(api.metric("rating_spelling{genre=\"jeu\"}"), 3.5);
    assert_eq!(api.metric("reviewed_jobs{genre=\"jeu\"}"), 2.0);
    assert_eq!(api.metric("changed_cues_ratio{genre=\"jeu\"}"), 0.0);
}
