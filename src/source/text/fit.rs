//! Fits the lines of a text file to the table's columns, and refuses rows whose columns have
//! shifted.

use super::split::{Splitter, Stop, Syntax};
use super::{BOM, console};
use crate::source::assembler::Assembler;
use crate::source::limits;
use crate::source::shape::{Shape, excerpt};
use crate::table::record::{self, Field};
use crate::table::stamp;
use crate::words::{Error, source as say};

/// Ctrl-Z, with which DOS tools end a file.
const END_OF_FILE: u8 = 0x1a;

/// Records in the table's own columns.
#[derive(Default)]
pub struct Fitted {
    pub text: Vec<u8>,
    /// The line that each record began on.
    pub lines: Vec<u32>,
    pub lines_read: u32,
    pub dropped_fields: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BadRows {
    Refuse,
    /// For a sample, which may begin within a row and leaves errors to the load.
    PassOver,
}

/// Whether a record is an empty row or the header again.
#[inline(always)]
pub fn is_filler(record: &[u8], header: &[u8]) -> bool {
    // Nearly every row begins with a letter or a digit, and is not as long as the header.
    let may_be = record
        .first()
        .is_none_or(|first| !(b'0'..=b'z').contains(first) || record.len() == header.len());
    may_be && is_blank_or_header(record, header)
}

#[inline(never)]
fn is_blank_or_header(record: &[u8], header: &[u8]) -> bool {
    let is_blank = |byte: &u8| matches!(*byte, b',' | b' ' | b'\t' | END_OF_FILE);
    record.first().is_none_or(|first| {
        (is_blank(first) && record.iter().all(is_blank))
            || (*first == b'"'
                && record::fields(record).all(|field| field.bytes().trim_ascii().is_empty()))
            || record.strip_prefix(BOM).unwrap_or(record).eq_ignore_ascii_case(header)
    })
}

/// Whether a line is a console talking. One with a separator in it may be a row, and never is.
pub fn is_chatter(record: &[u8], fields: usize, width: usize) -> bool {
    fields == 1 && width > 1 && console::is_chatter(record)
}

pub fn fit(text: &[u8], syntax: &Syntax, shape: &Shape, bad_rows: BadRows) -> Result<Fitted, Stop> {
    let mut fitter = Fitter {
        fitted: Fitted {
            text: Vec::with_capacity(text.len() + text.len() / 16),
            ..Fitted::default()
        },
        assembler: Assembler::new(shape),
        takes_rows_whole: shape.takes_rows_whole(),
        shape,
        header: &syntax.header,
        ends: Vec::new(),
        row: Vec::new(),
    };
    if syntax.is_json_lines {
        fitter.json_lines(text, bad_rows)?;
        return Ok(fitter.fitted);
    }
    let mut splitter = Splitter::new(text, syntax);
    while splitter.at < text.len() {
        let (start, raw_start) = (fitter.fitted.text.len(), splitter.at);
        match fitter.next_row(&mut splitter) {
            Err(Stop::Failed(_) | Stop::OpenQuote(_)) if bad_rows == BadRows::PassOver => {
                fitter.fitted.text.truncate(start);
                splitter.at = memchr::memchr(b'\n', &text[raw_start..])
                    .map_or(text.len(), |end| raw_start + end + 1);
            }
            other => other?,
        }
    }
    fitter.fitted.lines_read = splitter.lines;
    Ok(fitter.fitted)
}

struct Fitter<'a> {
    fitted: Fitted,
    assembler: Assembler<'a>,
    takes_rows_whole: bool,
    shape: &'a Shape,
    header: &'a [u8],
    ends: Vec<usize>,
    row: Vec<u8>,
}

impl Fitter<'_> {
    #[inline]
    fn next_row(&mut self, splitter: &mut Splitter) -> Result<(), Stop> {
        let Fitter { fitted, shape, ends, row, .. } = self;
        let start = fitted.text.len();
        let Some(line) = splitter.next_record(&mut fitted.text, ends)? else { return Ok(()) };
        let record = &fitted.text[start..];
        if is_filler(record, self.header) || is_chatter(record, ends.len(), shape.width) {
            fitted.text.truncate(start);
            return Ok(());
        }
        if record.len() > limits::ROW_BYTES {
            return Err(say::row_too_long(limits::ROW_BYTES >> 20).on_line(line).into());
        }
        if ends.len() != shape.width {
            fitted.dropped_fields |=
                drop_surplus(record, shape, self.header).map_err(|error| error.on_line(line))?;
            fitted.text.truncate(ends[shape.width - 1]);
        }
        if self.takes_rows_whole {
            fitted.text.push(b'\n');
            fitted.lines.push(line);
            return Ok(());
        }
        row.clear();
        row.extend(fitted.text.drain(start..));
        let field = |index: usize| {
            &row[index.checked_sub(1).map_or(0, |before| ends[before] + 1 - start)
                ..ends[index] - start]
        };
        let pushed = self.assembler.push(&mut fitted.text, |index| Field(field(index)));
        fitted
            .lines
            .extend(std::iter::repeat_n(line, pushed.map_err(|error| error.on_line(line))?));
        Ok(())
    }

    fn json_lines(&mut self, text: &[u8], bad_rows: BadRows) -> Result<(), Error> {
        for (number, line) in (1_u32..).zip(lines(&record::text(text)).map(str::trim)) {
            self.fitted.lines_read = number;
            // Kafka's tombstone, which follows a delete, is `null`.
            if matches!(line, "" | "null") {
                continue;
            }
            match self.assembler.push_json(&mut self.fitted.text, line) {
                Ok(records) => self.fitted.lines.extend(std::iter::repeat_n(number, records)),
                Err(error) if bad_rows == BadRows::Refuse => return Err(error.on_line(number)),
                Err(_) => {}
            }
        }
        Ok(())
    }
}

/// As `str::lines`, whose search is several times slower.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let (mut start, last) = (0, (!text.is_empty() && !text.ends_with('\n')).then_some(text.len()));
    memchr::memchr_iter(b'\n', text.as_bytes())
        .chain(last)
        .map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

/// Allows a row of the wrong width only if its own columns are plainly in place.
/// Returns whether any value is lost with the rest.
fn drop_surplus(record: &[u8], shape: &Shape, header: &[u8]) -> Result<bool, Error> {
    let fields: Vec<Field> = record::fields(record).collect();
    let shown = || excerpt(&String::from_utf8_lossy(record));
    let Some(surplus) = fields.get(shape.width..) else {
        return Err(say::short_row(fields.len(), shape.width).detail(shown()));
    };
    let date = |field: &Field| stamp::evident(&field.bytes());
    let is_blank = |field: &Field| field.bytes().is_empty();
    let may_be_date =
        |field: &Field| is_blank(field) || date(field).is_some() || stamp::is_far_future(field.0);
    let dates_in_place = shape.dated.iter().filter_map(|&index| fields.get(index)).all(may_be_date);
    let is_empty = surplus.iter().all(is_blank);
    let ends_in_date = shape.dated.contains(&(shape.width - 1));
    let is_own_day = |field: &Field| date(field).map(|stamp| stamp.wall.day()) == shape.day;
    let ends_like_header = record::fields(header).count() == fields.len();
    let is_safe = match shape.day {
        _ if is_empty && (ends_like_header || ends_in_date) => true,
        Some(_) => shape.surplus_is_usual || ends_in_date || surplus.iter().all(is_own_day),
        None => shape.surplus_is_usual,
    };
    if dates_in_place && is_safe {
        Ok(!is_empty)
    } else {
        Err(say::shifted_row(fields.len(), shape.width).detail(shown()))
    }
}
