//! Mends the habits of Parakeet's writing that would be wrong in a subtitle.

use crate::speech::engine::WindowWord;
use crate::text::language::Language;
use crate::text::words;

/// Parakeet writes a hesitation this way in every language.
const ENGLISH_HESITATION: &str = "uh";

pub fn repair(heard: &mut Vec<WindowWord>, language: &str) {
    heard.retain(|word| language == "en" || words::bare(&word.text) != ENGLISH_HESITATION);
    for next in (0..heard.len()).rev() {
        // In a subtitle, a dash before a word means a new speaker. Parakeet uses it as a comma.
        if let Some(text) = heard[next].text.strip_prefix("- ") {
            heard[next].text = text.into();
            if let Some(before) = heard[..next].last_mut().filter(|before| words::parts(&before.text).2.is_empty()) {
                before.text.push(',');
            }
        }
        if next > 0 && is_hyphenated(&heard[next - 1].text, &heard[next].text, Language::of(language)) {
            let second = heard.remove(next);
            let first = &mut heard[next - 1];
            first.text = format!("{}-{}", first.text, second.text);
            (first.tokens.end, first.samples.end) = (second.tokens.end, second.samples.end);
            first.confidence *= second.confidence;
        }
    }
}

/// Whether the space between two words can only be a hyphen, as in French "a t on".
fn is_hyphenated(left: &str, right: &str, language: &Language) -> bool {
    // A letter that the language knows only as an elided word never stands alone between two words.
    let is_euphonic = |word: &str| word == "t" && language.elisions.has("t");
    let starts_euphonic = right.split_once('-').is_some_and(|(first, _)| is_euphonic(first));
    words::parts(left).2.is_empty() && (is_euphonic(left) && !words::is_capitalised(right) || starts_euphonic)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::speech::engine::text_of;

    #[test]
    fn hyphens_dashes_and_hesitations_come_out_as_french_has_them() {
        let words = ["Pourquoi", "a", "t", "on", "uh", "peur", "- dit", "T", "Rex?"];
        let mut heard = words.map(|text| WindowWord::new(text.into(), "fr", 0..1, 0..1, 1.0)).into();
        repair(&mut heard, "fr");
        assert_eq!(text_of(&heard), "Pourquoi a-t-on peur, dit T Rex?");
    }
}
