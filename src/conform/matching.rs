//! Works out where each cue of a subtitle file belongs in the programme, which cues belong nowhere, and which speech
//! has no cue. Both checking and retiming start from this result.
//!
//! A cue's anchor is the place where its words were heard. A scene is a run of cues that share one offset from the
//! speech, or that "wanders" if no single offset fits, as in live subtitles. A term is a numbered word stem.

use std::ops::Range;

use super::anchors::{self, Anchor, CueTerms};
use super::scenes::{self, Scene, TimePair};
use super::terms::HeardTerms;
use super::voice;
use crate::formats::shown;
use crate::text::language;
use crate::timeline::{Cue, CueKind, Transcript};

/// The file is this programme's if this share of its cues is found, or if its cues account for this share of the speech.
const LEAST_SHARE_FOUND: f64 = 0.3;
/// Neighbouring scenes may overlap by this many seconds, since cues outlast their speech.
const OVERLAP: f64 = 1.0;
/// At the edge of a scene, a cue's words are looked for this many seconds around the place that the scene's offset
/// gives it, and must score `LEAST_EDGE_SCORE`.
const SEARCH_MARGIN: f64 = 1.0;
const LEAST_EDGE_SCORE: f32 = 2.0;
/// A cue with fewer words than this may have had them all misheard, so failing to find it proves nothing.
const TELLING_WORDS: usize = 4;
/// When matching by voice activity, a scene may be extended by this many cues with no evidence for them. More are
/// flagged as unheard.
const UNCONFIRMED_CUES: usize = 8;
/// Speech has no subtitles if this many words in a row are over `COVER_MARGIN` seconds from any cue.
const LEAST_UNSUBTITLED_WORDS: usize = 5;
const COVER_MARGIN: f64 = 0.7;
/// A pause of this many seconds ends a passage that has no subtitles.
const PASSAGE_PAUSE: f64 = 10.0;
/// A programme whose length is not known is taken to end this many seconds after its last word.
const CLOSING_CREDITS: f64 = 20.0;

pub struct Matching {
    pub heard: HeardTerms,
    /// A cue's time in the programme is its time in the file multiplied by this, plus its scene's offset.
    pub speed: f64,
    /// The runs of cues that share an offset, in the order of the cues.
    pub scenes: Vec<Scene>,
    /// Where each cue's words were heard. All are `None` if the cues were matched by voice activity.
    pub anchors: Vec<Option<Anchor>>,
    /// Each cue's time in the programme, in seconds. `None` if its scene is not there.
    pub places: Vec<Option<Range<f64>>>,
    /// For each cue, whether it was placed by its neighbours although its own words were not heard.
    pub is_unheard: Vec<bool>,
    /// Whether the cues were matched by voice activity, because they are in another language than the speech.
    pub by_voice: bool,
    /// For each cue, whether it gives words that someone says or sings.
    is_spoken: Vec<bool>,
}

impl Matching {
    /// Matches `cues`, which are in order of time, with the speech. The error says why they are not this programme's.
    pub fn find(cues: &[Cue], language: &str, transcript: &Transcript) -> Result<Self, String> {
        let heard = HeardTerms::new(transcript);
        let kinds: Vec<CueKind> = cues.iter().map(shown::kind_of).collect();
        let written = cues.iter().zip(&kinds).map(|(cue, &kind)| CueTerms {
            start: cue.start.seconds(),
            end: cue.end.max(cue.start).seconds(),
            terms: heard.terms_of(cue),
            is_speech: kind == CueKind::Speech,
        });
        let written: Vec<CueTerms> = written.collect();
        let mut anchors = anchors::find(&written, &heard);
        let spoken = written.iter().filter(|cue| cue.is_speech).count();
        let found = anchors.iter().flatten().count();
        let covered: usize = anchors.iter().flatten().map(|anchor| anchor.matched.len()).sum();
        let is_translation = language::primary(language) != language::primary(&transcript.language);
        // A translation shares its names and figures with the speech, and those alone place cues badly.
        let least = if is_translation { 2.0 * LEAST_SHARE_FOUND } else { LEAST_SHARE_FOUND };
        let by_words =
            found > 0 && (found as f64 >= least * spoken as f64 || covered as f64 >= least * heard.terms.len() as f64);
        let (speed, scenes) = if by_words {
            let point = |(cue, anchor): (usize, &Option<Anchor>)| {
                Some(TimePair { cue, shown: written[cue].start, heard: written[cue].start + anchor.as_ref()?.offset })
            };
            scenes::fit(&anchors.iter().enumerate().filter_map(point).collect::<Vec<_>>())
        } else if spoken == 0 || (heard.terms.len() < TELLING_WORDS && spoken < TELLING_WORDS) {
            // There is nothing to compare, so the cues stay where they are.
            (1.0, vec![Scene { cues: 0..cues.len(), offset: 0.0, wanders: false }])
        } else if is_translation {
            anchors.fill(None);
            voice::fit(&written, &heard).ok_or_else(|| {
                let spoken = &transcript.language;
                format!("they are in {language} and the speech in {spoken}, and their times do not follow the voices")
            })?
        } else {
            return Err(format!("they are another programme's: the words of {found} of {spoken} cues were heard"));
        };
        let is_spoken = (0..cues.len()).map(|index| {
            let is_lyric = kinds[index] == CueKind::Music && written[index].terms.len() >= TELLING_WORDS;
            written[index].is_speech || is_lyric || anchors[index].is_some()
        });
        let (is_spoken, by_voice) = (is_spoken.collect(), !by_words && is_translation);
        let (places, is_unheard) = (vec![None; cues.len()], vec![false; cues.len()]);
        let mut matching = Self { heard, speed, scenes, anchors, places, is_unheard, by_voice, is_spoken };
        matching.scenes.retain(|scene| !scene.cues.is_empty());
        matching.place_scenes(&written);
        let likely_end = matching.heard.said.last().map_or(f64::MAX, |last| last.end + CLOSING_CREDITS);
        matching.extend_scenes(&written, transcript.duration.map_or(likely_end, |duration| duration.seconds()));
        for (index, cue) in written.iter().enumerate() {
            matching.is_unheard[index] |=
                by_words && cue.is_speech && cue.terms.len() >= TELLING_WORDS && matching.anchors[index].is_none();
        }
        Ok(matching)
    }

    fn moved(&self, cue: &CueTerms, offset: f64) -> Range<f64> {
        self.speed * cue.start + offset..self.speed * cue.end + offset
    }

    fn place_scenes(&mut self, cues: &[CueTerms]) {
        for scene in self.scenes.clone() {
            for index in scene.cues.clone() {
                self.places[index] = Some(self.moved(&cues[index], scene.offset));
            }
            if scene.wanders {
                self.place_by_speech(&scene, cues);
            }
        }
    }

    /// Starts each cue with its own speech. One with no anchor keeps its share of the time between its neighbours.
    fn place_by_speech(&mut self, scene: &Scene, cues: &[CueTerms]) {
        let mut previous: Option<(usize, f64)> = None;
        let point = |cue: usize| {
            let heard = self.heard.said[self.anchors[cue].as_ref()?.speech.start].start;
            Some(TimePair { cue, shown: cues[cue].start, heard })
        };
        let points: Vec<TimePair> = scene.cues.clone().filter_map(point).collect();
        for (&TimePair { cue: index, .. }, start) in points.iter().zip(scenes::starts(&points)) {
            let Some(anchor) = &self.anchors[index] else { continue };
            let end = self.heard.said[anchor.speech.end - 1].end;
            self.places[index] = Some(start..end.max(start + cues[index].end - cues[index].start));
            let Some((before, from)) = previous.replace((index, start)) else { continue };
            let pace = (start - from) / (cues[index].start - cues[before].start).max(0.001);
            let unclaimed = self.anchors[before].as_ref().map_or(0, |before| before.matched.end)..anchor.speech.start;
            for (cue, place) in cues[before + 1..index].iter().zip(&mut self.places[before + 1..index]) {
                let start = from + pace * (cue.start - cues[before].start);
                // If only one cue of speech lies between two anchors, it starts at the likeliest boundary among the
                // words that no other cue claims.
                let fitness =
                    |at: usize| self.heard.said[at].boundary - (self.heard.said[at].start - start).abs() / 2.0;
                let starts = unclaimed.clone().filter(|_| cue.is_speech && index == before + 2);
                let best = starts.max_by(|&a, &b| fitness(a).total_cmp(&fitness(b)));
                let start = best.map_or(start, |at| self.heard.said[at].start);
                *place = Some(start..start + cue.end - cue.start);
            }
        }
    }

    /// Gives the cues between two scenes to one of them, where they fit. The rest belong to scenes that were removed.
    fn extend_scenes(&mut self, cues: &[CueTerms], duration: f64) {
        let span = |places: &[Option<Range<f64>>], scene: &Scene| {
            let [first, last] = [scene.cues.start, scene.cues.end - 1].map(|at| places[at].clone().unwrap_or_default());
            first.start..last.end
        };
        let mut order: Vec<usize> = (0..self.scenes.len()).collect();
        order.sort_by(|&a, &b| {
            span(&self.places, &self.scenes[a]).start.total_cmp(&span(&self.places, &self.scenes[b]).start)
        });
        // In the first pass, scenes take in cues whose words were heard. In the second, they take in cues that merely
        // fit in the time left.
        for must_be_heard in [true, false] {
            for (rank, &scene) in order.iter().enumerate() {
                let neighbour = |rank: usize| order.get(rank).map(|&other| span(&self.places, &self.scenes[other]));
                let room = neighbour(rank.wrapping_sub(1)).map_or(0.0, |before| before.end) - OVERLAP
                    ..neighbour(rank + 1).map_or(duration, |after| after.start) + OVERLAP;
                let own = self.scenes[scene].cues.clone();
                let after = own.end..self.scenes.get(scene + 1).map_or(cues.len(), |next| next.cues.start);
                let before = scene.checked_sub(1).map_or(0, |last| self.scenes[last].cues.end)..own.start;
                self.scenes[scene].cues.end += self.extend(own.end - 1, after.collect(), &room, cues, must_be_heard);
                self.scenes[scene].cues.start -=
                    self.extend(own.start, before.rev().collect(), &room, cues, must_be_heard);
            }
        }
    }

    /// Extends a scene over the first of the `outer` cues, giving them the offset of the cue at its `edge`. Returns how
    /// many it took.
    fn extend(
        &mut self,
        edge: usize,
        outer: Vec<usize>,
        room: &Range<f64>,
        cues: &[CueTerms],
        must_be_heard: bool,
    ) -> usize {
        let offset = self.places[edge].as_ref().map_or(0.0, |place| place.start) - self.speed * cues[edge].start;
        let fits = |&&index: &&usize| {
            let place = self.moved(&cues[index], offset);
            place.start >= room.start && (place.start + place.end) / 2.0 + OVERLAP <= room.end
        };
        let fitting = outer.iter().take_while(fits).count();
        let (mut count, mut misses) = (0, 0);
        for (&index, reach) in outer[..fitting].iter().zip(1..) {
            let (cue, place) = (&cues[index], self.moved(&cues[index], offset));
            if must_be_heard && !self.by_voice {
                let window = self.heard.between(place.start - SEARCH_MARGIN, place.end + SEARCH_MARGIN);
                let anchor = anchors::align(cue, window, &self.heard).filter(|anchor| anchor.score >= LEAST_EDGE_SCORE);
                misses = if anchor.is_some() { 0 } else { misses + usize::from(cue.terms.len() >= TELLING_WORDS) };
                if misses > 1 {
                    break;
                }
                count = if anchor.is_some() { reach } else { count };
                self.anchors[index] = anchor;
            } else if !must_be_heard {
                // A cue whose words were not heard is still taken if all the outer cues fit, and no other words are
                // said in its place.
                let said = self.heard.between(place.start, place.end).len();
                let is_telling = !self.by_voice && cue.terms.len() >= TELLING_WORDS;
                let is_plausible = if is_telling { said < TELLING_WORDS && fitting == outer.len() } else { said > 0 };
                let is_last = outer.len() <= 2 && fitting == outer.len();
                if cue.is_speech && !is_plausible && !is_last {
                    break;
                }
                count = reach;
            }
        }
        for &index in &outer[..count] {
            // A long stretch that was placed only because it fits is flagged for review.
            self.is_unheard[index] = self.by_voice && count > UNCONFIRMED_CUES && cues[index].is_speech;
            self.places[index] = Some(self.moved(&cues[index], offset));
        }
        count
    }

    /// The passages of the Transcript's words that no cue stands for, in order.
    pub fn unsubtitled(&self) -> Vec<Range<usize>> {
        let said = &self.heard.said;
        let (mut is_covered, mut is_near) = (vec![false; said.len()], vec![false; said.len()]);
        for (index, place) in self.places.iter().enumerate().filter(|&(index, _)| self.is_spoken[index]) {
            let Some(place) = place else { continue };
            is_near[self.heard.between(place.start - COVER_MARGIN, place.end + COVER_MARGIN)].fill(true);
            let own = self.anchors[index].as_ref().map(|anchor| anchor.speech.clone());
            let shown = self.heard.between(place.start, place.end - COVER_MARGIN / 2.0);
            own.into_iter().chain([shown]).for_each(|terms| is_covered[terms].fill(true));
        }
        let terms: Vec<usize> = (0..said.len()).filter(|&at| !is_covered[at]).collect();
        let passages = terms.chunk_by(|&a, &b| b == a + 1 && said[b].start - said[a].end < PASSAGE_PAUSE);
        let long = passages.filter(|run| run.iter().filter(|&&at| !is_near[at]).count() >= LEAST_UNSUBTITLED_WORDS);
        let words = long.map(|run| self.heard.words_of(&(run[0]..run[run.len() - 1] + 1)));
        words.map(|[first, last]| first..last + 1).collect()
    }
}
