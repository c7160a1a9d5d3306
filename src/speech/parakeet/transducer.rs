//! Decodes Parakeet, a token-and-duration transducer (Xu et al., 2023). It also scores a given text against the same
//! sound, which is how the words of a script or a list of names are checked.
//!
//! At each step the joint network reads one encoder frame and the text so far. It gives a token, or a blank for none,
//! and the number of frames by which to move on.

use std::collections::BTreeMap;
use std::ops::Range;

use super::model::{Parakeet, TransducerInput};
use crate::error::Result;
use crate::speech::engine::{Scorer, Task, log_sum_exp};

/// Scoring follows only the alignments whose log probability is within this of the best for as many tokens.
const BEAM: f32 = 6.0;

/// A token of text, and where greedy decoding found it.
pub struct Emitted {
    pub token: u32,
    pub log_probability: f32,
    pub frames: Range<usize>,
    /// The prediction network's state before the token before this one.
    state: Vec<f32>,
}

/// The encoded sound in one batch slot, and its likeliest text.
pub struct Transducer<'a> {
    parakeet: &'a Parakeet,
    slot: usize,
    frames: Vec<f32>,
    pub emitted: Vec<Emitted>,
}

/// The joint network's output, as log probabilities.
struct JointOutput {
    tokens: Vec<f32>,
    durations: Vec<f32>,
    likeliest: (u32, usize),
    state: Vec<f32>,
}

impl<'a> Transducer<'a> {
    /// Encodes `samples`, and decodes them greedily.
    pub async fn new(parakeet: &'a Parakeet, slot: usize, samples: &[f32]) -> Result<Self> {
        let mut this = Self { parakeet, slot, frames: parakeet.encode(samples)?, emitted: Vec::new() };
        let settings = &parakeet.settings;
        let (mut last, mut state) = (settings.blank, vec![0.0; settings.state_len()]);
        let (mut frame, mut at_this_frame) = (0, 0);
        while frame < this.len() {
            let choices = this.choices(last, &state, frame).await;
            let (token, mut duration) = choices.likeliest;
            at_this_frame += 1;
            if token == settings.blank || at_this_frame >= settings.max_symbols_per_step {
                duration = duration.max(1);
            }
            if token != settings.blank {
                let (log_probability, state) =
                    (choices.tokens[token as usize], std::mem::replace(&mut state, choices.state));
                this.emitted.push(Emitted { token, log_probability, frames: frame..frame + duration, state });
                last = token;
            }
            if duration > 0 {
                (frame, at_this_frame) = (frame + duration, 0);
            }
        }
        Ok(this)
    }

    pub fn text(&self) -> Vec<u32> {
        self.emitted.iter().map(|emitted| emitted.token).collect()
    }

    fn len(&self) -> usize {
        self.frames.len() / self.parakeet.settings.decoder_width
    }

    async fn choices(&self, token: u32, state: &[f32], frame: usize) -> JointOutput {
        let settings = &self.parakeet.settings;
        let frame = self.frames[frame * settings.decoder_width..][..settings.decoder_width].into();
        let prediction =
            self.parakeet.queue.ask(self.slot, TransducerInput { token, state: state.into(), frame }).await;
        let mut tokens = prediction.logits;
        let mut durations = tokens.split_off(settings.vocabulary);
        let [token, duration] = [&mut tokens, &mut durations].map(|logits| {
            let (likeliest, total) = log_sum_exp(logits);
            logits.iter_mut().for_each(|logit| *logit -= total);
            likeliest
        });
        JointOutput {
            tokens,
            durations,
            likeliest: (token as u32, settings.durations[duration]),
            state: prediction.state,
        }
    }

    /// The log probability of the best alignment of `text`, after the first `kept` emitted tokens, that starts its last
    /// token by the frame `latest`. Gives minus infinity as soon as it cannot reach `least`.
    async fn align(&self, kept: usize, text: &[u32], latest: usize, least: f32) -> f32 {
        let settings = &self.parakeet.settings;
        let before = kept.checked_sub(1).map(|index| &self.emitted[index]);
        let (mut last, mut state) =
            (before.map_or(settings.blank, |before| before.token), self.emitted[kept].state.clone());
        // For each frame that the tokens so far can lead to, the best score of a way there.
        let mut reached = BTreeMap::from([(before.map_or(0, |before| before.frames.end), 0.0f32)]);
        let mut best = f32::NEG_INFINITY;
        for &token in text {
            let (mut after, mut next_state) = (BTreeMap::new(), None);
            best = f32::NEG_INFINITY;
            while let Some((frame, score)) = reached.pop_first() {
                if frame > latest.min(self.len() - 1) || score < least.max(best - BEAM) {
                    continue;
                }
                let choices = self.choices(last, &state, frame).await;
                for (&duration, log_probability) in settings.durations.iter().zip(&choices.durations) {
                    let [with_blank, with_token] =
                        [settings.blank, token].map(|token| score + choices.tokens[token as usize] + log_probability);
                    raise(&mut reached, frame + duration.max(1), with_blank);
                    raise(&mut after, frame + duration, with_token);
                    best = best.max(with_token);
                }
                next_state = Some(choices.state);
            }
            after.retain(|_, score| *score >= best - BEAM);
            (reached, last, state) = (after, token, next_state.unwrap_or(state));
        }
        best
    }
}

fn raise(scores: &mut BTreeMap<usize, f32>, frame: usize, score: f32) {
    scores.entry(frame).and_modify(|kept| *kept = kept.max(score)).or_insert(score);
}

impl Scorer for Transducer<'_> {
    fn loss<'a>(&'a mut self, replaced: Range<usize>, end: Option<usize>, text: &'a str, limit: f32) -> Task<'a, f32> {
        Box::pin(async move {
            let (all, end) = (self.text(), end.unwrap_or(self.emitted.len()));
            let new = [&self.parakeet.tokens.encode(text)?, &all[replaced.end..end]].concat();
            let latest = self.emitted.get(end).map_or(usize::MAX, |next| next.frames.start);
            let old = self.align(replaced.start, &all[replaced.start..end], latest, f32::NEG_INFINITY).await;
            let new = self.align(replaced.start, &new, latest, old - limit).await;
            Ok(if new.is_finite() { old - new } else { f32::INFINITY })
        })
    }
}
