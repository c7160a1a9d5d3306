//! Makes previews, the small copies of programmes that reviewers watch, one at a time for the jobs that have succeeded.
//! Unless a reviewer is waiting for it, a preview gets only the processor time that recognition leaves.

use std::sync::Arc;
use std::time::Duration;

use futures::TryStreamExt;
use tokio::sync::{oneshot, watch};
use tokio::task::spawn_blocking;
use tokio_util::io::ReaderStream;

use super::Pacer;
use crate::error::Error;
use crate::jobs::{Problem, Service, stored};
use crate::media::preview;
use crate::progress::Progress;
use crate::store::{DuePreview, FileError};
use crate::timeline::Transcript;

/// How often the lease (`hold`) on the preview being made is renewed, and its progress recorded.
const HEARTBEAT: Duration = Duration::from_millis(500);
const PIECE_BYTES: usize = 1 << 20;

pub async fn make(service: Arc<Service>, mut pacer: Pacer) {
    let hold = service.config.worker.lease_seconds.0;
    while !pacer.stop.is_cancelled() {
        let Ok(Some(due)) = service.store.claim_preview(hold).await else {
            pacer.wait().await;
            continue;
        };
        let (progress, fraction) = (Progress::silent(), watch::Sender::new(0.0));
        let held = async {
            loop {
                tokio::time::sleep(HEARTBEAT.min(hold / 4)).await;
                let fraction = *fraction.borrow();
                if service.store.hold_preview(&due, hold, fraction).await == Ok(false) {
                    break;
                }
            }
        };
        let made = tokio::select! {
            made = make_one(&service, &due, fraction.clone(), progress.clone()) => made,
            () = held => Ok(()),
            () = pacer.stop.cancelled() => Ok(()),
        };
        progress.cancel();
        if let Err(problem) = made {
            tracing::warn!(job_id = %due.job_id, error = %problem, "the preview was not made");
            service.store.fail_preview(&due, &problem.detail, problem.retry_can_help()).await.ok();
        }
    }
}

async fn make_one(
    service: &Service,
    due: &DuePreview,
    fraction: watch::Sender<f32>,
    progress: Progress,
) -> Result<(), Problem> {
    let Some(transcript) = service.store.transcript(due.job_id).await? else { return Ok(()) };
    let programme = service.files.local(due.media_id, |_| {}).await?;
    let output = service.files.scratch_file().map_err(FileError::from)?;
    let encode = move || {
        let Transcript { audio, duration, .. } = stored(&transcript)?;
        let audio = audio.ok_or_else(|| Error::invalid("the programme has no sound"))?;
        let length = duration.map_or(f64::INFINITY, |duration| duration.seconds());
        let report = |done: crate::timeline::Duration| {
            fraction.send_replace((done.seconds() / length).min(1.0) as f32);
        };
        preview::make(programme.path(), &audio, output.path(), report, &progress).map(|peaks| (output, peaks))
    };
    let (output, peaks) = if due.is_wanted {
        spawn_blocking(encode).await.map_err(Error::internal)??
    } else {
        at_low_priority(encode).await??
    };

    let file = tokio::fs::File::open(output.path()).await.map_err(FileError::from)?;
    let size = file.metadata().await.map_err(FileError::from)?.len();
    let mut upload = service.files.upload(Some(size)).await?;
    let mut pieces = ReaderStream::with_capacity(file, PIECE_BYTES);
    while let Some(piece) = pieces.try_next().await.map_err(FileError::from)? {
        upload.write(&piece).await?;
    }
    let uploaded = upload.finish().await?;
    Ok(service.store.save_preview(due, uploaded.file, &peaks).await?)
}

/// Runs `work` on a thread of its own, at low priority. On Linux a priority belongs to a thread, and its child
/// processes inherit it: ffmpeg then gets about 3% of a core that recognition also wants.
async fn at_low_priority<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Error> {
    let (answer, answered) = oneshot::channel();
    std::thread::Builder::new().name("preview".into()).spawn(move || {
        #[cfg(target_os = "linux")]
        rustix::process::nice(15).ok();
        answer.send(work()).ok();
    })?;
    answered.await.map_err(|_| Error::internal("making the preview panicked: the worker's log has the cause"))
}
