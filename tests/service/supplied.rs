//! Jobs that come with their own subtitles, and what a delivered file says about its programme.

use serde_json::json;

use crate::common;
use crate::harness::*;

const SAID: [&str; 4] = [
    "Bonsoir et bienvenue dans ce journal.",
    "Le préfet annonce la fermeture du pont.",
    "Les travaux dureront trois longues semaines.",
    "Une navette reliera les deux rives.",
];

fn transcript() -> String {
    let words = SAID.iter().zip(0..).flat_map(|(sentence, index)| {
        let start = move |at: usize| 1.0 + 4.0 * f64::from(index) + 0.4 * at as f64;
        sentence
            .split(' ')
            .enumerate()
            .map(move |(at, text)| json!({"text": text, "start": start(at), "end": start(at + 1)}))
    });
    json!({"duration": 18, "words": words.collect::<Vec<_>>()}).to_string()
}

/// The cues are 6 s late, and the last is of a scene that the programme lacks.
fn late_srt() -> String {
    let texts = SAID.iter().chain(&["Passons maintenant aux résultats sportifs."]);
    let cue = |(text, index): (&&str, u32)| {
        format!(
            "00:00:{:02},000 --> 00:00:{:02},000\n{}\n\n",
            7 + 4 * index,
            10 + 4 * index,
            text.replacen(' ', "\n", 2).replacen('\n', " ", 1)
        )
    };
    texts.zip(0..).map(cue).collect::<String>().replace("23,000", "33,000").replace("26,000", "36,000")
}

#[test]
fn supplied_subtitles_are_checked_as_they_are_or_conformed() {
    let site = Site::new();
    let (_server, api) = site.serve(1);
    let checked =
        api.upload(transcript(), &[("subtitles", &late_srt()), ("title", "Le 20 h"), ("publisher", "Nord")]).id();
    assert_eq!(api.ends(&checked, "succeeded")["deliver"], "on_approval");
    let report = api.part(&checked, "report").json(200);
    assert_eq!((&report["passed"], &report["speech"]["sync"]), (&json!(false), &json!("constant")));
    api.act(&checked, "approve").expect(409);

    let conformed = api.post(&format!("/v1/jobs/{checked}/recaption"), &json!({"conform": true})).id();
    api.ends(&conformed, "succeeded");
    let subtitles = api.part(&conformed, "subtitles.json").json(200);
    let starts: Vec<_> =
        subtitles["cues"].as_array().unwrap().iter().map(|cue| cue["start"].as_f64().unwrap()).collect();
    assert_eq!(
        (starts, &subtitles["metadata"]),
        (vec![1.0, 5.0, 9.0, 13.0], &json!({"title": "Le 20 h", "publisher": "Nord"}))
    );
    let report = api.part(&conformed, "report").json(200);
    assert!(report["passed"] == true && report["findings"][0]["message"].to_string().contains("Passons"), "{report}");

    api.upload(transcript(), &[("subtitles", "Bonsoir.")]).refused(422, "subtitles: ");
    api.upload(transcript(), &[("conform", "true")]).refused(422, "conform: ");
}

#[test]
fn a_viewing_copy_is_as_long_as_its_programme_and_shows_the_subtitles() {
    let site = Site::new();
    let (_server, api) = site.serve(1);
    let red = "00:00:01,000 --> 00:00:02,000\n<font color=red>Une porte claque violemment</font>";
    let id = api.upload(speech(site.path(), 4), &[("subtitles", red)]).id();
    api.ends(&id, "succeeded");
    until("the preview", || api.part(&id, "preview").json(200)["status"] == "ready");
    let copy = site.path().join("viewing.mp4");
    std::fs::write(&copy, api.part(&id, "viewing.mp4").expect(200).body).unwrap();
    assert_eq!([0.5, 1.5, 3.5].map(|at| common::shows_red(&copy, at)), [false, true, false]);
}
