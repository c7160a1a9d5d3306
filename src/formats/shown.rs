//! Infers what most subtitle formats cannot state: which cues stand for sounds, music or silence, and which words only
//! repeat those of the cue before, as in roll-up subtitles. Code that treats a subtitle file as a record of the speech
//! needs both.

use crate::text::words;
use crate::timeline::{Colour, Cue, CueKind, Duration, Line, Span};

/// The cues of a roll-up follow one another within this time.
const ROLL_UP_GAP: Duration = Duration::from_millis(500);
/// A gap up to this long, about one frame, means that the text never left the screen.
const NO_GAP: Duration = Duration::from_millis(45);
/// People seldom say this many words twice in a row.
const UNLIKELY_REPEAT_WORDS: usize = 4;

/// A cue's kind. Only JSON stores it, so otherwise it is inferred from the colours of the French subtitling charter
/// (magenta for music, red for a sound) and from the text: `♪` for music, square brackets for a sound, and a lone
/// ellipsis for silence.
pub fn kind_of(cue: &Cue) -> CueKind {
    let texts: Vec<String> = cue.lines.iter().map(Line::text).collect();
    let text = texts.join(" ");
    let mut spans = cue.lines.iter().flat_map(|line| &line.spans).filter(|span| !span.text.trim().is_empty());
    let colour = spans.next().map(|span| span.colour).filter(|&colour| spans.all(|span| span.colour == colour));
    let is_bracketed = text.starts_with('[') && text.find(']') == Some(text.len() - 1);
    if cue.kind != CueKind::Speech {
        cue.kind
    } else if matches!(text.as_str(), "..." | "…") {
        CueKind::Silence
    } else if colour == Some(Colour::Magenta) || text.starts_with(['♪', '♫']) {
        CueKind::Music
    } else if colour == Some(Colour::Red) || is_bracketed {
        CueKind::Sound
    } else {
        CueKind::Speech
    }
}

/// For each of `cues`, which are in order of time, how many of its first words were already on screen.
/// Live, roll-up and cumulative subtitles show the same words again in cue after cue.
pub fn repeated_words(cues: &[&Cue]) -> Vec<usize> {
    let keys: Vec<Vec<Vec<String>>> = (cues.iter())
        .map(|cue| cue.lines.iter().map(|line| words::split(&line.text()).map(words::key).collect()).collect())
        .collect();
    // For a cue: how many words it carries over from the one before, and whether its text differs. Two cues with the
    // same text may just be someone saying it twice.
    let carried = |index: usize| -> Option<(usize, bool)> {
        let (before, cue) = (cues[index.checked_sub(1)?], cues[index]);
        if cue.start - before.end > ROLL_UP_GAP || cue.position != before.position {
            return None;
        }
        let (old, new) = (&keys[index - 1], || keys[index].iter().flatten());
        (0..old.len()).find_map(|line| {
            let count: usize = old[line..].iter().map(Vec::len).sum();
            let is_carried = old[line..].iter().flatten().eq(new().take(count));
            is_carried.then(|| (count, line > 0 || new().count() > count))
        })
    };
    let carried: Vec<_> = (0..cues.len()).map(carried).collect();
    let changes = |index: usize| carried.get(index).copied().flatten().is_some_and(|(_, changes)| changes);
    let repeated = |index: usize| {
        let (count, _) = carried[index]?;
        let is_plain = count >= UNLIKELY_REPEAT_WORDS || cues[index].start - cues[index - 1].end <= NO_GAP;
        (changes(index - 1) || changes(index + 1) || (changes(index) && is_plain)).then_some(count)
    };
    (0..cues.len()).map(|index| repeated(index).unwrap_or(0)).collect()
}

/// The cues in order of time, with each word shown once: a line that grows word by word becomes one cue,
/// and a line that rolls up is left out of the later cue.
pub fn unrolled(cues: &[Cue]) -> Vec<Cue> {
    let mut cues: Vec<&Cue> = cues.iter().collect();
    cues.sort_by_key(|cue| cue.start);
    let mut blocks: Vec<Cue> = Vec::with_capacity(cues.len());
    for (&cue, repeated) in cues.iter().zip(repeated_words(&cues)) {
        let Some(last) = blocks.last_mut().filter(|_| repeated > 0) else {
            blocks.push(cue.clone());
            continue;
        };
        let (mut lines, mut left) = (&cue.lines[..], repeated);
        while let Some((line, rest)) = lines.split_first().filter(|(line, _)| word_count(line) <= left) {
            (lines, left) = (rest, left - word_count(line));
        }
        // If the repeated words end inside a line, that line has grown, and replaces the last line of the cue before.
        if let Some(((grown, rest), line)) = lines.split_first().filter(|_| left > 0).zip(last.lines.last_mut()) {
            (*line, lines) = (grown.clone(), rest);
        }
        if lines.is_empty() {
            last.end = last.end.max(cue.end);
        } else {
            blocks.push(Cue { lines: lines.to_vec(), ..cue.clone() });
        }
    }
    blocks
}

/// A cue's lines without their first `count` words.
pub fn lines_after(cue: &Cue, mut count: usize) -> Vec<Line> {
    let mut rest_of = |line: &Line| {
        let text = line.text();
        let from = words::split(&text).nth(count).map(|word| word.as_ptr().addr() - text.as_ptr().addr());
        count = count.saturating_sub(word_count(line));
        let mut from = from?;
        let spans = line.spans.iter().filter_map(|span| {
            let text = span.text.get(from..).filter(|text| !text.is_empty());
            from = from.saturating_sub(span.text.len());
            Some(Span { text: text?.into(), ..*span })
        });
        Some(Line { spans: spans.collect() })
    };
    cue.lines.iter().filter_map(&mut rest_of).collect()
}

fn word_count(line: &Line) -> usize {
    words::split(&line.text()).count()
}
