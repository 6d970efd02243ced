//! Reads the start and end columns, and tallies what they show of the table's conventions.

use crate::table::record::Field;
use crate::table::stamp::{self, DateOrder, FAR_FUTURE, Form};
use crate::table::{Day, Instant, Place, Zone};

/// How dates are to be read.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    pub order: DateOrder,
    pub zone: Option<Zone>,
    /// A marker for open versions beside the usual ones.
    pub open_end: Option<String>,
    /// Whether a columnar file's starts and ends are days that were stored as timestamps.
    pub days_as_timestamps: bool,
}

/// Facts about every row that was read, whether or not it was kept.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub rows: u64,
    pub last_start: Option<Instant>,
    /// Each spelling of the open end, as a field, and the rows that have it.
    pub open_ends: Vec<(Vec<u8>, u64)>,
    /// The first of those as a day, if it is written as one.
    pub usual_open: Option<Day>,
    /// Whether any start, or any end other than 23:59:59, falls within a day.
    pub timed: bool,
    /// How far before midnight an end such as 23:59:59 falls.
    pub eve_tick: Option<i64>,
    /// Which orders of day and month the dates prove.
    pub orders: [bool; 2],
    /// A date that reads differently with day or month first.
    pub either_order: Option<Oddity>,
    /// A time whose offset from UTC is not the zone's.
    pub other_offset: Option<Oddity>,
    /// Whether any time with an offset is other than midnight there.
    pub offset_within_day: bool,
    pub bad_date: Option<Oddity>,
    pub dropped_fields: Option<Oddity>,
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

    /// Adds the tally of a later block.
    pub(super) fn add(&mut self, block: Tally, file: &str, lines_before: u64) {
        self.rows += block.rows;
        self.last_start = self.last_start.max(block.last_start);
        block.open_ends.iter().for_each(|(marker, rows)| self.count_open(marker, *rows));
        self.timed |= block.timed;
        self.offset_within_day |= block.offset_within_day;
        self.eve_tick = self.eve_tick.or(block.eve_tick);
        self.orders = [0, 1].map(|order| self.orders[order] | block.orders[order]);
        let oddities = [
            (&mut self.either_order, block.either_order),
            (&mut self.other_offset, block.other_offset),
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
        let known =
            self.open_ends.iter().position(|(known, _)| known == marker).or((self.open_ends.len() == 16).then_some(15));
        match known {
            Some(index) => self.open_ends[index].1 += rows,
            None => self.open_ends.push((marker.to_vec(), rows)),
        }
        self.usual_open = stamp::iso_day(&self.open_ends[0].0);
    }
}

impl Clock {
    /// A stored row's start and end, or else which of the two cannot be read.
    #[inline(always)]
    pub(super) fn interval<'a>(
        &self,
        start: Field<'a>,
        end: Field<'a>,
        line: impl Fn() -> u32,
        tally: &mut Tally,
    ) -> Result<(Instant, Instant), Field<'a>> {
        // Open and closed rows come in no order, so the usual case is kept free of a branch on which.
        if let (Some(first), Some(last), Some(open)) =
            (stamp::iso_day(start.0), stamp::iso_day(end.0), tally.usual_open)
            && (first < FAR_FUTURE.day()) & ((last == open) | (last < FAR_FUTURE.day())) & self.open_end.is_none()
        {
            tally.last_start = tally.last_start.max(Some(first.start()));
            tally.open_ends[0].1 += u64::from(last == open);
            return Ok((first.start(), std::hint::select_unpredictable(last == open, Instant::OPEN, last.start())));
        }
        Ok((self.start(start, line(), tally).ok_or(start)?, self.end(end, line(), tally).ok_or(end)?))
    }

    #[inline]
    fn instant(&self, field: Field, line: u32, tally: &mut Tally) -> Option<Instant> {
        let text = if let [b'"', inner @ .., b'"'] = field.0 { inner } else { field.0 };
        let stamp = stamp::parse(text, self.order)?;
        match stamp.form {
            Form::Plain | Form::Number => {}
            Form::Only(order) => tally.orders[order as usize] = true,
            Form::Either => Oddity::note(&mut tally.either_order, line, text),
        }
        if stamp.offset.is_none() || stamp.wall >= FAR_FUTURE {
            return Some(stamp.wall);
        }
        let local = stamp.in_zone(self.zone.unwrap_or(Zone::UTC));
        tally.offset_within_day |= !stamp.wall.is_midnight();
        if local != stamp.wall {
            Oddity::note(&mut tally.other_offset, line, text);
        }
        Some(local)
    }

    #[inline(never)]
    pub(super) fn start(&self, field: Field, line: u32, tally: &mut Tally) -> Option<Instant> {
        let start = self.instant(field, line, tally).filter(|start| *start < FAR_FUTURE)?;
        tally.timed |= !start.is_midnight() && !start.is_dawn();
        tally.last_start = tally.last_start.max(Some(start));
        Some(start)
    }

    #[inline(never)]
    fn end(&self, field: Field, line: u32, tally: &mut Tally) -> Option<Instant> {
        if let Some((_, rows)) = tally.open_ends.first_mut().filter(|(usual, _)| usual == field.0) {
            *rows += 1;
            return Some(Instant::OPEN);
        }
        let end = self.instant(field, line, tally);
        let is_given = || self.open_end.as_ref().is_some_and(|given| *field.bytes() == *given.as_bytes());
        let is_marker = || {
            field.bytes().trim_ascii().is_empty()
                || stamp::is_far_future(&field.bytes())
                || is_null_word(&field.bytes())
        };
        if end.map_or_else(is_marker, |end| end >= FAR_FUTURE) || is_given() {
            tally.count_open(field.0, 1);
            return Some(Instant::OPEN);
        }
        let end = end?;
        if !end.is_midnight() {
            match Instant::DAY - end.time_of_day() {
                tick @ (1 | 1000 | Instant::SECOND) => tally.eve_tick = Some(tick),
                _ => tally.timed = true,
            }
        }
        Some(end)
    }
}

/// Whether an end is a word for NULL that only some tool's export would write.
fn is_null_word(text: &[u8]) -> bool {
    ["NULL", "\\N", "None", "NaT"].iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}
