//! `Token`: a word as captioning handles it, with the text that it shows and the Transcript words that it stands for.

use std::ops::Range;

use super::condense::Edit;
use super::gap::Gap;
use super::{times, typeset};
use crate::check::Rules;
use crate::text::language::{self, Language};
use crate::text::typography::DASHES;
use crate::text::words::{self, NO_BREAK_SPACE};
use crate::timeline::{CueKind, Style, Time, Transcript};

#[derive(Clone, Debug, Default)]
pub struct Token {
    pub text: String,
    /// The Transcript words that the token stands for, including those in `dropped`.
    pub source: Range<usize>,
    pub dropped: Vec<usize>,
    /// After condensing, the range of original tokens that this one stands for. In a rewording of several words, the
    /// first stands for all that was said.
    pub said: Range<usize>,
    /// After condensing, the original token whose place this one has. All the words of a rewording share one anchor.
    pub anchor: usize,
    pub change: Option<Change>,
    pub offers: Vec<Offer>,
    pub start: Time,
    pub end: Time,
    pub speaker: Option<String>,
    pub style: Style,
    /// Whether the word is in another language than the programme's.
    pub foreign: bool,
    /// Whether the word's text opened with a dash, as some recognisers and all subtitle files mark a new voice.
    pub dashed: bool,
    /// Whether the token continues a word that was cut because it was too wide for a line.
    pub glued: bool,
    pub ends_sentence: bool,
    /// The scores for a break after this token.
    pub after: Gap,
}

/// How a token that shows differs from what was said.
#[derive(Clone, Debug)]
pub struct Change {
    pub said: String,
    /// The riskiest of the edits that made the difference.
    pub edit: Edit,
}

/// An edit that was not made, which a reviewer may accept. It would change the text that starts at its token.
#[derive(Clone, Debug)]
pub struct Offer {
    pub from: String,
    pub to: String,
    pub edit: Edit,
}

impl Token {
    /// Whether it carries on the change of the token before it.
    pub fn continues_change(&self) -> bool {
        self.change.is_some() && (self.glued || self.anchor < self.said.start)
    }

    /// Whether it is a language model's word, and not just one side of an apostrophe that was said.
    pub fn is_reworded(&self) -> bool {
        self.change.as_ref().is_some_and(|Change { said, edit }| {
            edit.is_free_wording()
                && !said.split([' ', '\'', '’']).any(|word| words::bare(word) == words::bare(&edit.text))
        })
    }

    pub fn is_speech(&self) -> bool {
        self.style.kind == CueKind::Speech
    }

    /// What stands between this token and the next on a line.
    pub fn separator(&self, next: &Token) -> &'static str {
        if next.glued { "" } else { words::separator(&self.text, &next.text) }
    }
}

pub fn of_transcript(transcript: &Transcript) -> Vec<Token> {
    let language = Language::of(&transcript.language);
    let (mut words, sources): (Vec<_>, Vec<_>) =
        typeset::with_sources(&transcript.words, &transcript.language).into_iter().unzip();
    times::repair(&mut words, transcript.duration, language);
    let own = language::primary(&transcript.language);
    let mut tokens: Vec<Token> = Vec::with_capacity(words.len());
    let mut speaker = None;
    for (word, source) in words.into_iter().zip(sources) {
        let spoken = without_dash(&word.text);
        let token = Token {
            text: spoken.unwrap_or(&word.text).into(),
            source,
            start: word.start,
            end: word.end,
            style: word.style.unwrap_or_default(),
            foreign: word.language.is_some_and(|code| language::primary(&code) != own),
            dashed: spoken.is_some(),
            ..Token::default()
        };
        speaker = word.speaker.or(speaker);
        tokens.push(Token { speaker: speaker.clone().filter(|_| token.is_speech()), ..token });
    }
    mark_sentences(&mut tokens, language);
    tokens
}

/// The word after a dialogue dash. The dash of `-5` is a sign.
fn without_dash(text: &str) -> Option<&str> {
    let rest = text.strip_prefix(DASHES)?;
    let spoken = rest.trim_start_matches(NO_BREAK_SPACE);
    let is_sign = rest.starts_with(|c: char| c.is_ascii_digit());
    (!is_sign && !words::parts(spoken).1.is_empty()).then_some(spoken)
}

pub fn mark_sentences(tokens: &mut [Token], language: &Language) {
    for index in 0..tokens.len() {
        let (token, next) = (&tokens[index], tokens.get(index + 1));
        // A sentence can run on after a quotation or a hesitation.
        let soft = token.text.ends_with(['…', '»', '"', '”', ')']) || token.text.ends_with("...");
        let runs_on = |next: &Token| soft && words::parts(&next.text).1.starts_with(char::is_lowercase);
        let ends = |next: &Token| {
            language.ends_sentence(&token.text)
                && !runs_on(next)
                && !language.introduces_figure(&token.text, &next.text)
        };
        tokens[index].ends_sentence = next.is_none_or(ends);
    }
}

/// Whether a new voice starts at each token.
pub fn turns(tokens: &[Token]) -> Vec<bool> {
    let mut speaker = &None;
    let mut turns = Vec::with_capacity(tokens.len());
    for token in tokens {
        turns.push(token.dashed || (token.speaker.is_some() && token.speaker != *speaker));
        speaker = if token.speaker.is_some() { &token.speaker } else { speaker };
    }
    turns
}

/// The runs of tokens that one voice says as one sentence.
pub fn sentences(tokens: &[Token]) -> Vec<Range<usize>> {
    let turns = turns(tokens);
    let opens = |index: usize| {
        let (last, token) = (&tokens[index - 1], &tokens[index]);
        last.ends_sentence || turns[index] || last.style.kind != token.style.kind || last.foreign != token.foreign
    };
    let mut start = 0;
    let ends = (1..=tokens.len()).filter(|&end| end == tokens.len() || opens(end));
    ends.map(|end| std::mem::replace(&mut start, end)..end).collect()
}

/// Cuts up each token that `may_cut` and that is too wide for a line, sharing out its time.
pub fn fit(tokens: Vec<Token>, rules: &Rules, may_cut: impl Fn(&str) -> bool) -> Vec<Token> {
    let dash = rules.room_for(&rules.profile.speaker_dash);
    let turns = turns(&tokens);
    let mut fitted = Vec::with_capacity(tokens.len());
    for (token, turn) in tokens.into_iter().zip(turns) {
        let room = rules.line_room(token.style.colour).saturating_sub(if turn { dash } else { 0 });
        if rules.room_for(&token.text) <= room || !may_cut(&token.text) {
            fitted.push(token);
            continue;
        }
        let (text, mut done) = (token.text.clone(), 0);
        let whole = Token { text: String::new(), ..token };
        let at = |bytes: usize| whole.start + (whole.end - whole.start) / text.len() as i64 * bytes as i64;
        while done < text.len() {
            let until = done + piece_length(&text[done..], room, rules);
            let (first, last) = (done == 0, until == text.len());
            fitted.push(Token {
                text: text[done..until].into(),
                dropped: if first { whole.dropped.clone() } else { Vec::new() },
                change: whole
                    .change
                    .clone()
                    .map(|change| Change { said: if first { change.said } else { String::new() }, ..change }),
                start: at(done),
                end: at(until),
                dashed: whole.dashed && first,
                glued: !first,
                ends_sentence: whole.ends_sentence && last,
                after: if last { whole.after } else { Gap::default() },
                ..whole.clone()
            });
            done = until;
        }
    }
    fitted
}

/// How many bytes of `text` to put on one line. The cut is just after punctuation if there is some past the middle, and
/// never just before it.
fn piece_length(text: &str, room: usize, rules: &Rules) -> usize {
    const MOST_CHARACTERS_A_COLUMN: usize = 4;
    let ends = text.char_indices().map(|(at, c)| at + c.len_utf8()).take(room * MOST_CHARACTERS_A_COLUMN);
    let fitting: Vec<usize> = ends.take_while(|&end| rules.room_for(&text[..end]) <= room).collect();
    let Some(&longest) = fitting.last() else { return text.chars().next().map_or(0, char::len_utf8) };
    let before_letter = |end: &&usize| {
        text[**end..].chars().next().is_none_or(|c| c.is_alphanumeric() && words::width(c.encode_utf8(&mut [0; 4])) > 0)
    };
    let mut good = fitting[fitting.len() / 2..].iter().rev().filter(before_letter);
    let after_mark = good.clone().find(|&&end| end == text.len() || !text[..end].ends_with(char::is_alphanumeric));
    *after_mark.or(good.next()).unwrap_or(&longest)
}
