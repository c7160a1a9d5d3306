//! Changing a job that exists.

use uuid::Uuid;

use super::{Caller, Job, Problem, ProblemCode, Service, no_such_job};
use crate::store::{Deliver, JobStatus, Scope};

impl Service {
    /// Cancelling twice is no error.
    pub async fn cancel(&self, caller: &Caller, id: Uuid) -> Result<Job, Problem> {
        caller.require(Scope::Submit)?;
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

    /// The job keeps its id, and starts from its checkpoint or its Transcript if it has one.
    pub async fn retry(&self, caller: &Caller, id: Uuid) -> Result<Job, Problem> {
        caller.require(Scope::Submit)?;
        let status = self.row(id).await?.status;
        if !matches!(status, JobStatus::Failed | JobStatus::Cancelled) {
            let detail = format!("only a failed or cancelled job can be retried, and this one's status is {status}");
            return Err(ProblemCode::Conflict.because(detail));
        }
        self.check_queue().await?;
        if !self.store.retry_job(id).await? {
            return Err(
                ProblemCode::Conflict.because("the job's programme has expired or was never stored: submit it again")
            );
        }
        tracing::info!(job_id = %id, "job queued again");
        self.document(id).await
    }

    /// Sends the latest delivery again, under the same id.
    pub async fn redeliver(&self, caller: &Caller, id: Uuid) -> Result<Job, Problem> {
        caller.require(Scope::Submit)?;
        let row = self.row(id).await?;
        if row.callback_url.is_none() {
            return Err(ProblemCode::Conflict.because("the job has no callback_url"));
        }
        if row.deliver == Deliver::OnApproval && row.revision.is_some() && row.approved_revision.is_none() {
            return Err(ProblemCode::Conflict.because("the job is delivered on approval, and no revision is approved"));
        }
        if row.finished_at.is_none() || !self.store.redeliver(id).await? {
            return Err(ProblemCode::Conflict.because("the job has not ended, so there is nothing to deliver yet"));
        }
        self.document(id).await
    }

    /// A running job is stopped, and nothing more is delivered. Jobs recaptioned from it stay.
    pub async fn delete(&self, caller: &Caller, id: Uuid) -> Result<(), Problem> {
        caller.require(Scope::Admin)?;
        if !self.store.delete_job(id).await? {
            return Err(no_such_job());
        }
        tracing::info!(job_id = %id, key = caller.name, "job deleted");
        Ok(())
    }
}
