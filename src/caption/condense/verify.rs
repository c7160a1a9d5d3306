//! The one verifier. No edit reaches the screen unless it is admitted here, whatever proposed it.

use std::collections::BTreeMap;
use std::ops::{Range, RangeBounds};

use super::edit::Edit;
use super::facts::{self, Part, fact_of};
use super::figures;
use super::rewording;
use super::speech::Speech;
use crate::text::align::{self, Edit as Step};
use crate::text::language::{Fact, starts_with_vowel};
use crate::text::words;
use crate::timeline::EditSource;

/// How far, in words, a negation or a condition bears, and how near a contrast its two sides are.
const SCOPE: usize = 8;
const SIDE: usize = 4;
/// How far a word may be from the same word and still stand in for it.
const ECHO: usize = 10;
/// No edit makes a run of up to this many words come twice, unless it was said twice.
const REPEAT: usize = 6;
/// A word in one of these relations does not need its head.
const LOOSE: [&str; 7] =
    ["discourse", "reparandum", "vocative", "dislocated", "parataxis", "parataxis:parenth", "parataxis:insert"];

/// Why an edit is not admitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// It is not inside one sentence of speech, makes it longer, or clashes with an edit that is admitted.
    Malformed,
    Quotation,
    Loses(Fact),
    Adds(Fact),
    /// It leaves nothing of a sentence or a turn, or turns a statement into a question.
    Sentence,
    /// It changes what a negation or a condition bears on, or one side of a contrast or a correction.
    Scope,
    /// It takes the head of a word that stays.
    Head,
    /// It takes a word that its head cannot do without.
    Dependant,
    /// The words that it brings together do not fit: "ce ouvrage", "de le", "grave, grave".
    Seam,
    /// It writes a word that comes from none that was said.
    Invents,
    /// It changes who does what.
    Role,
    Tense,
    /// It drops words that the caption model finds informative.
    Informative,
}

/// Holds the edits that it has admitted, and judges each new one beside them.
pub struct Verifier<'a> {
    speech: &'a Speech<'a>,
    parts: Vec<Vec<Part>>,
    quoted: Vec<bool>,
    /// For each token, those that may depend on it, with the probability that they do.
    dependants: Vec<Vec<(usize, f32)>>,
    /// By first token. An edit that another covers is forgotten.
    admitted: BTreeMap<usize, Edit>,
    is_edited: Vec<bool>,
}

impl<'a> Verifier<'a> {
    pub fn new(speech: &'a Speech<'a>) -> Self {
        let mut dependants = vec![Vec::new(); speech.tokens.len()];
        for (index, analysis) in speech.analyses.iter().enumerate() {
            analysis.likely_heads.iter().for_each(|&(head, probability)| dependants[head].push((index, probability)));
        }
        let (parts, quoted, is_edited) = (facts::find(speech), facts::quoted(speech), vec![false; dependants.len()]);
        Self { speech, parts, quoted, dependants, admitted: BTreeMap::new(), is_edited }
    }

    pub fn speech(&self) -> &'a Speech<'a> {
        self.speech
    }

    /// The admitted edits that start among some tokens, in order.
    pub fn admitted(&self, tokens: impl RangeBounds<usize>) -> impl Iterator<Item = &Edit> {
        self.admitted.range(tokens).map(|(_, edit)| edit)
    }

    pub fn is_edited(&self, index: usize) -> bool {
        self.is_edited[index]
    }

    pub fn is_dropped(&self, index: usize) -> bool {
        self.is_edited[index] && self.admitted.range(..=index).next_back().is_some_and(|(_, edit)| edit.text.is_empty())
    }

    pub fn admit(&mut self, edit: Edit) -> Result<(), Refusal> {
        self.check(&edit)?;
        self.admitted.extract_if(edit.tokens.clone(), |_, _| true).for_each(drop);
        self.is_edited[edit.tokens.clone()].fill(true);
        self.admitted.insert(edit.tokens.start, edit);
        Ok(())
    }

    /// Whether the edit would be admitted now.
    pub fn check(&self, edit: &Edit) -> Result<(), Refusal> {
        let (speech, tokens) = (self.speech, &edit.tokens);
        require(self.is_well_formed(edit), Refusal::Malformed)?;
        require(!self.quoted[tokens.clone()].contains(&true), Refusal::Quotation)?;
        if figures::is_exact(speech, edit) {
            return Ok(());
        }
        let shown: Vec<Part> =
            words::split(&edit.text).flat_map(|word| facts::parts_of(word, speech.language)).collect();
        let (lost, added) = self.difference(tokens, &shown);
        if let Some(fact) = added.iter().find_map(|part| part.fact) {
            return Err(Refusal::Adds(fact));
        }
        if edit.source == EditSource::LanguageModel {
            let gone = rewording::check(speech, &self.parts, edit)?;
            require(edit.text.is_empty() || gone.iter().all(|&index| !self.is_in_scope(index, &gone)), Refusal::Scope)?;
        }
        // Words that the speaker says again at once are not lost.
        if !(edit.text.is_empty() && self.is_said_again(tokens)) {
            if let Some(fact) = lost.iter().find_map(|(_, part)| part.fact) {
                return Err(Refusal::Loses(fact));
            }
            require(!lost.iter().any(|(_, part)| self.is_repeated_later(part, tokens)), Refusal::Head)?;
            let stems =
                lost.iter().filter(|(index, part)| part.text == speech.stem(*index) && !speech.is_noise(*index));
            let gone: Vec<usize> = stems.map(|lost| lost.0).collect();
            // A new word can stand in for those that go, unless it is a mere article.
            if added.iter().all(|part| speech.language.determiners.has(&part.text)) {
                require(!self.is_last_copy(tokens, &gone), Refusal::Head)?;
                require(gone.iter().all(|&index| !self.is_in_scope(index, &gone)), Refusal::Scope)?;
                require(!self.leaves_orphan(tokens, &gone), Refusal::Head)?;
                require(
                    !added.is_empty() || gone.iter().all(|&index| !self.is_needed(index, tokens)),
                    Refusal::Dependant,
                )?;
            }
        }
        require(!self.parts_set_phrase(tokens.start) && !self.parts_set_phrase(tokens.end), Refusal::Dependant)?;
        require(!edit.text.is_empty() || self.leaves_its_sentence(tokens), Refusal::Sentence)?;
        require(self.has_clean_seams(edit), Refusal::Seam)
    }

    fn is_well_formed(&self, edit: &Edit) -> bool {
        let (speech, tokens) = (self.speech, &edit.tokens);
        if tokens.is_empty() || tokens.end > speech.tokens.len() || tokens.end > speech.sentence_of(tokens.start).end {
            return false;
        }
        let said: usize = speech.tokens[tokens.clone()].iter().map(|token| words::width(&token.text) + 1).sum();
        let mut near = self.admitted.range(..tokens.end).rev().take_while(|(_, other)| other.tokens.end > tokens.start);
        let is_plain = |c: char| c.is_alphanumeric() || " \u{a0}'’-,./%€".contains(c);
        tokens.clone().all(|index| speech.may_condense(index))
            && words::width(&edit.text) < said
            && edit.text.chars().all(is_plain)
            && words::split(&edit.text).all(|word| !words::bare(word).is_empty())
            && near.all(|(_, other)| !other.conflicts_with(edit) && other.tokens.len() < tokens.len())
    }

    /// The parts that the tokens have and `shown` lacks, each with its token, and those that only `shown` has.
    fn difference<'s>(&self, tokens: &Range<usize>, shown: &'s [Part]) -> (Vec<(usize, &Part)>, Vec<&'s Part>) {
        let said: Vec<(usize, &Part)> =
            tokens.clone().flat_map(|i| self.parts[i].iter().map(move |p| (i, p))).collect();
        let before: Vec<&str> = said.iter().map(|said| said.1.text.as_str()).collect();
        let after: Vec<&str> = shown.iter().map(|part| part.text.as_str()).collect();
        let (mut lost, mut added) = (Vec::new(), Vec::new());
        for step in align::align(&before, &after) {
            if let Step::Delete(from) | Step::Substitute(from, _) = step {
                lost.push(said[from]);
            }
            if let Step::Insert(to) | Step::Substitute(_, to) = step {
                added.push(&shown[to]);
            }
        }
        // A word that breaks off tells nothing, whatever it looks like.
        lost.retain(|(index, _)| !self.speech.is_broken(*index));
        (lost, added)
    }

    /// The words of the same sentence that still show before some tokens, nearest first, and those after them.
    fn around(&self, tokens: &Range<usize>) -> (impl Iterator<Item = usize>, impl Iterator<Item = usize>) {
        let sentence = self.speech.sentence_of(tokens.start);
        let shows = |index: &usize| !self.is_dropped(*index);
        ((sentence.start..tokens.start).rev().filter(shows), (tokens.end..sentence.end).filter(shows))
    }

    /// Whether the tokens are a restart: what follows opens as they do, and has all that they tell.
    /// A negation, a number or a name that is repeated on its own is meant: "non, non", "un à un".
    fn is_said_again(&self, tokens: &Range<usize>) -> bool {
        let speech = self.speech;
        let parts = |index: usize| self.parts[index].iter().map(move |part| (index, part));
        let is_word = |index: &usize| !speech.is_noise(*index) && speech.analyses[*index].filler < 0.5;
        let said: Vec<_> = tokens.clone().filter(is_word).flat_map(parts).collect();
        let after: Vec<_> = self.around(tokens).1.filter(is_word).take(said.len() + 3).flat_map(parts).collect();
        let mut rest = after.iter();
        let mut telling = said.iter().filter(|(index, part)| part.fact.is_some() || speech.is_content(*index));
        let stumbles =
            speech.is_noise(tokens.end - 1) || speech.marks_after(tokens.end - 1).starts_with([',', '.', '…']);
        let is_only_facts = said.iter().all(|(_, part)| part.fact.is_some_and(|fact| fact != Fact::Condition));
        let fillers_tell = || {
            tokens
                .clone()
                .any(|index| !is_word(&index) && !speech.is_broken(index) && fact_of(&self.parts[index]).is_some())
        };
        said.first().zip(after.first()).is_some_and(|(first, again)| first.1.text == again.1.text)
            && telling.all(|(_, part)| rest.any(|again| again.1.text == part.text))
            && (stumbles || said.iter().all(|(_, part)| part.fact.is_none()))
            && (!is_only_facts || speech.is_broken(tokens.end - 1))
            && !fillers_tell()
            && tokens.clone().all(|index| {
                speech.analyses[index].relation != "fixed"
                    || speech.analyses[index].head.is_some_and(|head| tokens.contains(&head))
            })
    }

    /// Whether a link such as "que" comes again after "et" or a comma, with no other before it to go back to.
    fn is_repeated_later(&self, link: &Part, tokens: &Range<usize>) -> bool {
        let speech = self.speech;
        let mut copies = self.around(tokens).1.filter(|&index| self.parts[index][0].text == link.text);
        speech.language.condensing.repeated_links.has(&link.text)
            && speech.mean(tokens, |word| word.restart + word.filler) < 0.5
            && copies.next().is_some_and(|copy| {
                let is_listed = speech.marks_after(copy - 1) == "," && speech.language.conjunctions.has(&link.text);
                !tokens.contains(&(copy - 1)) && (is_listed || speech.analyses[copy - 1].class == "CCONJ")
            })
    }

    /// Whether a word was said twice, and the other one has gone already.
    fn is_last_copy(&self, tokens: &Range<usize>, gone: &[usize]) -> bool {
        let speech = self.speech;
        let near = tokens.start.saturating_sub(ECHO)..(tokens.end + ECHO).min(speech.tokens.len());
        gone.iter().filter(|&&index| speech.is_content(index) && speech.analyses[index].filler < 0.5).any(|&index| {
            let mut copies =
                near.clone().filter(|other| !tokens.contains(other) && speech.stem(*other) == speech.stem(index));
            copies.clone().next().is_some() && copies.all(|other| self.is_edited[other])
        })
    }

    /// Whether a word narrows a negation or a condition ("pas vraiment"), or is one side of a contrast or correction.
    fn is_in_scope(&self, index: usize, gone: &[usize]) -> bool {
        let (speech, analysis) = (self.speech, &self.speech.analyses[index]);
        if analysis.filler > 0.5 || !(speech.is_content(index) || analysis.class == "ADV") {
            return false;
        }
        let has = |other: usize, facts: &[Fact]| fact_of(&self.parts[other]).is_some_and(|fact| facts.contains(&fact));
        let word = index..index + 1;
        let (before, after) = self.around(&word);
        let before: Vec<usize> = before.filter(|other| !gone.contains(other)).take(SCOPE).collect();
        let mut clause = before.iter().take_while(|&&other| speech.marks_after(other).is_empty());
        let is_adverb = analysis.class == "ADV";
        let is_bound = clause
            .clone()
            .take(if is_adverb { 1 } else { SCOPE })
            .any(|&other| has(other, &[Fact::Negation]) && speech.bare[other].len() > 2)
            || (!is_adverb
                && clause.any(|&other| self.parts[other].iter().any(|part| part.fact == Some(Fact::Condition))));
        let mut sides = before.iter().copied().take(SIDE).chain(after.take(SIDE));
        let is_frame = speech.language.condensing.empty_heads.has(speech.stem(index));
        !is_frame && (is_bound || (!is_adverb && sides.any(|other| has(other, &[Fact::Contrast, Fact::Correction]))))
    }

    fn leaves_orphan(&self, tokens: &Range<usize>, gone: &[usize]) -> bool {
        let speech = self.speech;
        // A word with an object is no filler, whatever it looks like: "Écoute la radio".
        let has_object = |index: usize| {
            self.dependants[index].iter().any(|&(other, sure)| sure > 0.5 && speech.analyses[other].relation == "obj")
        };
        let is_head = |index: &&usize| {
            !speech.language.condensing.empty_heads.has(speech.stem(**index))
                && (speech.analyses[**index].filler < 0.5 || has_object(**index))
        };
        let stays = |index: usize| {
            !gone.contains(&index) && !speech.is_noise(index) && (tokens.contains(&index) || !self.is_edited[index])
        };
        let dependants = gone.iter().filter(is_head).flat_map(|&head| &self.dependants[head]);
        let orphans = dependants
            .filter(|(index, _)| stays(*index) && !LOOSE.contains(&speech.analyses[*index].relation.as_str()));
        orphans.map(|orphan| orphan.1).sum::<f32>() > 0.5
    }

    /// Whether a word is part of a set phrase, an article, a preposition, a subject or an object whose head stays.
    fn is_needed(&self, index: usize, tokens: &Range<usize>) -> bool {
        let (speech, analysis) = (self.speech, &self.speech.analyses[index]);
        if self.opens_exclamation(index, tokens) || self.is_only_subject(index, tokens) {
            return true;
        }
        let Some(head) = analysis.head.filter(|head| !tokens.contains(head) && !self.is_edited[*head]) else {
            return false;
        };
        let (before, after) = self.around(tokens);
        let is_echoed =
            || before.take(ECHO).chain(after.take(ECHO)).any(|other| speech.bare[other] == speech.bare[index]);
        let is_framed = || tokens.clone().any(|other| speech.language.condensing.empty_heads.has(speech.stem(other)));
        let is_object_pronoun =
            |other: usize| speech.language.condensing.object_pronouns.has(&self.parts[other][0].text);
        match analysis.relation.as_str() {
            _ if analysis.filler > 0.5 && analysis.relation != "fixed" => false,
            "fixed" | "flat" => speech.analyses[head].relation != "cc",
            "case" | "det" => analysis.restart < 0.5 && !is_echoed() && !is_framed(),
            "advmod" => tokens.len() == 1 && self.is_the_point(index, head),
            "nsubj" if index + 1 < head && is_object_pronoun(index + 1) => analysis.restart < 0.5,
            "nsubj" | "obj" | "obl:agent" | "xcomp" => speech.is_content(index) && !is_framed(),
            _ => false,
        }
    }

    /// Whether the place before a token is inside a set phrase, such as "petit ami".
    fn parts_set_phrase(&self, place: usize) -> bool {
        const LONGEST: usize = 4;
        let phrases = &self.speech.language.condensing.set_phrases;
        (place.saturating_sub(LONGEST - 1)..place)
            .any(|start| self.speech.phrase(phrases, start).is_some_and(|(phrase, _)| place < phrase.end))
    }

    /// Whether a word is the first half of "oh non" or "ah oui".
    fn opens_exclamation(&self, index: usize, tokens: &Range<usize>) -> bool {
        let speech = self.speech;
        speech.analyses[index].class == "INTJ"
            && index + 1 == tokens.end
            && speech.unbroken(index).len() == 2
            && matches!(speech.language.condensing.fact(&speech.bare[index + 1]), Some(Fact::Negation | Fact::Reply))
    }

    /// Whether a pronoun alone tells who is meant: "moi, c'est Paul" is not "c'est Paul".
    fn is_only_subject(&self, index: usize, tokens: &Range<usize>) -> bool {
        let (speech, frames) = (self.speech, &self.speech.language.condensing.empty_heads);
        let next = self.around(tokens).1.next().filter(|_| index + 1 == tokens.end);
        speech.analyses[index].class == "PRON"
            && speech.analyses[index].relation == "dislocated"
            && !frames.has(speech.stem(index))
            && next.is_some_and(|next| self.parts[next].len() > 1 && frames.has(&self.parts[next][0].text))
    }

    /// Whether an adverb carries the news of its clause. It does when it comes last, straight after its verb
    /// ("parlez-lui franchement"), and when it outbids the word before ("grave, très grave").
    fn is_the_point(&self, adverb: usize, head: usize) -> bool {
        let (speech, class) = (self.speech, |index: usize| self.speech.analyses[index].class.as_str());
        let Some(before) = adverb.checked_sub(1) else { return false };
        let closes_verb = head == before && class(head) == "VERB" && speech.marks_after(before).is_empty();
        (closes_verb && !speech.marks_after(adverb).is_empty())
            || (head == adverb + 1 && speech.marks_after(before) == "," && class(before) == class(head))
    }

    /// Whether the sentence is still the same sentence without the tokens, or is one that may go whole.
    fn leaves_its_sentence(&self, tokens: &Range<usize>) -> bool {
        let (speech, sentence) = (self.speech, self.speech.sentence_of(tokens.start));
        let (mut before, mut after) = self.around(tokens);
        let (left, right) = (before.next(), after.next());
        let asks = |index: usize| speech.marks_after(index).contains('?');
        if left.is_some() || right.is_some() {
            // Without its tag, "C'est grave, vous comprenez ?" would ask whether it is.
            return right.is_some()
                || !asks(sentence.end - 1)
                || left.is_some_and(|left| speech.marks_after(left).is_empty());
        }
        let (previous, next) =
            (sentence.start.checked_sub(1), Some(sentence.end).filter(|&end| end < speech.tokens.len()));
        let is_hum = sentence.clone().all(|index| speech.is_noise(index));
        let goes_on = next.is_some_and(|next| {
            !speech.opens_turn[next] && speech.sentence_of(next).any(|i| !self.is_edited[i] && !speech.is_noise(i))
        });
        let is_abandoned =
            speech.marks_after(sentence.end - 1).contains(['…', '~']) || speech.marks_after(sentence.end - 1) == "...";
        let speaker = |index: usize| speech.tokens[index].speaker.as_ref();
        let is_said_over = previous.zip(next).is_some_and(|(previous, next)| {
            speaker(previous).is_some() && speaker(previous) == speaker(next) && !asks(previous)
        });
        !asks(sentence.end - 1) && ((is_hum && is_said_over) || ((is_hum || is_abandoned) && goes_on))
    }

    fn has_clean_seams(&self, edit: &Edit) -> bool {
        let (speech, lists) = (self.speech, &self.speech.language.condensing);
        if edit.tokens.clone().all(|index| speech.is_noise(index)) {
            return true;
        }
        let (before, after) = self.around(&edit.tokens);
        let (mut before, after): (Vec<usize>, Vec<usize>) =
            (before.take(REPEAT).collect(), after.take(REPEAT).collect());
        before.reverse();
        let bare = |indexes: &[usize]| indexes.iter().map(|&index| speech.bare[index].clone()).collect::<Vec<_>>();
        let shown = [bare(&before), words::split(&edit.text).map(words::bare).collect(), bare(&after)].concat();
        let said = [bare(&before), speech.bare[edit.tokens.clone()].to_vec(), bare(&after)].concat();
        let repeats = |words: &[String]| (1..=REPEAT).any(|n| words.windows(2 * n).any(|pair| pair[..n] == pair[n..]));
        let fits = |seam: usize, was_next: &str| {
            let Some((left, right)) = seam.checked_sub(1).map(|left| &shown[left]).zip(shown.get(seam)) else {
                return true;
            };
            let left = speech.language.unelided(left);
            // Spelling does not tell whether a word elides before an h.
            let may_elide = right.starts_with('h') && speech.language.elision(left, "a").is_some();
            let sound_changes = starts_with_vowel(right) != starts_with_vowel(was_next) || right.starts_with('h');
            right == was_next
                || !(may_elide
                    || (lists.sensitive.has(left) && sound_changes)
                    || (lists.fusing.has(left) && lists.fused.has(right)))
        };
        let is_open = before.last().is_none_or(|&left| !speech.marks_after(left).is_empty());
        (edit.is_cleaning() || !repeats(&shown) || repeats(&said))
            && (is_open || fits(before.len(), &speech.bare[edit.tokens.start]))
            && (edit.text.is_empty() || fits(shown.len() - after.len(), ""))
    }
}

fn require(holds: bool, refusal: Refusal) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(refusal) }
}
