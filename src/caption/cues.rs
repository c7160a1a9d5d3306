//! Builds the final cues from the planner's choices: their text, their times, the Transcript words that they stand for,
//! and the flags that draw a reviewer's attention.

use std::ops::Range;

use super::edit_records::CueText;
use super::planned::Planned;
use super::tokens::{self, Token};
use super::voices;
use crate::check::Rules;
use crate::text::words::NO_BREAK_SPACE;
use crate::timeline::{Cue, EventKind, Flag, Line, Span, Time, Transcript};

/// `places` gives the frames during which each cue of `plan` shows.
pub fn write(
    plan: &[Planned],
    places: Vec<Range<i64>>,
    tokens: &[Token],
    rules: &Rules,
    transcript: &Transcript,
) -> Vec<Cue> {
    let turns = tokens::turns(tokens);
    let doubts = Doubts::new(transcript);
    let cue = |(planned, frames): (&Planned, Range<i64>)| {
        let own = &tokens[planned.tokens.clone()];
        let (first, last) = (&own[0], &own[own.len() - 1]);
        let dash = |line: &Range<usize>| {
            if turns[line.start] { voices::dash(&tokens[line.start], &rules.profile) } else { "" }
        };
        let mut cue = Cue {
            start: rules.rate.time_of(frames.start),
            end: rules.rate.time_of(frames.end),
            kind: first.style.kind,
            speaker: first.speaker.clone(),
            words: Some([first.source.start, last.source.end - 1]),
            dropped: own.iter().flat_map(|token| token.dropped.iter().copied()).collect(),
            position: first.style.position,
            row: first.style.row,
            align: first.style.align,
            lines: lines(planned).map(|range| line(dash(&range), &tokens[range])).collect(),
            ..Cue::default()
        };
        cue.dropped.sort_unstable();
        cue.dropped.dedup();
        let text = CueText::new(lines(planned).map(|line| &tokens[line]), &cue.lines);
        let is_fast = rules.is_too_fast(cue.characters(), cue.duration());
        (cue.edits, cue.offers) = (text.edits(), if is_fast { text.offers() } else { Vec::new() });
        let bound = rules.profile.sync_bound;
        let flags = [
            (Flag::Fast, is_fast),
            (Flag::Condensed, !cue.edits.is_empty() || !cue.dropped.is_empty()),
            (
                Flag::OutOfSync,
                rules.is_over(cue.start - first.start, bound) || rules.is_over(cue.end - last.end, bound),
            ),
            (Flag::Reworded, own.iter().any(Token::is_reworded)),
            (Flag::Doubtful, own.iter().any(|token| doubts.cover(token))),
        ];
        cue.flags = flags.into_iter().filter_map(|(flag, raised)| raised.then_some(flag)).collect();
        cue
    };
    plan.iter().zip(places).map(cue).collect()
}

/// The range of tokens on each line of a planned cue.
pub fn lines(cue: &Planned) -> impl Iterator<Item = Range<usize>> {
    let split = cue.second_line.unwrap_or(cue.tokens.end);
    [cue.tokens.start..split, split..cue.tokens.end].into_iter().filter(|line| !line.is_empty())
}

fn line(dash: &str, tokens: &[Token]) -> Line {
    let mut spans: Vec<Span> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let before = if index == 0 { dash } else { tokens[index - 1].separator(token) };
        if spans.last().is_none_or(|span| span.italic != token.style.italic) {
            spans.push(Span { text: String::new(), colour: token.style.colour, italic: token.style.italic });
        }
        // Only a word cut up to fit can have a no-break space at the end of a line.
        let text = if index + 1 == tokens.len() { token.text.trim_end_matches(NO_BREAK_SPACE) } else { &token.text };
        spans.last_mut().expect("a span was just pushed").text.extend([before, text]);
    }
    Line { spans }
}

/// The stretches that the recogniser doubts, sorted by start. Each end is raised to the latest end so far, so that a
/// binary search is enough.
struct Doubts(Vec<Range<Time>>);

impl Doubts {
    fn new(transcript: &Transcript) -> Self {
        let events = transcript.events.iter().filter(|event| event.kind == EventKind::Doubtful);
        let mut stretches: Vec<_> = events.map(|event| event.start..event.end).collect();
        stretches.sort_by_key(|stretch| stretch.start);
        for index in 1..stretches.len() {
            stretches[index].end = stretches[index].end.max(stretches[index - 1].end);
        }
        Self(stretches)
    }

    fn cover(&self, token: &Token) -> bool {
        let middle = token.start + (token.end - token.start) / 2;
        self.0[..self.0.partition_point(|stretch| stretch.start <= middle)]
            .last()
            .is_some_and(|last| middle <= last.end)
    }
}
