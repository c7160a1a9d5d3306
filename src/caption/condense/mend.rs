//! Turns the tokens that were said into the tokens to show: applies the edits that the verifier has admitted, and
//! repairs the capitals, commas and elisions around each.

use std::ops::Range;

use super::commas;
use super::edit::Edit;
use super::speech::Speech;
use super::verify::Verifier;
use crate::caption::gap::Gap;
use crate::caption::tokens::{Change, Offer, Token};
use crate::text::words::{self, NO_BREAK_SPACE};
use crate::timeline::{Duration, EditSource};

/// A word's time is extended over the dropped words beside it, but not across a pause this long.
const PAUSE: Duration = Duration::from_millis(1000);
/// The most by which a word's time is extended over one run of dropped words.
const LONGEST_LOAN: Duration = Duration::from_millis(3000);

/// The tokens to show. Each said token is in the `said` range of one of them.
pub fn mend(verifier: &Verifier) -> Vec<Token> {
    let (speech, edits) = (verifier.speech(), verifier.admitted(..).collect::<Vec<_>>());
    let mut shown = write(speech, &speech.sentences, &edits);
    for token in &mut shown {
        let texts: Vec<&str> = speech.tokens[token.said.clone()].iter().map(|token| token.text.as_str()).collect();
        let first = edits.partition_point(|edit| edit.tokens.end <= token.said.start.min(token.anchor));
        let own = edits[first..].iter().take_while(|edit| edit.tokens.start < token.said.end);
        let riskiest = own.max_by(|a, b| a.risk().total_cmp(&b.risk()));
        token.change = riskiest.map(|&edit| Change { said: texts.join(" "), edit: edit.clone() });
    }
    shown
}

/// What one more edit would change in the text that shows, if the verifier would admit it, and the anchor of the
/// first token that it would change.
pub fn preview(verifier: &Verifier, edit: &Edit) -> Option<(usize, Offer)> {
    // Each preview writes its whole sentence twice.
    const LONGEST_SENTENCE: usize = 200;
    let (speech, sentence) = (verifier.speech(), [verifier.speech().sentence_of(edit.tokens.start)]);
    verifier.check(edit).ok().filter(|()| sentence[0].len() <= LONGEST_SENTENCE)?;
    let mut edits: Vec<&Edit> = verifier.admitted(sentence[0].clone()).collect();
    let before = write(speech, &sentence, &edits);
    edits.retain(|other| !edit.tokens.contains(&other.tokens.start));
    edits.insert(edits.partition_point(|other| other.tokens.start < edit.tokens.start), edit);
    let after = write(speech, &sentence, &edits);
    // At least one word stays on each side of the comparison, so that the change has a place.
    let most = before.len().min(after.len()).checked_sub(1)?;
    let start = before.iter().zip(&after).take(most).take_while(|(a, b)| a.text == b.text).count();
    let end = before.iter().rev().zip(after.iter().rev()).take_while(|(a, b)| a.text == b.text).count();
    let (start, end) = if start + end > most && start > 0 {
        (start - 1, end.min(most + 1 - start))
    } else {
        (start, end.min(most - start))
    };
    let text = |tokens: &[Token]| {
        tokens[start..tokens.len() - end].iter().map(|token| token.text.as_str()).collect::<Vec<_>>().join(" ")
    };
    Some((before[start].anchor, Offer { from: text(&before), to: text(&after), edit: edit.clone() }))
}

/// Some consecutive sentences with their edits made. The edits are in order, and do not overlap.
fn write(speech: &Speech, sentences: &[Range<usize>], edits: &[&Edit]) -> Vec<Token> {
    let (said, mut edits) = (speech.tokens, edits.iter().peekable());
    let all = sentences.first().zip(sentences.last()).map_or(0..0, |(first, last)| first.start..last.end);
    let mut shown: Vec<Token> = Vec::with_capacity(all.len());
    for sentence in sentences {
        // The last said token that shows, and whether an edit has been made since the one before it.
        let (mut index, mut last_kept, mut is_touched) = (sentence.start, None, false);
        while index < sentence.end {
            let edit = edits.next_if(|edit| edit.tokens.start == index);
            let tokens = edit.map_or(index..index + 1, |edit| edit.tokens.clone());
            (index, is_touched) = (tokens.end, is_touched || edit.is_some());
            let mut written = match edit {
                Some(edit) => reworded(edit, said),
                None => vec![Token { said: tokens.clone(), anchor: tokens.start, ..said[tokens.start].clone() }],
            };
            let Some(first) = written.first_mut() else { continue };
            match shown.last_mut().zip(last_kept) {
                Some((previous, left)) => close_up(speech, previous, left, tokens.start),
                None => open_sentence(speech, shown.last_mut(), first, all.start..sentence.start),
            }
            for token in written {
                let may_elide = is_touched && last_kept.is_some();
                if !(may_elide && shown.last_mut().is_some_and(|previous| elide(speech, previous, &token))) {
                    shown.push(token);
                }
                (last_kept, is_touched) = (Some(tokens.end - 1), edit.is_some());
            }
        }
        if let Some((previous, left)) = shown.last_mut().zip(last_kept).filter(|(_, left)| left + 1 < sentence.end) {
            close_sentence(speech, previous, left, sentence.end - 1);
            absorb(previous, said, left + 1..sentence.end);
        }
    }
    if let Some(last) = shown.last_mut() {
        absorb(last, said, last.said.end..all.end);
    }
    shown
}

/// The tokens for an edit's text. They share the time of the words said, and the last takes their closing marks.
fn reworded(edit: &Edit, said: &[Token]) -> Vec<Token> {
    let (first, last) = (&said[edit.tokens.start], &said[edit.tokens.end - 1]);
    let texts: Vec<&str> = words::split(&edit.text).collect();
    let at = |place: usize| first.start + (last.end - first.start) / texts.len() as i64 * place as i64;
    let keys: Vec<String> = texts.iter().map(|text| words::key(text)).collect();
    // Where the text only leaves words out, as "qu'il" for "sachez qu'il", those words are dropped.
    let is_trimmed = texts.len() == 1
        && matches!(edit.source, EditSource::Model | EditSource::LanguageModel)
        && words::key(&last.text).ends_with(&keys[0]);
    let dropped = if is_trimmed { first.source.start..last.source.start } else { 0..0 };
    let token = |(place, text): (usize, &&str)| {
        let is_last = place + 1 == texts.len();
        // A symbol such as "%" counts among a token's marks, and the edit's text has it already.
        let marks = if is_last { words::parts(&last.text).2.trim_start_matches(words::parts(text).2) } else { "" };
        Token {
            text: format!("{text}{marks}"),
            source: first.source.start..last.source.end,
            said: if place == 0 { edit.tokens.clone() } else { edit.tokens.end..edit.tokens.end },
            anchor: edit.tokens.start,
            dropped: dropped.clone().collect(),
            start: at(place),
            end: if is_last { last.end } else { at(place + 1) },
            dashed: first.dashed && place == 0,
            ends_sentence: last.ends_sentence && is_last,
            after: if is_last { last.after } else { Gap::TIGHT },
            ..first.clone()
        }
    };
    texts.iter().enumerate().map(token).collect()
}

/// Makes a shown token stand also for the dropped tokens just before or just after it.
fn absorb(token: &mut Token, said: &[Token], dropped: Range<usize>) {
    let (earliest, latest) = (token.start - LONGEST_LOAN, token.end + LONGEST_LOAN);
    let words = &said[dropped.clone()];
    if dropped.start < token.said.start {
        let near = words.iter().rev().filter(|word| word.start >= earliest);
        token.start = near.fold(token.start, |start, word| if start - word.end < PAUSE { word.start } else { start });
    } else {
        let near = words.iter().filter(|word| word.end <= latest);
        token.end = near.fold(token.end, |end, word| if word.start - end < PAUSE { word.end } else { end });
    }
    for word in words {
        token.source = token.source.start.min(word.source.start)..token.source.end.max(word.source.end);
        token.dropped.extend(word.source.clone());
    }
    token.dropped.sort_unstable();
    token.said = token.said.start.min(dropped.start)..token.said.end.max(dropped.end);
}

/// `first` is the first word that shows of a sentence, and `earlier` the said tokens before that sentence.
fn open_sentence(speech: &Speech, previous: Option<&mut Token>, first: &mut Token, earlier: Range<usize>) {
    let (said, start) = (speech.tokens, earlier.end);
    // Whole sentences that were dropped go with this one from the start of its turn, and otherwise with the last.
    let unclaimed = previous.as_ref().map_or(earlier.start, |previous| previous.said.end);
    let turn = (unclaimed..=start).rfind(|&index| speech.opens_turn[index]).unwrap_or(start);
    let own = previous.map_or(earlier.start, |previous| {
        absorb(previous, said, unclaimed..turn);
        turn
    });
    first.dashed |= said[turn].dashed;
    // A word such as "iPhone" keeps its own capitals.
    let opening = first.text.split(['\'', '’', '-']).next().unwrap_or_default();
    if words::is_capitalised(&said[start].text) && !opening.contains(char::is_uppercase) {
        first.text = words::capitalised(&first.text);
    }
    if own < first.said.start {
        absorb(first, said, own..first.said.start);
    }
}

/// Gives a sentence's last word that shows the marks of its last word that was said.
fn close_sentence(speech: &Speech, token: &mut Token, last_shown: usize, last_said: usize) {
    let (last, marks) = (&speech.tokens[last_said], speech.marks_after(last_said));
    let trails_off = marks == "." && (last_shown + 1..=last_said).all(|index| speech.is_noise(index));
    // A sentence that ends on a broken word or a hesitation is left open.
    let marks = if marks == "~." || trails_off { "..." } else { marks.trim_start_matches(['~', '-', '\'', '’']) };
    if !marks.is_empty() {
        token.text.truncate(token.text.trim_end_matches([',', ';', ':', NO_BREAK_SPACE]).len());
        if !token.text.ends_with(['.', '…', '?', '!']) {
            token.text.push_str(marks);
        }
    }
    (token.ends_sentence, token.after) = (last.ends_sentence, last.after);
}

/// Mends the place between the said tokens `left` and `right`, if words were dropped there.
fn close_up(speech: &Speech, previous: &mut Token, left: usize, right: usize) {
    let dropped = left + 1..right;
    let Some(last) = speech.tokens[dropped.clone()].last() else { return };
    let (marks, is_tight) = commas::between(speech, left, right);
    if marks != speech.marks_after(left) {
        previous.text.truncate(previous.text.trim_end_matches(',').len());
        previous.text.push_str(marks);
    }
    if !is_tight && last.after.odds > previous.after.odds {
        previous.after = last.after;
    }
    absorb(previous, speech.tokens, dropped);
}

/// Joins `next` to a word that elides before it, if it does.
fn elide(speech: &Speech, previous: &mut Token, next: &Token) -> bool {
    let ((before, written, after), (opening, ..)) = (words::parts(&previous.text), words::parts(&next.text));
    let last = written.rsplit(['\'', '’']).next().unwrap_or(written);
    let form = speech.language.elision(&last.to_lowercase(), &words::bare(&next.text));
    if form.is_none() || !after.is_empty() || !opening.is_empty() || previous.style != next.style {
        return false;
    }
    previous.text = format!("{before}{}'{}", &written[..written.len() - 1], next.text);
    (previous.source.end, previous.said.end) = (next.source.end, next.said.end);
    previous.dropped.extend(&next.dropped);
    (previous.end, previous.ends_sentence, previous.after) = (next.end, next.ends_sentence, next.after);
    true
}
