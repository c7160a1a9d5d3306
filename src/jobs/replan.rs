//! Breaks and times a passage again after a reviewer has corrected its text, and changes none of its words. It runs the
//! planner, the part of captioning that chooses cue breaks, line breaks and times, on that passage alone.

use std::collections::HashMap;

use serde::Deserialize;
use uuid::Uuid;

use super::reading::off_thread;
use super::{Caller, Problem, Service, stored};
use crate::caption::{self, Captioner};
use crate::check::Rules;
use crate::error::{Error, Result};
use crate::formats::json;
use crate::models::Cache;
use crate::progress::Progress;
use crate::settings::{Condense, JobSettings, Length};
use crate::store::Scope;
use crate::text::align::{Operation, align};
use crate::text::words;
use crate::timeline::{Cue, Duration, Subtitles, Time, Transcript, Word};

/// The most cues that one passage may hold.
const MOST_CUES: usize = 100;
/// The most characters that one passage may hold.
const MOST_CHARACTERS: usize = 10_000;
/// A cue's words are looked for in the speech up to this far outside the passage.
const REACH: Duration = Duration::from_millis(2000);

/// The time span that is free for a passage, between the cues before and after it.
#[derive(Deserialize, utoipa::IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Room {
    /// The earliest that a cue may start, in seconds. The programme's start by default.
    #[param(value_type = Option<f64>, minimum = 0)]
    from: Option<Time>,
    /// The latest that a cue may end, in seconds. The programme's end by default.
    #[param(value_type = Option<f64>, minimum = 0)]
    to: Option<Time>,
}

impl Service {
    /// Breaks and times `passage`, which is Subtitles JSON, and returns the new cues. Nothing is saved.
    pub async fn replan(&self, caller: &Caller, id: Uuid, passage: Vec<u8>, room: Room) -> Result<Subtitles, Problem> {
        caller.require(Scope::Review)?;
        let (row, _) = self.subtitled(caller, id).await?;
        let speech = self.store.transcript(id).await?.ok_or_else(|| Error::invalid("the job was deleted"))?;
        let (settings, config) = (self.settings(&row).await?, self.config.clone());
        let mut slot = self.captioner.clone().lock_owned().await;
        let planned = off_thread(move || {
            let passage = json::read_subtitles(&passage)?;
            if passage.cues.len() > MOST_CUES
                || passage.cues.iter().map(Cue::characters).sum::<usize>() > MOST_CHARACTERS
            {
                return Err(Error::over_limit(format_args!(
                    "a passage may hold {MOST_CUES} cues and {MOST_CHARACTERS} characters"
                )));
            }
            let captioner = match &mut *slot {
                Some(captioner) => captioner,
                empty => empty.insert(Captioner::load(None, &Cache::open(&config)?, &Progress::silent())?),
            };
            plan(captioner, &passage, &stored(&speech)?, &room, settings)
        });
        Ok(planned.await?)
    }
}

/// Captions the passage as if it were a whole programme that runs from `room.from` to `room.to`.
fn plan(
    captioner: &mut Captioner,
    passage: &Subtitles,
    speech: &Transcript,
    room: &Room,
    mut settings: JobSettings,
) -> Result<Subtitles> {
    let rate = passage.frame_rate.or(settings.options.frame_rate).or(speech.frame_rate).unwrap_or_default();
    let from = rate.time_of(rate.nearest_frame(room.from.unwrap_or(Time::ZERO).max(Time::ZERO)));
    let to = room.to.or(speech.duration.map(|duration| Time::ZERO + duration));
    if to.is_some_and(|to| to <= from) {
        return Err(no_room());
    }
    let mut transcript = caption::transcript_of(passage);
    if transcript.words.is_empty() {
        return Err(Error::invalid("the passage has no words"));
    }
    follow_speech(&mut transcript.words, passage, &speech.words);

    let offset = from - Time::ZERO;
    let inside = |time: Time| time.clamp(from, to.unwrap_or(time.max(from))) - offset;
    for word in &mut transcript.words {
        (word.start, word.end) = (inside(word.start), inside(word.end));
    }
    transcript.shots = speech.shots.iter().filter(|&&shot| shot >= from).map(|&shot| shot - offset).collect();
    transcript.duration = to.map(|to| to - from);

    // The planner must add nothing: the text already has its speakers' names and dashes, and the rest of the programme
    // already has its cues for silences.
    let (options, profile, none) = (&mut settings.options, &mut settings.profile, Length::Frames(0));
    (options.condense, options.speakers, options.frame_rate) = (Some(Condense::Verbatim), None, Some(rate));
    (profile.speaker_changes, profile.long_silence) = (false, none);
    profile.start_margin = room.from.map_or(profile.start_margin, |_| none);
    profile.end_margin = room.to.map_or(profile.end_margin, |_| none);

    let mut cues = captioner.caption(&transcript, &settings, &Progress::silent())?.cues;
    for cue in &mut cues {
        [cue.start, cue.end] = [cue.start, cue.end].map(|time| rate.time_of(rate.nearest_frame(time + offset)));
        // These indices refer to the passage's words, and would be wrong for the job's Transcript.
        (cue.words, cue.dropped) = (None, Vec::new());
    }
    if let Some(to) = room.to {
        pull_back(&mut cues, to, &Rules::new(&settings, rate));
    }
    if cues.first().is_some_and(|cue| cue.start < from) {
        return Err(no_room());
    }
    Ok(Subtitles { cues, ..passage.clone() })
}

/// The planner runs past the end of a programme whose last words are crowded. This moves those cues back to end by `to`.
fn pull_back(cues: &mut [Cue], to: Time, rules: &Rules) {
    let [shortest, gap] = [rules.profile.min_duration, rules.profile.min_gap].map(|least| rules.frames_at_least(least));
    let mut latest = rules.rate.nearest_frame(to);
    for cue in cues.iter_mut().rev() {
        if rules.rate.nearest_frame(cue.end) <= latest {
            break;
        }
        let start = rules.rate.nearest_frame(cue.start).min(latest - shortest);
        (cue.start, cue.end, latest) = (rules.rate.time_of(start), rules.rate.time_of(latest), start - gap);
    }
}

fn no_room() -> Error {
    Error::invalid("the cues before and after the passage leave it too little time: select them too")
}

/// Gives each word the time at which it was said. Words that the reviewer wrote share the time between their neighbours.
fn follow_speech(written: &mut [Word], passage: &Subtitles, speech: &[Word]) {
    let (start, end) = (written[0].start, written[written.len() - 1].end);
    // Only the words that the cues stand for are compared. A passage that a reviewer added keeps its own times.
    let indices = || passage.cues.iter().filter_map(|cue| cue.words).flatten();
    let own = indices().min().zip(indices().max()).and_then(|(first, last)| speech.get(first..=last));
    let is_near = |word: &&Word| word.end > start - REACH && word.start < end + REACH;
    let spoken: Vec<&Word> = own.unwrap_or_default().iter().filter(is_near).collect();
    let ours: Vec<String> = written.iter().map(|word| words::key(&word.text)).collect();
    let theirs: Vec<String> = spoken.iter().map(|word| words::key(&word.text)).collect();
    let mut said = vec![None; written.len()];
    for edit in align(&ours, &theirs) {
        if let Operation::Match(at, index) | Operation::Substitute(at, index) = edit {
            said[at] = Some(spoken[index]);
        }
    }
    name_second_speakers(written, &said, passage);

    let mut at = 0;
    for run in said.chunk_by(|a, b| a.is_none() && b.is_none()) {
        let earlier = if at == 0 { start } else { written[at - 1].end };
        let later = said.get(at + run.len()).copied().flatten().map_or(end.max(earlier), |next| next.start);
        let (from, to) = run[0].map_or((earlier.min(later), later), |word| (word.start, word.end));
        let each = (to - from) / run.len() as i64;
        for (word, index) in written[at..at + run.len()].iter_mut().zip(0..) {
            (word.start, word.end) = (from + each * index, from + each * (index + 1));
        }
        at += run.len();
    }
}

/// A cue records only its first speaker. After a dash inside it, the speaker is the one who was heard.
fn name_second_speakers(written: &mut [Word], said: &[Option<&Word>], passage: &Subtitles) {
    let opens_cue = |word: &Word| passage.cues.iter().any(|cue| cue.start == word.start);
    let heard = |at: usize| said[at].and_then(|word| word.speaker.clone());
    let openings = written.iter().enumerate().filter(|(_, word)| opens_cue(word));
    let names: HashMap<_, _> = openings.map(|(at, word)| (heard(at), word.speaker.clone())).collect();
    let mut second = None;
    for (at, word) in written.iter_mut().enumerate() {
        if opens_cue(word) {
            second = None;
        } else if word.text.starts_with("-\u{a0}") {
            second = Some(names.get(&heard(at)).cloned().unwrap_or(heard(at)));
        }
        if let Some(speaker) = &second {
            word.speaker.clone_from(speaker);
        }
    }
}
