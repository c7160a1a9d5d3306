//! Names the speakers of a live stream by online clustering. Each phrase (a run of words that one person said) joins a
//! known voice or starts a new one as it comes, with no look at what follows.

use super::cluster::Cluster;
use crate::speech::word::{PhraseVoice, Recognised};
use crate::text::language::Language;

/// A phrase belongs to a known voice up to this [`Cluster::distance`]. It is more than for a
/// whole programme, because a voice that is split here can never be joined again.
const SAME_VOICE: f32 = 0.15;
/// Past this many voices, the one that has been silent longest is forgotten.
const MOST_VOICES: usize = 64;

#[derive(Clone)]
pub struct Voices {
    /// Each with its number. The one that is speaking is last.
    known: Vec<(usize, Cluster)>,
    count: usize,
}

impl Voices {
    /// The first voice gets the number after `count`.
    pub fn after(count: usize) -> Self {
        Self { known: Vec::new(), count }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Names the speaker of each of the words that follow `last`.
    pub fn name(&mut self, words: &mut [Recognised], last: Option<&Recognised>, language: &str) {
        let ends_sentence = |word: &Recognised| Language::of(language).ends_sentence(&word.text);
        let mut opens_sentence = last.is_none_or(ends_sentence);
        for word in words {
            if let Some(voice) = &word.voice {
                self.hear(voice, opens_sentence);
            }
            word.speaker = self.known.last().map(|(number, _)| format!("S{number}"));
            opens_sentence = ends_sentence(word);
        }
    }

    fn hear(&mut self, voice: &PhraseVoice, opens_sentence: bool) {
        let phrase = Cluster::of(voice);
        let score = |(place, (_, known)): (usize, &(usize, Cluster))| {
            let stays = if place + 1 == self.known.len() { voice.cost_of_change(opens_sentence) } else { 0.0 };
            (place, (SAME_VOICE - phrase.distance(known)) * phrase.weight() + stays)
        };
        let best = self.known.iter().enumerate().map(score).max_by(|a, b| a.1.total_cmp(&b.1));
        let speaking = match best.filter(|&(_, score)| score >= 0.0) {
            Some((place, _)) => {
                let mut speaking = self.known.remove(place);
                speaking.1.absorb(&phrase);
                speaking
            }
            None => {
                self.count += 1;
                (self.count, phrase)
            }
        };
        self.known.drain(..(self.known.len() + 1).saturating_sub(MOST_VOICES));
        self.known.push(speaking);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::speech::word::said;

    #[test]
    fn a_voice_that_comes_back_has_its_number_and_numbers_go_on_from_an_earlier_workers() {
        let mut words = said(0.0, "Un. Deux. Trois. Quatre.");
        for (word, embedding) in words.iter_mut().zip([[200u8, 20, 0], [0, 10, 200], [5, 0, 190], [190, 0, 30]]) {
            word.voice = Some(PhraseVoice::new(&embedding.map(|value| f32::from(value) / 512.0), 3.0, 0.5));
        }
        Voices::after(2).name(&mut words, None, "fr");
        assert_eq!(words.iter().flat_map(|word| word.speaker.as_deref()).collect::<Vec<_>>(), ["S3", "S4", "S4", "S3"]);
    }
}
