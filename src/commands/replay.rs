//! The history as the partitions give it.

use super::report::ranges;
use super::{Allow, Dataset, NewHistory};
use crate::job::{Decision, Feed};
use crate::merge::{Cursor, KeyRewrite, Lens, Rewrite, RunId};
use crate::source::Need;
use crate::table::Instant;
use crate::words::{Result, Text, commands as say, common};

/// A replay that is ready to be written.
pub struct Replay<'a> {
    dataset: &'a Dataset,
    through: RunId,
    /// Worked out only where rows need more than their partitions give.
    rewrite: Option<Rewrite>,
    /// What the user should hear.
    pub notes: Vec<Text>,
}

impl Replay<'_> {
    pub fn history(&self) -> NewHistory<'_> {
        match &self.rewrite {
            Some(rewrite) => NewHistory::in_key_order(self.dataset, rewrite).never_patched(),
            None => NewHistory::replayed(self.dataset, self.through),
        }
    }
}

impl Dataset {
    /// Replays the partitions that are named for `last` or earlier.
    pub(crate) fn replay(&self, last: Instant, allow: Allow) -> Result<Replay<'_>> {
        if self.settings().partitions.is_empty() {
            return Err(say::no_partitions());
        }
        let notes = self.confirm_replay(last, allow)?;
        let schema = &self.table().schema;
        let through = self.zipper.calendar.last_through(last);
        if !schema.has_generated() && !schema.has_not_compared() {
            return Ok(Replay { dataset: self, through, rewrite: None, notes });
        }
        let rewrite = self.replayed_through(through);
        if !allow.nulls && rewrite.keys.iter().any(|key| self.lacks_values(key)) {
            return Err(self.unfillable());
        }
        Ok(Replay { dataset: self, through, rewrite: Some(rewrite), notes })
    }

    fn replayed_through(&self, through: RunId) -> Rewrite {
        let (zipper, table) = (&self.zipper, self.table());
        let parts = table.map_batches(|batch| {
            let mut cursor = Cursor::default();
            let rewrite = |key| {
                zipper.gather(key, &mut cursor.rows);
                let chain = zipper.chain(
                    &cursor.rows,
                    Lens::Replay(&zipper.sound),
                    through,
                    &mut cursor.work,
                );
                KeyRewrite::between(table, key, &cursor.rows.stored, chain)
            };
            table.keys(batch).filter_map(rewrite).collect::<Vec<_>>()
        });
        Rewrite::of(table, parts.into_iter().flatten().collect(), self.tally.highest_surrogate)
    }

    /// With no history there is nothing to prove a feed by, and the job that is printed names it.
    /// But nothing is given under a key that is only assumed, if another gives other rows.
    fn confirm_key(&self, last: Instant) -> Result<()> {
        if !self.opened.learned.assumes(Decision::Key) {
            return Ok(());
        }
        let replayed =
            |table: &Dataset| table.replayed_through(table.zipper.calendar.last_through(last));
        self.confirm_no_rival(
            &replayed(self),
            &Need::Everything,
            |about| about == Decision::Key,
            replayed,
        )
    }

    /// Checks that the partitions through `last` can be replayed. Returns what the user should
    /// hear.
    pub(super) fn confirm_replay(&self, last: Instant, allow: Allow) -> Result<Vec<Text>> {
        let (zipper, rules) = (&self.zipper, &self.zipper.rules);
        self.confirm_dates()?;
        self.confirm_aligned()?;
        self.confirm_copied(|date| date <= last)?;
        let mut missing = self.missing_dates();
        missing.retain(|date| *date <= last && !allow.gaps && !self.has_history());
        let gap =
            (!missing.is_empty()).then(|| say::replay_gap(ranges(&missing, &zipper.calendar)));
        let has_counts = rules.feed == Feed::Snapshots || rules.created.is_some();
        if !has_counts && rules.day_column.is_none() && !zipper.may_object() {
            return self.confirm_key(last).map(|()| Vec::from_iter(gap));
        }
        let totals = zipper.totals(Lens::Replay(&zipper.sound), zipper.calendar.last_through(last));
        self.confirm_no_objection(&totals)?;
        self.confirm_key(last)?;
        let cut_short = self.cut_short(&totals, 0).find(|_| !allow.deletes);
        let cut_short = cut_short.map(|snapshot| {
            say::mass_delete(
                zipper.calendar.name(snapshot.run),
                snapshot.closed,
                common::keys(snapshot.open),
            )
        });
        let left_out: u32 = totals.runs.iter().map(|(_, run)| run.left_out).sum();
        Ok(gap
            .into_iter()
            .chain(cut_short)
            .chain((left_out > 0).then(|| say::left_out(common::rows(left_out))))
            .collect())
    }
}
