//! The rules by which partitions become versions.

use super::Expression;
use super::expression::Value;
use crate::table::{Instant, value};

/// What a partition holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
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
#[non_exhaustive]
pub enum Unchanged {
    /// Opens nothing.
    #[default]
    Skip,
    /// Opens a version like any other row.
    Version,
}

/// What one run of the job takes in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Runs {
    /// All of a day's partitions together.
    #[default]
    Daily,
    /// Each partition on its own, although a day has several.
    Hourly,
}

/// When a version starts.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Starts {
    /// On its partition's day or hour, plus the day offset.
    #[default]
    Partition,
    /// At the time when the run happened, which only the history records.
    RunTime,
    /// At a time that its row gives.
    Row(Expression),
}

/// When a key's first version starts, where that is earlier than its run.
#[derive(Clone, Debug, PartialEq)]
pub enum FirstStart {
    /// At a date such as 1900-01-01.
    At(Instant),
    Row(Expression),
}

/// Which rows of a partition are deletes.
#[derive(Clone, Debug, PartialEq)]
pub struct Deletes {
    /// The column's place among the partitions'.
    pub column: usize,
    /// With none, any value but NULL.
    pub values: Vec<String>,
}

impl Deletes {
    pub fn matches(&self, found: &Value) -> bool {
        let Some(found) = found.as_deref().map(str::trim).filter(|found| !found.is_empty()) else {
            return false;
        };
        let truth = value::truth(found.as_bytes());
        let is_found = |wanted: &String| {
            found.eq_ignore_ascii_case(wanted)
                || (truth.is_some() && truth == value::truth(wanted.as_bytes()))
        };
        self.values.is_empty() || self.values.iter().any(is_found)
    }
}

/// Columns are given by their places among the partitions'.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    pub feed: Feed,
    pub unchanged: Unchanged,
    pub runs: Runs,
    /// Only rows for which this holds are merged.
    pub filter: Option<Expression>,
    pub deletes: Option<Deletes>,
    /// Which of a key's rows in one run is the latest.
    pub order_by: Option<usize>,
    /// A row is left out of a day before this column's.
    pub created: Option<usize>,
    /// The column that gives a row's day, where paths do not.
    pub day_column: Option<usize>,
    pub starts: Starts,
    pub day_offset: i32,
    /// The rule for the keys of the first load, if it is not that of all new keys.
    pub first_load_start: Option<FirstStart>,
    pub first_start: Option<FirstStart>,
    /// Whether a deleted key that returns with an old time is valid from its delete, and not from
    /// the run that saw it return.
    pub returns_without_gap: bool,
    /// Whether, of a key's rows with times of their own, only the last of a run becomes a version.
    pub last_event_only: bool,
}

impl Rules {
    /// Whether versions start at their rows' own times, and not at their runs'.
    #[inline]
    pub fn has_own_clock(&self) -> bool {
        matches!(self.starts, Starts::Row(_))
    }

    pub fn backdates(&self) -> bool {
        self.first_load_start.is_some() || self.first_start.is_some()
    }
}
