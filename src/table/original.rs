//! The way back to a chunk's records, where they were left in their file.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use super::{PackedRow, record};

/// Text that is not held is read again so many rows at a time: about what one read of the disk's
/// cache costs anyway.
const ROWS_PER_READ: usize = 128;

/// Gives part of a block's records, unless the file has changed.
pub type Reread = Arc<dyn Fn(Range<usize>) -> Option<Bytes> + Send + Sync>;

#[derive(Clone)]
pub struct Original {
    reread: Reread,
    /// Which part of their block the records are: in bytes, or in rows if they were never printed.
    span: Range<usize>,
    pub(super) places: Places,
    rows_per_read: usize,
    reads: OnceLock<Box<[OnceLock<Read>]>>,
    is_lost: OnceLock<()>,
}

/// Where a chunk's rows are among those records.
#[derive(Clone)]
pub(super) enum Places {
    /// It has them all, and each row knows its offset.
    AsPacked,
    /// Some records were passed over.
    Listed(Vec<u32>),
    /// They have no offsets until they are printed.
    ByLine,
}

/// Some records that have been read again.
#[derive(Clone)]
struct Read {
    text: Bytes,
    /// Where each begins, if the rows do not say.
    bounds: Box<[usize]>,
}

impl Original {
    /// With `in_parts`, a few rows cost less to read again than all.
    pub fn new(reread: Reread, span: Range<usize>, offsets: Vec<u32>, in_parts: bool) -> Original {
        Original {
            reread,
            span,
            places: if offsets.is_empty() { Places::AsPacked } else { Places::Listed(offsets) },
            rows_per_read: if in_parts { ROWS_PER_READ } else { usize::MAX },
            reads: OnceLock::new(),
            is_lost: OnceLock::new(),
        }
    }

    /// For so many rows, of which `print` gives any range as records.
    pub fn unprinted(print: Reread, rows: usize) -> Original {
        Original { places: Places::ByLine, ..Original::new(print, 0..rows, Vec::new(), true) }
    }

    pub(super) fn is_lost(&self) -> bool {
        self.is_lost.get().is_some()
    }

    pub(super) fn whole(&self) -> Option<Bytes> {
        self.read(0..self.span.len())
    }

    /// One record of a chunk that has them all, and holds none.
    pub(super) fn record(&self, packed: &[PackedRow], position: usize) -> Option<&[u8]> {
        let (rows, step) = (packed.len() - 1, self.rows_per_read);
        let reads =
            self.reads.get_or_init(|| (0..rows.div_ceil(step)).map(|_| OnceLock::new()).collect());
        let (read, first) = (&reads[position / step], position / step * step);
        let last = rows.min(first.saturating_add(step));
        if matches!(self.places, Places::ByLine) {
            let Read { text, bounds } = read.get_or_init(|| {
                let text = self.read(first..last).unwrap_or_default();
                Read { bounds: record::bounds(&text).into(), text }
            });
            let &[start, end] = bounds.get(position - first..)?.first_chunk()?;
            return text.get(start..end - 1);
        }
        let offset = |position: usize| packed[position].facts.offset();
        let Read { text, .. } = read.get_or_init(|| Read {
            text: self.read(offset(first)..offset(last)).unwrap_or_default(),
            bounds: Box::default(),
        });
        text.get(offset(position) - offset(first)..offset(position + 1) - 1 - offset(first))
    }

    fn read(&self, part: Range<usize>) -> Option<Bytes> {
        let text = (self.reread)(self.span.start + part.start..self.span.start + part.end);
        if text.is_none() {
            self.is_lost.get_or_init(|| ());
        }
        text
    }
}
