//! The rephrasings that a broadcaster's subtitlers make, such as "on va" for "nous allons". They are listed in the
//! folder of a rewriter (a model trained on those subtitles), and add to the edits that it is allowed to make.

use std::collections::HashMap;
use std::ops::Range;

use crate::caption::condense::{Edit, Speech};
use crate::error::{Error, Result};
use crate::text::words;
use crate::timeline::EditSource;

/// What may be shown for each run of said words, which are in lower case without punctuation.
#[derive(Default)]
pub struct Rephrasings {
    shown: HashMap<Vec<String>, Vec<String>>,
    most_words: usize,
}

impl Rephrasings {
    /// Parses `rephrasings.tsv`. A line has what is said, a tab, and what is shown. Further columns are ignored.
    pub fn parse(table: &str) -> Result<Self> {
        let mut all = Self::default();
        for (line, number) in table.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            let mut columns = line.split('\t').map(|column| column.split_whitespace().collect::<Vec<_>>());
            let (said, shown) = (columns.next().unwrap_or_default(), columns.next().unwrap_or_default());
            if said.is_empty() || shown.is_empty() {
                return Err(Error::invalid(format_args!("line {number}: give what is said, a tab, and what is shown")));
            }
            if let Some(word) = said.iter().chain(&shown).find(|word| words::parts(word).1 != **word) {
                return Err(Error::invalid(format_args!("line {number}: write `{word}` with no marks around it")));
            }
            all.most_words = all.most_words.max(said.len());
            all.shown.entry(said.into_iter().map(words::bare).collect()).or_default().push(shown.join(" "));
        }
        Ok(all)
    }

    /// An edit for each rephrasing that applies in a sentence. None runs over punctuation, but one may run over a
    /// hesitation.
    pub fn find(&self, speech: &Speech, sentence: Range<usize>) -> Vec<Edit> {
        let (mut found, words) = (Vec::new(), sentence.filter(|&index| !speech.is_noise(index)).collect::<Vec<_>>());
        for first in 0..words.len() {
            for said in (first..words.len()).take(self.most_words).map(|last| &words[first..=last]) {
                let (bare, last): (Vec<String>, _) =
                    (said.iter().map(|&index| speech.bare[index].clone()).collect(), said[said.len() - 1]);
                let edit =
                    |text: &String| Edit { level: 2.0, ..Edit::new(EditSource::Rewriter, said[0]..last + 1, text) };
                found.extend(self.shown.get(&bare).into_iter().flatten().map(edit));
                if !speech.marks_after(last).is_empty() {
                    break;
                }
            }
        }
        found
    }
}
