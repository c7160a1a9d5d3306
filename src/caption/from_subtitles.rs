//! Turns Subtitles back into a Transcript, so that an existing file can be captioned again.

use std::ops::Range;

use crate::formats::shown;
use crate::text::language::Language;
use crate::text::typography::{self, DASHES};
use crate::text::words::{self, NO_BREAK_SPACE};
use crate::timeline::{Cue, Duration, Line, Style, Subtitles, Time, Transcript, Word};

/// The time to read a character, at the usual French 15 a second.
const CHARACTER_TIME: Duration = Duration::from_micros(66_667);

/// Each cue's words share its time by their length. They keep its kind, place, colours, italics and dashes.
/// A word that stays on screen from cue to cue, as in live subtitles, counts once: when it first shows.
pub fn transcript_of(subtitles: &Subtitles) -> Transcript {
    let language = Language::of(&subtitles.language);
    let mut cues: Vec<&Cue> = subtitles.cues.iter().collect();
    cues.sort_by_key(|cue| cue.start);
    let new_part = |(&cue, repeated): (&&Cue, usize)| Cue {
        kind: shown::kind_of(cue),
        lines: shown::lines_after(cue, repeated),
        ..cue.clone()
    };
    let mut cues: Vec<Cue> = cues.iter().zip(shown::repeated_words(&cues)).map(new_part).collect();
    cues.retain(|cue| !cue.lines.is_empty());
    take_turns(&mut cues);
    let mut all = Vec::new();
    for cue in &cues {
        let mut words: Vec<Word> = cue.lines.iter().flat_map(|line| words_of(line, cue, language)).collect();
        let lengths: Vec<usize> = words.iter().map(|word| words::width(&word.text) + 1).collect();
        for (word, share) in words.iter_mut().zip(shares(cue.start..cue.end, &lengths)) {
            (word.start, word.end) = (share.start, share.end);
        }
        all.append(&mut words);
    }
    let (frame_rate, start_timecode) = (subtitles.frame_rate, subtitles.start_timecode);
    Transcript { frame_rate, start_timecode, ..Transcript::new(&subtitles.language, all) }
}

/// `time`, divided in proportion to `lengths`.
fn shares(time: Range<Time>, lengths: &[usize]) -> impl Iterator<Item = Range<Time>> {
    let total = lengths.iter().sum::<usize>().max(1) as i64;
    let at =
        move |done: i64| if done == total { time.end } else { time.start + (time.end - time.start) / total * done };
    lengths.iter().scan(0, move |done, &length| {
        let start = at(*done);
        *done += length as i64;
        Some(start..at(*done))
    })
}

/// A Transcript has one word at a time, so cues that show at once, such as a caption above speech, must take turns.
/// `cues` are in order of start, before and after.
fn take_turns(cues: &mut [Cue]) {
    let reading_time = |cue: &Cue| cue.duration().min(CHARACTER_TIME * cue.characters() as i64);
    let mut rest = cues;
    while let Some(first) = rest.first() {
        // A cue that only lingers into the next is cut short. If the next would hide it, or take over half its reading
        // time, the two are in one group, whose time is shared out.
        let is_hidden = |cue: &&Cue| {
            cue.start < first.end && (cue.end <= first.end || cue.start - first.start < reading_time(first) / 2)
        };
        let count = 1 + rest[1..].iter().take_while(is_hidden).count();
        let (group, later) = rest.split_at_mut(count);
        let start = group[0].start;
        let end = group.iter().map(|cue| cue.end).fold(start, Ord::max);
        let end = later.first().map_or(end, |next| end.min(next.start));
        // The others keep their times if that leaves the first a gap in which it can be read.
        let (needed, others) = (reading_time(&group[0]), &group[1..]);
        let opens = [start].into_iter().chain(others.iter().map(|cue| cue.end));
        let gaps = opens.zip(others.iter().map(|cue| cue.start).chain([end]));
        let are_in_turn = others.is_sorted_by(|a, b| a.end <= b.start) && others.iter().all(|cue| cue.end <= end);
        let gap = gaps.into_iter().find(|&(from, to)| are_in_turn && to - from >= needed);
        if let Some((from, to)) = gap {
            (group[0].start, group[0].end) = (from, to);
            group.sort_by_key(|cue| cue.start);
        } else {
            group.sort_by_key(|cue| cue.start + cue.duration() / 2);
            let lengths: Vec<usize> = group.iter().map(|cue| cue.characters() + 1).collect();
            for (cue, share) in group.iter_mut().zip(shares(start..end, &lengths)) {
                (cue.start, cue.end) = (share.start, share.end);
            }
        }
        rest = later;
    }
}

fn words_of(line: &Line, cue: &Cue, language: &Language) -> Vec<Word> {
    let text = line.text();
    let pieces: Vec<&str> = words::split(&text).collect();
    let word = |(index, set): (usize, typography::Typeset)| {
        let offset = pieces[set.pieces.end - 1].as_ptr().addr() - text.as_ptr().addr();
        let mut end = 0;
        let span = line.spans.iter().find(|span| {
            end += span.text.len();
            end > offset
        });
        let (colour, italic) = span.map_or_else(Default::default, |span| (span.colour, span.italic));
        let style = Style { kind: cue.kind, colour, italic, position: cue.position, row: cue.row, align: cue.align };
        // The space tells a speaker's dash from a hyphen or a minus sign.
        let text = match set.text.strip_prefix(DASHES).filter(|rest| index == 0 && !words::parts(rest).1.is_empty()) {
            Some(rest) if !rest.starts_with(|c: char| c.is_ascii_digit()) => {
                format!("-{NO_BREAK_SPACE}{}", rest.trim_start_matches(NO_BREAK_SPACE))
            }
            _ => set.text,
        };
        let style = (style != Style::default()).then_some(style);
        Word { speaker: cue.speaker.clone(), style, ..Word::new(text, cue.start, cue.end) }
    };
    let mut set = typography::typeset(pieces.iter().copied(), language);
    // Dots that open a line are joined to the next word, or they would be taken for the end of the line before.
    if set.len() > 1 && set[0].text.chars().all(|c| matches!(c, '.' | '…')) {
        let dots = set.remove(0);
        set[0].text.insert_str(0, &dots.text);
    }
    set.into_iter().enumerate().map(word).collect()
}
