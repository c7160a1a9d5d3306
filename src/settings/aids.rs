//! Handles the two aids to speech recognition that a job may bring: a `vocabulary` (a list of names to spell right) and
//! a `script`. It parses the vocabulary, and enforces the size limits on both.

use super::JobOptions;
use crate::error::{Error, Result};
use crate::text::words;

const MAX_NAMES: usize = 10_000;
const MAX_NAME_CHARACTERS: usize = 100;
/// Twelve hours of speech as TTML take about 3 MB.
const MAX_SCRIPT_BYTES: usize = 16 << 20;

/// The headings of a column of first names, separated by spaces and normalised as by [`words::key`].
const FIRST_NAME_HEADINGS: &str = "prenom prenoms firstname givenname";
/// The same for a column of surnames, whole names or places.
const NAME_HEADINGS: &str =
    "nom noms nomdefamille nomcomplet nomspropres name names lastname surname fullname lieu ville";

/// The names in a vocabulary: a list with or without bullets, or a table that a spreadsheet saved as text.
/// A table's headings say which columns make up the name. With no headings, each cell is a name of its own.
pub fn listed_names(list: &str) -> Vec<String> {
    let rows = list.split(['\n', '\r']).map(|line| line.split([',', ';', '\t']).map(bare_cell).collect::<Vec<_>>());
    let rows: Vec<Vec<&str>> = rows.filter(|cells| cells.iter().any(|cell| !cell.is_empty())).collect();
    let column = |cells: &[&str], headings: &str| {
        cells.iter().position(|cell| headings.split(' ').any(|heading| words::key(cell) == heading))
    };
    let columns = |cells: &[&str]| [column(cells, FIRST_NAME_HEADINGS), column(cells, NAME_HEADINGS)];
    // A title may stand above the headings.
    let headings = rows.iter().take(3).position(|cells| columns(cells) != [None; 2]);
    let names: Vec<String> = match headings {
        Some(at) => {
            let columns = columns(&rows[at]);
            let name = |cells: &Vec<&str>| {
                let parts = columns.iter().flatten().filter_map(|&column| cells.get(column).copied());
                parts.collect::<Vec<_>>().join(" ").trim().to_owned()
            };
            rows[at + 1..].iter().map(name).collect()
        }
        None => rows.into_iter().flatten().map(String::from).collect(),
    };
    names.into_iter().filter(|name| name.contains(char::is_alphabetic)).collect()
}

/// A cell without its bullet, its number in a list, its quotes, or a remark in brackets after it.
fn bare_cell(cell: &str) -> &str {
    let is_mark = |c: char| c.is_whitespace() || "\u{feff}\"«»“”-–—•·▪◦*_#>[]".contains(c);
    let cell = cell.trim_matches(is_mark);
    let unnumbered = cell.trim_start_matches(|c: char| c.is_ascii_digit());
    let cell = [". ", ") "].iter().find_map(|mark| unnumbered.strip_prefix(mark)).unwrap_or(cell);
    cell.split(['(', ':']).next().unwrap_or(cell).trim_matches(is_mark)
}

pub(super) fn check_aids(options: &JobOptions) -> Result<()> {
    let names = listed_names(options.vocabulary.as_deref().unwrap_or_default());
    if names.len() > MAX_NAMES {
        return Err(Error::over_limit(format_args!("vocabulary: there are more than {MAX_NAMES} names")));
    }
    if let Some(long) = names.iter().find(|name| name.chars().count() > MAX_NAME_CHARACTERS) {
        return Err(Error::invalid(format_args!(
            "vocabulary: \"{long:.40}…\" is over {MAX_NAME_CHARACTERS} characters: put one name on each line"
        )));
    }
    if options.script.as_ref().is_some_and(|script| script.len() > MAX_SCRIPT_BYTES) {
        return Err(Error::over_limit(format_args!("script: it is over {} MB", MAX_SCRIPT_BYTES >> 20)));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_or_a_table_gives_only_its_names() {
        for list in [
            "Anne Roy\r\nSaint-Lô\r\n",
            "- Anne Roy (maire)\n• Saint-Lô",
            "1. Anne Roy\n2) « Saint-Lô »",
            "Anne Roy, Saint-Lô",
            "\u{feff}Invités;;\nNom;Fonction;Prénom\n\"Roy\";maire;Anne\nSaint-Lô;;",
        ] {
            assert_eq!(listed_names(list), ["Anne Roy", "Saint-Lô"], "{list}");
        }
    }
}
