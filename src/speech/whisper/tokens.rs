//! Whisper's tokens: text, and the control tokens that follow it in the vocabulary.

use std::path::Path;

use tokenizers::{DecodeOptions, EncodeOptions, Tokenizer};

use super::settings::Generation;
use crate::error::{Context, Error, Result};
use crate::settings::spoken_languages;

pub type TokenId = u32;

pub struct Tokens {
    tokenizer: Tokenizer,
    /// Ends a text. Every token below it is text, and every token above it is a control token.
    pub end: TokenId,
    pub start: TokenId,
    transcribe: TokenId,
    no_timestamps: TokenId,
    /// Empty if the model knows English alone.
    pub languages: Vec<(&'static str, TokenId)>,
    /// Text tokens that are never chosen.
    pub suppressed: Vec<TokenId>,
}

impl Tokens {
    pub fn read(file: &Path, generation: &Generation) -> Result<Self> {
        let tokenizer = tokenizers::from_file(file).map_err(Error::invalid).context("tokenizer.json")?;
        let control = |name: &str| tokenizer.token_to_id(&format!("<|{name}|>"));
        let required =
            |name| control(name).ok_or_else(|| Error::invalid(format_args!("tokenizer.json lacks <|{name}|>")));
        let end = required("endoftext")?;
        let is_multilingual = generation.is_multilingual.unwrap_or(true);
        Ok(Self {
            end,
            start: required("startoftranscript")?,
            transcribe: required("transcribe")?,
            no_timestamps: required("notimestamps")?,
            languages: spoken_languages()
                .filter(|_| is_multilingual)
                .filter_map(|code| Some((code, control(code)?)))
                .collect(),
            suppressed: generation.suppress_tokens.iter().flatten().copied().filter(|&token| token < end).collect(),
            tokenizer,
        })
    }

    /// The tokens that ask for a transcription in `language`.
    pub fn opening(&self, language: &str) -> Result<Vec<TokenId>> {
        match self.languages.iter().find(|(code, _)| *code == language) {
            Some(&(_, language)) => Ok(vec![self.start, language, self.transcribe, self.no_timestamps]),
            None if language == "en" => Ok(vec![self.start, self.no_timestamps]),
            None => Err(Error::unsupported(format_args!("language: this asr_model does not know `{language}`"))),
        }
    }

    /// Text tokens only, whatever `text` holds: `<|en|>` is spelt out, and `<|0.00|>` is left out.
    pub fn encode(&self, text: &str) -> Result<Vec<TokenId>> {
        let mut options = EncodeOptions::default();
        (options.add_special_tokens, options.encode_special_tokens) = (false, true);
        let encodings = self.tokenizer.encode(text, &options).wait().map_err(Error::internal)?;
        Ok(encodings.iter().flat_map(|encoding| encoding.ids()).copied().filter(|&token| token < self.end).collect())
    }

    /// Where a character is split between two tokens, each half alone gives U+FFFD.
    pub fn decode(&self, tokens: &[TokenId]) -> String {
        self.tokenizer.decode(tokens, &DecodeOptions::default()).unwrap_or_default()
    }
}
