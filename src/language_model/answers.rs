//! A cache of the language model's answers for one programme, so that a retry or a recaption does not ask the same
//! question again.

use std::collections::HashMap;

#[derive(Clone, Debug)]
pub struct Answer {
    /// The hash of its question.
    pub key: Vec<u8>,
    /// The model that gave it, as the server names it.
    pub model: String,
    pub text: String,
}

type Save = Box<dyn FnMut(&[Answer]) + Send>;

#[derive(Default)]
pub struct Answers {
    known: HashMap<Vec<u8>, Answer>,
    save: Option<Save>,
}

impl Answers {
    /// `save` gets new answers as they arrive.
    pub fn new(stored: Vec<Answer>, save: impl FnMut(&[Answer]) + Send + 'static) -> Self {
        let known = stored.into_iter().map(|answer| (answer.key.clone(), answer)).collect();
        Self { known, save: Some(Box::new(save)) }
    }

    pub(super) fn get(&self, key: &[u8]) -> Option<Answer> {
        self.known.get(key).cloned()
    }

    pub(super) fn add(&mut self, new: Vec<Answer>) {
        if let Some(save) = self.save.as_mut().filter(|_| !new.is_empty()) {
            save(&new);
        }
        self.known.extend(new.into_iter().map(|answer| (answer.key.clone(), answer)));
    }
}
