//! Breaks for text that has no times. The words come out as they went in.

use super::cues;
use super::layout::Layout;
use super::planner;
use super::tokens::{self, Token};
use crate::check::Rules;
use crate::error::Result;
use crate::formats::tagged::{END_OF_CUE, END_OF_LINE};
use crate::progress::Progress;
use crate::text::language::Language;
use crate::text::typography;
use crate::text::words::{self, NO_BREAK_SPACE};

/// A sentence's tokens as the scorers expect them, typeset, and the text that each was made from.
pub fn tokens(sentence: &str, language: &Language) -> (Vec<Token>, Vec<String>) {
    let pieces: Vec<&str> = words::split(sentence).collect();
    let set = typography::typeset(pieces.iter().copied(), language);
    // A piece that shows nothing stays with the word before it.
    let starts: Vec<usize> = [0].into_iter().chain(set.iter().skip(1).map(|word| word.pieces.start)).collect();
    let ends = starts.iter().skip(1).copied().chain([pieces.len()]);
    let texts = starts.iter().zip(ends).map(|(&start, end)| pieces[start..end].join(" ")).collect();
    let mut tokens: Vec<Token> = set.into_iter().map(|word| Token { text: word.text, ..Token::default() }).collect();
    tokens::mark_sentences(&mut tokens, language);
    (tokens, texts)
}

/// Scored tokens, with their own text back, and `<eol>` and `<eob>` among them.
pub fn tag(tokens: Vec<Token>, texts: Vec<String>, rules: &Rules, cue_length: f32) -> Result<String> {
    let tokens = tokens.into_iter().zip(texts).map(|(token, text)| Token { text, ..token }).collect();
    let tokens = tokens::fit(tokens, rules, |text| text.contains(|c| words::is_unspaced(c) || c == NO_BREAK_SPACE));
    let mut tagged: Vec<&str> = Vec::new();
    for cue in planner::plan(&Layout::new(&tokens, rules, cue_length), None, &[], &Progress::silent())? {
        for line in cues::lines(&cue) {
            tagged.extend(tokens[line.clone()].iter().map(|token| token.text.trim_end_matches(NO_BREAK_SPACE)));
            tagged.push(if line.end == cue.tokens.end { END_OF_CUE } else { END_OF_LINE });
        }
    }
    Ok(tagged.join(" "))
}
