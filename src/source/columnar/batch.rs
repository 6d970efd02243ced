//! Scans one batch of a columnar file, printing only the rows that the command holds.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow::array::{RecordBatch, UInt32Array};

use super::columns::Columns;
use super::decode::guarded;
use super::digest;
use super::group::Batch;
use super::print::{Printing, text_bytes};
use crate::source::cells::Cells;
use crate::source::piece::{FileRead, Piece, Span};
use crate::source::scan::{Found, Keep};
use crate::source::shape::Shape;
use crate::source::text::Budget;
use crate::source::{Tally, limits};
use crate::table::{Column, Facts, Origin, Original, PackedRow, Role, Times};
use crate::words::Result;

pub struct BatchLoader<'a> {
    read: &'a FileRead<'a>,
    budget: &'a Budget,
    text_bytes: AtomicU64,
    whole: Arc<(Printing, Shape)>,
}

/// What a batch shows without its other values: its keys, dates and marks.
struct Outline {
    columns: Columns,
    facts: Vec<Facts>,
    times: Times,
    tally: Tally,
}

impl<'a> BatchLoader<'a> {
    pub fn new(read: &'a FileRead<'a>, budget: &'a Budget) -> Self {
        let (job, shape) = (read.scanner.job, &read.shape);
        let has_days =
            read.rows_of.origin != Origin::Partition && !job.convention.start_spelling.has_time();
        let as_days =
            if has_days { shape.take[job.schema.values.len()..].to_vec() } else { Vec::new() };
        let printing = Printing { zone: Some(job.convention.zone), as_days };
        let whole = Arc::new((printing, shape.clone()));
        BatchLoader { read, budget, text_bytes: AtomicU64::new(0), whole }
    }

    pub fn load(&self, batch: &Batch) -> Result<Piece> {
        let read = self.read;
        if read.scanner.keep == Keep::Unprinted {
            return self.load_unprinted(batch);
        }
        if read.scanner.focus_on(read.rows_of).is_some()
            && read.shape.only_copies()
            && let Some(piece) = self.load_focused(batch)?
        {
            return Ok(piece);
        }
        let (text, lines) = self.print(&batch.values)?;
        let scanned = read.scan_records(&text, &lines)?;
        Ok(Piece::held(scanned, text.into(), &read.scanner))
    }

    fn spend(&self, bytes: u64) -> Result<()> {
        self.budget.allow(self.text_bytes.fetch_add(bytes, Relaxed) + bytes)
    }

    fn print(&self, values: &RecordBatch) -> Result<(Vec<u8>, Vec<u32>)> {
        let (text, lines) = self.whole.0.records(values, &self.whole.1)?;
        self.spend(text.len() as u64)?;
        Ok((text, lines))
    }

    fn outline(&self, values: &RecordBatch) -> Result<Outline> {
        let (read, schema) = (self.read, &self.read.scanner.job.schema);
        let is_needed = |column: Column| {
            column.0 >= schema.values.len()
                || schema.key.contains(&column)
                || matches!(schema.role(column), Role::Generated(_))
        };
        let columns = self.whole.0.columns(values, &read.shape, is_needed)?;
        let (line, mut tally) = (|row: usize| row as u32 + 1, Tally::default());
        let (facts, times) = read.scanner.facts.read(&columns, line, read.rows_of, &mut tally)?;
        Ok(Outline { columns, facts, times, tally })
    }

    /// `None` for rows that cannot be printed, or are so long that they take several chunks.
    fn load_focused(&self, batch: &Batch) -> Result<Option<Piece>> {
        let Outline { columns, facts, times, mut tally } = self.outline(&batch.values)?;
        let FileRead { scanner, rows_of, shape, .. } = self.read;
        let rows =
            scanner.choose(&columns, &facts, &times, *rows_of, &mut tally).unwrap_or_default();

        let lines: Vec<u32> = rows.iter().map(|row| row + 1).collect();
        let rows = UInt32Array::from(rows);
        let kept = guarded(|| Ok(arrow::compute::take_record_batch(&batch.values, &rows)?))?;
        // Printing all its rows gives the error again, with its right line.
        let Ok((text, _)) = self.print(&kept) else { return Ok(None) };
        let scanned =
            scanner.unfocused().scan_records(&text, shape.record_width(), &lines, *rows_of)?;
        let found = match <[Found; 1]>::try_from(scanned.chunks) {
            Ok([only]) => only,
            Err(none) if none.is_empty() => {
                Found::without_text(Vec::new(), Times::default(), columns.keys(&[], 0..0))
            }
            Err(_) => return Ok(None),
        };
        let original = (scanner.keep == Keep::Rewritable).then(|| self.original(batch));
        let chunks = vec![(found, Some(text.into()), original)];
        Ok(Some(Piece { chunks, lines: tally.rows, tally, span: Span::default() }))
    }

    fn load_unprinted(&self, batch: &Batch) -> Result<Piece> {
        let (values, schema) = (&batch.values, &self.read.scanner.job.schema);
        let stored = |column: &Column| Some(values.column(self.read.shape.take[column.0].field()?));
        let all: Vec<Column> = schema.columns().collect();
        // The limits on size are the same for every command.
        match all.iter().filter_map(stored).map(text_bytes).sum::<u64>() {
            bytes if bytes <= limits::ROW_BYTES as u64 => self.spend(bytes)?,
            _ => drop(self.print(values)?),
        }
        let Outline { columns, facts, times, tally } = self.outline(values)?;
        let mut digests = vec![0; values.num_rows()];
        for column in schema.tracked().iter().filter_map(stored) {
            guarded(|| digest::add_column(column, &mut digests))?;
        }
        let rows =
            digests.into_iter().zip(facts).map(|(digest, facts)| PackedRow { digest, facts });
        let found = Found::without_text(rows, times, columns.keys(&schema.key, 0..columns.rows));
        let chunks = vec![(found, None, Some(self.original(batch)))];
        Ok(Piece { chunks, lines: tally.rows, tally, span: Span::default() })
    }

    fn original(&self, batch: &Batch) -> Original {
        let (whole, decode) = (self.whole.clone(), batch.again());
        let print = move |rows: Range<usize>| {
            let values = decode()?.slice(rows.start, rows.len());
            Some(whole.0.records(&values, &whole.1).ok()?.0.into())
        };
        Original::unprinted(Arc::new(print), batch.values.num_rows())
    }
}
