//! The time zone in which a table's days begin. Instants are UTC, and only a zone makes days of
//! them.

use std::fmt;

use chrono::{FixedOffset, Offset, TimeZone};
use chrono_tz::Tz;

use super::{Day, Instant, stamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    /// Seconds east of UTC.
    Fixed(i32),
    Named(Tz),
}

impl Default for Zone {
    fn default() -> Zone {
        Zone::UTC
    }
}

impl Zone {
    pub const UTC: Zone = Zone::Fixed(0);

    /// Reads `Asia/Shanghai`, `UTC` or `+08:00`.
    pub fn parse(text: &str) -> Option<Zone> {
        let fixed = stamp::offset(text.as_bytes()).map(Zone::Fixed);
        fixed.or_else(|| Zone::all_named().find(|zone| zone.to_string().eq_ignore_ascii_case(text)))
    }

    pub fn all_named() -> impl Iterator<Item = Zone> {
        chrono_tz::TZ_VARIANTS.iter().copied().map(Zone::Named)
    }

    /// Seconds east of UTC at an instant.
    #[inline]
    pub fn offset(self, instant: Instant) -> i32 {
        match self {
            Zone::Fixed(seconds) => seconds,
            Zone::Named(zone) => named_offset(zone, instant),
        }
    }

    /// What this zone's clocks show at an instant.
    #[inline]
    pub fn local(self, instant: Instant) -> Instant {
        if self == Zone::UTC || instant.is_marker() {
            return instant;
        }
        instant + i64::from(self.offset(instant)) * Instant::SECOND
    }

    /// The instant at which this zone's clocks show `wall`. Of an hour that repeats, the first.
    #[inline]
    pub fn instant(self, wall: Instant) -> Instant {
        if self == Zone::UTC || wall.is_marker() {
            return wall;
        }
        self.instant_away_from_utc(wall)
    }

    /// Out of line, so that the loops over rows stay small.
    #[inline(never)]
    fn instant_away_from_utc(self, wall: Instant) -> Instant {
        let seconds = match self {
            Zone::Fixed(seconds) => seconds,
            Zone::Named(zone) => {
                match zone.offset_from_local_datetime(&wall.date_time()).earliest() {
                    Some(offset) => offset.fix().local_minus_utc(),
                    // Clocks skipped this time, so the offset from before the jump gives its end.
                    None => self.offset(wall - Instant::DAY),
                }
            }
        };
        wall - i64::from(seconds) * Instant::SECOND
    }

    #[inline]
    pub fn day(self, instant: Instant) -> Day {
        self.local(instant).day()
    }

    #[inline]
    pub fn start_of(self, day: Day) -> Instant {
        self.instant(day.start())
    }

    /// A day's last microsecond.
    pub fn end_of(self, day: Day) -> Instant {
        self.start_of(day + 1) - 1
    }

    /// The last microsecond of the day that an instant falls on.
    pub fn end_of_its_day(self, instant: Instant) -> Instant {
        self.end_of(self.day(instant))
    }
}

#[inline(never)]
fn named_offset(zone: Tz, instant: Instant) -> i32 {
    zone.offset_from_utc_datetime(&instant.date_time()).fix().local_minus_utc()
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Zone::Fixed(seconds) => {
                FixedOffset::east_opt(*seconds).unwrap_or(chrono::Utc.fix()).fmt(f)
            }
            Zone::Named(zone) => f.write_str(zone.name()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_on_which_clocks_go_back_has_25_hours() {
        let (zone, day) =
            (Zone::parse("america/new_york").unwrap(), Day::from_ymd(2024, 11, 3).unwrap());
        assert_eq!(zone.start_of(day + 1) - zone.start_of(day), 25 * Instant::HOUR);
        assert_eq!(zone.day(zone.end_of(day)), day);
        assert_eq!(zone.local(Instant::OPEN), Instant::OPEN);
    }
}
