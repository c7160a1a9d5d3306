//! Works out whether a reviewer kept or undid each edit that the language model made in a first draft. These verdicts
//! are exported with the training corpus.

use std::ops::Range;

use serde::Serialize;
use utoipa::ToSchema;

use crate::caption::tokens::Token;
use crate::text::words;
use crate::timeline::{Cue, CueEdit, EditSource, Line, Subtitles};

/// An edit of the operator's language model, and whether the reviewer kept it.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct JudgedEdit {
    /// The first and last of the pair's `words` that it covers.
    pub words: [usize; 2],
    pub said: String,
    pub shown: String,
    pub level: u8,
    /// False if the reviewer put back what was said.
    pub kept: bool,
}

/// Returns the draft's edits in order, each with its verdict, and with `words` as indices in the Transcript. An edit
/// that the reviewer rewrote in a third way is left out.
/// The verdict is read from the text, since a client need not keep a cue's `edits` up to date.
pub fn judged(draft: &Subtitles, approved: &Subtitles) -> Vec<JudgedEdit> {
    let mut all = Vec::new();
    for (number, cue) in draft.cues.iter().enumerate() {
        // A reviewer may have moved words to the cue before or after.
        let (first, last) = (&draft.cues[number.saturating_sub(1)], draft.cues.get(number + 1).unwrap_or(cue));
        let letters = |cues: &[Cue]| -> String {
            let from = cues.partition_point(|other| other.end <= first.start);
            let near = cues[from..].iter().take_while(|other| other.start < last.end);
            near.flat_map(|other| &other.lines).map(Line::text).map(|line| words::key(&line)).collect()
        };
        for edit in cue.edits.iter().filter(|edit| edit.source == EditSource::LanguageModel) {
            let (before, after) = (letters(&draft.cues), letters(&approved.cues));
            let change = |text: &str| {
                let key = words::key(text);
                after.matches(&key).count().cmp(&before.matches(&key).count())
            };
            let is_undone = change(&edit.said).is_gt();
            if is_undone || change(&edit.shown).is_ge() {
                let CueEdit { words, said, shown, level, .. } = edit.clone();
                all.push(JudgedEdit { words, said, shown, level, kept: !is_undone });
            }
        }
    }
    all
}

/// The edits that start within `tokens`, with `words` renumbered as indices in `tokens`.
pub(super) fn among(edits: &[JudgedEdit], tokens: &[Token]) -> Vec<JudgedEdit> {
    let Some((first, last)) = tokens.first().zip(tokens.last()) else { return Vec::new() };
    let own: Range<usize> = edits.partition_point(|edit| edit.words[0] < first.source.start)
        ..edits.partition_point(|edit| edit.words[0] < last.source.end);
    let place = |word: usize| tokens.partition_point(|token| token.source.end <= word).min(tokens.len() - 1);
    edits[own].iter().map(|edit| JudgedEdit { words: edit.words.map(place), ..edit.clone() }).collect()
}
