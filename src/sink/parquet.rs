//! Writes Parquet in the very types of a file that was read, down to how each is stored.

use std::io::Write;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, FixedSizeBinaryArray};
use arrow::datatypes::{
    DataType, Decimal128Type, Field, FieldRef, Schema, TimestampMicrosecondType,
};
use parquet::arrow::ArrowSchemaConverter;
use parquet::arrow::arrow_writer::{ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::{Compression, Type as Physical};
use parquet::data_type::{Int96, Int96Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::{Type, TypePtr};
use rayon::prelude::*;

use super::typed::{self, Text};
use super::{RowStream, Sink};
use crate::source::ColumnarFile;
use crate::table::{Instant, Zone};
use crate::words::{Result, sink as say};

/// The rows of one row group, which is all that is held at once.
pub const GROUP_ROWS: usize = 128 << 10;
const JULIAN_DAY_OF_1970: i64 = 2_440_588;

#[derive(Clone, Debug)]
struct Column {
    field: FieldRef,
    stored: TypePtr,
    /// Whether its values are bytes that are no text.
    is_hex: bool,
}

#[derive(Clone, Debug)]
pub struct ParquetSink {
    columns: Vec<Column>,
    compression: Compression,
    /// What the writer noted, such as Spark's own schema and its calendar.
    notes: Option<Vec<KeyValue>>,
    zone: Zone,
}

/// The columns of some rows.
pub type Group = Vec<ArrayRef>;

impl ParquetSink {
    /// Every column is text.
    pub fn untyped() -> ParquetSink {
        ParquetSink {
            columns: Vec::new(),
            compression: Compression::SNAPPY,
            notes: None,
            zone: Zone::UTC,
        }
    }

    /// `zone` is that of the times that will be written as instants.
    pub fn like(file: &ColumnarFile, zone: Zone) -> Result<ParquetSink> {
        let Some(footer) = file.parquet_footer() else { return Ok(ParquetSink::untyped()) };
        let first = file.stored_batches(256)?.next().transpose()?;
        let is_hex = |index: usize| {
            let bytes = first.as_ref().and_then(|batch| batch.column(index).as_binary_opt::<i32>());
            let values = || bytes.into_iter().flatten().flatten();
            values().filter(|value| str::from_utf8(value).is_err()).count() * 2 > values().count()
        };
        let stored = footer.parquet_schema().root_schema().get_fields();
        let column = |(index, field): (usize, &FieldRef)| Column {
            field: field.clone(),
            stored: stored[index].clone(),
            is_hex: is_hex(index),
        };
        let chunk =
            footer.metadata().row_groups().first().and_then(|group| group.columns().first());
        Ok(ParquetSink {
            columns: footer.schema().fields().iter().enumerate().map(column).collect(),
            compression: chunk.map_or(Compression::SNAPPY, |chunk| chunk.compression()),
            notes: footer.metadata().file_metadata().key_value_metadata().cloned(),
            zone,
        })
    }

    /// A sink of just these columns. Those that it does not know are text.
    fn of_columns(&self, names: &[String]) -> Result<ParquetSink> {
        if self.columns.iter().map(|column| column.field.name()).eq(names) {
            return Ok(self.clone());
        }
        let column = |name: &String| {
            let field = Arc::new(Field::new(name, DataType::Utf8, true));
            let text = ArrowSchemaConverter::new()
                .convert(&Schema::new([field.clone()]))
                .map_err(say::parquet_failure)?;
            let own = self.columns.iter().find(|column| column.field.name() == name).cloned();
            Ok(own.unwrap_or(Column {
                field,
                stored: text.root_schema().get_fields()[0].clone(),
                is_hex: false,
            }))
        };
        Ok(ParquetSink {
            columns: names.iter().map(column).collect::<Result<_>>()?,
            notes: None,
            ..*self
        })
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// Values in the type of a column.
    pub fn typed(&self, column: usize, texts: &[Text]) -> Result<ArrayRef> {
        let Column { field, is_hex, .. } = &self.columns[column];
        let misfit = |value: String| say::not_of_type(value, field.name(), field.data_type());
        if !field.is_nullable() && texts.contains(&None) {
            return Err(misfit("NULL".into()));
        }
        if *is_hex {
            return Ok(typed::bytes_from_hex(texts));
        }
        typed::array(texts, field.data_type(), self.zone).map_err(|why| misfit(why.to_string()))
    }

    /// `texts` has the values of each column.
    pub fn group(&self, texts: &[Vec<Text>]) -> Result<Group> {
        texts.par_iter().enumerate().map(|(column, texts)| self.typed(column, texts)).collect()
    }

    /// Writes a file of the groups that `fill` hands over.
    pub fn write_groups(
        &self,
        out: &mut (dyn Write + Send),
        fill: impl FnOnce(&mut dyn FnMut(Group) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let stored = self.columns.iter().map(|column| column.stored.clone()).collect();
        let root = Type::group_type_builder("schema")
            .with_fields(stored)
            .build()
            .map_err(say::parquet_failure)?;
        let properties = WriterProperties::builder()
            .set_compression(self.compression)
            .set_key_value_metadata(self.notes.clone());
        let mut file = SerializedFileWriter::new(out, root.into(), properties.build().into())
            .map_err(say::parquet_failure)?;
        fill(&mut |group| self.write_group(group, &mut file).map_err(say::parquet_failure))?;
        file.close().map(drop).map_err(say::parquet_failure)
    }

    fn write_group(
        &self,
        group: Group,
        file: &mut SerializedFileWriter<&mut (dyn Write + Send)>,
    ) -> std::result::Result<(), ParquetError> {
        if group.first().is_none_or(|array| array.is_empty()) {
            return Ok(());
        }
        let (mut fields, mut leaves) = (Vec::new(), Vec::new());
        for (column, array) in self.columns.iter().zip(&group) {
            let stored = as_stored(array, &column.stored)?;
            let field = Field::clone(&column.field).with_data_type(stored.data_type().clone());
            let is_int96 = column.stored.is_primitive()
                && column.stored.get_physical_type() == Physical::INT96;
            let own = compute_leaves(&field, &stored)?.into_iter();
            leaves.extend(own.map(|leaf| (leaf, is_int96.then_some(array))));
            fields.push(field);
        }
        let factory = ArrowRowGroupWriterFactory::new(file, Schema::new(fields).into());
        let mut writers = factory.create_column_writers(file.flushed_row_groups().len())?;
        let encoded = writers.par_iter_mut().zip(&leaves).filter(|(_, (_, int96))| int96.is_none());
        encoded.try_for_each(|(writer, (leaf, _))| writer.write(leaf))?;
        let mut rows = file.next_row_group()?;
        for (writer, (_, int96)) in writers.into_iter().zip(leaves) {
            match int96 {
                Some(times) => {
                    rows.next_column()?.map_or(Ok(()), |column| write_int96(times, column))?
                }
                None => writer.close()?.append_to_row_group(&mut rows)?,
            }
        }
        rows.close().map(drop)
    }
}

impl Sink for ParquetSink {
    fn write(&self, rows: &RowStream, out: &mut (dyn Write + Send)) -> Result<()> {
        let sink = self.of_columns(&rows.names)?;
        let mut texts: Vec<Vec<Text>> = vec![Vec::new(); sink.width()];
        sink.write_groups(out, |write| {
            rows.each_row(|fields| {
                for (column, field) in texts.iter_mut().zip(fields) {
                    column.push(field.value().map(String::from));
                }
                if texts[0].len() == GROUP_ROWS {
                    write(sink.group(&texts)?)?;
                    texts.iter_mut().for_each(Vec::clear);
                }
                Ok(())
            })?;
            write(sink.group(&texts)?)
        })
    }
}

/// Arrow's writer would give a decimal the fewest bytes that it needs, whatever the file says.
fn as_stored(array: &ArrayRef, stored: &Type) -> std::result::Result<ArrayRef, ParquetError> {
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
fn write_int96(
    times: &ArrayRef,
    mut column: SerializedColumnWriter,
) -> std::result::Result<(), ParquetError> {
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
