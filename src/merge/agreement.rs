//! How far the history agrees with each run, change by change.
//!
//! This finds which runs are merged, and lets inference weigh one job against another even where
//! a fault keeps both from giving any chain exactly.

use super::{ByRun, Effect, KeyRows, Lens, RunId, Work, Zipper};
use crate::job::Feed;
use crate::table::{Instant, Origin, RowId, Table, Version};

/// A change is a version that starts, or a key that is deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Agreement {
    /// The run's changes that the history has, at the same instant and with the same values.
    pub matched: u32,
    /// Of those, first versions from before the partitions, which an old key sent again matches
    /// too.
    presumed: u32,
    /// Its other changes.
    pub missing: u32,
    /// The history's changes of that time which the run does not make.
    pub surplus: u32,
    /// How many of those are starts.
    pub stored_starts: u32,
    /// Missing changes at whose instant the history has some other change of the key.
    mistaken: u32,
    /// Missing changes whose values the history has, from another instant.
    misdated: u32,
    /// Keys in which it only overwrites columns, and how many of them the history has so.
    overwrites: u32,
    overwritten: u32,
}

impl Agreement {
    /// Whether the history shows that the run happened, rightly or not.
    pub fn shows_run(&self) -> bool {
        self.matched - self.presumed + self.mistaken > 0
            || (self.misdated + self.overwritten) * 2 > self.missing + self.overwrites
    }

    fn add(&mut self, other: &Agreement) {
        self.matched += other.matched;
        self.presumed += other.presumed;
        self.missing += other.missing;
        self.surplus += other.surplus;
        self.stored_starts += other.stored_starts;
        self.mistaken += other.mistaken;
        self.misdated += other.misdated;
        self.overwrites += other.overwrites;
        self.overwritten += other.overwritten;
    }
}

impl Zipper {
    /// The agreement of each run, over the keys that runs from `first` on can touch.
    pub fn agreement(&self, first: RunId) -> ByRun<Agreement> {
        let table = &self.table;
        let from = self.calendar.step(first).map_or(Instant::OPEN, |step| step.from);
        let first_date = self
            .calendar
            .steps
            .iter()
            .skip(first.0 as usize)
            .find(|step| step.has_partition)
            .map(|step| step.date);
        let is_recent = |row: &RowId| match table.rows.origin(*row) {
            Origin::Partition => first_date.is_some_and(|date| table.rows.get(*row).start >= date),
            _ => table.rows.get(*row).start >= from,
        };
        let parts = table.map_batches(|batch| {
            let (mut runs, mut rows, mut work) =
                (ByRun::default(), KeyRows::default(), Work::default());
            let mut matched = Vec::new();
            for key in table.keys(batch) {
                if self.rules.feed == Feed::Snapshots
                    || first.0 == 0
                    || table.index.rows(key).iter().any(is_recent)
                {
                    self.gather(key, &mut rows);
                    rows.stored.retain(|version| !table.is_delete_marker(version));
                    self.count_replayed(&rows, &mut work, &mut matched, &mut runs);
                    self.count_surplus(&rows, &matched, &mut runs);
                }
            }
            runs
        });
        parts.iter().fold(ByRun::default(), |all, part| all.absorb(part, Agreement::add))
    }

    /// Looks for each replayed change in the history. Sets `matched` to the instants of those
    /// found.
    fn count_replayed(
        &self,
        rows: &KeyRows,
        work: &mut Work,
        matched: &mut Vec<Instant>,
        runs: &mut ByRun<Agreement>,
    ) {
        let (table, stored) = (&self.table, &rows.stored[..]);
        let mut previous = rows.base.last().map_or(Instant::UNKNOWN, |version| version.start);
        matched.clear();
        self.trace(rows, Lens::Replay(&self.sound), RunId::LAST, work, |run, _, outcome| {
            let agreement = runs.entry(run.step.run);
            let Some(at) = outcome.at else {
                if let Some((row, last)) =
                    outcome.winner.zip(stored.last()).filter(|_| outcome.overwrote)
                {
                    agreement.overwrites += 1;
                    agreement.overwritten += u32::from(!table.overwrites(last, row));
                }
                return;
            };
            let row = outcome.winner.filter(|_| outcome.effect != Effect::Deleted);
            let from = &stored[stored.partition_point(|version| version.start < at)..];
            let starting = &from[..from.partition_point(|version| version.start == at)];
            let ends_here = || {
                stored[..stored.len() - from.len()]
                    .iter()
                    .rev()
                    .take(8)
                    .any(|version| version.end == at)
            };
            // Where a run takes a day, a version of no length is not what it makes.
            let is_telling = |version: &&Version| {
                version.start != version.end || table.convention.timed || self.rules.has_own_clock()
            };
            let is_matched = match row {
                Some(row) => starting
                    .iter()
                    .filter(is_telling)
                    .any(|version| table.same_values(version.row, row)),
                None => starting.is_empty() && ends_here(),
            };
            if is_matched {
                matched.push(at);
                let may_be_old = self.rules.backdates()
                    && !self.calendar.reaches_first_load
                    && at < self.calendar.base_end();
                agreement.matched += u32::from(run.step.has_partition);
                agreement.presumed += u32::from(run.step.has_partition && may_be_old);
            } else {
                agreement.missing += 1;
                agreement.mistaken +=
                    u32::from(!at.is_backdated() && (!starting.is_empty() || ends_here()));
                agreement.misdated += u32::from(has_since(table, stored, previous, row));
            }
            previous = at;
        });
        matched.sort_unstable();
    }

    fn count_surplus(&self, rows: &KeyRows, matched: &[Instant], runs: &mut ByRun<Agreement>) {
        let (calendar, stored) = (&self.calendar, &rows.stored);
        let is_surplus = |at: Instant| {
            at >= calendar.base_end() && at != Instant::OPEN && matched.binary_search(&at).is_err()
        };
        for (index, version) in stored.iter().enumerate().filter(|(_, version)| !version.is_empty())
        {
            if is_surplus(version.start) {
                let repeats = |before: &Version| {
                    before.end == version.start && self.table.same_values(before.row, version.row)
                };
                let agreement = runs.entry(calendar.run_at(version.start));
                agreement.surplus += u32::from(!stored[..index].last().is_some_and(repeats));
                agreement.stored_starts += 1;
            }
            if is_surplus(version.end)
                && stored.binary_search_by_key(&version.end, |next| next.start).is_err()
            {
                runs.entry(calendar.run_at(version.end)).surplus += 1;
            }
        }
    }
}

/// Whether, after `previous`, the chain takes on a row's values, or with no row, comes to an end.
fn has_since(table: &Table, stored: &[Version], previous: Instant, row: Option<RowId>) -> bool {
    let later = &stored[stored.partition_point(|version| version.start <= previous)..];
    match row {
        Some(row) => later.iter().take(8).any(|version| table.same_values(version.row, row)),
        None => stored.last().is_some_and(|last| !last.is_open() && last.end > previous),
    }
}
