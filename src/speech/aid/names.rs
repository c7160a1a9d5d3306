//! Finds the recognised words that sound like a name in the job's vocabulary, and proposes that name for them, since an
//! engine misspells names that it does not know. The parent module then scores each proposal against the audio.
//!
//! A "sound" here is a rough phonetic spelling, or one symbol of it.

use std::collections::HashSet;
use std::ops::Range;

use super::Proposal;
use crate::speech::engine::{self, WindowWord};
use crate::text::align::distance;
use crate::text::language::Language;
use crate::text::language::lexicon::{Lexicon, Pronunciation, likeness};
use crate::text::words;

/// A name that the engine does not know may come out as this many words more than it has.
const EXTRA_WORDS: usize = 2;
/// The most names that are judged for one word.
const MAX_RIVALS: usize = 4;
/// A name with no more sounds than this resembles many words, so it must match exactly. This many of any name's sounds
/// add nothing to its allowance unless the engine wrote a capital.
const COMMON_SOUNDS: usize = 3;
/// A name's allowance grows with its length up to this many sounds.
const TELLING_SOUNDS: usize = 9;
/// An allowance is how much lower a name's log probability may be than that of the words heard. This is the allowance
/// where the engine was sure of ordinary words.
const SURE_ALLOWANCE: f32 = 3.0;
/// Low confidence, a capital or a rare word adds up to this much allowance for each sound of the name.
const ALLOWANCE_A_SOUND: f32 = 4.0;

struct Name {
    words: Vec<String>,
    sound: Pronunciation,
    letters: u64,
    /// The sounds of its first words alone, and of its last words alone.
    parts: Vec<Pronunciation>,
}

pub struct NameList {
    names: Vec<Name>,
    /// Each word of each name, as it is spelt.
    spellings: HashSet<String>,
    most_words: usize,
    lexicon: &'static Lexicon,
    language: &'static Language,
}

impl NameList {
    /// Reads a list of names. The last word of each, if capitalised, is also listed alone, as a surname.
    pub fn new(list: &str, language: &str) -> Self {
        let lexicon = Lexicon::of(language);
        let (mut names, mut seen) = (Vec::new(), HashSet::new());
        for name in crate::settings::listed_names(list) {
            let whole: Vec<String> = words::split(&name).map(String::from).collect();
            let surname = whole.last().filter(|last| words::is_capitalised(last)).map(|last| vec![last.clone()]);
            for words in [Some(whole), surname].into_iter().flatten().filter(|words| seen.insert(words.clone())) {
                let sound = lexicon.sound(&words.join(" "));
                let parts = (1..words.len()).flat_map(|at| [&words[..at], &words[at..]]);
                let parts = parts.map(|part| lexicon.sound(&part.join(" "))).collect();
                names.extend((!sound.is_empty()).then(|| Name { letters: letters(&sound), words, sound, parts }));
            }
        }
        let spellings = names.iter().flat_map(|name| &name.words).map(|word| words::parts(word).1.into()).collect();
        let most_words = names.iter().map(|name| name.words.len()).max().unwrap_or(0);
        Self { names, spellings, most_words, lexicon, language: Language::of(language) }
    }

    /// The best match first. Several may be for the same words.
    pub fn proposals(&self, heard: &[WindowWord]) -> Vec<Proposal> {
        let sounds: Vec<Pronunciation> = heard.iter().map(|word| self.lexicon.sound(&word.text)).collect();
        let mut found: Vec<(f32, Proposal)> = Vec::new();
        for start in 0..heard.len() {
            // "d'Orléans" is "Orléans", but "d'Artagnan" is itself.
            let elision = self.elision(&heard[start].text);
            for kept in [Some(""), elision].into_iter().flatten() {
                let mut sound = if kept.is_empty() {
                    sounds[start].clone()
                } else {
                    self.lexicon.sound(&words::parts(&heard[start].text).1[kept.len()..])
                };
                for end in start + 1..=heard.len().min(start + self.most_words + EXTRA_WORDS) {
                    found.extend(self.near(&sound).map(|(name, likeness)| {
                        // The best match has the most sounds right and the fewest wrong.
                        (
                            name.sound.len() as f32 * (3.0 * likeness - 2.0) + likeness,
                            self.propose(name, likeness, heard, start..end, kept),
                        )
                    }));
                    sound.extend(sounds.get(end).into_iter().flatten());
                    sound.dedup();
                }
            }
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut rivals = vec![0; heard.len()];
        let has_room = |proposal: &Proposal| {
            let rivals = &mut rivals[proposal.heard.clone()];
            let has_room = rivals.iter().all(|&count| count < MAX_RIVALS);
            rivals.iter_mut().for_each(|count| *count += usize::from(has_room));
            has_room
        };
        found.into_iter().map(|(_, proposal)| proposal).filter(has_room).collect()
    }

    /// The elided word that opens `word`, with its apostrophe.
    fn elision<'a>(&self, word: &'a str) -> Option<&'a str> {
        let core = words::parts(word).1;
        let (first, rest) = core.split_once(['\'', '’'])?;
        self.language.elisions.has(&first.to_lowercase()).then(|| &core[..core.len() - rest.len()])
    }

    /// The names with at most a third of their sounds wrong, and how alike each is.
    fn near(&self, sound: &[char]) -> impl Iterator<Item = (&Name, f32)> {
        let heard_letters = letters(sound);
        // Each letter that only one side has needs an edit, which rules most names out at no cost.
        let is_near = |name: &Name, edits: usize| {
            edits == 0 || (name.sound.len() > COMMON_SOUNDS && 3 * edits <= name.sound.len())
        };
        let could_match = move |name: &&Name| {
            let missing =
                (name.letters & !heard_letters).count_ones().max((heard_letters & !name.letters).count_ones());
            is_near(name, name.sound.len().abs_diff(sound.len()).max(missing as usize))
        };
        let near =
            self.names.iter().filter(could_match).filter(move |name| is_near(name, distance(&name.sound, sound)));
        // A first name that was said alone must not gain its surname, nor a surname its first name.
        let is_whole =
            |name: &&Name| name.parts.iter().all(|part| distance(part, sound) > distance(&name.sound, sound));
        near.filter(is_whole).map(|name| (name, likeness(&name.sound, sound)))
    }

    fn propose(&self, name: &Name, likeness: f32, heard: &[WindowWord], range: Range<usize>, kept: &str) -> Proposal {
        let old = &heard[range.clone()];
        let core =
            |index: usize| &words::parts(&heard[index].text).1[if index == range.start { kept.len() } else { 0 }..];
        let opens_sentence = |index: usize| kept.is_empty() && (index == 0 || heard[index - 1].ends_sentence());
        let has_capital = range.clone().any(|index| words::is_capitalised(core(index)) && !opens_sentence(index));
        let doubt = 1.0 - old.iter().map(|word| word.confidence).product::<f32>();
        // If the decoder took it for a name or a rare word, it may be sure of a spelling that is not this one.
        let is_rare = old.iter().any(|word| word.is_rare);
        let suspicion = if has_capital || is_rare { doubt.max(likeness.powi(4)) } else { doubt * doubt };
        let is_listed = range.clone().all(|index| self.spellings.contains(core(index)));
        let telling = name.sound.len().min(TELLING_SOUNDS).saturating_sub(if has_capital { 0 } else { COMMON_SOUNDS });
        let allowance = if is_listed {
            0.0
        } else {
            SURE_ALLOWANCE + ALLOWANCE_A_SOUND * telling as f32 * suspicion * likeness * likeness
        };

        let mut words = name.words.clone();
        if opens_sentence(range.start) && words::is_capitalised(&old[0].text) && !words[0].contains(char::is_uppercase)
        {
            words[0] = words::capitalised(&words[0]);
        }
        words[0].insert_str(0, &[words::parts(&old[0].text).0, kept].concat());
        let (last, after) = (words.len() - 1, words::parts(&old[old.len() - 1].text).2);
        if !words[last].ends_with(after) {
            words[last].push_str(after);
        }
        // A name that is already right needs no scoring. It is still proposed, so that no similar name replaces it.
        let allowance = if words.join(" ") == engine::text_of(old) { f32::INFINITY } else { allowance };
        Proposal { heard: range, words, allowance }
    }
}

/// Which letters a sound has, one bit each.
fn letters(sound: &[char]) -> u64 {
    sound.iter().fold(0, |letters, &letter| letters | 1 << (letter as u32 % 64))
}
