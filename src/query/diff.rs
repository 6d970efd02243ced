//! How a key differs between two times.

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
    let (mut before, mut after, mut is_broken) = (None, None, false);
    for version in chain {
        for (side, when) in [(&mut before, from), (&mut after, to)] {
            if when.selects(table, version) {
                is_broken |= side.replace(*version).is_some();
            }
        }
    }
    let mut differs = before
        .zip(after)
        .map_or(before != after, |(before, after)| !table.same_values(before.row, after.row));
    if is_broken {
        // A broken chain has several rows at once; one that the other side lacks is the one to
        // show.
        let valid = |when: When| chain.iter().filter(move |version| when.selects(table, version));
        let only_at = |own, other| {
            valid(own)
                .take(64)
                .find(|version| !valid(other).any(|twin| table.same_values(version.row, twin.row)))
        };
        let (gone, come) = (only_at(from, to).copied(), only_at(to, from).copied());
        (before, after, differs) = (gone.or(before), come.or(after), gone.or(come).is_some());
    }
    let change = match (before.is_none(), after.is_none()) {
        _ if !differs => return None,
        (true, _) => Change::Added,
        (_, true) => Change::Removed,
        _ => Change::Changed,
    };
    Some(Difference { change, before, after })
}
