//! What the command line finds in programmes made with ffmpeg.

use cartouche::timeline::{EventKind, Subtitles};

use crate::common::sound::{GREETING, Studio, transcribe};
use crate::common::{cartouche, run};

#[test]
fn a_strap_is_found_with_its_band_and_cleared_and_the_logo_beside_it_stays_small() {
    let studio = Studio::new();
    let speech = studio.say("fr", GREETING, "speech.wav");
    // Railings and a logo all through, and from 1 s to 3 s a band from 75% to 87.5% of the height.
    let picture = "-filter_complex color=gray:s=1280x720:r=5:d=4,drawgrid=w=16:h=40:t=4:c=white,\
                   drawbox=1000:540:150:90:red:fill,drawtext=text=INFO:x=1020:y=566:fontsize=40:fontcolor=white,\
                   drawbox=500:540:500:90:navy:fill:enable='between(t,1,3)',\
                   drawtext=text=Villeneuve-sur-Lot:x=540:y=566:fontsize=40:fontcolor=white:enable='between(t,1,3)'";
    // MPEG-2 is decoded at half its size.
    let film = studio.ffmpeg(&[&speech], &format!("{picture} -c:v mpeg2video -q:v 3"), "film.mkv");
    let transcript = transcribe(&film, &["--genre", "journal"]);
    let seen = transcript.picture.as_ref().unwrap();
    let [logo, strap] = seen.text[..] else { panic!("{seen:?}") };
    assert!(logo.area.width() < 0.1 && logo.end.seconds() > 3.5, "{logo:?}");
    assert!((strap.start.seconds() - 1.0).abs() <= 0.5 && (strap.end.seconds() - 3.0).abs() <= 0.5, "{strap:?}");
    assert!((strap.area.top - 0.75).abs() < 0.015 && (strap.area.bottom - 0.875).abs() < 0.015, "{strap:?}");
    assert_eq!(seen.faces, []);

    // Captioning needs only the Transcript.
    let file = studio.write("transcript.json", serde_json::to_vec(&transcript).unwrap());
    run(cartouche().arg("subtitle").arg(file).arg("-o").arg(studio.path("cues.json")));
    let subtitles: Subtitles = serde_json::from_slice(&std::fs::read(studio.path("cues.json")).unwrap()).unwrap();
    let over = subtitles.cues.iter().find(|cue| cue.end.seconds() > 2.0).unwrap();
    assert!((0.7..=0.75).contains(&over.area().bottom), "{over:?}");
}

#[test]
fn a_loud_noise_is_an_event_and_a_faint_one_is_not() {
    let studio = Studio::new();
    let speech = studio.say("fr", GREETING, "speech.wav");
    let noise = |level, name| studio.ffmpeg(&[], &format!("-f lavfi -i anoisesrc=d=1:r=16000:a={level}:seed=1"), name);
    let (loud, faint, pause) = (noise(0.3, "loud.wav"), noise(0.01, "faint.wav"), studio.silence(2.0));
    let transcript = transcribe(&studio.join(&[&pause, &loud, &pause, &faint, &pause, &speech], "all.wav"), &[]);
    let sounds = transcript.events.iter().filter(|event| event.kind == EventKind::Sound);
    assert_eq!(sounds.map(|sound| [sound.start.millis(), sound.end.millis()]).collect::<Vec<_>>(), [[2000, 3000]]);
}
