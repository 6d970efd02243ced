//! Chooses the keys whose chains inference may rely on.
//!
//! A job that needs few rows loads those, and the whole chains of one key in thirty-two.

use crate::table::{Key, KeyId, Origin, Rows, Table};

#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    /// Whether only some of the stored rows were loaded.
    pub is_partial: bool,
}

impl Evidence {
    /// Every key whose chain is whole, in an order of which any start is spread over the table.
    pub fn spread(self, table: &Table) -> impl Iterator<Item = KeyId> + '_ {
        let (count, stride) = (table.key_count(), (table.key_count() / 256).max(1));
        let keys = (0..stride).flat_map(move |offset| (offset..count).step_by(stride as usize)).map(KeyId);
        keys.filter(move |&key| !self.is_partial || table.key(key).rough_hash().is_sampled())
    }

    /// Some keys, with about `rows` rows among them.
    pub fn keys(self, table: &Table, rows: usize) -> Vec<KeyId> {
        let mut seen = 0;
        let has_room = |key: &KeyId| {
            seen += table.index.rows(*key).len().min(16);
            seen <= rows
        };
        self.spread(table).take_while(has_room).collect()
    }
}

/// The keys of some partitions, and a few others by chance.
pub struct KeyFilter(Vec<u64>);

impl KeyFilter {
    pub fn of(rows: &Rows) -> KeyFilter {
        let mut filter = KeyFilter(vec![0; rows.count(Origin::Partition).next_power_of_two()]);
        for key in rows.chunks.iter().flat_map(|chunk| chunk.keys.iter()) {
            let (word, bit) = filter.slot(key);
            filter.0[word] |= bit;
        }
        filter
    }

    #[inline]
    fn slot(&self, key: Key) -> (usize, u64) {
        let hash = key.rough_hash().0;
        ((hash >> 26) as usize & (self.0.len() - 1), 1 << (hash >> 53 & 63))
    }

    #[inline]
    pub fn may_hold(&self, key: Key) -> bool {
        let (word, bit) = self.slot(key);
        self.0[word] & bit != 0
    }
}
