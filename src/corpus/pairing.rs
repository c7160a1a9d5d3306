//! Makes one programme's training pairs, each a stretch of speech (the source) with its subtitles (the target).
//!
//! Spoken words are linked to subtitle words, the programme is cut into segments, and each segment whose two sides are
//! close enough becomes a pair. Where there is no audio, the source is made from the subtitles.

use super::counts::Counts;
use super::dialogue::{self, Dialogue};
use super::links::{self, Letters, Link};
use super::segments::{self, Segment};
use super::shown::Shown;
use super::{About, LabelledWord, Pair, Sketch, SourceKind, Summary, labels, verdicts};
use crate::caption::tokens::{self, Token};
use crate::error::{Error, Result};
use crate::text::align::distance;
use crate::text::language::{self, Language};
use crate::text::words;
use crate::timeline::{Time, Transcript, Word};

/// A segment is filtered out if its two sides differ by more than this share of the longer one's letters (Buet's
/// thesis, 5.2.1.3, note 8).
const MOST_DISTANCE: f64 = 0.4;
/// If the pairs cover less of the shorter side than this, the subtitles are another programme's: any two programmes
/// share a few phrases.
const LEAST_PAIRED: f64 = 0.1;

pub struct Paired {
    pub source_kind: SourceKind,
    pub language: String,
    /// The pairs as JSON Lines, one [`Pair`] on each line.
    pub pairs: String,
    pub counts: Counts,
    pub sketch: Sketch,
}

impl Paired {
    /// Pairs subtitles with their Transcript. Fails if the subtitles are another programme's.
    pub fn with_speech(dialogue: &Dialogue, transcript: &Transcript) -> Result<Self> {
        let paired = Self::new(dialogue, transcript, SourceKind::Speech);
        let Counts { said, shown, paired_words, .. } = paired.counts;
        if said.words == 0 {
            return Err(Error::invalid("no speech was heard in the programme"));
        }
        let share = paired_words as f64 / said.words.min(shown.words).max(1) as f64;
        if share < LEAST_PAIRED {
            return Err(Error::invalid(format_args!(
                "only {:.0}% of the subtitles match what was heard: they may be another programme's, or in another language",
                100.0 * share
            )));
        }
        Ok(paired)
    }

    /// Pairs whose source is the subtitles' own words.
    pub fn without_speech(dialogue: &Dialogue) -> Self {
        Self::new(dialogue, &own_words(dialogue), SourceKind::Subtitles)
    }

    /// Pairs whose source is made up by `reverse`, a model that rewrites subtitles as speech (Buet's thesis, 5.2.1.5).
    pub fn back_translated(
        dialogue: &Dialogue,
        reverse: impl FnOnce(&[&str]) -> Result<Vec<Option<String>>>,
    ) -> Result<Self> {
        let (own, _) = pairs(dialogue, &own_words(dialogue), SourceKind::Subtitles);
        let sources = reverse(&own.iter().map(|pair| pair.target.as_str()).collect::<Vec<_>>())?;
        let words = own.iter().zip(&sources).flat_map(|(pair, source)| {
            spread(words::split(source.as_deref().unwrap_or_default()).collect(), pair.start, pair.end)
        });
        let paired =
            Self::new(dialogue, &Transcript::new(&dialogue.language, words.collect()), SourceKind::BackTranslated);
        if paired.pairs.is_empty() {
            return Err(Error::invalid("the reverse model wrote nothing like these subtitles: it needs more training"));
        }
        Ok(paired)
    }

    pub fn summary(&self, about: About) -> Summary {
        Summary { about, counts: self.counts.clone(), sketch: self.sketch.clone() }
    }

    fn new(dialogue: &Dialogue, transcript: &Transcript, source_kind: SourceKind) -> Self {
        let (pairs, counts) = pairs(dialogue, transcript, source_kind);
        let lines = pairs.iter().map(|pair| serde_json::to_string(pair).expect("a pair has only text for keys") + "\n");
        let (language, sketch) = (language::primary(&transcript.language), dialogue.sketch());
        Self { source_kind, language, pairs: lines.collect(), counts, sketch }
    }
}

fn pairs(dialogue: &Dialogue, transcript: &Transcript, source_kind: SourceKind) -> (Vec<Pair>, Counts) {
    let (said, ends_sentence) = speech(transcript);
    let said_letters = Letters::of(said.iter().map(|token| token.text.as_str()));
    let link = |shown: &[Shown]| links::find(&said_letters, &letters(shown));
    let (shown, links) = if source_kind == SourceKind::Speech {
        heard(&dialogue.words, &link(&dialogue.words))
    } else {
        let shown = likely_spoken(dialogue);
        let links = link(&shown);
        (shown, links)
    };
    let (shown_letters, language) = (letters(&shown), Language::of(&dialogue.language));

    let mut counts = Counts::of_subtitles(&shown, language, dialogue.timed);
    if source_kind == SourceKind::Speech {
        counts.add_speech(&said, language, transcript.duration);
    }
    let mut pairs = Vec::new();
    for segment in segments::cut(&ends_sentence, &shown, &links, language) {
        let sides = [said_letters.of_words(&segment.said), shown_letters.of_words(&segment.shown)];
        let (edits, letters) = (distance(sides[0], sides[1]), sides[0].len().max(sides[1].len()));
        if source_kind == SourceKind::Speech && !segment.said.is_empty() {
            counts.add_aligned(&segment, edits, letters);
        }
        // The sides of a rephrasing that a reviewer judged belong together, however much they differ.
        let judged = verdicts::among(&dialogue.edits, &said[segment.said.clone()]);
        if segment.said.is_empty() || (judged.is_empty() && edits as f64 > MOST_DISTANCE * letters as f64) {
            counts.filtered += 1;
            continue;
        }
        counts.pairs += 1;
        counts.paired_words += segment.shown.len();
        pairs.push(Pair { edits: judged, ..pair(&segment, &said, &ends_sentence, &shown, source_kind) });
    }
    (pairs, counts)
}

/// The tokens that the caption model would be given, and whether each ends one of its sentences.
fn speech(transcript: &Transcript) -> (Vec<Token>, Vec<bool>) {
    let tokens = tokens::of_transcript(transcript);
    let mut ends_sentence = vec![false; tokens.len()];
    tokens::sentences(&tokens).into_iter().for_each(|sentence| ends_sentence[sentence.end - 1] = true);
    tokens.into_iter().zip(ends_sentence).filter(|(token, _)| token.is_speech()).unzip()
}

fn letters(shown: &[Shown]) -> Letters {
    Letters::of(shown.iter().map(|word| word.text.as_str()))
}

fn own_words(dialogue: &Dialogue) -> Transcript {
    let spoken = likely_spoken(dialogue);
    let cues = spoken.chunk_by(|a, b| a.cue == b.cue);
    let words = cues.flat_map(|cue| spread(cue.iter().map(|word| &*word.text).collect(), cue[0].start, cue[0].end));
    Transcript::new(&dialogue.language, words.collect())
}

fn likely_spoken(dialogue: &Dialogue) -> Vec<Shown> {
    dialogue.words.iter().filter(|word| word.doubt.is_none_or(|doubt| doubt.likely_spoken)).cloned().collect()
}

/// Removes the words that may be a name or a sound, unless they were heard, and renumbers the links to match.
fn heard(words: &[Shown], links: &[Link]) -> (Vec<Shown>, Vec<Link>) {
    let (mut shown, mut kept_links, mut start) = (Vec::with_capacity(words.len()), Vec::with_capacity(links.len()), 0);
    for run in words.chunk_by(|a, b| a.doubt == b.doubt) {
        let [from, to] = [start, start + run.len()].map(|word| links.partition_point(|link| link.shown < word));
        if run[0].doubt.is_none() || 2 * (to - from) >= run.len() {
            let moved = |link: &Link| Link { shown: link.shown - start + shown.len(), ..*link };
            kept_links.extend(links[from..to].iter().map(moved));
            shown.extend_from_slice(run);
        }
        start += run.len();
    }
    (shown, kept_links)
}

/// Makes a timed word of each text, dividing the time from `start` to `end` evenly among them.
fn spread(texts: Vec<&str>, start: Time, end: Time) -> impl Iterator<Item = Word> {
    let count = texts.len() as i64;
    let at = move |index: i64| Time::from_millis((start + (end - start) / count * index).millis());
    texts.into_iter().zip(0..).map(move |(text, index)| Word::new(text, at(index), at(index + 1)))
}

fn pair(segment: &Segment, said: &[Token], ends_sentence: &[bool], shown: &[Shown], source_kind: SourceKind) -> Pair {
    let word = |(index, label): (usize, labels::Label)| LabelledWord {
        text: said[index].text.clone(),
        start: said[index].start,
        end: said[index].end,
        kept: label.kept.filter(|_| source_kind != SourceKind::Subtitles),
        after: label.after,
        ends_sentence: ends_sentence[index] || index + 1 == segment.said.end,
    };
    let words: Vec<LabelledWord> = segment.said.clone().zip(labels::of(segment, shown)).map(word).collect();
    Pair {
        start: said[segment.said.start].start,
        end: said[segment.said.end - 1].end,
        source: words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" "),
        target: dialogue::tagged(&shown[segment.shown.clone()]),
        words,
        edits: Vec::new(),
    }
}
