//! Which versions are valid when.

use crate::table::{Column, Instant, RowId, Table, Version};

/// The time that a question is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    /// Versions valid at any instant from the first through the second.
    During(Instant, Instant),
    /// Versions that are open.
    Current,
}

impl When {
    /// Versions valid at one instant.
    pub fn at(instant: Instant) -> When {
        When::During(instant, instant)
    }

    #[inline]
    pub(crate) fn selects(self, table: &Table, version: &Version) -> bool {
        let is_valid = match self {
            When::During(first, last) => version.start <= last && first < version.end && !version.is_empty(),
            When::Current => version.is_open(),
        };
        is_valid && !table.is_delete_marker(version)
    }

    /// Whether a stored row could be selected, whichever kind of end its table turns out to have.
    #[inline]
    pub(crate) fn may_select(self, start: Instant, written_end: Instant) -> bool {
        match self {
            When::During(first, last) => (start <= last) & (first.0 - Instant::DAY < written_end.0),
            When::Current => written_end == Instant::OPEN,
        }
    }

    /// Whether a stored row is valid at this instant, whichever kind of end its table has.
    #[inline]
    pub(crate) fn surely_selects(self, start: Instant, written_end: Instant) -> bool {
        match self {
            When::During(first, last) => (start <= first) & (last < written_end),
            When::Current => written_end == Instant::OPEN,
        }
    }
}

/// A column and the value that it must have; `None` is NULL.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub column: Column,
    pub value: Option<String>,
}

impl Condition {
    pub fn holds(&self, table: &Table, row: RowId) -> bool {
        table.rows.field(row, self.column).value().as_deref() == self.value.as_deref()
    }
}
