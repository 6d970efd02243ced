//! Which versions are valid when.

use crate::table::{Instant, Table, Version};

/// The time that a question is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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

    /// The same times on the clocks of a zone.
    pub(crate) fn on_clocks_of(self, zone: crate::table::Zone) -> When {
        match self {
            When::During(first, last) => When::During(zone.instant(first), zone.instant(last)),
            When::Current => When::Current,
        }
    }

    #[inline]
    pub(crate) fn selects(self, table: &Table, version: &Version) -> bool {
        let is_valid = match self {
            When::During(first, last) => {
                version.start <= last && first < version.end && !version.is_empty()
            }
            When::Current => version.is_open(),
        };
        is_valid && !table.is_delete_marker(version)
    }

    /// The first and last instant at which a version may be valid to be selected.
    pub(crate) fn bounds(self) -> (Instant, Instant) {
        match self {
            When::During(first, last) => (first, last),
            When::Current => (Instant::OPEN - 1, Instant::OPEN),
        }
    }
}
