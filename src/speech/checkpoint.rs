//! Recognition so far, in the form from which a job resumes.

use serde::{Deserialize, Serialize};

use super::cascade::Section;
use super::stitch;
use super::word::Recognised;
use crate::text::language::Language;
use crate::timeline::{Event, Time};

/// The worker stores this as JSON, and hands it back to resume.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    /// First, so that the JSON of one checkpoint is mostly the start of the next one's.
    pub words: Vec<Recognised>,
    /// Where the next section starts. The last few words may lie beyond it.
    pub until: Time,
    pub language: String,
    pub events: Vec<Event>,
}

impl Checkpoint {
    pub fn new(language: &str) -> Self {
        Self { words: Vec::new(), until: Time::ZERO, language: language.into(), events: Vec::new() }
    }

    /// Adds the section that starts at `self.until`.
    pub fn append(&mut self, Section { words, events, until }: Section) {
        stitch::append(&mut self.words, words, self.until, Language::of(&self.language));
        for event in events.into_iter().filter(|event| event.start < until) {
            let earlier = self.events.iter_mut().rfind(|earlier| earlier.kind == event.kind);
            match earlier.filter(|earlier| event.start <= earlier.end) {
                Some(earlier) => earlier.end = earlier.end.max(event.end),
                None => self.events.push(event),
            }
        }
        self.until = until;
    }
}
