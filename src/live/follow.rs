//! The main loop of live subtitling. It takes in decoded sound and, at each step, runs speech recognition on ("hears")
//! the sound whose words are still open, that is, not yet in a cue. It then sends out the cues that are ready, which
//! settles their words.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Instant;

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::decider::{self, CueDecider, Ready, Urgency};
use super::pace::Pace;
use super::playlist::Unheard;
use super::screen::Screen;
use super::{Controls, LiveCue, LiveEvent, SHORTEST_GAP, State, Update};
use crate::check::Rules;
use crate::error::Result;
use crate::media::stream::{Arrival, Opening, Sound};
use crate::pipeline::Pipeline;
use crate::progress::{Progress, Stage};
use crate::settings::{Config, JobOptions, JobSettings};
use crate::speech::live::{LiveRecogniser, Passage};
use crate::timeline::{Cue, Duration, Time};

/// When no sound comes for this long, what is left is heard without waiting for a full step.
const IDLE: std::time::Duration = std::time::Duration::from_millis(450);
/// While no sound comes, once the first open word has waited this long, a cue goes out at the best break available.
const OVERDUE: std::time::Duration = std::time::Duration::from_millis(7000);
/// While no sound comes, once the first open word has waited this long, all the open words go out.
const LAST: std::time::Duration = std::time::Duration::from_millis(8500);
/// Recognition is behind when this many pieces of sound wait, each a tenth of a second long.
const BEHIND_PIECES: usize = 10;
/// After a request to stop, at most this many of the queued pieces of sound are still processed.
const PIECES_AFTER_STOP: usize = 80;
/// The arrival time of each piece of sound is kept for this long, to measure how long its words have waited.
const REMEMBERED: Duration = Duration::from_millis(30_000);

/// Follows a stream from `state` until it ends, is stopped, or reaches `limits.programme_hours`. `sound` is called once
/// the models are loaded, and `out` after each step.
pub fn follow(
    pipeline: &mut Pipeline,
    (settings, config): (&JobSettings, &Config),
    mut state: State,
    sound: impl FnOnce() -> Receiver<Arrival>,
    (controls, progress): (&Controls, &Progress),
    out: &mut dyn FnMut(Update) -> Result<()>,
) -> Result<()> {
    let (recogniser, captioner) = pipeline.stages(settings, progress)?;
    state.asr_model = Some(recogniser.version().into());
    let mut listener = recogniser.listen(settings, state.speakers)?;
    listener.skip_to(state.heard);
    // The script and the vocabulary can be long, and the captioner has no use for them, so its settings leave them out.
    let (mut options, mut settings) = (settings.options.clone(), settings.clone());
    settings.options = JobOptions { script: None, vocabulary: None, ..settings.options };
    let rate = settings.options.frame_rate.or(state.opening.as_ref().and_then(|opening| opening.frame_rate));
    let mut follower = Follower {
        decider: CueDecider::new(captioner, &settings, listener.language()),
        listener,
        screen: Screen { rules: Rules::new(&settings, rate.unwrap_or_default()), free: state.screen_free },
        pace: Pace::new(Some(config.live.step_seconds.into()).filter(|&step| step > Duration::ZERO)),
        settings: &settings,
        arrivals: VecDeque::new(),
        unheard: Unheard::default(),
        is_interrupted: state.opening.is_some(),
        is_taking_over: state.opening.is_some(),
        music_until: None,
        update: Update::default(),
        state,
        out,
    };
    let (sound, longest) = (sound(), Time::from_seconds(config.limits.programme_hours * 3600.0));
    progress.report(Stage::Live, 0.0);
    while follower.listener.edge() < longest {
        progress.check()?;
        if let Some(vocabulary) = controls.take_vocabulary() {
            options.vocabulary = Some(vocabulary);
            follower.listener.set_aids(&options);
        }
        if controls.is_stopped() {
            sound.try_iter().take(PIECES_AFTER_STOP).flatten().try_for_each(|arrival| follower.take(arrival))?;
            break;
        }
        match sound.recv_timeout(IDLE) {
            Ok(Ok(arrival)) => follower.take(arrival)?,
            Ok(Err(error)) => return follower.step(Urgency::Last).and(Err(error)),
            Err(RecvTimeoutError::Timeout) => follower.wait()?,
            Err(RecvTimeoutError::Disconnected) => break,
        }
        if follower.listener.edge() - follower.state.heard >= follower.pace.step(sound.len() > BEHIND_PIECES) {
            follower.step(Urgency::Usual)?;
        }
    }
    follower.finish()
}

struct Follower<'a> {
    listener: LiveRecogniser<'a>,
    decider: CueDecider<'a>,
    screen: Screen,
    pace: Pace,
    settings: &'a JobSettings,
    /// The end of each recent piece of sound, and when it came.
    arrivals: VecDeque<(Time, Instant)>,
    unheard: Unheard,
    is_interrupted: bool,
    /// Whether the words that an earlier worker left open have yet to be reported as a gap.
    is_taking_over: bool,
    /// The end of the latest stretch of music.
    music_until: Option<Time>,
    update: Update,
    state: State,
    out: &'a mut dyn FnMut(Update) -> Result<()>,
}

impl Follower<'_> {
    fn take(&mut self, (arrived, sound): (Instant, Sound)) -> Result<()> {
        match sound {
            Sound::Samples(samples) => {
                self.listener.push(&samples)?;
                let edge = self.listener.edge();
                self.arrivals.push_back((edge, arrived));
                self.arrivals.drain(..self.arrivals.partition_point(|&(end, _)| end + REMEMBERED < edge));
            }
            Sound::Segment(start, segment) => self.unheard.0.push_back((start, segment)),
            Sound::Opening(opening) => self.open(opening)?,
            Sound::Interruption(cause) => {
                self.step(Urgency::Last)?;
                if !std::mem::replace(&mut self.is_interrupted, true) {
                    self.update.events.push(LiveEvent::Interrupted { at: self.state.heard, cause });
                    self.send(false)?;
                }
            }
        }
        Ok(())
    }

    /// Handles the decoder's start or restart, and records a gap if sound was missed before it.
    fn open(&mut self, opening: Opening) -> Result<()> {
        let (edge, end) = (self.listener.edge(), opening.at);
        self.step(if end - edge >= SHORTEST_GAP { Urgency::Last } else { Urgency::Usual })?;
        // The pending segments carry the previous decoder's timestamps, so they are closed or dropped now.
        self.send(true)?;
        self.unheard.0.clear();
        let start = if std::mem::take(&mut self.is_taking_over) { self.state.settled.min(edge) } else { edge };
        if std::mem::take(&mut self.is_interrupted) {
            self.update.events.push(LiveEvent::Gap { start, end: end.max(edge) });
        }
        if end - start >= SHORTEST_GAP {
            self.update.passage.append(Passage::gap(start..end));
        }
        if end - edge >= SHORTEST_GAP {
            self.listener.skip_to(end);
        }
        if self.state.opening.is_none() {
            self.screen.rules.rate = self.settings.options.frame_rate.or(opening.frame_rate).unwrap_or_default();
        }
        (self.state.heard, self.state.opening) = (self.listener.edge(), Some(opening));
        self.send(false)
    }

    /// No sound has come for a while: the source may be between two segments, or have stalled.
    fn wait(&mut self) -> Result<()> {
        match self.listener.words().first().map(|word| self.waited(word.start)) {
            Some(waited) if waited >= LAST => self.step(Urgency::Last),
            Some(waited) if waited >= OVERDUE => self.step(Urgency::Overdue),
            _ if self.listener.edge() > self.state.heard && !self.pace.is_fixed() => self.step(Urgency::Usual),
            _ => Ok(()),
        }
    }

    fn finish(mut self) -> Result<()> {
        self.step(Urgency::Last)?;
        self.send(true)
    }

    /// How long ago, by the wall clock, the sound at stream time `time` arrived.
    fn waited(&self, time: Time) -> std::time::Duration {
        let piece = self.arrivals.iter().find(|&&(end, _)| end > time).or(self.arrivals.back());
        piece.map(|(_, arrived)| arrived.elapsed()).unwrap_or_default()
    }

    /// Recognises the open sound, and sends out every cue that is ready. Doubtful words go through the second
    /// recogniser first, if there is time.
    fn step(&mut self, urgency: Urgency) -> Result<()> {
        let (edge, began) = (self.listener.edge(), Instant::now());
        self.pace.advance(edge - std::mem::replace(&mut self.state.heard, edge));
        let mut now = edge;
        if self.listener.hear(urgency == Urgency::Last)? {
            now += self.pace.note_first(began.elapsed());
        }
        let (mut first_word, mut least) = (None, urgency);
        loop {
            let (open, backlog) = (self.listener.words(), self.screen.free - edge);
            let next_speech = |count: usize| open.get(count).map_or(edge, |word| word.start);
            let Some(ready) = self.decider.ready(open.clone(), self.listener.silence(), backlog, least)? else { break };
            let start = open[0].start;
            if self.listener.is_in_doubt(ready.words.len()) && self.pace.has_time(now - start, self.waited(start)) {
                let began = Instant::now();
                self.listener.hear_again()?;
                now += self.pace.note_second(began.elapsed());
                least = urgency.max(Urgency::Overdue);
                continue;
            }
            let next_speech = next_speech(ready.words.len());
            self.release(ready, *first_word.get_or_insert(start)..now, next_speech);
            least = urgency;
        }
        let (passage, music) = self.listener.settle_wordless();
        self.update.passage.append(passage);
        if let Some(music) = music
            && self.music_until.replace(music.end) != Some(music.start)
            && let Some(cue) = self.decider.music(music.clone())?
        {
            self.show(cue, [music.start, music.end], now..now, edge);
        }
        if urgency == Urgency::Last && !self.is_taking_over {
            self.state.settled = edge;
        }
        self.send(false)
    }

    /// Shows the cues that are ready, and settles their words.
    fn release(&mut self, Ready { words, cues }: Ready, ready: Range<Time>, next_speech: Time) {
        for mut cue in cues {
            let Some([first, last]) = cue.words else { continue };
            cue.speaker = cue.speaker.or(words[first].speaker.clone());
            decider::renumber(&mut cue, |word| word + self.state.words);
            let next_speech = words.get(last + 1).map_or(next_speech, |word| word.start);
            self.show(cue, [words[first].start, words[last].end], ready.clone(), next_speech);
        }
        self.state.words += words.len();
        self.decider.advance(&words);
        self.update.passage.append(self.listener.settle(&words));
    }

    fn show(&mut self, mut cue: Cue, speech: [Time; 2], ready: Range<Time>, next_speech: Time) {
        let waited =
            if self.pace.is_fixed() { ready.end - speech[0] } else { self.waited(speech[0]).as_secs_f64().into() };
        self.screen.show(&mut cue, ready, next_speech);
        self.state.cues += 1;
        cue.id = format!("c{}", self.state.cues);
        let delay = waited.millis() as f64 / 1000.0;
        self.update.events.push(LiveEvent::Cue(Box::new(LiveCue { cue, speech, delay })));
    }

    /// Gives out what has been settled, if anything has. With `is_last`, no more sound follows what has been heard.
    fn send(&mut self, is_last: bool) -> Result<()> {
        let segments = self.unheard.close(&mut self.state, is_last);
        // A player that has fetched a segment does not fetch it again.
        self.screen.free = segments.last().map_or(Time::ZERO, |last| last.end()).max(self.screen.free);
        (self.state.screen_free, self.state.speakers) = (self.screen.free, self.listener.speakers());
        if !self.is_taking_over {
            self.state.settled = self.state.settled.max(self.listener.settled());
        }
        if !is_last && segments.is_empty() && self.update.events.is_empty() && self.update.passage.is_empty() {
            return Ok(());
        }
        (self.out)(Update { segments, state: self.state.clone(), ..std::mem::take(&mut self.update) })
    }
}
