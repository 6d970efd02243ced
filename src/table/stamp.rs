//! Reads dates and times in the spellings that warehouses and people use.

use chrono::NaiveDate;

use super::{Day, Instant, Zone};

/// Which of the two small numbers in `01/02/2024` comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DateOrder {
    /// 31/12/2024.
    #[default]
    DayFirst,
    /// 12/31/2024.
    MonthFirst,
}

/// How surely a text is the date it was read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Plain,
    /// A year, a month or epoch seconds: a date only where a date is expected.
    Number,
    /// The year is last, and only this order gives a date.
    Only(DateOrder),
    /// The year is last, and the two orders give different dates.
    Either,
}

/// A date or time as it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub wall: Instant,
    /// Seconds east of UTC, where the text says.
    pub offset: Option<i32>,
    pub form: Form,
}

impl Stamp {
    /// The moment that it names. Without an offset, it is a time on the clocks of `zone`.
    #[inline]
    pub fn instant(self, zone: Zone) -> Instant {
        match self.offset {
            Some(offset) => self.wall - i64::from(offset) * Instant::SECOND,
            None => zone.instant(self.wall),
        }
    }

    /// What the clocks of `zone` show at that moment.
    pub fn in_zone(self, zone: Zone) -> Instant {
        if self.offset.is_some() { zone.local(self.instant(zone)) } else { self.wall }
    }
}

pub const MONTH_NAME_PATTERNS: [&str; 6] =
    ["%d-%b-%Y", "%d %b %Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y", "%b %d %Y"];

/// Ends from here on (2098-12-31, a day early for any zone) mark an open version.
pub const FAR_FUTURE: Instant = Instant(47_116 * Instant::DAY);

/// Reads `text`, taking `order` only where both orders give a date.
#[inline]
pub fn parse(text: &[u8], order: DateOrder) -> Option<Stamp> {
    if let Some(day) = iso_day(text) {
        return Some(Stamp { wall: day.start(), offset: None, form: Form::Plain });
    }
    let no_break_space = "\u{a0}".as_bytes();
    let text = text.strip_prefix(no_break_space).unwrap_or(text);
    parse_any(text.strip_suffix(no_break_space).unwrap_or(text).trim_ascii(), order)
}

/// Reads `text` only if nobody would take it for anything but a date.
pub fn evident(text: &[u8]) -> Option<Stamp> {
    parse(text, DateOrder::default()).filter(|stamp| stamp.form != Form::Number)
}

/// Whether `text` is one of the far-future values that mark an open version.
pub fn is_far_future(text: &[u8]) -> bool {
    let text = text.trim_ascii();
    match parse(text, DateOrder::default()) {
        Some(stamp) => stamp.wall >= FAR_FUTURE,
        None => {
            let nines = text.iter().all(|byte| b"9-/".contains(byte));
            (nines && text.starts_with(b"9999")) || text.eq_ignore_ascii_case(b"infinity")
        }
    }
}

/// Nearly every date is `2020-06-21` or begins so, and that form is read by position.
#[inline]
fn iso_day(text: &[u8]) -> Option<Day> {
    let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = text else { return None };
    let digits = u64::from_le_bytes([y0, y1, y2, y3, m0, m1, d0, d1]) ^ 0x3030_3030_3030_3030;
    if (digits | digits.wrapping_add(0x0606_0606_0606_0606)) & 0xf0f0_f0f0_f0f0_f0f0 != 0 {
        return None;
    }
    let [century, _, year, _, month, _, day, _] = (digits * 10 + (digits >> 8)).to_le_bytes();
    Day::from_ymd(i32::from(century) * 100 + i32::from(year), month.into(), day.into())
}

fn parse_any(text: &[u8], order: DateOrder) -> Option<Stamp> {
    if let Some(day) = text.get(..10).and_then(iso_day) {
        return with_time(day, Form::Plain, Cursor(&text[10..]));
    }
    let mut rest = Cursor(text);
    let (first, digits) = rest.number().unwrap_or((0, 0));
    let ymd = |number: i64| {
        day(number / 10_000, number / 100 % 100, number % 100).filter(|_| number >= 19_000_000)
    };
    let epoch = |micros| Some(Stamp { wall: Instant(micros), offset: Some(0), form: Form::Number });
    match digits {
        8 => with_time(ymd(first)?, Form::Plain, rest),
        14 => {
            let time = clock(first / 10_000 % 100, first / 100 % 100, first % 100)?;
            let stamp = with_time(ymd(first / 1_000_000)?, Form::Plain, rest)?;
            Some(Stamp { wall: stamp.wall + time, ..stamp })
        }
        4 if rest.0.is_empty() => with_time(ymd(first * 10_000 + 101)?, Form::Number, rest),
        6 if rest.0.is_empty() => with_time(ymd(first * 100 + 1)?, Form::Number, rest),
        9 | 10 | 12 if rest.0.is_empty() && first < 253_402_300_800 => {
            epoch(first * Instant::SECOND)
        }
        13 | 15 if rest.0.is_empty() && first < 253_402_300_800_000 => epoch(first * 1000),
        4 => year_first(first, rest),
        1 | 2 => year_last(first, rest, order).or_else(|| month_name(text)),
        0 if text.eq_ignore_ascii_case(b"-infinity") => {
            Some(Stamp { wall: Instant::ALWAYS, offset: None, form: Form::Plain })
        }
        0 => month_name(text),
        _ => None,
    }
}

fn year_first(year: i64, mut rest: Cursor) -> Option<Stamp> {
    let separator = rest.any(&["-", "/", ".", "年"])?;
    let (month, _) = rest.number()?;
    let continues = rest.eat(if separator == "年" { "月" } else { separator });
    if rest.0.is_empty() {
        let is_month = separator != "." && continues == (separator == "年");
        return with_time(day(year, month, 1).filter(|_| is_month)?, Form::Plain, rest);
    }
    let (date, _) = rest.number().filter(|_| continues)?;
    rest.eat("日");
    with_time(day(year, month, date)?, Form::Plain, rest)
}

fn year_last(first: i64, mut rest: Cursor, order: DateOrder) -> Option<Stamp> {
    let separator = rest.any(&["-", "/", "."])?;
    let (second, _) = rest.number()?;
    let (year, _) =
        rest.any(&[separator]).and_then(|_| rest.number()).filter(|(_, digits)| *digits == 4)?;
    let (day, form) = match (day(year, second, first), day(year, first, second)) {
        (Some(a), Some(b)) if a == b => (a, Form::Plain),
        (Some(a), Some(b)) => (if order == DateOrder::DayFirst { a } else { b }, Form::Either),
        (Some(a), None) => (a, Form::Only(DateOrder::DayFirst)),
        (None, b) => (b?, Form::Only(DateOrder::MonthFirst)),
    };
    with_time(day, form, rest)
}

fn month_name(text: &[u8]) -> Option<Stamp> {
    let text = str::from_utf8(text)
        .ok()
        .filter(|text| text.len() < 48 && text.contains(|c: char| c.is_ascii_digit()))?;
    let mut dates = MONTH_NAME_PATTERNS
        .iter()
        .filter_map(|pattern| NaiveDate::parse_and_remainder(text, pattern).ok());
    // chrono would take the `24` of `05-Jan-24` for the year 24.
    let (date, rest) =
        dates.find(|(date, _)| (1000..=9999).contains(&chrono::Datelike::year(date)))?;
    with_time(date.into(), Form::Plain, Cursor(rest.as_bytes()))
}

fn with_time(day: Day, form: Form, mut rest: Cursor) -> Option<Stamp> {
    if rest.0.is_empty() {
        return Some(Stamp { wall: day.start(), offset: None, form });
    }
    // Db2 and Oracle write `-00.00.00` and ` 12.00.00`.
    rest.any(&[" ", "T", "-"]);
    let (mut hour, _) = rest.number()?;
    let separator = rest.any(&[":", "."])?;
    let (minute, _) = rest.number()?;
    let second = if rest.eat(separator) { rest.number()?.0 } else { 0 };
    let (fraction, digits) = if rest.eat(".") { rest.number()? } else { (0, 0) };
    let micros =
        fraction * 10_i64.pow(6_u32.saturating_sub(digits)) / 10_i64.pow(digits.saturating_sub(6));
    rest.eat(" ");
    if let Some(half) = rest.any(&["AM", "PM"]) {
        hour = hour % 12 + if half == "PM" { 12 } else { 0 };
    }
    let wall = day.start() + clock(hour, minute, second)? + micros;
    let offset = match rest.0.trim_ascii_start() {
        [] => None,
        text => Some(offset(text).or_else(|| offset_by_name(text, wall))?),
    };
    Some(Stamp { wall, offset, form })
}

/// The offset of a zone such as `Asia/Shanghai` when its clocks show `wall`.
fn offset_by_name(name: &[u8], wall: Instant) -> Option<i32> {
    let zone =
        Zone::Named(str::from_utf8(name).ok().filter(|name| name.contains('/'))?.parse().ok()?);
    Some(zone.offset(zone.instant(wall)))
}

/// Reads `Z`, `UTC`, `+08`, `+0800` or `+08:00` as seconds east of UTC.
pub fn offset(text: &[u8]) -> Option<i32> {
    if matches!(text, b"Z" | b"UTC" | b"GMT") {
        return Some(0);
    }
    let mut rest = Cursor(text);
    let sign = if rest.any(&["+", "-"])? == "+" { 1 } else { -1 };
    let (hours, minutes) = match rest.number()? {
        (both, 4) => (both / 100, both % 100),
        (hours, _) if rest.eat(":") => (hours, rest.number()?.0),
        (hours, _) => (hours, 0),
    };
    // Before standard time, offsets had seconds: Shanghai's was +08:05:43.
    let seconds = if rest.eat(":") { rest.number()?.0 } else { 0 };
    let is_offset = rest.0.is_empty() && hours <= 18 && minutes < 60 && seconds < 60;
    is_offset.then(|| sign * (hours * 3600 + minutes * 60 + seconds) as i32)
}

fn day(year: i64, month: i64, day: i64) -> Option<Day> {
    Day::from_ymd(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?)
}

fn clock(hour: i64, minute: i64, second: i64) -> Option<i64> {
    (hour < 24 && minute < 60 && second < 60)
        .then(|| (hour * 3600 + minute * 60 + second) * Instant::SECOND)
}

struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    /// The number here, and how many digits it has.
    #[inline]
    fn number(&mut self) -> Option<(i64, u32)> {
        let digits = self.0.iter().take(18).take_while(|byte| byte.is_ascii_digit()).count();
        let (number, rest) = self.0.split_at(digits);
        self.0 = rest;
        let value = number.iter().fold(0, |value, digit| value * 10 + i64::from(digit - b'0'));
        (digits > 0).then_some((value, digits as u32))
    }

    #[inline]
    fn eat(&mut self, text: &str) -> bool {
        self.0.strip_prefix(text.as_bytes()).map(|rest| self.0 = rest).is_some()
    }

    #[inline]
    fn any(&mut self, texts: &[&'static str]) -> Option<&'static str> {
        texts.iter().copied().find(|text| self.eat(text))
    }
}

/// Whether an end says that its version is open: it is far off, blank, or some tool's word for
/// NULL.
pub fn is_open_marker(text: &str) -> bool {
    ["", "NULL", "\\N", "None", "NaT"].iter().any(|word| text.trim().eq_ignore_ascii_case(word))
        || is_far_future(text.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<String> {
        parse(text.as_bytes(), DateOrder::DayFirst)
            .map(|stamp| stamp.in_zone(Zone::UTC).to_string())
    }

    #[test]
    fn spellings_of_one_day() {
        let spellings = "2020-06-21|20200621|2020/6/21|2020.06.21|2020年6月21日|21/06/2020|6/21/2020|21-Jun-2020\
            |June 21, 2020| 2020-06-21 |2020-06-21 00:00:00.000|2020-06-21T08:00:00+0800|20200621000000|1592697600\
            |6/21/2020 12:00:00 AM|21-JUN-2020 12.00.00.000000 AM|2020-06-21-00.00.00.000000\
            |2020-06-21 08:05:43+08:05:43|2020-06-21 08:00:00.0 Asia/Shanghai";
        for text in spellings.split('|') {
            assert_eq!(read(text).as_deref(), Some("2020-06-21"), "{text}");
        }
        assert_eq!(read("2020-06").as_deref(), Some("2020-06-01"));
        assert_eq!(read("2024-03-02 14:00:00.25+00").as_deref(), Some("2024-03-02 14:00:00.250"));
    }

    #[test]
    fn what_is_no_date() {
        for text in [
            "24-01-05",
            "05-Jan-24",
            "2020-02-30",
            "2020-06-2x",
            "2020.06",
            "13551111111",
            "44003",
            "",
            "2020-06-",
        ] {
            assert_eq!(read(text), None, "{text}");
        }
    }

    #[test]
    fn open_ends() {
        for text in [
            "9999-12-31",
            "99991231",
            "9999-99-99",
            "2099-12-31",
            "4712-12-31",
            "9999-12-31 23:59:59",
        ] {
            assert!(is_far_future(text.as_bytes()), "{text}");
        }
        assert!(!is_far_future(b"2030-12-31"));
        assert_eq!(FAR_FUTURE.to_string(), "2098-12-31");
    }

    proptest::proptest! {
        #[test]
        fn any_text_is_read_or_refused(text in "[0-9]{0,19}([-/.: T+Z年月日][0-9]{0,19}){0,8}") {
            if let Some(stamp) = parse(text.as_bytes(), DateOrder::MonthFirst) {
                assert!(stamp.wall.day() < Day::LAST);
            }
        }
    }
}
