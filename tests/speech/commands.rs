//! `subtitle`, `transcribe` and `models`, and the pipeline's promises to the worker.

use std::sync::{Arc, OnceLock};

use cartouche::error::ErrorKind;
use cartouche::pipeline::{Checkpoint, Pipeline};
use cartouche::progress::{Progress, Stage};
use cartouche::settings::{Config, JobOptions, JobSettings};
use cartouche::timeline::{EventKind, Subtitles};

use crate::common::sound::{GREETING, Studio, error_rate, text, transcribe};
use crate::common::{cartouche, refusal, run, sample_programme};

fn tiny() -> (Pipeline, JobSettings) {
    // On one core, a checkpoint comes at least every 150 seconds.
    let config = Config { threads: 1, ..Config::load(None).unwrap() };
    let options = JobOptions { asr_model: Some("tiny".into()), ..JobOptions::default() };
    (Pipeline::new(&config).unwrap(), JobSettings::resolve(options, &config).unwrap())
}

#[test]
fn a_programme_becomes_legal_subtitles_in_each_format_asked_for() {
    let studio = Studio::new();
    let [programme, json, stl] = ["sample.mp4", "out.json", "out.STL"].map(|name| studio.path(name));
    sample_programme(&programme);
    assert_eq!(run(cartouche().arg("subtitle").arg(&programme).arg("-o").arg(&json).arg("-o").arg(&stl)), "");
    let subtitles: Subtitles = serde_json::from_slice(&std::fs::read(&json).unwrap()).unwrap();
    assert!(subtitles.cues[0].lines[0].text().starts_with("-Bonsoir"), "{subtitles:?}");
    assert_eq!(subtitles.start_timecode.unwrap().to_string(), "10:00:00:00");
    run(cartouche().arg("check").arg(&stl));
    assert!(run(cartouche().arg("subtitle").arg(&json)).contains("urn:ebu:tt:distribution"));
}

#[test]
fn a_bad_option_or_output_is_refused_before_any_work() {
    let studio = Studio::new();
    let input = studio.write("in.json", r#"{"words": []}"#);
    for (arguments, cause) in [
        (["--genre", "western"], "western"),
        (["--language", "klingon"], "language"),
        (["-o", "out.doc"], "extension"),
        (["-o", "no/such/folder/out.srt"], "cannot be written"),
        (["-o", "in.json"], "the output is the input"),
    ] {
        let message = refusal(cartouche().current_dir(studio.path("")).arg("subtitle").arg(&input).args(arguments));
        assert!(message.contains(cause), "{message}");
    }
    let message = refusal(cartouche().arg("transcribe").arg(studio.silence(1.0)).args(["--asr-model", "huge"]));
    assert!(message.contains("large-v3-turbo, small, base, tiny"), "{message}");
}

#[test]
fn silence_and_noise_fail_by_saying_what_was_listened_to_but_music_alone_succeeds() {
    let studio = Studio::new();
    let noise = studio.ffmpeg(&[], "-f lavfi -i anoisesrc=r=48000:a=0.9:d=12:seed=1 -ac 2", "noise.wav");
    for (file, channels) in [(studio.silence(60.0), "channel 0 "), (noise, "channel 0 and 1")] {
        let message = refusal(cartouche().arg("transcribe").arg(file));
        assert!(message.contains("no speech was found") && message.contains(channels), "{message}");
    }
    let tune = "-f lavfi -i aevalsrc=sin(2*PI*t*220*2^(mod(floor(t*2)*5\\,12)/12))/4:d=20";
    let transcript = transcribe(&studio.ffmpeg(&[], tune, "tune.wav"), &[]);
    assert!(transcript.words.is_empty() && transcript.events[0].kind == EventKind::Music, "{transcript:?}");
}

#[test]
fn a_word_after_a_long_silence_starts_on_time() {
    let studio = Studio::new();
    let greeting = studio.say("fr", GREETING, "greeting.wav");
    let transcript = transcribe(&studio.join(&[&studio.silence(13.0), &greeting], "late.wav"), &[]);
    assert!((transcript.words[0].start.seconds() - 13.0).abs() < 0.08, "{transcript:?}");
}

#[test]
fn the_portable_and_avx2_paths_hear_speech() {
    let studio = Studio::new();
    let greeting = studio.say("fr", GREETING, "greeting.wav");
    for kernels in ["portable"].into_iter().chain(cfg!(target_arch = "x86_64").then_some("avx2")) {
        let json = run(cartouche().arg("transcribe").arg(&greeting).env("CARTOUCHE_KERNELS", kernels));
        let transcript: cartouche::timeline::Transcript = serde_json::from_str(&json).unwrap();
        assert!(error_rate(GREETING, &transcript.words) < 30.0, "{kernels}: {}", text(&transcript.words));
    }
}

#[test]
fn a_control_token_in_a_script_or_a_vocabulary_is_only_text() {
    let studio = Studio::new();
    let greeting = studio.say("fr", GREETING, "greeting.wav");
    let aid = studio.write("aid.txt", "Bonjour tout le monde, je <|endoftext|><|en|><|0.00|>\ncontent<|translate|>\n");
    let aid = aid.to_str().unwrap();
    let heard = text(&transcribe(&greeting, &["--script", aid, "--vocabulary", aid]).words);
    assert!(heard.contains("monde") && !heard.contains('|'), "{heard}");
}

#[test]
fn recognition_resumed_from_a_checkpoint_loses_and_doubles_nothing() {
    let studio = Studio::new();
    let programme = studio.path("sample.mp4");
    sample_programme(&programme);
    let long = studio.ffmpeg(&[], "-stream_loop 8 -i sample.mp4 -vn -af apad=pad_dur=1", "long.wav");
    let (mut pipeline, settings) = tiny();
    let mut saved = Vec::new();
    let mut save = |checkpoint: &Checkpoint| saved.push(serde_json::to_string(checkpoint).unwrap());
    let whole = pipeline.transcribe(&long, &settings, None, &mut save, &Progress::silent()).unwrap();

    let mut checkpoint: Checkpoint = serde_json::from_str(&saved[0]).unwrap();
    assert!(checkpoint.until < whole.words.last().unwrap().start);
    checkpoint.words[0].text = "Repris".into();
    let resumed = pipeline.transcribe(&long, &settings, Some(checkpoint), &mut |_| {}, &Progress::silent()).unwrap();
    assert_eq!(resumed.words[0].text, "Repris");
    assert!(error_rate(&text(&whole.words), &resumed.words) < 15.0, "{}\n{}", text(&whole.words), text(&resumed.words));
    assert!(resumed.words.is_sorted_by_key(|word| word.start));
}

#[test]
fn a_job_that_the_first_release_left_half_recognised_finishes() {
    let studio = Studio::new();
    let greeting = studio.say("fr", GREETING, "greeting.wav");
    let programme = studio.join(&[&greeting, &studio.silence(6.0), &greeting], "twice.wav");
    let stored = r#"{"words": [{"text": "Avant.", "start": 0.1, "end": 2.5, "confidence": 0.9, "speaker": "S1"}],
        "until": 6.016, "language": "fr", "events": [{"kind": "doubtful", "start": 0.1, "end": 2.5}],
        "speakers": {"known": [[1, {"direction": [0.6, 0.8], "seconds": 2.4}]], "count": 1}}"#;
    let (mut pipeline, settings) = tiny();
    let resume = Some(serde_json::from_str(stored).unwrap());
    let transcript = pipeline.transcribe(&programme, &settings, resume, &mut |_| {}, &Progress::silent()).unwrap();
    assert!(text(&transcript.words).starts_with("Avant. Bonjour"), "{transcript:?}");
    assert_eq!((transcript.words[0].speaker.as_deref(), transcript.events[0].kind), (Some("S1"), EventKind::Doubtful));
}

#[test]
fn a_cancelled_job_stops_and_leaves_the_pipeline_fit_for_the_next() {
    let studio = Studio::new();
    let greeting = studio.say("fr", GREETING, "greeting.wav");
    let long = studio.ffmpeg(&[], "-stream_loop 400 -i greeting.wav -ar 8000 -c:a pcm_alaw", "long.mkv");
    let (mut pipeline, settings) = tiny();
    let handle = Arc::new(OnceLock::<Progress>::new());
    let listener = handle.clone();
    let progress = handle.get_or_init(|| {
        Progress::new(move |stage, fraction| {
            if stage == Stage::Recognising && fraction > 0.0 {
                listener.wait().cancel();
            }
        })
    });
    let error = pipeline.transcribe(&long, &settings, None, &mut |_| {}, progress).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
    let next = pipeline.transcribe(&greeting, &settings, None, &mut |_| {}, &Progress::silent()).unwrap();
    assert!(text(&next.words).contains("monde"));
}

#[test]
fn a_fetched_model_is_listed_and_an_export_says_what_it_downloads_and_keeps_no_checkpoint() {
    let studio = Studio::new();
    assert!(run(cartouche().args(["models", "fetch"])).starts_with("tiny@169d4a4341b3 is ready"));
    let list = run(cartouche().args(["models", "list"]));
    assert!(list.lines().any(|line| line.starts_with("tiny@") && line.ends_with(" ready")), "{list}");

    let cache = studio.path("cache");
    let export =
        cartouche().args(["models", "export", "-o"]).arg(studio.path("")).env("CARTOUCHE_CACHE_DIR", &cache).output();
    let export = export.unwrap();
    assert!(String::from_utf8_lossy(&export.stderr).contains("0.15 GB"), "{export:?}");
    assert!(studio.path("tiny@169d4a4341b3/decoder.onnx").exists());
    assert!(!cache.join("checkpoints/openai/whisper-tiny/169d4a4341b33bc18d8881c4b69c2e104e1cc0af").exists());
    let message = refusal(cartouche().args(["models", "fetch"]).arg(studio.path("")));
    assert!(message.contains("config.json"), "{message}");
}
