//! Compares an approved revision with the first draft: how much was changed, which names were corrected, and which
//! colour each named speaker has. The counts measure the drafts' quality, and the names and colours are suggested to
//! reviewers of later programmes in the series.

use std::collections::{BTreeMap, HashSet};

use crate::settings::Speakers;
use crate::store::{Changes, CorrectedName, KnownSpeaker, SeriesMemory};
use crate::text::align::{Operation, align, distance};
use crate::text::words;
use crate::timeline::{Cue, CueKind, Line, Subtitles};

/// A change of more words than this is taken for a rewording, and not for the corrected spelling of a name.
const LONGEST_NAME_WORDS: usize = 4;
/// The most corrected names, and the most speakers, that are kept from one programme.
const MOST_NAMES: usize = 200;

fn words_of<'a>(cues: impl IntoIterator<Item = &'a Cue>) -> Vec<String> {
    let lines = cues.into_iter().flat_map(|cue| &cue.lines).map(Line::text);
    lines.flat_map(|line| words::split(&line).map(String::from).collect::<Vec<_>>()).collect()
}

pub fn changes(draft: &Subtitles, approved: &Subtitles) -> Changes {
    let [before, after] = [draft, approved].map(|subtitles| words_of(&subtitles.cues));
    let appearance = |cue: &Cue| {
        let spans = cue.lines.iter().flat_map(|line| &line.spans);
        let mut looks: Vec<_> = spans.map(|span| (span.colour as u8, span.italic)).collect();
        looks.dedup();
        let lines: Vec<String> = cue.lines.iter().map(Line::text).collect();
        (cue.start.millis(), cue.end.millis(), (cue.position as u8, cue.row, cue.align as u8), lines, looks)
    };
    let [old, new] = [draft, approved].map(|subtitles| subtitles.cues.iter().map(appearance).collect::<Vec<_>>());
    Changes {
        words: before.len() as i64,
        changed_words: distance(&before, &after).min(before.len()) as i64,
        cues: old.len() as i64,
        changed_cues: distance(&old, &new).min(old.len()) as i64,
    }
}

/// What a later programme of the series can reuse: the corrected names and the named speakers. `given` is the job's
/// `speakers` option.
pub fn memory(draft: &Subtitles, approved: &Subtitles, given: Option<&Speakers>) -> SeriesMemory {
    let speakers = named_speakers(draft, approved, given);
    SeriesMemory { names: corrected_names(draft, approved, &speakers), speakers }
}

/// A word without its punctuation, and without an elided word before it: `d'Arras,` gives `Arras`.
fn core(word: &str) -> &str {
    let word = words::parts(word).1;
    let elided = word.split_once(['\'', '’']).filter(|(head, _)| {
        let head = head.to_lowercase();
        ["d", "l", "j", "c", "s"].contains(&head.as_str()) || head.ends_with("qu")
    });
    elided.map_or(word, |(_, rest)| rest)
}

fn corrected_names(draft: &Subtitles, approved: &Subtitles, speakers: &[KnownSpeaker]) -> Vec<CorrectedName> {
    let is_label = |word: &String| {
        word.ends_with(':') && speakers.iter().any(|speaker| speaker.name.ends_with(words::parts(word).1))
    };
    let [before, after] = [draft, approved].map(|subtitles| {
        let mut words = words_of(subtitles.cues.iter().filter(|cue| cue.kind == CueKind::Speech));
        words.retain(|word| !is_label(word) && !core(word).is_empty());
        words
    });
    let [old, new] = [&before, &after].map(|words| words.iter().map(|word| core(word)).collect::<Vec<_>>());
    let known: HashSet<&str> = old.iter().chain(&new).copied().collect();
    // Any word has a capital at the start of a sentence. There, a word counts as a name only if it has four letters or
    // more and never appears in lower case.
    let is_name = |at: usize| {
        let opens_sentence = at == 0 || words::parts(&after[at - 1]).2.contains(['.', '!', '?', '…']);
        let is_common = new[at].chars().count() < 4 || known.contains(new[at].to_lowercase().as_str());
        words::is_capitalised(new[at]) && !(opens_sentence && is_common)
    };
    let (edits, mut names) = (align(&old, &new), Vec::new());
    for run in edits.split(|edit| matches!(edit, Operation::Match(..))) {
        let (mut from, mut to) = (Vec::new(), Vec::new());
        for edit in run {
            if let Operation::Substitute(at, _) | Operation::Delete(at) = *edit {
                from.push(old[at]);
            }
            if let Operation::Substitute(_, at) | Operation::Insert(at) = *edit {
                to.push(at);
            }
        }
        let is_short = [from.len(), to.len()].iter().all(|count| (1..=LONGEST_NAME_WORDS).contains(count));
        if !is_short || !to.last().is_some_and(|&last| is_name(last)) {
            continue;
        }
        let name = CorrectedName { from: from.join(" "), to: new[to[0]..=to[to.len() - 1]].join(" ") };
        if names.len() < MOST_NAMES && !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

/// The speakers that the job's options or a reviewer named, each with the colour that most of their cues open in.
fn named_speakers(draft: &Subtitles, approved: &Subtitles, given: Option<&Speakers>) -> Vec<KnownSpeaker> {
    let ids: HashSet<&String> = draft.cues.iter().filter_map(|cue| cue.speaker.as_ref()).collect();
    let mut colours = BTreeMap::<&String, Vec<_>>::new();
    for cue in approved.cues.iter().filter(|cue| cue.kind == CueKind::Speech) {
        let Some(speaker) = &cue.speaker else { continue };
        let name = given.and_then(|given| given.0.get(speaker)?.name.as_ref());
        let name = name.or((!ids.contains(speaker)).then_some(speaker));
        if let Some((name, span)) = name.zip(cue.lines.first().and_then(|line| line.spans.first())) {
            colours.entry(name).or_default().push(span.colour);
        }
    }
    let known = |(name, mut colours): (&String, Vec<_>)| {
        colours.sort_by_key(|&colour| colour as u8);
        let commonest = colours.chunk_by(PartialEq::eq).max_by_key(|same| same.len())?;
        Some(KnownSpeaker { name: name.clone(), colour: commonest[0] })
    };
    colours.into_iter().filter_map(known).take(MOST_NAMES).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn subtitles(texts: &[&str]) -> Subtitles {
        Subtitles::new(
            "fr",
            texts.iter().map(|&text| Cue { lines: vec![Line::plain(text)], ..Cue::default() }).collect(),
        )
    }

    #[test]
    fn changed_words_and_cues_are_counted_against_the_first_draft() {
        let draft = subtitles(&["Bonsoir à tous.", "Il fait beau.", "Merci."]);
        let approved = subtitles(&["Bonsoir à toutes.", "Il fait très beau.", "Merci."]);
        assert_eq!(changes(&draft, &approved), Changes { words: 7, changed_words: 2, cues: 3, changed_cues: 2 });
    }

    #[test]
    fn corrected_names_are_remembered_and_other_corrections_are_not() {
        let draft = subtitles(&[
            "Il vient d'Obervilliers, ce soir.",
            "Matinion a répondu.",
            "Ses gens sont la.",
            "Voici aime Bappé enfin.",
            "Il pleut, demain aussi.",
        ]);
        let approved = subtitles(&[
            "Il vient d'Aubervilliers, ce soir.",
            "Matignon a répondu.",
            "Ces gens sont là.",
            "Voici Mbappé enfin.",
            "Il pleut. Demain aussi.",
        ]);
        let names = memory(&draft, &approved, None).names;
        let names: Vec<_> = names.iter().map(|name| (name.from.as_str(), name.to.as_str())).collect();
        assert_eq!(names, [("Obervilliers", "Aubervilliers"), ("Matinion", "Matignon"), ("aime Bappé", "Mbappé")]);
    }
}
