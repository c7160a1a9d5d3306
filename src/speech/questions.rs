//! Restores the question marks that a recogniser leaves out. Parakeet hears a few seconds at a time, so it often ends a
//! long question without having heard how it began.

use super::word::Recognised;
use crate::text::language::Language;
use crate::text::typography::typeset;
use crate::text::words;

/// How many words may come before a question's opener: "Alors est-ce que…".
const LEAD_WORDS: usize = 1;
/// The same, if a comma closes them: "Je veux dire, est-ce que…".
const LEAD_WORDS_BEFORE_COMMA: usize = 4;

/// Turns the full stop of each sentence that opens with "est-ce que" into a question mark.
pub fn punctuate(words: &mut [Recognised], language: &str) {
    let language = Language::of(language);
    let opens_question = |pair: &[Recognised]| {
        language.condensing.question_openers.has(&words::bare(&pair[0].text))
            && language.condensing.repeated_links.has(language.first_word(&words::bare(&pair[1].text)))
    };
    for sentence in words.split_inclusive_mut(|word| language.ends_sentence(&word.text)) {
        let may_open = |at: usize| at <= LEAD_WORDS || words::parts(&sentence[at - 1].text).2 == ",";
        let mut openings = sentence.windows(2).enumerate().take(LEAD_WORDS_BEFORE_COMMA + 1);
        if openings.any(|(at, pair)| may_open(at) && opens_question(pair))
            && let Some(last) = sentence.last_mut()
            && words::parts(&last.text).2 == "."
            && language.ends_sentence(&last.text)
        {
            last.text = typeset([last.text.trim_end_matches('.'), "?"], language).remove(0).text;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::speech::word::{said, text_of};

    fn punctuated(text: &str) -> String {
        let mut words = said(0.0, text);
        punctuate(&mut words, "fr");
        text_of(&words).replace(words::NO_BREAK_SPACE, " ")
    }

    #[test]
    fn a_sentence_that_opens_as_a_question_ends_as_one() {
        assert_eq!(punctuated("Est-ce que M. Roux vient. Il vient."), "Est-ce que M. Roux vient ? Il vient.");
        assert_eq!(punctuated("Alors est-ce qu'il pleut."), "Alors est-ce qu'il pleut ?");
        assert_eq!(punctuated("Je veux dire, est-ce qu'il pleut."), "Je veux dire, est-ce qu'il pleut ?");
    }

    #[test]
    fn a_statement_an_exclamation_and_an_unfinished_question_keep_their_marks() {
        for text in [
            "Peut-être est-ce une erreur.",
            "Qu'est-ce que c'est beau.",
            "Je me demande est-ce qu'il vient.",
            "Est-ce que tu...",
            "Est-ce que M.",
        ] {
            assert_eq!(punctuated(text), text);
        }
    }
}
