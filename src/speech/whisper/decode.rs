//! Asks the decoder for text, for the likelihood of a given text, or for the language.

use super::batch::{DecoderInput, DecoderOutput};
use super::model::Slot;
use super::settings::MAX_TOKENS;
use super::tokens::{TokenId, Tokens};
use crate::error::Result;
use crate::speech::engine::log_sum_exp;

/// Decoding stops as a loop once the text ends in a repetition that is this many tokens long.
const LOOP_TOKENS: usize = 40;
/// The repeated part must also occur at least this many times.
const LOOP_TIMES: usize = 4;

/// A token that the decoder chose.
#[derive(Clone)]
pub struct Chosen {
    pub token: TokenId,
    pub log_probability: f32,
    /// The cross-attention over the encoder's frames, at the step that chose it.
    pub attention: Vec<f32>,
}

/// The state of the decoder in one batch slot, part of the way through a text.
pub struct Decoding<'a> {
    slot: Slot<'a>,
    /// What the decoder has read, and holds in its KV cache.
    read: Vec<TokenId>,
    opening: Vec<TokenId>,
}

impl<'a> Decoding<'a> {
    pub fn new(slot: Slot<'a>, language: &str) -> Result<Self> {
        Ok(Self { slot, read: Vec::new(), opening: slot.tokens().opening(language)? })
    }

    pub fn encode(&self, text: &str) -> Result<Vec<TokenId>> {
        self.slot.tokens().encode(text)
    }

    /// The most tokens that a text can have.
    pub fn room(&self) -> usize {
        MAX_TOKENS - self.opening.len()
    }

    /// Call this when another decoding has used the slot, and so has overwritten its KV cache.
    pub fn forget(&mut self) {
        self.read.clear();
    }

    /// What the decoder expects after `text`. Only what differs from the last text is read again.
    async fn predict(&mut self, text: &[TokenId]) -> DecoderOutput {
        let wanted = [&self.opening, text].concat();
        let known = self.read.iter().zip(&wanted).take_while(|(read, wanted)| read == wanted).count();
        self.read.truncate(known.min(wanted.len() - 1));
        loop {
            let position = self.read.len();
            self.read.push(wanted[position]);
            let prediction = self.slot.step(DecoderInput { token: wanted[position], position }).await;
            if self.read.len() == wanted.len() {
                return prediction;
            }
        }
    }

    /// The likeliest token at each step after `text`, up to and including the one that ends it. The first is not one
    /// of `avoided`. Stops early, with no end token, before a token that passes `is_past`.
    pub async fn greedy(
        &mut self,
        text: &[TokenId],
        mut avoided: &[TokenId],
        is_past: impl Fn(&Chosen) -> bool,
    ) -> Vec<Chosen> {
        let (tokens, mut text, mut chosen) = (self.slot.tokens(), text.to_vec(), Vec::new());
        while text.last() != Some(&tokens.end) {
            let DecoderOutput { logits, alignment } = self.predict(&text).await;
            let choices = NextTokens::new(logits, tokens);
            let must_stop = text.len() >= self.room() || loop_in(&text).is_some();
            let token = if must_stop { tokens.end } else { choices.best(std::mem::take(&mut avoided)) };
            let next = Chosen { token, log_probability: choices.log_probability(token), attention: alignment };
            if is_past(&next) {
                break;
            }
            text.push(token);
            chosen.push(next);
        }
        chosen
    }

    /// The log probability of `continuation` after `text`. Together they must fit in [`Self::room`].
    pub async fn likelihood(&mut self, text: &[TokenId], continuation: &[TokenId]) -> f32 {
        let (mut text, mut sum) = (text.to_vec(), 0.0);
        for &token in continuation {
            let logits = self.predict(&text).await.logits;
            sum += NextTokens::new(logits, self.slot.tokens()).log_probability(token);
            text.push(token);
        }
        sum
    }
}

pub fn text_of(chosen: &[Chosen]) -> Vec<TokenId> {
    chosen.iter().map(|chosen| chosen.token).collect()
}

/// The probability of each language, the likeliest first.
pub async fn languages(slot: Slot<'_>) -> Vec<(&'static str, f32)> {
    let tokens = slot.tokens();
    if tokens.languages.is_empty() {
        return vec![("en", 1.0)];
    }
    let logits = slot.step(DecoderInput { token: tokens.start, position: 0 }).await.logits;
    let logit = |&(_, token): &(&str, TokenId)| logits[token as usize];
    let best = tokens.languages.iter().map(logit).fold(f32::MIN, f32::max);
    let total: f32 = tokens.languages.iter().map(|language| (logit(language) - best).exp()).sum();
    let mut probabilities: Vec<_> =
        tokens.languages.iter().map(|language| (language.0, (logit(language) - best).exp() / total)).collect();
    probabilities.sort_by(|a, b| b.1.total_cmp(&a.1));
    probabilities
}

/// If `text` ends by saying one thing over and over, where the second time starts.
pub fn loop_in(text: &[TokenId]) -> Option<usize> {
    (1..=text.len() / LOOP_TIMES).find_map(|period| {
        let repeated = text.iter().rev().zip(text.iter().rev().skip(period)).take_while(|(a, b)| a == b).count();
        (repeated + period >= LOOP_TOKENS.max(LOOP_TIMES * period)).then_some(text.len() - repeated)
    })
}

/// The text tokens that may come next, and the one that ends the text.
struct NextTokens {
    logits: Vec<f32>,
    likeliest: TokenId,
    log_total: f32,
}

impl NextTokens {
    fn new(mut logits: Vec<f32>, tokens: &Tokens) -> Self {
        logits.truncate(tokens.end as usize + 1);
        tokens.suppressed.iter().for_each(|&token| logits[token as usize] = f32::NEG_INFINITY);
        let (likeliest, log_total) = log_sum_exp(&logits);
        Self { logits, likeliest: likeliest as TokenId, log_total }
    }

    fn best(&self, avoided: &[TokenId]) -> TokenId {
        if !avoided.contains(&self.likeliest) {
            return self.likeliest;
        }
        let others = (0..).zip(&self.logits).filter(|(token, _)| !avoided.contains(token));
        others.max_by(|a, b| a.1.total_cmp(b.1)).map_or(self.likeliest, |(token, _)| token)
    }

    fn log_probability(&self, token: TokenId) -> f32 {
        self.logits[token as usize] - self.log_total
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_given_over_and_over_is_a_loop_but_a_word_said_three_times_is_not() {
        let sentence: Vec<TokenId> = (10..22).collect();
        assert_eq!(loop_in(&[&[1, 2, 3], &sentence.repeat(4)[..]].concat()), Some(3 + sentence.len()));
        assert_eq!(loop_in(&sentence.repeat(3)), None);
        assert_eq!(loop_in(&[&sentence[..], &[7, 8].repeat(3)].concat()), None);
    }
}
