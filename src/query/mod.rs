//! Questions asked of a chain: as of when, what differs, and what other kinds of table would hold.

mod as_of;
mod diff;
mod key_merge;
mod kinds;
mod order;
mod story;
mod terms;

pub use as_of::When;
pub use diff::{Change, Difference, difference};
pub use key_merge::{Fate, KeyMerge};
pub use kinds::{Event, Operation, Size, Storage, TableKind, events};
pub use order::{Order, SortBy};
pub use story::{Entry, Story, Turn, changing_columns, of_column};
pub use terms::{Condition, Happening, Operator, Terms, WORDS};
