//! Records in a cue the edits that shortened it, and its "offers": further edits that a reviewer may choose to make.

use std::ops::Range;

use super::condense::Edit;
use super::tokens::{Change, Token};
use crate::text::words::NO_BREAK_SPACE;
use crate::timeline::{CueEdit, Line};

const MOST_OFFERS: usize = 4;

/// A cue's lines joined by a space, and the characters that each of its tokens takes there.
pub struct CueText<'a> {
    characters: Vec<char>,
    places: Vec<(&'a Token, Range<usize>)>,
}

impl<'a> CueText<'a> {
    /// `tokens` gives the tokens of each of the `lines`.
    pub fn new(tokens: impl Iterator<Item = &'a [Token]>, lines: &[Line]) -> Self {
        let (mut characters, mut places) = (Vec::new(), Vec::new());
        for (tokens, line) in tokens.zip(lines) {
            characters.extend((!characters.is_empty()).then_some(' '));
            characters.extend(line.text().chars());
            // A line may open with a dash, so its tokens are placed from its end.
            let (mut end, first) = (characters.len(), places.len());
            for (index, token) in tokens.iter().enumerate().rev() {
                let text =
                    if index + 1 == tokens.len() { token.text.trim_end_matches(NO_BREAK_SPACE) } else { &token.text };
                let start = end - text.chars().count();
                places.insert(first, (token, start..end));
                end = start - index.checked_sub(1).map_or(0, |before| tokens[before].separator(token).len());
            }
        }
        Self { characters, places }
    }

    pub fn edits(&self) -> Vec<CueEdit> {
        let mut edits: Vec<CueEdit> = Vec::new();
        for (token, place) in &self.places {
            let Some(Change { said, edit }) = &token.change else { continue };
            match edits.last_mut().filter(|_| token.continues_change()) {
                Some(last) => {
                    last.said.extend([if said.is_empty() { "" } else { " " }, said]);
                    last.shown = self.characters[last.at..place.end].iter().collect();
                    last.words[1] = token.source.end - 1;
                }
                None => {
                    let shown = self.characters[place.clone()].iter().collect();
                    edits.push(record(edit, place.start, [said.clone(), shown], [token, token]));
                }
            }
        }
        edits.retain(|edit| edit.said != edit.shown);
        edits
    }

    /// The likeliest edits that were not made, among those whose words all lie in this cue.
    pub fn offers(&self) -> Vec<CueEdit> {
        let mut offers = Vec::new();
        for (first, place) in &self.places {
            for offer in &first.offers {
                let from: Vec<char> = offer.from.chars().collect();
                let last = self.places.iter().find(|(_, last)| last.end == place.start + from.len());
                if let Some((last, _)) = last.filter(|_| self.characters[place.start..].starts_with(&from)) {
                    offers.push(record(
                        &offer.edit,
                        place.start,
                        [offer.from.clone(), offer.to.clone()],
                        [first, last],
                    ));
                }
            }
        }
        offers.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        offers.truncate(MOST_OFFERS);
        offers
    }
}

fn record(edit: &Edit, at: usize, [said, shown]: [String; 2], [first, last]: [&Token; 2]) -> CueEdit {
    CueEdit {
        at,
        said,
        shown,
        words: [first.source.start, last.source.end - 1],
        source: edit.source,
        level: edit.level.round() as u8,
        probability: (edit.probability * 100.0).round() / 100.0,
    }
}
