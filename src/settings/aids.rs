//! The limits on the texts that aid recognition, and the form of a list of names.

use super::JobOptions;
use crate::error::{Error, Result};

const MAX_NAMES: usize = 10_000;
const MAX_NAME_CHARACTERS: usize = 100;
/// Twelve hours of speech as TTML take about 3 MB.
const MAX_SCRIPT_BYTES: usize = 16 << 20;

/// The name on a line of a vocabulary, without the quotes and empty cells that a spreadsheet adds.
pub fn listed_name(line: &str) -> &str {
    line.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | ';' | ',' | '\u{feff}'))
}

pub(super) fn check_aids(options: &JobOptions) -> Result<()> {
    let lines =
        options.vocabulary.iter().flat_map(|list| list.lines().flat_map(|line| line.split('\r'))).map(listed_name);
    for (count, (name, line)) in lines.zip(1..).filter(|(name, _)| !name.is_empty()).enumerate() {
        if count == MAX_NAMES {
            return Err(Error::over_limit(format_args!("vocabulary: there are more than {MAX_NAMES} names")));
        }
        if name.chars().count() > MAX_NAME_CHARACTERS || name.contains([';', '\t']) {
            return Err(Error::invalid(format_args!(
                "vocabulary: line {line} has several columns or over {MAX_NAME_CHARACTERS} characters: put one name on each line"
            )));
        }
    }
    if options.script.as_ref().is_some_and(|script| script.len() > MAX_SCRIPT_BYTES) {
        return Err(Error::over_limit(format_args!("script: it is over {} MB", MAX_SCRIPT_BYTES >> 20)));
    }
    Ok(())
}
