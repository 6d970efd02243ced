//! Fills the columns that a job makes up, so that a written row continues the table's own pattern.

use base64::Engine;
use md5::Digest;

use crate::job::functions::md5;
use crate::merge::NewRow;
use crate::table::record::Field;
use crate::table::{Generated, Instant, Marks, Origin, Spelling, Table, Zone};

pub enum Fill {
    /// The stored row's value stays.
    Keep,
    Null,
    Text(String),
}

/// What a row has in a generated column, where the stored row that it comes from has `kept`.
pub fn value(table: &Table, generated: &Generated, row: &NewRow, kept: Field) -> Fill {
    let (version, zone) = (&row.version, table.convention.zone);
    // A row from an earlier whole copy comes back with what it had there.
    let is_restored = table.rows.origin(version.row) == Origin::Copy && !row.is_marker;
    let stored = row.replaces.or(Some(version.row).filter(|_| is_restored));
    let old = stored.map(|stored| table.version(stored));
    let is_at_odds =
        stored.is_some_and(|stored| table.rows.get(stored).marks.contains(Marks::FLAG_MISMATCH));
    let keeps_start = old.is_some_and(|old| old.start == version.start);
    let keeps_end = old.is_some_and(|old| old.end == version.end) && !is_at_odds;
    let word = |words: &[String; 2], is_yes: bool| Fill::Text(words[usize::from(!is_yes)].clone());
    let number =
        |number: Option<u64>| number.map_or(Fill::Null, |number| Fill::Text(number.to_string()));
    match generated {
        Generated::CurrentFlag(_) | Generated::CopyOfEnd { .. } if keeps_end => Fill::Keep,
        Generated::CurrentFlag(words) => word(words, version.is_open()),
        Generated::CopyOfEnd { open, .. } if version.is_open() => {
            open.clone().map_or(Fill::Null, Fill::Text)
        }
        Generated::CopyOfEnd { spelling, .. } => {
            Fill::Text(write_copy(spelling, table.convention.written(version.end), zone))
        }
        Generated::CopyOfStart(_) | Generated::DbtScdId if keeps_start => Fill::Keep,
        Generated::CopyOfStart(spelling) => Fill::Text(write_copy(spelling, version.start, zone)),
        Generated::DbtScdId => Fill::Text(md5(&identity(table, row))),
        Generated::VersionNumber { .. } if row.number.is_some() => {
            number(row.number.map(u64::from))
        }
        Generated::LoadTime { spelling, lag, is_renewed_on_close: true }
            if !keeps_end && !version.is_open() =>
        {
            Fill::Text(write_copy(spelling, load_time(version.end, *lag, table), zone))
        }
        _ if stored.is_some() => Fill::Keep,
        Generated::DeleteMarker(words) => word(words, row.is_marker),
        Generated::SurrogateKey => number(row.surrogate),
        Generated::VersionNumber { .. } => Fill::Null,
        Generated::LoadTime { spelling, lag, .. } => {
            Fill::Text(write_copy(spelling, load_time(version.start, *lag, table), zone))
        }
        Generated::RowId { like } => Fill::Text(id_like(like, &identity(table, row))),
        Generated::DltId if !kept.is_null() => Fill::Keep,
        Generated::DltId => {
            // dlt's own ids are ten bytes of a hash of the row.
            let hash = md5::Md5::digest(table.rows.values(version.row));
            Fill::Text(base64::engine::general_purpose::STANDARD_NO_PAD.encode(&hash[..10]))
        }
        Generated::DltLoadId => Fill::Text(format!(
            "{}.{:06}",
            version.start.0 / Instant::SECOND,
            version.start.0 % Instant::SECOND
        )),
    }
}

/// A column of days gets the day of an instant.
fn write_copy(spelling: &Spelling, instant: Instant, zone: Zone) -> String {
    spelling
        .write(if spelling.has_time() { instant } else { zone.start_of(zone.day(instant)) }, zone)
}

fn load_time(change: Instant, lag: Option<i64>, table: &Table) -> Instant {
    if let Some(lag) = lag.filter(|_| !change.is_backdated()) {
        return change + lag;
    }
    Instant(table.convention.now().0 / Instant::SECOND * Instant::SECOND)
}

/// The key and the start with bars between, which is what dbt hashes.
fn identity(table: &Table, row: &NewRow) -> String {
    let key = table.rows.key(row.version.row).parts().into_iter().map(Option::unwrap_or_default);
    let start = Spelling::TIMESTAMP.write(row.version.start, table.convention.zone);
    key.chain([start]).collect::<Vec<_>>().join("|")
}

/// A hash of `identity` with the length, dashes and letter case of `like`.
fn id_like(like: &str, identity: &str) -> String {
    let hash = hex::encode(sha2::Sha512::digest(identity));
    let id: String = like
        .chars()
        .zip(hash.chars().cycle())
        .map(|(like, digit)| if like == '-' { like } else { digit })
        .collect();
    if like.contains(|c: char| c.is_ascii_uppercase()) { id.to_uppercase() } else { id }
}
