//! Reads a multipart submission: its fields into memory, its programme straight into storage.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::multipart::{Field, MultipartError};
use axum::extract::{FromRequest, Multipart, Request};
use futures::StreamExt;
use sha2::{Digest, Sha256};

use super::body::{LARGEST_FIELDS_BYTES, declared_length, unless_idle};
use crate::error::Context;
use crate::formats::document;
use crate::jobs::{
    Fields, LARGEST_REFERENCE_BYTES, LONGEST_TEXT_BYTES, LONGEST_TITLE, Problem, ProblemCode, REFERENCE, SUBTITLES,
    Service, UploadedMedia,
};
use crate::pipeline;
use crate::store::Uploaded;
use crate::text::encoding;

/// This limit bounds memory: the parser buffers all that it reads while it looks for a boundary or the
/// end of a part's headers.
const MOST_UNPARSED_BYTES: usize = 16 << 20;

pub struct Form {
    pub fields: Fields,
    pub media: Option<(UploadedMedia, Uploaded)>,
}

struct FormReader<'a> {
    service: &'a Service,
    idle: Duration,
    /// The bytes given to the multipart parser since it last returned a field or a chunk.
    unparsed: Arc<AtomicUsize>,
}

/// Reads the whole form. With `hashed`, the programme is hashed as it is stored.
pub async fn read(service: &Service, request: Request, hashed: bool) -> Result<Form, Problem> {
    let length = declared_length(request.headers());
    // `Content-Length` counts the other fields too, so a length just over the limit is not refused yet. The count of
    // the programme's own bytes decides, as they arrive.
    let limit = service.files.limit_bytes();
    let near_limit = |length: u64| length.saturating_sub(limit) <= (limit / 100).min(LARGEST_FIELDS_BYTES as u64);
    service.files.check_room(length.map_or(0, |length| if near_limit(length) { length.min(limit) } else { length }))?;

    let reader = FormReader { service, idle: service.config.limits.idle_seconds.0, unparsed: Arc::default() };
    let multipart = Multipart::from_request(request.map(|body| reader.bounded(body)), &()).await;
    let mut multipart = multipart.map_err(|rejection| ProblemCode::Malformed.because(rejection.body_text()))?;
    let mut form = Form { fields: Fields::default(), media: None };
    while let Some(mut field) = reader.next(multipart.next_field()).await? {
        let name = field.name().unwrap_or_default().to_owned();
        if name != "media" {
            reader.text(&name, &mut field, &mut form.fields).await?;
        } else if form.media.is_some() {
            return Err(ProblemCode::Invalid.because("media: given twice; a job has one programme"));
        } else {
            service.precheck(&form.fields).await?;
            form.media = Some(reader.media(&mut field, length, hashed).await?);
        }
    }
    Ok(form)
}

impl FormReader<'_> {
    /// Wraps the body so that it fails once the parser has buffered over `MOST_UNPARSED_BYTES`.
    fn bounded(&self, body: Body) -> Body {
        let unparsed = self.unparsed.clone();
        Body::from_stream(body.into_data_stream().map(move |chunk| {
            let chunk = chunk?;
            if unparsed.fetch_add(chunk.len(), Ordering::Relaxed) > MOST_UNPARSED_BYTES {
                return Err(axum::Error::new("no boundary was found"));
            }
            Ok::<Bytes, _>(chunk)
        }))
    }

    async fn next<T>(&self, step: impl Future<Output = Result<T, MultipartError>>) -> Result<T, Problem> {
        let parsed = unless_idle(self.idle, step).await?;
        self.unparsed.store(0, Ordering::Relaxed);
        parsed.map_err(|error| {
            ProblemCode::Malformed.because(format_args!("the form cannot be read: {}", error.body_text()))
        })
    }

    /// Reads any field but `media`. It may be a file, such as a script, in any format and encoding that the command
    /// line takes.
    async fn text(&self, name: &str, field: &mut Field<'_>, fields: &mut Fields) -> Result<(), Problem> {
        let is_subtitles = [REFERENCE, SUBTITLES].contains(&name);
        let (mut bytes, limit) = (Vec::new(), if is_subtitles { LARGEST_REFERENCE_BYTES } else { LONGEST_TEXT_BYTES });
        while let Some(chunk) = self.next(field.chunk()).await? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > limit {
                let detail = format!("{name}: longer than {limit} bytes; a programme goes in the field media");
                return Err(ProblemCode::TooLarge.because(detail));
            }
        }
        // A browser sends a file that was not chosen with no name and no bytes.
        if is_subtitles && (!bytes.is_empty() || field.file_name().is_some_and(|name| !name.is_empty())) {
            return Ok(fields.set_file(name, bytes)?);
        }
        // Setting the name on an empty `Fields` checks that the field exists, before its bytes are decoded.
        Fields::default().set(name, serde_json::Value::Null).map_err(|unknown| match field.file_name() {
            Some(_) => ProblemCode::Invalid.because(format_args!("{unknown}; a programme goes in the field media")),
            None => unknown.into(),
        })?;
        let text = match name {
            "script" => tokio::task::block_in_place(|| pipeline::script_text(&bytes))?,
            "vocabulary" => tokio::task::block_in_place(|| document::text(&bytes)).context(name)?,
            _ => encoding::decode(&bytes).context(name)?.into_owned(),
        };
        Ok(fields.set_text(name, &text)?)
    }

    async fn media(
        &self,
        field: &mut Field<'_>,
        length: Option<u64>,
        hashed: bool,
    ) -> Result<(UploadedMedia, Uploaded), Problem> {
        let name = field.file_name().and_then(title_of);
        // A short line of text with no file name is probably a path sent by mistake (curl's `media=FILE`, without `@`).
        let mut is_a_name = field.file_name().is_none();
        let mut hasher = hashed.then(Sha256::new);
        let mut upload = self.service.files.upload(length).await?;
        while let Some(chunk) = self.next(field.chunk()).await? {
            if let Some(hasher) = &mut hasher {
                hasher.update(&chunk);
            }
            upload.write(&chunk).await?;
            is_a_name &= upload.bytes() <= LONGEST_TITLE as u64 && !chunk.iter().any(|byte| b"\0\n{<".contains(byte));
        }
        if upload.bytes() == 0 {
            return Err(ProblemCode::Invalid.because("media: the file is empty"));
        }
        if is_a_name {
            return Err(ProblemCode::Invalid.because("media: this is text, not a file; with curl, write media=@FILE"));
        }
        let uploaded = upload.finish().await?;
        let hash = hasher.map(|hasher| hasher.finalize().to_vec()).unwrap_or_default();
        Ok((UploadedMedia { file: uploaded.file, is_text: uploaded.is_text, name, hash }, uploaded))
    }
}

fn title_of(file_name: &str) -> Option<String> {
    let last_part = file_name.rsplit(['/', '\\']).next()?;
    let title: String = last_part.chars().filter(|c| !c.is_control()).take(LONGEST_TITLE).collect();
    Some(title).filter(|title| !title.trim().is_empty())
}
