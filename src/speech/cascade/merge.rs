//! Merges the second recognition engine's words into the first's: aligns them, settles each disagreement, and keeps the
//! losing reading for review. In this file, `ours` are the first engine's words and `theirs` the second's.
//!
//! The second engine heard only excerpts. The first heard the words in their real context, so its times and punctuation
//! stand wherever its words do.

use std::ops::Range;

use super::select::Excerpt;
use crate::speech::engine::Aided;
use crate::speech::word::{self, Recognised};
use crate::speech::{languages, stitch};
use crate::text::align::{Operation, align};
use crate::text::language::Language;
use crate::text::language::lexicon::Lexicon;
use crate::text::words;
use crate::timeline::{Duration, Time};

/// Two engines' times for one word are no further apart than this.
const SAME_WORD: Duration = Duration::from_millis(1000);
/// The second engine's words may run this far into the silence that was put after an excerpt.
const OVERRUN: Duration = Duration::from_millis(250);
/// The second engine's words win unless their doubt (1 - mean confidence) is over this many times the first's, plus
/// `DOUBT_MARGIN`. Whisper's probabilities are lower than Parakeet's for words that are as often right.
const DOUBT_RATIO: f32 = 1.5;
const DOUBT_MARGIN: f32 = 0.03;
/// Words that only the first engine heard are kept if they have this mean confidence.
const KEPT_ALONE: f32 = 0.6;
/// Words that only the second engine heard are added if their mean confidence is over this.
const ADDED_ALONE: f32 = 0.35;
/// A stock word such as "Merci" is taken for an invention under this confidence.
const SURE_STOCK_WORD: f32 = 0.6;

/// A word of the result, and where each engine has it.
struct Merged {
    word: Recognised,
    first: Option<usize>,
    second: Option<usize>,
}

/// Revises `words` within each of the excerpts, of which the second engine made `other`.
pub fn merge(words: &mut Vec<Recognised>, other: &[Recognised], excerpts: &[Excerpt], language: &str) {
    let within = |words: &[Recognised], times: Range<Time>| {
        let [start, end] = [times.start, times.end].map(|time| words.partition_point(|word| word.middle() < time));
        start..end.max(start)
    };
    for Excerpt { times, core } in excerpts {
        let own = within(words, times.clone());
        let merged =
            merge_excerpt(&words[own.clone()], &other[within(other, times.start..times.end + OVERRUN)], core, language);
        let joins = [own.start, own.start + merged.len()];
        words.splice(own, merged);
        for next in joins.into_iter().filter(|&next| next > 0) {
            if let Some([before, after]) = words.get_mut(next - 1..=next)
                && Language::of(language).ends_sentence(&before.text)
            {
                after.text = words::capitalised(&after.text);
            }
        }
    }
    // The times now come from two engines, so neighbouring words may overlap. Trim each to end before the next.
    for next in (1..words.len()).rev() {
        let limit = words[next].start;
        let word = &mut words[next - 1];
        word.end = word.end.min(limit);
        word.start = word.start.min(word.end);
    }
}

fn merge_excerpt(first: &[Recognised], second: &[Recognised], core: &Range<Time>, language: &str) -> Vec<Recognised> {
    let [first_keys, second_keys] =
        [first, second].map(|side| side.iter().map(|word| words::bare(&word.text)).collect::<Vec<_>>());
    let matches = align(&first_keys, &second_keys).into_iter().filter_map(|edit| match edit {
        Operation::Match(a, b)
            if first[a].start < second[b].end + SAME_WORD && second[b].start < first[a].end + SAME_WORD =>
        {
            Some((a, b))
        }
        _ => None,
    });
    let (mut merged, mut from) = (Vec::new(), (0, 0));
    for (a, b) in matches.chain([(first.len(), second.len())]) {
        let (ours, theirs) = (&first[from.0..a], &second[from.1..b]);
        // The second engine heard the context cut off, so it has no say there.
        let is_context = ours.iter().chain(theirs).all(|word| !core.contains(&word.middle()));
        let (takes_second, settled) = if is_context { (false, ours.to_vec()) } else { settle(ours, theirs, language) };
        merged.extend(settled.into_iter().enumerate().map(|(index, word)| Merged {
            word,
            first: (!takes_second).then_some(from.0 + index),
            second: takes_second.then_some(from.1 + index),
        }));
        if let Some((ours, theirs)) = first.get(a).zip(second.get(b)) {
            merged.push(Merged { word: agreed(ours, theirs), first: Some(a), second: Some(b) });
        }
        from = (a + 1, b + 1);
    }
    note_omissions(&mut merged, [first, second], core, language);
    punctuate(&mut merged, first, second, Language::of(language));
    merged.into_iter().map(|merged| merged.word).collect()
}

/// A word that both engines heard is wrong only if both are.
fn agreed(ours: &Recognised, theirs: &Recognised) -> Recognised {
    let mut word = heard_twice(ours);
    word.confidence = Some(rounded(1.0 - (1.0 - ours.probability()) * (1.0 - theirs.probability())));
    word.language = theirs.language.clone().or_else(|| ours.language.clone());
    word.is_unconfirmed = false;
    word
}

fn heard_twice(word: &Recognised) -> Recognised {
    let mut word = word.clone();
    word.retries = Some(word.retries.unwrap_or(0) + 1);
    word
}

fn rounded(probability: f32) -> f32 {
    (probability * 1000.0).round() / 1000.0
}

/// Whether the second engine wins a disagreement, and the winning words.
fn settle(ours: &[Recognised], theirs: &[Recognised], language: &str) -> (bool, Vec<Recognised>) {
    let (our_text, their_text, lexicon) = (word::text_of(ours), word::text_of(theirs), Lexicon::of(language));
    let has_figures = |text: &str| text.contains(|c: char| c.is_ascii_digit());
    // Parakeet writes some numbers in words, and some hyphens as spaces.
    let is_respelling = (ours.len() != theirs.len() && words::key(&our_text) == words::key(&their_text))
        || (has_figures(&our_text) != has_figures(&their_text)
            && lexicon.sound(&our_text) == lexicon.sound(&their_text));
    let takes_second = match is_respelling {
        true if is_confirmed(ours) => false,
        true if has_figures(&our_text) != has_figures(&their_text) => has_figures(&their_text),
        true => theirs.len() < ours.len(),
        false => second_wins(ours, theirs, language),
    };
    let (won, lost) = if takes_second { (theirs, ours) } else { (ours, theirs) };
    let mut settled: Vec<Recognised> = won.iter().map(heard_twice).collect();
    let is_unconfirmed = !is_respelling && !ours.is_empty() && ours.iter().all(|word| word.is_unconfirmed);
    let mut alternative = (!is_respelling && !is_invention(lost, lexicon)).then(|| word::text_of(lost));
    for (index, word) in settled.iter_mut().enumerate() {
        if won.len() == ours.len() {
            (word.start, word.end) = (ours[index].start, ours[index].end);
        }
        word.is_unconfirmed = is_unconfirmed;
        word.alternative = alternative.as_mut().map(std::mem::take);
        if word.alternative.is_some() && !lost.is_empty() && word.aided != Aided::Confirmed {
            word.confidence = Some(rounded(word.probability() * (1.0 - word::mean_confidence(lost) / 2.0)));
        }
    }
    if !(ours.is_empty() && theirs.is_empty()) {
        tracing::debug!(
            our_text,
            their_text,
            ours = word::mean_confidence(ours),
            theirs = word::mean_confidence(theirs),
            takes_second,
            "settled"
        );
    }
    (takes_second, settled)
}

fn is_confirmed(words: &[Recognised]) -> bool {
    words.iter().any(|word| word.aided == Aided::Confirmed)
}

/// Whether the words are among those that Whisper writes for laughter, applause or music.
fn is_invention(words: &[Recognised], lexicon: &Lexicon) -> bool {
    let texts = || words.iter().map(|word| word.text.as_str());
    let is_stock = texts().all(|text| lexicon.is_stock_word(text)) && word::mean_confidence(words) < SURE_STOCK_WORD;
    !words.is_empty() && (lexicon.is_credit(texts()) || is_stock)
}

fn second_wins(ours: &[Recognised], theirs: &[Recognised], language: &str) -> bool {
    let has_strayed = |words: &[Recognised]| {
        words.iter().any(|word| word.language.is_some() || languages::is_foreign(&word.text, language))
    };
    if is_confirmed(ours) != is_confirmed(theirs) {
        return is_confirmed(theirs);
    }
    if is_invention(theirs, Lexicon::of(language)) {
        return false;
    }
    // Only the second engine can tell which language is spoken.
    if !ours.is_empty() && !theirs.is_empty() {
        let (is_tagged, has_followed) = (theirs.iter().any(|word| word.language.is_some()), has_strayed(theirs));
        if has_strayed(ours) && !has_followed || is_tagged && !has_strayed(ours) {
            return true;
        }
    }
    match (ours, theirs) {
        (_, []) => word::mean_confidence(ours) < KEPT_ALONE,
        ([], _) => word::mean_confidence(theirs) > ADDED_ALONE,
        _ => 1.0 - word::mean_confidence(theirs) < DOUBT_RATIO * (1.0 - word::mean_confidence(ours)) + DOUBT_MARGIN,
    }
}

/// Where one engine's words were dropped with nothing in their place, keeps them for review: the word before the gap
/// gets an `alternative` made of itself and those words.
fn note_omissions(merged: &mut [Merged], sides: [&[Recognised]; 2], core: &Range<Time>, language: &str) {
    for next in 1..merged.len() {
        let (before, after) = (&merged[next - 1], &merged[next]);
        let (Some(a), Some(b), Some(c), Some(d)) = (before.first, after.first, before.second, after.second) else {
            continue;
        };
        let omitted = if a + 1 < b { &sides[0][a + 1..b] } else { &sides[1][c + 1..d] };
        if omitted.iter().any(|word| core.contains(&word.middle())) && !is_invention(omitted, Lexicon::of(language)) {
            let word = &mut merged[next - 1].word;
            word.alternative = Some(format!("{} {}", word.text, word::text_of(omitted)));
        }
    }
}

/// Takes the punctuation and the capital at each boundary from an engine that has both of its words side by side.
fn punctuate(merged: &mut [Merged], first: &[Recognised], second: &[Recognised], language: &Language) {
    let follows = |before: Option<usize>, after: Option<usize>| {
        after.filter(|&after| before.is_some_and(|before| before + 1 == after))
    };
    for next in 1..merged.len() {
        let [before, after] = merged.get_disjoint_mut([next - 1, next]).expect("both are in range");
        if follows(before.first, after.first).is_none()
            && let Some(index) = follows(before.second, after.second)
        {
            before.word.text = with_ending(&before.word.text, &second[index - 1].text);
            after.word.text = with_capital(&after.word.text, &second[index].text);
        }
        if language.ends_sentence(&before.word.text) {
            after.word.text = words::capitalised(&after.word.text);
        }
    }
    // The second engine cannot know how the excerpt joins what comes before and after it.
    if let Some((merged, ours)) = merged.first_mut().filter(|merged| merged.first.is_none()).zip(first.first()) {
        merged.word.text = with_capital(&merged.word.text, &ours.text);
    }
    if let Some((merged, ours)) = merged.last_mut().filter(|merged| merged.first.is_none()).zip(first.last())
        && merged.word.start < ours.end
    {
        merged.word.text = with_ending(&merged.word.text, &ours.text);
    }
}

/// `word` with the punctuation that follows `model`. A sign such as `%` is part of the word.
fn with_ending(word: &str, model: &str) -> String {
    let is_punctuation = |c: char| ".,;:?!… \u{a0}".contains(c);
    [word.trim_end_matches(is_punctuation), &model[model.trim_end_matches(is_punctuation).len()..]].concat()
}

/// `word` with a capital if `model` has one, and otherwise without.
fn with_capital(word: &str, model: &str) -> String {
    if words::is_capitalised(model) { words::capitalised(word) } else { stitch::uncapitalised(word) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::speech::word::said;

    /// The merged words, each with its other reading in braces. The first and the last word are only context.
    fn merged(first: &str, second: &str) -> String {
        let mut words = said(0.0, first);
        let times = word::span(&words);
        let core = words[0].end..words[words.len() - 1].start;
        merge(&mut words, &said(0.0, second), &[Excerpt { times, core }], "fr");
        assert!(words.windows(2).all(|pair| pair[0].end <= pair[1].start));
        let shown = |word: &Recognised| {
            word.text.clone() + &word.alternative.as_ref().map_or(String::new(), |other| format!("{{{other}}}"))
        };
        words.iter().map(shown).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn the_surer_reading_wins_and_the_other_is_kept() {
        assert_eq!(
            merged("il voit un vers/0.4 plein ici", "Il voit un verre/0.8 plein ici."),
            "il voit un verre{vers} plein ici"
        );
        assert_eq!(
            merged("il voit un verre plein ici", "Il voit un vers/0.4 plein ici."),
            "il voit un verre{vers} plein ici"
        );
        assert_eq!(
            merged("il a pris/0.3 le train hier", "il a appris/0.2 train hier"),
            "il a pris{appris} le{} train hier"
        );
    }

    #[test]
    fn the_edge_of_an_excerpt_gives_no_capital_no_full_stop_and_no_word() {
        assert_eq!(merged("avec/0.3 le train de nuit/0.3", "Et le train de Nîmes."), "avec le train de nuit");
    }

    #[test]
    fn a_hole_is_filled_with_its_punctuation() {
        assert_eq!(
            merged("Il part _ _ demain matin", "Il part. Elle vient demain matin."),
            "Il part. Elle{} vient{} demain matin"
        );
    }

    #[test]
    fn a_word_that_loses_to_nothing_is_offered_with_its_neighbour() {
        assert_eq!(merged("elle ne/0.2 vient plus ici", "elle _ vient plus ici"), "elle{elle ne} vient plus ici");
    }

    #[test]
    fn english_gives_way_to_french_and_a_credit_to_anything() {
        assert_eq!(
            merged("mais voici the train de nuit", "mais voici le/0.4 train de nuit"),
            "mais voici le{the} train de nuit"
        );
        assert_eq!(merged("Au revoir. _ _ Bonsoir.", "Au revoir. Sous-titrage Dupont Bonsoir."), "Au revoir. Bonsoir.");
    }

    #[test]
    fn figures_and_hyphens_are_no_disagreement() {
        assert_eq!(
            merged("il a vingt six ans, peut être moins", "il a 26/0.5 _ ans, peut-être/0.5 _ moins"),
            "il a 26 ans, peut-être moins"
        );
    }
}
