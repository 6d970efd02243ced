//! Writes Parquet in the very types of a file that was read, down to how each is stored.

use std::io::Write;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::{DataType, Field, FieldRef, Schema};
use parquet::arrow::ArrowSchemaConverter;
use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::TypePtr;
use rayon::prelude::*;

use super::parquet_groups::{self, Encoder, GroupWriter, Values};
use super::typed::{self, Text};
use super::{RowStream, Sink};
use crate::source::{ColumnarFile, Part};
use crate::table::Zone;
use crate::words::{Result, sink as say};

/// The rows of one row group, which is all that is held at once.
pub const GROUP_ROWS: usize = 128 << 10;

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
pub type Group = Vec<Values>;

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
        let has_bytes =
            footer.schema().fields().iter().any(|field| *field.data_type() == DataType::Binary);
        let first = if has_bytes {
            file.stored_batches(Part::default(), 256)?.next().transpose()?
        } else {
            None
        };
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
        texts
            .par_iter()
            .enumerate()
            .map(|(column, texts)| self.typed(column, texts).map(Values::New))
            .collect()
    }

    /// Begins a file of these columns.
    pub fn writer<'a>(
        &self,
        out: &'a mut (dyn Write + Send),
    ) -> Result<(Encoder, GroupWriter<'a>)> {
        // Columns that are copied have no page index, and a file must have one for all or none.
        let properties = WriterProperties::builder()
            .set_compression(self.compression)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true)
            .set_key_value_metadata(self.notes.clone());
        let columns =
            self.columns.iter().map(|column| (column.field.clone(), column.stored.clone()));
        parquet_groups::begin(columns.collect(), properties.build(), out)
            .map_err(say::parquet_failure)
    }
}

impl Sink for ParquetSink {
    fn write(&self, rows: &RowStream, out: &mut (dyn Write + Send)) -> Result<()> {
        let sink = self.of_columns(&rows.names)?;
        let mut texts: Vec<Vec<Text>> = vec![Vec::new(); sink.width()];
        let (encoder, mut file) = sink.writer(out)?;
        let mut write = |group: Group| file.write(encoder.encode(group)?);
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
        write(sink.group(&texts)?)?;
        file.finish()
    }
}
