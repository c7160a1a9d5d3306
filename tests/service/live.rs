//! Live streams, through the command line and as jobs. The tests say when each part of a stream comes, so none is timed.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use reqwest::Method;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::common::sound::Studio;
use crate::common::{self, records};
use crate::harness::*;

const BULLETIN: &str =
    "Bonjour tout le monde, je suis très content. Demain, il va faire très beau dans le sud de la France.";
/// The bulletin is padded to this many seconds, which is four segments.
const SECONDS: f64 = 8.0;

/// The bulletin, played `times` over and encoded by these arguments.
fn bulletin(studio: &Studio, times: usize, arguments: &str, name: &str) -> PathBuf {
    let said = studio.say("fr", BULLETIN, "said.flac");
    let filter = format!("apad=whole_dur={SECONDS},atrim=end={SECONDS},aloop={}:384000", times - 1);
    studio.ffmpeg(&[&said], &format!("-af {filter} -c:a aac {arguments}"), name)
}

fn live() -> Command {
    let mut command = common::cartouche();
    command.arg("live").env("CARTOUCHE_LIVE_STEP_SECONDS", "1");
    command
}

fn seconds(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// When each of the cues that greet was spoken.
fn greetings(cues: &[Value]) -> Vec<f64> {
    let greets = |cue: &&Value| cue["lines"].to_string().contains("Bonjour");
    cues.iter().filter(greets).map(|cue| seconds(&cue["speech"][0])).collect()
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64]) {
    let is_near = found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.6);
    assert!(is_near, "{found:?} is not {expected:?}");
}

/// Checks that each word is in one cue, that no cue shows before its words end, and that the hard limits hold.
#[track_caller]
fn assert_fit_to_air(cues: &[Value], folder: &Path) {
    let mut next_word = 0;
    for (cue, number) in cues.iter().zip(1..) {
        assert_eq!((&cue["id"], &cue["words"][0]), (&json!(format!("c{number}")), &json!(next_word)), "{cues:?}");
        assert!(seconds(&cue["start"]) >= seconds(&cue["speech"][1]), "{cue}");
        next_word = cue["words"][1].as_u64().unwrap() + 1;
    }
    let file = folder.join("aired.json");
    std::fs::write(&file, json!({ "cues": cues }).to_string()).unwrap();
    common::run(common::cartouche().arg("check").arg(file));
}

#[test]
fn cues_come_while_the_input_is_open_and_ctrl_c_writes_them_in_sync() {
    let studio = Studio::new();
    let (stream, output) = (bulletin(&studio, 2, "", "stream.ts"), studio.path("replay.json"));
    let mut child = live().args(["-", "-o"]).arg(&output).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(&std::fs::read(stream).unwrap()).unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let (mut lines, mut cues) = (lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap()), Vec::new());
    while greetings(&cues).len() < 2 {
        cues.push(lines.next().unwrap());
    }
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    cues.extend(lines);
    assert!(child.wait().unwrap().success());

    assert_near(&greetings(&cues), &[0.0, SECONDS]);
    assert_fit_to_air(&cues, &studio.path(""));
    assert!(cues.iter().all(|cue| seconds(&cue["delay"]) < 7.5), "{cues:?}");
    let replay: Value = serde_json::from_slice(&std::fs::read(output).unwrap()).unwrap();
    assert!(seconds(&replay["cues"][0]["start"]) < 1.0, "{replay}");
    assert_eq!(replay["cues"].as_array().unwrap().last().unwrap()["words"][1], cues.last().unwrap()["words"][1]);
}

#[test]
fn what_cannot_be_followed_is_refused_by_name() {
    let studio = Studio::new();
    let encrypted = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-KEY:METHOD=AES-128,URI=\"key\"\n#EXTINF:2,\n0.ts\n";
    let server = Mock::new(move |seen, reply| match seen.path.as_str() {
        "/encrypted" => reply.send(200, encrypted),
        "/local" => reply.send(200, "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nfile:///no/such/0.ts\n"),
        _ => reply.send(404, ""),
    });
    let file = |name, bytes: &str| studio.write(name, bytes).display().to_string();
    for (input, cause) in [
        (file("empty.ts", ""), "the stream is empty"),
        (file("notes.ts", "not a programme"), "not audio or video"),
        (server.url("/missing"), "404"),
        (server.url("/encrypted"), "encrypted"),
        (server.url("/local"), "http"),
    ] {
        let refusal = common::refusal(live().arg(input));
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert!(common::refusal(live().args(["-", "--language", "auto"])).contains("name the language"));
}

/// Serves a studio's files, with `playlist` as /channel.m3u8.
fn channel(studio: &Studio, playlist: &Arc<Mutex<String>>) -> Mock {
    let (folder, playlist) = (studio.path(""), playlist.clone());
    Mock::new(move |seen, reply| match seen.path.as_str() {
        "/channel.m3u8" => reply.send(200, &*playlist.lock().unwrap()),
        path => reply.send(200, std::fs::read(folder.join(&path[1..])).unwrap()),
    })
}

#[test]
fn the_clock_goes_on_across_a_discontinuity_in_fragmented_mp4_under_a_master_playlist() {
    let studio = Studio::new();
    let made = bulletin(&studio, 1, "-hls_time 4 -hls_list_size 0 -hls_segment_type fmp4", "made.m3u8");
    let text = std::fs::read_to_string(made).unwrap();
    let again = format!("#EXT-X-DISCONTINUITY\n{}", &text[text.find("#EXT-X-MAP").unwrap()..]);
    studio.write("made.m3u8", text.replace("#EXT-X-ENDLIST\n", &again));
    let master = "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=100000\nmade.m3u8\n";
    let server = channel(&studio, &Arc::new(Mutex::new(master.into())));
    let cues = records(&common::run(live().arg(server.url("/channel.m3u8"))));
    assert_near(&greetings(&cues), &[0.0, SECONDS]);
    assert_fit_to_air(&cues, &studio.path(""));
}

#[test]
fn an_endless_stream_that_drops_is_taken_up_again_on_its_own_timestamps() {
    let studio = Studio::new();
    let parts = [("", "first.ts"), ("-output_ts_offset 20", "later.ts")];
    let parts = parts.map(|(offset, name)| std::fs::read(bulletin(&studio, 1, offset, name)).unwrap());
    let server = Mock::new(move |seen, mut reply| {
        let Some(part) = [Some(&parts[0]), None, Some(&parts[1])][seen.number] else { return reply.send(503, "") };
        reply.write(format!("HTTP/1.1 200 -\r\nTransfer-Encoding: chunked\r\n\r\n{:x}\r\n", part.len())).write(part);
        reply.write(if seen.number == 0 { "\r\n" } else { "\r\n0\r\n\r\n" });
    });
    let output = live().arg(server.url("/stream")).output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && log.contains("a gap from 00:00:08"), "{log}");
    assert_near(&greetings(&records(&String::from_utf8_lossy(&output.stdout))), &[0.0, 20.0]);
}

#[test]
fn new_sound_after_a_drop_is_heard_whatever_length_or_header_the_server_repeats() {
    let studio = Studio::new();
    let ogg = |name, arguments| {
        std::fs::read(bulletin(&studio, 1, &format!("-c:a libvorbis -fflags +bitexact {arguments}"), name)).unwrap()
    };
    let parts = [ogg("first.ogg", ""), ogg("later.ogg", "-page_duration 500000")];
    assert!(parts[0][..2048] == parts[1][..2048] && parts[0] != parts[1]);
    for length in ["Content-Length: 2000000000\r\n", ""] {
        let parts = parts.clone();
        let server = Mock::new(move |seen, mut reply| {
            // The stream ends with a recording that is played again, or with an empty file.
            if seen.number == 2 && !length.is_empty() {
                return reply.send(200, "");
            }
            let part = &parts[seen.number.min(1)];
            reply.write(format!("HTTP/1.1 200 -\r\n{length}\r\n")).write(part);
        });
        let cues = records(&common::run(live().arg(server.url("/stream"))));
        assert_eq!((greetings(&cues).len(), server.seen().len()), (2, 3), "{cues:?}");
    }
}

#[test]
fn a_segment_that_is_missing_or_marked_as_a_gap_is_skipped() {
    let studio = Studio::new();
    bulletin(&studio, 2, "-hls_time 2 -hls_list_size 0", "made.m3u8");
    let (folder, marked) = (studio.path(""), listing(0..6).replace("made2.ts\n", "made2.ts\n#EXT-X-GAP\n"));
    let server = Mock::new(move |seen, reply| match seen.path.as_str() {
        "/channel.m3u8" => reply.send(200, format!("{marked}#EXT-X-ENDLIST\n")),
        "/made2.ts" | "/made3.ts" => reply.send(404, ""),
        path => reply.send(200, std::fs::read(folder.join(&path[1..])).unwrap()),
    });
    let output = live().arg(server.url("/channel.m3u8")).output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && log.contains("404") && log.contains("a gap from"), "{log}");
    assert_near(&greetings(&records(&String::from_utf8_lossy(&output.stdout))), &[0.0, SECONDS]);
    let asked = ["/made2.ts", "/made3.ts"].map(|path| server.seen().iter().filter(|seen| seen.path == path).count());
    assert_eq!(asked, [2, 0]);
}

/// A live playlist of these two-second segments.
fn listing(segments: std::ops::Range<usize>) -> String {
    let head = format!("#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-MEDIA-SEQUENCE:{}\n", segments.start);
    segments.fold(head, |text, number| text + &format!("#EXTINF:2.0,\nmade{number}.ts\n"))
}

/// A job's server-sent events, each as its id, its name and its data.
fn events(api: &Api, id: &str, after: &str) -> impl Iterator<Item = (String, String, Value)> + use<> {
    let request = api.request(Method::GET, &format!("/v1/jobs/{id}/live")).header("Last-Event-ID", after);
    let response = request.timeout(std::time::Duration::from_secs(400)).send().unwrap();
    assert_eq!(response.headers()["content-type"], "text/event-stream");
    let mut lines = BufReader::new(response).lines().map(Result::unwrap);
    let blocks = std::iter::from_fn(move || {
        Some(lines.by_ref().take_while(|line| !line.is_empty()).collect::<Vec<_>>()).filter(|block| !block.is_empty())
    });
    blocks.filter_map(|block| {
        let field = |name: &str| block.iter().find_map(|line| line.strip_prefix(name)).map(String::from);
        Some((field("id: ")?, field("event: ")?, serde_json::from_str(&field("data: ")?).unwrap()))
    })
}

#[test]
fn a_live_job_outlives_its_worker_sends_no_cue_twice_and_ends_as_an_ordinary_job() {
    let (studio, receiver) = (Studio::new(), Mock::accepting());
    bulletin(&studio, 3, "-hls_time 2 -hls_list_size 0", "made.m3u8");
    let playlist = Arc::new(Mutex::new(listing(0..2)));
    let (source, list) = (channel(&studio, &playlist), |segments| *playlist.lock().unwrap() = listing(segments));
    let has_fetched = |name: &str| until(name, || source.seen().iter().any(|seen| seen.path == name));
    let site = Site::new().with("LIVE_STEP_SECONDS", 1).with("LIVE_LEASE_SECONDS", 60);
    let (_server, api) = site.serve(0);
    let request = json!({"live": true, "media_url": source.url("/channel.m3u8"), "callback_url": receiver.url("/")});
    api.post("/v1/jobs", &request).refused(503, "no worker can take a live job");

    let first_worker = site.worker();
    let id =
        eventually("a channel", || Some(api.post("/v1/jobs", &request)).filter(|answer| answer.status == 202)).id();
    api.post("/v1/jobs", &request).refused(503, "can follow 1, and have 1");
    has_fetched("/made1.ts");
    list(0..4);
    let mut all = Vec::new();
    for event in events(&api, &id, "") {
        let is_last = event.1 == "interrupted";
        all.push(event);
        if is_last {
            break;
        }
    }
    let names = json!({"names": ["Jean Dupont, Brest"]});
    assert_eq!(
        api.post(&format!("/v1/jobs/{id}/vocabulary"), &names).json(200)["names"],
        json!(["Jean Dupont", "Brest"])
    );

    // ffmpeg starts a transport stream's timestamps at 1.4 s.
    assert!(api.part(&id, "live.m3u8").text().ends_with("live/2.vtt\n#EXTINF:2.000000,\nlive/3.vtt\n"));
    let shown_in = (seconds(&all[0].2["start"]) / 2.0) as usize;
    let segment = api.part(&id, &format!("live/{shown_in}.vtt")).text();
    assert!(segment.contains("MPEGTS:126000,LOCAL:00:00:00.000") && segment.contains("Bonjour"), "{segment}");

    drop(first_worker);
    list(6..10);
    site.sql("UPDATE jobs SET lease_until = now() - interval '1 second'");
    let _second_worker = site.worker();
    has_fetched("/made9.ts");
    list(8..12);
    for event in events(&api, &id, &all.last().unwrap().0) {
        if event.1 == "cue" && all.last().unwrap().1 == "gap" {
            assert_eq!(api.act(&id, "stop").json(202)["live"], "ended");
        }
        all.push(event);
    }

    assert_eq!(all.pop(), Some(("end".into(), "end".into(), json!({"status": "succeeded"}))));
    assert!(all.iter().zip(1..).all(|(event, number)| event.0 == number.to_string()), "{all:?}");
    let named =
        |name: &str| all.iter().filter(|event| event.1 == name).map(|event| event.2.clone()).collect::<Vec<_>>();
    assert_near(&[seconds(&named("gap")[0]["start"]), seconds(&named("gap")[0]["end"])], &[SECONDS, 2.0 * SECONDS]);
    assert_near(&greetings(&named("cue")), &[0.0, 2.0 * SECONDS]);
    assert_fit_to_air(&named("cue"), site.path());
    let ended = api.part(&id, "live.m3u8").text();
    assert!(ended.contains("live/8.vtt") && ended.ends_with("#EXT-X-ENDLIST\n"), "{ended}");

    assert!(seconds(&api.part(&id, "subtitles.json").json(200)["cues"][0]["start"]) < 1.0);
    assert!(receiver.request(0).body.contains("Bonjour"));
    api.post(&format!("/v1/jobs/{id}/vocabulary"), &names).refused(409, "on the air");
}

#[test]
fn a_file_gives_way_to_a_live_job_and_goes_on_when_the_stream_ends() {
    let studio = Studio::new();
    bulletin(&studio, 1, "-hls_time 2 -hls_list_size 0", "made.m3u8");
    let playlist = Arc::new(Mutex::new(listing(0..2)));
    let (source, site) = (channel(&studio, &playlist), Site::new().with("LIVE_STEP_SECONDS", 2));
    let (_server, api) = site.serve(1);
    let file = api.upload(speech(site.path(), 3600), &[("priority", "1000")]).id();
    api.job_when(&file, |job| job["progress"]["stage"] == "recognising");
    api.part(&file, "live").refused(409, "not live");
    api.act(&file, "stop").refused(409, "not live");
    api.upload(TRANSCRIPT, &[("live", "true")]).refused(422, "needs a media_url");

    let id = api.post("/v1/jobs", &json!({"live": true, "media_url": source.url("/channel.m3u8")})).id();
    api.job_when(&id, |job| job["progress"]["stage"] == "live");
    assert_eq!(api.job(&file)["status"], "queued");
    until("the first segments", || source.seen().iter().any(|seen| seen.path == "/made1.ts"));
    *playlist.lock().unwrap() = listing(0..4) + "#EXT-X-ENDLIST\n";
    assert_near(&[seconds(&api.ends(&id, "succeeded")["media"]["duration"])], &[SECONDS]);
    assert_eq!(api.job_when(&file, |job| job["status"] == "running")["attempts"], 1);
}

#[test]
fn a_file_that_waits_for_the_language_model_gives_way_to_packed_audio_which_keeps_its_clock() {
    let (studio, model) = (Studio::new(), Mock::new(|_, reply| reply.stall()));
    let sound = std::fs::read(bulletin(&studio, 1, "", "bare.aac")).unwrap();
    let tag = b"ID3\x04\0\0\0\0\0\x3fPRIV\0\0\0\x35\0\0com.apple.streaming.transportStreamTimestamp\0";
    std::fs::write(studio.path("0.aac"), [&tag[..], &5_000_000_001_u64.to_be_bytes(), &sound].concat()).unwrap();
    let playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:8\n#EXTINF:8,\n0.aac\n";
    let source = channel(&studio, &Arc::new(Mutex::new(playlist.into())));
    let site = Site::new().with("LIVE_STEP_SECONDS", 2).with("LANGUAGE_MODEL_URL", model.url("/v1"));
    let site = site.with("LANGUAGE_MODEL_TIMEOUT_SECONDS", 3600);
    let (_server, api) = site.serve(1);
    api.upload(sound, &[("translate", "true"), ("subtitle_language", "en")]).id();
    model.request(0);

    let request = json!({"live": true, "media_url": source.url("/channel.m3u8")});
    let id = api.post("/v1/jobs", &request).id();
    let segment = eventually("a segment", || Some(api.part(&id, "live/0.vtt")).filter(|answer| answer.status == 200));
    assert!(segment.text().contains("MPEGTS:5000000001,LOCAL:00:00:00.000"), "{}", segment.text());

    api.act(&id, "cancel");
    api.post("/v1/jobs", &request).id();
    api.act(&id, "retry").refused(503, "can follow 1, and have 1");
}

#[test]
fn the_words_that_a_dead_worker_left_open_are_in_the_gap() {
    let studio = Studio::new();
    bulletin(&studio, 2, "-hls_time 2 -hls_list_size 0", "made.m3u8");
    let playlist = Arc::new(Mutex::new(listing(0..2)));
    let source = channel(&studio, &playlist);
    let site = Site::new().with("LIVE_STEP_SECONDS", 1).with("LIVE_LEASE_SECONDS", 60);
    let ((_server, api), first_worker) = (site.serve(0), site.worker());
    let request = json!({"live": true, "media_url": source.url("/channel.m3u8")});
    let id =
        eventually("a channel", || Some(api.post("/v1/jobs", &request)).filter(|answer| answer.status == 202)).id();
    until("a segment", || api.part(&id, "live/0.vtt").status == 200);

    drop(first_worker);
    *playlist.lock().unwrap() = listing(4..6);
    site.sql("UPDATE jobs SET lease_until = now() - interval '1 second'");
    let _second_worker = site.worker();
    let mut sent = 0.0;
    let gap = events(&api, &id, "").find(|(_, name, data)| {
        sent = data["speech"][1].as_f64().unwrap_or(sent);
        name == "gap"
    });
    // The speaker does not pause for as long as this, so no word lies between the cues and the gap.
    assert!(seconds(&gap.as_ref().unwrap().2["start"]) - sent < 1.0, "{gap:?} after {sent}");
}
