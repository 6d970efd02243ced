//! Finds the rows of a batch that may belong in a sample.

use arrow::array::{ArrayRef, AsArray, BooleanArray, RecordBatch, StringViewArray};
use arrow::buffer::BooleanBuffer;

use super::decode::Decoded;
use super::print::fields;

/// The rows in which a column, or any that could hold a key, may end in `ending`.
pub fn rows_with(
    ending: &str,
    batch: &RecordBatch,
    column: Option<usize>,
) -> Decoded<BooleanArray> {
    let columns = column.map_or(batch.columns(), |column| &batch.columns()[column..=column]);
    let may_be_key =
        |array: &&ArrayRef| !array.data_type().is_temporal() && !array.data_type().is_floating();
    let mut found = BooleanBuffer::new_unset(batch.num_rows());
    for array in columns.iter().filter(may_be_key) {
        // Only a column that is not named may have the key within JSON.
        let own = match array.as_string_view_opt().filter(|_| column.is_some()) {
            Some(texts) => texts_with(ending.as_bytes(), texts),
            None => fields_with(ending.as_bytes(), array)?,
        };
        found = &found | &own;
    }
    Ok(found.into())
}

fn texts_with(ending: &[u8], texts: &StringViewArray) -> BooleanBuffer {
    let mut values = texts.bytes_iter();
    BooleanBuffer::collect_bool(texts.views().len(), |_| {
        values.next().is_some_and(|text| ends_with(text, ending))
    })
}

fn fields_with(ending: &[u8], array: &ArrayRef) -> Decoded<BooleanBuffer> {
    let (printed, is_nested) = (fields(array, None, false)?, array.data_type().is_nested());
    let finder = memchr::memmem::Finder::new(ending);
    Ok(BooleanBuffer::collect_bool(array.len(), |row| {
        let field = printed.get(row);
        let may_be_json = is_nested || field.first() == Some(&b'"');
        if may_be_json { finder.find(field).is_some() } else { ends_with(field, ending) }
    }))
}

/// The last two bytes rule out nearly every row, without a call or a branch that is hard to guess.
#[inline(always)]
fn ends_with(text: &[u8], ending: &[u8]) -> bool {
    let last_two = text.last_chunk::<2>().zip(ending.last_chunk::<2>());
    last_two.is_none_or(|(own, wanted)| own == wanted) && text.ends_with(ending)
}
