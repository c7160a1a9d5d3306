//! Corrects recognised words with the job's "aids": a script, or a list of names (Buet's thesis, 5.2.1.2).
//!
//! Neither is put in a prompt, where it would be copied whether or not it was said. Each proposes other words for some
//! of those that were heard, and a proposal is taken only if the engine scores it nearly as high on the same sound.

mod names;
mod script;

use std::ops::Range;

use self::names::NameList;
use self::script::Script;
use super::engine::{Aided, Hypothesis, WindowWord};
use crate::error::Result;
use crate::settings::JobOptions;
use crate::text::words;

/// A refused proposal is worth a second engine's opinion if its loss of log probability is within this many times its
/// allowance.
const NEAR_MISS: f32 = 2.0;

/// Other words for some of those that were heard.
struct Proposal {
    heard: Range<usize>,
    words: Vec<String>,
    /// How much lower their log probability may be than the heard words'. Infinite if only the spelling differs.
    allowance: f32,
}

pub struct Aids {
    script: Option<Script>,
    names: Option<NameList>,
}

impl Aids {
    pub fn new(options: &JobOptions, language: &str) -> Self {
        Self {
            script: options.script.as_deref().map(|text| Script::new(text, language)),
            names: options.vocabulary.as_deref().map(|text| NameList::new(text, language)),
        }
    }

    /// The words of a hypothesis, with the proposals that the sound bears out.
    pub async fn revise(&self, mut hypothesis: Hypothesis<'_>) -> Result<Vec<WindowWord>> {
        let mut taken = Vec::new();
        if let Some(script) = &self.script {
            let proposals = script.proposals(&hypothesis.words);
            taken = judge(proposals, &mut hypothesis).await?;
            script::keep_punctuation_at_departures(&mut taken, &hypothesis.words);
        }
        if let Some(names) = &self.names {
            let is_free = |name: &Proposal, taken: &[Proposal]| {
                taken.iter().all(|other| other.heard.end <= name.heard.start || name.heard.end <= other.heard.start)
            };
            let proposals =
                names.proposals(&hypothesis.words).into_iter().filter(|name| is_free(name, &taken)).collect();
            for name in judge(proposals, &mut hypothesis).await? {
                if is_free(&name, &taken) {
                    taken.push(name);
                }
            }
        }
        taken.sort_by_key(|proposal| proposal.heard.start);
        let mut heard = hypothesis.words;
        taken.into_iter().rev().for_each(|proposal| apply(proposal, &mut heard));
        Ok(heard)
    }
}

/// Keeps the proposals that are within their allowance, and marks the words of those that nearly are.
async fn judge(proposals: Vec<Proposal>, hypothesis: &mut Hypothesis<'_>) -> Result<Vec<Proposal>> {
    let mut order: Vec<usize> = (0..proposals.len()).filter(|&index| proposals[index].allowance.is_finite()).collect();
    // From the end, so that the decoder's KV cache still holds all that comes before each.
    order.sort_by_key(|&index| std::cmp::Reverse(proposals[index].heard.start));
    let mut losses = vec![0.0; proposals.len()];
    for index in order {
        losses[index] = loss(&proposals[index], hypothesis).await?;
    }
    let mut taken = Vec::new();
    for (proposal, loss) in proposals.into_iter().zip(losses) {
        if loss <= proposal.allowance {
            taken.push(proposal);
        } else if loss <= NEAR_MISS * proposal.allowance {
            hypothesis.words[proposal.heard].iter_mut().for_each(|word| word.aided = Aided::Unsettled);
        }
    }
    Ok(taken)
}

/// How much less likely a proposal is than the heard words, each with the word that follows.
async fn loss(proposal: &Proposal, Hypothesis { words: heard, scorer, .. }: &mut Hypothesis<'_>) -> Result<f32> {
    let old = &heard[proposal.heard.clone()];
    let (first, last) = (&old[0], &old[old.len() - 1]);
    let end = heard.get(proposal.heard.end).map(|next| next.tokens.end);

    // In the engine's own punctuation, so that only the words are judged.
    let phrase = proposal.words.join(" ").replace('’', "'").replace(words::NO_BREAK_SPACE, " ");
    let phrase = [words::parts(&first.text).0, words::parts(&phrase).1, words::parts(&last.text).2].concat();
    let loss = scorer.loss(first.tokens.start..last.tokens.end, end, &phrase, proposal.allowance).await?;
    tracing::debug!(heard = super::engine::text_of(old), phrase, loss, proposal.allowance, "judged");
    Ok(loss)
}

/// Puts a proposal's words in place of the heard ones. If their number differs, the time is shared out by word length.
fn apply(Proposal { heard: range, words, .. }: Proposal, heard: &mut Vec<WindowWord>) {
    let old = &heard[range.clone()];
    let (start, length) = (old[0].samples.start, old[old.len() - 1].samples.end.saturating_sub(old[0].samples.start));
    let (total, mut done) = (words.iter().map(String::len).sum::<usize>(), 0);
    let is_word_for_word = words.len() == old.len();
    let new = words.into_iter().enumerate().map(|(index, text)| {
        let share = start + length * done / total..start + length * (done + text.len()) / total;
        done += text.len();
        let model = &old[index.min(old.len() - 1)];
        // Two sources agree on the word.
        let confidence = model.confidence.max(0.9);
        WindowWord {
            text,
            samples: if is_word_for_word { model.samples.clone() } else { share },
            confidence,
            aided: Aided::Confirmed,
            ..model.clone()
        }
    });
    let new: Vec<WindowWord> = new.collect();
    heard.splice(range, new);
}
