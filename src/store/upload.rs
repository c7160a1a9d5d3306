//! Writes a programme to storage as it arrives, in constant memory. A slow disk or bucket slows the sender.

use std::io;
use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use object_store::multipart::{MultipartStore, PartId};
use tokio::fs::File;
use tokio::io::{AsyncWriteExt, BufWriter};
use tokio::task::JoinSet;
use tracing::Instrument;
use uuid::Uuid;

use super::files::Bucket;
use super::orphans::OrphanFile;
use super::{FileError, Files, StoredFile};
use crate::error::Error;
use crate::formats::{Format, SNIFF_BYTES};

const WRITE_BUFFER_BYTES: usize = 1 << 20;
/// The disk's free space is checked each time that this much is written.
const DISK_CHECK_BYTES: u64 = 4 << 20;
/// The file is synced each time that this much is written. Gigabytes synced at once would stall a database on the same
/// disk, and with it the workers' heartbeats.
const SYNC_BYTES: u64 = 128 << 20;
/// S3 takes at most 10,000 parts, each but the last of at least 5 MiB.
const MOST_PARTS: u64 = 9_990;
const SMALLEST_PART_BYTES: u64 = 8 << 20;
const PARTS_AT_ONCE: usize = 2;
/// `Files::sweep`, which removes abandoned files, leaves an upload alone for this long past the idle timeout. That
/// allows for a slow sync or last part, and for the database to restart.
const HOLD: Duration = Duration::from_secs(900);
/// How often an upload that is still receiving bytes renews its `HOLD`.
const HOLD_RENEWAL: Duration = Duration::from_secs(60);

/// A file on its way into storage. If it is dropped before a job owns it, it is removed.
pub struct Upload {
    guard: RemoveOnDrop,
    held_at: Instant,
    bytes: u64,
    file: Option<BufWriter<File>>,
    /// At most one sync, which runs while more bytes arrive.
    syncing: JoinSet<io::Result<()>>,
    /// The first bytes, which tell text from media.
    head: Vec<u8>,
    parts: Option<Parts>,
}

/// A whole file, safe in storage. Keep it until the job that is to own it has been written.
pub struct Uploaded {
    pub file: StoredFile,
    /// Whether the file is a Transcript or a subtitle file, and not media.
    pub is_text: bool,
    _guard: RemoveOnDrop,
}

impl Files {
    /// Starts an upload. `expected` is its size, or a little more, if that is known.
    pub async fn upload(&self, expected: Option<u64>) -> Result<Upload, FileError> {
        let mut guard = RemoveOnDrop {
            files: self.clone(),
            file: OrphanFile { id: Uuid::new_v4(), multipart_id: None },
            whole: false,
        };
        let id = guard.file.id;
        let mut parts = None;
        if let Some(bucket) = &self.bucket {
            let multipart_id = bucket.s3.create_multipart(&bucket.key(id)).await?;
            guard.file.multipart_id = Some(multipart_id.clone());
            let size = (expected.unwrap_or(self.limit_bytes) / MOST_PARTS).max(SMALLEST_PART_BYTES) as usize;
            let (bucket, buffer) = (bucket.clone(), BytesMut::new());
            parts = Some(Parts { bucket, id, multipart_id, size, buffer, sending: JoinSet::new(), sent: Vec::new() });
        }
        self.store.hold_file(&guard.file, self.idle + HOLD).await?;
        let file = if self.bucket.is_none() { Some(File::create_new(self.path(id)).await?) } else { None };
        let file = file.map(|file| BufWriter::with_capacity(WRITE_BUFFER_BYTES, file));
        Ok(Upload { guard, held_at: Instant::now(), bytes: 0, file, syncing: JoinSet::new(), head: Vec::new(), parts })
    }
}

impl Upload {
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub async fn write(&mut self, chunk: &[u8]) -> Result<(), FileError> {
        let files = &self.guard.files;
        let before = self.bytes;
        self.bytes += chunk.len() as u64;
        if self.bytes > files.limit_bytes {
            return Err(FileError::TooLarge { limit_bytes: files.limit_bytes });
        }
        self.head.extend(chunk.iter().take(SNIFF_BYTES - self.head.len()));
        if self.held_at.elapsed() > HOLD_RENEWAL {
            // The hold outlasts many renewals, so one that fails does no harm.
            files.store.hold_file(&self.guard.file, files.idle + HOLD).await.ok();
            self.held_at = Instant::now();
        }
        if let Some(file) = &mut self.file {
            // The size may not have been declared, and other uploads share the disk.
            if before / DISK_CHECK_BYTES != self.bytes / DISK_CHECK_BYTES {
                files.check_disk(DISK_CHECK_BYTES)?;
            }
            file.write_all(chunk).await?;
            if before / SYNC_BYTES != self.bytes / SYNC_BYTES {
                wait_for(&mut self.syncing).await?;
                let file = file.get_ref().try_clone().await?;
                self.syncing.spawn(async move { file.sync_data().await });
            }
        }
        if let Some(parts) = &mut self.parts {
            parts.write(chunk).await?;
        }
        Ok(())
    }

    /// Returns once the file would survive a power cut.
    pub async fn finish(self) -> Result<Uploaded, FileError> {
        let Self { mut guard, bytes, file, mut syncing, head, parts, .. } = self;
        wait_for(&mut syncing).await?;
        if let Some(parts) = parts {
            parts.finish().await?;
        }
        if let Some(mut file) = file {
            file.flush().await?;
            file.into_inner().sync_all().await?;
            File::open(&guard.files.folder).await?.sync_all().await?;
        }
        guard.whole = true;
        let file = StoredFile { id: guard.file.id, bytes };
        Ok(Uploaded { file, is_text: Format::sniff(&head).is_some(), _guard: guard })
    }
}

/// Waits for the sync in progress. The kernel reports a failed write to only one sync, so no sync's result may be
/// ignored.
async fn wait_for(syncing: &mut JoinSet<io::Result<()>>) -> io::Result<()> {
    syncing.join_next().await.unwrap_or(Ok(Ok(())))?
}

/// An S3 multipart upload, in parts of one size, as some stores require.
struct Parts {
    bucket: Bucket,
    id: Uuid,
    multipart_id: String,
    size: usize,
    buffer: BytesMut,
    sending: JoinSet<object_store::Result<(usize, PartId)>>,
    sent: Vec<(usize, PartId)>,
}

impl Parts {
    async fn write(&mut self, mut chunk: &[u8]) -> Result<(), FileError> {
        while !chunk.is_empty() {
            if self.buffer.len() == self.size {
                self.send().await?;
            }
            let room = self.size - self.buffer.len();
            let (now, later) = chunk.split_at(room.min(chunk.len()));
            self.buffer.reserve(room);
            self.buffer.extend_from_slice(now);
            chunk = later;
        }
        Ok(())
    }

    async fn send(&mut self) -> Result<(), FileError> {
        self.settle(PARTS_AT_ONCE - 1).await?;
        let number = self.sent.len() + self.sending.len();
        let part: Bytes = std::mem::take(&mut self.buffer).freeze();
        let (s3, key, multipart_id) = (self.bucket.s3.clone(), self.bucket.key(self.id), self.multipart_id.clone());
        self.sending.spawn(async move { Ok((number, s3.put_part(&key, &multipart_id, number, part.into()).await?)) });
        Ok(())
    }

    /// Waits until at most `open` parts are on their way.
    async fn settle(&mut self, open: usize) -> Result<(), FileError> {
        while self.sending.len() > open
            && let Some(sent) = self.sending.join_next().await
        {
            self.sent.push(sent.map_err(Error::internal)??);
        }
        Ok(())
    }

    async fn finish(mut self) -> Result<(), FileError> {
        self.send().await?;
        self.settle(0).await?;
        self.sent.sort_by_key(|(number, _)| *number);
        let parts = self.sent.into_iter().map(|(_, part)| part).collect();
        self.bucket.s3.complete_multipart(&self.bucket.key(self.id), &self.multipart_id, parts).await?;
        Ok(())
    }
}

/// When dropped, removes the file unless a job owns it, to free its space at once. If that fails, the sweep will.
struct RemoveOnDrop {
    files: Files,
    file: OrphanFile,
    /// Whether the file was fully written. A job may then own it even if its commit seemed to fail, so the table of
    /// orphan files is asked before it is removed.
    whole: bool,
}

impl Drop for RemoveOnDrop {
    fn drop(&mut self) {
        let (files, whole) = (self.files.clone(), self.whole);
        let file = OrphanFile { id: self.file.id, multipart_id: self.file.multipart_id.take() };
        let discard = async move {
            if (!whole || files.store.condemn_file(file.id).await == Ok(true))
                && let Err(error) = files.remove(&file).await
            {
                tracing::warn!(%error, "an abandoned upload is left to the sweep");
            }
        };
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(discard.in_current_span());
        }
    }
}
