//! The catalogue of causes. Each has its words, the mistakes that the search tries for it, and a
//! what-if for the explorer, so a kind that lacks any of them does not compile.

use super::CauseKind;
use super::clues::Clues;
use super::propose;
use super::what_if::{self, Moment, WhatIf};
use crate::merge::{Flaws, Mistake, Slip};
use crate::words::causes::{self as words, Words};
use crate::words::what_if as say;

pub struct Entry {
    pub words: Words,
    /// Whether it can be a flaw in the SQL, which is one cause however many runs it lasts.
    pub may_last: bool,
    /// Whether no job could be meant to behave so, even from its first day.
    pub is_never_a_rule: bool,
    pub(super) propose: fn(&Clues) -> Vec<Mistake>,
    pub what_if: fn(&Moment) -> WhatIf,
}

/// Something that befalls one run.
fn accident(
    words: Words,
    propose: fn(&Clues) -> Vec<Mistake>,
    what_if: fn(&Moment) -> WhatIf,
) -> Entry {
    Entry { words, may_last: false, is_never_a_rule: true, propose, what_if }
}

/// A flaw in the SQL that nobody could mean.
fn flaw(
    words: Words,
    propose: fn(&Clues) -> Vec<Mistake>,
    what_if: fn(&Moment) -> WhatIf,
) -> Entry {
    Entry { may_last: true, ..accident(words, propose, what_if) }
}

/// Something that a job may be meant to do, and that is a fault where the job once did otherwise.
fn change(
    words: Words,
    propose: fn(&Clues) -> Vec<Mistake>,
    what_if: fn(&Moment) -> WhatIf,
) -> Entry {
    Entry { is_never_a_rule: false, ..flaw(words, propose, what_if) }
}

impl CauseKind {
    /// Every kind, the commonest first.
    #[rustfmt::skip]
    pub const ALL: &[CauseKind] = {
        use CauseKind::*;
        &[
            RunTwice, SkippedDay, OutOfOrder, DuplicateKey, ClosedAllRows, RerunOldDay, LoadedTwice,
            NeverClosed, EndOffByOne, NullBlindCompare, DiedMidway, HistoryLost, MissedDelete,
            NullKey, RowsDropped, WrongValues, ColumnNotCompared, WrongEvent, WrongDate,
            WrongPartition, PartialKey, JoinFanOut, NeverReopened, TwoClocks, NeedlessVersions,
            PastRewritten, Unexplained,
        ]
    };

    pub(crate) fn entry(self) -> Entry {
        use CauseKind::*;
        match self {
            RunTwice => accident(words::RUN_TWICE, propose::run_twice, |at| {
                at.once(say::twice(), Slip::RunTwice)
            }),
            SkippedDay => accident(
                words::SKIPPED_DAY,
                |clues| clues.on_suspect_runs([Slip::Skipped]),
                |at| at.once(say::skip(), Slip::Skipped),
            ),
            OutOfOrder => accident(
                words::OUT_OF_ORDER,
                |clues| propose::late(clues, Slip::RanAfter),
                what_if::out_of_order,
            ),
            DuplicateKey => {
                accident(words::DUPLICATE_KEY, propose::duplicate_key, what_if::duplicate_key)
            }
            ClosedAllRows => flaw(
                words::CLOSED_ALL_ROWS,
                |clues| propose::flaw(clues, Flaws::CLOSES_ALL),
                |at| at.onwards(say::close_all(), Flaws::CLOSES_ALL),
            ),
            RerunOldDay => accident(
                words::RERUN_OLD_DAY,
                |clues| propose::late(clues, Slip::RerunAfter),
                what_if::rerun_old_day,
            ),
            LoadedTwice => accident(
                words::LOADED_TWICE,
                |clues| propose::flaw(clues, Flaws::LOADED_TWICE),
                |at| at.once(say::load_twice(), Slip::Flawed(Flaws::LOADED_TWICE)),
            ),
            NeverClosed => flaw(words::NEVER_CLOSED, propose::never_closed, |at| {
                at.onwards(say::never_close(), Flaws::NEVER_CLOSES)
            }),
            EndOffByOne => flaw(
                words::END_OFF_BY_ONE,
                |clues| propose::flaw(clues, Flaws::END_OFF_BY_ONE),
                |at| at.onwards(say::off_by_one(), Flaws::END_OFF_BY_ONE),
            ),
            NullBlindCompare => flaw(words::NULL_BLIND_COMPARE, propose::null_blind, |at| {
                at.onwards(say::null_blind(), Flaws::NULL_BLIND)
            }),
            DiedMidway => accident(
                words::DIED_MIDWAY,
                |clues| propose::flaw(clues, Flaws::NO_INSERT),
                |at| at.once(say::die(), Slip::Flawed(Flaws::NO_INSERT)),
            ),
            HistoryLost => accident(
                words::HISTORY_LOST,
                |clues| propose::flaw(clues, Flaws::LOSES_HISTORY),
                |at| at.once(say::lose_history(), Slip::Flawed(Flaws::LOSES_HISTORY)),
            ),
            MissedDelete => {
                change(words::MISSED_DELETE, propose::missed_delete, what_if::missed_delete)
            }
            NullKey => flaw(words::NULL_KEY, propose::null_key, what_if::null_key),
            RowsDropped => {
                change(words::ROWS_DROPPED, propose::rows_dropped, what_if::rows_dropped)
            }
            WrongValues => {
                change(words::WRONG_VALUES, propose::wrong_values, what_if::wrong_values)
            }
            ColumnNotCompared => change(
                words::COLUMN_NOT_COMPARED,
                propose::column_not_compared,
                what_if::column_not_compared,
            ),
            WrongEvent => change(words::WRONG_EVENT, propose::wrong_event, what_if::wrong_event),
            WrongDate => change(words::WRONG_DATE, propose::wrong_date, what_if::wrong_date),
            WrongPartition => {
                flaw(words::WRONG_PARTITION, propose::wrong_partition, what_if::wrong_partition)
            }
            PartialKey => flaw(words::PARTIAL_KEY, propose::partial_key, what_if::partial_key),
            JoinFanOut => flaw(words::JOIN_FAN_OUT, propose::join_fan_out, what_if::join_fan_out),
            NeverReopened => {
                flaw(words::NEVER_REOPENED, propose::never_reopened, what_if::never_reopened)
            }
            TwoClocks => flaw(words::TWO_CLOCKS, propose::two_clocks, what_if::two_clocks),
            // Its keys tell the right story, so they are set apart before the search.
            NeedlessVersions => {
                flaw(words::NEEDLESS_VERSIONS, propose::nothing, what_if::needless_versions)
            }
            PastRewritten => flaw(words::PAST_REWRITTEN, propose::past_rewritten, |at| {
                at.onwards(say::reopen_alike(), Flaws::REOPENS_ALIKE)
            }),
            Unexplained => change(words::UNEXPLAINED, propose::nothing, |_| None),
        }
    }
}
