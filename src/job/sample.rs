//! Some of a table's rows as values, for inference to look at.

use std::borrow::Cow;

use super::{DateReading, Expression};
use crate::table::Instant;
use crate::table::record::{self, Field};

/// Where a value is in the text. NULL ends before it starts.
#[derive(Clone, Copy, Debug)]
struct Cell {
    start: u32,
    end: u32,
}

const NULL: Cell = Cell { start: 1, end: 0 };

#[derive(Clone, Debug, Default)]
pub struct Sample {
    pub names: Vec<String>,
    text: String,
    cells: Vec<Cell>,
    /// For each row, the date in its file's path.
    path_dates: Vec<Option<Instant>>,
}

impl Sample {
    pub fn empty(names: Vec<String>) -> Sample {
        Sample { names, ..Sample::default() }
    }

    /// The records that are kept. Their values stay where they are.
    pub fn of_records(
        names: &[String],
        records: &[u8],
        path_date: Option<Instant>,
        is_kept: impl Fn(&Sample, usize) -> bool,
    ) -> Sample {
        let records = record::text(records);
        let mut sample = Sample { text: records.to_string(), ..Sample::empty(names.to_vec()) };
        let mut at = 0;
        for record in record::records(records.as_bytes()) {
            let first = sample.cells.len();
            for field in record::fields(record) {
                sample.push_field(field, at);
                at += field.0.len() + 1;
            }
            sample.cells.resize(first + names.len(), NULL);
            if is_kept(&sample, sample.len()) {
                sample.path_dates.push(path_date);
            } else {
                sample.cells.truncate(first);
            }
        }
        sample
    }

    /// Adds a field that the text has at `at`.
    #[inline]
    fn push_field(&mut self, field: Field, at: usize) {
        let cell = match field.0 {
            [] => NULL,
            [b'"', ..] => self.add_text(&field.value().unwrap_or_default()),
            plain => Cell { start: at as u32, end: (at + plain.len()) as u32 },
        };
        self.cells.push(cell);
    }

    fn add_text(&mut self, value: &str) -> Cell {
        let start = self.text.len() as u32;
        self.text.push_str(value);
        Cell { start, end: self.text.len() as u32 }
    }

    /// The rows of some samples that have these columns, one after another.
    pub fn joined(names: &[String], parts: Vec<Sample>) -> Sample {
        let mut all = Sample::empty(names.to_vec());
        all.text.reserve_exact(parts.iter().map(|part| part.text.len()).sum());
        all.cells.reserve_exact(parts.iter().map(|part| part.cells.len()).sum());
        for part in parts {
            let shift = all.text.len() as u32;
            let shifted = |cell: &Cell| Cell { start: cell.start + shift, end: cell.end + shift };
            all.cells.extend(part.cells.iter().map(shifted));
            all.text.push_str(&part.text);
            all.path_dates.extend(part.path_dates);
        }
        all
    }

    #[inline]
    fn value(&self, cell: Cell) -> Option<&str> {
        self.text.get(cell.start as usize..cell.end as usize)
    }

    #[cfg(test)]
    pub fn push<T: AsRef<str>>(
        &mut self,
        values: impl Iterator<Item = Option<T>>,
        path_date: Option<Instant>,
    ) {
        for value in values {
            let cell = value.map_or(NULL, |value| self.add_text(value.as_ref()));
            self.cells.push(cell);
        }
        self.path_dates.push(path_date);
        self.cells.resize(self.len() * self.names.len(), NULL);
    }

    pub fn len(&self) -> usize {
        self.path_dates.len()
    }

    pub fn is_empty(&self) -> bool {
        self.path_dates.is_empty()
    }

    pub fn rows(&self) -> std::ops::Range<usize> {
        0..self.len()
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> Option<&str> {
        self.value(self.cells[row * self.names.len() + column])
    }

    /// A column's values, less its NULLs.
    pub fn column(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.rows().filter_map(move |row| self.get(row, column))
    }

    pub fn path_date(&self, row: usize) -> Option<Instant> {
        self.path_dates[row]
    }

    pub fn evaluate<'a>(
        &'a self,
        expression: &'a Expression,
        row: usize,
        dates: DateReading,
    ) -> Option<Cow<'a, str>> {
        expression.evaluate(&|column| self.get(row, column).map(Cow::from), dates)
    }

    /// Keeps only some rows.
    pub fn filtered(&self, is_kept: impl Fn(usize) -> bool) -> Sample {
        let width = self.names.len();
        let mut kept = Sample { text: self.text.clone(), ..Sample::empty(self.names.clone()) };
        for row in self.rows().filter(|row| is_kept(*row)) {
            kept.cells.extend_from_slice(&self.cells[row * width..][..width]);
            kept.path_dates.push(self.path_date(row));
        }
        kept
    }
}
