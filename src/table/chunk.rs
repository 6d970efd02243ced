//! Neighbouring rows of one file: their facts, their keys and their text.

use std::ops::Range;

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use prefetch_index::prefetch_index;

use super::{Keys, Origin, PackedRow, Row, RowId, Times, record};

/// Text that is not held is read again so many rows at a time: about what one read of the disk's
/// cache costs anyway.
const ROWS_PER_READ: usize = 128;

/// What is needed for each row comes first, within one cache line.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Chunk {
    /// One more than there are rows: the last says where the text ends.
    pub packed: Box<[PackedRow]>,
    pub times: Times,
    pub origin: Origin,
    /// How many fields a record has after its value columns.
    pub tail: u32,
    /// How many cache lines of a row's text are worth asking for.
    pub lines_per_row: u8,
    /// The rows' records, one after another, unless they were left in their file.
    pub held: Option<Bytes>,
    pub keys: Keys,
    pub file: Arc<str>,
    pub lines_before: u64,
    /// Each row's line after those; none if they follow one another from the first on.
    pub lines: Vec<u32>,
    /// The records from which its rows were taken, if they are not all held.
    pub original: Option<Original>,
}

/// Gives part of a block's records, unless the file has changed.
pub type Reread = Arc<dyn Fn(Range<usize>) -> Option<Bytes> + Send + Sync>;

/// A way back to a chunk's records.
#[derive(Clone)]
pub struct Original {
    reread: Reread,
    /// Where they are in their block.
    span: Range<usize>,
    /// Where each row is in them, if some records were passed over.
    offsets: Vec<u32>,
    /// Whether rows are found by counting lines instead.
    is_by_lines: bool,
    rows_per_read: usize,
    reads: OnceLock<Box<[OnceLock<Bytes>]>>,
    is_lost: OnceLock<()>,
}

impl Original {
    /// With `in_parts`, a few rows cost less to read again than all.
    pub fn new(reread: Reread, span: Range<usize>, offsets: Vec<u32>, in_parts: bool) -> Original {
        let rows_per_read = if in_parts { ROWS_PER_READ } else { Chunk::CAPACITY };
        let (reads, is_lost) = Default::default();
        Original { reread, span, offsets, is_by_lines: false, rows_per_read, reads, is_lost }
    }

    /// For records that were never printed, and which `print` gives all at once.
    pub fn by_lines(print: Reread) -> Original {
        Original { is_by_lines: true, ..Original::new(print, 0..0, Vec::new(), false) }
    }

    fn read(&self, part: Range<usize>) -> Option<Bytes> {
        let text = (self.reread)(self.span.start + part.start..self.span.start + part.end);
        if text.is_none() {
            self.is_lost.get_or_init(|| ());
        }
        text
    }
}

impl Chunk {
    pub const CAPACITY: usize = 1 << RowId::BITS;
    pub const MOST: usize = 1 << (32 - RowId::BITS);

    /// For rows of so many bytes in all. After its first few lines, the processor follows a long
    /// row by itself.
    pub fn lines_per_row(bytes: usize, rows: usize) -> u8 {
        ((bytes / rows.max(1) + 56) / 64 + 1).min(8) as u8
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.packed.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn row(&self, position: usize) -> Row {
        self.unpack(self.packed[position])
    }

    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = Row> + Clone {
        self.packed[..self.len()].iter().map(|packed| self.unpack(*packed))
    }

    #[inline(always)]
    fn unpack(&self, PackedRow { digest, facts }: PackedRow) -> Row {
        let [start, end] = self.times.unpack(facts);
        Row { start, end, digest, marks: facts.marks() }
    }

    /// Where the records of these rows are, with their newlines.
    #[inline(always)]
    fn span(&self, rows: Range<usize>) -> Range<usize> {
        self.packed[rows.start].facts.offset()..self.packed[rows.end].facts.offset()
    }

    /// A whole row. It is empty if its file changed before it could be read again.
    #[inline(always)]
    pub fn record(&self, position: usize) -> &[u8] {
        let Some(text) = &self.held else { return self.read_again(position).unwrap_or_default() };
        let span = self.span(position..position + 1);
        &text[span.start..span.end - 1]
    }

    #[inline(always)]
    pub fn values(&self, position: usize) -> &[u8] {
        record::without_last(self.record(position), self.tail as usize)
    }

    /// The length of [`Chunk::values`], without reading the text again if that can be spared.
    #[inline]
    pub fn value_bytes(&self, position: usize) -> usize {
        match self.tail {
            0 => self.span(position..position + 1).len() - 1,
            _ => self.values(position).len(),
        }
    }

    #[inline(never)]
    fn read_again(&self, position: usize) -> Option<&[u8]> {
        let original = self.original.as_ref()?;
        let step = original.rows_per_read;
        let reads = original
            .reads
            .get_or_init(|| (0..self.len().div_ceil(step)).map(|_| OnceLock::new()).collect());
        let first = position / step * step;
        let part = self.span(first..self.len().min(first + step));
        let text =
            reads[position / step].get_or_init(|| original.read(part.clone()).unwrap_or_default());
        let own = self.span(position..position + 1);
        text.get(own.start - part.start..own.end - 1 - part.start)
    }

    /// All its records, with those that were passed over, if they can still be read.
    pub fn whole(&self) -> Option<Bytes> {
        match &self.original {
            Some(original) => original.read(0..original.span.len()),
            None => self.held.clone(),
        }
    }

    /// Where each row begins in [`Chunk::whole`].
    pub fn offsets_in(&self, whole: &[u8]) -> Vec<usize> {
        match &self.original {
            Some(original) if original.is_by_lines => {
                let mut next = 0;
                let start = |record: &[u8]| {
                    next += record.len() + 1;
                    next - record.len() - 1
                };
                let starts: Vec<usize> = record::records(whole).map(start).collect();
                self.lines.iter().map(|&line| starts[line as usize - 1]).collect()
            }
            Some(original) if !original.offsets.is_empty() => {
                original.offsets.iter().map(|&at| at as usize).collect()
            }
            _ => self.packed.iter().map(|row| row.facts.offset()).collect(),
        }
    }

    /// Whether its file changed before its text could be read again.
    pub fn is_lost(&self) -> bool {
        self.original.as_ref().is_some_and(|original| original.is_lost.get().is_some())
    }

    pub fn line(&self, position: usize) -> u64 {
        let own = self.lines.get(position).map_or(position as u64 + 1, |line| u64::from(*line));
        self.lines_before + own
    }

    /// Asks for a row ahead of its use.
    #[inline(always)]
    pub fn warm(&self, position: usize) {
        prefetch_index(&self.packed, position);
        if !self.times.0.is_empty() {
            prefetch_index(&self.times.0, position);
        }
    }

    /// Asks for the text of a row ahead of its use.
    #[inline(always)]
    pub fn warm_text(&self, position: usize) {
        let Some(text) = &self.held else { return };
        // The next row's facts may be on a line that has not come yet, so its length is guessed.
        let start = self.packed[position].facts.offset();
        prefetch_index(&self.packed, position + 1);
        for line in 0..self.lines_per_row {
            prefetch_index(text, start + 64 * usize::from(line));
        }
    }
}
