//! The one sorted index, which serves every job.

use std::ops::Range;

use super::{RowId, Rows, sort};

/// A key's rank among the table's keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KeyId(pub u32);

#[derive(Default)]
pub struct Index {
    order: Vec<RowId>,
    /// Where each key's rows begin in `order`, and last its length.
    starts: Vec<u32>,
}

impl Index {
    pub fn build(rows: &Rows) -> Index {
        let (order, starts) = sort::by_key(rows);
        Index { order, starts }
    }

    /// Gives back the room that sorting took. That takes a copy, so it is for a table that stays.
    pub fn shrink(&mut self) {
        self.starts.shrink_to_fit();
    }

    pub fn key_count(&self) -> u32 {
        self.starts.len().saturating_sub(1) as u32
    }

    pub fn row_count(&self) -> usize {
        self.order.len()
    }

    /// The rows of a key, in the order they were read.
    #[inline]
    pub fn rows(&self, key: KeyId) -> &[RowId] {
        self.rows_of(key.0..key.0 + 1)
    }

    #[inline]
    pub fn rows_of(&self, keys: Range<u32>) -> &[RowId] {
        &self.order
            [self.starts[keys.start as usize] as usize..self.starts[keys.end as usize] as usize]
    }

    /// Splits the keys into ranges of about `rows` rows.
    pub fn batches(&self, rows: usize) -> impl Iterator<Item = Range<u32>> + '_ {
        let mut keys = 0..self.key_count();
        std::iter::from_fn(move || {
            let starts = &self.starts.get(keys.start as usize..keys.end as usize)?;
            let limit = *starts.first()? as usize + rows;
            let end = keys.start
                + starts[..starts.len().min(rows)]
                    .partition_point(|&start| (start as usize) < limit) as u32;
            Some(std::mem::replace(&mut keys.start, end)..end)
        })
    }

    /// The first key for which `is_before`, given its first row, is false.
    pub fn partition_point(&self, is_before: impl Fn(RowId) -> bool) -> KeyId {
        let starts = &self.starts[..self.key_count() as usize];
        KeyId(starts.partition_point(|&start| is_before(self.order[start as usize])) as u32)
    }
}
