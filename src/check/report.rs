//! What a check finds, in the form that the API and `check --json` give.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use crate::settings::{Rule, Strategy};
use crate::timeline::{AudioChoice, Event, Flag, LanguageModelUse, Time};

/// How subtitles measure against a profile.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Report {
    pub profile: String,
    /// Whether no hard limit is broken.
    pub passed: bool,
    pub limits: CueLimits,
    pub totals: Totals,
    /// What is wrong with the subtitles as a whole. The findings on a cue are under `cues`.
    pub findings: Vec<Finding>,
    /// Stretches of the programme that someone must listen to: `unrecognised`, `doubtful`, `damaged`, `overlap`,
    /// or a `sound` that has no cue.
    pub flags: Vec<Event>,
    /// The tracks and channels that were recognised.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audio: Option<AudioChoice>,
    /// How subtitles that were made elsewhere stand against the speech.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speech: Option<SpeechReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language_model: Option<LanguageModelUse>,
    /// In order of time.
    pub cues: Vec<CueReport>,
}

impl Report {
    /// Adds a finding to the cue that starts at a time, or with `None` to the subtitles as a whole.
    pub fn add(&mut self, at: Option<Time>, finding: Finding) {
        *if finding.hard { &mut self.totals.errors } else { &mut self.totals.warnings } += 1;
        *self.totals.findings.entry(finding.rule).or_default() += 1;
        self.passed &= !finding.hard;
        let index = at.map(|at| self.cues.partition_point(|cue| cue.start < at));
        let cue = index.and_then(|index| self.cues.get_mut(index));
        cue.map_or(&mut self.findings, |cue| &mut cue.findings).push(finding);
    }
}

#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct SpeechReport {
    /// Whether the subtitles are this programme's. If not, the other fields mean nothing.
    pub matches: bool,
    /// Whether the subtitles are in another language, so that only their times were compared.
    pub by_voice_activity: bool,
    pub sync: SyncFault,
    /// What the cues' times must be multiplied by.
    pub speed: f64,
    /// The runs of cues that are out of sync.
    pub stretches: Vec<LateStretch>,
    /// The speech that has no subtitles.
    pub missing: Vec<MissingSpeech>,
}

/// How the offset between cues and speech behaves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SyncFault {
    #[default]
    InSync,
    Constant,
    Drifts,
    Jumps,
    Wanders,
}

/// A run of cues that are out of sync. Times are those of the subtitle file.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct LateStretch {
    pub start: Time,
    pub end: Time,
    /// The median time by which the cues follow their speech, in seconds. Negative if they are early.
    pub late: f64,
}

/// A passage of speech that has no subtitles. Times are those of the programme.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct MissingSpeech {
    pub start: Time,
    pub end: Time,
    pub words: usize,
}

/// The main figures that cues were checked against, for an editor to show. Lengths of time are in seconds.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct CueLimits {
    pub line_width: usize,
    pub max_lines: usize,
    /// Characters a second.
    pub reading_speed: f64,
    pub min_duration: f64,
    pub max_duration: f64,
    pub min_gap: f64,
    /// Whether the profile uses colours.
    pub colours: bool,
    pub strategy: Strategy,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Totals {
    pub cues: usize,
    pub lines: usize,
    /// Findings that break a hard limit.
    pub errors: usize,
    /// The other findings.
    pub warnings: usize,
    /// The number of findings for each rule that has any.
    #[schema(value_type = BTreeMap<String, usize>)]
    pub findings: BTreeMap<Rule, usize>,
    /// The percentage of lines over 36 characters.
    pub cpl_over_36: f64,
    /// The percentage of cues over 15 characters a second. Null for text with no times.
    pub cps_over_15: Option<f64>,
    /// Flesch reading ease of the speech, from about 0 (hard) to 100 (easy). Null unless it is French.
    pub flesch: Option<f64>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct CueReport {
    pub id: String,
    pub start: Time,
    pub end: Time,
    pub lines: Vec<String>,
    /// Each line's length, as the profile counts it.
    pub line_lengths: Vec<usize>,
    /// Characters a second. Null for a cue that lasts no time.
    pub reading_speed: Option<f64>,
    pub findings: Vec<Finding>,
    /// What captioning noted about the cue.
    pub flags: Vec<Flag>,
    /// The estimated probability that the cue's words need correcting, from 0 to 1. Null without recognised words.
    pub doubt: Option<f64>,
    /// Whether the cue is among those that a reviewer should hear first.
    pub doubtful: bool,
    /// The Transcript words in the cue that are likeliest to be wrong.
    pub doubtful_words: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Finding {
    pub rule: Rule,
    /// Whether the rule is one of the profile's hard limits.
    pub hard: bool,
    pub message: String,
}

/// Reports give their measures to two decimals.
pub fn hundredths(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}
