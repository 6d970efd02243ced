//! The rows of a table, each found by its id.

use std::fmt;

use super::record::{self, Field};
use super::{Chunk, Column, Key, Row};

/// A chunk's number and a position in it. Stored rows come first, then partitions by day.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowId(pub(super) u32);

impl RowId {
    pub(super) const BITS: u32 = 13;

    #[inline]
    pub fn new(chunk: usize, position: usize) -> RowId {
        RowId((chunk << Self::BITS | position) as u32)
    }

    #[inline]
    pub fn chunk(self) -> usize {
        self.split().0
    }

    pub fn position(self) -> usize {
        self.split().1
    }

    #[inline]
    fn split(self) -> (usize, usize) {
        ((self.0 >> Self::BITS) as usize, self.0 as usize % Chunk::CAPACITY)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    History,
    /// An earlier whole copy of the history.
    Copy,
    Partition,
}

/// Where a row was read.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The file, relative to the table's folder.
    pub file: String,
    /// The line, or the row's number in a columnar file.
    pub line: u64,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[derive(Default)]
pub struct Rows {
    pub chunks: Vec<Chunk>,
}

impl Rows {
    #[inline(always)]
    pub fn locate(&self, id: RowId) -> (&Chunk, usize) {
        let (chunk, position) = id.split();
        (&self.chunks[chunk], position)
    }

    pub fn count(&self, origin: Origin) -> usize {
        self.of(origin).map(Chunk::len).sum()
    }

    pub fn of(&self, origin: Origin) -> impl Iterator<Item = &Chunk> {
        self.chunks.iter().filter(move |chunk| chunk.origin == origin)
    }

    /// The rows of one origin, in the order they were read.
    pub fn all(&self, origin: Origin) -> impl Iterator<Item = Row> {
        self.of(origin).flat_map(Chunk::rows)
    }

    #[inline(always)]
    pub fn get(&self, id: RowId) -> Row {
        let (chunk, position) = self.locate(id);
        chunk.row(position)
    }

    #[inline(always)]
    pub fn origin(&self, id: RowId) -> Origin {
        self.locate(id).0.origin
    }

    #[inline(always)]
    pub fn key(&self, id: RowId) -> Key<'_> {
        let (chunk, position) = self.locate(id);
        chunk.keys.get(position)
    }

    /// The row's value columns.
    #[inline(always)]
    pub fn values(&self, id: RowId) -> &[u8] {
        let (chunk, position) = self.locate(id);
        chunk.values(position)
    }

    /// The whole row.
    #[inline(always)]
    pub fn record(&self, id: RowId) -> &[u8] {
        let (chunk, position) = self.locate(id);
        chunk.record(position)
    }

    pub fn field(&self, id: RowId, column: Column) -> Field<'_> {
        record::fields(self.record(id)).nth(column.0).unwrap_or_default()
    }

    pub fn line(&self, id: RowId) -> u64 {
        let (chunk, position) = self.locate(id);
        chunk.line(position)
    }

    pub fn place(&self, id: RowId) -> Place {
        Place { file: self.locate(id).0.file.to_string(), line: self.line(id) }
    }

    /// A file that changed before its text could be read again.
    pub fn lost_file(&self) -> Option<&str> {
        self.chunks.iter().find(|chunk| chunk.is_lost()).map(|chunk| &*chunk.file)
    }

    /// Asks for rows ahead of their use. The processor drops such hints if many come at once.
    #[inline(always)]
    pub fn warm(&self, ids: &[RowId]) {
        for &id in ids {
            let (chunk, position) = self.locate(id);
            chunk.warm(position);
        }
    }

    /// As [`Rows::warm`], for a row's text.
    #[inline(always)]
    pub fn warm_text(&self, id: RowId) {
        let (chunk, position) = self.locate(id);
        chunk.warm_text(position);
    }

    /// As [`Rows::warm`], for the rows' keys.
    #[inline]
    pub fn warm_keys(&self, ids: impl Iterator<Item = RowId> + Clone) {
        let located = ids.map(|id| self.locate(id));
        located.clone().for_each(|(chunk, position)| chunk.keys.warm_bounds(position));
        located.for_each(|(chunk, position)| chunk.keys.warm(position));
    }
}
