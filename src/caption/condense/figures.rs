//! Proposes numbers in figures, and titles abbreviated. These say exactly the same, which the verifier checks here.

use std::ops::Range;

use super::edit::Edit;
use super::speech::Speech;
use crate::text::words;
use crate::timeline::EditSource;

/// A sentence has all its numbers in figures or none, so one that cannot be written safely leaves the others too.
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
        let is_small = tokens.len() == 1 && text.len() == 1;
        // "Les deux guerres" is no count, and "un" is mostly an article.
        if !(is_small && text.as_str() <= "2") && (tokens.len() > 1 || text != speech.bare[tokens.start]) {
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
/// range, a score or a count ("deux ou trois cents"). After a name it may be a king's, and with a capital it is a title.
fn amount(speech: &Speech, start: usize) -> Option<(Range<usize>, String)> {
    const NEAR: usize = 2;
    let (length, text) = speech.language.figures.read(&speech.unbroken(start))?;
    let (tokens, sentence) = (start..start + length, speech.sentence_of(start));
    let is_name = |index: usize| {
        speech.analyses[index].class == "PROPN"
            || (index > sentence.start && words::is_capitalised(&speech.tokens[index].text))
    };
    let before = start.saturating_sub(NEAR).max(sentence.start)..start;
    let after = tokens.end..(tokens.end + NEAR).min(sentence.end);
    // "Trois millions" is one number, of which only the first word goes into figures.
    let is_multiplier = |index: usize| {
        index == tokens.end
            && speech.language.figures.read(&[speech.stem(index)]).is_none()
            && speech.language.numbers.has(speech.stem(index))
    };
    let is_ordinal_or_fraction =
        |index: usize| speech.language.condensing.fact(speech.stem(index)) == Some(crate::text::language::Fact::Number);
    let is_crowded = before.chain(after.clone()).any(|index| is_number(speech, index) && !is_multiplier(index))
        || after.clone().any(is_ordinal_or_fraction);
    let follows_name = start > sentence.start && speech.marks_after(start - 1).is_empty() && is_name(start - 1);
    let is_sure = length > 1 || is_number(speech, start) && speech.analyses[start].class != "ADJ";
    (is_sure && !is_crowded && !follows_name && !tokens.clone().any(is_name)).then_some((tokens, text))
}

fn is_number(speech: &Speech, index: usize) -> bool {
    speech.analyses[index].class == "NUM" || speech.language.is_number(&speech.bare[index])
}

fn is_spelt_number(speech: &Speech, index: usize) -> bool {
    is_number(speech, index) && !speech.bare[index].contains(char::is_numeric)
}
