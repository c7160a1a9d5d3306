//! Writes a result to a file, atomically, or to standard output.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::error::{Context, Result};

/// Writes a file whole or not at all: what was there stays until the new content is all written.
pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    save_with(path, |file| Ok(file.write_all(bytes)?)).context(path.display())
}

/// Like [`save`], for content that is written a part at a time. Errors do not name the file.
pub fn save_with(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let existing = fs::metadata(path).ok();
    // A pipe or a device is written to, not replaced. A symbolic link is kept, and its target is replaced.
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return write(&mut File::create(path)?);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let mut file = tempfile::Builder::new()
        .prefix(".cartouche-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(&path))
        .map_err(|error| io::Error::new(error.kind(), format!("cannot write in its folder: {}", error.kind())))?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    write(file.as_file_mut())?;
    file.persist(path).map_err(io::Error::from)?;
    Ok(())
}

/// Writes to standard output. A reader that stops early, as `head` does, is no error.
pub fn print(bytes: &[u8]) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("standard output"),
    }
}
