//! Checks subtitles against the speech: are they this programme's, in sync, complete and faithful?

use std::ops::Range;

use super::matching::Matching;
use super::{facts, median};
use crate::check::{self, Finding, LateStretch, MissingSpeech, Report, Rules, SpeechReport, SyncFault, hundredths};
use crate::formats::shown;
use crate::settings::{JobSettings, Rule};
use crate::timeline::{Cue, Duration, EventKind, Line, Subtitles, Time, Transcript};

/// Speech with no subtitles is an error if it has at least this many words and lasts `MISSING_TIME`. Less is only a
/// warning, since subtitlers condense.
const MISSING_WORDS: usize = 15;
const MISSING_TIME: Duration = Duration::from_millis(6000);
/// A fault of sync or content is an error only if this many cues show it. In a very short file, half of the cues are
/// enough for sync.
const TELLING_CUES: usize = 4;

/// Checks subtitles against the profile, and adds the findings that come from comparing them with the speech.
pub fn check(subtitles: &Subtitles, transcript: &Transcript, settings: &JobSettings) -> Report {
    let mut report = check::report(subtitles, Some(transcript), settings);
    // A Transcript with no words only brings its shots and its length.
    if transcript.words.is_empty() {
        return report;
    }
    let rules = Rules::new(settings, subtitles.frame_rate.unwrap_or_default());
    let cues = shown::unrolled(&subtitles.cues);
    let matching = match Matching::find(&cues, &subtitles.language, transcript) {
        Ok(matching) => matching,
        Err(mismatch) => {
            let message = format!("the subtitles do not match the speech: {mismatch}");
            report.add(None, Finding { rule: Rule::WrongProgramme, hard: true, message });
            report.speech = Some(SpeechReport::default());
            return report;
        }
    };
    let mut find = |at: Option<Time>, rule, hard, message| report.add(at, Finding { rule, hard, message });

    let ((sync, stretches), summary) = sync(&matching, &cues, &rules);
    for (index, stretch) in stretches.iter().enumerate() {
        let message = match &summary {
            Some(summary) if index == 0 => summary.clone(),
            _ => format!("from here to {} the cues are {}", stretch.end, lateness(stretch.late)),
        };
        find(Some(stretch.start), Rule::Sync, true, message);
    }

    let mut missing = Vec::new();
    for passage in matching.unsubtitled() {
        let words = &transcript.words[passage];
        let (start, end) = (words[0].start, words[words.len() - 1].end);
        // Songs are often left without their lyrics, and a recogniser invents words over noise.
        let unsure =
            transcript.events.iter().filter(|event| matches!(event.kind, EventKind::Music | EventKind::Doubtful));
        let unsure: f64 = unsure.map(|event| (event.end.min(end) - event.start.max(start)).seconds().max(0.0)).sum();
        let is_sure = 2.0 * unsure < (end - start).seconds();
        let opening: Vec<&str> = words.iter().take(6).map(|word| word.text.as_str()).collect();
        let (seconds, opening) = ((end - start).seconds(), opening.join(" "));
        let message = format!("{seconds:.0} s of speech from {start} to {end} have no subtitles: \"{opening}…\"");
        let next =
            matching.places.iter().position(|place| place.as_ref().is_some_and(|at| at.start >= start.seconds()));
        let at = next.map(|next| cues[next].start);
        find(at, Rule::MissingSpeech, is_sure && words.len() >= MISSING_WORDS && end - start >= MISSING_TIME, message);
        missing.push(MissingSpeech { start, end, words: words.len() });
    }

    let indices: Vec<usize> = (0..cues.len()).collect();
    let is_absent = |index: usize| matching.places[index].is_none() || matching.is_unheard[index];
    for run in indices.chunk_by(|&a, &b| is_absent(a) == is_absent(b)).filter(|run| is_absent(run[0])) {
        let is_cut = run.iter().filter(|&&index| matching.places[index].is_none()).count() >= TELLING_CUES;
        let message = match run {
            [_] => "these words were not heard".into(),
            _ => format!(
                "the words of {} cues, from here to {}, were not heard",
                run.len(),
                cues[run[run.len() - 1]].end
            ),
        };
        find(Some(cues[run[0]].start), Rule::NotHeard, is_cut, message);
    }
    for (index, rule, message) in facts::differences(&cues, &matching, transcript) {
        find(Some(cues[index].start), rule, false, message);
    }
    let (by_voice_activity, speed) = (matching.by_voice, (matching.speed * 1e5).round() / 1e5);
    report.speech = Some(SpeechReport { matches: true, by_voice_activity, sync, speed, stretches, missing });
    report
}

/// Adds a warning to a report for each of the cues that conforming left out.
pub fn note_removed(report: &mut Report, removed: &[Cue]) {
    for cue in removed {
        let text = cue.lines.iter().map(Line::text).collect::<Vec<_>>().join(" ");
        let message = format!("left out, as it is not in the programme: {} {text}", cue.start);
        report.add(None, Finding { rule: Rule::NotHeard, hard: false, message });
    }
}

/// Judges the file's sync. Returns the kind of fault with the stretches that have it, and a sentence that describes it.
/// A scene is a run of cues that share one offset from the speech. It "wanders" if no single offset fits it.
pub(super) fn sync(
    matching: &Matching,
    cues: &[Cue],
    rules: &Rules,
) -> ((SyncFault, Vec<LateStretch>), Option<String>) {
    let bound = rules.duration(rules.profile.sync_bound).seconds().max(0.5);
    let late = |index: usize| Some(cues[index].start.seconds() - matching.places[index].as_ref()?.start);
    let lates = |range: &Range<usize>| range.clone().filter_map(late);
    let groups: Vec<_> = matching.scenes.iter().map(|scene| (scene.cues.clone(), scene.wanders)).collect();
    let is_out = |(range, wanders): &&(Range<usize>, bool)| {
        // A subtitler may be late for a few cues of fast speech, so a wandering lag is allowed twice the bound.
        let (bound, share) = if *wanders { (2.0 * bound, range.len() / 4) } else { (bound, 0) };
        lates(range).filter(|late| late.abs() > bound).count() >= TELLING_CUES.min(cues.len().div_ceil(2)).max(share)
    };
    let out: Vec<_> = groups.iter().filter(is_out).collect();
    let Some((first, _)) = out.first() else { return ((SyncFault::InSync, Vec::new()), None) };
    let stretch = |(range, _): &&(Range<usize>, bool)| LateStretch {
        start: cues[range.start].start,
        end: cues[range.end - 1].end,
        late: hundredths(median(lates(range))),
    };
    let stretches: Vec<LateStretch> = out.iter().map(stretch).collect();
    let (kind, how) =
        if let Some((range, _)) = out.iter().find(|(range, wanders)| *wanders && 3 * range.len() > cues.len()) {
            let mut all: Vec<f64> = lates(range).collect();
            all.sort_by(f64::total_cmp);
            let [least, most] = [all.len() / 20, all.len() - 1 - all.len() / 20].map(|at| lateness(all[at]));
            (SyncFault::Wanders, format!("the offset wanders between {least} and {most}, as in live subtitles"))
        } else if groups.len() > 1 {
            let (jumps, late) = (groups.len() - 1, lateness(stretches[0].late));
            let times = if jumps == 1 { "once".into() } else { format!("{jumps} times") };
            let drift = if matching.speed == 1.0 { "" } else { "drifts, and " };
            let (start, end) = (stretches[0].start, stretches[0].end);
            (SyncFault::Jumps, format!("the offset {drift}jumps {times}: from {start} to {end} the cues are {late}"))
        } else if matching.speed != 1.0 {
            let [from, to] = [lates(first).next(), lates(first).next_back()].map(|late| lateness(late.unwrap_or(0.0)));
            let percent = 100.0 * (1.0 / matching.speed - 1.0);
            (SyncFault::Drifts, format!("the offset drifts by {percent:+.2}%, from {from} to {to}"))
        } else {
            (SyncFault::Constant, format!("the cues are {}, by a constant offset", lateness(stretches[0].late)))
        };
    ((kind, stretches), Some(format!("out of sync: {how}")))
}

fn lateness(late: f64) -> String {
    format!("{:.1} s {}", late.abs(), if late < 0.0 { "early" } else { "late" })
}
