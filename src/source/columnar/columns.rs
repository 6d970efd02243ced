//! The columns of a batch's records, which are read without being put together.

use std::cell::OnceCell;

use arrow::array::{Array, Date32Array};

use super::fields::Fields;
use super::print::day_fields;
use crate::source::cells::Cells;
use crate::source::day_memo::{self, NOT_PLAIN};
use crate::table::record::Field;
use crate::table::{Column, Day, Keys};

pub struct Columns {
    /// Those that nobody will ask for may be empty.
    pub all: Vec<Values>,
    pub rows: usize,
}

pub enum Values {
    Printed(Fields),
    /// Printed only if their text is asked for.
    Days(Date32Array, OnceCell<Fields>),
}

impl Values {
    pub fn fields(&self) -> &Fields {
        match self {
            Values::Printed(fields) => fields,
            Values::Days(days, printed) => printed.get_or_init(|| day_fields(days)),
        }
    }
}

impl Columns {
    fn last_two(&self) -> [&Values; 2] {
        [2, 1].map(|back| &self.all[self.all.len() - back])
    }
}

impl<'a> Cells<'a> for &'a Columns {
    fn len(self) -> usize {
        self.rows
    }

    #[inline]
    fn field(self, row: usize, column: Column) -> Field<'a> {
        Field(self.all[column.0].fields().get(row))
    }

    #[inline]
    fn intervals(self) -> impl ExactSizeIterator<Item = [Field<'a>; 2]> {
        let [starts, ends] = self.last_two().map(Values::fields);
        (0..self.rows).map(move |row| [Field(starts.get(row)), Field(ends.get(row))])
    }

    fn days(self) -> Vec<[Day; 2]> {
        let [Values::Days(starts, _), Values::Days(ends, _)] = self.last_two() else {
            return day_memo::days(self.intervals());
        };
        let pairs = starts.values().iter().zip(ends.values());
        let mut days: Vec<[Day; 2]> = pairs.map(|(start, end)| [Day(*start), Day(*end)]).collect();
        for (side, nulls) in [starts.nulls(), ends.nulls()].into_iter().enumerate() {
            let is_null = nulls.map(|nulls| !nulls.inner());
            is_null
                .iter()
                .flat_map(|rows| rows.set_indices())
                .for_each(|row| days[row][side] = NOT_PLAIN);
        }
        days
    }

    fn written_end(self, row: usize) -> Vec<u8> {
        match self.last_two() {
            [_, Values::Days(ends, _)] => day_fields(&ends.slice(row, 1)).get(0).to_vec(),
            [_, Values::Printed(ends)] => ends.get(row).to_vec(),
        }
    }

    fn keys(self, key: &[Column], rows: impl Iterator<Item = usize> + Clone) -> Keys {
        if let [only] = key
            && let Some(keys) = self.all[only.0].fields().as_keys(rows.clone())
        {
            return keys;
        }
        self.encoded_keys(key, rows)
    }
}
