//! The counts that are stored with each programme of the training corpus, so that `corpus stats` never has to read its
//! pairs. A programme is cut into segments of speech with their subtitles, and those that match well are the pairs.

use serde::{Deserialize, Serialize};

use super::segments::Segment;
use super::shown::Shown;
use crate::caption::tokens::Token;
use crate::text::language::Language;
use crate::text::words;
use crate::timeline::{Duration, Time};

/// A pause between two words that is longer than this does not count as speaking time.
const LONGEST_PAUSE: Duration = Duration::from_millis(1000);
/// Faster cues are counted as this fast, in characters a second.
const TOP_SPEED: usize = 40;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TextCounts {
    pub words: usize,
    pub sentences: usize,
    /// With punctuation, and without the spaces between words.
    pub characters: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub seconds: f64,
    pub speech_seconds: f64,
    pub pairs: usize,
    /// The number of segments whose speech and subtitles differ too much to be a pair.
    pub filtered: usize,
    /// The number of subtitle words that are in pairs.
    pub paired_words: usize,
    /// Zero where there is no audio.
    pub said: TextCounts,
    pub shown: TextCounts,
    pub lines: usize,
    pub cues: usize,
    /// How many cues are read at each whole number of characters a second, rounded up.
    pub speeds: Vec<usize>,
    /// The number of spoken words in the segments for which speech was found, whether they were filtered out or not.
    pub aligned_said: usize,
    /// The number of subtitle words in those segments.
    pub aligned_shown: usize,
    /// The number of letters on the longer side of each of those segments, summed.
    pub aligned_letters: usize,
    /// The edit distance in letters between the two sides of each of those segments, summed.
    pub edits: usize,
}

impl TextCounts {
    fn of<'a>(texts: impl Iterator<Item = &'a str>, language: &Language) -> Self {
        let (mut text, mut is_open) = (Self::default(), false);
        for word in texts {
            text.words += 1;
            text.sentences += usize::from(!is_open);
            text.characters += words::width(word);
            is_open = !language.ends_sentence(word);
        }
        text
    }

    /// The characters on screen if the words stand on this many lines: a line break takes the place of a space.
    pub fn width(&self, lines: usize) -> usize {
        self.characters + self.words - lines
    }
}

impl Counts {
    pub(super) fn of_subtitles(shown: &[Shown], language: &Language, timed: bool) -> Self {
        let text = |words: &[Shown]| TextCounts::of(words.iter().map(|word| word.text.as_str()), language);
        let mut counts = Self { shown: text(shown), speeds: vec![0; TOP_SPEED + 1], ..Self::default() };
        for cue in shown.chunk_by(|a, b| a.cue == b.cue) {
            let lines = cue.chunk_by(|a, b| a.line == b.line).count();
            counts.cues += 1;
            counts.lines += lines;
            if timed {
                let speed = text(cue).width(lines) as f64 / (cue[0].end - cue[0].start).seconds();
                counts.speeds[(speed.ceil() as usize).min(TOP_SPEED)] += 1;
                counts.seconds = counts.seconds.max(cue[0].end.seconds());
            }
        }
        counts
    }

    pub(super) fn add_speech(&mut self, said: &[Token], language: &Language, duration: Option<Duration>) {
        let end = said.last().map_or(Time::ZERO, |token| token.end);
        let turns = said.chunk_by(|a, b| b.start - a.end <= LONGEST_PAUSE);
        self.seconds = duration.map_or(end.seconds(), Duration::seconds);
        self.speech_seconds = turns.map(|turn| (turn[turn.len() - 1].end - turn[0].start).seconds()).sum();
        self.said = TextCounts::of(said.iter().map(|token| token.text.as_str()), language);
    }

    pub(super) fn add_aligned(&mut self, segment: &Segment, edits: usize, letters: usize) {
        self.aligned_said += segment.said.len();
        self.aligned_shown += segment.shown.len();
        self.aligned_letters += letters;
        self.edits += edits;
    }
}
