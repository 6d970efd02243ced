//! Questions asked of a chain: as of when, what differs, and what other kinds of table would hold.

mod as_of;
mod diff;
mod key_merge;
mod kinds;

pub use as_of::{Condition, When};
pub use diff::{Change, Difference, difference};
pub use key_merge::{Fate, KeyMerge};
pub use kinds::{Event, Operation, Size, Storage, TableKind, events};
