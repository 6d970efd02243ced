//! Neighbouring rows of one file: their facts, their keys and their text.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use prefetch_index::prefetch_index;

use super::original::Places;
use super::{Keys, Origin, Original, PackedRow, Row, RowId, Times, record};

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
        match self.span(position..position + 1).len() {
            bytes @ 1.. if self.tail == 0 => bytes - 1,
            _ => self.values(position).len(),
        }
    }

    #[inline(never)]
    fn read_again(&self, position: usize) -> Option<&[u8]> {
        self.original.as_ref()?.record(&self.packed, position)
    }

    /// All its records, with those that were passed over, if they can still be read.
    pub fn whole(&self) -> Option<Bytes> {
        match &self.original {
            Some(original) => original.whole(),
            None => self.held.clone(),
        }
    }

    /// Where each row begins in [`Chunk::whole`].
    pub fn offsets_in(&self, whole: &[u8]) -> Vec<usize> {
        match self.original.as_ref().map(|original| &original.places) {
            Some(Places::ByLine) => {
                let starts = record::bounds(whole);
                let line = |position: usize| (self.line(position) - self.lines_before) as usize;
                (0..self.len()).map(|position| starts[line(position) - 1]).collect()
            }
            Some(Places::Listed(offsets)) => offsets.iter().map(|&at| at as usize).collect(),
            Some(Places::AsPacked) | None => {
                self.packed.iter().map(|row| row.facts.offset()).collect()
            }
        }
    }

    /// Whether its file changed before its text could be read again.
    pub fn is_lost(&self) -> bool {
        self.original.as_ref().is_some_and(Original::is_lost)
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
