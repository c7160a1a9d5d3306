//! Recognises one window (up to 30 seconds of sound) with any engine.
//!
//! It decodes the window, and corrects the words with the job's "aids": its script and its list of names. Engines skip
//! some speech and invent some words, so each doubtful stretch is then cut out and decoded again alone.

use std::ops::Range;

use super::aid::Aids;
use super::doubt;
use super::engine::{Engine, Request, WindowWord};
use super::voice::{FRAME_SAMPLES, Frame, frames_in};
use super::window::{self, Window};
use super::word::Recognised;
use crate::error::Result;
use crate::text::language::lexicon::Lexicon;
use crate::text::words;
use crate::timeline::Word;

/// How many times over a stretch may be cut out and tried again.
const MAX_DEPTH: usize = 4;
/// No stretch shorter than this is tried alone.
const SHORTEST_FRAMES: usize = frames_in(0.1);
/// With [`Retries::OnOtherLanguage`], another language must have this probability.
const LIKELY_SECOND_LANGUAGE: f32 = 0.1;
/// Doubtful stretches with less than this between them are one.
const JOINED_FRAMES: usize = frames_in(1.5);
/// A shorter stretch than this is not cut in two.
const SHORTEST_HALVED_FRAMES: usize = frames_in(2.5);
/// A stretch is widened by up to this much silence on each side.
const MARGIN_FRAMES: usize = frames_in(0.3);

/// The job's language, and its script and list of names if it has any.
pub struct RecognitionContext {
    pub language: &'static str,
    pub aids: Aids,
}

/// When the doubtful stretches of a window are tried again. Each try costs Whisper as much as a whole window.
#[derive(Clone, Copy, PartialEq)]
pub enum Retries {
    OnDoubt,
    /// Only if the window holds a second language. For sound that another engine has already heard.
    OnOtherLanguage,
}

/// Recognises `window` in one slot of the engine's batch. The words are timed from the start of the programme.
pub async fn hear(
    engine: &dyn Engine,
    slot: usize,
    window: &Window,
    context: &RecognitionContext,
    retries: Retries,
) -> Result<Vec<Recognised>> {
    let frames = &window.frames;
    let mut heard = recognise(engine, slot, frames, window.own(), context, retries, 0).await?;
    let holes = doubt::holes(&doubt::spans(&heard), frames);
    draw_out(&mut heard, frames, &holes);
    let timed = |heard: WindowWord| {
        let times = window::word_times(frames, &heard.samples);
        let word = Word {
            confidence: Some((heard.confidence * 1000.0).round() / 1000.0),
            retries: (heard.retries > 0).then_some(heard.retries),
            language: (heard.language != context.language).then(|| heard.language.into()),
            ..Word::new(heard.text, times.start, times.end)
        };
        Recognised { aided: heard.aided, ..word.into() }
    };
    Ok(heard.into_iter().map(timed).collect())
}

/// Decodes `frames`, and calls itself on each doubtful stretch. A stretch that starts after the first `own` frames is
/// left to the next window.
async fn recognise(
    engine: &dyn Engine,
    slot: usize,
    frames: &[Frame],
    own: usize,
    context: &RecognitionContext,
    retries: Retries,
    depth: usize,
) -> Result<Vec<WindowWord>> {
    if frames.len() < SHORTEST_FRAMES {
        return Ok(Vec::new());
    }
    let request = Request { frames, language: context.language, own, is_retry: depth > 0 };
    let Some(hypothesis) = engine.recognise(slot, request).await? else { return Ok(Vec::new()) };
    let (lexicon, other_language) = (Lexicon::of(hypothesis.language), hypothesis.other_language);
    let mut heard = context.aids.revise(hypothesis).await?;
    if retries == Retries::OnOtherLanguage && other_language < LIKELY_SECOND_LANGUAGE {
        return Ok(heard);
    }

    let stretches = doubtful_stretches(&heard, frames, lexicon, other_language > doubt::SECOND_LANGUAGE && depth == 0);
    for stretch in stretches
        .into_iter()
        .filter(|stretch| stretch.start + MARGIN_FRAMES < own)
        .flat_map(|stretch| pieces(stretch, frames, depth))
    {
        let mut again =
            Box::pin(recognise(engine, slot, &frames[stretch.clone()], usize::MAX, context, retries, depth + 1))
                .await?;
        let offset = stretch.start * FRAME_SAMPLES;
        for word in &mut again {
            word.samples = word.samples.start + offset..word.samples.end + offset;
            word.retries += 1;
        }
        replace(&mut heard, &samples_of(&stretch), again, lexicon);
    }
    Ok(heard)
}

/// The frames worth decoding again: holes (voice with no words), invented subtitling credits and, if `is_mixed` says
/// that two languages were heard, weak sentences, which may be translations.
fn doubtful_stretches(heard: &[WindowWord], frames: &[Frame], lexicon: &Lexicon, is_mixed: bool) -> Vec<Range<usize>> {
    let is_doubtful =
        |sentence: &&[WindowWord]| doubt::is_credit(sentence, lexicon) || (is_mixed && doubt::is_weak(sentence, heard));
    let sentences = doubt::sentences(heard).filter(is_doubtful).map(span);
    let mut doubtful = doubt::holes(&doubt::spans(heard), frames);
    doubtful.extend(
        sentences.map(|samples| samples.start / FRAME_SAMPLES..frames.len().min(samples.end.div_ceil(FRAME_SAMPLES))),
    );
    doubtful.sort_by_key(|stretch| stretch.start);

    let mut stretches: Vec<Range<usize>> = Vec::new();
    for Range { start, end } in doubtful {
        let is_silent = |frame: &&Frame| !frame.is_voiced;
        let start = start - frames[..start.min(end)].iter().rev().take(MARGIN_FRAMES).take_while(is_silent).count();
        let end = end + frames[end..].iter().take(MARGIN_FRAMES).take_while(is_silent).count();
        match stretches.last_mut() {
            Some(last) if start < last.end + JOINED_FRAMES => last.end = last.end.max(end),
            _ => stretches.push(start..end),
        }
    }
    stretches
}

/// The pieces in which to retry a doubtful stretch. One that is nearly all of `frames` would give the same words again,
/// so it is halved.
fn pieces(stretch: Range<usize>, frames: &[Frame], depth: usize) -> Vec<Range<usize>> {
    let is_much_the_same =
        stretch.len() + MARGIN_FRAMES > frames.len() || (depth > 0 && 2 * stretch.len() > frames.len());
    match (is_much_the_same, stretch.len() >= SHORTEST_HALVED_FRAMES) {
        _ if depth == MAX_DEPTH || stretch.is_empty() => Vec::new(),
        (true, true) => {
            let cut =
                window::best_cut(frames, stretch.start + stretch.len() / 4..stretch.start + stretch.len() * 2 / 3);
            vec![stretch.start..cut, cut..stretch.end]
        }
        _ if stretch.len() + MARGIN_FRAMES > frames.len() => Vec::new(),
        _ => vec![stretch],
    }
}

/// Puts `again` in place of the words in `samples`, if it is the better reading, or if they are credits.
fn replace(heard: &mut Vec<WindowWord>, samples: &Range<usize>, mut again: Vec<WindowWord>, lexicon: &Lexicon) {
    let before = |limit: usize| heard.partition_point(|word| word.samples.start.midpoint(word.samples.end) < limit);
    let old = before(samples.start)..before(samples.end).max(before(samples.start));
    let old_words = &heard[old.clone()];
    if !doubt::is_credit(old_words, lexicon) && doubt::merit(&again) <= doubt::merit(old_words) {
        return;
    }
    // An engine that hears only part of a sentence still ends it with a full stop. Remove that if the sentence goes on.
    if let Some((last, next)) = again.last_mut().zip(heard.get(old.end))
        && !words::is_capitalised(&next.text)
    {
        last.text.truncate(last.text.trim_end_matches(['.', '…']).len());
    }
    heard.splice(old, again);
}

/// Extends each word over the voice that follows it, such as a drawn-out syllable or a hesitation, up to the next word
/// or pause.
fn draw_out(heard: &mut [WindowWord], frames: &[Frame], holes: &[Range<usize>]) {
    let mut limit = frames.len() * FRAME_SAMPLES;
    for word in heard.iter_mut().rev() {
        let next = word.samples.end.div_ceil(FRAME_SAMPLES).min(frames.len());
        let voiced = frames[next..].iter().take_while(|frame| frame.is_voiced).count();
        if voiced > 0 && !holes.iter().any(|hole| hole.contains(&next)) {
            word.samples.end = (next + voiced) * FRAME_SAMPLES;
        }
        word.samples = word.samples.start.min(limit)..word.samples.end.min(limit);
        limit = word.samples.start;
    }
}

fn span(heard: &[WindowWord]) -> Range<usize> {
    heard[0].samples.start..heard[heard.len() - 1].samples.end
}

fn samples_of(frames: &Range<usize>) -> Range<usize> {
    frames.start * FRAME_SAMPLES..frames.end * FRAME_SAMPLES
}
