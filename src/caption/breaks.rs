//! Scores each gap between words as a place for a break, without a model: from punctuation and word lists, or by the
//! rule-based baseline.

use std::ops::Range;

use super::gap::Gap;
use super::tokens::{self, Token};
use crate::settings::Profile;
use crate::text::language::{Bond, Language};
use crate::text::words;

/// Log-odds that outweigh every other cost in the planner but a hard limit.
const CERTAIN: f32 = 1000.0;

pub fn score_by_lists(tokens: &mut [Token], sentence: Range<usize>, language: &Language) {
    for index in sentence {
        let token = &tokens[index];
        tokens[index].after = match tokens.get(index + 1) {
            Some(next) if !token.ends_sentence => between(&token.text, &next.text, language),
            _ => Gap::SENTENCE_END,
        };
    }
}

/// Scores the gap between two words. The numbers are log-odds of a break: the higher, the better the place.
fn between(left: &str, right: &str, language: &Language) -> Gap {
    let marks = words::parts(left).2;
    let next = words::bare(right);
    let opens = next.split('\'').next().unwrap_or_default();
    let odds = match language.bond(left, right) {
        Some(Bond::Determiner | Bond::Pronoun) => -16.0,
        Some(Bond::Preposition | Bond::Conjunction) => -11.0,
        Some(Bond::Auxiliary) => -4.5,
        Some(_) => -6.0,
        None if marks.contains([':', ';', '：', '；']) => 7.0,
        None if marks.contains([',', '.', '…', ')', '»', '、', '，', '،']) => 5.5,
        None if language.conjunctions.has(&next) || opens == "qu" => 0.3,
        None if language.prepositions.has(&next) || language.pronouns.has(&next) => -1.0,
        None if language.determiners.has(&next) || language.auxiliaries.has(&next) || opens != next => -1.5,
        // In a language with no word lists, a short word is likely to be an article or a preposition, which belongs
        // with the next word.
        None if words::width(left) <= 3 && !left.ends_with(words::is_unspaced) => -3.5,
        None => -2.5,
    };
    Gap { odds, cue_odds: odds.max(-2.0) / 2.0, by_lists: odds, is_tight: false }
}

/// The rule-based baseline (Buet's thesis, 6.2.3.1): a line ends at a comma once it is past 13 characters, or before it
/// would pass 32; a cue ends after two lines, and with each sentence. Both bounds are for lines of 36, and scale with
/// the profile's width.
pub fn score_by_thesis_rules(tokens: &mut [Token], profile: &Profile) {
    let [shortest, longest] = [13, 32].map(|bound| bound * profile.line_width / 36);
    for sentence in tokens::sentences(tokens) {
        let (mut width, mut lines) = (0, 0);
        for index in sentence.clone() {
            let token = &tokens[index];
            width += words::width(&token.text);
            let next = tokens[..sentence.end].get(index + 1);
            let space = next.map_or(0, |next| token.separator(next).len());
            let overflows = |next: &Token| width + space + words::width(&next.text) > longest;
            let breaks = next.is_none_or(overflows) || (width > shortest && token.text.ends_with(','));
            (width, lines) = if breaks { (0, lines + 1) } else { (width + space, lines) };
            let ends_cue = next.is_none() || lines % profile.max_lines.min(2) == 0;
            let certain = |yes: bool| if yes { CERTAIN } else { -CERTAIN };
            tokens[index].after =
                Gap { odds: certain(breaks), cue_odds: if breaks { certain(ends_cue) } else { 0.0 }, ..Gap::default() };
        }
    }
}
