//! Reads subtitles, a Transcript or plain text as sentences of words and breaks, ready to be scored.

use crate::error::Result;
use crate::formats::tagged::{self, TaggedPiece};
use crate::formats::{self, Document, Format, ReadOptions};
use crate::text::encoding;
use crate::text::language::Language;
use crate::timeline::{Cue, Subtitles, Transcript};

/// Text with no full stops is cut into sentences anyway: after this many lines of subtitles, or `MAX_WORDS` words of a
/// Transcript.
const MAX_LINES: usize = 16;
const MAX_WORDS: usize = 100;

pub struct Text {
    pub(super) sentences: Vec<Vec<TaggedPiece<'static>>>,
    cues: Option<Vec<Cue>>,
}

impl Text {
    /// Subtitles in any format, a Transcript, or text with one sentence a line, with or without breaks.
    pub fn read(bytes: &[u8], hint: Option<Format>) -> Result<Self> {
        let options =
            ReadOptions { format: hint.or(Format::sniff(bytes)).or(Some(Format::Tagged)), ..ReadOptions::default() };
        if formats::identify(bytes, &options)? == Format::Tagged {
            return Ok(Self::of_sentences(&encoding::decode(bytes)?));
        }
        Ok(match formats::read(bytes, &options)? {
            Document::Subtitles(subtitles) => Self::of_subtitles(subtitles),
            Document::Transcript(transcript) => Self::of_transcript(transcript),
        })
    }

    /// One sentence a line.
    pub fn of_sentences(text: &str) -> Self {
        let owned = |piece| match piece {
            TaggedPiece::Text(text) => TaggedPiece::Text(text.into_owned().into()),
            TaggedPiece::EndOfLine => TaggedPiece::EndOfLine,
            TaggedPiece::EndOfCue => TaggedPiece::EndOfCue,
        };
        Self {
            sentences: tagged::sentences(text).map(|pieces| pieces.into_iter().map(owned).collect()).collect(),
            cues: None,
        }
    }

    /// The text is split after each cue that ends a sentence, as in the `.tagged` form.
    pub fn of_subtitles(mut subtitles: Subtitles) -> Self {
        subtitles.cues.sort_by_key(|cue| cue.start);
        let (language, mut sentences, mut open) = (Language::of(&subtitles.language), Vec::new(), Vec::new());
        for cue in subtitles.cues.iter().filter(|cue| !cue.lines.is_empty()) {
            open.extend(
                cue.lines.iter().flat_map(|line| [TaggedPiece::Text(line.text().into()), TaggedPiece::EndOfLine]),
            );
            open.pop();
            open.push(TaggedPiece::EndOfCue);
            if tagged::ends_sentence(cue, language) || open.len() >= 2 * MAX_LINES {
                sentences.push(std::mem::take(&mut open));
            }
        }
        sentences.extend((!open.is_empty()).then_some(open));
        Self { sentences, cues: Some(subtitles.cues) }
    }

    pub fn of_transcript(transcript: Transcript) -> Self {
        let language = Language::of(&transcript.language);
        let sentences = transcript.words.split_inclusive(|word| language.ends_sentence(&word.text));
        let pieces = sentences
            .flat_map(|words| words.chunks(MAX_WORDS))
            .map(|words| words.iter().map(|word| TaggedPiece::Text(word.text.clone().into())));
        Self { sentences: pieces.map(Iterator::collect).collect(), cues: None }
    }

    pub(super) fn cues(&self) -> Option<&[Cue]> {
        self.cues.as_deref()
    }

    pub(super) fn has_breaks(&self) -> bool {
        self.cues.is_some() || self.sentences.iter().flatten().any(|piece| !matches!(piece, TaggedPiece::Text(_)))
    }
}
