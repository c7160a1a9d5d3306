//! Stores each job's training pairs (stretches of speech, each with its subtitles), and assigns its programme to the
//! training or the test split. Copies of one programme get the same split, so that test data is not trained on.

use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Lease, Store};
use crate::corpus::{About, CORPUS_VERSION, NearDuplicateIndex, Origin, Paired, Sketch, Split, Summary, read_summary};
use crate::error::{Error, Result};
use crate::settings::Strategy;

/// The key of the advisory lock that is held while a split is chosen. It is "split" in ASCII.
const SPLIT_LOCK: i64 = 0x73_706c_6974;

pub struct NewPairs {
    pub origin: Origin,
    pub genre: String,
    pub strategy: Strategy,
    /// The pairs, or why there are none.
    pub paired: Result<Paired>,
}

/// What came of pairing a job's Transcript with its reference, or else with its approved revision.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Pairing {
    pub origin: Origin,
    pub pairs: usize,
    /// Segments whose speech and subtitles differ by over 40%.
    pub filtered: usize,
    pub split: Option<Split>,
    /// Why there are no pairs.
    pub error: Option<String>,
}

/// Replaces the job's pairs, and returns them as JSON Lines if it has any. The caller has locked the job's row.
pub(super) async fn save(connection: &mut PgConnection, job: Uuid, new: &NewPairs) -> Result<Option<String>> {
    let mut pairing = Pairing { origin: new.origin, pairs: 0, filtered: 0, split: None, error: None };
    let mut records = None;
    match &new.paired {
        Ok(paired) => {
            let (programme, split) = place(connection, job, &new.genre, &paired.sketch).await?;
            let about = About {
                version: CORPUS_VERSION,
                programme: programme.to_string(),
                split,
                origin: new.origin,
                source_kind: paired.source_kind,
                language: paired.language.clone(),
                genre: new.genre.clone(),
                strategy: new.strategy,
            };
            records = Some(about.records(&paired.pairs));
            let query = sqlx::query(
                "INSERT INTO pairs (job_id, programme, genre, split, sketch, summary, body)
                 VALUES ($1, $2, $3, $4, $5, $6, $7)
                 ON CONFLICT (job_id) DO UPDATE SET sketch = $5, summary = $6, body = $7, made_at = now()",
            );
            let summary = serde_json::to_string(&paired.summary(about)).map_err(Error::internal)?;
            let query = query.bind(job).bind(programme).bind(&new.genre).bind(Json(split)).bind(&paired.sketch.0);
            query.bind(summary).bind(&paired.pairs).execute(&mut *connection).await?;
            (pairing.pairs, pairing.filtered, pairing.split) =
                (paired.counts.pairs, paired.counts.filtered, Some(split));
        }
        Err(error) => {
            sqlx::query("DELETE FROM pairs WHERE job_id = $1").bind(job).execute(&mut *connection).await?;
            pairing.error = Some(error.to_string());
        }
    }
    let query = sqlx::query("UPDATE jobs SET pairing = $2, split = coalesce($3, split) WHERE id = $1");
    query.bind(job).bind(Json(&pairing)).bind(pairing.split.map(Json)).execute(connection).await?;
    Ok(records)
}

/// The job's programme id and its split. The split is the job's own if it has one, or else that of another job for the
/// same programme or a near-duplicate (found by its MinHash `sketch`), or else the one that `Split::next` chooses.
async fn place(connection: &mut PgConnection, job: Uuid, genre: &str, sketch: &Sketch) -> Result<(Uuid, Split)> {
    sqlx::query("SELECT pg_advisory_xact_lock($1)").bind(SPLIT_LOCK).execute(&mut *connection).await?;
    let query = sqlx::query_as("SELECT coalesce(root_id, id), split FROM jobs WHERE id = $1");
    let (programme, own): (Uuid, Option<Json<Split>>) = query.bind(job).fetch_one(&mut *connection).await?;
    if let Some(Json(split)) = own {
        return Ok((programme, split));
    }
    let query = sqlx::query_as(
        "SELECT programme, split, sketch FROM pairs WHERE programme = $1 OR sketch && $2 ORDER BY made_at DESC",
    );
    let near: Vec<(Uuid, Json<Split>, Vec<i64>)> =
        query.bind(programme).bind(&sketch.0).fetch_all(&mut *connection).await?;
    let mut near_duplicates = NearDuplicateIndex::default();
    near.iter().enumerate().for_each(|(number, other)| near_duplicates.add(&Sketch(other.2.clone()), number));
    let same = near.iter().position(|other| other.0 == programme).or(near_duplicates.alike(sketch).first().copied());
    if let Some(number) = same {
        return Ok((programme, near[number].1.0));
    }
    let query = sqlx::query_as("SELECT DISTINCT ON (programme) split, genre = $1 FROM pairs");
    let others: Vec<(Json<Split>, bool)> = query.bind(genre).fetch_all(connection).await?;
    Ok((programme, Split::next(others.into_iter().map(|(split, is_peer)| (split.0, is_peer)))))
}

impl Store {
    /// Stores a fetched reference (the programme's professional subtitles), so that a later attempt does not depend on
    /// a link that expires.
    pub async fn attach_reference(&self, lease: Lease, bytes: &[u8]) -> Result<()> {
        let mut transaction = self.fenced(lease).await?;
        let query = sqlx::query("UPDATE jobs SET reference = $2 WHERE id = $1");
        query.bind(lease.job).bind(bytes).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// The job's pairs as JSON Lines.
    pub async fn records(&self, job: Uuid) -> Result<Option<String>> {
        let query = sqlx::query_as::<_, (String, String)>("SELECT summary, body FROM pairs WHERE job_id = $1");
        let row = query.bind(job).fetch_optional(&self.pool).await?;
        row.map(|(summary, pairs)| Ok(read_summary::<Summary>(&summary)?.about.records(&pairs))).transpose()
    }

    /// Each job that has pairs. Those with a reference come first, and then the newest.
    pub async fn paired_jobs(&self) -> Result<Vec<(Uuid, Summary)>> {
        let query = sqlx::query_as::<_, (Uuid, String)>("SELECT job_id, summary FROM pairs ORDER BY made_at DESC");
        let rows = query.fetch_all(&self.pool).await?.into_iter();
        let mut jobs = rows.map(|(job, summary)| Ok((job, read_summary(&summary)?))).collect::<Result<Vec<_>>>()?;
        jobs.sort_by_key(|(_, summary): &(Uuid, Summary)| summary.about.origin == Origin::Revision);
        Ok(jobs)
    }
}
