//! A broadcaster's rules for subtitles, as its file states them. `check::Rules` applies them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::genre::toml_files;
use super::{Config, TtmlDialect};
use crate::error::{Context, Error, Result};
use crate::text::encoding;
use crate::timeline::Duration;

/// The built-in profiles. The first, `csa`, gives the default of every key in the others.
const BUILT_IN: [(&str, &str); 4] = [
    ("csa", include_str!("../../config/profiles/csa.toml")),
    ("arte", include_str!("../../config/profiles/arte.toml")),
    ("netflix-fr", include_str!("../../config/profiles/netflix-fr.toml")),
    ("ted", include_str!("../../config/profiles/ted.toml")),
];

/// A profile's limits and conventions. Each key is described in `config/profiles/csa.toml`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    #[serde(default)]
    pub name: String,
    pub line_width: usize,
    pub colour_code_width: usize,
    pub teletext: bool,
    pub max_lines: usize,
    pub max_lines_direct: usize,
    pub line_balance: f64,
    pub reading_speed: f64,
    pub reading_table: Vec<(f64, f64)>,
    pub reading_tolerance: f64,
    pub min_duration: Length,
    pub max_duration: Length,
    pub min_gap: Length,
    pub start_margin: Length,
    pub end_margin: Length,
    pub frame_pairs: bool,
    pub sync_bound: Length,
    pub speaker_dash: String,
    pub speaker_changes: bool,
    pub colours: bool,
    pub music_cue: String,
    pub long_silence: Length,
    pub shot_window: Length,
    pub shot_gap: Length,
    pub ttml_dialect: TtmlDialect,
    pub hard: Vec<Rule>,
}

/// A rule that subtitles are checked against.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, utoipa::ToSchema, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Rule {
    LineLength,
    LineCount,
    TimeOrder,
    MinDuration,
    MaxDuration,
    Gap,
    Overlap,
    Margin,
    ReadingSpeed,
    ReadingTable,
    LineBalance,
    ShotChange,
    HidesText,
    UnitOfSense,
    SpeakerChange,
    Colour,
    Music,
    Silence,
    Letters,
    WrongProgramme,
    Sync,
    MissingSpeech,
    NotHeard,
    Negation,
    Number,
    Name,
    Translation,
    LanguageModel,
    NoCues,
    PastEnd,
    Character,
}

/// A length of time in a profile: `"4 frames"` or `"1.5 s"`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "toml::Value", into = "String")]
pub enum Length {
    Frames(u16),
    Seconds(Duration),
}

impl TryFrom<toml::Value> for Length {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let text = value.as_str().unwrap_or_default().trim();
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(0));
        let length = match unit {
            "frame" | "frames" => number.trim().parse().ok().map(Self::Frames),
            "s" => (number.trim().parse().ok())
                .filter(|seconds| (0.0..=3600.0).contains(seconds))
                .map(|seconds| Self::Seconds(Duration::from_seconds(seconds))),
            _ => None,
        };
        length.ok_or_else(|| format!("{value} is not a length of time: write \"4 frames\" or \"1.5 s\""))
    }
}

impl From<Length> for String {
    fn from(length: Length) -> Self {
        match length {
            Length::Frames(frames) => format!("{frames} frames"),
            Length::Seconds(duration) => format!("{} s", duration.seconds()),
        }
    }
}

impl Profile {
    /// The operator's profile of that name, or else the built-in one. The name may come from anyone:
    /// it is compared with those in `profiles_dir`, and is never part of a path.
    pub fn load(name: &str, config: &Config) -> Result<Self> {
        if let Some(path) = operators_own(config)?.get(name) {
            return Self::read(path);
        }
        match built_in(name) {
            Some(text) => Self::parse(name, text),
            None => Err(Error::invalid(format_args!(
                "profile: `{name}` is unknown: choose among {}",
                Self::names(config)?.join(", ")
            ))),
        }
    }

    /// Whether a command line's `--profile` means a file rather than a name.
    pub fn is_path(value: &str) -> bool {
        value.contains(std::path::is_separator) || value.to_ascii_lowercase().ends_with(".toml")
    }

    pub fn read(path: &Path) -> Result<Self> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Self::parse(&name, &encoding::read(path)?).context(path.display())
    }

    /// The built-in names, then the operator's.
    pub fn names(config: &Config) -> Result<Vec<String>> {
        let own = operators_own(config)?.into_keys().filter(|name| built_in(name).is_none());
        Ok(BUILT_IN.iter().map(|&(name, _)| name.into()).chain(own).collect())
    }

    fn parse(name: &str, text: &str) -> Result<Self> {
        let table = |text: &str| text.parse::<toml::Table>().map_err(Error::invalid);
        let mut own = table(text)?;
        if own.is_empty() {
            return Err(Error::invalid("the profile sets no key"));
        }
        let mut keys = table(BUILT_IN[0].1)?;
        if let Some(base) = own.remove("based_on") {
            let unknown = || Error::invalid(format_args!("based_on: {base} is not a built-in profile"));
            keys.extend(table(base.as_str().and_then(built_in).ok_or_else(unknown)?)?);
        }
        keys.extend(own);
        let profile: Self =
            keys.try_into().map_err(|error| Error::invalid(error.to_string().trim().replace('\n', " ")))?;
        profile.validate()?;
        Ok(Self { name: name.into(), ..profile })
    }

    /// Refuses limits that no subtitles could keep.
    fn validate(&self) -> Result<()> {
        let require = |holds: bool, message: &str| if holds { Ok(()) } else { Err(Error::invalid(message)) };
        require((10..=200).contains(&self.line_width), "line_width must be from 10 to 200")?;
        require(self.colour_code_width <= 2, "colour_code_width must be from 0 to 2")?;
        require((1..=4).contains(&self.max_lines), "max_lines must be from 1 to 4")?;
        require((1..=4).contains(&self.max_lines_direct), "max_lines_direct must be from 1 to 4")?;
        require((0.0..=1.0).contains(&self.line_balance), "line_balance must be from 0 to 1")?;
        require((1.0..=100.0).contains(&self.reading_speed), "reading_speed must be from 1 to 100")?;
        require((0.0..=1.0).contains(&self.reading_tolerance), "reading_tolerance must be from 0 to 1")?;
        let rising = [(0.0, 0.0)].iter().chain(&self.reading_table).is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1);
        require(rising, "reading_table must rise in both seconds and characters")?;
        require(self.speaker_dash.chars().count() <= 3, "speaker_dash must be at most 3 characters")?;
        require(!self.music_cue.contains(char::is_control), "music_cue must be one line")?;
        let seconds = |length| match length {
            Length::Frames(frames) => f64::from(frames) / 25.0,
            Length::Seconds(duration) => duration.seconds(),
        };
        let ordered = seconds(self.min_duration) < seconds(self.max_duration);
        require(ordered, "min_duration must be less than max_duration")
    }
}

impl Default for Profile {
    fn default() -> Self {
        let (name, text) = BUILT_IN[0];
        Self::parse(name, text).expect("the built-in profiles are valid")
    }
}

fn built_in(name: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|profile| profile.0 == name).map(|profile| profile.1)
}

fn operators_own(config: &Config) -> Result<BTreeMap<String, PathBuf>> {
    toml_files(config.profiles_dir.as_deref()).context("profiles_dir")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profile_takes_the_keys_that_it_leaves_out_from_its_base() {
        let own = Profile::parse("own", "based_on = 'ted'\nmin_gap = '3 frames'").unwrap();
        assert_eq!((own.line_width, own.min_gap, own.max_lines), (42, Length::Frames(3), 2));
        for (name, text) in BUILT_IN {
            assert_eq!(Profile::parse(name, text).unwrap().name, name);
        }
    }

    #[test]
    fn a_bad_key_or_value_is_named() {
        for (text, named) in [
            ("line_widht = 30", "line_widht"),
            ("", "no key"),
            ("min_gap = 4", "min_gap"),
            ("line_width = 0", "line_width"),
            ("min_duration = '20 s'", "max_duration"),
            ("reading_table = [[2, 20], [1, 12]]", "reading_table"),
            ("\nline_width = ", "line 2"),
        ] {
            let message = Profile::parse("own", text).unwrap_err().to_string();
            assert!(message.contains(named), "{message}");
        }
    }

    #[test]
    fn a_name_is_never_a_path() {
        let folder = tempfile::tempdir().unwrap();
        let profiles = folder.path().join("profiles");
        std::fs::create_dir(&profiles).unwrap();
        std::fs::write(profiles.join("house.toml"), "line_width = 32").unwrap();
        let outside = folder.path().join("outside");
        std::fs::write(outside.with_extension("toml"), "line_width = 20").unwrap();
        let config = Config { profiles_dir: Some(profiles), ..Config::load(None).unwrap() };

        assert_eq!(Profile::load("house", &config).unwrap().line_width, 32);
        for name in ["../outside", "../outside.toml", outside.to_str().unwrap()] {
            let message = Profile::load(name, &config).unwrap_err().to_string();
            assert!(message.ends_with("choose among csa, arte, netflix-fr, ted, house"), "{message}");
        }
    }
}
