//! Names the speakers of a whole programme, by clustering the speaker embeddings of its phrases (runs of words that one
//! person said).
//!
//! Agglomerative clustering with average linkage finds the voices. The Viterbi algorithm then gives each phrase to one
//! of them, with a cost for each change of speaker, so that a short phrase stays with its neighbours unless it differs.

use crate::speech::vector::{direction, dot};
use crate::speech::word::{PhraseVoice, Recognised};
use crate::text::language::Language;
use crate::timeline::Word;

/// The embedding of a phrase that lasts this many seconds is half signal and half noise. The similarity of two phrases
/// is the cosine of their embeddings, corrected for that noise.
const NOISY_SECONDS: f32 = 0.3;
/// Two clusters are one voice up to this [`Cluster::distance`].
const SAME_VOICE: f32 = 0.12;
/// A cluster's cohesion is the mean similarity of its own phrases. This is the prior for it, which dominates until the
/// cluster has a few phrases.
const USUAL_COHESION: f32 = 0.8;
/// The weight of that prior, in seconds squared: as much as one pair of phrases of about 3 seconds each.
const USUAL_COHESION_WEIGHT: f32 = 10.0;
/// Without this floor, a cluster that wrongly held two voices would take in ever more.
const LEAST_COHESION: f32 = 0.76;
/// Phrases are first clustered this many at a time, because the work grows with the square of their number.
const BLOCK_PHRASES: usize = 400;
/// A phrase's score for a voice is its similarity times its seconds, counting no more seconds than this.
const TELLING_SECONDS: f32 = 3.0;
/// The cost of a change of speaker between sentences: first if the segmentation model is sure that there is no change,
/// then if it is sure that there is one.
const COSTS_BETWEEN_SENTENCES: (f32, f32) = (0.17, 0.0);
/// The same two costs for a change inside a sentence.
const COSTS_MID_SENTENCE: (f32, f32) = (0.8, 0.05);

/// Some phrases that have one voice.
#[derive(Clone)]
pub struct Cluster {
    /// The mean of their corrected embeddings, weighted by seconds. A dot product of two is a mean similarity.
    mean: Vec<f32>,
    seconds: f32,
    /// The sum of the similarities of each two of its phrases, and the sum of their weights. A pair weighs the product
    /// of its phrases' seconds.
    pair_similarities: f32,
    pair_weights: f32,
}

impl Cluster {
    fn new(embedding: &[f32], seconds: f32) -> Self {
        let correction = (1.0 + NOISY_SECONDS / seconds).sqrt();
        let mean = direction(embedding).iter().map(|value| value * correction).collect();
        Self { mean, seconds, pair_similarities: 0.0, pair_weights: 0.0 }
    }

    pub fn of(voice: &PhraseVoice) -> Self {
        Self::new(&voice.embedding(), voice.seconds)
    }

    /// What a phrase's similarity to a voice is multiplied by.
    pub fn weight(&self) -> f32 {
        self.seconds.min(TELLING_SECONDS)
    }

    /// How much less alike the two clusters' phrases are than those within each cluster. An actor's phrases differ more
    /// than a newsreader's, so no fixed similarity tells both from another voice.
    pub fn distance(&self, other: &Cluster) -> f32 {
        self.cohesion().midpoint(other.cohesion()) - dot(&self.mean, &other.mean)
    }

    /// The mean similarity of its own phrases.
    fn cohesion(&self) -> f32 {
        let similarities = self.pair_similarities + USUAL_COHESION * USUAL_COHESION_WEIGHT;
        (similarities / (self.pair_weights + USUAL_COHESION_WEIGHT)).max(LEAST_COHESION)
    }

    pub fn absorb(&mut self, other: &Cluster) {
        let new_pairs = self.seconds * other.seconds;
        self.pair_similarities += other.pair_similarities + new_pairs * dot(&self.mean, &other.mean);
        self.pair_weights += other.pair_weights + new_pairs;
        self.seconds += other.seconds;
        let share = other.seconds / self.seconds;
        self.mean.iter_mut().zip(&other.mean).for_each(|(mean, other)| *mean += share * (other - *mean));
    }
}

impl PhraseVoice {
    /// The cost of a change of speaker just before this phrase.
    pub fn cost_of_change(&self, opens_sentence: bool) -> f32 {
        let (most, least) = if opens_sentence { COSTS_BETWEEN_SENTENCES } else { COSTS_MID_SENTENCE };
        most + (least - most) * self.change
    }
}

/// Names each word's speaker: `S1`, `S2`… in order of first appearance.
///
/// A job that an earlier version began has words with speakers and no voices. Those keep their names.
pub fn identify(words: Vec<Recognised>, language: &str) -> Vec<Word> {
    let (mut phrases, mut costs) = (Vec::new(), Vec::new());
    for (index, voice) in words.iter().enumerate().filter_map(|(index, word)| Some((index, word.voice.as_ref()?))) {
        let opens_sentence = words[..index].last().is_none_or(|word| Language::of(language).ends_sentence(&word.text));
        phrases.push(Cluster::of(voice));
        costs.push(voice.cost_of_change(opens_sentence));
    }
    let voices = agglomerate(phrases.chunks(BLOCK_PHRASES).flat_map(|block| agglomerate(block.into())).collect());
    let mut path = likeliest_path(&phrases, &costs, &voices).into_iter().peekable();

    let taken =
        words.iter().filter_map(|word| word.speaker.as_ref()?.strip_prefix('S')?.parse().ok()).max().unwrap_or(0usize);
    let (mut appeared, mut speaking) = (Vec::new(), path.peek().copied());
    let named = |Recognised { mut word, voice, .. }| {
        speaking = voice.and_then(|_| path.next()).or(speaking);
        if let Some(speaking) = speaking.filter(|_| word.speaker.is_none()) {
            let place = appeared.iter().position(|&known| known == speaking).unwrap_or(appeared.len());
            appeared.extend((place == appeared.len()).then_some(speaking));
            word.speaker = Some(format!("S{}", taken + place + 1));
        }
        word
    };
    words.into_iter().map(named).collect()
}

/// Merges clusters until no two are one voice, by the nearest-neighbour chain algorithm.
fn agglomerate(mut open: Vec<Cluster>) -> Vec<Cluster> {
    let (mut chain, mut closed): (Vec<Cluster>, Vec<Cluster>) = Default::default();
    while let Some(tip) = chain.pop().or_else(|| open.pop()) {
        let distance = |other: &Cluster| tip.distance(other);
        let nearest = open.iter().map(distance).enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
        let to_previous = chain.last().map_or(f32::MAX, distance);
        match nearest.filter(|&(_, distance)| distance < to_previous && distance <= SAME_VOICE) {
            Some((index, _)) => chain.extend([tip, open.swap_remove(index)]),
            None => match chain.pop() {
                Some(mut previous) => {
                    previous.absorb(&tip);
                    open.push(previous);
                }
                None => closed.push(tip),
            },
        }
    }
    closed
}

/// Each phrase's voice. `costs` are those of a change just before each phrase.
fn likeliest_path(phrases: &[Cluster], costs: &[f32], voices: &[Cluster]) -> Vec<usize> {
    let voices: Vec<Cluster> = voices.iter().map(|voice| Cluster::new(&voice.mean, voice.seconds)).collect();
    let best = |scores: &[f32]| (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(0);
    // For each phrase: the best voice before it, and for each voice whether its best path changes from that one.
    let (mut scores, mut steps) = (vec![0.0f32; voices.len()], Vec::new());
    for (phrase, cost) in phrases.iter().zip(costs) {
        let (leader, mut changes) = (best(&scores), Vec::with_capacity(voices.len()));
        let top = scores[leader];
        for (score, voice) in scores.iter_mut().zip(&voices) {
            changes.push(*score < top - cost);
            *score = (*score - top).max(-cost) + dot(&phrase.mean, &voice.mean).min(1.0) * phrase.weight();
        }
        steps.push((leader, changes));
    }
    let (mut path, mut voice) = (vec![0; phrases.len()], best(&scores));
    for (chosen, (leader, changes)) in path.iter_mut().zip(steps).rev() {
        *chosen = voice;
        voice = if changes[voice] { leader } else { voice };
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::speech::word::said;

    /// One sentence for each embedding.
    fn phrases<const N: usize>(embeddings: impl IntoIterator<Item = [u8; N]>) -> Vec<Recognised> {
        let voice = |values: [u8; N]| Some(PhraseVoice::new(&values.map(|value| f32::from(value) / 512.0), 3.0, 0.5));
        embeddings
            .into_iter()
            .map(|embedding| Recognised { voice: voice(embedding), ..said(0.0, "Oui.").remove(0) })
            .collect()
    }

    fn speakers(words: Vec<Recognised>) -> Vec<String> {
        identify(words, "fr").into_iter().map(|word| word.speaker.unwrap()).collect()
    }

    #[test]
    fn a_voice_keeps_its_id_however_long_it_is_away() {
        let others = (0..3 * BLOCK_PHRASES).map(|index| [(index % 20) as u8, 200, 10]);
        let found = speakers(phrases([[200, 20, 0]].into_iter().chain(others).chain([[0, 10, 200], [190, 0, 30]])));
        assert!(found[1..found.len() - 2].iter().all(|speaker| speaker == "S2"));
        assert_eq!([&found[0], &found[found.len() - 2], &found[found.len() - 1]], ["S1", "S3", "S1"]);
    }

    /// Eight phrases of each of two groups. `own` is how much each phrase has of a direction that no other has.
    fn ids_of_two_groups(shared: u8, apart: u8, own: u8) -> usize {
        let phrase = |index: usize| {
            let mut values = [0; 19];
            (values[0], values[1 + index / 8], values[3 + index]) = (shared, apart, own);
            values
        };
        speakers(phrases((0..16).map(phrase))).into_iter().collect::<std::collections::HashSet<_>>().len()
    }

    #[test]
    fn two_steady_voices_are_told_apart_where_one_changeable_voice_is_not_split() {
        // In both, the groups' similarity is 0.71. Within a group it is 0.99 in the first, and 0.76 in the second.
        assert_eq!(ids_of_two_groups(161, 100, 63), 2);
        assert_eq!(ids_of_two_groups(161, 43, 111), 1);
    }

    #[test]
    fn words_that_already_have_a_speaker_keep_it() {
        let mut words = said(0.0, "Bonsoir.");
        words[0].speaker = Some("S4".into());
        words.extend(phrases([[200, 0, 0], [0, 200, 0]]));
        assert_eq!(speakers(words), ["S4", "S5", "S6"]);
    }
}
