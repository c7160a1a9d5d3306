//! Removes what subtitles show and nobody says (music, sounds and speakers' names), so that the rest can be aligned
//! with the speech for training.
//!
//! Brackets, notes and capitals settle most cases. The rest, such as `Attention :` against `Marie :`, are marked as in
//! doubt, and are kept only if they are heard.

use foldhash::HashSet;

use super::shown::{Doubt, Shown, WrittenLine};
use crate::text::language::Language;
use crate::text::words;

const NOTES: [char; 4] = ['♪', '♫', '♩', '♬'];
const MOST_NAME_WORDS: usize = 4;
const MOST_SOUND_WORDS: usize = 5;

/// The words of `lines` that may have been said.
pub fn remove(mut lines: Vec<WrittenLine>, language: &Language) -> Vec<Shown> {
    lines.retain(|line| !line.words.is_empty());
    lines.chunk_by_mut(|a, b| a.words[0].cue == b.words[0].cue).for_each(remove_marked);
    // A word made only of dots stands for a silence, or carries a sentence over to the next cue.
    lines.iter_mut().for_each(|line| line.words.retain(|word| !word.text.chars().all(|c| matches!(c, '.' | '…'))));
    lines.retain(|line| line.words.iter().any(|word| word.text.contains(char::is_alphanumeric)));

    let all = lines.iter().flat_map(|line| &line.words);
    let common: HashSet<String> =
        all.filter(|word| !words::is_capitalised(&word.text)).map(|word| words::bare(&word.text)).collect();
    let mut is_open = false;
    for index in 0..lines.len() {
        let (line, later) = lines[index..].split_first_mut().expect("the index is in range");
        if line.dashed || !is_open {
            remove_name(line);
            doubt_sound(line, later.first(), &common);
        }
        let last = line.words.iter().rfind(|word| word.doubt.is_none_or(|doubt| doubt.likely_spoken));
        is_open = last.map_or(is_open, |word| !language.ends_sentence(&word.text));
    }
    lines.into_iter().flat_map(|line| line.words).collect()
}

/// Removes lyrics and text in square brackets from a cue. Text in round brackets is only marked as in doubt, since it
/// may be a whisper or an aside.
fn remove_marked(cue: &mut [WrittenLine]) {
    let (mut is_sung, mut in_brackets, mut aside) = (false, false, None);
    let brackets_close = cue.iter().flat_map(|line| &line.words).any(|word| word.text.contains(']'));
    for line in cue {
        let has_note = line.words.iter().any(|word| word.text.contains(NOTES) || word.text == "#");
        is_sung = has_note || (is_sung && !line.dashed);
        let mut index = 0;
        line.words.retain_mut(|word| {
            in_brackets |= brackets_close && word.text.contains('[');
            let is_spoken = !is_sung && !in_brackets;
            in_brackets &= !word.text.contains(']');
            if word.text.starts_with('(') {
                aside = Some(Doubt { place: (word.line, index), likely_spoken: index > 0 });
            }
            word.doubt = aside;
            aside = aside.filter(|_| !word.text.contains(')'));
            index += 1;
            is_spoken
        });
    }
}

/// Removes a clear speaker's label, such as `G. Attal :` or `JOHN:`. Any other few words before a colon are marked as
/// in doubt.
fn remove_name(line: &mut WrittenLine) {
    let ends_in_colon = |word: &Shown| word.text.ends_with(':');
    let Some(last) = line.words.iter().take(MOST_NAME_WORDS).position(ends_in_colon) else { return };
    let name = &line.words[..=last];
    let is_capitalised = |word: &Shown| words::is_capitalised(&word.text);
    let is_initial = |word: &Shown| word.text.ends_with('.') && !word.text.contains(char::is_lowercase);
    let is_proper = is_capitalised(&name[0]) && is_capitalised(&name[last]);
    let stands_out = !name.iter().any(|word| word.text.contains(char::is_lowercase))
        && line.words[last + 1..].iter().any(|word| word.text.contains(char::is_lowercase));
    if is_proper && (stands_out || is_initial(&name[0]) || (line.dashed && last > 0)) {
        line.words.drain(..=last);
    } else if is_proper || line.dashed {
        // A speaker's name is followed by a new sentence, so a small letter after the colon suggests speech.
        let runs_on =
            line.words.get(last + 1).is_some_and(|next| words::parts(&next.text).1.starts_with(char::is_lowercase));
        let doubt = Doubt { place: (name[0].line, 0), likely_spoken: runs_on };
        line.words[..=last].iter_mut().for_each(|word| word.doubt = Some(doubt));
    }
}

/// Marks a line as in doubt if it may describe a sound. In a file with no colours, that is a short line with no
/// punctuation between two sentences, such as `Musique douce`. `common` holds the words that the file has in lower
/// case: with a capital, one of them opens a sentence and is not a name.
fn doubt_sound(line: &mut WrittenLine, next: Option<&WrittenLine>, common: &HashSet<String>) {
    let is_plain = |word: &Shown| word.doubt.is_none() && word.text.ends_with(char::is_alphabetic);
    let opens = |line: &WrittenLine| line.words.first().is_some_and(|word| words::is_capitalised(&word.text));
    let is_short = line.words.len() <= MOST_SOUND_WORDS;
    if line.dashed || !is_short || !opens(line) || !line.words.iter().all(is_plain) {
        return;
    }
    if next.is_none_or(|next| next.dashed || opens(next)) {
        let is_alone = |next: &WrittenLine| line.words.len() == 1 && next.words[0].cue != line.words[0].cue;
        let is_name = |next: &WrittenLine| !next.dashed && !common.contains(&words::bare(&next.words[0].text));
        let likely_spoken = next.is_none_or(|next| is_name(next) && !is_alone(next));
        let doubt = Doubt { place: (line.words[0].line, 0), likely_spoken };
        line.words.iter_mut().for_each(|word| word.doubt = Some(doubt));
    }
}

#[cfg(test)]
mod tests {
    use crate::corpus::Dialogue;
    use crate::formats::ReadOptions;

    /// Cues are parted by `|` and lines by `/`. A word in doubt is marked `+` if it is likely spoken, and `~` if not.
    fn spoken(cues: &str) -> String {
        let text = cues.replace('|', " <eob> ").replace('/', " <eol> ") + " <eob>";
        let words = Dialogue::read(text.as_bytes(), &ReadOptions::default(), None).unwrap().words.into_iter();
        let marked = words.map(|word| {
            word.doubt.map_or("", |doubt| if doubt.likely_spoken { "+" } else { "~" }).to_owned() + &word.text
        });
        marked.collect::<Vec<_>>().join(" ").replace('\u{a0}', "_")
    }

    #[test]
    fn marked_names_sounds_and_lyrics_go() {
        assert_eq!(spoken("-G. Attal : Bien.|- J.-P. de Villiers :/Merci.|*-Allô ?"), "Bien. Merci. Allô_?");
        assert_eq!(spoken("JOHN: Viens.|-Anne Roy : Non.|...|[porte qui/claque] Qui ?"), "Viens. Non. Qui_?");
        assert_eq!(spoken("♪ Au clair/de la lune|♪ Musique/-Stop."), "Stop.");
        assert_eq!(spoken("Tom & Léa...|... rentrent.|???"), "Tom & Léa... rentrent.");
    }

    #[test]
    fn what_may_have_been_said_is_left_in_doubt() {
        assert_eq!(spoken("Attention : il pleut.|-Marie : Oui."), "+Attention_: il pleut. ~Marie_: Oui.");
        assert_eq!(spoken("(Il rit)/Le TGV (le train) part."), "~(Il ~rit) Le TGV +(le +train) part.");
        assert_eq!(
            spoken("Musique douce|Il dit qu'il vient, il ment."),
            "~Musique ~douce Il dit qu'il vient, il ment."
        );
        assert_eq!(spoken("Je remercie/Jean Roy."), "+Je +remercie Jean Roy.");
    }

    #[test]
    fn a_name_inside_a_sentence_stays() {
        assert_eq!(
            spoken("Comme le dit très souvent ici/M. Roy : Non."),
            "Comme le dit très souvent ici M. Roy_: Non."
        );
    }
}
