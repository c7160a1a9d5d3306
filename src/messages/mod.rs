//! Translates errors and the checker's findings into French, and gives each a code that programs can match on. The
//! catalogue, `messages.toml`, holds the code, the French and the English of each message that a client can meet.
//!
//! As with gettext, a message is raised in English and looked up by that text. So the command line, the log and the
//! database hold one language, and a failure stored by an earlier release is translated too.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Arguments with these names are messages themselves, and are translated in turn.
const NESTED: [&str; 5] = ["cause", "status", "what", "from", "to"];
/// Arguments with these names may hold any text.
const FREE_TEXT: [&str; 3] = ["cause", "error", "found"];
/// Messages nest no deeper than this.
const DEEPEST: usize = 8;

/// The language of messages. Each value is that language's index in the catalogue's pairs of texts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locale {
    French = 0,
    English = 1,
}

tokio::task_local! {
    /// The language of the request that is being answered.
    pub static LOCALE: Locale;
}

/// The exact cause of a problem, for a program that words it itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Reason {
    /// Such as `unknown_genre`.
    pub code: String,
    /// The values in the message, by name. `subject` is the field, line or cue that it is about.
    pub arguments: BTreeMap<String, String>,
}

struct CatalogueEntry {
    code: String,
    french: String,
    /// The English text, cut at its braces: fixed text at the even indices, and names of arguments at the odd ones.
    english: Vec<String>,
}

/// The entries with the most fixed text come first, since they are the most exact.
static CATALOGUE: LazyLock<Vec<CatalogueEntry>> = LazyLock::new(|| {
    let pairs: BTreeMap<String, [String; 2]> =
        toml::from_str(include_str!("messages.toml")).expect("the messages are pairs in TOML");
    let entry = |(code, [french, english]): (String, [String; 2])| CatalogueEntry {
        code,
        french,
        english: english.split(['{', '}']).map(Into::into).collect(),
    };
    let mut entries: Vec<CatalogueEntry> = pairs.into_iter().map(entry).collect();
    entries.sort_by_key(|entry| Reverse(entry.english.iter().step_by(2).map(String::len).sum::<usize>()));
    entries
});

impl CatalogueEntry {
    /// The names and values of the arguments, if `message` is this entry's.
    fn arguments<'a>(&'a self, message: &'a str) -> Option<Vec<(&'a str, &'a str)>> {
        let mut rest = message.strip_prefix(&self.english[0])?;
        let mut arguments = Vec::new();
        let mut pieces = self.english[1..].chunks_exact(2).peekable();
        while let Some([name, fixed]) = pieces.next() {
            let is_last = pieces.peek().is_none();
            let (value, after) = if is_last { (rest.strip_suffix(fixed)?, "") } else { rest.split_once(fixed)? };
            // A colon separates a subject from its message, so an argument at either end of an entry may not contain
            // one.
            let is_at_an_end = (arguments.is_empty() && self.english[0].is_empty()) || (is_last && fixed.is_empty());
            if is_at_an_end && value.contains(": ") && !FREE_TEXT.contains(&name.as_str()) {
                return None;
            }
            arguments.push((name.as_str(), value));
            rest = after;
        }
        rest.is_empty().then_some(arguments)
    }
}

fn look_up(message: &str) -> Option<(&'static CatalogueEntry, Vec<(&str, &str)>)> {
    CATALOGUE.iter().find_map(|entry| Some((entry, entry.arguments(message)?)))
}

/// The code and the arguments of an English message, if the catalogue has it.
pub fn reason(message: &str) -> Option<Reason> {
    let starts = [0].into_iter().chain(message.match_indices(": ").map(|(at, _)| at + 2));
    starts.take(DEEPEST).find_map(|start| {
        let (entry, arguments) = look_up(&message[start..])?;
        let subject = message[..start].strip_suffix(": ").map(|subject| ("subject", subject));
        let arguments = arguments.into_iter().chain(subject).map(|(name, value)| (name.into(), value.into()));
        Some(Reason { code: entry.code.clone(), arguments: arguments.collect() })
    })
}

/// Translates a message. Parts that the catalogue lacks, such as a field's name or another program's own words, stay as
/// they are.
fn in_french(message: &str, depth: usize) -> String {
    if depth == DEEPEST {
        return message.into();
    }
    let Some((entry, arguments)) = look_up(message) else {
        let parts =
            message.split_once(": ").map(|(subject, rest)| [subject, rest].map(|part| in_french(part, depth + 1)));
        return parts.map_or(message.into(), |parts| parts.join("\u{a0}: "));
    };
    let argument = |name: &str| match arguments.iter().find(|argument| argument.0 == name) {
        Some((_, value)) if NESTED.contains(&name) => in_french(value, depth + 1),
        Some((_, value)) if value.trim_end_matches(" s").parse::<f64>().is_ok() => value.replace('.', ","),
        Some((_, value)) => (*value).into(),
        None => String::new(),
    };
    let pieces = entry.french.split(['{', '}']).enumerate();
    pieces.map(|(index, piece)| if index % 2 == 0 { piece.into() } else { argument(piece) }).collect()
}

impl Locale {
    /// The language of the request that is being answered. Outside a request it is English.
    pub fn current() -> Self {
        LOCALE.try_with(|&locale| locale).unwrap_or(Self::English)
    }

    /// The one of our languages that an `Accept-Language` header prefers (RFC 9110, section 12.5.4).
    pub fn preferred(accepted: &str) -> Option<Self> {
        let ranges = accepted.rsplit(',').filter_map(|range| {
            let (tag, weight) = range.split_once(';').unwrap_or((range, "q=1"));
            let primary = tag.trim().split('-').next()?;
            let locale =
                [Self::French, Self::English].into_iter().find(|ours| primary.eq_ignore_ascii_case(ours.tag()));
            Some((locale?, weight.trim().strip_prefix("q=")?.parse::<f32>().ok().filter(|&weight| weight > 0.0)?))
        });
        ranges.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(locale, _)| locale)
    }

    pub fn tag(self) -> &'static str {
        ["fr", "en"][self as usize]
    }

    /// Rewrites an English message in this language.
    pub fn translate(self, message: &mut String) {
        if self == Self::French {
            *message = in_french(message, 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_translated_with_its_subject_its_cause_and_its_numbers() {
        let french = |message| in_french(message, 0).replace('\u{a0}', " ");
        assert_eq!(french("line 12: the file is empty"), "ligne 12 : le fichier est vide");
        assert_eq!(french("the job has already failed"), "le traitement est déjà terminé (échec)");
        assert_eq!(french("lasts 0.4 s, under 0.6 s"), "dure 0,4 s, moins de 0,6 s");
        assert_eq!(french("two cues have the id {id}"), "deux sous-titres ont l’identifiant {id}");
        assert_eq!(french("something new"), "something new");
    }

    #[test]
    fn a_reason_has_the_code_the_subject_and_the_arguments() {
        let reason = reason("title: longer than 500 characters").unwrap();
        let arguments = [("limit", "500"), ("subject", "title")].map(|(name, value)| (name.into(), value.into()));
        assert_eq!(reason, Reason { code: "too_many_characters".into(), arguments: arguments.into() });
    }

    #[test]
    fn each_entry_is_found_by_its_own_english_and_its_french_uses_only_its_arguments() {
        for entry in CATALOGUE.iter() {
            let english = entry.english.concat();
            assert_eq!(look_up(&english).map(|(found, _)| &found.code), Some(&entry.code), "{english}");
            for name in entry.french.split(['{', '}']).skip(1).step_by(2) {
                assert!(entry.english.iter().skip(1).step_by(2).any(|own| own == name), "{}: {name}", entry.code);
            }
        }
    }

    #[test]
    fn the_language_with_the_highest_weight_wins_and_then_the_first() {
        assert_eq!(Locale::preferred("de, en;q=0.5, FR-ca;q=0.8"), Some(Locale::French));
        assert_eq!(Locale::preferred("en-GB,fr"), Some(Locale::English));
        assert_eq!(Locale::preferred("fr;q=0, frr, *"), None);
    }
}
