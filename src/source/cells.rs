//! Rows whose fields are at hand, whether they lie row by row or column by column.

use std::ops::Range;

use super::day_memo;
use crate::table::record::Field;
use crate::table::{Column, Day, Keys, key};

pub trait Cells<'a>: Copy {
    /// The number of rows.
    fn len(self) -> usize;

    fn field(self, row: usize, column: Column) -> Field<'a>;

    /// The last two fields of each row, which in a stored one are its start and its end.
    fn intervals(self) -> impl ExactSizeIterator<Item = [Field<'a>; 2]>;

    /// The same as days, where they are plainly dates.
    fn days(self) -> Vec<[Day; 2]> {
        day_memo::days(self.intervals())
    }

    /// The last field of a row.
    fn written_end(self, row: usize) -> Vec<u8>;

    /// The keys of some rows: what [`Cells::encoded_keys`] gives, by a shorter way if there is one.
    fn keys(self, key: &[Column], rows: impl Iterator<Item = usize> + Clone) -> Keys;

    fn column(self, column: Column) -> impl Iterator<Item = Field<'a>> {
        (0..self.len()).map(move |row| self.field(row, column))
    }

    fn encoded_keys(self, key: &[Column], rows: impl Iterator<Item = usize>) -> Keys {
        let mut encoded = Vec::new();
        let span = |row: usize| {
            let start = encoded.len() as u32;
            key::encode(&mut encoded, key.iter().map(|&column| self.field(row, column)));
            start..encoded.len() as u32
        };
        let spans: Vec<Range<u32>> = rows.map(span).collect();
        Keys::copied(&encoded, &spans)
    }
}
