//! Cuts a programme into segments, at the points where a sentence of its speech and a cue of its subtitles end
//! together. Each segment is a candidate training example. A link matches a spoken word with a subtitle word.

use std::ops::Range;

use super::Break;
use super::dialogue::break_after;
use super::links::{LONGEST_GAP, Link};
use super::shown::Shown;
use crate::text::language::Language;

/// If no spoken sentence ends, a segment that has this many subtitle words is cut at the next cue that ends a sentence.
const LONG_WORDS: usize = 30;
/// A segment that has this many subtitle words is cut at the end of the next cue, whatever its text.
const MOST_WORDS: usize = 50;

#[derive(Debug)]
pub struct Segment<'a> {
    /// The indices of its spoken words. Empty where nothing like the subtitles was said.
    pub said: Range<usize>,
    pub shown: Range<usize>,
    pub links: &'a [Link],
}

/// Cuts the programme. Every subtitle word is in one segment, and sentences that were not subtitled are in none.
pub fn cut<'a>(ends_sentence: &[bool], shown: &[Shown], links: &'a [Link], language: &Language) -> Vec<Segment<'a>> {
    let mut segments = Vec::new();
    let (mut start, mut first_link) = (0, 0);
    for last in (0..shown.len()).filter(|&word| break_after(shown, word) == Break::Cue) {
        let next_link = links.partition_point(|link| link.shown <= last);
        let (closes, length) = (language.ends_sentence(&shown[last].text), last + 1 - start);
        let is_long = length >= if closes { LONG_WORDS } else { MOST_WORDS };
        let may_cut = match (links[..next_link].last(), links.get(next_link)) {
            (Some(before), Some(after)) if before.said == after.said => false,
            (Some(before), Some(after)) if after.said - before.said > LONGEST_GAP => true,
            (Some(before), Some(after)) if after.shown - before.shown <= LONGEST_GAP => {
                is_long || ends_sentence[before.said..after.said].contains(&true)
            }
            _ => is_long || closes,
        };
        if may_cut || last + 1 == shown.len() {
            segments.push(Segment { said: 0..0, shown: start..last + 1, links: &links[first_link..next_link] });
            (start, first_link) = (last + 1, next_link);
        }
    }
    give_speech(&mut segments, ends_sentence, links);
    segments
}

/// Sets each segment's spoken words: those between its links, and the rest of the sentences at its two ends. Where a
/// sentence is shared with another segment or runs on unsubtitled, it takes one spoken word for each subtitle word that
/// has no link.
fn give_speech(segments: &mut [Segment], ends_sentence: &[bool], links: &[Link]) {
    let (mut taken, mut next_link) = (0, 0);
    for segment in segments {
        let (Some(first), Some(last)) = (segment.links.first(), segment.links.last()) else { continue };
        next_link += segment.links.len();
        let limit = links.get(next_link).map_or(ends_sentence.len(), |link| link.said);
        let (leading, trailing) = (first.shown - segment.shown.start, segment.shown.end - 1 - last.shown);

        let opens = |&word: &usize| word == taken || ends_sentence[word - 1];
        let start = (taken..=first.said).rev().take(LONGEST_GAP + leading).find(opens);
        let start = start.unwrap_or_else(|| first.said - leading);
        let end = (last.said..limit).take(LONGEST_GAP + trailing).find(|&word| ends_sentence[word]);
        taken = limit.min(end.unwrap_or(last.said + trailing) + 1);
        segment.said = start..taken;
    }
}
