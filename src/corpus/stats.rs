//! Measures the training corpus for `cartouche corpus stats`, by genre and by strategy (prepared ahead, or live), as
//! tables 5.5 and 5.10 of Buet's thesis do. "Source" is the speech, and "target" the subtitles.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::{Counts, SourceKind, Split, Summary};
use crate::check::hundredths;
use crate::settings::Strategy;

/// A genre's reading speed is the lowest that this share of its cues stays within. It serves as a limit, so the mean
/// would be too low.
const CUES_WITHIN_SPEED: f64 = 0.75;

#[derive(Serialize)]
pub struct Stats {
    pub genres: BTreeMap<String, Measures>,
    pub strategies: BTreeMap<&'static str, Measures>,
    pub all: Measures,
}

/// The measures of a group of programmes, which `docs/training.md` defines. Those that need speech cover only the
/// programmes that have audio, and are `None` if none has.
#[derive(Serialize)]
pub struct Measures {
    pub programmes: usize,
    pub held_out: usize,
    pub without_audio: usize,
    /// The strategy of most of the words.
    pub strategy: Strategy,
    pub hours: f64,
    pub cues: usize,
    pub segments: usize,
    pub pairs: usize,
    pub filtered: usize,
    pub source_words: usize,
    pub target_words: usize,
    /// This group's percentage of all the subtitle words.
    pub share: Option<f64>,
    /// Words said in an hour of programme.
    pub verbosity: Option<f64>,
    /// Words said in an hour of speech, not counting pauses of over a second.
    pub speech_rate: Option<f64>,
    pub source_sentence_rate: Option<f64>,
    pub target_sentence_rate: Option<f64>,
    pub source_sentence_length: Option<f64>,
    pub target_sentence_length: Option<f64>,
    pub source_word_length: Option<f64>,
    pub target_word_length: Option<f64>,
    /// Words shown for 100 words said.
    pub compression: Option<f64>,
    /// The same as `compression`, without the passages that one side lacks.
    pub kept: Option<f64>,
    /// The percentage of letters edited, in the passages that `kept` covers.
    pub edit_distance: Option<f64>,
    pub cue_characters: Option<f64>,
    pub reading_speed: Option<usize>,
}

impl Stats {
    pub fn of(programmes: &[&Summary]) -> Self {
        let words = programmes.iter().map(|programme| programme.counts.shown.words).sum();
        let measure = |is_in: &dyn Fn(&Summary) -> bool| {
            Measures::of(&programmes.iter().copied().filter(|programme| is_in(programme)).collect::<Vec<_>>(), words)
        };
        let mut genres = BTreeMap::new();
        for genre in programmes.iter().map(|programme| &programme.about.genre) {
            genres.entry(genre.clone()).or_insert_with(|| measure(&|programme| programme.about.genre == *genre));
        }
        let strategies = [Strategy::Direct, Strategy::Stock]
            .map(|strategy| (strategy.name(), measure(&|programme| programme.about.strategy == strategy)));
        let strategies = strategies.into_iter().filter(|(_, measures)| measures.programmes > 0).collect();
        Self { genres, strategies, all: measure(&|_| true) }
    }
}

impl Measures {
    fn of(programmes: &[&Summary], all_words: usize) -> Self {
        let those = |is_in: fn(&Summary) -> bool| -> Vec<&Counts> {
            programmes.iter().filter(|programme| is_in(programme)).map(|programme| &programme.counts).collect()
        };
        let (all, timed) = (those(|_| true), those(|programme| programme.counts.seconds > 0.0));
        let heard = those(|programme| programme.about.source_kind == SourceKind::Speech);
        let sum = |counts: &[&Counts], of: fn(&Counts) -> usize| counts.iter().map(|counts| of(counts)).sum::<usize>();
        let hours = |counts: &[&Counts], of: fn(&Counts) -> f64| {
            counts.iter().fold(0.0, |hours, counts| hours + of(counts) / 3600.0)
        };
        let (said, shown) = (sum(&heard, |c| c.said.words), sum(&all, |c| c.shown.words));
        let direct = sum(&those(|programme| programme.about.strategy == Strategy::Direct), |c| c.shown.words);
        let (cues, pairs, filtered) = (sum(&all, |c| c.cues), sum(&all, |c| c.pairs), sum(&all, |c| c.filtered));
        let (said_sentences, heard_hours) = (sum(&heard, |c| c.said.sentences), hours(&heard, |c| c.seconds));
        Self {
            programmes: all.len(),
            held_out: those(|programme| programme.about.split == Split::Test).len(),
            without_audio: all.len() - heard.len(),
            strategy: if 2 * direct > shown { Strategy::Direct } else { Strategy::Stock },
            hours: hundredths(hours(&all, |c| c.seconds)),
            cues,
            segments: pairs + filtered,
            pairs,
            filtered,
            source_words: said,
            target_words: shown,
            share: ratio(100 * shown, all_words as f64),
            verbosity: ratio(said, heard_hours),
            speech_rate: ratio(said, hours(&heard, |c| c.speech_seconds)),
            source_sentence_rate: ratio(said_sentences, heard_hours),
            target_sentence_rate: ratio(sum(&timed, |c| c.shown.sentences), hours(&timed, |c| c.seconds)),
            source_sentence_length: ratio(said, said_sentences as f64),
            target_sentence_length: ratio(shown, sum(&all, |c| c.shown.sentences) as f64),
            source_word_length: ratio(sum(&heard, |c| c.said.characters), said as f64),
            target_word_length: ratio(sum(&all, |c| c.shown.characters), shown as f64),
            compression: ratio(100 * sum(&heard, |c| c.shown.words), said as f64),
            kept: ratio(100 * sum(&heard, |c| c.aligned_shown), sum(&heard, |c| c.aligned_said) as f64),
            edit_distance: ratio(100 * sum(&heard, |c| c.edits), sum(&heard, |c| c.aligned_letters) as f64),
            cue_characters: ratio(sum(&all, |c| c.shown.width(c.lines)), cues as f64),
            reading_speed: reading_speed(&all),
        }
    }
}

fn ratio(part: usize, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| hundredths(part as f64 / whole))
}

fn reading_speed(programmes: &[&Counts]) -> Option<usize> {
    let within =
        |speed: usize| programmes.iter().flat_map(|counts| counts.speeds.iter().take(speed + 1)).sum::<usize>();
    let top = programmes.iter().map(|counts| counts.speeds.len()).max()?;
    let wanted = (CUES_WITHIN_SPEED * within(top) as f64).max(1.0);
    (1..top).find(|&speed| within(speed) as f64 >= wanted)
}

/// A heading, the decimals to show, and the measure.
type Column = (&'static str, usize, fn(&Measures) -> Option<f64>);

const SIZE: &[Column] = &[
    ("programmes", 0, |m| Some(m.programmes as f64)),
    ("held out", 0, |m| Some(m.held_out as f64)),
    ("no audio", 0, |m| Some(m.without_audio as f64)),
    ("hours", 2, |m| Some(m.hours)),
    ("cues", 0, |m| Some(m.cues as f64)),
    ("segments", 0, |m| Some(m.segments as f64)),
    ("filtered", 0, |m| Some(m.filtered as f64)),
    ("pairs", 0, |m| Some(m.pairs as f64)),
    ("words said", 0, |m| Some(m.source_words as f64)),
    ("words shown", 0, |m| Some(m.target_words as f64)),
    ("%", 1, |m| m.share),
];
const SPEECH: &[Column] = &[
    ("words/h", 0, |m| m.verbosity),
    ("words/h of speech", 0, |m| m.speech_rate),
    ("sentences/h", 0, |m| m.source_sentence_rate),
    ("words/sentence", 1, |m| m.source_sentence_length),
    ("chars/word", 2, |m| m.source_word_length),
    ("% shown", 1, |m| m.compression),
    ("% kept", 1, |m| m.kept),
    ("% edited", 1, |m| m.edit_distance),
];
const SUBTITLES: &[Column] = &[
    ("sentences/h", 0, |m| m.target_sentence_rate),
    ("words/sentence", 1, |m| m.target_sentence_length),
    ("chars/word", 2, |m| m.target_word_length),
    ("chars/cue", 1, |m| m.cue_characters),
    ("reading speed", 0, |m| m.reading_speed.map(|speed| speed as f64)),
];

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let genres = self.genres.iter().map(|(name, measures)| (name.as_str(), measures));
        let strategies = self.strategies.iter().map(|(name, measures)| (*name, measures));
        let rows: Vec<(&str, &Measures)> = genres.chain(strategies).chain([("all", &self.all)]).collect();
        for (title, columns) in [("Size", SIZE), ("Speech", SPEECH), ("Subtitles", SUBTITLES)] {
            let mut table = vec![[title].into_iter().chain(columns.iter().map(|c| c.0)).map(String::from).collect()];
            table.extend(rows.iter().map(|&(name, measures)| {
                let cell = |&(_, decimals, of): &Column| of(measures).map_or("-".into(), |n| format!("{n:.decimals$}"));
                [name.into()].into_iter().chain(columns.iter().map(cell)).collect::<Vec<String>>()
            }));
            let width = |column: usize| table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
            f.write_str(if title == "Size" { "" } else { "\n" })?;
            for row in &table {
                write!(f, "{:<1$}", row[0], width(0))?;
                (1..row.len()).try_for_each(|column| write!(f, "  {:>1$}", row[column], width(column)))?;
                writeln!(f)?;
            }
        }
        Ok(())
    }
}
