//! SubER (Wilken et al., 2022): an edit rate over words and breaks, in which two tokens can match only if their cues
//! overlap in time. The figures match those of the `subtitle-edit-rate` package.

use super::ter::{self, FORBIDDEN};
use super::vocabulary::{Numbering, WordId};
use crate::timeline::{Cue, Time};

/// How many tokens from the diagonal an alignment may stray.
const BEAM: usize = 100;

#[derive(Clone, Copy)]
struct TimedToken {
    token: WordId,
    start: Time,
    end: Time,
}

/// The SubER of `found` against `wanted`, as a percentage. Both are in order of time, and `wanted` has words.
pub fn score(found: &[Cue], wanted: &[Cue]) -> f64 {
    let mut cues: Vec<(&Cue, usize)> =
        wanted.iter().map(|cue| (cue, 1)).chain(found.iter().map(|cue| (cue, 0))).collect();
    cues.sort_by_key(|(cue, _)| cue.start);
    let (mut numbering, mut part) = (Numbering::default(), [Vec::new(), Vec::new()]);
    let (mut edits, mut length, mut latest) = (0, 0, Time::ZERO);
    for (index, &(cue, side)) in cues.iter().enumerate() {
        push_tokens(cue, &mut numbering, &mut part[side]);
        latest = latest.max(cue.end);
        // No edit can cross a moment when neither file shows a cue, so the part up to there is scored on its own.
        if cues.get(index + 1).is_none_or(|(next, _)| next.start >= latest) {
            edits += ter::edits(&part[0], &part[1], BEAM, cost);
            length += part[1].len();
            part.iter_mut().for_each(Vec::clear);
        }
    }
    100.0 * edits as f64 / length as f64
}

fn cost(a: TimedToken, b: TimedToken) -> u32 {
    let are_together = (a.start < b.end) == (b.start < a.end);
    if are_together && a.token.is_break() == b.token.is_break() { u32::from(a.token != b.token) } else { FORBIDDEN }
}

fn push_tokens(cue: &Cue, numbering: &mut Numbering, out: &mut Vec<TimedToken>) {
    let mut push = |token| out.push(TimedToken { token, start: cue.start, end: cue.end });
    for (line, number) in cue.lines.iter().zip(1..) {
        for word in line.text().to_lowercase().split_whitespace() {
            // Punctuation that stands alone is a word.
            let bare = word.replace(|c: char| c.is_ascii_punctuation() || c == '…', "");
            push(numbering.token(if bare.is_empty() { word } else { &bare }));
        }
        push(if number < cue.lines.len() { WordId::END_OF_LINE } else { WordId::END_OF_CUE });
    }
}
