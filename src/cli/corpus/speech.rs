//! Gets the Transcript of a programme for `corpus add`. Transcripts and checkpoints are cached in the corpus folder, so
//! that an interrupted run resumes where it stopped.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::checkpoints::CheckpointFile;
use crate::cli::job::progress_bar;
use crate::corpus::Folder;
use crate::error::{Context, Result};
use crate::formats::{self, Format, json};
use crate::pipeline::{Checkpoint, Pipeline};
use crate::settings::JobSettings;
use crate::text::encoding;
use crate::timeline::Transcript;

/// Hashing a whole master could take minutes, so its fingerprint covers only its size and this many evenly spaced
/// samples of `SAMPLE_BYTES` each.
const SAMPLES: u64 = 16;
const SAMPLE_BYTES: u64 = 64 << 10;

fn is_transcript(programme: &Path) -> bool {
    Format::from_path(programme) == Ok(Format::Json)
}

/// A hash of the file and of the recognition settings. Equal hashes mean that the cached Transcript can be reused.
pub fn fingerprint(programme: &Path, settings: &JobSettings) -> Result<String> {
    if is_transcript(programme) {
        return Ok(hex::encode(&Sha256::digest(encoding::read_bytes(programme)?)[..16]));
    }
    let options = &settings.options;
    let how =
        (settings.asr_model(), settings.language(), options.audio_track, &options.audio_channels, &options.vocabulary);
    sampled(programme, Sha256::new_with_prefix(json::write(&how))).map(|hash| hex::encode(&hash.finalize()[..16]))
}

/// A hash of the files in a model's folder, which does not depend on where the folder is.
pub fn model_fingerprint(folder: &Path) -> Result<String> {
    let entries = folder.read_dir().and_then(Iterator::collect::<std::io::Result<Vec<_>>>).context(folder.display())?;
    let mut files: Vec<_> = entries.iter().map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    files.sort();
    let hash = files.iter().try_fold(Sha256::new(), |hash, file| sampled(file, hash))?;
    Ok(hex::encode(&hash.finalize()[..16]))
}

/// Adds the file's size and `SAMPLES` evenly spaced blocks of its bytes to `hash`.
fn sampled(path: &Path, mut hash: Sha256) -> Result<Sha256> {
    let file = File::open(path).context(path.display())?;
    let size = file.metadata()?.len();
    let mut sample = vec![0; size.min(SAMPLE_BYTES) as usize];
    hash.update(size.to_le_bytes());
    for number in 0..SAMPLES {
        file.read_exact_at(&mut sample, size.saturating_sub(SAMPLE_BYTES) * number / (SAMPLES - 1))
            .context(path.display())?;
        hash.update(&sample);
    }
    Ok(hash)
}

pub fn transcript(
    programme: &Path,
    fingerprint: &str,
    settings: &JobSettings,
    pipeline: &mut Pipeline,
    corpus: &Folder,
) -> Result<Transcript> {
    if is_transcript(programme) {
        return json::read_transcript(&encoding::read_bytes(programme)?).context(programme.display());
    }
    let [whole, part] = ["json", "checkpoint"].map(|kind| corpus.transcripts().join(format!("{fingerprint}.{kind}")));
    // A cached Transcript or checkpoint that cannot be read is no error: the programme is recognised again.
    if let Some(transcript) = std::fs::read(&whole).ok().and_then(|bytes| json::read_transcript(&bytes).ok()) {
        return Ok(transcript);
    }
    let mut part = CheckpointFile::new(part);
    let resume = part.read();
    if let Some(checkpoint) = &resume {
        eprintln!("{}: going on from {}", programme.display(), checkpoint.until);
    }
    let mut save = |checkpoint: &Checkpoint| {
        if let Err(error) = part.save(checkpoint) {
            tracing::warn!(%error, "a checkpoint was not stored");
        }
    };
    let transcript =
        pipeline.transcribe(programme, settings, resume, &mut save, &progress_bar()).context(programme.display())?;
    formats::save(&whole, &json::write(&transcript))?;
    part.remove();
    Ok(transcript)
}
