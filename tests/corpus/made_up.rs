//! Programmes of made-up words, in which it is known whether each word was kept and what break follows it.

use cartouche::formats::{self, Format};
use cartouche::timeline::{Cue, Line, Subtitles, Time, Transcript, Word};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::Desk;

pub const WORD_SECONDS: f64 = 0.4;
const SYLLABLES: [&str; 16] =
    ["le", "de", "on", "ra", "ti", "que", "mé", "sou", "pa", "vi", "cha", "an", "ber", "no", "lu", "ge"];

pub struct Said {
    pub text: String,
    /// `none`, `line` or `cue`. `None` is a word that the subtitler dropped.
    pub after: Option<&'static str>,
}

pub struct Programme(pub Vec<Said>);

impl Programme {
    /// The subtitler drops about the share `dropped` of the words, in runs, and each sentence for which `skips` holds.
    pub fn new(seed: u64, sentences: usize, dropped: f64, skips: impl Fn(usize) -> bool) -> Self {
        let (mut rng, mut all) = (StdRng::seed_from_u64(seed), Vec::<Said>::new());
        for sentence in 0..sentences {
            let (length, mut shown, mut is_kept) = (rng.random_range(8..24), 0, true);
            for place in 0..length {
                // Short words are common and long ones rare, as in a language.
                let rank = 5000_f64.powf(rng.random()) as usize;
                let digits = std::iter::successors(Some(rank), |rank| Some(rank / 16).filter(|&rest| rest > 0));
                let ends = place + 1 == length;
                let text = digits.map(|digit| SYLLABLES[digit % 16]).chain(ends.then_some(".")).collect();
                is_kept = if place % 2 == 0 { !rng.random_bool(dropped) } else { is_kept };
                let after = (!skips(sentence) && (is_kept || ends)).then(|| {
                    shown += 1;
                    if ends || shown % 9 == 0 {
                        "cue"
                    } else if shown % 9 == 5 {
                        "line"
                    } else {
                        "none"
                    }
                });
                all.push(Said { text, after });
            }
        }
        Self(all)
    }

    pub fn verbatim(seed: u64) -> Self {
        Self::new(seed, 6, 0.0, |_| false)
    }

    pub fn transcript(&self) -> Vec<u8> {
        let words =
            self.0.iter().enumerate().map(|(index, said)| Word::new(&said.text, at(index, 0.0), at(index + 1, 0.0)));
        formats::json::write(&Transcript::new("fr", words.collect()))
    }

    pub fn subtitles(&self, format: Format, seconds_late: f64) -> Vec<u8> {
        let (mut cues, mut text, mut first) = (Vec::new(), String::new(), None);
        for (index, said) in self.0.iter().enumerate().filter(|(_, said)| said.after.is_some()) {
            let start = at(*first.get_or_insert(index), seconds_late);
            text.extend([said.text.as_str(), if said.after == Some("none") { " " } else { "\n" }]);
            if said.after == Some("cue") {
                let lines = text.lines().map(Line::plain).collect();
                cues.push(Cue { start, end: at(index + 1, seconds_late), lines, ..Cue::default() });
                (text, first) = (String::new(), None);
            }
        }
        formats::write(&Subtitles::new("fr", cues), format, Default::default()).unwrap()
    }

    /// Puts the programme in the archive, as a Transcript and an SRT file.
    pub fn put(&self, desk: &Desk, name: &str) {
        desk.put(&format!("{name}.json"), self.transcript());
        desk.put(&format!("{name}.srt"), self.subtitles(Format::Srt, 0.0));
    }
}

fn at(word: usize, seconds_late: f64) -> Time {
    Time::from_seconds(word as f64 * WORD_SECONDS + seconds_late)
}
