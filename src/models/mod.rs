//! Downloads, verifies and caches models and the runtime library.

mod cache;
mod hub;
mod source;
mod wheel;

pub use cache::Cache;
pub use source::{BUILT_IN_MODELS, ModelSource, SETTINGS_FILES, announce_download, speaker_segmenter};
pub use wheel::{FACE_DETECTOR, VOICE_DETECTOR, VOICE_ENCODER, cache_wheel_files, runtime_library};

use std::io::Read;

use sha2::{Digest, Sha256};

use crate::error::{Error, Result};

/// Fails unless all that `reader` gives has the SHA-256 `expected`.
fn verify(mut reader: impl Read, expected: &str) -> Result<()> {
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 20]);
    while let length @ 1.. = reader.read(&mut buffer)? {
        hasher.update(&buffer[..length]);
    }
    match hex::encode(hasher.finalize()) {
        found if found == expected => Ok(()),
        found => Err(Error::unavailable(format_args!("what was downloaded has the SHA-256 {found}, not {expected}"))),
    }
}
