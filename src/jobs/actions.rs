//! Cancels, retries, redelivers and deletes jobs.

use uuid::Uuid;

use super::{Caller, Job, Problem, ProblemCode, Service, no_such_job};
use crate::store::{JobRow, JobStatus, Redelivery, Scope, Step};

impl Service {
    /// Cancels a job. Cancelling it twice is no error.
    pub async fn cancel(&self, caller: &Caller, id: Uuid) -> Result<Job, Problem> {
        self.job_to_steer(caller, id).await?;
        let problem =
            ProblemCode::Cancelled.because(format_args!("the job was cancelled with the key {}", caller.name));
        self.store.cancel_job(id, &problem.to_json()).await?;
        let job = self.document(id).await?;
        if job.status != JobStatus::Cancelled {
            return Err(ProblemCode::Conflict.because(format_args!("the job has already {}", job.status)));
        }
        tracing::info!(job_id = %id, "job cancelled");
        Ok(job)
    }

    /// Queues a failed or cancelled job again. It keeps its id, and resumes from its checkpoint or its Transcript if it
    /// has one.
    pub async fn retry(&self, caller: &Caller, id: Uuid) -> Result<Job, Problem> {
        let JobRow { status, step, .. } = self.job_to_steer(caller, id).await?;
        if !matches!(status, JobStatus::Failed | JobStatus::Cancelled) {
            let detail = format!("only a failed or cancelled job can be retried, and this one's status is {status}");
            return Err(ProblemCode::Conflict.because(detail));
        }
        self.check_queue().await?;
        if step == Step::Live {
            self.check_channels().await?;
        }
        if !self.store.retry_job(id).await? {
            return Err(
                ProblemCode::Conflict.because("the job's programme has expired or was never stored: submit it again")
            );
        }
        tracing::info!(job_id = %id, "job queued again");
        self.document(id).await
    }

    /// Loads a job that the caller may cancel or retry. Both actions answer with the job's document, so a key without
    /// the `read` scope may apply them only to its own jobs.
    pub(super) async fn job_to_steer(&self, caller: &Caller, id: Uuid) -> Result<JobRow, Problem> {
        caller.require(Scope::Submit)?;
        let row = self.row(id).await?;
        if row.submitter_id != Some(caller.key_id) {
            caller.require(Scope::Read)?;
        }
        Ok(row)
    }

    /// Sends the latest delivery again, under the same id.
    pub async fn redeliver(&self, caller: &Caller, id: Uuid) -> Result<Job, Problem> {
        caller.require(Scope::Submit)?;
        caller.require(Scope::Read)?;
        self.send_again(id).await?;
        self.document(id).await
    }

    pub(super) async fn send_again(&self, id: Uuid) -> Result<(), Problem> {
        let row = self.row(id).await?;
        let obstacle = match self.store.redeliver(id).await? {
            Redelivery::Queued => return Ok(()),
            Redelivery::Unsent(revision) => {
                return Ok(self.store.deliver_approved(id, revision, &self.ttml(&row, revision).await?).await?);
            }
            Redelivery::ReplacedBy(newer) => {
                format!(
                    "job {newer} has sent newer subtitles of this programme: approve this job to go back to its own"
                )
            }
            Redelivery::NothingToSend if row.callback_url.is_none() => "the job has no callback_url".into(),
            Redelivery::NothingToSend if row.revision.is_some() => {
                "the job is delivered on approval, and no revision is approved".into()
            }
            Redelivery::NothingToSend => "the job has not ended, so there is nothing to deliver yet".into(),
        };
        Err(ProblemCode::Conflict.because(obstacle))
    }

    /// Deletes a job: it is stopped if it is running, and nothing more is delivered. Jobs recaptioned from it stay, and
    /// keep the programme.
    pub async fn delete(&self, caller: &Caller, id: Uuid) -> Result<(), Problem> {
        caller.require(Scope::Admin)?;
        if !self.store.delete_job(id).await? {
            return Err(no_such_job());
        }
        tracing::info!(job_id = %id, key = caller.name, "job deleted");
        Ok(())
    }
}
