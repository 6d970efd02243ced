//! One key's chain as a list of changes.

use crate::table::record::Field;
use crate::table::{Column, Instant, Table, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    FirstSeen,
    Changed,
    Deleted,
    Returned,
    /// A row that is valid at no time.
    Stray,
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub turn: Turn,
    pub at: Instant,
    /// When what it began came to an end.
    pub until: Instant,
    /// The place in the chain of its version; for a delete, of the one that it ends.
    pub index: usize,
    /// The place of the version that it follows.
    pub before: Option<usize>,
}

pub struct Story {
    pub chain: Vec<Version>,
    pub entries: Vec<Entry>,
}

impl Story {
    pub fn of(table: &Table, mut chain: Vec<Version>) -> Story {
        chain.retain(|version| !table.is_delete_marker(version));
        let (mut entries, mut before, mut reached) = (Vec::new(), None, Instant::UNKNOWN);
        let delete = |index: usize, at: Instant, until: Instant| Entry {
            turn: Turn::Deleted,
            at,
            until,
            index,
            before: None,
        };
        for (index, version) in chain.iter().enumerate() {
            let turn = match before {
                _ if version.is_empty() => Turn::Stray,
                None => Turn::FirstSeen,
                Some(last) if reached < version.start => {
                    entries.push(delete(last, reached, version.start));
                    Turn::Returned
                }
                Some(_) => Turn::Changed,
            };
            entries.push(Entry { turn, at: version.start, until: version.end, index, before });
            if !version.is_empty() {
                (before, reached) = (Some(index), reached.max(version.end));
            }
        }
        entries.extend(
            before
                .filter(|_| reached != Instant::OPEN)
                .map(|last| delete(last, reached, Instant::OPEN)),
        );
        Story { chain, entries }
    }

    /// The columns that an entry changes, each with its old value and its new.
    pub fn changes<'t>(
        &self,
        table: &'t Table,
        entry: &Entry,
    ) -> Vec<(Column, Field<'t>, Field<'t>)> {
        let changes =
            |before: usize| table.shown_changes(&self.chain[before], &self.chain[entry.index]);
        entry.before.into_iter().flat_map(changes).collect()
    }
}

/// The columns that ever change in a chain, in the table's order.
pub fn changing_columns(table: &Table, chain: &[Version]) -> Vec<Column> {
    let mut has_changed = vec![false; table.schema.values.len()];
    for [old, new] in chain.array_windows() {
        table.shown_changes(old, new).for_each(|(column, ..)| has_changed[column.0] = true);
    }
    table.schema.columns().filter(|column| has_changed[column.0]).collect()
}

/// A chain as it would be with only one column: versions that leave it as it is become one.
pub fn of_column(table: &Table, chain: &[Version], column: Column) -> Vec<Version> {
    let value = |version: &Version| table.values(version).nth(column.0);
    let mut chain: Vec<Version> =
        chain.iter().copied().filter(|version| !version.is_empty()).collect();
    chain.dedup_by(|later, earlier| {
        let goes_on = later.start <= earlier.end
            && value(later) == value(earlier)
            && table.is_delete_marker(later) == table.is_delete_marker(earlier);
        if goes_on {
            earlier.end = earlier.end.max(later.end);
        }
        goes_on
    });
    chain
}
