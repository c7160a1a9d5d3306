//! Why a request was refused or a job failed, as an RFC 9457 problem document.

use std::fmt::{self, Display};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::{Error, ErrorKind};
use crate::messages::{self, Locale, Reason};
use crate::outbound::redact;
use crate::store::FileError;

const LONGEST_DETAIL_CHARACTERS: usize = 1000;

/// The kind of problem, for programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ProblemCode {
    Malformed,
    Unauthorised,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    Idle,
    Conflict,
    Cancelled,
    Stale,
    Unconditional,
    BadRange,
    LimitBroken,
    TooLarge,
    WrongMediaType,
    Invalid,
    Unsupported,
    OverLimit,
    KeyReused,
    QueueFull,
    Internal,
    Crashed,
    Unavailable,
    StorageFull,
}

impl ProblemCode {
    fn status_and_title(self) -> (u16, &'static str) {
        match self {
            Self::Malformed => (400, "The request cannot be read"),
            Self::Unauthorised => (401, "A valid key is needed"),
            Self::Forbidden => (403, "The key lacks a scope"),
            Self::NotFound => (404, "Not found"),
            Self::MethodNotAllowed => (405, "Method not allowed"),
            Self::Idle => (408, "The request stalled"),
            Self::Conflict => (409, "The job's state does not allow this"),
            Self::Cancelled => (409, "The job was cancelled"),
            Self::LimitBroken => (409, "A hard limit is broken"),
            Self::Stale => (412, "There is a later revision"),
            Self::BadRange => (416, "The range is not in the file"),
            Self::Unconditional => (428, "If-Match is needed"),
            Self::TooLarge => (413, "Too large"),
            Self::WrongMediaType => (415, "Wrong content type"),
            Self::Invalid => (422, "Invalid input"),
            Self::Unsupported => (422, "Unsupported input"),
            Self::OverLimit => (422, "Past a limit"),
            Self::KeyReused => (422, "The idempotency key belongs to another request"),
            Self::QueueFull => (429, "The queue is full"),
            Self::Internal => (500, "A fault in Cartouche"),
            Self::Crashed => (500, "The job's workers keep dying"),
            Self::Unavailable => (503, "Unavailable for now"),
            Self::StorageFull => (507, "Not enough free space"),
        }
    }

    /// Makes a problem of this kind. URLs and paths in `detail` are redacted, and its length is capped.
    pub fn because(self, detail: impl Display) -> Problem {
        let (status, title) = self.status_and_title();
        let printable = |c: char| if c.is_control() { ' ' } else { c };
        let detail =
            without_secrets(&detail.to_string()).chars().map(printable).take(LONGEST_DETAIL_CHARACTERS).collect();
        Problem {
            kind: format!("urn:cartouche:problem:{self}"),
            code: self,
            title: title.into(),
            status,
            detail,
            reason: None,
            instance: None,
        }
    }
}

/// Why a request was refused or a job failed (RFC 9457).
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    #[serde(rename = "type")]
    pub kind: String,
    pub code: ProblemCode,
    pub title: String,
    pub status: u16,
    /// The cause, for a person. It and `title` are in French if `Accept-Language` prefers it.
    pub detail: String,
    /// The cause, for a program. Absent where the message comes from another program, such as ffmpeg.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub reason: Option<Box<Reason>>,
    /// The path of the job that failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instance: Option<Box<str>>,
}

impl Problem {
    pub fn retry_can_help(&self) -> bool {
        matches!(self.code, ProblemCode::Unavailable | ProblemCode::StorageFull)
    }

    /// The problem as a client gets it: with its `reason`, and in the client's language.
    pub fn worded(mut self, locale: Locale) -> Self {
        self.reason = messages::reason(&self.detail).map(Box::new);
        locale.translate(&mut self.title);
        locale.translate(&mut self.detail);
        if self.reason.is_none() && locale != Locale::English {
            // The cause cannot be translated, so at least its kind is said in the client's language.
            self.detail = format!("{} ({})", self.title, self.detail);
        }
        self
    }

    /// The problem as it is stored and delivered.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!(self.clone().worded(Locale::English))
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.detail)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let code = match error.kind() {
            ErrorKind::Invalid => ProblemCode::Invalid,
            ErrorKind::Unsupported => ProblemCode::Unsupported,
            ErrorKind::OverLimit => ProblemCode::OverLimit,
            ErrorKind::Unavailable => ProblemCode::Unavailable,
            ErrorKind::Cancelled => ProblemCode::Cancelled,
            ErrorKind::Internal => ProblemCode::Internal,
        };
        code.because(error)
    }
}

impl From<FileError> for Problem {
    fn from(error: FileError) -> Self {
        match error {
            FileError::TooLarge { limit_bytes } => ProblemCode::TooLarge.because(format_args!(
                "the programme is over the limit of {} GB (limits.upload_gb)",
                limit_bytes as f64 / 1e9
            )),
            FileError::DiskFull => ProblemCode::StorageFull.because(
                "the server's disk has too little free space for this programme (storage.reserve_mb is kept free)",
            ),
            FileError::Other(error) => error.into(),
        }
    }
}

/// Cuts URLs to their origin and paths to their last part. Errors from below may quote either.
pub fn without_secrets(message: &str) -> String {
    static URL_OR_PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?<url>https?://[^\s"'`)]+)|(?<before>^|[\s"'`(=]|file:)/(?:[^\s/"'`]+/)+"#)
            .expect("a valid pattern")
    });
    let cut = |found: &Captures| match found.name("url") {
        Some(url) => redact(url.as_str()),
        None => format!("{}…/", &found["before"]),
    };
    URL_OR_PATH.replace_all(message, cut).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_problem_shows_no_server_folder_and_no_token() {
        let error =
            Error::unavailable("/srv/models/whisper-fr/config.json: GET https://s3.example/b/k?sig=T0KEN failed\0");
        assert_eq!(Problem::from(error).detail, "…/config.json: GET https://s3.example/… failed ");
    }

    #[test]
    fn fractions_and_media_types_are_not_taken_for_paths() {
        let message = "frame_rate: 30000/1001 or 24/1/2, as application/json";
        assert_eq!(without_secrets(message), message);
    }
}
