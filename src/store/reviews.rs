//! Stores a review for each approved job: how much of the first draft was changed, how it was rated, and the corrected
//! names and speakers' colours (`SeriesMemory`) to suggest for later programmes of the series.

use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use utoipa::ToSchema;
use uuid::Uuid;

use super::Store;
use crate::error::Result;
use crate::timeline::Colour;

/// The names and speakers suggested for a series come from this many of its latest reviews.
const REMEMBERED_REVIEWS: i64 = 200;

/// How much of a first draft was changed before it was approved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, sqlx::FromRow, ToSchema)]
pub struct Changes {
    /// The words of the first draft.
    pub words: i64,
    /// Words replaced, added or removed. A change of case or punctuation counts.
    pub changed_words: i64,
    /// The cues of the first draft.
    pub cues: i64,
    /// Cues added or removed, or with other text, lines, times, colours or place.
    pub changed_cues: i64,
}

/// Marks for a first draft, from 1 (bad) to 5 (very good), on the criteria of Buet's thesis, section 6.3.2.2.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rating {
    #[schema(minimum = 1, maximum = 5)]
    pub spelling: f64,
    #[schema(minimum = 1, maximum = 5)]
    pub punctuation: f64,
    /// The subtitles mean what was said.
    #[schema(minimum = 1, maximum = 5)]
    pub meaning: f64,
    /// All that was said is subtitled.
    #[schema(minimum = 1, maximum = 5)]
    pub completeness: f64,
    /// The amount of text on screen, and its speed.
    #[schema(minimum = 1, maximum = 5)]
    pub readability: f64,
    /// The breaks between cues and lines.
    #[schema(minimum = 1, maximum = 5)]
    pub segmentation: f64,
}

impl Rating {
    pub const CRITERIA: [&str; 6] =
        ["spelling", "punctuation", "meaning", "completeness", "readability", "segmentation"];

    /// The six marks, in the order of `CRITERIA`.
    pub fn marks(&self) -> [f64; 6] {
        [self.spelling, self.punctuation, self.meaning, self.completeness, self.readability, self.segmentation]
    }
}

/// The sums over the approved jobs of one genre.
#[derive(Serialize, sqlx::FromRow, ToSchema)]
pub struct GenreReviews {
    pub genre: String,
    /// Jobs that were approved.
    pub programmes: i64,
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub changes: Changes,
    /// Those of them that were rated.
    pub rated: i64,
    /// The mean marks. Null if no job was rated.
    #[sqlx(json(nullable))]
    pub ratings: Option<Rating>,
}

/// The names that reviewers corrected in a series, and its speakers' colours. They are offered to reviewers, and never
/// applied automatically.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SeriesMemory {
    pub names: Vec<CorrectedName>,
    pub speakers: Vec<KnownSpeaker>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CorrectedName {
    /// The name as the first draft had it.
    pub from: String,
    pub to: String,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct KnownSpeaker {
    pub name: String,
    pub colour: Colour,
}

pub struct NewReview<'a> {
    pub revision: i32,
    pub genre: &'a str,
    pub series: Option<&'a str>,
    pub changes: Changes,
    pub memory: SeriesMemory,
}

impl Store {
    /// Stores a job's review. It replaces the review of an earlier revision, but keeps the rating.
    pub async fn save_review(&self, job: Uuid, review: NewReview<'_>) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO reviews (job_id, revision, genre, series, words, changed_words, cues, changed_cues, memory)
             SELECT id, $2, $3, folded($4), $5, $6, $7, $8, $9 FROM jobs WHERE id = $1
             ON CONFLICT (job_id) DO UPDATE SET revision = $2, changed_words = $6, changed_cues = $8, memory = $9,
                                                words = $5, cues = $7, reviewed_at = now()
             WHERE reviews.revision < $2",
        );
        let Changes { words, changed_words, cues, changed_cues } = review.changes;
        let query = query.bind(job).bind(review.revision).bind(review.genre).bind(review.series);
        let query = query.bind(words).bind(changed_words).bind(cues).bind(changed_cues).bind(Json(review.memory));
        query.execute(&self.pool).await?;
        Ok(())
    }

    pub async fn save_rating(&self, job: Uuid, rating: Rating) -> Result<()> {
        let query = sqlx::query("UPDATE reviews SET rating = $2 WHERE job_id = $1");
        query.bind(job).bind(Json(rating)).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn reviews_by_genre(&self) -> Result<Vec<GenreReviews>> {
        let query = sqlx::query_as(
            "WITH means AS (
                 SELECT genre, key, round(avg(value::numeric), 2) AS mean FROM reviews, jsonb_each(rating) GROUP BY 1, 2
             )
             SELECT genre, count(*) AS programmes, count(rating) AS rated,
                    sum(words)::bigint AS words, sum(changed_words)::bigint AS changed_words,
                    sum(cues)::bigint AS cues, sum(changed_cues)::bigint AS changed_cues,
                    (SELECT jsonb_object_agg(key, mean) FROM means WHERE means.genre = reviews.genre) AS ratings
             FROM reviews GROUP BY genre ORDER BY genre",
        );
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// The corrected names and the speakers from each of a series' latest reviews, newest first.
    pub async fn series_memories(&self, series: &str) -> Result<Vec<SeriesMemory>> {
        let query = sqlx::query_scalar::<_, Json<SeriesMemory>>(
            "SELECT memory FROM reviews WHERE series = folded($1) ORDER BY reviewed_at DESC LIMIT $2",
        );
        let memories = query.bind(series).bind(REMEMBERED_REVIEWS).fetch_all(&self.pool).await?;
        Ok(memories.into_iter().map(|memory| memory.0).collect())
    }
}
