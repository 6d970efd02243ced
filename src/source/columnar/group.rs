//! A row group and its batches, which are let go once scanned and decoded again if a row is wanted.

use std::sync::{Arc, OnceLock};

use arrow::array::{ArrayRef, AsArray, RecordBatch};

use super::decode::{BATCH_ROWS, Columnar, Part, open};
use crate::source::content::Content;
use crate::words::Result;

/// A part of a file that is decoded from its start.
pub struct Group {
    format: Columnar,
    content: Content,
    part: Part,
    rows_before: u64,
    /// None if the file has changed.
    decoded_again: OnceLock<Option<Vec<RecordBatch>>>,
}

pub struct Batch {
    pub values: RecordBatch,
    /// In its file.
    pub rows_before: u64,
    group: Arc<Group>,
    number: usize,
}

impl Group {
    pub fn all(format: &Columnar, content: &Content) -> Vec<Arc<Group>> {
        let group = |(part, rows_before): (Part, u64)| {
            let (format, content) = (format.clone(), content.clone());
            Arc::new(Group { format, content, part, rows_before, decoded_again: OnceLock::new() })
        };
        format.groups().into_iter().map(group).collect()
    }

    pub fn batches(self: &Arc<Self>) -> Result<impl Iterator<Item = Result<Batch>>> {
        let mut next_row = self.rows_before;
        let opened = open(&self.format, &self.content, self.part, BATCH_ROWS)?;
        Ok(opened.enumerate().map(move |(number, values)| {
            let rows_before = next_row;
            let values = values.map_err(|error| error.after_lines(rows_before))?;
            next_row += values.num_rows() as u64;
            Ok(Batch { values, rows_before, group: self.clone(), number })
        }))
    }

    fn decode_again(self: &Arc<Self>) -> Option<Vec<RecordBatch>> {
        let batches = self.batches().ok()?.map(|batch| Some(compacted(batch.ok()?.values)));
        batches.collect::<Option<_>>().filter(|_| self.content.is_unchanged())
    }
}

impl Batch {
    /// A way back to its values that does not hold them.
    pub fn again(&self) -> impl Fn() -> Option<RecordBatch> + use<> {
        let (group, number) = (self.group.clone(), self.number);
        move || {
            let batches = group.decoded_again.get_or_init(|| group.decode_again());
            batches.as_ref()?.get(number).cloned()
        }
    }
}

/// The same values without the pages that none of them needs: short texts are within their views.
fn compacted(values: RecordBatch) -> RecordBatch {
    let compact = |column: &ArrayRef| match column.as_string_view_opt() {
        Some(texts) if texts.total_buffer_bytes_used() == 0 => Arc::new(texts.gc()),
        _ => column.clone(),
    };
    let columns = values.columns().iter().map(compact).collect();
    RecordBatch::try_new(values.schema(), columns).unwrap_or(values)
}
