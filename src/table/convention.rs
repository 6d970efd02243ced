//! How a table writes its intervals. Inside, every interval is half-open.

use chrono::Months;

use super::{Instant, Spelling, Zone};

/// Whether a version is still valid on the date written as its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ends {
    /// The end is the last valid day.
    Inclusive,
    /// The end is the next version's start.
    Exclusive,
}

/// The distance from an inclusive end to the next version's start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tick {
    Micros(i64),
    Months(u32),
}

impl Tick {
    pub const DAY: Tick = Tick::Micros(Instant::DAY);

    #[inline]
    pub fn after(self, instant: Instant) -> Instant {
        match self {
            Tick::Micros(micros) => instant + micros,
            Tick::Months(months) => instant
                .date_time()
                .checked_add_months(Months::new(months))
                .map_or(instant, Instant::from),
        }
    }

    #[inline]
    pub fn before(self, instant: Instant) -> Instant {
        match self {
            Tick::Micros(micros) => instant - micros,
            Tick::Months(months) => instant
                .date_time()
                .checked_sub_months(Months::new(months))
                .map_or(instant, Instant::from),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Convention {
    pub ends: Ends,
    pub tick: Tick,
    /// Whether versions begin and end within days, and not only between them.
    pub timed: bool,
    /// The open end as written; `None` is NULL.
    pub open_end: Option<String>,
    pub start_spelling: Spelling,
    pub end_spelling: Spelling,
    pub zone: Zone,
    /// Whether the zone was named, and is not just UTC for want of any.
    pub is_zone_given: bool,
}

impl Default for Convention {
    fn default() -> Self {
        Self {
            ends: Ends::Inclusive,
            tick: Tick::DAY,
            timed: false,
            open_end: Some("9999-12-31".into()),
            start_spelling: Spelling::DATE,
            end_spelling: Spelling::DATE,
            zone: Zone::UTC,
            is_zone_given: false,
        }
    }
}

impl Convention {
    /// The first instant at which a version with this written end is no longer valid.
    #[inline(always)]
    pub fn half_open(&self, written: Instant) -> Instant {
        match (self.ends, self.tick) {
            (Ends::Exclusive, _) => written,
            // The open end is the largest instant and stays so, which spares a branch on it.
            (_, Tick::Micros(micros)) if self.zone == Zone::UTC || self.timed => {
                Instant(written.0.saturating_add(micros))
            }
            _ if written == Instant::OPEN => written,
            _ => self.tick_after(written),
        }
    }

    /// The least and the most by which [`Convention::half_open`] can be later than a written end,
    /// also if the kind of end `is_in_doubt`.
    pub fn lag_of_ends(&self, is_in_doubt: bool) -> (i64, i64) {
        match self.tick {
            _ if self.ends == Ends::Exclusive && !is_in_doubt => (0, 0),
            Tick::Micros(micros) if (self.zone == Zone::UTC || self.timed) && !is_in_doubt => {
                (micros, micros)
            }
            Tick::Micros(micros) => (0, micros + Instant::DAY),
            Tick::Months(months) => (0, i64::from(months) * 32 * Instant::DAY),
        }
    }

    /// The end that the table writes for a version that stops being valid at `end`.
    #[inline]
    pub fn written(&self, end: Instant) -> Instant {
        if self.ends == Ends::Exclusive || end == Instant::OPEN {
            end
        } else {
            self.tick_before(end)
        }
    }

    /// A tick is taken on the zone's clocks, where not every day has 24 hours.
    #[inline(never)]
    pub fn tick_after(&self, instant: Instant) -> Instant {
        if self.zone == Zone::UTC || self.timed {
            return self.tick.after(instant);
        }
        self.zone.instant(self.tick.after(self.zone.local(instant)))
    }

    #[inline]
    pub fn tick_before(&self, instant: Instant) -> Instant {
        if self.zone == Zone::UTC || self.timed {
            return self.tick.before(instant);
        }
        self.zone.instant(self.tick.before(self.zone.local(instant)))
    }

    /// A table with no zone keeps the time on the clock of the machine that writes it.
    pub fn now(&self) -> Instant {
        if self.zone == Zone::UTC && !self.is_zone_given {
            chrono::Local::now().naive_local().into()
        } else {
            chrono::Utc::now().naive_utc().into()
        }
    }

    pub fn start_text(&self, start: Instant) -> String {
        self.start_spelling.write(start, self.zone)
    }

    pub fn end_text(&self, end: Instant) -> Option<String> {
        if end == Instant::OPEN {
            self.open_end.clone()
        } else {
            Some(self.end_spelling.write(self.written(end), self.zone))
        }
    }
}
