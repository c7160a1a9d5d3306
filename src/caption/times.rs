//! Makes any word times usable: in order, inside the programme, and of a length that speech can have.

use crate::text::language::Language;
use crate::text::words;
use crate::timeline::{CueKind, Duration, Time, Word};

/// No word takes longer to say than this, plus `LONGEST_LETTER` for each of its letters.
const LONGEST_WORD: Duration = Duration::from_millis(1500);
const LONGEST_LETTER: Duration = Duration::from_millis(150);

/// Repairs the words' times. Their order is trusted over their times, and afterwards no word overlaps the next.
pub fn repair(words: &mut [Word], duration: Option<Duration>, language: &Language) {
    let end = duration.map(|duration| Time::ZERO + duration);
    for word in words.iter_mut() {
        word.start = word.start.max(Time::ZERO);
    }
    let trusted = longest_rising(words, end);
    let mut previous = None;
    for next in trusted.into_iter().map(Some).chain([None]) {
        place_between(words, previous, next);
        previous = next;
    }
    for index in 0..words.len() {
        let next_start = words.get(index + 1).map(|next| next.start);
        let opens = index == 0 || language.ends_sentence(&words[index - 1].text);
        let word = &mut words[index];
        let stated_end = word.end;
        word.end = next_start.map_or(word.end, |next| word.end.min(next)).max(word.start);
        let longest = longest(word);
        if word.end - word.start > longest && word.style.is_none_or(|style| style.kind == CueKind::Speech) {
            // A recogniser stretches a sentence's first word back over the silence before it.
            let leads_on =
                next_start.is_some_and(|next| next - word.end < LONGEST_WORD && stated_end - next < LONGEST_WORD);
            if opens && leads_on && !language.ends_sentence(&word.text) {
                word.start = word.end - longest / 4;
            } else {
                word.end = word.start + longest;
            }
        }
    }
}

fn longest(word: &Word) -> Duration {
    LONGEST_WORD + LONGEST_LETTER * words::width(&word.text) as i64
}

/// The indices of the longest sequence of words whose starts are in order. Words that start long after the programme's
/// end are left out, unless there are so many that the stated end must be wrong.
fn longest_rising(words: &[Word], end: Option<Time>) -> Vec<usize> {
    // A word is late if it starts over a minute after the end. The end is wrong if over about a tenth of them are.
    let is_late = |word: &Word| end.is_some_and(|end| word.start > end + LONGEST_WORD * 40);
    let ends_early = words.iter().filter(|word| is_late(word)).count() * 10 > words.len() + 10;
    let mut tails: Vec<usize> = Vec::new();
    let mut before = vec![None; words.len()];
    for (index, word) in words.iter().enumerate().filter(|(_, word)| ends_early || !is_late(word)) {
        let length = tails.partition_point(|&tail| words[tail].start <= word.start);
        before[index] = length.checked_sub(1).map(|last| tails[last]);
        match tails.get_mut(length) {
            Some(tail) => *tail = index,
            None => tails.push(index),
        }
    }
    let mut rising: Vec<usize> = std::iter::successors(tails.last().copied(), |&index| before[index]).collect();
    rising.reverse();
    rising
}

/// Times the words between two trusted ones, at a usual pace of speech and next to a trusted neighbour.
fn place_between(words: &mut [Word], previous: Option<usize>, next: Option<usize>) {
    const USUAL_WORD: Duration = Duration::from_millis(300);
    let strays = previous.map_or(0, |index| index + 1)..next.unwrap_or(words.len());
    if strays.is_empty() {
        return;
    }
    let usual = USUAL_WORD * strays.len() as i64;
    let limit = next.map(|index| words[index].start);
    let from = match previous.map(|index| &words[index]) {
        Some(word) => word.end.clamp(word.start, word.start + longest(word)),
        None => limit.map_or(Time::ZERO, |limit| (limit - usual).max(Time::ZERO)),
    };
    let until = limit.map_or(from + usual, |limit| limit.min(from + usual));
    let (from, each) = (from.min(until), (until - from.min(until)) / strays.len() as i64);
    for (place, word) in words[strays].iter_mut().enumerate() {
        word.start = from + each * place as i64;
        word.end = word.start + each;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repaired(words: &[(&str, f64, f64)]) -> Vec<(f64, f64)> {
        let mut words: Vec<_> =
            words.iter().map(|&(text, start, end)| Word::new(text, start.into(), end.into())).collect();
        repair(&mut words, None, Language::of("fr"));
        words.iter().map(|word| (word.start.seconds(), word.end.seconds())).collect()
    }

    #[test]
    fn one_wild_time_moves_no_other_word() {
        let times = repaired(&[("a", 1.0, 1.2), ("b", 1800.0, 1801.0), ("c", 2.0, 1.0), ("d", 2.5, 1800.0)]);
        assert_eq!(times, [(1.0, 1.2), (1.2, 1.5), (2.0, 2.0), (2.5, 4.15)]);
    }

    #[test]
    fn a_first_word_stretched_over_silence_keeps_its_end() {
        assert_eq!(repaired(&[("Il", 0.0, 13.2), ("pleut.", 13.2, 13.6)]), [(12.75, 13.2), (13.2, 13.6)]);
    }
}
