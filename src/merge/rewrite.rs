//! What a write does to the stored rows: which stay, which change, which go and which are new.
//!
//! Wherever a new version can be a stored row with other dates, it is. So the row keeps its
//! bytes, its surrogate key and the values that lalian could not work out again.

use rayon::prelude::*;

use crate::table::{Generated, Instant, KeyId, Marks, Origin, Role, RowId, Table, Version};

/// A row of the table once it is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NewRow {
    pub version: Version,
    /// The stored row whose place it takes.
    pub replaces: Option<RowId>,
    /// Whether it only records that its key is deleted.
    pub is_marker: bool,
    /// Its number among its key's versions, if that is new.
    pub number: Option<u32>,
    /// Its surrogate key, if that is new.
    pub surrogate: Option<u64>,
}

impl NewRow {
    #[inline]
    pub fn of(table: &Table, version: Version) -> NewRow {
        let replaces = Some(version.row).filter(|row| table.rows.origin(*row) == Origin::History);
        NewRow {
            version,
            replaces,
            is_marker: table.is_delete_marker(&version) && replaces.is_some(),
            number: None,
            surrogate: None,
        }
    }

    /// Whether it is a stored row just as it stands.
    #[inline]
    pub fn is_untouched(&self, table: &Table) -> bool {
        self.replaces.is_some_and(|row| {
            table.version(row) == self.version
                && !table.rows.get(row).marks.contains(Marks::FLAG_MISMATCH)
        }) && self.number.is_none()
    }

    /// The row that has its values for the columns which the partitions do not supply.
    pub fn stored_source(&self, table: &Table) -> Option<RowId> {
        self.replaces
            .or(Some(self.version.row).filter(|row| table.rows.origin(*row) != Origin::Partition))
    }
}

/// One key's rows once they are written.
#[derive(Clone, Debug)]
pub struct KeyRewrite {
    pub key: KeyId,
    /// In order of start.
    pub rows: Vec<NewRow>,
    pub removed: Vec<RowId>,
    /// How many of the first rows stay as they are, which in a long chain is nearly all.
    settled: usize,
}

impl KeyRewrite {
    /// How a key's sorted `stored` rows become `chain`. `None` if they are that already.
    pub fn between(
        table: &Table,
        key: KeyId,
        stored: &[Version],
        chain: &[Version],
    ) -> Option<KeyRewrite> {
        let mut rows: Vec<NewRow> =
            chain.iter().map(|version| NewRow::of(table, *version)).collect();
        if table.schema.delete_marker().is_some() {
            rows = with_markers(&rows);
        }
        let removed = take_places(table, stored, &mut rows);
        let mut rewrite = KeyRewrite { key, rows, removed, settled: 0 };
        rewrite.number_versions(table);
        rewrite.settled = rewrite.rows.iter().take_while(|row| row.is_untouched(table)).count();
        (!rewrite.removed.is_empty() || rewrite.settled < rewrite.rows.len()).then_some(rewrite)
    }

    /// The rows that are new or changed.
    pub fn touched<'a>(&'a self, table: &'a Table) -> impl Iterator<Item = &'a NewRow> {
        self.rows[self.settled..].iter().filter(|row| !row.is_untouched(table))
    }

    /// The stored rows that are open before the write.
    pub fn stored_open<'a>(&'a self, table: &'a Table) -> impl Iterator<Item = RowId> {
        let (settled, rest) = self.rows.split_at(self.settled);
        let may_be_open = settled.iter().filter(|row| row.version.is_open()).chain(rest);
        let stored = may_be_open.filter_map(|row| row.replaces).chain(self.removed.iter().copied());
        stored.filter(|&row| table.version(row).is_open())
    }

    pub fn chain(&self) -> Vec<Version> {
        self.rows.iter().filter(|row| !row.is_marker).map(|row| row.version).collect()
    }

    /// From the first row that comes or goes, each is one more than the one before.
    fn number_versions(&mut self, table: &Table) {
        let schema = &table.schema;
        let numbered = schema.columns().find_map(|column| match schema.role(column) {
            Role::Generated(Generated::VersionNumber { first }) => Some((column, *first)),
            _ => None,
        });
        let Some((column, first)) = numbered else { return };
        let first_removed = self
            .removed
            .iter()
            .map(|row| table.rows.get(*row).start)
            .min()
            .unwrap_or(Instant::OPEN);
        let (mut next, mut is_renumbering) = (first, false);
        let number =
            |row: &NewRow| table.rows.field(row.replaces?, column).value()?.parse::<u32>().ok();
        let is_reordered = !self.rows.iter().filter_map(number).is_sorted();
        for row in &mut self.rows {
            let stored = number(row);
            is_renumbering |= row.replaces.is_none()
                || row.version.start >= first_removed
                || (is_reordered && !row.is_untouched(table));
            if is_renumbering && stored != Some(next) {
                row.number = Some(next);
            }
            next = row.number.or(stored).unwrap_or(next).saturating_add(1);
        }
    }
}

/// The chain with a marker row in each gap and after a last delete, in place of those that it has.
fn with_markers(rows: &[NewRow]) -> Vec<NewRow> {
    let versions: Vec<&NewRow> = rows.iter().filter(|row| !row.is_marker).collect();
    if versions.is_empty() {
        return rows.to_vec();
    }
    // A marker from before the first version, as an export of recent rows may have, stays.
    let mut all: Vec<NewRow> = rows.iter().copied().take_while(|row| row.is_marker).collect();
    for (index, row) in versions.iter().enumerate() {
        all.push(**row);
        let next_start = versions.get(index + 1).map_or(Instant::OPEN, |next| next.version.start);
        if row.version.end < next_start {
            let version = Version { start: row.version.end, end: next_start, ..row.version };
            all.push(NewRow { version, replaces: None, is_marker: true, ..**row });
        }
    }
    all
}

/// Gives rows the places of stored rows, the closest likeness first. Returns the stored rows left
/// over.
fn take_places(table: &Table, stored: &[Version], rows: &mut [NewRow]) -> Vec<RowId> {
    let mut is_taken = vec![false; stored.len()];
    for (index, row) in rows.iter_mut().enumerate() {
        // Most rows are where they were.
        let own = row.replaces.and_then(|own| match stored.get(index) {
            Some(version) if version.row == own => Some(index),
            _ => stored.binary_search(&table.version(own)).ok(),
        });
        // A version that two rows have come of is the first one's.
        if own.is_none_or(|index| std::mem::replace(&mut is_taken[index], true)) {
            row.replaces = None;
        }
    }
    let same_values = |old: &Version, new: &Version| table.same_values(old.row, new.row);
    type Likeness<'a> = &'a dyn Fn(&Version, &Version) -> bool;
    let likenesses: [Likeness; 4] = [
        &|old, new| (old.start, old.end) == (new.start, new.end) && same_values(old, new),
        &|old, new| old.start == new.start && same_values(old, new),
        &|old, new| old.start <= new.end && new.start <= old.end && same_values(old, new),
        &|old, new| old.start == new.start,
    ];
    for (rank, is_alike) in likenesses.into_iter().enumerate() {
        if is_taken.iter().all(|is_taken| *is_taken) {
            break;
        }
        for row in rows.iter_mut().filter(|row| row.replaces.is_none()) {
            // Only the third likeness can be to a row with another start, and then to one nearby.
            let near = stored
                .partition_point(|old| old.start < row.version.start)
                .saturating_sub(if rank == 2 { 8 } else { 0 });
            let fits = |index: &usize| {
                let old = &stored[*index];
                !is_taken[*index]
                    && table.is_delete_marker(old) == row.is_marker
                    && is_alike(old, &row.version)
            };
            if let Some(index) = (near..stored.len())
                .take(4096)
                .take_while(|index| stored[*index].start <= row.version.end.max(row.version.start))
                .find(fits)
            {
                is_taken[index] = true;
                row.replaces = Some(stored[index].row);
            }
        }
    }
    for row in rows.iter_mut() {
        let Some(old) = row.replaces else { continue };
        let as_stored = Version::new(row.version.start, row.version.end, old);
        if row.version != as_stored
            && (row.is_marker || table.same_supplied(&as_stored, &row.version))
        {
            row.version = as_stored;
        }
    }
    stored
        .iter()
        .zip(is_taken)
        .filter(|(_, is_taken)| !is_taken)
        .map(|(version, _)| version.row)
        .collect()
}

/// Everything that a write changes.
#[derive(Clone, Debug, Default)]
pub struct Rewrite {
    /// In order of key.
    pub keys: Vec<KeyRewrite>,
    /// Each stored row that changes or goes, in the order they were read, and what it becomes.
    pub replaced: Vec<(RowId, Option<NewRow>)>,
    /// The new rows, by start and then key.
    pub added: Vec<NewRow>,
}

impl Rewrite {
    /// New rows get the surrogate keys after `highest_surrogate`.
    pub fn of(table: &Table, mut keys: Vec<KeyRewrite>, highest_surrogate: u64) -> Rewrite {
        let mut new: Vec<&mut NewRow> = keys
            .iter_mut()
            .flat_map(|key| &mut key.rows[key.settled..])
            .filter(|row| row.replaces.is_none())
            .collect();
        new.sort_by_key(|row| row.version.start);
        for (row, surrogate) in new.iter_mut().zip(highest_surrogate.saturating_add(1)..) {
            row.surrogate = Some(surrogate);
        }
        let added = new.into_iter().map(|row| *row).collect();
        let mut replaced: Vec<(RowId, Option<NewRow>)> = keys
            .par_iter()
            .flat_map_iter(|key| {
                let changed =
                    key.touched(table).filter_map(|row| Some((row.replaces?, Some(*row))));
                key.removed.iter().map(|row| (*row, None)).chain(changed)
            })
            .collect();
        replaced.par_sort_unstable_by_key(|(row, _)| *row);
        Rewrite { keys, replaced, added }
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub fn of_key(&self, key: KeyId) -> Option<&KeyRewrite> {
        self.keys
            .binary_search_by_key(&key, |rewrite| rewrite.key)
            .ok()
            .map(|index| &self.keys[index])
    }

    /// How many rows are no longer as they were, and how many stand in their places or are new.
    pub fn removed_and_added(&self) -> (usize, usize) {
        (
            self.replaced.len(),
            self.replaced.iter().filter(|(_, new)| new.is_some()).count() + self.added.len(),
        )
    }
}
