//! A block of a file once it is scanned, and what is kept of its text.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::row_facts::RowsOf;
use super::scan::{Found, Keep, Scanned, Scanner};
use super::shape::Shape;
use super::{Input, Progress, Tally};
use crate::table::{Original, Reread};
use crate::words::Result;

/// A file, and what its rows are.
pub struct FileRead<'a> {
    pub(super) input: &'a Input,
    pub(super) shape: Shape,
    pub(super) rows_of: RowsOf,
    pub(super) scanner: Scanner<'a>,
    pub(super) progress: &'a Progress,
    /// The size of all the files that are read with it.
    pub(super) total_size: u64,
}

impl FileRead<'_> {
    /// Scans a file's own lines. `None` if they are not all records as they stand.
    pub(super) fn scan_lines(&self, text: &[u8], header: &[u8]) -> Result<Option<Scanned>> {
        self.scanner.scan_lines(text, self.shape.width, header, self.rows_of)
    }

    pub(super) fn scan_records(&self, text: &[u8], lines: &[u32]) -> Result<Scanned> {
        self.scanner.scan_records(text, self.shape.record_width(), lines, self.rows_of)
    }
}

/// Where a block of a text file is. It begins where the one before it ends.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    /// None if no line begins in it.
    pub end: Option<u64>,
    pub lines_before: u64,
    /// Whether each of its lines is a record as it stands.
    pub is_plain: bool,
}

/// One block of a file, scanned.
pub struct Piece {
    /// Each with the text that is held of it, and the way back to the rest.
    pub(super) chunks: Vec<(Found, Option<Bytes>, Option<Original>)>,
    pub(super) tally: Tally,
    pub(super) lines: u64,
    pub(super) span: Span,
}

/// How a block's records can be had again.
pub enum Again {
    /// Any part of them, for little.
    InParts(Reread),
    /// Only by reading and fitting the whole block.
    Whole(Reread),
    Never,
}

impl Piece {
    /// For records that cannot be read again.
    pub(super) fn held(scanned: Scanned, text: Bytes, scanner: &Scanner) -> Piece {
        Piece::new(scanned, text, scanner.keep, Again::Never)
    }

    pub(super) fn new(scanned: Scanned, text: Bytes, keep: Keep, again: Again) -> Piece {
        let (reread, in_parts) = match (again, keep) {
            (Again::InParts(reread), Keep::Rewritable | Keep::Costly | Keep::OnDemand) => {
                (Some(reread), true)
            }
            (Again::Whole(reread), Keep::OnDemand) => (Some(reread), false),
            (_, Keep::Rewritable) => {
                let text = text.clone();
                (Some(Arc::new(move |part: Range<usize>| Some(text.slice(part))) as Reread), true)
            }
            _ => (None, false),
        };
        let with_text = |mut found: Found| {
            let (span, offsets) = (found.span.clone(), std::mem::take(&mut found.offsets));
            let excerpt = found.excerpt.take();
            let held = excerpt.or_else(|| reread.is_none().then(|| text.slice(span.clone())));
            let original =
                reread.clone().map(|reread| Original::new(reread, span, offsets, in_parts));
            (found, held, original)
        };
        let chunks = scanned.chunks.into_iter().map(with_text).collect();
        Piece { chunks, lines: scanned.tally.rows, tally: scanned.tally, span: Span::default() }
    }
}
