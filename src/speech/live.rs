//! Recognition of a live stream, whose sound is still arriving.
//!
//! The words that no cue has taken yet are "open". Each "hearing" runs the cascade (a first recognition engine, and
//! sometimes a second) on their sound, with a few seconds of lead-in before it, and replaces them. They become
//! "settled", and never change again, when their cue goes out.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::aid::Aids;
use super::cascade::{Cascade, SecondOpinion};
use super::engine::Aided;
use super::hear::RecognitionContext;
use super::music::MusicDetector;
use super::speakers::{self, Voices};
use super::voice::{AUDIBLE_ENERGY, Detector, FRAME_SAMPLES, Frame, frames_in};
use super::word::Recognised;
use super::{Recogniser, events, languages, stitch, window};
use crate::error::{Error, Result};
use crate::media::SAMPLE_RATE;
use crate::settings::{JobOptions, JobSettings};
use crate::text::language::Language;
use crate::text::words;
use crate::timeline::{Duration, Event, EventKind, Time, Word};

/// How much settled sound a hearing starts with. It starts in the best pause within this range.
const LEAD_IN_FRAMES: Range<usize> = frames_in(1.2)..frames_in(4.5);
/// The lead-in is cut short to keep a hearing within one of Parakeet's windows.
const WINDOW_FRAMES: usize = frames_in(8.9);
/// No cue can be ready before a voice has been heard for this long.
const FIRST_HEARING: Duration = Duration::from_millis(1500);
/// Sound with no words is discarded after this long. It is recognised first, since music may hide a voice.
const WORDLESS: Duration = Duration::from_millis(4500);
/// This much of the end of that sound stays open.
const WORDLESS_KEPT: Duration = Duration::from_millis(1500);
/// Sound with no words is tested for music in stretches of this length.
const MUSIC_STRETCH: Duration = Duration::from_millis(8200);
/// Words in which this many errors are expected are worth the second engine's opinion.
const DOUBTFUL_ERRORS: f32 = 1.0;
/// Two hearings' times for one word are no further apart than this.
const SAME_WORD: Duration = Duration::from_millis(600);

/// The settled words and events of a stretch of the stream.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Passage {
    words: Vec<Recognised>,
    events: Vec<Event>,
}

impl Passage {
    /// A stretch of the stream whose sound never arrived. It is flagged as damaged.
    pub fn gap(times: Range<Time>) -> Self {
        Self { words: Vec::new(), events: vec![events::event(EventKind::Damaged, times)] }
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty() && self.events.is_empty()
    }

    pub fn append(&mut self, mut next: Passage) {
        self.words.append(&mut next.words);
        self.events.append(&mut next.events);
    }

    /// The words and the events of a whole stream. Its voices are grouped again, now that all have been heard.
    pub fn finish(mut self, language: &str) -> (Vec<Word>, Vec<Event>) {
        self.words.iter_mut().for_each(|word| word.speaker = None);
        self.events.sort_by_key(|event| event.start);
        (speakers::identify(self.words, language), self.events)
    }
}

pub struct LiveRecogniser<'a> {
    cascade: &'a Cascade,
    detector: Detector<'a>,
    context: RecognitionContext,
    /// The lead-in and the open sound, with no frame left out.
    frames: Vec<Frame>,
    next_frame: usize,
    /// Where the open sound starts, and the last two words before it.
    settled: Time,
    last_words: Vec<Recognised>,
    open: Vec<Recognised>,
    open_events: Vec<Event>,
    /// The frame up to which the open words were heard, and whether the second engine heard them too.
    heard: (usize, bool),
    voices: Voices,
    /// Listens from the time given, for as long as no word is heard.
    music: (Time, MusicDetector),
}

impl Recogniser {
    /// Starts on a stream. Its speakers are numbered after the `speakers` that an earlier worker named.
    pub fn listen(&mut self, settings: &JobSettings, speakers: usize) -> Result<LiveRecogniser<'_>> {
        let language = live_language(settings)?;
        Ok(LiveRecogniser {
            cascade: &self.cascade,
            detector: self.voice.detector(0),
            context: RecognitionContext { language, aids: Aids::new(&settings.options, language) },
            frames: Vec::new(),
            next_frame: 0,
            settled: Time::ZERO,
            last_words: Vec::new(),
            open: Vec::new(),
            open_events: Vec::new(),
            heard: (0, false),
            voices: Voices::after(speakers),
            music: (Time::ZERO, MusicDetector::new()),
        })
    }
}

/// The language of a live stream, which cannot wait for `auto` to find it.
pub fn live_language(settings: &JobSettings) -> Result<&'static str> {
    settings.language().ok_or_else(|| Error::invalid("language: name the language of a live stream, such as fr"))
}

impl LiveRecogniser<'_> {
    pub fn language(&self) -> &'static str {
        self.context.language
    }

    /// How many speakers have been named.
    pub fn speakers(&self) -> usize {
        self.voices.count()
    }

    /// Takes the script and the vocabulary of these options from now on.
    pub fn set_aids(&mut self, options: &JobOptions) {
        self.context.aids = Aids::new(options, self.context.language);
    }

    /// The end of the sound so far.
    pub fn edge(&self) -> Time {
        Frame::silent(self.next_frame).start()
    }

    /// Where the open sound starts.
    pub fn settled(&self) -> Time {
        self.settled
    }

    /// The stretch at the end of the sound in which no voice has been detected.
    pub fn silence(&self) -> Range<Time> {
        let silent = self.frames.iter().rev().take_while(|frame| !frame.is_voiced).count();
        Frame::silent(self.next_frame - silent).start()..self.edge()
    }

    pub fn push(&mut self, samples: &[f32]) -> Result<()> {
        self.music.1.push(samples);
        for frame in self.detector.push_ungated(samples)? {
            self.frames.push(Frame { index: self.next_frame, ..frame });
            self.next_frame += 1;
        }
        Ok(())
    }

    /// Carries on from a later time, after a gap. Open words are lost, so settle them first.
    pub fn skip_to(&mut self, time: Time) {
        self.next_frame = (time.seconds() * SAMPLE_RATE as f64 / FRAME_SAMPLES as f64).round() as usize;
        (self.settled, self.music) = (self.edge(), (self.edge(), MusicDetector::new()));
        (self.frames, self.last_words, self.open, self.open_events) = Default::default();
    }

    /// Has the first engine hear the open sound, if that could give a cue. With `is_last`, no more sound will follow.
    /// Returns whether the engine ran.
    pub fn hear(&mut self, is_last: bool) -> Result<bool> {
        let (edge, open) = (self.edge(), &self.frames[self.frame_at(self.settled)..]);
        let has_waited = |since: Time, wait| is_last || edge - since >= wait;
        let has_voice = open.iter().any(|frame| frame.is_voiced && has_waited(frame.start(), FIRST_HEARING));
        let is_loud = has_waited(self.settled, WORDLESS) && open.iter().any(|frame| frame.energy() > AUDIBLE_ENERGY);
        let is_due = self.heard.0 != self.next_frame && (has_voice || is_loud || !self.open.is_empty());
        if is_due {
            self.run(None)?;
        }
        Ok(is_due)
    }

    /// Whether the second engine could mend the first `count` open words.
    pub fn is_in_doubt(&self, count: usize) -> bool {
        let words = &self.open[..count];
        let end = words.last().map_or(self.edge(), |word| word.end);
        let is_lost = |event: &Event| event.kind == EventKind::Unrecognised && event.start < end;
        let has_strayed = |word: &Recognised| match word.aided {
            Aided::No => languages::is_foreign(&word.text, self.context.language),
            aided => aided == Aided::Unsettled,
        };
        let errors: f32 = words.iter().map(|word| 1.0 - word.probability()).sum();
        let is_doubtful =
            errors >= DOUBTFUL_ERRORS || words.iter().any(has_strayed) || self.open_events.iter().any(is_lost);
        is_doubtful && !self.heard.1 && self.cascade.has_second_engine(self.context.language)
    }

    /// Has both engines hear the open sound.
    pub fn hear_again(&mut self) -> Result<()> {
        // Whisper's window costs the same however little of it is filled.
        self.run(Some(SecondOpinion::OnEverything))
    }

    fn run(&mut self, second_opinion: Option<SecondOpinion>) -> Result<()> {
        let recent = self.frames.len().saturating_sub(speakers::CHUNK_FRAMES);
        self.cascade.find_masked_speech(&mut self.frames[recent..])?;
        let open = self.frame_at(self.settled);
        let latest = open.saturating_sub(LEAD_IN_FRAMES.start);
        let earliest = open.saturating_sub(LEAD_IN_FRAMES.end).max(self.frames.len().saturating_sub(WINDOW_FRAMES));
        let start = if earliest < latest { window::best_cut(&self.frames, earliest..latest) } else { latest };
        // Whisper invents words for sound with no voice, and only the engines that do not are given such sound.
        let is_rejected = !self.frames[open..].iter().any(|frame| frame.is_voiced);
        let frames = self.frames[start..].iter().map(|frame| Frame { is_rejected, ..frame.clone() });
        let windows = self.cascade.windows(frames, self.context.language)?;
        let section = self.cascade.hear(windows, &self.context, second_opinion, &|_| ())?;
        let (mut words, mut events) = section.map(|section| (section.words, section.events)).unwrap_or_default();

        let first = first_open(&words, &self.last_words, self.settled);
        let follows_sentence = |word: &Recognised| Language::of(self.context.language).ends_sentence(&word.text);
        let opens_sentence = words[..first].last().is_some_and(follows_sentence);
        self.open = words.split_off(first);
        // Whether a sentence ended just before the open words is decided by the cue that is already out.
        if let Some((word, last)) = self.open.first_mut().zip(self.last_words.last()) {
            if follows_sentence(last) {
                word.text = words::capitalised(&word.text);
            } else if opens_sentence && word.start - last.end < SAME_WORD {
                word.text = stitch::uncapitalised(&word.text);
            }
        }
        for word in &mut self.open {
            word.start = word.start.max(self.settled);
            word.end = word.end.max(word.start);
        }
        events.retain(|event| event.end > self.settled + SAME_WORD);
        (self.open_events, self.heard) = (events, (self.next_frame, second_opinion.is_some()));
        Ok(())
    }

    /// The open words, each with the speaker that it would have if it were settled now.
    pub fn words(&self) -> Vec<Word> {
        let (mut voices, mut words) = (self.voices.clone(), self.open.clone());
        voices.name(&mut words, self.last_words.last(), self.context.language);
        words.into_iter().map(|word| word.word).collect()
    }

    /// Settles the first open words, with the text that their cues were made from.
    pub fn settle(&mut self, shown: &[Word]) -> Passage {
        let mut words: Vec<Recognised> = self.open.drain(..shown.len()).collect();
        self.voices.name(&mut words, self.last_words.last(), self.context.language);
        words.iter_mut().zip(shown).for_each(|(word, shown)| word.text.clone_from(&shown.text));
        self.last_words.extend(words.iter().cloned());
        self.last_words.drain(..self.last_words.len().saturating_sub(2));
        let events = self.advance(words.last().map_or(self.settled, |word| word.end));
        self.music = (self.edge(), MusicDetector::new());
        Passage { words, events }
    }

    /// Gives up the sound that has long had no words. Also gives the stretch of music that has just been found, if any.
    pub fn settle_wordless(&mut self) -> (Passage, Option<Event>) {
        let (edge, mut passage, mut music) = (self.edge(), Passage::default(), None);
        let until = self.open.first().map_or(edge, |word| word.start);
        if until - self.settled >= WORDLESS {
            passage.events = self.advance(until - WORDLESS_KEPT);
        }
        if edge - self.music.0 >= MUSIC_STRETCH {
            let (start, detector) = std::mem::replace(&mut self.music, (edge, MusicDetector::new()));
            let is_music = self.open.is_empty() && !detector.finish(Vec::new()).is_empty();
            music = is_music.then(|| events::event(EventKind::Music, start..edge));
            passage.events.extend(music.clone());
        }
        (passage, music)
    }

    /// Moves the start of the open sound, and gives the events before it.
    fn advance(&mut self, until: Time) -> Vec<Event> {
        let from = std::mem::replace(&mut self.settled, until);
        self.frames.drain(..self.frame_at(until).saturating_sub(LEAD_IN_FRAMES.end));
        let part = |event: &Event| events::event(event.kind, event.start.max(from)..event.end.min(until));
        let settled = self.open_events.iter().map(part).filter(|event| event.start < event.end).collect();
        self.open_events.retain(|event| event.end > until + SAME_WORD);
        settled
    }

    fn frame_at(&self, time: Time) -> usize {
        self.frames.partition_point(|frame| frame.start() < time)
    }
}

/// Where the open words start among those of a hearing: near `settled`, and after the `last` settled words if they
/// were heard again.
fn first_open(words: &[Recognised], last: &[Recognised], settled: Time) -> usize {
    /// Each settled word that is heard again before a split takes this many seconds off that split's cost.
    const SAME_SPELLING: f64 = 0.3;
    let cost = |first: usize| {
        let (before, after) = words.split_at(first);
        let overlaps = [before.last().map(|word| word.end - settled), after.first().map(|word| settled - word.start)];
        let distance = overlaps.into_iter().flatten().fold(Duration::ZERO, Duration::max);
        let is_same = |(new, old): &(&Recognised, &Recognised)| {
            words::key(&new.text) == words::key(&old.text) && new.start < old.end + SAME_WORD
        };
        distance.seconds() - SAME_SPELLING * before.iter().rev().zip(last.iter().rev()).filter(is_same).count() as f64
    };
    (0..=words.len()).min_by(|&a, &b| cost(a).total_cmp(&cost(b))).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::speech::word::{said, text_of};

    /// "dit que" was settled, from 0.3 s to 0.9 s.
    fn open(start: f64, heard: &str) -> String {
        let words = said(start, heard);
        text_of(&words[first_open(&words, &said(0.3, "dit que"), Time::from_seconds(0.9))..])
    }

    #[test]
    fn a_settled_word_is_neither_repeated_nor_lost_when_the_next_hearing_moves_it() {
        for start in [-0.25, 0.0, 0.25] {
            assert_eq!(open(start, "Il dit que le train part."), "le train part.");
        }
    }

    #[test]
    fn a_hearing_that_spells_the_lead_in_otherwise_or_lacks_it_is_cut_by_time() {
        assert_eq!(open(0.05, "Elle dicte ce le train part."), "le train part.");
        assert_eq!(open(0.85, "Le train part."), "Le train part.");
        assert_eq!(open(0.0, "Il dit que que le train"), "que le train");
    }
}
