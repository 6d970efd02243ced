//! The rules by which partitions become versions.

use crate::table::{Column, Instant};

/// What a partition holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Feed {
    /// New and changed rows; absence means nothing.
    #[default]
    Changes,
    /// Every row; an absent key closes.
    Snapshots,
    /// A row per change, dated by a column.
    Journal,
}

/// What a row that equals the open version does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unchanged {
    /// Opens nothing.
    #[default]
    Skip,
    /// Opens a version like any other row.
    Version,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Rules {
    pub feed: Feed,
    pub unchanged: Unchanged,
    /// Which of a key's rows in one day is the latest.
    pub order_by: Option<Column>,
    /// Whether a version starts at its row's own time, and not at the run's.
    pub own_clock: bool,
    /// Where a key's first version starts, in a table that backdates it.
    pub first_start: Option<Instant>,
}
