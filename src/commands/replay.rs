//! The history as the partitions give it.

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
        // With no history there is nothing to prove a feed by, and the job that is printed names
        // it.
        let matters = |about: Decision| about == Decision::Key;
        let is_plain = !schema.has_generated() && schema.not_compared().is_empty();
        if is_plain && !self.opened.learned.assumes(Decision::Key) {
            return Ok(Replay { dataset: self, through, rewrite: None, notes });
        }
        let rewrite = self.replayed_through(through);
        self.confirm_no_rival(&rewrite, &Need::Everything, matters, |rival| {
            rival.replayed_through(rival.zipper.calendar.last_through(last))
        })?;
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

    /// Checks that the partitions through `last` can be replayed. Returns what the user should
    /// hear.
    pub(crate) fn confirm_replay(&self, last: Instant, allow: Allow) -> Result<Vec<Text>> {
        let (zipper, rules) = (&self.zipper, &self.zipper.rules);
        self.confirm_dates()?;
        self.confirm_aligned()?;
        self.confirm_copied(|date| date <= last)?;
        let has_counts = rules.feed == Feed::Snapshots || rules.created.is_some();
        if !has_counts && rules.day_column.is_none() && !zipper.may_object() {
            return Ok(Vec::new());
        }
        let totals = zipper.totals(Lens::Replay(&zipper.sound), zipper.calendar.last_through(last));
        self.confirm_no_objection(&totals)?;
        let cut_short = self.cut_short(&totals, 0).find(|_| !allow.deletes && !self.has_history());
        let cut_short = cut_short.map(|snapshot| {
            say::mass_delete(
                zipper.calendar.name(snapshot.run),
                snapshot.closed,
                common::keys(snapshot.open),
            )
        });
        let left_out: u32 = totals.runs.iter().map(|(_, run)| run.left_out).sum();
        Ok(cut_short
            .into_iter()
            .chain((left_out > 0).then(|| say::left_out(common::rows(left_out))))
            .collect())
    }
}
