//! Stores programmes and their previews: in a local folder, or in an S3 bucket when several machines share them.
//! `Files::sweep` ("the sweep") runs periodically, and removes the files that nothing needs any more.

use std::fs::{DirBuilder, File};
use std::io::{self, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::multipart::MultipartStore;
use object_store::path::Path as Key;
use object_store::{BackoffConfig, ClientConfigKey, GetOptions, ObjectStore, ObjectStoreExt, RetryConfig};
use tempfile::NamedTempFile;
use tokio::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};
use tokio_util::io::ReaderStream;
use uuid::Uuid;

use super::Store;
use super::orphans::OrphanFile;
use crate::error::{Context, Error, Result};
use crate::settings::Config;

const DOWNLOAD_PIECE_BYTES: u64 = 8 << 20;
const READ_PIECE_BYTES: usize = 256 << 10;
const DOWNLOAD_PIECES_AT_ONCE: usize = 4;
/// How long one request to the bucket is repeated before its error counts.
const BUCKET_PATIENCE: Duration = Duration::from_secs(60);
const LONGEST_BUCKET_WAIT: Duration = Duration::from_secs(3);
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);
/// Scratch files have this prefix, and the sweep removes no others, since the data folder may hold other things.
const SCRATCH_PREFIX: &str = "cartouche-copy-";
/// A scratch file is locked just after it is made; the sweep leaves it alone until it is this old.
const SCRATCH_GRACE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug)]
pub struct StoredFile {
    pub id: Uuid,
    pub bytes: u64,
}

#[derive(Debug)]
pub enum FileError {
    TooLarge { limit_bytes: u64 },
    DiskFull,
    Other(Error),
}

impl From<Error> for FileError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::DiskFull,
            _ => Self::Other(Error::unavailable(format_args!("storage: {error}"))),
        }
    }
}

impl From<object_store::Error> for FileError {
    fn from(error: object_store::Error) -> Self {
        Self::Other(error.into())
    }
}

impl From<object_store::Error> for Error {
    fn from(error: object_store::Error) -> Self {
        Self::unavailable(format_args!("storage: {error}"))
    }
}

/// A programme where ffmpeg can read it.
pub enum LocalFile {
    Stored(PathBuf),
    /// Removed when dropped.
    Copy(NamedTempFile),
}

impl LocalFile {
    pub fn path(&self) -> &Path {
        match self {
            Self::Stored(path) => path,
            Self::Copy(file) => file.path(),
        }
    }
}

#[derive(Clone)]
pub struct Files {
    pub(super) store: Store,
    pub(super) bucket: Option<Bucket>,
    /// The stored programmes or, with a bucket, the workers' copies of them.
    pub(super) folder: PathBuf,
    /// Previews being made, and copies from the bucket.
    scratch: PathBuf,
    pub(super) limit_bytes: u64,
    pub(super) idle: Duration,
    reserve_bytes: u64,
}

#[derive(Clone)]
pub(super) struct Bucket {
    pub s3: AmazonS3,
    prefix: Key,
}

impl Bucket {
    fn open(url: &str) -> Result<Self> {
        let Some(place) = url.strip_prefix("s3://") else {
            return Err(Error::invalid("storage.url must be empty, s3://BUCKET or s3://BUCKET/PREFIX"));
        };
        let (name, prefix) = place.split_once('/').unwrap_or((place, ""));
        crate::tls::install();
        let backoff = BackoffConfig { max_backoff: LONGEST_BUCKET_WAIT, ..BackoffConfig::default() };
        let s3 = AmazonS3Builder::from_env()
            .with_bucket_name(name)
            // Plain HTTP is used only where AWS_ENDPOINT asks for it.
            .with_allow_http(true)
            .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::Timeout), "5m")
            // object_store stops at whichever limit comes first, and its default of 10 retries can pass in 3 seconds.
            .with_retry(RetryConfig { retry_timeout: BUCKET_PATIENCE, max_retries: usize::MAX, backoff })
            .build()?;
        Ok(Self { s3, prefix: Key::from(prefix) })
    }

    pub fn key(&self, id: Uuid) -> Key {
        Key::from(format!("{}/media/{id}", self.prefix))
    }
}

impl Files {
    pub async fn open(config: &Config, store: Store) -> Result<Self> {
        let bucket = config.storage.url.as_deref().map(Bucket::open).transpose()?;
        let scratch = config.data_dir()?.join("scratch");
        let folder = if bucket.is_some() { scratch.clone() } else { config.data_dir()?.join("media") };
        create_private_folder(&scratch)?;
        create_private_folder(&folder)?;
        let files = Self {
            store,
            bucket,
            folder,
            scratch,
            limit_bytes: (config.limits.upload_gb * 1e9) as u64,
            idle: config.limits.idle_seconds.0,
            reserve_bytes: config.storage.reserve_mb.saturating_mul(1_000_000),
        };
        files.probe().await?;
        Ok(files)
    }

    /// Fails if the storage does not answer.
    pub async fn probe(&self) -> Result<()> {
        let Some(bucket) = &self.bucket else {
            return tokio::fs::metadata(&self.folder).await.map(drop).context("storage");
        };
        let nothing = bucket.key(Uuid::nil());
        match tokio::time::timeout(PROBE_TIMEOUT, bucket.s3.list_with_delimiter(Some(&nothing))).await {
            Ok(listing) => Ok(listing.map(drop)?),
            Err(_) => Err(Error::unavailable("storage: the bucket does not answer: check storage.url and AWS_*")),
        }
    }

    pub fn limit_bytes(&self) -> u64 {
        self.limit_bytes
    }

    /// Refuses a programme of this size before any of it is read.
    pub fn check_room(&self, bytes: u64) -> Result<(), FileError> {
        if bytes > self.limit_bytes {
            return Err(FileError::TooLarge { limit_bytes: self.limit_bytes });
        }
        if self.bucket.is_none() { self.check_disk(bytes) } else { Ok(()) }
    }

    pub(super) fn check_disk(&self, bytes: u64) -> Result<(), FileError> {
        let disk = rustix::fs::statvfs(&self.folder).map_err(io::Error::from)?;
        if disk.f_bavail.saturating_mul(disk.f_frsize) < bytes.saturating_add(self.reserve_bytes) {
            return Err(FileError::DiskFull);
        }
        Ok(())
    }

    pub(super) fn path(&self, id: Uuid) -> PathBuf {
        self.folder.join(id.to_string())
    }

    /// A file that is removed when dropped. Its lock tells the sweep that its process is alive.
    pub fn scratch_file(&self) -> io::Result<NamedTempFile> {
        let file = NamedTempFile::with_prefix_in(SCRATCH_PREFIX, &self.scratch)?;
        file.as_file().lock_shared()?;
        Ok(file)
    }

    /// The stored programme as a local file. `report` gets the fraction that has been copied from the bucket.
    pub async fn local(&self, id: Uuid, report: impl Fn(f32)) -> Result<LocalFile, FileError> {
        let missing = || {
            Error::unavailable("the stored programme is missing: the API and every worker must use the same storage")
        };
        let Some(bucket) = &self.bucket else {
            let path = self.path(id);
            return if path.try_exists()? { Ok(LocalFile::Stored(path)) } else { Err(missing().into()) };
        };
        let key = bucket.key(id);
        let size = match bucket.s3.head(&key).await {
            Err(object_store::Error::NotFound { .. }) => return Err(missing().into()),
            found => found?.size,
        };
        self.check_disk(size)?;
        let copy = self.scratch_file()?;
        let mut file = tokio::fs::File::from_std(copy.as_file().try_clone()?);
        let mut pieces = stream::iter((0..size).step_by(DOWNLOAD_PIECE_BYTES as usize))
            .map(|start| bucket.s3.get_range(&key, start..size.min(start + DOWNLOAD_PIECE_BYTES)))
            .buffered(DOWNLOAD_PIECES_AT_ONCE);
        let mut copied = 0;
        while let Some(piece) = pieces.try_next().await? {
            self.check_disk(piece.len() as u64)?;
            file.write_all(&piece).await?;
            copied += piece.len();
            report(copied as f32 / size as f32);
        }
        file.flush().await?;
        Ok(LocalFile::Copy(copy))
    }

    /// Part of a stored file, a piece at a time.
    pub async fn read(&self, id: Uuid, range: Range<u64>) -> Result<BoxStream<'static, io::Result<Bytes>>, FileError> {
        if let Some(bucket) = &self.bucket {
            let options = GetOptions { range: Some(range.into()), ..GetOptions::default() };
            return Ok(bucket.s3.get_opts(&bucket.key(id), options).await?.into_stream().err_into().boxed());
        }
        let mut file = tokio::fs::File::open(self.path(id)).await?;
        file.seek(SeekFrom::Start(range.start)).await?;
        Ok(ReaderStream::with_capacity(file.take(range.end - range.start), READ_PIECE_BYTES).boxed())
    }

    /// Removes expired programmes, and what dead processes left of uploads and copies.
    pub async fn sweep(&self) -> Result<()> {
        self.sweep_scratch().context("scratch files")?;
        for file in self.store.condemn_due_files().await? {
            self.remove(&file).await?;
        }
        Ok(())
    }

    fn sweep_scratch(&self) -> io::Result<()> {
        let entries = std::fs::read_dir(&self.scratch)?.flatten();
        for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(SCRATCH_PREFIX)) {
            let path = entry.path();
            let Ok(file) = File::open(&path) else { continue };
            if file.metadata()?.modified()?.elapsed().is_ok_and(|age| age > SCRATCH_GRACE) && file.try_lock().is_ok() {
                std::fs::remove_file(&path).ok();
            }
        }
        Ok(())
    }

    pub(super) async fn remove(&self, file: &OrphanFile) -> Result<()> {
        if let Some(bucket) = &self.bucket {
            let key = bucket.key(file.id);
            if let Some(multipart) = &file.multipart_id {
                match bucket.s3.abort_multipart(&key, multipart).await {
                    // Not found: it was completed, or aborted before.
                    Ok(()) | Err(object_store::Error::NotFound { .. }) => {}
                    Err(error) => return Err(error.into()),
                }
            }
            match bucket.s3.delete(&key).await {
                Ok(()) | Err(object_store::Error::NotFound { .. }) => {}
                Err(error) => return Err(error.into()),
            }
        } else if let Err(error) = tokio::fs::remove_file(self.path(file.id)).await
            && error.kind() != io::ErrorKind::NotFound
        {
            return Err(error).context("storage");
        }
        self.store.forget_file(file.id).await
    }
}

/// Makes a folder, and any that are missing above it, for this user alone.
pub fn create_private_folder(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).context(path.display())
}
