//! Some of a table's rows as values, for inference to look at.

use std::borrow::Cow;

use rayon::prelude::*;

use super::Input;
use super::shape::Shape;
use crate::job::{DateReading, Expression};
use crate::table::record::{self, Field};
use crate::table::{Instant, Zone};
use crate::words::Result;

/// Which of a file's rows to take.
#[derive(Clone, Copy, Debug)]
pub enum Pick<'a> {
    All,
    /// About so many, from its start.
    First(u64),
    /// About so many, from all over it.
    Spread(u64),
    /// Those whose value in a column ends so, or with no column, in which any value does. These are
    /// all the rows of some keys, and a search finds them far faster than splitting every row
    /// would.
    Ending {
        ending: &'a str,
        column: Option<usize>,
    },
}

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

    /// Takes rows from each file, which has the columns `names` by its shape.
    pub(super) fn take<'a>(
        names: &[String],
        files: &[(&Input, Shape, Option<Instant>)],
        pick: impl Fn(&Input) -> Pick<'a> + Sync,
        zone: Option<Zone>,
    ) -> Result<Sample> {
        let of_file = |(input, shape, date): &(&Input, Shape, Option<Instant>)| -> Result<Sample> {
            let records = input.source.sample(pick(input), shape, zone);
            let records = records.map_err(|error| error.in_file(&input.file.name))?;
            Ok(Sample::of_records(&records, names.len(), pick(input), *date))
        };
        let taken: Vec<Result<Sample>> = files.par_iter().map(of_file).collect();
        let mut sample = Sample::empty(names.to_vec());
        for part in taken {
            sample.append(part?);
        }
        Ok(sample)
    }

    /// The rows that were picked, of those that a file offers. Their values stay where they are.
    fn of_records(records: &[u8], width: usize, pick: Pick, date: Option<Instant>) -> Sample {
        let records = record::text(records);
        let mut sample = Sample { text: records.to_string(), ..Sample::default() };
        let mut at = 0;
        for record in record::records(records.as_bytes()) {
            let first = sample.cells.len();
            for field in record::fields(record) {
                sample.push_field(field, at);
                at += field.0.len() + 1;
            }
            sample.cells.resize(first + width, NULL);
            if sample.is_picked(&sample.cells[first..], pick) {
                sample.path_dates.push(date);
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

    fn is_picked(&self, row: &[Cell], pick: Pick) -> bool {
        let Pick::Ending { ending, column } = pick else { return true };
        let cells = column.map_or(row, |column| &row[column..=column]);
        cells.iter().any(|cell| self.value(*cell).is_some_and(|value| value.ends_with(ending)))
    }

    fn append(&mut self, more: Sample) {
        if self.text.is_empty() && self.is_empty() {
            *self = Sample { names: std::mem::take(&mut self.names), ..more };
            return;
        }
        let shift = self.text.len() as u32;
        let shifted = |cell: &Cell| Cell { start: cell.start + shift, end: cell.end + shift };
        self.cells.extend(more.cells.iter().map(shifted));
        self.text.push_str(&more.text);
        self.path_dates.extend(more.path_dates);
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
