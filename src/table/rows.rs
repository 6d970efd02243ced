//! The rows of a table: ranges of bytes in blocks of text, and the few facts every job needs.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use prefetch_index::prefetch_index;

use super::record::{self, Field};
use super::{Column, Instant, Key};

/// A chunk's number and a position in it. Stored rows come first, then partitions by day.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowId(pub(super) u32);

impl RowId {
    const BITS: u32 = 13;

    pub fn new(chunk: usize, position: usize) -> RowId {
        RowId((chunk << Self::BITS | position) as u32)
    }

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

bitflags::bitflags! {
    /// What was noticed about a row as it was read.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u8 {
        const BAD_DATE = 1;
        const FLAG_MISMATCH = 2;
        /// The row says that its key is deleted.
        const DELETE = 4;
        /// The creation guard leaves the row out of its day.
        const LEFT_OUT = 8;
        /// The job's filter leaves the row out, as if its partition did not have it.
        const FILTERED = 16;
        /// Its file lacks a column that the job takes, so a NULL in it may be no NULL.
        const LACKS_COLUMN = 32;
    }
}

/// Rows are met in key order, which is no order in memory, so each is kept within one cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub struct Row {
    /// A stored row's start; the day or hour that a partition is named for, on no zone's clock.
    pub start: Instant,
    /// A stored row's end as written; the time that a partition's row gives for itself.
    pub end: Instant,
    /// A hash of the tracked values. It is only ever compared among the rows of one key.
    pub digest: u64,
    pub offset: u32,
    /// The length of the value columns, above the marks.
    len_and_marks: u32,
}

impl Row {
    #[inline]
    pub fn new(
        start: Instant,
        end: Instant,
        marks: Marks,
        digest: u64,
        offset: usize,
        len: usize,
    ) -> Row {
        Row {
            start,
            end,
            digest,
            offset: offset as u32,
            len_and_marks: (len as u32) << 8 | u32::from(marks.bits()),
        }
    }

    #[inline]
    pub fn marks(&self) -> Marks {
        Marks::from_bits_retain(self.len_and_marks as u8)
    }

    /// The length of its value columns.
    #[inline]
    pub fn value_bytes(&self) -> usize {
        (self.len_and_marks >> 8) as usize
    }
}

/// The keys of a chunk's rows, end to end.
#[derive(Clone, Debug, Default)]
pub struct Keys {
    pub bytes: Vec<u8>,
    /// Where each begins, and last where they end.
    pub bounds: Vec<u32>,
}

impl Keys {
    pub fn with_room(count: usize, bytes: usize) -> Keys {
        let mut bounds = Vec::with_capacity(count + 1);
        bounds.push(0);
        Keys { bytes: Vec::with_capacity(bytes + 16), bounds }
    }

    /// Adds the first `len` bytes of `from`.
    #[inline(always)]
    pub fn push(&mut self, from: &[u8], len: usize) {
        record::push_start_of(&mut self.bytes, from, len);
        self.bounds.push(self.bytes.len() as u32);
    }

    #[inline]
    pub fn get(&self, position: usize) -> Key<'_> {
        Key(&self.bytes[self.bounds[position] as usize..self.bounds[position + 1] as usize])
    }

    pub fn iter(&self) -> impl Iterator<Item = Key<'_>> + Clone {
        self.bounds.windows(2).map(|pair| Key(&self.bytes[pair[0] as usize..pair[1] as usize]))
    }
}

type Reload = Box<dyn Fn() -> Option<Bytes> + Send + Sync>;

/// Records, held or else read again when first needed.
pub struct Block {
    text: OnceLock<Bytes>,
    reload: Option<Reload>,
    lost: AtomicBool,
}

impl Block {
    pub fn held(text: Bytes) -> Block {
        Block { text: text.into(), reload: None, lost: false.into() }
    }

    /// Holds some of a block's records.
    pub fn excerpt(text: Bytes, reload: Reload) -> Block {
        Block { text: text.into(), reload: Some(reload), lost: false.into() }
    }

    /// All its records, if they can still be read.
    pub fn whole(&self) -> Option<Bytes> {
        let whole =
            self.reload.as_ref().map_or_else(|| Some(self.text().clone()), |reload| reload());
        self.lost.fetch_or(whole.is_none(), Relaxed);
        whole
    }

    pub fn on_demand(reload: Reload) -> Block {
        Block { text: OnceLock::new(), reload: Some(reload), lost: false.into() }
    }

    #[inline]
    pub fn text(&self) -> &Bytes {
        self.text.get_or_init(|| {
            let text = self.reload.as_ref().and_then(|reload| reload());
            self.lost.store(text.is_none(), Relaxed);
            text.unwrap_or_default()
        })
    }
}

/// Neighbouring rows of one file.
pub struct Chunk {
    pub origin: Origin,
    pub file: Arc<str>,
    pub lines_before: u64,
    pub block: Arc<Block>,
    /// The part of the block that this chunk speaks for, rows that were passed over included.
    pub span: std::ops::Range<usize>,
    /// Where each row is in the whole block, where only an excerpt may be held.
    pub offsets: Vec<u32>,
    pub keys: Keys,
    pub rows: Vec<Row>,
    /// Each row's line in the block; none if they are the block's lines from the first on.
    pub lines: Vec<u32>,
}

impl Chunk {
    pub const CAPACITY: usize = 1 << RowId::BITS;
    pub const MOST: usize = 1 << (32 - RowId::BITS);
}

/// Where a row was read.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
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
    #[inline]
    pub(super) fn locate(&self, id: RowId) -> (&Chunk, usize) {
        let (chunk, position) = id.split();
        (&self.chunks[chunk], position)
    }

    pub fn count(&self, origin: Origin) -> usize {
        self.of(origin).map(|chunk| chunk.rows.len()).sum()
    }

    pub fn of(&self, origin: Origin) -> impl Iterator<Item = &Chunk> {
        self.chunks.iter().filter(move |chunk| chunk.origin == origin)
    }

    #[inline]
    pub fn get(&self, id: RowId) -> &Row {
        let (chunk, position) = self.locate(id);
        &chunk.rows[position]
    }

    #[inline]
    pub fn origin(&self, id: RowId) -> Origin {
        self.locate(id).0.origin
    }

    #[inline]
    pub fn key(&self, id: RowId) -> Key<'_> {
        let (chunk, position) = self.locate(id);
        chunk.keys.get(position)
    }

    /// The text from the row's start to its block's end, and the length of its value columns.
    #[inline]
    fn text(&self, id: RowId) -> (&[u8], usize) {
        let (chunk, position) = self.locate(id);
        let row = &chunk.rows[position];
        let text = chunk.block.text().get(row.offset as usize..).unwrap_or_default();
        (text, text.len().min(row.value_bytes()))
    }

    /// The row's value columns.
    #[inline]
    pub fn values(&self, id: RowId) -> &[u8] {
        let (text, len) = self.text(id);
        &text[..len]
    }

    /// The whole row.
    #[inline]
    pub fn record(&self, id: RowId) -> &[u8] {
        let (text, len) = self.text(id);
        &text[..len + record::length(&text[len..])]
    }

    pub fn field(&self, id: RowId, column: Column) -> Field<'_> {
        record::fields(self.record(id)).nth(column.0).unwrap_or_default()
    }

    pub fn line(&self, id: RowId) -> u64 {
        let (chunk, position) = self.locate(id);
        chunk.lines_before
            + chunk.lines.get(position).map_or(position as u64 + 1, |line| u64::from(*line))
    }

    pub fn place(&self, id: RowId) -> Place {
        Place { file: self.locate(id).0.file.to_string(), line: self.line(id) }
    }

    /// A file that changed before its text could be read again.
    pub fn lost_file(&self) -> Option<&str> {
        self.chunks.iter().find(|chunk| chunk.block.lost.load(Relaxed)).map(|chunk| &*chunk.file)
    }

    /// Asks for rows ahead of their use. Asked for together, their cache misses overlap.
    #[inline]
    pub fn warm(&self, ids: &[RowId]) {
        for &id in ids {
            let (chunk, position) = self.locate(id);
            prefetch_index(&chunk.rows, position);
        }
    }

    /// As [`Rows::warm`], for a row's text.
    #[inline]
    pub fn warm_text(&self, id: RowId) {
        let (text, len) = self.text(id);
        // Its start, its middle, and as far as the search for its newline reads.
        [0, len / 2 + 16, len + 32].into_iter().for_each(|at| prefetch_index(text, at));
    }

    /// As [`Rows::warm`], for the rows' keys.
    pub fn warm_keys(&self, ids: impl Iterator<Item = RowId> + Clone) {
        let located = ids.map(|id| self.locate(id));
        located.clone().for_each(|(chunk, position)| prefetch_index(&chunk.keys.bounds, position));
        for (Chunk { keys, .. }, position) in located {
            keys.bounds[position..position + 2]
                .iter()
                .for_each(|&at| prefetch_index(&keys.bytes, at as usize));
        }
    }
}
