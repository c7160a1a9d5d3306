//! The verifier's guards on an edit from a language model, which unlike the other sources may write or drop anything.
//! Each word that it writes must come from a word that was said, and each word that it drops must be optional.

use std::ops::Range;

use super::edit::Edit;
use super::facts::{self, Part};
use super::speech::Speech;
use super::verify::Refusal;
use crate::text::language::{Fact, Rewording};
use crate::text::words;

/// On average, the caption model must give the dropped words at least this probability of being optional.
const SPARE: f32 = 0.1;
/// A dropped word is not lost to the viewer if it is also said within this many words before or after.
const RECENT: usize = 60;
const SOON: usize = 15;

/// A word of the edit's tokens, or one side of a hyphen or an apostrophe.
struct Said<'a> {
    text: &'a str,
    token: usize,
    is_name: bool,
    /// What the edit writes for it.
    shown: Option<String>,
}

/// Checks a rewording, and returns the tokens that carry meaning and that no word of it stands for.
pub fn check(speech: &Speech, parts: &[Vec<Part>], edit: &Edit) -> Result<Vec<usize>, Refusal> {
    let lists = &speech.language.rewording;
    let mut said = Vec::new();
    for token in edit.tokens.clone().filter(|&token| !speech.is_noise(token)) {
        for part in &parts[token] {
            let is_name = part.fact == Some(Fact::Name) && speech.tokens[token].text.contains(char::is_uppercase);
            said.extend(part.text.split('-').map(|text| Said { text, token, is_name, shown: None }));
        }
    }
    let added = trace(speech, &mut said, &edit.text)?;
    let lost = || said.iter().filter(|word| word.shown.is_none());
    if added.len() > lost().filter(|word| !speech.is_content(word.token)).count() + 1 {
        return Err(Refusal::Invents);
    }
    if !edit.text.is_empty() {
        keeps_roles(speech, &said, &added, &edit.tokens)?;
        keeps_tense(speech, &said, &added)?;
    }

    let is_recast = said.iter().any(|word| word.shown.as_ref().is_some_and(|shown| shown != word.text));
    let tells = |word: &&Said| {
        !(lists.grammar.has(word.text) || is_personal(lists, word.text) || (is_recast && lists.light.has(word.text)))
    };
    let mut gone: Vec<usize> = lost().filter(tells).map(|word| word.token).collect();
    gone.dedup();
    let is_named = |token: usize, among: Range<usize>| {
        among.into_iter().any(|other| other < speech.tokens.len() && speech.stem(other) == speech.stem(token))
    };
    let earlier = edit.tokens.start.saturating_sub(RECENT)..edit.tokens.start;
    let has_pronoun = added.iter().any(|word| lists.third_person.has(word) || lists.anaphors.has(word));
    if has_pronoun && gone.iter().all(|&token| !speech.is_content(token) || is_named(token, earlier.clone())) {
        return Ok(Vec::new());
    }
    // A drop of small words alone is judged as a whole, since "il" or "de" may be all that holds a sentence together.
    let judged: Vec<usize> = if gone.is_empty() && edit.text.is_empty() {
        said.iter().map(|word| word.token).collect()
    } else {
        gone.clone()
    };
    let spare = |&token: &usize| {
        let analysis = &speech.analyses[token];
        let is_repeat = is_named(token, earlier.clone()) || is_named(token, edit.tokens.end..edit.tokens.end + SOON);
        (analysis.filler + analysis.restart + analysis.optional) * if is_repeat { 2.0 } else { 1.0 }
    };
    if judged.iter().map(spare).sum::<f32>() < SPARE * judged.len() as f32 {
        return Err(Refusal::Informative);
    }
    Ok(gone)
}

/// Notes which said word each word of `text` comes from, and gives the small words that come from none.
fn trace(speech: &Speech, said: &mut [Said], text: &str) -> Result<Vec<String>, Refusal> {
    let lists = &speech.language.rewording;
    let (mut added, mut reached) = (Vec::new(), 0);
    for part in words::split(text).flat_map(|word| facts::parts_of(word, speech.language)) {
        for shown in part.text.split('-') {
            let is_small = lists.grammar.has(shown) || is_personal(lists, shown);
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

fn keeps_roles(speech: &Speech, said: &[Said], added: &[String], tokens: &Range<usize>) -> Result<(), Refusal> {
    let lists = &speech.language.rewording;
    let stays = |token: usize| {
        let is_shown = |word: &Said| word.token == token && word.shown.is_some();
        !tokens.contains(&token) || said.iter().any(is_shown)
    };
    let is_impersonal = said.iter().any(|word| word.shown.as_ref().is_some_and(|to| lists.is_plainer(to, word.text)));
    let loses_role = |word: &Said| {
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
    let lost = || said.iter().filter(|word| word.shown.as_deref() != Some(word.text));
    let swaps_preposition = added.iter().any(|word| is_preposition(word))
        && lost().any(|word| is_preposition(word.text))
        && !lost().any(|word| speech.is_content(word.token) && word.text == speech.stem(word.token));
    if said.iter().any(loses_role) || added.iter().any(is_new_person) || swaps_preposition {
        return Err(Refusal::Role);
    }
    Ok(())
}

/// No future or past is added. None is lost from a verb that stays a verb.
fn keeps_tense(speech: &Speech, said: &[Said], added: &[String]) -> Result<(), Refusal> {
    let lists = &speech.language.rewording;
    let is_verb = |word: &&Said| matches!(speech.analyses[word.token].class.as_str(), "VERB" | "AUX");
    let is_compound = |word: &Said| {
        let mut before = speech.analyses[word.token.saturating_sub(3)..word.token].iter();
        before.any(|other| other.relation == "aux" && other.head == Some(word.token))
    };
    let is_changed = |word: &Said| word.shown.as_deref() != Some(word.text);
    let is_noun_now = added.iter().any(|word| speech.language.determiners.has(word))
        || said
            .iter()
            .any(|word| is_changed(word) && word.shown.as_ref().is_some_and(|to| speech.language.determiners.has(to)));
    let new = || said.iter().filter(|word| is_changed(word)).filter_map(|word| word.shown.as_ref()).chain(added);
    let has_new_verb = said.iter().filter(is_verb).any(|word| is_changed(word) && word.shown.is_some())
        || added.iter().any(|word| speech.language.auxiliaries.has(word));
    for (tense, is_past) in [(0, false), (1, true)] {
        let has_it = |word: &&Said| lists.tenses(word.text)[tense] || (is_past && is_compound(word));
        let had = said.iter().filter(is_verb).any(|word| has_it(&word));
        let is_written = new().any(|word| lists.tenses(word)[tense]);
        // The tense also stays with a verb that is kept, or with an auxiliary that the edit leaves alone.
        let is_kept = said.iter().filter(is_verb).any(|word| !is_changed(word) && has_it(&word))
            || (is_past
                && said.iter().any(is_compound)
                && !said.iter().any(|word| word.shown.is_none() && speech.analyses[word.token].relation == "aux"));
        let keeps_auxiliary =
            is_past && added.iter().any(|word| speech.language.auxiliaries.has(word)) && said.iter().any(is_compound);
        if (is_written && !had) || (had && has_new_verb && !is_noun_now && !(is_written || is_kept || keeps_auxiliary))
        {
            return Err(Refusal::Tense);
        }
    }
    Ok(())
}

fn is_personal(lists: &Rewording, bare: &str) -> bool {
    lists.persons.iter().any(|person| person.has(bare))
}
