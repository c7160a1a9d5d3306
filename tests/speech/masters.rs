//! The files that broadcasters send: each gives the words of the plain WAV, at the same times, or a clear refusal.

use std::path::{Path, PathBuf};

use cartouche::media::preview;
use cartouche::progress::Progress;
use cartouche::timeline::{EventKind, Transcript};

use crate::common::sound::{GREETING, Studio, text, transcribe};
use crate::common::{cartouche, refusal};

const FRAME_SECONDS: f64 = 0.04;
const PICTURE: &str = "-f lavfi -i smptebars=size=128x72:rate=25:duration=10";

/// Ten seconds: "Bonjour" from one second on, and "Merci" from six.
fn speech(studio: &Studio) -> PathBuf {
    let parts = [(GREETING, "first.wav"), ("Merci beaucoup pour votre attention.", "second.wav")];
    let [first, second] = parts.map(|(words, name)| studio.say("fr", words, name));
    let mix = "-filter_complex [0]adelay=1000[a];[1]adelay=6000[b];[a][b]amix=normalize=0,apad -t 10";
    studio.ffmpeg(&[&first, &second], mix, "speech.wav")
}

/// Ten seconds of other speech, louder and earlier.
fn decoy(studio: &Studio) -> PathBuf {
    let said = studio.say("en-us", "The weather will be fine tomorrow. A man walks into the room, and he opens the window. Then he sits down at the table.", "said-decoy.wav");
    studio.ffmpeg(&[&said], "-af apad -t 10", "decoy.wav")
}

/// Checks when the two sentences start, against the WAV and with each moved by its `shifts`.
#[track_caller]
fn assert_timed(transcript: &Transcript, plain: &Transcript, shifts: [f64; 2]) {
    let starts = |transcript: &Transcript, after: f64| {
        let words = &transcript.words;
        let second = words.iter().find(|word| word.start.seconds() > after);
        [words.first(), second].map(|word| word.unwrap_or_else(|| panic!("{transcript:?}")).start.seconds())
    };
    let (found, expected) = (starts(transcript, 5.0 + shifts[0]), starts(plain, 5.0));
    for part in 0..2 {
        let error = found[part] - expected[part] - shifts[part];
        assert!(error.abs() <= FRAME_SECONDS, "{found:?} against {expected:?}: {}", text(&transcript.words));
    }
    assert!(text(&transcript.words).contains("monde"), "{}", text(&transcript.words));
}

/// When each sentence starts in the waveform of the programme's preview.
fn preview_starts(studio: &Studio, file: &Path, transcript: &Transcript) -> Vec<f64> {
    let (audio, output) = (transcript.audio.as_ref().unwrap(), studio.path("preview.mp4"));
    let peaks = preview::make(file, audio, &output, |_| {}, &Progress::silent()).unwrap();
    let onsets =
        peaks.windows(41).enumerate().filter(|(_, run)| run[..40].iter().all(|&peak| peak < 30) && run[40] >= 30);
    onsets.map(|(index, _)| (index + 40) as f64 / preview::PEAKS_PER_SECOND as f64).collect()
}

fn refused(file: &Path, arguments: &[&str]) -> String {
    refusal(cartouche().arg("transcribe").arg(file).args(arguments))
}

#[test]
fn every_container_gives_the_times_of_the_plain_wav() {
    let studio = Studio::new();
    let speech = speech(&studio);
    let plain = transcribe(&speech, &[]);
    assert!((plain.words[0].start.seconds() - 1.0).abs() < 0.08, "{plain:?}");
    for (name, arguments) in [
        ("a.flac", "-ar 44100"),
        ("a.mp3", ""),
        ("a.ogg", "-ar 22050"),
        ("rf64.wav", "-rf64 always -c:a pcm_s24le"),
        ("a.mp4", &format!("{PICTURE} -c:v mpeg4 -bf 2 -c:a aac")),
        ("a.mov", &format!("{PICTURE} -c:v prores -c:a pcm_s24be")),
        ("a.mkv", &format!("{PICTURE} -c:v mpeg4 -c:a aac")),
        ("a.webm", "-c:a libopus"),
        ("mp2.ts", &format!("{PICTURE} -ac 2 -c:a mp2")),
        ("aac.ts", &format!("{PICTURE} -c:a aac")),
        // The 33-bit clock wraps at 95,443.7 seconds.
        ("wrap.ts", &format!("{PICTURE} -ac 2 -c:a ac3 -output_ts_offset 95438")),
    ] {
        println!("{name}");
        assert_timed(&transcribe(&studio.ffmpeg(&[&speech], arguments, name), &[]), &plain, [0.0; 2]);
    }
}

#[test]
fn words_follow_the_pictures_clock() {
    let studio = Studio::new();
    let speech = speech(&studio);
    let plain = transcribe(&speech, &[]);
    let picture = "-f lavfi -i smptebars=size=128x72:rate=25:duration=40";
    let gap = |seconds: u32| format!("-af asetpts=PTS+gte(T\\,5)*{seconds}/TB");
    for (name, arguments, shifts) in [
        ("late.mp4", format!("{picture} -c:v mpeg4 -af asetpts=PTS+4/TB -c:a alac"), [4.0, 4.0]),
        ("late.ts", format!("{picture} -af asetpts=PTS+4/TB"), [4.0, 4.0]),
        ("gap.ts", format!("{picture} {}", gap(2)), [0.0, 2.0]),
        ("long-gap.ts", format!("{picture} {}", gap(20)), [0.0, 20.0]),
        ("gap.mkv", format!("{picture} -c:v mpeg4 -c:a pcm_s16le {}", gap(2)), [0.0, 2.0]),
    ] {
        println!("{name}");
        assert_timed(&transcribe(&studio.ffmpeg(&[&speech], &arguments, name), &[]), &plain, shifts);
    }
    let long_gap = studio.path("long-gap.ts");
    let starts = preview_starts(&studio, &long_gap, &transcribe(&long_gap, &[]));
    assert!(matches!(starts[..], [0.9..1.2, 25.9..26.2]), "{starts:?}");

    studio.ffmpeg(&[&speech], &format!("{PICTURE} -c:v mpeg4 -g 250 -c:a aac"), "whole.mp4");
    let edited = studio.ffmpeg(&[], "-ss 0.6 -i whole.mp4 -c copy", "edit-list.mp4");
    assert_timed(&transcribe(&edited, &[]), &plain, [-0.6; 2]);
}

#[test]
fn a_transport_stream_may_switch_between_stereo_and_surround() {
    let studio = Studio::new();
    let speech = speech(&studio);
    let plain = transcribe(&speech, &[]);
    for layouts in [["stereo|c0=c0|c1=c0", "5.1|c2=c0"], ["5.1|c2=c0", "stereo|c0=c0|c1=c0"]] {
        // Cut between two of AC-3's 32 ms frames, and joined with no regard for timestamps, as a splicer does.
        let halves = [("-t 4.8", layouts[0]), ("-ss 4.8", layouts[1])].map(|(cut, layout)| {
            std::fs::read(studio.ffmpeg(&[&speech], &format!("{PICTURE} {cut} -af pan={layout} -c:a ac3"), "half.ts"))
                .unwrap()
        });
        assert_timed(&transcribe(&studio.write("switch.ts", halves.concat()), &[]), &plain, [0.0; 2]);
    }
}

#[test]
fn speech_is_heard_out_of_phase_very_low_or_in_the_centre_of_noise() {
    let studio = Studio::new();
    let (speech, decoy) = (speech(&studio), decoy(&studio));
    let plain = transcribe(&speech, &[]);
    let surround = "-filter_complex anoisesrc=seed=1:r=48000:d=10:a=0.5[n];[0][1][n]amerge=3,pan=5.1|c0=c1|c1=c1|c2=c0|c3=c2|c4=c2|c5=c2";
    for (name, arguments) in [
        ("inverted.wav", "-map 0 -af pan=stereo|c0=c0|c1=-1*c0"),
        ("inverted.m4a", "-map 0 -af pan=stereo|c0=c0|c1=-1*c0"),
        ("low.wav", "-map 0 -af volume=-60dB -c:a pcm_s24le"),
        ("surround.wav", surround),
        ("surround.mp4", &format!("{surround} -c:a ac3")),
    ] {
        println!("{name}");
        let transcript = transcribe(&studio.ffmpeg(&[&speech, &decoy], arguments, name), &[]);
        assert_timed(&transcript, &plain, [0.0; 2]);
        assert_eq!(transcript.audio.unwrap().channels == [2], name.starts_with("surround"));
    }
}

#[test]
fn the_main_french_track_is_chosen_by_its_tags_or_by_ear() {
    let studio = Studio::new();
    let inputs = [&*decoy(&studio), &speech(&studio)];
    for (tags, reason) in [
        ("-metadata:s:0 language=fra -metadata:s:1 language=fra -disposition:0 default+visual_impaired", "description"),
        ("-metadata:s:0 language=qad", "description"),
        ("-metadata:s:0 title=Audiodescription", "description"),
        ("-metadata:s:0 language=eng -metadata:s:1 language=fre", "tagged"),
        ("", "heard"),
    ] {
        let transcript =
            transcribe(&studio.ffmpeg(&inputs, &format!("-map 0 -map 1 -c:a flac {tags}"), "two.mkv"), &[]);
        let audio = transcript.audio.unwrap();
        assert!(audio.tracks == [1] && audio.reason.contains(reason), "{tags}: {audio:?}");
    }
    let two = studio.path("two.mkv");
    assert_eq!(transcribe(&two, &["--audio-track", "0", "--language", "en"]).audio.unwrap().tracks, [0]);
    assert!(refused(&two, &["--audio-track", "2"]).contains("audio_track"));
    assert!(refused(&two, &["--audio-channels", "5"]).contains("audio_channels"));
    let described = studio.ffmpeg(&inputs, "-map 0 -metadata:s:0 language=qad", "described.mkv");
    assert!(refused(&described, &[]).contains("audio description"));
}

#[test]
fn a_master_of_eight_mono_tracks_gives_the_pair_with_speech_and_its_timecode() {
    let studio = Studio::new();
    let speech = speech(&studio);
    let tracks = "-map 1 -map 2 -map 2 -map 0 -map 0 -map 3 -map 3 -map 3 -map 3";
    let inputs = format!("{PICTURE} -f lavfi -i sine=r=48000:d=10 -f lavfi -i anullsrc=r=48000:cl=mono:d=10");
    let master =
        studio.ffmpeg(&[&speech], &format!("{inputs} {tracks} -c:a pcm_s24le -timecode 10:00:00:00"), "master.mxf");
    let transcript = transcribe(&master, &[]);
    assert_timed(&transcript, &transcribe(&speech, &[]), [0.0; 2]);
    assert!(matches!(preview_starts(&studio, &master, &transcript)[..], [0.9..1.2, 5.9..6.2]));
    assert_eq!(transcript.audio.unwrap().tracks, [2, 3]);
    assert_eq!(transcript.start_timecode.unwrap().to_string(), "10:00:00:00");
    assert_eq!(transcript.frame_rate.unwrap().to_string(), "25/1");
    assert!(refused(&master, &["--audio-channels", "0,1"]).contains("no speech was found"));

    let broadcast_wav = studio.ffmpeg(&[&speech], "-write_bext 1 -metadata time_reference=1728000000", "bwf.wav");
    assert_eq!(transcribe(&broadcast_wav, &[]).start_timecode.unwrap().to_string(), "10:00:00:00");
}

#[test]
fn a_truncated_file_fails_and_says_where() {
    let studio = Studio::new();
    let noise = "-f lavfi -i anoisesrc=seed=1:r=48000:d=10";
    for (name, arguments) in [
        ("a.wav", ""),
        ("bwf.wav", "-write_bext 1"),
        ("rf64.wav", "-rf64 always"),
        ("a.flac", ""),
        ("a.mp3", ""),
        ("a.mp4", "-movflags faststart"),
        ("a.mkv", ""),
        ("a.mxf", PICTURE),
    ] {
        let whole = studio.ffmpeg(&[], &format!("{noise} {arguments}"), name);
        let message = refused(&studio.altered(&whole, "cut", |bytes| bytes.truncate(bytes.len() / 2)), &[]);
        assert!(message.contains("truncated") && message.contains("00:00:0"), "{name}: {message}");
    }
    for name in ["a.avi", "a.asf", "a.flv", "a.caf", "a.w64"] {
        let whole = studio.ffmpeg(&[&speech(&studio)], "-ar 44100", name);
        assert!(text(&transcribe(&whole, &[]).words).contains("monde"), "{name}");
        let message = refused(&studio.altered(&whole, "cut", |bytes| bytes.truncate(bytes.len() / 2)), &[]);
        assert!(message.contains("truncated"), "{name}: {message}");
    }
    let index_last = studio.ffmpeg(&[], noise, "index-last.mp4");
    assert!(
        refused(&studio.altered(&index_last, "cut", |bytes| bytes.truncate(bytes.len() / 2)), &[])
            .contains("truncated")
    );
}

#[test]
fn a_corrupt_file_fails_but_a_glitch_in_a_transmission_is_flagged() {
    let studio = Studio::new();
    let noise = "-f lavfi -i anoisesrc=seed=1:r=48000:d=60";
    let spoil = |length: usize| {
        move |bytes: &mut Vec<u8>| bytes.iter_mut().skip(300_000).take(length).for_each(|byte| *byte = 0xAA)
    };
    for name in ["a.flac", "a.mp3", "a.mp4", "a.mkv", "a.ts"] {
        let whole = studio.ffmpeg(&[], &format!("{noise} -b:a 128k"), name);
        let message = refused(&studio.altered(&whole, "spoilt", spoil(100_000)), &[]);
        assert!(message.contains("corrupt") && message.contains("00:00:"), "{name}: {message}");
    }
    let over_speech = "-filter_complex [1]volume=0.01[n];[0][n]amix=normalize=0 -b:a 128k -c:a aac";
    let whole = studio.ffmpeg(&[&speech(&studio)], &format!("{noise} {over_speech}"), "aac.ts");
    let transcript = transcribe(&studio.altered(&whole, "glitch.ts", spoil(1000)), &[]);
    assert!(transcript.events.iter().any(|event| event.kind == EventKind::Damaged), "{transcript:?}");
    assert!((transcript.duration.unwrap().seconds() - 60.0).abs() < 0.1);
}

#[test]
fn a_wav_written_to_a_pipe_is_not_taken_for_a_truncated_one() {
    let studio = Studio::new();
    let piped = std::process::Command::new("espeak-ng")
        .args(["-v", "fr", "--stdout", "Bonjour tout le monde."])
        .output()
        .unwrap();
    assert!(text(&transcribe(&studio.write("piped.wav", piped.stdout), &[]).words).contains("monde"));
}

#[test]
fn a_playlist_cannot_make_ffmpeg_read_another_file() {
    let studio = Studio::new();
    let other = studio.ffmpeg(&[&speech(&studio)], "", "other.ts");
    let playlist = format!("#EXTM3U\n#EXT-X-TARGETDURATION:10\n#EXTINF:10,\n{}\n#EXT-X-ENDLIST\n", other.display());
    for text in [&playlist, "ffconcat version 1.0\nfile other.ts\n"] {
        assert!(refused(&studio.write("upload.mp4", text), &[]).contains("not audio or video"));
    }
}

#[test]
fn bad_input_is_refused_by_its_cause() {
    let studio = Studio::new();
    assert!(refused(&studio.write("empty.mp4", ""), &[]).contains("empty"));
    assert!(refused(&studio.write("text.mp4", "Ceci n'est pas un film.\n"), &[]).contains("not audio or video"));
    assert!(refused(&studio.ffmpeg(&[], &format!("{PICTURE} -c:v mpeg4"), "mute.mp4"), &[]).contains("no audio"));
    assert!(refused(&studio.path("missing.mp4"), &[]).contains("missing.mp4"));
    let mut too_long = cartouche();
    too_long.arg("transcribe").arg(studio.silence(10.0)).env("CARTOUCHE_LIMITS_PROGRAMME_HOURS", "0.001");
    assert!(refusal(&mut too_long).contains("limits.programme_hours"));
}

#[test]
fn shot_changes_are_found_to_the_frame_and_a_flash_is_not_one() {
    let studio = Studio::new();
    let shots =
        [("smptebars=", 2.04), ("testsrc=", 3.0), ("color=white:", 0.04), ("testsrc=", 1.0), ("rgbtestsrc=", 2.0)];
    let sources: String = shots
        .iter()
        .enumerate()
        .map(|(i, (source, seconds))| format!("{source}s=320x180:r=25:d={seconds},format=yuv420p[{i}v];"))
        .collect();
    let speech = speech(&studio);
    let film = format!("-t 8 -filter_complex {sources}[0v][1v][2v][3v][4v]concat=5 -q:v 3");
    for name in ["film.mp4", "film.ts"] {
        let shots = transcribe(&studio.ffmpeg(&[&speech], &film, name), &[]).shots;
        assert_eq!(shots.iter().map(|shot| shot.millis()).collect::<Vec<_>>(), [2040, 6080], "{name}");
    }
    for off in [["--shots", "false"], ["--strategy", "direct"]] {
        assert!(transcribe(&studio.path("film.mp4"), &off).shots.is_empty());
    }
}

#[test]
fn two_languages_on_the_sides_of_a_pair_are_not_mixed_but_an_interview_is() {
    let studio = Studio::new();
    let (speech, decoy) = (speech(&studio), decoy(&studio));
    for (inputs, name, channel) in [
        ([&*speech, &decoy], "left.wav", 0),
        ([&*decoy, &speech], "right.wav", 1),
        ([&*decoy, &speech], "right.mp4", 1),
    ] {
        let transcript = transcribe(&studio.ffmpeg(&inputs, "-filter_complex join=channel_layout=stereo", name), &[]);
        assert!(text(&transcript.words).contains("monde"), "{name}: {transcript:?}");
        assert_eq!(transcript.audio.unwrap().channels, [channel], "{name}");
    }
    let in_turn = "-filter_complex [0]apad=whole_dur=20[a];[1]adelay=10000[b];[a][b]join=channel_layout=stereo";
    assert_eq!(
        transcribe(&studio.ffmpeg(&[&speech, &decoy], in_turn, "interview.wav"), &[]).audio.unwrap().channels,
        [0, 1]
    );
}

#[test]
fn a_multiplex_gives_one_service_with_its_own_picture_and_clock() {
    let studio = Studio::new();
    let speech = speech(&studio);
    let plain = transcribe(&speech, &[]);
    let other = studio.ffmpeg(&[&speech], "-af adelay=2000 -t 10", "other.wav");
    // The second service is 3 s later on the file's clock, and only it has a cut.
    let pictures = format!("{PICTURE} -f lavfi -i color=s=128x72:r=25:d=10,negate=enable='gte(t,4)'");
    let services = "-map 2 -map 1 -map 3 -map 0 -filter:v:1 setpts=PTS+3/TB -filter:a:1 asetpts=PTS+3/TB -vsync 0 \
                    -metadata:s:a language=fra -program st=0:st=1 -program st=2:st=3";
    let multiplex = studio.ffmpeg(&[&speech, &other], &format!("{pictures} {services}"), "multiplex.ts");

    let first = transcribe(&multiplex, &[]);
    assert_timed(&first, &plain, [2.0; 2]);
    assert_eq!((first.audio.unwrap().tracks, first.shots), (vec![0], vec![]));
    let second = transcribe(&multiplex, &["--audio-track", "1"]);
    assert_timed(&second, &plain, [0.0; 2]);
    assert_eq!(second.shots.iter().map(|shot| shot.millis()).collect::<Vec<_>>(), [4000]);
    assert!(matches!(preview_starts(&studio, &multiplex, &second)[..], [0.9..1.2, 5.9..6.2]));
}

#[test]
fn shots_and_the_preview_go_on_through_a_change_of_format() {
    let studio = Studio::new();
    let speech = speech(&studio);
    // The picture turns over every 1.6 s, and so also where it grows and the sound goes to 5.1.
    for (part, size, layout) in [(0, "128x72", "stereo|c0=c0|c1=c0"), (1, "256x144", "5.1|c2=c0")] {
        let picture = format!("-f lavfi -i color=s={size}:r=25:d=4.8,negate=enable='mod(floor(n/40)+{part},2)'");
        studio.ffmpeg(&[], &picture, &format!("{part}.m2v"));
        studio.ffmpeg(
            &[&speech],
            &format!("-ss {} -t 4.8 -af pan={layout} -b:a 384k", 4.8 * f64::from(part)),
            &format!("{part}.ac3"),
        );
    }
    let parts = "-fflags +genpts -r 25 -i concat:0.m2v|1.m2v -i concat:0.ac3|1.ac3 -c copy";
    let switching = studio.ffmpeg(&[], parts, "switching.ts");
    let transcript = transcribe(&switching, &[]);
    assert_eq!(transcript.shots.iter().map(|shot| shot.millis()).collect::<Vec<_>>(), [1600, 3200, 4800, 6400, 8000]);
    let starts = preview_starts(&studio, &switching, &transcript);
    assert!(matches!(starts[..], [0.8..1.2, 5.8..6.2]), "{starts:?}");
    let preview = transcribe(&studio.path("preview.mp4"), &[]);
    assert_timed(&preview, &transcript, [0.0; 2]);
    assert_eq!(preview.shots, transcript.shots);
}

#[test]
fn an_ffmpeg_that_is_too_old_is_named_as_the_cause() {
    use std::os::unix::fs::PermissionsExt;

    let studio = Studio::new();
    let file = studio.ffmpeg(&[&speech(&studio)], "", "speech.mp4");
    let old = studio
        .write("ffmpeg", "#!/bin/sh\n[ \"$1\" = -version ] && echo 'ffmpeg version 4.2.7-0ubuntu0.1 Copyright'\n");
    std::fs::set_permissions(old, std::fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", studio.path("").display(), std::env::var("PATH").unwrap());
    let message = refusal(cartouche().arg("transcribe").arg(file).env("PATH", path));
    assert!(message.contains("4.2, is too old"), "{message}");
}
