//! Quality estimation, which tells reviewers which cues to check first. A logistic regression gives each recognised
//! word its probability of being wrong, and a cue's "doubt" is the probability that any of its words is.
//! `benches/doubt.py` fits the weights.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::timeline::{Cue, Word};

/// This share of the cues, those with the most doubt, is marked for review.
const REVIEWED_SHARE: f64 = 0.2;
/// A cue with less doubt than this is not marked for it, even if it falls within that share.
const NEARLY_SURE: f64 = 0.15;
/// A cue with at least this much doubt is always marked for review, however many others are.
const LIKELY_WRONG: f64 = 0.75;
/// A word is pointed out to the reviewer if its probability of being wrong reaches this.
const DOUBTFUL_WORD: f64 = 0.4;

#[derive(Deserialize)]
struct DoubtWeights {
    bias: f64,
    /// The weight of the recogniser's log-odds that the word is wrong.
    unsure: f64,
    /// The weight of the same log-odds for the less confident of the word's two neighbours.
    unsure_neighbour: f64,
    /// The weight of the word having been decoded more than once, by one recogniser or by both.
    retried: f64,
    /// The weight of the two recognisers disagreeing on the word.
    disputed: f64,
    /// The weight of the logarithm of the word's length.
    length: f64,
    /// The weight of the logarithm of the seconds that each of the word's characters took to say.
    drawl: f64,
    /// The weight of the share of the cue's words that condensing dropped.
    cut: f64,
    /// The weight of the cue's reading speed, in tens of characters a second.
    speed: f64,
}

static WEIGHTS: LazyLock<DoubtWeights> =
    LazyLock::new(|| toml::from_str(include_str!("doubt.toml")).expect("the fitted weights are TOML"));

/// The probability that any of the cue's words is wrong, and the words likeliest to be.
pub(super) fn estimate(cue: &Cue, words: &[Word]) -> Option<(f64, Vec<usize>)> {
    let [first, last] = cue.words?;
    let own = words.get(first..=last).filter(|own| own.iter().any(|word| word.confidence.is_some()))?;
    let weights = &*WEIGHTS;
    let speed = (cue.characters() as f64 / cue.duration().seconds().max(0.1)).min(30.0);
    let shared = weights.bias
        + weights.cut * (cue.dropped.len() as f64 / own.len() as f64).min(1.0)
        + weights.speed * speed / 10.0;
    let (mut all_right, mut doubtful) = (1.0, Vec::new());
    for (word, index) in own.iter().zip(first..) {
        let neighbours = [index.wrapping_sub(1), index + 1].map(|index| unsure(words.get(index)));
        let length = word.text.chars().count().max(1) as f64;
        let odds = shared
            + weights.unsure * unsure(Some(word))
            + weights.unsure_neighbour * neighbours[0].max(neighbours[1])
            + weights.retried * f64::from(word.retries.unwrap_or(0).min(1))
            + weights.disputed * f64::from(word.alternative.is_some())
            + weights.length * length.ln()
            + weights.drawl * ((word.end - word.start).seconds() / length).clamp(0.01, 0.5).ln();
        let wrong = 1.0 / (1.0 + (-odds).exp());
        all_right *= 1.0 - wrong;
        if wrong >= DOUBTFUL_WORD {
            doubtful.push(index);
        }
    }
    Some((((1.0 - all_right) * 1e4_f64).round() / 1e4, doubtful))
}

/// The probability that a cue was misheard, as `heard` has it, or mistranslated.
pub(super) fn with_translation(heard: Option<f64>, cue: &Cue) -> Option<f64> {
    let Some(translation) = &cue.translation else { return heard };
    Some(((1.0 - (1.0 - heard.unwrap_or(0.0)) * (1.0 - translation.doubt())) * 1e4).round() / 1e4)
}

/// The least doubt at which a cue of this programme is marked as doubtful.
pub(super) fn threshold(doubts: impl Iterator<Item = f64>) -> f64 {
    let mut doubts: Vec<f64> = doubts.collect();
    doubts.sort_by(|a, b| b.total_cmp(a));
    let reviewed = (doubts.len() as f64 * REVIEWED_SHARE).ceil() as usize;
    doubts[..reviewed].last().map_or(LIKELY_WRONG, |least| least.clamp(NEARLY_SURE, LIKELY_WRONG))
}

/// The recogniser's log-odds that a word is wrong. A missing word or confidence counts as all but certain to be right.
fn unsure(word: Option<&Word>) -> f64 {
    let confidence = word.and_then(|word| word.confidence).map_or(1.0, f64::from).clamp(0.01, 0.999);
    ((1.0 - confidence) / confidence).ln()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::timeline::{Line, Time};

    fn doubt_of(confidences: [Option<f32>; 2], range: [usize; 2]) -> Option<(f64, Vec<usize>)> {
        let (start, end) = (Time::ZERO, Time::from_seconds(0.4));
        let words = confidences.map(|confidence| Word { confidence, ..Word::new("bonsoir", start, end) });
        let lines = vec![Line::plain("bonsoir bonsoir")];
        estimate(&Cue { end: Time::from_seconds(1.5), words: Some(range), lines, ..Cue::default() }, &words)
    }

    #[test]
    fn an_unsure_word_is_marked_and_raises_its_cues_doubt() {
        let (sure, none) = doubt_of([Some(0.999); 2], [0, 1]).unwrap();
        let (unsure, marked) = doubt_of([Some(0.999), Some(0.1)], [0, 1]).unwrap();
        assert!(sure < NEARLY_SURE && unsure > 0.5, "{sure} {unsure}");
        assert_eq!((none, marked), (vec![], vec![1]));
    }

    #[test]
    fn words_that_were_not_recognised_or_are_not_there_give_no_estimate() {
        assert_eq!(doubt_of([None; 2], [0, 1]), None);
        for range in [[1, 0], [0, 2], [0, usize::MAX]] {
            assert_eq!(doubt_of([Some(0.5); 2], range), None);
        }
    }

    #[test]
    fn a_fifth_of_the_cues_are_doubtful_unless_nearly_all_are_sure_or_many_are_wrong() {
        assert_eq!(threshold([0.1, 0.6, 0.2, 0.3, 0.4].into_iter()), 0.6);
        assert_eq!(threshold([0.01; 5].into_iter()), NEARLY_SURE);
        assert_eq!(threshold([0.9; 5].into_iter()), LIKELY_WRONG);
    }
}
