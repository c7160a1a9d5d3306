//! Checks every cue against every rule of the profile (a broadcaster's subtitling limits), and builds the [`Report`] of
//! findings and totals.

use std::collections::BTreeMap;

use super::cover::{self, PictureText};
use super::report::{CueLimits, CueReport, Finding, Report, Totals, hundredths};
use super::rules::is_faster_than;
use super::{Rules, doubt, flesch, letters};
use crate::formats::shown;
use crate::settings::{JobSettings, Length, Rule};
use crate::text::language::{self, Language};
use crate::text::teletext::Alphabet;
use crate::timeline::{Cue, CueKind, Duration, Event, EventKind, Flag, Line, Subtitles, Time, Transcript};

/// The line length behind the total `cpl_over_36`. It is fixed whatever the profile, so that the figure compares with
/// those of F. Buet's 2022 thesis on automatic subtitling (section 3.5).
const THESIS_LINE_WIDTH: usize = 36;
/// The characters a second behind the total `cps_over_15`, fixed for the same reason.
const THESIS_READING_SPEED: f64 = 15.0;

/// Checks subtitles against the profile. A Transcript adds the checks that need shot changes, the length of the
/// programme and what recognition flagged.
pub fn report(subtitles: &Subtitles, transcript: Option<&Transcript>, settings: &JobSettings) -> Report {
    Checker::new(subtitles, transcript, settings, true).report()
}

/// Checks only the text, for subtitles whose times were made up, as those of tagged text are.
pub fn report_on_text(subtitles: &Subtitles, settings: &JobSettings) -> Report {
    Checker::new(subtitles, None, settings, false).report()
}

struct Checker<'a> {
    subtitles: &'a Subtitles,
    transcript: Option<&'a Transcript>,
    rules: Rules,
    shots: Vec<Time>,
    is_timed: bool,
}

impl<'a> Checker<'a> {
    fn new(
        subtitles: &'a Subtitles,
        transcript: Option<&'a Transcript>,
        settings: &JobSettings,
        is_timed: bool,
    ) -> Self {
        let rate = settings.options.frame_rate.or(subtitles.frame_rate).or(transcript.and_then(|t| t.frame_rate));
        let mut shots = transcript.map(|transcript| transcript.shots.clone()).unwrap_or_default();
        shots.sort_unstable();
        Self { subtitles, transcript, rules: Rules::new(settings, rate.unwrap_or_default()), shots, is_timed }
    }

    fn report(&self) -> Report {
        let mut cues: Vec<&Cue> = self.subtitles.cues.iter().collect();
        cues.sort_by_key(|cue| cue.start);
        let mut reports = Vec::with_capacity(cues.len());
        let mut latest: Option<&Cue> = None;
        let conventions = self.rules.conventions(&cues, self.transcript);
        let texts = cues.iter().flat_map(|cue| &cue.lines).flat_map(|line| &line.spans).map(|span| &*span.text);
        let alphabet = self.rules.profile.teletext.then(|| Alphabet::of(texts));
        let texts: Vec<Vec<String>> = cues.iter().map(|cue| cue.lines.iter().map(Line::text).collect()).collect();
        let garbled = letters::garbled_words(&texts, Language::of(&self.subtitles.language));
        let sightings = self.transcript.and_then(|transcript| transcript.picture.as_ref());
        let picture_text = PictureText::new(sightings).during(cues.iter().copied());
        for (index, (&cue, lines)) in cues.iter().zip(texts).enumerate() {
            let line_lengths: Vec<usize> = cue.lines.iter().map(|line| self.rules.line_length(line)).collect();
            let mut findings = Vec::new();
            let mut find = |rule, message| findings.push(Finding { rule, hard: self.rules.is_hard(rule), message });
            self.check_lines(&line_lengths, &mut find);
            if let Some(c) =
                alphabet.and_then(|alphabet| lines.iter().find_map(|line| alphabet.encode(line, &mut Vec::new()).err()))
            {
                find(Rule::Character, format!("teletext has no character {c:?} (U+{:04X})", u32::from(c)));
            }
            if let Some(word) = &garbled[index] {
                let language = &self.subtitles.language;
                find(Rule::Letters, format!("\"{word}\" has letters that {language} does not: save the file as UTF-8"));
            }
            self.check_breaks(cue, &lines, cues.get(index + 1).copied(), &mut find);
            conventions[index].iter().cloned().for_each(|(rule, message)| find(rule, message));
            for fault in cue.translation.iter().flat_map(|translation| &translation.faults) {
                find(Rule::Translation, fault.message().into());
            }
            if self.is_timed {
                self.check_length(cue, &mut find);
                self.check_timing(cue, latest, &mut find);
                if cover::hides(cue, &picture_text[index]) {
                    find(Rule::HidesText, "hides text in the picture".into());
                }
            }
            latest = latest.filter(|latest| latest.end > cue.end).or(Some(cue));
            let speed = (self.is_timed && cue.end > cue.start).then(|| hundredths(speed(cue)));
            let Cue { start, end, .. } = *cue;
            let (id, flags) = (cue.id.clone(), cue.flags.clone());
            let estimate = self.transcript.and_then(|transcript| doubt::estimate(cue, &transcript.words));
            let (doubt, doubtful_words) = estimate.unzip();
            reports.push(CueReport {
                id,
                start,
                end,
                lines,
                line_lengths,
                reading_speed: speed,
                findings,
                flags,
                doubt: doubt::with_translation(doubt, cue),
                doubtful: false,
                doubtful_words: doubtful_words.unwrap_or_default(),
            });
        }
        let threshold = doubt::threshold(reports.iter().filter_map(|report| report.doubt));
        for report in &mut reports {
            report.doubtful = report.doubt >= Some(threshold)
                || report.flags.iter().any(|flag| {
                    matches!(
                        flag,
                        Flag::Doubtful
                            | Flag::New
                            | Flag::Unheard
                            | Flag::MaybeOffScreen
                            | Flag::Reworded
                            | Flag::Translated
                    )
                });
        }
        let mut findings = Vec::new();
        if reports.iter().flat_map(|report| &report.lines).all(|line| line.trim().is_empty()) {
            let rule = Rule::NoCues;
            findings.push(Finding { rule, hard: self.rules.is_hard(rule), message: "no cue has any text".into() });
        }
        if let Some(cause) = self.subtitles.language_model.as_ref().and_then(|record| record.failure.as_ref()) {
            let message = format!("condensing went on without the language model: {cause}");
            findings.push(Finding {
                rule: Rule::LanguageModel,
                hard: self.rules.is_hard(Rule::LanguageModel),
                message,
            });
        }
        let totals = self.totals(&cues, &reports, &findings);
        let events = self.transcript.iter().flat_map(|transcript| &transcript.events);
        let sound_cues: Vec<&Cue> = cues.iter().copied().filter(|cue| shown::kind_of(cue) == CueKind::Sound).collect();
        let has_cue = |sound: &Event| sound_cues.iter().any(|cue| cue.start < sound.end && sound.start < cue.end);
        let events = events.filter(|event| event.kind != EventKind::Sound || !has_cue(event));
        Report {
            profile: self.rules.profile.name.clone(),
            passed: totals.errors == 0,
            limits: self.limits(),
            totals,
            findings,
            flags: events.filter(|event| event.kind.needs_review()).cloned().collect(),
            audio: self.transcript.and_then(|transcript| transcript.audio.clone()),
            speech: None,
            language_model: self.subtitles.language_model.clone(),
            cues: reports,
        }
    }

    fn limits(&self) -> CueLimits {
        let (rules, profile) = (&self.rules, &self.rules.profile);
        CueLimits {
            line_width: profile.line_width,
            max_lines: rules.max_lines(),
            reading_speed: rules.reading_speed,
            min_duration: rules.duration(profile.min_duration).seconds(),
            max_duration: rules.duration(profile.max_duration).seconds(),
            min_gap: rules.duration(profile.min_gap).seconds(),
            colours: profile.colours,
            strategy: rules.strategy,
        }
    }

    fn check_lines(&self, lengths: &[usize], find: &mut impl FnMut(Rule, String)) {
        let (width, count) = (self.rules.profile.line_width, self.rules.max_lines());
        for (length, number) in lengths.iter().zip(1..).filter(|&(&length, _)| length > width) {
            find(Rule::LineLength, format!("line {number} has {length} characters, over {width}"));
        }
        if lengths.len() > count {
            find(Rule::LineCount, format!("{} lines, over {count}", lengths.len()));
        }
        if let &[first, second] = lengths
            && self.rules.is_unbalanced(first, second)
        {
            find(Rule::LineBalance, format!("lines of {first} and {second} characters"));
        }
    }

    /// Checks that the break after each line, the last one included, does not split a unit of sense.
    fn check_breaks(&self, cue: &Cue, lines: &[String], next: Option<&Cue>, find: &mut impl FnMut(Rule, String)) {
        if cue.kind != CueKind::Speech {
            return;
        }
        let language = Language::of(&self.subtitles.language);
        let next = next.filter(|next| next.kind == CueKind::Speech).and_then(|next| next.lines.first()).map(Line::text);
        for (before, after) in lines.iter().zip(lines.iter().skip(1).chain(&next)) {
            let (left, right) = (before.rsplit(' ').next().unwrap_or(before), after.split(' ').next().unwrap_or(after));
            // A dash opens another speaker's turn.
            if let Some(bond) = language.bond(left, right).filter(|_| !right.starts_with(['-', '–', '—'])) {
                find(Rule::UnitOfSense, format!("the break in \"{left} / {right}\" separates {bond}"));
            }
        }
    }

    /// Checks how long the cue lasts, and whether that is long enough to read it.
    fn check_length(&self, cue: &Cue, find: &mut impl FnMut(Rule, String)) {
        let (rules, profile) = (&self.rules, &self.rules.profile);
        let (duration, characters) = (cue.duration(), cue.characters());
        if duration <= Duration::ZERO {
            return find(Rule::TimeOrder, "does not end after it starts".into());
        }
        if rules.is_under(duration, profile.min_duration) {
            let least = seconds(rules.duration(profile.min_duration));
            find(Rule::MinDuration, format!("lasts {}, under {least}", seconds(duration)));
        }
        if rules.is_over(duration, profile.max_duration) {
            let most = seconds(rules.duration(profile.max_duration));
            find(Rule::MaxDuration, format!("lasts {}, over {most}", seconds(duration)));
        }
        if rules.is_too_fast(characters, duration) {
            find(Rule::ReadingSpeed, format!("{:.1} characters a second, over {}", speed(cue), rules.reading_speed));
        }
        if let Some(allowed) = rules.table_allows(duration).filter(|&allowed| characters > allowed) {
            let duration = seconds(duration);
            find(Rule::ReadingTable, format!("{characters} characters in {duration}, over the table's {allowed}"));
        }
    }

    /// Checks the cue's times against the programme's start and end, the shot changes, and `latest`: of the earlier
    /// cues, the one that ends last.
    fn check_timing(&self, cue: &Cue, latest: Option<&Cue>, find: &mut impl FnMut(Rule, String)) {
        let (rules, profile) = (&self.rules, &self.rules.profile);
        match latest.map(|latest| (cue.start - latest.end, &latest.id)) {
            Some((gap, id)) if gap < Duration::ZERO => {
                find(Rule::Overlap, format!("starts {} before {id} ends", seconds(gap * -1)));
            }
            Some((gap, id)) if rules.is_under(gap, profile.min_gap) => {
                let least = seconds(rules.duration(profile.min_gap));
                find(Rule::Gap, format!("starts {} after {id}, under {least}", seconds(gap)));
            }
            _ => {}
        }
        if rules.is_under(cue.start - Time::ZERO, profile.start_margin) {
            let margin = seconds(rules.duration(profile.start_margin));
            find(Rule::Margin, format!("starts in the programme's first {margin}"));
        }
        let programme = self.transcript.and_then(|transcript| transcript.duration);
        let time_left = programme.map(|length| Time::ZERO + length - cue.end);
        if let Some(time_left) = time_left.filter(|&time_left| rules.is_under(time_left, Length::Frames(0))) {
            find(Rule::PastEnd, format!("ends {} after the programme", seconds(time_left * -1)));
        } else if time_left.is_some_and(|time_left| rules.is_under(time_left, profile.end_margin)) {
            let margin = seconds(rules.duration(profile.end_margin));
            find(Rule::Margin, format!("ends in the programme's last {margin}"));
        }
        if let Some(shot) = rules.missed_shot(cue, &self.shots) {
            find(Rule::ShotChange, format!("starts or ends just off the cut at {shot}"));
        }
    }

    fn totals(&self, cues: &[&Cue], reports: &[CueReport], overall: &[Finding]) -> Totals {
        let all = || reports.iter().flat_map(|report| &report.findings).chain(overall);
        let mut findings = BTreeMap::new();
        all().for_each(|finding| *findings.entry(finding.rule).or_default() += 1);
        let lines = || cues.iter().flat_map(|cue| &cue.lines);
        let percent = |part: usize, whole: usize| hundredths(100.0 * part as f64 / whole.max(1) as f64);
        let fast = cues.iter().filter(|cue| is_faster_than(THESIS_READING_SPEED, cue.characters(), cue.duration()));
        let is_french = language::primary(&self.subtitles.language) == "fr";
        let speech = cues.iter().copied().filter(|cue| is_french && cue.kind == CueKind::Speech);
        Totals {
            cues: cues.len(),
            lines: lines().count(),
            errors: all().filter(|finding| finding.hard).count(),
            warnings: all().filter(|finding| !finding.hard).count(),
            findings,
            cpl_over_36: percent(lines().filter(|line| line.width() > THESIS_LINE_WIDTH).count(), lines().count()),
            cps_over_15: self.is_timed.then(|| percent(fast.count(), cues.len())),
            flesch: flesch::reading_ease(speech).map(hundredths),
        }
    }
}

fn speed(cue: &Cue) -> f64 {
    cue.characters() as f64 / cue.duration().seconds()
}

fn seconds(duration: Duration) -> String {
    format!("{} s", duration.millis() as f64 / 1000.0)
}
