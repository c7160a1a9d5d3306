//! Makes subtitles for a stream that is still arriving. It uses the same recogniser and captioner as for a file, but
//! runs them again and again on the "open" words: the latest ones, which no cue has taken yet and which may still
//! change. A word is "settled" once its cue has gone out. `decider` decides when that happens, and `screen` times the
//! cue.
//!
//! ```text
//! sound ─ listener ─► open words ─ decider ─► the cues that are ready ─ screen ─► cues with their times
//! ```
//!
//! All times are on the stream's clock. A cue starts when it is ready, and so some seconds after its speech.

mod decider;
mod follow;
mod pace;
pub mod playlist;
mod screen;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::follow::follow;
use self::playlist::Published;
use crate::error::{Error, Result};
use crate::media::stream::{HlsSegment, Opening};
pub use crate::speech::live::{Passage, live_language};
use crate::timeline::{Cue, Duration, Time, Transcript};

/// Missing sound is recorded as a gap in the Transcript only if it lasts at least this long.
const SHORTEST_GAP: Duration = Duration::from_millis(200);

/// A cue as it goes out live. It never changes afterwards.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct LiveCue {
    #[serde(flatten)]
    pub cue: Cue,
    /// The start of its first word and the end of its last.
    pub speech: [Time; 2],
    /// The seconds from its first word reaching Cartouche to the cue being out.
    pub delay: f64,
}

/// An event that is sent to the clients of a live stream.
#[derive(Clone, Debug, Serialize, strum::IntoStaticStr)]
#[serde(untagged)]
#[strum(serialize_all = "snake_case")]
pub enum LiveEvent {
    Cue(Box<LiveCue>),
    /// The source has stalled or dropped, and is being tried again.
    Interrupted {
        at: Time,
        cause: String,
    },
    /// Sound has come again. Nothing was heard between these two times.
    Gap {
        start: Time,
        end: Time,
    },
}

/// What has become final since the last update: events for clients, words for the Transcript, and playlist segments.
#[derive(Default)]
pub struct Update {
    pub events: Vec<LiveEvent>,
    pub passage: Passage,
    /// The segments of the subtitle playlist in which no more cues can start.
    pub segments: Vec<Published>,
    pub state: State,
}

/// The progress made on a stream. It is stored, so that another worker can take over from it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct State {
    /// The end of the sound that has been heard.
    pub heard: Time,
    /// The end of the sound whose words are out. Those that follow are lost if the worker dies.
    settled: Time,
    pub opening: Option<Opening>,
    /// The last of the source's segments that has been heard.
    pub source_segment: Option<HlsSegment>,
    published: Option<Published>,
    /// When the screen is free for the next cue.
    screen_free: Time,
    /// How many words have been settled so far.
    words: usize,
    /// How many cues have gone out so far.
    cues: usize,
    speakers: usize,
    pub asr_model: Option<String>,
}

impl State {
    /// The Transcript of a stream that ended in this state, from all of its passages.
    pub fn transcript(self, mut passages: Passage, language: &str) -> Result<Transcript> {
        if self.heard - self.settled >= SHORTEST_GAP {
            passages.append(Passage::gap(self.settled..self.heard));
        }
        let (words, events) = passages.finish(language);
        if words.is_empty() {
            return Err(Error::invalid("no speech was heard on the stream"));
        }
        Ok(Transcript {
            duration: Some(self.heard - Time::ZERO),
            frame_rate: self.opening.as_ref().and_then(|opening| opening.frame_rate),
            audio: self.opening.map(|opening| opening.audio),
            events,
            ..Transcript::new(language, words)
        })
    }
}

/// What an operator can change while a stream is followed.
#[derive(Default)]
pub struct Controls {
    is_stopped: AtomicBool,
    vocabulary: Mutex<Option<String>>,
}

impl Controls {
    /// Asks for subtitling to stop. The words that have already been heard still get their cues.
    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed)
    }

    pub fn set_vocabulary(&self, vocabulary: String) {
        *self.vocabulary.lock().unwrap_or_else(PoisonError::into_inner) = Some(vocabulary);
    }

    fn take_vocabulary(&self) -> Option<String> {
        self.vocabulary.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}
