//! Digests of rows from their stored values, which spares printing them.
//!
//! They differ from the digests of the same rows as text, so a load takes one kind or the other.

use std::hash::{BuildHasher, Hash};

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{
    ArrowPrimitiveType, DataType, Date32Type, Decimal128Type, Int64Type, TimestampMicrosecondType,
};
use foldhash::fast::FixedState;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::decode::Decoded;
use super::fields::INLINE_BYTES;
use super::print::{fields, simplify};
use crate::source::piece::FileRead;
use crate::table::Column;

/// Whether these files are all columnar, and store each tracked column as it is, in one type.
pub fn have_like_types<'a>(reads: impl Iterator<Item = &'a FileRead<'a>>) -> bool {
    let types = |read: &'a FileRead| -> Option<Vec<&'a DataType>> {
        let file = read.input.source.as_columnar().filter(|_| read.shape.only_copies())?;
        let of_column = |column: &Column| {
            Some(file.schema.field(read.shape.take[column.0].field()?).data_type())
        };
        read.scanner.job.schema.tracked().iter().map(of_column).collect()
    };
    let mut each = reads.map(types);
    each.next().flatten().is_some_and(|first| each.all(|own| own.as_ref() == Some(&first)))
}

/// Mixes a column into the digests of its rows.
pub fn add_column(column: &ArrayRef, digests: &mut [u64]) -> Decoded<()> {
    let column = &simplify(column)?;
    // What stands in the place of a NULL is arbitrary, so its row's digest is made again.
    let nulls = column.logical_nulls().filter(|nulls| nulls.null_count() > 0);
    let null_rows = nulls.map(|nulls| !nulls.inner());
    let null_rows = null_rows.iter().flat_map(|rows| rows.set_indices());
    let before: Vec<(usize, u64)> = null_rows.map(|row| (row, digests[row])).collect();
    match column.data_type() {
        DataType::Utf8View => add_texts(column, digests),
        DataType::Int64 => add_numbers::<Int64Type>(column, digests),
        DataType::Date32 => add_numbers::<Date32Type>(column, digests),
        DataType::Decimal128(..) => add_numbers::<Decimal128Type>(column, digests),
        DataType::Timestamp(..) => add_numbers::<TimestampMicrosecondType>(column, digests),
        _ => {
            let printed = fields(column, None, false)?;
            for (row, digest) in digests.iter_mut().enumerate() {
                *digest = xxh3_64_with_seed(printed.get(row), *digest);
            }
        }
    }
    for (row, digest) in before {
        digests[row] = xxh3_64_with_seed(&[], digest);
    }
    Ok(())
}

fn add_numbers<T: ArrowPrimitiveType>(column: &ArrayRef, digests: &mut [u64])
where
    T::Native: Hash,
{
    for (number, digest) in column.as_primitive::<T>().values().iter().zip(digests) {
        *digest = FixedState::with_seed(*digest).hash_one(number);
    }
}

fn add_texts(column: &ArrayRef, digests: &mut [u64]) {
    let texts = column.as_string_view();
    for (row, (view, digest)) in texts.views().iter().zip(digests).enumerate() {
        // A short text is all in its view, with its length and then zeros.
        *digest = if *view as u32 as usize <= INLINE_BYTES {
            FixedState::with_seed(*digest).hash_one(view)
        } else {
            xxh3_64_with_seed(texts.value(row).as_bytes(), *digest)
        };
    }
}
