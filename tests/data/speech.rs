//! Real speech through the `small` model, alone and behind Parakeet: the faults that users of other tools report, and the accuracy targets.

use std::path::{Path, PathBuf};

use cartouche::pipeline::Pipeline;
use cartouche::progress::Progress;
use cartouche::settings::{Config, JobOptions, JobSettings};
use cartouche::text::align::{Operation, align};
use cartouche::timeline::{EventKind, Transcript, Word};

use crate::common::sound::{Studio, error_rate, plain_words, start_of, text};
use crate::data;

const MUSIC: [&str; 3] = ["cold_day", "robot_dity", "the_simplicity"];

/// The default's arrangement, with a Whisper that is quicker to fetch and to run.
const CASCADE: &str = "parakeet+small";

fn transcribe_with(model: &str, file: &Path, arguments: &[&str]) -> Transcript {
    crate::common::sound::transcribe(file, &[&["--asr-model", model], arguments].concat())
}

fn transcribe(file: &Path, arguments: &[&str]) -> Transcript {
    transcribe_with("small", file, arguments)
}

/// The rows of a table, without its header.
fn table(path: &str) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(data(path)).unwrap();
    text.lines().skip(1).map(|row| row.split('\t').map(Into::into).collect()).collect()
}

/// Some turns of `voices.flac`, and what is said in them.
fn turns(studio: &Studio, turns: std::ops::Range<usize>) -> (PathBuf, String) {
    let rows = &table("programmes/voices.tsv")[turns.clone()];
    let cut = format!(
        "-ss {} -to {} -af apad=pad_dur=0.35",
        rows[0][0],
        rows[rows.len() - 1][1].parse::<f64>().unwrap() + 0.3
    );
    let file =
        studio.ffmpeg(&[&data("programmes/voices.flac")], &cut, &format!("turns-{}-{}.wav", turns.start, turns.end));
    (file, rows.iter().map(|row| row[3].as_str()).collect::<Vec<_>>().join(" "))
}

fn music(studio: &Studio, piece: &str, seconds: u32) -> PathBuf {
    let endless = format!("-af aformat=r=16000:cl=mono,aloop=-1:1000000 -t {seconds}");
    studio.ffmpeg(&[&data(&format!("sounds/music-macroform-{piece}.flac"))], &endless, &format!("{piece}.wav"))
}

fn between(transcript: &Transcript, start: f64, end: f64) -> Vec<Word> {
    transcript.words.iter().filter(|word| (start..end).contains(&word.start.seconds())).cloned().collect()
}

#[track_caller]
fn assert_heard(said: &str, words: &[Word], most_errors: f64) {
    let rate = error_rate(said, words);
    assert!(rate <= most_errors, "{rate:.1}% wrong: {}", text(words));
}

#[test]
fn music_applause_and_laughter_give_no_word() {
    let studio = Studio::new();
    let sounds = ["applause", "Laugh-female", "Laugh-male2"].map(|sound| data(&format!("sounds/{sound}.wav")));
    // With no music in it, a programme that has no words would be refused.
    let noises = studio.join(&[&sounds[0], &sounds[1], &music(&studio, MUSIC[0], 10), &sounds[2]], "noises.wav");
    for file in MUSIC.map(|piece| music(&studio, piece, 60)).iter().chain([&noises]) {
        for model in ["small", CASCADE] {
            assert_eq!(text(&transcribe_with(model, file, &[]).words), "", "{model}: {}", file.display());
        }
    }
}

#[test]
fn someone_really_talking_about_subtitles_is_kept() {
    let studio = Studio::new();
    let said =
        studio.say("en-us", "That is all for today. Thank you for watching. We will be back tomorrow.", "said.wav");
    let heard = text(&transcribe(&said, &["--language", "en"]).words);
    assert!(heard.contains("for watching"), "{heard}");
}

#[test]
fn speech_after_long_music_is_all_heard_and_gives_the_language() {
    let studio = Studio::new();
    let (speech, said) = turns(&studio, 5..12);
    let transcript =
        transcribe(&studio.join(&[&music(&studio, MUSIC[1], 45), &speech], "opening.wav"), &["--language", "auto"]);
    assert_eq!(transcript.language, "fr");
    assert_heard(&said, &transcript.words, 15.0);
    assert!((45.0..45.5).contains(&start_of("sachez", &transcript)));
}

#[test]
fn what_is_really_said_again_is_kept_each_time() {
    let studio = Studio::new();
    let (sentence, said) = turns(&studio, 6..7);
    assert_heard(
        &format!("{said} ").repeat(8),
        &transcribe(&studio.join(&[&*sentence; 8], "again.wav"), &[]).words,
        5.0,
    );

    let (middle, middle_said) = turns(&studio, 7..12);
    let framed = transcribe(&studio.join(&[&sentence, &middle, &sentence], "framed.wav"), &[]);
    assert_heard(&format!("{said} {middle_said} {said}"), &framed.words, 15.0);

    let refusal = studio.say("en-us", "He said no, no, no, and he left the room.", "no.wav");
    let heard = text(&transcribe(&refusal, &["--language", "en"]).words);
    assert_eq!(heard.to_lowercase().matches("no").count(), 3, "{heard}");
}

#[test]
fn music_as_loud_as_the_speech_leaves_no_hole() {
    let studio = Studio::new();
    let mix = "-filter_complex [0]dynaudnorm[a];[1]dynaudnorm,volume=0.6,adelay=30000[b];[a][b]amix -t 90";
    let mixed = studio.ffmpeg(&[&data("programmes/voices.flac"), &music(&studio, MUSIC[1], 30)], mix, "mixed.wav");
    let transcript = transcribe(&mixed, &[]);
    for row in &table("programmes/voices.tsv")[..24] {
        let [start, end] = [&row[0], &row[1]].map(|time| time.parse::<f64>().unwrap());
        assert!(
            !between(&transcript, start - 0.2, end).is_empty(),
            "`{}` is lost: {}",
            row[3],
            text(&transcript.words)
        );
    }
}

#[test]
fn a_voice_with_no_words_in_it_is_flagged() {
    for model in [CASCADE, "small"] {
        println!("{model}");
        let studio = Studio::new();
        let (speech, _) = turns(&studio, 5..8);
        let backwards = studio.ffmpeg(&[&turns(&studio, 10..12).0], "-af areverse", "backwards.wav");
        let transcript = transcribe_with(model, &studio.join(&[&speech, &backwards, &speech], "nonsense.wav"), &[]);
        let flagged = transcript
            .events
            .iter()
            .filter(|event| matches!(event.kind, EventKind::Unrecognised | EventKind::Doubtful));
        let seconds: f64 =
            flagged.map(|event| (event.end.seconds().min(18.5) - event.start.seconds().max(10.0)).max(0.0)).sum();
        assert!(seconds > 3.0, "{:?}: {}", transcript.events, text(&transcript.words));
    }
}

#[test]
fn every_number_is_whole_and_timed() {
    let transcript = transcribe(&data("speech/sppas-fr/F_F_C006_P6.flac"), &[]);
    for number in ["1989", "138", "162"] {
        let word = transcript.words.iter().find(|word| word.text.trim_end_matches([',', '.']) == number);
        let word = word.unwrap_or_else(|| panic!("no {number}: {}", text(&transcript.words)));
        assert!((0.3..2.5).contains(&(word.end - word.start).seconds()), "{word:?}");
    }
}

#[test]
fn english_in_a_french_programme_is_neither_dropped_nor_translated() {
    for model in [CASCADE, "small"] {
        println!("{model}");
        let studio = Studio::new();
        let rows = &table("speech/commonvoice-en/transcripts.tsv")[1..5];
        let clips: Vec<PathBuf> = rows.iter().map(|row| data(&format!("speech/commonvoice-en/{}", row[0]))).collect();
        let english = studio.join(&clips.iter().map(PathBuf::as_path).collect::<Vec<_>>(), "english.wav");
        let english_said = rows.iter().map(|row| row[2].as_str()).collect::<Vec<_>>().join(" ");
        let ((before, said_before), (after, said_after)) = (turns(&studio, 5..8), turns(&studio, 8..12));

        let transcript = transcribe_with(model, &studio.join(&[&before, &english, &after], "both.wav"), &[]);
        let (foreign, french): (Vec<Word>, Vec<Word>) =
            transcript.words.into_iter().partition(|word| word.language.as_deref() == Some("en"));
        assert_heard(&english_said, &foreign, 20.0);
        assert_heard(&format!("{said_before} {said_after}"), &french, 15.0);

        let alone = transcribe_with(model, &english, &["--language", "auto"]);
        assert_eq!(alone.language, "en");
        assert_heard(&english_said, &alone.words, 15.0);
    }
}

#[test]
fn an_utterance_starts_when_the_voice_does() {
    for model in [CASCADE, "small"] {
        println!("{model}");
        let mut errors = Vec::new();
        let segments = table("speech/sppas-fr/segments.tsv");
        // The one-utterance files are cut from conversations, with no time for the voice's onset.
        for rows in segments.chunk_by(|a, b| a[0] == b[0]).filter(|rows| rows.len() > 1) {
            let transcript = transcribe_with(model, &data(&format!("speech/sppas-fr/{}", rows[0][0])), &[]);
            for row in rows {
                let distances =
                    transcript.words.iter().map(|word| (word.start.seconds() - row[1].parse::<f64>().unwrap()).abs());
                errors.push(distances.fold(f64::MAX, f64::min));
            }
        }
        errors.sort_by(f64::total_cmp);
        println!("median {}, 95% under {}", errors[errors.len() / 2], errors[errors.len() * 95 / 100]);
        assert!(errors[errors.len() / 2] < 0.08 && errors[errors.len() * 95 / 100] < 0.25, "{errors:?}");
    }
}

#[test]
fn no_word_is_lost_doubled_or_capitalised_at_a_windows_edge() {
    for model in [CASCADE, "small"] {
        println!("{model}");
        let said: Vec<String> = table("programmes/dense.tsv").into_iter().map(|row| row[3].clone()).collect();
        let heard = transcribe_with(model, &data("programmes/dense.flac"), &[]).words;
        // Most errors here are spellings, many of them the script's own, and they vary with the processor's rounding.
        assert_heard(&said.join(" "), &heard, 8.0);
        let steps = align(&plain_words(&said.join(" ")), &plain_words(&text(&heard)));
        let lost_or_added = steps.iter().filter(|step| matches!(step, Operation::Delete(_) | Operation::Insert(_)));
        assert!(lost_or_added.count() <= 6, "{}", text(&heard));

        let talk = transcribe_with(model, &data("speech/radio-talk/smartphone.mp3"), &[]).words;
        let opens = |word: &Word| word.text.starts_with(char::is_uppercase) && !word.text.starts_with("Nicolas");
        let closes = |word: &Word| word.text.trim_end_matches(['"', '»', '\u{a0}']).ends_with(['.', '?', '!', '…']);
        let odd: Vec<_> = talk
            .windows(2)
            .filter(|pair| closes(&pair[0]) != opens(&pair[1]) && !pair[1].text.starts_with("Nicolas"))
            .collect();
        assert!(odd.len() <= 2, "{odd:?}");
        assert!(talk.windows(2).all(|pair| pair[0].end <= pair[1].start));
    }
}

#[test]
fn a_script_wins_where_it_is_followed_and_speech_wins_elsewhere() {
    for model in [CASCADE, "small"] {
        println!("{model}");
        let studio = Studio::new();
        let (speech, said) = turns(&studio, 0..50);
        let with_script = |script: &str| {
            transcribe_with(model, &speech, &["--script", studio.write("script.txt", script).to_str().unwrap()]).words
        };
        assert_heard(&said, &with_script(&said), 4.0);

        let departures = [
            ("père n’est pas dans", "père est dans"),
            ("Les deux licences", "Les trois licences"),
            ("secteur public", "secteur privé"),
        ];
        let heard = text(&with_script(
            &departures.iter().fold(said.clone(), |script, (spoken, written)| script.replace(spoken, written)),
        ));
        assert!(departures.iter().all(|(spoken, _)| heard.replace('\'', "’").contains(spoken)), "{heard}");

        let wrong: Vec<String> = table("programmes/dense.tsv").into_iter().map(|row| row[3].clone()).collect();
        assert_heard(
            &said,
            &with_script(&wrong.join(" ")),
            error_rate(&said, &transcribe_with(model, &speech, &[]).words) + 1.0,
        );
    }
}

#[test]
fn listed_names_come_out_as_listed_and_only_where_they_are_said() {
    for model in [CASCADE, "small"] {
        println!("{model}");
        let studio = Studio::new();
        let (speech, _) = turns(&studio, 12..50);
        let said = [
            "Moriez",
            "Jiangling",
            "Bassa",
            "Guy Thauvette",
            "Jeanne d'Arc",
            "Kaspersky Lab",
            "Spongiaires",
            "Bryophytes",
        ];
        let unsaid = ["Pierre", "Bonnet", "Lemaire", "Caen", "Sète", "Amérique", "Tristan", "Château-Thierry"];
        let list = studio.write("names.txt", [said, unsaid].concat().join("\r\n"));
        let [plain, aided] = [&[][..], &["--vocabulary", list.to_str().unwrap()]]
            .map(|arguments| text(&transcribe_with(model, &speech, arguments).words));
        let [before, after] = [&plain, &aided].map(|heard| said.iter().filter(|name| !heard.contains(*name)).count());
        assert!(before >= 3 && 2 * after <= before, "{before} wrong, then {after}: {aided}");
        assert!(unsaid.iter().all(|name| !aided.contains(name)), "{aided}");
    }
}

#[test]
fn music_is_marked_where_nobody_speaks_and_other_sound_is_not() {
    let studio = Studio::new();
    let stretches = |file: &Path| -> Vec<(f64, f64)> {
        let events = crate::common::sound::transcribe(file, &[]).events.into_iter();
        events
            .filter(|event| event.kind == EventKind::Music)
            .map(|event| (event.start.seconds(), event.end.seconds()))
            .collect()
    };
    let (speech, _) = turns(&studio, 5..8);
    for piece in MUSIC {
        let found = stretches(&studio.join(&[&speech, &music(&studio, piece, 20), &speech], "interlude.wav"));
        // The music is from 10.5 to 30.5 s, and is judged two seconds at a time.
        assert!(matches!(found[..], [(9.0..15.0, 28.0..31.0)]), "{piece}: {found:?}");
    }
    for sound in ["applause", "PartyNoise", "Laugh-female"] {
        let noise = studio.join(&[&*data(&format!("sounds/{sound}.wav")); 8], "noise.wav");
        let long = studio.join(&[&speech, &noise], "long.wav");
        assert_eq!(stretches(&long), [], "{sound}");
    }
    assert_eq!(
        stretches(
            &studio.join(&[&studio.ffmpeg(&[], "-f lavfi -i sine=1000:d=30", "tone.wav"), &speech], "line-up.wav")
        ),
        []
    );
}

#[test]
fn changes_of_speaker_are_found_and_one_voice_has_none() {
    let changes = |file: &str| -> Vec<f64> {
        let words = transcribe(&data(file), &[]).words;
        words.windows(2).filter(|pair| pair[0].speaker != pair[1].speaker).map(|pair| pair[1].start.seconds()).collect()
    };
    let turns = table("programmes/voices.tsv");
    let real: Vec<f64> =
        turns.windows(2).filter(|pair| pair[0][2] != pair[1][2]).map(|pair| pair[1][0].parse().unwrap()).collect();
    let found = changes("programmes/voices.flac");
    let right = real.iter().filter(|&real| found.iter().any(|found| (found - real).abs() < 0.8)).count();
    assert!(
        2.0 * right as f64 / (real.len() + found.len()) as f64 >= 0.85,
        "{right} of {}, with {} found",
        real.len(),
        found.len()
    );
    assert_eq!(changes("programmes/dense.flac"), [0.0; 0]);
}

fn clip(language: &str, number: u32) -> PathBuf {
    data(&format!("speech/commonvoice-{language}/common_voice_{language}_{number}.mp3"))
}

#[test]
fn the_first_french_sentence_after_english_is_heard_on_time() {
    let studio = Studio::new();
    let clips =
        [clip("en", 11289260), clip("en", 15904453), clip("fr", 17914655), clip("fr", 18068872), clip("fr", 19022549)];
    let file = studio.join(&clips.each_ref().map(PathBuf::as_path), "english-first.wav");
    for model in [CASCADE, "small"] {
        let transcript = transcribe_with(model, &file, &[]);
        let starts = ["decide", "soutenons", "glise", "tactiques"].map(|word| start_of(word, &transcript));
        assert!(matches!(starts, [0.3..1.5, 6.5..7.6, 10.3..11.0, 15.3..16.0]), "{model}: {starts:?}");
        assert!(
            transcript.words.iter().all(|word| word.language.is_some() == (word.start.seconds() < 6.0)),
            "{transcript:?}"
        );
    }
}

#[test]
fn two_people_at_once_are_flagged_and_two_in_turn_are_not() {
    let studio = Studio::new();
    let overlaps = |delay: u32| -> Vec<(f64, f64)> {
        let mix = format!("-filter_complex [1]adelay={delay}[b];[0][b]amix=normalize=0");
        let file = studio.ffmpeg(&[&clip("fr", 18220520), &clip("fr", 19133133)], &mix, "two.wav");
        let events = transcribe_with(CASCADE, &file, &[]).events.into_iter();
        let overlaps = events.filter(|event| event.kind == EventKind::Overlap);
        overlaps.map(|event| (event.start.seconds(), event.end.seconds())).collect()
    };
    assert!(matches!(overlaps(2500)[..], [(2.5..4.0, 4.3..5.5)]));
    assert_eq!(overlaps(5000), []);
}

#[test]
fn sentences_that_loud_music_hides_from_the_voice_detector_are_heard_or_flagged() {
    let studio = Studio::new();
    let mix = "-filter_complex [0]dynaudnorm,volume=0.6[a];[1]dynaudnorm[b];[a][b]amix=duration=first";
    let mixed = studio.ffmpeg(&[&turns(&studio, 0..16).0, &music(&studio, MUSIC[1], 70)], mix, "mixed.wav");
    let transcript = transcribe_with(CASCADE, &mixed, &[]);
    for row in &table("programmes/voices.tsv")[..16] {
        let [start, end] = [&row[0], &row[1]].map(|time| time.parse::<f64>().unwrap());
        let mut flags = transcript.events.iter().filter(|event| event.kind.needs_review());
        let is_flagged = flags.any(|event| event.start.seconds() < end && start < event.end.seconds());
        assert!(is_flagged || !between(&transcript, start - 0.2, end).is_empty(), "{}", row[3]);
    }
}

#[test]
fn a_guest_keeps_one_id_and_the_host_another() {
    let talk = transcribe_with("parakeet", &data("speech/radio-talk/smartphone.mp3"), &[]);
    let turns: Vec<(&str, f64)> = (talk.words.chunk_by(|a, b| a.speaker == b.speaker))
        .map(|turn| (turn[0].speaker.as_deref().unwrap(), turn[0].start.seconds()))
        .collect();
    assert!(
        matches!(turns[..], [("S1", _), ("S2", 64.0..66.0), ("S1", 83.0..86.0), ("S2", 166.0..168.0)]),
        "{turns:?}"
    );
    assert!(!text(&talk.words).contains(" the "), "{}", text(&talk.words));
}

/// Runs in a process of its own, so that no other test's memory counts.
#[cfg(target_os = "linux")]
#[test]
fn memory_stays_flat_through_a_long_programme_and_many_short_ones() {
    const ALONE: &str = "CARTOUCHE_TEST_ALONE";
    if std::env::var_os(ALONE).is_none() {
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        let output = crate::common::run(alone.arg("memory_stays_flat").env(ALONE, "1"));
        return assert!(output.contains("1 passed"), "{output}");
    }
    let peak = || -> f64 {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse().ok()).unwrap()
    };
    let (studio, config) = (Studio::new(), Config::load(None).unwrap());
    let settings =
        JobSettings::resolve(JobOptions { asr_model: Some("tiny".into()), ..JobOptions::default() }, &config).unwrap();
    let mut pipeline = Pipeline::new(&config).unwrap();
    let mut run = |file: &Path| pipeline.transcribe(file, &settings, None, &mut |_| {}, &Progress::silent()).unwrap();
    let dense = data("programmes/dense.flac");
    run(&studio.join(&[&*dense; 6], "short.wav"));
    let first = peak();
    run(&studio.join(&[&*dense; 18], "long.wav"));
    let (clip, _) = turns(&studio, 6..7);
    (0..50).for_each(|_| drop(run(&clip)));
    // The peak wanders by some 80 MB with the work in flight. Keeping the 12 further copies' samples would take more.
    let further_kilobytes = 12.0 * 166.0 * 16_000.0 * 4.0 / 1000.0;
    assert!(peak() - first < further_kilobytes, "{first} kB, then {}", peak());
}
