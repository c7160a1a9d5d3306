//! Proposes the built-in edits that shorten speech: the runs of words ("spans") that the caption model would drop or
//! reword, and a few patterns, such as fillers and repeats, that the model judges in their context.

use std::ops::Range;

use super::edit::Edit;
use super::figures;
use super::speech::Speech;
use crate::caption::model::Phrasebook;
use crate::text::language::Bond;
use crate::text::words;
use crate::timeline::EditSource;

/// The least probability that the model must give to an edit, whatever proposes it.
pub const PLAUSIBLE: f32 = 0.3;
/// The same for each of several ways to shorten the same words, which share their probability.
const CONCEIVABLE: f32 = 0.15;
/// The model's training data rewords a listed phrase at few of the places where it could, so the model's probability is
/// too low by about this factor.
const PHRASE_GAIN: f32 = 4.0;
/// A filler with no punctuation after it may belong to its phrase ("du coup reçu"), so the model must be this sure.
const SURE_OF_FILLER: f32 = 0.85;
/// A drop that removes an informative word (see `tells_more`) has at least this level of loss, whatever the model says.
/// Levels run from 1 (nothing is lost) to 3 (a secondary detail is).
pub const DETAIL: f32 = 2.5;
/// The least probability for dropping a restart (a false start), which goes whatever the reading speed.
const SURE_OF_RESTART: f32 = 0.6;

/// The edits that remove disfluencies, in the order in which to admit them: hesitations, then restarts (longest first),
/// then fillers.
pub fn cleaning(speech: &Speech) -> Vec<Edit> {
    let (mut noises, mut others) = (Vec::new(), Vec::new());
    let lists = &speech.language.condensing;
    for index in (0..speech.tokens.len()).filter(|&index| speech.may_condense(index)) {
        if speech.is_noise(index) {
            noises.push(Edit::new(EditSource::Hesitation, index..index + 1, ""));
        }
        if let Some((tokens, _)) = speech.phrase(&lists.fillers, index) {
            let is_set_off = || {
                speech.marks_after(tokens.end - 1) == "," && (index == 0 || !speech.marks_after(index - 1).is_empty())
            };
            let least = if speech.marks_after(tokens.end - 1).is_empty() { SURE_OF_FILLER } else { 0.5 };
            let is_filler =
                speech.span(&tokens).map_or_else(is_set_off, |_| speech.mean(&tokens, |word| word.filler) > least);
            let probability = speech.span(&tokens).map_or(1.0, |_| likeliest_cover(speech, &tokens));
            if is_filler && probability > PLAUSIBLE {
                others.push(Edit { probability, ..Edit::new(EditSource::Filler, tokens, "") });
            }
        }
        for (span, end) in speech.analyses[index].spans.iter().zip(index + 1..) {
            let stumbles = speech.mean(&(index..end), |word| word.restart + word.filler) > 0.7
                && speech.analyses[index..end].iter().any(|word| word.restart > 0.5);
            let is_repeat = is_repeated(speech, index..end);
            let least = if is_repeat { PLAUSIBLE } else { SURE_OF_RESTART };
            // A repeat that stops where no phrase can end is not meant: "un homme qui, qui s'est libéré".
            let is_unfinished = || {
                let bond = speech.language.bond(&speech.bare[end - 1], "");
                let is_link = lists.repeated_links.has(&speech.bare[end - 1]);
                (is_link || matches!(bond, Some(Bond::Determiner | Bond::Conjunction | Bond::Pronoun)))
                    && span.drop > CONCEIVABLE
            };
            let is_stutter = is_repeat && (speech.is_noise(end - 1) || is_unfinished());
            if (stumbles && span.drop > least && span.level < 1.5) || is_stutter {
                let tokens = from_start_of_repeat(speech, index..end);
                others.push(Edit { probability: span.drop, ..Edit::new(EditSource::Restart, tokens, "") });
            }
        }
        // Speech says "parce que il", and writing does not. Mending elides a word that an edit has touched.
        if let [word, next, ..] = speech.unbroken(index)[..]
            && speech.analyses[index].class == "SCONJ"
            && speech.language.elision(word, next).is_some()
            && !words::is_capitalised(&speech.tokens[index + 1].text)
        {
            noises.push(Edit::new(EditSource::Hesitation, index..index + 1, word));
        }
    }
    others.sort_by_key(|edit| (edit.source == EditSource::Filler, std::cmp::Reverse(edit.tokens.len())));
    noises.into_iter().chain(others).collect()
}

/// Whether the words of a span come again straight after it, noises aside: "pas beau~, pas très probable".
fn is_repeated(speech: &Speech, tokens: Range<usize>) -> bool {
    let words = |tokens: Range<usize>| tokens.filter(|&index| !speech.is_noise(index)).map(|index| &speech.bare[index]);
    let (said, rest) = (words(tokens.clone()), words(tokens.end..speech.sentence_of(tokens.start).end));
    let is_same = |(said, again): (&String, &String)| said == again || said == speech.language.first_word(again);
    !speech.is_noise(tokens.start) && said.clone().zip(rest).take_while(|&pair| is_same(pair)).count() == said.count()
}

/// A restart with the word before it, if the speaker takes that word up again: "[soit je, enfin,] soit je ferme".
fn from_start_of_repeat(speech: &Speech, tokens: Range<usize>) -> Range<usize> {
    let sentence = speech.sentence_of(tokens.start);
    let is_taken_up = tokens.start > sentence.start
        && tokens.end < sentence.end
        && speech.marks_after(tokens.start - 1).is_empty()
        && speech.bare[tokens.start - 1] == speech.bare[tokens.end]
        && !is_repeated(speech, tokens.clone());
    tokens.start - usize::from(is_taken_up)..tokens.end
}

/// A filler is often marked together with its neighbours, so it is as likely as the likeliest drop that covers it.
fn likeliest_cover(speech: &Speech, tokens: &Range<usize>) -> f32 {
    const REACH: usize = 3;
    let starts = tokens.start.saturating_sub(REACH)..=tokens.start;
    let spans = starts.flat_map(|start| (tokens.end..=tokens.end + REACH).map(move |end| start..end));
    spans.filter_map(|span| speech.span(&span)).map(|span| span.drop).fold(0.0, f32::max)
}

/// The edits that put numbers in figures in each sentence that spells out a long one, as that is always hard to read.
pub fn long_numbers(speech: &Speech) -> Vec<Edit> {
    const LONG: usize = 20;
    let is_long =
        |edit: &Edit| speech.bare[edit.tokens.clone()].iter().map(|word| word.len() + 1).sum::<usize>() > LONG;
    let by_sentence = speech.sentences.iter().map(|sentence| figures::numbers(speech, sentence.clone()));
    by_sentence.filter(|edits| edits.iter().any(is_long)).flatten().collect()
}

/// What may go from a sentence for the reading speed: all that the model finds plausible.
pub fn plausible(speech: &Speech, phrases: &Phrasebook, sentence: Range<usize>) -> Vec<Edit> {
    let mut edits = figures::numbers(speech, sentence.clone());
    for start in sentence.clone() {
        edits.extend(figures::title(speech, start));
        for (span, end) in speech.analyses[start].spans.iter().zip(start + 1..=sentence.end) {
            let tokens = start..end;
            let texts: [(f32, &dyn Fn() -> Option<String>); 4] = [
                (span.drop, &|| Some(String::new())),
                (span.to_stem, &|| elided(speech, end - 1).map(|(_, stem)| stem.into())),
                (span.to_elision, &|| speech.language.in_full(&elided(speech, start)?.0).map(Into::into)),
                ((span.replace * PHRASE_GAIN).min(1.0), &|| reworded(speech, phrases, &tokens)),
            ];
            for (exact, text) in texts.into_iter().filter(|text| text.0 > CONCEIVABLE) {
                // What counts is this edit's probability against that of leaving the words alone.
                let left_alone = speech.mean(&tokens, |word| 1.0 - word.filler - word.restart - word.optional);
                let probability = exact / (exact + left_alone.min(1.0 - exact).max(0.0));
                let source = EditSource::Model;
                let is_detail = |text: &str| text.is_empty() && tokens.clone().any(|index| tells_more(speech, index));
                edits.extend(text().map(|text| {
                    let level = if is_detail(&text) { span.level.max(DETAIL) } else { span.level };
                    Edit { tokens: tokens.clone(), text, source, level, probability }
                }));
            }
        }
    }
    edits
}

/// Whether a word is a noun, a verb or an adjective after its noun, and the viewer reads it nowhere near.
fn tells_more(speech: &Speech, index: usize) -> bool {
    const NEAR: usize = 15;
    let (analysis, stem, lists) = (&speech.analyses[index], speech.stem(index), &speech.language.condensing);
    let tells_which = analysis.relation == "amod" && analysis.head.is_some_and(|head| head < index);
    let mut near = index.saturating_sub(NEAR)..(index + NEAR).min(speech.tokens.len());
    (tells_which || (matches!(analysis.class.as_str(), "NOUN" | "VERB") && analysis.relation != "fixed"))
        && analysis.filler < 0.5
        && !lists.tells_nothing(stem)
        && !near.any(|other| other != index && speech.stem(other) == stem)
}

/// A token's elided word in lower case, and what follows its apostrophe as it was written.
fn elided<'s>(speech: &Speech<'s>, index: usize) -> Option<(String, &'s str)> {
    let (first, rest) = words::parts(&speech.tokens[index].text).1.split_once(['\'', '’'])?;
    let first = first.to_lowercase();
    speech.language.elisions.has(&first).then_some((first, rest))
}

/// The model's phrase for some tokens. The last may hold more than the phrase: "afin d'agir" gives "pour agir".
fn reworded(speech: &Speech, phrases: &Phrasebook, tokens: &Range<usize>) -> Option<String> {
    let mut said: Vec<&str> = speech.bare[tokens.clone()].iter().map(String::as_str).collect();
    phrases.get(&said.join(" ")).cloned().or_else(|| {
        let (first, rest) = elided(speech, tokens.end - 1)?;
        *said.last_mut()? = speech.language.in_full(&first)?;
        phrases.get(&said.join(" ")).map(|shown| format!("{shown} {rest}"))
    })
}
