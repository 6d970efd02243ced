//! Finds keys that differ only by the spaces around them or by leading zeros.

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::table::{KeyId, Table};

/// Each such key, with another spelling of it.
pub fn lookalikes(table: &Table) -> Vec<(KeyId, KeyId)> {
    // Keys of one length without spaces cannot differ by padding, and most tables have only those.
    let first_length = table
        .rows
        .chunks
        .iter()
        .find(|chunk| !chunk.rows.is_empty())
        .map_or(0, |chunk| chunk.keys.get(0).0.len());
    let traits = table.rows.chunks.par_iter().map(|chunk| {
        let keys = || chunk.keys.iter().map(|key| key.0);
        let spaces = memchr::memchr2(b' ', b'\t', &chunk.keys.bytes).is_some();
        let composite = table.schema.key.len() > 1;
        let is_uneven = || composite || keys().any(|key| key.len() != first_length);
        [spaces, is_uneven(), composite || keys().any(|key| key.first() == Some(&b'0'))]
    });
    let [spaces, uneven, zeros] =
        traits.reduce(|| [false; 3], |a, b| [0, 1, 2].map(|index| a[index] | b[index]));
    if !(spaces || (uneven && zeros)) {
        return Vec::new();
    }
    let mut hashes = table
        .map_batches(|batch| {
            let mut bare = Vec::new();
            let hash = |key| {
                bare.clear();
                table.key(key).bare(&mut bare);
                (xxh3_64(&bare), key)
            };
            table.rows.warm_keys(batch.clone().map(|key| table.index.rows(KeyId(key))[0]));
            batch.map(KeyId).map(hash).collect::<Vec<_>>()
        })
        .concat();
    hashes.par_sort_unstable();
    let groups = hashes.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1);
    let mut pairs: Vec<_> = groups
        .flat_map(|group| group.iter().zip(group.iter().cycle().skip(1)).map(|(a, b)| (a.1, b.1)))
        .collect();
    pairs.sort_unstable();
    pairs
}
