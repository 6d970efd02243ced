//! A cause: the mistake, its day, the keys that it broke and what that costs.

use super::Cost;
use crate::merge::{Flaws, RunId, Slip};
use crate::table::{Column, KeyId};

/// What happened. Of two kinds that explain the same rows, the earlier here is named.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum CauseKind {
    RunTwice,
    RerunOldDay,
    OutOfOrder,
    NullKey,
    LoadedTwice,
    DuplicateKey,
    HistoryLost,
    SkippedDay,
    MissedDelete,
    NeverClosed,
    NullBlindCompare,
    ClosedAllRows,
    EndOffByOne,
    DiedMidway,
    RowsDropped,
    NeedlessVersions,
    Unexplained,
}

impl CauseKind {
    pub fn of(slip: Slip) -> CauseKind {
        match slip {
            Slip::RunTwice => CauseKind::RunTwice,
            Slip::RerunAfter(_) => CauseKind::RerunOldDay,
            Slip::RanAfter(_) => CauseKind::OutOfOrder,
            Slip::Skipped => CauseKind::SkippedDay,
            Slip::DoubledKey(_) | Slip::Flawed(Flaws::KEEPS_REPEATS) => CauseKind::DuplicateKey,
            Slip::Flawed(Flaws::LOADED_TWICE) => CauseKind::LoadedTwice,
            Slip::Flawed(Flaws::KEEPS_NULL_KEYS) => CauseKind::NullKey,
            Slip::Flawed(Flaws::NULL_BLIND) => CauseKind::NullBlindCompare,
            Slip::Flawed(Flaws::CLOSES_ALL) => CauseKind::ClosedAllRows,
            Slip::Flawed(Flaws::END_OFF_BY_ONE) => CauseKind::EndOffByOne,
            Slip::Flawed(Flaws::NO_INSERT) => CauseKind::DiedMidway,
            Slip::Flawed(Flaws::LOSES_HISTORY) => CauseKind::HistoryLost,
            Slip::Flawed(Flaws::MISSES_DELETES) => CauseKind::MissedDelete,
            Slip::Flawed(Flaws::DROPS_REPEATS) | Slip::Guard(_) => CauseKind::RowsDropped,
            Slip::Flawed(_) => CauseKind::NeverClosed,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Cause {
    pub kind: CauseKind,
    /// The earliest partition at which the mistake alters the result.
    pub date: Option<RunId>,
    /// The last such partition, or the day after which an old one ran.
    pub until: Option<RunId>,
    /// The column of the creation guard that dropped rows.
    pub guard: Option<Column>,
    pub keys: Vec<KeyId>,
    /// Whether replaying with the mistake gives the stored rows.
    pub confirmed: bool,
    /// Unknown where there is no replay to hold the keys against.
    pub cost: Option<Cost>,
    /// Other mistakes that give the same rows.
    pub alternatives: Vec<(CauseKind, RunId)>,
}

impl Cause {
    pub(super) fn unconfirmed(kind: CauseKind, date: Option<RunId>, keys: Vec<KeyId>) -> Cause {
        Cause {
            kind,
            date,
            until: None,
            guard: None,
            keys,
            confirmed: false,
            cost: None,
            alternatives: Vec::new(),
        }
    }
}
