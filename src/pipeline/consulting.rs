//! Captions a Transcript when the operator has configured a language model (LLM). The speech is first translated, if
//! the job asks for that, and the captioner may then have the model rephrase sentences to shorten them.

use std::sync::Arc;

use crate::caption::Captioner;
use crate::error::Result;
use crate::language_model::Consultation;
use crate::progress::Progress;
use crate::settings::{Condense, JobSettings};
use crate::timeline::{Subtitles, Transcript};
use crate::translation;

pub(super) fn caption(
    captioner: &mut Captioner,
    consultation: Consultation,
    transcript: &Transcript,
    settings: &JobSettings,
    progress: &Progress,
) -> Result<Subtitles> {
    let (consultation, mut settings) = (Arc::new(consultation), settings.clone());
    let translate = || translation::translate(transcript, &settings, &consultation, progress);
    let translated = settings.options.translates().then(translate).transpose()?.flatten();
    // A translation of the whole programme is not condensed: it was written to fit, and must show as it was checked.
    if translated.as_ref().is_some_and(|translated| translated.is_whole) {
        settings.options.condense = Some(Condense::Verbatim);
    }
    let transcript = translated.as_ref().map_or(transcript, |translated| &translated.transcript);
    let mut subtitles = captioner.caption_with(&consultation, transcript, &settings, progress)?;
    translated.inspect(|translated| translated.link_back(&mut subtitles));
    Ok(Subtitles { language_model: consultation.record(), ..subtitles })
}
