//! The cache folder, which holds downloaded and converted models and the ONNX Runtime library. Several processes may
//! share it: an entry is made once, by one of them, and appears whole or not at all.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::{Context, Error, Result};
use crate::progress::Progress;
use crate::settings::Config;

const LOCK_POLL: Duration = Duration::from_millis(100);

#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
}

impl Cache {
    pub fn open(config: &Config) -> Result<Self> {
        let root = config.cache_dir.clone().or_else(|| Some(dirs::cache_dir()?.join("cartouche")));
        let root = root.ok_or_else(|| Error::invalid("this user has no cache folder: set CARTOUCHE_CACHE_DIR"))?;
        Ok(Self { root: std::path::absolute(root)? })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// The path of the file or folder `name`. If it is missing, `make` is called to write it at a temporary path, where
    /// an interrupted attempt may have left a part.
    pub fn entry(&self, name: &str, progress: &Progress, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let path = self.path(name);
        if path.exists() {
            return Ok(path);
        }
        let _lock = self.lock(name, progress)?;
        if !path.exists() {
            let partial = path.with_added_extension("part");
            make(&partial)?;
            sync(&partial)
                .and_then(|()| fs::rename(&partial, &path))
                .context(format_args!("saving {name} in the cache"))?;
        }
        Ok(path)
    }

    /// Takes the lock on `name`, waiting until no other process or thread holds it. It is released when the result is
    /// dropped.
    pub(super) fn lock(&self, name: &str, progress: &Progress) -> Result<File> {
        let path = self.path(name);
        let lock = fs::create_dir_all(path.parent().unwrap_or(&self.root))
            .and_then(|()| File::create(path.with_added_extension("lock")))
            .context(format_args!("the cache folder (cache_dir) lacks {name} and cannot be written"))?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(lock),
                Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_POLL),
                Err(TryLockError::Error(error)) => {
                    return Err(error).context(format_args!("locking {name} in the cache"));
                }
            }
            progress.check()?;
        }
    }
}

/// Flushes an entry to disk. Without this, a power cut could leave a renamed entry with no content.
fn sync(path: &Path) -> std::io::Result<()> {
    if path.is_dir() {
        for entry in fs::read_dir(path)? {
            sync(&entry?.path())?;
        }
    }
    File::open(path)?.sync_all()
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn an_entry_that_many_want_at_once_is_made_once() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { root: folder.path().into() };
        let (barrier, made) = (Barrier::new(4), AtomicUsize::new(0));
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    barrier.wait();
                    let path = cache.entry("a/b", &Progress::silent(), |path| {
                        made.fetch_add(1, Ordering::Relaxed);
                        Ok(fs::write(path, "whole")?)
                    });
                    assert_eq!(fs::read_to_string(path.unwrap()).unwrap(), "whole");
                });
            }
        });
        assert_eq!(made.into_inner(), 1);
    }

    #[test]
    fn an_interrupted_entry_does_not_appear() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { root: folder.path().into() };
        let interrupted = cache.entry("model", &Progress::silent(), |path| {
            fs::write(path, "half")?;
            Err(Error::unavailable("the line dropped"))
        });
        assert!(interrupted.is_err() && !cache.path("model").exists());
    }
}
