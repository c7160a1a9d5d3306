//! Gives the pipeline the language model's stored answers for a job, and stores new ones as they arrive.

use std::time::Duration;

use tokio::runtime::Handle;
use uuid::Uuid;

use crate::error::Result;
use crate::jobs::Service;
use crate::language_model::{Answer, Answers};
use crate::store::persist;

/// Captioning waits no longer than this for answers to be stored.
const PATIENCE: Duration = Duration::from_secs(5);

/// Loads the job's cache of answers, with a callback that stores new ones. It is empty if no language model is set up.
pub async fn of(service: &Service, job: Uuid) -> Result<Answers> {
    if service.config.language_model.url.is_none() {
        return Ok(Answers::default());
    }
    let stored = persist(|| service.store.answers(job)).await?;
    let (runtime, store) = (Handle::current(), service.store.clone());
    // This runs on the pipeline's thread. If an answer is not stored, a later attempt only has to ask for it again.
    let save = move |answers: &[Answer]| {
        let saved = runtime.block_on(async { tokio::time::timeout(PATIENCE, store.save_answers(job, answers)).await });
        if !matches!(saved, Ok(Ok(()))) {
            tracing::warn!(job_id = %job, "some of the language model's answers were not stored");
        }
    };
    Ok(Answers::new(stored, save))
}
