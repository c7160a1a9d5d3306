//! Collects a request's fields, from a form or from JSON, so that both are validated in the same way. Each field
//! belongs either to `JobOptions` (how to subtitle) or to `Envelope` (the rest, such as URLs, title and priority).

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::{PartialSchema, ToSchema};

use crate::corpus::Split;
use crate::error::{Context, Error, Result};
use crate::settings::JobOptions;
use crate::store::Deliver;

/// The most that `vocabulary` or `script` may hold. A 12-hour script as a subtitle file is about half of it.
pub const LONGEST_TEXT_BYTES: usize = 4_000_000;
/// The name of the field that holds a programme's professional subtitles, from which training data is made.
pub const REFERENCE: &str = "reference";
/// The name of the field that holds existing subtitles, to be checked against the speech or retimed to it.
pub const SUBTITLES: &str = "subtitles";

/// The fields of a request that are not job options.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Envelope {
    /// Where to fetch the programme, by HTTP or HTTPS, if it is not uploaded.
    pub media_url: Option<String>,
    /// Where the TTML, or the problem document, is posted when the job ends.
    pub callback_url: Option<String>,
    pub deliver: Option<Deliver>,
    /// Higher first; 0 by default.
    #[schema(minimum = -1_000_000, maximum = 1_000_000)]
    pub priority: Option<i32>,
    /// The uploaded file's name by default.
    #[schema(max_length = 500)]
    pub title: Option<String>,
    /// Your own name for the programme. It comes back in the `Cartouche-External-Id` header.
    #[schema(max_length = 255)]
    pub external_id: Option<String>,
    /// The programme's professional subtitles, to make training pairs of: a file in a form, or its text in JSON.
    pub reference: Option<String>,
    #[serde(skip)]
    pub reference_file: Option<Vec<u8>>,
    /// Where to fetch them instead, by HTTP or HTTPS.
    pub reference_url: Option<String>,
    pub split: Option<Split>,
    /// Existing subtitles to check against the speech, in place of making new ones: a file in a form, or its text in JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subtitles: Option<String>,
    #[serde(skip)]
    pub subtitles_file: Option<Vec<u8>>,
    /// Move `subtitles` onto the speech. In a recaption, those that the parent came with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conform: Option<bool>,
    /// `media_url` is a live stream: an HLS playlist, or an endless answer. docs/live.md describes live jobs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub live: Option<bool>,
}

/// A request's fields, each checked for a known name and a value of the right type. A null value unsets its field.
#[derive(Clone, Debug, Default)]
pub struct Fields {
    envelope: Map<String, Value>,
    options: Map<String, Value>,
    reference_file: Option<Vec<u8>>,
    subtitles_file: Option<Vec<u8>>,
}

impl Fields {
    pub fn from_json(body: Value) -> Result<Self> {
        let Value::Object(object) = body else { return Err(Error::invalid("a JSON object is expected")) };
        let mut fields = Self::default();
        for (name, value) in object {
            fields.set(&name, value)?;
        }
        Ok(fields)
    }

    /// Sets a field from a form. A form has only text, which may stand for a number, a boolean or a comma-separated
    /// list. A blank field, as a browser sends for one left alone, is unset.
    pub fn set_text(&mut self, name: &str, text: &str) -> Result<()> {
        if self.has(name) {
            return Err(Error::invalid(format_args!("{name}: given twice")));
        }
        if text.trim().is_empty() {
            return self.set(name, Value::Null);
        }
        self.set(name, text.into()).or_else(|as_text| {
            let readings = [text.to_owned(), format!("[{text}]")].map(|json| serde_json::from_str(&json));
            readings.into_iter().flatten().find_map(|value| self.set(name, value).ok()).ok_or(as_text)
        })
    }

    pub fn set(&mut self, name: &str, value: Value) -> Result<()> {
        let text = value.as_str().unwrap_or_default();
        if text.len() > LONGEST_TEXT_BYTES {
            return Err(Error::over_limit(format_args!("{name}: longer than {LONGEST_TEXT_BYTES} bytes")));
        }
        if text.contains('\0') {
            return Err(Error::invalid(format_args!("{name}: holds a NUL character")));
        }
        // JSON Schema counts 3.0 as an integer and serde does not, so whole numbers are converted.
        let whole = value.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < 1e15);
        let value = whole.map_or(value, |number| (number as i64).into());
        let alone = json!({ name: value });
        let (fields, fit) = if defines::<Envelope>(name) {
            (&mut self.envelope, Envelope::deserialize(alone).map(drop))
        } else if defines::<JobOptions>(name) {
            (&mut self.options, JobOptions::deserialize(alone).map(drop))
        } else {
            return Err(Error::invalid(format_args!("{name}: no such field")));
        };
        fit.map_err(Error::invalid).context(name)?;
        fields.insert(name.into(), value);
        Ok(())
    }

    /// Sets a form's `reference` or `subtitles`. They are kept as bytes, since EBU STL is not text.
    pub fn set_file(&mut self, name: &str, bytes: Vec<u8>) -> Result<()> {
        self.set_text(name, "")?;
        *if name == REFERENCE { &mut self.reference_file } else { &mut self.subtitles_file } = Some(bytes);
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        self.envelope.contains_key(name) || self.options.contains_key(name)
    }

    /// Applies these fields on top of those of an earlier job or a feed.
    pub fn over(&self, envelope: &Envelope, options: &JobOptions) -> Result<(Envelope, JobOptions)> {
        let envelope = Envelope {
            reference_file: self.reference_file.clone(),
            subtitles_file: self.subtitles_file.clone(),
            ..overlay(envelope, &self.envelope)?
        };
        Ok((envelope, overlay(options, &self.options)?))
    }

    pub fn read(&self) -> Result<(Envelope, JobOptions)> {
        self.over(&Envelope::default(), &JobOptions::default())
    }
}

fn defines<T: PartialSchema>(name: &str) -> bool {
    use utoipa::openapi::{RefOr, Schema};
    matches!(T::schema(), RefOr::T(Schema::Object(object)) if object.properties.contains_key(name))
}

fn overlay<T: Serialize + for<'de> Deserialize<'de>>(base: &T, fields: &Map<String, Value>) -> Result<T> {
    let mut merged = json!(base);
    for (name, value) in fields {
        merged[name] = value.clone();
    }
    serde_json::from_value(merged).map_err(Error::invalid)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_form_and_json_give_the_same_request() {
        let mut form = Fields::default();
        for (name, text) in
            [("title", "2024"), ("priority", "-3"), ("reading_speed", "14.5"), ("audio_channels", "0,1"), ("genre", "")]
        {
            form.set_text(name, text).unwrap();
        }
        let body = json!({"title": "2024", "priority": -3.0, "reading_speed": 14.5, "audio_channels": [0, 1]});
        assert_eq!(json!(form.read().unwrap()), json!(Fields::from_json(body).unwrap().read().unwrap()));
    }

    #[test]
    fn a_refusal_names_the_field() {
        let refusal = |name, text| Fields::default().set_text(name, text).unwrap_err().to_string();
        assert_eq!(refusal("gnere", "jeu"), "gnere: no such field");
        assert!(refusal("priority", "high").starts_with("priority: "));
        assert!(refusal("condense", "all").contains("verbatim"));
        assert!(refusal("script", "a\0b").contains("NUL"));
    }
}
