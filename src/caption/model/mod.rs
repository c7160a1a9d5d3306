//! Runs the caption model, an ONNX network. For each word it scores the break after it, its place in the sentence's
//! dependency tree, and the edits that a subtitler might make to the spans that start there. It writes no text.

mod folder;
mod outputs;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use ort::session::Session;
use ort::value::Tensor;
use sha2::{Digest, Sha256};
use tokenizers::{EncodeOptions, Tokenizer};

pub use self::folder::Phrasebook;
use self::folder::{Description, FILES};
use self::outputs::WindowOutputs;
pub use self::outputs::{Analysis, SpanScore};
use super::tokens::{self, Token};
use crate::error::{Context, Error, Result};
use crate::inference::Runtime;
use crate::progress::Progress;
use crate::settings::{Genre, JobSettings};
use crate::text::language;

/// The model's input starts with this many tags: the strategy's and the genre's. It is also the number of strategies,
/// which come first in the model's list of tags.
const TAGS: usize = 2;
/// The model reads this many words at once, as in training. A longer sentence is read in parts.
const WINDOW_WORDS: usize = 80;
/// The model also sees this many words before a window, so that it can tell a reply or a repeat.
const CONTEXT_WORDS: usize = 10;

pub struct CaptionModel {
    session: Session,
    tokenizer: Tokenizer,
    description: Description,
    /// Where the weights come from, and the start of their hash.
    pub version: String,
    /// Whether the operator made it, and so taught it from a broadcaster's own subtitles.
    pub is_adapted: bool,
    /// Whether this model works beside one of the operator's. A genre's `tag` is then meant for that other model, so
    /// this one may lack it.
    is_assistant: bool,
}

/// What the model is run for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Breaks,
    BreaksAndEdits,
}

impl CaptionModel {
    /// The model that is built into the binary. As an assistant, it works beside a model of the operator's.
    pub fn shipped(runtime: &Runtime, is_assistant: bool) -> Result<Self> {
        Ok(Self { is_assistant, ..Self::from_files("built-in", cartouche_caption_model::FILES, runtime)? })
    }

    pub fn load(folder: &Path, runtime: impl FnOnce() -> Result<Runtime>) -> Result<Self> {
        let files = folder::read(folder)?;
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        Ok(Self { is_adapted: true, ..Self::from_files(&name, files.each_ref().map(Vec::as_slice), &runtime()?)? })
    }

    fn from_files(name: &str, [description, tokenizer, graph]: [&[u8]; 3], runtime: &Runtime) -> Result<Self> {
        Ok(Self {
            description: Description::parse(description).context(FILES[0])?,
            session: runtime.session(graph).map_err(Error::invalid).context(FILES[2])?,
            tokenizer: tokenizers::from_bytes(tokenizer).map_err(Error::invalid).context(FILES[1])?,
            version: format!("{name}@{}", hex::encode(&Sha256::digest(graph)[..6])),
            is_adapted: false,
            is_assistant: false,
        })
    }

    pub fn scores_spans(&self) -> bool {
        !self.description.actions.is_empty()
    }

    pub fn phrases(&self) -> &Phrasebook {
        &self.description.phrases
    }

    /// Scores the breaks inside `sentences`, and gives an analysis for each of the tokens.
    /// Text in a language that the model does not know keeps its scores.
    pub fn read(
        &mut self,
        tokens: &mut [Token],
        sentences: &[Range<usize>],
        purpose: Purpose,
        (language, settings): (&str, &JobSettings),
        progress: &Progress,
    ) -> Result<Vec<Analysis>> {
        let mut analyses = vec![Analysis::default(); tokens.len()];
        let (languages, language) = (&self.description.languages, language::primary(language));
        let knows_syntax = languages.syntax.contains(&language);
        if !languages.breaks.contains(&language) {
            return Ok(analyses);
        }
        let (tags, pieces) = (self.tags(settings)?, self.pieces(tokens)?);
        let own = sentences.iter().filter(|sentence| !tokens[sentence.start].foreign);
        let parts: Vec<Range<usize>> = own.flat_map(|sentence| self.parts(sentence.clone(), tokens, &pieces)).collect();
        let mut rest = &parts[..];
        while let Some(first) = rest.first() {
            progress.check()?;
            let follows = |pair: &&[Range<usize>]| {
                self.scores_spans() && pair[0].end == pair[1].start && self.fits(&pieces[first.start..pair[1].end], 0)
            };
            let group;
            (group, rest) = rest.split_at(1 + rest.windows(2).take_while(follows).count());
            let end = group[group.len() - 1].end;
            let context = if purpose == Purpose::BreaksAndEdits && self.scores_spans() { CONTEXT_WORDS } else { 0 };
            let start = (first.start.saturating_sub(context)..first.start)
                .find(|&start| self.fits(&pieces[start..end], context));
            let outputs = self.run(tags, &pieces, start.unwrap_or(first.start)..end)?;
            for (part, index) in group.iter().flat_map(|part| part.clone().map(move |index| (part, index))) {
                if index + 1 < part.end {
                    (tokens[index].after.odds, tokens[index].after.cue_odds) = outputs.break_odds(index)?;
                }
                if knows_syntax && tokens[index].is_speech() {
                    analyses[index] = outputs.analysis(index, part)?;
                }
            }
        }
        Ok(analyses)
    }

    fn tags(&self, settings: &JobSettings) -> Result<[i64; TAGS]> {
        // A genre may have the name of a strategy.
        let (strategies, genres) = self.description.tags.split_at(TAGS.min(self.description.tags.len()));
        let place = |tags: &[String], name: &str| tags.iter().position(|tag| tag == name).map(|place| place as i64);
        let known = |name: &str| place(genres, name).map(|place| place + TAGS as i64);
        let missing = |name: &str| Error::invalid(format_args!("caption_model: {} has no tag `{name}`", self.version));
        let tag = settings.genre.tag.clone().filter(|tag| !self.is_assistant || known(tag).is_some());
        let genre = Genre { tag, ..settings.genre.clone() }.tag_among(known).map_err(missing)?;
        let strategy = settings.strategy().name();
        Ok([place(strategies, strategy).ok_or_else(|| missing(strategy))?, genre])
    }

    /// Each word's sub-word pieces. A long word keeps only its first pieces and its last, which holds its punctuation.
    fn pieces(&self, tokens: &[Token]) -> Result<Vec<WordPieces>> {
        let mut known: HashMap<&str, Vec<i64>> = HashMap::new();
        for token in tokens {
            if !known.contains_key(token.text.as_str()) {
                let encodings = self.tokenizer.encode(token.text.as_str(), &EncodeOptions::default()).wait();
                let encodings = encodings.map_err(Error::internal)?;
                let mut ids: Vec<i64> = encodings[0].ids().iter().map(|&piece| i64::from(piece)).collect();
                let last = ids.pop().unwrap_or_default();
                ids.truncate(self.description.max_word_pieces.saturating_sub(1));
                ids.push(last);
                known.insert(&token.text, ids);
            }
        }
        let word = |(token, opens_turn): (&Token, bool)| WordPieces {
            turn: self.description.turn_piece.filter(|_| opens_turn),
            own: known[token.text.as_str()].clone(),
        };
        Ok(tokens.iter().zip(tokens::turns(tokens)).map(word).collect())
    }

    /// Whether the model can take these words at once. The first `context` of them are only context, and are not
    /// scored.
    fn fits(&self, words: &[WordPieces], context: usize) -> bool {
        let pieces = words.iter().map(|word| word.own.len() + usize::from(word.turn.is_some()));
        words.len() <= WINDOW_WORDS + context && TAGS + pieces.sum::<usize>() <= self.description.max_pieces
    }

    /// Splits a sentence into parts that the model can take. Each cut is at the best break in the second half of what
    /// fits.
    fn parts(&self, mut rest: Range<usize>, tokens: &[Token], pieces: &[WordPieces]) -> Vec<Range<usize>> {
        let mut parts = Vec::new();
        while rest.len() > 1 && !self.fits(&pieces[rest.clone()], 0) {
            let most = (2..rest.len()).take_while(|&words| self.fits(&pieces[rest.start..][..words], 0)).count() + 1;
            let pause = |index: usize| (tokens[index + 1].start - tokens[index].end).seconds() as f32;
            let odds = |index: &usize| tokens[*index].after.by_lists + pause(*index);
            let last = (rest.start + most / 2..rest.start + most).max_by(|a, b| odds(a).total_cmp(&odds(b)));
            let end = last.unwrap_or(rest.start) + 1;
            parts.push(std::mem::replace(&mut rest.start, end)..end);
        }
        parts.push(rest);
        parts
    }

    fn run(&mut self, tags: [i64; TAGS], words: &[WordPieces], window: Range<usize>) -> Result<WindowOutputs<'_, '_>> {
        let (mut pieces, mut first, mut last) = (Vec::new(), Vec::new(), Vec::new());
        for word in &words[window.clone()] {
            pieces.extend(word.turn);
            first.push(pieces.len() as i64);
            pieces.extend(&word.own);
            last.push(pieces.len() as i64 - 1);
        }
        let tensor = |values: Vec<i64>| Tensor::from_array(([values.len()], values));
        let values = self.session.run(ort::inputs![
            "tags" => tensor(tags.into())?, "pieces" => tensor(pieces)?, "first" => tensor(first)?, "last" => tensor(last)?
        ])?;
        Ok(WindowOutputs { values, description: &self.description, window })
    }
}

/// A word as the model reads it.
struct WordPieces {
    /// The piece that marks a new speaker, if the word opens a turn.
    turn: Option<i64>,
    own: Vec<i64>,
}
