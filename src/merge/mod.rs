//! The one merge, and what is built on it: runs, replay, stepping and totals. No I/O.

mod calendar;
mod chain;
mod key_rows;
mod nightly;
mod replay;
mod rules;
mod scenario;
mod step;
mod totals;

pub use calendar::{Calendar, Census, Step};
pub use chain::{Chain, cut};
pub use key_rows::{Arrival, KeyRows};
pub use nightly::Edits;
pub use replay::{Cursor, Lens, Work, Zipper};
pub use rules::{Feed, Rules, Unchanged};
pub use scenario::{Flaws, Job, Mistake, Plan, Run, Slip};
pub use step::{Outcome, Verdict};
pub use totals::{Objection, Totals};
