//! Detects near-duplicate programmes by their words, even in another file or after corrections, so that one programme
//! is never in both the training set and the test set.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::text::words;

const PHRASE_WORDS: usize = 4;
/// The number of hashes that a sketch keeps.
const SKETCH_PHRASES: usize = 32;

/// A MinHash sketch: the smallest hashes of a text's four-word phrases. Two texts share about the same fraction of
/// these as of their phrases (Broder, 1997).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sketch(pub Vec<i64>);

impl Sketch {
    pub(super) fn of<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let keys: Vec<String> = texts.map(words::key).collect();
        let hash = |phrase: &[String]| {
            Sha256::digest(phrase.concat())[..6].iter().fold(0, |hash, &byte| hash << 8 | i64::from(byte))
        };
        let mut hashes: Vec<i64> = keys.windows(keys.len().clamp(1, PHRASE_WORDS)).map(hash).collect();
        hashes.sort_unstable();
        hashes.dedup();
        hashes.truncate(SKETCH_PHRASES);
        Self(hashes)
    }
}

/// An index of sketches, each under a number that the caller chooses.
#[derive(Default)]
pub struct NearDuplicateIndex(HashMap<i64, Vec<usize>>);

impl NearDuplicateIndex {
    pub fn add(&mut self, sketch: &Sketch, number: usize) {
        sketch.0.iter().for_each(|&hash| self.0.entry(hash).or_default().push(number));
    }

    /// The numbers of the sketches that share over half of this one's hashes, lowest first.
    pub fn alike(&self, sketch: &Sketch) -> Vec<usize> {
        let mut numbers = Vec::new();
        for holders in sketch.0.iter().filter_map(|hash| self.0.get(hash)) {
            numbers.extend(holders);
        }
        numbers.sort_unstable();
        numbers.chunk_by(usize::eq).filter(|same| 2 * same.len() > sketch.0.len()).map(|same| same[0]).collect()
    }
}
