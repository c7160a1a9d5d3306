//! The dashboard's interface text in French and English, from `words.toml`, for templates and scripts alike.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use axum::http::HeaderMap;

use crate::api::{accepted_locale, session};
use crate::messages::Locale;

/// The French and the English text for each key.
static PAIRS: LazyLock<BTreeMap<String, [String; 2]>> =
    LazyLock::new(|| toml::from_str(include_str!("words.toml")).expect("the words are pairs in TOML"));

#[derive(Clone, Copy)]
pub struct Words {
    pub locale: Locale,
}

impl Words {
    /// The words in the language that the person chose, or else the one that the browser prefers, or else French.
    pub fn for_request(headers: &HeaderMap) -> Self {
        let chosen = session::cookie(headers, "cartouche_language").and_then(Locale::preferred);
        Self { locale: chosen.or(accepted_locale(headers)).unwrap_or(Locale::French) }
    }

    pub fn language(&self) -> &'static str {
        self.locale.tag()
    }

    pub fn other_language(&self) -> &'static str {
        if self.locale == Locale::French { Locale::English } else { Locale::French }.tag()
    }

    pub fn get<'a>(&self, key: &'a str) -> &'a str {
        PAIRS.get(key).map_or(key, |pair| &pair[self.locale as usize])
    }

    pub fn json(&self) -> String {
        serde_json::Value::from_iter(
            PAIRS.iter().map(|(key, pair)| (key.as_str(), pair[self.locale as usize].as_str())),
        )
        .to_string()
    }
}
