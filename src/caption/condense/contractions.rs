//! Shorter ways to write the same thing: figures, symbols, initials, and the language's table.

use super::Offer;
use super::draft::{Draft, span};
use crate::text::language::Phrases;
use crate::text::words::{self, NO_BREAK_SPACE};

const FIGURES: f32 = 0.5;
const SHORTER: f32 = 1.2;
const INITIAL: f32 = 3.0;
/// In words. A longer question must say that it is one before its last cue.
const LONGEST_BARE_QUESTION: usize = 12;
/// Under this, a number saves little in figures, and reads worse.
const LEAST_IN_FIGURES: u32 = 3;

/// `kept` is what is left of one sentence.
pub fn offer(draft: &Draft, kept: &[usize], offers: &mut Vec<Offer>) {
    let mut at = 0;
    while at < kept.len() {
        let (previous, rest) = (at.checked_sub(1).map(|at| kept[at]), &kept[at..]);
        let found =
            number(draft, rest).or_else(|| name(draft, previous, rest)).or_else(|| shorter(draft, &kept[..at], rest));
        let (length, text, cost) = found.unwrap_or((1, String::new(), 0.0));
        let words = &rest[..length];
        if !text.is_empty() && span(words).len() == length {
            offers.push(Offer { tokens: span(words), text: Some(text), cost });
        }
        at += length;
    }
}

/// How many words it covers, what stands for them, and the cost. No text: these words are to be left as they are.
type Found = Option<(usize, String, f32)>;

fn shorter(draft: &Draft, before: &[usize], words: &[usize]) -> Found {
    let lists = &draft.language.condensing;
    let bare = |index: &usize| draft.bare[*index].as_str();
    // "Aussi" at the start of a sentence means "therefore".
    let listed = reworded(draft, &lists.shorter, words)
        .filter(|found| !before.is_empty() || found.0 > 1 || draft.class(words[0]) != "ADV");
    // "Vingt deuxième" is one ordinal, and "un dixième" a fraction.
    let follows_number = before.last().is_some_and(|&index| draft.is_number(index));
    let listed = listed.filter(|found| !(follows_number && found.1.starts_with(|c: char| c.is_ascii_digit())));
    let asks = before.iter().all(|&index| !draft.is_content(index))
        && words.len() <= LONGEST_BARE_QUESTION
        && draft.marks_after(words[words.len() - 1]).contains('?');
    let question = || {
        reworded(draft, &lists.question_openers, words)
            .filter(|_| asks && before.last().is_none_or(|&index| draft.marks_after(index) == ","))
    };
    // Not "c'est parce que", "pas parce que", "surtout parce que", "parce que merveilleux", or "parce que… et que".
    let is_plain_cause = |found: &(usize, String)| {
        let frames =
            |index: &usize| draft.is_negation(*index) || draft.is_qualifier(*index) || bare(index).starts_with("c'");
        let has_subject = found.1.contains(' ') || words.get(found.0).is_some_and(|&next| draft.is_subject(next));
        let goes_on = words.windows(2).any(|pair| {
            draft.class(pair[0]) == "CCONJ" && ["qu", "parce"].iter().any(|start| bare(&pair[1]).starts_with(start))
        });
        before.len() > 2
            && draft.is_content(before[before.len() - 1])
            && !before.iter().rev().take(12).any(frames)
            && has_subject
            && !goes_on
    };
    let (length, text) =
        listed.or_else(question).or_else(|| reworded(draft, &lists.causes, words).filter(is_plain_cause))?;
    let text = if words::is_capitalised(&draft.tokens[words[0]].text) { words::capitalised(&text) } else { text };
    (!draft.is_name(words[0])).then_some((length, text, SHORTER))
}

/// How many of `words` one of `phrases` covers, and their new text. The phrase may end in an elision: "afin d'être".
fn reworded(draft: &Draft, phrases: &Phrases, words: &[usize]) -> Option<(usize, String)> {
    let written = |index: usize| words::parts(&draft.tokens[index].text).1;
    if let Some((phrase, text)) = draft.phrase(phrases, words) {
        // With no text of its own, the phrase gives way to the word after it.
        let next = words.get(phrase.len()).filter(|&&next| written(next).len() == draft.tokens[next].text.len());
        return if text.is_empty() {
            next.map(|&next| (phrase.len() + 1, written(next).into()))
        } else {
            Some((phrase.len(), text.into()))
        };
    }
    let plain =
        words.iter().take(Phrases::MOST_WORDS - 1).take_while(|&&index| draft.marks_after(index).is_empty()).count();
    (0..=plain.min(words.len() - 1)).find_map(|last| {
        let (elided, rest) = written(words[last]).split_once(['\'', '’'])?;
        let whole = format!("{}e", elided.to_lowercase());
        let spelt_out = words[..last].iter().map(|&index| draft.bare[index].as_str()).chain([whole.as_str()]);
        let (_, text) = phrases.opening(spelt_out).filter(|found| found.0 == last + 1)?;
        let (start, end) = text.split_at(text.rfind(' ').map_or(0, |space| space + 1));
        let text = match draft.language.elision(end, &rest.to_lowercase()) {
            Some(form) => format!("{start}{form}{rest}"),
            None => format!("{text} {rest}").trim_start().into(),
        };
        Some((last + 1, text))
    })
}

fn name(draft: &Draft, previous: Option<usize>, words: &[usize]) -> Found {
    let lists = &draft.language.condensing;
    let &[first, next, ..] = words else { return None };
    if !draft.marks_after(first).is_empty() || !words::is_capitalised(&draft.tokens[next].text) {
        return None;
    }
    if let Some((_, title)) = draft.phrase(&lists.before_name, words) {
        return Some((1, title.into(), SHORTER));
    }
    let is_first_name = |index: usize| draft.bare[index].split('-').all(|part| lists.first_names.has(part));
    let is_namesake = |previous: usize| {
        let bare = draft.language.unelided(&draft.bare[previous]);
        draft.marks_after(previous).is_empty()
            && (lists.namesakes.has(bare) || draft.language.determiners.has(bare) || draft.is_name(previous))
    };
    // "Louis XIV" and "Jean Paul" have no surname.
    let is_surname =
        draft.tokens[next].text.contains(char::is_lowercase) && !is_first_name(next) && !draft.is_number(next);
    let (_, written, _) = words::parts(&draft.tokens[first].text);
    let initials = written.split('-').filter_map(|part| part.chars().next()).map(|letter| format!("{letter}."));
    let fits = is_first_name(first) && written.starts_with(char::is_uppercase) && is_surname;
    (fits && !previous.is_some_and(is_namesake)).then(|| (1, initials.collect::<Vec<_>>().join("-"), INITIAL))
}

fn number(draft: &Draft, words: &[usize]) -> Found {
    let lists = &draft.language.condensing;
    let in_figures = draft.bare[words[0]].bytes().all(|byte| byte.is_ascii_digit() || byte == b',');
    let (mut length, mut text) = if in_figures && !draft.bare[words[0]].is_empty() {
        (1, draft.bare[words[0]].clone())
    } else {
        let (length, value) = in_letters(draft, words)?;
        match value.filter(|&value| value >= LEAST_IN_FIGURES || length > 1) {
            Some(value) => (length, figures(value)),
            // Its unit stays in letters too: "un pour cent" is not "un pour 100".
            None => {
                let unit = draft.phrase(&lists.after_number, &words[length..]).map_or(0, |found| found.0.len());
                return Some((length + unit, String::new(), 0.0));
            }
        }
    };
    let runs_on = |length: usize| draft.marks_after(words[length - 1]).is_empty();
    let Some((unit, symbol)) = draft.phrase(&lists.after_number, &words[length..]).filter(|_| runs_on(length)) else {
        return (!in_figures).then_some((length, text, FIGURES));
    };
    length += unit.len();
    text.push_str(symbol);
    // "Vingt heures trente" is 20h30, and "deux euros cinquante" is best left alone.
    if let Some((more, value)) = in_letters(draft, &words[length..]).filter(|_| runs_on(length)) {
        length += more;
        let counts_something = runs_on(length) && words.get(length).is_some_and(|&next| draft.class(next) == "NOUN");
        match value.filter(|&value| value < 60 && symbol == "h" && !counts_something) {
            Some(minutes) => text.push_str(&format!("{minutes:02}")),
            None => text.clear(),
        }
    }
    Some((length, text, FIGURES))
}

/// The run of number words that opens `words`, and its value if it is surely one cardinal.
fn in_letters(draft: &Draft, words: &[usize]) -> Option<(usize, Option<u32>)> {
    let table = &draft.language.condensing.values;
    let values =
        |index: usize| draft.bare[index].split('-').map(|part| table.get(part).copied()).collect::<Option<Vec<_>>>();
    let (mut run, mut length) = (Vec::new(), 0);
    for (place, &index) in words.iter().enumerate() {
        let Some(values) = values(index) else { break };
        // "Et" joins only "un" and "onze" to their tens.
        let joins = run.last().is_some_and(|tens| (20..100).contains(tens))
            && words
                .get(place + 1)
                .and_then(|&next| table.get(&draft.bare[next]))
                .is_some_and(|next| [1, 11].contains(next));
        if values == [0] && !joins {
            break;
        }
        run.extend(values.into_iter().filter(|&value| value > 0));
        length += 1;
        if !draft.marks_after(index).is_empty() {
            break;
        }
    }
    let own = words.get(..length).filter(|own| !own.is_empty())?;
    // "Neuf" can mean new, "Trois Mousquetaires" is a title, "vingt et unième" an ordinal, "trois quarts" a fraction.
    let ordinal = words[length..].iter().take(2).any(|&next| draft.bare[next].contains("ième"));
    let fraction = length == 1 && words.get(1).is_some_and(|&next| draft.is_qualifier(next));
    let is_sure = !ordinal
        && !fraction
        && !own.iter().any(|&index| draft.is_name(index))
        && (length > 1 || draft.class(own[0]) == "NUM");
    Some((length, cardinal(&run).filter(|_| is_sure)))
}

/// `None` unless the values follow one another as French has them: "deux trois" is two numbers.
fn cardinal(values: &[u32]) -> Option<u32> {
    let (mut thousands, mut group) = (0, 0);
    for &value in values {
        let below_hundred = group % 100;
        match value {
            1000 if thousands == 0 && group != 1 && group < 1000 => (thousands, group) = (group.max(1) * 1000, 0),
            100 if group != 1 && group < if thousands == 0 { 20 } else { 10 } => group = group.max(1) * 100,
            20 if below_hundred == 4 => group += 76,
            1..100 if below_hundred == 0 => group += value,
            10..20 if matches!(below_hundred, 60 | 80) => group += value,
            1..10 if below_hundred % 10 == 0 && (below_hundred != 10 || value >= 7) => group += value,
            _ => return None,
        }
    }
    Some(thousands + group)
}

/// Four figures stay together, since they may be a year.
fn figures(value: u32) -> String {
    if value < 10_000 { value.to_string() } else { format!("{}{NO_BREAK_SPACE}{:03}", value / 1000, value % 1000) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_well_formed_number_has_a_value() {
        assert_eq!(cardinal(&[1000, 4, 100, 4, 20, 12]), Some(1492));
        assert_eq!(cardinal(&[19, 100, 60, 10, 8]), Some(1978));
        assert_eq!(cardinal(&[2, 100, 1000, 20, 1]), Some(200_021));
        for two_numbers in [&[2, 3][..], &[20, 20], &[10, 2], &[30, 15], &[1, 100], &[2, 1000, 3, 1000]] {
            assert_eq!(cardinal(two_numbers), None, "{two_numbers:?}");
        }
    }
}
