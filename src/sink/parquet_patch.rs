//! Writes a Parquet file again with some rows changed. Every other value is copied, never retyped.

use std::io::Write;

use arrow::array::{ArrayRef, RecordBatch};

use super::RowPatch;
use super::parquet::{GROUP_ROWS, Group, ParquetSink};
use super::typed::Text;
use crate::source::ColumnarFile;
use crate::table::record::{self, Field};
use crate::words::{Result, sink as say};

pub struct OriginalParquet<'a> {
    pub file: &'a ColumnarFile,
    pub sink: ParquetSink,
}

impl OriginalParquet<'_> {
    /// Writes the file with `patches`, which are in order, and then the records of `appended`.
    pub fn write(
        &self,
        mut patches: &[RowPatch],
        appended: &[u8],
        out: &mut (dyn Write + Send),
    ) -> Result<()> {
        self.sink.write_groups(out, |write| {
            let mut before = 0;
            for batch in self.file.stored_batches(GROUP_ROWS)? {
                let batch = batch?;
                let last = before + batch.num_rows() as u64;
                let (own, later) =
                    patches.split_at(patches.partition_point(|patch| patch.line <= last));
                write(self.patched(&batch, own, before)?)?;
                (patches, before) = (later, last);
            }
            self.groups_of(appended, write)
        })
    }

    /// Writes another file in the types of this one.
    pub fn write_new(&self, records: &[u8], out: &mut (dyn Write + Send)) -> Result<()> {
        self.sink.write_groups(out, |write| self.groups_of(records, write))
    }

    fn groups_of(&self, records: &[u8], write: &mut dyn FnMut(Group) -> Result<()>) -> Result<()> {
        for records in record::records(records).collect::<Vec<_>>().chunks(GROUP_ROWS) {
            let mut texts: Vec<Vec<Text>> = vec![Vec::new(); self.sink.width()];
            for record in records {
                texts
                    .iter_mut()
                    .zip(record::values(record))
                    .for_each(|(column, text)| column.push(text));
            }
            write(self.sink.group(&texts)?)?;
        }
        Ok(())
    }

    fn patched(
        &self,
        batch: &RecordBatch,
        patches: &[RowPatch],
        rows_before: u64,
    ) -> Result<Group> {
        let column = |(column, stored): (usize, &ArrayRef)| {
            // Each row's value is a place in the stored array, or in that of the new values.
            let mut sources: Vec<_> = (0..stored.len()).map(|row| Some((0, row))).collect();
            let mut texts: Vec<Text> = Vec::new();
            for patch in patches {
                let source = &mut sources[(patch.line - rows_before - 1) as usize];
                let Some(fields) = &patch.fields else {
                    *source = None;
                    continue;
                };
                if let Some((_, field)) = fields.iter().find(|(place, _)| *place == column) {
                    *source = Some((1, texts.len()));
                    texts.push(Field(field).value().map(String::from));
                }
            }
            let (new, sources): (_, Vec<_>) =
                (self.sink.typed(column, &texts)?, sources.into_iter().flatten().collect());
            arrow::compute::interleave(&[stored, &new], &sources).map_err(say::parquet_failure)
        };
        batch.columns().iter().enumerate().map(column).collect()
    }
}
