//! Reads the existing subtitles that a client sends with a programme, either to be checked against its speech as they
//! are, or to be conformed (retimed to match the speech).

use super::reading::off_thread;
use crate::error::{Error, Result};
use crate::formats::{self, Format, ReadOptions};
use crate::pipeline;
use crate::settings::{JobOptions, TtmlDialect};
use crate::store::SuppliedSubtitles;

/// Refuses a file that cannot be read or delivered, before any recognition. May set the language of `options`.
pub(super) async fn read(bytes: Vec<u8>, conform: bool, options: &mut JobOptions) -> Result<SuppliedSubtitles> {
    let JobOptions { frame_rate, start_timecode, .. } = *options;
    let (subtitles, body) = off_thread(move || {
        let as_it_is = ReadOptions { frame_rate, start_timecode, ..ReadOptions::default() };
        // This also refuses text that has no times.
        let mut subtitles = formats::read_to_conform(&bytes, None, frame_rate)?;
        if !conform {
            subtitles = formats::read(&bytes, &as_it_is)?.into_subtitles()?;
            formats::write(&subtitles, Format::Ttml, TtmlDialect::default())?;
        }
        if subtitles.cues.is_empty() {
            return Err(Error::invalid("the file has no cues"));
        }
        // In a JSON file, the word indices refer to some other Transcript and the ids may repeat, so both are reset.
        for (cue, number) in subtitles.cues.iter_mut().zip(1..) {
            (cue.id, cue.words) = (format!("c{number}"), None);
            (cue.dropped, cue.edits, cue.offers) = Default::default();
        }
        let body = serde_json::to_string(&subtitles).map_err(Error::internal)?;
        Ok((subtitles, body))
    })
    .await?;
    pipeline::expect_language_of(&subtitles, options);
    Ok(SuppliedSubtitles { body, conform })
}
