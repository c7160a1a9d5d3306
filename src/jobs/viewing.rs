//! Streams a job's viewing copy: its preview (a small copy of the programme) with the subtitles burnt in. The copy is
//! encoded while the client downloads it, and is never stored.

use std::time::Duration;

use futures::{Stream, StreamExt, stream};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, mpsc};
use uuid::Uuid;

use super::reading::off_thread;
use super::{Caller, Problem, ProblemCode, Service, WhichRevision, stored};
use crate::error::{Error, Result};
use crate::formats::{Format, ass};
use crate::media::viewing;
use crate::progress::Progress;

/// Each copy keeps two cores busy, so a process makes only this many at once.
static ENCODERS: Semaphore = Semaphore::const_new(2);
/// If a client reads nothing for this long, its download is stopped, which frees the encoder.
const CLIENT_PATIENCE: Duration = Duration::from_secs(60);

impl Service {
    pub async fn viewing_copy(
        &self,
        caller: &Caller,
        id: Uuid,
        which: WhichRevision,
    ) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>, Problem> {
        let json = self.subtitles(caller, id, which, Format::Json).await?.bytes;
        let preview = self.preview_file(caller, id).await?;
        let busy = |_| ProblemCode::Unavailable.because("other viewing copies are being made: try again in a minute");
        let permit = ENCODERS.try_acquire().map_err(busy)?;
        let ass = off_thread(move || ass::write(&stored(&String::from_utf8_lossy(&json))?)).await?;
        let preview = self.files.local(preview.id, |_| {}).await?;

        let ((sender, mut receiver), runtime) = (mpsc::channel(4), Handle::current());
        tokio::task::spawn_blocking(move || {
            let send = |piece| {
                runtime
                    .block_on(sender.send_timeout(piece, CLIENT_PATIENCE))
                    .map_err(|_| Error::unavailable("the client has gone"))
            };
            let made = viewing::burn(preview.path(), &ass, &mut |bytes| send(Ok(bytes)), &Progress::silent());
            drop((permit, preview));
            if let Err(error) = made {
                // The error breaks the connection, so that part of a file is not taken for the whole.
                // A task sends it, because a client that has stalled would hold this thread.
                runtime.spawn(async move { sender.send(Err(error)).await.ok() });
            }
        });
        // The first bytes are awaited before answering, so that a failure to start can still set the HTTP status.
        let mut first = Vec::new();
        while first.is_empty() {
            first = receiver.recv().await.ok_or_else(|| Error::unavailable("ffmpeg gave no viewing copy"))??;
        }
        Ok(stream::iter([Ok(first)]).chain(stream::poll_fn(move |context| receiver.poll_recv(context))))
    }
}
