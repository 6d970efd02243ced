//! Maps time onto columns, and labels it, from years to seconds.

use chrono::Datelike;

use crate::table::{Day, Instant, Tick, Zone};

const MINUTE: i64 = 60 * Instant::SECOND;
const HOUR: i64 = 60 * MINUTE;
const UNITS: [(Tick, &str); 19] = [
    (Tick::Micros(Instant::SECOND), "%H:%M:%S"),
    (Tick::Micros(5 * Instant::SECOND), "%H:%M:%S"),
    (Tick::Micros(15 * Instant::SECOND), "%H:%M:%S"),
    (Tick::Micros(MINUTE), "%H:%M"),
    (Tick::Micros(5 * MINUTE), "%H:%M"),
    (Tick::Micros(15 * MINUTE), "%H:%M"),
    (Tick::Micros(HOUR), "%H:%M"),
    (Tick::Micros(6 * HOUR), "%m-%d %H:%M"),
    (Tick::DAY, "%m-%d"),
    (Tick::Micros(2 * Instant::DAY), "%m-%d"),
    (Tick::Micros(7 * Instant::DAY), "%m-%d"),
    (Tick::Micros(14 * Instant::DAY), "%m-%d"),
    (Tick::Months(1), "%Y-%m"),
    (Tick::Months(3), "%Y-%m"),
    (Tick::Months(6), "%Y-%m"),
    (Tick::Months(12), "%Y"),
    (Tick::Months(24), "%Y"),
    (Tick::Months(60), "%Y"),
    (Tick::Months(300), "%Y"),
];
const FIRST_UNIT_OF_DAYS: usize = 8;

/// An instant as the slider names it: the end of a day is that day.
pub fn moment(instant: Instant, zone: Zone) -> String {
    let instant = zone.local(instant);
    match instant {
        _ if instant == instant.day().end() => instant.day().to_string(),
        _ => instant.date_time().format("%Y-%m-%d %H:%M:%S").to_string(),
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub from: Instant,
    pub to: Instant,
    pub x: u16,
    pub width: u16,
}

impl Axis {
    /// The column of an instant, counted from the axis's start; it may lie beyond either end.
    pub fn offset(&self, instant: Instant) -> i32 {
        let scaled = (i128::from(instant - self.from) * i128::from(self.width))
            .div_euclid(i128::from((self.to - self.from).max(1)));
        scaled.clamp(-1, i128::from(self.width) + 1) as i32
    }

    /// The instant at which a column begins, counted from the axis's start.
    pub fn edge(&self, offset: u16) -> Instant {
        self.from
            + (i128::from(self.to - self.from) * i128::from(offset) / i128::from(self.width.max(1)))
                as i64
    }

    /// The instant in the middle of a column of the screen.
    pub fn instant(&self, column: u16) -> Instant {
        let offset = column.saturating_sub(self.x).min(self.width.saturating_sub(1));
        match offset {
            // Where a column holds many days, the two ends must still reach the first and the last.
            0 => self.from,
            _ if offset + 1 == self.width => self.to - 1,
            _ => self.edge(offset) + (self.edge(offset + 1) - self.edge(offset)) / 2,
        }
    }

    /// Labels at round times, each with its offset, as many as have room.
    pub fn labels(&self, is_timed: bool, zone: Zone) -> Vec<(i32, String)> {
        let per_column = (self.to - self.from) / i64::from(self.width.max(1));
        let has_room = |(unit, pattern): &(Tick, &str)| {
            unit.after(self.from) - self.from >= per_column * (pattern.len() as i64 + 4)
        };
        let units = &UNITS[if is_timed { 0 } else { FIRST_UNIT_OF_DAYS }..];
        let roomy = units.iter().position(has_room).unwrap_or(units.len() - 1);
        // One label gives no scale, so a finer unit is then labelled where it has room.
        let of_unit = |index: usize| self.labels_by(units[index], zone);
        let finer = (0..=roomy).rev().take(3).map(of_unit).find(|labels| self.shows_scale(labels));
        finer.unwrap_or_else(|| of_unit(roomy))
    }

    fn shows_scale(&self, labels: &[(i32, String)]) -> bool {
        let fits =
            |(offset, label): &&(i32, String)| offset + label.len() as i32 <= self.width.into();
        labels.iter().filter(fits).count() > 1
    }

    fn labels_by(&self, (unit, pattern): (Tick, &str), zone: Zone) -> Vec<(i32, String)> {
        let from = zone.local(self.from);
        let first = match unit {
            Tick::Micros(micros) if micros < Instant::DAY => {
                Instant(from.0.div_euclid(micros) * micros)
            }
            Tick::Micros(_) => from.day().start(),
            Tick::Months(_) => {
                Day::from_ymd(from.day().date().year(), 1, 1).map_or(from, Day::start)
            }
        };
        let ticks = std::iter::successors(Some(first), |tick| Some(unit.after(*tick)))
            .take(400)
            .take_while(|tick| *tick < zone.local(self.to));
        let (mut labels, mut dated, mut reached) = (Vec::new(), None, 0);
        for tick in ticks.filter(|tick| *tick >= from) {
            let offset = self.offset(zone.instant(tick));
            if offset < reached {
                continue;
            }
            // The first time of each day has its date, however far the axis is zoomed.
            let lacks_date =
                pattern.starts_with("%H") && dated.replace(tick.day()) != Some(tick.day());
            let label = tick
                .date_time()
                .format(&[if lacks_date { "%m-%d " } else { "" }, pattern].concat())
                .to_string();
            reached = offset + label.len() as i32 + 1;
            labels.push((offset, label));
        }
        labels
    }
}
