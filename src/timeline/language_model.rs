//! What `Subtitles` record about the use of a language model, which the service's operator may configure to rephrase or
//! translate: how much it did, and which checks each translated cue failed. The check report shows both to reviewers.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What the operator's language model did for these subtitles.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct LanguageModelUse {
    /// The model that answered, as its server names it. Null if none did.
    pub model: Option<String>,
    /// The sentences that it was to rephrase or translate, and those for which it gave a usable answer.
    pub asked: usize,
    pub answered: usize,
    /// The edits that it proposed, and those that passed the verifier.
    pub edits_proposed: usize,
    pub edits_verified: usize,
    /// Why condensing went on without it, for some or all of the programme.
    pub failure: Option<String>,
}

/// What could be checked of a cue's translation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Translation {
    /// The language that was spoken.
    pub from: String,
    /// The checks that its sentence still failed after a second try.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<TranslationFault>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TranslationFault {
    Number,
    Name,
    Term,
    Negation,
    Length,
    Untranslated,
}

impl TranslationFault {
    pub fn message(self) -> &'static str {
        match self {
            Self::Number => "the translation's numbers are not those that were said",
            Self::Name => "the translation lacks a name that was said",
            Self::Term => "the translation lacks one of the job's terms",
            Self::Negation => "the translation adds or loses a negation",
            Self::Length => "the translation is much longer or shorter than the speech",
            Self::Untranslated => "some words were left untranslated",
        }
    }

    /// The probability that a translation with this fault is wrong. These are set by judgement, and not fitted.
    fn error_probability(self) -> f64 {
        match self {
            Self::Number | Self::Term => 0.8,
            Self::Negation | Self::Untranslated => 0.6,
            Self::Name | Self::Length => 0.4,
        }
    }
}

impl Translation {
    /// The estimated probability that the translation needs correcting.
    pub fn doubt(&self) -> f64 {
        /// The doubt of a translation with no fault. It is above zero because the checks cannot see most errors of
        /// meaning.
        const WITH_NO_FAULT: f64 = 0.2;
        1.0 - self.faults.iter().fold(1.0 - WITH_NO_FAULT, |right, fault| right * (1.0 - fault.error_probability()))
    }
}
