//! The verifier, which checks that an edit (a drop or a rewording) keeps the meaning and the grammar of its sentence.
//! No edit reaches the screen unless it is admitted here, whatever proposed it. A "fact" is a kind of information that
//! no edit may lose or add, such as a negation, a number or a name.

mod grammar;
mod meaning;
mod sentence;

use std::collections::BTreeMap;
use std::ops::{Range, RangeBounds};

use super::edit::Edit;
use super::facts::{self, Part, fact_of};
use super::figures;
use super::refusal::Refusal;
use super::rewording;
use super::speech::Speech;
use crate::text::align::{self, Operation};
use crate::text::words;
use crate::timeline::EditSource;

/// Two occurrences of a word count as a repeat if they are within this many words of each other.
const REPEAT_REACH: usize = 10;

/// Holds the edits that it has admitted, and judges each new one beside them.
pub struct Verifier<'a> {
    speech: &'a Speech<'a>,
    /// Each token's words, with the fact that each carries: "n'est" has two.
    parts: Vec<Vec<Part>>,
    quoted: Vec<bool>,
    /// For each token, those that may depend on it, with the probability that they do.
    dependants: Vec<Vec<(usize, f32)>>,
    /// The admitted edits, by first token. One that a later edit covers is removed.
    admitted: BTreeMap<usize, Edit>,
    is_edited: Vec<bool>,
    /// Whether adverbs and phrases of manner must stay. Some broadcasters drop them, and their own models may.
    pub keeps_manner: bool,
}

impl<'a> Verifier<'a> {
    pub fn new(speech: &'a Speech<'a>) -> Self {
        let mut dependants = vec![Vec::new(); speech.tokens.len()];
        for (index, analysis) in speech.analyses.iter().enumerate() {
            analysis.likely_heads.iter().for_each(|&(head, probability)| dependants[head].push((index, probability)));
        }
        let (parts, quoted, is_edited) = (facts::find(speech), facts::quoted(speech), vec![false; dependants.len()]);
        Self { speech, parts, quoted, dependants, admitted: BTreeMap::new(), is_edited, keeps_manner: true }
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
            self.check_losses(edit, &lost, &added)?;
        }
        require(!self.splits_set_phrase(tokens.start) && !self.splits_set_phrase(tokens.end), Refusal::Dependant)?;
        require(!edit.text.is_empty() || self.sentence_survives(tokens), Refusal::Sentence)?;
        require(self.has_clean_seams(edit), Refusal::Seam)
    }

    /// Refuses an edit if the sentence's meaning or grammar needs a word that it loses.
    fn check_losses(&self, edit: &Edit, lost: &[(usize, &Part)], added: &[&Part]) -> Result<(), Refusal> {
        let (speech, tokens) = (self.speech, &edit.tokens);
        if let Some(fact) = lost.iter().find_map(|(_, part)| part.fact) {
            return Err(Refusal::Loses(fact));
        }
        require(!self.changes_question(edit) && !self.takes_most_of_sentence(edit), Refusal::Sentence)?;
        // The words that join clauses, such as "qui" and "que".
        require(!edit.text.is_empty() || !self.breaks_cleft_sentence(tokens), Refusal::Dependant)?;
        require(lost.first().is_none_or(|&first| !self.unlinks_clause(first, tokens)), Refusal::Dependant)?;
        require(!self.joins_wrong_clauses(tokens, lost), Refusal::Dependant)?;
        require(!lost.iter().any(|(_, part)| self.is_repeated_later(part, tokens)), Refusal::Head)?;
        // A new word takes the place in the dependency tree of those that go, unless it is a mere article.
        if !added.iter().all(|part| speech.language.determiners.has(&part.text)) {
            return Ok(());
        }
        let stems = lost.iter().filter(|(index, part)| part.text == speech.stem(*index) && !speech.is_noise(*index));
        let gone: Vec<usize> = stems.map(|lost| lost.0).collect();
        require(!self.is_last_copy(tokens, &gone), Refusal::Head)?;
        require(gone.iter().all(|&index| !self.is_in_scope(index, &gone)), Refusal::Scope)?;
        require(!self.leaves_orphan(tokens, &gone), Refusal::Head)?;
        require(!added.is_empty() || gone.iter().all(|&index| !self.is_needed(index, tokens)), Refusal::Dependant)?;
        require(!self.takes_only_verb(edit), Refusal::Sentence)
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
            if let Operation::Delete(from) | Operation::Substitute(from, _) = step {
                lost.push(said[from]);
            }
            if let Operation::Insert(to) | Operation::Substitute(_, to) = step {
                added.push(&shown[to]);
            }
        }
        // Dropping a half-spoken word loses no information, even if it looks like a fact.
        lost.retain(|(index, _)| !self.speech.is_broken(*index));
        (lost, added)
    }

    /// The words of the same sentence that still show before some tokens, nearest first, and those after them.
    fn around(&self, tokens: &Range<usize>) -> (impl Iterator<Item = usize>, impl Iterator<Item = usize>) {
        let sentence = self.speech.sentence_of(tokens.start);
        let shows = |index: &usize| !self.is_dropped(*index);
        ((sentence.start..tokens.start).rev().filter(shows), (tokens.end..sentence.end).filter(shows))
    }

    /// Whether the tokens are a restart: the words after them begin the same way, and repeat each fact and content word.
    fn is_said_again(&self, tokens: &Range<usize>) -> bool {
        let speech = self.speech;
        let parts = |index: usize| self.parts[index].iter().map(move |part| (index, part));
        let is_word = |index: &usize| !speech.is_noise(*index) && speech.analyses[*index].filler < 0.5;
        let said: Vec<_> = tokens.clone().filter(is_word).flat_map(parts).collect();
        let after: Vec<_> = self.around(tokens).1.filter(is_word).take(said.len() + 3).flat_map(parts).collect();
        let mut rest = after.iter();
        let mut telling = said.iter().filter(|(index, part)| part.fact.is_some() || speech.is_content(*index));
        let begins_alike = said.first().zip(after.first()).is_some_and(|(first, again)| first.1.text == again.1.text);
        let is_all_repeated = telling.all(|(_, part)| rest.any(|again| again.1.text == part.text));

        // A fact that is repeated with no stumble ("un à un"), or on its own ("non, non"), is repeated on purpose.
        let last = tokens.end - 1;
        let stumbles = speech.is_noise(last) || speech.marks_after(last).starts_with([',', '.', '…']);
        let has_fact = said.iter().any(|(_, part)| part.fact.is_some());
        let is_only_facts =
            said.iter().all(|(_, part)| part.fact.is_some() && !speech.language.conjunctions.has(&part.text));
        let is_meant = (has_fact && !stumbles) || (is_only_facts && !speech.is_noise(last));

        let is_filler_with_fact =
            |index: usize| !is_word(&index) && !speech.is_broken(index) && fact_of(&self.parts[index]).is_some();
        let ends_fixed_phrase = |index: usize| {
            let analysis = &speech.analyses[index];
            analysis.relation == "fixed" && analysis.head.is_none_or(|head| !tokens.contains(&head))
        };
        begins_alike
            && is_all_repeated
            && !is_meant
            && !tokens.clone().any(|index| is_filler_with_fact(index) || ends_fixed_phrase(index))
    }
}

fn require(holds: bool, refusal: Refusal) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(refusal) }
}
