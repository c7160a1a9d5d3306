//! Reads and lists jobs, and fetches their subtitles, Transcripts, reports and deliveries.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Caller, Job, Problem, ProblemCode, Service};
use crate::check::{self, Report};
use crate::conform;
use crate::error::{Error, Result};
use crate::formats::{self, Format};
use crate::messages::Locale;
use crate::outbound::redact;
use crate::settings::JobSettings;
use crate::store::{Delivery, Gauges, JobFilter, JobRow, Scope};
use crate::timeline::{Subtitles, Transcript};

const DEFAULT_PAGE: u16 = 50;
const LARGEST_PAGE: u16 = 500;

#[derive(Serialize, ToSchema)]
pub struct JobPage {
    /// Newest first.
    pub jobs: Vec<Job>,
    /// The `cursor` of the next page, or null on the last.
    pub next: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Deliveries {
    /// Oldest first.
    pub deliveries: Vec<Delivery>,
}

/// Which revision of a job's subtitles a client asks for.
#[derive(Clone, Copy, Default, serde::Deserialize)]
#[serde(try_from = "String")]
pub enum WhichRevision {
    #[default]
    Latest,
    /// The latest one that was approved.
    Approved,
    Number(i32),
}

impl TryFrom<String> for WhichRevision {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.as_str() {
            "approved" => Ok(Self::Approved),
            number => number.parse().map(Self::Number).map_err(|_| "expected a number or `approved`"),
        }
    }
}

pub struct SubtitleFile {
    pub revision: i32,
    pub bytes: Vec<u8>,
}

impl Service {
    pub async fn job(&self, caller: &Caller, id: Uuid) -> Result<Job, Problem> {
        caller.require(Scope::Read)?;
        self.document(id).await
    }

    pub async fn jobs(&self, caller: &Caller, filter: &JobFilter) -> Result<JobPage, Problem> {
        caller.require(Scope::Read)?;
        let limit = filter.limit.unwrap_or(DEFAULT_PAGE);
        if !(1..=LARGEST_PAGE).contains(&limit) {
            return Err(
                ProblemCode::Invalid.because(format_args!("limit: {limit} is not between 1 and {LARGEST_PAGE}"))
            );
        }
        if [&filter.search, &filter.external_id, &filter.genre, &filter.feed]
            .into_iter()
            .flatten()
            .any(|text| text.contains('\0'))
        {
            return Err(ProblemCode::Invalid.because("a filter holds a NUL character"));
        }
        let bad_cursor = || ProblemCode::Invalid.because("cursor: this is not the `next` of a page");
        let after = filter.cursor.as_deref().map(|cursor| read_cursor(cursor).ok_or_else(bad_cursor)).transpose()?;
        let mut rows = self.store.jobs(filter, after, i64::from(limit) + 1).await?;
        let more = rows.len() > limit.into();
        rows.truncate(limit.into());
        let next = rows.last().filter(|_| more).map(write_cursor);
        Ok(JobPage { jobs: self.documents(rows).await?, next })
    }

    pub async fn queue(&self, caller: &Caller) -> Result<Gauges, Problem> {
        caller.require(Scope::Read)?;
        Ok(self.store.gauges().await?)
    }

    pub async fn subtitles(
        &self,
        caller: &Caller,
        id: Uuid,
        which: WhichRevision,
        format: Format,
    ) -> Result<SubtitleFile, Problem> {
        let (row, latest) = self.subtitled(caller, id).await?;
        let revision = match which {
            WhichRevision::Latest => latest,
            WhichRevision::Number(number) => number,
            WhichRevision::Approved => {
                row.approved_revision.ok_or_else(|| ProblemCode::Conflict.because("no revision is approved"))?
            }
        };
        Ok(SubtitleFile { revision, bytes: self.write(&row, revision, format).await? })
    }

    async fn write(&self, row: &JobRow, revision: i32, format: Format) -> Result<Vec<u8>, Problem> {
        let json = self.revision(row.id, revision).await?;
        let dialect = self
            .settings(row)
            .await
            .map_or(row.options.ttml_dialect.unwrap_or_default(), |settings| settings.ttml_dialect());
        Ok(off_thread(move || formats::write(&stored::<Subtitles>(&json)?, format, dialect)).await?)
    }

    /// A revision's TTML, as it is delivered.
    pub(super) async fn ttml(&self, row: &JobRow, revision: i32) -> Result<String, Problem> {
        Ok(String::from_utf8(self.write(row, revision, Format::Ttml).await?).map_err(Error::internal)?)
    }

    /// The settings that a job's subtitles were made with.
    pub(super) async fn settings(&self, row: &JobRow) -> Result<JobSettings> {
        match self.store.saved_settings(row.id).await? {
            Some(saved) => saved.restore(row.options.0.clone()),
            None => JobSettings::resolve(row.options.0.clone(), &self.config),
        }
    }

    /// Transcript JSON. A job has it from the end of recognition, even if captioning then fails.
    pub async fn transcript(&self, caller: &Caller, id: Uuid) -> Result<String, Problem> {
        caller.require(Scope::Read)?;
        let row = self.row(id).await?;
        self.store.transcript(id).await?.ok_or_else(|| not_there(&row, "Transcript"))
    }

    pub async fn report(&self, caller: &Caller, id: Uuid) -> Result<Report, Problem> {
        let (row, latest) = self.subtitled(caller, id).await?;
        let json = self.revision(id, latest).await?;
        self.report_on(&row, move || stored(&json)).await.map(translated)
    }

    /// Checks subtitles against the job's profile. The closure `subtitles` runs on a blocking thread, since parsing may
    /// be slow.
    pub(super) async fn report_on(
        &self,
        row: &JobRow,
        subtitles: impl FnOnce() -> Result<Subtitles> + Send + 'static,
    ) -> Result<Report, Problem> {
        let transcript = self.store.transcript(row.id).await?;
        let settings = self.settings(row).await?;
        let removed = self.store.removed_cues(row.id).await?;
        Ok(off_thread(move || {
            let transcript = transcript.as_deref().map(stored::<Transcript>).transpose()?;
            // Only subtitles that came with the job are compared with the speech. Cartouche's own are made from it.
            // `removed` is `Some`, even if empty, only for such subtitles.
            let (Some(removed), Some(transcript)) = (removed, &transcript) else {
                return Ok(check::report(&subtitles()?, transcript.as_ref(), &settings));
            };
            let mut report = conform::check(&subtitles()?, transcript, &settings);
            conform::note_removed(&mut report, &stored::<Vec<_>>(&removed)?);
            Ok(report)
        })
        .await?)
    }

    pub async fn deliveries(&self, caller: &Caller, id: Uuid) -> Result<Deliveries, Problem> {
        caller.require(Scope::Read)?;
        self.row(id).await?;
        let mut deliveries = self.store.deliveries(id).await?;
        for delivery in &mut deliveries {
            delivery.url = redact(&delivery.url);
            let errors = delivery.attempts.iter_mut().filter_map(|attempt| attempt.error.as_mut());
            errors.for_each(|error| Locale::current().translate(error));
        }
        Ok(Deliveries { deliveries })
    }

    /// A job that has subtitles, and the number of its latest revision.
    pub(super) async fn subtitled(&self, caller: &Caller, id: Uuid) -> Result<(JobRow, i32), Problem> {
        caller.require(Scope::Read)?;
        let row = self.row(id).await?;
        let revision = row.revision.ok_or_else(|| not_there(&row, "subtitles"))?;
        Ok((row, revision))
    }

    pub(super) async fn revision(&self, id: Uuid, number: i32) -> Result<String, Problem> {
        let missing = || ProblemCode::NotFound.because(format_args!("the job has no revision {number}"));
        self.store.subtitles(id, number).await?.ok_or_else(missing)
    }
}

/// The report with its findings in the client's language.
pub(super) fn translated(mut report: Report) -> Report {
    let on_cues = report.cues.iter_mut().flat_map(|cue| &mut cue.findings);
    for finding in report.findings.iter_mut().chain(on_cues) {
        Locale::current().translate(&mut finding.message);
    }
    report
}

/// Reads JSON that Cartouche itself stored.
pub fn stored<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| Error::internal(format_args!("stored JSON: {error}")))
}

pub(super) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
}

fn not_there(row: &JobRow, what: &str) -> Problem {
    ProblemCode::Conflict.because(format_args!("the job has no {what}: its status is {}", row.status))
}

fn write_cursor(row: &JobRow) -> String {
    format!("{:x}-{}", row.created_at.timestamp_micros(), row.id.simple())
}

fn read_cursor(cursor: &str) -> Option<(DateTime<Utc>, Uuid)> {
    let (micros, id) = cursor.split_once('-')?;
    Some((DateTime::from_timestamp_micros(i64::from_str_radix(micros, 16).ok()?)?, id.parse().ok()?))
}
