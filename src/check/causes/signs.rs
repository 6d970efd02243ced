//! What a single difference looks like, as far as that points at a kind of mistake.

use super::clues::Clue;
use crate::check::Sort;
use crate::job::Feed;
use crate::merge::{Arrival, RunId};
use crate::table::record::{self, Field};
use crate::table::{Column, ColumnPair, Garble, Instant, OnChange, Role, RowId, Version};

impl<'a> Clue<'a> {
    pub fn fields(&self, row: RowId) -> impl Iterator<Item = (Column, Field<'a>)> + use<'a> {
        self.table.schema.columns().zip(record::fields(self.table.rows.values(row)))
    }

    fn both(&self, sort: Sort) -> Option<(Version, Version)> {
        self.difference.stored.zip(self.difference.right).filter(|_| self.difference.sort == sort)
    }

    /// An extra version, and the right one that the same run opened from the same row.
    pub fn copied_from_one_row(&self) -> Option<(Version, Version)> {
        // Of a key's events the job takes one, but rows that it cannot tell apart may all be taken.
        let is_ordered = self.zipper.rules.order_by.is_some();
        self.copied()
            .filter(|_| is_ordered || self.rows.arrivals_on(self.difference.run).len() <= 1)
    }

    /// The same, however many rows the partition has for the key.
    pub fn copied(&self) -> Option<(Version, Version)> {
        let (stored, right) = self.both(Sort::Extra)?;
        let is_of_one_run = stored.start == right.start
            || (!self.zipper.rules.has_own_clock()
                && self.zipper.calendar.run_at(right.start) == self.difference.run);
        (is_of_one_run && !stored.is_empty() && self.table.same_tracked(&stored, &right))
            .then_some((stored, right))
    }

    /// The columns of a change that the history took late, or never.
    pub fn lost_change(&self) -> Vec<Column> {
        self.lost().map_or(Vec::new(), |(kept, right)| {
            let changes = self.table.changes(kept.row, right.row).map(|(column, ..)| column);
            changes.filter(|column| !self.table.row_hashes.contains(column)).collect()
        })
    }

    /// The version that stayed, and the one that should have replaced it.
    fn lost(&self) -> Option<(Version, Version)> {
        let right = self
            .difference
            .right
            .filter(|_| matches!(self.difference.sort, Sort::Missing | Sort::Start))?;
        let kept = self
            .rows
            .stored
            .iter()
            .rfind(|kept| kept.start < right.start && right.start < kept.end)?;
        Some((*kept, right)).filter(|_| !self.table.is_delete_marker(kept))
    }

    pub fn is_lost_change_of_nulls(&self) -> bool {
        self.lost().is_some_and(|(kept, right)| {
            let mut changes = self
                .table
                .changes(kept.row, right.row)
                .filter(|(column, ..)| !self.table.row_hashes.contains(column))
                .peekable();
            changes.peek().is_some() && changes.all(|(_, old, new)| old.is_null() || new.is_null())
        })
    }

    /// Whether a key that had been closed did not get the version with which it came back.
    pub fn is_lost_return(&self) -> bool {
        let Some(right) = self
            .difference
            .right
            .filter(|_| matches!(self.difference.sort, Sort::Missing | Sort::Start))
        else {
            return false;
        };
        let mut before =
            self.rows.stored.iter().filter(|version| {
                version.start < right.start && !self.table.is_delete_marker(version)
            });
        before.next_back().is_some_and(|last| last.end < right.start)
    }

    /// The run in which a deleted key came back, if its version is dated from before the delete.
    pub fn run_of_backdated_return(&self) -> Option<RunId> {
        let stored = self.difference.stored.filter(|_| self.zipper.rules.has_own_clock())?;
        let is_overlapped = |old: &Version| {
            old.row != stored.row
                && old.start <= stored.start
                && stored.start < old.end
                && old.end < stored.end
        };
        let is_return =
            |[before, row]: &&[Arrival; 2]| before.run + 1 < row.run && row.at == stored.start;
        let [_, row] = self.rows.arrivals.array_windows().find(is_return)?;
        let is_of_snapshots = self.zipper.rules.feed == Feed::Snapshots;
        (is_of_snapshots && self.rows.stored.iter().any(is_overlapped)).then_some(row.run)
    }

    pub fn ends_early(&self) -> bool {
        self.both(Sort::End).is_some_and(|(stored, right)| stored.end < right.end)
    }

    /// How much later an end is than it should be, if that is by less than a day of a timed table.
    pub fn clock_lag(&self) -> Option<i64> {
        let (stored, _) = self.both(Sort::End)?;
        let is_a_runs = self
            .zipper
            .calendar
            .step(self.zipper.calendar.run_at(stored.end))
            .is_some_and(|step| step.at == stored.end);
        self.difference.lag().filter(|lag| {
            self.table.convention.timed
                && lag.abs() < Instant::DAY
                && (!is_a_runs || self.zipper.calendar.run_at(stored.end) != self.difference.run)
        })
    }

    /// The other runs that brought the values of a version which this run should not have opened.
    pub fn runs_with_stored_values(&self) -> impl Iterator<Item = RunId> + use<'a> {
        let Clue { table, rows, difference, .. } = *self;
        let stored =
            difference.stored.filter(|_| matches!(difference.sort, Sort::Extra | Sort::Values));
        let has_them =
            move |row: RowId| stored.is_some_and(|stored| table.same_values(stored.row, row));
        rows.arrivals
            .iter()
            .filter(move |arrival| arrival.run != difference.run && has_them(arrival.row))
            .map(|arrival| arrival.run)
            .take(8)
    }

    /// Whether the stored version has the values of another of the key's rows in that run.
    pub fn is_other_event(&self) -> bool {
        let events = self.rows.arrivals_on(self.difference.run);
        let is_stored = |row: RowId| {
            self.difference.stored.is_some_and(|stored| self.table.same_values(stored.row, row))
        };
        events.len() > 1
            && matches!(self.difference.sort, Sort::Values | Sort::Extra)
            && events.iter().any(|event| is_stored(event.row))
    }

    /// Whether a closed version's wrong values are those of the version after it.
    pub fn has_successors_values(&self) -> bool {
        let Some((stored, _)) = self.both(Sort::Values) else { return false };
        let next = self.rows.arrivals.iter().rfind(|arrival| arrival.at == stored.end);
        let is_nexts = |next: RowId, column: &Column| {
            *self.table.schema.role(*column) == Role::Supplied(OnChange::Tracked)
                && self.table.rows.field(stored.row, *column)
                    == self.table.rows.field(next, *column)
        };
        next.is_some_and(|next| {
            self.difference.columns.iter().take(64).all(|column| is_nexts(next.row, column))
        })
    }

    pub fn closing_run(&self) -> Option<RunId> {
        let end = self.difference.right?.end;
        self.rows.arrivals.iter().find(|arrival| arrival.at == end).map(|arrival| arrival.run)
    }

    /// For a version that outlasts its end, the run that brought its values back.
    pub fn run_of_later_twin(&self) -> Option<RunId> {
        let (stored, right) =
            self.both(Sort::End).filter(|(stored, right)| stored.end > right.end)?;
        let twin = self
            .rows
            .stored
            .iter()
            .find(|later| later.start > right.end && self.table.same_tracked(later, &stored))?;
        self.rows
            .arrivals
            .iter()
            .find(|arrival| arrival.at == twin.start)
            .map(|arrival| arrival.run)
    }

    /// The simple damage that turns the right values into the stored ones.
    pub fn garble(&self) -> Option<Garble> {
        let (stored, right) = self.both(Sort::Values).or(self.both(Sort::Extra))?;
        let pair = ColumnPair::of(&self.difference.columns)?;
        let [first, _] = pair.columns();
        let kept =
            self.table.rows.field(stored.row, first).value().unwrap_or_default().chars().count();
        let cut = first
            .0
            .try_into()
            .ok()
            .zip(kept.try_into().ok())
            .map(|(column, length)| Garble::Cut(column, length));
        let fits = |garble: &Garble| {
            self.table.same_supplied(&stored, &Version { garble: *garble, ..right })
        };
        [Garble::Null(pair), Garble::Swapped(pair)].into_iter().chain(cut).find(fits)
    }
}
