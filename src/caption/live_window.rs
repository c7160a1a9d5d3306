//! Trims a `Draft` (condensed words that are not yet cues) to the part that a live stream can send now. The words
//! before that part are already out, and those after it may still change, but the model and the verifier have read them
//! all as context.

use super::Draft;
use super::tokens::Token;

/// A place in a draft where a cue could end.
#[derive(Clone, Copy, Debug)]
pub struct DraftBreak {
    /// The Transcript word that follows it.
    pub word: usize,
    /// The characters that show before it.
    pub characters: usize,
    /// The log-odds of a break here, as the planner weighs them.
    pub odds: f32,
}

impl Draft<'_> {
    /// Leaves out what stands for the words before `first`. Fails if an edit takes in words on both sides.
    pub fn starting_at(mut self, first: usize) -> Option<Self> {
        let out = self.tokens.partition_point(|token| token.source.start < first);
        if let Some(last) = self.tokens[..out].last().cloned() {
            // A hesitation that opens the part is recorded on the word before it.
            let dropped = first..last.source.end.max(first);
            if !dropped.is_empty()
                && (last.dropped.contains(&(first - 1)) || !dropped.clone().all(|word| last.dropped.contains(&word)))
            {
                return None;
            }
            self.tokens.drain(..out);
            if let Some(next) = self.tokens.first_mut() {
                next.source.start = first;
                next.dropped.extend(dropped);
            }
            // With no speaker of their own, these words get no dash.
            let same_voice = self.tokens.iter_mut().take_while(|token| token.speaker == last.speaker);
            same_voice.for_each(|token| token.speaker = None);
        }
        Some(self).filter(|draft| !draft.tokens.first().is_some_and(Token::continues_change))
    }

    /// The places that are inside no word and no edit, in order. The last is the end of the draft.
    pub fn breaks(&self) -> Vec<DraftBreak> {
        let (weights, mut characters, mut breaks) = (self.job.weights, 0, Vec::new());
        for (index, token) in self.tokens.iter().enumerate() {
            characters += token.text.chars().count() + usize::from(index > 0);
            let is_apart = |next: &Token| token.source.end <= next.source.start && !next.continues_change();
            if self.tokens.get(index + 1).is_none_or(is_apart) {
                let odds = weights.layout.model * token.after.odds + weights.layout.lists * token.after.by_lists
                    - f32::from(token.after.is_tight) * weights.limits.tight_group;
                breaks.push(DraftBreak { word: token.source.end, characters, odds });
            }
        }
        breaks
    }

    /// Leaves out what follows one of its breaks.
    pub fn end_at(&mut self, end: DraftBreak) {
        self.tokens.retain(|token| token.source.start < end.word);
    }
}
