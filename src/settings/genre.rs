//! Loads genres. A genre, such as news or fiction, is a TOML file that says how that kind of programme is subtitled:
//! how much may be cut, how long cues should be, and so on. Some are built in, and the operator may add others.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Config, Strategy};
use crate::error::{Context, Error, Result};
use crate::text::encoding;

/// What models and the corpus call a programme with no genre.
pub const GENERIC_GENRE: &str = "generic";
const GENERIC: &str = include_str!("../../config/genres/generic.toml");
const BUILT_IN: [(&str, &str); 9] = [
    ("journal", include_str!("../../config/genres/journal.toml")),
    ("politique", include_str!("../../config/genres/politique.toml")),
    ("magazine", include_str!("../../config/genres/magazine.toml")),
    ("documentaire", include_str!("../../config/genres/documentaire.toml")),
    ("fiction", include_str!("../../config/genres/fiction.toml")),
    ("jeu", include_str!("../../config/genres/jeu.toml")),
    ("dessin-anime", include_str!("../../config/genres/dessin-anime.toml")),
    ("vulgarisation", include_str!("../../config/genres/vulgarisation.toml")),
    ("sport", include_str!("../../config/genres/sport.toml")),
];

/// The value of `caption_model` that selects the rule-based baseline, in place of a model's folder.
pub const RULES_MODEL: &str = "rules";
/// The values allowed for `depth_of_cut`, the greatest share of a passage's words that condensing may drop.
pub const DEPTHS_OF_CUT: RangeInclusive<f32> = 0.0..=0.6;
/// The values allowed for `cue_length`, the preferred length of a cue in full lines.
pub const CUE_LENGTHS: RangeInclusive<f32> = 0.5..=2.0;

/// A genre's settings. Each key is described in `config/genres/generic.toml`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Genre {
    /// `None` is the generic genre.
    #[serde(skip)]
    pub name: Option<String>,
    pub based_on: Option<String>,
    pub strategy: Strategy,
    pub depth_of_cut: f32,
    pub cue_length: f32,
    pub off_screen: OffScreen,
    pub reading_speed: Option<f64>,
    pub tag: Option<String>,
    pub caption_model: Option<String>,
}

/// How speech is coloured when no one is in the picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OffScreen {
    White,
    Yellow,
    /// Yellow, or cyan for a voice that is never seen.
    Commentary,
}

impl Genre {
    /// The operator's genre of that name, or else the built-in one. The name is never part of a path.
    pub fn load(name: Option<&str>, config: &Config) -> Result<Self> {
        let Some(name) = name else { return Ok(Self::default()) };
        let genre = match (operators_own(config)?.get(name), built_in(name)) {
            (Some(path), _) => Self::read(path)?,
            (None, Some(text)) => Self::parse(text)?,
            (None, None) => {
                let names = Self::names(config)?.join(", ");
                return Err(Error::invalid(format_args!("genre: `{name}` is unknown: choose among {names}")));
            }
        };
        Ok(Self { name: Some(name.into()), ..genre })
    }

    /// The built-in names, then the operator's.
    pub fn names(config: &Config) -> Result<Vec<String>> {
        let own = operators_own(config)?.into_keys().filter(|name| built_in(name).is_none());
        Ok(BUILT_IN.iter().map(|&(name, _)| name.into()).chain(own).collect())
    }

    pub fn is_built_in(name: &str) -> bool {
        built_in(name).is_some()
    }

    /// Finds the genre tag to give a model. `known` looks a tag up in the model. If the genre's file names a tag, only
    /// that one will do. Otherwise the genre's name, its base and `generic` are tried in turn. The error is the missing
    /// tag.
    pub fn tag_among<T>(&self, known: impl Fn(&str) -> Option<T>) -> std::result::Result<T, &str> {
        match self.tag.as_deref() {
            Some(tag) => known(tag).ok_or(tag),
            None => self.tags().chain([GENERIC_GENRE]).find_map(known).ok_or(GENERIC_GENRE),
        }
    }

    /// The tags that a model may be given for this genre, best first.
    fn tags(&self) -> impl Iterator<Item = &str> {
        [&self.tag, &self.name, &self.based_on].into_iter().filter_map(Option::as_deref)
    }

    fn read(path: &Path) -> Result<Self> {
        let mut genre = Self::parse(&encoding::read(path)?).context(path.display())?;
        if let Some(model) = genre.caption_model.as_mut().filter(|model| *model != RULES_MODEL) {
            *model = path.parent().unwrap_or(path).join(&model).to_string_lossy().into_owned();
        }
        Ok(genre)
    }

    fn parse(text: &str) -> Result<Self> {
        let table = |text: &str| text.parse::<toml::Table>().map_err(Error::invalid);
        let (own, mut keys) = (table(text)?, table(GENERIC)?);
        if let Some(base) = own.get("based_on") {
            let unknown = || Error::invalid(format_args!("based_on: {base} is not a built-in genre"));
            keys.extend(table(base.as_str().and_then(built_in).ok_or_else(unknown)?)?);
        }
        keys.extend(own);
        let genre: Self =
            keys.try_into().map_err(|error| Error::invalid(error.to_string().trim().replace('\n', " ")))?;
        let require = |holds: bool, message: &str| if holds { Ok(()) } else { Err(Error::invalid(message)) };
        require(DEPTHS_OF_CUT.contains(&genre.depth_of_cut), "depth_of_cut must be from 0 to 0.6")?;
        require(CUE_LENGTHS.contains(&genre.cue_length), "cue_length must be from 0.5 to 2")?;
        let readable = genre.reading_speed.is_none_or(|speed| (1.0..=100.0).contains(&speed));
        require(readable, "reading_speed must be from 1 to 100")?;
        Ok(genre)
    }
}

impl Default for Genre {
    fn default() -> Self {
        Self::parse("").expect("the generic genre is valid")
    }
}

fn built_in(name: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|genre| genre.0 == name).map(|genre| genre.1)
}

fn operators_own(config: &Config) -> Result<BTreeMap<String, PathBuf>> {
    toml_files(config.genres_dir.as_deref()).context("genres_dir")
}

/// The TOML files of an operator's folder, by name.
pub(super) fn toml_files(folder: Option<&Path>) -> Result<BTreeMap<String, PathBuf>> {
    let mut found = BTreeMap::new();
    let Some(folder) = folder else { return Ok(found) };
    for entry in folder.read_dir().context(folder.display())? {
        let path = entry?.path();
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) && !name.starts_with('.') {
            found.insert(name, path);
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operators_genre_builds_on_a_built_in_one_and_finds_its_model_beside_it() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("meteo.toml"), "based_on = 'journal'\ncaption_model = 'meteo'").unwrap();
        let config = Config { genres_dir: Some(folder.path().into()), ..Config::load(None).unwrap() };

        let own = Genre::load(Some("meteo"), &config).unwrap();
        assert_eq!((own.strategy, own.tags().collect::<Vec<_>>()), (Strategy::Direct, vec!["meteo", "journal"]));
        assert_eq!(own.caption_model.as_deref(), folder.path().join("meteo").to_str());
        for name in Genre::names(&config).unwrap() {
            Genre::load(Some(&name), &config).unwrap();
        }
        let message = Genre::load(Some("./meteo"), &config).unwrap_err().to_string();
        assert!(message.ends_with("vulgarisation, sport, meteo"), "{message}");
    }

    #[test]
    fn a_bad_key_or_value_is_named() {
        for key in ["depth", "depth_of_cut", "cue_length", "reading_speed", "strategy", "based_on"] {
            let message = Genre::parse(&format!("{key} = 200")).unwrap_err().to_string();
            assert!(message.contains(key), "{message}");
        }
    }
}
