//! Proposes edits that write numbers in figures and abbreviate titles ("monsieur" to "M."). These lose no meaning, so
//! the verifier spares them its checks on meaning and grammar once `is_exact` has recognised them.

use std::ops::Range;

use super::edit::Edit;
use super::speech::Speech;
use crate::text::language::Fact;
use crate::text::words;
use crate::timeline::EditSource;

/// The edits that put a sentence's numbers in figures. If one number cannot be converted safely there are none, so that
/// the sentence does not mix the two styles.
pub fn numbers(speech: &Speech, sentence: Range<usize>) -> Vec<Edit> {
    let (mut edits, mut index) = (Vec::new(), sentence.start);
    while index < sentence.end {
        let Some((tokens, text)) = amount(speech, index) else {
            if is_spelt_number(speech, index) && speech.language.figures.read(&[speech.stem(index)]).is_some() {
                return Vec::new();
            }
            index += 1;
            continue;
        };
        index = tokens.end;
        // A small number stays in words unless it measures something: "3 ans", but "les trois guerres".
        let is_measure = speech.unbroken(tokens.start).get(1).is_some_and(|next| speech.language.units.has(next));
        let is_small = text.len() == 1 && (text == "1" || !is_measure);
        if !is_small && (tokens.len() > 1 || text != speech.bare[tokens.start]) {
            edits.push(Edit::new(EditSource::Figures, tokens, text));
        }
    }
    edits
}

pub fn title(speech: &Speech, index: usize) -> Option<Edit> {
    let (tokens, short) = speech.phrase(&speech.language.condensing.titles, index)?;
    let name_follows = speech.unbroken(index).len() > 1 && words::is_capitalised(&speech.tokens[index + 1].text);
    name_follows.then(|| Edit::new(EditSource::Title, tokens, short))
}

/// Whether an edit only writes its words in another form.
pub fn is_exact(speech: &Speech, edit: &Edit) -> bool {
    let title = title(speech, edit.tokens.start).map(|title| (title.tokens, title.text));
    title
        .or_else(|| amount(speech, edit.tokens.start))
        .is_some_and(|(tokens, text)| tokens == edit.tokens && text == edit.text)
}

/// The amount that opens at a token, unless its figures could mislead. Beside another number, it may be part of a
/// range, a score or a count ("deux ou trois cents"). After a name it may be a king's, after a unit it is the end of
/// a measure ("un mètre quarante"), and with a capital it is a title.
fn amount(speech: &Speech, start: usize) -> Option<(Range<usize>, String)> {
    const NEAR: usize = 2;
    let (length, text) = speech.language.figures.read(&speech.unbroken(start))?;
    let (tokens, sentence) = (start..start + length, speech.sentence_of(start));
    let is_name = |index: usize| {
        speech.analyses[index].class == "PROPN"
            || (index > sentence.start && words::is_capitalised(&speech.tokens[index].text))
    };
    // A month stands between two numbers that are plainly apart: "six mars deux mille dix".
    let is_date = |index: usize| speech.language.condensing.fact(speech.stem(index)) == Some(Fact::Date);
    let before = (sentence.start..start).rev().take(NEAR).take_while(|&index| !is_date(index));
    let after = (tokens.end..sentence.end).take(NEAR).take_while(|&index| !is_date(index));
    // "Trois millions" is one number, of which only the first word goes into figures.
    let is_multiplier = |index: usize| {
        index == tokens.end
            && speech.language.figures.read(&[speech.stem(index)]).is_none()
            && speech.language.numbers.has(speech.stem(index))
    };
    let is_fraction = |index: usize| {
        !tokens.contains(&index) && speech.language.condensing.fact(speech.stem(index)) == Some(Fact::Number)
    };
    let is_crowded = before.chain(after).any(|index| is_number(speech, index) && !is_multiplier(index))
        || (start.saturating_sub(1).max(sentence.start)..(tokens.end + 2 * NEAR).min(sentence.end)).any(is_fraction);
    let goes_on = start > sentence.start
        && speech.marks_after(start - 1).is_empty()
        && (is_name(start - 1) || (speech.language.units.has(speech.stem(start - 1)) && !is_date(start - 1)));
    // One word alone must count the noun after it: "tout neuf" and "un sur dix" do not.
    let counts = || {
        let is_noun = |head: usize| head > start && matches!(speech.analyses[head].class.as_str(), "NOUN" | "NUM");
        let is_counted =
            |next: &&str| speech.language.units.has(next) || speech.analyses[start].head.is_some_and(is_noun);
        is_number(speech, start) && speech.unbroken(start).get(1).is_some_and(is_counted)
    };
    let is_sure = length > 1 || counts();
    (is_sure && !is_crowded && !goes_on && !tokens.clone().any(is_name)).then_some((tokens, text))
}

fn is_number(speech: &Speech, index: usize) -> bool {
    speech.analyses[index].class == "NUM" || speech.language.is_number(&speech.bare[index])
}

fn is_spelt_number(speech: &Speech, index: usize) -> bool {
    is_number(speech, index) && !speech.bare[index].contains(char::is_numeric)
}
