//! Reads Parquet, ORC and Delta, through Arrow, into records.

mod delta;
mod orc;
mod parquet;
mod print;

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ::parquet::arrow::arrow_reader::ArrowReaderMetadata;
use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::Schema;
use bytes::Bytes;
use rayon::prelude::*;

use self::print::Printing;
use super::content::Content;
use super::piece::{FileRead, Piece, Span};
use super::shape::{Shape, Take};
use super::text::Budget;
use super::{Head, Options, Pick, Source};
use crate::table::{Origin, PackedRow, Zone, record};
use crate::words::{Error, Result, source as say};

const BATCH_ROWS: usize = 4096;

#[derive(Clone, Debug)]
enum Columnar {
    Parquet(ArrowReaderMetadata),
    Orc,
    /// Decoded already.
    Delta(Arc<[RecordBatch]>),
}

impl Columnar {
    /// Hive's files have no extension, so the bytes decide.
    fn recognise(head: &[u8], content: &Content) -> Result<Option<Columnar>> {
        let is_binary = || {
            head.iter().take(200).any(|byte| *byte == 0 || (2..9).contains(byte)) || head.len() < 5
        };
        let footer = || match content {
            Content::Disk { path, .. } => parquet::footer(&std::fs::File::open(path)?),
            Content::Memory(bytes) => parquet::footer(bytes),
        };
        Ok(match head {
            [b'P', b'A', b'R', b'1', ..] if is_binary() => {
                Some(Columnar::Parquet(guarded(footer)?))
            }
            [b'O', b'R', b'C', ..] if is_binary() => Some(Columnar::Orc),
            _ => None,
        })
    }

    /// The parts that can be decoded side by side, each with the number of rows before it.
    fn groups(&self) -> Vec<(Option<usize>, u64)> {
        let Columnar::Parquet(footer) = self else { return vec![(None, 0)] };
        let (mut groups, mut before) = (Vec::new(), 0_u64);
        for (index, group) in footer.metadata().row_groups().iter().enumerate() {
            groups.push((Some(index), before));
            before = before.saturating_add(group.num_rows() as u64);
        }
        groups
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
    result.unwrap_or_else(|_| Err("impossible lengths".into())).map_err(|error| {
        // What lalian itself refuses is whole.
        let mut causes = std::iter::successors(Some(&*error), |error| error.source());
        let own = causes.find_map(|cause| {
            let wrapped =
                cause.downcast_ref::<std::io::Error>().and_then(|io| io.get_ref()?.downcast_ref());
            cause.downcast_ref::<Error>().or(wrapped)
        });
        own.cloned().unwrap_or_else(|| say::corrupt(&error))
    })
}

type Decoded<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Batches =
    Box<dyn Iterator<Item = std::result::Result<RecordBatch, arrow::error::ArrowError>> + Send>;

/// Gives a column the values that its engine would print.
type Tidy = fn(&ArrayRef) -> ArrayRef;

struct Opened {
    schema: Arc<Schema>,
    rows: u64,
    /// For each column, if it needs one.
    tidy: Vec<Option<Tidy>>,
    batches: Batches,
}

impl Iterator for Opened {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = guarded(|| {
            let Some(batch) = self.batches.next().transpose()? else { return Ok(None) };
            if self.tidy.iter().all(Option::is_none) {
                return Ok(Some(batch));
            }
            let columns = batch.columns().iter().zip(&self.tidy);
            let columns = columns
                .map(|(column, tidy)| ("", tidy.map_or(column.clone(), |tidy| tidy(column))));
            Ok(Some(RecordBatch::try_from_iter(columns)?))
        });
        if batch.is_err() {
            self.batches = Box::new(std::iter::empty());
        }
        batch.transpose()
    }
}

fn open(
    format: &Columnar,
    content: &Content,
    group: Option<usize>,
    batch_rows: usize,
) -> Result<Opened> {
    let file = |path| std::fs::File::open(path);
    guarded(|| match (format, content) {
        (Columnar::Parquet(footer), Content::Disk { path, .. }) => {
            parquet::open(file(path)?, footer, group, batch_rows)
        }
        (Columnar::Parquet(footer), Content::Memory(bytes)) => {
            parquet::open(bytes.clone(), footer, group, batch_rows)
        }
        (Columnar::Orc, Content::Disk { path, .. }) => orc::open(file(path)?, batch_rows),
        (Columnar::Orc, Content::Memory(bytes)) => orc::open(bytes.clone(), batch_rows),
        (Columnar::Delta(batches), _) => {
            let with_rows: Vec<_> =
                batches.iter().filter(|batch| batch.num_rows() > 0).cloned().collect();
            Ok(Opened {
                schema: batches[0].schema(),
                rows: batches.iter().map(|batch| batch.num_rows() as u64).sum(),
                tidy: Vec::new(),
                batches: Box::new(with_rows.into_iter().map(Ok)),
            })
        }
    })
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
        Columnar::recognise(head, content)?
            .map(|format| ColumnarFile::of(format, content, options))
            .transpose()
    }

    pub fn open_delta(folder: &Path, options: &Options) -> Result<ColumnarFile> {
        let batches = guarded(|| delta::read(folder))?;
        options
            .budget
            .spend(batches.iter().map(|batch| batch.get_array_memory_size() as u64).sum())?;
        ColumnarFile::of(Columnar::Delta(batches.into()), &Content::Memory(Bytes::new()), options)
    }

    pub fn parquet_footer(&self) -> Option<&ArrowReaderMetadata> {
        if let Columnar::Parquet(footer) = &self.format { Some(footer) } else { None }
    }

    /// Its rows in their own types.
    pub fn stored_batches(&self, rows: usize) -> Result<impl Iterator<Item = Result<RecordBatch>>> {
        Ok(Opened { tidy: Vec::new(), ..open(&self.format, &self.content, None, rows)? })
    }

    fn of(format: Columnar, content: &Content, options: &Options) -> Result<ColumnarFile> {
        let opened = open(&format, content, None, 1)?;
        let names: Vec<String> =
            opened.schema.fields().iter().map(|field| field.name().clone()).collect();
        let is_positional =
            names.iter().enumerate().all(|(index, name)| *name == format!("_col{index}"));
        Ok(ColumnarFile {
            format,
            content: content.clone(),
            width: names.len(),
            names: (!is_positional).then_some(names),
            rows: opened.rows,
            budget: options.budget.clone(),
        })
    }

    /// Works on each batch, with the number of rows before it, and gives the results in order.
    fn map_batches<T: Send>(
        &self,
        work: impl Fn(RecordBatch, u64) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let numbered = |(before, batch): (u64, Result<RecordBatch>)| {
            let result = batch.and_then(|batch| work(batch, before));
            Ok((before, result.map_err(|error| error.after_lines(before))?))
        };
        let groups = self.format.groups();
        // With few groups, one thread decodes each while the others print what it has decoded.
        let has_threads_to_spare = groups.len() < 2 * rayon::current_num_threads();
        let of_group = |&(group, first): &(Option<usize>, u64)| -> Result<Vec<(u64, T)>> {
            let batches =
                open(&self.format, &self.content, group, BATCH_ROWS)?.scan(first, |rows, batch| {
                    let before = *rows;
                    *rows += batch.as_ref().map_or(0, |batch| batch.num_rows() as u64);
                    Some((before, batch))
                });
            if has_threads_to_spare {
                batches.par_bridge().map(numbered).collect()
            } else {
                batches.map(numbered).collect()
            }
        };
        let groups: Vec<_> =
            groups.par_iter().with_max_len(1).map(of_group).collect::<Result<_>>()?;
        let mut results: Vec<(u64, T)> = groups.into_iter().flatten().collect();
        results.sort_by_key(|(before, _)| *before);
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
        self.content.len().max(self.rows)
    }

    fn as_parquet(&self) -> Option<&ColumnarFile> {
        self.parquet_footer().map(|_| self)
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
        let printing = Printing { zone, as_days: &[] };
        let print = |batch: RecordBatch, _| Ok(printing.records(&batch, shape)?.0);
        match pick {
            Pick::First(0) => Ok(Vec::new()),
            // Rows further on cannot be reached without decoding those before them.
            Pick::First(rows) | Pick::Spread(rows) => {
                let (mut wanted, mut records) = (rows.max(1) as usize, Vec::new());
                for batch in open(&self.format, &self.content, None, wanted)? {
                    let batch = batch?;
                    let taken = batch.num_rows().min(wanted);
                    records.extend(print(batch.slice(0, taken), 0)?);
                    wanted -= taken;
                    if wanted == 0 {
                        break;
                    }
                }
                Ok(records)
            }
            Pick::All => Ok(self.map_batches(print)?.concat()),
            Pick::Ending { ending, column } => {
                let field = column.and_then(|column| shape.take[column].field());
                let chosen =
                    |batch: RecordBatch| guarded(|| print::rows_with(ending, field, &batch));
                Ok(self.map_batches(|batch, before| print(chosen(batch)?, before))?.concat())
            }
        }
    }

    fn load(&self, read: &FileRead) -> Result<Vec<Piece>> {
        let (job, shape) = (read.scanner.job, &read.shape);
        self.budget.allow(
            self.rows.saturating_mul((shape.record_width() + size_of::<PackedRow>()) as u64),
        )?;
        let has_days =
            read.rows_of.origin != Origin::Partition && !job.convention.start_spelling.has_time();
        let as_days = if has_days { &shape.take[job.schema.values.len()..] } else { &[] };
        let printing = Printing { zone: Some(job.convention.zone), as_days };
        let printed = AtomicU64::new(0);
        let pieces = self.map_batches(|batch, lines_before| {
            read.progress.advance(self.size() * batch.num_rows() as u64 / self.rows.max(1))?;
            let (text, lines) = printing.records(&batch, shape)?;
            self.budget.allow(printed.fetch_add(text.len() as u64, Relaxed) + text.len() as u64)?;
            let scanned = read.scan_records(&text, &lines)?;
            Ok(Piece {
                lines: batch.num_rows() as u64,
                span: Span { lines_before, ..Span::default() },
                ..Piece::held(scanned, Bytes::copy_from_slice(&text), &read.scanner)
            })
        })?;
        if pieces.iter().map(|piece| piece.lines).sum::<u64>() != self.rows {
            return Err(say::corrupt("rows are missing"));
        }
        self.content.reader()?.refuse_if_changed().map(|()| pieces)
    }
}
