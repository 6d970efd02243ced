//! The result of checking a table, as data and in words.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Alignment, Dataset};
use crate::check::{self, Audit, Cause, CauseKind, Cost, Kind};
use crate::merge::{Calendar, Feed, Lens};
use crate::table::{Day, Origin, Place};
use crate::words::{Result, Text, check as say, common, number};

const EXAMPLES: usize = 5;

/// What `check` found.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The mistakes that broke the table, earliest first.
    pub causes: Vec<CauseReport>,
    /// The first findings of each kind, errors first.
    pub findings: Vec<FindingReport>,
    /// How many findings of each kind there are in all.
    pub counts: BTreeMap<Kind, usize>,
    /// How many keys have an error.
    pub broken_keys: usize,
    /// The days that were compared with their partitions.
    pub verified: Vec<Day>,
    /// The days on which the history changed that could not be compared.
    pub unverified: Vec<Day>,
}

/// A mistake, and the keys that it broke.
#[derive(Clone, Debug, Serialize)]
pub struct CauseReport {
    /// What happened.
    pub kind: CauseKind,
    /// The earliest partition at which it alters the result.
    pub date: Option<Day>,
    /// How many keys it broke.
    pub keys: usize,
    /// Whether replaying with the mistake gives the stored rows.
    pub confirmed: bool,
    until: Option<Day>,
    cost: Option<Cost>,
    examples: Vec<Vec<Option<String>>>,
    alternatives: Vec<Alternative>,
    #[serde(skip)]
    pub(crate) cause: Cause,
}

#[derive(Clone, Debug, Serialize)]
struct Alternative {
    kind: CauseKind,
    date: Day,
}

/// One kind of thing found in one key, or in the table as a whole.
#[derive(Clone, Debug, Serialize)]
pub struct FindingReport {
    /// What was found.
    pub kind: Kind,
    /// `error` or `note`.
    pub severity: &'static str,
    /// The key's parts; none for a finding about the whole table.
    pub key: Vec<Option<String>>,
    /// The rows that show it.
    pub rows: Vec<Place>,
    /// The day that a finding about a partition concerns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<Day>,
}

impl Report {
    /// Whether anything is wrong, as opposed to merely noted.
    pub fn has_errors(&self) -> bool {
        self.counts.keys().any(|kind| kind.is_error())
    }
}

impl Dataset {
    /// Finds the table's faults and their causes. Lists at most `limit` findings of each kind.
    pub fn check(&self, limit: usize) -> Result<Report> {
        let (zipper, table, calendar) = (&self.zipper, self.table(), &self.zipper.calendar);
        let audit = Audit::of(zipper, self.subject());
        let causes = check::diagnose(zipper, &audit).into_iter().map(|cause| CauseReport {
            kind: cause.kind,
            date: cause.date,
            keys: cause.keys.len(),
            confirmed: cause.confirmed,
            until: cause.until,
            cost: cause.cost,
            examples: cause.keys.iter().take(EXAMPLES).map(|&key| table.key(key).parts()).collect(),
            alternatives: cause.alternatives.iter().map(|&(kind, date)| Alternative { kind, date }).collect(),
            cause,
        });
        let mut report = Report {
            causes: causes.collect(),
            findings: Vec::new(),
            counts: BTreeMap::new(),
            broken_keys: audit.faulty.len(),
            verified: calendar.verified(),
            unverified: self.unverified(),
        };
        for kind in Kind::ALL {
            let severity = if kind.is_error() { "error" } else { "note" };
            let of_keys = audit.findings(zipper, self.subject(), kind, limit).into_iter().map(|finding| {
                let rows = finding.rows.iter().map(|&row| table.rows.place(row)).collect();
                FindingReport { kind, severity, key: table.key(finding.key).parts(), rows, date: None }
            });
            let of_table = self.table_findings(kind);
            let count = audit.keys_with(kind).count() + of_table.len();
            report.counts.extend((count > 0).then_some((kind, count)));
            let of_table = of_table.into_iter().take(limit).map(|date| FindingReport {
                kind,
                severity,
                key: Vec::new(),
                rows: Vec::new(),
                date,
            });
            report.findings.extend(of_keys.chain(of_table));
        }
        self.confirm_unchanged().map(|()| report)
    }

    /// What there is to check: the stored history, or else the partitions' replay.
    pub(crate) fn subject(&self) -> Lens<'_> {
        if self.home.has_history { Lens::Stored } else { Lens::Replay(&self.zipper.sound) }
    }

    /// How many keys there are, less those that only pending partitions have.
    pub(crate) fn merged_keys(&self) -> usize {
        let table = self.table();
        let Some(pending) = self.zipper.calendar.pending().first().filter(|_| self.home.has_history) else {
            return table.key_count() as usize;
        };
        let is_merged =
            |row| table.rows.origin(row) != Origin::Partition || table.rows.get(row).start.day() < pending.day;
        let count =
            |batch| table.keys(batch).filter(|&key| table.index.rows(key).iter().copied().any(is_merged)).count();
        table.map_batches(count).into_iter().sum()
    }

    fn unverified(&self) -> Vec<Day> {
        let calendar = &self.zipper.calendar;
        calendar.steps[..calendar.merged].iter().filter(|step| !step.has_partition).map(|step| step.day).collect()
    }

    pub(crate) fn missing_days(&self) -> Vec<Day> {
        let days = &self.partition_days;
        let last = days
            .last()
            .copied()
            .max(self.through)
            .filter(|_| self.alignment.is_aligned() && self.zipper.rules.feed != Feed::Journal);
        days.first().zip(last).map_or(Vec::new(), |(&first, last)| Calendar::missing(days, first, last))
    }

    /// The findings of a kind that concern no key, each with its day if it has one.
    fn table_findings(&self, kind: Kind) -> Vec<Option<Day>> {
        match kind {
            Kind::Pending if self.home.has_history => {
                self.zipper.calendar.pending().iter().map(|step| Some(step.day)).collect()
            }
            Kind::MissingPartition => self.missing_days().into_iter().map(Some).collect(),
            Kind::Unaligned if !self.alignment.is_aligned() => vec![None],
            Kind::MixedOpenEnds if self.tally.open_ends.len() > 1 => vec![None],
            _ => Vec::new(),
        }
    }

    /// Which days were verified, which were not, and why.
    pub(crate) fn coverage(&self) -> Vec<Text> {
        let (verified, unverified) = (self.zipper.calendar.verified(), self.unverified());
        let (before, without): (Vec<Day>, Vec<Day>) =
            unverified.iter().partition(|day| verified.first().is_none_or(|first| *day < first));
        let mut missing = [without, self.missing_days()].concat();
        missing.sort_unstable();
        missing.dedup();
        let pending: Vec<Day> = self.table_findings(Kind::Pending).into_iter().flatten().collect();
        let mut lines = vec![match self.alignment {
            Alignment::Offset(days) => say::offset(days + i32::from(self.settings().day_offset.unwrap_or(0))),
            Alignment::Unaligned => say::unaligned(self.own_time_column()),
            _ if !self.home.has_history => say::no_history(),
            _ if self.partition_days.is_empty() => say::no_partitions(),
            _ if verified.is_empty() => say::none_verified(),
            _ => say::verified(ranges(&verified), common::days(verified.len())),
        }];
        lines.extend(verified.first().filter(|_| !before.is_empty()).map(say::before_base));
        lines.extend((!missing.is_empty()).then(|| say::missing(ranges(&missing))));
        lines.extend((!pending.is_empty()).then(|| say::pending(ranges(&pending))));
        lines
    }

    /// A cause in a phrase: "2020-06-24 ran twice".
    pub(crate) fn headline(&self, cause: &Cause) -> Text {
        let guard = cause.guard.map(|column| self.table().schema.name(column));
        headline(cause.kind, cause.date, cause.until, guard)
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

pub fn headline(kind: CauseKind, date: Option<Day>, until: Option<Day>, guard: Option<&str>) -> Text {
    let Some(day) = date else { return say::unexplained() };
    let days = until.map_or(Text::plain(day), |until| common::span(day, until));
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
        CauseKind::Unexplained => say::unexplained(),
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

/// Sorted days, with runs of them written as ranges.
pub fn ranges(days: &[Day]) -> Text {
    let runs: Vec<&[Day]> = days.chunk_by(|a, b| *b - *a == 1).collect();
    let range =
        |run: &&[Day]| if let [first, .., last] = run { common::span(first, last) } else { Text::plain(run[0]) };
    let shown = Text::join(runs.iter().take(4).map(range), common::comma());
    if runs.len() > 4 {
        Text::join([shown, common::and_more(number(runs[4..].iter().map(|run| run.len()).sum::<usize>()))], " ")
    } else {
        shown
    }
}

/// The name that a kind has on the command line and in JSON.
pub fn name(kind: impl Serialize) -> String {
    serde_json::to_value(kind).ok().and_then(|name| name.as_str().map(String::from)).unwrap_or_default()
}
