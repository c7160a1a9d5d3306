//! Interns words as integer ids, so that the measures compare numbers and not strings, and gives the normalised forms
//! in which they compare them. Each form of a word is computed once.

use std::cell::RefCell;
use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::Text;
use crate::formats::tagged::TaggedPiece;
use crate::text::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WordId(pub u32);

pub type Sentence = Vec<WordId>;

impl WordId {
    pub const END_OF_LINE: Self = Self(0);
    pub const END_OF_CUE: Self = Self(1);
    const MASK: Self = Self(2);
    /// How many ids the constants above take. Words are numbered from here.
    const RESERVED: usize = 3;

    pub fn is_break(self) -> bool {
        self <= Self::END_OF_CUE
    }
}

/// A way to normalise words. Only `TokenisedWithBreaks` and `Masked` keep the breaks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Normalisation {
    /// As written.
    Strict,
    /// In lower case, and cut at all punctuation.
    Lax,
    /// One token for each word, blind to case, accents and punctuation: for aligning.
    Key,
    Tokenised,
    LowerTokenised,
    TokenisedWithBreaks,
    /// Every word is replaced by the same token, so that only the breaks count.
    Masked,
}

/// Gives equal strings equal tokens.
#[derive(Default)]
pub struct Numbering(HashMap<String, WordId>);

impl Numbering {
    pub fn token(&mut self, word: &str) -> WordId {
        let next = WordId((WordId::RESERVED + self.0.len()) as u32);
        self.0.get(word).copied().unwrap_or_else(|| *self.0.entry(word.into()).or_insert(next))
    }
}

#[derive(Default)]
pub struct Vocabulary {
    numbering: Numbering,
    words: Vec<String>,
    /// For each form that has been asked for, what each word becomes.
    spellings: RefCell<HashMap<Normalisation, Vec<Sentence>>>,
}

impl Vocabulary {
    /// Turns a text into tokens. A word here is what stands between spaces of any kind, as in the tools whose figures
    /// we match.
    pub fn number(&mut self, text: &Text) -> Vec<Sentence> {
        self.spellings.get_mut().clear();
        let mut sentences = vec![Vec::new(); text.sentences.len()];
        for (pieces, tokens) in text.sentences.iter().zip(&mut sentences) {
            for piece in pieces {
                match piece {
                    TaggedPiece::Text(text) => tokens.extend(text.split_whitespace().map(|word| self.add(word))),
                    TaggedPiece::EndOfLine => tokens.push(WordId::END_OF_LINE),
                    TaggedPiece::EndOfCue => tokens.push(WordId::END_OF_CUE),
                }
            }
        }
        sentences
    }

    fn add(&mut self, word: &str) -> WordId {
        let token = self.numbering.token(word);
        if token.0 as usize == WordId::RESERVED + self.words.len() {
            self.words.push(word.nfc().collect());
        }
        token
    }

    /// Whether a word ends with punctuation after which a break is natural, such as a comma or a full stop.
    pub fn closes(&self, word: WordId) -> bool {
        self.words[word.0 as usize - WordId::RESERVED].ends_with(['.', ',', ';', ':', '?', '!', '…', '»', ')'])
    }

    /// The sentences with each word replaced by its tokens in the normalised `form`. The ids of different forms cannot
    /// be compared.
    pub fn spell(&self, sentences: &[Sentence], form: Normalisation) -> Vec<Sentence> {
        let keeps_breaks = matches!(form, Normalisation::TokenisedWithBreaks | Normalisation::Masked);
        let form = if form == Normalisation::TokenisedWithBreaks { Normalisation::Tokenised } else { form };
        let mut spellings = self.spellings.borrow_mut();
        let spellings = spellings.entry(form).or_insert_with(|| {
            let mut numbering = Numbering::default();
            self.words.iter().map(|word| spelling(word, form, &mut numbering)).collect()
        });
        let spell = |sentence: &Sentence| {
            let mut tokens = Vec::with_capacity(sentence.len());
            for &token in sentence {
                match token.is_break() {
                    true => tokens.extend(keeps_breaks.then_some(token)),
                    false => tokens.extend(&spellings[token.0 as usize - WordId::RESERVED]),
                }
            }
            tokens
        };
        sentences.iter().map(spell).collect()
    }
}

fn spelling(word: &str, form: Normalisation, numbering: &mut Numbering) -> Sentence {
    let spaced = match form {
        Normalisation::Masked => return vec![WordId::MASK],
        Normalisation::Strict => word.into(),
        Normalisation::Lax => word
            .to_lowercase()
            .replace(|c: char| !c.is_alphanumeric() && !unicode_normalization::char::is_combining_mark(c), " "),
        Normalisation::Key => Some(words::key(word)).filter(|key| !key.is_empty()).unwrap_or_else(|| word.into()),
        Normalisation::Tokenised | Normalisation::TokenisedWithBreaks => tokenise(word),
        Normalisation::LowerTokenised => tokenise(&word.to_lowercase()),
    };
    spaced.split_whitespace().map(|part| numbering.token(part)).collect()
}

/// The tokeniser of NIST's mteval-v13a: ASCII punctuation stands apart, but for `'`, `-`, and `.` or `,` in a number.
fn tokenise(word: &str) -> String {
    static RULES: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
        [
            (r"([[:punct:]&&[^'.,-]])", " $1 "),
            ("([^0-9])([.,])", "$1 $2 "),
            ("([.,])([^0-9])", " $1 $2"),
            ("([0-9])-", "$1 - "),
        ]
        .map(|(pattern, spaced)| (Regex::new(pattern).expect("a valid pattern"), spaced))
    });
    if !word.contains(|c: char| c.is_ascii_digit() || (c.is_ascii_punctuation() && c != '\'' && c != '-')) {
        return word.into();
    }
    let entities = [("<skipped>", ""), ("&quot;", "\""), ("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">")];
    let plain = entities.iter().fold(format!(" {word} "), |text, (from, to)| text.replace(from, to));
    RULES.iter().fold(plain, |text, (pattern, spaced)| pattern.replace_all(&text, *spaced).into_owned())
}
