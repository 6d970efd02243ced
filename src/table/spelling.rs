//! Writes an instant the way a column's other values are written.

use chrono::FixedOffset;

use super::stamp::{self, DateOrder, Stamp};
use super::{Instant, Tick, Zone};

#[rustfmt::skip]
const DATES: [&str; 25] = [
    "%Y-%m-%d", "%Y%m%d", "%Y/%m/%d", "%Y/%-m/%-d", "%Y-%-m-%-d", "%Y.%m.%d", "%Y.%-m.%-d",
    "%Y年%m月%d日", "%Y年%-m月%-d日",
    "%d/%m/%Y", "%-d/%-m/%Y", "%d.%m.%Y", "%-d.%-m.%Y", "%d-%m-%Y",
    "%m/%d/%Y", "%-m/%-d/%Y", "%m-%d-%Y", "%m.%d.%Y",
    "%Y-%m", "%Y/%m", "%Y/%-m", "%Y%m", "%Y年%m月", "%Y年%-m月", "%Y",
];
const EPOCH: &str = "%s";

/// A time of day, and what follows its fraction of a second.
#[rustfmt::skip]
const TIMES: [(&str, &str); 13] = [
    ("", ""), (" %H:%M:%S", ""), ("T%H:%M:%S", ""), ("%H%M%S", ""), (" %-H:%M:%S", ""),
    (" %H:%M", ""), (" %-H:%M", ""), ("T%H:%M", ""), ("-%H.%M.%S", ""), (" %H.%M.%S", ""),
    (" %-I:%M:%S", " %p"), (" %I:%M:%S", " %p"), (" %I.%M.%S", " %p"),
];
const ZONE_NAME: &str = " zone";
const OFFSETS: [&str; 11] =
    ["", "%:z", "%z", "%:::z", "Z", " UTC", " GMT", " %z", " %:z", "%::z", ZONE_NAME];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fraction {
    /// As many digits as are needed, and at least this many.
    AtLeast(usize),
    /// None for a whole second, else six digits, as Python writes them.
    NoneOrSix,
    /// Milliseconds run on from epoch seconds.
    Joined,
}

/// Of those that fit a few values equally, fixed widths are the likelier.
const FRACTIONS: [Fraction; 9] = {
    use Fraction::{AtLeast, Joined, NoneOrSix};
    [
        AtLeast(6),
        AtLeast(3),
        NoneOrSix,
        AtLeast(0),
        AtLeast(1),
        AtLeast(2),
        AtLeast(7),
        AtLeast(9),
        Joined,
    ]
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spelling {
    date: &'static str,
    time: (&'static str, &'static str),
    fraction: Fraction,
    offset: &'static str,
    /// The zone that the column is written in, whichever zone its days begin in.
    own_zone: Option<Zone>,
    is_upper_case: bool,
}

impl Spelling {
    pub const DATE: Spelling = Spelling {
        date: DATES[0],
        time: TIMES[0],
        fraction: Fraction::AtLeast(0),
        offset: "",
        own_zone: None,
        is_upper_case: false,
    };
    pub const TIMESTAMP: Spelling = Spelling { time: TIMES[1], ..Self::DATE };

    /// The spelling that gives back most of `samples`, if any gives back the first.
    pub fn learn(samples: &[&str], order: DateOrder) -> Option<Spelling> {
        let mut read: Vec<(&str, Stamp)> = Vec::new();
        for text in samples.iter().map(|text| text.trim()) {
            read.extend(stamp::parse(text.as_bytes(), order).map(|stamp| (text, stamp)));
        }
        let (first, first_stamp) = *read.first()?;
        let named_zone = first.rsplit_once(' ').filter(|_| first_stamp.offset.is_some());
        let named_zone = named_zone.and_then(|(_, name)| name.parse().ok()).map(Zone::Named);
        let has_one_offset = read.iter().all(|(_, stamp)| stamp.offset == first_stamp.offset);
        let own_zone = first_stamp.offset.filter(|_| has_one_offset).map(Zone::Fixed);

        let mut best: Option<(usize, Spelling)> = None;
        for mut spelling in Spelling::beginning_like(first, first_stamp) {
            spelling.own_zone = if spelling.offset == ZONE_NAME { named_zone } else { own_zone };
            if !spelling.gives_back(first, first_stamp) {
                continue;
            }
            let count =
                read.iter().filter(|(text, stamp)| spelling.gives_back(text, *stamp)).count();
            if count == read.len() {
                return Some(spelling);
            }
            if best.is_none_or(|(most, _)| count > most) {
                best = Some((count, spelling));
            }
        }
        best.map(|(_, spelling)| spelling)
    }

    /// The spellings whose date and time of day are those that `text` begins with.
    fn beginning_like(text: &str, stamp: Stamp) -> impl Iterator<Item = Spelling> {
        let upper_case = text.to_uppercase();
        let is_upper_case = upper_case == text;
        let begins_with = move |pattern: &str| {
            upper_case
                .starts_with(&stamp.wall.date_time().format(pattern).to_string().to_uppercase())
        };
        let dates = DATES.into_iter().chain(stamp::MONTH_NAME_PATTERNS).chain([EPOCH]);
        let mut spellings = Vec::new();
        for date in dates.filter(|date| begins_with(date)) {
            for time in TIMES.into_iter().filter(|(time, _)| begins_with(&format!("{date}{time}")))
            {
                let is_upper_case = is_upper_case && date.contains(['b', 'B']);
                spellings.push(Spelling { date, time, is_upper_case, ..Spelling::DATE });
            }
        }
        // Among whole seconds nothing shows how a fraction would be written.
        let is_whole = stamp.wall.0 % Instant::SECOND == 0;
        let plainest = is_whole.then_some(Fraction::AtLeast(0));
        spellings.into_iter().flat_map(move |spelling| {
            plainest.into_iter().chain(FRACTIONS).flat_map(move |fraction| {
                OFFSETS.map(|offset| Spelling { fraction, offset, ..spelling })
            })
        })
    }

    fn gives_back(&self, text: &str, stamp: Stamp) -> bool {
        let zone = Zone::Fixed(stamp.offset.unwrap_or(0));
        (self.has_time() || stamp.wall.is_midnight())
            && self.write(stamp.instant(zone), zone) == text
    }

    pub fn has_time(&self) -> bool {
        !self.time.0.is_empty() || self.date == EPOCH
    }

    /// The zone whose name the column's values carry.
    pub fn named_zone(&self) -> Option<Zone> {
        self.own_zone.filter(|_| self.offset == ZONE_NAME)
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
        if instant == Instant::ALWAYS {
            return "-infinity".into();
        }
        let zone = if self.date == EPOCH { Zone::UTC } else { self.own_zone.unwrap_or(zone) };
        let offset = zone.offset(instant);
        let wall = instant + i64::from(offset) * Instant::SECOND;
        let time = wall.date_time();
        // A time of day is never dropped, even from a column that has had none so far.
        let (clock, half) =
            if self.has_time() || wall.is_midnight() { self.time } else { TIMES[1] };
        let mut text = format!("{}{}", time.format(self.date), time.format(clock));
        text += &self.fraction.write(wall.0.rem_euclid(Instant::SECOND));
        text += &time.format(half).to_string();
        if self.is_upper_case {
            text.make_ascii_uppercase();
        }
        let pattern = match self.offset {
            "" => return text,
            ZONE_NAME => return format!("{text} {zone}"),
            "%:::z" if offset % 3600 != 0 => "%:z",
            word if offset != 0 && !word.contains('%') => "%:z",
            pattern => pattern,
        };
        match FixedOffset::east_opt(offset)
            .and_then(|offset| time.and_local_timezone(offset).single())
        {
            Some(zoned) => format!("{text}{}", zoned.format(pattern)),
            None => text,
        }
    }
}

impl Fraction {
    fn write(self, micros: i64) -> String {
        match self {
            Fraction::Joined => format!("{:03}", micros / 1000),
            Fraction::AtLeast(0) | Fraction::NoneOrSix if micros == 0 => String::new(),
            Fraction::NoneOrSix => format!(".{micros:06}"),
            Fraction::AtLeast(digits) => {
                format!(".{:0<digits$}", format!("{micros:06}").trim_end_matches('0'))
            }
        }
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
            ("21-JUN-2020", "02-JAN-2021"),
            ("21-JUN-2020 12.00.00.000000 AM", "02-JAN-2021 12.00.00.000000 AM"),
            ("2020-06-21-00.00.00.000000", "2021-01-02-00.00.00.000000"),
            ("2020-06-21 00:00:00.000", "2021-01-02 00:00:00.000"),
            ("2020-06-21T00:00:00.000Z", "2021-01-02T00:00:00.000Z"),
            ("2020-06-21 09:30:00.5+00", "2021-01-02 00:00:00+00"),
            ("2020-06-21 00:00:00.0000000 +08:00", "2021-01-02 08:00:00.0000000 +08:00"),
            ("2020-06-21 00:00:00.0 Asia/Shanghai", "2021-01-02 08:00:00.0 Asia/Shanghai"),
            ("1592697600000", "1609545600000"),
        ];
        let instant = Day::from_ymd(2021, 1, 2).unwrap().start();
        for (sample, expected) in cases {
            let spelling = Spelling::learn(&[sample], DateOrder::DayFirst).expect(sample);
            assert_eq!(spelling.write(instant, Zone::UTC), expected);
        }
    }
}
