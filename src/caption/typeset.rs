//! Applies a language's typography to timed words. A recogniser may give a punctuation mark, an elision or part of a
//! number as a separate piece. This joins such pieces into the words that will show, and works out their times.

use std::ops::Range;

use crate::text::language::Language;
use crate::text::{typography, words};
use crate::timeline::{CueKind, Word};

/// `pieces` as words that are ready to show, with their times merged or shared out.
pub fn typeset(pieces: &[Word], language: &str) -> Vec<Word> {
    with_sources(pieces, language).into_iter().map(|(word, _)| word).collect()
}

/// As [`typeset`], with the pieces that each word was made from.
pub(super) fn with_sources(pieces: &[Word], language: &str) -> Vec<(Word, Range<usize>)> {
    let is_mark = |piece: &Word| words::parts(&piece.text).1.is_empty();
    // A punctuation mark goes with its neighbouring word, whatever speaker or language it was given.
    let mut voice = None;
    let same_voice = |last: &Word, next: &Word| {
        if !is_mark(last) {
            voice = Some((last.speaker.clone(), last.language.clone()));
        }
        let voice = voice.as_ref().map_or((&last.speaker, &last.language), |(speaker, language)| (speaker, language));
        let leans_back = is_mark(next) && !typography::is_opening(&next.text);
        // The dots that stand for a silence are a cue of their own.
        let kind = |word: &Word| word.style.unwrap_or_default().kind;
        let same_cue = kind(last) == kind(next) && (kind(next) == CueKind::Speech || next.start <= last.end);
        same_cue && (leans_back || voice == (&next.speaker, &next.language))
    };
    let mut set = Vec::with_capacity(pieces.len());
    let mut offset = 0;
    for run in pieces.chunk_by(same_voice) {
        let language = Language::of(run[0].language.as_deref().unwrap_or(language));
        let texts = typography::typeset(run.iter().map(|piece| piece.text.as_str()), language);
        for siblings in texts.chunk_by(|a, b| b.pieces.start < a.pieces.end) {
            let sources = &run[siblings[0].pieces.start..siblings[siblings.len() - 1].pieces.end];
            // Punctuation is left out of a word's times, since a recogniser's time for it is unreliable.
            let mut spoken = sources.iter().filter(|piece| !is_mark(piece));
            let first = spoken.next().unwrap_or(&sources[0]);
            let last = spoken.next_back().unwrap_or(first);
            let confidence = sources.iter().filter(|p| !is_mark(p)).filter_map(|p| p.confidence).reduce(f32::min);
            let others = sources.iter().filter_map(|piece| piece.alternative.clone());
            let mut alternative = others.reduce(|all, next| format!("{all} {next}").trim().into());
            let total: usize = siblings.iter().map(|word| word.text.len()).sum();
            let at = |bytes: usize| first.start + (last.end - first.start) / total as i64 * bytes as i64;
            let mut done = 0;
            for word in siblings {
                let start = at(done);
                done += word.text.len();
                let end = if done == total { last.end } else { at(done) };
                let timed = Word {
                    confidence: confidence.or(first.confidence),
                    retries: first.retries,
                    alternative: alternative.as_mut().map(std::mem::take),
                    speaker: first.speaker.clone(),
                    language: first.language.clone(),
                    style: first.style,
                    ..Word::new(word.text.clone(), start, end)
                };
                set.push((timed, offset + word.pieces.start..offset + word.pieces.end));
            }
        }
        offset += run.len();
    }
    set
}
