//! The values of a sentence's numbers, so that "twenty-five thousand", "25,000" and "25 000" compare equal.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::language::Language;

/// The values of a text's numbers, in rising order. A decimal gives its two sides. The number 1 is left out, since its
/// word is also an article and a pronoun.
pub fn values(text: &str, language: &Language) -> Vec<u64> {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[0-9]{1,3}(?:[ ,.\u{a0}\u{202f}][0-9]{3})+\b|[0-9]+|\p{L}+|[,.;:]").expect("the pattern is valid")
    });
    let text = text.to_lowercase();
    let pieces: Vec<&str> = PIECE.find_iter(&text).map(|piece| piece.as_str()).collect();
    let (mut found, mut open) = (Vec::new(), None::<Number>);
    for (at, &piece) in pieces.iter().enumerate() {
        let figures: String = piece.chars().filter(char::is_ascii_digit).collect();
        // "Pour cent" and "per cent" are units.
        let is_unit = at > 0 && language.figures.is_symbol(&pieces[at - 1..=at]);
        let Some(value) = figures.parse().ok().or_else(|| language.number_named(piece)).filter(|_| !is_unit) else {
            // "Two hundred and five" and "vingt et un" go on, and "two and three" does not.
            if !(language.figures.is_joiner(piece) && open.as_ref().is_some_and(|number| number.group % 10 == 0)) {
                found.extend(open.take().map(Number::value));
            }
            continue;
        };
        if !(figures.is_empty() && open.as_mut().is_some_and(|number| number.take(value))) {
            // French says "mille" for one thousand.
            let (done, group) = if figures.is_empty() && value >= 1000 { (value, 0) } else { (0, value) };
            found.extend(open.replace(Number { done, group }).map(Number::value));
        }
    }
    found.extend(open.map(Number::value));
    found.retain(|&value| value > 1);
    found.sort_unstable();
    found.dedup();
    found
}

/// A number that is being read: its whole thousands and millions, and what has come since.
struct Number {
    done: u64,
    group: u64,
}

impl Number {
    fn value(self) -> u64 {
        self.done.saturating_add(self.group)
    }

    /// Whether a word of this value goes on with the number.
    fn take(&mut self, value: u64) -> bool {
        let below_hundred = self.group % 100;
        match value {
            1000.. => (self.done, self.group) = (self.done.saturating_add(self.group.max(1).saturating_mul(value)), 0),
            100 if self.group < 100 => self.group = self.group.max(1) * 100,
            20 if below_hundred == 4 => self.group = self.group.saturating_add(76),
            // English says a year in two halves.
            10..100 if self.done == 0 && matches!(self.group, 19 | 20) => self.group = self.group * 100 + value,
            1..100 if below_hundred == 0 => self.group = self.group.saturating_add(value),
            10..20 if matches!(below_hundred, 60 | 80) => self.group = self.group.saturating_add(value),
            1..10 if below_hundred.is_multiple_of(10) => self.group = self.group.saturating_add(value),
            _ => return false,
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_has_one_value_in_words_and_in_figures_in_either_language() {
        for (english, french, expected) in [
            ("twenty-five thousand", "25\u{a0}000", vec![25_000]),
            ("1,500 or 97", "mille cinq cents ou quatre-vingt-dix-sept", vec![97, 1500]),
            ("two hundred and five per cent", "205 pour cent", vec![205]),
            ("2.5 billion", "2,5 milliards", vec![2, 5_000_000_000]),
            ("in nineteen eighty-four", "en 1984", vec![1984]),
            ("one of two and three", "un de deux, trois", vec![2, 3]),
        ] {
            assert_eq!(values(english, Language::of("en")), expected, "{english}");
            assert_eq!(values(french, Language::of("fr")), expected, "{french}");
        }
    }
}
