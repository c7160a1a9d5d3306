//! The small copy of a programme that reviewers watch, and its waveform.

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Caller, Problem, ProblemCode, Service};
use crate::media::preview::PEAKS_PER_SECOND;
use crate::messages::Locale;
use crate::store::{PreviewRow, PreviewStatus, StoredFile};

#[derive(Serialize, ToSchema)]
pub struct Preview {
    pub status: PreviewStatus,
    /// How much of it is made, from 0 to 1.
    pub fraction: f32,
    /// Why the last try at it failed.
    pub error: Option<String>,
    /// The waveform's bytes for each second of programme.
    pub peaks_per_second: usize,
}

impl Service {
    /// The state of a job's preview. Asking about one that is pending moves it to the front of the queue of previews.
    pub async fn preview(&self, caller: &Caller, id: Uuid) -> Result<Preview, Problem> {
        let row = self.preview_row(caller, id).await?;
        if let Some(row) = row.as_ref().filter(|row| row.status == PreviewStatus::Pending) {
            self.store.want_preview(row.job_id).await?;
        }
        let (status, fraction, mut error) =
            row.map_or((PreviewStatus::Absent, 0.0, None), |row| (row.status, row.fraction, row.error));
        error.iter_mut().for_each(|error| Locale::current().translate(error));
        Ok(Preview { status, fraction, error, peaks_per_second: PEAKS_PER_SECOND })
    }

    /// The preview's stored MP4 file ("proxy" in the video editor's sense of a small stand-in copy).
    pub async fn preview_file(&self, caller: &Caller, id: Uuid) -> Result<StoredFile, Problem> {
        let file = self.preview_row(caller, id).await?.and_then(|row| row.file_id.zip(row.bytes));
        file.map(|(id, bytes)| StoredFile { id, bytes: bytes as u64 }).ok_or_else(not_ready)
    }

    pub async fn waveform(&self, caller: &Caller, id: Uuid) -> Result<Vec<u8>, Problem> {
        let row = self.preview_row(caller, id).await?.ok_or_else(not_ready)?;
        self.store.waveform(row.job_id).await?.ok_or_else(not_ready)
    }

    async fn preview_row(&self, caller: &Caller, id: Uuid) -> Result<Option<PreviewRow>, Problem> {
        self.subtitled(caller, id).await?;
        Ok(self.store.preview(id).await?)
    }
}

fn not_ready() -> Problem {
    ProblemCode::Conflict.because("the job has no preview that is ready: …/preview says why")
}
