//! Prints Arrow's columns as the fields of records.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::io::Write;

use arrow::array::{Array, ArrayRef, AsArray, Date32Array, RecordBatch, StringArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Decimal128Type, Int64Type, TimeUnit, TimestampMicrosecondType};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use chrono::Datelike;

use super::columns::{Columns, Values};
use super::decode::{Decoded, guarded};
use super::fields::Fields;
use crate::source::assembler::Assembler;
use crate::source::limits;
use crate::source::shape::{Shape, Take};
use crate::table::record::{self, Field};
use crate::table::{Column, Day, Instant, Zone};
use crate::words::{Result, source as say};

#[derive(Clone)]
pub struct Printing {
    /// The zone on whose clocks instants are written; with none they are in UTC, and say so.
    pub zone: Option<Zone>,
    /// The columns whose midnights are written as dates.
    pub as_days: Vec<Take>,
}

impl Printing {
    /// A batch as records in the table's columns, and the row that each came from.
    pub fn records(&self, batch: &RecordBatch, shape: &Shape) -> Result<(Vec<u8>, Vec<u32>)> {
        let rows = batch.num_rows();
        if shape.only_copies() && !shape.take.is_empty() {
            let columns = self.columns(batch, shape, |_| true)?;
            let columns: Vec<&Fields> = columns.all.iter().map(Values::fields).collect();
            if columns.iter().map(|column| column.bytes()).sum::<usize>() <= limits::ROW_BYTES {
                return Ok((Fields::side_by_side(&columns, rows), (1..=rows as u32).collect()));
            }
        }
        let is_needed = shape.needed_fields(batch.num_columns());
        let column = |(index, is_needed): (usize, bool)| {
            if is_needed { self.field(batch, index) } else { Ok(Fields::default()) }
        };
        let columns: Vec<Fields> =
            is_needed.into_iter().enumerate().map(column).collect::<Result<_>>()?;
        assemble(rows, &columns, shape)
    }

    /// Some columns of the records, for a shape that only copies.
    pub fn columns(
        &self,
        batch: &RecordBatch,
        shape: &Shape,
        is_wanted: impl Fn(Column) -> bool,
    ) -> Result<Columns> {
        let rows = batch.num_rows();
        let column = |(place, take): (usize, &Take)| {
            Ok(match take {
                _ if !is_wanted(Column(place)) => Values::Printed(Fields::default()),
                Take::Field(index) => match batch.column(*index).as_primitive_opt() {
                    Some(days) => Values::Days(days.clone(), OnceCell::new()),
                    None => Values::Printed(self.field(batch, *index)?),
                },
                Take::Fixed(value) => Values::Printed(Fields::repeated(value.as_deref(), rows)),
                Take::Json { .. } | Take::Lacking => Values::Printed(Fields::repeated(None, rows)),
            })
        };
        let all = shape.take.iter().enumerate().map(column).collect::<Result<_>>()?;
        Ok(Columns { all, rows })
    }

    fn field(&self, batch: &RecordBatch, index: usize) -> Result<Fields> {
        let as_day = self.as_days.contains(&Take::Field(index));
        guarded(|| fields(batch.column(index), self.zone, as_day))
    }
}

/// Makes records row by row, from the fields of a file's own columns.
fn assemble(rows: usize, columns: &[Fields], shape: &Shape) -> Result<(Vec<u8>, Vec<u32>)> {
    let (mut out, mut lines) = (Vec::new(), Vec::with_capacity(rows));
    let assembler = Assembler::new(shape);
    for row in 0..rows {
        let (start, line) = (out.len(), row as u32 + 1);
        let records = assembler.push(&mut out, |column| Field(columns[column].get(row)));
        lines.extend(std::iter::repeat_n(line, records.map_err(|error| error.on_line(line))?));
        if out.len() - start > limits::ROW_BYTES {
            return Err(say::row_too_long(limits::ROW_BYTES >> 20).on_line(line));
        }
    }
    Ok((out, lines))
}

/// A struct or a list as JSON, so that no two values look alike and a struct's fields can be named.
fn json(array: &ArrayRef, row: usize, zone: Option<Zone>) -> Decoded<serde_json::Value> {
    if array.is_null(row) {
        return Ok(serde_json::Value::Null);
    }
    let each = |items: ArrayRef| {
        (0..items.len()).map(|item| json(&items, item, zone)).collect::<Decoded<Vec<_>>>()
    };
    Ok(match array.data_type() {
        DataType::Struct(names) => {
            let members = names.iter().zip(array.as_struct().columns());
            let members =
                members.map(|(field, column)| Ok((field.name().clone(), json(column, row, zone)?)));
            members.collect::<Decoded<serde_json::Map<_, _>>>()?.into()
        }
        DataType::List(_) => each(array.as_list::<i32>().value(row))?.into(),
        DataType::Map(..) => each(std::sync::Arc::new(array.as_map().value(row)))?.into(),
        _ => Field(fields(&array.slice(row, 1), zone, false)?.get(0)).value().as_deref().into(),
    })
}

/// About how long a column is once it is printed.
pub fn text_bytes(array: &ArrayRef) -> u64 {
    match array.as_string_view_opt() {
        Some(texts) => texts.lengths().map(u64::from).sum(),
        None => array.to_data().get_slice_memory_size().unwrap_or(0) as u64,
    }
}

/// Casts a column to one of the few types that have a printer of their own.
pub fn simplify(array: &ArrayRef) -> Decoded<ArrayRef> {
    let to = match array.data_type() {
        DataType::Timestamp(_, zone) => DataType::Timestamp(TimeUnit::Microsecond, zone.clone()),
        DataType::Int8 | DataType::Int16 | DataType::Int32 => DataType::Int64,
        // Older writers store strings as bare bytes. A value that is not text is printed as hex.
        DataType::Binary => {
            let text =
                |bytes| str::from_utf8(bytes).map_or_else(|_| hex::encode(bytes).into(), Cow::from);
            let texts = array.as_binary::<i32>().iter().map(|bytes| bytes.map(text));
            return Ok(std::sync::Arc::new(texts.collect::<StringArray>()));
        }
        _ => return Ok(array.clone()),
    };
    Ok(cast(array, &to)?)
}

pub fn fields(array: &ArrayRef, zone: Option<Zone>, as_day: bool) -> Decoded<Fields> {
    let array = &simplify(array)?;
    Ok(match array.data_type() {
        DataType::Utf8 => Fields::of_texts(array.as_string::<i32>()),
        // A small file's views may all point at one long text.
        DataType::Utf8View if text_bytes(array) > i32::MAX as u64 => {
            return Err("impossible lengths".into());
        }
        DataType::Utf8View => Fields::of_views(array.as_string_view()),
        &DataType::Decimal128(_, scale @ 0..) => {
            let units = array.as_primitive::<Decimal128Type>().values();
            Fields::printed(array, |row, out| push_decimal(out, units[row], scale as usize))
        }
        DataType::Int64 => {
            let (numbers, mut buffer) =
                (array.as_primitive::<Int64Type>().values(), itoa::Buffer::new());
            Fields::printed(array, |row, out| {
                out.extend_from_slice(buffer.format(numbers[row]).as_bytes())
            })
        }
        DataType::Date32 => day_fields(array.as_primitive()),
        DataType::Timestamp(_, is_instant) => {
            let times = array.as_primitive::<TimestampMicrosecondType>().values();
            let zone = if is_instant.is_some() { zone } else { Some(Zone::UTC) };
            Fields::printed(array, |row, out| push_instant(out, Instant(times[row]), zone, as_day))
        }
        DataType::Struct(_) | DataType::List(_) | DataType::Map(..) => {
            let values = (0..array.len()).map(|row| Ok(json(array, row, zone)?.to_string()));
            let texts: Vec<String> = values.collect::<Decoded<_>>()?;
            Fields::printed(array, |row, out| record::push(out, texts[row].as_bytes()))
        }
        _ => {
            let formatter = ArrayFormatter::try_new(array, const { &FormatOptions::new() })?;
            let mut value = String::new();
            Fields::printed(array, |row, out| {
                value.clear();
                if formatter.value(row).write(&mut value).is_ok() {
                    record::push(out, value.as_bytes());
                }
            })
        }
    })
}

pub fn day_fields(array: &Date32Array) -> Fields {
    let days = array.values();
    DAY_TEXTS.with(|seen| {
        Fields::printed(array, |row, out| out.extend_from_slice(&day_text(seen, Day(days[row]))))
    })
}

#[inline]
fn push_decimal(out: &mut Vec<u8>, units: i128, scale: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(units.unsigned_abs()) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(units.unsigned_abs()),
    };
    let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(scale));
    if units < 0 {
        out.push(b'-');
    }
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if scale > 0 {
        out.push(b'.');
        out.resize(out.len() + scale - fraction.len(), b'0');
        out.extend_from_slice(fraction);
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

fn push_instant(out: &mut Vec<u8>, instant: Instant, zone: Option<Zone>, as_day: bool) {
    // DuckDB and PostgreSQL store infinity as the largest number.
    if instant.0.unsigned_abs() >= i64::MAX as u64 {
        return out.extend_from_slice(if instant.0 > 0 { b"infinity" } else { b"-infinity" });
    }
    match zone {
        // In the hour that clocks repeat, the time on them does not say which instant it is.
        Some(zone) if zone.instant(zone.local(instant)) == instant => {
            push_time(out, zone.local(instant), as_day)
        }
        _ => {
            push_time(out, instant, false);
            out.push(b'Z');
        }
    }
}

fn push_time(out: &mut Vec<u8>, instant: Instant, as_day: bool) {
    out.extend_from_slice(&DAY_TEXTS.with(|seen| day_text(seen, instant.day())));
    if as_day && instant.is_midnight() {
        return;
    }
    let (seconds, micros) =
        ((instant.time_of_day() / Instant::SECOND) as u32, instant.time_of_day() % Instant::SECOND);
    let [[a, b], [c, d], [e, f]] = [seconds / 3600, seconds / 60 % 60, seconds % 60].map(pair);
    out.extend_from_slice(&[b' ', a, b, b':', c, d, b':', e, f]);
    if micros != 0 && write!(out, ".{micros:06}").is_ok() {
        while out.pop_if(|digit| *digit == b'0').is_some() {}
    }
}
