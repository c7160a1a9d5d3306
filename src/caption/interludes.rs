//! Cues for music and for long silences. They take only the time that speech leaves free.

use std::ops::Range;

use super::clock::CueClock;
use super::shots::{MovableCue, Shots};
use crate::check::Rules;
use crate::timeline::{Colour, Cue, CueKind, Line, Span, Transcript};

const SILENCE: &str = "...";

/// Adds a cue to `speech`, which is in order, at the first free place in each stretch of music or silence.
pub fn add(speech: Vec<Cue>, transcript: &Transcript, clock: &CueClock, shots: &Shots, rules: &Rules) -> Vec<Cue> {
    let frame = |time| rules.rate.nearest_frame(time);
    let music = rules.music(transcript).into_iter().map(|stretch| (stretch, CueKind::Music));
    let silences = rules.long_silences(transcript).into_iter().map(|stretch| (stretch, CueKind::Silence));
    let mut stretches: Vec<_> = music.chain(silences).collect();
    stretches.sort_by_key(|(stretch, _)| stretch.start);
    let mut cues: Vec<Cue> = Vec::with_capacity(speech.len() + stretches.len());
    let mut speech = speech.into_iter().peekable();
    for (stretch, kind) in stretches {
        let line = line(kind, rules);
        let reading = clock.reading_time(line.width()).clamp(clock.shortest, clock.longest);
        loop {
            let free = Range {
                start: cues.last().map_or(0, |last| frame(last.end) + clock.gap).max(clock.programme.start),
                end: speech.peek().map_or(i64::MAX, |next| frame(next.start) - clock.gap).min(clock.programme.end),
            };
            let start = frame(stretch.start).max(free.start);
            let end = frame(stretch.end).min(free.end).min(start + clock.longest);
            if end - start >= reading {
                let mut slots = [MovableCue { shown: start..end, starts: free.clone(), ends: free, reading }];
                shots.keep_to(&mut slots);
                let [start, end] = [slots[0].shown.start, slots[0].shown.end].map(|at| rules.rate.time_of(at));
                cues.push(Cue { start, end, kind, lines: vec![line], ..Cue::default() });
                break;
            }
            let Some(next) = speech.next_if(|next| next.start < stretch.end) else { break };
            cues.push(next);
        }
    }
    cues.extend(speech);
    cues
}

fn line(kind: CueKind, rules: &Rules) -> Line {
    if kind == CueKind::Silence {
        return Line::plain(SILENCE);
    }
    let colour = if rules.profile.colours { Colour::Magenta } else { Colour::White };
    let mut text = rules.profile.music_cue.clone();
    // A profile with narrow lines may have inherited a `music_cue` that is too long for them.
    while rules.room_for(&text) > rules.line_room(colour) {
        text.pop();
    }
    Line { spans: vec![Span { text, colour, italic: false }] }
}
