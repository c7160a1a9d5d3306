//! Detects a truncated file from the size that its own header states. ffprobe measures these formats by the bytes that
//! are there, and so does not notice that some are missing.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::error::{Error, Result};
use crate::timeline::Duration;

const HEAD_BYTES: u64 = 4096;
/// A program that writes to a pipe cannot go back to fill in a RIFF size, and puts 0 or one of these.
const UNKNOWN_RIFF_SIZES: [std::ops::RangeInclusive<u32>; 2] = [0x7FFF_0000..=0x8001_0000, 0xFFFF_0000..=u32::MAX];
/// Writers disagree on whether a size counts its own header and padding.
const SLACK_BYTES: u64 = 64;
/// No real file has more top-level chunks than this.
const MAX_CHUNKS: usize = 1000;
/// The GUID of the File Properties Object (ASF specification, 3.2), whose file size is 40 bytes after its start.
const ASF_PROPERTIES: &[u8] = b"\xA1\xDC\xAB\x8C\x47\xA9\xCF\x11\x8E\xE4\x00\xC0\x0C\x20\x53\x65";
/// The name of a number in an FLV's `onMetaData`, as AMF0 writes it.
const FLV_SIZE: &[u8] = b"\x00\x08filesize\x00";

pub fn head(path: &Path) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

/// The size that a WAV or RF64 header gives for the whole file.
pub fn wav_size(head: &[u8]) -> Option<u64> {
    match head.first_chunk()? {
        b"RF64" | b"BW64" => Some(u64::from_le_bytes(*head.get(20..)?.first_chunk()?)),
        b"RIFF" if head.get(8..12)? == b"WAVE" => riff_size(head),
        _ => None,
    }
    .filter(|&size| size > 0)
}

/// How long a WAV should last, if the part that is there lasts for `found`.
pub fn promised_wav_length(path: &Path, found: Option<Duration>) -> Result<Option<Duration>> {
    let present = path.metadata()?.len() as f64;
    let scaled = |(size, found): (u64, Duration)| Duration::from_seconds(found.seconds() * size as f64 / present);
    Ok(wav_size(&head(path)?).zip(found).map(scaled))
}

/// Fails if the file is shorter than it says. `container` is ffprobe's name for its format.
pub fn check_size(path: &Path, container: &str) -> Result<()> {
    let (head, file, present) = (head(path)?, File::open(path)?, path.metadata()?.len());
    let after = |marker: &[u8], skipped: usize| -> Option<[u8; 8]> {
        let start = head.windows(marker.len()).position(|bytes| bytes == marker)?;
        head.get(start + skipped..)?.first_chunk().copied()
    };
    let stated = match container {
        // An AVI of over 1 GB is several RIFF chunks.
        "avi" => end_of_chunks(&file, 0, |header| Some(8 + riff_size(header).filter(|_| header.starts_with(b"RIFF"))?)),
        "caf" => end_of_chunks(&file, 8, |header| {
            u64::try_from(i64::from_be_bytes(*header[4..].first_chunk()?)).ok().map(|size| 12 + size)
        }),
        "w64" => after(b"riff", 16).map(i64::from_le_bytes).and_then(|size| size.try_into().ok()),
        "asf" => after(ASF_PROPERTIES, 40).map(u64::from_le_bytes),
        "flv" => after(FLV_SIZE, FLV_SIZE.len()).map(|size| f64::from_be_bytes(size) as u64),
        _ => None,
    };
    match stated {
        Some(stated) if stated > present + SLACK_BYTES => Err(Error::invalid(format_args!(
            "the file is truncated: it has {present} of the {stated} bytes that its header states. Send it again"
        ))),
        _ => Ok(()),
    }
}

fn riff_size(header: &[u8]) -> Option<u64> {
    let size = u32::from_le_bytes(*header.get(4..)?.first_chunk()?);
    UNKNOWN_RIFF_SIZES.iter().all(|unknown| !unknown.contains(&size)).then_some(size.into())
}

/// Where the last of a run of chunks should end. `length` reads a chunk's whole length from its first 12 bytes.
fn end_of_chunks(file: &File, first: u64, length: impl Fn(&[u8; 12]) -> Option<u64>) -> Option<u64> {
    let next = |&start: &u64| {
        let mut header = [0; 12];
        file.read_exact_at(&mut header, start).ok()?;
        start.checked_add(length(&header)?)
    };
    std::iter::successors(Some(first), next).take(MAX_CHUNKS).last()
}
