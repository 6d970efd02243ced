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
    let of_file = |(input, shape, date): &(&Input, Shape, Option<Instant>)| -> Result<Vec<Sample>> {
        let pick = pick(input);
        let parts = input.source.sample(pick, shape, zone);
        let parts = parts.map_err(|error| error.in_file(&input.file.name))?;
        let of_part = |records: Vec<u8>| {
            Sample::of_records(names, &records, *date, |sample, row| pick.takes(sample, row))
        };
        Ok(parts.into_par_iter().filter(|records| !records.is_empty()).map(of_part).collect())
    };
    let taken: Vec<Result<Vec<Sample>>> = files.par_iter().map(of_file).collect();
    let taken: Vec<Vec<Sample>> = taken.into_iter().collect::<Result<_>>()?;
    Ok(Sample::joined(names, taken.into_iter().flatten().collect()))
}
