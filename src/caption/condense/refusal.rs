//! The reasons for which the verifier refuses an edit.

use crate::text::language::Fact;

/// Why an edit is not admitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// It is not inside one sentence of speech, makes it longer, or clashes with an edit that is admitted.
    Malformed,
    /// It touches words inside quotation marks or brackets.
    Quotation,
    Loses(Fact),
    Adds(Fact),
    /// It leaves nothing of a sentence or a turn, or turns a statement into a question.
    Sentence,
    /// It changes what a negation or a condition bears on, or one side of a contrast or a correction.
    Scope,
    /// It removes a word on which a remaining word depends: its head in the dependency tree.
    Head,
    /// It takes a word that its head cannot do without.
    Dependant,
    /// The words that it brings together do not fit: "ce ouvrage", "de le", "grave, grave".
    Seam,
    /// It writes a word that comes from none that was said.
    Invents,
    /// It changes who does what.
    Role,
    Tense,
    /// It drops words that the caption model finds informative.
    Informative,
}
