//! Opens, queries and checks zipper tables (type 2 slowly changing dimensions).
//!
//! ```
//! use lalian::{Dataset, Day, Settings, When};
//!
//! let table = Dataset::open("sample-data/userhis", &Settings::default())?;
//! let day = Day::from_ymd(2020, 6, 21).expect("a real date");
//! assert_eq!(table.as_of(When::at(day.end())).count(), 5);
//! assert_eq!(table.versions("004")?.len(), 3);
//! assert!(!table.check(10)?.has_errors());
//! # Ok::<(), lalian::Error>(())
//! ```

#![forbid(unsafe_code)]

mod check;
#[doc(hidden)]
pub mod cli;
mod dataset;
mod merge;
mod query;
mod read;
mod sql;
mod table;
mod tui;
mod words;
mod write;

pub use check::{CauseKind, Kind};
pub use dataset::report::{CauseReport, FindingReport};
pub use dataset::{Dataset, Record, Report, Settings};
pub use merge::{Feed, Unchanged};
pub use query::When;
pub use table::stamp::DateOrder;
pub use table::{Day, Ends, Instant, Place};
pub use words::{Error, Lang, Result};
