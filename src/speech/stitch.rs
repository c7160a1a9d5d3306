//! Joins windows end to end, so that no word is lost or doubled where they overlap.

use serde::{Deserialize, Serialize};

use super::hear::Passage;
use super::speakers::Speakers;
use crate::text::language::Language;
use crate::text::words;
use crate::timeline::{Duration, Event, Time, Word};

/// Two windows' times for one word are no further apart than this.
const SAME_WORD: Duration = Duration::from_millis(600);

/// Recognition so far. The worker stores it as JSON, and hands it back to resume.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    /// First, so that the JSON of one checkpoint is mostly the start of the next one's.
    pub words: Vec<Word>,
    /// Where the next window starts. The last few words may lie beyond it.
    pub until: Time,
    pub language: String,
    pub events: Vec<Event>,
    pub(super) speakers: Speakers,
}

impl Checkpoint {
    pub fn new(language: &str) -> Self {
        Self {
            until: Time::ZERO,
            language: language.into(),
            words: Vec::new(),
            events: Vec::new(),
            speakers: Speakers::default(),
        }
    }

    /// Adds the window that starts at `self.until`. The one after it will start at `next`.
    pub fn append(&mut self, Passage { mut words, mut events }: Passage, next: Time) {
        let cut = self.until;
        let overlap = self.words.iter().rposition(|word| word.end + SAME_WORD < cut).map_or(0, |before| before + 1);
        match shared_word(&self.words[overlap..], &words, cut) {
            Some((old, new)) => {
                // The earlier window heard what led to the word, and the later one what followed it.
                let ((before, core, _), (.., after)) =
                    (words::parts(&self.words[overlap + old].text), words::parts(&words[new].text));
                let follows_sentence = self.words[..overlap + old]
                    .last()
                    .is_some_and(|word| Language::of(&self.language).ends_sentence(&word.text));
                if !(follows_sentence && words::is_capitalised(&words[new].text)) {
                    words[new].text = format!("{before}{core}{after}");
                }
                words.drain(..new);
                self.words.truncate(overlap + old);
            }
            None => {
                let heard_again = |word: &Word| {
                    middle(word) >= cut && words.first().is_some_and(|first| word.end + SAME_WORD > first.start)
                };
                let kept = self.words[overlap..]
                    .iter()
                    .position(heard_again)
                    .map_or(self.words.len(), |first| overlap + first);
                self.words.truncate(kept);
            }
        }
        if let Some((last, first)) = self.words.last_mut().zip(words.first()) {
            last.end = last.end.min(first.start);
            last.start = last.start.min(last.end);
        }
        self.words.append(&mut words);
        events.retain(|event| event.start < next);
        for event in events {
            match self
                .events
                .iter_mut()
                .rfind(|earlier| earlier.kind == event.kind)
                .filter(|earlier| event.start <= earlier.end)
            {
                Some(earlier) => earlier.end = earlier.end.max(event.end),
                None => self.events.push(event),
            }
        }
        self.until = next;
    }
}

fn middle(word: &Word) -> Time {
    word.start + (word.end - word.start) / 2
}

/// The first word on which the end of one window and the start of the next agree, in spelling and in time.
fn shared_word(tail: &[Word], head: &[Word], cut: Time) -> Option<(usize, usize)> {
    head.iter()
        .enumerate()
        .take_while(|(_, word)| tail.last().is_some_and(|last| word.start < last.end + SAME_WORD))
        .find_map(|(new, word)| {
            let distance = |old: &Word| (middle(old) - middle(word)).micros().abs();
            let same = tail
                .iter()
                .enumerate()
                .filter(|(_, old)| old.end > cut && words::key(&old.text) == words::key(&word.text));
            let (old, _) =
                same.filter(|(_, old)| distance(old) < SAME_WORD.micros()).min_by_key(|(_, old)| distance(old))?;
            Some((old, new))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Words 0.3 s apart from `start` on.
    fn passage(start: f64, text: &str) -> Passage {
        let time = |index: usize| Time::from_seconds(start + 0.3 * index as f64);
        let words = text.split(' ').enumerate().map(|(index, text)| Word::new(text, time(index), time(index + 1)));
        Passage { words: words.collect(), events: Vec::new() }
    }

    fn stitched(first: &str, cut: f64, second: &str) -> String {
        let mut heard = Checkpoint::new("fr");
        heard.append(passage(0.0, first), Time::from_seconds(cut));
        heard.append(passage(cut, second), Time::from_seconds(60.0));
        heard.words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_sentence_across_a_cut_gets_no_full_stop_and_no_capital_there() {
        assert_eq!(
            stitched("Il a dit que le train.", 0.9, "Que le trajet est long."),
            "Il a dit que le trajet est long."
        );
    }

    #[test]
    fn a_word_cut_in_two_comes_from_the_window_that_heard_it_whole() {
        assert_eq!(
            stitched("Un grand bateau blanc part.", 0.7, "Tôt blanc partait hier."),
            "Un grand bateau blanc partait hier."
        );
    }

    #[test]
    fn windows_that_disagree_about_their_overlap_do_not_both_keep_it() {
        assert_eq!(stitched("Il voit un verre.", 0.6, "Hiver froid."), "Il voit Hiver froid.");
    }

    #[test]
    fn a_word_said_twice_at_a_cut_stays_twice() {
        assert_eq!(stitched("Il dit non, non, merci.", 0.9, "Non, merci bien."), "Il dit non, non, merci bien.");
    }
}
