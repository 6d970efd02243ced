//! A loaded table: its rows in key order, with their meaning.

use std::ops::Range;

use rayon::prelude::*;
use smallvec::SmallVec;

use super::record::{self, Field};
use super::{
    Column, Convention, Garble, Index, Key, KeyId, Marks, OnChange, Origin, Role, Row, RowId, Rows,
    Schema, Version,
};

/// A key's rows are asked for so many keys before their use.
const AHEAD: u32 = 12;

pub struct Table {
    pub schema: Schema,
    pub convention: Convention,
    pub rows: Rows,
    pub index: Index,
    /// The columns that are hashes of several others, and so change with any of them.
    pub row_hashes: Vec<Column>,
    /// The hashes of the generated ids that more than one row has, in order.
    pub repeated_ids: Vec<u64>,
}

impl Table {
    pub fn key_count(&self) -> u32 {
        self.index.key_count()
    }

    pub fn key(&self, key: KeyId) -> Key<'_> {
        self.rows.key(self.index.rows(key)[0])
    }

    /// The first key that is not before `key`.
    pub fn seek(&self, key: Key) -> KeyId {
        self.index.partition_point(|row| self.rows.key(row) < key)
    }

    pub fn find(&self, key: Key) -> Option<KeyId> {
        Some(self.seek(key)).filter(|found| found.0 < self.key_count() && self.key(*found) == key)
    }

    /// The keys in ranges that are each worth a task.
    pub fn batches(&self) -> Vec<Range<u32>> {
        let rows = (self.index.row_count() / 8).clamp(512, 16_384);
        self.index.batches(rows).collect()
    }

    /// The keys of a batch, with their rows asked for a little ahead of use.
    #[inline(always)]
    pub fn keys(&self, batch: Range<u32>) -> impl Iterator<Item = KeyId> + '_ {
        let (first, end) = (batch.start, batch.end);
        self.rows.warm(self.index.rows_of(first..end.min(first + AHEAD)));
        batch.map(move |key| {
            self.with_warm(KeyId(key), Some(KeyId(key + AHEAD)).filter(|later| later.0 < end))
        })
    }

    /// As [`Table::keys`], for any keys.
    #[inline]
    pub fn warmed<'a>(
        &'a self,
        keys: impl AsRef<[KeyId]> + 'a,
    ) -> impl Iterator<Item = KeyId> + 'a {
        (0..keys.as_ref().len()).map(move |at| {
            self.with_warm(keys.as_ref()[at], keys.as_ref().get(at + AHEAD as usize).copied())
        })
    }

    #[inline(always)]
    fn with_warm(&self, key: KeyId, later: Option<KeyId>) -> KeyId {
        later.into_iter().for_each(|later| self.rows.warm(self.index.rows(later)));
        key
    }

    /// The same keys, those with as many rows together. The loops over a
    /// key's rows then end when the processor expects them to.
    #[inline]
    pub fn keys_in_any_order(&self, batch: Range<u32>) -> impl Iterator<Item = KeyId> + '_ {
        let size = |key: u32| self.index.rows(KeyId(key)).len().min(15);
        let (mut starts, mut keys) = ([0; 17], vec![KeyId(0); batch.len()]);
        batch.clone().for_each(|key| starts[size(key) + 1] += 1);
        (1..starts.len()).for_each(|size| starts[size] += starts[size - 1]);
        for key in batch {
            keys[starts[size(key)]] = KeyId(key);
            starts[size(key)] += 1;
        }
        self.warmed(keys)
    }

    /// Works through every batch in parallel, and gives the results in key order.
    pub fn map_batches<T: Send>(&self, work: impl Fn(Range<u32>) -> T + Sync + Send) -> Vec<T> {
        self.batches().into_par_iter().map(work).collect()
    }

    /// About `count` keys, evenly spread.
    pub fn sample(&self, count: u32) -> impl Iterator<Item = KeyId> + use<> {
        (0..self.key_count()).step_by((self.key_count() / count).max(1) as usize).map(KeyId)
    }

    /// A stored row as a version.
    #[inline(always)]
    pub fn version(&self, id: RowId) -> Version {
        self.version_of(id, self.rows.get(id))
    }

    #[inline(always)]
    pub fn version_of(&self, id: RowId, row: Row) -> Version {
        Version::new(row.start, self.convention.half_open(row.end), id)
    }

    /// Sets `chain` to the key's versions in the history or its earlier copy, less the unreadable.
    #[inline(always)]
    pub fn chain(&self, key: KeyId, origin: Origin, chain: &mut Vec<Version>) {
        chain.clear();
        for &id in self.index.rows(key) {
            let (chunk, position) = self.rows.locate(id);
            let row = chunk.row(position);
            if chunk.origin == origin && !row.marks.contains(Marks::BAD_DATE) {
                chain.push(self.version_of(id, row));
            }
        }
        Version::sort(chain);
    }

    /// Whether a version only records that its key was deleted.
    #[inline]
    pub fn is_delete_marker(&self, version: &Version) -> bool {
        self.schema.delete_marker().is_some()
            && self.rows.get(version.row).marks.contains(Marks::DELETE)
    }

    /// Whether two rows of one key agree in every tracked column.
    #[inline(always)]
    pub fn same_values(&self, a: RowId, b: RowId) -> bool {
        self.rows.get(a).digest == self.rows.get(b).digest
    }

    /// Whether the values of any of a key's rows pass a test. A partition's text may have been left
    /// in its file, so a row that is stored too is looked at only in the history.
    pub fn any_values(&self, key: KeyId, passes: impl Fn(RowId) -> bool) -> bool {
        let rows = self.index.rows(key).iter().copied();
        if !self.schema.tracks_every_column() {
            return rows.into_iter().any(passes);
        }
        let is_stored = |row: &RowId| self.rows.origin(*row) == Origin::History;
        if rows.clone().filter(is_stored).any(&passes) {
            return true;
        }
        let digest = |row: RowId| self.rows.get(row).digest;
        let mut stored: SmallVec<[u64; 8]> = rows.clone().filter(is_stored).map(digest).collect();
        stored.sort_unstable();
        rows.filter(|row| stored.binary_search(&digest(*row)).is_err()).any(passes)
    }

    /// The tracked columns in which two rows differ, with both values.
    pub fn changes(
        &self,
        a: RowId,
        b: RowId,
    ) -> impl Iterator<Item = (Column, Field<'_>, Field<'_>)> {
        let pairs = record::fields(self.rows.values(a)).zip(record::fields(self.rows.values(b)));
        let is_change = |(column, a, b): &(Column, Field, Field)| {
            a != b && *self.schema.role(*column) == Role::Supplied(OnChange::Tracked)
        };
        self.schema.columns().zip(pairs).map(|(column, (a, b))| (column, a, b)).filter(is_change)
    }

    /// A version's values: its row's, but for the columns that later rows have overwritten.
    pub fn values(&self, version: &Version) -> impl Iterator<Item = Field<'_>> + use<'_> {
        let of = |row: RowId| record::fields(self.rows.values(row));
        let overwriting = |row: RowId| (row != version.row).then(|| of(row));
        let mut latest = overwriting(version.latest);
        let mut latest_while_open = overwriting(version.latest_while_open);
        let version = *version;
        of(version.row).zip(self.schema.roles()).enumerate().map(move |(column, (own, role))| {
            let latest = latest.as_mut().and_then(Iterator::next);
            let latest_while_open = latest_while_open.as_mut().and_then(Iterator::next);
            let value = match role {
                Role::Supplied(OnChange::Overwritten) => latest.unwrap_or(own),
                Role::Supplied(OnChange::OverwrittenWhileOpen) => latest_while_open.unwrap_or(own),
                _ => own,
            };
            let of_row = |row: RowId| move |column: Column| self.rows.field(row, column);
            version.garble.apply(
                Column(column),
                value,
                of_row(version.row),
                of_row(version.latest_while_open),
            )
        })
    }

    /// The columns from the partitions in which two versions differ, with both values.
    pub fn differing(
        &self,
        a: &Version,
        b: &Version,
    ) -> impl Iterator<Item = (Column, Field<'_>, Field<'_>)> + use<'_> {
        let pairs = self.schema.columns().zip(self.values(a).zip(self.values(b)));
        let garbles = [a.garble, b.garble];
        // A hash of garbled values may be that of the true ones, or not.
        let is_unknown = move |column: Column| {
            let is_garbled = || garbles.iter().any(|garble| garble.columns().contains(&column));
            garbles != [Garble::None; 2]
                && ((self.row_hashes.contains(&column) && !is_garbled())
                    || garbles.iter().any(|garble| garble.hides(column)))
        };
        pairs.map(|(column, (a, b))| (column, a, b)).filter(move |(column, a, b)| {
            a != b && self.schema.is_supplied(*column) && !is_unknown(*column)
        })
    }

    /// The columns that a reader would see change between two versions, with both values.
    pub fn shown_changes(
        &self,
        a: &Version,
        b: &Version,
    ) -> impl Iterator<Item = (Column, Field<'_>, Field<'_>)> + use<'_> {
        // A partition's row has nothing in the columns that the partitions do not supply.
        let are_stored =
            [a, b].iter().all(|version| self.rows.origin(version.row) != Origin::Partition);
        let pairs = self.schema.columns().zip(self.values(a).zip(self.values(b)));
        pairs.map(|(column, (a, b))| (column, a, b)).filter(move |(column, a, b)| {
            a != b
                && self.schema.is_shown(*column)
                && !self.row_hashes.contains(column)
                && (are_stored || self.schema.is_supplied(*column))
        })
    }

    /// Whether a row has new values for any of a version's overwritten columns.
    pub fn overwrites(&self, version: &Version, row: RowId) -> bool {
        self.differing(version, &Version { latest: row, latest_while_open: row, ..*version })
            .next()
            .is_some()
    }

    /// Whether two versions of one key agree in every column that the partitions supply.
    #[inline(always)]
    pub fn same_supplied(&self, a: &Version, b: &Version) -> bool {
        self.same_tracked(a, b)
            && (!self.schema.has_untracked() || self.differing(a, b).next().is_none())
    }

    /// As [`Table::same_values`], for versions whose values may be garbled.
    #[inline(always)]
    pub fn same_tracked(&self, a: &Version, b: &Version) -> bool {
        if a.garble == Garble::None && b.garble == Garble::None {
            return self.same_values(a.row, b.row);
        }
        self.same_garbled(a, b)
    }

    #[inline(never)]
    fn same_garbled(&self, a: &Version, b: &Version) -> bool {
        let is_tracked = |column| *self.schema.role(column) == Role::Supplied(OnChange::Tracked);
        !self.differing(a, b).any(|(column, ..)| is_tracked(column))
    }

    /// Whether two stored rows differ in a column that the partitions do not supply.
    pub fn differ_where_not_compared(&self, a: RowId, b: RowId) -> bool {
        let pairs = || record::fields(self.rows.values(a)).zip(record::fields(self.rows.values(b)));
        let is_compared = |role: &Role| !matches!(role, Role::Opaque { .. } | Role::Unknown);
        self.schema.has_not_compared()
            && pairs().zip(self.schema.roles()).any(|((a, b), role)| a != b && !is_compared(role))
    }
}
