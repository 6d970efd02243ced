//! A cause: the mistake, its day, the keys that it broke and what that costs.

use super::Cost;
use crate::check::Difference;
use crate::merge::{Flaws, RunId, Slip};
use crate::table::{Column, KeyId, RowId};

/// What happened. Of two kinds that explain the same rows, the earlier here is named.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the catalogue describes each, and the manual prints it")]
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
    WrongPartition,
    WrongEvent,
    NeverReopened,
    PartialKey,
    TwoClocks,
    WrongDate,
    JoinFanOut,
    PastRewritten,
    ColumnNotCompared,
    RowsDropped,
    WrongValues,
    NeedlessVersions,
    Unexplained,
}

impl CauseKind {
    pub(crate) fn of(slip: Slip) -> CauseKind {
        match slip {
            Slip::RunTwice | Slip::RerunOverwrote | Slip::Overlapped(_) => CauseKind::RunTwice,
            Slip::RerunAfter(_) => CauseKind::RerunOldDay,
            Slip::RanAfter(_) => CauseKind::OutOfOrder,
            Slip::Skipped => CauseKind::SkippedDay,
            Slip::DoubledKey(_) => CauseKind::DuplicateKey,
            Slip::Guard(_) | Slip::CutShort(_) => CauseKind::RowsDropped,
            Slip::Reads(_) => CauseKind::WrongPartition,
            Slip::Dated(_) => CauseKind::WrongDate,
            Slip::EndsLater(_) => CauseKind::TwoClocks,
            Slip::Ignores(_) => CauseKind::ColumnNotCompared,
            Slip::Garbles { .. } => CauseKind::WrongValues,
            Slip::PartialKey(_) => CauseKind::PartialKey,
            Slip::FansOut(..) => CauseKind::JoinFanOut,
            Slip::Flawed(flaws) => CauseKind::of_flaws(flaws),
        }
    }

    fn of_flaws(flaws: Flaws) -> CauseKind {
        match flaws {
            Flaws::KEEPS_REPEATS => CauseKind::DuplicateKey,
            Flaws::LOADED_TWICE => CauseKind::LoadedTwice,
            Flaws::KEEPS_NULL_KEYS => CauseKind::NullKey,
            Flaws::NULL_BLIND => CauseKind::NullBlindCompare,
            Flaws::CLOSES_ALL => CauseKind::ClosedAllRows,
            Flaws::END_OFF_BY_ONE => CauseKind::EndOffByOne,
            Flaws::NO_INSERT => CauseKind::DiedMidway,
            Flaws::LOSES_HISTORY => CauseKind::HistoryLost,
            Flaws::MISSES_DELETES | Flaws::TAKES_DELETES_AS_ROWS => CauseKind::MissedDelete,
            Flaws::DROPS_REPEATS => CauseKind::RowsDropped,
            Flaws::FIRST_EVENT => CauseKind::WrongEvent,
            Flaws::NEVER_REOPENS | Flaws::NEVER_REOPENS_UNCHANGED | Flaws::SKIPS_KNOWN_ROWS => {
                CauseKind::NeverReopened
            }
            Flaws::REOPENS_ALIKE | Flaws::FILLS_NULLS => CauseKind::PastRewritten,
            Flaws::ALWAYS_OPENS => CauseKind::NeedlessVersions,
            Flaws::OVERWRITES_OPEN_ONLY | Flaws::NEVER_OVERWRITES => CauseKind::WrongValues,
            _ => CauseKind::NeverClosed,
        }
    }
}

/// One of a cause's differences, in one of its keys.
#[derive(Clone, Debug)]
pub struct Example {
    pub key: KeyId,
    pub difference: Difference,
}

#[derive(Clone, Debug)]
pub struct Cause {
    pub kind: CauseKind,
    /// The earliest partition at which the mistake alters the result.
    pub date: Option<RunId>,
    /// The last such partition, or the day after which an old one ran.
    pub until: Option<RunId>,
    /// The mistake as it was replayed, if it was.
    pub slip: Option<Slip>,
    /// The columns whose values it made wrong, or whose changes it missed.
    pub columns: Vec<Column>,
    /// In order.
    pub keys: Vec<KeyId>,
    /// Whether the mistake predicts which keys are hit, and replaying with it gives their rows.
    pub confirmed: bool,
    /// Whether it is a fault for certain, and not perhaps a rule of the job that lalian lacks.
    pub is_fault: bool,
    /// Unknown where there is no replay to hold the keys against.
    pub cost: Option<Cost>,
    /// Other mistakes that give the same rows.
    pub alternatives: Vec<(CauseKind, RunId)>,
    pub example: Option<Example>,
    /// How far two clocks are apart.
    pub distance: Option<i64>,
    /// A column, and a row with the value in it that all the keys have and the run's others lack.
    pub shared: Option<(Column, RowId)>,
}

impl Cause {
    pub fn unconfirmed(kind: CauseKind, date: Option<RunId>, keys: Vec<KeyId>) -> Cause {
        Cause {
            kind,
            date,
            until: None,
            slip: None,
            columns: Vec::new(),
            keys,
            confirmed: false,
            is_fault: false,
            cost: None,
            alternatives: Vec::new(),
            example: None,
            distance: None,
            shared: None,
        }
    }

    pub(super) fn covers(&self, run: RunId) -> bool {
        self.date.is_some_and(|first| (first..=self.until.unwrap_or(first)).contains(&run))
    }

    /// Takes in another cause of its kind, with its keys and its runs.
    pub(super) fn absorb(&mut self, other: Cause) {
        let last = [self.date, self.until, other.date, other.until].into_iter().flatten().max();
        self.date = self.date.into_iter().chain(other.date).min();
        if self.kind.entry().may_last {
            self.until = last.filter(|last| Some(*last) != self.date);
        }
        self.keys.extend(other.keys);
        self.keys.sort_unstable();
        self.keys.dedup();
        self.columns.extend(other.columns);
        self.columns.sort_unstable();
        self.columns.dedup();
        self.distance = self.distance.or(other.distance);
    }
}
