//! Who speaks. A window's words are cut into phrases, each phrase's voice is encoded, and neighbours that sound
//! alike are joined into turns. Each turn is then matched with the voices heard so far.

mod encoder;

use serde::{Deserialize, Serialize};

pub use self::encoder::VoiceEncoder;
use super::voice::{FRAME_SAMPLES, Frame};
use super::window::Window;
use crate::error::Result;
use crate::media::SAMPLE_RATE;
use crate::text::language::Language;
use crate::text::words;
use crate::timeline::{Duration, Time, Word};

/// A speaker may change at a pause this long, or at a comma, but each side must have this much speech.
const PAUSE: Duration = Duration::from_millis(200);
const SHORTEST_CLAUSE: Duration = Duration::from_millis(1200);
/// A voice heard for this many seconds is half signal and half noise.
const NOISY_SECONDS: f32 = 0.3;
/// Under these likenesses, two neighbours have different voices: after a sentence, and inside one.
/// Two stretches of one voice are alike by about 1, and of two voices by about 0.65.
const CHANGE_BETWEEN_SENTENCES: f32 = 0.82;
const CHANGE_WITHIN_SENTENCE: f32 = 0.72;
/// A short phrase must be further from its neighbour, by this much divided by its seconds.
const SHORT_PHRASE_MARGIN: f32 = 0.04;
const KNOWN_VOICE: f32 = 0.88;
/// The most that the past counts for against a new phrase: a voice drifts.
const MEMORY_SECONDS: f32 = 20.0;
/// Past this many, the voice heard least is forgotten.
const MAX_VOICES: usize = 64;

/// What a voice has sounded like.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Voice {
    direction: Vec<f32>,
    seconds: f32,
}

impl Voice {
    /// The cosine, corrected for the noise in short stretches.
    fn likeness(&self, other: &Voice) -> f32 {
        let signal = |voice: &Voice| (voice.seconds / (voice.seconds + NOISY_SECONDS)).sqrt();
        self.direction.iter().zip(&other.direction).map(|(a, b)| a * b).sum::<f32>() / (signal(self) * signal(other))
    }

    fn absorb(&mut self, other: &Voice) {
        let weight = self.seconds.min(MEMORY_SECONDS);
        self.direction = direction(
            &self
                .direction
                .iter()
                .zip(&other.direction)
                .map(|(a, b)| a * weight + b * other.seconds)
                .collect::<Vec<_>>(),
        );
        self.seconds += other.seconds;
    }
}

/// The vector of length 1 that points the same way.
pub fn direction(vector: &[f32]) -> Vec<f32> {
    let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    vector.iter().map(|x| x / length).collect()
}

/// Words that one person surely said.
pub struct Phrase {
    start: Time,
    voice: Voice,
}

/// The phrases that start in a window's own part.
pub fn phrases(
    words: &[Word],
    window: &Window,
    language: &Language,
    encoder: &mut VoiceEncoder,
) -> Result<Vec<Phrase>> {
    let mut spans = Vec::new();
    for sentence in words.split_inclusive(|word| language.ends_sentence(&word.text)) {
        let (mut start, end) = (sentence[0].start, sentence[sentence.len() - 1].end);
        for pair in sentence.windows(2) {
            let is_break = pair[1].start - pair[0].end >= PAUSE || !words::parts(&pair[0].text).2.is_empty();
            if is_break && pair[0].end - start >= SHORTEST_CLAUSE && end - pair[1].start >= SHORTEST_CLAUSE {
                spans.push(start..pair[0].end);
                start = pair[1].start;
            }
        }
        spans.push(start..end);
    }
    let sound = |span: &std::ops::Range<Time>| -> Vec<f32> {
        let frames = window.frames.iter().filter(|frame| frame.is_voiced && span.contains(&frame.start()));
        frames.flat_map(|frame: &Frame| frame.samples).collect()
    };
    let own = spans.iter().filter(|span| span.start < window.until());
    let (starts, sounds): (Vec<Time>, Vec<Vec<f32>>) =
        own.map(|span| (span.start, sound(span))).filter(|(_, sound)| sound.len() > FRAME_SAMPLES).unzip();
    let voices = encoder
        .encode(&sounds)?
        .into_iter()
        .zip(&sounds)
        .map(|(direction, sound)| Voice { direction, seconds: sound.len() as f32 / SAMPLE_RATE as f32 });
    Ok(starts.into_iter().zip(voices).map(|(start, voice)| Phrase { start, voice }).collect())
}

/// The voices of a programme so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Speakers {
    /// Each with its number. The one who is speaking is last.
    known: Vec<(usize, Voice)>,
    count: usize,
}

/// Phrases in a row that have one voice.
struct Turn {
    first_word: usize,
    voice: Voice,
    /// The likeness to the turn before under which they are two.
    threshold: f32,
}

impl Speakers {
    /// Names the speaker of each word from the first of `phrases` on, and of any before that have none.
    pub fn assign(&mut self, words: &mut [Word], phrases: Vec<Phrase>, language: &Language) {
        let unnamed = words.iter().rposition(|word| word.speaker.is_some()).map_or(0, |named| named + 1);
        let speaking =
            self.known.last().map(|(_, voice)| Turn { first_word: unnamed, voice: voice.clone(), threshold: 0.0 });
        let continues = speaking.is_some();
        let mut turns: Vec<Turn> = speaking.into_iter().collect();
        turns.extend(phrases.into_iter().map(|Phrase { start, voice }| {
            let first_word = words.partition_point(|word| word.start + (word.end - word.start) / 2 < start);
            let opens_sentence = words[..first_word].last().is_none_or(|word| language.ends_sentence(&word.text));
            Turn {
                first_word,
                voice,
                threshold: if opens_sentence { CHANGE_BETWEEN_SENTENCES } else { CHANGE_WITHIN_SENTENCE },
            }
        }));
        join_alike(&mut turns);

        for (index, turn) in turns.into_iter().enumerate() {
            match self.known.last_mut() {
                Some((_, voice)) if index == 0 && continues => *voice = turn.voice,
                _ => self.recognise(turn.voice),
            }
            let name = self.known.last().map(|(number, _)| format!("S{number}"));
            words[if index == 0 { unnamed } else { turn.first_word }..]
                .iter_mut()
                .for_each(|word| word.speaker.clone_from(&name));
        }
    }

    /// Makes the speaker with this voice, known or new, the one who is speaking.
    fn recognise(&mut self, voice: Voice) {
        let likeness = |index: &usize| self.known[*index].1.likeness(&voice);
        let nearest = (0..self.known.len())
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
            .filter(|index| likeness(index) >= KNOWN_VOICE);
        if let Some(index) = nearest {
            self.known[index].1.absorb(&voice);
            return self.known[index..].rotate_left(1);
        }
        if self.known.len() == MAX_VOICES {
            let least = (0..MAX_VOICES).min_by(|&a, &b| self.known[a].1.seconds.total_cmp(&self.known[b].1.seconds));
            self.known.remove(least.unwrap_or(0));
        }
        self.count += 1;
        self.known.push((self.count, voice));
    }
}

/// Joins the neighbours that are most alike, again and again, so that each decision has as much speech as it can.
fn join_alike(turns: &mut Vec<Turn>) {
    loop {
        let excess = |second: usize| {
            let (a, b) = (&turns[second - 1].voice, &turns[second].voice);
            a.likeness(b) + SHORT_PHRASE_MARGIN / a.seconds.min(b.seconds) - turns[second].threshold
        };
        let best =
            (1..turns.len()).max_by(|&a, &b| excess(a).total_cmp(&excess(b))).filter(|&second| excess(second) >= 0.0);
        let Some(second) = best else { return };
        let joined = turns.remove(second);
        turns[second - 1].voice.absorb(&joined.voice);
    }
}
