//! The time zone in which a table's days begin.

use std::fmt;

use chrono::{FixedOffset, Offset, TimeZone};
use chrono_tz::Tz;

use super::{Instant, stamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    /// Seconds east of UTC.
    Fixed(i32),
    Named(Tz),
}

impl Zone {
    pub const UTC: Zone = Zone::Fixed(0);

    /// Reads `Asia/Shanghai`, `UTC` or `+08:00`.
    pub fn parse(text: &str) -> Option<Zone> {
        let fixed = stamp::offset(text.as_bytes()).map(Zone::Fixed);
        let named = || chrono_tz::TZ_VARIANTS.into_iter().find(|zone| zone.name().eq_ignore_ascii_case(text));
        fixed.or_else(|| named().map(Zone::Named))
    }

    /// What this zone's clocks show at `utc`.
    pub fn local(self, utc: Instant) -> Instant {
        let seconds = match self {
            Zone::Fixed(seconds) => seconds,
            Zone::Named(zone) => zone.offset_from_utc_datetime(&utc.date_time()).fix().local_minus_utc(),
        };
        utc + i64::from(seconds) * Instant::SECOND
    }

    /// The offset in force when this zone's clocks show `local`.
    pub fn offset_at(self, local: Instant) -> FixedOffset {
        let offset = match self {
            Zone::Fixed(seconds) => FixedOffset::east_opt(seconds),
            Zone::Named(zone) => {
                let time = local.date_time();
                let known = zone.offset_from_local_datetime(&time).earliest();
                Some(known.unwrap_or_else(|| zone.offset_from_utc_datetime(&time)).fix())
            }
        };
        offset.unwrap_or(chrono::Utc.fix())
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Zone::Fixed(_) => self.offset_at(Instant(0)).fmt(f),
            Zone::Named(zone) => zone.fmt(f),
        }
    }
}
