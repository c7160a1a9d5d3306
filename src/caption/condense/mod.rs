//! Shortens speech without changing what it says. Sources propose edits, one verifier admits them, and one step makes
//! them and mends their edges. Which of them a passage needs is for `choose` to say.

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
