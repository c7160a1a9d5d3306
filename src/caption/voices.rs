//! Shows who speaks, as far as the profile allows: colours, dashes and names.

use std::collections::HashSet;

use super::gap::Gap;
use super::tokens::Token;
use crate::settings::{JobSettings, Profile, Speaker, Strategy};
use crate::text::language;
use crate::text::words::{self, NO_BREAK_SPACE};
use crate::timeline::Colour;

fn speaker<'a>(token: &Token, settings: &'a JobSettings) -> Option<&'a Speaker> {
    settings.options.speakers.as_ref()?.0.get(token.speaker.as_ref()?)
}

/// Says which parts of the `speakers` option will not show.
pub fn warn_of_unused(tokens: &[Token], settings: &JobSettings) {
    for (id, speaker) in settings.options.speakers.iter().flat_map(|speakers| &speakers.0) {
        if !tokens.iter().any(|token| token.speaker.as_ref() == Some(id)) {
            tracing::warn!("speakers: nobody in the programme has the id {id:?}");
        } else if speaker.name.is_some() && !settings.profile.speaker_changes {
            tracing::warn!("speakers: the name of {id:?} does not show, as the profile marks no `speaker_changes`");
        }
    }
}

/// Colours speech: green for another language, and otherwise the speaker's own colour.
pub fn colour(tokens: &mut [Token], settings: &JobSettings) {
    for token in tokens.iter_mut().filter(|token| settings.profile.colours && token.is_speech()) {
        let own = speaker(token, settings).and_then(|speaker| speaker.colour);
        token.style.colour = if token.foreign { Colour::Green } else { own.unwrap_or(token.style.colour) };
    }
}

/// What opens the line where a new voice starts with `token`. A dash that was in the text always stays.
pub fn dash<'a>(token: &Token, profile: &'a Profile) -> &'a str {
    if token.dashed || profile.speaker_changes { &profile.speaker_dash } else { "" }
}

/// Puts a token for a speaker's name before their first turn or, with the `direct` (live-style) strategy, before each.
pub fn name(tokens: Vec<Token>, language: &str, settings: &JobSettings) -> Vec<Token> {
    if !settings.profile.speaker_changes {
        return tokens;
    }
    let colon = if language::primary(language) == "fr" { format!("{NO_BREAK_SPACE}:") } else { ":".into() };
    let mut named = Vec::with_capacity(tokens.len());
    let (mut voice, mut introduced) = (None, HashSet::new());
    for mut token in tokens {
        if token.speaker.is_some() && token.speaker != voice {
            voice.clone_from(&token.speaker);
            let name = speaker(&token, settings).and_then(|speaker| speaker.name.as_deref()).unwrap_or_default();
            let name = words::split(name).collect::<Vec<_>>().join(" ");
            if !name.is_empty() && (introduced.insert(voice.clone()) || settings.strategy() == Strategy::Direct) {
                named.push(Token {
                    text: name + &colon,
                    source: token.source.start..token.source.start + 1,
                    start: token.start,
                    end: token.start,
                    speaker: voice.clone(),
                    style: token.style,
                    dashed: std::mem::take(&mut token.dashed),
                    after: Gap::TIGHT,
                    ..Token::default()
                });
            }
        }
        named.push(token);
    }
    named
}
