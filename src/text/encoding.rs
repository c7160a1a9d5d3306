//! Reads and decodes every text file that users give us.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use crate::error::{Context, Error, Result};

/// The largest text or subtitle file. The Transcript of twelve hours takes about 20 MB.
pub const MAX_FILE_BYTES: usize = 64 << 20;

/// Decodes UTF-8, UTF-16 with its byte-order mark, or Windows-1252. Line ends are left as they are.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    decode_with(bytes, WINDOWS_1252)
}

/// Like [`decode`], for a file that declares its encoding. `legacy` is used if the bytes are not Unicode.
pub fn decode_with<'a>(bytes: &'a [u8], legacy: &'static Encoding) -> Result<Cow<'a, str>> {
    let is_legacy = str::from_utf8(bytes).is_err_and(|error| bytes[..error.valid_up_to()].is_ascii());
    let (text, encoding, damaged) = if is_legacy { legacy } else { UTF_8 }.decode(bytes);
    match text.find(if damaged { '\u{fffd}' } else { '\0' }) {
        None => Ok(text),
        Some(at) => Err(Error::invalid(format_args!(
            "line {}: this is not {} text: save the file as UTF-8",
            line_at(&text, at),
            encoding.name()
        ))),
    }
}

/// The number of the line that holds the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

pub fn check_size(bytes: &[u8]) -> Result<()> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(Error::over_limit(format_args!("the file is over the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(())
}

/// Reads a user's file, up to the size limit. The path `-` is standard input. Errors name the file.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let source: Box<dyn Read> =
            if path == "-" { Box::new(std::io::stdin()) } else { Box::new(File::open(path).map_err(Error::invalid)?) };
        let mut bytes = Vec::new();
        source.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(Error::invalid)?;
        check_size(&bytes).map(|()| bytes)
    };
    read().context(path.display())
}

/// [`read_bytes`], then [`decode`].
pub fn read(path: &Path) -> Result<String> {
    decode(&read_bytes(path)?).map(Cow::into_owned).context(path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_encodings_that_people_save_give_the_same_text() {
        let text = "Œuvre à 5 €";
        let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
        let marked = format!("\u{feff}{text}").into_bytes();
        let windows = b"\x8cuvre \xe0 5 \x80".to_vec();
        for bytes in [text.into(), marked, utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), windows] {
            assert_eq!(decode(&bytes).unwrap(), text);
        }
    }

    #[test]
    fn damaged_text_and_binary_are_refused_with_the_line() {
        assert!(decode(b"\xc3\xa9t\xc3\xa9\n\xe9t\xe9").unwrap_err().to_string().starts_with("line 2:"));
        assert!(decode(b"a\0b\0").is_err());
    }
}
