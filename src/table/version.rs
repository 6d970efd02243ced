//! A version: a row and the half-open interval in which it is valid.

use super::{Garble, Instant, RowId};

/// Versions sort by start, then end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub start: Instant,
    pub end: Instant,
    pub row: RowId,
    /// The row that has its values for the columns that are overwritten in every version.
    pub latest: RowId,
    /// The same, for the columns that are overwritten while it is open.
    pub latest_while_open: RowId,
    pub garble: Garble,
}

const _: () = assert!(size_of::<Version>() == 32);

impl Version {
    #[inline]
    pub fn new(start: Instant, end: Instant, row: RowId) -> Version {
        Version { start, end, row, latest: row, latest_while_open: row, garble: Garble::None }
    }

    pub fn is_open(&self) -> bool {
        self.end == Instant::OPEN
    }

    /// Whether it is valid at no time: inverted, or of zero length.
    pub fn is_empty(&self) -> bool {
        self.end <= self.start
    }

    pub fn is_valid_at(&self, instant: Instant) -> bool {
        self.start <= instant && instant < self.end
    }
}
