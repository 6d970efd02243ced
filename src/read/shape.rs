//! Fits a file's rows to the table's columns, and refuses rows whose columns have shifted.

use super::habits::{Habit, Stop};
use super::split::{Splitter, Syntax};
use super::{console, limits};
use crate::table::record::{self, Field};
use crate::table::{Day, Quoting, stamp};
use crate::words::{Error, read as say};

/// Ctrl-Z, with which DOS tools end a file.
const END_OF_FILE: u8 = 0x1a;
pub const BOM: &[u8] = "\u{feff}".as_bytes();

/// Where a column of the table comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Take {
    Field(usize),
    /// The same for every row: a folder's value, or NULL for a column that the file lacks.
    Fixed(Option<String>),
}

#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// The fields that a row of the file should have.
    pub width: usize,
    pub take: Vec<Take>,
    /// The fields that hold dates, which give a shift away.
    pub dated: Vec<usize>,
    /// Whether rows that are all alike in having more fields may lose them.
    pub surplus_is_usual: bool,
    /// The partition's day; a history has none.
    pub day: Option<Day>,
    /// The header as a record, to know it when it is repeated.
    pub header: Vec<u8>,
}

/// Records in the table's own columns.
#[derive(Default)]
pub struct Fitted {
    pub text: Vec<u8>,
    /// The line that each record began on.
    pub lines: Vec<u32>,
    pub lines_read: u32,
    pub dropped_fields: bool,
}

impl Shape {
    pub fn takes_rows_whole(&self) -> bool {
        self.take.len() == self.width && self.take.iter().enumerate().all(|(index, take)| *take == Take::Field(index))
    }

    /// Whether a record is an empty row or the header again.
    #[inline]
    pub fn is_filler(&self, record: &[u8]) -> bool {
        let is_blank = |byte: &u8| matches!(*byte, b',' | b' ' | b'\t' | END_OF_FILE);
        record.first().is_none_or(|first| {
            (is_blank(first) && record.iter().all(is_blank))
                || (*first == b'"' && record::fields(record).all(|field| field.bytes().trim_ascii().is_empty()))
                || record.strip_prefix(BOM).unwrap_or(record).eq_ignore_ascii_case(&self.header)
        })
    }

    pub fn fit(&self, text: &[u8], syntax: &Syntax) -> Result<Fitted, Stop> {
        let mut fitted = Fitted { text: Vec::with_capacity(text.len() + text.len() / 16), ..Fitted::default() };
        let (mut splitter, mut ends, mut row) = (Splitter::new(text, syntax), Vec::new(), Vec::new());
        let whole = self.takes_rows_whole();
        loop {
            let (start, raw_start) = (fitted.text.len(), splitter.at);
            let Some(line) = splitter.next_record(&mut fitted.text, &mut ends)? else { break };
            let record = &fitted.text[start..];
            if self.is_filler(record) || (ends.len() != self.width && console::is_chatter(record)) {
                fitted.text.truncate(start);
                continue;
            }
            if record.len() > limits::ROW_BYTES {
                return Err(say::row_too_long(limits::ROW_BYTES >> 20).on_line(line).into());
            }
            if ends.len() != self.width {
                let raw = &text[raw_start..splitter.at.min(text.len())];
                if let Some(habit) = explaining_habit(raw, syntax).filter(|_| ends.len() > self.width) {
                    return Err(Stop::Learned(syntax.kind, habit));
                }
                fitted.dropped_fields |= self.drop_surplus(record).map_err(|error| error.on_line(line))?;
                fitted.text.truncate(ends[self.width - 1]);
            }
            if !whole {
                row.clear();
                row.extend(fitted.text.drain(start..));
                let field = |index: usize| {
                    &row[index.checked_sub(1).map_or(0, |before| ends[before] + 1 - start)..ends[index] - start]
                };
                self.assemble(&mut fitted.text, |index, out| out.extend_from_slice(field(index)));
            }
            fitted.text.push(b'\n');
            fitted.lines.push(line);
        }
        fitted.lines_read = splitter.lines;
        Ok(fitted)
    }

    /// Appends a record in the table's columns, given a way to append a field of the file.
    #[inline]
    pub fn assemble(&self, out: &mut Vec<u8>, mut push_field: impl FnMut(usize, &mut Vec<u8>)) {
        for take in &self.take {
            match take {
                Take::Field(index) => push_field(*index, out),
                Take::Fixed(Some(value)) => record::push(out, value.as_bytes()),
                Take::Fixed(None) => {}
            }
            out.push(b',');
        }
        out.pop();
    }

    /// Allows a row of the wrong width only if its own columns are plainly in place.
    /// Returns whether any value is lost with the rest.
    fn drop_surplus(&self, record: &[u8]) -> Result<bool, Error> {
        let fields: Vec<Field> = record::fields(record).collect();
        let excerpt = || String::from_utf8_lossy(record).chars().take(100).collect::<String>();
        let Some(surplus) = fields.get(self.width..) else {
            return Err(say::short_row(fields.len(), self.width).detail(excerpt()));
        };
        let date = |field: &Field| stamp::evident(&field.bytes());
        let is_blank = |field: &Field| field.bytes().is_empty();
        let dates_in_place = self
            .dated
            .iter()
            .filter_map(|&index| fields.get(index))
            .all(|field| is_blank(field) || date(field).is_some() || stamp::is_far_future(field.0));
        let is_empty = surplus.iter().all(is_blank);
        let ends_in_date = self.dated.contains(&(self.width - 1));
        let is_own_day = |field: &Field| date(field).map(|stamp| stamp.wall.day()) == self.day;
        let ends_like_header = record::fields(&self.header).count() == fields.len();
        let is_safe = match self.day {
            _ if is_empty && (ends_like_header || ends_in_date) => true,
            Some(_) => self.surplus_is_usual || ends_in_date || surplus.iter().all(is_own_day),
            None => self.surplus_is_usual,
        };
        if dates_in_place && is_safe {
            Ok(!is_empty)
        } else {
            Err(say::shifted_row(fields.len(), self.width).detail(excerpt()))
        }
    }
}

/// A way of protecting separators that would give a row with too many fields the right number.
pub fn explaining_habit(raw: &[u8], syntax: &Syntax) -> Option<Habit> {
    let has = |pair: [u8; 2]| raw.windows(2).any(|window| window == pair);
    let (delimiter, quoting) = (syntax.dialect.delimiter, syntax.dialect.quoting);
    let explains = match quoting {
        Quoting::Doubled if has([b'\\', b'"']) => Quoting::Backslash,
        Quoting::Doubled if has([delimiter, 0]) || raw.starts_with(&[0]) => Quoting::Nul,
        Quoting::Doubled | Quoting::None if has([b'\\', delimiter]) => Quoting::Escapes,
        _ => return None,
    };
    Some(Habit::Quoting(explains))
}
