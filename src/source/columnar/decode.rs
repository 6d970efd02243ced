//! Opens a columnar file, or a part of one, as Arrow's batches.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use ::parquet::arrow::arrow_reader::ArrowReaderMetadata;
use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::Schema;

use super::{orc, parquet};
use crate::source::content::Content;
use crate::words::{Error, Result, source as say};

/// No more than a chunk holds.
pub const BATCH_ROWS: usize = 4096;

#[derive(Clone, Debug)]
pub enum Columnar {
    Parquet(ArrowReaderMetadata),
    Orc,
    /// Decoded already.
    Delta(Arc<[RecordBatch]>),
}

impl Columnar {
    /// Hive's files have no extension, so the bytes decide.
    pub fn recognise(head: &[u8], content: &Content) -> Result<Option<Columnar>> {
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

    /// The same file with its text left in its pages, which is faster to read than a copy.
    pub fn with_views(&self) -> Result<Columnar> {
        let Columnar::Parquet(footer) = self else { return Ok(self.clone()) };
        guarded(|| parquet::with_views(footer)).map(Columnar::Parquet)
    }

    /// The parts that can be decoded side by side, each with the number of rows before it.
    pub fn groups(&self) -> Vec<(Part, u64)> {
        let Columnar::Parquet(footer) = self else { return vec![(Part::default(), 0)] };
        let (mut groups, mut before) = (Vec::new(), 0_u64);
        for (index, group) in footer.metadata().row_groups().iter().enumerate() {
            groups.push((Part { group: Some(index), column: None }, before));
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
pub fn guarded<T>(decode: impl FnOnce() -> Decoded<T>) -> Result<T> {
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

pub type Decoded<T> = std::result::Result<T, Box<dyn std::error::Error>>;
pub type Batches =
    Box<dyn Iterator<Item = std::result::Result<RecordBatch, arrow::error::ArrowError>> + Send>;

/// One row group or one column of a Parquet file; by default all of any file.
#[derive(Clone, Copy, Default)]
pub struct Part {
    pub group: Option<usize>,
    pub column: Option<usize>,
}

/// Gives a column the values that its engine would print.
pub type Tidy = fn(&ArrayRef) -> ArrayRef;

pub struct Opened {
    pub schema: Arc<Schema>,
    pub rows: u64,
    /// For each column, if it needs one.
    pub tidy: Vec<Option<Tidy>>,
    pub batches: Batches,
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

pub fn open(format: &Columnar, content: &Content, part: Part, batch_rows: usize) -> Result<Opened> {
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
            let slices = move |batch: RecordBatch| {
                let rows = batch.num_rows();
                let slice = move |first: usize| batch.slice(first, batch_rows.min(rows - first));
                (0..rows).step_by(batch_rows).map(slice)
            };
            Ok(Opened {
                schema: batches[0].schema(),
                rows: batches.iter().map(|batch| batch.num_rows() as u64).sum(),
                tidy: Vec::new(),
                batches: Box::new(Vec::from(&batches[..]).into_iter().flat_map(slices).map(Ok)),
            })
        }
    })
}
