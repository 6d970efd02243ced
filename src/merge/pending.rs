//! What merging the pending runs changes in the stored history.

use super::{KeyRewrite, KeyRows, Lens, RunId, Totals, Work, Zipper};
use crate::job::Feed;
use crate::table::{KeyId, Origin};

impl Zipper {
    /// The keys whose rows change once `through` is merged, in order, and what each run does.
    pub fn merge_pending(&self, through: RunId) -> (Vec<KeyRewrite>, Totals) {
        let table = &self.table;
        let may_change = |key: &KeyId| {
            let last = table.index.rows(*key).last();
            self.rules.feed == Feed::Snapshots
                || last.is_some_and(|&row| table.rows.origin(row) == Origin::Partition)
        };
        let parts = table.map_batches(|batch| {
            let (mut changed, mut totals) = (Vec::new(), Totals::default());
            let (mut rows, mut work) = (KeyRows::default(), Work::default());
            for key in table.keys(batch).filter(may_change) {
                self.gather_stored(key, &mut rows);
                let chain = self.trace(
                    &rows,
                    Lens::Stored,
                    through,
                    &mut work,
                    |run, arrivals, outcome| totals.observe(&rows, run, arrivals, &outcome),
                );
                if chain != rows.stored {
                    changed.extend(KeyRewrite::between(table, key, &rows.stored, chain));
                }
            }
            (changed, totals)
        });
        let (mut changed, mut totals) = (Vec::new(), Totals::default());
        for (mut keys, part) in parts {
            changed.append(&mut keys);
            totals = totals.absorb(&part);
        }
        (changed, totals)
    }
}
