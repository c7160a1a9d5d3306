//! Aligns the words of a hypothesis (the text that is scored) with those of its reference, so that the two can be
//! compared even where their wording differs. As in minimum-WER segmentation, the alignment carries the reference's
//! sentence ends over to the hypothesis, and the hypothesis's line and cue breaks over to the reference (F. Buet's 2022
//! thesis on automatic subtitling, 7.3.3).

use std::ops::RangeInclusive;

use super::vocabulary::{Normalisation, Sentence, Vocabulary, WordId};
use crate::text::align::{self, Operation};

/// Two texts' sentences are taken to pair up if aligning them one by one costs at most this many times the edits of
/// aligning the whole. Output that follows its reference line for line comes to about 1.02, and output that has slipped
/// by one line to far more.
const PAIRED_EDITS: f64 = 1.15;

/// For each position in the first text, before a word or at the end, the range of positions in the second that
/// correspond to it equally well.
fn places(edits: &[Operation]) -> Vec<RangeInclusive<usize>> {
    let (mut places, mut first, mut last) = (Vec::with_capacity(edits.len() + 1), 0, 0);
    for edit in edits {
        if !matches!(edit, Operation::Insert(_)) {
            places.push(first..=last);
        }
        last += usize::from(!matches!(edit, Operation::Delete(_)));
        first = if matches!(edit, Operation::Insert(_)) { first } else { last };
    }
    places.push(first..=last);
    places
}

fn words(tokens: &[WordId]) -> Vec<WordId> {
    tokens.iter().copied().filter(|token| !token.is_break()).collect()
}

/// Of several places among `words`, the last that follows punctuation, or else the first.
fn choose(places: &RangeInclusive<usize>, words: &[WordId], vocabulary: &Vocabulary) -> usize {
    let mut later = *places.start() + 1..=*places.end();
    later.rfind(|&place| vocabulary.closes(words[place - 1])).unwrap_or(*places.start())
}

/// `text` cut where the reference's sentences end. `None` if its own sentences already pair up with them.
pub fn realign(text: &[Sentence], reference: &[Sentence], vocabulary: &Vocabulary) -> Option<Vec<Sentence>> {
    let [own, wanted] = [text, reference].map(|sentences| vocabulary.spell(sentences, Normalisation::Key));
    let edits = align::align(&wanted.concat(), &own.concat());
    if own.len() == wanted.len() {
        let one_by_one: usize = own.iter().zip(&wanted).map(|(own, wanted)| align::distance(own, wanted)).sum();
        let at_once = edits.iter().filter(|edit| !matches!(edit, Operation::Match(..))).count();
        if one_by_one as f64 <= PAIRED_EDITS * at_once as f64 {
            return None;
        }
    }
    let (places, tokens) = (places(&edits), text.concat());
    // A break stays with the word before it.
    let starts: Vec<usize> = (0..tokens.len()).filter(|&at| !tokens[at].is_break()).chain([tokens.len()]).collect();
    let (words, mut passed, mut from) = (words(&tokens), 0, 0);
    let cut = |(sentence, number): (&Sentence, usize)| {
        passed += sentence.len();
        let to =
            if number == wanted.len() { tokens.len() } else { starts[choose(&places[passed], &words, vocabulary)] };
        tokens[std::mem::replace(&mut from, to)..to].to_vec()
    };
    Some(wanted.iter().zip(1..).map(cut).collect())
}

/// The break, if any, that `text` puts after each word of the reference. The two must already pair up sentence by
/// sentence, as they do after [`realign`].
pub fn project(text: &[Sentence], reference: &[Sentence], vocabulary: &Vocabulary) -> Vec<Option<WordId>> {
    let [own, wanted] = [text, reference].map(|sentences| vocabulary.spell(sentences, Normalisation::Key));
    let mut breaks = Vec::new();
    for (index, sentence) in text.iter().enumerate() {
        let (places, words) = (places(&align::align(&own[index], &wanted[index])), words(&reference[index]));
        let (offset, mut passed) = (breaks.len(), 0);
        breaks.resize(offset + words.len(), None);
        for &token in sentence {
            if !token.is_break() {
                passed += 1;
                continue;
            }
            let place =
                if passed == own[index].len() { words.len() } else { choose(&places[passed], &words, vocabulary) };
            // Where two breaks fall together, the end of a cue wins.
            if let Some(word) = (offset + place).checked_sub(1) {
                breaks[word] = breaks[word].max(Some(token));
            }
        }
    }
    breaks
}
