//! Questions asked of a chain: as of when, what differs, and what other kinds of table would hold.

mod as_of;
mod diff;
mod kinds;
mod passage;

pub use as_of::{Condition, When};
pub use diff::{Change, Difference, difference};
pub use kinds::{Event, Operation, Size, Storage, TableKind, events};
pub use passage::{Fate, Passage};
