//! Gathers everything that one key's chain depends on.

use std::cmp::Ordering;

use super::chain::into_base;
use super::{RunId, Zipper};
use crate::job::{Extra, Feed, FirstStart};
use crate::table::{Instant, KeyId, Marks, OnChange, Origin, Role, RowId, Version, stamp, value};

/// A row that a run takes in.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    pub row: RowId,
    pub run: RunId,
    /// When it takes effect.
    pub at: Instant,
    pub marks: Marks,
}

impl Arrival {
    pub fn is_delete(&self) -> bool {
        self.marks.contains(Marks::DELETE)
    }
}

/// One key's rows. It is filled again for key after key.
#[derive(Clone, Debug, Default)]
pub struct KeyRows {
    pub key: KeyId,
    pub stored: Vec<Version>,
    pub base: Vec<Version>,
    /// In order of day, with the row that wins last.
    pub arrivals: Vec<Arrival>,
    pub is_null: bool,
    /// The marks of all its stored rows together.
    pub marks: Marks,
}

impl KeyRows {
    pub fn arrivals_on(&self, run: RunId) -> &[Arrival] {
        let from = &self.arrivals[self.arrivals.partition_point(|arrival| arrival.run < run)..];
        &from[..from.partition_point(|arrival| arrival.run == run)]
    }
}

impl Zipper {
    /// Gathers what [`Lens::Stored`](super::Lens::Stored) needs, which is no base.
    #[inline]
    pub fn gather_stored(&self, key: KeyId, rows: &mut KeyRows) {
        self.sort_out(key, rows);
        self.rank_arrivals(rows);
    }

    #[inline]
    pub fn gather(&self, key: KeyId, rows: &mut KeyRows) {
        self.sort_out(key, rows);
        let base_end = self.calendar.base_end();
        let has_base =
            !self.has_copy && !self.calendar.reaches_first_load && !self.is_backdated_new_key(rows);
        if has_base && rows.stored.first().is_some_and(|first| first.start < base_end) {
            rows.base.extend_from_slice(&rows.stored);
        }
        if !rows.base.is_empty() {
            rows.base.retain(|version| !self.table.is_delete_marker(version));
            rows.base.sort_unstable();
            into_base(&self.table, &mut rows.base, base_end);
        }
        if self.calendar.has_stand_ins {
            self.add_stand_ins(rows);
        }
        self.rank_arrivals(rows);
    }

    /// Where the first version of a key starts that this row brings, if not when the row takes
    /// effect.
    pub(super) fn first_start(&self, row: &Arrival) -> Option<Instant> {
        let is_first_load =
            self.calendar.reaches_first_load && row.run == self.calendar.first_replayed();
        let (rule, extra) = match &self.rules.first_load_start {
            Some(rule) if is_first_load => (rule, Extra::FirstLoadStart),
            _ => (self.rules.first_start.as_ref()?, Extra::FirstStart),
        };
        match rule {
            _ if self.table.rows.origin(row.row) != Origin::Partition => None,
            FirstStart::At(instant) => Some(*instant),
            FirstStart::Row(_) => {
                let text = self.table.rows.field(row.row, self.record.column(extra)?).bytes();
                Some(stamp::parse(&text, self.date_order)?.instant(self.table.convention.zone))
            }
        }
    }

    /// Whether a key's first version, however early it starts, came with the first of its partition
    /// rows.
    #[inline]
    pub(super) fn is_backdated_new_key(&self, rows: &KeyRows) -> bool {
        if !self.rules.backdates() {
            return false;
        }
        let (Some(version), Some(first)) = (rows.stored.first(), rows.arrivals.first()) else {
            return false;
        };
        // The first snapshot holds the old keys too.
        let may_be_old =
            self.rules.feed == Feed::Snapshots && first.run == self.calendar.first_replayed();
        // A stored key cannot have come with a run that is still to be merged.
        let is_merged = Some(first.run) <= self.calendar.last_merged();
        let gave_it = |row: &Arrival| {
            let arrived = Version::new(version.start, version.end, row.row);
            let is_carried =
                |column| *self.table.schema.role(column) == Role::Supplied(OnChange::Carried);
            !row.is_delete()
                && self.table.same_values(version.row, row.row)
                && !self.table.differing(version, &arrived).any(|(column, ..)| is_carried(column))
        };
        let of_its_run = rows.arrivals.iter().take_while(|arrival| arrival.run == first.run);
        // A run that lost a new key's row leaves its first version to a later one.
        let has_no_version = |row: &&Arrival| {
            let later = &rows.stored[1..];
            let by_then = later[..later.partition_point(|own| own.start <= row.at)].last();
            !by_then
                .is_some_and(|own| own.start == row.at || self.table.same_values(own.row, row.row))
        };
        let came_later = || {
            rows.arrivals
                .iter()
                .take(64)
                .filter(|row| row.run > first.run && Some(row.run) <= self.calendar.last_merged())
                .filter(has_no_version)
                .any(gave_it)
        };
        let has_changed_by_then = rows.stored.get(1).is_some_and(|second| second.start <= first.at);
        self.calendar.reaches_first_load
            || (is_merged
                && !may_be_old
                && self.first_start(first) == Some(version.start)
                && ((!has_changed_by_then && of_its_run.take(64).any(gave_it)) || came_later()))
    }

    #[inline(always)]
    fn rank_arrivals(&self, rows: &mut KeyRows) {
        if !rows.arrivals.is_sorted_by(|a, b| a.run < b.run) {
            self.rank_rivals(rows);
        }
    }

    #[inline(never)]
    fn rank_rivals(&self, rows: &mut KeyRows) {
        let KeyRows { stored, arrivals, .. } = rows;
        // Where rows conflict, the one that the history took is as good as any.
        let is_stored = |arrival: &Arrival| {
            let same_start =
                stored[stored.partition_point(|version| version.start < arrival.at)..].iter();
            same_start
                .take_while(|version| version.start == arrival.at)
                .take(8)
                .any(|version| self.table.same_values(version.row, arrival.row))
        };
        if self.rules.last_event_only {
            arrivals.sort_by(|a, b| a.run.cmp(&b.run).then_with(|| self.order(a, b)));
        } else {
            arrivals
                .sort_by(|a, b| (a.run, a.at).cmp(&(b.run, b.at)).then_with(|| self.order(a, b)));
        }
        for ties in
            arrivals.chunk_by_mut(|a, b| (a.run, a.at) == (b.run, b.at) && self.order(a, b).is_eq())
        {
            if ties.len() > 1 {
                ties.sort_by_cached_key(is_stored);
            }
        }
    }

    #[inline]
    fn sort_out(&self, key: KeyId, rows: &mut KeyRows) {
        let table = &self.table;
        (rows.key, rows.marks, rows.is_null) = (key, Marks::empty(), self.null_key == Some(key));
        rows.stored.clear();
        rows.base.clear();
        rows.arrivals.clear();
        for &id in table.index.rows(key) {
            let (chunk, position) = table.rows.locate(id);
            let row = chunk.row(position);
            match chunk.origin {
                Origin::Partition if row.marks.contains(Marks::FILTERED) => {}
                Origin::Partition => {
                    if let Some(step) = self.calendar.step_of_partition(row.start) {
                        let at = if self.rules.has_own_clock() { row.end } else { step.at };
                        rows.arrivals.push(Arrival {
                            row: id,
                            run: step.run,
                            at,
                            marks: row.marks,
                        });
                    }
                }
                Origin::History if row.marks.contains(Marks::BAD_DATE) => rows.marks |= row.marks,
                Origin::History => {
                    rows.marks |= row.marks;
                    rows.stored.push(table.version_of(id, row));
                }
                Origin::Copy => rows.base.extend(
                    Some(table.version(id)).filter(|_| !row.marks.contains(Marks::BAD_DATE)),
                ),
            }
        }
        Version::sort(&mut rows.stored);
    }

    /// Which of two rows of one run is later, as far as anything says.
    pub(super) fn order(&self, a: &Arrival, b: &Arrival) -> Ordering {
        let (rows, zone) = (&self.table.rows, self.table.convention.zone);
        if rows.origin(a.row) != Origin::Partition {
            return Ordering::Equal;
        }
        let by_column =
            |column| value::compare(rows.field(a.row, column), rows.field(b.row, column), zone);
        self.order_column.map_or_else(|| rows.get(a.row).end.cmp(&rows.get(b.row).end), by_column)
    }

    /// On a day with no partition, what the history says happened is taken to have arrived.
    fn add_stand_ins(&self, rows: &mut KeyRows) {
        let KeyRows { stored, arrivals, .. } = rows;
        let (calendar, has_own_clock, brought) =
            (&self.calendar, self.rules.has_own_clock(), arrivals.len());
        let mut stand_in = |row, at: Instant, marks| {
            let lacks_partition = |run: &RunId| {
                *run >= calendar.first_replayed()
                    && calendar.step(*run).is_some_and(|step| !step.has_partition)
            };
            // A row with a time of its own may have come with the next run's partition.
            let runs = [calendar.run_at(at), calendar.run_at(at) + i32::from(has_own_clock)];
            let run = runs
                .into_iter()
                .find(lacks_partition)
                .filter(|_| at != Instant::OPEN && at >= calendar.base_end());
            if let Some(run) = run.filter(|_| {
                !has_own_clock || arrivals[..brought].iter().all(|arrival| arrival.at != at)
            }) {
                arrivals.push(Arrival { row, run, at, marks });
            }
        };
        let mut furthest: Option<&Version> = None;
        for version in stored
            .iter()
            .filter(|version| version.start != version.end && !self.table.is_delete_marker(version))
        {
            if let Some(deleted) =
                furthest.filter(|furthest| furthest.end < version.start && !furthest.is_empty())
            {
                stand_in(deleted.row, deleted.end, Marks::DELETE);
            }
            stand_in(version.row, version.start, Marks::empty());
            // An inverted row's end says nothing, and must not make a delete of an older row's.
            furthest = Some(
                furthest
                    .filter(|furthest| furthest.end >= version.end && !version.is_empty())
                    .unwrap_or(version),
            );
        }
        if let Some(deleted) = furthest.filter(|furthest| !furthest.is_empty()) {
            stand_in(deleted.row, deleted.end, Marks::DELETE);
        }
    }
}
