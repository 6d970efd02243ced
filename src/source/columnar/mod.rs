//! Reads Parquet, ORC and Delta, through Arrow, into records.

mod batch;
mod columns;
mod decode;
mod delta;
mod digest;
mod fields;
mod group;
mod orc;
mod parquet;
mod print;
mod search;

use std::path::Path;
use std::sync::Arc;

use ::parquet::arrow::arrow_reader::ArrowReaderMetadata;
use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, Schema};
use bytes::Bytes;
use rayon::prelude::*;

use self::batch::BatchLoader;
use self::decode::{Columnar, Opened, guarded, open};
pub use self::decode::{Part, is_guarding};
pub(super) use self::digest::have_like_types;
use self::group::{Batch, Group};
use self::print::Printing;
use super::content::Content;
use super::piece::{FileRead, Piece, Span};
use super::shape::{Shape, Take};
use super::text::Budget;
use super::{Head, Options, Pick, Source};
use crate::table::{PackedRow, Zone, record};
use crate::words::{Result, source as say};

pub struct ColumnarFile {
    /// In the file's own types, which a write keeps.
    stored: Columnar,
    /// In the types that are read fastest.
    format: Columnar,
    schema: Arc<Schema>,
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
        if let Columnar::Parquet(footer) = &self.stored { Some(footer) } else { None }
    }

    /// Its rows in their own types.
    pub fn stored_batches(
        &self,
        part: Part,
        rows: usize,
    ) -> Result<impl Iterator<Item = Result<RecordBatch>>> {
        Ok(Opened { tidy: Vec::new(), ..open(&self.stored, &self.content, part, rows)? })
    }

    /// Some of its bytes, as they stand.
    pub fn raw(&self, range: std::ops::Range<u64>) -> Result<Bytes> {
        self.content.read(range)
    }

    fn of(stored: Columnar, content: &Content, options: &Options) -> Result<ColumnarFile> {
        let format = stored.with_views()?;
        let opened = open(&format, content, Part::default(), 1)?;
        let names: Vec<String> =
            opened.schema.fields().iter().map(|field| field.name().clone()).collect();
        let is_positional =
            names.iter().enumerate().all(|(index, name)| *name == format!("_col{index}"));
        Ok(ColumnarFile {
            stored,
            format,
            schema: opened.schema,
            content: content.clone(),
            width: names.len(),
            names: (!is_positional).then_some(names),
            rows: opened.rows,
            budget: options.budget.clone(),
        })
    }

    /// Works on each batch, and gives the results in order.
    fn map_batches<T: Send>(&self, work: impl Fn(Batch) -> Result<T> + Sync) -> Result<Vec<T>> {
        let numbered = |batch: Result<Batch>| -> Result<(u64, T)> {
            let batch = batch?;
            let before = batch.rows_before;
            Ok((before, work(batch).map_err(|error| error.after_lines(before))?))
        };
        let groups = Group::all(&self.format, &self.content);
        // With few groups, one thread decodes each while the others print what it has decoded.
        let has_threads_to_spare = groups.len() < 2 * rayon::current_num_threads();
        let of_group = |group: &Arc<Group>| -> Result<Vec<(u64, T)>> {
            if has_threads_to_spare {
                group.batches()?.par_bridge().map(numbered).collect()
            } else {
                group.batches()?.map(numbered).collect()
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

    fn as_columnar(&self) -> Option<&ColumnarFile> {
        Some(self)
    }

    fn has_instants(&self) -> bool {
        let fields = self.schema.flattened_fields();
        fields.iter().any(|field| matches!(field.data_type(), DataType::Timestamp(..)))
    }

    fn estimated_rows(&self) -> u64 {
        self.rows
    }

    fn head(&self, rows: usize) -> Result<Head> {
        let shape = Shape { take: (0..self.width).map(Take::Field).collect(), ..Shape::default() };
        Ok(record::records(&self.sample(Pick::First(rows as u64), &shape, None)?.concat())
            .map(record::values)
            .collect())
    }

    fn sample(&self, pick: Pick, shape: &Shape, zone: Option<Zone>) -> Result<Vec<Vec<u8>>> {
        let printing = Printing { zone, as_days: Vec::new() };
        let print =
            |batch: &RecordBatch| -> Result<Vec<u8>> { Ok(printing.records(batch, shape)?.0) };
        match pick {
            Pick::First(0) => Ok(Vec::new()),
            // Rows further on cannot be reached without decoding those before them.
            Pick::First(rows) | Pick::Spread(rows) => {
                let (mut wanted, mut records) = (rows.max(1) as usize, Vec::new());
                for batch in open(&self.format, &self.content, Part::default(), wanted)? {
                    let batch = batch?;
                    let taken = batch.num_rows().min(wanted);
                    records.push(print(&batch.slice(0, taken))?);
                    wanted -= taken;
                    if wanted == 0 {
                        break;
                    }
                }
                Ok(records)
            }
            Pick::All => self.map_batches(|batch| print(&batch.values)),
            Pick::Ending { ending, column } => {
                let field = column.and_then(|column| shape.take[column].field());
                let chosen = |batch: &RecordBatch| {
                    guarded(|| {
                        let is_found = search::rows_with(ending, batch, field)?;
                        Ok(arrow::compute::filter_record_batch(batch, &is_found)?)
                    })
                };
                self.map_batches(|batch| print(&chosen(&batch.values)?))
            }
        }
    }

    fn load(&self, read: &FileRead) -> Result<Vec<Piece>> {
        let row_bytes = read.shape.record_width() + size_of::<PackedRow>();
        self.budget.allow(self.rows.saturating_mul(row_bytes as u64))?;
        let loader = BatchLoader::new(read, &self.budget);
        let pieces = self.map_batches(|batch| {
            let (lines, lines_before) = (batch.values.num_rows() as u64, batch.rows_before);
            read.progress.advance(self.size() * lines / self.rows.max(1))?;
            Ok(Piece {
                lines,
                span: Span { lines_before, ..Span::default() },
                ..loader.load(&batch)?
            })
        })?;
        if pieces.iter().map(|piece| piece.lines).sum::<u64>() != self.rows {
            return Err(say::corrupt("rows are missing"));
        }
        self.content.reader()?.refuse_if_changed().map(|()| pieces)
    }
}
