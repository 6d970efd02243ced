//! Parquet, as Arrow's batches.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, StringArray};
use arrow::datatypes::{DataType, Field, Schema, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::{Compression, LogicalType, Type};
use parquet::file::reader::ChunkReader;
use parquet::schema::types::ColumnDescriptor;

use super::decode::{Decoded, Opened, Part};
use crate::words::source as say;

/// The footer of a file, and the types in which its columns are read.
pub(super) fn footer(source: &impl ChunkReader) -> Decoded<ArrowReaderMetadata> {
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let footer = ArrowReaderMetadata::load(source, options)?;
    let mut chunks = footer.metadata().row_groups().iter().flat_map(|group| group.columns());
    if chunks.any(|chunk| chunk.compression() == Compression::LZO) {
        return Err(say::unknown_codec("LZO").into());
    }
    let is_int96 = |field: &Field| {
        leaf(&footer, field.name()).is_some_and(|column| column.physical_type() == Type::INT96)
    };
    if !footer.schema().fields().iter().any(|field| is_int96(field)) {
        return Ok(footer);
    }
    // INT96 is an instant, and in nanoseconds 9999-12-31 would wrap round to 1816.
    let instant = DataType::Timestamp(TimeUnit::Microsecond, Some("+00:00".into()));
    retyped(&footer, |field| is_int96(field).then(|| instant.clone()))
}

pub(super) fn with_views(footer: &ArrowReaderMetadata) -> Decoded<ArrowReaderMetadata> {
    retyped(footer, |field| (*field.data_type() == DataType::Utf8).then_some(DataType::Utf8View))
}

fn retyped(
    footer: &ArrowReaderMetadata,
    new_type: impl Fn(&Field) -> Option<DataType>,
) -> Decoded<ArrowReaderMetadata> {
    let retype = |field: &Arc<Field>| {
        let data_type = new_type(field).unwrap_or_else(|| field.data_type().clone());
        Field::clone(field).with_data_type(data_type)
    };
    let schema = Schema::new(footer.schema().fields().iter().map(retype).collect::<Vec<_>>());
    let options = ArrowReaderOptions::new().with_schema(schema.into());
    Ok(ArrowReaderMetadata::try_new(footer.metadata().clone(), options)?)
}

/// How a column that is not nested is stored.
fn leaf<'a>(footer: &'a ArrowReaderMetadata, name: &str) -> Option<&'a ColumnDescriptor> {
    let mut columns = footer.parquet_schema().columns().iter();
    columns.find(|column| column.path().parts() == [name]).map(|column| &**column)
}

/// Opens a part of the file.
pub(super) fn open(
    source: impl ChunkReader + 'static,
    footer: &ArrowReaderMetadata,
    Part { group, column }: Part,
    batch_rows: usize,
) -> Decoded<Opened> {
    let is_uuid = |name: &str| {
        leaf(footer, name).is_some_and(|leaf| leaf.logical_type_ref() == Some(&LogicalType::Uuid))
    };
    let schema = column.map_or(Ok(footer.schema().clone()), |column| {
        footer.schema().project(&[column]).map(Arc::new)
    })?;
    let tidy = schema.fields().iter().map(|field| is_uuid(field.name()).then_some(dashed as _));
    let (tidy, rows) = (tidy.collect(), footer.metadata().file_metadata().num_rows().try_into()?);
    let mut reader = ParquetRecordBatchReaderBuilder::new_with_metadata(source, footer.clone());
    if let Some(group) = group {
        reader = reader.with_row_groups(vec![group]);
    }
    if let Some(column) = column {
        reader = reader.with_projection(ProjectionMask::roots(footer.parquet_schema(), [column]));
    }
    Ok(Opened {
        schema,
        rows,
        tidy,
        batches: Box::new(reader.with_batch_size(batch_rows).build()?),
    })
}

/// UUIDs as every engine prints them.
fn dashed(uuids: &ArrayRef) -> ArrayRef {
    let text = |bytes: &[u8]| {
        [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&bytes[part])).join("-")
    };
    let texts = uuids.as_fixed_size_binary().iter().map(|uuid| uuid.map(text));
    Arc::new(texts.collect::<StringArray>())
}
