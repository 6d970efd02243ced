//! Causes and findings in words.

use super::Dataset;
use crate::check::{Cause, CauseKind, Cost, Kind};
use crate::merge::RunId;
use crate::words::{Text, check as say, common};

impl Dataset {
    /// A cause in a phrase: "2020-06-24 ran twice".
    pub(crate) fn headline(&self, cause: &Cause) -> Text {
        let guard = cause.guard.map(|column| self.table().schema.name(column));
        self.headline_of(cause.kind, cause.date, cause.until, guard)
    }

    pub(crate) fn headline_of(
        &self,
        kind: CauseKind,
        date: Option<RunId>,
        until: Option<RunId>,
        guard: Option<&str>,
    ) -> Text {
        let name =
            |run: RunId| self.zipper.calendar.step(run).map(|_| self.zipper.calendar.name(run));
        headline(kind, date.and_then(name), until.and_then(name), guard)
    }

    /// A cause in a sentence: its headline, its keys, and whether it is proved.
    pub(crate) fn statement(&self, cause: &Cause) -> Text {
        let (headline, keys) = (self.headline(cause), common::keys(cause.keys.len()));
        match cause.kind {
            CauseKind::Unexplained => say::plain_cause(headline, keys),
            _ if cause.confirmed => say::confirmed(headline, keys),
            _ => say::unconfirmed(headline, keys),
        }
    }
}

fn headline(
    kind: CauseKind,
    date: Option<String>,
    until: Option<String>,
    guard: Option<&str>,
) -> Text {
    let Some(day) = date else { return say::unexplained() };
    let days = until.as_ref().map_or(Text::plain(&day), |until| common::span(&day, until));
    let later = until.map_or_else(say::a_later_day, Text::plain);
    match kind {
        CauseKind::RunTwice => say::run_twice(day),
        CauseKind::RerunOldDay => say::rerun_old_day(day, later),
        CauseKind::OutOfOrder => say::out_of_order(day, later),
        CauseKind::SkippedDay => say::skipped_day(day),
        CauseKind::DuplicateKey => say::duplicate_key(day),
        CauseKind::LoadedTwice => say::loaded_twice(day),
        CauseKind::NullKey => say::null_key(days),
        CauseKind::NullBlindCompare => say::null_blind(days),
        CauseKind::ClosedAllRows => say::closed_all(days),
        CauseKind::NeverClosed => say::never_closed(days),
        CauseKind::EndOffByOne => say::off_by_one(days),
        CauseKind::DiedMidway => say::died_midway(day),
        CauseKind::HistoryLost => say::history_lost(day),
        CauseKind::MissedDelete => say::missed_delete(days),
        CauseKind::RowsDropped => {
            guard.map_or_else(|| say::rows_dropped(&days), |guard| say::guard_dropped(&days, guard))
        }
        CauseKind::NeedlessVersions => say::needless_versions(day),
        CauseKind::Unexplained => say::unexplained_on(day),
    }
}

pub fn short_name(kind: CauseKind) -> Text {
    match kind {
        CauseKind::RunTwice => say::short_run_twice(),
        CauseKind::RerunOldDay => say::short_rerun_old_day(),
        CauseKind::OutOfOrder => say::short_out_of_order(),
        CauseKind::SkippedDay => say::short_skipped_day(),
        CauseKind::DuplicateKey => say::short_duplicate_key(),
        CauseKind::LoadedTwice => say::short_loaded_twice(),
        CauseKind::NullKey => say::short_null_key(),
        CauseKind::NullBlindCompare => say::short_null_blind(),
        CauseKind::ClosedAllRows => say::short_closed_all(),
        CauseKind::NeverClosed => say::short_never_closed(),
        CauseKind::EndOffByOne => say::short_off_by_one(),
        CauseKind::DiedMidway => say::short_died_midway(),
        CauseKind::HistoryLost => say::short_history_lost(),
        CauseKind::MissedDelete => say::short_missed_delete(),
        CauseKind::RowsDropped => say::short_rows_dropped(),
        CauseKind::NeedlessVersions => say::short_needless_versions(),
        CauseKind::Unexplained => say::short_unexplained(),
    }
}

pub fn cost(cost: Cost) -> Text {
    let parts = [
        (cost.wrong_today, say::wrong_today as fn(Text) -> Text),
        (cost.wrong_in_the_past, say::wrong_in_the_past),
        (cost.harmless, say::harmless),
    ];
    Text::join(
        parts.into_iter().filter(|(keys, _)| *keys > 0).map(|(keys, say)| say(common::keys(keys))),
        say::semicolon(),
    )
}

pub fn meaning(kind: Kind) -> Text {
    match kind {
        Kind::Inverted => say::is_inverted(),
        Kind::Overlap => say::is_overlap(),
        Kind::SeveralOpen => say::is_several_open(),
        Kind::Duplicate => say::is_duplicate(),
        Kind::NullKey => say::is_null_key(),
        Kind::BadDate => say::is_bad_date(),
        Kind::FlagMismatch => say::is_flag_mismatch(),
        Kind::Differs => say::is_differs(),
        Kind::Gap => say::is_gap(),
        Kind::NoOpen => say::is_no_open(),
        Kind::KeySpelling => say::is_key_spelling(),
        Kind::Redundant => say::is_redundant(),
        Kind::ZeroLength => say::is_zero_length(),
        Kind::Conflict => say::is_conflict(),
        Kind::MixedOpenEnds => say::is_mixed_open_ends(),
        Kind::Pending => say::is_pending(),
        Kind::MissingPartition => say::is_missing_partition(),
        Kind::Unaligned => say::is_unaligned(),
    }
}
