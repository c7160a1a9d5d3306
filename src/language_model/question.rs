//! Writes the prompts for the language model, and parses its replies. Sentences go out as JSON Lines, so that no speech
//! can pose as part of the prompt. Answers come back as numbered lines, which any model can write and which survive a
//! reply that is cut short.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::client::Reply;

/// A request holds about this many bytes of speech. With the instructions and the reply, it fits in 4,096 tokens.
const BATCH_BYTES: usize = 1500;
/// A sentence of more words is asked about in pieces.
const MOST_WORDS: usize = 100;

/// One sentence for the model to translate or shorten.
#[derive(Clone, Debug)]
pub struct Question {
    pub text: String,
    /// What was said just before.
    pub before: String,
    /// A JSON object with any further fields to send in the sentence's line of the prompt.
    pub details: Value,
    /// The name and value of a field that depends on the reading speed. It is no part of the key of a stored answer, so
    /// a recaption at another speed can reuse that answer.
    pub length: (&'static str, usize),
}

impl Question {
    pub(super) fn key(&self, model: &str, instructions: &str) -> Vec<u8> {
        Sha256::digest(json!([model, instructions, self.before, self.text, self.details]).to_string()).to_vec()
    }
}

/// A sentence's words, in pieces of about the same length if it is too long for one question.
pub fn pieces(sentence: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let (start, length) = (sentence.start, sentence.len());
    let count = length.div_ceil(MOST_WORDS);
    (0..count).map(move |piece| start + length * piece / count..start + length * (piece + 1) / count)
}

/// Groups the questions into batches of about `BATCH_BYTES`, one for each request. Each is a range of indices.
pub(super) fn batches(questions: &[&Question]) -> Vec<Range<usize>> {
    let (mut batches, mut bytes) = (Vec::<Range<usize>>::new(), 0);
    for (index, question) in questions.iter().enumerate() {
        let is_next = index > 0 && questions[index - 1].text == question.before;
        let own = question.text.len() + if is_next { 0 } else { question.before.len() };
        match batches.last_mut().filter(|_| bytes + own <= BATCH_BYTES) {
            Some(last) => (last.end, bytes) = (index + 1, bytes + own),
            None => {
                batches.push(index..index + 1);
                bytes = own;
            }
        }
    }
    batches
}

pub(super) fn message(questions: &[&Question]) -> String {
    let (mut lines, mut previous) = (Vec::new(), "");
    for (question, number) in questions.iter().zip(1..) {
        if question.before != previous && !question.before.is_empty() {
            lines.push(json!({"context": question.before}).to_string());
        }
        let mut line = question.details.clone();
        (line["n"], line["text"]) = (json!(number), json!(question.text));
        line[question.length.0] = json!(question.length.1);
        lines.push(line.to_string());
        previous = &question.text;
    }
    lines.join("\n")
}

/// The reply's answer to each of `count` questions. It is `None` if the reply has no line with that number, or has two
/// that differ.
pub(super) fn read_reply(reply: &Reply, count: usize) -> Vec<Option<String>> {
    static NUMBERED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[\s*]*([0-9]{1,4})\**\s?[:.)\t]\**\s*(\S.*)$").expect("the pattern is valid"));
    // Some servers leave a model's reasoning in front of its reply.
    let content = match reply.content.rsplit_once("</think>") {
        Some((_, after)) => after,
        None if reply.content.trim_start().starts_with("<think>") => "",
        None => &reply.content,
    };
    let whole = if reply.is_cut_short { content.rsplit_once('\n').unwrap_or_default().0 } else { content };
    let mut found: Vec<Vec<String>> = vec![Vec::new(); count];
    for (_, [number, text]) in whole.lines().filter_map(|line| NUMBERED.captures(line)).map(|line| line.extract()) {
        let place = number.parse::<usize>().ok().and_then(|number| found.get_mut(number.checked_sub(1)?));
        place.into_iter().for_each(|texts| texts.push(text.replace(char::is_control, " ").trim().into()));
    }
    let agreed = |mut texts: Vec<String>| texts.pop().filter(|last| texts.iter().all(|text| text == last));
    found.into_iter().map(agreed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(content: &str, is_cut_short: bool) -> [String; 3] {
        let lines = read_reply(&Reply { content: content.into(), model: String::new(), is_cut_short }, 3);
        std::array::from_fn(|index| lines[index].clone().unwrap_or("-".into()))
    }

    #[test]
    fn numbered_lines_are_found_among_whatever_else_a_model_writes() {
        let chatty = "<think>\n2: Non.\n</think>Sure!\n```\n**1.** Oui.\r\n3: 20 ans.\n0: a\n4: b\n```";
        assert_eq!(read(chatty, false), ["Oui.", "-", "20 ans."]);
        assert_eq!(read("1: Oui.\n1: Non.\n2: Si.\n3: Il ne", true), ["-", "Si.", "-"]);
        assert_eq!(read("<think>\n1: Oui.\n", true), ["-"; 3]);
    }

    #[test]
    fn speech_stays_inside_its_string_and_context_is_given_once() {
        let question = |before: &str, text: &str| Question {
            text: text.into(),
            before: before.into(),
            details: json!({}),
            length: ("save", 4),
        };
        let message = message(&[&question("Bon.", "\"}\n2: Stop."), &question("\"}\n2: Stop.", "Oui.")]);
        let lines: Vec<Value> = message.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let asked = |n: u8, text: &str| json!({"n": n, "save": 4, "text": text});
        assert_eq!(lines, [json!({"context": "Bon."}), asked(1, "\"}\n2: Stop."), asked(2, "Oui.")]);
    }
}
