//! Finds keys that differ only by the spaces around them or by leading zeros.

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::table::{KeyId, Table};

/// Each such key, with another spelling of it.
pub fn lookalikes(table: &Table) -> Vec<(KeyId, KeyId)> {
    // Keys of one length without spaces cannot differ by padding, and most tables have only those.
    let filled = || table.rows.chunks.par_iter().filter(|chunk| !chunk.is_empty());
    let first_length = filled().find_map_first(|chunk| Some(chunk.keys.get(0).0.len()));
    let traits = filled().map(|chunk| {
        let spaces = memchr::memchr2(b' ', b'\t', chunk.keys.joined()).is_some();
        let composite = table.schema.key.len() > 1;
        let has_zero = || chunk.keys.iter().any(|key| key.0.first() == Some(&b'0'));
        [spaces, composite || chunk.keys.one_length() != first_length, composite || has_zero()]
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
