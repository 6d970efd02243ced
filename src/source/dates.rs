//! Reads the start and end columns, and tallies what a command must know of every row.

use std::hint::select_unpredictable;

use rayon::prelude::*;

use super::cells::Cells;
use super::day_memo::NOT_PLAIN;
use crate::job::DateReading;
use crate::table::record::Field;
use crate::table::stamp::{self, FAR_FUTURE, Form};
use crate::table::{Day, DayCode, Facts, Instant, Marks, Place, Times, Zone};

/// How a table's dates are read.
#[derive(Clone, Copy, Debug)]
pub struct DateReader<'a> {
    pub dates: DateReading,
    /// A marker for open versions beside the usual ones.
    pub open_end: Option<&'a str>,
}

/// Facts about every row that was read, whether or not it was kept.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub rows: u64,
    pub last_start: Option<Instant>,
    /// The highest surrogate key.
    pub highest_surrogate: u64,
    /// The hash of each row's generated id, in a table that has one.
    pub(super) ids: Vec<u64>,
    /// Each spelling of the open end, as a field, and the rows that have it.
    pub open_ends: Vec<(Vec<u8>, u64)>,
    /// A date that reads differently with day or month first, where the job has no order for it.
    pub either_order: Option<Oddity>,
    pub bad_date: Option<Oddity>,
    pub dropped_fields: Option<Oddity>,
    /// The hashes of the keys of rows that were passed over, where the job asked for them.
    pub traces: Vec<Vec<u64>>,
}

/// The first place where something was seen.
#[derive(Clone, Debug)]
pub struct Oddity {
    pub place: Place,
    pub text: String,
}

impl Oddity {
    /// The file is filled in, and the line made absolute, once the block's place is known.
    pub(super) fn note(slot: &mut Option<Oddity>, line: u32, text: &[u8]) {
        slot.get_or_insert_with(|| Oddity {
            place: Place { file: String::new(), line: line.into() },
            text: String::from_utf8_lossy(text).chars().take(60).collect(),
        });
    }
}

impl Tally {
    pub fn open_rows(&self) -> u64 {
        self.open_ends.iter().map(|(_, rows)| rows).sum()
    }

    /// The ids that several rows have. Only those are kept, twice each, so a copy gives the same.
    pub(super) fn repeated_ids(&mut self) -> Vec<u64> {
        self.ids.par_sort_unstable();
        let repeated: Vec<u64> = self
            .ids
            .chunk_by(|a, b| a == b)
            .filter(|same| same.len() > 1)
            .map(|same| same[0])
            .collect();
        self.ids = repeated.repeat(2);
        repeated
    }

    /// Adds the tally of a later block.
    pub(super) fn add(&mut self, block: Tally, file: &str, lines_before: u64) {
        self.rows += block.rows;
        self.last_start = self.last_start.max(block.last_start);
        block.open_ends.iter().for_each(|(marker, rows)| self.count_open(marker, *rows));
        self.traces.extend(block.traces);
        self.ids.extend(block.ids);
        self.highest_surrogate = self.highest_surrogate.max(block.highest_surrogate);
        let oddities = [
            (&mut self.either_order, block.either_order),
            (&mut self.bad_date, block.bad_date),
            (&mut self.dropped_fields, block.dropped_fields),
        ];
        for (first, seen) in oddities.into_iter().filter(|(first, _)| first.is_none()) {
            *first = seen.map(|seen| Oddity {
                place: Place { file: file.into(), line: seen.place.line + lines_before },
                ..seen
            });
        }
    }

    fn count_open(&mut self, marker: &[u8], rows: u64) {
        // Past a handful of spellings, more tell nothing and would make this search quadratic.
        let known = self.open_ends.iter().position(|(known, _)| known == marker).or((self
            .open_ends
            .len()
            == 16)
            .then_some(15));
        match known {
            Some(index) => self.open_ends[index].1 += rows,
            None => self.open_ends.push((marker.to_vec(), rows)),
        }
    }
}

/// The facts of the rows that have two plain days, or one and the usual open end. The others' are
/// left empty.
fn plain_intervals<'a>(rows: impl Cells<'a>, tally: &mut Tally) -> Vec<Facts> {
    let (days, far_future) = (rows.days(), FAR_FUTURE.day());
    let first_open = days.iter().position(|[_, end]| *end >= far_future);
    let usual_open = first_open.map_or(Day::LAST, |row| days[row][1]);
    let code = |day: Day| DayCode::of_day(select_unpredictable(day < far_future, day, NOT_PLAIN));
    let (mut open_rows, mut last_start) = (0, NOT_PLAIN);
    // Open and closed rows come in no order, so nothing branches on which this is.
    let facts = |&[start, end]: &[Day; 2]| {
        let is_open = end == usual_open;
        let (first, last) = (code(start), select_unpredictable(is_open, DayCode::OPEN, code(end)));
        let is_plain = (first != DayCode::ELSEWHERE) & (last != DayCode::ELSEWHERE);
        open_rows += u64::from(is_plain & is_open);
        last_start = last_start.max(select_unpredictable(is_plain, start, NOT_PLAIN));
        select_unpredictable(is_plain, Facts::of_days(first, last), Facts::default())
    };
    let all = days.iter().map(facts).collect();
    if let Some(row) = first_open {
        tally.count_open(&rows.written_end(row), open_rows);
    }
    tally.last_start = tally.last_start.max((last_start != NOT_PLAIN).then(|| last_start.start()));
    all
}

impl DateReader<'_> {
    /// Reads each stored row's start and end. Those that cannot be read are marked, and the first
    /// is noted.
    pub(super) fn intervals<'a>(
        &self,
        rows: impl Cells<'a>,
        line: impl Fn(usize) -> u32,
        tally: &mut Tally,
    ) -> (Vec<Facts>, Times) {
        // Days stand for themselves only where no zone or marker of the table's own comes into it.
        let has_plain_days = self.dates.zone == Zone::UTC && self.open_end.is_none();
        let mut all = if has_plain_days {
            plain_intervals(rows, tally)
        } else {
            vec![Facts::default(); rows.len()]
        };
        let mut times = Times::default();
        if all.iter().fold(false, |any, facts| any | facts.days().is_none()) {
            for (row, (fields, facts)) in rows.intervals().zip(&mut all).enumerate() {
                if facts.days().is_none() {
                    *facts = self.interval(fields, line(row), &mut times, tally);
                }
            }
        }
        (all, times)
    }

    #[inline(never)]
    fn interval(
        &self,
        [start, end]: [Field; 2],
        line: u32,
        times: &mut Times,
        tally: &mut Tally,
    ) -> Facts {
        let (first, last) = (self.start(start, line, tally), self.end(end, line, tally));
        if let Some((start, end)) = first.zip(last) {
            return times.pack(start, end);
        }
        Oddity::note(&mut tally.bad_date, line, &if first.is_none() { start } else { end }.bytes());
        times.pack(Instant::UNKNOWN, Instant::UNKNOWN).marked(Marks::BAD_DATE)
    }

    #[inline]
    fn instant(&self, field: Field, line: u32, tally: &mut Tally) -> Option<Instant> {
        let text = if let [b'"', inner @ .., b'"'] = field.0 { inner } else { field.0 };
        let stamp = stamp::parse(text, self.dates.order.unwrap_or_default())?;
        let is_in_doubt = match stamp.form {
            Form::Plain | Form::Number => false,
            Form::Only(order) => self.dates.order.is_some_and(|usual| usual != order),
            Form::Either => self.dates.order.is_none(),
        };
        if is_in_doubt {
            Oddity::note(&mut tally.either_order, line, text);
        }
        Some(if stamp.wall >= FAR_FUTURE { stamp.wall } else { stamp.instant(self.dates.zone) })
    }

    #[inline]
    pub(super) fn start(&self, field: Field, line: u32, tally: &mut Tally) -> Option<Instant> {
        let start = self.instant(field, line, tally).filter(|start| *start < FAR_FUTURE)?;

        tally.last_start = tally.last_start.max(Some(start));
        Some(start)
    }

    #[inline]
    fn end(&self, field: Field, line: u32, tally: &mut Tally) -> Option<Instant> {
        if let Some((_, rows)) = tally.open_ends.first_mut().filter(|(usual, _)| usual == field.0) {
            *rows += 1;
            return Some(Instant::OPEN);
        }
        let end = self.instant(field, line, tally);
        let is_given = || self.open_end.is_some_and(|given| *field.bytes() == *given.as_bytes());
        let is_marker = || stamp::is_open_marker(&String::from_utf8_lossy(&field.bytes()));
        if end.map_or_else(is_marker, |end| end >= FAR_FUTURE) || is_given() {
            tally.count_open(field.0, 1);
            return Some(Instant::OPEN);
        }
        end
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::records::Records;
    use super::super::text::Separators;
    use super::*;

    const DATE: &str = "2024-03-0[12]|20240301|2024-03-01 10:00:00|1800-01-01|2098-12-3[01]|\
                        2199-12-31|9999-12-31|2024-13-01|NULL|";

    proptest! {
        #[test]
        fn plain_days_are_read_as_any_other_date_is(dates in prop::collection::vec((DATE, DATE), 1..12)) {
            let text: String = dates.iter().map(|(start, end)| format!("k,{start},{end}\n")).collect();
            let (text, mut found) = (text.as_bytes(), Separators::default());
            found.find(text);
            let rows = Records { text, start: 0, separators: found.positions(), width: 3, has_no_nul: true };
            let read = |open_end| {
                let (reader, mut tally) = (DateReader { dates: DateReading::default(), open_end }, Tally::default());
                let (facts, times) = reader.intervals(rows, |row| row as u32, &mut tally);
                let each: Vec<_> = facts.iter().map(|own| (times.unpack(*own), own.marks())).collect();
                tally.open_ends.sort_unstable();
                (each, tally.last_start, tally.open_ends, tally.bad_date.map(|bad| bad.place.line))
            };
            // A marker of the table's own sends every row the careful way.
            prop_assert_eq!(read(None), read(Some("never")));
        }
    }
}
