//! Reads the values that users type in options.

use encoding_rs::Encoding;

use super::Settings;
use crate::read::{Options, limits};
use crate::table::stamp::{self, DateOrder, Form};
use crate::table::{Day, Instant, Schema, Tick, Zone};
use crate::words::{Result, dataset as say};

/// The first and last instant of a typed year, month, day or time.
pub fn period(text: &str, order: Option<DateOrder>, zone: Zone) -> Result<(Instant, Instant)> {
    let stamp = stamp::parse(text.as_bytes(), order.unwrap_or_default()).ok_or_else(|| say::not_a_date(text))?;
    if stamp.form == Form::Either && order.is_none() {
        return Err(say::typed_either_order(text));
    }
    let instant = stamp.in_zone(zone);
    let has_time = text.contains(':') || stamp.offset.is_some() || !instant.is_midnight();
    let digits: Vec<usize> = text.split(|c: char| !c.is_ascii_digit()).map(str::len).filter(|len| *len > 0).collect();
    let length = match digits[..] {
        _ if has_time => return Ok((instant, instant)),
        [4] => Tick::Months(12),
        [6] | [4, 1 | 2] => Tick::Months(1),
        _ => Tick::DAY,
    };
    Ok((instant, length.after(instant) - 1))
}

pub fn day(text: &str, settings: &Settings) -> Result<Day> {
    Ok(period(text, settings.date_order, zone(settings)?.unwrap_or(Zone::UTC))?.0.day())
}

pub fn zone(settings: &Settings) -> Result<Option<Zone>> {
    settings.timezone.as_deref().map(|text| Zone::parse(text).ok_or_else(|| say::unknown_zone(text))).transpose()
}

pub fn options(settings: &Settings) -> Result<Options> {
    let delimiter = |text: &str| match (text.to_lowercase().as_str(), text.as_bytes()) {
        ("tab" | "\\t", _) => Ok(b'\t'),
        ("comma", _) => Ok(b','),
        ("semicolon", _) => Ok(b';'),
        ("pipe", _) => Ok(b'|'),
        ("\\001" | "\\x01" | "\\u0001" | "0x01" | "^a" | "\\1", _) => Ok(1),
        (_, &[byte]) if !matches!(byte, b'"' | b'\n' | b'\r' | b'\\' | 0) => Ok(byte),
        _ => Err(say::bad_delimiter(text)),
    };
    let encoding =
        |label: &str| Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| say::unknown_encoding(label));
    Ok(Options::new(
        settings.delimiter.as_deref().map(delimiter).transpose()?,
        settings.null.clone(),
        settings.encoding.as_deref().map_or(Ok(encoding_rs::UTF_8), encoding)?,
        settings.max_size.unwrap_or(limits::TOTAL_GIB),
    ))
}

/// Where the column that `flag` names is in `names`.
pub fn column(names: &[String], name: &str, flag: &str) -> Result<usize> {
    Schema::position(names, name).ok_or_else(|| say::unknown_column(name, flag, names.join(", ")))
}

/// Splits `COL=VALUE`.
pub fn condition<'a>(text: &'a str, flag: &str) -> Result<(&'a str, &'a str)> {
    text.split_once('=').ok_or_else(|| say::not_a_condition(text, flag))
}
