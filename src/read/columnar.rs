//! Reads Parquet and ORC, through Arrow, into records.

use std::cell::Cell;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::{
    DataType, Date32Type, Decimal128Type, Field, Int64Type, Schema, TimeUnit, TimestampMicrosecondType,
};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use chrono::Datelike;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::file::reader::ChunkReader;

use super::content::Content;
use super::input::Sample;
use super::shape::{Shape, Take};
use super::{Clock, limits};
use crate::table::{Day, Instant, Zone, record};
use crate::words::{Result, read as say};

#[derive(Clone, Copy, Debug)]
pub enum Columnar {
    Parquet,
    Orc,
}

impl Columnar {
    /// Hive's files have no extension, so the bytes decide.
    pub fn recognise(head: &[u8]) -> Option<Columnar> {
        let is_binary = || head.iter().take(200).any(|byte| *byte == 0 || (2..9).contains(byte)) || head.len() < 5;
        match head {
            [b'P', b'A', b'R', b'1', ..] if is_binary() => Some(Columnar::Parquet),
            [b'O', b'R', b'C', ..] if is_binary() => Some(Columnar::Orc),
            _ => None,
        }
    }
}

thread_local!(static GUARDING: Cell<bool> = const { Cell::new(false) });

/// Whether a panic on this thread is about to be reported as a corrupt file.
pub fn is_guarding() -> bool {
    GUARDING.get()
}

/// The decoders index by lengths that they read from the file, and panic when those are damaged.
fn guarded<T>(decode: impl FnOnce() -> Decoded<T>) -> Result<T> {
    GUARDING.set(true);
    let result = catch_unwind(AssertUnwindSafe(decode));
    GUARDING.set(false);
    result.unwrap_or_else(|_| Err("impossible lengths".into())).map_err(say::corrupt)
}

type Decoded<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Batches = Box<dyn Iterator<Item = std::result::Result<RecordBatch, arrow::error::ArrowError>> + Send>;

pub struct Opened {
    schema: Arc<Schema>,
    pub rows: u64,
    batches: Batches,
}

impl Iterator for Opened {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = guarded(|| Ok(self.batches.next().transpose()?));
        if batch.is_err() {
            self.batches = Box::new(std::iter::empty());
        }
        batch.transpose()
    }
}

pub fn open(format: Columnar, content: &Content, batch_rows: usize) -> Result<Opened> {
    let file = |path| std::fs::File::open(path);
    guarded(|| match (format, content) {
        (Columnar::Parquet, Content::Disk { path, .. }) => parquet(|| Ok(file(path)?), batch_rows),
        (Columnar::Parquet, Content::Memory(bytes)) => parquet(|| Ok(bytes.clone()), batch_rows),
        (Columnar::Orc, Content::Disk { path, .. }) => orc(file(path)?, batch_rows),
        (Columnar::Orc, Content::Memory(bytes)) => orc(bytes.clone(), batch_rows),
    })
}

fn parquet<R: ChunkReader + 'static>(source: impl Fn() -> Decoded<R>, batch_rows: usize) -> Decoded<Opened> {
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let mut builder = ParquetRecordBatchReaderBuilder::try_new_with_options(source()?, options.clone())?;
    let is_int96 = |name: &str| {
        builder
            .parquet_schema()
            .columns()
            .iter()
            .any(|column| column.path().parts() == [name] && column.physical_type() == parquet::basic::Type::INT96)
    };
    if builder.schema().fields().iter().any(|field| is_int96(field.name())) {
        // INT96 is an instant, and in nanoseconds 9999-12-31 would wrap round to 1816.
        let instant = DataType::Timestamp(TimeUnit::Microsecond, Some("+00:00".into()));
        let retype = |field: &Arc<Field>| {
            if is_int96(field.name()) {
                Field::clone(field).with_data_type(instant.clone())
            } else {
                Field::clone(field)
            }
        };
        let schema = Schema::new(builder.schema().fields().iter().map(retype).collect::<Vec<_>>());
        builder = ParquetRecordBatchReaderBuilder::try_new_with_options(source()?, options.with_schema(schema.into()))?;
    }
    let (schema, rows) = (builder.schema().clone(), builder.metadata().file_metadata().num_rows().try_into()?);
    Ok(Opened { schema, rows, batches: Box::new(builder.with_batch_size(batch_rows).build()?) })
}

fn orc(source: impl orc_rust::reader::ChunkReader + Send + 'static, batch_rows: usize) -> Decoded<Opened> {
    let builder = orc_rust::ArrowReaderBuilder::try_new(source)?
        .with_timestamp_precision(orc_rust::schema::TimestampPrecision::Microsecond);
    let (schema, rows) = (builder.schema(), builder.file_metadata().number_of_rows());
    Ok(Opened { schema, rows, batches: Box::new(builder.with_batch_size(batch_rows).build()) })
}

/// The columns' names, unless they are only `_col0` and so on, and their number.
pub fn columns(format: Columnar, content: &Content) -> Result<(Option<Vec<String>>, usize)> {
    let names: Vec<String> =
        open(format, content, 1)?.schema.fields().iter().map(|field| field.name().clone()).collect();
    let is_positional = names.iter().enumerate().all(|(index, name)| *name == format!("_col{index}"));
    let width = names.len();
    Ok(((!is_positional).then_some(names), width))
}

pub fn sample(format: Columnar, content: &Content, rows: usize, clock: &Clock) -> Result<Sample> {
    let Some(batch) = open(format, content, rows)?.next().transpose()? else { return Ok(Vec::new()) };
    let shape = Shape { take: (0..batch.num_columns()).map(Take::Field).collect(), ..Shape::default() };
    Ok(record::records(&render(&batch, &shape, clock, &[])?).map(record::values).collect())
}

type Printer<'a> = Box<dyn Fn(usize, &mut Vec<u8>) + 'a>;

/// A batch as records in the table's columns. Midnights in `as_days` are written as dates.
pub fn render(batch: &RecordBatch, shape: &Shape, clock: &Clock, as_days: &[Take]) -> Result<Vec<u8>> {
    let text = guarded(|| {
        let columns: Vec<ArrayRef> = batch.columns().iter().map(simplify).collect::<Decoded<_>>()?;
        let printer =
            |(index, array)| printer(array, clock.zone.unwrap_or(Zone::UTC), as_days.contains(&Take::Field(index)));
        let printers: Vec<Printer> = columns.iter().enumerate().map(printer).collect::<Decoded<_>>()?;
        let nulls: Vec<_> = columns.iter().map(Array::logical_nulls).collect();
        let mut out = Vec::with_capacity(batch.num_rows() * columns.len() * 11);
        for row in 0..batch.num_rows() {
            let start = out.len();
            shape.assemble(&mut out, |column, out| {
                if nulls[column].as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
                    printers[column](row, out);
                }
            });
            if out.len() - start > limits::ROW_BYTES {
                return Ok(None);
            }
            out.push(b'\n');
        }
        Ok(Some(out))
    })?;
    text.ok_or_else(|| say::row_too_long(limits::ROW_BYTES >> 20))
}

/// Casts a column to one of the few types that have a printer of their own.
fn simplify(array: &ArrayRef) -> Decoded<ArrayRef> {
    let to = match array.data_type() {
        DataType::Timestamp(_, zone) => DataType::Timestamp(TimeUnit::Microsecond, zone.clone()),
        DataType::Int8 | DataType::Int16 | DataType::Int32 => DataType::Int64,
        // Older writers store strings as bare bytes. What is not text is printed as hex.
        DataType::Binary if array.as_binary::<i32>().iter().flatten().all(|bytes| str::from_utf8(bytes).is_ok()) => {
            DataType::Utf8
        }
        _ => return Ok(array.clone()),
    };
    Ok(cast(array, &to)?)
}

fn printer(array: &ArrayRef, zone: Zone, as_day: bool) -> Decoded<Printer<'_>> {
    Ok(match array.data_type() {
        DataType::Utf8 => {
            let array = array.as_string::<i32>();
            let (bytes, offsets) = (array.value_data(), array.value_offsets());
            let is_plain = memchr::memchr3(b',', b'"', b'\n', bytes).or(memchr::memchr(b'\r', bytes)).is_none();
            Box::new(move |row, out| {
                match (&bytes[offsets[row] as usize..], (offsets[row + 1] - offsets[row]) as usize) {
                    (from, len @ 1..) if is_plain => record::push_start_of(out, from, len),
                    (from, len) => record::push(out, &from[..len]),
                }
            })
        }
        &DataType::Decimal128(_, scale @ 0..) => {
            let array = array.as_primitive::<Decimal128Type>();
            Box::new(move |row, out| push_decimal(out, array.value(row), scale as usize))
        }
        DataType::Int64 => {
            let array = array.as_primitive::<Int64Type>();
            Box::new(move |row, out| out.extend_from_slice(itoa::Buffer::new().format(array.value(row)).as_bytes()))
        }
        DataType::Date32 => {
            let days = array.as_primitive::<Date32Type>().values().iter();
            let texts: Vec<_> = DAY_TEXTS.with(|seen| days.map(|&day| day_text(seen, Day(day))).collect());
            Box::new(move |row, out| out.extend_from_slice(&texts[row]))
        }
        DataType::Timestamp(_, is_instant) => {
            let array = array.as_primitive::<TimestampMicrosecondType>();
            let zone = if is_instant.is_some() { zone } else { Zone::UTC };
            Box::new(move |row, out| push_time(out, zone.local(Instant(array.value(row))), as_day))
        }
        _ => {
            let formatter = ArrayFormatter::try_new(array, const { &FormatOptions::new() })?;
            let text = Cell::new(String::new());
            Box::new(move |row, out| {
                let mut value = text.take();
                value.clear();
                if formatter.value(row).write(&mut value).is_ok() {
                    record::push(out, value.as_bytes());
                }
                text.set(value);
            })
        }
    })
}

fn push_decimal(out: &mut Vec<u8>, units: i128, scale: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(units.unsigned_abs()) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(units.unsigned_abs()),
    };
    let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(scale));
    out.extend((units < 0).then_some(b'-'));
    // A byte at a time: for so few, that is quicker than a call to copy them.
    let mut push = |bytes: &[u8]| bytes.iter().for_each(|byte| out.push(*byte));
    push(if whole.is_empty() { b"0" } else { whole });
    if scale > 0 {
        push(b".");
        (fraction.len()..scale).for_each(|_| push(b"0"));
        push(fraction);
    }
}

fn pair(number: u32) -> [u8; 2] {
    [b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8]
}

type DayText = Cell<(Day, [u8; 10])>;
thread_local!(static DAY_TEXTS: Vec<DayText> = vec![Cell::new((Day(0), *b"1970-01-01")); 4096]);

#[inline]
fn day_text(seen: &[DayText], day: Day) -> [u8; 10] {
    let slot = &seen[day.0 as usize & (seen.len() - 1)];
    if slot.get().0 != day {
        // An open end in the last hours of 9999 can be carried past it by a time zone.
        let date = day.clamp(Day(-719_162), Day(2_932_896)).date();
        let [[a, b], [c, d], [e, f], [g, h]] =
            [date.year() as u32 / 100, date.year() as u32, date.month(), date.day()].map(pair);
        slot.set((day, [a, b, c, d, b'-', e, f, b'-', g, h]));
    }
    slot.get().1
}

fn push_time(out: &mut Vec<u8>, instant: Instant, as_day: bool) {
    out.extend_from_slice(&DAY_TEXTS.with(|seen| day_text(seen, instant.day())));
    if as_day && instant.is_midnight() {
        return;
    }
    let (seconds, micros) = ((instant.time_of_day() / Instant::SECOND) as u32, instant.time_of_day() % Instant::SECOND);
    let [[a, b], [c, d], [e, f]] = [seconds / 3600, seconds / 60 % 60, seconds % 60].map(pair);
    out.extend_from_slice(&[b' ', a, b, b':', c, d, b':', e, f]);
    if micros != 0 && write!(out, ".{micros:06}").is_ok() {
        while out.pop_if(|digit| *digit == b'0').is_some() {}
    }
}
