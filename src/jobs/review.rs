//! Correcting subtitles, and approving them.

use std::collections::HashSet;

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::reading::off_thread;
use super::{Caller, Job, Problem, ProblemCode, Service, stored};
use crate::check::Report;
use crate::error::{Error, Result};
use crate::formats::{self, Format, json};
use crate::store::{Revision, Scope};
use crate::timeline::Subtitles;

#[derive(Serialize, ToSchema)]
pub struct Revisions {
    /// Oldest first.
    pub revisions: Vec<Revision>,
}

/// The revisions that a client will have its change apply to.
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
        let (row, _) = self.subtitled(caller, id).await?;
        self.report_on(&row, move || read_draft(&draft)).await
    }

    /// A revision may break limits, since work in progress is worth saving. Gives the job, and the new revision.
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
            let (mut subtitles, before) = (read_draft(&draft)?, stored::<Subtitles>(&before)?);
            subtitles.frame_rate = subtitles.frame_rate.or(before.frame_rate);
            subtitles.start_timecode = subtitles.start_timecode.or(before.start_timecode);
            // What could never be delivered is refused now.
            formats::write(&subtitles, Format::Ttml, row.options.ttml_dialect.unwrap_or_default())?;
            serde_json::to_string(&subtitles).map_err(Error::internal)
        });
        if !self.store.add_revision(id, base, &json.await?, &caller.name).await? {
            return Err(overtaken());
        }
        tracing::info!(job_id = %id, revision = base + 1, key = caller.name, "revision saved");
        Ok((self.document(id).await?, base + 1))
    }

    /// Approves the latest revision. Approving it again changes nothing, and sends nothing.
    pub async fn approve(&self, caller: &Caller, id: Uuid, expected: &Expected) -> Result<Job, Problem> {
        caller.require(Scope::Review)?;
        let (row, revision) = self.subtitled(caller, id).await?;
        expected.check(revision)?;
        let json = self.revision(id, revision).await?;
        let pairs = self.pair_revision(&row, json.clone());
        let report = self.report_on(&row, move || stored(&json)).await?;
        let broken = report.cues.iter().find_map(|cue| Some((cue, cue.findings.iter().find(|finding| finding.hard)?)));
        if let Some((cue, finding)) = broken {
            return Err(ProblemCode::LimitBroken.because(format_args!(
                "revision {revision} breaks hard limits ({} in all), first in cue {} at {}: {}: {}",
                report.totals.errors, cue.id, cue.start, finding.rule, finding.message
            )));
        }
        let ttml = self.subtitles(caller, id, Some(revision), Format::Ttml).await?.bytes;
        let pairs = pairs.await?;
        if !self.store.approve(id, revision, &caller.name, &String::from_utf8_lossy(&ttml), pairs.as_ref()).await? {
            return Err(overtaken());
        }
        tracing::info!(job_id = %id, revision, key = caller.name, "revision approved");
        self.document(id).await
    }
}

fn read_draft(bytes: &[u8]) -> Result<Subtitles> {
    let mut subtitles = json::read_subtitles(bytes)?;
    let mut ids = HashSet::new();
    if let Some(cue) = subtitles.cues.iter().find(|cue| !ids.insert(&cue.id)) {
        return Err(Error::invalid(format_args!("two cues have the id {:.64}", cue.id)));
    }
    subtitles.cues.sort_by_key(|cue| cue.start);
    Ok(subtitles)
}

fn overtaken() -> Problem {
    ProblemCode::Stale.because("another revision was saved meanwhile")
}
