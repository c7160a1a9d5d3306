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
    pub fates: Vec<(usize, Fate)>,
}

impl Rephrasings {
    /// A line has what is said, a tab, and what is shown. Further columns are for the reader.
    pub fn parse(table: &str) -> Result<Self> {
        let mut all = Self::default();
        for (line, number) in table.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            let mut columns = line.split('\t').map(|column| words::split(column).collect::<Vec<_>>());
            let (said, shown) = (columns.next().unwrap_or_default(), columns.next().unwrap_or_default());
            if said.is_empty() || shown.is_empty() {
                return Err(Error::invalid(format_args!("line {number}: give what is said, a tab, and what is shown")));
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
                let previous = first.checked_sub(1).map(|place| kept[place]);
                let last = said[said.len() - 1];
                for text in self.shown.get(&bare).into_iter().flatten() {
                    if keeps_facts(draft, said, text) && follows_on(draft, previous, said[0], text) {
                        let fates = fates(draft, said, text, previous.is_none());
                        found.push(Rephrasing { tokens: said[0]..last + 1, text, fates });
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

/// Whether `text` has the negations, numbers, names and hedges of the words `said`, in their order, and no others.
fn keeps_facts(draft: &Draft, said: &[usize], text: &str) -> bool {
    // After a first token that shows nothing, every capital is a name's.
    let texts = std::iter::once("").chain(words::split(text));
    let tokens: Vec<Token> = texts.map(|text| Token { text: text.into(), ..Token::default() }).collect();
    let readings = vec![Reading::default(); tokens.len()];
    let rephrased = Draft::new(&tokens, &readings, draft.language);
    let shown: Vec<usize> = (1..tokens.len()).collect();
    let sides = [(draft, said), (&rephrased, shown.as_slice())];
    let is_fact = |word: &&String| {
        sides.iter().any(|(side, all)| all.iter().any(|&index| side.bare[index] == **word && side.is_protected(index)))
    };
    let [before, after] = sides.map(|(side, all)| all.iter().map(move |&index| &side.bare[index]).filter(is_fact));
    before.eq(after)
}

/// Whether the word before can stay as it is: "que nous allons" must not give "que on va", nor "ce film" "ce ouvrage".
fn follows_on(draft: &Draft, previous: Option<usize>, first: usize, text: &str) -> bool {
    let Some(previous) = previous.filter(|&previous| draft.marks_after(previous).is_empty()) else { return true };
    let (language, next) = (draft.language, words::bare(words::split(text).next().unwrap_or(text)));
    let left = language.unelided(&draft.bare[previous]);
    let changes_sound = starts_with_vowel(&draft.bare[first]) != starts_with_vowel(&next);
    language.elision(left, &next).is_none() && !(changes_sound && language.condensing.sensitive.has(left))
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
