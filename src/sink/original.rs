//! A file of the history that can be written back, in either format.

use std::io::Write;

use super::parquet::ParquetSink;
use super::parquet_patch::OriginalParquet;
use super::patch::OriginalText;
use super::{RowPatch, TextSink};
use crate::source::{Input, Source, Span};
use crate::table::{Dialect, Zone};
use crate::words::Result;

pub enum Original<'a> {
    Text(OriginalText<'a>),
    Parquet(OriginalParquet<'a>),
}

impl<'a> Original<'a> {
    /// `None` for a form that is only read.
    pub fn of(input: &'a Input, spans: &'a [Span], zone: Zone) -> Result<Option<Original<'a>>> {
        if let Some(file) = input.source.as_parquet() {
            return Ok(Some(Original::Parquet(OriginalParquet {
                file,
                sink: ParquetSink::like(file, zone)?,
            })));
        }
        let text = input.source.as_text().filter(|text| text.is_writable());
        Ok(text.map(|file| Original::Text(OriginalText { file, spans })))
    }

    /// The text in which it takes new rows.
    pub fn dialect(&self) -> &Dialect {
        match self {
            Original::Text(text) => text.file.dialect(),
            Original::Parquet(_) => const { &Dialect::CSV },
        }
    }

    /// Writes the file with `patches`, which are in order, and then the rows of `appended`.
    pub fn write(
        &self,
        patches: &[RowPatch],
        appended: &[u8],
        out: &mut (dyn Write + Send),
    ) -> Result<()> {
        match self {
            Original::Text(text) => text.write(patches, appended, out),
            Original::Parquet(parquet) => parquet.write(patches, appended, out),
        }
    }

    /// Writes another file of the same form.
    pub fn write_new(&self, rows: &[u8], out: &mut (dyn Write + Send)) -> Result<()> {
        match self {
            Original::Text(OriginalText { file, .. }) => {
                let (dialect, preamble) = (file.dialect().clone(), Some(file.preamble.clone()));
                TextSink { dialect, has_header: file.header().is_some(), preamble }.write_text(
                    &[],
                    rows,
                    out,
                )
            }
            Original::Parquet(parquet) => parquet.write_new(rows, out),
        }
    }
}
