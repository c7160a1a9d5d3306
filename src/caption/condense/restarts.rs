//! Drops the first try at something that the speaker then starts over.

use std::ops::Range;

use super::draft::{Draft, Fate};

/// The model's probability above which words that are said again as they are were a restart, and the same for those
/// that are said again otherwise.
const REPEAT: f32 = 0.3;
const RESTART: f32 = 0.6;
/// The same for an article or a preposition with a comma after it.
const STRANDED: f32 = 0.1;
const LONGEST_RESTART: usize = 8;
/// How many words further than its own length a restart's words may come back.
const ECHO_REACH: usize = 4;
const LONGEST_PARENTHESIS: usize = 7;

pub fn drop(draft: &mut Draft, sentence: Range<usize>) {
    let said = draft.kept(sentence.clone());
    drop_repeats(draft, sentence.clone());
    drop_restarts(draft, sentence.clone());
    drop_stranded(draft, sentence.clone());
    drop_repeats(draft, sentence);
    keep_denied(draft, &said);
}

/// Puts back what a lone "pas" denies. Without its first try, "avec, pas de la, de la vraie paille" says the opposite.
fn keep_denied(draft: &mut Draft, said: &[usize]) {
    for (place, pair) in said.windows(2).enumerate() {
        let is_lone = draft.marks_after(pair[0]) == ","
            && draft.language.verb_negations.has(&draft.bare[pair[1]])
            && draft.marks_after(pair[1]).is_empty();
        if !is_lone || draft.is_dropped(pair[1]) {
            continue;
        }
        let mut denied = said[place + 2..].iter().take_while(|&&index| draft.is_dropped(index));
        if let Some(last) = denied.position(|&index| draft.marks_after(index) == ",") {
            said[place + 2..=place + 2 + last].iter().for_each(|&index| draft.fates[index] = Fate::Kept);
        }
    }
}

/// Drops an article, a preposition or a subject that led nowhere, if what follows cannot take it over:
/// "cet ar~, avec cet argent", "le point de vue du, de la fabrication".
fn drop_stranded(draft: &mut Draft, sentence: Range<usize>) {
    let kept = draft.kept(sentence);
    let Some(&(mut next)) = kept.last() else { return };
    for (place, &word) in kept.iter().enumerate().rev().skip(1) {
        let is_broken = draft.is_broken(word + 1);
        let stops = is_broken || (draft.marks_after(word) == "," && draft.readings[word].restart > STRANDED);
        // "Au" holds a preposition, whatever the model calls it.
        let class = |index: usize| {
            if draft.language.condensing.prepositional.has(&draft.bare[index]) { "ADP" } else { draft.class(index) }
        };
        let is_replaced = match (class(word), class(next)) {
            ("DET", "DET") | ("ADP", "ADP") => true,
            ("DET", "ADP" | "PRON" | "AUX") => is_broken,
            ("PRON", _) => is_broken && kept[place + 1..].iter().take(2).any(|&later| draft.is_subject(later)),
            _ => false,
        };
        let leads =
            draft.language.condensing.leading.has(&draft.bare[word]) || (is_broken && draft.class(word) == "ADP");
        if stops
            && is_replaced
            && leads
            && (is_broken || !waits(draft, word, &kept[place + 1..]))
            && !draft.is_protected(word)
        {
            draft.fates[word] = Fate::Restarted;
        } else {
            next = word;
        }
    }
}

/// Whether a word is only kept waiting by a parenthesis: "avec, pendant un temps, un discours", "nous avons, et je m'en
/// souviens, augmenté".
fn waits(draft: &Draft, word: usize, after: &[usize]) -> bool {
    let mut resumed = after.windows(2).take(LONGEST_PARENTHESIS).filter(|pair| draft.marks_after(pair[0]) == ",");
    let next = after.first().map_or("", |&next| draft.class(next));
    match draft.class(word) {
        "ADP" => resumed.any(|pair| matches!(draft.class(pair[1]), "DET" | "NUM" | "PROPN")),
        "AUX" | "VERB" => !draft.is_subject(word) && next == "CCONJ",
        _ => false,
    }
}

/// Of words that are said twice running, drops the first time.
fn drop_repeats(draft: &mut Draft, sentence: Range<usize>) {
    let kept = draft.kept(sentence);
    let mut at = 0;
    while at < kept.len() {
        let repeats = |length: &usize| {
            let (first, second) = (&kept[at..at + length], &kept[at + length..at + 2 * length]);
            // "Oh la la." leads to nothing, so it has not started over.
            let exclaims = *length == 1
                && draft.marks_after(first[0]).is_empty()
                && draft.marks_after(second[0]).contains(['.', '!']);
            first.iter().zip(second).all(|(&a, &b)| is_same(draft, a, b)) && !exclaims && is_stumble(draft, first)
        };
        let length = (1..=LONGEST_RESTART.min((kept.len() - at) / 2)).find(repeats);
        for &index in &kept[at..at + length.unwrap_or(0)] {
            draft.fates[index] = Fate::Restarted;
        }
        at += length.unwrap_or(1);
    }
}

/// `de` comes back as `d'île`, and `l'` as `l'homme`.
fn is_same(draft: &Draft, first: usize, second: usize) -> bool {
    let (first, second) = (&draft.bare[first], &draft.bare[second]);
    let elided = second.split_once('\'').is_some_and(|(elided, _)| {
        first == elided || draft.language.elision(first, "a").is_some_and(|form| second.starts_with(&form))
    });
    !first.is_empty() && (first == second || elided)
}

/// A negation, a number or a name is said twice by mistake only as part of a clause: "non, non, non", "et pas, et pas"
/// and "vingt vingt" are meant.
fn may_be_unsaid(draft: &Draft, words: &[usize]) -> bool {
    let counts = |&index: &usize| draft.counts(index);
    let is_clause = |&index: &usize| {
        matches!(draft.class(index), "VERB" | "AUX" | "PRON" | "NOUN" | "DET" | "ADP") && !counts(&index)
    };
    !words.iter().any(counts) || words.iter().any(is_clause)
}

/// "Nous nous" and "très très" are meant too, and the model tells them apart.
fn is_stumble(draft: &Draft, words: &[usize]) -> bool {
    let language = draft.language;
    let leans = |&index: &usize| {
        let lists = [&language.determiners, &language.prepositions, &language.conjunctions, &language.pronouns];
        lists.iter().any(|list| list.has(language.unelided(&draft.bare[index])))
    };
    let may_insist = words.len() == 1 && matches!(draft.class(words[0]), "ADV" | "INTJ");
    let likely = draft.mean(words, |reading| reading.restart) > if may_insist { RESTART } else { REPEAT };
    // "Son son" and "en en parlant" are not one word twice.
    let last = words[words.len() - 1];
    let is_one_word =
        !draft.marks_after(last).is_empty() || draft.class(last) == draft.class(last + 1) || draft.is_dropped(last + 1);
    (likely && may_be_unsaid(draft, words)) || (words.iter().all(leans) && is_one_word)
}

/// Drops what the model takes for a restart, if all that it says is said again at once.
fn drop_restarts(draft: &mut Draft, sentence: Range<usize>) {
    let kept = draft.kept(sentence);
    let is_restart = |index: usize| draft.readings[index].restart > 0.5;
    let mut restarts = Vec::new();
    let mut at = 0;
    for run in kept.chunk_by(|&a, &b| is_restart(a) == is_restart(b)) {
        at += run.len();
        let after = &kept[at..kept.len().min(at + run.len() + ECHO_REACH)];
        let echoes = |&index: &usize| {
            let tells = draft.is_content(index) && !draft.language.auxiliaries.has(draft.stem(index));
            let matters = tells || draft.is_protected(index) || draft.class(index) == "ADV";
            if draft.is_subject(index) {
                return after.iter().any(|&later| draft.is_subject(later));
            }
            let negated = !draft.is_negation(index) || after.iter().any(|&later| draft.is_negation(later));
            !matters || (negated && draft.is_echoed(index, after))
        };
        let last = run[run.len() - 1];
        // A restart shows: by a comma, by a hesitation, or by starting over with the same kind of word.
        let shows = |&next: &usize| {
            let restarts = draft.class(next) == draft.class(run[0]);
            // "Entré au, fait mes études" reads no better without its "au".
            let leads_on = |index: usize| matches!(draft.class(index), "DET" | "ADP");
            restarts
                || ((!draft.marks_after(last).is_empty() || next > last + 1) && (!leads_on(last) || leads_on(next)))
        };
        let likely = run.len() <= LONGEST_RESTART && draft.mean(run, |reading| reading.restart) > RESTART;
        // After "pour des études, non, pour les études", the "non" would be left with nothing to deny.
        let is_denied =
            after.first().is_some_and(|&next| draft.is_negation(next) && !draft.marks_after(next).is_empty());
        if likely
            && may_be_unsaid(draft, run)
            && !is_denied
            && !draft.splits_idiom(&kept, at - run.len()..at)
            && !(run.len() == 1 && waits(draft, last, &kept[at..]))
            && after.first().is_some_and(shows)
            && run.iter().all(echoes)
        {
            restarts.extend_from_slice(run);
        }
    }
    for index in restarts {
        draft.fates[index] = Fate::Restarted;
    }
}
