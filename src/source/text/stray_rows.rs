//! Refuses a text file whose first or last line only looks like a row: units, a total, or a row cut
//! short.

use crate::source::content::Content;
use crate::table::{stamp, value};
use crate::words::{Error, Result, source as say};

const TAIL_BYTES: u64 = 1024;
const TOTALS: [&str; 8] =
    ["total", "totals", "grand total", "subtotal", "sum", "合计", "总计", "汇总"];

type Row<'a> = Vec<&'a [u8]>;

/// Quotes are not followed, so only the first and last cells can be relied on.
fn rows(text: &[u8], delimiter: u8) -> impl DoubleEndedIterator<Item = Row<'_>> {
    let cells = move |line| {
        let cells = <[u8]>::split(line, move |byte| *byte == delimiter).map(<[u8]>::trim_ascii);
        cells
            .map(|cell| if let [b'"', inner @ .., b'"'] = cell { inner } else { cell })
            .collect::<Row>()
    };
    text.split(|byte| matches!(byte, b'\n' | b'\r'))
        .map(cells)
        .filter(|row| row.iter().any(|cell| !cell.is_empty()))
}

fn has_digit(cell: &[u8]) -> bool {
    cell.iter().any(u8::is_ascii_digit)
}

/// `head` is the start of the content, whose rows begin at `body`.
pub fn refuse(
    content: &Content,
    head: &[u8],
    body: usize,
    delimiter: u8,
    has_header: bool,
) -> Result<()> {
    let mut sample: Vec<Row> = rows(&head[body..], delimiter).take(8).collect();
    let is_whole = head.len() as u64 == content.len();
    let tail = if is_whole {
        None
    } else {
        Some(content.read(content.len().saturating_sub(TAIL_BYTES)..content.len())?)
    };
    let tail = tail.as_deref().unwrap_or(&head[body..]);
    let (Some(last), [first, others @ ..]) = (rows(tail, delimiter).next_back(), &sample[..])
    else {
        return Ok(());
    };
    let at =
        |error: Error, text: &[u8]| error.on_line(text.split(|byte| *byte == b'\n').count() as u64);
    if has_header && is_units(first, others) {
        return Err(at(say::units_row(), &head[..body]));
    }
    sample.pop();
    let error = if has_header && is_total(&last, &sample) {
        say::totals_row()
    } else if !tail.ends_with(b"\n") && !tail.ends_with(b"\r") && is_cut(&last, &sample) {
        say::cut_row()
    } else {
        return Ok(());
    };
    Err(at(error, content.whole()?.trim_ascii_end()))
}

/// Words without a digit above numbers, where the first column is one of ids.
fn is_units(row: &Row, others: &[Row]) -> bool {
    let is_word =
        |cell: &[u8]| !matches!(cell, b"" | b"\\N" | b"NULL" | b"null") && !has_digit(cell);
    let heads_numbers = |column: usize| {
        is_word(row[column])
            && others
                .iter()
                .all(|other| other.len() == row.len() && value::is_number(other[column]))
    };
    !others.is_empty()
        && !row.iter().any(|cell| has_digit(cell))
        && others.iter().all(|other| has_digit(other[0]))
        && (1..row.len()).any(heads_numbers)
}

/// Among ids, "Total" is no key. Among names it may well be one.
fn is_total(row: &Row, others: &[Row]) -> bool {
    let label = String::from_utf8_lossy(row[0]).trim_end_matches([':', '：']).to_lowercase();
    TOTALS.contains(&label.as_str())
        && !others.is_empty()
        && others.iter().all(|other| has_digit(other[0]))
}

/// Whether the last cell is only the start of a date such as those above it.
fn is_cut(row: &Row, others: &[Row]) -> bool {
    let [.., cell] = row[..] else { return false };
    let dates = || others.iter().map(|other| other[other.len() - 1]);
    let is_longer = |date: &[u8]| {
        let is_padded = (date.get(7) == Some(&b'-') && date.len() >= 10)
            || (date.len() == 8 && value::is_number(date));
        is_padded && cell.len() < date.len().min(10) && stamp::evident(date).is_some()
    };
    !others.is_empty()
        && dates().all(is_longer)
        && cell.iter().all(|byte| byte.is_ascii_digit() || *byte == b'-')
        && (!cell.is_empty() || dates().any(stamp::is_far_future))
}
