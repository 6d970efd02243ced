//! Reads Parquet and ORC, through Arrow, into records.

mod print;

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, Field, Schema, TimeUnit};
use bytes::Bytes;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::file::reader::ChunkReader;
use rayon::prelude::*;

use self::print::Printing;
use super::content::Content;
use super::load::{FileRead, Piece, Span};
use super::shape::{Shape, Take};
use super::text::Budget;
use super::{Head, Options, Pick, Source};
use crate::table::{Block, Origin, Row, Zone, record};
use crate::words::{Result, source as say};

const BATCH_ROWS: usize = 4096;

#[derive(Clone, Copy, Debug)]
enum Columnar {
    Parquet,
    Orc,
}

impl Columnar {
    /// Hive's files have no extension, so the bytes decide.
    fn recognise(head: &[u8]) -> Option<Columnar> {
        let is_binary = || {
            head.iter().take(200).any(|byte| *byte == 0 || (2..9).contains(byte)) || head.len() < 5
        };
        match head {
            [b'P', b'A', b'R', b'1', ..] if is_binary() => Some(Columnar::Parquet),
            [b'O', b'R', b'C', ..] if is_binary() => Some(Columnar::Orc),
            _ => None,
        }
    }
}

thread_local!(static GUARDING: Cell<bool> = const { Cell::new(false) });

/// Whether a panic on this thread is about to be reported as a corrupt file.
pub fn is_guarding() -> bool {
    GUARDING.get()
}

/// The decoders index by lengths that they read from the file, and panic when those are damaged.
fn guarded<T>(decode: impl FnOnce() -> Decoded<T>) -> Result<T> {
    GUARDING.set(true);
    let result = catch_unwind(AssertUnwindSafe(decode));
    GUARDING.set(false);
    result.unwrap_or_else(|_| Err("impossible lengths".into())).map_err(say::corrupt)
}

type Decoded<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Batches =
    Box<dyn Iterator<Item = std::result::Result<RecordBatch, arrow::error::ArrowError>> + Send>;

struct Opened {
    schema: Arc<Schema>,
    rows: u64,
    batches: Batches,
}

impl Iterator for Opened {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = guarded(|| Ok(self.batches.next().transpose()?));
        if batch.is_err() {
            self.batches = Box::new(std::iter::empty());
        }
        batch.transpose()
    }
}

fn open(format: Columnar, content: &Content, batch_rows: usize) -> Result<Opened> {
    let file = |path| std::fs::File::open(path);
    guarded(|| match (format, content) {
        (Columnar::Parquet, Content::Disk { path, .. }) => parquet(|| Ok(file(path)?), batch_rows),
        (Columnar::Parquet, Content::Memory(bytes)) => parquet(|| Ok(bytes.clone()), batch_rows),
        (Columnar::Orc, Content::Disk { path, .. }) => orc(file(path)?, batch_rows),
        (Columnar::Orc, Content::Memory(bytes)) => orc(bytes.clone(), batch_rows),
    })
}

fn parquet<R: ChunkReader + 'static>(
    source: impl Fn() -> Decoded<R>,
    batch_rows: usize,
) -> Decoded<Opened> {
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let mut builder =
        ParquetRecordBatchReaderBuilder::try_new_with_options(source()?, options.clone())?;
    let is_int96 = |name: &str| {
        builder.parquet_schema().columns().iter().any(|column| {
            column.path().parts() == [name] && column.physical_type() == parquet::basic::Type::INT96
        })
    };
    if builder.schema().fields().iter().any(|field| is_int96(field.name())) {
        // INT96 is an instant, and in nanoseconds 9999-12-31 would wrap round to 1816.
        let instant = DataType::Timestamp(TimeUnit::Microsecond, Some("+00:00".into()));
        let retype = |field: &Arc<Field>| {
            if is_int96(field.name()) {
                Field::clone(field).with_data_type(instant.clone())
            } else {
                Field::clone(field)
            }
        };
        let schema = Schema::new(builder.schema().fields().iter().map(retype).collect::<Vec<_>>());
        builder = ParquetRecordBatchReaderBuilder::try_new_with_options(
            source()?,
            options.with_schema(schema.into()),
        )?;
    }
    let (schema, rows) =
        (builder.schema().clone(), builder.metadata().file_metadata().num_rows().try_into()?);
    Ok(Opened { schema, rows, batches: Box::new(builder.with_batch_size(batch_rows).build()?) })
}

fn orc(
    source: impl orc_rust::reader::ChunkReader + Send + 'static,
    batch_rows: usize,
) -> Decoded<Opened> {
    let builder = orc_rust::ArrowReaderBuilder::try_new(source)?
        .with_timestamp_precision(orc_rust::schema::TimestampPrecision::Microsecond);
    let (schema, rows) = (builder.schema(), builder.file_metadata().number_of_rows());
    Ok(Opened { schema, rows, batches: Box::new(builder.with_batch_size(batch_rows).build()) })
}

pub struct ColumnarFile {
    format: Columnar,
    content: Content,
    /// The columns' names, unless they are only `_col0` and so on.
    names: Option<Vec<String>>,
    width: usize,
    rows: u64,
    budget: Arc<Budget>,
}

impl ColumnarFile {
    /// `None` if the file, which begins with `head`, is of another format.
    pub fn open(content: &Content, head: &[u8], options: &Options) -> Result<Option<ColumnarFile>> {
        let Some(format) = Columnar::recognise(head) else { return Ok(None) };
        let opened = open(format, content, 1)?;
        let names: Vec<String> =
            opened.schema.fields().iter().map(|field| field.name().clone()).collect();
        let is_positional =
            names.iter().enumerate().all(|(index, name)| *name == format!("_col{index}"));
        Ok(Some(ColumnarFile {
            format,
            content: content.clone(),
            width: names.len(),
            names: (!is_positional).then_some(names),
            rows: opened.rows,
            budget: options.budget.clone(),
        }))
    }

    /// Works on each batch, with the number of rows before it, and gives the results in order.
    fn map_batches<T: Send>(
        &self,
        work: impl Fn(RecordBatch, u64) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let numbered = |(number, batch): (usize, Result<RecordBatch>)| {
            let before = (number * BATCH_ROWS) as u64;
            Ok((
                number,
                batch
                    .and_then(|batch| work(batch, before))
                    .map_err(|error| error.after_lines(before))?,
            ))
        };
        let batches = open(self.format, &self.content, BATCH_ROWS)?;
        let mut results: Vec<(usize, T)> =
            batches.enumerate().par_bridge().map(numbered).collect::<Result<_>>()?;
        results.sort_by_key(|(number, _)| *number);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}

impl Source for ColumnarFile {
    fn header(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    fn width(&self) -> usize {
        self.width
    }

    fn size(&self) -> u64 {
        self.content.len()
    }

    fn estimated_rows(&self) -> u64 {
        self.rows
    }

    fn head(&self, rows: usize) -> Result<Head> {
        let shape = Shape { take: (0..self.width).map(Take::Field).collect(), ..Shape::default() };
        Ok(record::records(&self.sample(Pick::First(rows as u64), &shape, None)?)
            .map(record::values)
            .collect())
    }

    fn sample(&self, pick: Pick, shape: &Shape, zone: Option<Zone>) -> Result<Vec<u8>> {
        let ending = if let Pick::Ending { ending, .. } = pick { Some(ending) } else { None };
        let printing = Printing { zone, as_days: &[], ending };
        let print = |batch: RecordBatch, _| Ok(printing.records(&batch, shape)?.0);
        match pick {
            Pick::First(0) => Ok(Vec::new()),
            // Rows further on cannot be reached without decoding those before them.
            Pick::First(rows) | Pick::Spread(rows) => {
                let first =
                    open(self.format, &self.content, rows.max(1) as usize)?.next().transpose()?;
                first.map_or(Ok(Vec::new()), |batch| print(batch, 0))
            }
            Pick::All | Pick::Ending { .. } => Ok(self.map_batches(print)?.concat()),
        }
    }

    fn load(&self, read: &FileRead) -> Result<Vec<Piece>> {
        let (job, shape) = (read.scanner.job, &read.shape);
        self.budget
            .allow(self.rows.saturating_mul((shape.record_width() + size_of::<Row>()) as u64))?;
        let has_days =
            read.rows_of.origin != Origin::Partition && !job.convention.start_spelling.has_time();
        let as_days = if has_days { &shape.take[job.schema.values.len()..] } else { &[] };
        let printing = Printing { zone: Some(job.convention.zone), as_days, ending: None };
        let printed = AtomicU64::new(0);
        let pieces = self.map_batches(|batch, lines_before| {
            read.progress.advance(self.size() * batch.num_rows() as u64 / self.rows.max(1))?;
            let (text, lines) = printing.records(&batch, shape)?;
            self.budget.allow(printed.fetch_add(text.len() as u64, Relaxed) + text.len() as u64)?;
            let mut scanned = read.scan_records(&text, &lines)?;
            let block =
                Block::held(Bytes::copy_from_slice(&scanned.focused_text.take().unwrap_or(text)));
            Ok(Piece {
                block,
                scanned,
                lines: batch.num_rows() as u64,
                span: Span { lines_before, ..Span::default() },
            })
        })?;
        if pieces.iter().map(|piece| piece.lines).sum::<u64>() != self.rows {
            return Err(say::corrupt("rows are missing"));
        }
        self.content.reader()?.refuse_if_changed().map(|()| pieces)
    }
}
