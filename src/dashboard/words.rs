//! The dashboard's words in French and English, for templates and scripts alike.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use axum::http::HeaderMap;
use axum::http::header::ACCEPT_LANGUAGE;

use crate::api::session;

/// In the order of the pairs in `words.toml`.
const LANGUAGES: [&str; 2] = ["fr", "en"];

static PAIRS: LazyLock<BTreeMap<String, [String; 2]>> =
    LazyLock::new(|| toml::from_str(include_str!("words.toml")).expect("the words are pairs in TOML"));

#[derive(Clone, Copy)]
pub struct Words(usize);

impl Words {
    /// In the language that the person chose, or else the browser's first among ours, or else French.
    pub fn for_request(headers: &HeaderMap) -> Self {
        let accepted = headers.get(ACCEPT_LANGUAGE).and_then(|tags| tags.to_str().ok()).unwrap_or_default();
        let mut tags = session::cookie(headers, "cartouche_language").into_iter().chain(accepted.split(','));
        Self(tags.find_map(|tag| LANGUAGES.iter().position(|ours| tag.trim().starts_with(ours))).unwrap_or(0))
    }

    pub fn language(&self) -> &'static str {
        LANGUAGES[self.0]
    }

    pub fn other_language(&self) -> &'static str {
        LANGUAGES[1 - self.0]
    }

    pub fn get<'a>(&self, key: &'a str) -> &'a str {
        PAIRS.get(key).map_or(key, |pair| &pair[self.0])
    }

    pub fn json(&self) -> String {
        serde_json::Value::from_iter(PAIRS.iter().map(|(key, pair)| (key.as_str(), pair[self.0].as_str()))).to_string()
    }
}
