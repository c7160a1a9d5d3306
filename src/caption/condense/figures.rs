//! Numbers in figures, and their units as symbols.

use super::Offer;
use super::draft::{Draft, span};
use crate::text::words::NO_BREAK_SPACE;

const FIGURES: f32 = 0.5;

/// `kept` is what is left of one sentence.
pub fn offer(draft: &Draft, kept: &[usize], offers: &mut Vec<Offer>) {
    let mut at = 0;
    while at < kept.len() {
        let (length, text) = number(draft, at.checked_sub(1).map(|at| kept[at]), &kept[at..])
            .or_else(|| ordinal(draft, kept, at))
            .unwrap_or((1, String::new()));
        let tokens = span(&kept[at..at + length]);
        if !text.is_empty() && tokens.len() == length {
            offers.push(Offer { tokens, text: Some(text), cost: FIGURES });
        }
        at += length;
    }
}

/// "Vingt deuxième" is one ordinal, "un dixième" a fraction, and "le Premier ministre" a title.
fn ordinal(draft: &Draft, kept: &[usize], at: usize) -> Option<(usize, String)> {
    let (word, previous) = (kept[at], at.checked_sub(1).map(|at| kept[at]));
    let (_, text) = draft.phrase(&draft.language.condensing.ordinals, &kept[at..=at])?;
    let is_rank = at > 0 && draft.class(word) == "ADJ" && !draft.is_name(word) && !draft.splits_idiom(kept, at..at + 1);
    (is_rank && !previous.is_some_and(|previous| draft.is_number(previous))).then(|| (1, text.into()))
}

/// How many words the number that opens `words` covers, and its figures. No text: they are to be left as they are.
fn number(draft: &Draft, previous: Option<usize>, words: &[usize]) -> Option<(usize, String)> {
    let lists = &draft.language.condensing;
    let in_figures = draft.bare[words[0]].bytes().all(|byte| byte.is_ascii_digit() || byte == b',');
    let (mut length, mut text) = if in_figures && !draft.bare[words[0]].is_empty() {
        (1, draft.bare[words[0]].clone())
    } else {
        let (length, value) = in_letters(draft, words)?;
        // "Un" is mostly an article, and "les deux guerres" is no count.
        let counts_something = words.get(length).is_some_and(|&next| draft.class(next) == "NOUN")
            && draft.marks_after(words[0]).is_empty();
        let is_bare = previous.is_some_and(|previous| !draft.language.determiners.has(&draft.bare[previous]));
        match value.filter(|&value| value > 2 || length > 1 || (value == 2 && is_bare && counts_something)) {
            Some(value) => (length, figures(value)),
            // Its unit stays in letters too: "un pour cent" is not "un pour 100".
            None => {
                let unit = draft.phrase(&lists.after_number, &words[length..]).map_or(0, |found| found.0.len());
                return Some((length + unit, String::new()));
            }
        }
    };
    let runs_on = |length: usize| draft.marks_after(words[length - 1]).is_empty();
    let is_clock_time = previous.is_some_and(|previous| lists.clock_words.has(draft.stem(previous)));
    let fits = |found: &(&[usize], &str)| runs_on(length) && (found.1 != "h" || is_clock_time);
    let Some((unit, symbol)) = draft.phrase(&lists.after_number, &words[length..]).filter(fits) else {
        return (!in_figures).then_some((length, text));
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
    Some((length, text))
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
