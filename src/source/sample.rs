//! Takes a sample of a table's files.

use rayon::prelude::*;

use super::Input;
use super::shape::Shape;
use crate::job::Sample;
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

impl Pick<'_> {
    /// A file may offer more rows than were asked for.
    fn takes(self, sample: &Sample, row: usize) -> bool {
        let Pick::Ending { ending, column } = self else { return true };
        let mut columns = column.map_or(0..sample.names.len(), |column| column..column + 1);
        columns.any(|column| sample.get(row, column).is_some_and(|value| value.ends_with(ending)))
    }
}

/// Takes rows from each file, which has the columns `names` by its shape.
pub(super) fn take<'a>(
    names: &[String],
    files: &[(&Input, Shape, Option<Instant>)],
    pick: impl Fn(&Input) -> Pick<'a> + Sync,
    zone: Option<Zone>,
) -> Result<Sample> {
    let of_file = |(input, shape, date): &(&Input, Shape, Option<Instant>)| -> Result<Sample> {
        let pick = pick(input);
        let records = input.source.sample(pick, shape, zone);
        let records = records.map_err(|error| error.in_file(&input.file.name))?;
        Ok(Sample::of_records(names, &records, *date, |sample, row| pick.takes(sample, row)))
    };
    let taken: Vec<Result<Sample>> = files.par_iter().map(of_file).collect();
    let mut sample = Sample::empty(names.to_vec());
    for part in taken {
        sample.append(part?);
    }
    Ok(sample)
}
