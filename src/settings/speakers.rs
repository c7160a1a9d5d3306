//! The names and colours that a job gives to the Transcript's speakers.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::{Error, Result};
use crate::timeline::Colour;

const MAX_SPEAKERS: usize = 1000;
/// The longest name of a speaker. With its dash and its colon, it still fits a line of 36 characters.
const MAX_CHARACTERS: usize = 32;

/// A name and a colour for each speaker, keyed by the speaker's id in the Transcript, such as `S1`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Speakers(pub BTreeMap<String, Speaker>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Speaker {
    /// The name that opens the speaker's first turn or, with the direct strategy, each turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(max_length = 32)]
    pub name: Option<String>,
    /// The colour of all the speaker's cues. Any but black.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub colour: Option<Colour>,
}

impl Speakers {
    pub(super) fn check(&self) -> Result<()> {
        if self.0.len() > MAX_SPEAKERS {
            return Err(Error::over_limit(format_args!("speakers: there are more than {MAX_SPEAKERS}")));
        }
        let is_short_line = |text: &str| text.chars().count() <= MAX_CHARACTERS && !text.contains(char::is_control);
        for (id, speaker) in &self.0 {
            let fault = if !is_short_line(id) {
                format!("an id must be one line of at most {MAX_CHARACTERS} characters")
            } else if !speaker.name.as_deref().is_none_or(is_short_line) {
                format!("the name of {id} must be one line of at most {MAX_CHARACTERS} characters")
            } else if speaker.colour == Some(Colour::Black) {
                format!("{id} cannot be black, which does not show on the black band")
            } else {
                continue;
            };
            return Err(Error::invalid(format_args!("speakers: {fault}")));
        }
        Ok(())
    }
}

impl FromStr for Speakers {
    type Err = String;

    fn from_str(json: &str) -> Result<Self, String> {
        serde_json::from_str(json)
            .map_err(|error| format!(r#"{error}: write {{"S1": {{"name": "A. Martin", "colour": "cyan"}}}}"#))
    }
}
