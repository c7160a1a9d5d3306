//! Validates a request for a job and builds the `NewJob` to store, before any work is done. Genres, profiles and models
//! are accepted only by name, so that a client cannot make the server read a path of its choosing.

use std::path::Path;

use serde_json::json;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::{Envelope, Service, check_reference};
use crate::error::{Context, Error, Result};
use crate::formats::Format;
use crate::outbound::parse_url;
use crate::settings::{JobOptions, JobSettings};
use crate::store::{Deliver, NewJob, SavedSettings};

const PRIORITIES: std::ops::RangeInclusive<i32> = -1_000_000..=1_000_000;
/// The most characters in `title`, `episode` or `publisher`.
pub const LONGEST_TITLE: usize = 500;
/// The most characters in `series`.
const LONGEST_SERIES: usize = 200;
/// The most characters in `external_id`, an idempotency key or the id of a feed's item.
const LONGEST_ID: usize = 255;
/// The most bytes in the name of a genre, a profile or a language.
const LONGEST_NAME: usize = 64;

impl Service {
    /// Checks a request, and builds the job that it describes, with the operator's defaults filled in. A model named in
    /// `trusted`, which holds a parent job's or a feed's options, is allowed even if it is not listed.
    pub async fn build_job(&self, envelope: Envelope, options: JobOptions, trusted: &JobOptions) -> Result<NewJob> {
        self.build_job_from(envelope, options, trusted, None).await
    }

    /// Like `draft`, for a recaption. `parent` holds the parent's saved profile and genre, which are used if their
    /// files can no longer be read.
    pub(super) async fn build_job_from(
        &self,
        envelope: Envelope,
        mut options: JobOptions,
        trusted: &JobOptions,
        parent: Option<SavedSettings>,
    ) -> Result<NewJob> {
        let priority = envelope.priority.unwrap_or(0);
        if !PRIORITIES.contains(&priority) {
            return Err(Error::invalid(format_args!("priority: {priority} is not between -1000000 and 1000000")));
        }
        let title =
            envelope.title.as_deref().map(|title| one_line(title, LONGEST_TITLE)).transpose().context("title")?;
        options.series =
            options.series.map(|series| one_line(&series, LONGEST_SERIES)).transpose().context("series")?;
        let external_id = envelope.external_id.as_deref().map(identifier).transpose().context("external_id")?;
        for (field, name) in [("genre", &options.genre), ("profile", &options.profile), ("language", &options.language)]
        {
            name.as_deref().map(plain_name).transpose().context(field)?;
        }
        let (listed, defaults) = (&self.config.models, &self.config.defaults);
        options.asr_model = configured(options.asr_model, &listed.asr, [&defaults.asr_model, &trusted.asr_model])
            .context("asr_model")?;
        options.caption_model =
            configured(options.caption_model, &listed.caption, [&defaults.caption_model, &trusted.caption_model])
                .context("caption_model")?;
        for (field, text) in [("episode", &options.episode), ("publisher", &options.publisher)] {
            text.as_deref().map(|text| one_line(text, LONGEST_TITLE)).transpose().context(field)?;
        }
        let settings = match (JobSettings::resolve(options.clone(), &self.config), parent) {
            (Err(_), Some(parent)) if (&options.genre, &options.profile) == (&trusted.genre, &trusted.profile) => {
                JobSettings::resolve(JobOptions { genre: None, profile: None, ..options.clone() }, &self.config)?;
                parent.restore(options)?
            }
            (resolved, _) => resolved?,
        };
        let is_live = envelope.live == Some(true);
        if is_live {
            super::live::check(&envelope, &settings)?;
        }
        let (saved, mut options) = (SavedSettings::of(&settings), settings.options);
        let conform = envelope.conform.unwrap_or(false);
        let subtitles = match envelope.subtitles_file.or(envelope.subtitles.map(String::into_bytes)) {
            Some(bytes) => Some(super::supplied::read(bytes, conform, &mut options).await.context("subtitles")?),
            None if conform => return Err(Error::invalid("conform: there are no subtitles to conform")),
            None => None,
        };
        let reference = match envelope.reference_file.or(envelope.reference.map(String::into_bytes)) {
            Some(_) if envelope.reference_url.is_some() => {
                return Err(Error::invalid("reference: give either this or a reference_url"));
            }
            Some(bytes) => Some(check_reference(bytes, &options).await.context("reference")?),
            None => None,
        };
        // Subtitles from elsewhere may fail their check, and no check can vouch for a translation.
        let awaits_review = subtitles.is_some() || options.translates();
        Ok(NewJob {
            id: Uuid::now_v7(),
            priority,
            title,
            external_id,
            options,
            settings: Some(saved),
            is_live,
            is_text: !is_live && envelope.media_url.as_deref().is_some_and(has_text_extension),
            media_url: self.reachable(envelope.media_url).await.context("media_url")?,
            reference,
            reference_url: self.reachable(envelope.reference_url).await.context("reference_url")?,
            split: envelope.split,
            callback_url: self.reachable(envelope.callback_url).await.context("callback_url")?,
            deliver: envelope.deliver.or(awaits_review.then_some(Deliver::OnApproval)).unwrap_or_default(),
            subtitles,
            ..NewJob::default()
        })
    }

    /// Parses a URL, and refuses it if the server may not connect to its host. No request is sent to it.
    async fn reachable(&self, url: Option<String>) -> Result<Option<String>> {
        let Some(url) = url else { return Ok(None) };
        let url = parse_url(&url)?;
        self.outbound.vet(&url).await?;
        Ok(Some(url.into()))
    }
}

/// Whether a URL seems to name a Transcript or a subtitle file.
fn has_text_extension(url: &str) -> bool {
    parse_url(url).is_ok_and(|url| Format::from_path(Path::new(url.path())).is_ok())
}

/// A hash that tells whether a request with the same idempotency key is a true repeat, whatever the order and the form
/// of its fields. Fingerprints are stored, so a new field of a request must be left out of its JSON while it is unset.
pub(super) fn fingerprint(request: &(Envelope, JobOptions), source: &[u8]) -> Vec<u8> {
    let mut fields = json!(request);
    fields.sort_all_objects();
    let reference = request.0.reference_file.as_deref().unwrap_or_default();
    let subtitles = request.0.subtitles_file.as_deref().unwrap_or_default();
    Sha256::new()
        .chain_update(fields.to_string())
        .chain_update(source)
        .chain_update(reference)
        .chain_update(subtitles)
        .finalize()
        .to_vec()
}

pub fn identifier(text: &str) -> Result<String> {
    Some(one_line(text, LONGEST_ID)?).filter(|id| !id.is_empty()).ok_or_else(|| Error::invalid("is empty"))
}

fn one_line(text: &str, longest: usize) -> Result<String> {
    let text = text.trim();
    if text.chars().count() > longest {
        return Err(Error::over_limit(format_args!("longer than {longest} characters")));
    }
    if text.contains(char::is_control) {
        return Err(Error::invalid("holds a line break or another control character"));
    }
    Ok(text.into())
}

pub fn plain_name(name: &str) -> Result<()> {
    if name.len() > LONGEST_NAME || !name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_')) {
        return Err(Error::invalid(format_args!(
            "{name:.64} is not a name: only letters, digits, - and _ may be used"
        )));
    }
    Ok(())
}

/// The name by which clients know a model. For a folder, it is the last part of the path.
pub fn public_name(model: &str) -> &str {
    let folder = model.starts_with(['/', '.', '~']).then(|| Path::new(model).file_name()?.to_str());
    folder.flatten().unwrap_or(model)
}

/// Looks up the model that a client names among those that the operator has configured, and refuses any other.
fn configured(asked: Option<String>, listed: &[String], defaults: [&Option<String>; 2]) -> Result<Option<String>> {
    let Some(asked) = asked else { return Ok(None) };
    let entries: Vec<&String> = listed.iter().chain(defaults.into_iter().flatten()).collect();
    if let Some(entry) = entries.iter().find(|entry| ***entry == asked || public_name(entry) == asked) {
        return Ok(Some(entry.to_string()));
    }
    let mut names: Vec<&str> = entries.iter().map(|entry| public_name(entry)).collect();
    names.sort_unstable();
    names.dedup();
    Err(Error::invalid(format_args!("{asked:.100} is not configured on this server, which has: {}", names.join(", "))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_gets_only_the_models_that_the_operator_lists() {
        let listed = ["tiny".to_owned(), "/srv/models/whisper-fr".to_owned()];
        let default = Some("acme/whisper".to_owned());
        let ask = |name: &str| configured(Some(name.into()), &listed, [&default, &None]);
        assert_eq!(ask("whisper-fr").unwrap().unwrap(), "/srv/models/whisper-fr");
        assert_eq!(ask("acme/whisper").unwrap().unwrap(), "acme/whisper");
        for other in ["small", "./tiny", "/tmp/whisper-fr", "whisper-fr/..", "whisper"] {
            assert!(
                ask(other).unwrap_err().to_string().ends_with("which has: acme/whisper, tiny, whisper-fr"),
                "{other}"
            );
        }
    }
}
