//! Checks the conventions that tell deaf viewers more than the words: who speaks, in what language, and when there is
//! music or silence.

use std::ops::Range;

use super::Rules;
use crate::settings::Rule;
use crate::text::language;
use crate::text::typography::DASHES;
use crate::timeline::{Colour, Cue, CueKind, Duration, EventKind, Line, Time, Transcript, Word};

/// Music that is shorter than this needs no cue.
const SHORTEST_MUSIC: Duration = Duration::from_millis(2000);
/// A turn with fewer words than this, such as a "oui" said over another voice, may rightly be left out, so it needs no
/// dash.
const SHORTEST_TURN_WORDS: usize = 5;

impl Rules {
    /// The stretches of music that the profile wants shown, in order.
    pub fn music(&self, transcript: &Transcript) -> Vec<Range<Time>> {
        let events = transcript.events.iter().filter(|event| event.kind == EventKind::Music);
        let mut music = merged(events.map(|event| event.start..event.end));
        music.retain(|stretch| !self.profile.music_cue.is_empty() && stretch.end - stretch.start >= SHORTEST_MUSIC);
        music
    }

    /// The silences that the profile wants shown, in order. A programme with no words has none.
    pub fn long_silences(&self, transcript: &Transcript) -> Vec<Range<Time>> {
        let long = self.duration(self.profile.long_silence);
        if long == Duration::ZERO || transcript.words.is_empty() {
            return Vec::new();
        }
        let end = transcript.duration.map(|duration| Time::ZERO + duration);
        // In a Transcript made from a subtitle file, a cue for music or silence covers the time until the next cue.
        let word = |(index, word): (usize, &Word)| {
            let stands = word.style.is_some_and(|style| matches!(style.kind, CueKind::Music | CueKind::Silence));
            let next = transcript.words.get(index + 1).map(|next| next.start).or(end);
            word.start..next.filter(|_| stands).unwrap_or(word.end).max(word.start)
        };
        let events = (transcript.events.iter())
            .filter(|event| matches!(event.kind, EventKind::Music | EventKind::Unrecognised | EventKind::Damaged))
            .map(|event| event.start..event.end);
        let edges = [Time::ZERO].into_iter().chain(end).map(|edge| edge..edge);
        let heard = merged(transcript.words.iter().enumerate().map(word).chain(events).chain(edges));
        let silences = heard.windows(2).map(|pair| pair[0].end..pair[1].start);
        let is_inside = |silence: &Range<Time>| silence.start >= Time::ZERO && end.is_none_or(|end| silence.end <= end);
        silences.filter(|silence| silence.end - silence.start > long && is_inside(silence)).collect()
    }

    /// The findings for each of `cues`, which are in order of start. A cue that is missing is reported on the one after
    /// it.
    pub fn conventions(&self, cues: &[&Cue], transcript: Option<&Transcript>) -> Vec<Vec<(Rule, String)>> {
        let mut findings = vec![Vec::new(); cues.len()];
        for (cue, findings) in cues.iter().zip(&mut findings) {
            if self.profile.colours && cue.kind == CueKind::Music && !has_colour(cue, Colour::Magenta) {
                findings.push((Rule::Colour, "music is not in magenta".into()));
            }
        }
        let Some(transcript) = transcript.filter(|_| !cues.is_empty()) else { return findings };
        let bound = self.duration(self.profile.sync_bound);
        let mut require = |stretch: Range<Time>, shows: &dyn Fn(&Cue) -> bool, rule, fault: &str| {
            let first = cues.partition_point(|cue| cue.end < stretch.start - bound);
            let mut near = cues[first..].iter().take_while(|cue| cue.start <= stretch.end + bound);
            if !near.any(|cue| shows(cue)) {
                let index = cues.partition_point(|cue| cue.end <= stretch.start).min(cues.len() - 1);
                findings[index].push((rule, format!("{fault} at {}", stretch.start)));
            }
        };
        // Not every format keeps a cue's kind, so a cue for music or silence is also recognised by its text.
        let reads = |cue: &Cue, text: &str| cue.lines.iter().any(|line| line.text() == text);
        for stretch in self.music(transcript) {
            let shows = |cue: &Cue| {
                cue.kind == CueKind::Music || has_colour(cue, Colour::Magenta) || reads(cue, &self.profile.music_cue)
            };
            require(stretch, &shows, Rule::Music, "no cue shows the music");
        }
        for stretch in self.long_silences(transcript) {
            let shows = |cue: &Cue| cue.kind != CueKind::Speech || reads(cue, "...") || reads(cue, "…");
            require(stretch, &shows, Rule::Silence, "no \"...\" shows the silence");
        }
        if self.profile.speaker_changes && !self.profile.speaker_dash.is_empty() {
            let dash = self.profile.speaker_dash.trim();
            let is_dashed = |line: String| line.starts_with(DASHES) || line.starts_with(dash);
            let shows = |cue: &Cue| cue.lines.iter().map(Line::text).any(is_dashed);
            let turns = transcript.words.chunk_by(|a, b| b.speaker.is_none() || a.speaker == b.speaker);
            let turns: Vec<_> = turns.filter(|turn| turn.len() >= SHORTEST_TURN_WORDS).collect();
            for pair in turns.windows(2).filter(|pair| pair[0][0].speaker != pair[1][0].speaker) {
                let opening = span(&pair[1][..SHORTEST_TURN_WORDS]);
                require(opening, &shows, Rule::SpeakerChange, "no dash shows the change of speaker");
            }
        }
        if self.profile.colours {
            let own = language::primary(&transcript.language);
            let is_foreign = |word: &Word| word.language.as_ref().is_some_and(|code| language::primary(code) != own);
            let passages = transcript.words.chunk_by(|a, b| is_foreign(a) == is_foreign(b));
            for passage in passages.filter(|passage| is_foreign(&passage[0])) {
                let shows = |cue: &Cue| has_colour(cue, Colour::Green);
                require(span(passage), &shows, Rule::Colour, "no green shows the other language");
            }
        }
        findings
    }
}

fn span(words: &[Word]) -> Range<Time> {
    words[0].start..words[words.len() - 1].end
}

fn has_colour(cue: &Cue, colour: Colour) -> bool {
    cue.lines.iter().flat_map(|line| &line.spans).any(|span| span.colour == colour)
}

/// Sorts the stretches, and joins those that touch or overlap.
pub fn merged(stretches: impl Iterator<Item = Range<Time>>) -> Vec<Range<Time>> {
    let mut stretches: Vec<_> = stretches.filter(|stretch| stretch.start <= stretch.end).collect();
    stretches.sort_by_key(|stretch| stretch.start);
    stretches.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    stretches
}
