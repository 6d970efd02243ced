//! Writes a Parquet file again with some rows changed. Every other value is copied, never retyped,
//! and a column in which nothing changes keeps its very pages.

use std::io::Write;
use std::ops::Range;

use arrow::array::ArrayRef;
use parquet::file::metadata::RowGroupMetaData;
use rayon::prelude::*;

use super::RowPatch;
use super::parquet::{GROUP_ROWS, Group, ParquetSink};
use super::parquet_groups::{Copied, Encoded, Encoder, GroupWriter, Values};
use super::typed::Text;
use crate::source::{ColumnarFile, Part};
use crate::table::record::{self, Field};
use crate::words::{Result, sink as say};

pub struct OriginalParquet<'a> {
    pub file: &'a ColumnarFile,
    pub sink: ParquetSink,
}

/// A stored row group.
struct Stored<'a> {
    number: usize,
    metadata: &'a RowGroupMetaData,
    /// Its rows, counted from 0.
    rows: Range<u64>,
}

/// Those of `patches`, which are in order, that are for some rows.
fn within(patches: &[RowPatch], rows: Range<u64>) -> &[RowPatch] {
    let through = |rows: u64| patches.partition_point(|patch| patch.line <= rows);
    &patches[through(rows.start)..through(rows.end)]
}

impl OriginalParquet<'_> {
    /// Writes the file with `patches`, which are in order, and then the records of `appended`.
    pub fn write(
        &self,
        patches: &[RowPatch],
        appended: &[u8],
        out: &mut (dyn Write + Send),
    ) -> Result<()> {
        let (encoder, mut file) = self.sink.writer(out)?;
        let mut new = self.new_groups(appended, &encoder);
        let (written, first_new) =
            rayon::join(|| self.write_stored(patches, &encoder, &mut file), || new.next());
        written?;
        first_new.into_iter().chain(new).try_for_each(|group| file.write(group?))?;
        file.finish()
    }

    fn write_stored(
        &self,
        patches: &[RowPatch],
        encoder: &Encoder,
        file: &mut GroupWriter,
    ) -> Result<()> {
        // While one lot of groups is written, the next is made.
        let mut ready: Vec<Vec<Encoded>> = Vec::new();
        for lot in self.stored_groups().chunks(2 * rayon::current_num_threads()) {
            let patched =
                |group: &Stored| self.patched(group, within(patches, group.rows.clone()), encoder);
            let (written, made) = rayon::join(
                || ready.drain(..).try_for_each(|group| file.write(group)),
                || lot.par_iter().map(patched).collect::<Result<Vec<_>>>(),
            );
            written?;
            ready = made?.into_iter().flatten().collect();
        }
        ready.into_iter().try_for_each(|group| file.write(group))
    }

    /// Writes another file in the types of this one.
    pub fn write_new(&self, records: &[u8], out: &mut (dyn Write + Send)) -> Result<()> {
        let (encoder, mut file) = self.sink.writer(out)?;
        self.new_groups(records, &encoder).try_for_each(|group| file.write(group?))?;
        file.finish()
    }

    fn new_groups(
        &self,
        records: &[u8],
        encoder: &Encoder,
    ) -> impl Iterator<Item = Result<Vec<Encoded>>> {
        let mut records = record::records(records).peekable();
        std::iter::from_fn(move || {
            records.peek()?;
            let mut texts: Vec<Vec<Text>> = vec![Vec::new(); self.sink.width()];
            for record in records.by_ref().take(GROUP_ROWS) {
                texts
                    .iter_mut()
                    .zip(record::values(record))
                    .for_each(|(column, text)| column.push(text));
            }
            Some(self.sink.group(&texts).and_then(|group| encoder.encode(group)))
        })
    }

    fn stored_groups(&self) -> Vec<Stored<'_>> {
        let (mut groups, mut before) = (Vec::new(), 0);
        let all = self
            .file
            .parquet_footer()
            .into_iter()
            .flat_map(|footer| footer.metadata().row_groups());
        for (number, metadata) in all.enumerate().filter(|(_, group)| group.num_rows() > 0) {
            let rows = before..before + metadata.num_rows() as u64;
            before = rows.end;
            groups.push(Stored { number, metadata, rows });
        }
        groups
    }

    /// The groups that a stored one becomes.
    fn patched(
        &self,
        group: &Stored,
        patches: &[RowPatch],
        encoder: &Encoder,
    ) -> Result<Vec<Vec<Encoded>>> {
        if patches.iter().all(|patch| patch.fields.is_some()) {
            let columns = (0..self.sink.width()).map(|column| self.column(group, column, patches));
            return Ok(vec![encoder.encode(columns.collect::<Result<Group>>()?)?]);
        }
        // A row that goes is gone from every column.
        let (mut encoded, mut before) = (Vec::new(), group.rows.start);
        for batch in self
            .file
            .stored_batches(Part { group: Some(group.number), column: None }, GROUP_ROWS)?
        {
            let batch = batch?;
            let own = within(patches, before..before + batch.num_rows() as u64);
            let column = |(column, stored)| self.patched_column(stored, column, own, before);
            encoded.push(encoder.encode(
                batch.columns().iter().enumerate().map(column).collect::<Result<Group>>()?,
            )?);
            before += batch.num_rows() as u64;
        }
        Ok(encoded)
    }

    /// A column of a group from which no row goes.
    fn column(&self, group: &Stored, column: usize, patches: &[RowPatch]) -> Result<Values> {
        let mut changed = patches.iter().flat_map(|patch| patch.fields.iter().flatten());
        if changed.any(|(place, _)| *place == column) {
            let part = Part { group: Some(group.number), column: Some(column) };
            let batch = self.file.stored_batches(part, group.metadata.num_rows() as usize)?.next();
            let batch = batch.ok_or_else(|| say::parquet_failure("a row group has no rows"))??;
            return self.patched_column(batch.column(0), column, patches, group.rows.start);
        }
        let mut leaves = Vec::new();
        for (leaf, metadata) in group.metadata.columns().iter().enumerate() {
            if group.metadata.schema_descr().get_column_root_idx(leaf) == column {
                let (start, length) = metadata.byte_range();
                let bytes = self.file.raw(start..start + length)?;
                leaves.push(Copied {
                    bytes,
                    metadata: metadata.clone(),
                    rows: group.rows.end - group.rows.start,
                });
            }
        }
        Ok(Values::Copied(leaves))
    }

    fn patched_column(
        &self,
        stored: &ArrayRef,
        column: usize,
        patches: &[RowPatch],
        rows_before: u64,
    ) -> Result<Values> {
        // Each row's value is a place in the stored array, or in that of the new values.
        let (mut sources, mut texts, mut next) =
            (Vec::with_capacity(stored.len()), Vec::<Text>::new(), 0);
        for patch in patches {
            let row = (patch.line - rows_before - 1) as usize;
            sources.extend((next..row).map(|row| (0, row)));
            next = row + 1;
            let Some(fields) = &patch.fields else { continue };
            match fields.iter().find(|(place, _)| *place == column) {
                Some((_, field)) => {
                    sources.push((1, texts.len()));
                    texts.push(Field(field).value().map(String::from));
                }
                None => sources.push((0, row)),
            }
        }
        sources.extend((next..stored.len()).map(|row| (0, row)));
        let new = self.sink.typed(column, &texts)?;
        arrow::compute::interleave(&[stored, &new], &sources)
            .map(Values::New)
            .map_err(say::parquet_failure)
    }
}
