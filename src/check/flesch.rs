//! Flesch reading ease, with Kandel and Moles's coefficients for French (Buet's thesis, equation 2.3).

use crate::text::language::Language;
use crate::text::words;
use crate::timeline::Cue;

/// The reading ease of the cues, from about 0 (hard) to 100 (easy). `None` if they have no word.
pub fn reading_ease<'a>(cues: impl Iterator<Item = &'a Cue>) -> Option<f64> {
    let french = Language::of("fr");
    let (mut sentences, mut word_count, mut syllable_count, mut is_open) = (0, 0, 0, false);
    for line in cues.flat_map(|cue| &cue.lines) {
        for word in words::split(&line.text()) {
            if word.contains(char::is_alphanumeric) {
                word_count += 1;
                syllable_count += word.to_lowercase().split('-').map(syllables).sum::<usize>().max(1);
                sentences += usize::from(!std::mem::replace(&mut is_open, true));
            }
            is_open &= word.ends_with(char::is_alphanumeric) || !french.ends_sentence(word);
        }
    }
    let words = word_count as f64;
    (word_count > 0).then(|| 207.0 - 1.015 * words / sentences as f64 - 73.6 * syllable_count as f64 / words)
}

/// Counts a French word's syllables as its runs of vowels, leaving out a mute final `e`. A vowel after `é`, or one with
/// a diaeresis, starts a new syllable.
fn syllables(word: &str) -> usize {
    let word = word.trim_matches(|c: char| !c.is_alphabetic());
    let is_vowel = |c| "aeiouyàâäéèêëîïôöùûüÿœæ".contains(c);
    let stem = word.strip_suffix("es").or(word.strip_suffix('e')).unwrap_or(word);
    let stem = if stem.len() < word.len() && (stem.ends_with("qu") || stem.ends_with("gu")) {
        &stem[..stem.len() - 1]
    } else {
        stem
    };
    let previous = std::iter::once(' ').chain(stem.chars());
    let starts = stem
        .chars()
        .zip(previous)
        .filter(|&(c, before)| is_vowel(c) && (!is_vowel(before) || before == 'é' || "ëïü".contains(c)));
    starts.count().max(usize::from(word.contains(is_vowel)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::timeline::Line;

    #[test]
    fn syllables_are_counted_as_spoken() {
        let words = ["le", "table", "politique", "aujourd'hui", "année", "réalité", "naïve", "eaux,"];
        assert_eq!(words.map(syllables), [1, 1, 3, 3, 2, 4, 2, 1]);
    }

    #[test]
    fn the_formula_is_kandel_and_moless() {
        let cue =
            Cue { lines: vec![Line::plain("Le chat dort. M. Roy"), Line::plain("le regarde !")], ..Cue::default() };
        // Two sentences, seven words, eight syllables.
        let expected = 207.0 - 1.015 * 7.0 / 2.0 - 73.6 * 8.0 / 7.0;
        assert!((reading_ease([&cue].into_iter()).unwrap() - expected).abs() < 1e-9);
    }
}
