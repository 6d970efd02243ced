//! Scans one batch of a columnar file. Where few rows are wanted, only those are printed in full.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow::array::{RecordBatch, UInt32Array};
use bytes::Bytes;

use super::guarded;
use super::print::Printing;
use crate::source::piece::{FileRead, Piece};
use crate::source::scan::{Keep, Scanned};
use crate::source::shape::{Shape, Take};
use crate::source::text::Budget;
use crate::table::{Column, Origin, Original, Role};
use crate::words::Result;

pub struct BatchLoader<'a> {
    read: &'a FileRead<'a>,
    budget: &'a Budget,
    printed_bytes: AtomicU64,
    whole: Arc<(Printing, Shape)>,
    /// Where there is a focus, the shape with only the columns that every row must show.
    narrow: Option<Shape>,
}

impl<'a> BatchLoader<'a> {
    pub fn new(read: &'a FileRead<'a>, budget: &'a Budget) -> Self {
        let (job, shape) = (read.scanner.job, &read.shape);
        let (schema, values) = (&job.schema, job.schema.values.len());
        let has_days =
            read.rows_of.origin != Origin::Partition && !job.convention.start_spelling.has_time();
        let as_days = if has_days { shape.take[values..].to_vec() } else { Vec::new() };
        let printing = Printing { zone: Some(job.convention.zone), as_days };

        let is_needed = |place: usize| {
            place >= values
                || schema.key.contains(&Column(place))
                || matches!(schema.role(Column(place)), Role::Generated(_))
        };
        let narrowed = |(place, take): (usize, &Take)| {
            if is_needed(place) { take.clone() } else { Take::Lacking }
        };
        let is_row_for_row = shape.take.iter().all(|take| !matches!(take, Take::Json { .. }));
        let narrow =
            (read.scanner.has_focus() && read.rows_of.origin == Origin::History && is_row_for_row)
                .then(|| Shape {
                    take: shape.take.iter().enumerate().map(narrowed).collect(),
                    ..shape.clone()
                });
        let whole = Arc::new((printing, shape.clone()));
        BatchLoader { read, budget, printed_bytes: AtomicU64::new(0), whole, narrow }
    }

    pub fn load(&self, batch: RecordBatch) -> Result<Piece> {
        if let Some(narrow) = &self.narrow
            && let Some(piece) = self.load_focused(&batch, narrow)?
        {
            return Ok(piece);
        }
        let (text, lines) = self.print(&batch, &self.whole.1)?;
        let scanned = self.read.scan_records(&text, &lines)?;
        Ok(Piece::held(scanned, text.into(), &self.read.scanner))
    }

    fn print(&self, batch: &RecordBatch, shape: &Shape) -> Result<(Vec<u8>, Vec<u32>)> {
        let (text, lines) = self.whole.0.records(batch, shape)?;
        self.budget
            .allow(self.printed_bytes.fetch_add(text.len() as u64, Relaxed) + text.len() as u64)?;
        Ok((text, lines))
    }

    /// `None` for rows so long that they take several chunks.
    fn load_focused(&self, batch: &RecordBatch, narrow: &Shape) -> Result<Option<Piece>> {
        let (read, (text, lines)) = (self.read, self.print(batch, narrow)?);
        let Scanned { chunks, tally } = read.scan_records(&text, &lines)?;
        let Ok([chosen]) = <[_; 1]>::try_from(chunks) else { return Ok(None) };

        let rows: UInt32Array = chosen.lines.iter().map(|line| line - 1).collect();
        let kept = guarded(|| Ok(arrow::compute::take_record_batch(batch, &rows)?))?;
        let (text, _) = self.print(&kept, &read.shape)?;
        let width = read.shape.record_width();
        let mut chunks = read
            .scanner
            .unfocused()
            .scan_records(&text, width, &chosen.lines, read.rows_of)?
            .chunks;
        let found = chunks.pop().unwrap_or(chosen);
        if !chunks.is_empty() {
            return Ok(None);
        }
        let (whole, batch) = (self.whole.clone(), batch.clone());
        let print_again =
            move |_: Range<usize>| Some(Bytes::from(whole.0.records(&batch, &whole.1).ok()?.0));
        let original = (read.scanner.keep == Keep::Rewritable)
            .then(|| Original::by_lines(Arc::new(print_again)));
        let chunks = vec![(found, Some(text.into()), original)];
        Ok(Some(Piece { chunks, lines: tally.rows, tally, span: Default::default() }))
    }
}
