//! Reads the inputs that are already text, and so need no speech recognition: a Transcript, a subtitle file or a
//! script.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::caption;
use crate::error::{Context, Error, Result};
use crate::formats::{self, Document, Format, ReadOptions, document};
use crate::settings::{JobOptions, JobSettings};
use crate::text::{encoding, language};
use crate::timeline::{CueKind, DEFAULT_LANGUAGE, Subtitles, Transcript};

/// The words of a Transcript or of a subtitle file. `None` for anything else, which is taken for media.
pub fn transcript(input: &Path, settings: &JobSettings) -> Result<Option<Transcript>> {
    let (mut file, mut bytes) = (File::open(input)?, Vec::new());
    if (&mut file).take(formats::SNIFF_BYTES as u64).read_to_end(&mut bytes)? == 0 {
        return Err(Error::invalid("the file is empty"));
    }
    let Some(format) = Format::sniff(&bytes).or(Format::from_path(input).ok()) else { return Ok(None) };
    file.take(encoding::MAX_FILE_BYTES as u64).read_to_end(&mut bytes)?;
    let options = &settings.options;
    if options.script.is_some() || options.vocabulary.is_some() {
        tracing::warn!("script and vocabulary act on recognition, and these words are already written");
    }
    let reading = ReadOptions {
        format: Some(format),
        frame_rate: options.frame_rate,
        start_timecode: options.start_timecode,
        word_by_word: true,
        offset: None,
    };
    let mut transcript = read(&bytes, &reading)?;
    if let Some(language) = options.language.as_ref().and(settings.language()) {
        transcript.language = language.into();
    }
    Ok(Some(transcript))
}

/// Whether a file is a Transcript or a subtitle file, and not media.
pub fn is_written(input: &Path) -> Result<bool> {
    let mut bytes = Vec::new();
    File::open(input)?.take(formats::SNIFF_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(Format::sniff(&bytes).is_some())
}

/// Subtitles that are not in French may be a translation, or go with a programme in their own language.
/// So unless the job names the language spoken, recognition is left to find it.
pub fn expect_language_of(subtitles: &Subtitles, options: &mut JobOptions) {
    if language::primary(&subtitles.language) != DEFAULT_LANGUAGE {
        options.language.get_or_insert("auto".into());
    }
}

/// The words of a script, which is a document or an earlier subtitle file, and their punctuation.
pub fn script_text(bytes: &[u8]) -> Result<String> {
    let text = match Format::sniff(bytes) {
        None => document::text(bytes),
        Some(_) => read(bytes, &ReadOptions::default()).map(|read| {
            let spoken =
                read.words.into_iter().filter(|word| word.style.is_none_or(|style| style.kind != CueKind::Sound));
            spoken.map(|word| word.text + " ").collect()
        }),
    };
    Ok(document::words_only(&text.context("script")?))
}

fn read(bytes: &[u8], options: &ReadOptions) -> Result<Transcript> {
    Ok(match formats::read(bytes, options)? {
        Document::Transcript(transcript) => transcript,
        Document::Subtitles(subtitles) => caption::transcript_of(&subtitles),
    })
}
