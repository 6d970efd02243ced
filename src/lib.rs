//! Opens, queries, checks and mends zipper tables (type 2 slowly changing dimensions).
//!
//! ```
//! use lalian::{Dataset, Day, Settings, When};
//!
//! let table = Dataset::open("sample-data/userhis", &Settings::default())?;
//! let day = Day::from_ymd(2020, 6, 21).expect("a real date");
//! assert_eq!(table.as_of(When::at(day.end()))?.count(), 5);
//! assert_eq!(table.versions("004")?.len(), 3);
//! assert!(!table.check(10)?.has_errors());
//! # Ok::<(), lalian::Error>(())
//! ```

#![forbid(unsafe_code)]

mod check;
#[doc(hidden)]
pub mod cli;
mod commands;
mod infer;
mod job;
mod merge;
mod query;
mod sink;
mod source;
mod sql;
mod table;
mod tui;
mod words;

pub use check::{CauseKind, Cost, Kind};
pub use commands::library::{Changed, Destination, RepairScript, Write, Written};
pub use commands::report::{CauseReport, FindingReport, Verdict};
pub use commands::{Allow, Dataset, Record, Report};
pub use job::{ColumnSetting, Feed, GeneratedKind, Runs, Settings, Unchanged};
pub use query::When;
pub use sql::Dialect;
pub use table::stamp::DateOrder;
pub use table::{Day, Ends, Instant, Place, Quoting};
pub use words::{Error, ErrorKind, Lang, Result};
