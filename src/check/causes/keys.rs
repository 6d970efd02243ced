//! Works on many keys at once, each with its rows gathered.

use rayon::prelude::*;

use crate::check::compare::differences;
use crate::check::describe::{Comparison, Difference};
use crate::merge::{KeyRows, Lens, Plan, RunId, Work, Zipper};
use crate::table::KeyId;

pub fn map_keys<T: Send>(
    zipper: &Zipper,
    keys: &[KeyId],
    look: impl Fn(&KeyRows, &mut [Work; 2]) -> Option<T> + Sync,
) -> Vec<T> {
    let parts = keys.par_chunks(256).map(|keys| {
        let (mut rows, mut work) = (KeyRows::default(), Default::default());
        let each = zipper.table.warmed(keys).filter_map(|key| {
            zipper.gather(key, &mut rows);
            look(&rows, &mut work)
        });
        each.collect::<Vec<T>>()
    });
    parts.flatten_iter().collect()
}

/// The runs of a plan, as far as they are merged.
#[derive(Clone, Copy)]
pub struct Replay<'a> {
    pub zipper: &'a Zipper,
    pub plan: &'a Plan,
    pub through: RunId,
}

impl<'a> Replay<'a> {
    pub fn compare<'w>(&self, rows: &'w KeyRows, work: &'w mut Work) -> Comparison<'w>
    where
        'a: 'w,
    {
        let replayed = self.zipper.chain(rows, Lens::Replay(self.plan), self.through, work);
        Comparison { zipper: self.zipper, rows, replayed }
    }

    /// In how many versions a key's stored chain differs.
    pub fn distance(&self, rows: &KeyRows, work: &mut Work) -> usize {
        differences(&self.zipper.table, &rows.stored, self.compare(rows, work).replayed).len()
    }

    pub fn gives(&self, rows: &KeyRows, work: &mut Work) -> bool {
        self.distance(rows, work) == 0
    }

    pub fn describe(&self, rows: &KeyRows, work: &mut Work) -> Vec<Difference> {
        let compared = self.compare(rows, work);
        compared.describe(&differences(&self.zipper.table, &rows.stored, compared.replayed))
    }
}

/// At most about `most` of some keys, evenly spread.
pub fn spread(keys: &[KeyId], most: usize) -> Vec<KeyId> {
    keys.iter().copied().step_by(keys.len() / most + 1).collect()
}
