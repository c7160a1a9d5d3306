//! Records and reports what reviewers did with first drafts: how much they changed, how they rated them, and the names
//! and speakers that they settled, which are suggested when the next programme of the series is reviewed.

use std::collections::HashSet;

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::reading::off_thread;
use super::{Caller, Problem, ProblemCode, Service, corrections, stored};
use crate::settings::GENERIC_GENRE;
use crate::store::{GenreReviews, JobRow, NewReview, Rating, Scope, SeriesMemory};

/// The most corrected names, and the most speakers, that are returned for a series.
const MOST_REMEMBERED: usize = 500;

#[derive(Serialize, ToSchema)]
pub struct Reviews {
    /// The genres that have an approved job, by name.
    pub genres: Vec<GenreReviews>,
}

impl Service {
    /// Records how the approved `revision` differs from the first.
    pub(super) async fn record_review(&self, row: &JobRow, revision: i32) -> Result<(), Problem> {
        let (draft, approved) = (self.revision(row.id, 1).await?, self.revision(row.id, revision).await?);
        let speakers = row.options.speakers.clone();
        let (changes, memory) = off_thread(move || {
            let (draft, approved) = (stored(&draft)?, stored(&approved)?);
            Ok((corrections::changes(&draft, &approved), corrections::memory(&draft, &approved, speakers.as_ref())))
        })
        .await?;
        let genre = row.options.genre.as_deref().unwrap_or(GENERIC_GENRE);
        let series = row.options.series.as_deref().map(str::trim);
        Ok(self.store.save_review(row.id, NewReview { revision, genre, series, changes, memory }).await?)
    }

    /// Stores a reviewer's rating of an approved job, replacing any earlier one.
    pub async fn rate(&self, caller: &Caller, id: Uuid, rating: Rating) -> Result<(), Problem> {
        caller.require(Scope::Review)?;
        let mut marks = Rating::CRITERIA.into_iter().zip(rating.marks());
        if let Some((name, mark)) = marks.find(|(_, mark)| !(1.0..=5.0).contains(mark)) {
            return Err(ProblemCode::Invalid.because(format_args!("{name}: {mark} is not between 1 and 5")));
        }
        let row = self.row(id).await?;
        let approved = row.approved_revision.ok_or_else(|| ProblemCode::Conflict.because("no revision is approved"))?;
        // A job that an earlier release approved has no review yet.
        self.record_review(&row, approved).await?;
        Ok(self.store.save_rating(id, rating).await?)
    }

    pub async fn reviews(&self, caller: &Caller) -> Result<Reviews, Problem> {
        caller.require(Scope::Read)?;
        Ok(Reviews { genres: self.store.reviews_by_genre().await? })
    }

    /// The corrected names and the speakers remembered for a series. Where reviews disagree, the newest wins.
    pub async fn series(&self, caller: &Caller, name: &str) -> Result<SeriesMemory, Problem> {
        caller.require(Scope::Read)?;
        if name.contains('\0') {
            return Err(ProblemCode::Invalid.because("name: holds a NUL character"));
        }
        let (mut all, mut spellings, mut speakers) = (SeriesMemory::default(), HashSet::new(), HashSet::new());
        for memory in self.store.series_memories(name.trim()).await? {
            for name in memory.names {
                // Reviews come newest first. Once one has corrected a spelling, or chosen it, older corrections of that
                // spelling are ignored.
                if spellings.insert(name.from.clone()) {
                    spellings.insert(name.to.clone());
                    all.names.push(name);
                }
            }
            all.speakers.extend(memory.speakers.into_iter().filter(|speaker| speakers.insert(speaker.name.clone())));
        }
        all.names.truncate(MOST_REMEMBERED);
        all.speakers.truncate(MOST_REMEMBERED);
        Ok(all)
    }
}
