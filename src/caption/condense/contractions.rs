//! Shorter ways to say the same thing: the language's tables, initials, and plainer builds of a sentence.

use super::Offer;
use super::draft::{Draft, span};
use crate::text::language::{Phrases, WordList};
use crate::text::words;

const SHORTER: f32 = 1.2;
const INITIAL: f32 = 3.0;
/// A sentence loses its emphasis with its frame.
const PLAINER: f32 = 4.0;
/// In words. A longer question must say that it is one before its last cue.
const LONGEST_BARE_QUESTION: usize = 12;
/// In words, between "il y a" or "c'est" and "qui". They become one token, which no break can part.
const LONGEST_SUBJECT: usize = 3;

/// `kept` is what is left of one sentence.
pub fn offer(draft: &Draft, kept: &[usize], offers: &mut Vec<Offer>) {
    let (mut at, quoted) = (0, draft.quoted(kept));
    while at < kept.len() {
        let (before, rest) = kept.split_at(at);
        let finders: [(Finder, f32); 7] = [
            (acronym, SHORTER),
            (title, SHORTER),
            (initial, INITIAL),
            (synonym, SHORTER),
            (question, SHORTER),
            (cause, SHORTER),
            (unframed, PLAINER),
        ];
        let found = finders.into_iter().find_map(|(find, cost)| Some((find(draft, before, rest)?, cost)));
        let is_whole = |length: usize| {
            span(&rest[..length]).len() == length && !quoted[at] && !draft.splits_idiom(kept, at..at + length)
        };
        let Some(((length, text), cost)) = found.filter(|found| is_whole(found.0.0)) else {
            at += 1;
            continue;
        };
        let opens = !draft.is_name(rest[0]) && words::is_capitalised(&draft.tokens[rest[0]].text);
        let text = if opens { words::capitalised(&text) } else { text };
        offers.push(Offer { tokens: span(&rest[..length]), text: Some(text), cost });
        at += length;
    }
}

/// How many words are covered, and what stands for them.
type Found = Option<(usize, String)>;
/// Is given the words before a place, and those from it on.
type Finder = fn(&Draft, &[usize], &[usize]) -> Found;

fn acronym(draft: &Draft, _: &[usize], words: &[usize]) -> Found {
    draft.phrase(&draft.language.condensing.acronyms, words).map(|(phrase, text)| (phrase.len(), text.into()))
}

fn synonym(draft: &Draft, before: &[usize], words: &[usize]) -> Found {
    let lists = &draft.language.condensing;
    let opening = || reworded(draft, &lists.shorter_opening, words).filter(|_| before.is_empty() && words.len() > 5);
    // "Aussi" at the start of a sentence means "therefore".
    let anywhere = || {
        reworded(draft, &lists.shorter, words).filter(|found| {
            before.iter().any(|&index| !matches!(draft.class(index), "CCONJ" | "ADV"))
                || found.0 > 1
                || draft.class(words[0]) != "ADV"
        })
    };
    // "Tout est en fonction du prix" is not "tout est selon le prix".
    let is_predicate = draft.class(words[0]) == "ADP"
        && before.last().is_some_and(|&last| draft.language.auxiliaries.has(draft.stem(last)));
    let before = |phrases: &Phrases, classes: &[&str]| {
        let (length, text) = reworded(draft, phrases, words)?;
        // After an elision, the next word is in the last that is covered.
        let is_whole = draft.phrase(phrases, words).is_some();
        let next = *words.get(length - usize::from(!is_whole))?;
        let runs_on = !is_whole || draft.marks_after(words[length - 1]).is_empty();
        (runs_on && !is_predicate && classes.contains(&draft.class(next))).then_some((length, text))
    };
    let before_noun = || {
        before(&lists.shorter_before_article, &["DET", "PROPN"])
            .or_else(|| before(&lists.shorter_before_noun, &["NOUN"]))
    };
    let (length, text) = opening().or_else(anywhere).or_else(before_noun)?;
    let governs_more =
        lists.governed.has(draft.first_piece(words[length - 1])) && goes_on(draft, &words[length..], &lists.governed);
    (!governs_more && !words[..length].iter().any(|&index| draft.is_name(index))).then_some((length, text))
}

/// "Est-ce que vous venez ?" is "Venez-vous ?", and "Est-ce qu'il vient ?" is "Il vient ?".
fn question(draft: &Draft, before: &[usize], words: &[usize]) -> Found {
    let lists = &draft.language.condensing;
    let inverted = || {
        let (phrase, opening) = draft.phrase(&lists.inversions, words)?;
        let (subject, verb) = (phrase[phrase.len() - 1], *words.get(phrase.len())?);
        let is_verb = matches!(draft.class(verb), "VERB" | "AUX") && !draft.bare[verb].contains(['\'', '-']);
        let opening = draft.language.elision(opening, &draft.bare[verb]).unwrap_or_else(|| format!("{opening} "));
        let text = format!("{opening}{}-{}", draft.bare[verb], draft.bare[subject]);
        // "Je dis que fais-tu" would read as reported speech.
        let is_reported =
            before.last().is_some_and(|&last| draft.class(last) == "VERB" && draft.marks_after(last).is_empty());
        (is_verb && !is_reported && draft.marks_after(subject).is_empty())
            .then(|| (phrase.len() + 1, text.trim_start().into()))
    };
    let is_short = before.iter().all(|&index| !draft.is_content(index))
        && words.len() <= LONGEST_BARE_QUESTION
        && before.last().is_none_or(|&index| draft.marks_after(index) == "," || draft.class(index) == "CCONJ")
        && draft.marks_after(words[words.len() - 1]).contains('?');
    inverted()
        .or_else(|| reworded(draft, &lists.question_openers, words).filter(|_| is_short))
        .filter(|found| !goes_on(draft, &words[found.0..], &lists.subordinators))
}

/// Whether one of `openers` adds a second part, after a conjunction or a comma: "et que", "ou de".
fn goes_on(draft: &Draft, words: &[usize], openers: &WordList) -> bool {
    words.windows(2).any(|pair| {
        (draft.class(pair[0]) == "CCONJ" || draft.marks_after(pair[0]) == ",")
            && openers.has(draft.first_piece(pair[1]))
    })
}

/// Not "c'est parce que", "pas parce que", "surtout parce que" or "parce que merveilleux".
fn cause(draft: &Draft, before: &[usize], words: &[usize]) -> Found {
    let (length, text) = reworded(draft, &draft.language.condensing.causes, words)?;
    let frames =
        |&index: &usize| draft.is_negation(index) || draft.is_hedge(index) || draft.bare[index].starts_with("c'");
    let has_subject = text.contains(' ')
        || words.get(length).is_some_and(|&next| draft.is_subject(next) || draft.class(next) == "DET");
    let is_plain = match before.last() {
        Some(&last) => before.len() > 2 && draft.is_content(last) && !before.iter().rev().take(12).any(frames),
        // The cause is a sentence of its own, about what the same voice has just stated.
        None => {
            let is_own = |last: usize| {
                draft.marks_after(last) == "." && draft.tokens[last].speaker == draft.tokens[words[0]].speaker
            };
            words[0].checked_sub(1).is_some_and(is_own)
                && draft.head(words[0]).is_some_and(|verb| draft.head(verb).is_none())
                && !words.iter().any(|&index| draft.marks_after(index) == ",")
        }
    };
    (is_plain
        && !draft.marks_after(words[words.len() - 1]).contains('?')
        && has_subject
        && !goes_on(draft, &words[length..], &draft.language.condensing.subordinators))
    .then_some((length, text))
}

/// A statement without the frame that it opens with: "c'est vrai que", "il y a … qui", "c'est … qui".
fn unframed(draft: &Draft, before: &[usize], words: &[usize]) -> Found {
    let lists = &draft.language.condensing;
    let opens = before.len() <= 2
        && before
            .iter()
            .all(|&index| matches!(draft.class(index), "CCONJ" | "INTJ") || draft.marks_after(index) == ",");
    if !opens || draft.marks_after(words[words.len() - 1]).contains('?') {
        return None;
    }
    if let Some((length, text)) = reworded(draft, &lists.frames, words) {
        return (words.len() > length + 2 && !goes_on(draft, &words[length..], &lists.subordinators))
            .then_some((length, text));
    }
    let (frame, relative) = draft.phrase(&lists.presentatives, words)?;
    let rest = &words[frame.len()..];
    let length = rest.iter().take(LONGEST_SUBJECT + 1).position(|&index| draft.bare[index] == relative)?;
    let (subject, clause) = (&rest[..length], &rest[length + 1..]);
    // "C'est un homme qui rit" and "il y a le prix qui monte" say something else.
    let is_subject = if frame.len() == 1 {
        subject.iter().all(|&index| draft.class(index) == "PROPN")
    } else {
        lists.indefinites.has(&draft.bare[*subject.first()?])
            && !subject.iter().any(|&index| draft.language.units.has(&draft.bare[index]))
    };
    // In "il y a un homme qui rit, c'est Paul", more hangs on the frame.
    let hangs_on_clause = |&index: &usize| draft.head(index).is_some_and(|head| head > rest[length]);
    let is_one_clause = clause.iter().filter(|index| !hangs_on_clause(index)).count() == 1
        && !clause.iter().any(|&index| draft.bare[index] == relative || draft.is_negation(index));
    let is_plain = words[..=frame.len() + length].iter().all(|&index| draft.marks_after(index).is_empty());
    let written: Vec<&str> = subject.iter().map(|&index| draft.tokens[index].text.as_str()).collect();
    (length > 0 && is_subject && is_one_clause && is_plain).then(|| (frame.len() + length + 1, written.join(" ")))
}

/// How many of `words` one of `phrases` covers, and their new text. The phrase may end in an elision: "afin d'être".
fn reworded(draft: &Draft, phrases: &Phrases, words: &[usize]) -> Found {
    let written = |index: usize| words::parts(&draft.tokens[index].text).1;
    if let Some((phrase, text)) = draft.phrase(phrases, words) {
        // With no text of its own, the phrase gives way to the word after it.
        let next = words.get(phrase.len()).filter(|&&next| written(next).len() == draft.tokens[next].text.len());
        return if text.is_empty() {
            next.map(|&next| (phrase.len() + 1, written(next).into()))
        } else {
            Some((phrase.len(), text.into()))
        };
    }
    let plain =
        words.iter().take(Phrases::MOST_WORDS - 1).take_while(|&&index| draft.marks_after(index).is_empty()).count();
    (0..=plain.min(words.len() - 1)).find_map(|last| {
        let (elided, rest) = written(words[last]).split_once(['\'', '’'])?;
        let whole = format!("{}e", elided.to_lowercase());
        let spelt_out = words[..last].iter().map(|&index| draft.bare[index].as_str()).chain([whole.as_str()]);
        let (_, text) = phrases.opening(spelt_out).filter(|found| found.0 == last + 1)?;
        let (start, end) = text.split_at(text.rfind(' ').map_or(0, |space| space + 1));
        let text = match draft.language.elision(end, &rest.to_lowercase()) {
            Some(form) => format!("{start}{form}{rest}"),
            None => format!("{text} {rest}").trim_start().into(),
        };
        Some((last + 1, text))
    })
}

/// The first two of `words`, if the second has a capital and no mark parts them.
fn before_capital(draft: &Draft, words: &[usize]) -> Option<(usize, usize)> {
    let &[first, next, ..] = words else { return None };
    (draft.marks_after(first).is_empty() && words::is_capitalised(&draft.tokens[next].text)).then_some((first, next))
}

fn title(draft: &Draft, _: &[usize], words: &[usize]) -> Found {
    let (_, title) = before_capital(draft, words).and(draft.phrase(&draft.language.condensing.before_name, words))?;
    Some((1, title.into()))
}

fn initial(draft: &Draft, before: &[usize], words: &[usize]) -> Found {
    let lists = &draft.language.condensing;
    let (first, next) = before_capital(draft, words)?;
    let is_first_name = |index: usize| draft.bare[index].split('-').all(|part| lists.first_names.has(part));
    let is_namesake = |&previous: &usize| {
        let bare = draft.language.unelided(&draft.bare[previous]);
        draft.marks_after(previous).is_empty()
            && (lists.namesakes.has(bare) || draft.language.determiners.has(bare) || draft.is_name(previous))
    };
    // "Louis XIV" and "Jean Paul" have no surname.
    let is_surname =
        draft.tokens[next].text.contains(char::is_lowercase) && !is_first_name(next) && !draft.is_number(next);
    let (_, written, _) = words::parts(&draft.tokens[first].text);
    let initials = written.split('-').filter_map(|part| part.chars().next()).map(|letter| format!("{letter}."));
    let fits = is_first_name(first) && written.starts_with(char::is_uppercase) && is_surname;
    (fits && !before.last().is_some_and(is_namesake)).then(|| (1, initials.collect::<Vec<_>>().join("-")))
}
