//! Writes an instant the way a column's other values are written.

use std::fmt::Write;

use super::stamp::{self, DateOrder, Stamp};
use super::{Instant, Tick, Zone};

const DATES: [&str; 25] = [
    "%Y-%m-%d",
    "%Y%m%d",
    "%Y/%m/%d",
    "%Y/%-m/%-d",
    "%Y-%-m-%-d",
    "%Y.%m.%d",
    "%Y.%-m.%-d",
    "%Y年%m月%d日",
    "%Y年%-m月%-d日",
    "%d/%m/%Y",
    "%-d/%-m/%Y",
    "%d.%m.%Y",
    "%-d.%-m.%Y",
    "%d-%m-%Y",
    "%m/%d/%Y",
    "%-m/%-d/%Y",
    "%m-%d-%Y",
    "%m.%d.%Y",
    "%Y-%m",
    "%Y/%m",
    "%Y/%-m",
    "%Y%m",
    "%Y年%m月",
    "%Y年%-m月",
    "%Y",
];
const TIMES: [&str; 8] = ["", " %H:%M:%S", "T%H:%M:%S", "%H%M%S", " %-H:%M:%S", " %H:%M", " %-H:%M", " %-I:%M:%S %p"];
const OFFSETS: [&str; 7] = ["", "%:z", "%z", "%:::z", "Z", " UTC", " %z"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fraction {
    /// As many digits as are needed, and at least this many.
    AtLeast(usize),
    /// Milliseconds run on from epoch seconds.
    Joined,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spelling {
    date: &'static str,
    time: &'static str,
    fraction: Fraction,
    offset: &'static str,
}

impl Spelling {
    pub const DATE: Spelling = Spelling { date: DATES[0], time: "", fraction: Fraction::AtLeast(0), offset: "" };
    pub const TIMESTAMP: Spelling = Spelling { time: TIMES[1], ..Self::DATE };

    /// The spelling that gives back most of `samples`, if any gives back one.
    pub fn learn(samples: &[&str], order: DateOrder) -> Option<Spelling> {
        let read = |text: &&str| Some(((*text).trim().to_owned(), stamp::parse(text.as_bytes(), order)?));
        let samples: Vec<(String, Stamp)> = samples.iter().filter_map(read).collect();
        let written =
            |spelling: &Spelling, stamp: &Stamp| spelling.write(stamp.wall, Zone::Fixed(stamp.offset.unwrap_or(0)));
        let (first, first_stamp) = samples.first()?;
        let dates = DATES.iter().chain(&stamp::MONTH_NAME_PATTERNS).chain(&["%s"]);
        let fractions = [0, 1, 3, 6, 7, 9].map(Fraction::AtLeast).into_iter().chain([Fraction::Joined]);
        let mut best = (0, None);
        for &date in dates.filter(|date| first.starts_with(&first_stamp.wall.date_time().format(date).to_string())) {
            for time in TIMES {
                for (fraction, offset) in
                    fractions.clone().flat_map(|fraction| OFFSETS.map(|offset| (fraction, offset)))
                {
                    let spelling = Spelling { date, time, fraction, offset };
                    let fits = |(text, stamp): &&(String, Stamp)| {
                        (spelling.has_time() || stamp.wall.is_midnight()) && written(&spelling, stamp) == *text
                    };
                    if !fits(&&samples[0]) {
                        continue;
                    }
                    match samples.iter().filter(fits).count() {
                        all if all == samples.len() => return Some(spelling),
                        some if some > best.0 => best = (some, Some(spelling)),
                        _ => {}
                    }
                }
            }
        }
        best.1
    }

    pub fn has_time(&self) -> bool {
        !self.time.is_empty() || self.date == "%s"
    }

    /// The date part as a `strftime` pattern.
    pub fn date_pattern(&self) -> &'static str {
        self.date
    }

    /// The smallest step between two dates that it can write.
    pub fn date_step(&self) -> Tick {
        match self.date {
            "%Y" => Tick::Months(12),
            date if date.contains(['d', 's']) => Tick::DAY,
            _ => Tick::Months(1),
        }
    }

    pub fn write(&self, instant: Instant, zone: Zone) -> String {
        let time = instant.date_time();
        // A time of day is never dropped, even from a column that has had none so far.
        let clock = if self.has_time() || instant.is_midnight() { self.time } else { TIMES[1] };
        let mut text = format!("{}{}", time.format(self.date), time.format(clock));
        let micros = instant.0.rem_euclid(Instant::SECOND);
        match self.fraction {
            Fraction::Joined => text += &format!("{:03}", micros / 1000),
            Fraction::AtLeast(0) if micros == 0 => {}
            Fraction::AtLeast(digits) => {
                text += &format!(".{:0<digits$}", format!("{micros:06}").trim_end_matches('0'))
            }
        }
        if !self.offset.is_empty()
            && let Some(zoned) = time.and_local_timezone(zone.offset_at(instant)).single()
        {
            let is_utc = zoned.offset().local_minus_utc() == 0;
            let pattern = if is_utc || self.offset.contains('%') { self.offset } else { "%:z" };
            let _ = write!(text, "{}", zoned.format(pattern));
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::Day;

    #[test]
    fn a_new_day_is_spelled_like_its_column() {
        let cases = [
            ("2020-06-21", "2021-01-02"),
            ("20200621", "20210102"),
            ("2020/6/21", "2021/1/2"),
            ("2020年6月21日", "2021年1月2日"),
            ("21.06.2020", "02.01.2021"),
            ("2020-06-21 00:00:00.000", "2021-01-02 00:00:00.000"),
            ("2020-06-21T00:00:00.000Z", "2021-01-02T00:00:00.000Z"),
            ("2020-06-21 09:30:00.25+00", "2021-01-02 00:00:00+00"),
            ("1592697600000", "1609545600000"),
        ];
        for (sample, expected) in cases {
            let spelling = Spelling::learn(&[sample], DateOrder::DayFirst).expect(sample);
            assert_eq!(spelling.write(Day::from_ymd(2021, 1, 2).unwrap().start(), Zone::UTC), expected);
        }
    }
}
