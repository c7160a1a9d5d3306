//! The verifier's guards on the sentence as a whole: it stays the same sentence, and reads well across the edit.

use std::ops::Range;

use super::{REPEAT_REACH, Verifier};
use crate::caption::condense::edit::Edit;
use crate::text::language::starts_with_vowel;
use crate::text::words;

/// No edit makes a run of up to this many words come twice, unless it was said twice.
const REPEAT: usize = 6;

impl Verifier<'_> {
    /// Whether a question would read as a statement, because it loses its "est-ce que" far from any question mark. Or
    /// whether it would ask something else, because it loses its opening verb: "[Vous voyez] où on en est ?"
    pub(super) fn changes_question(&self, edit: &Edit) -> bool {
        let (speech, openers) = (self.speech, &self.speech.language.condensing.question_openers);
        let (mut before, after) = self.around(&edit.tokens);
        let is_asked = after.take(REPEAT_REACH).any(|index| speech.marks_after(index).contains('?'));
        if edit.tokens.clone().any(|index| openers.has(speech.stem(index))) {
            return !is_asked && !edit.text.contains('-');
        }
        let is_verb = |index: usize| speech.analyses[index].class == "VERB" && speech.analyses[index].restart < 0.5;
        let opens = before.next().is_none() && speech.marks_after(edit.tokens.end - 1).is_empty();
        is_asked && opens && edit.text.is_empty() && edit.tokens.clone().any(is_verb)
    }

    /// Whether a drop takes more of the words that tell something than it leaves in their sentence.
    pub(super) fn takes_most_of_sentence(&self, edit: &Edit) -> bool {
        let speech = self.speech;
        let tells = |index: &usize| {
            speech.is_content(*index)
                && speech.analyses[*index].filler + speech.analyses[*index].restart < 0.5
                && !speech.language.condensing.framing_words.has(speech.stem(*index))
        };
        let (before, after) = self.around(&edit.tokens);
        let lost = edit.tokens.clone().filter(tells).count();
        edit.text.is_empty() && before.chain(after).filter(tells).take(lost).count() < lost
    }

    /// Whether a drop takes the sentence's only verb from before the words that complete it: "[Le train arrive] à Nice".
    pub(super) fn takes_only_verb(&self, edit: &Edit) -> bool {
        let speech = self.speech;
        let is_verb = |index: usize| speech.is_verb_or_auxiliary(index);
        let is_frame = |index: usize| speech.language.condensing.framing_words.has(speech.stem(index));
        let (before, after) = self.around(&edit.tokens);
        edit.text.is_empty()
            && speech.marks_after(edit.tokens.end - 1).is_empty()
            && edit.tokens.clone().any(|index| is_verb(index) && !is_frame(index) && !speech.is_noise(index))
            && !before.chain(after).any(is_verb)
    }

    /// Whether the sentence is still the same sentence without the tokens, or is one that may go whole.
    pub(super) fn sentence_survives(&self, tokens: &Range<usize>) -> bool {
        let (speech, sentence) = (self.speech, self.speech.sentence_of(tokens.start));
        let (mut before, mut after) = self.around(tokens);
        let (left, right) = (before.next(), after.next());
        let asks = |index: usize| speech.marks_after(index).contains('?');
        if left.is_some() || right.is_some() {
            // Without its tag, "C'est grave, vous comprenez ?" would ask whether it is.
            return right.is_some()
                || !asks(sentence.end - 1)
                || left.is_some_and(|left| speech.marks_after(left).is_empty());
        }
        let (previous, next) =
            (sentence.start.checked_sub(1), Some(sentence.end).filter(|&end| end < speech.tokens.len()));
        let is_hum = sentence.clone().all(|index| speech.is_noise(index));
        let goes_on = next.is_some_and(|next| {
            !speech.opens_turn[next] && speech.sentence_of(next).any(|i| !self.is_edited[i] && !speech.is_noise(i))
        });
        let is_abandoned =
            speech.marks_after(sentence.end - 1).contains(['…', '~']) || speech.marks_after(sentence.end - 1) == "...";
        let speaker = |index: usize| speech.tokens[index].speaker.as_ref();
        let is_said_over = previous.zip(next).is_some_and(|(previous, next)| {
            speaker(previous).is_some() && speaker(previous) == speaker(next) && !asks(previous)
        });
        !asks(sentence.end - 1) && ((is_hum && is_said_over) || ((is_hum || is_abandoned) && goes_on))
    }

    /// Whether the words that an edit brings together fit: they make no new repeat ("grave, grave"), and need no other
    /// form ("ce ouvrage", "de le").
    pub(super) fn has_clean_seams(&self, edit: &Edit) -> bool {
        let (speech, lists) = (self.speech, &self.speech.language.condensing);
        if edit.tokens.clone().all(|index| speech.is_noise(index)) {
            return true;
        }
        let (before, after) = self.around(&edit.tokens);
        let (mut before, after): (Vec<usize>, Vec<usize>) =
            (before.take(REPEAT).collect(), after.take(REPEAT).collect());
        before.reverse();
        let bare = |indexes: &[usize]| indexes.iter().map(|&index| speech.bare[index].clone()).collect::<Vec<_>>();
        let shown = [bare(&before), words::split(&edit.text).map(words::bare).collect(), bare(&after)].concat();
        let said = [bare(&before), speech.bare[edit.tokens.clone()].to_vec(), bare(&after)].concat();
        let repeats = |words: &[String]| {
            (1..=REPEAT).any(|n| words.windows(2 * n).any(|pair| pair[..n] == pair[n..]))
                || words.windows(3).any(|three| three[0] == three[2] && speech.language.conjunctions.has(&three[1]))
        };
        let fits = |seam: usize, was_next: &str| {
            let Some((left, right)) = seam.checked_sub(1).map(|left| &shown[left]).zip(shown.get(seam)) else {
                return true;
            };
            let left = speech.language.unelided(left);
            // Spelling does not tell whether a word elides before an h.
            let may_elide = right.starts_with('h') && speech.language.elision(left, "a").is_some();
            let sound_changes = starts_with_vowel(right) != starts_with_vowel(was_next) || right.starts_with('h');
            right == was_next
                || !(may_elide
                    || (lists.varies_before_vowel.has(left) && sound_changes)
                    || (lists.fusing.has(left) && lists.fused.has(right)))
        };
        let is_open = before.last().is_none_or(|&left| !speech.marks_after(left).is_empty());
        (edit.is_cleaning() || !repeats(&shown) || repeats(&said))
            && (is_open || fits(before.len(), &speech.bare[edit.tokens.start]))
            && (edit.text.is_empty() || fits(shown.len() - after.len(), ""))
    }
}
