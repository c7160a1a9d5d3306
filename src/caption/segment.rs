//! Breaks text that has no times into lines and cues, for `cartouche segment`. The words come out as they went in.

use std::ops::Range;

use super::layout::Layout;
use super::tokens::{self, Token};
use super::weights::Weights;
use super::{cues, planner};
use crate::check::Rules;
use crate::error::Result;
use crate::formats::tagged::{END_OF_CUE, END_OF_LINE};
use crate::progress::Progress;
use crate::settings::JobSettings;
use crate::text::language::Language;
use crate::text::typography;
use crate::text::words::{self, NO_BREAK_SPACE};
use crate::timeline::FrameRate;

/// Sentences with the scores of their breaks.
pub struct ScoredText {
    /// The words, typeset as the model and the word lists expect them.
    pub(super) tokens: Vec<Token>,
    /// The text that each token was made from.
    texts: Vec<String>,
    /// The tokens of each sentence that was given.
    sentences: Vec<Range<usize>>,
}

impl ScoredText {
    pub(super) fn unscored(sentences: &[&str], language: &Language) -> Self {
        let mut all = Self { tokens: Vec::new(), texts: Vec::new(), sentences: Vec::new() };
        for sentence in sentences {
            let pieces: Vec<&str> = words::split(sentence).collect();
            let set = typography::typeset(pieces.iter().copied(), language);
            // A piece that shows nothing stays with the word before it.
            let starts: Vec<usize> = [0].into_iter().chain(set.iter().skip(1).map(|word| word.pieces.start)).collect();
            let ends = starts.iter().skip(1).copied().chain([pieces.len()]);
            all.texts.extend(starts.iter().zip(ends).map(|(&start, end)| pieces[start..end].join(" ")).take(set.len()));
            let first = all.tokens.len();
            all.tokens.extend(set.into_iter().map(|word| Token { text: word.text, ..Token::default() }));
            tokens::mark_sentences(&mut all.tokens[first..], language);
            all.sentences.push(first..all.tokens.len());
        }
        all
    }

    /// Each sentence on a line, with `<eol>` between lines and `<eob>` after each cue. `None` takes the weights that ship.
    pub fn tagged(&self, settings: &JobSettings, weights: Option<&Weights>) -> Result<String> {
        let (rules, mut text) = (Rules::new(settings, FrameRate::default()), String::new());
        for sentence in &self.sentences {
            let own = |index: usize| Token { text: self.texts[index].clone(), ..self.tokens[index].clone() };
            let may_cut = |text: &str| text.contains(|c| words::is_unspaced(c) || c == NO_BREAK_SPACE);
            let tokens = tokens::fit(sentence.clone().map(own).collect(), &rules, may_cut);
            let layout = Layout::new(&tokens, &rules, weights.unwrap_or(Weights::shipped()), settings.genre.cue_length);
            let mut tagged: Vec<&str> = Vec::new();
            for cue in planner::plan(&layout, None, &[], &Progress::silent())? {
                for line in cues::lines(&cue) {
                    tagged.extend(tokens[line.clone()].iter().map(|token| token.text.trim_end_matches(NO_BREAK_SPACE)));
                    tagged.push(if line.end == cue.tokens.end { END_OF_CUE } else { END_OF_LINE });
                }
            }
            text.extend([tagged.join(" ").as_str(), "\n"]);
        }
        Ok(text)
    }
}
