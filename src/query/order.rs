//! The orders in which keys can be listed.

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::merge::{Cursor, Lens, RunId, Zipper};
use crate::table::{Instant, KeyId, Table, Version};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SortBy {
    /// With numbers by their value: 2 before 10.
    #[default]
    Key,
    /// The most first.
    Versions,
    /// The latest first.
    LastChange,
}

/// Keys and their places in a list. With neither, the list is in the index's own order.
#[derive(Debug, Default)]
pub struct Order {
    keys: Vec<KeyId>,
    places: Vec<u32>,
}

impl Order {
    pub fn of(zipper: &Zipper, lens: Lens, by: SortBy) -> Order {
        let table = &zipper.table;
        let by_key = keys_by_value(table);
        let measure = |chain: &[Version]| match by {
            SortBy::Versions => chain.len() as i64,
            _ => chain
                .iter()
                .flat_map(|own| [own.start, own.end])
                .filter(|at| *at != Instant::OPEN)
                .max()
                .map_or(i64::MIN, |at| at.0),
        };
        let keys = if by == SortBy::Key {
            by_key.unwrap_or_default()
        } else {
            let through =
                if matches!(lens, Lens::Stored) { zipper.calendar.last_merged() } else { None };
            let measures = table.map_batches(|batch| {
                let mut cursor = Cursor::default();
                table
                    .keys(batch)
                    .map(|key| {
                        measure(zipper.look(key, lens, through.unwrap_or(RunId::LAST), &mut cursor))
                    })
                    .collect::<Vec<i64>>()
            });
            let (measures, mut keys) = (
                measures.concat(),
                by_key.unwrap_or_else(|| (0..table.key_count()).map(KeyId).collect()),
            );
            keys.par_sort_by_key(|key| Reverse(measures[key.0 as usize]));
            keys
        };
        let mut places = vec![0; keys.len()];
        (0..).zip(&keys).for_each(|(place, key)| places[key.0 as usize] = place);
        Order { keys, places }
    }

    pub fn is_the_indexs(&self) -> bool {
        self.keys.is_empty()
    }

    pub fn place(&self, key: KeyId) -> u32 {
        self.places.get(key.0 as usize).copied().unwrap_or(key.0)
    }

    pub fn key(&self, place: u32) -> KeyId {
        self.keys.get(place as usize).copied().unwrap_or(KeyId(place))
    }
}

/// `None` if all keys are as long as each other, as codes and UUIDs are, whose bytes are their
/// order.
fn keys_by_value(table: &Table) -> Option<Vec<KeyId>> {
    let first = (table.key_count() > 0).then(|| table.key(KeyId(0)).0.len())?;
    let mut filled = table.rows.chunks.iter().filter(|chunk| !chunk.is_empty());
    if filled.all(|chunk| chunk.keys.one_length() == Some(first)) {
        return None;
    }
    let mut keys: Vec<KeyId> = (0..table.key_count()).map(KeyId).collect();
    keys.par_sort_by_cached_key(|key| with_lengths(table.key(*key).0));
    Some(keys)
}

/// A key with the length of each number in front of it, so that its bytes sort numbers by value.
fn with_lengths(key: &[u8]) -> smallvec::SmallVec<[u8; 24]> {
    let mut bytes = smallvec::SmallVec::new();
    for part in key.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let zeros = part.iter().take_while(|byte| **byte == b'0').count();
        if part[0].is_ascii_digit() {
            bytes.extend([b'0', (part.len() - zeros).min(255) as u8]);
        }
        bytes.extend_from_slice(&part[zeros..]);
    }
    bytes
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_sort_by_value() {
        let keys = ["2", "10", "A2-9", "A2-10", "A010", "Ab"];
        assert!(keys.map(|key| super::with_lengths(key.as_bytes())).is_sorted());
    }
}
