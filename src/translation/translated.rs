//! A Transcript with its translations in place of the speech, and the map from its words back to those that were said.

use std::ops::Range;

use super::{TranslatedSentence, code};
use crate::caption::tokens::Token;
use crate::settings::JobSettings;
use crate::text::language::Language;
use crate::text::{typography, words};
use crate::timeline::{Colour, Flag, Style, Subtitles, Time, Transcript, Translation, Word};

pub struct Translated {
    /// What to caption.
    pub transcript: Transcript,
    /// Whether the whole programme is translated, and not only its foreign passages.
    pub is_whole: bool,
    /// For each word: the said words that it stands for, and the index of its translation if it is part of one.
    origins: Vec<(Range<usize>, Option<usize>)>,
    translations: Vec<Translation>,
}

impl Translated {
    pub(super) fn new(
        said: &Transcript,
        tokens: &[Token],
        sentences: Vec<TranslatedSentence>,
        target: &str,
        settings: &JobSettings,
    ) -> Self {
        let transcript = Transcript { language: target.into(), words: Vec::new(), ..said.clone() };
        let is_whole = code(target) != code(&said.language);
        let mut all = Self { transcript, is_whole, origins: Vec::new(), translations: Vec::new() };
        let mut next = 0;
        for TranslatedSentence { tokens: place, text, translation } in sentences {
            let own = &tokens[place];
            all.copy(said, next..own[0].source.start, settings);
            all.write(own, &text, translation);
            next = own[own.len() - 1].source.end;
        }
        all.copy(said, next..said.words.len(), settings);
        all
    }

    /// Words that need no translation. Those that are foreign to the programme stay green.
    fn copy(&mut self, said: &Transcript, indices: Range<usize>, settings: &JobSettings) {
        for index in indices {
            let mut word = said.words[index].clone();
            if self.is_whole && word.language.is_some() && settings.profile.colours {
                word.style = Some(Style { colour: Colour::Green, ..word.style.unwrap_or_default() });
            }
            self.transcript.words.push(word);
            self.origins.push((index..index + 1, None));
        }
    }

    /// Spreads a translation over the time of its speech: a word a third of the way in shows a third of the way in.
    fn write(&mut self, said: &[Token], text: &str, translation: Translation) {
        let set = typography::typeset([text], Language::of(&self.transcript.language));
        let (spoken, shown) = (ends(said.iter().map(|token| &*token.text)), ends(set.iter().map(|word| &*word.text)));
        let token_at = |share: f64| spoken.partition_point(|&end| end <= share).min(said.len() - 1);
        let time_at = |index: usize, share: f64| {
            let (token, from) = (&said[index], index.checked_sub(1).map_or(0.0, |before| spoken[before]));
            let part = ((share - from) / (spoken[index] - from)).clamp(0.0, 1.0);
            Time::from_seconds(token.start.seconds() + (token.end - token.start).seconds() * part)
        };
        let mut from = 0.0;
        for (word, &to) in set.into_iter().zip(&shown) {
            let (first, next) = (token_at(from), token_at(to));
            let last = if to >= 1.0 { next } else { next.saturating_sub(1).max(first) };
            let dash = if said[0].dashed && from == 0.0 { "-\u{a0}" } else { "" };
            self.transcript.words.push(Word {
                speaker: said[0].speaker.clone(),
                // Captioning shows a word that has a language of its own in green, and never condenses it.
                language: said[0].foreign.then(|| translation.from.clone()),
                style: Some(said[0].style),
                ..Word::new(dash.to_owned() + &word.text, time_at(first, from), time_at(last, to))
            });
            self.origins.push((said[first].source.start..said[last].source.end, Some(self.translations.len())));
            from = to;
        }
        self.translations.push(translation);
    }

    /// Makes the cues of [`Self::transcript`] point at the words that were said, and flags those that are translated.
    pub fn link_back(&self, subtitles: &mut Subtitles) {
        let said = |[first, last]: [usize; 2]| [self.origins[first].0.start, self.origins[last].0.end - 1];
        for cue in &mut subtitles.cues {
            let Some([first, last]) = cue.words else { continue };
            cue.words = Some(said([first, last]));
            cue.dropped.iter_mut().for_each(|index| *index = self.origins[*index].0.start);
            cue.edits.iter_mut().chain(&mut cue.offers).for_each(|edit| edit.words = said(edit.words));
            let mut own = self.origins[first..=last].iter().filter_map(|origin| Some(&self.translations[origin.1?]));
            if let Some(mut translation) = own.next().cloned() {
                translation.faults.extend(own.flat_map(|other| &other.faults));
                translation.faults.sort_unstable();
                translation.faults.dedup();
                cue.translation = Some(translation);
                cue.flags.push(Flag::Translated);
            }
        }
    }
}

/// Where each word ends, as a share of all their characters.
fn ends<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<f64> {
    let mut total = 0;
    let mut add = |text: &str| {
        total += words::width(text) + 1;
        total as f64
    };
    let ends: Vec<f64> = texts.map(&mut add).collect();
    ends.iter().map(|end| end / total as f64).collect()
}
