//! Rows that have times of their own, and come after a later version is stored.

use super::{Arrival, Chain, Effect, Outcome, Run, Zipper};
use crate::job::{Extra, Feed};
use crate::table::{Column, Instant, Version, stamp};

/// What a row's own time comes to.
pub(super) enum Timing {
    /// It is merged as any row is, at this instant.
    InOrder(Instant),
    /// It has been dealt with.
    Late(Outcome),
}

impl Zipper {
    pub(super) fn place_by_own_time(&self, chain: &mut Chain, row: &Arrival, run: &Run) -> Timing {
        let is_snapshot = self.rules.feed == Feed::Snapshots;
        let unchanged =
            Outcome { effect: Effect::Unchanged, winner: Some(row.row), ..Outcome::default() };
        match chain.open.last() {
            Some(open) if row.at > self.own_time(open) => Timing::InOrder(row.at),
            // A snapshot repeats old rows, and a job that goes by their times sees no change in
            // them.
            Some(open) if self.is_stale(row, open) && !self.table.is_delete_marker(open) => {
                Timing::Late(unchanged)
            }
            Some(marker) if is_snapshot && self.table.is_delete_marker(marker) => {
                Timing::InOrder(self.return_time(marker.start, run))
            }
            Some(open) if row.at > open.start => Timing::InOrder(row.at),
            Some(_) => Timing::Late(self.split(chain, row).unwrap_or(unchanged)),
            None => match chain.past.iter().map(|version| version.end).max() {
                Some(deleted) if row.at < deleted && is_snapshot => {
                    Timing::InOrder(self.return_time(deleted, run))
                }
                Some(deleted) if row.at < deleted => {
                    Timing::Late(self.split(chain, row).unwrap_or(unchanged))
                }
                _ => Timing::InOrder(row.at),
            },
        }
    }

    /// Whether a row is one that the job has seen before, for all that its time says.
    fn is_stale(&self, row: &Arrival, open: &Version) -> bool {
        let own_time = self.own_time(open);
        (self.rules.feed == Feed::Snapshots && row.at < own_time)
            || (self.table.convention.timed && row.at == own_time && !row.is_delete())
    }

    /// The time of the row that a version came from, which is later than a backdated start.
    fn own_time(&self, version: &Version) -> Instant {
        let is_stored = |column: &Column| column.0 < self.table.schema.values.len();
        let column = version
            .start
            .is_backdated()
            .then(|| self.record.column(Extra::Start))
            .flatten()
            .filter(is_stored);
        let stamp = column.and_then(|column| {
            stamp::parse(&self.table.rows.field(version.row, column).bytes(), self.date_order)
        });
        stamp.map_or(version.start, |stamp| stamp.instant(self.table.convention.zone))
    }

    /// When a key is valid again that comes back with a time from before its delete.
    fn return_time(&self, deleted: Instant, run: &Run) -> Instant {
        if self.rules.returns_without_gap { deleted } else { run.step.at.max(deleted) }
    }

    /// Lets a row take the rest of the version that it falls in, or of the gap. `None` if that
    /// changes nothing.
    fn split(&self, chain: &mut Chain, row: &Arrival) -> Option<Outcome> {
        let mut outcome = Outcome { winner: Some(row.row), at: Some(row.at), ..Outcome::default() };
        let is_hit = |version: &Version| {
            version.is_valid_at(row.at) && !self.table.is_delete_marker(version)
        };
        let hit = chain.past.iter().chain(&chain.open).copied().find(is_hit);
        let end = match hit {
            Some(hit) if !row.is_delete() && self.table.same_values(hit.row, row.row) => {
                return None;
            }
            Some(hit) => {
                chain.past.retain(|version| *version != hit);
                chain.open.retain(|version| *version != hit);
                chain.past.extend(
                    Some(Version { end: row.at, ..hit }).filter(|before| !before.is_empty()),
                );
                outcome.closed = 1;
                hit.end
            }
            None if row.is_delete() => return None,
            None => chain
                .past
                .iter()
                .chain(&chain.open)
                .map(|version| version.start)
                .filter(|start| *start > row.at)
                .min()?,
        };
        if row.is_delete() {
            return Some(Outcome { effect: Effect::Deleted, ..outcome });
        }
        if end == Instant::OPEN { &mut chain.open } else { &mut chain.past }
            .push(Version::new(row.at, end, row.row));
        Some(Outcome { effect: Effect::Changed, opened: 1, ..outcome })
    }
}
