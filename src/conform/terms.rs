//! Turns the words of the speech and of the cues into numbered terms, so that different spellings of one word compare
//! equal.

use std::ops::Range;

use foldhash::HashMap;

use crate::text::language::Language;
use crate::text::words;
use crate::timeline::{Cue, Transcript};

pub type Term = u32;
/// The term of a word that is in a cue and nowhere in the speech.
pub const UNHEARD: Term = Term::MAX;

/// Words that share this many first letters are one term, since a subtitler and a recogniser both change endings.
const STEM_LETTERS: usize = 7;
/// The assumed probability that a word of a cue was also heard at the cue's place.
const KEPT: f32 = 0.6;
/// Word frequencies are counted as if the speech had at least this many words, so that a clip has rare words too.
const LEAST_WORDS: usize = 1000;
/// A word is taken to last at most this many seconds, since a recogniser stretches a word over the silence before it.
const LONGEST_WORD: f64 = 2.0;
/// A cue's words beyond this many are not matched.
const MOST_CUE_TERMS: usize = 120;

/// One term of the speech. Times are in seconds.
pub struct HeardTerm {
    /// Its index in the Transcript.
    pub word: usize,
    pub start: f64,
    pub end: f64,
    /// How likely a subtitler is to start a cue here, from the pause and the punctuation before it: 0 to about 4.
    pub boundary: f64,
}

pub struct HeardTerms {
    pub terms: Vec<Term>,
    pub said: Vec<HeardTerm>,
    numbers: HashMap<String, Term>,
    /// For each term, the evidence that a match gives: the log-likelihood ratio of finding it at the cue's true place,
    /// against finding it at random.
    weights: Vec<f32>,
}

impl HeardTerms {
    pub fn new(transcript: &Transcript) -> Self {
        let language = Language::of(&transcript.language);
        let (mut terms, mut said, mut numbers) = (Vec::new(), Vec::<HeardTerm>::new(), HashMap::default());
        let mut order: Vec<usize> = (0..transcript.words.len()).collect();
        order.sort_by_key(|&index| transcript.words[index].start);
        let (mut punctuation, mut speaker) = (2.0, None);
        for index in order {
            let word = &transcript.words[index];
            let end = word.end.max(word.start).seconds();
            let start = word.start.seconds().max(end - LONGEST_WORD).max(said.last().map_or(0.0, |last| last.start));
            let pause = said.last().map_or(1.0, |last| (start - last.end).clamp(0.0, 1.0));
            let is_turn = word.speaker.is_some() && std::mem::replace(&mut speaker, word.speaker.as_ref()) != speaker;
            let mut boundary = if is_turn { 2.0 } else { punctuation } + 2.0 * pause.sqrt();
            for stem in stems(&word.text) {
                let next = numbers.len() as Term;
                terms.push(*numbers.entry(stem).or_insert(next));
                said.push(HeardTerm {
                    word: index,
                    start,
                    end: end.max(start),
                    boundary: std::mem::take(&mut boundary),
                });
            }
            let has_comma = word.text.ends_with([',', ';', ':']);
            punctuation = if language.ends_sentence(&word.text) { 2.0 } else { 0.8 * f64::from(has_comma) };
        }
        let mut counts = vec![0.0_f32; numbers.len()];
        terms.iter().for_each(|&term| counts[term as usize] += 1.0);
        let total = terms.len().max(LEAST_WORDS) as f32;
        let weights = counts.iter().map(|count| (KEPT * total / count).ln().clamp(1.0, 7.0)).collect();
        Self { terms, said, numbers, weights }
    }

    pub fn weight(&self, term: Term) -> f32 {
        self.weights[term as usize]
    }

    /// The terms of a cue, without what stands in square brackets.
    pub fn terms_of(&self, cue: &Cue) -> Vec<Term> {
        let mut terms = Vec::new();
        for line in &cue.lines {
            let text = line.text();
            let spoken = text.split('[').enumerate().map(|(index, piece)| match piece.split_once(']') {
                Some((_, after)) if index > 0 => after,
                _ => piece,
            });
            terms.extend(spoken.flat_map(stems).map(|stem| self.numbers.get(&stem).copied().unwrap_or(UNHEARD)));
        }
        terms.truncate(MOST_CUE_TERMS);
        terms
    }

    /// The terms that start between two times.
    pub fn between(&self, start: f64, end: f64) -> Range<usize> {
        let first = self.said.partition_point(|said| said.start < start);
        first..self.said.partition_point(|said| said.start < end).max(first)
    }

    /// The first and last Transcript word of a range of terms, which is not empty.
    pub fn words_of(&self, terms: &Range<usize>) -> [usize; 2] {
        let (first, last) = (self.said[terms.start].word, self.said[terms.end - 1].word);
        [first.min(last), first.max(last)]
    }
}

fn stems(text: &str) -> Vec<String> {
    let mut stems = Vec::new();
    for word in text.split(|c: char| c.is_whitespace() || c == '-') {
        if word.contains(words::is_unspaced) {
            stems.extend(word.chars().filter(|c| c.is_alphanumeric()).map(String::from));
            continue;
        }
        // An elided article or preposition is ignored, since rewording changes it: "l'école" and "d'école" are one
        // term.
        let key = words::key(word.rsplit(['\'', '’']).find(|part| part.len() > 2).unwrap_or(word));
        let singular = key.strip_suffix(['s', 'x']).filter(|rest| rest.len() > 3).unwrap_or(&key);
        stems.extend((!key.is_empty()).then(|| singular.chars().take(STEM_LETTERS).collect()));
    }
    stems
}
