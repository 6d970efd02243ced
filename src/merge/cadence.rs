//! How often partitions come, and so which are missing.

use chrono::{Datelike, Weekday};

use crate::table::{Day, Instant};

/// The partitions after `after` and through `last` that should be among `dates`, and are not.
/// `active` are the days on which the history changed, which may show a week of five days.
pub fn missing(dates: &[Instant], active: &[Day], after: Instant, last: Instant) -> Vec<Instant> {
    let mut expected = match within_days(dates) {
        Some(step) => (1..=(last - after) / step).map(|count| after + count * step).collect(),
        None if dates.iter().any(|date| !date.is_midnight()) => Vec::new(),
        None => {
            let days: Vec<Day> = dates.iter().map(|date| date.day()).collect();
            let is_due = due_days(&days, active);
            let all = (1..=last.day() - after.day()).map(|count| after.day() + count);
            all.filter(|day| is_due(*day)).map(Day::start).collect()
        }
    };
    expected.retain(|date| dates.binary_search(date).is_err());
    expected
}

/// The time between partitions that come several times a day, if they keep to one.
fn within_days(dates: &[Instant]) -> Option<i64> {
    let gaps = || dates.windows(2).map(|pair| pair[1] - pair[0]);
    let shortest = gaps().min().filter(|gap| *gap < Instant::DAY)?;
    // Working hours leave the same hours out of every day, which is no gap.
    let rests_at_night =
        dates.len() as i64 * shortest * 4 < (dates[dates.len() - 1] - dates[0] + shortest) * 3;
    (!rests_at_night && gaps().all(|gap| gap % shortest == 0)).then_some(shortest)
}

fn due_days(days: &[Day], active: &[Day]) -> Box<dyn Fn(Day) -> bool> {
    if let Some(is_due) = monthly(days) {
        return Box::new(is_due);
    }
    let gaps = || days.windows(2).map(|pair| pair[1] - pair[0]);
    // One gap alone could as well be missing days, unless it is exactly a week.
    let is_weekly = gaps().all(|gap| gap % 7 == 0) && (days.len() > 2 || gaps().eq([7]));
    if let Some(period) = gaps().min().filter(|_| is_weekly) {
        let first = days[0];
        return Box::new(move |day| (day - first) % period == 0);
    }
    let rests = rests_at_weekends(days, active);
    Box::new(move |day| !(rests && is_weekend(day)))
}

/// The test for the partitions' day of the month, or for its last day, if they keep to one.
fn monthly(days: &[Day]) -> Option<impl Fn(Day) -> bool + use<>> {
    let month = |day: Day| day.date().year() * 12 + day.date().month() as i32;
    let is_regular = days.len() > 2 || (days.len() == 2 && month(days[1]) - month(days[0]) == 1);
    let first = *days.first().filter(|_| is_regular)?;
    // The last day of a month is the one before a first.
    let on_same_day = move |shift: i32| {
        move |day: Day| (day + shift).date().day() == (first + shift).date().day()
    };
    [0, 1].map(on_same_day).into_iter().find(|is_due| days.iter().all(|day| is_due(*day)))
}

fn is_weekend(day: Day) -> bool {
    matches!(day.date().weekday(), Weekday::Sat | Weekday::Sun)
}

/// One empty weekend may be an outage. Two, and never a busy one, are a calendar.
fn rests_at_weekends(days: &[Day], active: &[Day]) -> bool {
    let (Some(&first), Some(&last)) = (days.first(), days.last()) else { return false };
    let recent: Vec<Day> =
        active.iter().copied().filter(|day| (first - 28..first).contains(day)).collect();
    let earlier = if recent.iter().any(|day| is_weekend(*day)) { &[][..] } else { &recent[..] };
    let all: Vec<Day> = earlier.iter().chain(days).copied().collect();
    let spans_weekend =
        |pair: &&[Day]| pair[1] - pair[0] == 3 && pair[0].date().weekday() == Weekday::Fri;
    last > first
        && !days.iter().any(|day| is_weekend(*day))
        && all.windows(2).filter(spans_weekend).count() >= 2
}

#[cfg(test)]
mod tests {
    use super::*;

    fn missing_among(dates: Vec<Instant>) -> Vec<String> {
        missing(&dates, &[], dates[0], dates[dates.len() - 1])
            .iter()
            .map(Instant::to_string)
            .collect()
    }

    fn missing_days(days: &[(u32, u32)]) -> Vec<String> {
        missing_among(
            days.iter()
                .map(|&(month, day)| Day::from_ymd(2024, month, day).unwrap().start())
                .collect(),
        )
    }

    #[test]
    fn a_cadence_is_not_a_gap() {
        assert_eq!(missing_days(&[(3, 1), (3, 2), (3, 4)]), ["2024-03-03"]);
        assert_eq!(missing_days(&[(3, 1), (3, 8), (3, 22)]), ["2024-03-15"]);
        assert_eq!(missing_days(&[(1, 1), (2, 1), (4, 1)]), ["2024-03-01"]);
        assert!(missing_days(&[(1, 31), (2, 29), (3, 31)]).is_empty());
        assert_eq!(missing_days(&[(3, 1), (3, 15)]).len(), 13);
    }

    #[test]
    fn two_empty_weekends_are_a_calendar_and_one_is_a_gap() {
        assert_eq!(
            missing_days(&[(3, 1), (3, 4), (3, 5), (3, 7), (3, 8), (3, 11)]),
            ["2024-03-06"]
        );
        assert_eq!(missing_days(&[(3, 1), (3, 4)]), ["2024-03-02", "2024-03-03"]);
    }

    #[test]
    fn an_hour_can_be_missing() {
        let hours = [0, 1, 2, 4, 5].map(|hour| Instant(hour * Instant::HOUR));
        assert_eq!(missing_among(hours.into()), ["1970-01-01 03:00:00"]);
    }
}
