//! Correcting subtitles, and approving them.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::json;
use utoipa::ToSchema;
use uuid::Uuid;

use super::reading::{off_thread, translated};
use super::{Caller, Job, Problem, ProblemCode, Service, stored};
use crate::check::Report;
use crate::error::{Error, Result};
use crate::formats::{self, Format, json};
use crate::store::{Revision, Scope};
use crate::text::encoding;
use crate::timeline::Subtitles;

#[derive(Serialize, ToSchema)]
pub struct Revisions {
    /// Oldest first.
    pub revisions: Vec<Revision>,
}

/// The request's `If-Match` header: the change applies only if the latest revision is one of these.
pub enum Expected {
    Any,
    OneOf(Vec<i32>),
}

impl Expected {
    fn check(&self, latest: i32) -> Result<(), Problem> {
        match self {
            Self::OneOf(numbers) if !numbers.contains(&latest) => {
                Err(ProblemCode::Stale.because(format_args!("If-Match: the latest revision is \"{latest}\"")))
            }
            _ => Ok(()),
        }
    }
}

impl Service {
    pub async fn revisions(&self, caller: &Caller, id: Uuid) -> Result<Revisions, Problem> {
        caller.require(Scope::Read)?;
        self.row(id).await?;
        Ok(Revisions { revisions: self.store.revisions(id).await? })
    }

    /// The report that Subtitles JSON would get as this job's next revision.
    pub async fn check_draft(&self, caller: &Caller, id: Uuid, draft: Vec<u8>) -> Result<Report, Problem> {
        let (row, latest) = self.subtitled(caller, id).await?;
        let before = self.revision(id, latest).await?;
        self.report_on(&row, move || read_draft(&draft, &before)).await.map(translated)
    }

    /// Saves a corrected revision, and returns the job and the revision's number. A revision may break limits, since
    /// work in progress is worth saving.
    pub async fn save_revision(
        &self,
        caller: &Caller,
        id: Uuid,
        expected: &Expected,
        draft: Vec<u8>,
    ) -> Result<(Job, i32), Problem> {
        caller.require(Scope::Review)?;
        let (row, base) = self.subtitled(caller, id).await?;
        expected.check(base)?;
        let before = self.revision(id, base).await?;
        let json = off_thread(move || {
            let subtitles = read_draft(&draft, &before)?;
            // Subtitles that cannot be written as TTML could never be delivered, so they are refused now.
            formats::write(&subtitles, Format::Ttml, row.options.ttml_dialect.unwrap_or_default())?;
            serde_json::to_string(&subtitles).map_err(Error::internal)
        });
        if !self.store.add_revision(id, base, &json.await?, &caller.name).await? {
            return Err(overtaken());
        }
        tracing::info!(job_id = %id, revision = base + 1, key = caller.name, "revision saved");
        Ok((self.document(id).await?, base + 1))
    }

    /// Approves the latest revision, and delivers it unless the receiver already has it or is getting it.
    pub async fn approve(&self, caller: &Caller, id: Uuid, expected: &Expected) -> Result<Job, Problem> {
        caller.require(Scope::Review)?;
        let (row, revision) = self.subtitled(caller, id).await?;
        expected.check(revision)?;
        let json = self.revision(id, revision).await?;
        let pairs = self.pair_revision(&row, json.clone());
        let report = self.report_on(&row, move || stored(&json)).await?;
        if let Some(first) = first_hard_finding(&report) {
            let detail = format!("revision {revision} breaks hard limits ({} in all), {first}", report.totals.errors);
            return Err(ProblemCode::LimitBroken.because(detail));
        }
        let (ttml, pairs) = (self.ttml(&row, revision).await?, pairs.await?);
        if !self.store.approve(id, revision, &caller.name, &ttml, pairs.as_ref()).await? {
            return Err(overtaken());
        }
        tracing::info!(job_id = %id, revision, key = caller.name, "revision approved");
        // The approval stands even if its figures cannot be stored. Approving again, or rating, stores them.
        if let Err(problem) = self.record_review(&row, revision).await {
            tracing::warn!(job_id = %id, error = %problem, "the review's figures were not stored");
        }
        self.document(id).await
    }
}

fn first_hard_finding(report: &Report) -> Option<String> {
    let overall = report.findings.iter().map(|finding| (None, finding));
    let on_cues = report.cues.iter().flat_map(|cue| cue.findings.iter().map(move |finding| (Some(cue), finding)));
    let (cue, finding) = overall.chain(on_cues).find(|(_, finding)| finding.hard)?;
    let place = cue.map(|cue| format!(" in cue {} at {}", cue.id, cue.start)).unwrap_or_default();
    Some(format!("first{place}: {}: {}", finding.rule, finding.message))
}

/// Reads corrected Subtitles JSON. An unknown key is refused, since what it meant would be lost.
/// A top-level key that is left out, such as `language`, keeps its value from `before`, the stored revision.
fn read_draft(bytes: &[u8], before: &str) -> Result<Subtitles> {
    let mut draft = json::read_subtitles(bytes)?;
    let (text, mut unknown) = (encoding::decode(bytes)?, None);
    let note = |path: serde_ignored::Path| _ = unknown.get_or_insert_with(|| path.to_string());
    serde_ignored::deserialize::<_, _, Subtitles>(&mut serde_json::Deserializer::from_str(&text), note)
        .map_err(Error::invalid)?;
    if let Some(path) = unknown {
        return Err(Error::invalid(format_args!("{path:.200}: no such key in Subtitles JSON")));
    }

    let mut cues = std::mem::take(&mut draft.cues);
    let mut ids = HashSet::new();
    if let Some(cue) = cues.iter().find(|cue| !ids.insert(&cue.id)) {
        return Err(Error::invalid(format_args!("two cues have the id {:.64}", cue.id)));
    }
    cues.sort_by_key(|cue| cue.start);

    let given: HashMap<String, Option<IgnoredAny>> = serde_json::from_str(&text).map_err(Error::invalid)?;
    let (mut head, earlier) = (json!(draft), json!(Subtitles { cues: Vec::new(), ..stored(before)? }));
    for (key, value) in earlier.as_object().into_iter().flatten() {
        if given.get(key).is_none_or(Option::is_none) {
            head[key] = value.clone();
        }
    }
    Ok(Subtitles { cues, ..serde_json::from_value(head).map_err(Error::internal)? })
}

fn overtaken() -> Problem {
    ProblemCode::Stale.because("another revision was saved meanwhile")
}
