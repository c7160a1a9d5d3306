//! `Speech`: the words as they were said, with the caption model's analysis of them. It is the read-only input that all
//! the steps of condensing share. A "mark" here is a punctuation mark.

use std::ops::Range;

use crate::caption::model::{Analysis, SpanScore};
use crate::caption::tokens::{self, Token};
use crate::text::language::{Language, Phrases};
use crate::text::words;

pub struct Speech<'a> {
    pub tokens: &'a [Token],
    pub analyses: &'a [Analysis],
    pub language: &'static Language,
    /// Each token in lower case, without its marks.
    pub bare: Vec<String>,
    pub opens_turn: Vec<bool>,
    pub sentences: Vec<Range<usize>>,
}

impl<'a> Speech<'a> {
    pub fn new(tokens: &'a [Token], analyses: &'a [Analysis], language: &'static Language) -> Self {
        let bare = tokens.iter().map(|token| words::bare(&token.text)).collect();
        let mut opens_turn = tokens::turns(tokens);
        opens_turn.iter_mut().take(1).for_each(|first| *first = true);
        Self { tokens, analyses, language, bare, opens_turn, sentences: tokens::sentences(tokens) }
    }

    pub fn sentence_of(&self, index: usize) -> Range<usize> {
        self.sentences[self.sentences.partition_point(|sentence| sentence.end <= index)].clone()
    }

    /// The sentences in which any token is flagged.
    pub fn sentences_with(&self, flags: &[bool]) -> impl Iterator<Item = Range<usize>> {
        self.sentences.iter().filter(|&sentence| flags[sentence.clone()].contains(&true)).cloned()
    }

    /// Only speech in the programme's language is condensed.
    pub fn may_condense(&self, index: usize) -> bool {
        self.tokens[index].is_speech() && !self.tokens[index].foreign && !self.bare[index].is_empty()
    }

    pub fn marks_after(&self, index: usize) -> &str {
        words::parts(&self.tokens[index].text).2
    }

    /// A bare word without the elided words that open it: `il` for `qu'il`.
    pub fn stem(&self, index: usize) -> &str {
        self.language.unelided(&self.bare[index])
    }

    /// The bare words from `start` up to the next mark, and no more than a phrase can have.
    pub fn unbroken(&self, start: usize) -> Vec<&str> {
        const LONGEST_PHRASE: usize = 12;
        let end = self.sentence_of(start).end.min(start + LONGEST_PHRASE);
        let last = (start..end).find(|&index| !self.marks_after(index).is_empty());
        self.bare[start..last.map_or(end, |last| last + 1)].iter().map(String::as_str).collect()
    }

    /// The longest of `phrases` that opens at `start`, and what may stand for it.
    pub fn phrase<'p>(&self, phrases: &'p Phrases, start: usize) -> Option<(Range<usize>, &'p str)> {
        phrases.opening(self.unbroken(start)).map(|(length, text)| (start..start + length, text))
    }

    /// The model's scores for a run of tokens. `None` if it is too long, or in a language that the model lacks.
    pub fn span(&self, tokens: &Range<usize>) -> Option<&SpanScore> {
        self.analyses[tokens.start].spans.get(tokens.len() - 1)
    }

    pub fn mean(&self, tokens: &Range<usize>, score: impl Fn(&Analysis) -> f32) -> f32 {
        self.analyses[tokens.clone()].iter().map(score).sum::<f32>() / tokens.len() as f32
    }

    /// A noun, a verb, an adjective or a number, but not an auxiliary.
    pub fn is_content(&self, index: usize) -> bool {
        matches!(self.analyses[index].class.as_str(), "NOUN" | "PROPN" | "VERB" | "ADJ" | "NUM")
            && !self.language.auxiliaries.has(self.stem(index))
    }

    pub fn is_verb_or_auxiliary(&self, index: usize) -> bool {
        matches!(self.analyses[index].class.as_str(), "VERB" | "AUX")
    }

    /// Transcribers mark a word that breaks off with `~`, or with a hyphen before the whole word.
    pub fn is_broken(&self, index: usize) -> bool {
        let (bare, marks) = (&self.bare[index], self.marks_after(index));
        let is_finished_next = || self.bare.get(index + 1).is_some_and(|next| next.starts_with(bare));
        marks.starts_with('~') || (marks.starts_with('-') && is_finished_next())
    }

    /// A hesitation, or a word that breaks off.
    pub fn is_noise(&self, index: usize) -> bool {
        self.language.condensing.hesitations.has(&self.bare[index]) || self.is_broken(index)
    }
}
