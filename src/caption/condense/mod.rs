//! Shortens speech without changing what it says. Models and word lists propose edits, and the `Verifier` refuses those
//! that would harm meaning or grammar. `mend` applies the admitted edits, and repairs the capitals, commas and elisions
//! around them. `caption::choose` decides which edits a passage needs.

mod commas;
mod edit;
mod facts;
mod figures;
mod mend;
pub(super) mod propose;
mod refusal;
mod rewording;
mod speech;
mod verify;

pub use self::edit::Edit;
pub use self::mend::mend;
pub(super) use self::mend::preview;
pub use self::refusal::Refusal;
pub use self::speech::Speech;
pub use self::verify::Verifier;
