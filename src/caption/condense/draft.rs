//! The words as they were said, what is to become of each, and the questions that every step asks about them.

use std::ops::Range;

use crate::caption::model::Reading;
use crate::caption::tokens::{self, Token};
use crate::text::language::{Language, Phrases};
use crate::text::words;

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Kept,
    Dropped,
    /// Dropped, and said again: its comma marked only the stumble.
    Restarted,
    /// It and the `Absorbed` tokens after it show as this, between their own outer marks.
    Shortened(String),
    Absorbed,
}

pub struct Draft<'a> {
    pub tokens: &'a [Token],
    pub readings: &'a [Reading],
    pub language: &'static Language,
    pub bare: Vec<String>,
    pub fates: Vec<Fate>,
    /// Those that may be condensed: speech in the programme's language.
    pub sentences: Vec<Range<usize>>,
}

impl<'a> Draft<'a> {
    pub fn new(tokens: &'a [Token], readings: &'a [Reading], language: &'static Language) -> Self {
        let mut sentences = tokens::sentences(tokens);
        sentences.retain(|sentence| tokens[sentence.start].is_speech() && !tokens[sentence.start].foreign);
        let bare = tokens.iter().map(|token| words::bare(&token.text)).collect();
        Self { tokens, readings, language, bare, fates: vec![Fate::Kept; tokens.len()], sentences }
    }

    pub fn is_dropped(&self, index: usize) -> bool {
        matches!(self.fates[index], Fate::Dropped | Fate::Restarted)
    }

    /// Whether none of some words has been given another form.
    pub fn is_as_said(&self, mut range: Range<usize>) -> bool {
        range.all(|index| self.fates[index] == Fate::Kept || self.is_dropped(index))
    }

    pub fn kept(&self, range: Range<usize>) -> Vec<usize> {
        range.filter(|&index| !self.is_dropped(index)).collect()
    }

    pub fn marks_after(&self, index: usize) -> &str {
        words::parts(&self.tokens[index].text).2
    }

    /// The longest of `phrases` that opens `words` with no mark inside it, and what may stand for it.
    pub fn phrase<'w, 'p>(&self, phrases: &'p Phrases, words: &'w [usize]) -> Option<(&'w [usize], &'p str)> {
        let mut open = true;
        let unbroken =
            words.iter().take_while(|&&index| std::mem::replace(&mut open, self.marks_after(index).is_empty()));
        let (length, shorter) = phrases.opening(unbroken.map(|&index| self.bare[index].as_str()))?;
        Some((&words[..length], shorter))
    }

    pub fn is_read(&self, index: usize) -> bool {
        !self.readings[index].heads.is_empty()
    }

    /// `None` for a root.
    pub fn head(&self, index: usize) -> Option<usize> {
        self.readings[index].heads.first().map(|head| head.0).filter(|&head| head != index)
    }

    /// A word, its head, its head's head, and so on. The model's tree can have a loop, so this stops short.
    pub fn ancestry(&self, index: usize) -> impl Iterator<Item = usize> {
        const DEEPEST: usize = 16;
        std::iter::successors(Some(index), |&index| self.head(index)).take(DEEPEST)
    }

    pub fn relation(&self, index: usize) -> &str {
        &self.readings[index].relation
    }

    pub fn class(&self, index: usize) -> &str {
        &self.readings[index].class
    }

    pub fn mean(&self, words: &[usize], score: impl Fn(&Reading) -> f32) -> f32 {
        words.iter().map(|&index| score(&self.readings[index])).sum::<f32>() / words.len() as f32
    }

    /// How many of the words in `around` would lose their head with `words`, by the model's probabilities.
    pub fn orphans(&self, words: &[usize], around: &[usize]) -> f32 {
        let others = around.iter().filter(|index| !words.contains(index));
        let heads = others.flat_map(|&index| &self.readings[index].heads);
        heads.filter(|head| words.contains(&head.0)).map(|head| head.1).sum()
    }

    pub fn is_content(&self, index: usize) -> bool {
        matches!(self.class(index), "NOUN" | "PROPN" | "VERB" | "ADJ" | "NUM")
    }

    /// The words in a token: `n'est-il` has three.
    fn pieces(&self, index: usize) -> impl Iterator<Item = &str> {
        self.bare[index].split(['\'', '-'])
    }

    /// A bare word without the elided words that open it.
    pub fn stem(&self, index: usize) -> &str {
        self.language.unelided(&self.bare[index])
    }

    /// Whether a word is said again among `others`.
    pub fn is_echoed(&self, index: usize, others: &[usize]) -> bool {
        others.iter().any(|&other| self.stem(other) == self.stem(index))
    }

    /// Transcribers mark a word that breaks off with `~`, or with a hyphen before the whole word.
    pub fn is_broken(&self, index: usize) -> bool {
        let (bare, marks) = (&self.bare[index], self.marks_after(index));
        let is_finished_next = || self.bare.get(index + 1).is_some_and(|next| next.starts_with(bare));
        !bare.is_empty() && (marks.starts_with('~') || (marks.starts_with('-') && is_finished_next()))
    }

    /// Whether the filler at `places` of a sentence's `kept` words may take back what came before: "mardi, enfin, lundi".
    pub fn may_correct(&self, kept: &[usize], places: Range<usize>) -> bool {
        let lists = &self.language.condensing;
        let is_filler = |index: &&usize| lists.corrections.has(&self.bare[**index]) || self.class(**index) == "INTJ";
        let said = kept[..places.start].iter().rfind(|index| !is_filler(index));
        let tells = |&index: &usize| self.is_content(index) || self.counts(index) || self.is_hedge(index);
        let may_replace = |&next: &usize| {
            let recent = &kept[places.start.saturating_sub(5)..places.start];
            tells(&next) || self.class(next) == "DET" || self.is_echoed(next, recent)
        };
        let (filler, next) = (&self.bare[kept[places.end - 1]], kept.get(places.end));
        said.is_some_and(tells)
            && next.is_some_and(|next| {
                lists.corrections.has(filler) || (lists.rewordings.has(filler) && may_replace(next))
            })
    }

    /// Whether a cut or a change at `places` of a sentence's `kept` words would part a set phrase.
    pub fn splits_idiom(&self, kept: &[usize], places: Range<usize>) -> bool {
        let lists = &self.language.condensing;
        (places.start.saturating_sub(Phrases::MOST_WORDS)..places.end).any(|start| {
            let idioms =
                [&lists.idioms, &lists.asides, &lists.parentheses].map(|list| self.phrase(list, &kept[start..]));
            let mut ends = idioms.into_iter().flatten().map(|found| start + found.0.len());
            ends.any(|end| end > places.start && (start < places.start || end > places.end))
        })
    }

    /// Which of a sentence's `kept` words are inside quotation marks. Someone else's words are not ours to trim.
    pub fn quoted(&self, kept: &[usize]) -> Vec<bool> {
        let mut inside = false;
        let is_quoted = |&index: &usize| {
            let (before, _, after) = words::parts(&self.tokens[index].text);
            let quoted = inside || before.contains(['«', '“', '"']);
            inside = quoted && !after.contains(['»', '”', '"']);
            quoted
        };
        kept.iter().map(is_quoted).collect()
    }

    /// A token's first word: `j` for `j'ai`.
    pub fn first_piece(&self, index: usize) -> &str {
        self.bare[index].split('\'').next().unwrap_or_default()
    }

    pub fn is_subject(&self, index: usize) -> bool {
        self.language.condensing.subjects.has(self.first_piece(index))
    }

    pub fn is_negation(&self, index: usize) -> bool {
        self.pieces(index).any(|piece| self.language.condensing.negations.has(piece))
    }

    pub fn is_number(&self, index: usize) -> bool {
        self.class(index) == "NUM" || self.language.is_number(&self.bare[index])
    }

    pub fn is_name(&self, index: usize) -> bool {
        let opens = index == 0 || self.tokens[index - 1].ends_sentence || self.tokens[index].dashed;
        let opens = opens || self.tokens[index - 1].speaker != self.tokens[index].speaker;
        let mut capitals = words::parts(&self.tokens[index].text).1.chars().skip(usize::from(opens));
        self.class(index) == "PROPN" || capitals.any(char::is_uppercase)
    }

    /// A negation, a number or a name.
    pub fn counts(&self, index: usize) -> bool {
        self.is_negation(index) || self.is_number(index) || self.is_name(index)
    }

    /// A hedge, an attribution, a condition, an amount or a date.
    pub fn is_hedge(&self, index: usize) -> bool {
        let lists = &self.language.condensing;
        let qualifies = |word: &str| {
            lists.qualifiers.has(word) || lists.qualifier_endings.iter().any(|ending| word.ends_with(ending))
        };
        qualifies(&self.bare[index]) || qualifies(self.stem(index)) || self.pieces(index).any(qualifies)
    }

    /// The same, or a word that ties its phrase to another: "mais", "quand".
    pub fn is_qualifier(&self, index: usize) -> bool {
        self.is_hedge(index) || self.pieces(index).any(|piece| self.language.condensing.links.has(piece))
    }

    /// No phrase that holds such a word is dropped.
    pub fn is_protected(&self, index: usize) -> bool {
        self.counts(index) || self.is_qualifier(index)
    }
}

/// The tokens from the first of `words` to the last.
pub fn span(words: &[usize]) -> Range<usize> {
    words[0]..words[words.len() - 1] + 1
}
