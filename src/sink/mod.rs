//! Rows to files: a sink per format, and replacing files and folders whole or not at all.

pub mod atomic;
mod compress;
pub mod encode;
mod generated;
mod grid;
mod in_order;
mod json;
mod original;
mod parquet;
mod parquet_groups;
mod parquet_patch;
mod patch;
mod printer;
pub mod replace;
mod stream;
mod text;
mod typed;

use std::io::Write;

pub use original::Original;
pub use parquet::ParquetSink;
pub use patch::RowPatch;
pub use printer::Printer;
pub use stream::RowStream;
pub use text::TextSink;

use crate::table::Dialect;
use crate::words::Result;

/// An output format. A new one implements this, and becomes a [`Form`].
pub trait Sink {
    fn write(&self, rows: &RowStream, out: &mut (dyn Write + Send)) -> Result<()>;
}

#[derive(Clone, Debug)]
pub enum Form {
    /// Aligned columns, for reading.
    Table,
    Json,
    Text(TextSink),
    Parquet(ParquetSink),
}

impl Form {
    pub fn csv() -> Form {
        Form::Text(TextSink::with_header(Dialect::CSV))
    }

    pub fn hive() -> Form {
        Form::Text(TextSink { dialect: Dialect::hive(), has_header: false, preamble: None })
    }

    fn sink(&self) -> &dyn Sink {
        match self {
            Form::Table => &grid::GridSink,
            Form::Json => &json::JsonSink,
            Form::Text(text) => text,
            Form::Parquet(parquet) => parquet,
        }
    }
}
