//! The one merge, and what is built on it: runs, replay, totals and the rows that a write changes.
//! No I/O.

mod agreement;
pub mod cadence;
mod calendar;
mod census;
mod chain;
mod flawed;
mod key_rows;
mod late;
mod pending;
mod replay;
mod rewrite;
mod run_times;
mod scenario;
mod step;
mod totals;
mod zipper;

pub use calendar::{ByRun, Calendar, RunId, Step};
pub use chain::{Chain, cut};
pub use key_rows::{Arrival, KeyRows};
pub use replay::{Cursor, Lens, Work};
pub use rewrite::{KeyRewrite, NewRow, Rewrite};
pub use scenario::{Dating, Flaws, Mistake, Plan, Run, Slip, SqlStyle};
pub use step::{Effect, Outcome};
pub use totals::{Objection, Totals};
pub use zipper::{Known, Zipper};

/// The fewest keys that can stand behind a rule. One or two may as well be a fault or an edit by
/// hand.
pub const SEVERAL: usize = 3;
