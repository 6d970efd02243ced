//! Encodes Parquet's row groups, which any thread may do, and writes them in order.

use std::io::Write;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, FixedSizeBinaryArray, new_empty_array};
use arrow::datatypes::{Decimal128Type, Field, FieldRef, Schema, TimestampMicrosecondType};
use bytes::Bytes;
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves,
};
use parquet::basic::Type as Physical;
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::{Int96, Int96Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::{Type, TypePtr};
use rayon::prelude::*;

use crate::table::Instant;
use crate::words::{Result, sink as say};

const JULIAN_DAY_OF_1970: i64 = 2_440_588;

type Attempt<T> = std::result::Result<T, ParquetError>;

/// One column of a row group.
pub enum Values {
    New(ArrayRef),
    /// Each of its leaves, just as another file has it.
    Copied(Vec<Copied>),
}

/// A leaf of a row group, as it is stored.
pub struct Copied {
    pub bytes: Bytes,
    pub metadata: ColumnChunkMetaData,
    pub rows: u64,
}

/// A leaf that is ready to be written.
pub enum Encoded {
    Pages(Box<ArrowColumnChunk>),
    Int96(ArrayRef),
    Copied(Box<Copied>),
}

pub struct Encoder {
    factory: ArrowRowGroupWriterFactory,
    /// Each column as Arrow is to write it, how it is stored, and how many leaves it has.
    columns: Vec<(Field, TypePtr, usize)>,
}

pub struct GroupWriter<'a>(SerializedFileWriter<&'a mut (dyn Write + Send)>);

pub fn begin(
    columns: Vec<(FieldRef, TypePtr)>,
    properties: WriterProperties,
    out: &mut (dyn Write + Send),
) -> Attempt<(Encoder, GroupWriter<'_>)> {
    let stored = columns.iter().map(|(_, stored)| stored.clone()).collect();
    let root = Type::group_type_builder("schema").with_fields(stored).build()?;
    let file = SerializedFileWriter::new(out, root.into(), properties.into())?;
    let as_written = |(field, stored): (FieldRef, TypePtr)| {
        let empty = as_stored(&new_empty_array(field.data_type()), &stored)?;
        let field = Field::clone(&field).with_data_type(empty.data_type().clone());
        let leaves = compute_leaves(&field, &empty)?.len();
        Ok((field, stored, leaves))
    };
    let columns: Vec<_> = columns.into_iter().map(as_written).collect::<Attempt<_>>()?;
    let schema = Schema::new(Vec::from_iter(columns.iter().map(|(field, ..)| field.clone())));
    let factory = ArrowRowGroupWriterFactory::new(&file, schema.into());
    Ok((Encoder { factory, columns }, GroupWriter(file)))
}

impl Encoder {
    /// Gives nothing for a group without rows.
    pub fn encode(&self, group: Vec<Values>) -> Result<Vec<Encoded>> {
        if matches!(group.first(), Some(Values::New(array)) if array.is_empty()) {
            return Ok(Vec::new());
        }
        let mut writers =
            self.factory.create_column_writers(0).map_err(say::parquet_failure)?.into_iter();
        let own_writers =
            |(.., leaves): &(Field, TypePtr, usize)| Vec::from_iter(writers.by_ref().take(*leaves));
        let writers: Vec<_> = self.columns.iter().map(own_writers).collect();
        let columns = group.into_par_iter().zip(writers).zip(&self.columns).with_max_len(1);
        let encoded: Attempt<Vec<Vec<Encoded>>> = columns
            .map(|((values, writers), (field, stored, _))| {
                encode_column(values, writers, field, stored)
            })
            .collect();
        Ok(encoded.map_err(say::parquet_failure)?.into_iter().flatten().collect())
    }
}

fn encode_column(
    values: Values,
    writers: Vec<ArrowColumnWriter>,
    field: &Field,
    stored: &Type,
) -> Attempt<Vec<Encoded>> {
    let array = match values {
        Values::Copied(leaves) => {
            return Ok(leaves.into_iter().map(Box::new).map(Encoded::Copied).collect());
        }
        Values::New(array) => array,
    };
    if stored.is_primitive() && stored.get_physical_type() == Physical::INT96 {
        return Ok(vec![Encoded::Int96(array)]);
    }
    let mut encoded = Vec::new();
    for (mut writer, leaf) in
        writers.into_iter().zip(compute_leaves(field, &as_stored(&array, stored)?)?)
    {
        writer.write(&leaf)?;
        encoded.push(Encoded::Pages(Box::new(writer.close()?)));
    }
    Ok(encoded)
}

impl GroupWriter<'_> {
    pub fn write(&mut self, group: Vec<Encoded>) -> Result<()> {
        if group.is_empty() {
            Ok(())
        } else {
            self.write_leaves(group).map_err(say::parquet_failure)
        }
    }

    fn write_leaves(&mut self, group: Vec<Encoded>) -> Attempt<()> {
        let mut rows = self.0.next_row_group()?;
        for leaf in group {
            match leaf {
                Encoded::Pages(chunk) => chunk.append_to_row_group(&mut rows)?,
                Encoded::Int96(times) => {
                    rows.next_column()?.map_or(Ok(()), |column| write_int96(&times, column))?
                }
                Encoded::Copied(copied) => {
                    rows.append_column(&copied.bytes, copied.as_closed()?)?
                }
            }
        }
        rows.close().map(drop)
    }

    pub fn finish(self) -> Result<()> {
        self.0.close().map(drop).map_err(say::parquet_failure)
    }
}

impl Copied {
    /// Its metadata, with the pages' places counted from the start of its own bytes.
    fn as_closed(&self) -> Attempt<ColumnCloseResult> {
        let (own, start) = (&self.metadata, self.metadata.byte_range().0 as i64);
        let metadata = own
            .clone()
            .into_builder()
            .set_data_page_offset(own.data_page_offset() - start)
            .set_dictionary_page_offset(own.dictionary_page_offset().map(|at| at - start));
        Ok(ColumnCloseResult {
            bytes_written: self.bytes.len() as u64,
            rows_written: self.rows,
            metadata: metadata.build()?,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        })
    }
}

/// Arrow's writer would give a decimal the fewest bytes that it needs, whatever the file says.
fn as_stored(array: &ArrayRef, stored: &Type) -> Attempt<ArrayRef> {
    let (
        Some(decimals),
        &Type::PrimitiveType {
            physical_type: Physical::FIXED_LEN_BYTE_ARRAY,
            type_length: size @ 1..=16,
            ..
        },
    ) = (array.as_primitive_opt::<Decimal128Type>(), stored)
    else {
        return Ok(array.clone());
    };
    let bytes =
        decimals.iter().map(|units| Some(units?.to_be_bytes()[16 - size as usize..].to_vec()));
    Ok(Arc::new(FixedSizeBinaryArray::try_from_sparse_iter_with_size(bytes, size)?))
}

/// Hive reads no other form of time, and Arrow's writer does not have it.
fn write_int96(times: &ArrayRef, mut column: SerializedColumnWriter) -> Attempt<()> {
    let int96 = |micros: i64| {
        let (instant, mut value) = (Instant(micros), Int96::new());
        let nanos = instant.time_of_day() as u64 * 1000;
        value.set_data(
            nanos as u32,
            (nanos >> 32) as u32,
            (i64::from(instant.day().0) + JULIAN_DAY_OF_1970) as u32,
        );
        value
    };
    let times = times.as_primitive::<TimestampMicrosecondType>();
    let values: Vec<Int96> = times.iter().flatten().map(int96).collect();
    let is_there: Vec<i16> = times.iter().map(|time| time.is_some().into()).collect();
    column.typed::<Int96Type>().write_batch(&values, Some(&is_there), None)?;
    column.close()
}
