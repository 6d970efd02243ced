//! Days and instants.

use std::fmt;
use std::ops::{Add, Sub};

use chrono::{DateTime, NaiveDate, NaiveDateTime};

/// A calendar day, counted from 1970-01-01.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Day(pub(crate) i32);

impl Day {
    /// Later than every day that can be written.
    pub(crate) const LAST: Day = Day(3_000_000);

    /// The day, if the calendar has it.
    pub fn from_ymd(year: i32, month: u32, day: u32) -> Option<Day> {
        NaiveDate::from_ymd_opt(year, month, day).map(Day::from)
    }

    pub(crate) fn date(self) -> NaiveDate {
        NaiveDate::from_epoch_days(self.0).unwrap_or(NaiveDate::MAX)
    }

    /// Its midnight in UTC.
    pub fn start(self) -> Instant {
        Instant(i64::from(self.0) * Instant::DAY)
    }

    /// Its last microsecond in UTC, by when its merge has happened.
    pub fn end(self) -> Instant {
        (self + 1).start() - 1
    }
}

impl From<NaiveDate> for Day {
    fn from(date: NaiveDate) -> Day {
        Day(date.to_epoch_days())
    }
}

impl Add<i32> for Day {
    type Output = Day;
    fn add(self, days: i32) -> Day {
        Day(self.0 + days)
    }
}

impl Sub<i32> for Day {
    type Output = Day;
    fn sub(self, days: i32) -> Day {
        Day(self.0 - days)
    }
}

impl Sub for Day {
    type Output = i32;
    fn sub(self, earlier: Day) -> i32 {
        self.0 - earlier.0
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.date().fmt(f)
    }
}

impl serde::Serialize for Day {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A moment, in microseconds from 1970-01-01 in UTC. Nanoseconds cannot reach 9999-12-31.
///
/// Where a variable is called `wall`, it holds what a clock shows, and a zone makes an instant of
/// it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instant(pub(crate) i64);

impl Instant {
    pub(crate) const SECOND: i64 = 1_000_000;
    pub(crate) const HOUR: i64 = 3_600 * Self::SECOND;
    pub(crate) const DAY: i64 = 24 * Self::HOUR;
    /// A start of `-infinity`: the day before 0001-01-01.
    pub(crate) const ALWAYS: Instant = Instant(-719_163 * Self::DAY);
    /// The end of an open version, however the table spells it.
    pub const OPEN: Instant = Instant(i64::MAX);
    /// Stands for a date that could not be read, or that a row does not have.
    pub(crate) const UNKNOWN: Instant = Instant(i64::MIN);

    /// The day that it falls on in UTC.
    #[inline]
    pub fn day(self) -> Day {
        // Shifted to be positive, so that the division is one multiplication.
        const DAYS_OF_SHIFT: u64 = 1 << 26;
        let shifted = (self.0 as u64).wrapping_add(DAYS_OF_SHIFT * Self::DAY as u64);
        Day((shifted / Self::DAY as u64) as i32 - DAYS_OF_SHIFT as i32)
    }

    /// Whether it stands for something other than a time, and so is the same in every zone.
    #[inline]
    pub(crate) fn is_marker(self) -> bool {
        self == Instant::OPEN || self <= Instant::ALWAYS
    }

    pub(crate) fn time_of_day(self) -> i64 {
        self.0.rem_euclid(Self::DAY)
    }

    pub(crate) fn is_midnight(self) -> bool {
        self.0 % Self::DAY == 0
    }

    /// Whether it stands for "since always", as first loads in 1970 or 1900 do.
    pub(crate) fn is_backdated(self) -> bool {
        // Between 1901 and 1970 lie real dates, such as birthdays.
        self.0 < 2 * Self::DAY && !(-25_201 * Self::DAY..-Self::DAY).contains(&self.0)
    }

    pub(crate) fn date_time(self) -> NaiveDateTime {
        DateTime::from_timestamp_micros(self.0).map_or(NaiveDateTime::MAX, |time| time.naive_utc())
    }
}

impl From<NaiveDateTime> for Instant {
    fn from(time: NaiveDateTime) -> Instant {
        Instant(time.and_utc().timestamp_micros())
    }
}

impl Add<i64> for Instant {
    type Output = Instant;
    fn add(self, micros: i64) -> Instant {
        Instant(self.0.saturating_add(micros))
    }
}

impl Sub<i64> for Instant {
    type Output = Instant;
    fn sub(self, micros: i64) -> Instant {
        Instant(self.0.saturating_sub(micros))
    }
}

impl Sub for Instant {
    type Output = i64;
    fn sub(self, earlier: Instant) -> i64 {
        self.0.saturating_sub(earlier.0)
    }
}

impl fmt::Display for Instant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_midnight() { self.day().fmt(f) } else { self.date_time().fmt(f) }
    }
}
