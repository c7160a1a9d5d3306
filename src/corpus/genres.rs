//! Writes genre files whose settings are measured on a broadcaster's own subtitles (Buet's thesis, 6.2.4.2).
//!
//! The settings are the strategy (prepared ahead, or live), the depth of cut (the greatest share of words that
//! condensing may drop), the preferred cue length in lines, and the reading speed.

use std::path::{Path, PathBuf};

use super::Stats;
use super::stats::Measures;
use crate::check::hundredths;
use crate::error::{Context, Result};
use crate::formats;
use crate::settings::{CUE_LENGTHS, DEPTHS_OF_CUT, Genre, Profile};
use crate::text::encoding;

const HEADING: &str = "# Measured by `cartouche corpus stats`";
/// A genre measured on fewer cues than this, about a quarter of an hour, gets a warning.
const FEW_CUES: usize = 250;

/// Writes a file for each genre, and returns their paths. In a file that already exists, only the measured keys are
/// replaced.
pub fn write_genres(stats: &Stats, profile: &Profile, folder: &Path) -> Result<Vec<PathBuf>> {
    std::fs::create_dir_all(folder).context(folder.display())?;
    let write = |(name, measures): (&String, &Measures)| {
        let path = folder.join(format!("{name}.toml"));
        if measures.cues < FEW_CUES {
            tracing::warn!("{} rests on {} cues: add programmes before you use it", path.display(), measures.cues);
        }
        let before = match (path.exists(), Genre::is_built_in(name)) {
            (true, _) => encoding::read(&path)?,
            (false, true) => format!("based_on = \"{name}\""),
            (false, false) => String::new(),
        };
        formats::save(&path, genre_file(&before, measures, profile).as_bytes()).map(|()| path)
    };
    stats.genres.iter().map(write).collect()
}

fn genre_file(before: &str, measures: &Measures, profile: &Profile) -> String {
    let within = |value: f64, range: std::ops::RangeInclusive<f32>| {
        hundredths(value.clamp((*range.start()).into(), (*range.end()).into())).to_string()
    };
    let lines = measures.cue_characters.map(|characters| characters / profile.line_width as f64);
    let keys = [
        ("strategy", Some(format!("\"{}\"", measures.strategy.name()))),
        ("depth_of_cut", measures.kept.map(|kept| within(1.0 - kept / 100.0, DEPTHS_OF_CUT))),
        ("cue_length", lines.map(|lines| within(lines, CUE_LENGTHS))),
        ("reading_speed", measures.reading_speed.map(|speed| speed.to_string())),
    ];
    let keys: Vec<_> = keys.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
    let is_ours = |line: &&str| {
        line.starts_with(HEADING) || keys.iter().any(|(key, _)| line.split('=').next().map(str::trim) == Some(key))
    };
    let Measures { programmes, cues, .. } = measures;
    let heading = format!("{HEADING} (programmes: {programmes}, cues: {cues}).");
    let others = before.lines().filter(|line| !is_ours(line)).map(String::from);
    let measured = keys.iter().map(|(key, value)| format!("{key} = {value}"));
    others.chain([heading]).chain(measured).map(|line| line + "\n").collect()
}
