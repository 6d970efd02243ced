//! Reads Parquet, ORC and Delta, through Arrow, into records.

mod batch;
mod delta;
mod fields;
mod orc;
mod parquet;
mod print;

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use ::parquet::arrow::arrow_reader::ArrowReaderMetadata;
use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::{DataType, Schema};
use bytes::Bytes;
use rayon::prelude::*;

use self::batch::BatchLoader;
use self::print::Printing;
use super::content::Content;
use super::piece::{FileRead, Piece, Span};
use super::shape::{Shape, Take};
use super::text::Budget;
use super::{Head, Options, Pick, Source};
use crate::table::{PackedRow, Zone, record};
use crate::words::{Error, Result, source as say};

const BATCH_ROWS: usize = 4096;
/// Of a file with more values than this, decoding twice costs less than the memory to keep them.
const MOST_VALUES_KEPT: u64 = 32 << 20;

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

/// One row group or one column of a Parquet file; by default all of any file.
#[derive(Clone, Copy, Default)]
pub struct Part {
    pub group: Option<usize>,
    pub column: Option<usize>,
}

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

fn open(format: &Columnar, content: &Content, part: Part, batch_rows: usize) -> Result<Opened> {
    let file = |path| std::fs::File::open(path);
    guarded(|| match (format, content) {
        (Columnar::Parquet(footer), Content::Disk { path, .. }) => {
            parquet::open(file(path)?, footer, part, batch_rows)
        }
        (Columnar::Parquet(footer), Content::Memory(bytes)) => {
            parquet::open(bytes.clone(), footer, part, batch_rows)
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
    has_instants: bool,
    budget: Arc<Budget>,
    /// What the search for a sample decoded, which the load that follows need not decode again.
    decoded: Mutex<Vec<(u64, RecordBatch)>>,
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
    pub fn stored_batches(
        &self,
        part: Part,
        rows: usize,
    ) -> Result<impl Iterator<Item = Result<RecordBatch>>> {
        Ok(Opened { tidy: Vec::new(), ..open(&self.format, &self.content, part, rows)? })
    }

    /// Some of its bytes, as they stand.
    pub fn raw(&self, range: std::ops::Range<u64>) -> Result<Bytes> {
        self.content.read(range)
    }

    fn of(format: Columnar, content: &Content, options: &Options) -> Result<ColumnarFile> {
        let opened = open(&format, content, Part::default(), 1)?;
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
            has_instants: opened
                .schema
                .flattened_fields()
                .iter()
                .any(|field| matches!(field.data_type(), DataType::Timestamp(..))),
            budget: options.budget.clone(),
            decoded: Mutex::default(),
        })
    }

    /// Works on each batch, with the number of rows before it, and gives the results in order.
    fn map_batches<T: Send>(
        &self,
        work: impl Fn(RecordBatch, u64) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let numbered = |(before, batch): (u64, Result<RecordBatch>)| -> Result<(u64, T)> {
            let result = batch.and_then(|batch| work(batch, before));
            Ok((before, result.map_err(|error| error.after_lines(before))?))
        };
        let decoded =
            std::mem::take(&mut *self.decoded.lock().unwrap_or_else(PoisonError::into_inner));
        if !decoded.is_empty() {
            return decoded
                .into_par_iter()
                .map(|(before, batch)| Ok(numbered((before, Ok(batch)))?.1))
                .collect();
        }
        let groups = self.format.groups();
        // With few groups, one thread decodes each while the others print what it has decoded.
        let has_threads_to_spare = groups.len() < 2 * rayon::current_num_threads();
        let of_group =
            |&(group, first): &(Option<usize>, u64)| -> Result<Vec<(u64, T)>> {
                let batches =
                    open(&self.format, &self.content, Part { group, column: None }, BATCH_ROWS)?
                        .scan(first, |rows, batch| {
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

    fn has_instants(&self) -> bool {
        self.has_instants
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
        let printing = Printing { zone, as_days: Vec::new() };
        let print = |batch: RecordBatch, _| Ok(printing.records(&batch, shape)?.0);
        match pick {
            Pick::First(0) => Ok(Vec::new()),
            // Rows further on cannot be reached without decoding those before them.
            Pick::First(rows) | Pick::Spread(rows) => {
                let (mut wanted, mut records) = (rows.max(1) as usize, Vec::new());
                for batch in open(&self.format, &self.content, Part::default(), wanted)? {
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
                let chosen = |batch: &RecordBatch| {
                    guarded(|| {
                        let columns =
                            field.map_or(batch.columns(), |field| &batch.columns()[field..=field]);
                        let is_found = print::rows_with(ending, columns, batch.num_rows())?;
                        Ok(arrow::compute::filter_record_batch(batch, &is_found)?)
                    })
                };
                // A history is loaded by every command, and most partitions by few.
                let is_kept =
                    shape.day.is_none() && self.rows * self.width as u64 <= MOST_VALUES_KEPT;
                let found = self.map_batches(|batch, before| {
                    Ok((print(chosen(&batch)?, before)?, is_kept.then_some((before, batch))))
                })?;
                let (records, decoded): (Vec<Vec<u8>>, Vec<_>) = found.into_iter().unzip();
                *self.decoded.lock().unwrap_or_else(PoisonError::into_inner) =
                    decoded.into_iter().flatten().collect();
                Ok(records.concat())
            }
        }
    }

    fn load(&self, read: &FileRead) -> Result<Vec<Piece>> {
        let row_bytes = read.shape.record_width() + size_of::<PackedRow>();
        self.budget.allow(self.rows.saturating_mul(row_bytes as u64))?;
        let loader = BatchLoader::new(read, &self.budget);
        let pieces = self.map_batches(|batch, lines_before| {
            let lines = batch.num_rows() as u64;
            read.progress.advance(self.size() * lines / self.rows.max(1))?;
            Ok(Piece {
                lines,
                span: Span { lines_before, ..Span::default() },
                ..loader.load(batch)?
            })
        })?;
        if pieces.iter().map(|piece| piece.lines).sum::<u64>() != self.rows {
            return Err(say::corrupt("rows are missing"));
        }
        self.content.reader()?.refuse_if_changed().map(|()| pieces)
    }
}
