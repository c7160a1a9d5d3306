//! Subtitles back to a Transcript, so that an existing file can be captioned again.

use crate::text::language::Language;
use crate::text::typography::{self, DASHES};
use crate::text::words::{self, NO_BREAK_SPACE};
use crate::timeline::{Cue, Line, Style, Subtitles, Transcript, Word};

/// Each cue's words share its time by their length. They keep its kind, position, colours, italics and dashes.
pub fn transcript_of(subtitles: &Subtitles) -> Transcript {
    let language = Language::of(&subtitles.language);
    let mut cues: Vec<&Cue> = subtitles.cues.iter().collect();
    cues.sort_by_key(|cue| cue.start);
    let mut all = Vec::new();
    // Cues that show at once, such as a sound above a line of speech, take turns.
    let mut groups = cues.chunk_by(|a, b| a.start == b.start).peekable();
    while let Some(group) = groups.next() {
        let start = group[0].start;
        let end = group.iter().map(|cue| cue.end).fold(start, Ord::max);
        let end = groups.peek().map_or(end, |next| end.min(next[0].start));
        let lines = group.iter().flat_map(|cue| cue.lines.iter().map(move |line| (cue, line)));
        let mut words: Vec<Word> = lines.flat_map(|(cue, line)| words_of(line, cue, language)).collect();
        let length = |word: &Word| words::width(&word.text) as i64 + 1;
        let (total, mut done) = (words.iter().map(length).sum::<i64>(), 0);
        for word in &mut words {
            word.start = start + (end - start) / total * done;
            done += length(word);
            word.end = if done == total { end } else { start + (end - start) / total * done };
        }
        all.append(&mut words);
    }
    let (frame_rate, start_timecode) = (subtitles.frame_rate, subtitles.start_timecode);
    Transcript { frame_rate, start_timecode, ..Transcript::new(&subtitles.language, all) }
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
        let style = Style { kind: cue.kind, colour, italic, position: cue.position };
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
    // Dots that open a line would otherwise close the line before.
    if set.len() > 1 && set[0].text.chars().all(|c| matches!(c, '.' | '…')) {
        let dots = set.remove(0);
        set[0].text.insert_str(0, &dots.text);
    }
    set.into_iter().enumerate().map(word).collect()
}
