//! Reads the values that users type in options.

use super::Settings;
use crate::table::stamp::{self, DateOrder, Form};
use crate::table::{Day, Instant, Schema, Tick, Zone};
use crate::words::{Result, job as say};

/// The first and last instant of a typed year, month, day or time.
pub fn period(text: &str, order: Option<DateOrder>, zone: Zone) -> Result<(Instant, Instant)> {
    let stamp = stamp::parse(text.as_bytes(), order.unwrap_or_default())
        .ok_or_else(|| say::not_a_date(text))?;
    if stamp.form == Form::Either && order.is_none() {
        return Err(say::typed_either_order(text));
    }
    let instant = stamp.instant(zone);
    let has_time = text.contains(':') || stamp.offset.is_some() || !stamp.wall.is_midnight();
    let digits: Vec<usize> =
        text.split(|c: char| !c.is_ascii_digit()).map(str::len).filter(|len| *len > 0).collect();
    let length = match digits[..] {
        _ if has_time => return Ok((instant, instant)),
        [4] => Tick::Months(12),
        [6] | [4, 1 | 2] => Tick::Months(1),
        _ => Tick::DAY,
    };
    Ok((instant, zone.instant(length.after(stamp.wall)) - 1))
}

/// The first and last partition that a typed day, month or hour names.
pub fn partitions(text: &str, settings: &Settings) -> Result<(Instant, Instant)> {
    // Partitions are named on no zone's clock.
    period(text, settings.date_order, Zone::UTC)
}

pub fn day(text: &str, settings: &Settings) -> Result<Day> {
    let zone = zone(settings)?.unwrap_or_default();
    Ok(zone.day(period(text, settings.date_order, zone)?.0))
}

/// Today, in the given zone or else on this machine.
pub fn today(settings: &Settings) -> Result<Day> {
    let in_zone = |zone: Zone| zone.day(chrono::Utc::now().naive_utc().into());
    Ok(zone(settings)?.map_or(Instant::from(chrono::Local::now().naive_local()).day(), in_zone))
}

pub fn zone(settings: &Settings) -> Result<Option<Zone>> {
    let Some(text) = &settings.timezone else { return Ok(None) };
    Zone::parse(text).map(Some).ok_or_else(|| settings.locate("timezone", say::unknown_zone(text)))
}

pub fn delimiter(text: &str) -> Result<u8> {
    match (text.to_lowercase().as_str(), text.as_bytes()) {
        ("tab" | "\\t", _) => Ok(b'\t'),
        ("comma", _) => Ok(b','),
        ("semicolon", _) => Ok(b';'),
        ("pipe", _) => Ok(b'|'),
        ("\\001" | "\\x01" | "\\u0001" | "0x01" | "^a" | "\\1", _) => Ok(1),
        (_, &[byte]) if !matches!(byte, b'"' | b'\n' | b'\r' | b'\\' | 0) => Ok(byte),
        _ => Err(say::bad_delimiter(text)),
    }
}

/// Where the column that `flag` names is in `names`.
pub fn column(names: &[String], name: &str, flag: &str) -> Result<usize> {
    Schema::position(names, name).ok_or_else(|| say::unknown_column(name, flag, names.join(", ")))
}

/// Splits `COL=VALUE`.
pub fn condition<'a>(text: &'a str, flag: &str) -> Result<(&'a str, &'a str)> {
    text.split_once('=').ok_or_else(|| say::not_a_condition(text, flag))
}

/// Splits `COL`, `COL=A` or `COL=A|B` into a column and the values that mark a delete. `None` for
/// `never`, unless that is one of `columns`.
pub fn deleted_when<'a>(text: &'a str, columns: &[String]) -> Option<(&'a str, Vec<String>)> {
    match text.split_once('=') {
        Some((name, values)) => Some((name, values.split('|').map(String::from).collect())),
        None if text == "never" && Schema::position(columns, text).is_none() => None,
        None => Some((text, Vec::new())),
    }
}
