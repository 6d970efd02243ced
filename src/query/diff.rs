//! How a key differs between two times.

use super::{Happening, Terms, When};
use crate::table::record::Field;
use crate::table::{Column, Instant, Table, Version};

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

impl Difference {
    /// The columns that it changes, each with its old value and its new.
    pub fn changes<'t>(
        &self,
        table: &'t Table,
    ) -> impl Iterator<Item = (Column, Field<'t>, Field<'t>)> + use<'t> {
        self.before
            .zip(self.after)
            .into_iter()
            .flat_map(move |(before, after)| table.shown_changes(&before, &after))
    }

    /// Values may hold on either side. A change is one between the two sides, and anything else
    /// must have happened between the two times.
    pub fn fits(
        &self,
        terms: &Terms,
        table: &Table,
        chain: &[Version],
        from: When,
        to: When,
    ) -> bool {
        let [from, to] = [from, to]
            .map(|when| if let When::During(_, last) = when { last } else { Instant::OPEN });
        let happened = |happening: &Happening| match *happening {
            Happening::Changed(wanted) => {
                self.changes(table).any(|(own, ..)| wanted.is_none_or(|wanted| own == wanted))
            }
            other => other.holds(table, chain, (from.min(to), from.max(to))),
        };
        self.before.iter().chain(&self.after).any(|side| terms.hold_for_row(table, side.row))
            && terms.happenings.iter().all(happened)
    }
}

/// `None` if the key has the same values at both times, or is absent at both.
#[inline(always)]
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
