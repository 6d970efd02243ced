//! Files to rows: where a table's files are, a module per format, and the scan that they all feed.

mod assembler;
mod cells;
mod columnar;
mod content;
mod dates;
mod day_memo;
mod excerpt;
mod focus;
mod history_columns;
mod input;
mod json;
mod json_picker;
pub mod layout;
pub mod limits;
mod load;
pub mod locate;
mod partition_columns;
pub mod path_dates;
mod piece;
mod progress;
mod records;
mod row_facts;
mod sample;
mod scan;
mod shape;
mod table_files;
pub mod text;

pub use columnar::{ColumnarFile, Part, is_guarding};
pub use dates::Tally;
pub use focus::{Interest, OnDates, OnKey};
pub use history_columns::HistoryColumns;
pub use input::{Input, Options};
pub use load::{Loaded, Need, Stored, load, load_sample};
pub use locate::Location;
pub use partition_columns::{Partition, PartitionColumns};
pub use piece::Span;
pub use progress::Progress;
pub use sample::Pick;
pub use table_files::TableFiles;

use crate::table::Zone;
use crate::words::Result;

/// A file's first rows, in its own columns; `None` is NULL.
pub type Head = Vec<Vec<Option<String>>>;

/// An opened file of some format. A new format implements this, and is recognised in `input.rs`.
pub trait Source: Send + Sync {
    /// The names of its columns, if it has them.
    fn header(&self) -> Option<&[String]>;

    /// The number of its columns: the header's, or that of most rows.
    fn width(&self) -> usize;

    /// The work of reading it, in bytes.
    fn size(&self) -> u64;

    /// About how many rows it has.
    fn estimated_rows(&self) -> u64;

    /// Up to `rows` of its first rows.
    fn head(&self, rows: usize) -> Result<Head>;

    /// Some of its rows as records of `shape`, in parts. Rows that cannot be read are left for the
    /// load to report. Without a zone, stored instants are written in UTC and say so.
    fn sample(&self, pick: Pick, shape: &shape::Shape, zone: Option<Zone>) -> Result<Vec<Vec<u8>>>;

    /// All its rows, scanned a block at a time.
    fn load(&self, read: &piece::FileRead) -> Result<Vec<piece::Piece>>;

    /// Whether it may store instants, which are written on the clocks of a zone.
    fn has_instants(&self) -> bool {
        false
    }

    fn as_columnar(&self) -> Option<&ColumnarFile> {
        None
    }

    fn as_parquet(&self) -> Option<&ColumnarFile> {
        self.as_columnar().filter(|file| file.parquet_footer().is_some())
    }

    /// The file as delimited text.
    fn as_text(&self) -> Option<&text::TextFile> {
        None
    }
}
