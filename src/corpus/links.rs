//! Finds which subtitle word stands for which spoken word, by aligning their letters (Buet's thesis, 5.2.1.3).

use crate::text::align::{Operation, align_in_runs};
use crate::text::words;

/// A run of more unlinked words than this is a passage that the other side lacks.
pub const LONGEST_GAP: usize = 12;
/// A group of fewer links than this, alone between two such passages, is a coincidence and is dropped.
const FEWEST_LINKS: usize = 4;

/// A spoken word and a subtitle word that are the same, or nearly. In a list of links neither index ever falls, and a
/// word may have several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub said: usize,
    pub shown: usize,
}

/// Words without their case, accents and punctuation. A space follows each, and each part of `peut-être`.
pub struct Letters {
    letters: Vec<char>,
    /// Where each word starts, and where the last one ends.
    starts: Vec<usize>,
}

impl Letters {
    pub fn of<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let (mut letters, mut starts) = (Vec::new(), vec![0]);
        for text in texts {
            for key in text.split(['-', '\'', '’']).map(words::key).filter(|key| !key.is_empty()) {
                letters.extend(key.chars().chain([' ']));
            }
            starts.push(letters.len());
        }
        Self { letters, starts }
    }

    pub fn of_words(&self, words: &std::ops::Range<usize>) -> &[char] {
        &self.letters[self.starts[words.start]..self.starts[words.end]]
    }

    fn word_count(&self) -> usize {
        self.starts.len() - 1
    }

    fn word_at(&self, letter: usize) -> usize {
        self.starts.partition_point(|&start| start <= letter) - 1
    }

    fn length(&self, word: usize) -> usize {
        self.of_words(&(word..word + 1)).iter().filter(|&&letter| letter != ' ').count()
    }
}

pub fn find(said: &Letters, shown: &Letters) -> Vec<Link> {
    let matches = align_in_runs(&said.letters, &shown.letters, &' ').into_iter().filter_map(|edit| match edit {
        Operation::Match(i, j) if said.letters[i] != ' ' => {
            Some(Link { said: said.word_at(i), shown: shown.word_at(j) })
        }
        _ => None,
    });
    let matches: Vec<Link> = matches.collect();
    let (mut in_said, mut in_shown) = (vec![0; said.word_count()], vec![0; shown.word_count()]);
    for link in &matches {
        in_said[link.said] += 1;
        in_shown[link.shown] += 1;
    }
    let is_firm = |same: &&[Link]| {
        let link = same[0];
        let (said_length, shown_length) = (said.length(link.said), shown.length(link.shown));
        let is_whole = |matched: usize, length: usize| 2 * matched >= length;
        // Over half of the two words' letters must match. Exactly half would link `le` and `de`.
        let is_mostly_shared = 2 * (in_said[link.said] + in_shown[link.shown]) > said_length + shown_length;
        is_whole(same.len(), said_length.min(shown_length))
            && is_whole(in_said[link.said], said_length)
            && is_whole(in_shown[link.shown], shown_length)
            && is_mostly_shared
    };
    let links: Vec<Link> = matches.chunk_by(PartialEq::eq).filter(is_firm).map(|same| same[0]).collect();
    let are_near = |a: &Link, b: &Link| (b.said - a.said).max(b.shown - a.shown) <= LONGEST_GAP;
    let fewest = FEWEST_LINKS.min(shown.word_count().div_ceil(2));
    links.chunk_by(are_near).filter(|near| near.len() >= fewest).flatten().copied().collect()
}
