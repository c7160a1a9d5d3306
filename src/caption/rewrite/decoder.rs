//! Runs a rewriting Transformer: greedy decoding in batches, with a key/value cache. `onnx/rewriter/export.py`
//! describes the two graphs.

use std::collections::HashMap;
use std::path::Path;

use ort::session::{Session, SessionInputValue, SessionOutputs};
use ort::value::{DynValue, Tensor};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use tokenizers::{EncodeOptions, Tokenizer};

use crate::error::{Context, Error, Result};
use crate::inference::Runtime;
use crate::models::Cache;
use crate::progress::Progress;
use crate::settings::{Genre, Strategy};
use crate::text::language;

pub(super) const DESCRIPTION: &str = "rewriter.json";
const FORMAT_VERSION: u32 = 1;
/// The token id of a character that the model never saw.
const UNKNOWN: i64 = 0;
/// The sign that stands for a space inside tokens.
const SPACE: char = '▁';
/// This many sentences are decoded together. A step for one takes nearly as long, since it reads all the weights.
const BATCH: usize = 32;
/// A model that has written twice what it read or was asked for, and this many more characters, is in a loop.
const SPARE_CHARACTERS: usize = 20;

#[derive(Deserialize)]
struct RewriterDescription {
    version: u32,
    reverse: bool,
    languages: Vec<String>,
    ratio: f32,
    /// The most tokens that the model reads or writes for one text.
    max_symbols: usize,
    /// The token ids of the end of the text, of a line break and of a cue break, in that order.
    end: i64,
    line: i64,
    cue: i64,
    strategies: Strategies,
    genres: HashMap<String, i64>,
}

#[derive(Deserialize)]
struct Strategies {
    stock: i64,
    direct: i64,
}

#[derive(Deserialize)]
pub struct RewriteRequest {
    /// The text to rewrite. Anything in it that looks like a tag is plain text.
    pub text: String,
    /// The length to aim for, spaces included.
    pub characters: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BreakKind {
    Line,
    Cue,
}

/// What a model wrote, before it is checked.
#[derive(Debug, Default)]
pub struct Rewritten {
    /// The lines, each with the break after it.
    pub lines: Vec<(String, Option<BreakKind>)>,
    /// The geometric mean of its symbols' probabilities.
    pub sureness: f32,
}

impl Rewritten {
    pub fn text(&self) -> String {
        self.lines.iter().map(|line| line.0.as_str()).collect::<Vec<_>>().join(" ")
    }
}

pub struct Decoder {
    encoder: Session,
    decoder: Session,
    tokenizer: Tokenizer,
    description: RewriterDescription,
    /// The folder's name, and the start of its weights' hash.
    pub(super) version: String,
}

impl Decoder {
    pub fn load(folder: &Path, cache: &Cache, progress: &Progress) -> Result<Self> {
        let read = |name: &str| std::fs::read(folder.join(name)).map_err(Error::invalid).context(name);
        let description: RewriterDescription =
            serde_json::from_slice(&read(DESCRIPTION)?).map_err(Error::invalid).context(DESCRIPTION)?;
        if description.version != FORMAT_VERSION {
            return Err(Error::unsupported(format_args!("{DESCRIPTION}: version {} is unknown", description.version)));
        }
        let tokenizer =
            tokenizers::from_bytes(&read("tokenizer.json")?).map_err(Error::invalid).context("tokenizer.json")?;
        if tokenizer.get_vocab_size(true) as i64 != description.end {
            return Err(Error::invalid(format_args!("tokenizer.json does not match {DESCRIPTION}")));
        }
        let (runtime, mut hash) = (Runtime::load(cache, progress)?, Sha256::new());
        let mut session = |name: &str| {
            let graph = read(name)?;
            hash.update(&graph);
            runtime.session(&graph).map_err(Error::invalid).context(name)
        };
        let (encoder, decoder) = (session("encoder.onnx")?, session("decoder.onnx")?);
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let version = format!("{name}@{}", hex::encode(&hash.finalize()[..6]));
        Ok(Self { encoder, decoder, tokenizer, description, version })
    }

    /// Whether it goes from subtitles to speech.
    pub(super) fn is_reverse(&self) -> bool {
        self.description.reverse
    }

    pub(super) fn knows(&self, language: &str) -> bool {
        self.description.languages.iter().any(|known| language::primary(known) == language::primary(language))
    }

    /// The ratio of characters written to characters read in the model's training examples.
    pub(super) fn ratio(&self) -> f32 {
        self.description.ratio
    }

    /// The encoder's input: the strategy's tag, the genre's, then the text. No text can be encoded as a tag's id.
    pub fn source(&self, text: &str, genre: &Genre, strategy: Strategy) -> Result<Vec<i64>> {
        let RewriterDescription { strategies, genres, .. } = &self.description;
        let missing = |name: &str| Error::invalid(format_args!("the model {} has no tag `{name}`", self.version));
        let genre = genre.tag_among(|tag| genres.get(tag).copied()).map_err(missing)?;
        let strategy = match strategy {
            Strategy::Stock => strategies.stock,
            Strategy::Direct => strategies.direct,
        };
        let tags = [strategy, genre];
        let encodings = self.tokenizer.encode(text, &EncodeOptions::default()).wait().map_err(Error::internal)?;
        Ok(tags.into_iter().chain(encodings[0].ids().iter().map(|&piece| i64::from(piece))).collect())
    }

    /// Rewrites each request. A result is `None` if its text is too long, or if the model loops, or writes nothing or
    /// an unknown character.
    pub fn decode(
        &mut self,
        requests: &[RewriteRequest],
        genre: &Genre,
        strategy: Strategy,
        progress: &Progress,
    ) -> Result<Vec<Option<Rewritten>>> {
        let mut rows = Vec::with_capacity(requests.len());
        for (index, request) in requests.iter().enumerate() {
            let source = self.source(&request.text, genre, strategy)?;
            if source.len() <= self.description.max_symbols && !request.text.is_empty() {
                rows.push(BatchRow::new(index, request, source, self.description.end));
            }
        }
        rows.sort_by_key(|row| row.length);
        let mut all: Vec<Option<Rewritten>> = requests.iter().map(|_| None).collect();
        for batch in rows.chunks_mut(BATCH) {
            self.decode_batch(batch, progress).context(format_args!("the model {}", self.version))?;
        }
        for row in rows {
            let index = row.index;
            all[index] = row.finish();
        }
        Ok(all)
    }

    fn decode_batch(&mut self, rows: &mut [BatchRow], progress: &Progress) -> Result<()> {
        let RewriterDescription { end, max_symbols, .. } = self.description;
        let longest = rows.iter().map(|row| row.source.len()).max().unwrap_or_default();
        let padded = rows.iter().flat_map(|row| row.source.iter().copied().chain(std::iter::repeat(end)).take(longest));
        let source = Tensor::from_array(([rows.len(), longest], padded.collect::<Vec<_>>()))?;
        let encoded = self.encoder.run(ort::inputs!["source" => source])?;
        let mut state: Vec<(String, DynValue)> = encoded.into_iter().map(|(name, part)| (name.into(), part)).collect();
        for _ in 0..=max_symbols {
            progress.check()?;
            if rows.iter().all(|row| row.state != RowState::Writing) {
                break;
            }
            let column =
                |of: fn(&BatchRow) -> i64| Tensor::from_array(([rows.len()], rows.iter().map(of).collect::<Vec<_>>()));
            let mut inputs = ort::inputs![
                "symbol" => column(|row| row.symbol)?,
                "place" => column(|row| row.place as i64)?,
                "length" => column(|row| row.length as i64)?,
            ];
            inputs.extend(state.iter().map(|(name, part)| (name.into(), SessionInputValue::from(part))));
            let mut outputs = self.decoder.run(inputs)?;
            let next = output::<i64>(&outputs, "next")?.iter().zip(output::<f32>(&outputs, "probability")?);
            for (row, (&symbol, &probability)) in rows.iter_mut().zip(next) {
                if row.state == RowState::Writing {
                    row.take(symbol, probability, &self.tokenizer, &self.description);
                }
            }
            for (name, part) in &mut state {
                if let Some(grown) = outputs.remove(format!("next.{name}")) {
                    *part = grown;
                }
            }
        }
        Ok(())
    }
}

fn output<'a, T: ort::value::PrimitiveTensorElementType>(outputs: &'a SessionOutputs, name: &str) -> Result<&'a [T]> {
    let value = outputs.get(name).ok_or_else(|| Error::invalid(format_args!("decoder.onnx has no output `{name}`")))?;
    Ok(value.try_extract_tensor()?.1)
}

#[derive(PartialEq)]
enum RowState {
    Writing,
    Ended,
    Failed,
}

/// One text on its way through the decoder.
struct BatchRow {
    index: usize,
    source: Vec<i64>,
    /// Three counts of characters, including the space before the first word: the `length` asked for, the `place`
    /// reached so far, and the `limit` past which the model is taken to be looping.
    length: usize,
    place: usize,
    limit: usize,
    symbol: i64,
    symbols: usize,
    log_probability: f32,
    lines: Vec<(String, Option<BreakKind>)>,
    state: RowState,
}

impl BatchRow {
    fn new(index: usize, request: &RewriteRequest, source: Vec<i64>, start: i64) -> Self {
        Self {
            index,
            source,
            length: request.characters + 1,
            place: 0,
            limit: 2 * request.characters.max(request.text.chars().count()) + SPARE_CHARACTERS,
            symbol: start,
            symbols: 0,
            log_probability: 0.0,
            lines: Vec::new(),
            state: RowState::Writing,
        }
    }

    fn take(&mut self, symbol: i64, probability: f32, tokenizer: &Tokenizer, description: &RewriterDescription) {
        (self.symbol, self.symbols) = (symbol, self.symbols + 1);
        self.log_probability += probability.ln();
        if self.lines.last().is_none_or(|line| line.1.is_some()) {
            self.lines.push(Default::default());
        }
        let line = self.lines.last_mut().expect("a line was just pushed");
        let piece = u32::try_from(symbol).ok().filter(|_| symbol != UNKNOWN).and_then(|id| tokenizer.id_to_token(id));
        match piece {
            Some(piece) => {
                self.place += piece.chars().count();
                line.0.push_str(&piece.replace(SPACE, " "));
            }
            None if symbol == description.line => line.1 = Some(BreakKind::Line),
            None if symbol == description.cue => line.1 = Some(BreakKind::Cue),
            None if symbol == description.end => self.state = RowState::Ended,
            None => self.state = RowState::Failed,
        }
        if self.place.max(self.symbols) > self.limit {
            self.state = RowState::Failed;
        }
    }

    fn finish(self) -> Option<Rewritten> {
        let lines = self.lines.into_iter().map(|(text, after)| (text.trim().to_string(), after));
        let lines: Vec<_> = lines.filter(|line| !line.0.is_empty()).collect();
        let sureness = (self.log_probability / self.symbols as f32).exp();
        (self.state == RowState::Ended && !lines.is_empty() && sureness.is_finite())
            .then_some(Rewritten { lines, sureness })
    }
}
