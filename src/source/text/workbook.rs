//! Reads the sheet of an Excel or OpenDocument workbook as records.

use std::io::Cursor;

use calamine::{Data, Range, Reader};
use chrono::{NaiveDateTime, NaiveTime};

use crate::table::record;
use crate::words::{Result, source as say};

/// Whether a file begins as a zip archive or as Excel's older container does.
pub fn is_workbook(head: &[u8]) -> bool {
    matches!(head, [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..])
}

/// A line for each row of the one sheet that has any, so that lines are the sheet's row numbers.
pub fn records(file: &[u8]) -> Result<Vec<u8>> {
    let mut workbook =
        calamine::open_workbook_auto_from_rs(Cursor::new(file)).map_err(|_| say::archive())?;
    let mut sheets: Vec<(String, Range<Data>)> = Vec::new();
    for name in workbook.sheet_names() {
        let cells = workbook.worksheet_range(&name).map_err(say::corrupt)?;
        sheets.extend((!cells.is_empty()).then_some((name, cells)));
    }
    let [(_, cells)] = &sheets[..] else {
        let names: Vec<&str> = sheets.iter().map(|(name, _)| name.as_str()).collect();
        return if names.is_empty() {
            Ok(Vec::new())
        } else {
            Err(say::several_sheets(names.join(", ")))
        };
    };
    let has_time = |cell: &Data| moment(cell).is_some_and(|moment| moment.time() != NaiveTime::MIN);
    let is_timed: Vec<bool> =
        (0..cells.width()).map(|column| cells.rows().any(|row| has_time(&row[column]))).collect();
    let mut out = vec![b'\n'; cells.start().map_or(0, |(row, _)| row as usize)];
    for row in cells.rows() {
        record::push_record(
            &mut out,
            row.iter().zip(&is_timed).map(|(cell, timed)| text(cell, *timed)),
        );
    }
    Ok(out)
}

fn moment(cell: &Data) -> Option<NaiveDateTime> {
    match cell {
        Data::DateTime(date) if date.is_datetime() => date.as_datetime(),
        _ => None,
    }
}

fn text(cell: &Data, is_timed: bool) -> Option<String> {
    match (cell, moment(cell)) {
        (Data::Empty, _) => None,
        (_, Some(moment)) if is_timed => Some(moment.to_string()),
        (_, Some(moment)) => Some(moment.date().to_string()),
        _ => Some(cell.to_string()),
    }
}
