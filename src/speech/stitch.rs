//! Joins the words of consecutive windows, the overlapping pieces of sound that an engine recognises one by one. No
//! word must be lost or doubled in the overlap, and a sentence that crosses it must gain no full stop or capital.

use super::word::Recognised;
use crate::text::language::Language;
use crate::text::words;
use crate::timeline::{Duration, Time};

/// Two windows' times for one word are no further apart than this.
const SAME_WORD: Duration = Duration::from_millis(600);

/// Adds the words of the window that starts at `cut`. The last of `all` may lie beyond the cut.
pub fn append(all: &mut Vec<Recognised>, mut new: Vec<Recognised>, cut: Time, language: &Language) {
    let overlap = all.iter().rposition(|word| word.end + SAME_WORD < cut).map_or(0, |before| before + 1);
    match shared_word(&all[overlap..], &new, cut) {
        Some((old, first)) => {
            // The earlier window heard what led to the shared word, so it gives the word's capital. The later one heard
            // what followed, so it gives the closing punctuation.
            let ((before, core, _), (.., after)) =
                (words::parts(&all[overlap + old].text), words::parts(&new[first].text));
            let follows_sentence = all[..overlap + old].last().is_some_and(|word| language.ends_sentence(&word.text));
            if !(follows_sentence && words::is_capitalised(&new[first].text)) {
                new[first].text = format!("{before}{core}{after}");
            }
            new[first].voice = new[..=first].iter().rev().find_map(|word| word.voice.clone());
            new.drain(..first);
            all.truncate(overlap + old);
        }
        None => {
            let is_heard_again = |word: &Recognised| {
                word.middle() >= cut && new.first().is_some_and(|first| word.end + SAME_WORD > first.start)
            };
            let kept = all[overlap..].iter().position(is_heard_again).map_or(all.len(), |first| overlap + first);
            // Every window opens with a capital, but the earlier one heard whether a sentence starts here.
            if all.get(kept).is_some_and(|replaced| !words::is_capitalised(&replaced.text)) {
                new[0].text = uncapitalised(&new[0].text);
            }
            all.truncate(kept);
        }
    }
    if let Some((last, first)) = all.last_mut().zip(new.first()) {
        last.end = last.end.min(first.start);
        last.start = last.start.min(last.end);
    }
    all.append(&mut new);
}

/// `word` without the capital that opens it. An acronym, such as `SNCF`, stays as it is.
pub fn uncapitalised(word: &str) -> String {
    let (before, core, after) = words::parts(word);
    let mut letters = core.chars();
    match letters.next() {
        Some(first) if !letters.as_str().starts_with(char::is_uppercase) => {
            format!("{before}{}{}{after}", first.to_lowercase(), letters.as_str())
        }
        _ => word.into(),
    }
}

/// The first word on which the end of one window and the start of the next agree, in spelling and in time.
fn shared_word(tail: &[Recognised], head: &[Recognised], cut: Time) -> Option<(usize, usize)> {
    let reach = tail.last()?.end + SAME_WORD;
    head.iter().enumerate().take_while(|(_, word)| word.start < reach).find_map(|(new, word)| {
        let distance = |old: &Recognised| (old.middle() - word.middle()).micros().abs();
        let same =
            tail.iter().enumerate().filter(|(_, old)| old.end > cut && words::key(&old.text) == words::key(&word.text));
        let (old, _) =
            same.filter(|(_, old)| distance(old) < SAME_WORD.micros()).min_by_key(|(_, old)| distance(old))?;
        Some((old, new))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::speech::word::{said, text_of};

    fn stitched(first: &str, cut: f64, second: &str) -> String {
        let mut all = said(0.0, first);
        append(&mut all, said(cut, second), Time::from_seconds(cut), Language::of("fr"));
        text_of(&all)
    }

    #[test]
    fn a_sentence_across_a_cut_gets_no_full_stop_and_no_capital_there() {
        assert_eq!(
            stitched("Il a dit que le train.", 0.9, "Que le trajet est long."),
            "Il a dit que le trajet est long."
        );
    }

    #[test]
    fn a_word_cut_in_two_comes_from_the_window_that_heard_it_whole() {
        assert_eq!(
            stitched("Un grand bateau blanc part.", 0.7, "Tôt blanc partait hier."),
            "Un grand bateau blanc partait hier."
        );
    }

    #[test]
    fn windows_that_disagree_about_their_overlap_do_not_both_keep_it() {
        assert_eq!(stitched("Il voit un verre.", 0.6, "Hiver froid."), "Il voit hiver froid.");
    }

    #[test]
    fn a_word_said_twice_at_a_cut_stays_twice() {
        assert_eq!(stitched("Il dit non, non, merci.", 0.9, "Non, merci bien."), "Il dit non, non, merci bien.");
    }
}
