//! How a key differs between two times.

use smallvec::SmallVec;

use super::When;
use crate::table::{Table, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Added,
    Removed,
    Changed,
}

impl Change {
    pub fn name(self) -> &'static str {
        match self {
            Change::Added => "added",
            Change::Removed => "removed",
            Change::Changed => "changed",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Difference {
    pub change: Change,
    pub before: Option<Version>,
    pub after: Option<Version>,
}

/// `None` if the key has the same values at both times, or is absent at both.
#[inline]
pub fn difference(table: &Table, chain: &[Version], from: When, to: When) -> Option<Difference> {
    let valid = |when: When| {
        chain.iter().copied().filter(|version| when.selects(table, version)).collect::<SmallVec<[Version; 2]>>()
    };
    let (before, after) = (valid(from), valid(to));
    // A broken chain may have several rows at once; one that the other side lacks is the one to show.
    let unmatched = |own: &[Version], other: &[Version]| {
        own.iter()
            .rev()
            .take(64)
            .copied()
            .find(|version| !other.iter().any(|twin| table.same_values(version.row, twin.row)))
    };
    let (gone, come) = (unmatched(&before, &after), unmatched(&after, &before));
    let change = match (before.is_empty(), after.is_empty()) {
        _ if gone.is_none() && come.is_none() => return None,
        (true, _) => Change::Added,
        (_, true) => Change::Removed,
        _ => Change::Changed,
    };
    Some(Difference { change, before: gone.or(before.last().copied()), after: come.or(after.last().copied()) })
}
