//! The verifier's guards on an edit from a language model, which unlike the other sources may write or drop anything.
//! Each word that it writes must come from a word that was said, and each word that it drops must be optional.

use std::ops::Range;

use super::edit::Edit;
use super::facts::{self, Part};
use super::refusal::Refusal;
use super::speech::Speech;
use crate::text::language::{Fact, Rewording, Tense};
use crate::text::words;

/// The caption model is a second opinion on what goes: it must give at least this probability to each lost word being
/// optional. Few sound edits fall below this or `LEAST_DROP`, and most random ones do.
const LEAST_OPTIONAL: f32 = 0.2;
/// The least probability that the caption model must give to a drop as a whole.
const LEAST_DROP: f32 = 0.03;
/// A pronoun may stand for a noun that was said at most this many words before.
const RECENT: usize = 60;
/// The most words from an auxiliary to its verb.
const VERB_GROUP: usize = 3;

/// A word of the edit's tokens, or one side of a hyphen or an apostrophe.
struct SaidWord<'a> {
    text: &'a str,
    token: usize,
    is_name: bool,
    /// What the edit writes for it.
    shown: Option<String>,
}

impl SaidWord<'_> {
    fn is_kept(&self) -> bool {
        self.shown.as_deref() == Some(self.text)
    }
}

/// Checks a rewording, and returns the tokens that carry meaning and that no word of it stands for.
pub fn check(speech: &Speech, parts: &[Vec<Part>], edit: &Edit) -> Result<Vec<usize>, Refusal> {
    let lists = &speech.language.rewording;
    let mut said = Vec::new();
    for token in edit.tokens.clone().filter(|&token| !speech.is_noise(token)) {
        for part in &parts[token] {
            let is_name = part.fact == Some(Fact::Name) && speech.tokens[token].text.contains(char::is_uppercase);
            said.extend(part.text.split('-').map(|text| SaidWord { text, token, is_name, shown: None }));
        }
    }
    let added = trace(speech, &mut said, &edit.text)?;
    let lost = || said.iter().filter(|word| word.shown.is_none());
    // A rewording may add at most one more function word than it removes.
    if added.len() > lost().filter(|word| !speech.is_content(word.token)).count() + 1 {
        return Err(Refusal::Invents);
    }
    if !edit.text.is_empty() {
        keeps_roles(speech, &said, &added, &edit.tokens)?;
        keeps_tense(speech, &said, &added)?;
    }

    let is_recast = said.iter().any(|word| word.shown.is_some() && !word.is_kept() && !is_personal(lists, word.text));
    let tells = |word: &&SaidWord| {
        !(lists.grammar.has(word.text) || is_personal(lists, word.text) || (is_recast && lists.light.has(word.text)))
    };
    let mut gone: Vec<usize> = lost().filter(tells).map(|word| word.token).collect();
    gone.dedup();
    let earlier = edit.tokens.start.saturating_sub(RECENT)..edit.tokens.start;
    let was_named = |token: usize| earlier.clone().any(|other| speech.stem(other) == speech.stem(token));
    let has_pronoun = added.iter().any(|word| lists.third_person.has(word) || lists.anaphors.has(word));
    if has_pronoun {
        gone.retain(|&token| !(was_named(token) || matches!(speech.analyses[token].class.as_str(), "ADP" | "DET")));
    }
    let is_optional = |&token: &usize| {
        let analysis = &speech.analyses[token];
        analysis.filler + analysis.restart + analysis.optional >= LEAST_OPTIONAL
    };
    let is_phrase = !edit.text.is_empty() || speech.span(&edit.tokens).is_none_or(|span| span.drop >= LEAST_DROP);
    if !(is_phrase && gone.iter().all(is_optional)) {
        return Err(Refusal::Informative);
    }
    Ok(gone)
}

/// Notes which said word each word of `text` comes from, and returns the function words that come from none.
fn trace(speech: &Speech, said: &mut [SaidWord], text: &str) -> Result<Vec<String>, Refusal> {
    let lists = &speech.language.rewording;
    let (mut added, mut reached) = (Vec::new(), 0);
    for part in words::split(text).flat_map(|word| facts::parts_of(word, speech.language)) {
        for shown in part.text.split('-') {
            let is_small = lists.grammar.has(shown) || lists.anaphors.has(shown) || is_personal(lists, shown);
            let same_person = |said: &str| lists.persons.iter().any(|person| person.has(said) && person.has(shown));
            let tests: [&dyn Fn(&str) -> bool; 3] = [
                &|said| said == shown,
                &|said| same_person(said) || (!is_small && !lists.grammar.has(said) && lists.are_akin(said, shown)),
                &|said| lists.is_plainer(shown, said),
            ];
            let places = || (reached..said.len()).chain(0..reached);
            let unused = |at: &usize| said[*at].shown.is_none();
            let found = tests.iter().find_map(|test| places().filter(unused).find(|&at| test(said[at].text)));
            // "Il faut" is two words for the one of "devons".
            match found.or_else(|| places().find(|&at| lists.is_plainer(shown, said[at].text))) {
                None if is_small => added.push(shown.to_owned()),
                None => return Err(Refusal::Invents),
                Some(at) if said[at].is_name != (part.fact == Some(Fact::Name)) => return Err(Refusal::Invents),
                // Words that change places may change roles: "le chien mord le facteur".
                Some(at) if at < reached && !is_small => return Err(Refusal::Role),
                Some(at) => {
                    said[at].shown = Some(shown.into());
                    reached = if is_small { reached } else { at };
                }
            }
        }
    }
    Ok(added)
}

/// Refuses a rewording that may change who does what, by losing a subject, adding a person or swapping a preposition.
fn keeps_roles(speech: &Speech, said: &[SaidWord], added: &[String], tokens: &Range<usize>) -> Result<(), Refusal> {
    let lists = &speech.language.rewording;
    let stays = |token: usize| {
        let is_shown = |word: &SaidWord| word.token == token && word.shown.is_some();
        !tokens.contains(&token) || said.iter().any(is_shown)
    };
    let is_impersonal = said.iter().any(|word| word.shown.as_ref().is_some_and(|to| lists.is_plainer(to, word.text)));
    let loses_role = |word: &SaidWord| {
        let analysis = &speech.analyses[word.token];
        let is_doubled = said.iter().any(|other| other.shown.is_some() && other.text == word.text);
        let is_subject = is_personal(lists, word.text) && analysis.relation == "nsubj" && !is_impersonal && !is_doubled;
        let is_passive = lists.agent.has(word.text)
            && analysis.head.is_some_and(|head| speech.analyses[head].relation == "obl:agent");
        word.shown.is_none() && (is_subject || is_passive) && analysis.head.is_some_and(stays)
    };
    // A new "il" or "leur" stands for a noun, or repeats the subject of a question that is turned round.
    let has_noun = said.iter().any(|word| {
        matches!(speech.analyses[word.token].class.as_str(), "NOUN" | "PROPN") || lists.anaphors.has(word.text)
    });
    let is_new_person = |word: &String| is_personal(lists, word) && !(lists.third_person.has(word) && has_noun);
    // "De Paris" and "à Paris" differ only by a small word.
    let is_preposition = |word: &str| speech.language.prepositions.has(word);
    let lost = || said.iter().filter(|word| !word.is_kept());
    let swaps_preposition = added.iter().any(|word| is_preposition(word))
        && lost().any(|word| is_preposition(word.text))
        && !lost().any(|word| speech.is_content(word.token) && word.text == speech.stem(word.token));
    // "Vos" may become "vous" only as its noun becomes a verb, and the other way round.
    let is_possessive = |word: &str| speech.language.determiners.has(word);
    let changes_class = |word: &SaidWord| {
        is_personal(lists, word.text)
            && word.shown.as_ref().is_some_and(|to| is_possessive(to) != is_possessive(word.text))
    };
    let is_stranded = said.iter().any(changes_class)
        && !said.iter().any(|word| word.shown.is_some() && speech.is_content(word.token));
    if said.iter().any(loses_role) || is_stranded || added.iter().any(is_new_person) || swaps_preposition {
        return Err(Refusal::Role);
    }
    Ok(())
}

/// No future or past is added, and none is lost from a verb that stays a verb.
fn keeps_tense(speech: &Speech, said: &[SaidWord], added: &[String]) -> Result<(), Refusal> {
    let language = speech.language;
    let verbs = || said.iter().filter(|word| matches!(speech.analyses[word.token].class.as_str(), "VERB" | "AUX"));
    let new = || said.iter().filter(|word| !word.is_kept()).filter_map(|word| word.shown.as_ref()).chain(added);
    let adds_auxiliary = added.iter().any(|word| language.auxiliaries.has(word));
    let has_new_verb = adds_auxiliary || verbs().any(|word| !word.is_kept() && word.shown.is_some());
    let is_noun_now = new().any(|word| language.determiners.has(word));

    // A compound past is told by its auxiliary, which may stand before the edit.
    let auxiliary = |verb: &SaidWord| {
        (verb.token.saturating_sub(VERB_GROUP)..verb.token)
            .find(|&token| speech.analyses[token].relation == "aux" && speech.analyses[token].head == Some(verb.token))
    };
    let stays = |token: usize| said.iter().all(|word| word.token != token || word.shown.is_some());
    for tense in [Tense::Future, Tense::Past] {
        let is_spelt = |word: &str| language.rewording.is_in(tense, word);
        let auxiliaries = || verbs().filter_map(auxiliary).filter(|_| tense == Tense::Past);
        let was_there = verbs().any(|word| is_spelt(word.text)) || auxiliaries().next().is_some();
        let is_written = new().any(|word| is_spelt(word));
        let is_kept = verbs().any(|word| word.is_kept() && is_spelt(word.text))
            || auxiliaries().any(|token| stays(token) || adds_auxiliary);
        let is_lost = was_there && has_new_verb && !(is_written || is_kept || is_noun_now);
        if is_lost || (is_written && !was_there) {
            return Err(Refusal::Tense);
        }
    }
    Ok(())
}

fn is_personal(lists: &Rewording, bare: &str) -> bool {
    lists.persons.iter().any(|person| person.has(bare))
}
