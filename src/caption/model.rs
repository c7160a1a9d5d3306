//! The caption model: for each word of a sentence, the odds of a break after it, its place in the tree, and whether
//! it is a filler, a restart or optional. `onnx/README.md` describes a model's folder.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use ort::session::{Session, SessionOutputs};
use ort::value::Tensor;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use tokenizers::{EncodeOptions, Tokenizer};

use super::breaks::Gap;
use super::tokens::{self, Token};
use crate::error::{Context, Error, Result};
use crate::inference::Runtime;
use crate::progress::{Progress, Stage};
use crate::settings::JobSettings;
use crate::text::language;

const FILES: [&str; 3] = ["model.json", "tokenizer.json", "model.onnx"];
static SHIPPED: [&[u8]; 3] = [
    include_bytes!("../../onnx/model/model.json"),
    include_bytes!("../../onnx/model/tokenizer.json"),
    include_bytes!("../../onnx/model/model.onnx"),
];
const FORMAT_VERSION: u32 = 1;
const STRATEGY_TAGS: usize = 2;
/// A longer sentence is read in parts: the model has seen few like it.
const MOST_WORDS: usize = 70;
/// How much the model counts, and punctuation and word lists beside it: it has seen few breaks, and is too sure.
const MODEL_SHARE: f32 = 0.7;
const LISTS_SHARE: f32 = 0.5;
/// A less likely head is forgotten.
const LEAST_LIKELY_HEAD: f32 = 0.02;

/// What the model makes of one word. The default is a word that it has not read.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// The tokens that it may depend on, likeliest first. A root depends on itself.
    pub heads: Vec<(usize, f32)>,
    /// A relation and a word class of Universal Dependencies.
    pub relation: String,
    pub class: String,
    pub filler: f32,
    pub restart: f32,
    pub optional: f32,
}

#[derive(Deserialize)]
struct Description {
    version: u32,
    languages: Languages,
    tags: Vec<String>,
    max_pieces: usize,
    max_word_pieces: usize,
    breaks: Vec<String>,
    roles: Vec<String>,
    relations: Vec<String>,
    classes: Vec<String>,
}

#[derive(Deserialize)]
struct Languages {
    breaks: Vec<String>,
    syntax: Vec<String>,
}

pub struct Model {
    session: Session,
    tokenizer: Tokenizer,
    description: Description,
    /// Where the weights come from, and the start of their hash.
    pub version: String,
}

impl Model {
    /// From a folder, or else the model that ships in the binary.
    pub fn load(folder: Option<&Path>, runtime: impl FnOnce() -> Result<Runtime>) -> Result<Self> {
        let Some(folder) = folder else { return Self::from_files("built-in", SHIPPED, &runtime()?) };
        let subject = format!("caption_model: {}", folder.display());
        let read =
            |name: &str| std::fs::read(folder.join(name)).map_err(Error::invalid).context(name).context(&subject);
        let files = [read(FILES[0])?, read(FILES[1])?, read(FILES[2])?];
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        Self::from_files(&name, files.each_ref().map(Vec::as_slice), &runtime()?).context(subject)
    }

    fn from_files(name: &str, [description, tokenizer, graph]: [&[u8]; 3], runtime: &Runtime) -> Result<Self> {
        let description: Description = serde_json::from_slice(description).map_err(Error::invalid).context(FILES[0])?;
        if description.version != FORMAT_VERSION {
            return Err(Error::unsupported(format_args!("{}: version {} is unknown", FILES[0], description.version)));
        }
        Ok(Self {
            session: runtime.session(graph).map_err(Error::invalid).context(FILES[2])?,
            tokenizer: tokenizers::from_bytes(tokenizer).map_err(Error::invalid).context(FILES[1])?,
            description,
            version: format!("{name}@{}", hex::encode(&Sha256::digest(graph)[..6])),
        })
    }

    /// Scores again the breaks inside each sentence, and gives a reading for each token.
    /// Sentences in a language that the model does not know keep their scores.
    pub fn read(
        &mut self,
        tokens: &mut [Token],
        language: &str,
        settings: &JobSettings,
        progress: &Progress,
    ) -> Result<Vec<Reading>> {
        let mut readings = vec![Reading::default(); tokens.len()];
        let (languages, language) = (&self.description.languages, language::primary(language));
        let knows_syntax = languages.syntax.contains(&language);
        if !languages.breaks.contains(&language) {
            return Ok(readings);
        }
        let tags = self.tags(settings)?;
        let pieces = self.pieces(tokens)?;
        for sentence in tokens::sentences(tokens) {
            let mut rest = if tokens[sentence.start].foreign { 0..0 } else { sentence };
            while !rest.is_empty() {
                progress.check()?;
                progress.report(Stage::Captioning, rest.start as f32 / tokens.len() as f32);
                let part = self.first_part(rest.clone(), tokens, &pieces);
                rest.start = part.end;
                let outputs = run(&mut self.session, tags, &pieces[part.clone()])?;
                let scores = Scores { outputs: &outputs, description: &self.description, words: part.len() };
                for (word, index) in part.clone().enumerate() {
                    if index + 1 < part.end {
                        let (gap, by_lists) = (scores.gap(word)?, tokens[index].after.odds);
                        tokens[index].after = Gap { odds: MODEL_SHARE * gap.odds + LISTS_SHARE * by_lists, ..gap };
                    }
                    if knows_syntax && tokens[index].is_speech() {
                        readings[index] = scores.reading(word, part.start)?;
                    }
                }
            }
        }
        Ok(readings)
    }

    fn tags(&self, settings: &JobSettings) -> Result<[i64; 2]> {
        // The strategies come first. A genre may have the name of one.
        let (strategies, genres) = self.description.tags.split_at(STRATEGY_TAGS.min(self.description.tags.len()));
        let place = |tags: &[String], name: &str| tags.iter().position(|tag| tag == name).map(|place| place as i64);
        let known = |name: &str| place(genres, name).map(|place| place + STRATEGY_TAGS as i64);
        let missing = |name: &str| Error::invalid(format_args!("caption_model: {} has no tag `{name}`", self.version));
        let (strategy, genre) = (settings.strategy().name(), settings.genre.tag_among(known).map_err(missing)?);
        Ok([place(strategies, strategy).ok_or_else(|| missing(strategy))?, genre])
    }

    /// Each word's pieces. A long word keeps its first ones and its last, which holds its punctuation.
    fn pieces(&self, tokens: &[Token]) -> Result<Vec<Vec<i64>>> {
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
        Ok(tokens.iter().map(|token| known[token.text.as_str()].clone()).collect())
    }

    /// All of a sentence if the model can take it, or else up to the best break in the second half of what it can.
    fn first_part(&self, sentence: Range<usize>, tokens: &[Token], pieces: &[Vec<i64>]) -> Range<usize> {
        let mut total = 2;
        let fits = |word: &&Vec<i64>| {
            total += word.len();
            total <= self.description.max_pieces
        };
        let most = pieces[sentence.clone()].iter().take(MOST_WORDS).take_while(fits).count().max(1);
        if most == sentence.len() {
            return sentence;
        }
        let odds =
            |index: &usize| tokens[*index].after.odds + (tokens[index + 1].start - tokens[*index].end).seconds() as f32;
        let last = (sentence.start + most / 2..sentence.start + most).max_by(|a, b| odds(a).total_cmp(&odds(b)));
        sentence.start..last.unwrap_or(sentence.start) + 1
    }
}

fn run<'s>(session: &'s mut Session, tags: [i64; 2], words: &[Vec<i64>]) -> Result<SessionOutputs<'s>> {
    let (mut pieces, mut first, mut last) = (Vec::new(), Vec::new(), Vec::new());
    for word in words {
        first.push(pieces.len() as i64);
        pieces.extend(word);
        last.push(pieces.len() as i64 - 1);
    }
    let tensor = |values: Vec<i64>| Tensor::from_array(([values.len()], values));
    Ok(session.run(ort::inputs![
        "tags" => tensor(tags.into())?, "pieces" => tensor(pieces)?, "first" => tensor(first)?, "last" => tensor(last)?
    ])?)
}

/// The outputs for one sentence: probabilities, a row for each word.
struct Scores<'a, 's> {
    outputs: &'a SessionOutputs<'s>,
    description: &'a Description,
    words: usize,
}

impl Scores<'_, '_> {
    fn row(&self, output: &str, columns: usize, word: usize) -> Result<&[f32]> {
        let mismatch =
            || Error::invalid(format_args!("caption_model: the output `{output}` does not match model.json"));
        let (_, values) = self.outputs.get(output).ok_or_else(mismatch)?.try_extract_tensor::<f32>()?;
        let fits = columns > 0 && values.len() == self.words * columns;
        fits.then(|| &values[word * columns..][..columns]).ok_or_else(mismatch)
    }

    fn probabilities<const N: usize>(
        &self,
        output: &str,
        labels: &[String],
        word: usize,
        of: [&str; N],
    ) -> Result<[f32; N]> {
        let row = self.row(output, labels.len(), word)?;
        Ok(of.map(|wanted| labels.iter().position(|label| label == wanted).map_or(0.0, |column| row[column])))
    }

    fn likeliest(&self, output: &str, labels: &[String], word: usize) -> Result<String> {
        let scored = self.row(output, labels.len(), word)?.iter().zip(labels);
        Ok(scored.max_by(|a, b| a.0.total_cmp(b.0)).map(|(_, label)| label.clone()).unwrap_or_default())
    }

    fn gap(&self, word: usize) -> Result<Gap> {
        // No place is taken to be surer than this, either way.
        const DOUBT: f32 = 1e-4;
        let found = self.probabilities("breaks", &self.description.breaks, word, ["none", "line", "cue"])?;
        let [none, line, cue] = found.map(|probability| probability.max(DOUBT));
        // The kind of break can be surer: some houses never use a second line.
        let cue_odds = found[2].max(DOUBT * DOUBT).ln() - found[1].max(DOUBT * DOUBT).ln();
        Ok(Gap { odds: ((line + cue) / none).ln(), cue_odds })
    }

    fn reading(&self, word: usize, first_token: usize) -> Result<Reading> {
        let Description { roles, relations, classes, .. } = self.description;
        let heads = (first_token..).zip(self.row("heads", self.words, word)?.iter().copied());
        let mut heads: Vec<_> = heads.filter(|head| head.1 >= LEAST_LIKELY_HEAD).collect();
        heads.sort_by(|a, b| b.1.total_cmp(&a.1));
        let [filler, restart, optional] =
            self.probabilities("roles", roles, word, ["filler", "restart", "optional"])?;
        let (relation, class) =
            (self.likeliest("relations", relations, word)?, self.likeliest("classes", classes, word)?);
        Ok(Reading { heads, relation, class, filler, restart, optional })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::models::Cache;
    use crate::settings::Strategy;
    use crate::settings::{Config, Genre, JobOptions};

    #[derive(Deserialize)]
    struct Question {
        words: Vec<String>,
        strategy: Strategy,
        genre: String,
    }

    /// The Rust half of `tests/training/captioner_agreement.py`, which compares the answers with PyTorch's.
    #[test]
    #[ignore = "needs a model and questions from Python: .ci/training.sh runs it"]
    fn every_question_from_python_is_answered() {
        let folder = std::path::PathBuf::from(std::env::var_os("QUESTIONS").expect("QUESTIONS names a folder"));
        let config = Config::load(None).unwrap();
        let runtime = || Runtime::load(&Cache::open(&config)?, &Progress::silent());
        let mut model = Model::load(Some(&folder), runtime).unwrap();
        let questions: Vec<Question> =
            serde_json::from_slice(&std::fs::read(folder.join("questions.json")).unwrap()).unwrap();
        let mut answers: Vec<Value> = Vec::new();
        for question in questions {
            let options = JobOptions { strategy: Some(question.strategy), ..JobOptions::default() };
            let genre = Genre { name: Some(question.genre), ..Genre::default() };
            let tags = model.tags(&JobSettings { genre, ..JobSettings::resolve(options, &config).unwrap() }).unwrap();
            let tokens: Vec<_> = question.words.into_iter().map(|text| Token { text, ..Token::default() }).collect();
            let pieces = model.pieces(&tokens).unwrap();
            let outputs = run(&mut model.session, tags, &pieces).unwrap();
            let scores = Scores { outputs: &outputs, description: &model.description, words: tokens.len() };
            let answer = |word: usize| {
                let (gap, reading) = (scores.gap(word).unwrap(), scores.reading(word, 0).unwrap());
                json!({
                    "odds": gap.odds, "cue_odds": gap.cue_odds, "head": reading.heads.first().map(|head| head.0),
                    "relation": reading.relation, "class": reading.class,
                    "filler": reading.filler, "restart": reading.restart, "optional": reading.optional,
                })
            };
            let words: Vec<Value> = (0..tokens.len()).map(answer).collect();
            answers.push(json!({"tags": tags, "pieces": pieces, "words": words}));
        }
        assert!(!answers.is_empty());
        std::fs::write(folder.join("answers.json"), Value::from(answers).to_string()).unwrap();
    }
}
