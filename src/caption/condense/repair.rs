//! Carries out a draft's cuts, and mends the capitals, punctuation and elisions around each.

use std::ops::Range;

use super::draft::{Draft, Fate};
use crate::caption::breaks;
use crate::caption::tokens::{self, Token};
use crate::text::words::{self, NO_BREAK_SPACE};
use crate::timeline::Duration;

/// A word takes on the time of the dropped words beside it, up to a pause this long and for this long at the most.
const PAUSE: Duration = Duration::from_millis(1000);
const LONGEST_LOAN: Duration = Duration::from_millis(3000);
/// No comma parts a phrase in one of these relations from a head that comes after it, or from one that came before.
const LEANS_RIGHT: [&str; 11] = ["nsubj", "det", "case", "mark", "cc", "aux", "cop", "amod", "nummod", "expl", "obj"];
const LEANS_LEFT: [&str; 15] = [
    "nsubj",
    "obj",
    "obl:arg",
    "obl:agent",
    "obl:mod",
    "obl",
    "xcomp",
    "ccomp",
    "nmod",
    "amod",
    "acl",
    "advmod",
    "fixed",
    "flat",
    "advcl:cleft",
];

/// The tokens to show, and for each the place in the draft of the word that it opens with.
pub fn apply(draft: &Draft) -> (Vec<Token>, Vec<usize>) {
    let all = draft.tokens;
    if (0..all.len()).all(|index| draft.is_dropped(index)) {
        return (all.to_vec(), (0..all.len()).collect());
    }
    let (mut shown, mut origins): (Vec<Token>, Vec<usize>) = (Vec::new(), Vec::new());
    // The first word that no shown token stands for yet, and the last word that is shown.
    let (mut unclaimed, mut last_shown) = (0, 0);
    for sentence in tokens::sentences(all) {
        let mut opens = true;
        let mut index = sentence.start;
        while let Some(first) = (index..sentence.end).find(|&index| !draft.is_dropped(index)) {
            let (mut token, end) = shortened(draft, first);
            if opens {
                let own = if let Some(previous) = shown.last_mut() {
                    claim_after(previous, &all[unclaimed..sentence.start]);
                    sentence.start
                } else {
                    0
                };
                claim_before(&mut token, &all[own..first]);
                open_sentence(&mut token, &all[sentence.start..first]);
            } else if let Some(previous) = shown.last_mut() {
                close_up(draft, previous, &mut token, last_shown, index..first);
                claim_after(previous, &all[index..first]);
            }
            // Speech says "parce que il", and writing does not.
            let is_unelided = || {
                (draft.class(index - 1) == "SCONJ"
                    || draft.language.condensing.subordinators.has(draft.stem(index - 1)))
                    && !words::is_capitalised(&token.text)
            };
            let changed = || index < first || shown.last().is_some_and(|previous| previous.shortened) || is_unelided();
            if opens || !changed() || !shown.last_mut().is_some_and(|previous| elide(draft, previous, &token)) {
                shown.push(token);
                origins.push(first);
            }
            (opens, index, unclaimed, last_shown) = (false, end, end, end - 1);
        }
        if let Some(previous) = shown.last_mut().filter(|_| !opens && index < sentence.end) {
            close_sentence(previous, &all[index..sentence.end]);
        }
    }
    if let Some(previous) = shown.last_mut() {
        claim_after(previous, &all[unclaimed..]);
    }
    (shown, origins)
}

/// The token that shows for a kept word, and the end of the words that it covers.
fn shortened(draft: &Draft, first: usize) -> (Token, usize) {
    let token = draft.tokens[first].clone();
    let Fate::Shortened(text) = &draft.fates[first] else { return (token, first + 1) };
    let end = first + 1 + draft.fates[first + 1..].iter().take_while(|fate| **fate == Fate::Absorbed).count();
    let last = &draft.tokens[end - 1];
    let marks = words::parts(&last.text).2;
    let marks = if text.ends_with('.') && marks == "." { "" } else { marks };
    let text = [words::parts(&token.text).0, text, marks].concat();
    let (source, ends_sentence) = (token.source.start..last.source.end, last.ends_sentence);
    (Token { text, source, shortened: true, end: last.end, ends_sentence, after: last.after, ..token }, end)
}

fn claim_before(token: &mut Token, dropped: &[Token]) {
    let earliest = token.start - LONGEST_LOAN;
    for word in dropped.iter().rev() {
        token.source.start = word.source.start;
        if token.start - word.end < PAUSE && word.start >= earliest {
            token.start = word.start;
        }
    }
    token.dropped.splice(0..0, dropped.iter().flat_map(|word| word.source.clone()));
}

fn claim_after(token: &mut Token, dropped: &[Token]) {
    let latest = token.end + LONGEST_LOAN;
    for word in dropped {
        token.source.end = word.source.end;
        token.dropped.extend(word.source.clone());
        if word.start - token.end < PAUSE && word.end <= latest {
            token.end = word.end;
        }
    }
}

fn open_sentence(token: &mut Token, dropped: &[Token]) {
    let Some(first) = dropped.first() else { return };
    token.dashed |= first.dashed;
    if words::is_capitalised(&first.text) && !token.text.contains(char::is_uppercase) {
        token.text = words::capitalised(&token.text);
    }
    token.text.insert_str(0, &unclosed(dropped));
}

fn close_sentence(token: &mut Token, dropped: &[Token]) {
    let last = &dropped[dropped.len() - 1];
    // A sentence that ends on a broken word is left open.
    let marks = if words::parts(&last.text).2 == "~." { "..." } else { outer_marks(last) };
    if !marks.is_empty() {
        token.text.truncate(token.text.trim_end_matches([',', ';', ':', NO_BREAK_SPACE]).len());
        if !token.text.ends_with(['.', '…', '?', '!']) || !marks.starts_with(['.', '…']) {
            token.text.push_str(marks);
        }
    }
    (token.ends_sentence, token.after) = (last.ends_sentence, last.after);
}

/// Mends the place between two words of a sentence, where `dropped` stood. `left` is the first one's place in the draft.
fn close_up(draft: &Draft, previous: &mut Token, next: &mut Token, left: usize, dropped: Range<usize>) {
    let Some(last) = draft.tokens[dropped.clone()].last() else { return };
    let stumbled = draft.fates[dropped.clone()].contains(&Fate::Restarted);
    // A comma before a restart was there for the words that follow it.
    let has_own_comma = draft.fates[dropped.start] == Fate::Restarted;
    let own_marks = words::parts(&previous.text).2.to_string();
    let bare_left = previous.text.strip_suffix(',').unwrap_or(&previous.text).to_string();
    let is_bound =
        draft.language.bond(&bare_left, &next.text).is_some_and(|_| !draft.is_read(left) || !draft.is_content(left));
    let corrects = draft.language.condensing.corrections.has(&draft.bare[dropped.end]);
    let only_hesitates = dropped.clone().all(|index| draft.language.condensing.hesitations.has(&draft.bare[index]));
    let is_tight =
        !corrects && (leans(draft, left, dropped.end) || (is_bound && (only_hesitates || !draft.is_read(left))));
    // In "unie, très aisée" the comma is not there for the word that goes.
    let is_set_off =
        dropped.clone().any(|index| draft.marks_after(index) == "," || draft.bare[index] == draft.bare[left]);
    // Without its "il", "le ministre, il a dit" has no comma.
    let is_resumed = !stumbled && draft.language.condensing.resumptive.contains_key(&draft.bare[dropped.end - 1]);
    // In "c'est moi qui p~, est-ce que je peux", a subject has lost its verb for good.
    let is_left_hanging = draft.is_broken(dropped.start)
        && (draft.class(left), draft.relation(left)) == ("PRON", "nsubj")
        && draft.bare[dropped.end].split(['\'', '-']).any(|piece| draft.language.condensing.subjects.has(piece));
    match outer_marks(last) {
        "" | "," if is_left_hanging => previous.text = bare_left + "...",
        "" | "," if has_own_comma => {}
        "" if own_marks == "," && (is_resumed || (is_tight && is_set_off)) => previous.text = bare_left,
        "" => {}
        "," | "..." | "…" if is_tight => previous.text = bare_left,
        "," | "..." | "…" if stumbled || !own_marks.is_empty() => {}
        marks => previous.text = bare_left + marks,
    }
    if own_marks.contains('.') || !unclosed(&draft.tokens[dropped.clone()]).is_empty() {
        open_sentence(next, &draft.tokens[dropped]);
    }
    if last.after.odds > previous.after.odds {
        previous.after = last.after;
    }
    if is_tight {
        // The model scored this place with its commas.
        let by_lists = breaks::between(&previous.text, &next.text, draft.language);
        if by_lists.odds < previous.after.odds && (is_bound || !own_marks.is_empty()) {
            previous.after = by_lists;
        }
    }
}

/// Whether the grammar ties the phrase that ends at `left` to the one that starts at `right`.
fn leans(draft: &Draft, left: usize, right: usize) -> bool {
    let closing = draft.ancestry(left).take_while(|&index| index <= left).last().unwrap_or(left);
    if draft.head(closing).is_some_and(|head| head >= right) {
        let next_to_head = draft.relation(closing) == "advmod" && draft.head(closing) == Some(right);
        // In "je suis, je sais pas, curieux", another clause cuts in.
        let cuts_in = matches!(draft.relation(closing), "aux" | "cop") && draft.is_subject(right);
        return next_to_head || (LEANS_RIGHT.contains(&draft.relation(closing)) && !cuts_in);
    }
    let opening = draft.ancestry(right).take_while(|&index| index >= right).last().unwrap_or(right);
    // In "il a dit, il faut partir", the comma stands for "que".
    let is_quoted = draft.relation(opening) == "ccomp" && draft.is_subject(right);
    draft.head(opening).is_some() && !is_quoted && LEANS_LEFT.contains(&draft.relation(opening))
}

/// Joins `next` to a word that elides before it, if it does.
fn elide(draft: &Draft, previous: &mut Token, next: &Token) -> bool {
    let ((before, written, after), (opening, ..)) = (words::parts(&previous.text), words::parts(&next.text));
    // "Prends-le" and "pour que" end in a word that stands alone, or does not.
    let last = written.rsplit([' ', '\'', '’']).next().unwrap_or(written);
    let form = draft.language.elision(&last.to_lowercase(), &words::bare(&next.text));
    if form.is_none() || !after.is_empty() || !opening.is_empty() || previous.style != next.style {
        return false;
    }
    previous.text = format!("{before}{}'{}", &written[..written.len() - 1], next.text);
    previous.source.end = next.source.end;
    previous.dropped.extend(&next.dropped);
    (previous.end, previous.ends_sentence, previous.after) = (next.end, next.ends_sentence, next.after);
    previous.shortened |= next.shortened;
    true
}

/// The marks after a dropped word that belong to its sentence rather than to the word.
fn outer_marks(token: &Token) -> &str {
    let (before, _, after) = words::parts(&token.text);
    let after = after.trim_start_matches(['~', '-', '\'', '’']);
    if before.is_empty() { after } else { after.trim_start_matches([NO_BREAK_SPACE, ')', ']', '»', '”', '"']) }
}

/// The quotation marks and brackets that dropped words open and do not close.
fn unclosed(dropped: &[Token]) -> String {
    let parts = dropped.iter().map(|token| words::parts(&token.text));
    let open = parts
        .filter(|(before, _, after)| before.contains(['«', '“', '"', '(']) && !after.contains(['»', '”', '"', ')']));
    open.map(|(before, ..)| before).collect()
}
