//! Compares existing subtitles with a programme's speech, to check them or to conform them (retime them to the speech).
//!
//! `matching` finds where each cue belongs, by its words (`anchors`, `scenes`) or by voice activity (`voice`).
//! `findings` turns that into a report. [`conform`] turns it into new times, which `timing` fits to the profile.

mod anchors;
mod facts;
mod findings;
mod matching;
mod scenes;
mod terms;
mod timing;
mod voice;

use std::ops::Range;

pub use self::findings::{check, note_removed};
use self::matching::Matching;
use crate::check::Rules;
use crate::error::{Error, Result};
use crate::formats::shown;
use crate::settings::JobSettings;
use crate::timeline::{Cue, CueKind, Duration, Flag, Subtitles, Time, Transcript};

pub struct Conformed {
    pub subtitles: Subtitles,
    /// The cues whose scenes are not in the programme, with the times that they had.
    pub removed: Vec<Cue>,
    /// A sentence that says how the file was out of sync before conforming. `None` if it was in sync.
    pub was: Option<String>,
}

/// Moves each cue to its speech. `caption` is asked for cues only if some speech has none.
pub fn conform(
    subtitles: &Subtitles,
    transcript: &Transcript,
    settings: &JobSettings,
    caption: impl FnOnce(&Transcript) -> Result<Subtitles>,
) -> Result<Conformed> {
    let options = &settings.options;
    let rate = options.frame_rate.or(transcript.frame_rate).or(subtitles.frame_rate).unwrap_or_default();
    let rules = Rules::new(settings, rate);
    let cues = shown::unrolled(&subtitles.cues);
    let matching = Matching::find(&cues, &subtitles.language, transcript)
        .map_err(|mismatch| Error::invalid(format_args!("the subtitles cannot be conformed: {mismatch}")))?;
    let was = findings::sync(&matching, &cues, &rules).1;

    let (mut placed, mut removed) = (Vec::with_capacity(cues.len()), Vec::new());
    for (index, cue) in cues.into_iter().enumerate() {
        let Some(place) = &matching.places[index] else {
            removed.push(cue);
            continue;
        };
        let source = Some(cue.start..cue.end);
        let flags = matching.is_unheard[index].then_some(Flag::Unheard).into_iter().collect();
        // The cue's links to Transcript words, if it had any, were to another Transcript.
        let words = matching.anchors[index].as_ref().map(|anchor| matching.heard.words_of(&anchor.speech));
        let (start, end) = (Time::from_seconds(place.start), Time::from_seconds(place.end));
        let (kind, Cue { speaker, position, row, align, lines, .. }) = (shown::kind_of(&cue), cue);
        placed.push((
            Cue { start, end, kind, speaker, words, flags, position, row, align, lines, ..Cue::default() },
            source,
        ));
    }
    placed.extend(new_cues(&matching.unsubtitled(), transcript, caption)?.into_iter().map(|cue| (cue, None)));

    let shots = if options.shots == Some(false) { &[][..] } else { &transcript.shots };
    let mut cues = timing::fit(placed, shots, transcript.duration, &rules);
    for (cue, number) in cues.iter_mut().zip(1..) {
        cue.id = format!("c{number}");
    }
    let start_timecode = options.start_timecode.or(transcript.start_timecode).or(subtitles.start_timecode);
    let metadata = settings.metadata().or(subtitles.metadata.clone());
    let subtitles =
        Subtitles { frame_rate: Some(rate), start_timecode, metadata, ..Subtitles::new(&subtitles.language, cues) };
    Ok(Conformed { subtitles, removed, was })
}

/// Captions the `passages` of the Transcript's words, and flags the cues for review.
fn new_cues(
    passages: &[Range<usize>],
    transcript: &Transcript,
    caption: impl FnOnce(&Transcript) -> Result<Subtitles>,
) -> Result<Vec<Cue>> {
    if passages.is_empty() {
        return Ok(Vec::new());
    }
    let indices: Vec<usize> = passages.iter().cloned().flatten().collect();
    let words = indices.iter().map(|&index| transcript.words[index].clone()).collect();
    let mut cues = caption(&Transcript { words, ..transcript.clone() })?.cues;
    // Only cues of speech are kept. The captioner would mark the rest of the programme as silence, but the subtitler's
    // cues are there.
    cues.retain(|cue| cue.kind == CueKind::Speech && cue.duration() > Duration::ZERO);
    for cue in &mut cues {
        cue.flags.push(Flag::New);
        let edited = cue.edits.iter_mut().chain(&mut cue.offers).flat_map(|edit| &mut edit.words);
        for word in cue.words.iter_mut().flatten().chain(&mut cue.dropped).chain(edited) {
            *word = indices[*word];
        }
    }
    Ok(cues)
}

/// The median, or zero if there are no values.
fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let middle = values.len() / 2;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(middle, f64::total_cmp).1 }
}
