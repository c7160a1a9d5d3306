//! The rephrasings that a house's subtitlers make, as its rewriter's folder lists them, and what one does to a draft.

use std::collections::HashMap;
use std::ops::Range;

use crate::caption::condense::{Draft, Fate};
use crate::caption::model::Reading;
use crate::caption::tokens::Token;
use crate::error::{Error, Result};
use crate::text::align::{self, Edit};
use crate::text::language::starts_with_vowel;
use crate::text::words;

/// What may be shown for each run of bare words.
#[derive(Default)]
pub struct Rephrasings {
    shown: HashMap<Vec<String>, Vec<String>>,
    most_words: usize,
}

/// One at its place in a draft.
pub struct Rephrasing<'a> {
    pub tokens: Range<usize>,
    pub text: &'a str,
    fates: Vec<(usize, Fate)>,
    /// The word before, if it elides: "que nous allons" gives "qu'on va".
    elided: Option<usize>,
}

impl Rephrasing<'_> {
    /// The words that it drops, if it does nothing else.
    pub fn words_cut(&self) -> usize {
        let rewords = self.fates.iter().any(|fate| matches!(fate.1, Fate::Shortened(_)));
        if rewords { 0 } else { self.fates.iter().filter(|fate| fate.1 == Fate::Dropped).count() }
    }

    pub fn make(&self, draft: &mut Draft) {
        self.fates.iter().for_each(|(index, fate)| draft.fates[*index] = fate.clone());
        // Repair elides a word that has been touched, and leaves the others as they were said.
        if let Some(word) = self.elided.filter(|&word| draft.fates[word] == Fate::Kept) {
            draft.fates[word] = Fate::Shortened(words::parts(&draft.tokens[word].text).1.into());
        }
    }
}

impl Rephrasings {
    /// A line has what is said, a tab, and what is shown. Further columns are for the reader.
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

    /// Those that are safe in a sentence. None runs over a mark, and someone else's words are not ours to rephrase.
    pub fn find<'a>(&'a self, draft: &Draft, sentence: Range<usize>) -> Vec<Rephrasing<'a>> {
        let mut found = Vec::new();
        if draft.tokens[sentence.clone()].iter().any(|token| token.text.contains(['«', '»', '“', '”', '"'])) {
            return found;
        }
        let kept = draft.kept(sentence);
        for first in 0..kept.len() {
            for said in (first..kept.len()).take(self.most_words).map(|last| &kept[first..=last]) {
                let bare: Vec<String> = said.iter().map(|&index| draft.bare[index].clone()).collect();
                let previous = kept[..first].last().copied().filter(|&word| draft.marks_after(word).is_empty());
                let last = said[said.len() - 1];
                for text in self.shown.get(&bare).into_iter().flatten() {
                    if keeps_facts(draft, said, text) && !jars(draft, previous, said[0], text) {
                        let fates = fates(draft, said, text, first == 0);
                        let elided = previous.filter(|&previous| elides(draft, previous, text));
                        found.push(Rephrasing { tokens: said[0]..last + 1, text, fates, elided });
                    }
                }
                if !draft.marks_after(last).is_empty() {
                    break;
                }
            }
        }
        found
    }
}

/// Whether `text` has the negations, numbers, units, names and hedges of the words `said`, in order, and no others.
fn keeps_facts(draft: &Draft, said: &[usize], text: &str) -> bool {
    // After a first token that shows nothing, every capital is a name's.
    let texts = std::iter::once("").chain(words::split(text));
    let tokens: Vec<Token> = texts.map(|text| Token { text: text.into(), ..Token::default() }).collect();
    let readings = vec![Reading::default(); tokens.len()];
    let rephrased = Draft::new(&tokens, &readings, draft.language);
    let shown: Vec<usize> = (1..tokens.len()).collect();
    let sides = [(draft, said), (&rephrased, shown.as_slice())];
    let is_fact = |word: &&String| {
        let protects = |(side, all): &(&Draft, &[usize])| {
            all.iter().any(|&index| side.bare[index] == **word && side.is_protected(index))
        };
        sides.iter().any(protects) || draft.language.units.has(draft.language.unelided(word))
    };
    let [before, after] = sides.map(|(side, all)| all.iter().map(move |&index| &side.bare[index]).filter(is_fact));
    before.eq(after)
}

/// Whether the word before would have to change with the sound after it: "ce livre", but "cet ouvrage".
fn jars(draft: &Draft, previous: Option<usize>, first: usize, text: &str) -> bool {
    let lists = &draft.language.condensing;
    let is_sensitive = |previous: usize| lists.sensitive.has(draft.language.unelided(&draft.bare[previous]));
    previous.is_some_and(is_sensitive) && starts_with_vowel(&draft.bare[first]) != starts_with_vowel(&words::bare(text))
}

fn elides(draft: &Draft, previous: usize, text: &str) -> bool {
    let next = words::bare(words::split(text).next().unwrap_or(text));
    draft.language.elision(draft.language.unelided(&draft.bare[previous]), &next).is_some()
}

/// Each word of `text` takes the place, and so the time, of the word that it aligns with. An added one shares.
fn fates(draft: &Draft, said: &[usize], text: &str, opens: bool) -> Vec<(usize, Fate)> {
    let shown: Vec<&str> = words::split(text).collect();
    let before: Vec<String> = said.iter().map(|&index| draft.bare[index].clone()).collect();
    let after: Vec<String> = shown.iter().map(|word| words::bare(word)).collect();
    let (mut texts, mut added): (Vec<Vec<&str>>, Vec<&str>) = (vec![Vec::new(); said.len()], Vec::new());
    let mut last = 0;
    for edit in align::align(&before, &after) {
        match edit {
            Edit::Match(from, to) | Edit::Substitute(from, to) => {
                texts[from] = added.drain(..).chain([shown[to]]).collect();
                last = from;
            }
            Edit::Insert(to) => added.push(shown[to]),
            Edit::Delete(_) => {}
        }
    }
    texts[last].append(&mut added);
    let fate = |(place, text): (usize, String)| match text {
        text if text.is_empty() => Fate::Dropped,
        text if words::bare(&text) == before[place] => Fate::Kept,
        text if opens && place == 0 && words::is_capitalised(&draft.tokens[said[0]].text) => {
            Fate::Shortened(words::capitalised(&text))
        }
        text => Fate::Shortened(text),
    };
    said.iter().copied().zip(texts.iter().map(|text| text.join(" ")).enumerate().map(fate)).collect()
}
