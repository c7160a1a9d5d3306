//! Makes and serves a job's training pairs: stretches of its Transcript, each with the subtitles that a person gave it,
//! for training the caption model. The subtitles come from the job's reference (professional subtitles sent with it),
//! or else from the revision that a reviewer approved.

use uuid::Uuid;

use super::reading::off_thread;
use super::{Caller, Problem, ProblemCode, Service, stored};
use crate::corpus::{Dialogue, Origin, Paired};
use crate::error::{Error, Result};
use crate::formats::ReadOptions;
use crate::settings::{GENERIC_GENRE, JobOptions, JobSettings};
use crate::store::{JobRow, NewPairs, Scope};
use crate::timeline::{Subtitles, Transcript};

/// The most that a reference may hold as a file. Twelve hours of TTML are about half of it.
pub const LARGEST_REFERENCE_BYTES: usize = 16_000_000;

/// Reads a job's reference, its professional subtitles. With no `language`, the file's own is taken.
pub fn read_reference(bytes: &[u8], options: &JobOptions, language: Option<&str>) -> Result<Dialogue> {
    Dialogue::read(bytes, &ReadOptions { frame_rate: options.frame_rate, ..ReadOptions::default() }, language)
}

/// Refuses a reference that cannot be read, before any recognition.
pub async fn check_reference(bytes: Vec<u8>, options: &JobOptions) -> Result<Vec<u8>> {
    let options = options.clone();
    off_thread(move || read_reference(&bytes, &options, None).map(|_| bytes)).await
}

/// Aligns the subtitles' dialogue with the Transcript to make training pairs. An error is kept in the result.
pub fn pair(dialogue: Result<Dialogue>, transcript: &Transcript, settings: &JobSettings, origin: Origin) -> NewPairs {
    NewPairs {
        origin,
        genre: settings.genre.name.clone().unwrap_or(GENERIC_GENRE.into()),
        strategy: settings.strategy(),
        paired: dialogue.and_then(|dialogue| Paired::with_speech(&dialogue, transcript)),
    }
}

impl Service {
    /// The job's training pairs, as JSON Lines.
    pub async fn pairs(&self, caller: &Caller, id: Uuid) -> Result<String, Problem> {
        caller.require(Scope::Read)?;
        let row = self.row(id).await?;
        let cause = row.pairing.and_then(|pairing| pairing.0.error).unwrap_or_else(|| match row.revision {
            Some(_) => "it has no reference, and no revision is approved".into(),
            None => format!("its status is {}", row.status),
        });
        let none = || ProblemCode::Conflict.because(format_args!("the job has no pairs: {cause}"));
        self.store.records(id).await?.ok_or_else(none)
    }

    /// The training pairs of a revision that is being approved, given as Subtitles JSON. `None` if the job has pairs
    /// from a reference: those are kept, since Cartouche's own choices had no part in them.
    pub(super) async fn pair_revision(&self, row: &JobRow, subtitles: String) -> Result<Option<NewPairs>> {
        if row.pairing.as_ref().is_some_and(|pairing| pairing.origin != Origin::Revision && pairing.pairs > 0) {
            return Ok(None);
        }
        let transcript = self.store.transcript(row.id).await?.ok_or_else(|| Error::invalid("the job was deleted"))?;
        let settings = self.settings(row).await?;
        let draft = self.store.subtitles(row.id, 1).await?.ok_or_else(|| Error::invalid("the job was deleted"))?;
        off_thread(move || {
            let (subtitles, transcript) = (stored::<Subtitles>(&subtitles)?, stored::<Transcript>(&transcript)?);
            let dialogue = Dialogue::reviewed(&stored(&draft)?, &subtitles, &transcript.language);
            Ok(Some(pair(dialogue, &transcript, &settings, Origin::Revision)))
        })
        .await
    }
}
