//! Asks the operator's language model (an LLM server) to translate or shorten sentences, and caches its answers.
//! Nothing here trusts an answer: `caption` and `translation` check each one. See `docs/language-model.md`.

mod answers;
mod client;
mod question;

use std::ops::{ControlFlow, Range};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::answers::{Answer, Answers};
pub use self::client::LanguageModel;
use self::client::Reply;
pub use self::question::{Question, pieces};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::timeline::LanguageModelUse;

/// After this many replies in a row with no answer in them, the model is not asked any more.
const MOST_USELESS_REPLIES: usize = 4;

/// A task that the model is to carry out on each sentence of a batch. `instructions` is the system prompt.
pub struct Assignment<'a> {
    pub instructions: &'a str,
    /// Whether the job can do without the answers. If so, asking stops at `language_model.rephrasing_seconds`.
    pub is_optional: bool,
    /// Whether the answer to the question of that index is worth storing.
    pub stores: &'a dyn Fn(usize, &str) -> bool,
}

/// One job's use of the model: its stored answers, and the counts for its report.
pub struct Consultation {
    model: LanguageModel,
    answers: Mutex<Answers>,
    record: Mutex<LanguageModelUse>,
}

impl Consultation {
    pub fn new(model: LanguageModel, answers: Answers) -> Self {
        Self { model, answers: Mutex::new(answers), record: Mutex::default() }
    }

    /// The job's use of the model, for its report. `None` if the job had nothing to ask.
    pub fn record(&self) -> Option<LanguageModelUse> {
        Some(lock(&self.record).clone()).filter(|record| *record != LanguageModelUse::default())
    }

    /// Updates the counts that [`Self::record`] returns.
    pub fn note(&self, change: impl FnOnce(&mut LanguageModelUse)) {
        change(&mut lock(&self.record));
    }

    /// The answer to each question, from the store or else from the server, and the error that stopped the asking.
    /// An answer is empty where the model passed over its question. Only cancelling makes this fail.
    pub fn ask(
        &self,
        task: &Assignment,
        questions: &[Question],
        progress: &Progress,
    ) -> Result<(Vec<Option<String>>, Option<Error>)> {
        let mut store = lock(&self.answers);
        let key = |question: &Question| question.key(self.model.name(), task.instructions);
        let mut answers: Vec<Option<Answer>> = questions.iter().map(|question| store.get(&key(question))).collect();
        if let Some(stored) = answers.iter().flatten().next() {
            self.note(|record| record.model = Some(stored.model.clone()));
        }
        let open: Vec<usize> = (0..questions.len()).filter(|&index| answers[index].is_none()).collect();
        let asked: Vec<&Question> = open.iter().map(|&index| &questions[index]).collect();
        let batches: Vec<Range<usize>> = question::batches(&asked);
        let messages: Vec<String> = batches.iter().map(|batch| question::message(&asked[batch.clone()])).collect();

        let mut useless = 0;
        let receive = |number: usize, reply: Reply| {
            let indices = &open[batches[number].clone()];
            self.note(|record| record.model = Some(reply.model.clone()));
            let lines = question::read_reply(&reply, indices.len());
            useless = if lines.iter().any(Option::is_some) { 0 } else { useless + 1 };
            let mut new = Vec::new();
            for (&index, line) in indices.iter().zip(lines) {
                // A reply that was cut short did not pass over its last questions: it never reached them.
                let Some(text) = line.or_else(|| (!reply.is_cut_short).then(String::new)) else { continue };
                let answer = Answer { key: key(&questions[index]), model: reply.model.clone(), text };
                new.extend((task.stores)(index, &answer.text).then(|| answer.clone()));
                answers[index] = Some(answer);
            }
            store.add(new);
            match (useless, reply.is_cut_short) {
                (..MOST_USELESS_REPLIES, _) => ControlFlow::Continue(()),
                (_, true) => {
                    ControlFlow::Break(Error::unsupported("the model's replies stop at language_model.max_tokens"))
                }
                (_, false) => {
                    ControlFlow::Break(Error::unsupported("the model's replies are not in the form asked for"))
                }
            }
        };
        let failure = self.model.complete(task, &messages, progress, receive)?;
        Ok((answers.into_iter().map(|answer| Some(answer?.text)).collect(), failure))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
