//! A version: a row and the half-open interval in which it is valid.

use super::{Instant, RowId};

/// Versions sort by start, then end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub start: Instant,
    pub end: Instant,
    pub row: RowId,
}

impl Version {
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
