//! Reads each record's dates and marks, as the job's rules give them.

use super::cells::Cells;
use super::dates::{DateReader, Tally};

use crate::job::{Extra, Job, RecordPlan};
use crate::table::record::Field;
use crate::table::{Column, Facts, Generated, Instant, Marks, Origin, Role, Times, stamp, value};
use crate::words::{Result, source as say};

/// Whose rows a file holds.
#[derive(Clone, Copy, Debug)]
pub struct RowsOf {
    pub origin: Origin,
    /// The date in a partition's path.
    pub date: Option<Instant>,
    /// The marks that every row has.
    pub marks: Marks,
}

impl RowsOf {
    pub fn stored(origin: Origin) -> RowsOf {
        RowsOf { origin, date: None, marks: Marks::empty() }
    }
}

/// Where a partition's record has what the rules ask of it.
#[derive(Clone, Copy, Default, PartialEq)]
struct Extras {
    filter: Option<Column>,
    delete: Option<Column>,
    created: Option<Column>,
    day: Option<Column>,
    start: Option<Column>,
}

#[derive(Clone, Copy)]
pub struct FactReader<'a> {
    job: &'a Job,
    dates: DateReader<'a>,
    extras: Extras,
    /// Whether generated ids are noted, to find those that repeat.
    pub notes_ids: bool,
}

impl<'a> FactReader<'a> {
    pub fn new(job: &'a Job, plan: &RecordPlan) -> Self {
        let open_end =
            job.convention.open_end.as_deref().filter(|end| !stamp::is_far_future(end.as_bytes()));
        let extras = Extras {
            filter: plan.column(Extra::Filter),
            delete: plan.column(Extra::Delete),
            created: plan.column(Extra::Created),
            day: plan.column(Extra::Day),
            start: plan.column(Extra::Start),
        };
        FactReader {
            job,
            dates: DateReader { dates: job.dates(), open_end },
            extras,
            notes_ids: true,
        }
    }

    /// Each row's facts, and the times that are too fine for them.
    pub fn read<'r>(
        &self,
        rows: impl Cells<'r>,
        line: impl Fn(usize) -> u32,
        rows_of: RowsOf,
        tally: &mut Tally,
    ) -> Result<(Vec<Facts>, Times)> {
        tally.rows += rows.len() as u64;
        match rows_of.origin {
            Origin::Partition => self.of_partition(rows, line, rows_of, tally),
            Origin::History | Origin::Copy => Ok(self.of_stored(rows, line, tally)),
        }
    }

    #[inline(never)]
    fn of_stored<'r>(
        &self,
        rows: impl Cells<'r>,
        line: impl Fn(usize) -> u32,
        tally: &mut Tally,
    ) -> (Vec<Facts>, Times) {
        let (mut facts, times) = self.dates.intervals(rows, line, tally);
        if self.job.schema.has_generated() {
            self.read_generated(rows, &mut facts, &times, tally);
        }
        (facts, times)
    }

    #[inline(never)]
    fn of_partition<'r>(
        &self,
        rows: impl Cells<'r>,
        line: impl Fn(usize) -> u32,
        rows_of: RowsOf,
        tally: &mut Tally,
    ) -> Result<(Vec<Facts>, Times)> {
        let mut times = Times::default();
        let mut each = (0..rows.len()).map(|row| {
            self.arrival(|column| rows.field(row, column), line(row), rows_of, &mut times, tally)
        });
        let facts = if self.extras == Extras::default() {
            vec![each.next().transpose()?.unwrap_or_default(); rows.len()]
        } else {
            each.collect::<Result<_>>()?
        };
        Ok((facts, times))
    }

    /// Marks the delete markers, and the rows whose flag or copy of the end contradicts their end.
    fn read_generated<'r>(
        &self,
        rows: impl Cells<'r>,
        facts: &mut [Facts],
        times: &Times,
        tally: &mut Tally,
    ) {
        for (column, role) in self.job.schema.columns().zip(self.job.schema.roles()) {
            let Role::Generated(generated) = role else { continue };
            if Some(column) == self.job.schema.row_id() && self.notes_ids {
                let ids = rows.column(column).filter(|id| !id.is_null());
                tally.ids.extend(ids.map(Field::hash));
            }
            if *generated == Generated::SurrogateKey {
                let numbers = rows.column(column).filter_map(whole_number);
                tally.highest_surrogate = numbers.fold(tally.highest_surrogate, u64::max);
            }
            for (field, facts) in rows.column(column).zip(facts.iter_mut()) {
                let (value, is_open) = (field.bytes(), times.unpack(*facts)[1] == Instant::OPEN);
                let says =
                    |word: &str| *value == *word.as_bytes() || value::truth(&value) == Some(true);
                let is_at_odds = match generated {
                    Generated::DeleteMarker([yes, _]) => {
                        if says(yes) {
                            *facts = facts.marked(Marks::DELETE);
                        }
                        false
                    }

                    Generated::CurrentFlag([yes, no]) => {
                        (*value != *no.as_bytes() && says(yes)) != is_open
                    }
                    Generated::CopyOfEnd { .. } => {
                        (value.is_empty() || stamp::is_far_future(&value)) != is_open
                    }
                    _ => break,
                };
                if is_at_odds && !facts.marks().contains(Marks::BAD_DATE) {
                    *facts = facts.marked(Marks::FLAG_MISMATCH);
                }
            }
        }
    }

    #[inline(always)]
    fn arrival<'r>(
        &self,
        field: impl Fn(Column) -> Field<'r>,
        line: u32,
        rows_of: RowsOf,
        times: &mut Times,
        tally: &mut Tally,
    ) -> Result<Facts> {
        let (zone, extras) = (self.dates.dates.zone, &self.extras);
        let mut instant = |column: Column| {
            let bad_date =
                || say::bad_date(field(column).value().unwrap_or("NULL".into())).on_line(line);
            self.dates.start(field(column), line, tally).ok_or_else(bad_date)
        };
        let mut marks = rows_of.marks;
        if let Some(column) = extras.filter {
            marks.set(Marks::FILTERED, value::truth(field(column).0) != Some(true));
        }
        if let Some((column, deletes)) = extras.delete.zip(self.job.rules.deletes.as_ref()) {
            marks.set(Marks::DELETE, deletes.matches(&field(column).value()));
        }
        let path_date = rows_of.date.unwrap_or(Instant::UNKNOWN);
        let (date, mut own_time) = match extras.day {
            Some(column) => instant(column).map(|dated| (zone.day(dated).start(), dated))?,
            None => (path_date, zone.instant(path_date)),
        };
        if let Some(column) = extras.start.filter(|_| !marks.contains(Marks::FILTERED)) {
            own_time = instant(column)?;
        }
        if let Some(column) = extras.created {
            let created = field(column).value().and_then(|text| self.dates.dates.wall(&text));
            marks.set(Marks::LEFT_OUT, created.is_none_or(|created| created.day() > date.day()));
        }
        Ok(times.pack(date, own_time).marked(marks))
    }
}

/// As `str::parse`, without first checking for text.
#[inline]
fn whole_number(field: Field) -> Option<u64> {
    let digits = field.0.strip_prefix(b"+").unwrap_or(field.0);
    digits.iter().try_fold(0_u64, |number, digit| {
        number.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?.into())
    })
}
