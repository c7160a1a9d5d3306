//! Text, faces and sounds in real recordings.

use cartouche::timeline::{EventKind, Sighting, Sightings};

use crate::common::sound::{GREETING, Studio, transcribe};
use crate::data;

fn watch(clip: &str) -> Sightings {
    transcribe(&data(&format!("video/{clip}.mp4")), &["--language", "en"]).picture.unwrap()
}

fn at(sightings: &[Sighting], seconds: f64) -> impl Iterator<Item = &Sighting> {
    sightings.iter().filter(move |seen| (seen.start.seconds()..seen.end.seconds()).contains(&seconds))
}

#[test]
fn burnt_in_subtitles_are_found_and_a_face_shows_only_in_its_shots() {
    let (burnt, clean) = (watch("perspective-video-with-captions"), watch("perspective-video"));
    for seconds in 1..=15 {
        let is_low = |seen: &Sightings| at(&seen.text, seconds.into()).any(|text| text.area.bottom > 0.85);
        assert_eq!((is_low(&burnt), is_low(&clean)), (true, false), "at {seconds} s");
    }
    // A mouse falls to the floor, and then its owner types.
    assert_eq!([7.5, 8.5, 11.5, 13.0].map(|seconds| at(&clean.faces, seconds).count()), [0, 0, 1, 1]);
}

#[test]
fn a_speaker_is_seen_from_far_and_near() {
    let seen = watch("short_hamilton_clip");
    assert!([0.2, 3.5, 4.5, 5.5, 8.0].iter().all(|&seconds| at(&seen.faces, seconds).count() > 0), "{seen:?}");
}

#[test]
fn applause_is_a_sound_and_music_is_not() {
    let studio = Studio::new();
    let (speech, pause) = (studio.say("fr", GREETING, "speech.wav"), studio.silence(2.0));
    let music = studio.ffmpeg(&[&data("sounds/music-macroform-robot_dity.flac")], "-t 12", "music.wav");
    let all = studio.join(&[&pause, &data("sounds/applause.wav"), &pause, &speech, &pause, &music], "all.wav");
    let events = transcribe(&all, &[]).events;
    let sounds: Vec<_> = events.iter().filter(|event| event.kind == EventKind::Sound).collect();
    assert!(matches!(sounds[..], [sound] if (2.0..3.0).contains(&sound.start.seconds())), "{events:?}");
}
