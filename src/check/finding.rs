//! The kinds of thing that can be found in a table.

use crate::table::{KeyId, RowId};

/// A kind of finding. Errors come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    Inverted,
    Overlap,
    SeveralOpen,
    Duplicate,
    NullKey,
    BadDate,
    FlagMismatch,
    RepeatedId,
    Needless,
    ClockGap,
    Stale,
    Differs,
    Gap,
    NoOpen,
    KeySpelling,
    Redundant,
    ZeroLength,
    Conflict,
    MixedOpenEnds,
    QuietRun,
    Pending,
    MissingPartition,
    Unaligned,
}

impl Kind {
    /// Every kind, errors first.
    pub const ALL: &[Kind] = {
        use Kind::*;
        &[
            Inverted,
            Overlap,
            SeveralOpen,
            Duplicate,
            NullKey,
            BadDate,
            FlagMismatch,
            RepeatedId,
            Needless,
            ClockGap,
            Stale,
            Differs,
            Gap,
            NoOpen,
            KeySpelling,
            Redundant,
            ZeroLength,
            Conflict,
            MixedOpenEnds,
            QuietRun,
            Pending,
            MissingPartition,
            Unaligned,
        ]
    };

    pub fn is_error(self) -> bool {
        self <= Kind::Differs
    }

    /// Whether it says which days were compared, and nothing of the rows.
    pub(crate) fn is_about_coverage(self) -> bool {
        matches!(self, Kind::Pending | Kind::MissingPartition | Kind::Unaligned)
    }
}

/// A set of kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kinds(u32);

impl Kinds {
    pub fn insert(&mut self, kind: Kind) {
        self.0 |= 1 << kind as u32;
    }

    pub fn contains(self, kind: Kind) -> bool {
        self.0 & 1 << kind as u32 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn has_error(self) -> bool {
        self.0.trailing_zeros() <= Kind::Differs as u32
    }

    /// Whether the stored rows are at fault in themselves, whatever the partitions say.
    pub fn is_broken(self) -> bool {
        self.0.trailing_zeros() <= Kind::BadDate as u32
    }

    pub fn iter(self) -> impl Iterator<Item = Kind> {
        Kind::ALL.iter().copied().filter(move |kind| self.contains(*kind))
    }
}

/// One kind of thing found in one key, with the rows that show it.
#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: Kind,
    pub key: KeyId,
    pub rows: Vec<RowId>,
}
