//! Drops what nobody meant to say: hesitations, fillers and restarts.

use std::ops::Range;

use super::draft::{Draft, Fate};
use crate::caption::tokens::Token;
use crate::text::words;
use crate::timeline::Duration;

/// The model's probability above which a listed filler is one.
const FILLER: f32 = 0.5;
/// The same for words that are said again as they are, and for those that are said again otherwise.
const REPEAT: f32 = 0.3;
const RESTART: f32 = 0.6;
const LONGEST_RESTART: usize = 8;
/// How many words further than its own length a restart's words may come back.
const ECHO_REACH: usize = 4;
/// A speaker who is silent no longer than this has not stopped for an answer.
const NO_PAUSE: Duration = Duration::from_millis(700);

pub fn clean(draft: &mut Draft) {
    for sentence in draft.sentences.clone() {
        // A long run with no full stop is taken a part at a time, so that the work stays linear.
        for start in sentence.clone().step_by(super::LONGEST_SENTENCE) {
            let part = start..sentence.end.min(start + super::LONGEST_SENTENCE);
            drop_hesitations(draft, part.clone());
            drop_fillers(draft, part.clone());
            drop_stranded(draft, part.clone());
            drop_repeats(draft, part.clone());
            drop_restarts(draft, part.clone());
            drop_repeats(draft, part);
        }
    }
}

fn drop_hesitations(draft: &mut Draft, sentence: Range<usize>) {
    for index in sentence.clone() {
        let (bare, marks) = (&draft.bare[index], draft.marks_after(index));
        let next = (index + 1 < sentence.end).then_some(index + 1);
        // "Ben Ali", "Hum Hum".
        let named = words::is_capitalised(&draft.tokens[index].text)
            && marks.is_empty()
            && (index > sentence.start || next.is_some_and(|next| draft.is_name(next)));
        let measured = index > sentence.start && draft.is_number(index - 1) && draft.language.symbols.has(bare);
        if draft.language.condensing.hesitations.has(bare)
            && !named
            && !measured
            && (sentence.len() > 1 || !marks.contains('?'))
        {
            draft.fates[index] = Fate::Dropped;
        } else if marks.starts_with('~')
            || (marks.starts_with('-') && next.is_some_and(|next| draft.bare[next].starts_with(bare.as_str())))
        {
            // Transcribers mark a word that breaks off with one of these.
            draft.fates[index] = if bare.is_empty() { Fate::Kept } else { Fate::Restarted };
        }
    }
}

fn drop_fillers(draft: &mut Draft, sentence: Range<usize>) {
    let lists = &draft.language.condensing;
    let kept = draft.kept(sentence);
    let (mut fillers, mut says_more, mut at) = (Vec::new(), false, 0);
    while at < kept.len() {
        let Some((phrase, _)) = draft.phrase(&lists.fillers, &kept[at..]) else {
            (says_more, at) = (true, at + 1);
            continue;
        };
        let (previous, last) = (at.checked_sub(1).map(|at| kept[at]), phrase[phrase.len() - 1]);
        at += phrase.len();
        // "Il était bon en maths".
        let is_predicate = previous
            .is_some_and(|previous| draft.class(previous) == "AUX" && draft.marks_after(previous).is_empty())
            && phrase.len() == 1;
        let is_filler = if draft.is_read(last) {
            draft.mean(phrase, |reading| reading.filler) > FILLER && !is_predicate && draft.orphans(phrase, &kept) < 0.5
        } else {
            draft.marks_after(last) == "," && previous.is_none_or(|previous| draft.marks_after(previous) == ",")
        };
        let last_said = kept[..at - phrase.len()].iter().rfind(|index| !fillers.contains(*index)).copied();
        let may_correct = |previous: usize| draft.is_content(previous) || draft.is_protected(previous);
        let corrects =
            lists.corrections.has(&draft.bare[last]) && at < kept.len() && last_said.is_some_and(may_correct);
        if is_filler && !corrects && !draft.marks_after(last).contains('?') {
            fillers.extend_from_slice(phrase);
        }
    }
    // "Ah bon ?" and "Voilà." are all that was said.
    for index in fillers.into_iter().filter(|_| says_more) {
        draft.fates[index] = Fate::Dropped;
    }
}

/// Drops the article or preposition of a broken word, if what follows cannot take it over: "cet ar~, avec cet argent".
fn drop_stranded(draft: &mut Draft, sentence: Range<usize>) {
    for pair in draft.kept(sentence).windows(2) {
        let stranded = match (draft.class(pair[0]), draft.class(pair[1])) {
            ("DET", next) => matches!(next, "DET" | "ADP" | "PRON" | "AUX"),
            (class, next) => class == "ADP" && next == "ADP",
        };
        if stranded && draft.fates[pair[0] + 1] == Fate::Restarted && !draft.is_protected(pair[0]) {
            draft.fates[pair[0]] = Fate::Restarted;
        }
    }
}

/// Of words that are said twice running, drops the first time.
fn drop_repeats(draft: &mut Draft, sentence: Range<usize>) {
    let kept = draft.kept(sentence);
    let mut at = 0;
    while at < kept.len() {
        let repeats = |length: &usize| {
            let (first, second) = (&kept[at..at + length], &kept[at + length..at + 2 * length]);
            first.iter().zip(second).all(|(&a, &b)| is_same(draft, a, b)) && is_stumble(draft, first)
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
    let elided = second.split_once('\'').is_some_and(|(elided, rest)| {
        first == elided || draft.language.elision(first, rest).is_some_and(|form| second.starts_with(&form))
    });
    !first.is_empty() && (first == second || elided)
}

/// A negation, a number or a name is said twice by mistake only as part of a clause: "non, non, non", "et pas, et pas"
/// and "vingt vingt" are meant.
fn may_be_unsaid(draft: &Draft, words: &[usize]) -> bool {
    let counts = |&index: &usize| draft.is_negation(index) || draft.is_number(index) || draft.is_name(index);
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
            let stem = |index: usize| draft.language.unelided(&draft.bare[index]);
            let tells = draft.is_content(index) && !draft.language.auxiliaries.has(stem(index));
            let matters = tells || draft.is_protected(index) || draft.class(index) == "ADV";
            if draft.is_subject(index) {
                return after.iter().any(|&later| draft.is_subject(later));
            }
            let negated = !draft.is_negation(index) || after.iter().any(|&later| draft.is_negation(later));
            !matters || (negated && after.iter().any(|&later| stem(later) == stem(index)))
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

/// Where `crowded` says, drops the sentences that tell nothing.
pub fn drop_idle_sentences(draft: &mut Draft, crowded: &[bool]) {
    let mut last_said: Option<Vec<usize>> = None;
    for sentence in draft.sentences.clone() {
        let words = draft.kept(sentence.clone());
        let Some(&last) = words.last() else { continue };
        let is_idle = |before: &Vec<usize>| {
            // A question waits for an answer, however short.
            let asks = [last, before[before.len() - 1]].iter().any(|&index| draft.marks_after(index).contains('?'));
            !asks && (is_abandoned(draft, &words, sentence.end - 1) || is_assent(draft, &words, before, sentence.end))
        };
        if crowded[sentence.start] && last_said.as_ref().is_some_and(is_idle) {
            draft.fates[sentence].fill(Fate::Dropped);
        } else {
            last_said = Some(words);
        }
    }
}

/// "C'est, euh…": it trails off before its first word of substance.
fn is_abandoned(draft: &Draft, words: &[usize], end: usize) -> bool {
    let is_empty = |&index: &usize| draft.is_read(index) && !draft.is_content(index) && !draft.is_protected(index);
    (draft.marks_after(end).contains(['…', '~']) || draft.marks_after(end) == "...")
        && words.len() <= 3
        && words.iter().all(is_empty)
}

/// A "oui" or a "d'accord" after another from the same voice, or over someone who goes on talking.
fn is_assent(draft: &Draft, words: &[usize], before: &[usize], next: usize) -> bool {
    let assents =
        |words: &[usize]| words.iter().all(|&index| draft.language.condensing.assents.has(&draft.bare[index]));
    let (own, previous) = (&draft.tokens[words[0]], &draft.tokens[before[before.len() - 1]]);
    if own.speaker == previous.speaker {
        return assents(words) && assents(before) && !own.dashed && own.start - previous.end <= NO_PAUSE;
    }
    let goes_on = |next: &Token| next.speaker == previous.speaker && next.start - previous.end <= NO_PAUSE;
    assents(words) && draft.tokens.get(next).is_some_and(goes_on)
}
