//! Parakeet's tokens: pieces of words, in which `▁` stands for the space before a word.

use std::path::Path;

use tokenizers::{EncodeOptions, Tokenizer};
use unicode_normalization::UnicodeNormalization;

use crate::error::{Context, Error, Result};
use crate::inference::read_json;

pub struct Tokens(Tokenizer);

impl Tokens {
    pub fn read(folder: &Path) -> Result<Self> {
        // The file's normaliser needs a regex engine that we do not build. It amounts to NFKC, which `encode` applies.
        let mut json: serde_json::Map<String, serde_json::Value> = read_json(folder, "tokenizer.json")?;
        json.insert("normalizer".into(), serde_json::Value::Null);
        let json = serde_json::Value::from(json).to_string();
        Ok(Self(tokenizers::from_str(&json).map_err(Error::invalid).context("tokenizer.json")?))
    }

    /// Text tokens only, whatever `text` holds. It starts a word.
    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        let mut options = EncodeOptions::default();
        options.add_special_tokens = false;
        let encodings =
            self.0.encode(text.nfkc().collect::<String>().as_str(), &options).wait().map_err(Error::internal)?;
        let tokens = encodings.iter().flat_map(|encoding| encoding.ids()).copied();
        Ok(tokens.filter(|&token| !self.decode(&[token]).is_empty()).collect())
    }

    /// The text with its opening space, and with no control token such as `<unk>`.
    pub fn decode(&self, tokens: &[u32]) -> String {
        let pieces = tokens.iter().filter_map(|&token| self.0.id_to_token(token));
        pieces.filter(|piece| !piece.starts_with('<')).map(|piece| piece.replace('▁', " ")).collect()
    }
}
