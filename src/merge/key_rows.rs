//! Gathers everything that one key's chain depends on.

use std::cmp::Ordering;

use super::Zipper;
use super::chain::into_base;
use crate::table::{Day, Instant, KeyId, Marks, Origin, RowId, Version, value};

/// A row that a run takes in.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    pub row: RowId,
    pub day: Day,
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
    pub fn arrivals_on(&self, day: Day) -> &[Arrival] {
        let from = &self.arrivals[self.arrivals.partition_point(|arrival| arrival.day < day)..];
        &from[..from.partition_point(|arrival| arrival.day == day)]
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
        // A table is known to backdate only where the partitions hold all of its past.
        let has_base = !self.has_copy && self.rules.first_start.is_none();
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

    #[inline]
    fn rank_arrivals(&self, rows: &mut KeyRows) {
        if !rows.arrivals.is_sorted_by(|a, b| a.day < b.day) {
            let KeyRows { stored, arrivals, .. } = rows;
            // Where rows conflict, the one that the history took is as good as any.
            let is_stored = |arrival: &Arrival| {
                let same_start = stored[stored.partition_point(|version| version.start < arrival.at)..].iter();
                same_start
                    .take_while(|version| version.start == arrival.at)
                    .take(8)
                    .any(|version| self.table.same_values(version.row, arrival.row))
            };
            arrivals.sort_by(|a, b| (a.day, a.at).cmp(&(b.day, b.at)).then_with(|| self.order(a, b)));
            for ties in arrivals.chunk_by_mut(|a, b| (a.day, a.at) == (b.day, b.at) && self.order(a, b).is_eq()) {
                if ties.len() > 1 {
                    ties.sort_by_cached_key(is_stored);
                }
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
            let row = table.rows.get(id);
            match table.rows.origin(id) {
                Origin::Partition => {
                    if let Some(step) = self.calendar.step(row.start.day()).filter(|step| step.has_partition) {
                        let at = if self.rules.own_clock { row.end } else { step.at };
                        rows.arrivals.push(Arrival { row: id, day: step.day, at, marks: row.marks() });
                    }
                }
                Origin::History if row.marks().contains(Marks::BAD_DATE) => rows.marks |= row.marks(),
                Origin::History => {
                    rows.marks |= row.marks();
                    rows.stored.push(table.version(id));
                }
                Origin::Copy => {
                    rows.base.extend(Some(table.version(id)).filter(|_| !row.marks().contains(Marks::BAD_DATE)))
                }
            }
        }
        rows.stored.sort_unstable();
    }

    /// Which of two rows of one day is later, as far as anything says.
    pub(super) fn order(&self, a: &Arrival, b: &Arrival) -> Ordering {
        let (rows, zone) = (&self.table.rows, self.table.convention.zone);
        if rows.origin(a.row) != Origin::Partition {
            return Ordering::Equal;
        }
        let by_column = |column| value::compare(rows.field(a.row, column), rows.field(b.row, column), zone);
        self.rules.order_by.map_or_else(|| rows.get(a.row).end.cmp(&rows.get(b.row).end), by_column)
    }

    /// On a day with no partition, what the history says happened is taken to have arrived.
    fn add_stand_ins(&self, rows: &mut KeyRows) {
        let KeyRows { stored, arrivals, .. } = rows;
        let base_end = self.calendar.base_end();
        let mut stand_in = |row, at: Instant, marks| {
            if at >= base_end
                && at != Instant::OPEN
                && self.calendar.step(at.day()).is_some_and(|step| !step.has_partition)
            {
                arrivals.push(Arrival { row, day: at.day(), at, marks });
            }
        };
        let mut furthest: Option<&Version> = None;
        for version in
            stored.iter().filter(|version| version.start != version.end && !self.table.is_delete_marker(version))
        {
            if let Some(deleted) = furthest.filter(|furthest| furthest.end < version.start && !furthest.is_empty()) {
                stand_in(deleted.row, deleted.end, Marks::DELETE);
            }
            stand_in(version.row, version.start, Marks::empty());
            // An inverted row's end says nothing, and must not make a delete of an older row's.
            furthest =
                Some(furthest.filter(|furthest| furthest.end >= version.end && !version.is_empty()).unwrap_or(version));
        }
        if let Some(deleted) = furthest.filter(|furthest| !furthest.is_empty()) {
            stand_in(deleted.row, deleted.end, Marks::DELETE);
        }
    }
}
