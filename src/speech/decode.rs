//! Asks the decoder for text, for the likelihood of a given text, or for the language.

use std::ops::Range;

use super::whisper::{MAX_TOKENS, Prediction, Seat, Step, Token, Tokens};
use crate::error::Result;

/// A logit this far under the best adds nothing that a float can hold.
const NEGLIGIBLE_LOGIT: f32 = 15.0;
/// Decoding stops once its tail has repeated itself for this many tokens, and at least this many times.
const LOOP: (usize, usize) = (40, 4);

/// A token of text, with what the decoder made of it.
#[derive(Clone)]
pub struct Chosen {
    pub token: Token,
    pub log_probability: f32,
    /// Over the encoder's frames, when it was chosen.
    pub attention: Vec<f32>,
}

/// The decoder part of the way through a text.
pub struct Reader<'a> {
    seat: Seat<'a>,
    audible: Range<usize>,
    /// What the decoder has read, and holds in its cache.
    read: Vec<Token>,
    opening: Vec<Token>,
}

impl<'a> Reader<'a> {
    /// `audible` is in the encoder's frames.
    pub fn new(seat: Seat<'a>, language: &str, audible: Range<usize>) -> Result<Self> {
        Ok(Self { seat, audible, read: Vec::new(), opening: seat.whisper().tokens.opening(language)? })
    }

    /// The most tokens that a text can have.
    pub fn room(&self) -> usize {
        MAX_TOKENS - self.opening.len()
    }

    /// What the decoder expects after `text`. Only what differs from the last text is read again.
    async fn predict(&mut self, text: &[Token]) -> Prediction {
        let wanted = [&self.opening, text].concat();
        let known = self.read.iter().zip(&wanted).take_while(|(read, wanted)| read == wanted).count();
        self.read.truncate(known.min(wanted.len() - 1));
        loop {
            let position = self.read.len();
            self.read.push(wanted[position]);
            let prediction =
                self.seat.step(Step { token: wanted[position], position, audible: self.audible.clone() }).await;
            if self.read.len() == wanted.len() {
                return prediction;
            }
        }
    }

    /// The likeliest token at each step, up to and including the one that ends the text.
    pub async fn greedy(&mut self) -> Vec<Chosen> {
        let tokens = &self.seat.whisper().tokens;
        let (mut text, mut chosen) = (Vec::new(), Vec::new());
        while text.last() != Some(&tokens.end) {
            let Prediction { logits, alignment } = self.predict(&text).await;
            let choices = Choices::new(logits, tokens, text.is_empty());
            let must_stop = text.len() == self.room()
                || repetition(&text).is_some_and(|(period, length)| length >= LOOP.0.max(LOOP.1 * period));
            let token = if must_stop { tokens.end } else { choices.best };
            text.push(token);
            chosen.push(Chosen { token, log_probability: choices.log_probability(token), attention: alignment });
        }
        chosen
    }

    /// How the decoder takes each token of `continuation`, after `text`. Together they must fit in [`Self::room`].
    pub async fn force(&mut self, text: &[Token], continuation: &[Token]) -> Vec<Chosen> {
        let (mut text, mut chosen) = (text.to_vec(), Vec::new());
        for &token in continuation {
            let Prediction { logits, alignment } = self.predict(&text).await;
            let log_probability = Choices::new(logits, &self.seat.whisper().tokens, false).log_probability(token);
            chosen.push(Chosen { token, log_probability, attention: alignment });
            text.push(token);
        }
        chosen
    }
}

/// The chance of each language, in the `audible` frames.
pub async fn languages(seat: Seat<'_>, audible: Range<usize>) -> Vec<(&'static str, f32)> {
    let tokens = &seat.whisper().tokens;
    if tokens.languages.is_empty() {
        return vec![("en", 1.0)];
    }
    let logits = seat.step(Step { token: tokens.start, position: 0, audible }).await.logits;
    let logit = |&(_, token): &(&str, Token)| logits[token as usize];
    let best = tokens.languages.iter().map(logit).fold(f32::MIN, f32::max);
    let total: f32 = tokens.languages.iter().map(|language| (logit(language) - best).exp()).sum();
    let mut chances: Vec<_> =
        tokens.languages.iter().map(|language| (language.0, (logit(language) - best).exp() / total)).collect();
    chances.sort_by(|a, b| b.1.total_cmp(&a.1));
    chances
}

/// The period and the length of the longest tail of `items` that says the same thing at least twice.
pub fn repetition<T: PartialEq>(items: &[T]) -> Option<(usize, usize)> {
    let tail = |period: usize| {
        period + items.iter().rev().zip(items.iter().rev().skip(period)).take_while(|(a, b)| a == b).count()
    };
    (1..=items.len() / 2)
        .map(|period| (period, tail(period)))
        .filter(|(period, length)| *length >= 2 * period)
        .rev()
        .max_by_key(|(_, length)| *length)
}

/// The text tokens that may come next, and the one that ends the text.
struct Choices {
    logits: Vec<f32>,
    best: Token,
    log_total: f32,
}

impl Choices {
    fn new(mut logits: Vec<f32>, tokens: &Tokens, is_first: bool) -> Self {
        logits.truncate(tokens.end as usize + 1);
        let banned = tokens.suppressed.iter().chain(is_first.then_some(&tokens.end));
        banned.for_each(|&token| logits[token as usize] = f32::NEG_INFINITY);
        let top = logits.iter().copied().fold(f32::MIN, f32::max);
        let (mut best, mut total) = (tokens.end, 0.0);
        for (token, &logit) in logits.iter().enumerate().filter(|(_, logit)| **logit > top - NEGLIGIBLE_LOGIT) {
            total += (logit - top).exp();
            if logit == top {
                best = token as Token;
            }
        }
        Self { logits, best, log_total: top + total.ln() }
    }

    fn log_probability(&self, token: Token) -> f32 {
        self.logits[token as usize] - self.log_total
    }
}
