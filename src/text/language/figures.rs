//! Reads a number that is spelt out, and writes it in figures with its unit as a symbol.

use std::collections::HashMap;

use serde::Deserialize;

use super::Phrases;
use crate::text::words::NO_BREAK_SPACE;

/// The fields are explained in `config/languages/fr.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Figures {
    joiner: String,
    decimal_word: String,
    decimal_mark: String,
    hours: (String, String),
    symbols: Phrases,
    values: HashMap<String, u32>,
}

impl Figures {
    pub fn is_joiner(&self, bare: &str) -> bool {
        bare == self.joiner
    }

    /// Whether the bare (lower-case, unpunctuated) `words` are the name of a unit.
    pub fn is_symbol(&self, words: &[&str]) -> bool {
        self.symbols.opening(words.iter().copied()).is_some_and(|(length, _)| length == words.len())
    }

    /// Reads the amount at the start of the bare `words`. Returns how many words it takes, and its form in figures.
    pub fn read(&self, words: &[&str]) -> Option<(usize, String)> {
        let is_in_figures = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
        let (mut length, mut text) = match words.first()? {
            first if is_in_figures(first) => (1, first.to_string()),
            _ => self.cardinal(words).map(|(length, value)| (length, grouped(value)))?,
        };
        let next = words.get(length).copied();
        if next == Some(&self.decimal_word) {
            let zeros = words[length + 1..].iter().take_while(|word| self.values.get(**word) == Some(&0)).count();
            let (more, decimals) = self.cardinal(&words[length + 1 + zeros..])?;
            text += &format!("{}{}{decimals}", self.decimal_mark, "0".repeat(zeros));
            length += 1 + zeros + more;
        } else if next == Some(&self.hours.0)
            && let Some((more, minutes)) = self.cardinal(&words[length + 1..]).filter(|found| found.1 < 60)
        {
            return Some((length + 1 + more, format!("{text}{}{minutes:02}", self.hours.1)));
        }
        let (more, symbol) = self.symbols.opening(words[length..].iter().copied()).unwrap_or_default();
        Some((length + more, text + symbol))
    }

    /// The run of number words that opens `words`, and its value. `None` unless the whole run is one cardinal.
    fn cardinal(&self, words: &[&str]) -> Option<(usize, u32)> {
        let parts = |word: &str| -> Option<Vec<u32>> {
            word.split('-').filter(|part| *part != self.joiner).map(|part| self.values.get(part).copied()).collect()
        };
        let (mut values, mut length) = (Vec::new(), 0);
        while let Some(found) = words.get(length).and_then(|word| parts(word)) {
            let joins = values.last().is_some_and(|tens| (20..80).contains(tens))
                && words.get(length + 1).and_then(|next| self.values.get(*next)).is_some_and(|&n| n == 1 || n == 11);
            if found.is_empty() && !joins {
                break;
            }
            values.extend(found);
            length += 1;
        }
        Some((length, value_of(&values)?))
    }
}

/// The value of a run of number words, or `None` if French would not read them as one number, as with "deux trois".
fn value_of(values: &[u32]) -> Option<u32> {
    if let [alone] = values {
        return Some(*alone);
    }
    let (mut thousands, mut group) = (0, 0);
    for &value in values {
        let below_hundred = group % 100;
        match value {
            1000 if thousands == 0 && group != 1 && group < 1000 => (thousands, group) = (group.max(1) * 1000, 0),
            100 if group != 1 && group < if thousands == 0 { 20 } else { 10 } => group = group.max(1) * 100,
            // "Quatre-vingt": the 4 that was already added becomes 80.
            20 if below_hundred == 4 => group += 76,
            1..100 if below_hundred == 0 => group += value,
            10..20 if matches!(below_hundred, 60 | 80) => group += value,
            1..10 if below_hundred % 10 == 0 && (below_hundred != 10 || value >= 7) => group += value,
            _ => return None,
        }
    }
    (!values.is_empty()).then_some(thousands + group)
}

/// Writes a number with a space before its last three figures. Four figures stay together, since they may be a year.
fn grouped(value: u32) -> String {
    if value < 10_000 { value.to_string() } else { format!("{}{NO_BREAK_SPACE}{:03}", value / 1000, value % 1000) }
}

#[cfg(test)]
mod tests {
    use crate::text::language::Language;

    fn read(said: &str) -> Option<(usize, String)> {
        let read = Language::of("fr").figures.read(&said.split(' ').collect::<Vec<_>>());
        read.map(|(length, text)| (length, text.replace('\u{a0}', " ")))
    }

    #[test]
    fn an_amount_is_read_with_its_decimals_and_its_unit() {
        for (said, length, written) in [
            ("mille quatre cent quatre-vingt-douze", 4, "1492"),
            ("dix-neuf cent soixante-dix-huit", 3, "1978"),
            ("deux cent mille vingt et un habitants", 6, "200 021"),
            ("trente et quarante", 1, "30"),
            ("deux virgule soixante-quinze pour cent", 5, "2,75 %"),
            ("zéro virgule zéro cinq", 4, "0,05"),
            ("vingt heures cinq", 3, "20h05"),
            ("huit heures de route", 1, "8"),
            ("12 euros", 2, "12 €"),
        ] {
            assert_eq!(read(said), Some((length, written.into())), "{said}");
        }
    }

    #[test]
    fn two_numbers_in_a_row_are_not_one() {
        for said in
            ["deux trois", "vingt vingt", "dix deux", "trente quinze", "un cent", "deux mille trois mille", "et"]
        {
            assert_eq!(read(said), None, "{said}");
        }
    }
}
