//! Some of a table's rows as values, for inference to look at.

use std::borrow::Cow;

use rayon::prelude::*;

use super::Input;
use super::shape::Shape;
use crate::job::{DateReading, Expression};
use crate::table::{Instant, Zone, record};
use crate::words::Result;

/// Which of a file's rows to take.
#[derive(Clone, Copy, Debug)]
pub enum Pick<'a> {
    All,
    /// About so many, from its start.
    First(u64),
    /// About so many, from all over it.
    Spread(u64),
    /// Those in which some value ends so. Whichever column is the key, these are all the rows of
    /// some keys, and a search for the ending finds them far faster than splitting every row would.
    Ending(&'a str),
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
        let records = |(input, shape, _): &(&Input, Shape, Option<Instant>)| {
            input
                .source
                .sample(pick(input), shape, zone)
                .map_err(|error| error.in_file(&input.file.name))
        };
        let taken: Vec<Result<Vec<u8>>> = files.par_iter().map(records).collect();
        let mut sample = Sample::empty(names.to_vec());
        for ((input, _, date), records) in files.iter().zip(taken) {
            let ending = if let Pick::Ending(ending) = pick(input) { ending } else { "" };
            let records = records?;
            for record in record::records(&records) {
                if ending.is_empty()
                    || record::fields(record)
                        .any(|field| field.bytes().ends_with(ending.as_bytes()))
                {
                    sample.push(record::fields(record).map(record::Field::value), *date);
                }
            }
        }
        Ok(sample)
    }

    pub fn push<T: AsRef<str>>(
        &mut self,
        values: impl Iterator<Item = Option<T>>,
        path_date: Option<Instant>,
    ) {
        for value in values {
            let start = self.text.len() as u32;
            self.text.push_str(value.as_ref().map_or("", AsRef::as_ref));
            self.cells.push(if value.is_some() {
                Cell { start, end: self.text.len() as u32 }
            } else {
                NULL
            });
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
        let cell = self.cells[row * self.names.len() + column];
        self.text.get(cell.start as usize..cell.end as usize)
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
        let mut kept = Sample::empty(self.names.clone());
        for row in self.rows().filter(|row| is_kept(*row)) {
            kept.push(
                (0..self.names.len()).map(|column| self.get(row, column)),
                self.path_date(row),
            );
        }
        kept
    }
}
