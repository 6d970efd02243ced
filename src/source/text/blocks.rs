//! Loads a text file in parallel, a block at a time.
//!
//! Blocks are cut at newlines without knowing whether those are within quotes. A block that turns
//! out to end within quotes is joined to those after it and read again, so the cut is never
//! trusted.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use rayon::prelude::*;

use super::TextFile;
use super::fit::{self, BadRows};
use super::split::{Stop, Syntax};
use crate::source::content::{Content, Reader};
use crate::source::dates::Oddity;
use crate::source::limits;
use crate::source::piece::{Again, FileRead, Piece, Span};
use crate::source::shape::Shape;

use crate::words::{Ask, Error, source as say};

/// A block and its separators fit in a core's own cache. With its slack and the allocator's header
/// it stays under 256 KiB, past which it would take a quarter more.
pub(super) const BLOCK_BYTES: u64 = 249 << 10;
const SLACK_BYTES: u64 = 2 << 10;

/// The lines that begin within `range`, each with its newline, and where in the file they are.
/// The first row is at `body`.
pub(super) fn lines_within(
    reader: &Reader,
    body: u64,
    range: Range<u64>,
) -> Result<(Bytes, Option<Range<u64>>), Error> {
    let size = reader.len();
    let from = range.start - u64::from(range.start > body);
    let own = (range.end.min(size) - from) as usize;
    let mut slack = SLACK_BYTES;
    loop {
        let bytes = reader.read(from..range.end + slack)?;
        let after_newline =
            |at: usize| memchr::memchr(b'\n', &bytes[at..]).map(|found| at + found + 1);
        let start = if from < range.start { after_newline(0) } else { Some(0) };
        let Some(start) = start.filter(|start| *start < own) else {
            return Ok((Bytes::new(), None));
        };
        let first = from + start as u64;
        match after_newline(own - 1) {
            Some(end) => return Ok((bytes.slice(start..end), Some(first..from + end as u64))),
            None if range.end + slack >= size => {
                return Ok(([&bytes[start..], b"\n"].concat().into(), Some(first..size)));
            }
            None if slack > limits::ROW_BYTES as u64 => {
                let line = memchr::memchr_iter(b'\n', &bytes[start..]).count() + 1;
                return Err(say::row_too_long(limits::ROW_BYTES >> 20).on_line(line as u64));
            }
            None => slack = (slack * 16).min(limits::ROW_BYTES as u64 + 1),
        }
    }
}

/// What it takes to turn a range of the file into records, now or again later.
struct Blocks {
    content: Content,
    body: u64,
    syntax: Syntax,
    shape: Shape,
}

impl TextFile {
    pub(super) fn load_blocks(&self, read: &FileRead, syntax: &Syntax) -> Result<Vec<Piece>, Stop> {
        let (body, size, reader) =
            (self.preamble.len() as u64, self.content.len(), self.content.reader()?);
        let blocks = Arc::new(Blocks {
            content: self.content.clone(),
            body,
            syntax: syntax.clone(),
            shape: read.shape.clone(),
        });
        // A small table is still shared among the cores.
        let step = (read.total_size / 16).clamp(BLOCK_BYTES / 8, BLOCK_BYTES);
        let starts: Vec<u64> = (body..size).step_by(step as usize).collect();
        let piece =
            |start: u64, count: u64| blocks.piece(read, &reader, start..start + count * step);
        let attempts: Vec<_> =
            starts.par_iter().with_max_len(8).map(|&start| piece(start, 1)).collect();

        let (mut pieces, mut lines_before, mut next) = (Vec::new(), self.preamble_lines(), body);
        for (start, mut result) in starts.into_iter().zip(attempts) {
            if start < next {
                continue;
            }
            let mut count = 1;
            while let Err(Stop::OpenQuote(line)) = result {
                if start + count * step >= size || count * step > limits::ROW_BYTES as u64 {
                    result = Err(say::unclosed_quote().on_line(line).into());
                    break;
                }
                count += count.div_ceil(4);
                result = piece(start, count);
            }
            let mut piece = result.map_err(|stop| match stop {
                Stop::Failed(error) => error.after_lines(lines_before).into(),
                other => other,
            })?;
            piece.span.lines_before = lines_before;
            (lines_before, next) = (lines_before + piece.lines, start + count * step);
            pieces.push(piece);
        }
        reader.refuse_if_changed()?;
        Ok(pieces)
    }
}

impl Blocks {
    fn piece(
        self: &Arc<Self>,
        read: &FileRead,
        reader: &Reader,
        range: Range<u64>,
    ) -> Result<Piece, Stop> {
        read.progress.advance(range.end.min(self.content.len()) - range.start)?;
        let (raw, place) = lines_within(reader, self.body, range.clone())?;
        if let Err(error) = simdutf8::compat::from_utf8(&raw) {
            let line = memchr::memchr_iter(b'\n', &raw[..error.valid_up_to()]).count() + 1;
            return Err(say::not_in_encoding("UTF-8")
                .asking(Ask::Encoding)
                .on_line(line as u64)
                .into());
        }
        let may_stand = self.syntax.lines_may_be_records(&raw)
            && self.shape.takes_rows_whole()
            && raw.len() <= limits::ROW_BYTES;
        let as_it_stands =
            if may_stand { read.scan_lines(&raw, &self.syntax.header)? } else { None };
        let is_plain = as_it_stands.is_some();
        let (text, scanned, lines) = match as_it_stands {
            Some(scanned) => {
                let lines = scanned.tally.rows;
                (raw, scanned, lines)
            }
            None => {
                let fitted = fit::fit(&raw, &self.syntax, &self.shape, BadRows::Refuse)?;
                let mut scanned = read.scan_records(&fitted.text, &fitted.lines)?;
                if fitted.dropped_fields {
                    Oddity::note(&mut scanned.tally.dropped_fields, 1, b"");
                }
                (fitted.text.into(), scanned, fitted.lines_read.into())
            }
        };
        let blocks = self.clone();
        // The file's last line may have been given its newline, which the file does not have.
        let is_in_file =
            |place: &Range<u64>| is_plain && place.end - place.start == text.len() as u64;
        let again = match place.clone().filter(is_in_file) {
            Some(Range { start, .. }) => {
                let in_file =
                    move |part: Range<usize>| start + part.start as u64..start + part.end as u64;
                Again::InParts(Arc::new(move |part| blocks.content.read(in_file(part)).ok()))
            }
            None => Again::Whole(Arc::new(move |part| {
                let records = blocks.records_again(range.clone(), is_plain)?;
                (part.end <= records.len()).then(|| records.slice(part))
            })),
        };
        let span = Span { end: place.map(|place| place.end), lines_before: 0, is_plain };
        Ok(Piece { lines, span, ..Piece::new(scanned, text, read.scanner.keep, again) })
    }

    fn records_again(&self, range: Range<u64>, is_plain: bool) -> Option<Bytes> {
        let reader = self.content.reader().ok()?;
        let (raw, _) = lines_within(&reader, self.body, range).ok()?;
        reader.refuse_if_changed().ok()?;
        if is_plain {
            Some(raw)
        } else {
            Some(fit::fit(&raw, &self.syntax, &self.shape, BadRows::Refuse).ok()?.text.into())
        }
    }
}
