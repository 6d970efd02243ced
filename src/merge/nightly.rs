//! What merging the pending days changes in the stored history.

use super::{Feed, KeyRows, Lens, Totals, Work, Zipper};
use crate::table::{Day, Origin, Version};

#[derive(Clone, Debug)]
pub struct Edits {
    pub through: Day,
    /// Stored rows with their new ends, in the order they were read.
    pub closed: Vec<Version>,
    /// New rows, by day and then key.
    pub opened: Vec<Version>,
    pub totals: Totals,
}

impl Edits {
    pub fn none(through: Day) -> Edits {
        Edits { through, closed: Vec::new(), opened: Vec::new(), totals: Totals::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.closed.is_empty() && self.opened.is_empty()
    }
}

impl Zipper {
    pub fn merge_pending(&self, through: Day) -> Edits {
        let table = &self.table;
        let parts = table.map_batches(|batch| {
            let (mut edits, mut rows, mut work) = (Edits::none(through), KeyRows::default(), Work::default());
            let has_arrivals =
                |key: &_| table.index.rows(*key).last().is_some_and(|&row| table.rows.origin(row) == Origin::Partition);
            let keys: Vec<_> =
                table.keys(batch).filter(|key| self.rules.feed == Feed::Snapshots || has_arrivals(key)).collect();
            // A new row is compared with the stored one as text, in case it was only respelled.
            let compared = keys
                .iter()
                .flat_map(|&key| table.index.rows(key))
                .filter(|&&row| table.rows.get(row).end == crate::table::Instant::OPEN);
            compared.for_each(|&row| table.rows.warm_text(row));
            for key in keys {
                self.gather_stored(key, &mut rows);
                let chain = self.trace(&rows, Lens::Stored, through, &mut work, |run, arrivals, outcome| {
                    edits.totals.observe(&rows, run, arrivals, &outcome)
                });
                for &version in chain {
                    if table.rows.origin(version.row) == Origin::Partition {
                        edits.opened.push(version);
                    } else if version != table.version(version.row) {
                        edits.closed.push(version);
                    }
                }
            }
            edits
        });
        let mut all = Edits::none(through);
        for mut part in parts {
            all.closed.append(&mut part.closed);
            all.opened.append(&mut part.opened);
            all.totals = all.totals.absorb(&part.totals);
        }
        all.closed.sort_unstable_by_key(|version| version.row);
        all.opened.sort_by_key(|version| version.start);
        all
    }
}
