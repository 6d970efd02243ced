//! Knows a type 1 column without knowing when the runs happened, which it would otherwise hide.

use crate::infer::pairs::{KeyPairs, Pairs};
use crate::job::Job;
use crate::table::Column;

/// Whether no key has two values in a column, although the partitions have changed it, and the
/// value that they brought first is gone.
pub fn is_always_latest(column: Column, job: &Job, pairs: &Pairs) -> bool {
    let Some(expression) = job.expression(column) else { return false };
    let stored = |key: &KeyPairs| pairs.history.get(&key.chain[0], column);
    let has_one_value =
        |key: &KeyPairs| key.chain.iter().all(|row| pairs.history.get(row, column) == stored(key));
    if !pairs.keys.iter().all(has_one_value) {
        return false;
    }
    let made = |row: &usize| pairs.partitions.evaluate(expression, *row, pairs.dates);
    let has_lost_first_value = |key: &&KeyPairs| {
        let first_date = pairs.partitions.path_date(key.arrivals[0]);
        let (first, later) = key.arrivals.split_at(
            key.arrivals.partition_point(|row| pairs.partitions.path_date(*row) == first_date),
        );
        first.iter().all(|row| made(row).is_some_and(|value| Some(&*value) != stored(key)))
            && later.iter().any(|row| made(row).as_deref() == stored(key))
    };
    // In a chain of one version, a first row that was skipped would look just the same.
    pairs.keys.iter().filter(|key| key.chain.len() > 1).filter(has_lost_first_value).count() >= 2
}
