//! What every job needs to know of a row, in 16 bytes. A table has millions, met in no order, so
//! their size decides both its memory and its speed.

use super::{Day, Instant};

bitflags::bitflags! {
    /// What was noticed about a row as it was read.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u8 {
        const BAD_DATE = 1;
        const FLAG_MISMATCH = 2;
        /// The row says that its key is deleted.
        const DELETE = 4;
        /// The creation guard leaves the row out of its day.
        const LEFT_OUT = 8;
        /// The job's filter leaves the row out, as if its partition did not have it.
        const FILTERED = 16;
        /// Its file lacks a column that the job takes, so a NULL in it may be no NULL.
        const LACKS_COLUMN = 32;
    }
}

/// A row's facts, unpacked.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// A stored row's start; the day or hour that a partition is named for, on no zone's clock.
    pub start: Instant,
    /// A stored row's end as written; the time that a partition's row gives for itself.
    pub end: Instant,
    /// A hash of the tracked values. It is only ever compared among the rows of one key.
    pub digest: u64,
    pub marks: Marks,
}

/// A row's facts as they are held.
#[derive(Clone, Copy, Debug)]
#[repr(align(16))]
pub struct PackedRow {
    pub digest: u64,
    pub facts: Facts,
}

/// From the lowest bit up: where a row is in its chunk's text, its marks, its start and its end.
///
/// A date is held as a day's code. Any other time does not fit, and is in the chunk's [`Times`]:
/// the start is then `ELSEWHERE`, and the end is the place there.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts(u64);

const OFFSET_BITS: u32 = 24;
const START_SHIFT: u32 = OFFSET_BITS + 6;
const DAY_BITS: u32 = 17;
const END_SHIFT: u32 = START_SHIFT + DAY_BITS;

/// A day from 1860 to 2219, or the open end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DayCode(u32);

impl DayCode {
    pub const OPEN: DayCode = DayCode((1 << DAY_BITS) - 1);
    pub const ELSEWHERE: DayCode = DayCode(0);
    const OF_1970: i32 = 40_000;

    /// `None` unless the instant is the open end, or a midnight in UTC that has a code.
    #[inline]
    pub fn of(instant: Instant) -> Option<DayCode> {
        if instant == Instant::OPEN {
            return Some(DayCode::OPEN);
        }
        let code = DayCode::of_day(instant.day());
        (code != DayCode::ELSEWHERE && code.instant() == instant).then_some(code)
    }

    /// `ELSEWHERE` for a day that has no code.
    #[inline(always)]
    pub fn of_day(day: Day) -> DayCode {
        let code = day.0.wrapping_add(DayCode::OF_1970) as u32;
        std::hint::select_unpredictable(code < DayCode::OPEN.0, DayCode(code), DayCode::ELSEWHERE)
    }

    #[inline(always)]
    pub fn day(self) -> Day {
        Day(self.0 as i32 - DayCode::OF_1970)
    }

    /// Open and closed rows come in no order, so nothing branches on which this is.
    #[inline(always)]
    pub fn instant(self) -> Instant {
        std::hint::select_unpredictable(self == DayCode::OPEN, Instant::OPEN, self.day().start())
    }
}

impl Facts {
    /// A chunk's text is shorter than this.
    pub const MOST_BYTES: usize = 1 << OFFSET_BITS;

    #[inline(always)]
    pub fn of_days(start: DayCode, end: DayCode) -> Facts {
        Facts(u64::from(start.0) << START_SHIFT | u64::from(end.0) << END_SHIFT)
    }

    #[inline(always)]
    pub fn marked(self, marks: Marks) -> Facts {
        Facts(self.0 | u64::from(marks.bits()) << OFFSET_BITS)
    }

    #[inline(always)]
    pub fn at(self, offset: usize) -> Facts {
        Facts(self.0 | offset as u64)
    }

    #[inline(always)]
    pub fn marks(self) -> Marks {
        Marks::from_bits_truncate((self.0 >> OFFSET_BITS) as u8)
    }

    #[inline(always)]
    pub fn offset(self) -> usize {
        self.0 as usize % Facts::MOST_BYTES
    }

    /// Its start and its end, unless they are in the chunk's [`Times`].
    #[inline(always)]
    pub fn days(self) -> Option<[DayCode; 2]> {
        let start = DayCode((self.0 >> START_SHIFT) as u32 % (1 << DAY_BITS));
        (start != DayCode::ELSEWHERE).then_some([start, DayCode((self.0 >> END_SHIFT) as u32)])
    }
}

/// The starts and ends of those rows of a chunk whose times are not plain days.
#[derive(Clone, Debug, Default)]
pub struct Times(pub(super) Vec<[Instant; 2]>);

impl Times {
    #[inline]
    pub fn pack(&mut self, start: Instant, end: Instant) -> Facts {
        if let Some((start, end)) = DayCode::of(start).zip(DayCode::of(end)) {
            return Facts::of_days(start, end);
        }
        self.0.push([start, end]);
        Facts::of_days(DayCode::ELSEWHERE, DayCode(self.0.len() as u32 - 1))
    }

    #[inline(always)]
    pub fn unpack(&self, facts: Facts) -> [Instant; 2] {
        match facts.days() {
            Some([start, end]) => [start.day().start(), end.instant()],
            None => *self.0.get((facts.0 >> END_SHIFT) as usize).unwrap_or(&[Instant::UNKNOWN; 2]),
        }
    }

    /// Keeps only the times of these rows.
    pub fn narrowed(&self, rows: &mut [PackedRow]) -> Times {
        let mut kept = Times::default();
        for row in rows.iter_mut().filter(|row| !self.0.is_empty() && row.facts.days().is_none()) {
            let [start, end] = self.unpack(row.facts);
            row.facts = kept.pack(start, end).marked(row.facts.marks()).at(row.facts.offset());
        }
        kept.clone()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn instant() -> impl Strategy<Value = Instant> {
        prop_oneof![
            (-41_000..92_000).prop_map(|day| Day(day).start()),
            prop::sample::select(vec![-40_001, -40_000, -39_999, 91_070, 91_071, 91_072])
                .prop_map(|day| Day(day).start()),
            any::<i64>().prop_map(Instant),
            prop::sample::select(vec![Instant::UNKNOWN, Instant::ALWAYS]),
        ]
    }

    proptest! {
        #[test]
        fn every_row_unpacks_as_it_was_packed(
            rows in prop::collection::vec(
                (instant(), prop_oneof![instant(), Just(Instant::OPEN)], 0..64_u8, 0..Facts::MOST_BYTES),
                1..20,
            )
        ) {
            let mut times = Times::default();
            for (start, end, marks, offset) in rows {
                let marks = Marks::from_bits_retain(marks);
                let facts = times.pack(start, end).marked(marks).at(offset);
                prop_assert_eq!(
                    (times.unpack(facts), facts.marks(), facts.offset()),
                    ([start, end], marks, offset)
                );
            }
        }
    }
}
