//! Makes and queues jobs: from an upload, from a URL, or as a recaption, which subtitles another job's stored
//! Transcript again with other options. A request repeated with the same idempotency key gets the same job.

use std::time::Duration;

use uuid::Uuid;

use super::request::fingerprint;
use super::{Caller, Envelope, Fields, Job, Problem, ProblemCode, SUBTITLES, Service, identifier};
use crate::error::Context;
use crate::settings::JobOptions;
use crate::store::{Deliver, Insertion, NewJob, Scope, StoredFile, persist};

/// How long a submission waits for a database that is restarting, since its upload may have taken hours.
const COMMIT_PATIENCE: Duration = Duration::from_secs(30);

/// The fields that a recaption cannot change, since it does not listen to the programme again.
pub const RECOGNITION_FIELDS: [&str; 9] =
    ["media_url", "live", "asr_model", "language", "audio_track", "audio_channels", "shots", "vocabulary", "script"];

/// Proof that the caller may make a job and that the queue has room, checked before the request's body is read.
pub struct Admission {
    caller: Caller,
    idempotency_key: Option<String>,
    /// The idempotency key already has a job.
    is_repeat: bool,
}

impl Admission {
    /// Whether the upload must be hashed, to tell a repeat of the request from another one.
    pub fn is_idempotent(&self) -> bool {
        self.idempotency_key.is_some()
    }
}

pub struct UploadedMedia {
    pub file: StoredFile,
    /// Whether the file is a Transcript or a subtitle file, and not media.
    pub is_text: bool,
    pub name: Option<String>,
    /// The file's hash. It is empty unless the request has an idempotency key.
    pub hash: Vec<u8>,
}

pub struct Accepted {
    pub job: Job,
    /// Whether the job was made by an earlier request with the same idempotency key.
    pub replayed: bool,
}

impl Service {
    pub async fn admit(&self, caller: Caller, idempotency_key: Option<&str>) -> Result<Admission, Problem> {
        caller.require(Scope::Submit)?;
        let idempotency_key = idempotency_key.map(identifier).transpose().context("Idempotency-Key")?;
        let is_repeat = match &idempotency_key {
            Some(key) => self.store.job_with_key(caller.key_id, key).await?.is_some(),
            None => false,
        };
        if !is_repeat {
            self.check_queue().await?;
        }
        Ok(Admission { caller, idempotency_key, is_repeat })
    }

    pub async fn check_queue(&self) -> Result<(), Problem> {
        let limit = self.config.limits.queue_length;
        if self.store.queue_length().await? >= limit.into() {
            let detail = format!("{limit} jobs are waiting, which is the limit (limits.queue_length): try again later");
            return Err(ProblemCode::QueueFull.because(detail));
        }
        Ok(())
    }

    /// Checks the fields received so far, so that a bad one is refused before a long upload.
    pub async fn precheck(&self, fields: &Fields) -> Result<(), Problem> {
        let (envelope, options) = fields.read()?;
        // The subtitles may come later in the form than `conform`.
        self.build_job(
            Envelope { conform: envelope.conform.filter(|_| fields.has(SUBTITLES)), ..envelope },
            options,
            &JobOptions::default(),
        )
        .await?;
        Ok(())
    }

    pub async fn submit(
        &self,
        admission: Admission,
        fields: &Fields,
        media: Option<UploadedMedia>,
    ) -> Result<Accepted, Problem> {
        let request = fields.read()?;
        let fingerprint = fingerprint(&request, media.as_ref().map_or(&[], |media| &media.hash));
        let mut job = self.build_job(request.0, request.1, &JobOptions::default()).await?;
        if media.is_some() == job.media_url.is_some() {
            return Err(
                ProblemCode::Invalid.because("give either a file named media, in a multipart form, or a media_url")
            );
        }
        if job.is_live && !admission.is_repeat {
            self.check_channels().await?;
        }
        if let Some(media) = media {
            (job.media, job.is_text) = (Some(media.file), media.is_text);
            job.title = job.title.or(media.name);
        }
        self.enqueue(admission, job, fingerprint).await
    }

    /// Makes a child job from the parent's Transcript. The fields given override the parent's.
    pub async fn recaption(&self, admission: Admission, parent: Uuid, fields: &Fields) -> Result<Accepted, Problem> {
        // The child can send the parent's words to any callback that the caller names, so the caller must be allowed to
        // read them.
        admission.caller.require(Scope::Read)?;
        let row = self.row(parent).await?;
        if let Some(field) = RECOGNITION_FIELDS.iter().find(|field| fields.has(field)) {
            let detail =
                format!("{field}: a recaption keeps the stored Transcript; submit the programme again to change this");
            return Err(ProblemCode::Invalid.because(detail));
        }
        if !row.transcribed {
            return Err(ProblemCode::Conflict.because(format_args!("the job is {} and has no Transcript", row.status)));
        }
        // The child must not replace corrected or approved text at the receiver before someone has read it.
        let is_reviewed = self.store.is_reviewed(parent).await?;
        let awaits_review = is_reviewed || fields.has(SUBTITLES) || fields.read()?.1.translates();
        let inherited = Envelope {
            callback_url: row.callback_url.clone(),
            deliver: Some(if awaits_review { Deliver::OnApproval } else { row.deliver }),
            priority: Some(row.priority),
            title: row.title,
            external_id: row.external_id,
            ..Envelope::default()
        };
        let trusted = self.store.job_options(parent).await?.unwrap_or_default();
        let (mut envelope, options) = fields.over(&inherited, &trusted)?;
        if envelope.conform == Some(true) && !fields.has(SUBTITLES) {
            envelope.subtitles = self.store.supplied_subtitles(parent).await?.map(|supplied| supplied.body);
        }
        let saved = self.store.saved_settings(parent).await?;
        let mut job = self.build_job_from(envelope, options, &trusted, saved).await?;
        job.parent_id = Some(parent);
        // A feed's token is sent with its jobs' deliveries, so the child belongs to the feed only if it keeps the
        // feed's callback.
        job.feed = row.feed.filter(|_| job.callback_url == row.callback_url);
        self.enqueue(admission, job, fingerprint(&fields.read()?, parent.as_bytes())).await
    }

    async fn enqueue(&self, admission: Admission, mut job: NewJob, fingerprint: Vec<u8>) -> Result<Accepted, Problem> {
        let submitter = admission.caller.key_id;
        (job.submitted_by, job.submitter_id) = (Some(admission.caller.name), Some(submitter));
        job.fingerprint = admission.idempotency_key.is_some().then_some(fingerprint);
        job.idempotency_key = admission.idempotency_key;
        let commit = persist(|| async {
            let (id, fingerprint) = match self.store.insert_job(&job).await? {
                Insertion::Done => (job.id, job.fingerprint.clone()),
                Insertion::SourceGone => return Ok(None),
                Insertion::Duplicate => {
                    let key = job.idempotency_key.as_deref().unwrap_or_default();
                    let earlier = self.store.job_with_key(submitter, key).await?;
                    let Some((id, fingerprint)) = earlier else { return Ok(None) };
                    (id, Some(fingerprint))
                }
            };
            let rows = self.store.job(id).await?;
            Ok(self.documents(rows.into_iter().collect()).await?.pop().zip(Some(fingerprint)))
        });
        let outage = || ProblemCode::Unavailable.because("the database is unavailable: send the request again");
        match tokio::time::timeout(COMMIT_PATIENCE, commit).await.map_err(|_| outage())?? {
            Some((made, fingerprint)) if fingerprint == job.fingerprint => {
                let replayed = made.id != job.id;
                tracing::info!(job_id = %made.id, replayed, "job accepted");
                Ok(Accepted { job: made, replayed })
            }
            Some((other, _)) => Err(ProblemCode::KeyReused
                .because(format_args!("Idempotency-Key: it made job {}, from a different request", other.id))),
            None => {
                Err(ProblemCode::Conflict
                    .because("the job or its source was deleted meanwhile: send the request again"))
            }
        }
    }
}
