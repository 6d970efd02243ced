//! Prints Arrow's columns as the fields of records.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::Write;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, StringArray};
use arrow::compute::cast;
use arrow::datatypes::{
    DataType, Date32Type, Decimal128Type, Int64Type, TimeUnit, TimestampMicrosecondType,
};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use chrono::Datelike;

use super::{Decoded, guarded};
use crate::source::limits;
use crate::source::shape::{Shape, Take};
use crate::table::record::{self, Field};
use crate::table::{Day, Instant, Zone};
use crate::words::{Result, source as say};

type Printer<'a> = Box<dyn Fn(usize, &mut Vec<u8>) + 'a>;

#[derive(Clone, Copy)]
pub struct Printing<'a> {
    /// The zone on whose clocks instants are written; with none they are in UTC, and say so.
    pub zone: Option<Zone>,
    /// The columns whose midnights are written as dates.
    pub as_days: &'a [Take],
}

impl Printing<'_> {
    /// A batch as records in the table's columns, and the row that each came from.
    pub fn records(&self, batch: &RecordBatch, shape: &Shape) -> Result<(Vec<u8>, Vec<u32>)> {
        guarded(|| {
            let columns: Vec<ArrayRef> =
                batch.columns().iter().map(simplify).collect::<Decoded<_>>()?;
            let printer = |(index, array)| {
                nullable(array, self.zone, self.as_days.contains(&Take::Field(index)))
            };
            let printers: Vec<Printer> =
                columns.iter().enumerate().map(printer).collect::<Decoded<_>>()?;
            Ok(print_rows(batch.num_rows(), &printers, shape))
        })?
    }
}

fn print_rows(rows: usize, printers: &[Printer], shape: &Shape) -> Result<(Vec<u8>, Vec<u32>)> {
    let (mut out, mut lines) =
        (Vec::with_capacity(rows * printers.len() * 11), Vec::with_capacity(rows));
    let mut assembler = shape.assembler();
    for row in 0..rows {
        let (start, line) = (out.len(), row as u32 + 1);
        let records = assembler.push(&mut out, |column, out| printers[column](row, out));
        lines.extend(std::iter::repeat_n(line, records.map_err(|error| error.on_line(line))?));
        if out.len() - start > limits::ROW_BYTES {
            return Err(say::row_too_long(limits::ROW_BYTES >> 20).on_line(line));
        }
    }
    Ok((out, lines))
}

/// The rows in which a column that could hold a key ends in `text`: `only` that one, or any.
pub fn rows_with(text: &str, only: Option<usize>, batch: &RecordBatch) -> Decoded<RecordBatch> {
    let (finder, mut printed) = (memchr::memmem::Finder::new(text), Vec::new());
    let mut is_found = vec![false; batch.num_rows()];
    for array in only.map_or(batch.columns(), |column| &batch.columns()[column..=column]) {
        if array.data_type().is_temporal() || array.data_type().is_floating() {
            continue;
        }
        let array = simplify(array)?;
        let (printer, is_nested) = (nullable(&array, None, false)?, array.data_type().is_nested());
        for (row, is_found) in is_found.iter_mut().enumerate() {
            printed.clear();
            printer(row, &mut printed);
            let is_json = is_nested || printed.first() == Some(&b'"');
            *is_found |= if is_json {
                finder.find(&printed).is_some()
            } else {
                printed.last() == text.as_bytes().last() && printed.ends_with(text.as_bytes())
            };
        }
    }
    Ok(arrow::compute::filter_record_batch(batch, &is_found.into())?)
}

/// A printer that prints nothing for NULL.
fn nullable(array: &ArrayRef, zone: Option<Zone>, as_day: bool) -> Decoded<Printer<'_>> {
    let printer = printer(array, zone, as_day)?;
    let Some(nulls) = array.logical_nulls().filter(|nulls| nulls.null_count() > 0) else {
        return Ok(printer);
    };
    Ok(Box::new(move |row, out| {
        if nulls.is_valid(row) {
            printer(row, out);
        }
    }))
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
        DataType::Struct(fields) => {
            let members = fields.iter().zip(array.as_struct().columns());
            let members =
                members.map(|(field, column)| Ok((field.name().clone(), json(column, row, zone)?)));
            members.collect::<Decoded<serde_json::Map<_, _>>>()?.into()
        }
        DataType::List(_) => each(array.as_list::<i32>().value(row))?.into(),
        DataType::Map(..) => each(std::sync::Arc::new(array.as_map().value(row)))?.into(),
        _ => {
            let mut printed = Vec::new();
            printer(&simplify(&array.slice(row, 1))?, zone, false)?(0, &mut printed);
            Field(&printed).value().as_deref().into()
        }
    })
}

/// Casts a column to one of the few types that have a printer of their own.
fn simplify(array: &ArrayRef) -> Decoded<ArrayRef> {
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

fn printer(array: &ArrayRef, zone: Option<Zone>, as_day: bool) -> Decoded<Printer<'_>> {
    Ok(match array.data_type() {
        DataType::Utf8 => {
            let array = array.as_string::<i32>();
            let (bytes, offsets) = (array.value_data(), array.value_offsets());
            let is_plain = memchr::memchr3(b',', b'"', b'\n', bytes)
                .or(memchr::memchr(b'\r', bytes))
                .is_none();
            Box::new(move |row, out| {
                match (&bytes[offsets[row] as usize..], (offsets[row + 1] - offsets[row]) as usize)
                {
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
            Box::new(move |row, out| {
                out.extend_from_slice(itoa::Buffer::new().format(array.value(row)).as_bytes())
            })
        }
        DataType::Date32 => {
            let days = array.as_primitive::<Date32Type>().values().iter();
            let texts: Vec<_> =
                DAY_TEXTS.with(|seen| days.map(|&day| day_text(seen, Day(day))).collect());
            Box::new(move |row, out| out.extend_from_slice(&texts[row]))
        }
        DataType::Timestamp(_, is_instant) => {
            let array = array.as_primitive::<TimestampMicrosecondType>();
            let zone = if is_instant.is_some() { zone } else { Some(Zone::UTC) };
            Box::new(move |row, out| push_instant(out, Instant(array.value(row)), zone, as_day))
        }
        DataType::Struct(_) | DataType::List(_) | DataType::Map(..) => {
            let values = (0..array.len()).map(|row| Ok(json(array, row, zone)?.to_string()));
            let texts: Vec<String> = values.collect::<Decoded<_>>()?;
            Box::new(move |row, out| record::push(out, texts[row].as_bytes()))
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
