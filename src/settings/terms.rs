//! Checks a job's translation options, and parses its `terms`: a glossary of terms and the translations that they must
//! have, given as a table that a spreadsheet has exported.

use super::{Config, JobOptions, spoken_language};
use crate::error::{Context, Error, Result};
use crate::text::words;
use crate::timeline::DEFAULT_LANGUAGE;

const MOST_TERMS: usize = 10_000;
/// The longest term or translation, in characters.
const LONGEST_TERM: usize = 100;
/// The longest language tag that `subtitle_language` may be, in bytes.
const LONGEST_TAG: usize = 35;

/// The headings of a column of source terms, separated by spaces and normalised as by [`words::key`].
const SOURCE_HEADINGS: &str = "source sourceterm termesource term terms terme termes original vo languesource";
/// The same for a column of translations.
const TARGET_HEADINGS: &str = "target targetterm cible termecible translation traduction languecible";
/// The names of some languages in English and French, after their code. Any language may be headed by its code.
const LANGUAGE_HEADINGS: [&str; 6] = [
    "fr french francais",
    "en english anglais",
    "de german allemand deutsch",
    "es spanish espagnol espanol",
    "it italian italien italiano",
    "ar arabic arabe",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GlossaryEntry {
    pub source: String,
    pub target: String,
}

/// A row's line in the file, and its cells.
type TableRow = (u64, Vec<String>);

pub(super) fn check_translation(options: &JobOptions, config: &Config) -> Result<()> {
    let is_tag = |tag: &str| tag.len() <= LONGEST_TAG && tag.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    if let Some(tag) = options.subtitle_language.as_deref().filter(|tag| !is_tag(tag) || spoken_language(tag).is_none())
    {
        return Err(Error::invalid(format_args!(
            "subtitle_language: `{tag:.64}` is not the code of a language, such as fr or en"
        )));
    }
    if options.translates() && config.language_model.url.is_none() {
        return Err(Error::invalid("translate: no language model is configured: set language_model.url"));
    }
    options.terms.as_deref().map(|terms| listed_terms(terms, DEFAULT_LANGUAGE)).transpose().context("terms").map(drop)
}

/// Parses a glossary. The first two columns are the source and the target, unless headings say otherwise. `language` is
/// the language of the target.
pub fn listed_terms(table: &str, language: &str) -> Result<Vec<GlossaryEntry>> {
    let table = table.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let pairs = |rows: &Vec<TableRow>| rows.iter().filter(|row| filled(&row.1).count() > 1).count();
    // The delimiter is the one that gives the most rows with two filled cells or more. On a tie the last wins, since a
    // term is likelier to hold a comma than a tab.
    let rows = [b'|', b',', b';', b'\t'].map(|delimiter| rows(&table, delimiter)).into_iter().max_by_key(pairs);
    let rows = rows.unwrap_or_default();
    // A title may stand above the table.
    let headed = rows.iter().take(5).enumerate().find_map(|(at, row)| Some((at + 1, columns(&row.1, language)?)));
    let first = || {
        rows.iter().enumerate().find_map(|(at, row)| {
            let mut columns = filled(&row.1);
            Some((at, [columns.next()?, columns.next()?]))
        })
    };
    let (start, columns) = headed.or_else(first).ok_or_else(no_terms)?;
    if rows.len() - start > MOST_TERMS {
        return Err(Error::over_limit(format_args!("there are more than {MOST_TERMS} terms")));
    }
    let term = |(line, cells): &TableRow| match columns.map(|column| cells.get(column).cloned().unwrap_or_default()) {
        pair if pair.iter().any(|term| words::key(term).is_empty() || term.chars().count() > LONGEST_TERM) => {
            Err(Error::invalid(format_args!(
                "line {line}: give a term and its translation, each of {LONGEST_TERM} characters at most"
            )))
        }
        [source, target] => Ok(GlossaryEntry { source, target }),
    };
    // Headings come again where two exports were joined.
    let is_heading = |row: &&TableRow| headed.is_some() && row.1 == rows[start - 1].1;
    let terms: Vec<GlossaryEntry> =
        rows[start..].iter().filter(|row| !is_heading(row)).map(term).collect::<Result<_>>()?;
    if terms.is_empty() { Err(no_terms()) } else { Ok(terms) }
}

fn no_terms() -> Error {
    Error::invalid("no line has a term and its translation, with a tab, a semicolon or a comma between them")
}

/// The rows that hold anything.
fn rows(table: &str, delimiter: u8) -> Vec<TableRow> {
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(table.as_bytes());
    let cell = |cell: &str| cell.split_whitespace().collect::<Vec<_>>().join(" ");
    let row = |record: csv::StringRecord| {
        (record.position().map_or(0, csv::Position::line), record.iter().map(cell).collect())
    };
    let rows = reader.into_records().flatten().map(row);
    rows.filter(|row: &TableRow| row.1.iter().any(|cell| !words::key(cell).is_empty())).collect()
}

fn filled(cells: &[String]) -> impl Iterator<Item = usize> {
    (0..cells.len()).filter(|&column| !cells[column].is_empty())
}

/// The source's column and the target's, if these cells are headings.
fn columns(cells: &[String], language: &str) -> Option<[usize; 2]> {
    let among = |headings: &str, cell: &str| {
        let is_listed = |text: &str| headings.split(' ').any(|heading| heading == words::key(text));
        // "Source (EN)" is headed by its first word.
        is_listed(cell) || cell.split_once('(').is_some_and(|(first, _)| is_listed(first))
    };
    let language_of = |cell: &String| {
        let named = LANGUAGE_HEADINGS.iter().find(|names| among(names, cell)).map(|names| &names[..2]);
        named.or_else(|| {
            spoken_language(cell).filter(|_| cell.split(['-', '_']).next().is_some_and(|code| code.len() == 2))
        })
    };
    let is_target = |cell: &String| among(TARGET_HEADINGS, cell) || language_of(cell) == Some(language);
    let is_source = |cell: &String| among(SOURCE_HEADINGS, cell) || language_of(cell).is_some();
    let target = cells.iter().position(is_target).or_else(|| cells.iter().rposition(is_source))?;
    Some([(0..cells.len()).find(|&column| column != target && is_source(&cells[column]))?, target])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_gives_the_same_terms_however_it_was_saved() {
        for table in [
            "Fed\tRéserve fédérale\nstop, look\tarrêt",
            "\u{feff}Glossaire;;\r\n;;\r\nSource;Cible;Note\r\nFed ; Réserve  fédérale;banque\r\nstop, look;arrêt;\r\n",
            "source,target\nFed,Réserve fédérale\n\"stop, look\",arrêt\n",
            "N°;Français;Anglais\r1;Réserve fédérale;Fed\r2;arrêt;stop, look",
        ] {
            let terms: Vec<_> =
                listed_terms(table, "fr").unwrap().into_iter().map(|t| t.source + "=" + &t.target).collect();
            assert_eq!(terms, ["Fed=Réserve fédérale", "stop, look=arrêt"], "{table}");
        }
    }

    #[test]
    fn a_term_with_no_translation_is_refused_by_its_line() {
        assert!(listed_terms("a;b\nc;\nd;e", "fr").unwrap_err().to_string().starts_with("line 2: "));
        assert!(listed_terms("Fed\nNATO", "fr").unwrap_err().to_string().starts_with("no line has"));
    }
}
