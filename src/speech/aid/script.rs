//! Aligns the recognised words with the programme's script, and proposes the script's words wherever the speech follows
//! it, to mend mishearings and spelling. The parent module then scores each proposal against the audio.

use std::collections::HashMap;
use std::ops::Range;

use super::Proposal;
use crate::speech::engine::{self, WindowWord};
use crate::text::align::{Operation, align};
use crate::text::language::Language;
use crate::text::language::lexicon::{Lexicon, likeness};
use crate::text::{typography, words};

/// A clue is this many consecutive words. Clues are looked up in the script to find the place that is being read.
const CLUE_WORDS: usize = 3;
/// A clue that occurs in more places than this is ignored: it tells nothing, and would be slow to follow.
const MAX_PLACES: usize = 50;
/// How far speech and script may drift apart within a window, in words.
const DRIFT: usize = 40;
/// More words than this between two that match are a departure from the script.
const MAX_MISHEARD: usize = 10;
/// The decoder may miss this many short words in a row. A longer omission shows as voice with no words, or was not
/// said.
const MAX_MISSED: usize = 2;
/// Words this alike are one word, spelt two ways.
const SAME_WORD: f32 = 0.75;
/// An allowance is how much lower the script's log probability may be than that of the words heard. This is the
/// allowance for words that sound nothing alike.
const LEAST_ALLOWANCE: f32 = 3.0;
/// As the words sound more alike, the allowance grows by up to this times the square root of their number.
const ALLOWANCE_A_WORD: f32 = 11.0;
/// That growth is multiplied by this for a name, which the engine may find unlikely however well it fits the sound.
const NAME_FACTOR: f32 = 1.6;

pub struct Script {
    words: Vec<String>,
    keys: Vec<String>,
    /// Where each clue starts.
    places: HashMap<String, Vec<usize>>,
    /// Whether the script is mostly in capitals, as a prompter's is. It then says nothing of case or accents.
    is_shouted: bool,
    lexicon: &'static Lexicon,
}

impl Script {
    pub fn new(text: &str, language: &str) -> Self {
        let typeset = typography::typeset(text.split_whitespace(), Language::of(language));
        let spoken =
            typeset.into_iter().map(|word| word.text.trim_start_matches(typography::DASHES).trim_start().to_owned());
        let (words, keys): (Vec<String>, Vec<String>) = spoken
            .map(|word| (words::key(&word), word))
            .filter(|(key, _)| !key.is_empty())
            .map(|(key, word)| (word, key))
            .unzip();
        let mut places: HashMap<String, Vec<usize>> = HashMap::new();
        for (place, clue) in keys.windows(CLUE_WORDS).enumerate() {
            places.entry(clue.concat()).or_default().push(place);
        }
        let is_shouted =
            text.chars().filter(|c| c.is_uppercase()).count() > text.chars().filter(|c| c.is_lowercase()).count();
        Self { words, keys, places, is_shouted, lexicon: Lexicon::of(language) }
    }

    pub fn proposals(&self, heard: &[WindowWord]) -> Vec<Proposal> {
        let keys: Vec<String> = heard.iter().map(|word| words::key(&word.text)).collect();
        let mut proposals = Vec::new();
        self.follow(heard, &keys, 0..heard.len(), &mut proposals);
        proposals
    }

    /// Follows the best place in the script, then others for the words before and after: items get reordered.
    fn follow(&self, heard: &[WindowWord], keys: &[String], range: Range<usize>, proposals: &mut Vec<Proposal>) {
        let matches = self.matches(keys, range.clone());
        let Some((&first, &last)) = matches.first().zip(matches.last()) else { return };
        let known = proposals.len();
        self.follow(heard, keys, range.start..first.0, proposals);
        let free = proposals[known..].last().map_or(range.start, |proposal| proposal.heard.end);
        self.edge(heard, free..first.0, first.1, true, proposals);

        let mut previous = first;
        for &(word, place) in &matches {
            let (misheard, written) = ((previous.0 + 1).min(word)..word, (previous.1 + 1).min(place)..place);
            previous = (word, place);
            if misheard.is_empty() != written.is_empty() && misheard.len() + written.len() <= MAX_MISSED {
                // A word too many or too few is judged with the one that follows it.
                proposals.push(self.propose(heard, misheard.start..word + 1, written.start..place + 1));
                continue;
            }
            self.between(heard, misheard, written, proposals);
            // Where a line of the script ended on a hyphen, the script cannot say whether the word has one.
            let lost_hyphen = heard[word].text.contains('-') && !self.words[place].contains('-');
            let words =
                vec![if self.is_shouted || lost_hyphen { heard[word].text.clone() } else { self.words[place].clone() }];
            proposals.push(Proposal { heard: word..word + 1, words, allowance: f32::INFINITY });
        }

        let mut after = Vec::new();
        self.follow(heard, keys, last.0 + 1..range.end, &mut after);
        let free = after.first().map_or(range.end, |proposal| proposal.heard.start);
        self.edge(heard, last.0 + 1..free, last.1 + 1, false, proposals);
        proposals.append(&mut after);
    }

    /// Each heard word that matches the script at its likeliest place, and its place there.
    fn matches(&self, keys: &[String], range: Range<usize>) -> Vec<(usize, usize)> {
        let clues = keys[range.clone()].windows(CLUE_WORDS).enumerate();
        let places = clues.filter_map(|(word, clue)| {
            Some((word, self.places.get(&clue.concat()).filter(|places| places.len() <= MAX_PLACES)?))
        });
        let mut starts: Vec<isize> =
            places.flat_map(|(word, places)| places.iter().map(move |&place| place as isize - word as isize)).collect();
        starts.sort_unstable();
        let votes = |&start: &isize| {
            starts.partition_point(|&other| other <= start + MAX_MISHEARD as isize)
                - starts.partition_point(|&other| other < start)
        };
        let Some(start) = starts.iter().copied().max_by_key(votes) else { return Vec::new() };
        let nearby = (start - DRIFT as isize).max(0) as usize
            ..self.keys.len().min((start + (range.len() + DRIFT) as isize) as usize);

        let all = align(&keys[range.clone()], &self.keys[nearby.clone()]).into_iter().filter_map(|edit| match edit {
            Operation::Match(word, place) => Some((range.start + word, nearby.start + place)),
            _ => None,
        });
        // Common words match by chance. Where speech follows the script, matches come close together and in step.
        let in_step = |a: &(usize, usize), b: &(usize, usize)| {
            b.0 - a.0 <= MAX_MISHEARD && (b.0 - a.0).abs_diff(b.1 - a.1) <= MAX_MISHEARD / 2
        };
        let has_clue = |run: &&[(usize, usize)]| {
            run.windows(CLUE_WORDS)
                .any(|clue| clue[CLUE_WORDS - 1] == (clue[0].0 + CLUE_WORDS - 1, clue[0].1 + CLUE_WORDS - 1))
        };
        let is_dense = |run: &&[(usize, usize)]| {
            2 * run.len() > run[run.len() - 1].0 - run[0].0
                && (run.len() > CLUE_WORDS + 1 || 2 * run.len() > range.len())
        };
        all.collect::<Vec<_>>().chunk_by(in_step).filter(has_clue).filter(is_dense).flatten().copied().collect()
    }

    /// Proposes the `written` words for the `misheard` ones. A word at either end that is plainly the same in both is
    /// split off as a proposal of its own.
    fn between(
        &self,
        heard: &[WindowWord],
        misheard: Range<usize>,
        written: Range<usize>,
        proposals: &mut Vec<Proposal>,
    ) {
        if misheard.is_empty() || written.is_empty() || misheard.len().max(written.len()) > MAX_MISHEARD {
            return;
        }
        let is_same = |word: usize, place: usize| self.likeness(&heard[word..=word], place..place + 1) >= SAME_WORD;
        let is_split =
            misheard.len().min(written.len()) > 1 && self.likeness(&heard[misheard.clone()], written.clone()) < 1.0;
        let cut = match is_split {
            true if is_same(misheard.start, written.start) => (misheard.start + 1, written.start + 1),
            true if is_same(misheard.end - 1, written.end - 1) => (misheard.end - 1, written.end - 1),
            _ => return proposals.push(self.propose(heard, misheard, written)),
        };
        self.between(heard, misheard.start..cut.0, written.start..cut.1, proposals);
        self.between(heard, cut.0..misheard.end, cut.1..written.end, proposals);
    }

    /// As [`Self::between`], for the words before the first match or after the last, where only one end is known in the
    /// script.
    fn edge(
        &self,
        heard: &[WindowWord],
        free: Range<usize>,
        place: usize,
        is_before: bool,
        proposals: &mut Vec<Proposal>,
    ) {
        let lengths = (1..=free.len().min(MAX_MISHEARD / 2)).flat_map(|said| {
            (said.saturating_sub(MAX_MISSED).max(1)..=said + MAX_MISSED).map(move |written| (said, written))
        });
        let pairs = lengths.filter_map(|(said, written)| match is_before {
            true => Some((free.end - said..free.end, place.checked_sub(written)?..place)),
            false => {
                (place + written <= self.words.len()).then(|| (free.start..free.start + said, place..place + written))
            }
        });
        let worth = |(said, written): &(Range<usize>, Range<usize>)| {
            (self.likeness(&heard[said.clone()], written.clone()) - 0.5)
                * engine::text_of(&heard[said.clone()]).len() as f32
        };
        if let Some((_, (said, written))) =
            pairs.map(|pair| (worth(&pair), pair)).filter(|(worth, _)| *worth > 0.0).max_by(|a, b| a.0.total_cmp(&b.0))
        {
            self.between(heard, said, written, proposals);
        }
    }

    fn likeness(&self, heard: &[WindowWord], written: Range<usize>) -> f32 {
        likeness(&self.lexicon.sound(&engine::text_of(heard)), &self.lexicon.sound(&self.words[written].join(" ")))
    }

    fn propose(&self, heard: &[WindowWord], misheard: Range<usize>, written: Range<usize>) -> Proposal {
        let old = &heard[misheard.clone()];
        let likeness = self.likeness(old, written.clone());
        let doubt = 1.0 - old.iter().map(|word| word.confidence).product::<f32>();
        // Where the decoder was sure, a different sound means that something else was said.
        let suspicion = (doubt.sqrt() + likeness.powi(6) / 2.0).min(1.0);
        let has_name = !self.is_shouted
            && written.clone().any(|place| {
                words::is_capitalised(&self.words[place])
                    && place > 0
                    && !self.words[place - 1].ends_with(['.', '?', '!'])
            });
        let most = ALLOWANCE_A_WORD * (written.len() as f32).sqrt() * if has_name { NAME_FACTOR } else { 1.0 };
        let allowance =
            if likeness == 1.0 { f32::INFINITY } else { LEAST_ALLOWANCE + most * likeness * likeness * suspicion };
        let words =
            self.words[written].iter().map(|word| if self.is_shouted { word.to_lowercase() } else { word.clone() });
        Proposal { heard: misheard, words: words.collect(), allowance }
    }
}

/// The script's sentence may end, or start, where the speaker's does not. There, the heard punctuation and capital stay.
pub fn keep_punctuation_at_departures(taken: &mut [Proposal], heard: &[WindowWord]) {
    for followed in taken.chunk_by_mut(|a, b| a.heard.end == b.heard.start) {
        let (start, end) = (followed[0].heard.start, followed[followed.len() - 1].heard.end);
        let first = &mut followed[0].words[0];
        if start > 0
            && words::key(first) == words::key(&heard[start].text)
            && words::is_capitalised(first) != words::is_capitalised(&heard[start].text)
        {
            *first =
                format!("{}{}{}", words::parts(first).0, words::parts(&heard[start].text).1, words::parts(first).2);
        }
        if let Some(last) =
            followed.last_mut().and_then(|proposal| proposal.words.last_mut()).filter(|_| end < heard.len())
        {
            *last = format!("{}{}{}", words::parts(last).0, words::parts(last).1, words::parts(&heard[end - 1].text).2);
        }
    }
}
