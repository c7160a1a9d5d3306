//! Revisions, approval, previews, and who may ask for them from a browser.

use std::process::Command;

use reqwest::Method;
use reqwest::blocking::Client;
use serde_json::{Value, json};

use crate::common;
use crate::harness::*;

#[test]
fn only_an_approved_revision_that_keeps_the_hard_limits_is_delivered() {
    let (site, receiver) = (Site::new(), Mock::accepting());
    let (_server, api) = site.serve(1);
    let (reviewer, reader) = (site.client(&api, "relecture", "review"), site.client(&api, "lecture", "read"));
    let fields = [("callback_url", &*receiver.url("/")), ("deliver", "on_approval"), ("start_timecode", "10:00:00:00")];
    let id = api.upload(TRANSCRIPT, &fields).id();
    assert_eq!(api.ends(&id, "succeeded")["delivery"], Value::Null);
    api.act(&id, "redeliver").refused(409, "no revision is approved");

    let long = saying("Une ligne beaucoup trop longue pour passer à l'antenne.");
    assert_eq!(reader.post(&format!("/v1/jobs/{id}/check"), &long).json(200)["passed"], false);
    put(&reader, &id, Some("\"1\""), &long).refused(403, "review");
    put(&reviewer, &id, None, &long).refused(428, "If-Match");
    put(&reviewer, &id, Some("\"1\""), &json!({"cues": [{"start": 2, "end": 1, "lines": []}]}))
        .refused(422, "ends before");
    assert_eq!(put(&reviewer, &id, Some("\"1\""), &long).expect(200).headers["etag"], "\"2\"");
    reviewer.act(&id, "approve").refused(409, "line_length");

    let racers: Vec<u16> = std::thread::scope(|scope| {
        let racers = [(); 4].map(|()| scope.spawn(|| put(&reviewer, &id, Some("\"2\""), &saying("Bonsoir.")).status));
        racers.map(|racer| racer.join().unwrap()).into()
    });
    assert_eq!([200, 412].map(|status| racers.iter().filter(|&&found| found == status).count()), [1, 3]);
    let late = reviewer.request(Method::POST, &format!("/v1/jobs/{id}/approve")).header("If-Match", "\"2\"");
    Answer::of(late).unwrap().refused(412, "\"3\"");
    reader.act(&id, "approve").refused(403, "review");
    for _ in 0..2 {
        assert_eq!(reviewer.act(&id, "approve").json(200)["approved_revision"], 3);
    }
    let delivered = receiver.request(0);
    assert_eq!(
        (&*delivered.headers["cartouche-revision"], delivered.body),
        ("3", api.part(&id, "subtitles.ttml").text())
    );
    assert_eq!(api.part(&id, "subtitles.json").json(200)["start_timecode"], "10:00:00:00");
    assert_eq!(api.list("approved=true").len(), 1);

    put(&api, &id, Some("\"3\""), &saying("Bonjour.")).expect(200);
    assert_eq!(api.list("approved=false").len(), 1);
    assert_eq!(api.part(&id, "deliveries").json(200)["deliveries"].as_array().unwrap().len(), 1);
    assert!(api.part(&id, "subtitles.srt?revision=1").text().contains("Voici le journal."));
    let revisions = api.part(&id, "revisions").json(200);
    let names = revisions["revisions"].as_array().unwrap().iter().map(|one| json!([one["author"], one["approved_by"]]));
    assert_eq!(
        Value::from_iter(names),
        json!([[null, null], ["relecture", null], ["relecture", "relecture"], ["api_key", null]])
    );
}

#[test]
fn a_preview_has_the_recognised_sound_on_the_pictures_clock_and_goes_with_its_programme() {
    let site = Site::new();
    let (_server, api) = site.serve(1);
    // The picture turns white 2 s in. The second track starts 1 s after the picture, and plays a tune 1 s later.
    let master = site.path().join("master.ts");
    let recipe = "-v error -f lavfi -i color=black:720x576:25:d=4,negate=enable='gte(t,2)' -f lavfi -i anoisesrc=seed=1:d=4 \
                  -itsoffset 1 -f lavfi -i aevalsrc='gte(t,1)*sin(2*PI*t*220*2^(mod(floor(t*2)*5,12)/12))/2':d=7:s=48000 \
                  -map 0 -map 1 -map 2 -aspect 16:9 -c:v mpeg2video -c:a mp2";
    common::run(Command::new("ffmpeg").args(recipe.split_whitespace()).arg(&master));
    let id = api.upload(std::fs::read(master).unwrap(), &[("audio_track", "1")]).id();
    api.ends(&id, "succeeded");
    let child = api.act(&id, "recaption").id();
    api.ends(&child, "succeeded");
    let made = eventually("the preview", || {
        Some(api.part(&child, "preview").json(200)).filter(|made| made["status"] != "pending")
    });
    assert_eq!(made["status"], "ready", "{made}");

    let beep = api.part(&id, "waveform").expect(200).body.iter().position(|&peak| peak > 100).unwrap();
    assert!((98..=102).contains(&beep), "{beep}");
    let (whole, proxy) = (api.part(&id, "preview.mp4").expect(200).body, site.path().join("proxy.mp4"));
    std::fs::write(&proxy, &whole).unwrap();
    let greys =
        Command::new("ffmpeg").arg("-i").arg(proxy).args("-s 1x1 -pix_fmt gray -f rawvideo -".split(' ')).output();
    assert_eq!(greys.unwrap().stdout.iter().position(|&grey| grey > 128), Some(50));
    let range = |range| {
        Answer::of(api.request(Method::GET, &format!("/v1/jobs/{id}/preview.mp4")).header("Range", range)).unwrap()
    };
    assert_eq!(range("bytes=10-19").expect(206).body, whole[10..20]);
    assert_eq!(range("bytes=10-99999999").expect(206).body, whole[10..]);
    range("bytes=99999999-").refused(416, "bytes");

    api.delete(&id).expect(204);
    assert_eq!(api.part(&child, "preview.mp4").expect(200).body, whole, "a recaption keeps the picture");
    site.sql("UPDATE jobs SET finished_at = now() - interval '8 days'");
    until("the programme and its preview to go", || site.stored_files() == 0);
    assert_eq!(api.part(&child, "preview").json(200)["status"], "absent");
}

#[test]
fn a_cookie_works_only_from_the_dashboard_and_only_while_its_key_does() {
    let site = Site::new().with("CORS_ORIGINS", "https://mam.example");
    let (_server, api) = site.serve(0);
    let key = common::run(&mut site.command(&["keys", "create", "desk", "--scope", "submit,read"]));
    let browser = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build().unwrap();
    let from = |origin: &str, method, path: &str| {
        browser.request(method, format!("{}{path}", api.url)).header("Origin", origin)
    };
    let sign_in = |origin| {
        let form = from(origin, Method::POST, "/sign-in").header("Content-Type", "application/x-www-form-urlencoded");
        Answer::of(form.body(format!("key={}&next=//other.example", key.trim()))).unwrap()
    };
    sign_in("https://other.example").refused(403, "origin");
    let session = || {
        let answer = sign_in(&api.url).expect(303);
        let cookie = answer.headers["set-cookie"].to_str().unwrap();
        assert!(
            cookie.contains("; HttpOnly; SameSite=")
                && !cookie.contains(key.trim())
                && answer.headers["location"] == "/"
        );
        cookie.split(';').next().unwrap().to_owned()
    };
    let with = |cookie: &str, origin: &str, method, path: &str| {
        Answer::of(from(origin, method, path).header("Cookie", cookie)).unwrap()
    };

    let (cookie, job) = (session(), format!("/v1/jobs/{}", api.upload(TRANSCRIPT, &[]).id()));
    with(&cookie, "https://mam.example", Method::POST, &format!("{job}/cancel")).refused(403, "origin");
    with(&cookie, &api.url, Method::POST, &format!("{job}/cancel")).expect(200);
    with(&cookie, &api.url, Method::DELETE, &job).refused(403, "admin");
    with(&cookie, &api.url, Method::POST, "/sign-out").expect(303);
    with(&cookie, &api.url, Method::GET, &job).refused(401, "sign in");
    let cookie = session();
    common::run(&mut site.command(&["keys", "revoke", "desk"]));
    with(&cookie, &api.url, Method::GET, &job).refused(401, "revoked");

    let preflight = |origin| {
        Answer::of(from(origin, Method::OPTIONS, &job).header("Access-Control-Request-Method", "DELETE"))
            .unwrap()
            .headers
    };
    let allowed = preflight("https://mam.example");
    assert_eq!(allowed["access-control-allow-origin"], "https://mam.example");
    assert!(!allowed.contains_key("access-control-allow-credentials"));
    assert!(!preflight("https://other.example").contains_key("access-control-allow-origin"));
}

#[test]
fn a_recaption_of_a_corrected_job_waits_for_approval() {
    let site = Site::new();
    let (_server, api) = site.serve(1);
    let id = api.upload(TRANSCRIPT, &[]).id();
    api.ends(&id, "succeeded");
    let deliver = |body| api.post(&format!("/v1/jobs/{id}/recaption"), &body).json(202)["deliver"].clone();
    assert_eq!(deliver(json!({})), "on_success");
    put(&api, &id, Some("\"1\""), &saying("Bonjour.")).expect(200);
    assert_eq!([json!({}), json!({"deliver": "on_success"})].map(deliver), ["on_approval", "on_success"]);
}

#[test]
fn what_cannot_air_is_not_approved_and_a_draft_is_never_fetched_as_approved() {
    let site = Site::new();
    let (_server, api) = site.serve(1);
    let id = api.upload(TRANSCRIPT, &[]).id();
    api.ends(&id, "succeeded");
    let mut late = saying("Bonsoir.");
    late["cues"][0]["end"] = json!(9.5);
    for (draft, rule) in
        [(json!({"cues": []}), "no_cues"), (late, "past_end"), (saying("Un taux de 3 ‰."), "character")]
    {
        put(&api, &id, Some("*"), &draft).expect(200);
        api.act(&id, "approve").refused(409, rule);
    }
    api.part(&id, "subtitles.stl?revision=approved").refused(409, "no revision is approved");
    api.part(&id, "subtitles.stl?revision=last").refused(422, "approved");
    api.correct_and_approve(&id, "Approuvé.");
    // This is the tag as Apache's mod_deflate rewrites it.
    put(&api, &id, Some("\"5-gzip\""), &saying("Brouillon.")).expect(200);
    put(&api, &id, Some("\"5-gzip\""), &saying("Brouillon.")).refused(412, "\"6\"");
    let approved = api.part(&id, "subtitles.srt?revision=approved").expect(200);
    assert!(approved.headers["etag"] == "\"5\"" && approved.text().contains("Approuvé."));
}

#[test]
fn a_save_refuses_an_unknown_key_and_keeps_the_language() {
    let site = Site::new();
    let (_server, api) = site.serve(1);
    let id = api.upload(TRANSCRIPT, &[("language", "en")]).id();
    api.ends(&id, "succeeded");
    for (place, key, path) in [
        ("/cues/0/lines/0/spans/0", "color", "cues.0.lines.0.spans.0.color"),
        ("/cues/0", "italics", "cues.0.italics"),
        ("", "lang", "lang"),
    ] {
        let mut draft = saying("Good evening.");
        draft.pointer_mut(place).unwrap()[key] = json!("cyan");
        put(&api, &id, Some("*"), &draft).refused(422, path);
        api.post(&format!("/v1/jobs/{id}/check"), &draft).refused(422, path);
    }
    put(&api, &id, Some("\"1\""), &api.part(&id, "subtitles.json").json(200)).expect(200);
    let mut draft = saying("Good evening.");
    put(&api, &id, Some("*"), &draft).expect(200);
    assert_eq!(api.part(&id, "subtitles.json").json(200)["language"], "en");
    draft["language"] = json!("fr");
    put(&api, &id, Some("*"), &draft).expect(200);
    assert_eq!(api.part(&id, "subtitles.json").json(200)["language"], "fr");
}

#[test]
fn a_job_keeps_its_profile_and_genre_when_their_files_change_or_go() {
    let site = Site::new();
    let (profiles, genres) = (site.path().join("profiles"), site.path().join("genres"));
    let (profile, genre) = (profiles.join("house.toml"), genres.join("meteo.toml"));
    for (file, text) in [(&profile, "line_width = 30\nmin_gap = '0.12 s'"), (&genre, "reading_speed = 11")] {
        std::fs::create_dir(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }
    let site = site.with("PROFILES_DIR", profiles.display()).with("GENRES_DIR", genres.display());
    let (_server, api) = site.serve(0);
    let id = api.upload(TRANSCRIPT, &[("profile", "house"), ("genre", "meteo")]).id();
    std::fs::write(&profile, "line_width = 10").unwrap();
    let _worker = site.worker();
    let limits = |id: &str| {
        api.ends(id, "succeeded");
        let limits = &api.part(id, "report").json(200)["limits"];
        json!([limits["line_width"], limits["reading_speed"], limits["min_gap"]])
    };
    assert_eq!(limits(&id), json!([30, 11.0, 0.12]));
    assert_eq!(limits(&api.act(&id, "recaption").id())[0], 10, "a recaption reads the files again");

    [profile, genre].iter().for_each(|file| std::fs::remove_file(file).unwrap());
    assert_eq!(api.act(&id, "approve").json(200)["pairing"]["pairs"], 2);
    assert_eq!(limits(&api.act(&id, "recaption").id()), json!([30, 11.0, 0.12]));
    api.post(&format!("/v1/jobs/{id}/recaption"), &json!({"reading_speed": 0})).refused(422, "reading_speed");
}
